//! Integer arithmetic, and the operands that an instruction shifts or extends on the way.

use codegen::FlagEffect;
use ir::{Op, Ty, Value};
use regalloc2::{Operand, VReg};

use super::{Form, Isel, ZERO, form, form_of_second, size};
use crate::isa::{Cc, WIDE, forms, immediate};

/// The furthest that an extended operand can be shifted.
const MAX_EXTENDED_SHIFT: i64 = 4;
/// Turns `MADD` and its kin into the forms that subtract the product.
const SUBTRACTS_PRODUCT: u32 = 1 << 15;

/// A value for `Rm`, and the fields that shift or extend it.
#[derive(Clone, Copy)]
pub(super) struct Modified {
    pub value: Value,
    pub bits: u32,
}

pub(super) fn shifted_left(count: u32) -> u32 {
    count << 10
}

/// The fields that make `Rm` a narrow integer.
pub(super) fn extending(from: Ty, signed: bool) -> u32 {
    forms::EXTENDED | (u32::from(signed) << 2 | from.bytes().ilog2()) << 13
}

/// `ADD`, `SUB` or one of their kin with a constant, if it or its negative fits.
pub(super) fn with_number(bits: u32, x: VReg, number: i64) -> Option<Form> {
    let bits = forms::with_immediate(bits);
    let negated = || Some(bits ^ forms::SUBTRACTS | immediate::arithmetic(number.checked_neg()?)?);
    Some(form(immediate::arithmetic(number).map(|fields| bits | fields).or_else(negated)?, &[x]))
}

/// For a factor that one `ADD` or `SUB` of a shifted operand can multiply by: which, and the count.
fn one_step(factor: i64) -> Option<(u32, u32)> {
    let (form, step) = if factor > 0 { (forms::ADD, factor - 1) } else { (forms::SUB, 1i64.wrapping_sub(factor)) };
    (step as u64).is_power_of_two().then(|| (form, step.trailing_zeros()))
}

impl Isel<'_, '_> {
    /// Only logical instructions can rotate.
    pub(super) fn shifted(&self, value: Value, may_rotate: bool) -> Option<Modified> {
        let (op, bits) = (self.func[value].op, self.ty(value).bits());
        let (x, count) = self.with_constant(value, op)?;
        let count = count as u32 % bits;
        let (kind, count) = match op {
            Op::Shl => (0, count),
            Op::Shr if bits >= 32 => (1, count),
            Op::Sar if bits >= 32 => (2, count),
            Op::RotateLeft if bits >= 32 && may_rotate => (3, (bits - count) % bits),
            _ => return None,
        };
        Some(Modified { value: x, bits: kind << 22 | shifted_left(count) })
    }

    /// The narrow integer and the signedness of an extension that would otherwise take an instruction.
    pub(super) fn open_extension(&self, value: Value) -> Option<(Value, bool)> {
        let inst = &self.func[value];
        let signed = match inst.op {
            Op::ZeroExtend if !self.is_free(value) => false,
            Op::SignExtend if self.sinkable(inst.args[0]).is_none() => true,
            _ => return None,
        };
        self.is_open(value).then(|| (inst.args[0], signed))
    }

    /// As `ADD`, `SUB` and `CMP` can take a value.
    pub(super) fn modified(&self, value: Value) -> Option<Modified> {
        let small_shift =
            self.with_constant(value, Op::Shl).filter(|shift| (0..=MAX_EXTENDED_SHIFT).contains(&shift.1));
        let (unshifted, count) = small_shift.unwrap_or((value, 0));
        self.extended_by(unshifted, count as u32).or_else(|| self.shifted(value, false))
    }

    /// An extension, to be shifted left.
    pub(super) fn extended_by(&self, value: Value, count: u32) -> Option<Modified> {
        let (value, from, signed) = match (self.open_extension(value), self.with_constant(value, Op::And)) {
            _ if i64::from(count) > MAX_EXTENDED_SHIFT => return None,
            (Some((narrow, signed)), _) => (narrow, self.ty(narrow), signed),
            (_, Some((x, mask @ (0xff | 0xffff | 0xffff_ffff)))) => (x, Ty::int((mask.count_ones() / 8).into()), false),
            _ => return None,
        };
        Some(Modified { value, bits: extending(from, signed) | shifted_left(count) })
    }

