//! Writes out a recipe as loops over vectors.

use base::HashMap;
use ir::{Cond, Cursor, Op, Ty, Value, Values, VectorOp};

use super::recipe::{Operand, Recipe};
use super::{Version, lanes, reduction};
use crate::loops::preview::{Preview, advance};
use crate::loops::progress::Progress;

pub(super) struct Builder<'a> {
    pub c: Cursor<'a>,
    progress: &'a Progress<'a>,
    recipe: &'a Recipe,
    /// Of the vectors.
    ty: Ty,
    /// What the recipe's invariant scalars are ahead of the loop.
    invariants: &'a [(Value, Value)],
    /// The latest value of each of the recipe's steps.
    pub made: Vec<Option<Value>>,
}

/// Writes each version where the processor is known to have its vectors, and those that never change are computed.
pub(super) fn for_each_version(
    mut preview: Preview<'_>,
    recipe: &Recipe,
    versions: &[Version],
    mut write: impl FnMut(&mut Builder<'_>, &Version),
) {
    let invariants = &Vec::from_iter(recipe.invariants().map(|value| (value, preview.first(value))));
    let Preview { mut c, progress, fallback, .. } = preview;
    for (place, version) in versions.iter().enumerate() {
        // Nearly every processor takes the first.
        let otherwise = if place + 1 < versions.len() { c.cold_block() } else { fallback };
        if let Some((variable, offset)) = version.set.flag {
            let address = c.address(variable);
            let available = c.load(Ty::I8, address, offset);
            c.jump_unless(available, otherwise, &[]);
        }
        let (ty, made, own) = (version.set.ty, vec![None; recipe.steps.len()], Cursor { func: &mut *c.func, ..c });
        let mut builder = Builder { c: own, progress, recipe, ty, invariants, made };
        builder.c.effect(Op::Vector(VectorOp::Enter, ty), &[]);
        builder.run(true, &mut builder.scalars(&[]), 0, 0);
        write(&mut builder, version);
        c.block = otherwise;
    }
}

impl Builder<'_> {
    pub(super) fn leave_vectors(&mut self) {
        self.c.effect(Op::Vector(VectorOp::Leave, self.ty), &[]);
    }

    /// What is known of the loop's values, given those of its header's parameters.
    pub(super) fn scalars(&self, state: &[Value]) -> HashMap<Value, Value> {
        let params = self.c.func[self.progress.shape.header].params.iter().copied();
        params.zip(state.iter().copied()).chain(self.invariants.iter().copied()).collect()
    }

    /// Moves the counters of a state on by a number of iterations.
    pub(super) fn advance(&mut self, state: &mut [Value], iterations: Value) {
        let params = self.c.func[self.progress.shape.header].params.clone();
        for (value, step) in
            state.iter_mut().zip(params.iter().map(|&param| self.progress.step(param)).chain([Some(-1)]))
        {
            *value = step.map_or(*value, |step| advance(&mut self.c, *value, step, iterations));
        }
    }

    pub(super) fn vector(&mut self, op: VectorOp, lane: Ty, args: &[Value]) -> Value {
        let ty = match op {
            VectorOp::Store(_) | VectorOp::MaskedStore(_) => Ty::Void,
            VectorOp::Signs => Ty::I32,
            VectorOp::Nibbles => Ty::I64,
            VectorOp::First => lane,
            _ => self.ty,
        };
        self.c.emit(Op::Vector(op, lane), ty, args)
    }

    /// A value of the loop, given those of its counters.
    pub(super) fn scalar(&mut self, known: &mut HashMap<Value, Value>, value: Value) -> Value {
        if !self.progress.shape.defined.contains(&value) || known.contains_key(&value) {
            return *known.get(&value).unwrap_or(&value);
        }
        let ir::Inst { op, ty, args, .. } = self.c.func[value].clone();
        let args: Values = args.into_iter().map(|arg| self.scalar(known, arg)).collect();
        *known.entry(value).or_insert(self.c.emit(op, ty, &args))
    }

    /// Emits the invariant steps or the others, for the lanes that start `skipped` iterations on.
    pub(super) fn run(&mut self, invariant: bool, scalars: &mut HashMap<Value, Value>, lanes: u32, skipped: i64) {
        let recipe = self.recipe;
        for (index, step) in recipe.steps.iter().enumerate().filter(|(_, step)| step.invariant == invariant) {
            let Some(op) = step.op else { continue };
            let operand = |&operand: &Operand| match operand {
                Operand::Step(index) => self.made[index].expect("a step follows its operands"),
                Operand::Number(ty, bits) => self.c.int(ty, bits),
                Operand::Table(table) => self.c.address(table),
                Operand::Scalar(value, offset) => {
                    let (now, step) = (self.scalar(scalars, value), self.progress.step(value).unwrap_or(0));
                    match (op, step * skipped + i64::from(offset)) {
                        (_, 0) => now,
                        (VectorOp::Splat, ahead) => self.c.binary_imm(Op::Add, now, ahead),
                        (_, ahead) => self.c.offset(now, ahead),
                    }
                }
            };
            let args: Values = step.operands.iter().map(operand).collect();
            let bytes = if invariant { self.ty.bytes() } else { lanes * step.lane.bytes() } as u8;
            let op = match op {
                VectorOp::Load(_) => VectorOp::Load(bytes),
                VectorOp::Store(_) => VectorOp::Store(bytes),
                VectorOp::MaskedLoad(_) => VectorOp::MaskedLoad(bytes),
                VectorOp::MaskedStore(_) => VectorOp::MaskedStore(bytes),
                op => op,
            };
            let made = self.vector(op, step.lane, &args);
            self.c.func[made].loc = step.loc;
            self.made[index] = Some(made);
        }
    }

    /// A loop that runs while enough iterations are left. The state is the header's parameters, then that number.
    pub(super) fn stage(&mut self, state: &[Value], lanes: u32, parts: usize) -> Values {
        let (recipe, stride) = (self.recipe, i64::from(lanes) * parts as i64);
        let params = self.c.func[self.progress.shape.header].params.clone();
        let place = |param: Value| params.iter().position(|&each| each == param).unwrap_or(0);
        let mut types = Vec::from_iter(state.iter().map(|&value| self.c.ty(value)));
        let (done, after) = self.c.join_block(&types);
        let too_few = self.c.cmp_imm(Cond::Lt, state[params.len()], stride);
        self.c.jump_if(too_few, done, state);

        let mut entry = Values::from(state);
        for sum in &recipe.reductions {
            let (at, ty) = (place(sum.param), self.c.ty(sum.param));
            let seed = if sum.kind.is_idempotent() { state[at] } else { self.c.int(ty, 0) };
            (entry[at], types[at]) = (self.vector(VectorOp::Splat, ty, &[seed]), self.ty);
        }
        let (body, mut now) = self.c.join_block(&types);
        self.c.func[body].settled = true;
        self.c.enter(body, &entry);
        let mut scalars = self.scalars(&now);
        for part in 0..parts {
            recipe.reductions.iter().for_each(|sum| self.made[sum.before] = Some(now[place(sum.param)]));
            self.run(false, &mut scalars, lanes, i64::from(lanes) * part as i64);
            for sum in &recipe.reductions {
                now[place(sum.param)] = self.made[sum.after].expect("every step has run");
            }
        }
        let iterations = self.c.word(stride);
        self.advance(&mut now, iterations);
        let too_few = self.c.cmp_imm(Cond::Lt, now[params.len()], stride);
        self.c.jump_unless(too_few, body, &now);

        for sum in &recipe.reductions {
            let at = place(sum.param);
            now[at] = self.reduce(sum.kind, now[at], state[at], lanes);
        }
        self.c.enter(done, &now);
        after
    }

    /// Combines the lanes of an accumulator, and the value that it stands in for.
    fn reduce(&mut self, kind: reduction::Kind, mut vector: Value, start: Value, lanes: u32) -> Value {
        let lane = self.c.ty(start);
        for halving in 0..lanes.ilog2() {
            let upper = self.vector(VectorOp::UpperHalf(((lanes * lane.bytes()) >> halving) as u8), lane, &[vector]);
            vector = kind.combine(vector, upper, lane, &mut VectorCode(self));
        }
        let total = self.vector(VectorOp::First, lane, &[vector]);
        match kind {
            reduction::Kind::Plain(op) if !kind.is_idempotent() => self.c.binary(op, start, total),
            _ => total,
        }
    }

    pub(super) fn finish(&mut self, state: &[Value]) {
        self.leave_vectors();
        let header = self.progress.shape.header;
        for &(store, param) in &self.recipe.deferred_stores {
            let mut scalars = self.scalars(&[]);
            let at = self.c.func[header].params.iter().position(|&each| each == param).unwrap_or(0);
            let address = self.scalar(&mut scalars, self.c.func[store].args[0]);
            self.c.effect(self.c.func[store].op, &[address, state[at]]);
        }
        self.c.jump(header, state);
        self.c.func[header].settled = true;
    }
}

struct VectorCode<'a, 'b>(&'a mut Builder<'b>);

impl lanes::Code for VectorCode<'_, '_> {
    type Vector = Value;

    fn apply(&mut self, op: VectorOp, lane: Ty, operands: &[Value]) -> Value {
        self.0.vector(op, lane, operands)
    }

    fn constant(&mut self, lane: Ty, bits: i64) -> Value {
        let scalar = self.0.c.int(lane, bits);
        self.0.vector(VectorOp::Splat, lane, &[scalar])
    }

    fn shift(&mut self, op: VectorOp, lane: Ty, x: Value, count: i64) -> Value {
        let count = self.0.c.word(count);
        self.0.vector(op, lane, &[x, count])
    }
}
