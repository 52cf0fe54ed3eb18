//! Unrolling: a short loop with a constant count becomes straight code, and a tiny one does several iterations for
//! each test.

use base::HashMap;
use ir::{Cond, Effect, Function, Op, Ty, Value, Values};

use super::copier::Copier;
use super::preview::Preview;
use super::progress::{Progress, Test};
use super::{Shape, may_grow};
use crate::rewrite::evaluate;

const MAX_COUNT: usize = 16;
/// The size that a loop may grow to: anywhere, and where it runs many times.
const UNROLLED: usize = 96;
const UNROLLED_IN_LOOP: usize = 256;
/// With calls, it pays only by revealing their targets.
const MAX_COUNT_WITH_INDIRECT_CALLS: usize = 6;

/// A body up to this size spends much of its time on counting.
const TINY: usize = 12;
const FACTOR: i64 = 4;

pub(crate) fn fully(func: &mut Function) -> bool {
    let mut copier = Copier::default();
    for shape in if may_grow(func) { Shape::all(func) } else { Vec::new() } {
        let Some(count) = constant_count(func, &shape) else { continue };
        let hot = || shape.blocks.iter().filter(|&&block| !func[block].cold).flat_map(|&block| &func[block].insts);
        let most = match () {
            () if hot().any(|&inst| func[inst].op.is_indirect_call()) => MAX_COUNT_WITH_INDIRECT_CALLS,
            () if hot().any(|&inst| matches!(func[inst].op, Op::Call { .. })) => 1,
            () => MAX_COUNT,
        };
        if count > most || count * shape.size > if shape.nested { UNROLLED_IN_LOOP } else { UNROLLED } {
            continue;
        }
        // One more copy holds the test that fails. Rewriting finds that it does, and the loop itself goes.
        let mut next = shape.header;
        for _ in 0..=count {
            let copy = copier.copy(func, &shape);
            copy.back_edge(func, &shape).to = next;
            next = copy.blocks[&shape.header];
        }
        func[shape.preheader].exit.edges[0].to = next;
        func.explain(func[shape.header].exit.args[0], |_| format!("loop unrolled: all {count} iterations"));
    }
    copier.finish(func)
}

fn constant_count(func: &Function, shape: &Shape) -> Option<usize> {
    let Test { moving, limit, cond, step } = Progress::new(func, shape, |_| false).test(func)?;
    let (param, addend) = func.without_addend(moving);
    let place = func[shape.header].params.iter().position(|&each| each == param)?;
    let (ty, start, limit) = (func[moving].ty, func.as_const(shape.starts[place])?, func.as_const(limit)?);
    (0..=MAX_COUNT).find(|&done| {
        let now = ty.wrap(start.wrapping_add(addend).wrapping_add(step * done as i64));
        !if step > 0 { evaluate::compare(cond, ty, now, limit) } else { evaluate::compare(cond, ty, limit, now) }
    })
}

/// Puts a loop that does [`FACTOR`] iterations at a time ahead of each tiny one, which then does the rest.
pub(crate) fn partly(func: &mut Function) -> bool {
    let mut changed = false;
    for shape in if may_grow(func) { Shape::all(func) } else { Vec::new() } {
        let progress = Progress::new(func, &shape, |_| false);
        let is_plain = |inst: Value| match func[inst].op {
            Op::Store { barrier, .. } => !barrier,
            op => matches!(op.effect(), Effect::Pure | Effect::Guarded) || matches!(op, Op::Load { .. }),
        };
        // A sum of floats waits for each addition, however rarely it counts.
        let sums_floats =
            shape.next.iter().any(|(param, &next)| func[*param].ty.is_float() && func[next].args.contains(param));
        let suits = !sums_floats
            && shape.blocks.len() == 2
            && shape.size <= TINY
            && func[shape.latch].exit.edges.len() == 1
            && func[shape.latch].params.is_empty()
            && shape.insts(func).all(is_plain);
        let Some(test) = progress.test(func).filter(|_| suits) else { continue };
        let mut preview = Preview::new(func, &progress);
        let last = preview.count(test, 2 * FACTOR);
        preview.forbid_wrapping();
        repeat(&mut preview, &shape, last);
        func.explain(func[shape.header].exit.args[0], |_| format!("loop unrolled: {FACTOR} iterations at a time"));
        changed = true;
    }
    changed
}

fn repeat(preview: &mut Preview<'_>, shape: &Shape, last: Value) {
    let count = preview.c.binary_imm(Op::Add, last, 1);
    let rounds = preview.c.binary_imm(Op::Shr, count, FACTOR.ilog2().into());
    let (params, c) = (shape.starts.clone(), &mut preview.c);
    let types = Vec::from_iter(params.iter().map(|&param| c.ty(param)).chain([Ty::I64]));
    let (body, mut state) = c.join_block(&types);
    c.enter(body, &Values::from_iter(params.into_iter().chain([rounds])));
    let left = state.pop().expect("the counter is last");
    let (originals, insts) = (c.func[shape.header].params.clone(), Vec::from_iter(shape.insts(c.func)));
    for _ in 0..FACTOR {
        let mut copies = HashMap::from_iter(originals.iter().copied().zip(state));
        let of = |copies: &HashMap<Value, Value>, value: &Value| *copies.get(value).unwrap_or(value);
        for &inst in &insts {
            let ir::Inst { op, ty, args, loc } = c.func[inst].clone();
            let copy = c.emit(op, ty, &Values::from_iter(args.iter().map(|arg| of(&copies, arg))));
            c.func[copy].loc = loc;
            copies.insert(inst, copy);
        }
        state = originals.iter().map(|param| of(&copies, &shape.next[param])).collect();
    }
    let left = c.binary_imm(Op::Add, left, -1);
    let more = c.cmp_imm(Cond::Ne, left, 0);
    c.jump_if(more, body, &Values::from_iter(state.iter().copied().chain([left])));
    c.jump(shape.header, &state);
    c.func[shape.header].settled = true;
}
