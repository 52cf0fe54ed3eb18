//! Atomic operations, in the very sequences that gc uses: every load acquires, and every store releases.
//!
//! One that both reads and writes is an instruction of LSE. Unless `GOARM64` promises that, the runtime is asked first,
//! and a stub does the same with a loop of exclusive accesses.

use codegen::Label;
use goobj::SymRef;
use ir::{Atomic, Ty};
use regalloc2::Allocation;
use smallvec::SmallVec;

use super::{Emitter, Stub};
use crate::LSE_FLAG;
use crate::isa::{Branch, Cc, Transfer, WIDE, forms};
use crate::registers::{Reg, SCRATCH, SECOND_SCRATCH, ZERO};

/// An operation that reads and writes.
#[derive(Clone, Copy)]
pub struct Update {
    kind: Atomic,
    shift: u32,
    address: Reg,
    /// For a compare-and-swap, what it expects and what it stores. Otherwise the operand, and where the old value goes.
    registers: [Reg; 2],
}

impl Update {
    fn access(self, form: u32) -> u32 {
        form | self.shift << 30
    }

    fn arithmetic(self, form: u32) -> u32 {
        if self.shift == 3 { form | WIDE } else { form }
    }
}

impl Emitter<'_, '_> {
    pub(super) fn atomic(&mut self, kind: Atomic, shift: u32, operands: &[Allocation]) {
        match (kind, &SmallVec::<[Reg; 3]>::from_iter(operands.iter().map(|&operand| operand.into()))[..]) {
            (Atomic::Load, &[address, to]) => self.op(forms::LDAR | shift << 30, &[to, address]),
            (Atomic::Store, &[address, from]) => self.op(forms::STLR | shift << 30, &[from, address]),
            (_, &[address, first, second]) => self.update(Update { kind, shift, address, registers: [first, second] }),
            _ => self.word(forms::DMB_STORES),
        }
    }

    fn update(&mut self, update: Update) {
        let resume = self.new_label();
        if !self.target.has_lse {
            let stub = self.stub(Stub::Exclusive { update, resume });
            self.access_symbol(Transfer::load(Ty::I8), SCRATCH, SymRef::data(LSE_FLAG), 0);
            self.branch(Some(Branch::if_zero(0).testing(SCRATCH)), stub);
        }
        let Update { address, registers: [operand, old], .. } = update;
        match update.kind {
            Atomic::CompareAndSwap => {
                let [expected, new] = update.registers;
                self.copy_register(SECOND_SCRATCH, expected, Ty::I64);
                self.op(update.access(forms::CASAL), &[new, address, SECOND_SCRATCH]);
                self.op(update.arithmetic(forms::CMP), &[ZERO, SECOND_SCRATCH, expected]);
            }
            Atomic::And => {
                self.op(forms::MVN | WIDE, &[SECOND_SCRATCH, ZERO, operand]);
                self.op(update.access(forms::LDCLRAL), &[old, address, SECOND_SCRATCH]);
            }
            Atomic::Or => self.op(update.access(forms::LDSETAL), &[old, address, operand]),
            Atomic::Add => self.op(update.access(forms::LDADDAL), &[old, address, operand]),
            _ => self.op(update.access(forms::SWPAL), &[old, address, operand]),
        }
        self.bind(resume);
    }

    pub(super) fn update_exclusively(&mut self, update: Update, resume: Label) {
        let (Update { kind, address, registers: [operand, second], .. }, retry) = (update, self.new_label());
        let old = if kind == Atomic::CompareAndSwap { SECOND_SCRATCH } else { second };
        self.bind(retry);
        self.op(update.access(forms::LDAXR), &[old, address]);
        let new = match kind {
            Atomic::CompareAndSwap => {
                self.op(update.arithmetic(forms::CMP), &[ZERO, old, operand]);
                self.branch(Some(Branch::on(Cc::NE)), resume);
                second
            }
            Atomic::Swap => operand,
            _ => {
                let form = match kind {
                    Atomic::And => forms::AND,
                    Atomic::Or => forms::ORR,
                    _ => forms::ADD,
                };
                self.op(update.arithmetic(form), &[SECOND_SCRATCH, old, operand]);
                SECOND_SCRATCH
            }
        };
        self.op(update.access(forms::STLXR), &[new, address, SCRATCH]);
        self.branch(Some(Branch::if_zero(0).negated().testing(SCRATCH)), retry);
        self.branch(None, resume);
    }
}
