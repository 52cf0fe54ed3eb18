//! Works out how far one value can exceed another, from the relations on record and from how the two are computed.

use ir::{Op, Value};
use smallvec::{SmallVec, smallvec};

use super::facts::Facts;
use super::range::Range;

/// How many values one question may visit.
const SEARCH_BUDGET: usize = 24;
const MAX_FORMS: usize = 4;

impl Facts<'_> {
    /// Whether an addition, subtraction or multiplication gives the true number.
    pub(super) fn is_exact(&self, value: Value) -> bool {
        let (inst, full) = (&self.func[value], Range::full(self.func[value].ty));
        let [x, y] = [inst.args[0], inst.args[1]].map(|arg| self.current(arg));
        let [a, b, c, d] = [x.min, x.max, y.min, y.max].map(i128::from);
        let (least, most) = match inst.op {
            Op::Add => (a + c, b + d),
            Op::Sub => (a - d, b - c),
            Op::Mul if c >= 0 => ((a * d).min(0), b * d),
            Op::Shl if c >= 0 && d < (inst.ty.bits() - 1).into() => ((a << d).min(0), b << d),
            _ => return false,
        };
        least >= full.min.into() && most <= full.max.into()
    }

    /// A value as `base + offset`, where that is true of the numbers and not only of their bits.
    fn split(&self, value: Value) -> Option<(Value, i64)> {
        let inst = &self.func[value];
        match (inst.op, &inst.args[..]) {
            (Op::Add, &[base, c]) => Some((base, self.func.as_const(c)?)).filter(|_| self.is_exact(value)),
            // Setting bits that are clear adds them.
            (Op::Or, &[base, c]) => {
                self.func.as_const(c).filter(|&c| c > 0 && self.current(base).bits & c as u64 == 0).map(|c| (base, c))
            }
            (Op::SignExtend, &[base]) => Some((base, 0)),
            (Op::ZeroExtend, &[base]) => self.is_nonnegative(base).then_some((base, 0)),
            (Op::Truncate, &[base]) => {
                let (range, full) = (self.current(base), Range::full(inst.ty));
                (range.min >= full.min && range.max <= full.max).then_some((base, 0))
            }
            _ => None,
        }
    }

    /// Each `(base, offset)` that a value equals, itself first.
    pub(super) fn forms(&self, value: Value) -> SmallVec<[(Value, i128); MAX_FORMS]> {
        let simpler = |&(value, sum): &(Value, i128)| self.split(value).map(|(base, k)| (base, sum + i128::from(k)));
        std::iter::successors(Some((value, 0)), simpler).take(MAX_FORMS).collect()
    }

    /// Some `(b, k)` with `a <= b + k`, the nearest first.
    pub(super) fn above(&self, a: Value) -> SmallVec<[(Value, i128); 8]> {
        let mut found: SmallVec<[(Value, i128); 8]> = smallvec![(a, 0)];
        let mut next = 0;
        while let Some(&(value, k)) = found.get(next) {
            next += 1;
            for (upper, step) in self.split(value).into_iter().chain(self.uppers(value)) {
                let total = k + i128::from(step);
                if found.len() < SEARCH_BUDGET && !found.iter().any(|&(seen, known)| seen == upper && known <= total) {
                    found.push((upper, total));
                }
            }
        }
        found
    }

    /// The least `k` for which `a <= b + k` is known.
    pub(super) fn excess(&self, a: Value, b: Value) -> i128 {
        self.search(a, b, true)
    }

    fn search(&self, a: Value, b: Value, by_operands: bool) -> i128 {
        let targets = self.forms(b);
        let mut least = i128::from(self.current(b).min);
        for &(target, offset) in targets.iter().filter(|_| by_operands) {
            if self.func[target].op == Op::Sub && self.is_exact(target) {
                least = least.max(offset - self.search(self.func[target].args[1], self.func[target].args[0], false));
            }
        }
        let mut best = i128::MAX;
        for (value, k) in self.above(a) {
            best = best.min(i128::from(self.current(value).max) + k - least);
            for &(target, offset) in &targets {
                let gap =
                    if target == value { Some(0) } else { by_operands.then(|| self.alike(value, target)).flatten() };
                best = gap.map_or(best, |gap| best.min(k + gap - offset));
            }
        }
        best
    }

    /// `value` as `x * factor`, for a positive constant.
    fn multiple(&self, value: Value) -> Option<(Value, i128)> {
        let inst = &self.func[value];
        let factor = match (inst.op, self.func.as_const(*inst.args.get(1)?)?) {
            (Op::Mul, factor @ 1..=0xffff_ffff) => factor,
            (Op::Shl, count @ 0..32) => 1 << count,
            _ => return None,
        };
        self.is_exact(value).then_some((inst.args[0], factor.into()))
    }

    /// `value` as `x / divisor`, rounded down, for a positive constant.
    fn quotient(&self, value: Value) -> Option<(Value, i128)> {
        let inst = &self.func[value];
        let divisor = match (inst.op, self.func.as_const(*inst.args.get(1)?)?) {
            (Op::Div | Op::UDiv, divisor @ 1..=0xffff_ffff) => divisor,
            (Op::Shr | Op::Sar, count @ 0..32) => 1 << count,
            _ => return None,
        };
        self.is_nonnegative(inst.args[0]).then_some((inst.args[0], divisor.into()))
    }

    /// A `k` with `a <= b + k` that follows from the operands of `a`.
    fn alike(&self, a: Value, b: Value) -> Option<i128> {
        if let Some((x, factor)) = self.multiple(a) {
            return match self.multiple(b) {
                Some((y, same)) if same == factor => Some(self.search(x, y, false) * factor),
                _ => self.above(x).iter().find(|up| self.quotient(up.0) == Some((b, factor))).map(|up| up.1 * factor),
            };
        }
        if let Some((x, divisor)) = self.quotient(a) {
            let rounded = |gap: i128| gap.div_euclid(divisor);
            return match self.quotient(b) {
                Some((y, same)) if same == divisor => Some(rounded(self.search(x, y, false) + divisor - 1)),
                _ => self.above(x).iter().find(|up| self.multiple(up.0) == Some((b, divisor))).map(|up| rounded(up.1)),
            };
        }
        let (first, second) = (&self.func[a], &self.func[b]);
        let (Op::Add | Op::Sub, &[w, x], &[y, z]) = (first.op, &first.args[..], &second.args[..]) else { return None };
        let (low, high) = match first.op {
            op if op != second.op || self.func[x].op.is_constant() => return None,
            _ if x == z => (w, y),
            Op::Sub if w == y => (z, x),
            Op::Add if w == y => (x, z),
            Op::Add if w == z => (x, y),
            Op::Add if x == y => (w, z),
            _ => return None,
        };
        (self.is_exact(a) && self.is_exact(b)).then(|| self.search(low, high, false))
    }
}
