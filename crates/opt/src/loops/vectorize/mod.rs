//! Puts loops that do several iterations at once, in the lanes of vectors, ahead of a plain loop, which does the rest.
//!
//! It takes the loops that [`super::version`] has freed of checks. [`reduction`] finds their accumulators, [`recipe`]
//! translates one iteration, and this file tests at run time what the translation assumes and builds the loops.
//! Results are the same to the bit: only integers are summed out of order, and no byte is touched that lies outside
//! what the plain loop covers.

mod lanes;
mod recipe;
mod reduction;

use base::HashMap;
use ir::{Cond, Cursor, Function, Op, Ty, VECTOR_BYTES, Value, Values, VectorOp};

use self::recipe::{Operand, Recipe};
use super::preview::{Preview, Sweep};
use super::progress::Progress;
use super::{Shape, may_grow};
use crate::alias::{Aliases, Region};
use crate::{Program, Vectors};

const MAX_OVERLAP_TESTS: usize = 12;
/// A recipe is repeated in the main loop for as long as that stays within this cost.
const UNROLLED_COST: usize = 24;

type Refusal = &'static str;

/// Two accesses of which one writes.
enum Hazard {
    /// They move together, and the later must not be a few iterations ahead of the earlier.
    Near(Sweep, Sweep),
    Crossing(Sweep, Sweep),
}

pub(crate) fn run(func: &mut Function, program: &dyn Program) -> bool {
    let shapes = if may_grow(func) { Shape::all(func) } else { Vec::new() };
    let (mut changed, mut aliases) = (false, None);
    for shape in shapes {
        let outcome = vectorize(func, program, &mut aliases, &shape);
        changed |= outcome.is_ok();
        func.explain(func[shape.header].exit.args[0], |_| match outcome {
            Ok(lanes) => format!("loop vectorized: {lanes} lanes"),
            Err(refusal) => format!("loop not vectorized: {refusal}"),
        });
    }
    changed
}

/// Gives the number of lanes.
fn vectorize(
    func: &mut Function,
    program: &dyn Program,
    aliases: &mut Option<Aliases>,
    shape: &Shape,
) -> Result<u32, Refusal> {
    if !shape.is_self_contained(func) {
        return Err("it makes a call");
    }
    let progress = Progress::new(func, shape, |_| false);
    let test = progress.test(func).ok_or("the number of iterations is not known when it starts")?;
    let recipe = Recipe::new(func, &progress)?;
    let lanes = VECTOR_BYTES / recipe.widest();
    if 4 * (recipe.cost() + 2) > 3 * lanes as usize * (shape.size - shape.blocks.len()) {
        return Err("it would be no faster");
    }
    let aliases = aliases.get_or_insert_with(|| Aliases::new(func, &ir::Cfg::new(func)));
    let hazards = hazards(func, aliases, &progress, lanes)?;

    let parts = [4, 2].into_iter().find(|parts| parts * recipe.cost() <= UNROLLED_COST);
    let stages = parts.map(|parts| (lanes, parts)).into_iter().chain([(lanes, 1)]);
    let stages = Vec::from_iter(stages.chain((lanes >= 16).then_some((lanes / 4, 1))));
    let mut preview = Preview::new(func, &progress);
    let last = preview.count(test);
    // A load with gaps reads up to the element of the next iteration, so there must be one.
    let count = preview.c.binary_imm(Op::Add, last, (!recipe.has_gaps).into());
    let fewest = preview.c.word(stages[stages.len() - 1].0.into());
    preview.require_that(Cond::BelowEq, fewest, count);
    if let Vectors::IfSet(variable, offset) = program.vectors() {
        let address = preview.c.address(variable);
        let available = preview.c.load(Ty::I8, address, offset);
        preview.require(available);
    }
    preview.forbid_wrapping();
    hazards.iter().for_each(|hazard| exclude(&mut preview, hazard, lanes));

    let scalars = Vec::from_iter(recipe.invariants().map(|value| (value, preview.first(value))));
    let mut builder =
        Builder { c: preview.c, progress: &progress, recipe: &recipe, invariants: scalars, made: Vec::new() };
    let mut state = shape.starts.clone();
    state.push(count);
    builder.c.effect(Op::Vector(VectorOp::Enter, Ty::Void), &[]);
    builder.prepare();
    for (lanes, parts) in stages {
        state = builder.stage(&state, lanes, parts);
    }
    builder.finish(&state[..state.len() - 1]);
    Ok(lanes)
}

fn hazards(func: &Function, aliases: &Aliases, progress: &Progress<'_>, lanes: u32) -> Result<Vec<Hazard>, Refusal> {
    let access = |inst| Some((inst, Region::read_by(func, inst).or(Region::written_by(func, inst))?));
    let accesses = Vec::from_iter(progress.shape.insts(func).filter_map(access));
    let step = |inst: Value| progress.step(func[inst].args[0]).unwrap_or(0);
    let (mut hazards, mut sweeps, mut crossing) = (Vec::new(), Vec::new(), Vec::new());
    for (place, &(later, b)) in accesses.iter().enumerate() {
        for &(earlier, a) in &accesses[..place] {
            if [earlier, later].iter().all(|&inst| func[inst].ty != Ty::Void) {
                continue;
            }
            let (first, second) = (Sweep::of(func, earlier, a), Sweep::of(func, later, b));
            if a.shares_base(&b) {
                let is_ahead = (1..step(later) * i64::from(lanes)).contains(&(b.offset - a.offset));
                if is_ahead || (step(later) == 0 && aliases.may_overlap(func, &a, &b)) {
                    return Err("an iteration depends on memory that an earlier one writes");
                }
            } else if !aliases.may_overlap(func, &a, &b) {
            } else if step(earlier) == step(later) && step(later) != 0 {
                hazards.push(Hazard::Near(first, second));
            } else {
                let pair = (first.add_to(&mut sweeps), second.add_to(&mut sweeps));
                crossing.extend((!crossing.contains(&pair)).then_some(pair));
            }
        }
    }
    hazards.extend(crossing.into_iter().map(|(a, b)| Hazard::Crossing(sweeps[a], sweeps[b])));
    if hazards.len() > MAX_OVERLAP_TESTS { Err("too many slices may overlap") } else { Ok(hazards) }
}

