//! Inlining, callees first, with the optimizer run between rounds: one inlined call often reveals the target of the
//! next.

mod policy;
mod splice;

use base::{HashMap, RemarkKind};
use ir::{Callee, Cfg, Dominators, Function, Loc, Loops, Op, Value};
use rayon::prelude::*;

pub(crate) use policy::Body;

use crate::{Program, callgraph};

const MAX_ROUNDS: usize = 6;

/// Optimizes the nodes from `first` on.
pub(crate) fn run(program: &mut Program<'_>, first: usize) {
    for wave in callgraph::waves(program, first) {
        let members = wave.concat();
        members.iter().for_each(|&member| program.nodes[member].level = program.levels);
        members.par_iter().map(|&member| &program.nodes[member]).for_each(|node| {
            node.optimized.get_or_init(|| optimize(program, &node.built));
        });
        program.levels += 1;
    }
}

fn optimize(program: &Program<'_>, built: &Body) -> Body {
    let mut func = built.func.compacted();
    let mut size = built.size;
    let mut rounds = 0..MAX_ROUNDS;
    let mut expand = |func: &mut Function| {
        let mut any = false;
        while rounds.next().is_some() && inline_round(program, func, &mut size) {
            program.observe("inline", func);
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
    let body = Body::new(program, func.compacted());
    if body.is_usually_inlined() && program.explains(&func) {
        let kind = RemarkKind::CanInline { func: program.short_name(func.sym(), &func) };
        program.remark(&func, Loc { pos: func.frames[0].pos, frame: 0 }, kind);
    }
    body
}

fn count_indirect_calls(func: &Function) -> usize {
    func.insts()
        .filter(|&inst| matches!(func[inst].op, Op::Call { callee: Callee::Closure | Callee::Code, .. }))
        .count()
}

/// The body of a call's target, as far as it has been optimized by the waves that are over.
fn target<'a>(program: &'a Program<'_>, func: &Function, call: Value) -> Option<&'a Body> {
    let Op::Call { callee: Callee::Static(sym) | Callee::KnownClosure(sym), .. } = func[call].op else { return None };
    let node = program.node(sym)?;
    node.optimized.get().filter(|_| node.level < program.levels).or(Some(&node.built)).filter(|body| body.is_inlinable)
}

/// Inlines the calls that are worth it, and adds to the function's `size`. Returns whether there were any.
fn inline_round(program: &Program<'_>, func: &mut Function, size: &mut u32) -> bool {
    let allowed =
        !func.attrs.unoptimized && program.package_of(func.sym()).is_none_or(|package| !package.options.no_inline);
    if !allowed || !func.insts().any(|inst| target(program, func, inst).is_some()) {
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
            sites.extend(target(program, func, call).map(|callee| (call, callee, cold[block], loops.depth(block))));
        }
    }
    // When there is not room for all, the deepest loops are served first.
    sites.sort_by_key(|&(_, callee, _, depth)| (std::cmp::Reverse(depth), callee.size));
    let mut chosen = HashMap::default();
    for (call, callee, cold, depth) in sites {
        let only_call = func[call].args.first().is_some_and(|closure| closure_calls.get(closure) == Some(&1))
            && matches!(func[call].op, Op::Call { callee: Callee::KnownClosure(_), .. });
        if policy::accepts(func, *size, callee, &policy::Site { call, cold, in_loop: depth > 0, only_call }) {
            *size += callee.size;
            chosen.insert(call, &callee.func);
            if program.explains(func) {
                program.remark(
                    func,
                    func[call].loc,
                    RemarkKind::Inlined { callee: program.short_name(callee.func.sym(), func) },
                );
            }
        }
    }
    if !chosen.is_empty() {
        splice::inline_calls(func, &cfg.order, &chosen);
    }
    !chosen.is_empty()
}
