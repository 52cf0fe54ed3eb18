//! Turns allocated instructions into bytes.

use base::{HashMap, HashSet};
use ir::{Abi, Function, Loc, Ty};
use regalloc2::{Allocation, Block, Edit, InstOrEdit, Output, PReg, PRegSet, RegClass};

use crate::assembler::{Code, Note, line_of};
use crate::layout::Layout;
use crate::mir::{Area, Contents, Kind, Mir, Slot};
use crate::stackmap::StackMaps;
use crate::{Assembler, Frame, Label, Target, copies, prologue};

struct Emitter<'a, T: Target> {
    asm: Assembler<'a, T>,
    mir: &'a Mir<T>,
    allocation: &'a Output,
    maps: &'a StackMaps,
    layout: &'a Layout,
    live_floats: HashMap<usize, PRegSet>,
    /// What a move between vector registers must copy, at the start of each block and now.
    float_at_start: Vec<Ty>,
    float: Ty,
    /// See [`prologue::frameless_blocks`].
    frameless: Vec<bool>,
}

pub(crate) fn emit<T: Target>(
    target: &T,
    func: &Function,
    mir: &Mir<T>,
    allocation: &Output,
    layout: &Layout,
    frame: &Frame,
    maps: &StackMaps,
) -> Result<Code, String> {
    let asm = Assembler::new(target, func, frame, maps.panic, mir.blocks.len());
    let live_floats = floats_live_at_barriers(mir, allocation);
    let frameless = if frame.hook.is_some() { Vec::new() } else { prologue::frameless_blocks(mir, allocation) };
    let (float_at_start, float) = (float_at_starts(mir), Ty::F64);
    let mut emitter = Emitter { asm, mir, allocation, maps, layout, live_floats, float_at_start, float, frameless };
    if emitter.frameless.is_empty() {
        T::emit_prologue(&mut emitter.asm);
    } else {
        emitter.asm.restart = Some(Label(0));
    }
    if func.sym().abi() == Abi::Stack {
        T::emit_fixed_registers(&mut emitter.asm);
    }
    for (place, &block) in layout.order.iter().enumerate() {
        emitter.block(block, layout.order.get(place + 1).copied());
    }
    let mut asm = emitter.asm;
    asm.emit_stubs();
    mark_inlined_calls(&mut asm, func);
    asm.finish()
}

impl<T: Target> Emitter<'_, T> {
    fn block(&mut self, block: usize, next: Option<usize>) {
        if self.layout.aligned[block] {
            self.asm.align(T::LOOP_ALIGN);
        }
        self.asm.bind(Label(block));
        self.contents(block, next);
    }

    fn contents(&mut self, block: usize, next: Option<usize>) {
        self.asm.set_depth(if self.frameless.get(block) == Some(&true) { 0 } else { self.asm.frame.depth() as i32 });
        locate(&mut self.asm, self.mir.insts[self.mir.blocks[block].insts.start].loc);
        self.float = self.float_at_start[block];
        for item in self.allocation.block_insts_and_edits(self.mir, Block::new(block)) {
            match item {
                InstOrEdit::Inst(inst) => {
                    self.inst(inst, block, next);
                    if self.mir.widest_float.is_vector()
                        && let Some(now) = self.mir.insts[inst.index()].facts().vectors
                    {
                        self.float = now;
                    }
                }
                InstOrEdit::Edit(&Edit::Move { from, to }) => self.transfer(to, from),
            }
        }
    }

    fn transfer(&mut self, to: Allocation, from: Allocation) {
        let (asm, float) = (&mut self.asm, self.float);
        let whole = |reg: PReg| if reg.class() == RegClass::Int { Ty::I64 } else { float };
        match (to.as_reg(), from.as_reg(), to.as_stack().or(from.as_stack()).map(|slot| asm.offset_of_spill(slot))) {
            (Some(to), Some(from), _) => T::emit_move(asm, to, from, whole(to)),
            (Some(to), None, Some(offset)) => T::emit_reload(asm, to, whole(to), offset),
            (None, Some(from), Some(offset)) => T::emit_spill(asm, from, whole(from), offset),
            _ => asm.fail(format!("cannot move {from} to {to}")),
        }
    }

    fn inst(&mut self, inst: regalloc2::Inst, block: usize, next: Option<usize>) {
        let (asm, mir, operands) = (&mut self.asm, self.mir, self.allocation.inst_allocs(inst));
        let index = inst.index();
        let succ = |number: usize| self.layout.destination[mir.blocks[block].succs[number].index()];
        let jump = |asm: &mut Assembler<'_, T>, to: usize| {
            if Some(to) != next {
                asm.branch(None, Label(to));
            }
        };
        let reg = || operands[0].as_reg().unwrap_or_default();
        let scalar = |slot: Slot| if let Contents::Scalar(ty) = mir.slots[slot].contents { ty } else { Ty::I64 };
        locate(asm, mir.insts[index].loc);
        match mir.insts[index].kind {
            Kind::Target(ref inst) => {
                T::emit(asm, inst, operands, self.live_floats.get(&index).copied().unwrap_or_default());
            }
            Kind::Prologue if self.frameless.is_empty() => {}
            Kind::Prologue => T::emit_prologue(asm),
            Kind::Removed | Kind::Entry | Kind::Rename | Kind::KeepAlive | Kind::SlotStart(_) | Kind::SlotUse(_) => {}
            Kind::Statement => {
                asm.note(Note::Statement);
                // A statement such as `break` may have no other code to hold a breakpoint.
                T::write_padding(&mut asm.bytes, T::CODE_UNIT);
            }
            Kind::Move if operands[0] == operands[1] => {}
            Kind::Move => self.transfer(operands[0], operands[1]),
            Kind::NilCheck => T::emit_nil_check(asm, reg()),
            Kind::Spill(slot) => T::emit_spill(asm, reg(), scalar(slot), asm.offset_of(Area::Slot(slot))),
            Kind::Reload(slot) => T::emit_reload(asm, reg(), scalar(slot), asm.offset_of(Area::Slot(slot))),
            Kind::Call(target, abi) => {
                asm.note(Note::StackMap(self.maps.at_call(index)));
                T::emit_call(asm, target, operands);
                if abi == Abi::Stack {
                    T::emit_fixed_registers(asm);
                }
            }
            Kind::Jump if let Some(run) = self.layout.dispatch_after(mir, block).filter(|_| Some(succ(0)) != next) => {
                (0..run.len()).for_each(|place| self.contents(run[place], run.get(place + 1).copied()));
            }
            Kind::Jump if self.layout.is_worth_copying(mir, succ(0), next) => self.contents(succ(0), next),
            Kind::Jump | Kind::Recoverable => jump(asm, succ(0)),
            Kind::Branch(cond) => {
                let frequency = |number: usize| mir.blocks[mir.blocks[block].succs[number].index()].frequency;
                let swap = Some(succ(0)) == next || (Some(succ(1)) != next && frequency(1) > frequency(0));
                let (cond, taken, other) =
                    if swap { (T::negate(cond), succ(1), succ(0)) } else { (cond, succ(0), succ(1)) };
                if taken != other {
                    T::emit_branch(asm, cond, operands, Label(taken));
                }
                jump(asm, other);
            }
            Kind::Table(ref table) => {
                T::emit_table_jump(asm, operands, table.iter().map(|&number| Label(succ(number as usize))).collect());
            }
            Kind::Return => {
                T::emit_return(asm);
                asm.set_depth(asm.frame.depth() as i32);
            }
            Kind::Trap => T::emit_trap(asm),
        }
    }
}

