//! Rules of algebra. A constant operand of a commutative integer operation is on the right.

use ir::{Cond, Op, Ty, Value};

use super::Outcome::Same;
use super::{Outcome, Rewriter, evaluate};

impl Rewriter<'_> {
    pub(super) fn arithmetic(&mut self, inst: Value) -> Option<Outcome> {
        let (op, ty) = (self.func[inst].op, self.func[inst].ty);
        match self.func[inst].args[..] {
            [x] => self.unary(inst, op, ty, x),
            [x, y] if let Some(c) = self.func.as_const(y) => self.by_constant(inst, op, ty, x, c),
            [x, y] => self
                .by_variable(inst, op, x, y)
                .or_else(|| op.is_commutative().then(|| self.by_variable(inst, op, y, x))?),
            _ => None,
        }
    }

    fn unary(&mut self, inst: Value, op: Op, ty: Ty, x: Value) -> Option<Outcome> {
        let (inner, source) = (self.func[x].op, self.func[x].args.first().copied());
        match (op, inner) {
            (Op::Neg, Op::Neg) | (Op::Not, Op::Not) | (Op::Bitcast, Op::Bitcast) | (Op::ByteSwap, Op::ByteSwap) => {
                source.map(Same)
            }
            (Op::Neg, Op::Sub) => self.becomes(inst, Op::Sub, &[self.func[x].args[1], source?]),
            (Op::SignExtend, Op::SignExtend)
            | (Op::SignExtend | Op::ZeroExtend, Op::ZeroExtend)
            | (Op::Truncate, Op::Truncate) => self.becomes(inst, inner, &[source?]),
            (Op::Truncate, Op::SignExtend | Op::ZeroExtend) => match self.func[source?].ty.bytes().cmp(&ty.bytes()) {
                std::cmp::Ordering::Equal => source.map(Same),
                std::cmp::Ordering::Less => self.becomes(inst, inner, &[source?]),
                std::cmp::Ordering::Greater => self.becomes(inst, Op::Truncate, &[source?]),
            },
            (Op::Truncate, Op::And) if self.with_constant(x, Op::And).is_some_and(|(_, mask)| ty.wrap(mask) == -1) => {
                self.becomes(inst, Op::Truncate, &[source?])
            }
            _ => None,
        }
    }

    fn by_constant(&mut self, inst: Value, op: Op, ty: Ty, x: Value, c: i64) -> Option<Outcome> {
        let (width, nested) = (i64::from(ty.bits()), self.with_constant(x, op));
        match (op, c) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr | Op::Sar | Op::RotateLeft, 0)
            | (Op::Mul, 1)
            | (Op::And, -1) => Some(Same(x)),
            (Op::Mul | Op::And, 0) | (Op::Or, -1) => self.constant(inst, c),
            (Op::Sub, _) => self.becomes_imm(inst, Op::Add, x, c.wrapping_neg()),
            (Op::Mul, -1) => self.becomes(inst, Op::Neg, &[x]),
            (Op::Xor, -1) => self.becomes(inst, Op::Not, &[x]),
            (Op::Mul, _) if ty.unsigned(c).is_power_of_two() => {
                self.becomes_imm(inst, Op::Shl, x, c.trailing_zeros().into())
            }

            (Op::Add, _) if let Some((x, d)) = nested => self.becomes_imm(inst, op, x, c.wrapping_add(d)),
            (Op::Mul, _) if let Some((x, d)) = nested => self.becomes_imm(inst, op, x, c.wrapping_mul(d)),
            (Op::And, _) if let Some((x, d)) = nested => self.becomes_imm(inst, op, x, c & d),
            (Op::Or, _) if let Some((x, d)) = nested => self.becomes_imm(inst, op, x, c | d),
            (Op::Xor, _) if let Some((x, d)) = nested => self.becomes_imm(inst, op, x, c ^ d),
            (Op::Add, _)
                if let Some((d, y)) = self.operands(x, Op::Sub)
                    && let Some(d) = self.func.as_const(d) =>
            {
                let sum = self.func.int(ty, c.wrapping_add(d));
                self.becomes(inst, Op::Sub, &[sum, y])
            }
            (Op::And, _)
                if let Some((_, d)) = self.with_constant(x, Op::Or)
                    && c & d == c =>
            {
                self.constant(inst, c)
            }
            (Op::And, _)
                if let Some((y, d)) = self.with_constant(x, Op::Or)
                    && c & d == 0 =>
            {
                self.becomes_imm(inst, op, y, c)
            }
            (Op::Xor, 1) if let Op::Cmp(cond) = self.func[x].op => {
                let (a, b) = (self.func[x].args[0], self.func[x].args[1]);
                // With a NaN, neither `a < b` nor `b <= a` holds.
                let exact = !self.func[a].ty.is_float() || matches!(cond, Cond::Eq | Cond::Ne);
                exact.then(|| self.becomes(inst, Op::Cmp(cond.negated_swapped()), &[b, a]))?
            }

            // Such a shift is never used: the value that a `Select` prefers to it is.
            (Op::Shl | Op::Shr | Op::Sar, _) if !(0..width).contains(&c) => self.constant(inst, 0),
            (Op::Shl | Op::Shr | Op::Sar, _) if let Some((x, d)) = nested => match op {
                _ if c + d < width => self.becomes_imm(inst, op, x, c + d),
                Op::Sar => self.becomes_imm(inst, op, x, width - 1),
                _ => self.constant(inst, 0),
            },
            (Op::Shl, _)
                if let Some((y, d)) = self.with_constant(x, Op::Shr).or(self.with_constant(x, Op::Sar))
                    && c == d =>
            {
                self.becomes_imm(inst, Op::And, y, -1 << c)
            }
            // One type for constant counts, so that equal shifts are found.
            (Op::Shl | Op::Shr | Op::Sar, _) if self.func[self.func[inst].args[1]].ty != ty => {
                self.becomes_imm(inst, op, x, c)
            }
            _ => None,
        }
    }

    fn by_variable(&mut self, inst: Value, op: Op, x: Value, y: Value) -> Option<Outcome> {
        let (ty, zero) = (self.func[inst].ty, self.func.as_const(x) == Some(0));
        match op {
            Op::Sub | Op::Xor if x == y => self.constant(inst, 0),
            Op::And | Op::Or if x == y => Some(Same(x)),
            Op::Shl | Op::Shr | Op::Sar if zero => Some(Same(x)),
            Op::Sub if zero => self.becomes(inst, Op::Neg, &[y]),
            Op::Add if let Some(y) = self.operand(y, Op::Neg) => self.becomes(inst, Op::Sub, &[x, y]),
            Op::Sub if let Some(y) = self.operand(y, Op::Neg) => self.becomes(inst, Op::Add, &[x, y]),
            Op::Add
                if let Some((a, b)) = self.operands(x, Op::Sub)
                    && b == y =>
            {
                Some(Same(a))
            }
            Op::Sub
                if let Some((a, b)) = self.operands(x, Op::Add)
                    && (a == y || b == y) =>
            {
                Some(Same(if a == y { b } else { a }))
            }
            Op::Sub
                if let Some((a, b)) = self.operands(y, Op::Sub)
                    && a == x =>
            {
                Some(Same(b))
            }
            Op::Sub
                if let Some((a, c)) = self.with_constant(y, Op::Add)
                    && a == x =>
            {
                self.constant(inst, c.wrapping_neg())
            }
            Op::Sub
                if let (Some((a, c)), Some((b, d))) =
                    (self.with_constant(x, Op::Add), self.with_constant(y, Op::Add))
                    && a == b =>
            {
                self.constant(inst, c.wrapping_sub(d))
            }
            Op::Or | Op::Xor | Op::Add => {
                let ((a, left), (b, right)) = (self.operands(x, Op::Shl)?, self.operands(y, Op::Shr)?);
                let width = i64::from(ty.bits());
                let complementary =
                    self.func.as_const(left).zip(self.func.as_const(right)).is_some_and(|(l, r)| l + r == width);
                (a == b && complementary).then(|| self.becomes(inst, Op::RotateLeft, &[a, left]))?
            }
            _ => None,
        }
    }

    /// Only rules that give the same bits for every operand that is not a NaN.
    pub(super) fn float(&mut self, inst: Value) -> Option<Outcome> {
        let (op, ty) = (self.func[inst].op, self.func[inst].ty);
        let number = |this: &Self, value: Value| this.func.as_const(value).map(|bits| evaluate::to_float(ty, bits));
        match (op, &self.func[inst].args[..]) {
            (Op::Neg | Op::Bitcast, &[x]) => self.operand(x, op).map(Same),
            (Op::Mul, &[x, y]) if number(self, y) == Some(2.0) => self.becomes(inst, Op::Add, &[x, x]),
            (Op::Mul, &[x, y]) if number(self, x).is_some() && number(self, y).is_none() => {
                self.becomes(inst, op, &[y, x])
            }
            (Op::Div, &[x, y]) => {
                let power_of_two =
                    number(self, y).filter(|c| c.to_bits() << 12 == 0 && (1e-30..1e30).contains(&c.abs()))?;
                let reciprocal = self.func.float(ty, 1.0 / power_of_two);
                self.becomes(inst, Op::Mul, &[x, reciprocal])
            }
            (Op::FloatResize, &[x]) if ty == Ty::F32 && matches!(self.func[x].op, Op::Sqrt | Op::Abs) => {
                let narrow = self.operand(self.func[x].args[0], Op::FloatResize)?;
                self.becomes(inst, self.func[x].op, &[narrow])
            }
            _ => None,
        }
    }
}
