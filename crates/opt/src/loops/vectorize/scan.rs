//! Speeds up a loop that only reads, and ends at the first element that passes a test.
//!
//! Most searches end soon, so the plain loop goes first, up to a pause. Vectors then skip the iterations that do not
//! leave, and the plain loop takes over again, up to another pause.
//!
//! A slice may claim more memory than can be read, as long as the search ends in time. So a vector is loaded only from
//! the page that holds the element before it, and the plain loop crosses to the next.

use ir::{Block, Cond, Edge, Exit, ExitKind, Function, Op, Ty, Value, Values, VectorOp};

use super::builder::{self, Builder};
use super::recipe::{Operand, Recipe};
use super::{Refusal, Version, count};
use crate::loops::Shape;
use crate::loops::preview::{Preview, advance};
use crate::loops::progress::{Progress, Test};

/// How many iterations run before the first pause.
const PRELUDE: i64 = 16;
const PAGE: i64 = 4096;

pub(super) fn build(
    func: &mut Function,

    shape: &Shape,
    test: Test,
    recipe: &Recipe,
    versions: &[Version],
) -> Result<(), Refusal> {
    let is_write = |op| matches!(op, Some(VectorOp::Store(_) | VectorOp::MaskedStore(_) | VectorOp::MaskedLoad(_)));
    if !recipe.reductions.is_empty() || recipe.steps.iter().any(|step| is_write(step.op)) {
        return Err("it can end early, and does more than search");
    } else if test.step < 0 || !matches!(test.cond, Cond::Lt | Cond::Below) || func[test.moving].ty != Ty::I64 {
        return Err("it can end early, and does not count upwards");
    } else if func.as_const(test.limit).is_some_and(|limit| limit < 4 * PRELUDE) {
        return Err("it is short");
    }
    let (resume, start, paused) = add_pause(func, shape, test);
    let progress = Progress::new(func, &paused, |_| false);
    let mut preview = Preview::new(func, &progress);
    let left = count(&mut preview, test, recipe, versions[0].lanes);
    // The prelude is empty if its end has wrapped.
    preview.require_that(Cond::Ne, test.moving, start);

    preview.forbid_wrapping();
    let near = within_pages(&mut preview, recipe, left);
    builder::for_each_version(preview, recipe, versions, |builder, version @ &Version { lanes, .. }| {
        let mut state = skip(builder, recipe, &Values::from_iter(paused.starts.iter().copied().chain([near])), version);
        builder.leave_vectors();

        let far = builder.c.binary(Op::Sub, left, near);
        let left = builder.c.binary(Op::Add, state.pop().expect("the count is last"), far);
        let (now, stride) = (builder.scalar(&mut builder.scalars(&state), test.moving), builder.c.word(lanes.into()));
        let (pause, has_more) =
            (advance(&mut builder.c, now, test.step, stride), builder.c.cmp(Cond::Lt, stride, left));
        state.push(builder.c.select(has_more, pause, test.limit));
        builder.c.jump(resume, &state);
    });
    Ok(())
}

/// Makes the loop stop at a pause as well as at its limit. Gives the block that enters it with the header's parameters
/// and a pause, the first value of its counter, and the loop as it is about to go on after a pause.
fn add_pause(func: &mut Function, shape: &Shape, test: Test) -> (Block, Value, Shape) {
    let progress = Progress::new(func, shape, |_| false);
    let mut preview = Preview::new(func, &progress);
    let (start, limit) = (preview.first(test.moving), preview.first(test.limit));
    let mut c = preview.c;
    let near = c.binary_imm(Op::Add, start, PRELUDE * test.step);
    let is_long = c.cmp(test.cond, near, limit);
    let first_pause = c.select(is_long, near, limit);
    let (resume, mut state) =
        c.join_block(&Vec::from_iter(shape.starts.iter().map(|&start| c.ty(start)).chain([Ty::I64])));
    c.enter(resume, &Values::from_iter(shape.starts.iter().copied().chain([first_pause])));
    let pause = state.pop().expect("the pause is last");
    c.jump(shape.header, &state);

    let (stopped, paused) = (c.new_block(), c.new_block());
    let (params, mut original) = (c.func[shape.header].params.clone(), c.func[shape.header].exit.clone());
    let staying = shape.staying_edge(c.func, shape.header).expect("the header has a test");
    let body = std::mem::replace(&mut original.edges[staying], Edge::new(paused, &[]));
    c.block = shape.header;
    let goes_on = c.cmp(test.cond, test.moving, pause);
    c.exit(ExitKind::Branch, &[goes_on], [body, Edge::new(stopped, &[])]);
    // The test moves, or its result would be kept through the loop.
    let ir::Inst { op, ty, args, .. } = c.func[original.args[0]].clone();
    c.block = stopped;
    original.args[0] = c.emit(op, ty, &args);
    c.func[stopped].exit = original;
    let to_the_end = Values::from_iter(params.iter().copied().chain([limit]));
    c.func[paused].exit = Exit::jump(Edge::new(resume, &to_the_end), c.loc);
    c.func[shape.header].settled = true;
    (resume, start, Shape { preheader: paused, starts: params.iter().copied().collect(), ..shape.clone() })
}

