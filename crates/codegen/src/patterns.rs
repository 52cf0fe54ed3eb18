//! What instruction selection asks about the operands that an instruction might compute itself.

use ir::{Op, Ty, Value};

use crate::{Location, Selector, Target};

/// Limits on the search through operands and block parameters.
const MAX_DEPTH: u32 = 3;
const MAX_EDGES: usize = 4;

impl<T: Target> Selector<'_, T> {
    pub fn ty(&self, value: Value) -> Ty {
        self.func[value].ty
    }

    /// Whether computing the value here is no extra work, as far as is known yet.
    pub fn is_open(&self, value: Value) -> bool {
        self.is_nearby(value) && !self.is_needed(value)
    }

    /// The operands of a value that is the given operation, if nothing else uses it and it is no extra work here.
    pub fn foldable<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let inst = &self.func[value];
        inst.args[..].try_into().ok().filter(|_| inst.op == op && self.has_one_use(value) && self.is_nearby(value))
    }

    /// Where a value is loaded from, if its only use can read it from there instead.
    pub fn sinkable(&self, value: Value) -> Option<Location> {
        let inst = &self.func[value];
        let Op::Load { offset, .. } = inst.op else { return None };
        (self.has_one_use(value) && self.is_current(value)).then(|| Location::At(inst.args[0], offset))
    }

    /// The boolean that a boolean is the negation of.
    pub fn negation_of(&self, value: Value) -> Option<Value> {
        match (self.func[value].op, &self.func[value].args[..]) {
            (Op::Xor, &([one, inner] | [inner, one])) if self.func.as_const(one) == Some(1) => Some(inner),
            _ => None,
        }
    }

    /// A comparison that had better be made again here. Outside its loop, it would keep two registers busy for one.
    pub fn comparison(&self, value: Value) -> Option<(ir::Cond, Value, Value)> {
        let (Op::Cmp(cond), &[x, y]) = (self.func[value].op, &self.func[value].args[..]) else { return None };
        let has_constant = self.func[x].op.is_constant() || self.func[y].op.is_constant();
        (self.is_nearby(value) || has_constant).then_some((cond, x, y))
    }

    /// For a count that the processor takes modulo `bits`, skips the extensions and masks that keep what it looks at.
    pub fn bare_count(&self, mut count: Value, bits: u32) -> Value {
        let kept = i64::from(bits) - 1;
        while !self.is_needed(count) {
            let inst = &self.func[count];
            match inst.op {
                Op::ZeroExtend | Op::SignExtend | Op::Truncate => {}
                Op::And if self.func.as_const(inst.args[1]).is_some_and(|mask| mask & kept == kept) => {}
                _ => break,
            }
            count = inst.args[0];
        }
        count
    }

    /// Whether the register of the first operand already holds the result.
    pub fn is_free(&self, value: Value) -> bool {
        match self.func[value].op {
            Op::Truncate => true,
            Op::ZeroExtend => self.is_zero_extended(self.func[value].args[0]),
            _ => false,
        }
    }

    pub fn is_zero_extended(&self, value: Value) -> bool {
        self.width(value, MAX_DEPTH) <= self.ty(value).bits()
    }

    /// How many low bits of the value's register may be set. Each target must keep these promises: above all, what
    /// computes 32 bits or fewer clears the upper half.
    fn width(&self, value: Value, depth: u32) -> u32 {
        let inst = &self.func[value];
        let (ty, args) = (inst.ty, &inst.args);
        let of = |operand: Value| depth.checked_sub(1).map_or(64, |depth| self.width(operand, depth));
        let constant = |index: usize| self.func.as_const(args[index]);
        let length = |bits: i64| 64 - ty.unsigned(bits).leading_zeros();
        let written = ty.bits().max(32);
        match inst.op {
            Op::Const(bits) => length(bits),
            Op::Load { .. } => ty.bits(),
            Op::ZeroExtend => self.ty(args[0]).bits(),
            Op::Truncate => of(args[0]),
            Op::And if let Some(mask) = constant(1).or(constant(0)) => length(mask),
            Op::And if ty.bits() < 32 => of(args[0]).min(of(args[1])).min(written),
            Op::Or | Op::Xor if ty.bits() < 32 => of(args[0]).max(of(args[1])),
            Op::Shr => ty.bits() - constant(1).map_or(0, |count| count as u32 % ty.bits()),
            Op::Select => of(args[1]).max(of(args[2])).min(written),
            Op::Param if (1..=MAX_EDGES).contains(&self.incoming(value).len()) => {
                self.incoming(value).filter(|&arg| arg != value).map(of).max().unwrap_or(64)
            }
            Op::TrailingZeros | Op::LowestBit | Op::BitLen | Op::PopCount => 7,
            Op::MatchBytes | Op::ByteSigns => 8,
            Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Not | Op::And | Op::Or | Op::Xor | Op::Shl | Op::Sar => written,
            Op::Div | Op::UDiv | Op::Rem | Op::URem | Op::FloatToInt | Op::Bitcast => written,
            Op::RotateLeft | Op::ByteSwap | Op::BitReverse if ty == Ty::I32 => 32,
            op => T::width(op, ty),
        }
    }
}
