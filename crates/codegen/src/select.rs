//! Drives instruction selection.
//!
//! It goes backwards, so every use of a value is seen before its definition. A value that no use asked to have in a
//! register has been folded into its uses, or is dead, and gets no code. Constants and addresses in the frame are made
//! anew for each use.

use std::cell::OnceCell;

use ir::{Block, Cfg, Dominators, Edge, ExitKind, Function, Loc, Loop, Loops, Op, SecondaryMap, Ty, Value};
use regalloc2::{Operand, VReg};
use smallvec::SmallVec;

use crate::mir::{Area, Contents, Kind, Mir, Slot, SlotData};
use crate::order::{self, Source};
use crate::usage::Usage;
use crate::{Assignment, Location, Passing, Target, prologue};

/// The largest constant offset that is folded into an address in the frame.
const MAX_OFFSET: i64 = 1 << 29;

pub struct Selector<'a, T: Target> {
    pub target: &'a T,
    pub func: &'a Function,
    pub(crate) signature: &'a Assignment,
    pub(crate) mir: Mir<T>,
    /// The closure that the function was entered with.
    pub(crate) context: Option<VReg>,
    pub(crate) slots: SecondaryMap<Value, Option<Slot>>,
    loops: Loops,
    /// The loops that make a call on a path that is not known to be rare.
    calling_loops: OnceCell<SecondaryMap<Loop, bool>>,
    /// Where the frame is built, if not on entry.
    late_block: Option<Block>,
    usage: Usage,
    vregs: SecondaryMap<Value, Option<VReg>>,
    block: Block,
    /// Of the current instruction in its block.
    index: usize,
    /// How many instructions before it have been selected with it.
    absorbed: usize,
    epoch: u32,
    loc: Loc,
}

pub(crate) fn select<T: Target>(target: &T, func: &Function, signature: &Assignment) -> Result<Mir<T>, String> {
    let cfg = Cfg::new(func);
    let dom = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dom);
    // A function that starts again needs its arguments in their registers, and these leave them at once.
    let spreads = signature.params.iter().any(|passing| matches!(passing, Passing::Spread { .. }));
    let late_block = prologue::late_block(func, &cfg, &dom, &loops).filter(|_| !spreads);
    let (blocks, sources) = order::machine_blocks(func, &cfg, &loops);
    let size = func.values.len();
    let mut cx = Selector {
        target,
        func,
        signature,
        mir: Mir {
            blocks,
            insts: Vec::with_capacity(size),
            operands: Vec::with_capacity(size * 2),
            vregs: Vec::with_capacity(size),
            slots: Default::default(),
            outgoing: 0,
            widest_float: Ty::F64,
            open_defers: None,
            named: Vec::new(),
            of_values: SecondaryMap::new(),
        },
        context: None,
        slots: SecondaryMap::new(),
        loops,
        calling_loops: OnceCell::new(),
        late_block,
        usage: Usage::new(func, &cfg),
        vregs: SecondaryMap::with_capacity(size),
        block: Function::ENTRY,
        index: 0,
        absorbed: 0,
        epoch: 0,
        loc: Loc::default(),
    };
    cx.make_slots(&cfg)?;
    cx.mir.named = func.named.iter().map(|variable| cx.slots[*variable.addresses.first()?]).collect();
    for (index, source) in sources.into_iter().enumerate().rev() {
        let start = cx.mir.insts.len();
        match source {
            Source::Block(block, table) => cx.select_block(index, block, table)?,
            Source::Edge(from, edge) => {
                cx.loc = func[from].exit.loc;
                cx.in_order(|cx| cx.jump(index, &func[from].exit.edges[edge]));
            }
        }
        cx.mir.blocks[index].insts = start..cx.mir.insts.len();
    }
    let mut mir = Mir { of_values: cx.vregs, ..cx.mir };
    mir.insts.reverse();
    let count = mir.insts.len();
    mir.blocks.iter_mut().for_each(|block| block.insts = count - block.insts.end..count - block.insts.start);
    Ok(mir)
}

