//! Instruction selection. This file dispatches on the operation, and has the means to write an instruction.

pub(crate) mod avx2;
mod bits;
mod condition;

mod float;
mod integer;
mod memory;
pub(crate) mod sse2;

use std::ops::{Deref, DerefMut};

use codegen::mir::{Area, Operands, add_operand};
use codegen::{Base, Location, Mem, Selector};
use iced_x86::Mnemonic;
use ir::{Op, Ty, Value, VectorOp};
use regalloc2::{Operand, PReg, VReg};

use crate::Amd64;
use crate::inst::{Arg, Inst, Plain, Size};

pub(crate) struct Isel<'s, 'a>(pub &'s mut Selector<'a, Amd64>);

impl<'a> Deref for Isel<'_, 'a> {
    type Target = Selector<'a, Amd64>;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl DerefMut for Isel<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.0
    }
}

type Address = Mem<VReg>;

/// An operand of a machine instruction.
#[derive(Clone, Copy)]
enum Opd {
    Def(VReg, Size),
    Use(VReg, Size),
    /// A use that may be of memory, if the register has been spilled.
    Any(VReg, Size),
    /// Reads the second register, and writes the first in its place.
    Update(VReg, VReg, Size),
    /// The instruction's first operand again.
    Again,
    Fixed(VReg, PReg, Size),
    Memory(Address, Size),
    Imm(i64),
    /// The vector register that is always zero.
    Zero,
    /// A register that the instruction implies.
    Implied(Operand),
}

fn plain(mnemonic: Mnemonic, opds: &[Opd]) -> (Plain, Operands) {
    let mut plain = Plain { mnemonic, args: [Arg::None; 4], mem: None, imm: 0, locked: false };
    let mut operands = Operands::new();
    let mut count = 0;
    for &opd in opds {
        let mut add = |operand| add_operand(&mut operands, operand);
        plain.args[count.min(3)] = match opd {
            Opd::Def(reg, size) => Arg::Operand(add(Operand::reg_def(reg)), size),
            Opd::Use(reg, size) => Arg::Operand(add(Operand::reg_use(reg)), size),
            Opd::Any(reg, size) => Arg::Operand(add(Operand::any_use(reg)), size),
            Opd::Update(to, from, size) => {
                let input = add(Operand::reg_use(from));
                Arg::Operand(add(Operand::reg_reuse_def(to, input.into())), size)
            }
            Opd::Again => plain.args[0],
            Opd::Fixed(reg, fixed, size) => Arg::Operand(add(Operand::reg_fixed_use(reg, fixed)), size),
            Opd::Memory(address, size) => {
                plain.mem = Some(address.map(|reg| add(Operand::reg_use(reg))));
                Arg::Mem(size)
            }
            Opd::Imm(imm) => {
                plain.imm = imm;
                Arg::Imm
            }
            Opd::Zero => Arg::Zero,
            Opd::Implied(operand) => {
                add(operand);
                continue;
            }
        };
        count += 1;
    }
    (plain, operands)
}

