//! Translates one iteration of a loop into operations on lanes, without saying how many.
//!
//! Branches become masks. An integer is computed in the narrowest lanes that hold its range, or the bits of it that are
//! used, since narrower lanes mean more of them.

use base::HashMap;
use ir::{Blob, Block, Cond, Effect, ExitKind, Function, Loc, Op, Sym, SymKind, Ty, Value, VectorOp};
use smallvec::SmallVec;

use super::lanes::Code;
use super::reduction::{self, Kind};
use super::{Progress, Refusal};
use crate::VectorSet;
use crate::loops::progress::Test;
use crate::prove::Range;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operand {
    Step(usize),
    /// A value of the loop that is invariant or has a step, plus a constant.
    Scalar(Value, i32),
    Number(Ty, i64),
    Table(Sym),
}

pub(super) struct Step {
    /// None for an accumulator at the start of the iteration.
    pub op: Option<VectorOp>,
    pub lane: Ty,
    pub operands: SmallVec<[Operand; 3]>,
    pub invariant: bool,
    pub loc: Loc,
}

pub(super) struct Reduction {
    pub param: Value,
    pub kind: Kind,
    /// The steps that hold it at the start and at the end of an iteration.
    pub before: usize,
    pub after: usize,
}

#[derive(Default)]
pub(super) struct Recipe {
    pub steps: Vec<Step>,
    pub reductions: Vec<Reduction>,
    /// Stores of an accumulator to a fixed address, which need be done only at the end.
    pub deferred_stores: Vec<(Value, Value)>,
    /// It reads the bytes between the elements of a strided access.
    pub has_gaps: bool,
    /// The step whose lanes are set where an iteration leaves the loop.
    pub stop: Option<usize>,
    /// The tests after the header's that end the loop by counting.
    pub limits: Vec<Test>,
    /// The scalars that it names and that never change.
    invariants: Vec<Value>,
}

/// Lanes that are all ones where a condition holds, or with `negated`, where it does not.
#[derive(Clone, Copy)]
struct Mask {
    step: usize,
    lane: Ty,
    negated: bool,
}

struct Translator<'a> {
    func: &'a Function,
    progress: &'a Progress<'a>,
    recipe: Recipe,
    ranges: HashMap<Value, Range>,
    translated: HashMap<(Value, Ty), usize>,
    /// The lanes that run a block off the spine.
    reaching: HashMap<Block, Mask>,
    pure_steps: HashMap<(VectorOp, Ty, SmallVec<[Operand; 3]>), usize>,
    loc: Loc,
}

impl Recipe {
    pub(super) fn new(func: &Function, progress: &Progress<'_>) -> Result<Self, Refusal> {
        let shape = progress.shape;
        if shape.blocks.iter().any(|&block| !matches!(func[block].exit.kind, ExitKind::Jump | ExitKind::Branch)) {
            return Err("it has a switch");
        }
        if shape.insts(func).any(|inst| func[inst].op.effect() == Effect::Checks) {
            return Err("a check remains in it");
        }
        let (ranges, translated, reaching, pure_steps) = Default::default();
        let loc = func[shape.header].exit.loc;
        let mut this =
            Translator { func, progress, recipe: Self::default(), ranges, translated, reaching, pure_steps, loc };
        for &param in func[shape.header].params.iter().filter(|&&param| progress.step(param).is_none()) {
            let ((kind, stores), lane) = (reduction::classify(func, shape, param)?, func[param].ty);
            let before = this.push(Step { op: None, lane, operands: SmallVec::new(), invariant: false, loc });
            this.translated.insert((param, lane), before);
            this.recipe.reductions.push(Reduction { param, kind, before, after: before });
            this.recipe.deferred_stores.extend(stores.into_iter().map(|store| (store, param)));
        }
        for &block in &shape.blocks {
            func[block].insts.iter().try_for_each(|&inst| this.visit(block, inst))?;
        }
        for index in 0..this.recipe.reductions.len() {
            let param = this.recipe.reductions[index].param;
            this.recipe.reductions[index].after = this.at(shape.next[&param], func[param].ty)?;
        }
        this.translate_exits()?;
        if this.recipe.steps.is_empty() { Err("it only counts") } else { Ok(this.recipe) }
    }

