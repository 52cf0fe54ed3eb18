//! Functions, blocks and values.

use std::ops::{Index, IndexMut};

use base::{HashMap, Name, Pos};
use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use tree::Pragmas;
use types::{Signature, Type};

use crate::{Identities, NamedVariable, Op, Shape, Sym, Ty};

/// An instruction, a block parameter or a constant, and the value that it gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone)]
pub struct Function {
    /// A function type. A receiver is its first parameter.
    pub sig: Type,
    pub attrs: Attrs,
    /// The function itself, then each inlined call. A frame comes after its caller's.
    pub frames: Vec<Frame>,
    pub values: PrimaryMap<Value, Inst>,
    /// Blocks that [`Function::ENTRY`] does not lead to are garbage. Nothing leads back to the entry.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// Empty unless it is unoptimized.
    pub named: Vec<NamedVariable>,
    /// Why passes have changed or removed values. Kept only while somebody watches, who takes them after each pass.
    pub reasons: Option<Vec<(Value, String)>>,
    /// Kept only while somebody watches.
    pub identities: Option<Box<Identities>>,
    pub(crate) constants: HashMap<(Op, Ty), Value>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Attrs {
    pub pragmas: Pragmas,
    /// It is entered with a closure in the context register.
    pub has_context: bool,
    /// Of `runtime` or a package that it depends on.
    pub runtime: bool,
    /// One of the functions that gobeast adds to the runtime.
    pub fast_path: bool,
    /// Built under `-N`.
    pub unoptimized: bool,
    /// Stack allocation is switched off.
    pub heap_only: bool,
    /// It initializes a package, so its size matters more than its speed.
    pub runs_once: bool,
    /// It offsets an `unsafe.Pointer`, which may be nil, so an access can fault without a check before it.
    pub offsets_unchecked: bool,
    pub promise: Promise,
}

/// What is known of a function's first result, if that is an `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Promise {
    pub min: i64,
    pub max: i64,
    /// Bit `i` is set if it is less than, or at most, parameter `i`.
    pub below: u16,
    pub at_most: u16,
}

impl Default for Promise {
    fn default() -> Self {
        Self { min: i64::MIN, max: i64::MAX, below: 0, at_most: 0 }
    }
}

impl Promise {
    /// What holds of a result that keeps one promise or the other.
    pub fn either(self, other: Self) -> Self {
        let (below, at_most) = (self.below & other.below, self.at_most & other.at_most);
        Self { min: self.min.min(other.min), max: self.max.max(other.max), below, at_most }
    }
}

/// A function as tracebacks show it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Frame {
    pub func: Sym,
    /// What the positions in this frame index.
    #[serde(with = "base::stamp")]
    pub files: &'static [Name],
    /// Of the declaration.
    pub pos: Pos,
    /// Hidden from tracebacks and from `recover`.
    pub wrapper: bool,
    /// Its code must not be preempted by a signal: it is nosplit, or of the runtime.
    pub unpreemptible: bool,
    /// The call that was inlined. None for the function itself.
    pub call: Option<Loc>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Loc {
    pub pos: Pos,
    /// An index into [`Function::frames`].
    pub frame: u32,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Ty,
    pub args: Values,
    pub loc: Loc,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub exit: Exit,
    /// Known to run rarely. See [`crate::Loops::frequencies`] for what follows from it.
    pub cold: bool,
    /// The header of a loop that is not worth another form: it is vectorized, or does what a faster one has left.
    pub settled: bool,
}

/// How a block ends.
#[derive(Clone, Debug, Default)]
pub struct Exit {
    pub kind: ExitKind,
    pub args: Values,
    pub edges: SmallVec<[Edge; 2]>,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExitKind {
    /// The last instruction does not return.
    #[default]
    Unreachable,
    Jump,
    /// `(condition)`: the first edge if it holds, else the second.
    Branch,
    /// `(index: I64)`, which is below the number of edges. They may repeat a block.
    Table,
    /// `(results)`, by [`Shape`]. A `Shape::Memory` result is copied from its address.
    Return,
    /// Takes the first edge. The second is where the runtime resumes after a recovered panic: a block that starts by
    /// calling `runtime.deferreturn`, the function's only such call, and uses no earlier value but constants and pinned
    /// slots. Returns may jump there too.
    ///
    /// Its operands are none, or the two pinned slots of open-coded defers: the byte of bits and the array of closures.
    Recoverable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: Block,
    pub args: Values,
}

impl Edge {
    pub fn new(to: Block, args: &[Value]) -> Self {
        Self { to, args: args.into() }
    }
}

impl Exit {
    pub fn jump(edge: Edge, loc: Loc) -> Self {
        Self { kind: ExitKind::Jump, args: Values::new(), edges: SmallVec::from_iter([edge]), loc }
    }

