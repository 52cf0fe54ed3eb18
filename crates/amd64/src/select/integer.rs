//! Integer arithmetic.

use codegen::{Base, Mem};
use iced_x86::Mnemonic;
use ir::{Op, Ty, Value};
use regalloc2::{Operand, VReg};

use super::{Isel, Opd};
use crate::inst::{Inst, Size};
use crate::registers::{AX, DX};

/// What one LEA can multiply by.
const LEA_FACTORS: [i64; 3] = [3, 5, 9];

impl Isel<'_, '_> {
    pub(super) fn add(&mut self, value: Value, x: Value, y: Value) {
        let (size, to) = (Size::widened(self.ty(value)), self.output(value));
        let (x, y) = self.commute(x, y);
        let with_scale =
            |base, other| self.scaled(other).filter(|_| self.has_one_use(other)).map(|found| (base, found));
        if let Some(imm) = self.immediate(y) {
            let x = self.reg(x);
            self.add_immediate(to, x, imm, size);
        } else if let Some((base, (index, scale))) = with_scale(x, y).or_else(|| with_scale(y, x)) {
            let (base, index) = (self.reg(base), self.reg(index));
            self.add_scaled(to, base, index, scale, size);
        } else if self.sinkable(y).is_some() && self.dies(x) {
            let y = self.source(y, size);
            self.update(Mnemonic::Add, value, x, y);
        } else {
            let (x, y) = (self.reg(x), self.reg(y));
            self.add_registers(to, x, y, size);
        }
    }

    pub(super) fn pointer_add(&mut self, value: Value) {
        let parts = self.decompose_sum(value);
        let (address, to) = (self.in_registers(parts), self.output(value));
        match address {
            Mem { base: Base::Reg(base), index: None, disp } => self.add_immediate(to, base, disp, Size::Q),
            Mem { base: Base::Reg(base), index: Some((index, 1)), disp: 0 } => {
                self.add_registers(to, base, index, Size::Q);
            }
            _ => self.lea(to, address),
        }
    }

    pub(super) fn add_immediate(&mut self, to: VReg, x: VReg, imm: i32, size: Size) {
        self.push(Inst::Add { size, imm: Some(imm) }, &[Operand::reg_def(to), Operand::reg_use(x)]);
    }

    pub(super) fn add_registers(&mut self, to: VReg, x: VReg, y: VReg, size: Size) {
        self.push(Inst::Add { size, imm: None }, &[Operand::reg_def(to), Operand::reg_use(x), Operand::any_use(y)]);
    }

    fn add_scaled(&mut self, to: VReg, base: VReg, index: VReg, scale: u8, size: Size) {
        let address = Mem { base: Base::Reg(base), index: Some((index, scale)), disp: 0 };
        self.op(Mnemonic::Lea, &[Opd::Def(to, size), Opd::Memory(address, size)]);
    }

    pub(super) fn subtract(&mut self, value: Value, x: Value, y: Value) {
        let size = Size::widened(self.ty(value));
        if let Some(imm) = self.immediate(y).and_then(i32::checked_neg) {
            let (to, x) = (self.output(value), self.reg(x));
            return self.add_immediate(to, x, imm, size);
        }
        let y = self.source(y, size);
        self.update(Mnemonic::Sub, value, x, y);
    }

    pub(super) fn multiply(&mut self, value: Value, x: Value, y: Value) {
        let (size, to) = (Size::widened(self.ty(value)), self.output(value));
        let (x, y) = self.commute(x, y);
        if let Some(factor @ 2..) = self.func.as_const(y)
            && self.multiply_cheaply(to, x, factor, size)
        {
            return;
        }
        if let Some(imm) = self.immediate(y) {
            let x = self.source(x, size);
            return self.op(Mnemonic::Imul, &[Opd::Def(to, size), x, Opd::Imm(imm.into())]);
        }
        // A large constant has a register of its own to overwrite.
        let (x, y) = if self.func.as_const(y).is_some() && !self.dies(x) { (y, x) } else { (x, y) };
        let y = self.source(y, size);
        self.update(Mnemonic::Imul, value, x, y);
    }

    /// Multiplies with at most two instructions of one cycle each, if that is possible.
    fn multiply_cheaply(&mut self, to: VReg, x: Value, factor: i64, size: Size) -> bool {
        let shift = factor.trailing_zeros();
        if factor >> shift == 1 {
            let x = self.reg(x);
            self.shift_left(to, x, shift, size);
            return true;
        }
        let is_step = |rest: i64| rest.count_ones() == 1 || LEA_FACTORS.contains(&rest);
        // `x + first * x * scale` is one LEA too.
        let is_sum = |first: i64| [2, 4, 8].into_iter().any(|scale| first * scale + 1 == factor);
        let found =
            LEA_FACTORS.into_iter().find(|&first| (factor % first == 0 && is_step(factor / first)) || is_sum(first));
        let Some(first) = found else { return false };
        let x = self.reg(x);
        let partial = if first == factor { to } else { self.temp(Ty::I64) };
        self.add_scaled(partial, x, x, first as u8 - 1, size);
        match factor / first {
            rest if factor % first != 0 => self.add_scaled(to, x, partial, rest as u8, size),
            1 => {}
            rest if LEA_FACTORS.contains(&rest) => self.add_scaled(to, partial, partial, rest as u8 - 1, size),
            _ => self.shift_left(to, partial, shift, size),
        }
        true
    }