    /// How many iterations one of the set's vectors holds, and the instructions for them. None if it lacks something.
    pub(super) fn measure(&self, set: &VectorSet) -> Option<(u32, usize)> {
        let lanes = set.ty.bytes() / self.steps.iter().map(|step| step.lane.bytes()).max()?;
        let mut total = 0;
        for step in &self.steps {
            let cost = match step.op {
                Some(VectorOp::Load(_) | VectorOp::Store(_)) if !step.invariant && lanes * step.lane.bytes() < 4 => {
                    None
                }
                op => op.map_or(Some(0), |op| (set.cost)(op, step.lane)),
            }?;
            total += if step.invariant { 0 } else { cost };
        }
        Some((lanes, total))
    }

    /// The most instructions that an accumulator goes through in an iteration, each waiting for the one before.
    pub(super) fn longest_chain(&self, set: &VectorSet) -> usize {
        let mut chains = Vec::<Option<usize>>::new();
        for step in &self.steps {
            let input = |&operand: &Operand| if let Operand::Step(at) = operand { chains[at] } else { None };
            let longest = step.operands.iter().filter_map(input).max();
            chains.push(step.op.map_or(Some(0), |op| Some(longest? + (set.cost)(op, step.lane)?)));
        }
        self.reductions.iter().filter_map(|reduction| chains[reduction.after]).max().unwrap_or(0)
    }

    pub(super) fn invariants(&self) -> impl Iterator<Item = Value> {
        self.invariants.iter().copied()
    }
}

impl Code for Translator<'_> {
    type Vector = usize;

    fn apply(&mut self, op: VectorOp, lane: Ty, operands: &[usize]) -> usize {
        self.pure(op, lane, operands.iter().map(|&step| Operand::Step(step)).collect())
    }

    fn constant(&mut self, lane: Ty, bits: i64) -> usize {
        self.pure(VectorOp::Splat, lane, [Operand::Number(lane, bits)][..].into())
    }

    fn shift(&mut self, op: VectorOp, lane: Ty, x: usize, count: i64) -> usize {
        self.pure(op, lane, [Operand::Step(x), Operand::Number(Ty::I64, count)][..].into())
    }
}