    #[inline]
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.edges.iter().map(|edge| edge.to)
    }

    /// Its own operands and those of its edges.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.args.iter().chain(self.edges.iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

impl Function {
    pub const ENTRY: Block = Block(0);

    /// Makes a function whose entry block has its parameters.
    pub fn new(frame: Frame, sig: Type, attrs: Attrs) -> Self {
        let (values, blocks, named, reasons, identities, constants) = Default::default();
        let mut func = Self { sig, attrs, frames: vec![frame], values, blocks, named, reasons, identities, constants };
        func.new_block();
        for ty in Shape::value_types(&func.signature().params) {
            func.add_param(Self::ENTRY, ty);
        }
        func
    }

    pub fn sym(&self) -> Sym {
        self.frames[0].func
    }

    pub fn signature(&self) -> &'static Signature {
        self.sig.signature().expect("a function has a function type")
    }

    /// The file name of a location.
    pub fn file(&self, loc: Loc) -> Name {
        self.frames[loc.frame as usize].files[loc.pos.file as usize]
    }

    /// Records the rule or fact that changes a value.
    #[inline]
    pub fn explain(&mut self, value: Value, reason: impl FnOnce(&Self) -> String) {
        if self.reasons.is_some() {
            let reason = reason(self);
            self.reasons.get_or_insert_default().push((value, reason));
        }
    }

    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, block: Block, ty: Ty) -> Value {
        let param = self.make(Op::Param, ty, &[], Loc::default());
        self.blocks[block].params.push(param);
        param
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub fn make(&mut self, op: Op, ty: Ty, args: &[Value], loc: Loc) -> Value {
        self.values.push(Inst { op, ty, args: args.into(), loc })
    }

    /// The one value for a `Const` or an `Addr`.
    pub fn constant(&mut self, op: Op, ty: Ty) -> Value {
        let inst = || Inst { op, ty, args: Values::new(), loc: Loc::default() };
        *self.constants.entry((op, ty)).or_insert_with(|| self.values.push(inst()))
    }

    pub fn int(&mut self, ty: Ty, value: i64) -> Value {
        self.constant(Op::Const(ty.wrap(value)), ty)
    }

    pub fn float(&mut self, ty: Ty, value: f64) -> Value {
        self.int(ty, if ty == Ty::F32 { i64::from((value as f32).to_bits()) } else { value.to_bits() as i64 })
    }

    pub fn address(&mut self, sym: Sym) -> Value {
        self.constant(Op::Addr(sym, 0), Ty::Ptr)
    }

    #[inline]
    pub fn as_const(&self, value: Value) -> Option<i64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    /// Splits an address into a base and a constant offset from it.
    #[inline]
    pub fn base_and_offset(&self, mut address: Value) -> (Value, i64) {
        let mut offset = 0i64;
        while self[address].op == Op::PtrAdd
            && let Some(step) = self.as_const(self[address].args[1])
        {
            offset = offset.wrapping_add(step);
            address = self[address].args[0];
        }
        (address, offset)
    }

    /// Splits an integer into a value and a constant that is added to it.
    #[inline]
    pub fn without_addend(&self, value: Value) -> (Value, i64) {
        match (self[value].op, &self[value].args[..]) {
            (Op::Add, &[base, addend])
                if let (Some(addend), true) = (self.as_const(addend), self[value].ty.is_int()) =>
            {
                (base, addend)
            }
            _ => (value, 0),
        }
    }

    /// The value that an address is derived from by any offsets, and so the object that it points into.
    #[inline]
    pub fn root(&self, mut address: Value) -> Value {
        while matches!(self[address].op, Op::PtrAdd | Op::Copy) {
            address = self[address].args[0];
        }
        address
    }

    /// Whether a root address is known to be in this function's frame or arguments.
    pub fn is_in_frame(&self, root: Value) -> bool {
        let (types, index) = match self[root].op {
            Op::Slot { .. } => return true,
            Op::Param => (&self.signature().params, self[Self::ENTRY].params.iter().position(|&param| param == root)),
            Op::Result(index)
                if let Op::Call { sig, .. } = self[self[root].args[0]].op
                    && let Some(sig) = sig.signature() =>
            {
                (&sig.results, Some(index as usize))
            }
            _ => return false,
        };
        index.is_some_and(|index| Shape::in_memory(types).nth(index).flatten().is_some())
    }

    /// Makes `value` stand for `replacement` from now on.
    #[inline]
    pub fn replace(&mut self, value: Value, replacement: Value) {
        let inst = &mut self.values[value];
        inst.op = Op::Copy;
        inst.args.clear();
        inst.args.push(replacement);
    }

    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while self[value].op == Op::Copy {
            value = self[value].args[0];
        }
        value
    }

    /// As [`Function::resolve`], and spares later calls the walk.
    #[inline]
    pub fn resolve_and_shorten(&mut self, value: Value) -> Value {
        shorten(&mut self.values, value)
    }

    /// Makes the operands of one instruction skip copies.
    #[inline]
    pub fn resolve_args(&mut self, value: Value) {
        if self[value].args.iter().all(|&arg| !matches!(self[arg].op, Op::Copy)) {
            return;
        }
        for index in 0..self[value].args.len() {
            self[value].args[index] = self.resolve_and_shorten(self[value].args[index]);
        }
    }

    /// Makes the operands of a block's exit skip copies.
    pub fn resolve_exit(&mut self, block: Block) {
        for value in self.blocks[block].exit.uses_mut() {
            *value = shorten(&mut self.values, *value);
        }
    }

    /// Leaves a block's exit with only one of its edges. Where that leads is no longer the rare choice, if it was.
    pub fn keep_only_edge(&mut self, block: Block, taken: usize) {
        let exit = &mut self[block].exit;
        *exit = Exit::jump(exit.edges[taken].clone(), exit.loc);
        let to = exit.edges[0].to;
        self[to].cold = false;
    }

    /// Removes every `Copy` instruction.
    pub fn resolve_copies(&mut self) {
        for block in self.blocks.keys() {
            let mut insts = std::mem::take(&mut self[block].insts);
            insts.retain(|&inst| self[inst].op != Op::Copy);
            insts.iter().for_each(|&inst| self.resolve_args(inst));
            self[block].insts = insts;
            self.resolve_exit(block);
        }
    }

    /// Replaces each operand of each instruction and exit.
    pub fn rewrite_uses(&mut self, mut replacement: impl FnMut(&mut Self, Block, Value) -> Value) {
        for block in self.blocks.keys() {
            for place in 0..self[block].insts.len() {
                let inst = self[block].insts[place];
                for index in 0..self[inst].args.len() {
                    self[inst].args[index] = replacement(self, block, self[inst].args[index]);
                }
            }
            let mut exit = std::mem::take(&mut self[block].exit);
            exit.uses_mut().for_each(|value| *value = replacement(self, block, *value));
            self[block].exit = exit;
        }
    }

    /// Every instruction of every block, garbage included.
    pub fn insts(&self) -> impl Iterator<Item = Value> {
        self.blocks.values().flat_map(|block| block.insts.iter().copied())
    }

    /// Visits each symbol that the code names, perhaps several times.
    pub fn for_each_symbol(&self, mut visit: impl FnMut(Sym)) {
        for block in self.blocks.values() {
            let operands = block.insts.iter().flat_map(|&inst| self[inst].args.iter().copied());
            let constants = operands.chain(block.exit.uses()).filter(|&value| self[value].op.is_constant());
            block
                .insts
                .iter()
                .copied()
                .chain(constants)
                .filter_map(|value| self[value].op.symbol())
                .for_each(&mut visit);
        }
    }
}

/// Follows a chain of copies, and halves it on the way.
#[inline]
fn shorten(values: &mut PrimaryMap<Value, Inst>, mut value: Value) -> Value {
    while values[value].op == Op::Copy {
        let next = values[value].args[0];
        if values[next].op == Op::Copy {
            values[value].args[0] = values[next].args[0];
        }
        value = values[value].args[0];
    }
    value
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
