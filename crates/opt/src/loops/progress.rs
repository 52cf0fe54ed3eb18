//! How the values of a loop change from one iteration to the next, and when the loop ends.

use base::HashMap;
use ir::{Block, Cond, Effect, Function, Op, Ty, Value};

use super::Shape;

/// With the limit on iterations in [`super::preview`], no product of the two comes near wrapping.
const MAX_STEP: i64 = 1 << 24;

pub(super) struct Progress<'a> {
    pub shape: &'a Shape,
    /// For the values that grow by a constant in each iteration, modulo their width. 0 for those that never change.
    steps: HashMap<Value, i64>,
}

/// The loop goes on while `moving cond limit`; or if `moving` falls, while `limit cond moving`.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub moving: Value,
    pub limit: Value,
    pub cond: Cond,
    pub step: i64,
}

impl<'a> Progress<'a> {
    /// `is_steady` says whether a load from an address that never changes gives a value that never does.
    pub(super) fn new(func: &Function, shape: &'a Shape, is_steady: impl Fn(Value) -> bool) -> Self {
        let mut this = Self { shape, steps: HashMap::default() };
        for &param in &func[shape.header].params {
            let (base, step) = match func[param].ty {
                Ty::Ptr => func.base_and_offset(shape.next[&param]),
                _ => func.without_addend(shape.next[&param]),
            };
            this.steps
                .extend((base == param && step != 0 && (-MAX_STEP..MAX_STEP).contains(&step)).then_some((param, step)));
        }
        for inst in shape.insts(func) {
            let step = this.derive(func, inst, &is_steady).filter(|step| (-MAX_STEP..MAX_STEP).contains(step));
            this.steps.extend(step.map(|step| (inst, step)));
        }
        this
    }

    pub(super) fn step(&self, value: Value) -> Option<i64> {
        if self.shape.defined.contains(&value) { self.steps.get(&value).copied() } else { Some(0) }
    }

    pub(super) fn is_invariant(&self, value: Value) -> bool {
        self.step(value) == Some(0)
    }

    fn derive(&self, func: &Function, inst: Value, is_steady: impl Fn(Value) -> bool) -> Option<i64> {
        let data = &func[inst];
        if data.args.iter().all(|&arg| self.is_invariant(arg)) {
            let is_steady = match data.op.effect() {
                _ if matches!(data.ty, Ty::Tuple | Ty::Void) => false,
                Effect::Pure => true,
                _ => data.op == Op::PtrAdd || is_steady(inst),
            };
            return is_steady.then_some(0);
        }
        let step = |index: usize| self.step(data.args[index]);
        let step = match data.op {
            _ if data.ty.is_float() => return None,
            Op::Add | Op::PtrAdd => step(0)? + step(1)?,
            Op::Sub => step(0)? - step(1)?,
            Op::Neg => -step(0)?,
            Op::Mul => step(0)?.checked_mul(func.as_const(data.args[1])?)?,
            Op::Shl => step(0)? << func.as_const(data.args[1]).filter(|count| (0..32).contains(count))?,
            Op::Truncate => step(0)?,
            // True only until the operand wraps, which `Preview::forbid_wrapping` rules out.
            Op::SignExtend | Op::ZeroExtend => step(0)?,
            _ => return None,
        };
        // Two steps that cancel do not make a value that can be computed without the others.
        Some(data.ty.wrap(step)).filter(|&step| step != 0)
    }

    pub(super) fn test(&self, func: &Function) -> Option<Test> {
        self.test_at(func, self.shape.header)
    }

    /// The test by which a block leaves the loop, if it counts.
    pub(super) fn test_at(&self, func: &Function, block: Block) -> Option<Test> {
        let staying = self.shape.staying_edge(func, block)?;
        let condition = &func[func[block].exit.args[0]];
        let (Op::Cmp(cond), &[x, y]) = (condition.op, &condition.args[..]) else { return None };
        let (cond, x, y) = match staying {
            0 => (cond, x, y),
            _ => (cond.negated_swapped(), y, x),
        };
        let (moving, limit, step) = match (self.step(x)?, self.step(y)?, cond) {
            (_, _, Cond::Eq) => return None,
            (step @ (1 | -1), 0, Cond::Ne) => (x, y, step),
            (0, step @ (1 | -1), Cond::Ne) => (y, x, step),
            (_, _, Cond::Ne) => return None,
            (step @ 1.., 0, _) => (x, y, step),
            (0, step @ ..=-1, _) => (y, x, step),
            _ => return None,
        };
        func[moving].ty.is_int().then_some(Test { moving, limit, cond, step })
    }
}
