//! Takes out of a loop the calls that give the same results in every iteration.
//!
//! A copy of the first iteration goes ahead of the loop, and the others use its results. So the call comes when it would
//! have, and a panic in it or before it is the same.

use base::HashSet;
use ir::{Callee, Cfg, Effect, Function, Op, Shape as ValueShape, Value};

use super::copier::Copier;
use super::progress::Progress;
use super::{Shape, may_grow};
use crate::Program;
use crate::alias::{Region, is_allocation};

const MAX_SIZE: usize = 80;

/// Whether the results of a function depend on its arguments alone, and it does nothing else unless it panics.
pub fn is_pure(func: &Function, program: &dyn Program) -> bool {
    let sig = func.signature();
    let in_registers = |types| ValueShape::in_memory(types).all(|ty| ty.is_none());
    if func.attrs.runtime
        || func.attrs.has_context
        || func.attrs.pragmas.noinline
        || sig.results.iter().any(|result| result.has_pointers())
        || !(in_registers(&sig.params) && in_registers(&sig.results))
    {
        return false;
    }
    let cfg = Cfg::new(func);
    // What comes before a panic does not matter to code that runs only after a return.
    let blocks = cfg.order.iter().filter(|&&block| func[block].exit.kind != ir::ExitKind::Unreachable);
    blocks.flat_map(|&block| &func[block].insts).all(|&inst| match func[inst].op {
        Op::Call { callee: Callee::Static(sym) | Callee::Borrowing(sym), .. } => {
            sym == func.sym() || program.summary(sym).is_pure
        }
        Op::Load { constant: false, .. } | Op::Store { .. } | Op::Move { .. } | Op::Zero { .. } => {
            let regions = [Region::read_by(func, inst), Region::written_by(func, inst)];
            regions.into_iter().flatten().all(|region| is_allocation(func[region.root].op))
        }
        Op::New { .. } => true,
        op => matches!(op.effect(), Effect::Pure | Effect::Guarded | Effect::Checks),
    })
}

pub(crate) fn hoist(func: &mut Function, program: &dyn Program) -> bool {
    let is_pure = |op| matches!(op, Op::Call { callee: Callee::Static(sym) | Callee::Borrowing(sym), .. } if program.summary(sym).is_pure);
    if !may_grow(func) || !func.insts().any(|inst| is_pure(func[inst].op)) {
        return false;
    }
    let mut copier = Copier::default();
    for shape in Shape::all(func).into_iter().filter(|shape| shape.size <= MAX_SIZE) {
        let (mut steady, mut calls) = (HashSet::<Value>::default(), Vec::new());
        for &inst in shape.spine.iter().flat_map(|&block| &func[block].insts) {
            let op = func[inst].op;
            let repeats = func[inst].args.iter().all(|arg| !shape.defined.contains(arg) || steady.contains(arg));
            if repeats && (is_pure(op) || matches!(op.effect(), Effect::Pure | Effect::Guarded)) {
                steady.insert(inst);
                calls.extend(matches!(op, Op::Call { .. }).then_some(inst));
            }
        }
        // A loop that does not count, or that keeps a value alive, may be there to spend the time.
        if calls.is_empty()
            || Progress::new(func, &shape, |_| false).test(func).is_none()
            || shape.insts(func).any(|inst| func[inst].op == Op::KeepAlive)
        {
            continue;
        }
        let first = copier.copy(func, &shape);
        first.back_edge(func, &shape).to = shape.header;
        func[shape.preheader].exit.edges[0].to = first.blocks[&shape.header];
        for inst in Vec::from_iter(shape.insts(func)) {
            if matches!(func[inst].op, Op::Result(_)) && calls.contains(&func[inst].args[0]) {
                func.replace(inst, first.of(inst));
            }
        }
        calls.iter().for_each(|&call| func.explain(call, |_| "made in the first iteration only".to_owned()));
        shape.spine.iter().for_each(|&block| func[block].insts.retain(|inst| !calls.contains(inst)));
    }
    copier.finish(func)
}
