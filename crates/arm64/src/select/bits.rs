//! Bitwise operations, shifts, extensions and counts. Most shifts, masks and extensions move one field of bits, and so
//! do many combinations of them.

use ir::{Op, Ty, Value};
use regalloc2::VReg;

use super::integer::{Modified, shifted_left};
use super::{Form, Isel, form, form_of_second, size};
use crate::isa::{DOUBLE, WIDE, forms, immediate};

/// How many operations below a value are searched for its field.
const MAX_DEPTH: u32 = 3;

/// A value that is zero but for `width` bits at `to`, which are those of `source` at `from`.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub source: Value,
    pub from: u32,
    pub width: u32,
    pub to: u32,
}

impl Field {
    /// What is left between two bits of the value.
    fn clipped(self, low: u32, high: u32) -> Option<Self> {
        let (to, end) = (self.to.max(low), (self.to + self.width).min(high));
        (to < end).then(|| Self { from: self.from + to - self.to, width: end - to, to, ..self })
    }

    fn fits_one_instruction(&self) -> bool {
        self.from == 0 || self.to == 0
    }
}

/// `UBFM`, `SBFM` or `BFM` with its size, for a field of which `from` or `to` is zero.
fn moving_field(bits: u32, from: u32, width: u32, to: u32) -> u32 {
    let (whole, wide_fields) = if bits & WIDE != 0 { (64, 1 << 22) } else { (32, 0) };
    bits | wide_fields | ((from + whole - to) % whole) << 16 | (from + width - 1) << 10
}

pub(super) fn shift_left(size: u32, x: VReg, count: u32) -> Form {
    form(moving_field(forms::UBFM | size, 0, if size == WIDE { 64 } else { 32 } - count, count), &[x])
}

/// The bits of a register from `lowest` up, followed by the low bits of another.
fn funnel(size: u32, high: VReg, low: VReg, lowest: u32) -> Form {
    form(forms::EXTR | size | size >> 9 | lowest << 10, &[high, low])
}

impl Isel<'_, '_> {
    /// Looks through at most `depth` operations below the value's own.
    fn field_within(&self, value: Value, depth: u32) -> Field {
        let (inst, bits) = (&self.func[value], self.ty(value).bits());
        let whole = |source: Value| Field { source, from: 0, width: self.ty(source).bits(), to: 0 };
        let constant = inst.args.get(1).and_then(|&y| self.func.as_const(y));
        let inner = || match inst.args[0] {
            x if depth > 0 && self.is_open(x) => self.field_within(x, depth - 1),
            x => whole(x),
        };
        let found = match (inst.op, constant) {
            (Op::ZeroExtend | Op::Truncate, _) => inner().clipped(0, bits),
            (Op::Shl, Some(count)) => {
                let field = inner();
                Field { to: field.to + count as u32 % bits, ..field }.clipped(0, bits)
            }
            (Op::Shr, Some(count)) => {
                let count = count as u32 % bits;
                inner().clipped(count, bits).map(|field| Field { to: field.to - count, ..field })
            }
            (Op::And, Some(mask)) => {
                let mask = inst.ty.unsigned(mask);
                let (low, high) = (mask.trailing_zeros(), 64 - mask.leading_zeros());
                (low + mask.count_ones() == high).then(inner).and_then(|field| field.clipped(low, high))
            }
            _ => None,
        };
        found.unwrap_or(whole(value))
    }

    /// The deepest field that one instruction can move.
    fn field(&self, value: Value) -> Option<Field> {
        let fields = (0..=MAX_DEPTH).rev().map(|depth| self.field_within(value, depth));
        fields.filter(|field| field.source != value).find(Field::fits_one_instruction)
    }

    /// The one bit that a value depends on, if it is zero whenever that is.
    pub(super) fn single_bit(&self, value: Value) -> Option<(Value, u32)> {
        let field = self.is_open(value).then(|| self.field_within(value, MAX_DEPTH))?;
        (field.width == 1).then_some((field.source, field.from))
    }

