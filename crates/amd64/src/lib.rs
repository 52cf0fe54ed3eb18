//! The x86-64 target: `select` chooses instructions, `polish` improves their use of the flags, `emit` encodes them.

mod emit;
mod inst;
mod polish;
mod processor;
mod registers;
mod select;
mod text;

use codegen::mir::{Area, CallTarget, Mir};
use codegen::{Assembler, Base, Facts, Label, Location, Mem, Registers, Selector};
use ir::{Op, Sym, SymKind, Ty, Value};
use regalloc2::{Allocation, PReg, PRegSet, VReg};
use serde::Serialize;
use types::Type;

use crate::emit::{Emitter, Encoder, Stub, branch};
use crate::inst::{Cc, Inst};
use crate::select::Isel;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Amd64 {
    /// `GOAMD64`, from 1 to 4.
    pub level: u8,
    pub position_independent: bool,
}

impl codegen::Target for Amd64 {
    type Inst = Inst;
    type Cond = Cc;
    type Stub = Stub;
    type Encoder = Encoder;

    const CODE_UNIT: u32 = 1;
    const FUNCTION_ALIGN: u32 = 32;
    const LOOP_ALIGN: u32 = 16;
    const STACK_ALIGN: u32 = 8;
    const RETURN_SLOT: u32 = 0;
    const MAX_SCALE: u8 = 8;

    fn registers(&self) -> &'static Registers {
        &registers::REGISTERS
    }

    fn select(cx: &mut Selector<'_, Self>, value: Value) -> Result<(), String> {
        Isel(cx).select(value)
    }

    fn width(op: Op, ty: Ty) -> u32 {
        if op == Op::SignExtend { ty.bits().max(32) } else { 64 }
    }

    /// With an index the address is absolute, which that of a symbol from a shared library cannot be.
    fn can_be_base(&self, sym: Sym, is_indexed: bool) -> bool {
        !is_indexed || !(self.position_independent || matches!(sym.kind(), SymKind::Extern { .. }))
    }

    fn condition(cx: &mut Selector<'_, Self>, value: Value) -> (Cc, Option<VReg>) {
        (Isel(cx).condition(value), None)
    }

    fn constant(cx: &mut Selector<'_, Self>, to: VReg, ty: Ty, bits: i64) {
        Isel(cx).constant(to, ty, bits);
    }

    fn symbol_address(cx: &mut Selector<'_, Self>, to: VReg, sym: Sym, offset: i32) {
        Isel(cx).lea(to, Mem::at(Base::Symbol(sym), offset));
    }

    fn frame_address(cx: &mut Selector<'_, Self>, to: VReg, area: Area, offset: i32) {
        Isel(cx).lea(to, Mem::at(Base::Frame(area), offset));
    }

    fn load(cx: &mut Selector<'_, Self>, to: VReg, ty: Ty, from: Location) {
        Isel(cx).load(to, ty, from);
    }

    fn store(cx: &mut Selector<'_, Self>, to: Location, value: Value) {
        Isel(cx).store(to, value);
    }

    fn store_register(cx: &mut Selector<'_, Self>, to: Location, from: VReg, ty: Ty) {
        Isel(cx).store_register(to, from, ty);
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

    fn emit_fixed_registers(asm: &mut Assembler<'_, Self>) {
        Emitter(asm).restore_fixed_registers();
    }

    fn emit_call(asm: &mut Assembler<'_, Self>, target: CallTarget, operands: &[Allocation]) {
        Emitter(asm).call(target, operands);
    }

    fn emit_move(asm: &mut Assembler<'_, Self>, to: PReg, from: PReg, ty: Ty) {
        Emitter(asm).copy_register(to, from, ty);
    }

    fn emit_reload(asm: &mut Assembler<'_, Self>, to: PReg, ty: Ty, offset: i32) {
        Emitter(asm).reload(to, ty, offset);
    }

    fn emit_spill(asm: &mut Assembler<'_, Self>, from: PReg, ty: Ty, offset: i32) {
        Emitter(asm).spill(from, ty, offset);
    }

    fn emit_nil_check(asm: &mut Assembler<'_, Self>, address: PReg) {
        Emitter(asm).nil_check(address);
    }

    fn emit_branch(asm: &mut Assembler<'_, Self>, cond: Cc, _: &[Allocation], to: Label) {
        Emitter(asm).branch_if(cond, to);
    }

    fn emit_table_jump(asm: &mut Assembler<'_, Self>, operands: &[Allocation], targets: Vec<Label>) {
        Emitter(asm).table_jump(operands, targets);
    }

    fn emit_trap(asm: &mut Assembler<'_, Self>) {
        Emitter(asm).trap();
    }

    fn negate(cond: Cc) -> Cc {
        cond.negated()
    }

    fn is_near(_: Option<Cc>, distance: i64) -> bool {
        branch::is_near(distance)
    }

    fn branch_size(cond: Option<Cc>, near: bool) -> u32 {
        branch::size(cond, near)
    }

    fn write_branch(out: &mut Vec<u8>, cond: Option<Cc>, near: bool, distance: i64) {
        branch::write(out, cond, near, distance);
    }

    fn write_padding(out: &mut Vec<u8>, size: u32) {
        branch::write_padding(out, size);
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

    fn describe_branch(cond: Cc, _: &[String]) -> String {
        text::describe_branch(cond)
    }

    fn register_name(reg: PReg) -> String {
        text::register_name(reg)
    }
}