    pub(super) fn shift_left(&mut self, to: VReg, x: VReg, count: u32, size: Size) {
        if count == 1 {
            self.add_registers(to, x, x, size);
        } else {
            self.op(Mnemonic::Shl, &[Opd::Update(to, x, size), Opd::Imm(count.into())]);
        }
    }

    pub(super) fn divide(&mut self, value: Value, x: Value, y: Value) {
        let (op, ty) = (self.func[value].op, self.ty(value));
        let (size, signed) = (Size::widened(ty), matches!(op, Op::Div | Op::Rem));
        // The processor traps when the most negative number is divided by -1.
        let guarded = signed && ty.bits() >= 32 && self.func.as_const(y).is_none_or(|y| y == -1);
        let (x, y) = (self.extended(x, size, signed), self.extended(y, size, signed));
        let (wanted, other) = (self.output(value), self.temp(ty));
        let (quotient, remainder) = if matches!(op, Op::Div | Op::UDiv) { (wanted, other) } else { (other, wanted) };
        let operands = [
            Operand::reg_use_at_end(y),
            Operand::reg_fixed_use(x, AX),
            Operand::reg_fixed_def(quotient, AX),
            Operand::reg_fixed_def(remainder, DX),
        ];
        self.push(Inst::Divide { size, signed, guarded }, &operands);
    }

    pub(super) fn multiply_wide(&mut self, value: Value, x: Value, y: Value) {
        let op = self.func[value].op;
        let (high, low) = match op {
            Op::MulWide => (self.result(0, Ty::I64), self.result(1, Ty::I64)),
            _ => (self.output(value), self.temp(Ty::I64)),
        };
        let (x, y) = self.commute(x, y);
        let (x, y) = if self.func.as_const(y).is_some() { (y, x) } else { (x, y) };
        let (y, x) = (self.source(y, Size::Q), self.reg(x));
        if op != Op::MulHigh && self.has_v3() {
            let x = Opd::Implied(Operand::reg_fixed_use(x, DX));
            return self.op(Mnemonic::Mulx, &[x, Opd::Def(high, Size::Q), Opd::Def(low, Size::Q), y]);
        }
        let [x, low, high] =
            [Operand::reg_fixed_use(x, AX), Operand::reg_fixed_def(low, AX), Operand::reg_fixed_def(high, DX)]
                .map(Opd::Implied);
        self.op(if op == Op::MulHigh { Mnemonic::Imul } else { Mnemonic::Mul }, &[y, x, low, high]);
    }

    pub(super) fn divide_wide(&mut self, high: Value, low: Value, divisor: Value) {
        let opds = [
            self.register(divisor, Size::Q),
            Opd::Implied(Operand::reg_fixed_use(self.reg(high), DX)),
            Opd::Implied(Operand::reg_fixed_use(self.reg(low), AX)),
            Opd::Implied(Operand::reg_fixed_def(self.result(0, Ty::I64), AX)),
            Opd::Implied(Operand::reg_fixed_def(self.result(1, Ty::I64), DX)),
        ];
        self.op(Mnemonic::Div, &opds);
    }

    /// Takes the carry from a register and leaves it in one. `polish` drops both steps along a chain.
    pub(super) fn with_carry(&mut self, value: Value, x: Value, y: Value, carry: Value) {
        let adds = self.func[value].op == Op::AddCarry;
        let (x, y) = if adds { self.commute(x, y) } else { (x, y) };
        let (y, x) = (self.source_or_immediate(y, Size::Q), self.reg(x));
        let mnemonic = if self.func.as_const(carry) == Some(0) {
            if adds { Mnemonic::Add } else { Mnemonic::Sub }
        } else {
            let carry = self.reg(carry);
            self.push(Inst::CarryIn, &[Operand::reg_use(carry)]);
            if adds { Mnemonic::Adc } else { Mnemonic::Sbb }
        };
        let (sum, carry) = (self.result(0, Ty::I64), self.result(1, Ty::I64));
        self.op(mnemonic, &[Opd::Update(sum, x, Size::Q), y]);
        self.push(Inst::CarryOut, &[Operand::reg_def(carry)]);
    }
}