impl<'a, T: Target> Selector<'a, T> {
    /// Appends one of the target's instructions.
    pub fn push(&mut self, inst: T::Inst, operands: &[Operand]) {
        self.push_kind(Kind::Target(inst), operands);
    }

    pub fn temp(&mut self, ty: Ty) -> VReg {
        self.mir.new_vreg(ty)
    }

    /// The register that an instruction must define.
    pub fn output(&mut self, value: Value) -> VReg {
        *self.vregs[value].get_or_insert_with(|| self.mir.new_vreg(self.func[value].ty))
    }

    /// A register that holds the value here.
    pub fn reg(&mut self, mut value: Value) -> VReg {
        let func = self.func;
        while self.is_free(value) {
            value = func[value].args[0];
        }
        let ty = func[value].ty;
        if func[value].op == Op::ClosurePtr {
            return *self.context.get_or_insert_with(|| self.mir.new_vreg(ty));
        }
        let in_frame = self.in_frame(value);
        if in_frame.is_none() && !func[value].op.is_constant() {
            return self.output(value);
        }
        let to = self.temp(ty);
        match (func[value].op, in_frame) {
            (Op::Const(bits), _) => T::constant(self, to, ty, bits),
            (Op::Addr(sym, offset), _) => T::symbol_address(self, to, sym, offset),
            (_, Some((slot, offset))) => T::frame_address(self, to, Area::Slot(slot), offset),
            _ => {}
        }
        to
    }

    /// The slot and offset of an address that is constant in the frame.
    pub fn in_frame(&self, address: Value) -> Option<(Slot, i32)> {
        let (base, offset) = self.func.base_and_offset(address);
        self.slots[base].filter(|_| (-MAX_OFFSET..MAX_OFFSET).contains(&offset)).map(|slot| (slot, offset as i32))
    }

    /// The words from a place in the frame on that this function stores one by one, as bits. A wider load of one would
    /// wait until the store has reached the cache.
    pub fn stored_words(&self, location: Location) -> u64 {
        let Location::At(address, offset) = location else { return 0 };
        let (root, start) = self.func.base_and_offset(address);
        let words = self.usage.stored_words.get(&root).filter(|_| self.func.is_in_frame(root));
        words.map_or(0, |words| words.unbounded_shr(((start + i64::from(offset)) / 8) as u32))
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.usage.values[value].uses == 1
    }

    /// Whether code further on wants the value in a register.
    pub fn is_needed(&self, value: Value) -> bool {
        self.vregs[value].is_some()
    }

    /// Whether the value is defined in the same loop, so that computing it here is no more work.
    pub fn is_nearby(&self, value: Value) -> bool {
        let within = |block| self.loops.innermost(block);
        self.usage.values[value].block.is_some_and(|block| within(block) == within(self.block))
    }

    /// Whether the current instruction is in a loop that can keep values in registers from round to round.
    pub fn is_in_leaf_loop(&self) -> bool {
        let survey = || {
            let (func, mut calling) = (self.func, SecondaryMap::new());
            for (block, data) in func.blocks.iter().filter(|(_, data)| !data.cold) {
                if data.insts.iter().any(|&inst| matches!(func[inst].op, Op::Call { .. })) {
                    self.loops.enclosing(block).for_each(|outer| calling[outer] = true);
                }
            }
            calling
        };
        self.loops.innermost(self.block).is_some_and(|inner| !self.calling_loops.get_or_init(survey)[inner])
    }

    /// Whether an instruction that reads memory would give the same result here.
    pub fn is_current(&self, value: Value) -> bool {
        self.usage.values[value].place == self.epoch
    }

    /// What the edges pass to a block's parameter. Nothing for the function's own.
    pub fn incoming(&self, param: Value) -> impl ExactSizeIterator<Item = Value> {
        self.usage.incoming(self.func, param)
    }

