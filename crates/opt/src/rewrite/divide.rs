//! Division by a constant, as a multiplication by its scaled reciprocal.
//!
//! For a divisor `d` and dividends below `2^n`, take `m = ceil(2^p / d)`. The quotient is `x * m >> p` whenever the
//! excess `m * d - 2^p` is at most `2^(p - n)`, which holds at the latest for `p = n + ceil(log2 d)`.

use ir::{Op, Ty, Value};

use super::Outcome::Same;
use super::{Outcome, Phase, Rewriter};

/// The smallest `(m, p)` with `p >= least` for dividends of `bits` bits. `d` is not a power of two.
fn reciprocal(d: u64, bits: u32, least: u32) -> (u128, u32) {
    let d = u128::from(d);
    let scaled = |p: u32| (u128::MAX >> (128 - p)) / d + 1;
    let exact = |&p: &u32| scaled(p).wrapping_mul(d).wrapping_sub(1u128.checked_shl(p).unwrap_or(0)) <= 1 << (p - bits);
    let p = (least..=128).find(exact).unwrap_or(128);
    (scaled(p), p)
}

impl Rewriter<'_> {
    pub(super) fn divide(&mut self, inst: Value) -> Option<Outcome> {
        let (op, ty, x) = (self.func[inst].op, self.func[inst].ty, self.func[inst].args[0]);
        let c = self.func.as_const(self.func[inst].args[1]).filter(|&c| c != 0)?;
        match op {
            _ if self.phase == Phase::Early => None,
            Op::UDiv => Some(Same(self.unsigned_quotient(x, ty.unsigned(c)))),
            Op::Div => {
                let quotient = self.signed_quotient(x, c.unsigned_abs());
                if c < 0 { self.becomes(inst, Op::Neg, &[quotient]) } else { Some(Same(quotient)) }
            }
            _ => {
                let quotient = self.binary_imm(if op == Op::Rem { Op::Div } else { Op::UDiv }, x, c);
                let multiple = self.binary_imm(Op::Mul, quotient, c);
                self.becomes(inst, Op::Sub, &[x, multiple])
            }
        }
    }

    fn unsigned_quotient(&mut self, x: Value, d: u64) -> Value {
        let ty = self.func[x].ty;
        if ty != Ty::I64 {
            let wide = self.emit(Op::ZeroExtend, Ty::I64, &[x]);
            let (m, p) = reciprocal(d, ty.bits(), ty.bits());
            let quotient = if m << ty.bits() <= u128::from(u64::MAX) && p < 64 {
                let product = self.binary_imm(Op::Mul, wide, m as i64);
                self.binary_imm(Op::Shr, product, p.into())
            } else {
                self.binary_imm(Op::UMulHigh, wide, (m << (64 - p)) as i64)
            };
            return self.emit(Op::Truncate, ty, &[quotient]);
        }
        let (mut x, mut bits, mut d) = (x, 64, d);
        if reciprocal(d, 64, 64).0 > u128::from(u64::MAX) && d.is_multiple_of(2) {
            (x, bits, d) = (self.binary_imm(Op::Shr, x, 1), 63, d / 2);
        }
        let (m, p) = reciprocal(d, bits, 64);
        let high = self.binary_imm(Op::UMulHigh, x, m as i64);
        if m <= u128::from(u64::MAX) {
            return self.binary_imm(Op::Shr, high, (p - 64).into());
        }
        // The multiplier has a 65th bit, so `x` is still to be added: as an average, which cannot overflow.
        let rest = self.binary(Op::Sub, x, high);
        let half = self.binary_imm(Op::Shr, rest, 1);
        let average = self.binary(Op::Add, half, high);
        self.binary_imm(Op::Shr, average, (p - 65).into())
    }

    fn signed_quotient(&mut self, x: Value, d: u64) -> Value {
        let ty = self.func[x].ty;
        let width = i64::from(ty.bits());
        let sign = self.binary_imm(Op::Sar, x, width - 1);
        if d.is_power_of_two() {
            // A shift rounds down, so a negative dividend is raised by `d - 1` first.
            let shift = i64::from(d.trailing_zeros());
            let bias = self.binary_imm(Op::Shr, if shift == 1 { x } else { sign }, width - shift);
            let biased = self.binary(Op::Add, x, bias);
            return self.binary_imm(Op::Sar, biased, shift);
        }
        let (m, p) = reciprocal(d, ty.bits() - 1, ty.bits());
        let floor = if ty == Ty::I64 {
            let mut high = self.binary_imm(Op::MulHigh, x, m as i64);
            if (m as i64) < 0 {
                high = self.binary(Op::Add, high, x);
            }
            self.binary_imm(Op::Sar, high, (p - 64).into())
        } else {
            let wide = self.emit(Op::SignExtend, Ty::I64, &[x]);
            let product = self.binary_imm(Op::Mul, wide, m as i64);
            let shifted = self.binary_imm(Op::Sar, product, p.into());
            self.emit(Op::Truncate, ty, &[shifted])
        };
        self.binary(Op::Sub, floor, sign)
    }
}
