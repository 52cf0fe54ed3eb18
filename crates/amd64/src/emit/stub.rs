//! The rare paths that are placed after a function's blocks, and the tests that lead to them.

use codegen::barrier::{self, Overwrite, Shaded, Step};
use codegen::{Label, Reported};
use goobj::SymRef;
use iced_x86::{Mnemonic, Register};
use ir::{Bounds, Sym};
use regalloc2::{Allocation, PRegSet};

use super::Place::{Imm, Reg};
use super::{Address, Emitter, Place, on_stack, register, sized};
use crate::inst::{Cc, Size};

pub enum Stub {
    GrowStack { entry: Label },
    DivideByMinusOne { size: Size, resume: Label },
    Panic(Sym),
    Bounds { kind: Bounds, signed: bool, index: Place, limit: Place },
    Barrier { shaded: Vec<Overwrite<u8>>, operands: Vec<Allocation>, live_floats: PRegSet, resume: Label },
}

impl Emitter<'_, '_> {
    pub(super) fn bounds_check(&mut self, [x, y]: [Place; 2], swapped: bool, kind: Bounds, signed: bool) {
        let fails = if kind == Bounds::Index { Cc::AboveEq } else { Cc::Above };
        let (index, limit, fails) = if swapped { (y, x, fails.swapped()) } else { (x, y, fails) };
        if let (Reg(_), Imm(0)) = (x, y) {
            self.encode(Mnemonic::Test, &[x, x])
        } else {
            self.encode(Mnemonic::Cmp, &[x, y])
        }
        let stub = self.stub(Stub::Bounds { kind, signed, index, limit });
        self.branch_if(fails, stub);
    }

    pub(super) fn barrier(&mut self, shaded: &[Overwrite<u8>], operands: &[Allocation], live_floats: PRegSet) {
        let resume = self.new_label();
        let stub =
            self.stub(Stub::Barrier { shaded: shaded.to_vec(), operands: operands.to_vec(), live_floats, resume });
        self.set_unpreemptible(true);
        self.encode(Mnemonic::Cmp, &[Place::Mem(Address::of(barrier::flag()), Size::D), Imm(0)]);
        self.branch_if(Cc::Ne, stub);
        self.bind(resume);
    }

    pub(crate) fn emit_stub(&mut self, stub: Stub) {
        match stub {
            Stub::GrowStack { entry } => self.more_stack(entry),
            Stub::DivideByMinusOne { size, resume } => {
                self.divide_by_minus_one(size);
                self.branch(None, resume);
            }
            Stub::Panic(sym) => {
                let symbol = self.refer_to(sym);
                self.panic(symbol);
            }
            Stub::Bounds { kind, signed, index, limit } => self.report_bounds(kind, signed, index, limit),
            Stub::Barrier { shaded, operands, live_floats, resume } => {
                self.set_unpreemptible(true);
                self.shade(&shaded, &operands, live_floats);
                self.branch(None, resume);
                self.set_unpreemptible(false);
            }
        }
    }

    fn panic(&mut self, function: SymRef) {
        if !self.has_frame() {
            self.push_frame_pointer();
        }
        self.use_panic_map();
        self.call_symbol(function);
        // The return address must describe this frame.
        self.trap();
    }

    /// `runtime.panicBounds` finds each number in a register, or in the table if it is small.
    fn report_bounds(&mut self, kind: Bounds, signed: bool, index: Place, limit: Place) {
        // The limit first: it may be in memory, at an address that depends on any register.
        let limit = self.reportable(limit, index);
        let index = self.reportable(index, limit);
        let [index, limit] = [index, limit].map(|number| match number {
            Reg(reg) => Reported::Register(reg as u8 - Register::RAX as u8),
            Imm(small) => Reported::Constant(small as u8),
            Place::Mem(..) => unreachable!("it has been moved to a register"),
        });
        let function = self.describe_bounds(kind, signed, index, limit);
        self.panic(function);
    }

    /// Unless it is a register or a small constant, moves a number to a register that `other` is not in.
    fn reportable(&mut self, number: Place, other: Place) -> Place {
        if matches!(number, Reg(_) | Imm(0..32)) {
            return number;
        }
        let scratch = Reg(if matches!(other, Reg(Register::RAX)) { Register::RCX } else { Register::RAX });
        self.encode(Mnemonic::Mov, &[scratch, number]);
        scratch
    }

    fn shade(&mut self, shaded: &[Overwrite<u8>], operands: &[Allocation], live_floats: PRegSet) {
        let is_frameless = !self.has_frame();
        if is_frameless {
            self.push_frame_pointer();
        }
        let saved = || {
            live_floats
                .into_iter()
                .zip((0..).step_by(8))
                .map(|(reg, offset)| (Reg(sized(reg, Size::Q)), on_stack(offset, Size::Q)))
        };
        let room = live_floats.len() as i32 * 8;
        self.lower_stack(room);
        saved().for_each(|(reg, place)| self.encode(Mnemonic::Movsd, &[place, reg]));
        for step in barrier::steps(self.func, shaded) {
            match step {
                Step::Record(Overwrite { word, new }) => {
                    self.fetch(Register::R12, Shaded::Word(word), operands);
                    match new {
                        Some(new) => self.fetch(Register::R11, new, operands),
                        None => self.encode(Mnemonic::Xor, &[Reg(Register::R11D); 2]),
                    }
                    self.call_symbol(barrier::recorder());
                }
                Step::Reserve(reserver) => self.call_symbol(reserver),
                Step::Put(pointer, offset) => {
                    let place = Place::Mem(Address::at(Register::R11, offset), Size::Q);
                    self.fetch(Register::R12, pointer, operands);
                    self.encode(Mnemonic::Mov, &[place, Reg(Register::R12)]);
                }
            }
        }
        saved().for_each(|(reg, place)| self.encode(Mnemonic::Movsd, &[reg, place]));
        self.lower_stack(-room);
        if is_frameless {
            self.pop_frame_pointer();
        }
    }

    fn fetch(&mut self, to: Register, pointer: Shaded<u8>, operands: &[Allocation]) {
        let from = match pointer {
            Shaded::Value(operand) => Reg(register(operands[usize::from(operand)], Size::Q)),
            Shaded::Word(mem) => Place::Mem(self.address(mem, operands), Size::Q),
        };
        self.encode(Mnemonic::Mov, &[Reg(to), from]);
    }
}
