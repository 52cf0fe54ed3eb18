//! The signed and unsigned bounds of an integer, the bits that it may have, and how operations carry them.

use ir::{Op, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub min: i64,
    pub max: i64,
    pub umin: u64,
    pub umax: u64,
    /// The bits that may be set.
    pub bits: u64,
}

impl Range {
    pub(crate) fn full(ty: Ty) -> Self {
        let umax = ty.unsigned(-1);
        Self { min: !(umax >> 1) as i64, max: (umax >> 1) as i64, umin: 0, umax, bits: umax }
    }

    pub(crate) fn exactly(ty: Ty, value: i64) -> Self {
        let bits = ty.unsigned(value);
        Self { min: value, max: value, umin: bits, umax: bits, bits }
    }

    pub(crate) fn with_bits(ty: Ty, bits: u64) -> Self {
        Self { bits: ty.unsigned(bits as i64), ..Self::full(ty) }.tightened(ty)
    }

    /// The signed numbers from `min` to `max`; everything if some do not fit, since those wrap.
    pub(crate) fn signed(ty: Ty, min: i128, max: i128) -> Self {
        let full = Self::full(ty);
        let fits = min >= full.min.into() && max <= full.max.into();
        if fits { Self { min: min as i64, max: max as i64, ..full }.tightened(ty) } else { full }
    }

    pub(crate) fn unsigned(ty: Ty, umin: i128, umax: i128) -> Self {
        let full = Self::full(ty);
        let fits = umin >= 0 && umax <= full.umax.into();
        if fits { Self { umin: umin as u64, umax: umax as u64, ..full }.tightened(ty) } else { full }
    }

    /// Each pair of bounds limits the other wherever it keeps to one sign.
    fn tightened(mut self, ty: Ty) -> Self {
        let aligned = self.bits | self.bits.wrapping_neg();
        self.umax = self.umax.min(self.bits) & aligned;
        self.max &= aligned as i64;
        if (self.min < 0) == (self.max < 0) {
            self.umin = self.umin.max(ty.unsigned(self.min));
            self.umax = self.umax.min(ty.unsigned(self.max));
        }
        let (low, high) = (ty.wrap(self.umin as i64), ty.wrap(self.umax as i64));
        if (low < 0) == (high < 0) {
            self.min = self.min.max(low);
            self.max = self.max.min(high);
        }
        self.bits &= u64::MAX.checked_shr(self.umax.leading_zeros()).unwrap_or(0);
        self
    }

    pub(crate) fn intersect(self, ty: Ty, other: Self) -> Self {
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        let (umin, umax) = (self.umin.max(other.umin), self.umax.min(other.umax));
        Self { min, max, umin, umax, bits: self.bits & other.bits }.tightened(ty)
    }

    pub(crate) fn union(self, other: Self) -> Self {
        let (min, max) = (self.min.min(other.min), self.max.max(other.max));
        Self {
            min,
            max,
            umin: self.umin.min(other.umin),
            umax: self.umax.max(other.umax),
            bits: self.bits | other.bits,
        }
    }

    /// No number fits: the code is unreachable.
    pub(crate) fn is_empty(self) -> bool {
        self.min > self.max || self.umin > self.umax
    }

    pub(crate) fn single(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    /// The result of an operation whose operands are within `x` and `y`. A unary one ignores `y`.
    pub(crate) fn of(op: Op, ty: Ty, x: Self, y: Self) -> Self {
        let above = |zeros: u32| u64::MAX.checked_shl(zeros).unwrap_or(0);
        let count = y.single().filter(|count| (0..ty.bits().into()).contains(count));
        let bits = match (op, count) {
            (Op::And, _) => x.bits & y.bits,
            (Op::Or | Op::Xor, _) => x.bits | y.bits,
            (Op::Add | Op::Sub, _) => above((x.bits | y.bits).trailing_zeros()),
            (Op::Mul, _) => above(x.bits.trailing_zeros() + y.bits.trailing_zeros()),
            (Op::Shl, Some(count)) => x.bits << count,
            (Op::Shr, Some(count)) => x.bits >> count,
            (Op::ZeroExtend | Op::Truncate, _) => x.bits,
            _ => u64::MAX,
        };
        Self::bounds_of(op, ty, x, y).intersect(ty, Self { bits, ..Self::full(ty) })
    }

    fn bounds_of(op: Op, ty: Ty, x: Self, y: Self) -> Self {
        let wide = |r: Self| (i128::from(r.min), i128::from(r.max), i128::from(r.umin), i128::from(r.umax));
        let ((a, b, ua, ub), (c, d, uc, ud)) = (wide(x), wide(y));
        let both = |signed: (i128, i128), unsigned: (i128, i128)| {
            Self::signed(ty, signed.0, signed.1).intersect(ty, Self::unsigned(ty, unsigned.0, unsigned.1))
        };
        let bit_len = |n: i128| i128::from(128 - n.leading_zeros());
        let width = i128::from(ty.bits());
        match op {
            // Adding a negative constant is a subtraction to the unsigned bounds.
            Op::Add if d < 0 => both((a + c, b + d), (ua + c, ub + d)),
            Op::Add => both((a + c, b + d), (ua + uc, ub + ud)),
            Op::Sub => both((a - d, b - c), (ua - ud, ub - uc)),
            Op::Neg => Self::signed(ty, -b, -a),
            Op::Not => Self::signed(ty, !b, !a),
            Op::Mul => {
                let products = [a * c, a * d, b * c, b * d];
                let signed = products.into_iter().fold((a * c, a * c), |(low, high), p| (low.min(p), high.max(p)));
                both(signed, (ua.saturating_mul(uc), ub.saturating_mul(ud)))
            }
            Op::UDiv => Self::unsigned(ty, ua / ud.max(1), ub / uc.max(1)),
            Op::URem => Self::unsigned(ty, 0, ub.min((ud - 1).max(0))),
            Op::Div if c > 0 => Self::signed(ty, (a / c).min(a / d), (b / c).max(b / d)),
            Op::Rem => {
                let most = (c.abs().max(d.abs()) - 1).max(0);
                Self::signed(ty, a.clamp(-most, 0), b.clamp(0, most))
            }
            Op::And => Self::unsigned(ty, 0, ub.min(ud)),
            Op::Or => Self::unsigned(ty, ua.max(uc), ty.unsigned(-1).into()),
            Op::Shl if ud < width.min(63) => both((a.min(0) << ud, b.max(0) << ud), (ua << uc, ub << ud)),
            Op::Shr if ud < width => Self::unsigned(ty, ua >> ud, ub >> uc),
            Op::Sar if ud < width => Self::signed(ty, (a >> uc).min(a >> ud), (b >> uc).max(b >> ud)),
            // Whatever count the processor takes, these only move toward zero.
            Op::Shr => Self::unsigned(ty, 0, ub),
            Op::Sar => Self::signed(ty, a.min(0), b.max(0)),
            Op::SignExtend => Self::signed(ty, a, b),
            Op::ZeroExtend => Self::unsigned(ty, ua, ub),
            Op::Truncate => both((a, b), (ua, ub)),
            Op::TrailingZeros | Op::LowestBit if ua > 0 => Self::unsigned(ty, 0, bit_len(ub) - 1),
            Op::TrailingZeros => Self::unsigned(ty, 0, width),
            Op::BitLen => Self::unsigned(ty, bit_len(ua), bit_len(ub)),
            Op::PopCount => Self::unsigned(ty, 0, bit_len(ub)),
            Op::MatchBytes | Op::ByteSigns => Self::unsigned(ty, 0, 255),
            _ => Self::full(ty),
        }
    }
}
