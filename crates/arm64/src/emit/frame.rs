//! The stack check, the prologue and epilogue, and calls.
//!
//! A signal can come at any instruction, and the runtime then takes the return address from the link register if the
//! stack pointer is where it was at entry, and otherwise from the word that it points at. So the two change together.

use codegen::mir::CallTarget;
use codegen::{Label, StackCheck};
use goobj::{RelocKind, SymRef};
use ir::{Sym, Ty};
use regalloc2::Allocation;

use super::{Emitter, Stub, register};
use crate::isa::{Branch, Cc, Transfer, WIDE, Writeback, forms, immediate};
use crate::registers::{
    CALLER_LINK, CONTEXT, FRAME_POINTER, GOROUTINE, LINK, Reg, SCRATCH, SECOND_SCRATCH, STACK, ZERO,
};

/// Where the frame pointer is saved, from the stack pointer.
const SAVED_FRAME_POINTER: i32 = -8;
/// A frame with room for the return address, and for the frame pointer that the caller has saved.
pub(super) const EMPTY_FRAME: i32 = 16;
/// The furthest that a store can move the stack pointer down, and a load up.
const MAX_PUSH: i32 = 256;
const MAX_POP: i32 = 240;

impl Emitter<'_, '_> {
    pub(crate) fn prologue(&mut self) {
        let frame = self.frame;
        if frame.check != StackCheck::None {
            frame.hook.into_iter().for_each(|hook| self.call_hook(hook));
            self.stack_check();
        }
        if frame.exists {
            self.push_frame(frame.depth() as i32);
        }
    }

    pub(crate) fn epilogue(&mut self) {
        if self.has_frame() {
            self.pop_frame(self.frame.depth() as i32);
        }
        self.word(forms::RET);
    }

    /// A preemption between the comparison and the call of `morestack` would clear the request that the comparison
    /// saw, and the stack would be doubled for nothing.
    fn stack_check(&mut self) {
        let (entry, excess) = (self.new_label(), self.frame.excess());
        let restart = self.restart.unwrap_or(entry);
        let grow = self.stub(Stub::GrowStack { entry: restart });
        let from_stack = WIDE | forms::EXTENDED | forms::WHOLE;
        self.bind(entry);
        self.set_unpreemptible(true);
        self.transfer(Transfer::load(Ty::I64), SCRATCH, GOROUTINE, self.frame.check.guard());
        if self.frame.is_huge() {
            self.constant(SECOND_SCRATCH, excess.into());
            self.op(forms::SUBS | from_stack, &[SECOND_SCRATCH, STACK, SECOND_SCRATCH]);
            self.branch(Some(Branch::on(Cc::LO)), grow);
        } else if excess > 0 {
            self.add_offset(SECOND_SCRATCH, STACK, -(excess as i32));
        }
        match excess {
            0 => self.op(forms::CMP | from_stack, &[ZERO, STACK, SCRATCH]),
            _ => self.op(forms::CMP | WIDE, &[ZERO, SECOND_SCRATCH, SCRATCH]),
        }
        self.branch(Some(Branch::on(Cc::LS)), grow);
        self.set_unpreemptible(false);
    }

    fn call_hook(&mut self, hook: Sym) {
        self.with_arguments_saved(|asm| {
            let (mut this, size) = (Emitter(asm), 2 * EMPTY_FRAME);
            this.push_frame(size);
            this.transfer(Transfer::store(Ty::I64), CONTEXT.into(), STACK, 8);
            this.call(CallTarget::Symbol(hook), &[]);
            this.transfer(Transfer::load(Ty::I64), CONTEXT.into(), STACK, 8);
            this.pop_frame(size);
        });
    }

    pub(super) fn more_stack(&mut self, entry: Label) {
        self.set_depth(0);
        let remedy = self.frame.check.remedy();
        self.with_arguments_saved(|asm| {
            let mut this = Emitter(asm);
            this.copy_register(CALLER_LINK, LINK, Ty::I64);
            this.call_symbol(remedy);
        });
        self.branch(None, entry);
    }

    /// Code before a frame larger than [`MAX_PUSH`] must be preemptible, as the code after it is.
    pub(super) fn push_frame(&mut self, size: i32) {
        let store = Transfer::store(Ty::I64);
        if size <= MAX_PUSH {
            self.op(store.unscaled(-size, Writeback::Before), &[LINK, STACK]);
            self.grow_stack(size);
            self.transfer(store, FRAME_POINTER, STACK, SAVED_FRAME_POINTER);
        } else {
            // A preemption would build its own frame over these two words.
            self.set_unpreemptible(true);
            self.add_offset(SCRATCH, STACK, -size);
            self.transfer(store, FRAME_POINTER, SCRATCH, SAVED_FRAME_POINTER);
            self.transfer(store, LINK, SCRATCH, 0);
            self.add_offset(STACK, SCRATCH, 0);
            self.grow_stack(size);
            self.set_unpreemptible(false);
        }
        self.add_offset(FRAME_POINTER, STACK, SAVED_FRAME_POINTER);
    }

    pub(super) fn pop_frame(&mut self, size: i32) {
        let load = Transfer::load(Ty::I64);
        self.transfer(load, FRAME_POINTER, STACK, SAVED_FRAME_POINTER);
        if size <= MAX_POP {
            self.op(load.unscaled(size, Writeback::After), &[LINK, STACK]);
        } else if immediate::arithmetic(size.into()).is_some() {
            self.transfer(load, LINK, STACK, 0);
            self.add_offset(STACK, STACK, size);
        } else {
            self.transfer(load, LINK, STACK, 0);
            self.add_offset(SCRATCH, STACK, size);
            self.add_offset(STACK, SCRATCH, 0);
        }
        self.grow_stack(-size);
    }

    pub(crate) fn call(&mut self, target: CallTarget, operands: &[Allocation]) {
        let code = match target {
            CallTarget::Symbol(sym) => {
                let symbol = self.refer_to(sym);
                return self.call_symbol(symbol);
            }
            CallTarget::Closure => {
                self.transfer(Transfer::load(Ty::I64), SCRATCH, CONTEXT.into(), 0);
                SCRATCH
            }
            CallTarget::Register => register(operands, 0),
        };
        self.link_next(RelocKind::CallIndirect, None, 0);
        self.op(forms::BLR, &[Reg(0), code]);
    }

    pub(super) fn call_symbol(&mut self, symbol: SymRef) {
        self.link_next(RelocKind::BranchAndLink, Some(symbol), 0);
        self.word(forms::BL);
    }
}