/// How many of `count` iterations read only from the pages that the one before them has read.
fn within_pages(preview: &mut Preview<'_>, recipe: &Recipe, mut count: Value) -> Value {
    for step in &recipe.steps {
        if let (Some(VectorOp::Load(_)), &[Operand::Scalar(address, offset)]) = (step.op, &step.operands[..]) {
            let (address, size, c) = (preview.first(address), step.lane.bytes(), &mut preview.c);
            let address = c.reinterpret(address, Ty::I64);
            let before = c.binary_imm(Op::Add, address, i64::from(offset) - i64::from(size));
            let to_last = c.unary(Op::Not, before);
            let to_last = c.binary_imm(Op::And, to_last, PAGE - 1);
            let room = c.binary_imm(Op::Add, to_last, 1 - i64::from(size));
            let room = c.binary_imm(Op::Sar, room, size.ilog2().into());
            let is_less = c.cmp(Cond::Lt, room, count);
            count = c.select(is_less, room, count);
        }
    }
    count
}

/// Runs until an iteration would leave, or too few are left. The state ends in the number that are left.
fn skip(builder: &mut Builder<'_>, recipe: &Recipe, state: &[Value], &Version { set, lanes, .. }: &Version) -> Values {
    let has_signs = (set.cost)(VectorOp::Signs, Ty::I8).is_some();
    let (gather, bits_per_byte) = if has_signs { (VectorOp::Signs, 1) } else { (VectorOp::Nibbles, 4) };
    let types = Vec::from_iter(state.iter().map(|&value| builder.c.ty(value)));
    let ((body, mut now), (done, after)) = (builder.c.join_block(&types), builder.c.join_block(&types));
    builder.c.func[body].settled = true;
    builder.c.enter(body, state);
    let too_few = builder.c.cmp_imm(Cond::Lt, now[now.len() - 1], lanes.into());
    builder.c.jump_if(too_few, done, &now);
    let mut scalars = builder.scalars(&now);
    builder.run(false, &mut scalars, lanes, 0);
    let stop = recipe.stop.expect("a scan has a way out");
    let mask = builder.made[stop].expect("every step has run");
    let bits_per_lane = bits_per_byte * recipe.steps[stop].lane.bytes();
    let signs = builder.vector(gather, Ty::I8, &[mask]);
    let signs = builder.c.binary_imm(Op::And, signs, (u64::MAX >> (64 - lanes * bits_per_lane)) as i64);
    let (found, leaves) = (builder.c.new_block(), builder.c.cmp_imm(Cond::Ne, signs, 0));
    builder.c.jump_if(leaves, found, &[]);
    let (mut next, stride) = (now.clone(), builder.c.word(lanes.into()));
    builder.advance(&mut next, stride);
    builder.c.jump(body, &next);

    builder.c.block = found;
    let bit = builder.c.unary(Op::LowestBit, signs);
    let bit = builder.c.resize(bit, Ty::I64, false);
    let lane = builder.c.binary_imm(Op::Shr, bit, bits_per_lane.ilog2().into());
    builder.advance(&mut now, lane);
    builder.c.enter(done, &now);
    after
}
