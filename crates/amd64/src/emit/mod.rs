//! Writes the code of instructions whose registers have been allocated.

pub(crate) mod branch;
mod encode;
mod fill;
mod frame;
mod stub;

use std::ops::{Deref, DerefMut};

use codegen::{Assembler, Base, Label, Mem};
use iced_x86::{Mnemonic, Register};
use ir::Ty;
use regalloc2::{Allocation, PReg, PRegSet};
use smallvec::SmallVec;

pub(crate) use self::encode::Encoder;
use self::encode::Place::{Imm, Reg};
use self::encode::{Address, Place, sized};
pub(crate) use self::stub::Stub;
use crate::Amd64;
use crate::inst::{Arg, Cc, Inst, Plain, Size};
use crate::registers::{AX, DX};

const GOROUTINE: Register = Register::R14;
const ZERO: Register = Register::XMM15;
const LOCK_PREFIX: u8 = 0xf0;

pub(crate) struct Emitter<'s, 'a>(pub &'s mut Assembler<'a, Amd64>);

impl<'a> Deref for Emitter<'_, 'a> {
    type Target = Assembler<'a, Amd64>;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl DerefMut for Emitter<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.0
    }
}

/// It writes a register of [`Size::widened`], and so extends with zeros.
pub(crate) fn load_mnemonic(ty: Ty) -> Mnemonic {
    if ty.bytes() < 4 { Mnemonic::Movzx } else { store_mnemonic(ty) }
}

pub(crate) fn store_mnemonic(ty: Ty) -> Mnemonic {
    match ty {
        Ty::F32 => Mnemonic::Movss,
        Ty::F64 => Mnemonic::Movsd,
        Ty::V128 => Mnemonic::Movdqu,
        Ty::V256 => Mnemonic::Vmovdqu,
        _ => Mnemonic::Mov,
    }
}

/// The register of an operand that cannot be in memory.
fn register(operand: Allocation, size: Size) -> Register {
    operand.as_reg().map_or(Register::None, |reg| sized(reg, size))
}

fn on_stack(offset: i32, size: Size) -> Place {
    Place::Mem(Address::at(Register::RSP, offset), size)
}

impl Emitter<'_, '_> {
    pub(crate) fn inst(&mut self, inst: &Inst, operands: &[Allocation], live_floats: PRegSet) {
        let reg = |index: usize, size: Size| Reg(register(operands[index], size));
        match *inst {
            Inst::Plain(ref plain) => {
                let places = self.places(plain, operands);
                self.bytes.extend(plain.locked.then_some(LOCK_PREFIX));
                self.encode(plain.mnemonic, &places);
            }
            Inst::Const { bits: 0, keep_flags: false } => {
                self.encode(Mnemonic::Xor, &[reg(0, Size::D), reg(0, Size::D)])
            }
            Inst::Const { bits, .. } => {
                let size = if u32::try_from(bits).is_ok() { Size::D } else { Size::Q };
                self.encode(Mnemonic::Mov, &[reg(0, size), Imm(bits)]);
            }
            Inst::Add { size, imm } => self.add(size, imm, operands),
            Inst::CarryIn => self.encode(Mnemonic::Bt, &[reg(0, Size::D), Imm(0)]),
            Inst::CarryOut => {
                self.encode(Cc::Below.set(), &[reg(0, Size::B)]);
                self.encode(Mnemonic::Movzx, &[reg(0, Size::D), reg(0, Size::B)]);
            }
            Inst::SelectFloat(cc) => {
                let done = self.new_label();
                self.branch_if(cc.negated(), done);
                self.encode(Mnemonic::Movaps, &[reg(0, Size::X), reg(2, Size::X)]);
                self.bind(done);
            }
            Inst::Divide { size, signed, guarded } => self.divide(reg(0, size), size, signed, guarded),
            Inst::FetchUpdate { mnemonic, size, mem } => {
                let (memory, retry) = (Place::Mem(self.address(mem, operands), size), self.new_label());
                self.encode(Mnemonic::Mov, &[reg(0, size), memory]);
                self.bind(retry);
                self.encode(Mnemonic::Mov, &[reg(1, Size::Q), reg(0, Size::Q)]);
                self.encode(mnemonic, &[reg(1, Size::Q), reg(2, Size::Q)]);
                self.bytes.push(LOCK_PREFIX);
                self.encode(Mnemonic::Cmpxchg, &[memory, reg(1, size)]);
                self.branch_if(Cc::Ne, retry);
            }
            Inst::Fill(ref fill) => self.fill(fill, operands),
            Inst::BoundsCheck { ref compare, swapped, kind, signed } => {
                let places = self.places(compare, operands);
                self.bounds_check([places[0], places[1]], swapped, kind, signed);
            }
            Inst::PanicIf(cc, sym) => {
                let stub = self.stub(Stub::Panic(sym));
                self.branch_if(cc, stub);
            }
            Inst::Barrier(ref shaded) => self.barrier(shaded, operands, live_floats),
            Inst::EndBarrier => self.set_unpreemptible(false),
            Inst::LeaveVectors(Ty::V256) => self.encode(Mnemonic::Vzeroupper, &[]),
            Inst::EnterVectors(_) | Inst::LeaveVectors(_) => {}
        }
    }

    pub(crate) fn copy_register(&mut self, to: PReg, from: PReg, ty: Ty) {
        let mnemonic = if ty.is_float() || ty == Ty::V128 { Mnemonic::Movaps } else { store_mnemonic(ty) };
        self.encode(mnemonic, &[to, from].map(|reg| Reg(sized(reg, Size::of(ty)))));
    }

