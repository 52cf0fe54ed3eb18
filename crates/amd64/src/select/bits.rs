//! Bitwise operations, extensions, shifts and counts.

use codegen::{Base, Mem};
use iced_x86::Mnemonic;
use ir::{Op, Ty, Value};
use regalloc2::VReg;

use super::{Isel, Opd};
use crate::inst::{Cc, Size};
use crate::registers::CX;

pub(super) fn logic_mnemonic(op: Op) -> Mnemonic {
    match op {
        Op::And => Mnemonic::And,
        Op::Or => Mnemonic::Or,
        _ => Mnemonic::Xor,
    }
}

impl Isel<'_, '_> {
    pub(super) fn logic(&mut self, value: Value, x: Value, y: Value) {
        let (op, ty) = (self.func[value].op, self.ty(value));
        let size = Size::widened(ty);
        let (x, y) = self.commute(x, y);
        if let Some(mask) = self.func.as_const(y) {
            if op == Op::Xor && mask == 1 && matches!(self.func[x].op, Op::Cmp(_)) && self.has_one_use(x) {
                return self.boolean(value);
            }
            if self.logic_with_constant(value, x, mask) {
                return;
            }
        } else if ty.bits() >= 32 && (self.fused_logic(value, x, y) || self.fused_logic(value, y, x)) {
            return;
        }
        let y = self.source(y, size);
        self.update(logic_mnemonic(op), value, x, y);
    }

    /// False if the constant needs a register.
    fn logic_with_constant(&mut self, value: Value, x: Value, mask: i64) -> bool {
        let (op, ty, to) = (self.func[value].op, self.ty(value), self.output(value));
        let unsigned = ty.unsigned(mask);
        let (mnemonic, size, imm) = match (op, unsigned) {
            (Op::And, 0xff | 0xffff | 0xffff_ffff) => {
                let from = Size::of(Ty::int(u64::from(unsigned.count_ones() / 8)));
                let x = self.register(x, from);
                self.op(if from == Size::D { Mnemonic::Mov } else { Mnemonic::Movzx }, &[Opd::Def(to, Size::D), x]);
                return true;
            }
            // A narrow constant has zeros above it, so that a register that was extended stays so.
            _ if ty.bits() < 32 => (logic_mnemonic(op), Size::D, unsigned as i64),
            (Op::And, ..=0xffff_ffff) => (Mnemonic::And, Size::D, Ty::I32.wrap(mask)),
            _ if i32::try_from(mask).is_ok() => (logic_mnemonic(op), Size::of(ty), mask),
            (Op::And, _) if mask.count_zeros() == 1 => (Mnemonic::Btr, Size::Q, mask.trailing_ones().into()),
            (Op::Or, _) if mask.count_ones() == 1 => (Mnemonic::Bts, Size::Q, mask.trailing_zeros().into()),
            (Op::Xor, _) if mask.count_ones() == 1 => (Mnemonic::Btc, Size::Q, mask.trailing_zeros().into()),
            _ => return false,
        };
        let x = self.reg(x);
        self.op(mnemonic, &[Opd::Update(to, x, size), Opd::Imm(imm)]);
        true
    }

    /// Tries the instructions that also compute `y`.
    fn fused_logic(&mut self, value: Value, x: Value, y: Value) -> bool {
        let (op, size, to) = (self.func[value].op, Size::of(self.ty(value)), self.output(value));
        let inverted = self.foldable(y, Op::Not).map(|[inner]| inner);
        let bit = match op {
            Op::And => inverted.and_then(|inner| self.single_bit(inner)).map(|bit| (Mnemonic::Btr, bit)),
            _ => self.single_bit(y).map(|bit| (if op == Op::Or { Mnemonic::Bts } else { Mnemonic::Btc }, bit)),
        };
        if let Some((mnemonic, bit)) = bit {
            let bit = self.count_register(bit, size);
            self.update(mnemonic, value, x, Opd::Use(bit, size));
            return true;
        }
        if op != Op::And || !self.has_v3() {
            return false;
        }
        let is_step =
            |op, step| self.foldable(y, op).is_some_and(|[a, b]| a == x && self.func.as_const(b) == Some(step));
        if let Some(inner) = inverted {
            let opds = [Opd::Def(to, size), Opd::Use(self.reg(inner), size), self.source(x, size)];
            self.op(Mnemonic::Andn, &opds);
        } else if is_step(Op::Add, -1) || is_step(Op::Sub, 1) {
            let x = self.register(x, size);
            self.op(Mnemonic::Blsr, &[Opd::Def(to, size), x]);
        } else {
            return false;
        }
        true
    }