impl Translator<'_> {
    fn push(&mut self, step: Step) -> usize {
        self.recipe.steps.push(step);
        self.recipe.steps.len() - 1
    }

    fn pure(&mut self, op: VectorOp, lane: Ty, operands: SmallVec<[Operand; 3]>) -> usize {
        if let Some(&known) = self.pure_steps.get(&(op, lane, operands.clone())) {
            return known;
        }
        let invariant = operands.iter().all(|&operand| match operand {
            Operand::Step(step) => self.recipe.steps[step].invariant,
            Operand::Scalar(value, _) => self.progress.is_invariant(value),
            _ => true,
        });
        let step = self.push(Step { op: Some(op), lane, operands: operands.clone(), invariant, loc: self.loc });
        *self.pure_steps.entry((op, lane, operands)).or_insert(step)
    }

    /// Translates the accesses, in their order. Everything else is translated when something needs it.
    fn visit(&mut self, block: Block, inst: Value) -> Result<(), Refusal> {
        let (func, data) = (self.func, &self.func[inst]);
        let range_of = |index: usize| data.args.get(index).map(|&arg| self.range(arg));
        if let (true, Some(x)) = (data.ty.is_int() && !matches!(data.op, Op::Load { .. }), range_of(0)) {
            let range = match (data.op, range_of(1), range_of(2), reduction::extreme(func, inst)) {
                (Op::Cmp(_), ..) => Range::unsigned(Ty::I8, 0, 1),
                (Op::Select, Some(a), Some(b), Some((Kind::Extreme { least, signed: true }, ..))) => match least {
                    true => Range::signed(data.ty, a.min.min(b.min).into(), a.max.min(b.max).into()),
                    false => Range::signed(data.ty, a.min.max(b.min).into(), a.max.max(b.max).into()),
                },
                (Op::Select, Some(a), Some(b), _) => a.union(b),
                (op, y, ..) if func[data.args[0]].ty.is_int() => Range::of(op, data.ty, x, y.unwrap_or(x)),
                _ => Range::full(data.ty),
            };
            self.ranges.insert(inst, range);
        }
        let (offset, ty) = match data.op {
            Op::Load { offset, .. } => (offset, data.ty),
            Op::Store { offset, .. } => (offset, func[data.args[1]].ty),
            op if matches!(op.effect(), Effect::Pure | Effect::Guarded) => return Ok(()),
            _ => return Err("it copies or clears whole values"),
        };
        let shape = self.progress.shape;
        if ty == Ty::Ptr {
            return Err("it moves pointers");
        } else if block == shape.header {
            return Err("its test reads or writes memory");
        }
        let (size, step) = (i64::from(ty.bytes()), self.progress.step(data.args[0]));
        let mut operands = SmallVec::from_slice(&[Operand::Scalar(data.args[0], offset)]);
        let is_deferred = self.recipe.deferred_stores.iter().any(|deferred| deferred.0 == inst);
        let (op, lane) = match (data.op, step) {
            _ if let Some(mask) = self.running(block)? => {
                if step != Some(size) || size < 4 || is_deferred {
                    return Err("it reads or writes narrow or scattered elements under a condition");
                }
                operands.push(Operand::Step(self.positive(mask, Ty::int(size as u64))));
                for &stored in &data.args[1..] {
                    operands.push(Operand::Step(self.at(stored, ty)?));
                }
                (if data.ty == Ty::Void { VectorOp::MaskedStore(0) } else { VectorOp::MaskedLoad(0) }, ty)
            }
            (_, Some(0)) if is_deferred => return Ok(()),
            (Op::Load { .. }, Some(step)) if step == size => (VectorOp::Load(0), ty),
            (Op::Load { .. }, Some(step @ (2 | 4 | 8))) if step > size && ty.is_int() => {
                self.recipe.has_gaps = true;
                (VectorOp::Load(0), Ty::int(step as u64))
            }
            (_, Some(step)) if step == size && !is_deferred => {
                operands.push(Operand::Step(self.at(data.args[1], ty)?));
                (VectorOp::Store(0), ty)
            }
            _ => return Err("it reads or writes elements that are not neighbours"),
        };
        let step = self.push(Step { op: Some(op), lane, operands, invariant: false, loc: data.loc });
        self.translated.insert((inst, Ty::Void), step);
        Ok(())
    }

    fn range(&self, value: Value) -> Range {
        let inst = &self.func[value];
        match (inst.op, self.ranges.get(&value)) {
            (_, Some(&known)) => known,
            (Op::Const(bits), _) => Range::exactly(inst.ty, bits),
            (Op::SignExtend | Op::ZeroExtend, _) => {
                let narrow = Range::full(self.func[inst.args[0]].ty);
                Range::of(inst.op, inst.ty, narrow, narrow)
            }
            _ => Range::full(if inst.ty.is_int() { inst.ty } else { Ty::I64 }),
        }
    }

    /// The narrowest lanes, from `least` up to their own type, that hold all the values as signed or unsigned numbers.
    fn holding(&self, values: &[Value], least: Ty, signed: bool) -> Ty {
        let own = self.func[values[0]].ty;
        let holds = |lane: &Ty| {
            let full = Range::full(*lane);
            values.iter().map(|&value| self.range(value)).all(|range| match signed {
                true => range.min >= full.min && range.max <= full.max,
                false => range.umax <= full.umax,
            })
        };
        let narrower =
            [Ty::I8, Ty::I16, Ty::I32].into_iter().filter(|lane| (least.bytes()..own.bytes()).contains(&lane.bytes()));
        narrower.filter(|_| own.is_int()).find(holds).unwrap_or(own)
    }

    /// The low bits of a value, in lanes no wider than its type.
    fn at(&mut self, value: Value, lane: Ty) -> Result<usize, Refusal> {
        if let Some(&known) = self.translated.get(&(value, lane)) {
            return Ok(known);
        }
        let step = self.translate(value, lane)?;
        Ok(*self.translated.entry((value, lane)).or_insert(step))
    }

    fn all_at<const N: usize>(&mut self, values: [Value; N], lane: Ty) -> Result<[usize; N], Refusal> {
        let mut steps = [0; N];
        for (step, value) in steps.iter_mut().zip(values) {
            *step = self.at(value, lane)?;
        }
        Ok(steps)
    }

    /// A value in lanes of any width.
    fn extended(&mut self, value: Value, lane: Ty, signed: bool) -> Result<usize, Refusal> {
        let own = self.func[value].ty;
        if lane.bytes() <= own.bytes() {
            return self.at(value, lane);
        }
        // A strided load has the value in the low part of wider lanes already.
        if let Some(&wide) =
            self.translated.get(&(value, Ty::Void)).filter(|&&load| self.recipe.steps[load].lane == lane && !signed)
        {
            return Ok(self.with_constant(VectorOp::And, lane, wide, own.unsigned(-1) as i64));
        }
        let narrow = self.at(value, own)?;
        Ok(self.resize(narrow, own, lane, signed))
    }

    fn translate(&mut self, value: Value, lane: Ty) -> Result<usize, Refusal> {
        let (func, data) = (self.func, &self.func[value]);
        match (func.as_const(value), self.progress.step(value)) {
            _ if data.ty == Ty::Ptr => return Err("it computes with pointers"),
            (Some(bits), _) => return Ok(self.constant(lane, bits)),
            (_, Some(step)) => return Ok(self.counting(value, step, lane)),
            _ => {}
        }
        let narrow = self.holding(&[value], Ty::I16, true);
        if narrow.bytes() < lane.bytes() && matches!(data.op, Op::Mul | Op::Select | Op::Sar | Op::Shr) {
            let step = self.at(value, narrow)?;
            return Ok(self.resize(step, narrow, lane, true));
        }
        let simple = match data.op {
            Op::Add => Some(VectorOp::Add),
            Op::Sub => Some(VectorOp::Sub),
            Op::And => Some(VectorOp::And),
            Op::Or => Some(VectorOp::Or),
            Op::Xor => Some(VectorOp::Xor),
            Op::Mul if !matches!(lane, Ty::I8 | Ty::I64) => Some(VectorOp::Mul),
            Op::Div if lane.is_float() => Some(VectorOp::Div),
            Op::Sqrt => Some(VectorOp::Sqrt),
            Op::FusedMulAdd => Some(VectorOp::FusedMulAdd),
            _ => None,
        };
        if let Some(op) = simple {
            let operands = data.args.iter().map(|&arg| self.at(arg, lane)).collect::<Result<Vec<_>, _>>()?;
            return Ok(self.apply(op, lane, &operands));
        }
        let (step, computed) = self.compute(value, lane)?;
        Ok(self.resize(step, computed, lane, false))
    }

    /// Gives the lanes, and their type, which is at least as wide as the one asked for.
    fn compute(&mut self, value: Value, lane: Ty) -> Result<(usize, Ty), Refusal> {
        let (func, data) = (self.func, &self.func[value]);
        let sign = -1 << (lane.bits() - 1);
        let step = match (data.op, &data.args[..]) {
            (Op::Load { .. }, _) => {
                let load = self.translated[&(value, Ty::Void)];
                return Ok((load, self.recipe.steps[load].lane));
            }
            (Op::Param, _) => self.merge(value, lane)?,
            (Op::Truncate, &[x]) => self.at(x, lane)?,
            (Op::SignExtend | Op::ZeroExtend, &[x]) if !matches!(func[x].op, Op::Cmp(_)) => {
                self.extended(x, lane, data.op == Op::SignExtend)?
            }
            (Op::Cmp(_) | Op::SignExtend | Op::ZeroExtend, &[x, ..]) => {
                let mask = self.mask(if matches!(data.op, Op::Cmp(_)) { value } else { x })?;
                let holds = self.positive(mask, lane);
                self.with_constant(VectorOp::And, lane, holds, 1)
            }
            (Op::Bitcast, &[x]) => return Ok((self.at(x, func[x].ty)?, data.ty)),
            (Op::Not | Op::Neg | Op::Abs, &[x]) => {
                let x = self.at(x, lane)?;
                match data.op {
                    Op::Not => self.with_constant(VectorOp::Xor, lane, x, -1),
                    Op::Abs => self.with_constant(VectorOp::And, lane, x, !sign),
                    _ if lane.is_float() => self.with_constant(VectorOp::Xor, lane, x, sign),
                    _ => {
                        let zero = self.constant(lane, 0);
                        self.apply(VectorOp::Sub, lane, &[zero, x])
                    }
                }
            }
            (Op::ByteSwap, &[x]) => {
                let x = self.at(x, data.ty)?;
                return Ok((self.apply(VectorOp::ByteSwap, data.ty, &[x]), data.ty));
            }
            (Op::Mul, &[x, y]) if lane == Ty::I8 => {
                let operands = [self.extended(x, Ty::I16, false)?, self.extended(y, Ty::I16, false)?];
                return Ok((self.apply(VectorOp::Mul, Ty::I16, &operands), Ty::I16));
            }
            (Op::Mul, &[x, y]) => {
                let (steps, [x, y]) = (self.all_at([x, y], lane)?, [x, y].map(|side| self.range(side).umax >> 32 != 0));
                self.multiply((steps[0], x), (steps[1], y))
            }
            (Op::Shl | Op::Shr | Op::Sar, &[x, count]) => return self.shifted(data.op, x, count, lane),
            (Op::RotateLeft, &[x, count]) if let Some(count) = func.as_const(count) => {
                let (x, width) = (self.at(x, data.ty)?, i64::from(data.ty.bits()));
                let parts = [(VectorOp::Shl, count), (VectorOp::Shr, count.wrapping_neg())];
                let parts = parts.map(|(op, count)| self.shift_any(op, data.ty, x, count.rem_euclid(width)));
                return Ok((self.apply(VectorOp::Or, data.ty, &parts), data.ty));
            }
            (Op::Select, _)
                if let Some((kind @ Kind::Extreme { signed, .. }, x, y)) = reduction::extreme(func, value) =>
            {
                let wide = self.holding(&[x, y], lane, signed);
                let [x, y] = self.all_at([x, y], wide)?;
                return Ok((kind.combine(x, y, wide, self), wide));
            }
            (Op::Select, &[condition, then, otherwise]) => {
                let [then, otherwise] = self.all_at([then, otherwise], lane)?;
                let mask = self.mask(condition)?;
                self.blend(mask, lane, then, otherwise)
            }
            (Op::IntToFloat | Op::FloatResize | Op::FloatToInt, &[x]) => {
                let from = self.holding(&[x], Ty::I32, true);
                if from == Ty::I64 || data.ty == Ty::I64 {
                    return Err("it converts between floats and 64-bit integers");
                }
                let x = self.at(x, from)?;
                return Ok((self.apply(VectorOp::Convert(from), data.ty, &[x]), data.ty));
            }
            (Op::Div | Op::UDiv | Op::Rem | Op::URem | Op::MulHigh | Op::UMulHigh, _) => {
                return Err("it divides integers");
            }
            _ => return Err("an operation has no vector form"),
        };
        Ok((step, lane))
    }

    /// A value that grows by `step` from lane to lane.
    fn counting(&mut self, value: Value, step: i64, lane: Ty) -> usize {
        let splat = self.pure(VectorOp::Splat, lane, [Operand::Scalar(value, 0)][..].into());
        if step == 0 {
            self.recipe.invariants.push(value);
            return splat;
        }
        let size = lane.bytes() as usize;
        let offsets = (0..i64::from(Ty::V256.bytes() / lane.bytes())).map(|index| (index * step).to_le_bytes());
        let bytes = offsets.flat_map(|offset| offset.into_iter().take(size)).collect();
        let table = Sym::new(SymKind::Constant(Box::new(Blob { bytes, addresses: Vec::new() })));
        let offsets = self.pure(VectorOp::Load(0), lane, [Operand::Table(table)][..].into());
        self.apply(VectorOp::Add, lane, &[splat, offsets])
    }

    fn shifted(&mut self, op: Op, x: Value, count: Value, lane: Ty) -> Result<(usize, Ty), Refusal> {
        let (own, signed) = (self.func[x].ty, op == Op::Sar);
        let vector_op = match op {
            Op::Shl => VectorOp::Shl,
            Op::Shr => VectorOp::Shr,
            _ => VectorOp::Sar,
        };
        let Some(count) = self.func.as_const(count).filter(|count| (0..own.bits().into()).contains(count)) else {
            let wide = if own == Ty::I64 { own } else { Ty::I32 };
            let (x, counts) = (self.extended(x, wide, signed)?, self.extended(count, wide, false)?);
            return Ok((self.shift_each(vector_op, wide, x, counts), wide));
        };
        // The lanes must hold all the bits that come down, or all that there are.
        let spanned = Ty::int(u64::from(lane.bits() + count as u32).next_power_of_two().min(own.bits().into()) / 8);
        let wide = if op == Op::Shl { lane } else { self.holding(&[x], lane, signed) };
        let wide = if spanned.bytes() < wide.bytes() || count >= wide.bits().into() { spanned } else { wide };
        let x = self.at(x, wide)?;
        Ok((self.shift_any(vector_op, wide, x, count), wide))
    }

    fn mask(&mut self, condition: Value) -> Result<Mask, Refusal> {
        let (cond, x, y, lane) = match (self.func[condition].op, &self.func[condition].args[..]) {
            (Op::Cmp(cond), &[x, y]) if !self.progress.is_invariant(condition) => {
                let lane = self.holding(&[x, y], Ty::I8, matches!(cond, Cond::Lt | Cond::Le));
                (cond, self.at(x, lane)?, self.at(y, lane)?, lane)
            }
            _ => (Cond::Ne, self.at(condition, Ty::I8)?, self.constant(Ty::I8, 0), Ty::I8),
        };
        let (step, negated) = self.compare(cond, lane, x, y);
        Ok(Mask { step, lane: Ty::int(lane.bytes().into()), negated })
    }

    /// The lanes of a mask that is not negated, as wide as `lane`.
    fn positive(&mut self, mask: Mask, lane: Ty) -> usize {
        let step = if mask.negated { self.with_constant(VectorOp::Xor, mask.lane, mask.step, -1) } else { mask.step };
        self.resize(step, mask.lane, lane, true)
    }

    fn blend(&mut self, mask: Mask, lane: Ty, then: usize, otherwise: usize) -> usize {
        let step = self.resize(mask.step, mask.lane, Ty::int(lane.bytes().into()), true);
        self.apply(VectorOp::Blend, lane, &if mask.negated { [step, otherwise, then] } else { [step, then, otherwise] })
    }

    fn both(&mut self, op: VectorOp, a: Mask, b: Mask) -> Mask {
        let operands = [self.positive(a, a.lane), self.positive(b, a.lane)];
        Mask { step: self.apply(op, a.lane, &operands), lane: a.lane, negated: false }
    }

    /// Each edge into a block, as its source and its number there.
    fn edges_into(&self, block: Block) -> Vec<(Block, usize)> {
        let edges =
            |&from: &Block| self.func[from].exit.successors().enumerate().map(move |(index, to)| (from, index, to));
        self.progress
            .shape
            .blocks
            .iter()
            .flat_map(edges)
            .filter(|edge| edge.2 == block)
            .map(|edge| (edge.0, edge.1))
            .collect()
    }

    /// The lanes that run a block. None for all.
    fn running(&mut self, block: Block) -> Result<Option<Mask>, Refusal> {
        if !self.progress.shape.spine.contains(&block) && !self.reaching.contains_key(&block) {
            for edge in self.edges_into(block) {
                let mask = self.taking(edge)?.ok_or("its branches are not understood")?;
                let any = self.reaching.get(&block).copied().map_or(mask, |known| self.both(VectorOp::Or, known, mask));
                self.reaching.insert(block, any);
            }
        }
        Ok(self.reaching.get(&block).copied())
    }

    /// The lanes that take an edge. None for all.
    fn taking(&mut self, (from, index): (Block, usize)) -> Result<Option<Mask>, Refusal> {
        let (exit, reached) = (&self.func[from].exit, self.running(from)?);
        if exit.kind != ExitKind::Branch || from == self.progress.shape.header {
            return Ok(reached);
        }
        let mut mask = self.mask(exit.args[0])?;
        mask.negated ^= index == 1;
        Ok(Some(reached.map_or(mask, |reached| self.both(VectorOp::And, reached, mask))))
    }

    fn translate_exits(&mut self) -> Result<(), Refusal> {
        let (func, shape, mut stop) = (self.func, self.progress.shape, None::<Mask>);
        for &block in &shape.blocks[1..] {
            if let Some(test) = self.progress.test_at(func, block).filter(|_| shape.spine.contains(&block)) {
                self.recipe.limits.push(test);
                continue;
            }
            for (index, _) in func[block].exit.successors().enumerate().filter(|(_, to)| !shape.blocks.contains(to)) {
                let mask = self.taking((block, index))?.ok_or("its branches are not understood")?;
                stop = Some(stop.map_or(mask, |known| self.both(VectorOp::Or, known, mask)));
            }
        }
        self.recipe.stop = stop.map(|mask| self.positive(mask, mask.lane));
        Ok(())
    }

    /// A parameter of a block inside the loop.
    fn merge(&mut self, param: Value, lane: Ty) -> Result<usize, Refusal> {
        let func = self.func;
        let find = |&block: &Block| Some((block, func[block].params.iter().position(|&each| each == param)?));
        let (block, place) =
            self.progress.shape.blocks[1..].iter().find_map(find).ok_or("an accumulator is narrowed")?;
        let mut merged = None;
        for edge in self.edges_into(block) {
            let passed = self.at(func[edge.0].exit.edges[edge.1].args[place], lane)?;
            merged = Some(match merged {
                Some(others) if others != passed => {
                    self.taking(edge)?.map_or(passed, |mask| self.blend(mask, lane, passed, others))
                }
                _ => passed,
            });
        }
        merged.ok_or("its branches are not understood")
    }
}