    /// The instructions of the block before the current one.
    pub fn earlier(&self) -> &'a [Value] {
        &self.func[self.block].insts[..self.index]
    }

    /// The instructions just before and just after the current one.
    pub fn neighbours(&self) -> impl Iterator<Item = Value> {
        self.earlier().last().into_iter().chain(self.func[self.block].insts.get(self.index + 1)).copied()
    }

    /// Says that the code for the current instruction also does the work of the last `count` earlier ones.
    pub fn absorb(&mut self, count: usize) {
        self.absorbed = count;
    }

    /// Gives the following code the position of another instruction.
    pub fn attribute_to(&mut self, value: Value) {
        self.loc = self.func[value].loc;
    }

    /// The register for a result of the current instruction. It is a new one if the result is unused.
    pub fn result(&mut self, index: u32, ty: Ty) -> VReg {
        self.needed_result(index).unwrap_or_else(|| self.temp(ty))
    }

    pub fn needed_result(&self, index: u32) -> Option<VReg> {
        self.vregs[self.results().find(|result| result.0 == index)?.1]
    }

    /// The results of the current instruction, with their numbers.
    pub(crate) fn results(&self) -> impl Iterator<Item = (u32, Value)> + use<'a, T> {
        let func = self.func;
        func[self.block].insts[self.index + 1..]
            .iter()
            .map_while(move |&value| if let Op::Result(index) = func[value].op { Some((index, value)) } else { None })
    }

    pub(crate) fn push_kind(&mut self, kind: Kind<T>, operands: &[Operand]) {
        let inst = self.mir.make(kind, operands, self.loc);
        self.mir.insts.push(inst);
    }

    pub(crate) fn new_slot(&mut self, contents: Contents, argument: Option<u32>, pinned: bool) -> Slot {
        self.mir.slots.push(SlotData { contents, argument, pinned })
    }

    pub(crate) fn is_used(&self, value: Value) -> bool {
        self.usage.values[value].uses > 0
    }

    fn make_slots(&mut self, cfg: &Cfg) -> Result<(), String> {
        let func = self.func;
        self.make_param_slots();
        for &value in cfg.order.iter().flat_map(|&block| &func[block].insts) {
            let (ty, pinned) = match func[value].op {
                op if op.is_high_level() => return Err(format!("{op:?} has not been lowered")),
                _ if !self.is_used(value) => continue,
                Op::Slot { ty, pinned } => (Some(ty), pinned),
                Op::Result(index) => (self.memory_result(func[value].args[0], index), false),
                _ => continue,
            };
            self.slots[value] = ty.map(|ty| self.new_slot(Contents::Variable(ty), None, pinned));
        }
        Ok(())
    }

    /// Lets `select` append instructions first to last, though the whole list is built last to first.
    fn in_order<R>(&mut self, select: impl FnOnce(&mut Self) -> R) -> R {
        let start = self.mir.insts.len();
        let result = select(self);
        self.mir.insts[start..].reverse();
        result
    }

    fn select_block(&mut self, index: usize, block: Block, table: Box<[u32]>) -> Result<(), String> {
        let data = &self.func[block];
        (self.block, self.index) = (block, data.insts.len());
        (self.epoch, self.loc) = (self.usage.exits[block], data.exit.loc);
        self.in_order(|cx| cx.select_exit(index, table))?;
        while self.index > 0 {
            self.index -= 1;
            let value = data.insts[self.index];
            (self.epoch, self.loc) = (self.usage.values[value].place, self.func[value].loc);
            let start = self.mir.insts.len();
            self.in_order(|cx| cx.select_inst(value))?;
            self.mir.insts[start..].iter_mut().for_each(|inst| inst.origin = value.into());
            self.index -= std::mem::take(&mut self.absorbed);
        }
        if Some(block) == self.late_block {
            self.loc = Loc { pos: self.func.frames[0].pos, frame: 0 };
            self.in_order(Self::select_prologue);
        }
        if block == Function::ENTRY {
            self.loc = Loc { pos: self.func.frames[0].pos, frame: 0 };
            self.in_order(Self::select_entry);
        } else {
            let used: SmallVec<[Value; 8]> = data.params.iter().copied().filter(|&param| self.is_used(param)).collect();
            self.mir.blocks[index].params = used.into_iter().map(|param| self.output(param)).collect();
        }
        Ok(())
    }

    fn select_inst(&mut self, value: Value) -> Result<(), String> {
        let inst = &self.func[value];
        let is_needed = || match inst.ty {
            Ty::Tuple => self.results().any(|result| self.is_needed(result.1)),
            _ => self.is_needed(value),
        };
        match inst.op {
            Op::Slot { pinned, .. } => {
                if let Some(slot) = self.slots[value].filter(|_| !pinned) {
                    self.push_kind(Kind::SlotStart(slot), &[]);
                }
            }
            Op::Result(_) | Op::ClosurePtr => {}
            op if !op.has_side_effect() && !is_needed() => {}
            Op::Call { callee, sig } => self.select_call(callee, sig, &inst.args)?,
            Op::KeepAlive => self.keep_alive(inst.args[0]),
            Op::Statement => self.push_kind(Kind::Statement, &[]),
            Op::PtrToInt | Op::IntToPtr | Op::Copy => {
                let operands =
                    [Operand::reg_use(self.reg(inst.args[0])), Operand::reg_reuse_def(self.output(value), 0)];
                self.push_kind(Kind::Rename, &operands);
                inst.args[1..].iter().for_each(|&base| self.keep_alive(base));
            }
            Op::NilCheck => {
                let address = inst.args[0];
                if self.in_frame(address).is_none() && !matches!(self.func[address].op, Op::Addr(..)) {
                    let address = self.reg(address);
                    self.push_kind(Kind::NilCheck, &[Operand::reg_use(address)]);
                }
            }
            _ => T::select(self, value)?,
        }
        Ok(())
    }

    fn keep_alive(&mut self, value: Value) {
        if let Some((slot, _)) = self.in_frame(value) {
            self.push_kind(Kind::SlotUse(slot), &[]);
        } else if !self.func[value].op.is_constant() {
            let reg = self.reg(value);
            self.push_kind(Kind::KeepAlive, &[Operand::any_use(reg)]);
        }
    }

    fn select_exit(&mut self, index: usize, table: Box<[u32]>) -> Result<(), String> {
        let exit = &self.func[self.block].exit;
        match exit.kind {
            ExitKind::Table if !table.is_empty() => {
                let operands = [Operand::reg_use(self.reg(exit.args[0])), Operand::reg_temp(self.temp(Ty::I64))];
                self.push_kind(Kind::Table(table), &operands);
            }
            ExitKind::Unreachable | ExitKind::Table => self.push_kind(Kind::Trap, &[]),
            ExitKind::Jump => self.jump(index, &exit.edges[0]),
            ExitKind::Branch => {
                let (cond, tested) = T::condition(self, exit.args[0]);
                self.push_kind(Kind::Branch(cond), tested.map(Operand::reg_use).as_slice());
            }
            ExitKind::Return => self.select_return(&exit.args),
            ExitKind::Recoverable => {
                if let [bits, closures] = exit.args[..] {
                    let slots = self.slots[bits].zip(self.slots[closures]);
                    self.mir.open_defers = Some(slots.ok_or("open-coded defers are not in slots")?.into());
                }
                self.push_kind(Kind::Recoverable, &[]);
            }
        }
        Ok(())
    }

    fn jump(&mut self, index: usize, edge: &Edge) {
        for (&param, &arg) in self.func[edge.to].params.iter().zip(&edge.args) {
            if self.is_used(param) {
                let arg = self.reg(arg);
                self.mir.blocks[index].args.push(arg);
            }
        }
        self.push_kind(Kind::Jump, &[]);
    }
}
