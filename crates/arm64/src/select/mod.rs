//! Instruction selection. This file dispatches on the operation, and has the means to write an instruction.

mod address;
mod bits;
mod condition;
mod float;
mod integer;
mod memory;
pub(crate) mod neon;

use std::ops::{Deref, DerefMut};

use codegen::mir::{Area, Operands, add_operand};
use codegen::{FlagEffect, Location, Selector, Target};
use ir::{Op, Ty, Value};
use regalloc2::{Operand, VReg};

use crate::Arm64;
use crate::inst::{Inst, Plain};
use crate::isa::{DOUBLE, FIELDS, Transfer, WIDE, forms};
use crate::registers::{self, GOROUTINE};

pub(crate) struct Isel<'s, 'a>(pub &'s mut Selector<'a, Arm64>);

impl<'a> Deref for Isel<'_, 'a> {
    type Target = Selector<'a, Arm64>;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl DerefMut for Isel<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.0
    }
}

/// Stands for the zero register.
const ZERO: VReg = VReg::invalid();

/// The bit that makes an instruction work on a type. Integers narrower than 32 bits are computed in 32.
fn size(ty: Ty) -> u32 {
    match ty {
        Ty::F64 => DOUBLE,
        Ty::I64 | Ty::Ptr => WIDE,
        _ => 0,
    }
}

/// An instruction without its destination.
#[derive(Clone, Copy)]
struct Form {
    bits: u32,
    /// For `Rn`, `Rm` and `Ra`.
    sources: [Option<VReg>; 3],
}

fn form(bits: u32, sources: &[VReg]) -> Form {
    Form { bits, sources: std::array::from_fn(|index| sources.get(index).copied()) }
}

/// For an instruction that has `Rm` but no `Rn`.
fn form_of_second(bits: u32, second: VReg) -> Form {
    Form { bits, sources: [None, Some(second), None] }
}

impl Isel<'_, '_> {
    pub(crate) fn select(&mut self, value: Value) -> Result<(), String> {
        let inst = &self.func[value];
        let (op, ty, args) = (inst.op, inst.ty, &inst.args[..]);
        let form = match (op, args) {
            (Op::Vector(op, lane), _) => return self.neon(value, op, lane, args),
            (Op::Cmp(_) | Op::Select | Op::And | Op::Or | Op::Xor, _) if self.choose(value) => return Ok(()),
            (Op::IntToFloat | Op::UintToFloat | Op::FloatToInt | Op::FloatToUint | Op::Bitcast, &[x]) => {
                self.conversion(value, x)
            }
            (_, [_, ..]) if let Some(form) = self.float_arithmetic(value) => form,

            (Op::Add, &[x, y]) => self.add(ty, x, y),
            (Op::Sub, &[x, y]) => self.subtract(ty, x, y),
            (Op::Neg, &[x]) => self.negate(ty, x),
            (Op::Mul, &[x, y]) => self.multiply(ty, x, y),
            (Op::Div | Op::UDiv | Op::Rem | Op::URem, &[x, y]) => self.divide(op, ty, x, y),
            (Op::MulHigh, &[x, y]) => self.on_values(forms::SMULH, &[x, y]),
            (Op::UMulHigh, &[x, y]) => self.on_values(forms::UMULH, &[x, y]),
            (Op::PtrAdd, [_, _]) if let Some(form) = self.pointer_add(value) => form,
            (Op::PtrAdd, [_, _]) => return Ok(()),

            (Op::Or, &[x, y]) if self.insert_field(value, x, y) || self.insert_field(value, y, x) => return Ok(()),
            (Op::And | Op::Or | Op::Xor, &[x, y]) => self.logic(value, x, y),
            (Op::Not, &[x]) => self.invert(ty, x),
            (Op::Shl | Op::Shr | Op::Sar, &[x, count]) => self.shift(value, x, count),
            (Op::RotateLeft, &[x, count]) => self.rotate(ty, x, count),
            (Op::SignExtend, &[x]) if self.load_signed(value, x) => return Ok(()),
            (Op::SignExtend, &[x]) => self.extension(x, true),
            (Op::ZeroExtend, &[x]) => self.extract_field(value).unwrap_or_else(|| self.extension(x, false)),
            (Op::TrailingZeros | Op::LowestBit | Op::BitLen | Op::PopCount, &[x]) => self.count_bits(op, ty, x),
            (Op::BitReverse, &[x]) => self.on_values(forms::RBIT | size(ty), &[x]),
            (Op::ByteSwap, &[x]) => {
                self.on_values([forms::REV16, forms::REV32, forms::REV64][ty.bytes().ilog2() as usize - 1], &[x])
            }
            (Op::GetG, []) => self.goroutine(),
            _ => return self.select_effect(value),
        };
        let to = self.output(value);
        self.define(to, form);
        Ok(())
    }