    pub(super) fn extract_field(&mut self, value: Value) -> Option<Form> {
        let Field { source, from, width, to } = self.field(value)?;
        let size = if from + width > 32 { WIDE } else { size(self.ty(value)) };
        Some(self.on_values(moving_field(forms::UBFM | size, from, width, to), &[source]))
    }

    /// Tries `BFI` for an `Or` of a value with a hole and a field that fills it.
    pub(super) fn insert_field(&mut self, value: Value, holed: Value, filling: Value) -> bool {
        let ty = self.ty(value);
        let Some([old, mask]) = self.foldable(holed, Op::And).filter(|_| ty.bits() >= 32) else { return false };
        let fills = |field: &Field| {
            let hole = (u64::MAX >> (64 - field.width)) << field.to;
            self.func.as_const(mask) == Some(ty.wrap(!hole as i64)) && field.from + field.width <= ty.bits()
        };
        let Some(field) = self.field(filling).filter(fills).filter(|_| self.is_open(filling)) else { return false };
        let bits = moving_field(forms::BFM | size(ty), field.from, field.width, field.to);
        let (to, old, form) = (self.output(value), self.reg(old), self.on_values(bits, &[field.source]));
        self.update(to, old, form);
        true
    }

    pub(super) fn logic(&mut self, value: Value, x: Value, y: Value) -> Form {
        let (op, ty) = (self.func[value].op, self.ty(value));
        let folds = op == Op::And && self.field(value).is_some_and(|field| field.source != x);
        if let Some(form) = folds.then(|| self.extract_field(value)).flatten() {
            return form;
        }
        for (high, low) in [(x, y), (y, x)].into_iter().filter(|_| op != Op::And && ty.bits() >= 32) {
            if let Some(((high, up), (low, down))) =
                self.with_constant(high, Op::Shl).zip(self.with_constant(low, Op::Shr))
                && (1..ty.bits().into()).contains(&up)
                && up.wrapping_add(down) == i64::from(ty.bits())
            {
                return funnel(size(ty), self.source(high), self.source(low), down as u32);
            }
        }
        let bits = match op {
            Op::And => forms::AND,
            Op::Or => forms::ORR,
            _ => forms::EOR,
        };
        self.logical(bits | size(ty), x, y)
    }

    /// `AND`, `ORR`, `EOR` or `TST`. A narrow constant has zeros above it, so that a register that was extended stays so.
    pub(super) fn logical(&mut self, bits: u32, x: Value, y: Value) -> Form {
        let (x, y) = self.constant_last(x, y);
        let mask = self.func.as_const(y).map(|mask| self.ty(y).unsigned(mask));
        if let Some(fields) = mask.and_then(|mask| immediate::mask(mask, bits & WIDE)) {
            return self.on_values(forms::with_immediate(bits) | fields, &[x]);
        }
        let (x, y) = match (self.logical_operand(x), self.logical_operand(y)) {
            (_, Some(y)) => (x, y),
            (Some(x), _) => (y, x),
            _ => (x, Modified { value: y, bits: 0 }),
        };
        self.on_values(bits | y.bits, &[x, y.value])
    }

    fn logical_operand(&self, value: Value) -> Option<Modified> {
        let inst = &self.func[value];
        if inst.op != Op::Not || !self.is_open(value) {
            return self.shifted(value, true);
        }
        let inner = self.shifted(inst.args[0], true).unwrap_or(Modified { value: inst.args[0], bits: 0 });
        Some(Modified { bits: inner.bits | forms::INVERTS, ..inner })
    }

    pub(super) fn invert(&mut self, ty: Ty, x: Value) -> Form {
        let x = self.shifted(x, true).unwrap_or(Modified { value: x, bits: 0 });
        form_of_second(forms::MVN | size(ty) | x.bits, self.source(x.value))
    }

