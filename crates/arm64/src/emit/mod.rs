//! Writes the code of instructions whose registers have been allocated.

mod access;
mod atomic;
mod fill;
mod frame;
mod stub;

use std::ops::{Deref, DerefMut};

use codegen::{Assembler, Base, Label, Mem};
use goobj::{RelocKind, SymRef};
use ir::Ty;
use regalloc2::{Allocation, PRegSet};

pub(crate) use self::access::Pairing;
pub(crate) use self::stub::Stub;
use crate::Arm64;
use crate::inst::{Inst, Plain};
use crate::isa::{self, Branch, DOUBLE, Extend, FIELDS, Transfer, WIDE, forms, immediate};
use crate::registers::{LINK, Reg, SCRATCH, STACK, ZERO};

/// A float whose bits take more instructions than this is loaded from memory.
const MAX_FLOAT_STEPS: usize = 2;

pub(crate) struct Emitter<'s, 'a>(pub &'s mut Assembler<'a, Arm64>);

impl<'a> Deref for Emitter<'_, 'a> {
    type Target = Assembler<'a, Arm64>;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl DerefMut for Emitter<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.0
    }
}

fn register(operands: &[Allocation], index: u8) -> Reg {
    operands[usize::from(index)].into()
}

impl Emitter<'_, '_> {
    pub(crate) fn inst(&mut self, inst: &Inst, operands: &[Allocation], live_floats: PRegSet) {
        let first = || register(operands, 0);
        match *inst {
            Inst::Plain(Plain { bits, fields, .. }) => {
                let placed =
                    fields.into_iter().zip(FIELDS).filter_map(|(index, at)| Some(register(operands, index?).0 << at));
                self.word(placed.fold(bits, |word, field| word | field));
            }
            Inst::Const(ty, bits) if ty.is_float() => self.float_constant(first(), ty, bits),
            Inst::Const(_, bits) => self.constant(first(), bits),
            Inst::SymbolAddress(sym, offset) => {
                let symbol = self.refer_to(sym);
                self.symbol_address(first(), symbol, offset);
            }
            Inst::FrameAddress { area, offset, .. } => self.add_offset(first(), STACK, self.offset_of(area) + offset),
            Inst::CallerPc if self.has_frame() => self.transfer(Transfer::load(Ty::I64), first(), STACK, 0),
            Inst::CallerPc => self.copy_register(first(), LINK, Ty::I64),
            Inst::Access(ref access) => {
                let reg = access.value.map_or(ZERO, |index| register(operands, index));
                self.access(access.transfer, reg, access.mem.map(|index| register(operands, index)), access.extend);
            }
            Inst::Fill(ref fill) => self.fill(fill, operands),
            Inst::Prefetch { streaming } => {
                self.op(if streaming { forms::PREFETCH_STREAM } else { forms::PREFETCH }, &[Reg(0), first()]);
            }
            Inst::Atomic { kind, shift } => self.atomic(kind, shift, operands),
            Inst::BoundsCheck { kind, signed, index, limit } => {
                self.bounds_check(kind, signed, [index, limit], operands)
            }
            Inst::PanicIf(branch, sym) => {
                let stub = self.stub(Stub::Panic(sym));
                self.branch_on(branch, operands, stub);
            }
            Inst::Barrier(ref shaded) => self.barrier(shaded, operands, live_floats),
            Inst::EndBarrier => self.set_unpreemptible(false),
            Inst::Vectors(_) => {}
        }
    }

    pub(crate) fn word(&mut self, word: u32) {
        self.bytes.extend(word.to_le_bytes());
    }

    /// The registers are in the order of [`FIELDS`].
    fn op(&mut self, bits: u32, registers: &[Reg]) {
        self.word(isa::with_registers(bits, registers));
    }

    /// Makes the next instruction, or the next two, refer to a symbol.
    fn link_next(&mut self, kind: RelocKind, symbol: Option<SymRef>, addend: i32) {
        let offset = self.bytes.len();
        self.relocate(offset, kind, symbol, addend.into());
    }

    pub(crate) fn copy_register(&mut self, to: Reg, from: Reg, ty: Ty) {
        match ty {
            Ty::V128 => self.op(forms::VORR, &[to, from, from]),
            Ty::F32 | Ty::F64 => self.op(forms::FMOV | DOUBLE, &[to, from]),
            _ => self.op(forms::MOV, &[to, ZERO, from]),
        }
    }

    fn constant(&mut self, to: Reg, bits: u64) {
        immediate::sequence(bits).into_iter().for_each(|word| self.op(word, &[to]));
    }

    fn float_constant(&mut self, to: Reg, ty: Ty, bits: u64) {
        let (number, size) = match ty {
            Ty::F32 => (f32::from_bits(bits as u32).into(), 0),
            _ => (f64::from_bits(bits), WIDE | DOUBLE),
        };
        if bits == 0 {
            self.op(forms::VMOVI, &[to]);
        } else if let Some(fields) = immediate::float(number) {
            self.op(forms::FMOV_SMALL | (size & DOUBLE) | fields, &[to]);
        } else if immediate::sequence(bits).len() <= MAX_FLOAT_STEPS {
            self.constant(SCRATCH, bits);
            self.op(forms::FMOV_FROM_INTEGER | size, &[to, SCRATCH]);
        } else {
            let data = Mem::at(Base::Symbol(codegen::constant_data(bits.to_le_bytes().into())), 0);
            self.access(Transfer::load(ty), to, data, Extend::Whole);
        }
    }

    fn symbol_address(&mut self, to: Reg, symbol: SymRef, offset: i32) {
        self.link_next(RelocKind::PageAndAdd, Some(symbol), offset);
        self.op(forms::ADRP, &[to]);
        self.op(forms::with_immediate(forms::ADD | WIDE), &[to, to]);
    }

    /// Either may be the stack pointer. If the offset takes more than one instruction, `to` holds part of the work, and
    /// must be neither the stack pointer nor `from`.
    fn add_offset(&mut self, to: Reg, from: Reg, offset: i32) {
        let (bits, size) = (if offset < 0 { forms::SUB } else { forms::ADD } | WIDE, i64::from(offset).abs());
        let parts = immediate::arithmetic(size & !0xfff).zip(immediate::arithmetic(size & 0xfff));
        match (immediate::arithmetic(size), parts) {
            (Some(fields), _) => self.op(forms::with_immediate(bits) | fields, &[to, from]),
            (_, Some((high, low))) => {
                self.op(forms::with_immediate(bits) | high, &[to, from]);
                self.op(forms::with_immediate(bits) | low, &[to, to]);
            }
            _ => {
                self.constant(to, size as u64);
                self.op(bits | forms::EXTENDED | forms::WHOLE, &[to, from, to]);
            }
        }
    }

    /// The operands are the register that the branch tests, if it tests one.
    pub(crate) fn branch_on(&mut self, branch: Branch, operands: &[Allocation], to: Label) {
        self.branch(Some(operands.first().map_or(branch, |&tested| branch.testing(tested.into()))), to);
    }

    pub(crate) fn table_jump(&mut self, operands: &[Allocation], targets: Vec<Label>) {
        let table = self.jump_table(targets);
        self.symbol_address(SCRATCH, table, 0);
        self.op(Transfer::load(Ty::I64).indexed(Extend::Whole, true), &[SCRATCH, SCRATCH, register(operands, 0)]);
        self.op(forms::BR, &[Reg(0), SCRATCH]);
    }
}
