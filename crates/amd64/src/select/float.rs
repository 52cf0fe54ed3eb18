//! Floating point, in the low element of the vector registers.

use codegen::{Base, Mem};
use iced_x86::Mnemonic;
use ir::{Op, Rounding, Ty, Value};
use regalloc2::VReg;

use super::{Isel, Opd};
use crate::inst::Size;

/// Chooses between an instruction for `F32` and one for `F64`.
fn by_precision(ty: Ty, single: Mnemonic, double: Mnemonic) -> Mnemonic {
    if ty == Ty::F32 { single } else { double }
}

fn constant_in_memory(ty: Ty, bits: i64) -> Opd {
    let sym = codegen::constant_data(bits.to_le_bytes()[..ty.bytes() as usize].to_vec());
    Opd::Memory(Mem::at(Base::Symbol(sym), 0), Size::of(ty))
}

impl Isel<'_, '_> {
    pub(super) fn float_constant(&mut self, to: VReg, ty: Ty, bits: i64) {
        let to = Opd::Def(to, Size::of(ty));
        if bits == 0 {
            self.op(Mnemonic::Xorps, &[to, Opd::Again]);
        } else {
            self.op(by_precision(ty, Mnemonic::Movss, Mnemonic::Movsd), &[to, constant_in_memory(ty, bits)]);
        }
    }

    pub(super) fn float_source(&mut self, value: Value) -> Opd {
        match self.func.as_const(value) {
            Some(0) => Opd::Zero,
            Some(bits) => constant_in_memory(self.ty(value), bits),
            None => self.source(value, Size::of(self.ty(value))),
        }
    }

    pub(super) fn float_arithmetic(&mut self, value: Value, x: Value, y: Value) {
        use Mnemonic::*;
        let (op, ty) = (self.func[value].op, self.ty(value));
        let [single, double, vex_single, vex_double] = match op {
            Op::Add => [Addss, Addsd, Vaddss, Vaddsd],
            Op::Sub => [Subss, Subsd, Vsubss, Vsubsd],
            Op::Mul => [Mulss, Mulsd, Vmulss, Vmulsd],
            _ => [Divss, Divsd, Vdivss, Vdivsd],
        };
        let (x, y) = if op.is_commutative() { self.commute(x, y) } else { (x, y) };
        let y = self.float_source(y);
        if self.has_v3() {
            let opds = [Opd::Def(self.output(value), Size::of(ty)), Opd::Use(self.reg(x), Size::of(ty)), y];
            self.op(by_precision(ty, vex_single, vex_double), &opds);
        } else {
            self.update(by_precision(ty, single, double), value, x, y);
        }
    }

    /// The mask goes through a register, since a memory operand would have to be aligned to 16 bytes.
    pub(super) fn float_sign(&mut self, value: Value, x: Value) {
        let (ty, negates) = (self.ty(value), self.func[value].op == Op::Neg);
        let (sign, mask) = (1i64 << (ty.bits() - 1), self.temp(ty));
        self.float_constant(mask, ty, if negates { sign } else { !sign });
        self.update(if negates { Mnemonic::Xorps } else { Mnemonic::Andps }, value, x, Opd::Use(mask, Size::X));
    }

    /// These keep the rest of their destination. Working in place avoids waiting for it.
    pub(super) fn float_unary(&mut self, value: Value, x: Value) {
        let (ty, size) = (self.ty(value), Size::of(self.ty(x)));
        let update = Opd::Update(self.output(value), self.reg(x), size);
        match self.func[value].op {
            Op::Round(rounding) => {
                let mode = match rounding {
                    Rounding::Even => 0,
                    Rounding::Down => 1,
                    Rounding::Up => 2,
                    Rounding::Zero => 3,
                    Rounding::Away => unreachable!("no level has this instruction"),
                };
                self.op(by_precision(ty, Mnemonic::Roundss, Mnemonic::Roundsd), &[update, Opd::Again, Opd::Imm(mode)]);
            }
            Op::Sqrt => self.op(by_precision(ty, Mnemonic::Sqrtss, Mnemonic::Sqrtsd), &[update, Opd::Again]),
            _ if ty == self.ty(x) => self.op(Mnemonic::Movaps, &[update, Opd::Again]),
            _ => self.op(by_precision(ty, Mnemonic::Cvtsd2ss, Mnemonic::Cvtss2sd), &[update, Opd::Again]),
        }
    }

    pub(super) fn fused_multiply_add(&mut self, value: Value, [x, y, addend]: [Value; 3]) {
        let (ty, (x, y)) = (self.ty(value), self.commute(x, y));
        let size = Size::of(ty);
        let opds = [
            Opd::Update(self.output(value), self.reg(addend), size),
            Opd::Use(self.reg(x), size),
            self.float_source(y),
        ];
        self.op(by_precision(ty, Mnemonic::Vfmadd231ss, Mnemonic::Vfmadd231sd), &opds);
    }

    pub(super) fn float_conversion(&mut self, value: Value, x: Value) {
        let (ty, from, to) = (self.ty(value), self.ty(x), self.output(value));
        let (result, source) = (Opd::Def(to, Size::of(ty)), self.source(x, Size::of(from)));
        match self.func[value].op {
            Op::IntToFloat => {
                // It keeps the rest of its destination, and need not wait for a cleared one.
                let cleared = self.temp(ty);
                self.float_constant(cleared, ty, 0);
                let mnemonic = by_precision(ty, Mnemonic::Cvtsi2ss, Mnemonic::Cvtsi2sd);
                self.op(mnemonic, &[Opd::Update(to, cleared, Size::of(ty)), source]);
            }
            Op::FloatToInt => self.op(by_precision(from, Mnemonic::Cvttss2si, Mnemonic::Cvttsd2si), &[result, source]),
            _ => {
                let mnemonic = match source {
                    Opd::Memory(..) if ty.is_int() => Mnemonic::Mov,
                    _ if ty.bytes() == 4 => Mnemonic::Movd,
                    _ => Mnemonic::Movq,
                };
                // From memory to an integer register would be another instruction.
                let source = if let Opd::Any(reg, size) = source { Opd::Use(reg, size) } else { source };
                self.op(mnemonic, &[result, source]);
            }
        }
    }
}
