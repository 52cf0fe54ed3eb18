//! Optimizes each function with its callees in view, callees first.
//!
//! Inlining runs in rounds with the optimizer between them, since one inlined call often reveals the target of the next.
//! Indirect calls that are left are then [`devirtualize`]d, and calls with known arguments [`specialize`]d. The copies
//! that those ask for are optimized in turn.

mod devirtualize;

mod policy;
mod questions;
mod reasons;
pub(crate) mod specialize;
mod splice;
mod traits;

use std::sync::OnceLock;

use base::{HashMap, RemarkKind};
use ir::{Callee, Cfg, Dominators, Function, Loops, Op, SymKind, Value};

use serde::{Deserialize, Serialize};

use self::questions::Caller;
pub(crate) use self::questions::{Answer, Question};
use self::reasons::Refusals;
pub(crate) use self::traits::Traits;
use crate::body::{Body, Outline};
use crate::reuse::Step;
use crate::settings::{CONSTANT_VARIABLES, DEVIRTUALIZE, INLINE, SPECIALIZE};
use crate::{Node, Program, callgraph, meter, reach};

/// Of inlining, and of running the whole optimizer, in one function.
const MAX_ROUNDS: usize = 10;
const MAX_OPTIMIZATIONS: usize = 5;

/// Optimizes the nodes from `start` on.
pub(crate) fn run(program: &mut Program<'_>, start: usize) {
    let mut first = start;
    while first < program.nodes.len() {
        let horizon = program.nodes.len();
        specialize::survey(program, first);
        for wave in callgraph::waves(program, first) {
            let members = wave.concat();
            for &member in &members {
                (program.nodes[member].level, program.nodes[member].horizon) = (program.levels, horizon);
            }
            // The largest first, so that none is left to run alone at the end.
            let mut nodes = Vec::from_iter(members.iter().map(|&member| &program.nodes[member]));
            nodes.sort_by_key(|node| std::cmp::Reverse(node.built.outline.traits.bulk));
            meter::in_parallel(nodes, |node| _ = node.optimized.get_or_init(|| optimized_body(program, node)));
            for member in members {
                let node = &program.nodes[member];
                let may_be_copied = node.dispatch.any != 0 || node.latest().outline.traits.checks.is_some();
                if !may_be_copied && !program.is_reported(node.sym) {
                    program.nodes[member].built.forget();
                }
            }
            program.levels += 1;
        }
        let callees = program.nodes[first..].iter().flat_map(|node| node.latest().outline.callees());
        reach::run(program, callees.filter(|sym| matches!(sym.kind(), SymKind::Specialized { .. })).collect());
        first = horizon;
    }
    program.nodes[start..].iter_mut().filter_map(|node| node.optimized.get_mut()).for_each(Body::refreeze);
}

#[derive(Serialize, Deserialize)]
struct Optimized {
    asked: Vec<(Question, Answer)>,
    outline: Outline,
}

fn optimized_body(program: &Program<'_>, node: &Node) -> Body {
    let func = OnceLock::new();
    let work = || {
        let caller = Caller::new(program, node);
        let improved = improve(&caller);
        let made = &improved;
        let mut outline = Outline::new(program, made);
        outline.traits.only_reads = opt::only_reads(made, &caller);
        outline.traits.is_pure = outline.traits.only_reads && opt::is_pure(made, &caller);
        outline.traits.cannot_panic = opt::cannot_panic(made, &caller);
        outline.traits.forwards = Vec::new();
        reasons::remark_function(program, made, &outline.traits);
        func.get_or_init(|| improved.freeze());
        Optimized { asked: caller.into_record(), outline }
    };
    let caller = Caller::new(program, node);
    let is_current = |known: &Optimized| known.asked.iter().all(|(question, then)| caller.answer(*question) == *then);
    let (optimized, version) = program.reuse(Step::Optimize, [node.sym], || node.built.version, is_current, work);
    Body::new(optimized.outline, version, func)
}

pub(crate) fn optimize(program: &Program<'_>, node: &Node) -> Function {
    improve(&Caller::new(program, node))
}