    pub(super) fn shift(&mut self, value: Value, x: Value, count: Value) -> Form {
        let (op, ty) = (self.func[value].op, self.ty(value));
        match self.func.as_const(count) {
            Some(count) if op == Op::Sar => return self.shift_in_sign(ty, x, count as u32 % ty.bits()),
            Some(_) if let Some(form) = self.extract_field(value) => return form,
            _ => {}
        }
        let (bits, x) = match op {
            Op::Shl => (forms::LSLV, self.source(x)),
            Op::Shr => (forms::LSRV, self.widened(x, false)),
            _ => (forms::ASRV, self.widened(x, true)),
        };
        let count = self.bare_count(count, ty.bits().max(32));
        form(bits | size(ty), &[x, self.reg(count)])
    }

    fn shift_in_sign(&mut self, ty: Ty, x: Value, count: u32) -> Form {
        let raised = self.with_constant(x, Op::Shl).filter(|&(_, up)| (0..=count.into()).contains(&up));
        let (source, from, end) = match (raised, self.open_extension(x)) {
            (Some((source, up)), _) => (source, count - up as u32, ty.bits() - up as u32),
            (_, Some((narrow, true))) => (narrow, count.min(self.ty(narrow).bits() - 1), self.ty(narrow).bits()),
            _ => (x, count, ty.bits()),
        };
        self.on_values(moving_field(forms::SBFM | size(ty), from, end - from, 0), &[source])
    }

    pub(super) fn rotate(&mut self, ty: Ty, x: Value, count: Value) -> Form {
        // A narrow integer is repeated through 32 bits.
        let mut x = self.widened(x, false);
        for width in [8, 16].into_iter().filter(|&width| width >= ty.bits()) {
            x = self.compute(Ty::I32, form(forms::ORR | shifted_left(width), &[x, x]));
        }
        let whole = ty.bits().max(32);
        if let Some(count) = self.func.as_const(count) {
            return funnel(size(ty), x, x, (count as u32).wrapping_neg() % whole);
        }
        let count = self.bare_count(count, ty.bits());
        let right = match self.foldable(count, Op::Neg) {
            Some([right]) => self.reg(right),
            None => {
                let left = self.reg(count);
                self.compute(Ty::I32, form_of_second(forms::NEG, left))
            }
        };
        form(forms::RORV | size(ty), &[x, right])
    }

    /// To all 64 bits.
    pub(super) fn extension(&mut self, x: Value, signed: bool) -> Form {
        let bits = if signed { forms::SBFM } else { forms::UBFM } | WIDE;
        self.on_values(moving_field(bits, 0, self.ty(x).bits(), 0), &[x])
    }

    /// A register of which at least 32 bits hold the value, extended if it is narrower.
    pub(super) fn widened(&mut self, value: Value, signed: bool) -> VReg {
        if self.ty(value).bits() >= 32 || (!signed && self.is_zero_extended(value)) {
            return self.reg(value);
        }
        let extension = self.extension(value, signed);
        self.compute(Ty::I64, extension)
    }

    pub(super) fn count_bits(&mut self, op: Op, ty: Ty, x: Value) -> Form {
        let (x, size) = (self.reg(x), size(ty));
        match op {
            Op::BitLen => {
                let zeros = self.compute(ty, form(forms::CLZ | size, &[x]));
                form(forms::SUB, &[self.number(ty.bits().into()), zeros])
            }
            Op::PopCount => {
                let to_vector = forms::FMOV_FROM_INTEGER | if size == WIDE { WIDE | DOUBLE } else { 0 };
                let steps = [to_vector, forms::VCNT, forms::VUADDLV].into_iter();
                form(forms::FMOV_TO_INTEGER, &[steps.fold(x, |x, bits| self.compute(Ty::F64, form(bits, &[x])))])
            }
            _ => form(forms::CLZ | size, &[self.compute(ty, form(forms::RBIT | size, &[x]))]),
        }
    }
}
