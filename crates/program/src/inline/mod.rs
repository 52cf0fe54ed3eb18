//! Inlining, callees first, with the optimizer run between rounds: one inlined call often reveals the target of the
//! next.

mod policy;
mod splice;

use std::sync::OnceLock;

use base::{HashMap, HashSet, RemarkKind, Stamp};
use ir::{Callee, Cfg, Dominators, Function, Loc, Loops, Op, Sym, Value};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use policy::Traits;

use crate::body::{Body, Outline};
use crate::reuse::Step;
use crate::settings::INLINE;
use crate::{Node, Program, callgraph};

const MAX_ROUNDS: usize = 6;

/// Optimizes the nodes from `first` on.
pub(crate) fn run(program: &mut Program<'_>, first: usize) {
    let horizon = program.nodes.len();
    for wave in callgraph::waves(program, first) {
        let members = wave.concat();
        for &member in &members {
            (program.nodes[member].level, program.nodes[member].horizon) = (program.levels, horizon);
        }
        members.par_iter().map(|&member| &program.nodes[member]).for_each(|node| {
            node.optimized.get_or_init(|| optimized_body(program, node));
        });
        program.levels += 1;
    }
}

#[derive(Serialize, Deserialize)]
struct Optimized {
    /// Each callee that was considered, and the version of its body if that could be inlined.
    considered: Vec<(Sym, Option<Stamp>)>,
    outline: Outline,
}

fn optimized_body(program: &Program<'_>, node: &Node) -> Body {
    let func = OnceLock::new();
    let version_of = |callee| candidate(program, node, callee).map(|(_, body)| body.version);
    let work = || {
        let (made, considered) = optimize(program, node);
        let made = func.get_or_init(|| made);
        let outline = Outline::new(program, made);
        if outline.traits.is_usually_inlined() && program.explains(made) {
            let kind = RemarkKind::CanInline { func: program.short_name(node.sym, made) };
            program.remark(made, Loc { pos: made.frames[0].pos, frame: 0 }, kind);
        }
        Optimized { considered: considered.into_iter().map(|callee| (callee, version_of(callee))).collect(), outline }
    };
    let is_current = |known: &Optimized| known.considered.iter().all(|&(callee, then)| version_of(callee) == then);
    let (optimized, version) = program.reuse(Step::Optimize, [node.sym], || node.built.version, is_current, work);
    Body { outline: optimized.outline, version, func }
}

/// The body of a callee that can be inlined, as far as it has been optimized by the waves before the caller's.
fn candidate<'a>(program: &'a Program<'_>, caller: &Node, callee: Sym) -> Option<(&'a Node, &'a Body)> {
    let node = program.callee(caller, callee)?;
    let body = if node.level < caller.level { node.latest() } else { &node.built };
    body.outline.traits.is_inlinable.then_some((node, body))
}

/// The function that is being optimized. It learns of others only through [`Caller::target`].
struct Caller<'a> {
    program: &'a Program<'a>,
    node: &'a Node,
    considered: Vec<Sym>,
}

impl<'a> Caller<'a> {
    fn target(&mut self, func: &Function, call: Value) -> Option<(&'a Node, &'a Body)> {
        let Op::Call { callee: Callee::Static(sym) | Callee::KnownClosure(sym), .. } = func[call].op else {
            return None;
        };
        self.considered.push(sym);
        candidate(self.program, self.node, sym)
    }
}

/// Also gives the callees that were considered.
pub(crate) fn optimize(program: &Program<'_>, node: &Node) -> (Function, Vec<Sym>) {
    let mut caller = Caller { program, node, considered: Vec::new() };
    let mut func = program.instructions(node, &node.built).compacted();
    let mut size = node.built.outline.traits.size;
    let mut rounds = 0..MAX_ROUNDS;
    let mut expand = |func: &mut Function| {
        let mut any = false;
        while rounds.next().is_some()
            && program.optional_pass(INLINE, func, |func| inline_round(&mut caller, func, &mut size))
        {
            program.run_passes(opt::SIMPLIFY, func);
            any = true;
        }
        any
    };
    expand(&mut func);
    let unknown_calls = count_indirect_calls(&func);
    program.run_passes(opt::OPTIMIZE, &mut func);
    if count_indirect_calls(&func) < unknown_calls && expand(&mut func) {
        program.run_passes(opt::OPTIMIZE, &mut func);
    }
    let mut seen = HashSet::default();
    caller.considered.retain(|&sym| seen.insert(sym));
    (func.compacted(), caller.considered)
}

fn count_indirect_calls(func: &Function) -> usize {
    func.insts()
        .filter(|&inst| matches!(func[inst].op, Op::Call { callee: Callee::Closure | Callee::Code, .. }))
        .count()
}

/// Inlines the calls that are worth it, and adds to the function's `size`. Returns whether there were any.
fn inline_round(caller: &mut Caller<'_>, func: &mut Function, size: &mut u32) -> bool {
    let program = caller.program;
    let allowed =
        !func.attrs.unoptimized && program.package_of(func.sym()).is_none_or(|package| !package.options.no_inline);
    if !allowed || !func.insts().any(|inst| caller.target(func, inst).is_some()) {
        return false;
    }
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let cold = Loops::cold_blocks(func, &cfg);
    let mut closure_calls = HashMap::<Value, u32>::default();
    let mut sites = Vec::new();
    for &block in &cfg.order {
        for &call in &func[block].insts {
            if let Op::Call { callee: Callee::KnownClosure(_), .. } = func[call].op {
                *closure_calls.entry(func[call].args[0]).or_default() += 1;
            }
            sites.extend(caller.target(func, call).map(|callee| (call, callee, cold[block], loops.depth(block))));
        }
    }
    // When there is not room for all, the deepest loops are served first.
    sites.sort_by_key(|&(_, (_, body), _, depth)| (std::cmp::Reverse(depth), body.outline.traits.size));
    let mut chosen = HashMap::default();
    for (call, (node, body), cold, depth) in sites {
        let (callee, instructions) = (&body.outline.traits, || program.instructions(node, body));
        let only_call = func[call].args.first().is_some_and(|closure| closure_calls.get(closure) == Some(&1))
            && matches!(func[call].op, Op::Call { callee: Callee::KnownClosure(_), .. });
        if *size + callee.size <= caller.node.built.outline.traits.room()
            && policy::accepts(
                func,
                *size,
                callee,
                instructions,
                &policy::Site { call, cold, in_loop: depth > 0, only_call },
            )
        {
            *size += callee.size;
            chosen.insert(call, instructions());
            if program.explains(func) {
                program.remark(
                    func,
                    func[call].loc,
                    RemarkKind::Inlined { callee: program.short_name(node.sym, func) },
                );
            }
        }
    }
    if !chosen.is_empty() {
        splice::inline_calls(func, &cfg.order, &chosen);
    }
    !chosen.is_empty()
}