impl Isel<'_, '_> {
    pub(crate) fn select(&mut self, value: Value) -> Result<(), String> {
        let inst = &self.func[value];
        let (ty, args) = (inst.ty, &inst.args[..]);
        match (inst.op, args) {
            (Op::Add | Op::Sub | Op::Mul | Op::Div, &[x, y]) if ty.is_float() => self.float_arithmetic(value, x, y),
            (Op::Neg | Op::Abs, &[x]) if ty.is_float() => self.float_sign(value, x),
            (Op::Sqrt | Op::Round(_) | Op::FloatResize, &[x]) => self.float_unary(value, x),
            (Op::FusedMulAdd, &[x, y, z]) => self.fused_multiply_add(value, [x, y, z]),
            (Op::IntToFloat | Op::FloatToInt | Op::Bitcast, &[x]) => self.float_conversion(value, x),

            (Op::Add, &[x, y]) => self.add(value, x, y),
            (Op::Sub, &[x, y]) => self.subtract(value, x, y),
            (Op::Mul, &[x, y]) => self.multiply(value, x, y),
            (Op::Div | Op::UDiv | Op::Rem | Op::URem, &[x, y]) => self.divide(value, x, y),
            (Op::MulHigh | Op::UMulHigh | Op::MulWide, &[x, y]) => self.multiply_wide(value, x, y),
            (Op::DivWide, &[high, low, divisor]) => self.divide_wide(high, low, divisor),
            (Op::AddCarry | Op::SubBorrow, &[x, y, carry]) => self.with_carry(value, x, y, carry),
            (Op::Neg, &[x]) => self.in_place(Mnemonic::Neg, value, x),
            (Op::PtrAdd, [_, _]) => self.pointer_add(value),

            (Op::Not, &[x]) => self.in_place(Mnemonic::Not, value, x),
            (Op::And | Op::Or | Op::Xor, &[x, y]) => self.logic(value, x, y),
            (Op::Shl | Op::Shr | Op::Sar, &[x, count]) => self.shift(value, x, count),
            (Op::RotateLeft, &[x, count]) => self.rotate(value, x, count),
            (Op::LowestBit, &[x]) => self.count(Mnemonic::Tzcnt, value, x),
            (Op::TrailingZeros, &[x]) => self.trailing_zeros(value, x),
            (Op::BitLen, &[x]) => self.bit_length(value, x),
            (Op::PopCount, &[x]) => self.count(Mnemonic::Popcnt, value, x),
            (Op::ByteSwap, &[x]) => self.byte_swap(value, x),
            (Op::MatchBytes, &[word, byte]) => self.match_bytes(value, word, byte),
            (Op::ByteSigns, &[word]) => self.byte_signs(value, word),
            (Op::SignExtend | Op::ZeroExtend, &[x]) => {
                let to = self.output(value);
                self.extend_into(to, x, Size::widened(ty), inst.op == Op::SignExtend);
            }

            (Op::Vector(VectorOp::Enter, ty), []) => self.push(Inst::EnterVectors(ty), &[]),
            (Op::Vector(VectorOp::Leave, ty), []) => self.push(Inst::LeaveVectors(ty), &[]),
            (Op::Vector(op, lane), &[.., last]) if [ty, self.ty(last)].contains(&Ty::V128) => {
                self.sse2(value, op, lane, args)
            }
            (Op::Vector(op, lane), _) => self.avx2(value, op, lane, args),
            (Op::Cmp(_), [_, _]) => self.boolean(value),
            (Op::Select, &[condition, then, otherwise]) => self.choose(value, condition, then, otherwise),
            (Op::BoundsCheck { kind, signed }, &[index, limit]) => self.bounds_check(kind, signed, index, limit),
            (Op::PanicIf(sym), &[condition]) => {
                let cc = self.condition(condition);
                self.push(Inst::PanicIf(cc, sym), &[]);
            }

            (Op::Load { offset, .. }, &[address]) => {
                let to = self.output(value);
                self.load(to, ty, Location::At(address, offset));
            }
            (Op::Store { offset, barrier }, &[address, stored]) => {
                if barrier && !self.is_on_stack(address) {
                    self.stores_with_barrier(value);
                } else if !self.store_combined(address, offset, stored) {
                    self.store(Location::At(address, offset), stored);
                }
            }
            (Op::Move { ty, barrier } | Op::Zero { ty, barrier }, &[to, ..]) => {
                let from = args.get(1).map(|&from| Location::At(from, 0));
                self.fill(Location::At(to, 0), from, ty, barrier && !self.is_on_stack(to));
            }
            // The processor keeps stores in order.
            (Op::Atomic(ir::Atomic::Publish), []) => {}
            (Op::Atomic(kind), &[address, ..]) => self.atomic(value, kind, address, &args[1..]),
            (Op::Prefetch { streaming }, &[address]) => {
                let address = self.address(Location::At(address, 0));
                let mnemonic = if streaming { Mnemonic::Prefetchnta } else { Mnemonic::Prefetcht0 };
                self.op(mnemonic, &[Opd::Memory(address, Size::B)]);
            }

            (Op::GetG | Op::CallerSp, []) => {
                let base = if inst.op == Op::GetG { Base::Goroutine } else { Base::Frame(Area::Incoming) };
                let to = self.output(value);
                self.lea(to, Mem::at(base, 0));
            }
            (Op::CallerPc, []) => {
                let to = self.output(value);
                self.load(to, Ty::I64, Location::Frame(Area::Incoming, -8));
            }
            (op, _) => return Err(format!("no instruction for {op:?} with {} operands", args.len())),
        }
        Ok(())
    }

