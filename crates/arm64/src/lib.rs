//! The AArch64 target: `select` chooses instructions, `polish` shares and orders them, `emit` encodes them. `isa` has
//! their bits, and `text` reads those back.

mod emit;
mod inst;
mod isa;
mod polish;
mod processor;
mod registers;
mod select;
mod text;

use codegen::mir::{Area, CallTarget, Mir};
use codegen::{Assembler, Facts, Label, Location, Registers, Selector};
use ir::{Atomic, Op, Sym, SymKind, Ty, Value};
use regalloc2::{Allocation, PReg, PRegSet, VReg};
use serde::Serialize;
use types::Type;

use crate::emit::{Emitter, Pairing, Stub};
use crate::inst::Inst;
use crate::isa::{Branch, Transfer, forms};
use crate::select::Isel;

/// The runtime's variable that says whether the processor has the atomic instructions of LSE.
pub const LSE_FLAG: &str = "runtime.arm64HasATOMICS";

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Arm64 {
    /// `GOARM64` promises LSE, so that atomics need not ask.
    pub has_lse: bool,
}

impl codegen::Target for Arm64 {
    type Inst = Inst;
    type Cond = Branch;
    type Stub = Stub;
    type Encoder = Pairing;

    const CODE_UNIT: u32 = 4;
    const FUNCTION_ALIGN: u32 = 16;
    const LOOP_ALIGN: u32 = 4;
    const STACK_ALIGN: u32 = 16;
    const RETURN_SLOT: u32 = 8;
    const MAX_SCALE: u8 = 128;

    fn registers(&self) -> &'static Registers {
        &registers::REGISTERS
    }

    fn select(cx: &mut Selector<'_, Self>, value: Value) -> Result<(), String> {
        Isel(cx).select(value)
    }

    fn width(op: Op, ty: Ty) -> u32 {
        match op {
            Op::Cmp(_) | Op::Atomic(Atomic::CompareAndSwap) => 1,
            Op::Atomic(_) => ty.bits(),
            _ => 64,
        }
    }

    /// The linker takes no offset from a symbol of a shared library.
    fn can_be_base(&self, sym: Sym, _: bool) -> bool {
        !matches!(sym.kind(), SymKind::Extern { .. })
    }

    fn condition(cx: &mut Selector<'_, Self>, value: Value) -> (Branch, Option<VReg>) {
        Isel(cx).branch(value)
    }

    fn constant(cx: &mut Selector<'_, Self>, to: VReg, ty: Ty, bits: i64) {
        Isel(cx).constant(to, ty, bits);
    }

    fn symbol_address(cx: &mut Selector<'_, Self>, to: VReg, sym: Sym, offset: i32) {
        Isel(cx).symbol_address(to, sym, offset);
    }

    fn frame_address(cx: &mut Selector<'_, Self>, to: VReg, area: Area, offset: i32) {
        Isel(cx).frame_address(to, area, offset, true);
    }

    fn load(cx: &mut Selector<'_, Self>, to: VReg, ty: Ty, from: Location) {
        Isel(cx).access(Transfer::load(ty), to, from);
    }

    fn store(cx: &mut Selector<'_, Self>, to: Location, value: Value) {
        Isel(cx).store(to, value);
    }

    fn store_register(cx: &mut Selector<'_, Self>, to: Location, from: VReg, ty: Ty) {
        Isel(cx).access(Transfer::store(ty), from, to);
    }

    fn copy(cx: &mut Selector<'_, Self>, to: Location, from: Location, ty: Type) {
        Isel(cx).fill(to, Some(from), ty, false);
    }

    fn zero(cx: &mut Selector<'_, Self>, to: Location, ty: Type) {
        Isel(cx).fill(to, None, ty, false);
    }

    fn polish(mir: &mut Mir<Self>) {
        polish::polish(mir);
    }

    fn facts(inst: &Inst) -> Facts {
        inst.facts()
    }

    fn emit(asm: &mut Assembler<'_, Self>, inst: &Inst, operands: &[Allocation], live_floats: PRegSet) {
        Emitter(asm).inst(inst, operands, live_floats);
    }

    fn emit_stub(asm: &mut Assembler<'_, Self>, stub: Stub) {
        Emitter(asm).emit_stub(stub);
    }

    fn emit_prologue(asm: &mut Assembler<'_, Self>) {
        Emitter(asm).prologue();
    }

    fn emit_return(asm: &mut Assembler<'_, Self>) {
        Emitter(asm).epilogue();
    }

    /// Both of Go's conventions keep the same registers.
    fn emit_fixed_registers(_: &mut Assembler<'_, Self>) {}

    fn emit_call(asm: &mut Assembler<'_, Self>, target: CallTarget, operands: &[Allocation]) {
        Emitter(asm).call(target, operands);
    }

    fn emit_move(asm: &mut Assembler<'_, Self>, to: PReg, from: PReg, ty: Ty) {
        Emitter(asm).copy_register(to.into(), from.into(), ty);
    }

    fn emit_reload(asm: &mut Assembler<'_, Self>, to: PReg, ty: Ty, offset: i32) {
        Emitter(asm).transfer(Transfer::load(ty), to.into(), registers::STACK, offset);
    }

    fn emit_spill(asm: &mut Assembler<'_, Self>, from: PReg, ty: Ty, offset: i32) {
        Emitter(asm).transfer(Transfer::store(ty), from.into(), registers::STACK, offset);
    }

    fn emit_nil_check(asm: &mut Assembler<'_, Self>, address: PReg) {
        Emitter(asm).transfer(Transfer::load(Ty::I8), registers::ZERO, address.into(), 0);
    }

    fn emit_branch(asm: &mut Assembler<'_, Self>, branch: Branch, operands: &[Allocation], to: Label) {
        Emitter(asm).branch_on(branch, operands, to);
    }

    fn emit_table_jump(asm: &mut Assembler<'_, Self>, operands: &[Allocation], targets: Vec<Label>) {
        Emitter(asm).table_jump(operands, targets);
    }

    fn emit_trap(asm: &mut Assembler<'_, Self>) {
        Emitter(asm).word(forms::UNDEFINED);
    }

    fn negate(branch: Branch) -> Branch {
        branch.negated()
    }

    fn is_near(branch: Option<Branch>, distance: i64) -> bool {
        branch.is_none_or(|branch| branch.reaches(distance))
    }

    fn branch_size(branch: Option<Branch>, near: bool) -> u32 {
        if near || branch.is_none() { 4 } else { 8 }
    }

    fn write_branch(out: &mut Vec<u8>, branch: Option<Branch>, near: bool, distance: i64) {
        out.extend(Branch::words(branch, near, distance).flat_map(u32::to_le_bytes));
    }

    fn write_padding(out: &mut Vec<u8>, size: u32) {
        out.extend((0..size / 4).flat_map(|_| forms::NOP.to_le_bytes()));
    }

    fn dwarf_register(reg: PReg) -> u8 {
        registers::dwarf_number(reg)
    }

    fn disassemble(code: &[u8], relocs: &[goobj::Reloc]) -> Vec<(u32, String)> {
        text::disassemble(code, relocs)
    }

    fn describe(inst: &Inst, operands: &[String]) -> String {
        text::describe(inst, operands)
    }

    fn describe_branch(branch: Branch, operands: &[String]) -> String {
        text::describe_branch(branch, operands)
    }

    fn register_name(reg: PReg) -> String {
        text::register_name(reg)
    }
}
