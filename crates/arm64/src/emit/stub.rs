//! The rare paths that are placed after a function's blocks, and the tests that lead to them.

use codegen::barrier::{self, Overwrite, Shaded, Step};
use codegen::{Label, Reported};
use goobj::SymRef;
use ir::{Bounds, Sym, Ty};
use regalloc2::{Allocation, PRegSet};

use super::atomic::Update;
use super::frame::EMPTY_FRAME;
use super::{Emitter, register};
use crate::inst::Number;
use crate::isa::{Branch, Cc, Extend, Transfer, WIDE, forms, immediate};
use crate::registers::{BARRIER_BUFFER, BARRIER_POINTER, LINK, Reg, SCRATCH, STACK, ZERO};

pub enum Stub {
    GrowStack { entry: Label },
    Panic(Sym),
    Bounds { kind: Bounds, signed: bool, index: Number<Reg>, limit: Number<Reg> },
    Barrier { shaded: Vec<Overwrite<u8>>, operands: Vec<Allocation>, live_floats: PRegSet, resume: Label },
    Exclusive { update: Update, resume: Label },
}

impl Emitter<'_, '_> {
    pub(super) fn bounds_check(
        &mut self,
        kind: Bounds,
        signed: bool,
        numbers: [Number<u8>; 2],
        operands: &[Allocation],
    ) {
        let [index, limit] = numbers.map(|number| match number {
            Number::Reg(operand) => Number::Reg(register(operands, operand)),
            Number::Constant(constant) => Number::Constant(constant),
        });
        let fails = if kind == Bounds::Index { Cc::HS } else { Cc::HI };
        let mut compare = |x: Reg, y: Number<Reg>, cc: Cc| {
            match y {
                Number::Reg(y) => self.op(forms::CMP | WIDE, &[ZERO, x, y]),
                Number::Constant(y) => {
                    let fields = immediate::arithmetic(y).unwrap_or_default();
                    self.op(forms::with_immediate(forms::CMP | WIDE) | fields, &[ZERO, x]);
                }
            }
            Branch::on(cc)
        };
        let branch = match (index, limit) {
            (Number::Constant(0), Number::Reg(limit)) if kind == Bounds::Index => Branch::if_zero(WIDE).testing(limit),
            (Number::Reg(index), _) => compare(index, limit, fails),
            (_, Number::Reg(limit)) => compare(limit, index, fails.swapped()),
            _ => unreachable!("one of the two is in a register"),
        };
        let stub = self.stub(Stub::Bounds { kind, signed, index, limit });
        self.branch(Some(branch), stub);
    }

    pub(super) fn barrier(&mut self, shaded: &[Overwrite<u8>], operands: &[Allocation], live_floats: PRegSet) {
        let resume = self.new_label();
        let stub =
            self.stub(Stub::Barrier { shaded: shaded.to_vec(), operands: operands.to_vec(), live_floats, resume });
        self.set_unpreemptible(true);
        self.access_symbol(Transfer::load(Ty::I32), SCRATCH, barrier::flag(), 0);
        self.branch(Some(Branch::if_zero(0).negated().testing(SCRATCH)), stub);
        self.bind(resume);
    }

    pub(crate) fn emit_stub(&mut self, stub: Stub) {
        match stub {
            Stub::GrowStack { entry } => self.more_stack(entry),
            Stub::Panic(sym) => {
                let symbol = self.refer_to(sym);
                self.panic(symbol);
            }
            Stub::Bounds { kind, signed, index, limit } => {
                let spare = |other: Number<Reg>| Reg(matches!(other, Number::Reg(Reg(0))).into());
                let limit = self.reportable(limit, spare(index));
                let index = self.reportable(index, Reg(matches!(limit, Reported::Register(0)).into()));
                let function = self.describe_bounds(kind, signed, index, limit);
                self.panic(function);
            }
            Stub::Barrier { shaded, operands, live_floats, resume } => {
                self.set_unpreemptible(true);
                self.shade(&shaded, &operands, live_floats);
                self.branch(None, resume);
                self.set_unpreemptible(false);
            }
            Stub::Exclusive { update, resume } => self.update_exclusively(update, resume),
        }
    }

    fn panic(&mut self, function: SymRef) {
        if !self.has_frame() {
            self.push_frame(EMPTY_FRAME);
        }
        self.use_panic_map();
        self.call_symbol(function);
        // The return address must describe this frame.
        self.word(forms::UNDEFINED);
    }

    /// Moves a number to `spare`, unless the runtime can find it where it is.
    fn reportable(&mut self, number: Number<Reg>, spare: Reg) -> Reported {
        match number {
            Number::Reg(Reg(low @ 0..16)) => return Reported::Register(low as u8),
            Number::Constant(small @ 0..32) => return Reported::Constant(small as u8),
            Number::Reg(high) => self.copy_register(spare, high, Ty::I64),
            Number::Constant(large) => self.constant(spare, large as u64),
        }
        Reported::Register(spare.0 as u8)
    }

    /// It builds a frame of its own if it must keep the link register or any floats.
    fn shade(&mut self, shaded: &[Overwrite<u8>], operands: &[Allocation], live_floats: PRegSet) {
        let needs_frame = !self.has_frame() || live_floats.len() > 0;
        let size = EMPTY_FRAME + (live_floats.len() * 8).next_multiple_of(16) as i32;
        if needs_frame {
            if self.has_frame() {
                self.transfer(Transfer::load(Ty::I64), LINK, STACK, 0);
            }
            self.push_frame(size);
        }
        let saved = || live_floats.into_iter().zip((8..).step_by(8));
        saved().for_each(|(reg, offset)| self.transfer(Transfer::store(Ty::F64), reg.into(), STACK, offset));
        for step in barrier::steps(self.func, shaded) {
            match step {
                Step::Record(Overwrite { word, new }) => {
                    self.fetch(BARRIER_POINTER.into(), Shaded::Word(word), operands);
                    match new {
                        Some(new) => self.fetch(BARRIER_BUFFER.into(), new, operands),
                        None => self.constant(BARRIER_BUFFER.into(), 0),
                    }
                    self.call_symbol(barrier::recorder());
                }
                Step::Reserve(reserver) => self.call_symbol(reserver),
                Step::Put(pointer, offset) => {
                    self.fetch(BARRIER_POINTER.into(), pointer, operands);
                    self.transfer(Transfer::store(Ty::I64), BARRIER_POINTER.into(), BARRIER_BUFFER.into(), offset);
                }
            }
        }
        saved().for_each(|(reg, offset)| self.transfer(Transfer::load(Ty::F64), reg.into(), STACK, offset));
        if needs_frame {
            self.pop_frame(size);
        }
    }

    fn fetch(&mut self, to: Reg, pointer: Shaded<u8>, operands: &[Allocation]) {
        match pointer {
            Shaded::Value(operand) => self.copy_register(to, register(operands, operand), Ty::I64),
            Shaded::Word(mem) => {
                self.access(Transfer::load(Ty::I64), to, mem.map(|index| register(operands, index)), Extend::Whole);
            }
        }
    }
}
