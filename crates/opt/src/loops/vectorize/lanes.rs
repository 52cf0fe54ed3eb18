//! The operations that vectors lack for some types of lane, in terms of those that they have.

use ir::{Cond, Ty, VectorOp};

/// Somewhere to write vector code.
pub(super) trait Code {
    type Vector: Copy;

    fn apply(&mut self, op: VectorOp, lane: Ty, operands: &[Self::Vector]) -> Self::Vector;
    fn constant(&mut self, lane: Ty, bits: i64) -> Self::Vector;
    fn shift(&mut self, op: VectorOp, lane: Ty, x: Self::Vector, count: i64) -> Self::Vector;

    fn with_constant(&mut self, op: VectorOp, lane: Ty, x: Self::Vector, bits: i64) -> Self::Vector {
        let constant = self.constant(lane, bits);
        self.apply(op, lane, &[x, constant])
    }

    /// A mask, and whether it is set where the comparison fails.
    fn compare(&mut self, cond: Cond, lane: Ty, x: Self::Vector, y: Self::Vector) -> (Self::Vector, bool) {
        match cond {
            Cond::Eq | Cond::Ne => (self.apply(VectorOp::Eq, lane, &[x, y]), cond == Cond::Ne),
            Cond::Lt => (self.apply(VectorOp::Lt, lane, &[x, y]), false),
            _ if lane.is_float() => (self.apply(VectorOp::Le, lane, &[x, y]), false),
            Cond::Le | Cond::BelowEq => (self.compare(cond.negated_swapped(), lane, y, x).0, true),
            Cond::Below => {
                let [x, y] = [x, y].map(|side| self.with_constant(VectorOp::Xor, lane, side, -1 << (lane.bits() - 1)));
                self.compare(Cond::Lt, lane, x, y)
            }
        }
    }

    fn extreme(&mut self, least: bool, signed: bool, lane: Ty, x: Self::Vector, y: Self::Vector) -> Self::Vector {
        if lane != Ty::I64 {
            return self.apply(if least { VectorOp::Min { signed } } else { VectorOp::Max { signed } }, lane, &[x, y]);
        }
        let less = self.compare(if signed { Cond::Lt } else { Cond::Below }, lane, x, y).0;
        self.apply(VectorOp::Blend, lane, &if least { [less, x, y] } else { [less, y, x] })
    }

    /// Of `I64`. With each operand goes whether its upper half may be set.
    fn multiply(&mut self, x: (Self::Vector, bool), y: (Self::Vector, bool)) -> Self::Vector {
        let mut product = self.apply(VectorOp::MulHalves, Ty::I64, &[x.0, y.0]);
        for ((wide, _), (other, _)) in [(x, y), (y, x)].into_iter().filter(|pair| pair.0.1) {
            let upper = self.shift(VectorOp::Shr, Ty::I64, wide, 32);
            let cross = self.apply(VectorOp::MulHalves, Ty::I64, &[upper, other]);
            let cross = self.shift(VectorOp::Shl, Ty::I64, cross, 32);
            product = self.apply(VectorOp::Add, Ty::I64, &[product, cross]);
        }
        product
    }

    /// By a constant below the width.
    fn shift_any(&mut self, op: VectorOp, lane: Ty, x: Self::Vector, count: i64) -> Self::Vector {
        match (op, lane) {
            (VectorOp::Sar, Ty::I8 | Ty::I64) => {
                let (shifted, sign) =
                    (self.shift_any(VectorOp::Shr, lane, x, count), 1 << (i64::from(lane.bits()) - 1 - count));
                let sign = self.constant(lane, sign);
                self.restore_sign(lane, shifted, sign)
            }
            (_, Ty::I8) => {
                let pairs = self.shift(op, Ty::I16, x, count);
                self.with_constant(
                    VectorOp::And,
                    lane,
                    pairs,
                    if op == VectorOp::Shl { 0xff << count } else { 0xff >> count },
                )
            }
            _ => self.shift(op, lane, x, count),
        }
    }

    /// Of `I32` or `I64`, each lane by its own count.
    fn shift_each(&mut self, op: VectorOp, lane: Ty, x: Self::Vector, counts: Self::Vector) -> Self::Vector {
        match op {
            VectorOp::Shl => return self.apply(VectorOp::ShlEach, lane, &[x, counts]),
            VectorOp::Shr => return self.apply(VectorOp::ShrEach, lane, &[x, counts]),
            _ if lane == Ty::I32 => return self.apply(VectorOp::SarEach, lane, &[x, counts]),
            _ => {}
        }
        let top = self.constant(lane, i64::MIN);
        let [shifted, sign] = [x, top].map(|bits| self.apply(VectorOp::ShrEach, lane, &[bits, counts]));
        self.restore_sign(lane, shifted, sign)
    }

    /// Spreads the bit `sign` over all the bits above it, which are clear.
    fn restore_sign(&mut self, lane: Ty, x: Self::Vector, sign: Self::Vector) -> Self::Vector {
        let flipped = self.apply(VectorOp::Xor, lane, &[x, sign]);
        self.apply(VectorOp::Sub, lane, &[flipped, sign])
    }

    fn resize(&mut self, x: Self::Vector, from: Ty, to: Ty, signed: bool) -> Self::Vector {
        if from.bytes() < to.bytes() {
            return self.apply(if signed { VectorOp::SignExtend(from) } else { VectorOp::ZeroExtend(from) }, to, &[x]);
        }
        let halves = (to.bytes().ilog2()..from.bytes().ilog2()).rev();
        halves.fold(x, |x, size| self.apply(VectorOp::Narrow, Ty::int(1 << size), &[x]))
    }
}