    /// `ADD`, `SUB` or one of their kin. `x` is not the zero register.
    pub(super) fn arithmetic(&mut self, bits: u32, x: VReg, y: Value) -> Form {
        if let Some(form) = self.func.as_const(y).and_then(|number| with_number(bits, x, number)) {
            return form;
        }
        let y = self.modified(y).unwrap_or(Modified { value: y, bits: 0 });
        form(bits | y.bits, &[x, self.reg(y.value)])
    }

    /// Orders the operands of a commutative operation so that the second is the one that an instruction can compute.
    pub(super) fn commute(&self, x: Value, y: Value) -> (Value, Value) {
        let rank = |value| {
            let is_small = self.func.as_const(value).is_some_and(|number| with_number(0, ZERO, number).is_some());
            (is_small, self.foldable::<2>(value, Op::Mul).is_some(), self.modified(value).is_some())
        };
        if rank(x) > rank(y) { (y, x) } else { (x, y) }
    }

    pub(super) fn add(&mut self, ty: Ty, x: Value, y: Value) -> Form {
        let (x, y) = self.commute(x, y);
        let x = self.reg(x);
        self.accumulate(forms::ADD | size(ty), x, y)
    }

    pub(super) fn subtract(&mut self, ty: Ty, x: Value, y: Value) -> Form {
        // This is how the library counts leading zeros.
        let length = if self.func[y].op == Op::ZeroExtend { self.func[y].args[0] } else { y };
        if self.func[length].op == Op::BitLen
            && self.func.as_const(x) == Some(self.ty(length).bits().into())
            && self.is_open(length)
        {
            return self.on_values(forms::CLZ | size(self.ty(length)), &self.func[length].args);
        }
        let x = self.reg(x);
        self.accumulate(forms::SUB | size(ty), x, y)
    }

    /// `ADD` or `SUB`, where `y` may also be a product.
    pub(super) fn accumulate(&mut self, bits: u32, x: VReg, y: Value) -> Form {
        let Some([a, b]) = self.foldable(y, Op::Mul) else { return self.arithmetic(bits, x, y) };
        let (a, b) = self.constant_last(a, b);
        if let Some(factor) = self.func.as_const(b).filter(|&factor| factor != 0)
            && let Some(odd) = self.multiply_in_one_step(bits & WIDE, a, factor >> factor.trailing_zeros())
        {
            let odd = self.compute(Ty::I64, odd);
            return form(bits | shifted_left(factor.trailing_zeros()), &[x, odd]);
        }
        let direction = if bits & forms::SUBTRACTS != 0 { SUBTRACTS_PRODUCT } else { 0 };
        self.multiply_add(bits & WIDE | direction, a, b, x)
    }

    pub(super) fn negate(&mut self, ty: Ty, x: Value) -> Form {
        let x = self.shifted(x, false).unwrap_or(Modified { value: x, bits: 0 });
        form_of_second(forms::NEG | size(ty) | x.bits, self.source(x.value))
    }

    pub(super) fn multiply(&mut self, ty: Ty, x: Value, y: Value) -> Form {
        let (x, y) = self.constant_last(x, y);
        let cheap = self.func.as_const(y).filter(|&factor| factor != 0).and_then(|by| self.multiply_cheaply(ty, x, by));
        cheap.unwrap_or_else(|| self.multiply_add(size(ty), x, y, ZERO))
    }

    /// `bits` are the size and the direction. Two extended factors need no extending.
    fn multiply_add(&mut self, bits: u32, x: Value, y: Value, addend: VReg) -> Form {
        let narrow = |value: Value, signed: bool| match (self.open_extension(value), self.func.as_const(value)) {
            (Some((narrow, its)), _) => (its == signed && self.ty(narrow) == Ty::I32).then_some(narrow),
            (_, Some(number)) => (0..1i64 << (32 - u32::from(signed))).contains(&number).then_some(value),
            _ => None,
        };
        let long = [(forms::UMADDL, false), (forms::SMADDL, true)].into_iter().filter(|_| bits & WIDE != 0);
        let found = long.into_iter().find_map(|(long, signed)| Some((long, narrow(x, signed)?, narrow(y, signed)?)));
        let (kind, x, y) = found.unwrap_or((forms::MADD, x, y));
        form(kind | bits, &[self.source(x), self.source(y), addend])
    }