fn exclude(preview: &mut Preview<'_>, hazard: &Hazard, lanes: u32) {
    match hazard {
        Hazard::Crossing(a, b) => preview.require_apart(a, b),
        Hazard::Near(earlier, later) => {
            let width = preview.progress.step(later.address()).unwrap_or(0) * i64::from(lanes);
            let (earlier, later) = (preview.start(earlier), preview.start(later));
            let lead = preview.c.binary(Op::Sub, later, earlier);
            let (lead, unsafe_leads) = (preview.c.binary_imm(Op::Add, lead, -1), preview.c.word(width - 1));
            preview.require_that(Cond::BelowEq, unsafe_leads, lead);
        }
    }
}

struct Builder<'a> {
    c: Cursor<'a>,
    progress: &'a Progress<'a>,
    recipe: &'a Recipe,
    /// What the recipe's invariant scalars are ahead of the loop.
    invariants: Vec<(Value, Value)>,
    /// The latest value of each of the recipe's steps.
    made: Vec<Option<Value>>,
}

impl Builder<'_> {
    fn vector(&mut self, op: VectorOp, lane: Ty, args: &[Value]) -> Value {
        let ty = match op {
            VectorOp::Store(_) => Ty::Void,
            VectorOp::First => lane,
            _ => Ty::Vector,
        };
        self.c.emit(Op::Vector(op, lane), ty, args)
    }

    /// Computes the vectors that are the same in every iteration.
    fn prepare(&mut self) {
        self.made = vec![None; self.recipe.steps.len()];
        self.run(true, &mut HashMap::from_iter(self.invariants.iter().copied()), 0, 0);
    }

    /// A value of the loop, given those of its counters.
    fn scalar(&mut self, known: &mut HashMap<Value, Value>, value: Value) -> Value {
        if !self.progress.shape.defined.contains(&value) || known.contains_key(&value) {
            return *known.get(&value).unwrap_or(&value);
        }
        let ir::Inst { op, ty, args, .. } = self.c.func[value].clone();
        let args: Values = args.into_iter().map(|arg| self.scalar(known, arg)).collect();
        *known.entry(value).or_insert(self.c.emit(op, ty, &args))
    }

    /// Emits the invariant steps or the others, for the lanes that start `skipped` iterations on.
    fn run(&mut self, invariant: bool, scalars: &mut HashMap<Value, Value>, lanes: u32, skipped: i64) {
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
            let bytes = if invariant { VECTOR_BYTES } else { lanes * step.lane.bytes() } as u8;
            let op = match op {
                VectorOp::Load(_) => VectorOp::Load(bytes),
                VectorOp::Store(_) => VectorOp::Store(bytes),
                op => op,
            };
            let made = self.vector(op, step.lane, &args);
            self.c.func[made].loc = step.loc;
            self.made[index] = Some(made);
        }
    }

    /// A loop that runs while enough iterations are left. The state is the header's parameters, then that number.
    fn stage(&mut self, state: &[Value], lanes: u32, parts: usize) -> Values {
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
            (entry[at], types[at]) = (self.vector(VectorOp::Splat, ty, &[seed]), Ty::Vector);
        }
        let (body, mut now) = self.c.join_block(&types);
        self.c.func[body].settled = true;
        self.c.enter(body, &entry);
        let mut scalars =
            HashMap::from_iter(params.iter().copied().zip(now.iter().copied()).chain(self.invariants.clone()));
        for part in 0..parts {
            recipe.reductions.iter().for_each(|sum| self.made[sum.before] = Some(now[place(sum.param)]));
            self.run(false, &mut scalars, lanes, i64::from(lanes) * part as i64);
            for sum in &recipe.reductions {
                now[place(sum.param)] = self.made[sum.after].expect("every step has run");
            }
        }
        for (value, step) in now.iter_mut().zip(params.iter().map(|&param| self.progress.step(param)).chain([Some(-1)]))
        {
            *value = match (step, self.c.ty(*value)) {
                (None, _) => *value,
                (Some(step), Ty::Ptr) => self.c.offset(*value, step * stride),
                (Some(step), _) => self.c.binary_imm(Op::Add, *value, step * stride),
            };
        }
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

    fn finish(&mut self, state: &[Value]) {
        self.c.effect(Op::Vector(VectorOp::Leave, Ty::Void), &[]);
        let header = self.progress.shape.header;
        for &(store, param) in &self.recipe.deferred_stores {
            let mut scalars = HashMap::from_iter(self.invariants.iter().copied());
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
