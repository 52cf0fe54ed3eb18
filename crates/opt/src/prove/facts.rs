//! What is known at one point of a function, and what follows from it.
//!
//! Relations have the form `a <= b + k` over the true signed numbers. An addition takes part in them only once the
//! ranges show that it cannot wrap.

use base::HashMap;
use ir::{Cond, Function, Op, SecondaryMap, Ty, Value};
use smallvec::SmallVec;

use super::range::Range;

/// How many of one value's relations a question may follow.
const MAX_RELATIONS: usize = 12;

enum Undo {
    Range(Value, Option<Range>),
    Upper(Value),
    Comparison(Cond, Value, Value),
}

pub(super) struct Facts<'a> {
    pub func: &'a Function,
    ranges: SecondaryMap<Value, Option<Range>>,
    /// For each `a`, the `(b, k)` with `a <= b + k`.
    uppers: HashMap<Value, SmallVec<[(Value, i64); 2]>>,
    /// The comparisons that hold, as they were made.
    comparisons: base::HashSet<(Cond, Value, Value)>,
    log: Vec<Undo>,
    /// A new lower bound is being passed on to the values above.
    is_raising: bool,
    /// The facts contradict each other.
    pub impossible: bool,
}

impl<'a> Facts<'a> {
    pub(super) fn new(func: &'a Function) -> Self {
        let (uppers, comparisons, log) = Default::default();
        Self {
            func,
            ranges: SecondaryMap::with_capacity(func.values.len()),
            uppers,
            comparisons,
            log,
            is_raising: false,
            impossible: false,
        }
    }

    pub(super) fn checkpoint(&self) -> usize {
        self.log.len()
    }

    pub(super) fn restore(&mut self, checkpoint: usize) {
        for undo in self.log.drain(checkpoint..).rev() {
            match undo {
                Undo::Range(value, range) => self.ranges[value] = range,
                Undo::Upper(value) => _ = self.uppers.get_mut(&value).map(SmallVec::pop),
                Undo::Comparison(cond, x, y) => _ = self.comparisons.remove(&(cond, x, y)),
            }
        }
        self.impossible = false;
    }

    pub(super) fn range(&self, value: Value) -> Range {
        let inst = &self.func[value];
        match inst.op {
            Op::Const(bits) => Range::exactly(inst.ty, bits),
            _ => self.ranges[value].unwrap_or_else(|| Range::full(inst.ty)),
        }
    }

    /// Adds to what is known of a value, and of the values that it is a simple function of.
    pub(super) fn narrow(&mut self, value: Value, limit: Range) {
        let (inst, old) = (&self.func[value], self.range(value));
        let new = old.intersect(inst.ty, limit);
        if new.is_empty() {
            self.impossible = true;
            return;
        }
        if new == old {
            return;
        }
        self.log.push(Undo::Range(value, self.ranges[value].replace(new)));
        // One step only: around a cycle of relations, bounds could creep for ever.
        if new.min > old.min && !std::mem::replace(&mut self.is_raising, true) {
            for (upper, k) in SmallVec::<[_; 4]>::from_iter(self.uppers(value).take(4)) {
                let full = Range::full(self.func[upper].ty);
                let least = (i128::from(new.min) - i128::from(k)).clamp(full.min.into(), full.max.into());
                self.narrow(upper, Range::signed(self.func[upper].ty, least, full.max.into()));
            }
            self.is_raising = false;
        }
        match (inst.op, &inst.args[..]) {
            (Op::Add, &[x, c]) if self.func[c].op.is_constant() => {
                self.narrow(x, Range::of(Op::Sub, inst.ty, new, self.range(c)))
            }
            (Op::Sub, &[x, y]) if self.is_nonnegative(x) && self.is_nonnegative(y) && new.min > old.min => {
                self.relate(y, x, -new.min);
            }
            // Doubling a number that is not negative wraps only to one that is.
            (Op::Shl, &[x, count])
                if self.func.as_const(count) == Some(1) && new.min >= 0 && self.is_nonnegative(x) =>
            {
                self.narrow(x, Range::signed(inst.ty, 0, (new.max / 2).into()));
            }
            (Op::Shr, &[x, count])
                if let Some(count) =
                    self.func.as_const(count).filter(|&c| (0..i64::from(inst.ty.bits()) - 1).contains(&c)) =>
            {
                let (least, most) = (i128::from(new.umin) << count, ((i128::from(new.umax) + 1) << count) - 1);
                self.narrow(x, Range::unsigned(inst.ty, least, most.min(Range::full(inst.ty).umax.into())));
            }
            (Op::ZeroExtend | Op::SignExtend, &[x]) => {
                self.narrow(x, Range::of(Op::Truncate, self.func[x].ty, new, new))
            }
            _ => {}
        }
    }

    /// The range of a value, with what has been learned of its operands since it was computed.
    pub(super) fn current(&self, value: Value) -> Range {
        let (inst, known) = (&self.func[value], self.range(value));
        let ([x] | [x, _]) = inst.args[..] else { return known };
        if !inst.ty.is_int() || !self.func[x].ty.is_int() || matches!(inst.op, Op::Load { .. } | Op::Atomic(_)) {
            return known;
        }
        // A constant is often added to a product or an extension, whose operand is what has been tested.
        let first = match (inst.op, self.func[x].op) {
            (Op::Add, Op::Shl | Op::Mul | Op::ZeroExtend | Op::SignExtend) => self.current(x),
            _ => self.range(x),
        };
        let range =
            known.intersect(inst.ty, Range::of(inst.op, inst.ty, first, self.range(inst.args[inst.args.len() - 1])));
        if range.is_empty() { known } else { range }
    }