/// The first byte of a function must be its own, or `runtime.FuncForPC` would name it after what is inlined there.
fn locate<T: Target>(asm: &mut Assembler<'_, T>, loc: Loc) {
    if loc.frame != 0 && asm.may_vanish(0..asm.bytes.len() as u32) {
        T::write_padding(&mut asm.bytes, T::CODE_UNIT);
    }
    asm.set_loc(loc);
}

/// A traceback finds the caller of an inlined function through an instruction that has the position of the call. Where
/// there is none, this adds one that never runs.
fn mark_inlined_calls<T: Target>(asm: &mut Assembler<'_, T>, func: &Function) {
    if func.frames.len() == 1 {
        return;
    }
    let mut has_code = vec![false; func.frames.len()];
    let mut lines = HashSet::default();
    for (run, loc) in crate::tables::located_runs(&asm.notes, asm.bytes.len() as u32) {
        has_code[loc.frame as usize] = true;
        if !asm.may_vanish(run) {
            lines.insert(line_of(loc));
        }
    }
    // The last position may be that of an inlined call without code, which the closing trap must not give any.
    asm.force_loc(Loc { pos: func.frames[0].pos, frame: 0 });
    for (index, frame) in func.frames.iter().enumerate().rev() {
        if let Some(call) = frame.call.filter(|&call| has_code[index] && lines.insert(line_of(call))) {
            has_code[call.frame as usize] = true;
            asm.force_loc(call);
            T::emit_trap(asm);
        }
    }
    // The runtime reports the address after such an instruction, which must be in the function too.
    T::emit_trap(asm);
}

/// The allocator's moves do not say what they move, so among vectors they all move whole registers.
fn float_at_starts<T: Target>(mir: &Mir<T>) -> Vec<Ty> {
    let mut starts = vec![Ty::F64; mir.blocks.len()];
    for (index, block) in mir.blocks.iter().enumerate().filter(|_| mir.widest_float.is_vector()) {
        let at_end = mir.insts[block.insts.clone()].iter().rev().find_map(|inst| inst.facts().vectors);
        let at_end = at_end.unwrap_or(starts[index]);
        block.succs.iter().for_each(|succ| starts[succ.index()] = at_end);
    }
    starts
}

/// For each write barrier's instruction, the vector registers that are live after it.
fn floats_live_at_barriers<T: Target>(mir: &Mir<T>, allocation: &Output) -> HashMap<usize, PRegSet> {
    let mut found = HashMap::default();
    if !mir.vregs.iter().any(|vreg| vreg.ty.is_float()) || !mir.insts.iter().any(|inst| inst.facts().barrier) {
        return found;
    }
    copies::trace_live_registers(mir, allocation, |item, live| {
        if let InstOrEdit::Inst(inst) = item
            && mir.insts[inst.index()].facts().barrier
        {
            found.insert(inst.index(), live.into_iter().filter(|reg| reg.class() == RegClass::Float).collect());
        }
    });
    found
}