    /// The count, if the value is 1 shifted left.
    pub(super) fn single_bit(&self, value: Value) -> Option<Value> {
        self.foldable(value, Op::Shl).filter(|&[one, _]| self.func.as_const(one) == Some(1)).map(|[_, count]| count)
    }

    /// A register for a count that the processor takes modulo the bits in `size`.
    pub(super) fn count_register(&mut self, count: Value, size: Size) -> VReg {
        let count = self.bare_count(count, size as u32 * 8);
        self.reg(count)
    }

    /// Writes `x`, which is narrower than `size`, to a register. Zeros fill all of it.
    pub(super) fn extend_into(&mut self, to: VReg, x: Value, size: Size, signed: bool) {
        let from = Size::of(self.ty(x));
        let source = self.source(x, from);
        let (mnemonic, size) = match (signed, from) {
            (true, Size::D) => (Mnemonic::Movsxd, size),
            (true, _) => (Mnemonic::Movsx, size),
            (false, Size::D) => (Mnemonic::Mov, Size::D),
            (false, _) => (Mnemonic::Movzx, Size::D),
        };
        self.op(mnemonic, &[Opd::Def(to, size), source]);
    }

    /// A register whose low `size` bytes hold the value, extended if it is narrower.
    pub(super) fn extended(&mut self, value: Value, size: Size, signed: bool) -> VReg {
        if Size::of(self.ty(value)) >= size || (!signed && self.is_zero_extended(value)) {
            return self.reg(value);
        }
        let to = self.temp(Ty::I64);
        self.extend_into(to, value, size, signed);
        to
    }

    pub(super) fn shift(&mut self, value: Value, x: Value, count: Value) {
        let (op, ty, to) = (self.func[value].op, self.ty(value), self.output(value));
        let size = Size::widened(ty);
        let x = if op == Op::Shl { self.reg(x) } else { self.extended(x, size, op == Op::Sar) };
        let (classic, three_operand) = match op {
            Op::Shl => (Mnemonic::Shl, Mnemonic::Shlx),
            Op::Shr => (Mnemonic::Shr, Mnemonic::Shrx),
            _ => (Mnemonic::Sar, Mnemonic::Sarx),
        };
        match self.func.as_const(count).map(|count| count as u32 % ty.bits()) {
            Some(0) => self.op(Mnemonic::Mov, &[Opd::Def(to, size), Opd::Any(x, size)]),
            Some(count) if op == Op::Shl => self.shift_left(to, x, count, size),
            Some(count) => self.op(classic, &[Opd::Update(to, x, size), Opd::Imm(count.into())]),
            None => {
                let count = self.count_register(count, size);
                if self.has_v3() {
                    self.op(three_operand, &[Opd::Def(to, size), Opd::Any(x, size), Opd::Use(count, size)]);
                } else {
                    self.op(classic, &[Opd::Update(to, x, size), Opd::Fixed(count, CX, Size::B)]);
                }
            }
        }
    }

    pub(super) fn rotate(&mut self, value: Value, x: Value, count: Value) {
        let (ty, to, x) = (self.ty(value), self.output(value), self.reg(x));
        let size = Size::of(ty);
        match self.func.as_const(count).map(|count| count as u32 % ty.bits()) {
            Some(0) => self.op(Mnemonic::Mov, &[Opd::Def(to, Size::widened(ty)), Opd::Any(x, Size::widened(ty))]),
            Some(count) if self.has_v3() && size >= Size::D => {
                self.op(Mnemonic::Rorx, &[Opd::Def(to, size), Opd::Any(x, size), Opd::Imm((ty.bits() - count).into())]);
            }
            Some(count) => self.op(Mnemonic::Rol, &[Opd::Update(to, x, size), Opd::Imm(count.into())]),
            None => {
                let negated = self.foldable(count, Op::Neg);
                let (mnemonic, count) = negated.map_or((Mnemonic::Rol, count), |[count]| (Mnemonic::Ror, count));
                let count = self.count_register(count, size);
                self.op(mnemonic, &[Opd::Update(to, x, size), Opd::Fixed(count, CX, Size::B)]);
            }
        }
    }

    /// POPCNT and its kin. Counting in place avoids their false dependence on the destination.
    pub(super) fn count(&mut self, mnemonic: Mnemonic, value: Value, x: Value) {
        self.update(mnemonic, value, x, Opd::Again);
    }

