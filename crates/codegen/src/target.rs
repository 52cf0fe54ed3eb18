//! What a processor must supply: instruction selection, and encoding.

use goobj::Reloc;
use ir::{Op, Sym, Ty, Value};
use regalloc2::{Allocation, PReg, PRegSet, VReg};
use types::Type;

use crate::mir::{Area, CallTarget, Mir, Slot};
use crate::{Assembler, Label, Location, Registers, Selector};

/// What the shared passes must know about a target's instruction.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// The slots that it refers to.
    pub slots: [Option<Slot>; 2],
    /// It puts the address of its slot in a register.
    pub exposes: bool,
    /// Before doing anything else, it faults if this operand is nil.
    pub probes: Option<u8>,
    pub writes: bool,
    /// It may panic.
    pub checks: bool,
    /// It may call the collector's write barrier, which keeps only the integer registers.
    pub barrier: bool,
    /// From here on, this is the widest type that a vector register can hold.
    pub vectors: Option<Ty>,
}

pub trait Target: Sync + Sized {
    type Inst;
    /// What a two-way branch tests.
    type Cond: Copy;
    /// Code that is placed after the function's blocks.
    type Stub;
    type Encoder: Default;

    /// The size of an instruction is a multiple of this.
    const CODE_UNIT: u32;
    const FUNCTION_ALIGN: u32;
    const LOOP_ALIGN: u32;
    const STACK_ALIGN: u32;
    /// The bytes at the bottom of a frame that keep the link register. Zero if calls push their return address.
    const RETURN_SLOT: u32;
    /// The most that an address may multiply its index by.
    const MAX_SCALE: u8;

    fn registers(&self) -> &'static Registers;

    /// Selects instructions for anything but calls, slots, nil checks and conversions between pointers and integers.
    fn select(cx: &mut Selector<'_, Self>, value: Value) -> Result<(), String>;
    /// How many low bits of its register an operation may set, if it is none of those on which all targets agree.
    fn width(op: Op, ty: Ty) -> u32;
    /// Whether an address may start from a symbol, and not from a register that holds its address.
    fn can_be_base(&self, sym: Sym, is_indexed: bool) -> bool;
    /// Prepares a branch on a boolean. Also gives the register that the branch tests, if it tests one.
    fn condition(cx: &mut Selector<'_, Self>, value: Value) -> (Self::Cond, Option<VReg>);
    fn constant(cx: &mut Selector<'_, Self>, to: VReg, ty: Ty, bits: i64);
    fn symbol_address(cx: &mut Selector<'_, Self>, to: VReg, sym: Sym, offset: i32);
    fn frame_address(cx: &mut Selector<'_, Self>, to: VReg, area: Area, offset: i32);
    fn load(cx: &mut Selector<'_, Self>, to: VReg, ty: Ty, from: Location);
    fn store(cx: &mut Selector<'_, Self>, to: Location, value: Value);
    fn store_register(cx: &mut Selector<'_, Self>, to: Location, from: VReg, ty: Ty);
    fn copy(cx: &mut Selector<'_, Self>, to: Location, from: Location, ty: Type);
    fn zero(cx: &mut Selector<'_, Self>, to: Location, ty: Type);
    /// Improves the selected instructions.
    fn polish(mir: &mut Mir<Self>);
    fn facts(inst: &Self::Inst) -> Facts;

    /// For an instruction with [`Facts::barrier`], `live_floats` are the vector registers that must survive it.
    fn emit(asm: &mut Assembler<'_, Self>, inst: &Self::Inst, operands: &[Allocation], live_floats: PRegSet);
    fn emit_stub(asm: &mut Assembler<'_, Self>, stub: Self::Stub);
    fn emit_prologue(asm: &mut Assembler<'_, Self>);
    fn emit_return(asm: &mut Assembler<'_, Self>);
    /// Gives the registers with a fixed meaning their values, which code in the stack ABI does not keep.
    fn emit_fixed_registers(asm: &mut Assembler<'_, Self>);
    fn emit_call(asm: &mut Assembler<'_, Self>, target: CallTarget, operands: &[Allocation]);
    /// Like the next two, it must leave the condition flags alone.
    fn emit_move(asm: &mut Assembler<'_, Self>, to: PReg, from: PReg, ty: Ty);
    /// From an offset to the stack pointer. Narrow integers are extended with zeros.
    fn emit_reload(asm: &mut Assembler<'_, Self>, to: PReg, ty: Ty, offset: i32);
    fn emit_spill(asm: &mut Assembler<'_, Self>, from: PReg, ty: Ty, offset: i32);
    fn emit_nil_check(asm: &mut Assembler<'_, Self>, address: PReg);
    fn emit_branch(asm: &mut Assembler<'_, Self>, cond: Self::Cond, operands: &[Allocation], to: Label);
    /// The operands are the index and a scratch register.
    fn emit_table_jump(asm: &mut Assembler<'_, Self>, operands: &[Allocation], targets: Vec<Label>);
    /// The shortest instruction that stops the program.
    fn emit_trap(asm: &mut Assembler<'_, Self>);
    fn negate(cond: Self::Cond) -> Self::Cond;

    /// Whether the short form of a branch reaches this far from its own start.
    fn is_near(cond: Option<Self::Cond>, distance: i64) -> bool;
    fn branch_size(cond: Option<Self::Cond>, near: bool) -> u32;
    fn write_branch(out: &mut Vec<u8>, cond: Option<Self::Cond>, near: bool, distance: i64);
    fn write_padding(out: &mut Vec<u8>, size: u32);

    fn dwarf_register(reg: PReg) -> u8;

    /// The offset and text of each instruction. Like the next three, it uses the syntax of Go's assembler.
    fn disassemble(code: &[u8], relocs: &[Reloc]) -> Vec<(u32, String)>;
    /// The text of an instruction whose operands have these names.
    fn describe(inst: &Self::Inst, operands: &[String]) -> String;
    fn describe_branch(cond: Self::Cond, operands: &[String]) -> String;
    fn register_name(reg: PReg) -> String;
}
