//! What each operation adds to the facts, and what the facts make of it.

use ir::{Bounds, Callee, Cond, Helper, Op, Ty, Value};

use super::facts::Facts;
use super::range::Range;
use super::{Change, Walk};

/// A larger bound on a capacity is of no use to escape analysis.
const USEFUL_CAPACITY: i64 = 4096;
/// Relations with a wider gap prove little, and slow the search.
const NEAR: i64 = 1 << 17;

impl Walk<'_> {
    pub(super) fn visit(&mut self, inst: Value) -> Option<Change> {
        let (func, facts) = (self.func, &mut self.facts);
        let (data, lengths) = (&func[inst], Range::signed(Ty::I64, 0, i64::MAX.into()));
        match (data.op, &data.args[..]) {
            (Op::Assume, &[low, high]) => {
                facts.narrow(low, lengths);
                facts.relate(low, high, 0);
                None
            }
            (Op::MakeSlice(_), &[len, cap, ..]) => {
                let known = facts.current(cap);
                facts.narrow(len, lengths);
                facts.relate(len, cap, 0);
                let is_news = known.single().is_none() && data.args.len() == 2;
                (is_news && (1..=USEFUL_CAPACITY).contains(&known.max)).then_some(Change::AtMost(known.max))
            }
            (Op::BoundsCheck { kind, .. }, &[index, limit]) => {
                facts.narrow(limit, lengths);
                let passes = facts.holds(kind.cond(), index, limit);
                if let (false, Some(doubts)) = (passes, &mut self.findings.doubts) {
                    doubts.push((inst, doubt(facts, kind, index, limit)));
                }
                facts.assume(kind.cond(), index, limit);
                passes.then_some(Change::Remove)
            }
            (Op::Call { .. }, _) => {
                let calls = &mut self.findings.unproved_calls;
                if calls.get(&inst).is_some_and(|&[index, limit]| facts.holds(Cond::Below, index, limit)) {
                    calls.remove(&inst);
                }
                None
            }
            (Op::NilCheck, &[address]) => {
                let passes = facts.range(address).umin > 0;
                facts.narrow(address, Range::unsigned(Ty::I64, 1, u64::MAX.into()));
                passes.then_some(Change::Remove)
            }
            (Op::PanicIf(_), &[condition]) => {
                let passes = facts.range(condition).single() == Some(0);
                facts.assume_condition(condition, false);
                passes.then_some(Change::Remove)
            }
            (Op::Cmp(cond), &[x, y]) => {
                let outcome = (!func[x].ty.is_float()).then(|| facts.decide(cond, x, y)).flatten();
                facts.narrow(
                    inst,
                    outcome.map_or(Range::unsigned(Ty::I8, 0, 1), |holds| Range::exactly(Ty::I8, holds.into())),
                );
                outcome.map(|holds| Change::Constant(holds.into()))
            }
            (op, _) if crate::alias::is_allocation(op) => {
                facts.narrow(inst, Range::unsigned(Ty::I64, 1, u64::MAX.into()));
                None
            }
            _ if data.ty.is_int() => self.visit_integer(inst),
            _ => None,
        }
    }

    fn visit_integer(&mut self, inst: Value) -> Option<Change> {
        let (func, facts) = (self.func, &mut self.facts);
        let data = &func[inst];
        let ty = data.ty;
        facts.narrow(inst, facts.current(inst));
        let mut change = None;
        match (data.op, &data.args[..]) {
            (Op::Select, &[condition, then, otherwise]) => return self.visit_select(inst, condition, then, otherwise),
            (Op::Result(1), &[call])
                if matches!(func[call].op, Op::Call { callee: Callee::Helper(Helper::DecodeRune), .. }) =>
            {
                facts.relate(func[call].args[2], inst, -1);
            }
            (Op::Result(0), &[call])
                if let Op::Call { callee: Callee::Static(sym) | Callee::Borrowing(sym), .. } = func[call].op =>
            {
                let promise = self.program.summary(sym).promise;
                if ty == Ty::I64 && promise != ir::Promise::default() {
                    facts.narrow(inst, Range::signed(ty, promise.min.into(), promise.max.into()));
                    for (&arg, bit) in func[call].args.iter().zip(0..u16::BITS) {
                        if promise.at_most >> bit & 1 != 0 && func[arg].ty == ty {
                            facts.relate(inst, arg, -i64::from(promise.below >> bit & 1));
                        }
                    }
                }
            }
            (Op::Sub, &[x, y]) if facts.is_exact(inst) => {
                let (least, most) = (-facts.excess(y, x), facts.excess(x, y));
                let (known, subtrahend) = (facts.current(inst), facts.current(y));
                facts.narrow(inst, Range::signed(ty, least.max(known.min.into()), most.min(known.max.into())));
                if subtrahend.min >= 0 {
                    facts.relate(inst, x, -subtrahend.min);
                }
            }
            (Op::Add, &[x, y]) if !func[y].op.is_constant() => self.visit_sum(inst, x, y),
            (Op::And, &[x, y]) => {
                [x, y].into_iter().for_each(|side| _ = facts.is_nonnegative(side).then(|| facts.relate(inst, side, 0)));
                let keeps_all = |mask: i64| facts.current(x).bits & !ty.unsigned(mask) == 0;
                change = func.as_const(y).is_some_and(keeps_all).then_some(Change::Same(x));
            }
            // The mean of two numbers that are not negative lies between them, even if their sum has the sign bit set.
            (Op::Shr, &[sum, count])
                if let (Op::Add, &[x, y], Some(1)) = (func[sum].op, &func[sum].args[..], func.as_const(count))
                    && !func[y].op.is_constant()
                    && facts.is_nonnegative(x)
                    && facts.is_nonnegative(y) =>
            {
                for (low, high) in [(x, y), (y, x)] {
                    let excess = facts.excess(low, high);
                    if excess <= 0 {
                        facts.relate(low, inst, 0);
                        facts.relate(inst, high, -i64::from(excess < 0));
                    }
                }
            }
            (Op::Rem | Op::URem | Op::Div | Op::UDiv, &[x, y]) => {
                let both = facts.is_nonnegative(x) && facts.is_nonnegative(y);
                let remainder = matches!(data.op, Op::Rem | Op::URem);
                if remainder && facts.is_nonnegative(y) {
                    facts.relate(inst, y, -1);
                }
                if both {
                    let shrinks = !remainder && facts.current(x).min > 0 && facts.current(y).min > 1;
                    facts.relate(inst, x, -i64::from(shrinks));
                }
                let unsigned = if remainder { Op::URem } else { Op::UDiv };
                change = (both && data.op != unsigned).then_some(Change::Become(unsigned));
            }
            (Op::Shr | Op::Sar, &[x, count]) if facts.is_nonnegative(x) => {
                let shrinks = facts.current(x).min > 0 && func.as_const(count).is_some_and(|count| count > 0);
                facts.relate(inst, x, -i64::from(shrinks));
                change = (data.op == Op::Sar).then_some(Change::Become(Op::Shr));
            }
            (Op::TrailingZeros, &[x]) if facts.current(x).umin > 0 => change = Some(Change::Become(Op::LowestBit)),
            (Op::SignExtend, &[x]) if facts.is_nonnegative(x) => change = Some(Change::Become(Op::ZeroExtend)),
            _ => {}
        }
        let computed = data.op.effect() == ir::Effect::Pure && !self.facts.impossible;
        self.facts.range(inst).single().filter(|_| computed).map(Change::Constant).or(change)
    }

    fn visit_sum(&mut self, sum: Value, x: Value, y: Value) {
        let (func, facts) = (self.func, &mut self.facts);
        let mut exact = facts.is_exact(sum);
        // `y <= limit - x` means `x + y <= limit`, and then the sum does not wrap either.
        for (x, y) in [(x, y), (y, x)] {
            if !facts.is_nonnegative(x) || !facts.is_nonnegative(y) {
                break;
            }
            let is_room = |&(upper, k): &(Value, i128)| {
                func[upper].op == Op::Sub && func[upper].args[1] == x && k <= 0 && facts.is_exact(upper)
            };
            if let Some((room, k)) = facts.above(y).into_iter().find(is_room) {
                facts.narrow(sum, Range::signed(func[sum].ty, 0, Range::full(func[sum].ty).max.into()));
                facts.relate(sum, func[room].args[0], k.max(i64::MIN.into()) as i64);
                exact = true;
            }
        }
        for (x, y) in [(x, y), (y, x)].into_iter().filter(|_| exact) {
            let other = facts.current(y);
            if other.min > -NEAR {
                facts.relate(x, sum, -other.min);
            }
            if other.max < NEAR {
                facts.relate(sum, x, other.max);
            }
        }
    }

    fn visit_select(&mut self, inst: Value, condition: Value, then: Value, otherwise: Value) -> Option<Change> {
        let facts = &mut self.facts;
        if let Some(holds) = facts.range(condition).single() {
            let chosen = if holds != 0 { then } else { otherwise };
            facts.assume(Cond::Eq, inst, chosen);
            return Some(Change::Same(chosen));
        }
        // For each arm: its range, and whether it is at most and at least the other, as in `min` and `max`.
        let [a, b] = [(then, otherwise, true), (otherwise, then, false)].map(|(value, other, holds)| {
            let checkpoint = facts.checkpoint();
            facts.assume_condition(condition, holds);
            let known = (facts.current(value), facts.excess(value, other) <= 0, facts.excess(other, value) <= 0);
            facts.restore(checkpoint);
            known
        });
        facts.narrow(inst, a.0.union(b.0));
        for arm in [then, otherwise] {
            if a.1 && b.1 {
                facts.relate(inst, arm, 0);
            }
            if a.2 && b.2 {
                facts.relate(arm, inst, 0);
            }
        }
        None
    }
}

fn doubt(facts: &Facts<'_>, kind: Bounds, index: Value, limit: Value) -> String {
    let (what, most, relation) = match kind {
        Bounds::Index => ("the index", -1, "less than the length"),
        Bounds::SliceLen | Bounds::Slice3Len | Bounds::Convert => ("the bound", 0, "at most the length"),
        Bounds::SliceCap | Bounds::Slice3Cap => ("the bound", 0, "at most the capacity"),
        Bounds::SliceLow | Bounds::Slice3Low | Bounds::Slice3High => ("the bound", 0, "at most the next bound"),
    };
    let upper = match facts.excess(index, limit) {
        excess if excess <= most => None,
        0 => Some(format!("{relation} (it may equal it)")),
        excess @ ..=16 => Some(format!("{relation} (it may exceed it by {excess})")),
        _ => Some(relation.to_owned()),
    };
    let lower = (!facts.is_nonnegative(index)).then(|| "at least 0".to_owned());
    format!("{what} is not known to be {}", Vec::from_iter(lower.into_iter().chain(upper)).join(" or "))
}