    /// The operations that are not simply a value computed from registers.
    fn select_effect(&mut self, value: Value) -> Result<(), String> {
        let inst = &self.func[value];
        match (inst.op, &inst.args[..]) {
            (Op::MulWide, &[x, y]) => self.multiply_wide(x, y),
            (op @ (Op::AddCarry | Op::SubBorrow), &[x, y, carry]) => self.with_carry(op, x, y, carry),
            (Op::BoundsCheck { kind, signed }, &[index, limit]) => self.bounds_check(kind, signed, index, limit),
            (Op::PanicIf(sym), &[condition]) => {
                let (branch, tested) = self.branch(condition);
                self.push(Inst::PanicIf(branch, sym), tested.map(Operand::reg_use).as_slice());
            }

            (Op::Load { offset, .. }, &[address]) => {
                let to = self.output(value);
                self.access(Transfer::load(inst.ty), to, Location::At(address, offset));
            }
            (Op::Store { barrier: true, .. }, &[address, _]) if !self.is_on_stack(address) => {
                self.stores_with_barrier(value);
            }
            (Op::Store { offset, .. }, &[address, stored]) => self.store(Location::At(address, offset), stored),
            (Op::Move { ty, barrier } | Op::Zero { ty, barrier }, &[to, ref from @ ..]) => {
                let from = from.first().map(|&from| Location::At(from, 0));
                self.fill(Location::At(to, 0), from, ty, barrier && !self.is_on_stack(to));
            }
            (Op::Atomic(kind), args) => self.atomic(value, kind, args),
            (Op::Prefetch { streaming }, &[address]) => {
                let address = self.reg(address);
                self.push(Inst::Prefetch { streaming }, &[Operand::reg_use(address)]);
            }

            (Op::CallerSp, []) => {
                let to = self.output(value);
                self.frame_address(to, Area::Incoming, -(Arm64::RETURN_SLOT as i32), true);
            }
            (Op::CallerPc, []) => {
                let to = self.output(value);
                self.push(Inst::CallerPc, &[Operand::reg_def(to)]);
            }
            (op, args) => return Err(format!("no instruction for {op:?} with {} operands", args.len())),
        }
        Ok(())
    }

    pub(crate) fn constant(&mut self, to: VReg, ty: Ty, bits: i64) {
        // All integers are one kind, so that equal ones are shared.
        let kind = if ty.is_float() { ty } else { Ty::I64 };
        self.push(Inst::Const(kind, ty.unsigned(bits)), &[Operand::reg_def(to)]);
    }

    /// A register that holds a number.
    fn number(&mut self, bits: i64) -> VReg {
        let to = self.temp(Ty::I64);
        self.constant(to, Ty::I64, bits);
        to
    }

    fn goroutine(&self) -> Form {
        form(forms::MOV | GOROUTINE.0 << FIELDS[2], &[])
    }

    /// A register that holds an integer, for a field in which 31 is the zero register.
    fn source(&mut self, value: Value) -> VReg {
        if self.func.as_const(value) == Some(0) && !self.ty(value).is_float() { ZERO } else { self.reg(value) }
    }

    fn on_values(&mut self, bits: u32, values: &[Value]) -> Form {
        Form { bits, sources: std::array::from_fn(|index| values.get(index).map(|&value| self.source(value))) }
    }

    fn define(&mut self, to: VReg, form: Form) {
        self.plain(&[Operand::reg_def(to)], form, FlagEffect::Keeps, false);
    }

    /// Puts the result in a new register.
    fn compute(&mut self, ty: Ty, form: Form) -> VReg {
        let to = self.temp(ty);
        self.define(to, form);
        to
    }

    /// For an instruction that changes its destination, which has held `old`.
    fn update(&mut self, to: VReg, old: VReg, form: Form) {
        self.plain(&[Operand::reg_reuse_def(to, 1), Operand::reg_use(old)], form, FlagEffect::Keeps, false);
    }

    fn compare(&mut self, form: Form) {
        self.plain(&[], form, FlagEffect::Compares, false);
    }

    /// `result` is empty, or begins with the operand for `Rd`.
    fn plain(&mut self, result: &[Operand], Form { mut bits, sources }: Form, flags: FlagEffect, reads_flags: bool) {
        let (mut operands, mut fields) = (Operands::from_slice(result), [result.first().map(|_| 0), None, None, None]);
        for (place, source) in (1..).zip(sources) {
            match source {
                Some(ZERO) => bits |= registers::ZERO.0 << FIELDS[place],
                _ => fields[place] = source.map(|reg| add_operand(&mut operands, Operand::reg_use(reg))),
            }
        }
        self.push(Inst::Plain(Plain { bits, fields, flags, reads_flags }), &operands);
    }

    /// The operands of a commutative operation, with a constant last.
    fn constant_last(&self, x: Value, y: Value) -> (Value, Value) {
        if self.func.as_const(x).is_some() { (y, x) } else { (x, y) }
    }

    /// The first operand and the constant of an operation that may as well be done here.
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, i64)> {
        let inst = &self.func[value];
        let &[x, y] = &inst.args[..] else { return None };
        Some((x, self.func.as_const(y).filter(|_| inst.op == op && self.is_open(value))?))
    }
}