    pub(crate) fn reload(&mut self, to: PReg, ty: Ty, offset: i32) {
        self.encode(load_mnemonic(ty), &[Reg(sized(to, Size::widened(ty))), on_stack(offset, Size::of(ty))]);
    }

    pub(crate) fn spill(&mut self, from: PReg, ty: Ty, offset: i32) {
        self.encode(store_mnemonic(ty), &[on_stack(offset, Size::of(ty)), Reg(sized(from, Size::of(ty)))]);
    }

    pub(crate) fn nil_check(&mut self, address: PReg) {
        let byte = Place::Mem(Address::at(sized(address, Size::Q), 0), Size::B);
        self.encode(Mnemonic::Test, &[byte, Reg(Register::AL)]);
    }

    pub(crate) fn branch_if(&mut self, cc: Cc, to: Label) {
        match cc {
            Cc::FloatEq => {
                let unordered = self.new_label();
                self.branch(Some(Cc::Parity), unordered);
                self.branch(Some(Cc::Eq), to);
                self.bind(unordered);
            }
            Cc::FloatNe => [Cc::Ne, Cc::Parity].into_iter().for_each(|cc| self.branch(Some(cc), to)),
            _ => self.branch(Some(cc), to),
        }
    }

    pub(crate) fn table_jump(&mut self, operands: &[Allocation], targets: Vec<Label>) {
        let mut table = Address::of(self.jump_table(targets));
        if self.target.position_independent {
            let scratch = register(operands[1], Size::Q);
            self.encode(Mnemonic::Lea, &[Reg(scratch), Place::Mem(table, Size::Q)]);
            table = Address::at(scratch, 0);
        }
        self.encode(Mnemonic::Jmp, &[Place::Mem(table.indexed(register(operands[0], Size::Q), 8), Size::Q)]);
    }

    pub(crate) fn trap(&mut self) {
        self.encode(Mnemonic::Int3, &[]);
    }

    fn places(&mut self, plain: &Plain, operands: &[Allocation]) -> SmallVec<[Place; 4]> {
        let place = |&arg: &Arg| match arg {
            Arg::None => None,
            Arg::Operand(index, size) => Some(self.place(operands[usize::from(index)], size)),
            Arg::Mem(size) => plain.mem.map(|mem| Place::Mem(self.address(mem, operands), size)),
            Arg::Imm => Some(Imm(plain.imm)),
            Arg::Zero => Some(Reg(ZERO)),
        };
        plain.args.iter().map_while(place).collect()
    }

    fn place(&self, operand: Allocation, size: Size) -> Place {
        operand
            .as_stack()
            .map_or_else(|| Reg(register(operand, size)), |slot| on_stack(self.offset_of_spill(slot), size))
    }

    fn address(&mut self, mem: Mem<u8>, operands: &[Allocation]) -> Address {
        let mem = mem.map(|index| register(operands[usize::from(index)], Size::Q));
        let base = match mem.base {
            Base::Reg(base) => Address::at(base, 0),
            Base::Frame(area) => Address::at(Register::RSP, self.offset_of(area)),
            Base::Symbol(sym) => Address::of(self.refer_to(sym)),
            Base::Goroutine => Address::at(GOROUTINE, 0),
        };
        mem.index.map_or(base, |(index, scale)| base.indexed(index, scale)).plus(mem.disp)
    }

    fn add(&mut self, size: Size, imm: Option<i32>, operands: &[Allocation]) {
        let (to, x) = (Reg(register(operands[0], size)), Reg(register(operands[1], size)));
        let base = Address::at(register(operands[1], Size::Q), 0);
        let y = imm.map_or_else(|| self.place(operands[2], size), |imm| Imm(imm.into()));
        match y {
            Imm(1) if operands[0] == operands[1] => self.encode(Mnemonic::Inc, &[to]),
            Imm(-1) if operands[0] == operands[1] => self.encode(Mnemonic::Dec, &[to]),
            _ if operands[0] == operands[1] => self.encode(Mnemonic::Add, &[to, y]),
            Imm(imm) => self.encode(Mnemonic::Lea, &[to, Place::Mem(base.plus(imm as i32), size)]),
            Reg(_) if operands[0] == operands[2] => self.encode(Mnemonic::Add, &[to, x]),
            Reg(_) => {
                self.encode(Mnemonic::Lea, &[to, Place::Mem(base.indexed(register(operands[2], Size::Q), 1), size)])
            }
            Place::Mem(..) => {
                self.encode(Mnemonic::Mov, &[to, y]);
                self.encode(Mnemonic::Add, &[to, x]);
            }
        }
    }

    fn divide(&mut self, divisor: Place, size: Size, signed: bool, guarded: bool) {
        let done = self.new_label();
        if guarded {
            let stub = self.stub(Stub::DivideByMinusOne { size, resume: done });
            self.encode(Mnemonic::Cmp, &[divisor, Imm(-1)]);
            self.branch_if(Cc::Eq, stub);
        }
        if signed {
            self.encode(if size == Size::Q { Mnemonic::Cqo } else { Mnemonic::Cdq }, &[]);
        } else {
            self.clear(DX);
        }
        self.encode(if signed { Mnemonic::Idiv } else { Mnemonic::Div }, &[divisor]);
        self.bind(done);
    }

    fn divide_by_minus_one(&mut self, size: Size) {
        self.encode(Mnemonic::Neg, &[Reg(sized(AX, size))]);
        self.clear(DX);
    }

    fn clear(&mut self, reg: PReg) {
        self.encode(Mnemonic::Xor, &[Reg(sized(reg, Size::D)); 2]);
    }
}
