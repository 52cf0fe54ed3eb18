//! Machine instructions on virtual registers, in SSA form.
//!
//! An integer narrower than its register has unspecified upper bits, unless the target knows better.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use ir::{Abi, Loc, SecondaryMap, Sym, Ty, Value};
use regalloc2::{Block, Operand, RegClass, VReg};
use smallvec::SmallVec;
use types::Type;

use crate::{Facts, Target};

pub type Operands = SmallVec<[Operand; 6]>;

/// Appends an operand, and gives its index.
pub fn add_operand(operands: &mut Operands, operand: Operand) -> u8 {
    operands.push(operand);
    operands.len() as u8 - 1
}

/// The index of an operand that is read after the instruction has written its scratch registers.
pub fn late_use(operands: &mut Operands, reg: VReg) -> u8 {
    let operand = Operand::reg_use_at_end(reg);
    let known = operands.iter().position(|&known| known == operand);
    known.map_or_else(|| add_operand(operands, operand), |index| index as u8)
}

/// Memory in the frame, or in the function's own argument area.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// Memory at a fixed distance from the stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    Slot(Slot),
    /// The argument area of the calls that this function makes.
    Outgoing,
    /// This function's argument area.
    Incoming,
}

#[derive(Clone, Copy)]
pub(crate) enum Contents {
    /// The home of a virtual register.
    Scalar(Ty),
    Variable(Type),
}

pub(crate) struct SlotData {
    pub contents: Contents,
    /// Its offset, if it is in the argument area.
    pub argument: Option<u32>,
    pub pinned: bool,
}

#[derive(Clone, Copy)]
pub enum CallTarget {
    Symbol(Sym),
    /// The code of the closure in the context register.
    Closure,
    /// The address in the first operand.
    Register,
}

pub enum Kind<T: Target> {
    Target(T::Inst),
    /// Nothing; it has no operands.
    Removed,
    /// Defines the registers that the function is entered with.
    Entry,
    /// Uses the same registers, where the frame is built if not on entry.
    Prologue,
    /// Gives a register's contents a new name and type.
    Rename,
    /// Copies the second register to the first, which the allocator does not try to make the same.
    Move,
    KeepAlive,
    Statement,
    NilCheck,
    /// What the slot held is dead.
    SlotStart(Slot),
    /// Keeps the slot alive.
    SlotUse(Slot),
    Spill(Slot),
    Reload(Slot),
    Call(CallTarget, Abi),

    // The rest end a block.
    Jump,
    /// To the first successor if the condition holds. It may test a register, which is its operand.
    Branch(T::Cond),
    /// For each value of the index, the number of a successor.
    Table(Box<[u32]>),
    /// To the first successor. The runtime enters the second.
    Recoverable,
    Return,
    Trap,
}

pub struct Inst<T: Target> {
    pub kind: Kind<T>,
    /// In [`Mir::operands`].
    pub operands: Range<u32>,
    pub loc: Loc,
    /// The value that it was selected for.
    pub(crate) origin: PackedOption<Value>,
}

/// A block with several successors is the only predecessor of each, and they have no parameters.
#[derive(Default)]
pub struct BlockData {
    pub insts: Range<usize>,
    pub(crate) params: Vec<VReg>,
    /// For the parameters of the only successor.
    pub args: Vec<VReg>,
    pub(crate) preds: SmallVec<[Block; 2]>,
    pub(crate) succs: SmallVec<[Block; 2]>,
    pub(crate) frequency: f32,
    pub(crate) cold: bool,
    /// The header of the innermost loop around it.
    pub(crate) header: Option<usize>,
    /// For a loop's header, the first block after the loop.
    pub(crate) loop_end: Option<usize>,
}

pub(crate) struct VRegData {
    pub ty: Ty,
    /// Where it is kept during calls.
    pub home: Option<Slot>,
    /// It has no definition: the caller put it in its home.
    pub starts_at_home: bool,
}

pub struct Mir<T: Target> {
    /// But for loops, a block comes after its predecessors. The blocks of a loop are adjacent.
    pub blocks: Vec<BlockData>,
    /// In the order of the blocks.
    pub insts: Vec<Inst<T>>,
    pub operands: Vec<Operand>,
    pub(crate) vregs: Vec<VRegData>,
    pub(crate) slots: PrimaryMap<Slot, SlotData>,
    /// The size of the largest argument area of a call.
    pub(crate) outgoing: u32,
    /// The widest type that a vector register holds anywhere.
    pub(crate) widest_float: Ty,
    /// The bits and the closures of open-coded defers.
    pub(crate) open_defers: Option<[Slot; 2]>,
    /// The slot of each of the function's named variables.
    pub(crate) named: Vec<Option<Slot>>,
    /// The register of each value that has one.
    pub(crate) of_values: SecondaryMap<Value, Option<VReg>>,
}

impl<T: Target> Mir<T> {
    pub fn operands_of(&self, inst: &Inst<T>) -> &[Operand] {
        &self.operands[inst.operands.start as usize..inst.operands.end as usize]
    }

    pub(crate) fn new_vreg(&mut self, ty: Ty) -> VReg {
        self.widest_float = std::cmp::max_by_key(ty, self.widest_float, |ty| ty.bytes());
        self.vregs.push(VRegData { ty, home: None, starts_at_home: false });
        VReg::new(self.vregs.len() - 1, if ty.is_float() || ty.is_vector() { RegClass::Float } else { RegClass::Int })
    }

    /// Makes an instruction that is in no block yet.
    pub(crate) fn make(&mut self, kind: Kind<T>, operands: &[Operand], loc: Loc) -> Inst<T> {
        let start = self.operands.len() as u32;
        self.operands.extend_from_slice(operands);
        Inst { kind, operands: start..self.operands.len() as u32, loc, origin: None.into() }
    }

    pub(crate) fn terminator(&self, block: usize) -> &Inst<T> {
        &self.insts[self.blocks[block].insts.end - 1]
    }
}

impl<T: Target> Inst<T> {
    pub fn remove(&mut self) {
        self.kind = Kind::Removed;
        self.operands = 0..0;
    }

    /// For an instruction that is not the target's own. The end of a block does not keep them.
    pub fn keeps_flags(&self) -> bool {
        use Kind::*;
        matches!(self.kind, Removed | Rename | KeepAlive | Statement | SlotStart(_) | SlotUse(_))
    }

    pub(crate) fn is_call(&self) -> bool {
        matches!(self.kind, Kind::Call(..))
    }

    pub(crate) fn facts(&self) -> Facts {
        match &self.kind {
            Kind::Target(inst) => T::facts(inst),
            Kind::NilCheck => Facts { checks: true, ..Facts::default() },
            Kind::Call(..) => Facts { writes: true, ..Facts::default() },
            &(Kind::SlotStart(slot) | Kind::SlotUse(slot) | Kind::Spill(slot) | Kind::Reload(slot)) => {
                Facts { slots: [Some(slot), None], ..Facts::default() }
            }
            _ => Facts::default(),
        }
    }
}

impl Contents {
    pub(crate) fn has_pointers(self) -> bool {
        match self {
            Self::Scalar(ty) => ty == Ty::Ptr,
            Self::Variable(ty) => ty.has_pointers(),
        }
    }

    pub(crate) fn for_each_pointer(self, base: u64, visit: &mut impl FnMut(u64)) {
        match self {
            Self::Scalar(Ty::Ptr) => visit(base),
            Self::Scalar(_) => {}
            Self::Variable(ty) => ty.for_each_pointer(base, visit),
        }
    }
}
