//! The stack check, the prologue and epilogue, and calls.

use codegen::mir::CallTarget;
use codegen::{Label, StackCheck};
use goobj::{RelocKind, SymRef};
use iced_x86::{Mnemonic, Register};
use ir::Sym;
use regalloc2::Allocation;

use super::Place::{Imm, Reg};
use super::{Address, Emitter, GOROUTINE, Place, Stub, ZERO, register};
use crate::inst::{Cc, Size};

/// Holds no argument.
const SCRATCH: Register = Register::R12;

/// Holds the closure that is being called.
const CONTEXT: Register = Register::RDX;

const CALL: u8 = 0xe8;
const RETURN: u8 = 0xc3;
/// `mov %fs:offset, %r14`, without its offset.
const LOAD_TLS: [u8; 5] = [0x64, 0x4c, 0x8b, 0x34, 0x25];
/// `mov offset(%rip), %r14`, without its offset, and `mov %fs:(%r14), %r14`. The linker rewrites these very bytes.
const LOAD_TLS_OFFSET: [u8; 3] = [0x4c, 0x8b, 0x35];
const LOAD_TLS_INDIRECT: [u8; 4] = [0x64, 0x4d, 0x8b, 0x36];

impl Emitter<'_, '_> {
    pub(crate) fn prologue(&mut self) {
        let frame = self.frame;
        if frame.check != StackCheck::None {
            frame.hook.into_iter().for_each(|hook| self.call_hook(hook));
            self.stack_check();
        }
        if frame.exists {
            self.push_frame_pointer();
            self.lower_stack(frame.size as i32);
        }
    }

    pub(crate) fn epilogue(&mut self) {
        if self.has_frame() {
            self.lower_stack(-(self.frame.size as i32));
            self.pop_frame_pointer();
        }
        self.bytes.push(RETURN);
    }

    /// A preemption between the comparison and the call of `morestack` would clear the request that the comparison
    /// saw, and the stack would be doubled for nothing.
    fn stack_check(&mut self) {
        let (entry, excess) = (self.new_label(), self.frame.excess());
        let restart = self.restart.unwrap_or(entry);
        let grow = self.stub(Stub::GrowStack { entry: restart });
        self.bind(entry);
        self.set_unpreemptible(true);
        if self.frame.is_huge() {
            self.encode(Mnemonic::Mov, &[Reg(SCRATCH), Reg(Register::RSP)]);
            self.encode(Mnemonic::Sub, &[Reg(SCRATCH), Imm(excess.into())]);
            self.branch_if(Cc::Below, grow);
        } else if excess > 0 {
            self.encode(Mnemonic::Lea, &[Reg(SCRATCH), super::on_stack(-(excess as i32), Size::Q)]);
        }
        let guard = self.frame.check.guard();
        let lowest = if excess > 0 { SCRATCH } else { Register::RSP };
        self.encode(Mnemonic::Cmp, &[Reg(lowest), Place::Mem(Address::at(GOROUTINE, guard), Size::Q)]);
        self.branch_if(Cc::BelowEq, grow);
        self.set_unpreemptible(false);
    }

    fn call_hook(&mut self, hook: Sym) {
        self.with_arguments_saved(|asm| {
            let mut this = Emitter(asm);
            this.encode(Mnemonic::Push, &[Reg(CONTEXT)]);
            this.grow_stack(8);
            this.call(CallTarget::Symbol(hook), &[]);
            this.encode(Mnemonic::Pop, &[Reg(CONTEXT)]);
            this.grow_stack(-8);
        });
    }

    pub(super) fn more_stack(&mut self, entry: Label) {
        self.set_depth(0);
        let remedy = self.frame.check.remedy();
        self.with_arguments_saved(|asm| Emitter(asm).call_symbol(remedy));
        self.branch(None, entry);
    }

    pub(super) fn push_frame_pointer(&mut self) {
        self.encode(Mnemonic::Push, &[Reg(Register::RBP)]);
        self.grow_stack(8);
        self.encode(Mnemonic::Mov, &[Reg(Register::RBP), Reg(Register::RSP)]);
    }

    pub(super) fn pop_frame_pointer(&mut self) {
        self.encode(Mnemonic::Pop, &[Reg(Register::RBP)]);
        self.grow_stack(-8);
    }

    /// Or raises it, if `bytes` is negative.
    pub(super) fn lower_stack(&mut self, bytes: i32) {
        if bytes != 0 {
            self.encode(
                if bytes > 0 { Mnemonic::Sub } else { Mnemonic::Add },
                &[Reg(Register::RSP), Imm(bytes.abs().into())],
            );
            self.grow_stack(bytes);
        }
    }

    pub(crate) fn restore_fixed_registers(&mut self) {
        self.encode(Mnemonic::Xorps, &[Reg(ZERO), Reg(ZERO)]);
        if self.target.position_independent {
            self.with_field(&LOAD_TLS_OFFSET, RelocKind::TlsInitialExec, None, -4);
            self.bytes.extend(LOAD_TLS_INDIRECT);
        } else {
            self.with_field(&LOAD_TLS, RelocKind::TlsLocalExec, None, 0);
        }
    }

    pub(crate) fn call(&mut self, target: CallTarget, operands: &[Allocation]) {
        let code = match target {
            CallTarget::Symbol(sym) => {
                let symbol = self.refer_to(sym);
                return self.call_symbol(symbol);
            }
            CallTarget::Closure => Place::Mem(Address::at(CONTEXT, 0), Size::Q),
            CallTarget::Register => Reg(register(operands[0], Size::Q)),
        };
        let start = self.bytes.len();
        self.relocate(start, RelocKind::CallIndirect, None, 0);
        self.encode(Mnemonic::Call, &[code]);
    }

    pub(super) fn call_symbol(&mut self, symbol: SymRef) {
        self.with_field(&[CALL], RelocKind::Call, Some(symbol), 0);
    }

    /// Writes an instruction that ends in four bytes for the linker to fill.
    fn with_field(&mut self, opcode: &[u8], kind: RelocKind, target: Option<SymRef>, addend: i64) {
        self.bytes.extend(opcode);
        let field = self.bytes.len();
        self.relocate(field, kind, target, addend);
        self.bytes.extend([0; 4]);
    }
}