    pub(crate) fn constant(&mut self, to: VReg, ty: Ty, bits: i64) {
        if ty.is_float() {
            return self.float_constant(to, ty, bits);
        }
        self.push(Inst::Const { bits: ty.unsigned(bits) as i64, keep_flags: true }, &[Operand::reg_def(to)]);
    }

    pub(crate) fn lea(&mut self, to: VReg, address: Address) {
        self.op(Mnemonic::Lea, &[Opd::Def(to, Size::Q), Opd::Memory(address, Size::Q)]);
    }

    fn op(&mut self, mnemonic: Mnemonic, opds: &[Opd]) {
        let (plain, operands) = plain(mnemonic, opds);
        self.push(Inst::Plain(plain), &operands);
    }

    /// AVX2, BMI1, BMI2, LZCNT and MOVBE.
    fn has_v3(&self) -> bool {
        self.target.level >= 3
    }

    fn address(&mut self, location: Location) -> Address {
        let parts = self.decompose(location);
        self.in_registers(parts)
    }

    /// The value, if it is a constant that an instruction can hold.
    fn immediate(&self, value: Value) -> Option<i32> {
        self.func.as_const(value)?.try_into().ok()
    }

    /// A register or memory operand.
    fn source(&mut self, value: Value, size: Size) -> Opd {
        match self.sinkable(value).filter(|_| Size::of(self.ty(value)) == size) {
            Some(location) => Opd::Memory(self.address(location), size),
            None => self.register(value, size),
        }
    }

    /// A register, or the place where it has been spilled.
    fn register(&mut self, value: Value, size: Size) -> Opd {
        let reg = self.reg(value);
        if self.func[value].op.is_constant() { Opd::Use(reg, size) } else { Opd::Any(reg, size) }
    }

    /// An immediate, register or memory operand.
    fn source_or_immediate(&mut self, value: Value, size: Size) -> Opd {
        self.immediate(value).map_or_else(|| self.source(value, size), |imm| Opd::Imm(imm.into()))
    }

    /// Whether this seems to be the last use of the value's register, so that overwriting it costs no copy.
    fn dies(&self, mut value: Value) -> bool {
        while self.is_free(value) {
            value = self.func[value].args[0];
        }
        self.func[value].op.is_constant() || self.is_open(value)
    }

    /// Orders the operands of a commutative operation: first the one to overwrite, then the one to read in place.
    fn commute(&self, x: Value, y: Value) -> (Value, Value) {
        let rank = |value| (self.func.as_const(value).is_some(), self.sinkable(value).is_some(), !self.dies(value));
        if rank(x) > rank(y) { (y, x) } else { (x, y) }
    }

    /// An instruction whose only operand is read and written.
    fn in_place(&mut self, mnemonic: Mnemonic, value: Value, x: Value) {
        let update = Opd::Update(self.output(value), self.reg(x), Size::widened(self.ty(value)));
        self.op(mnemonic, &[update]);
    }

    /// `value = x; value op= source`
    fn update(&mut self, mnemonic: Mnemonic, value: Value, x: Value, source: Opd) {
        let update = Opd::Update(self.output(value), self.reg(x), Size::widened(self.ty(value)));
        self.op(mnemonic, &[update, source]);
    }
}