    fn multiply_in_one_step(&mut self, size: u32, x: Value, factor: i64) -> Option<Form> {
        let ((kind, count), x) = (one_step(factor)?, self.reg(x));
        Some(form(kind | size | shifted_left(count), &[x, x]))
    }

    /// With at most two instructions of one cycle each, if that is possible.
    fn multiply_cheaply(&mut self, ty: Ty, x: Value, factor: i64) -> Option<Form> {
        let (zeros, size) = (factor.trailing_zeros(), size(ty));
        let odd = factor >> zeros;
        let partial = match odd {
            1 => self.reg(x),
            -1 => return Some(form_of_second(forms::NEG | size | shifted_left(zeros), self.reg(x))),
            _ if let Some(step) = self.multiply_in_one_step(size, x, odd) => {
                if zeros == 0 {
                    return Some(step);
                }
                self.compute(Ty::I64, step)
            }
            _ if zeros == 0 && (odd.wrapping_add(1) as u64).is_power_of_two() => {
                let x = self.reg(x);
                let above = self.compute(Ty::I64, super::bits::shift_left(size, x, odd.trailing_ones()));
                return Some(form(forms::SUB | size, &[above, x]));
            }
            _ => return None,
        };
        Some(super::bits::shift_left(size, partial, zeros))
    }

    /// The processor does not trap, and wraps where Go does.
    pub(super) fn divide(&mut self, op: Op, ty: Ty, x: Value, y: Value) -> Form {
        let signed = matches!(op, Op::Div | Op::Rem);
        let (x, y) = (self.widened(x, signed), self.widened(y, signed));
        let quotient = form(if signed { forms::SDIV } else { forms::UDIV } | size(ty), &[x, y]);
        if matches!(op, Op::Div | Op::UDiv) {
            return quotient;
        }
        form(forms::MADD | SUBTRACTS_PRODUCT | size(ty), &[self.compute(ty, quotient), y, x])
    }

    pub(super) fn multiply_wide(&mut self, x: Value, y: Value) {
        let factors = [self.source(x), self.source(y)];
        for (index, bits) in [(0, forms::UMULH), (1, forms::MUL | WIDE)] {
            self.needed_result(index).into_iter().for_each(|to| self.define(to, form(bits, &factors)));
        }
    }

    /// Takes the carry from a register and leaves it in one. `polish` drops both steps along a chain. After a
    /// subtraction the processor's carry is the opposite of a borrow.
    pub(super) fn with_carry(&mut self, op: Op, x: Value, y: Value, carry: Value) {
        let inverted = op == Op::SubBorrow;
        let (sum, has_carry) = match (self.func.as_const(carry), inverted) {
            (Some(0), _) => {
                let x = self.reg(x);
                (self.arithmetic(if inverted { forms::SUBS } else { forms::ADDS } | WIDE, x, y), false)
            }
            _ => (self.on_values(if inverted { forms::SBCS } else { forms::ADCS } | WIDE, &[x, y]), true),
        };
        if has_carry {
            let (carry, compare) = (self.reg(carry), forms::CMP | WIDE);
            let at_least_one = with_number(compare, carry, 1).filter(|_| !inverted);
            let restore = at_least_one.unwrap_or(form(compare, &[ZERO, carry]));
            self.plain(&[], restore, FlagEffect::Restores { inverted }, false);
        }
        let [to, carry] = [0, 1].map(|index| Operand::reg_def(self.result(index, Ty::I64)));
        self.plain(&[to], sum, FlagEffect::Overwrites, has_carry);
        let unless = if inverted { Cc::HS } else { Cc::LO };
        self.plain(&[carry], form(forms::CSET_UNLESS | unless.field(), &[]), FlagEffect::Saves { inverted }, true);
    }
}