fn improve(caller: &Caller<'_>) -> Function {
    let (program, node) = (caller.program, caller.node);
    let mut func = program.copy_of(node, &node.built);
    let (mut size, mut rounds) =
        (Size { hot: node.built.outline.traits.size, bulk: node.built.outline.traits.bulk }, 0..MAX_ROUNDS);
    // The runtime's variables and calls are tied to assembly and to the linker in too many ways.
    let is_beast = program.options.beast && !func.attrs.runtime;
    let simplify = |func: &mut Function| program.run_passes(opt::SIMPLIFY, func, caller);
    let mut refusals = Refusals::default();
    let mut expand = |func: &mut Function, guess: bool| {
        let mut any = false;
        while !rounds.is_empty() {
            let direct = is_beast
                && program.optional_pass(DEVIRTUALIZE, func, |func| devirtualize::calls(caller, func, guess && !any));
            if !program.optional_pass(INLINE, func, |func| inline_round(caller, func, &mut size, &mut refusals))
                && !direct
            {
                break;
            }
            simplify(func);
            any = rounds.next().is_some();
        }
        any
    };

    if is_beast
        && program.optional_pass(CONSTANT_VARIABLES, &mut func, |func| devirtualize::fold_variables(caller, func))
    {
        simplify(&mut func);
    }
    expand(&mut func, false);
    for _ in 0..MAX_OPTIMIZATIONS {
        let indirect = |func: &Function| Vec::from_iter(func.insts().filter(|&inst| func[inst].op.is_indirect_call()));
        let before = indirect(&func);
        program.run_passes(opt::OPTIMIZE, &mut func, caller);
        // Exact knowledge comes before a choice between targets.
        if before.is_empty() || !((indirect(&func) != before && expand(&mut func, false)) || expand(&mut func, true)) {
            break;
        }
    }
    if is_beast {
        program.optional_pass(SPECIALIZE, &mut func, |func| specialize::calls(caller, func));
    }
    let func = func.compacted();
    if program.explain_level(&func) > 1 {
        reasons::remark_calls(caller, &func, &refusals);
    }
    func
}

/// Of a function with what has been inlined into it; see [`Traits`].
struct Size {
    hot: u32,
    bulk: u32,
}

/// Inlines the calls that are worth it, and adds to the function's `size`. Returns whether there were any.
fn inline_round(caller: &Caller<'_>, func: &mut Function, size: &mut Size, refusals: &mut Refusals) -> bool {
    let program = caller.program;
    let target = |func: &Function, call: Value| match func[call].op {
        Op::Call { callee: Callee::Static(sym) | Callee::KnownClosure(sym), .. } => caller.inlinable(sym.origin()),
        _ => None,
    };
    let allowed = program.package_of(func.sym()).is_none_or(|package| !package.options.no_inline);
    if !allowed || !func.insts().any(|inst| target(func, inst).is_some()) {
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
            sites.extend(target(func, call).map(|callee| (call, callee, cold[block], loops.depth(block))));
        }
    }
    // When there is not room for all, the deepest loops are served first.
    sites.sort_by_key(|&(_, (_, body), _, depth)| (std::cmp::Reverse(depth), body.outline.traits.size));
    let kept = policy::calls_with_kept_results(func);
    let mut chosen = HashMap::default();
    let mut bytes = func.insts().map(|inst| traits::object_bytes(func, inst)).fold(0, u64::saturating_add);
    for (call, (node, body), cold, depth) in sites {
        let (callee, instructions) = (&body.outline.traits, || program.instructions(node, body));
        let is_own = |closure: &Value| {
            closure_calls.get(closure) == Some(&1) && matches!(func[*closure].op, Op::MakeClosure { .. })
        };
        let site = policy::Site {
            call,
            cold,
            hot: caller.ask_profile(func, call, |site| Question::IsHot(site, node.sym)) == Answer::Yes,
            in_loop: depth > 0,
            only_call: callee.attrs.has_context && func[call].args.first().is_some_and(is_own),
            result_is_kept: kept.contains(&call),
            growth: size.bulk.saturating_sub(2 * caller.node.built.outline.traits.bulk),
            beast: program.options.beast,
        };
        let has_room = size.hot + callee.size <= caller.node.built.outline.traits.room() && callee.fits_frame(bytes);
        if has_room && policy::accepts(func, size.hot, callee, instructions, &site) {
            *size = Size { hot: size.hot + callee.size, bulk: size.bulk + callee.bulk };
            bytes = bytes.saturating_add(callee.object_bytes);
            // Results would differ from gc's if more were fused for being inlined here and not there.
            let fuses = program.options.platform.processor().fusion() != ir::Fusion::Never;
            let rounds = fuses && callee.size > policy::ORDINARY;
            chosen.insert(call, splice::Inlined { code: instructions(), rounds });
            func.explain(call, |_| {
                format!("inlined, of size {}{}", callee.size, if site.hot { ", and hot" } else { "" })
            });
            if program.explains(func) {
                program.remark(
                    func,
                    func[call].loc,
                    RemarkKind::Inlined { callee: program.short_name(node.sym, func) },
                );
            }
        } else if program.explain_level(func) > 1 {
            refusals.insert((func[call].loc, node.sym), reasons::refusal(func, size.hot, callee, &site, has_room));
        }
    }
    if !chosen.is_empty() {
        splice::inline_calls(func, &cfg.order, &chosen);
    }
    !chosen.is_empty()
}