    /// Records `a <= b + k`.
    pub(super) fn relate(&mut self, a: Value, b: Value, k: i64) {
        let (low, high, [a_ty, b_ty]) = (self.current(a), self.current(b), [a, b].map(|value| self.func[value].ty));
        let (most, least) = (i128::from(high.max) + i128::from(k), i128::from(low.min) - i128::from(k));
        self.impossible |= most < low.min.into();
        self.narrow(a, Range::signed(a_ty, low.min.into(), most.min(low.max.into())));
        self.narrow(b, Range::signed(b_ty, least.max(high.min.into()), high.max.into()));
        if self.func[a].op.is_constant() || self.func[b].op.is_constant() {
            return;
        }
        for (a, offset) in self.forms(a).into_iter().filter(|&(a, _)| a != b) {
            let Ok(k) = i64::try_from(i128::from(k) - offset) else { continue };
            let uppers = self.uppers.entry(a).or_default();
            if uppers.last().is_none_or(|&(last, known)| last != b || known > k) {
                uppers.push((b, k));
                self.log.push(Undo::Upper(a));
            }
        }
    }

    /// The latest `(b, k)` with `value <= b + k`.
    pub(super) fn uppers(&self, value: Value) -> impl Iterator<Item = (Value, i64)> {
        self.uppers.get(&value).into_iter().flat_map(|uppers| uppers.iter().rev().take(MAX_RELATIONS)).copied()
    }

    pub(super) fn is_nonnegative(&self, value: Value) -> bool {
        self.current(value).min >= 0
    }

    pub(super) fn holds(&self, cond: Cond, x: Value, y: Value) -> bool {
        let (a, b) = (self.current(x), self.current(y));
        let recorded = |cond, x, y| self.comparisons.contains(&(cond, x, y));
        let ordered = |k| self.func[x].ty.is_int() && self.excess(x, y) <= k;
        recorded(cond, x, y)
            || match cond {
                Cond::Eq => recorded(cond, y, x) || (a.single().is_some() && a.single() == b.single()),
                Cond::Ne => {
                    recorded(cond, y, x)
                        || a.umax < b.umin
                        || b.umax < a.umin
                        || a.max < b.min
                        || b.max < a.min
                        || [Cond::Lt, Cond::Below].into_iter().any(|less| recorded(less, x, y) || recorded(less, y, x))
                }
                Cond::Lt => ordered(-1),
                Cond::Le => ordered(0),
                Cond::Below => a.umax < b.umin || (a.min >= 0 && ordered(-1)),
                Cond::BelowEq => a.umax <= b.umin || recorded(Cond::Below, x, y) || (a.min >= 0 && ordered(0)),
            }
    }

    /// The outcome of a comparison of integers or pointers, if it is known.
    pub(super) fn decide(&self, cond: Cond, x: Value, y: Value) -> Option<bool> {
        if self.holds(cond, x, y) { Some(true) } else { self.holds(cond.negated_swapped(), y, x).then_some(false) }
    }

    pub(super) fn assume_condition(&mut self, condition: Value, holds: bool) {
        self.narrow(condition, Range::exactly(Ty::I8, holds.into()));
        match (self.func[condition].op, &self.func[condition].args[..]) {
            (Op::Cmp(_), &[x, _]) if self.func[x].ty.is_float() => {}
            (Op::Cmp(cond), &[x, y]) if holds => self.assume(cond, x, y),
            (Op::Cmp(cond), &[x, y]) => self.assume(cond.negated_swapped(), y, x),
            _ => {}
        }
    }

    pub(super) fn assume(&mut self, cond: Cond, x: Value, y: Value) {
        if self.comparisons.insert((cond, x, y)) {
            self.log.push(Undo::Comparison(cond, x, y));
        }
        let (ty, a, b) = (self.func[x].ty, self.current(x), self.current(y));
        match cond {
            Cond::Eq => {
                self.narrow(x, b);
                self.narrow(y, a);
                if ty.is_int() {
                    self.relate(x, y, 0);
                    self.relate(y, x, 0);
                }
            }
            Cond::Ne => {
                for (value, range, other) in [(x, a, b), (y, b, a)] {
                    let Some(excluded) = other.single().map(|bits| Range::exactly(ty, bits)) else { continue };
                    self.impossible |= range == excluded;
                    let without = Range {
                        min: range.min.saturating_add((range.min == excluded.min).into()),
                        max: range.max.saturating_sub((range.max == excluded.max).into()),
                        umin: range.umin.saturating_add((range.umin == excluded.umin).into()),
                        umax: range.umax.saturating_sub((range.umax == excluded.umax).into()),
                        ..range
                    };
                    self.narrow(value, without);
                }
                for (low, high) in [(x, y), (y, x)] {
                    if ty.is_int() && !self.func[y].op.is_constant() && self.excess(low, high) == 0 {
                        self.relate(low, high, -1);
                    }
                }
            }
            Cond::Lt | Cond::Le => self.relate(x, y, if cond == Cond::Lt { -1 } else { 0 }),
            Cond::Below | Cond::BelowEq => {
                let gap = i128::from(cond == Cond::Below);
                self.narrow(x, Range::unsigned(ty, 0, (i128::from(b.umax) - gap).max(0)));
                self.narrow(y, Range::unsigned(ty, i128::from(a.umin) + gap, Range::full(ty).umax.into()));
                if b.min >= 0 && ty.is_int() {
                    self.relate(x, y, -gap as i64);
                }
            }
        }
    }
}
