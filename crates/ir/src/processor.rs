//! What the passes ahead of instruction selection may ask about the processor.

use crate::{Op, Ty, VectorOp};

pub trait Processor: Sync {
    /// Whether there is an instruction for one of the operations that say that they need one.
    fn support(&self, op: Op) -> Support;
    fn fusion(&self) -> Fusion;
    /// Whether other processors see plain loads take effect in the order of the code.
    fn keeps_loads_in_order(&self) -> bool;
    /// The widest first.
    fn vector_units(&self) -> Vec<VectorUnit>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Support {
    Never,
    /// If this variable of the runtime is set.
    When(&'static str),
    Always,
}

/// Where gc leaves out the rounding of a product on this processor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fusion {
    Never,
    /// In sums, unless it can take an operand straight from memory.
    SomeSums,
    SumsAndDifferences,
}

/// The vector operations of one size.
#[derive(Clone, Copy)]
pub struct VectorUnit {
    pub ty: Ty,
    /// The variable of `internal/cpu`, and its field, that says whether the unit is there. None if it always is.
    pub flag: Option<[&'static str; 2]>,
    /// In instructions, for a type of lane. None for an operation that is missing.
    pub cost: fn(VectorOp, Ty) -> Option<usize>,
}