    /// On a number that is not zero, TZCNT is BSF to processors that lack it, and faster on those that have it.
    pub(super) fn trailing_zeros(&mut self, value: Value, x: Value) {
        if self.has_v3() {
            return self.count(Mnemonic::Tzcnt, value, x);
        }
        let (to, x) = (self.output(value), self.reg(x));
        if self.ty(value) == Ty::I64 {
            // Of zero, TZCNT gives the width, and BSF leaves its destination as it is.
            let width = self.temp(Ty::I64);
            self.constant(width, Ty::I64, 64);
            return self.op(Mnemonic::Tzcnt, &[Opd::Update(to, width, Size::Q), Opd::Use(x, Size::Q)]);
        }
        let stopped = self.temp(Ty::I64);
        self.op(Mnemonic::Bts, &[Opd::Update(stopped, x, Size::Q), Opd::Imm(32)]);
        self.op(Mnemonic::Tzcnt, &[Opd::Update(to, stopped, Size::Q), Opd::Again]);
    }

    pub(super) fn bit_length(&mut self, value: Value, x: Value) {
        let (ty, to, partial) = (self.ty(value), self.output(value), self.temp(Ty::I64));
        if self.has_v3() {
            let (x, negated) = (self.reg(x), self.temp(Ty::I64));
            self.op(Mnemonic::Lzcnt, &[Opd::Update(partial, x, Size::of(ty)), Opd::Again]);
            self.op(Mnemonic::Neg, &[Opd::Update(negated, partial, Size::D)]);
            self.add_immediate(to, negated, ty.bits() as i32, Size::D);
        } else if ty == Ty::I64 {
            let x = self.reg(x);
            self.scan(Mnemonic::Bsr, partial, x, -1);
            self.add_immediate(to, partial, 1, Size::D);
        } else {
            // The highest bit of 2x + 1 is numbered by the length of x.
            let x = self.extended(x, Size::Q, false);
            self.lea(partial, Mem { base: Base::Reg(x), index: Some((x, 1)), disp: 1 });
            self.op(Mnemonic::Bsr, &[Opd::Update(to, partial, Size::Q), Opd::Again]);
        }
    }

    /// BSF or BSR of 64 bits, with a result for zero.
    fn scan(&mut self, mnemonic: Mnemonic, to: VReg, x: VReg, if_zero: i64) {
        let (found, fallback) = (self.temp(Ty::I64), self.temp(Ty::I64));
        self.constant(fallback, Ty::I32, if_zero);
        self.op(mnemonic, &[Opd::Update(found, x, Size::Q), Opd::Again]);
        self.op(Cc::Eq.cmov(), &[Opd::Update(to, found, Size::D), Opd::Use(fallback, Size::D)]);
    }

    pub(super) fn byte_swap(&mut self, value: Value, x: Value) {
        let (size, to) = (Size::of(self.ty(value)), self.output(value));
        if size == Size::W {
            let x = self.reg(x);
            self.op(Mnemonic::Rol, &[Opd::Update(to, x, size), Opd::Imm(8)]);
        } else if let Some(location) = self.sinkable(x).filter(|_| self.has_v3()) {
            let address = self.address(location);
            self.op(Mnemonic::Movbe, &[Opd::Def(to, size), Opd::Memory(address, size)]);
        } else {
            self.in_place(Mnemonic::Bswap, value, x);
        }
    }

    /// Only the low eight bytes of the vectors matter, which is all that a spill keeps.
    pub(super) fn match_bytes(&mut self, value: Value, word: Value, byte: Value) {
        let (to, mask) = (self.output(value), self.temp(Ty::I64));
        let [single, pair, repeated, equal] = [(); 4].map(|()| self.temp(Ty::F64));
        let (byte, word) = (self.register(byte, Size::D), self.vector(word));
        self.op(Mnemonic::Movd, &[Opd::Def(single, Size::D), byte]);
        self.op(Mnemonic::Punpcklbw, &[Opd::Update(pair, single, Size::X), Opd::Again]);
        self.op(Mnemonic::Pshuflw, &[Opd::Update(repeated, pair, Size::X), Opd::Again, Opd::Imm(0)]);
        self.op(Mnemonic::Pcmpeqb, &[Opd::Update(equal, repeated, Size::X), Opd::Use(word, Size::X)]);
        self.op(Mnemonic::Pmovmskb, &[Opd::Def(mask, Size::D), Opd::Use(equal, Size::X)]);
        self.op(Mnemonic::Movzx, &[Opd::Def(to, Size::D), Opd::Use(mask, Size::B)]);
    }

    pub(super) fn byte_signs(&mut self, value: Value, word: Value) {
        let (to, word) = (self.output(value), self.vector(word));
        self.op(Mnemonic::Pmovmskb, &[Opd::Def(to, Size::D), Opd::Use(word, Size::X)]);
    }

    /// A vector register with the word in its low half and zeros above.
    fn vector(&mut self, word: Value) -> VReg {
        let (to, word) = (self.temp(Ty::F64), self.source(word, Size::Q));
        self.op(Mnemonic::Movq, &[Opd::Def(to, Size::Q), word]);
        to
    }
}
