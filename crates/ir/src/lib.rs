//! The SSA form: a control-flow graph of ordered instructions on scalars, with block parameters.
//!
//! Strings, slices, interfaces and small structs are split into scalars by their [`Shape`]; other values stay in
//! memory. There is no memory value: an instruction's [`Effect`] says what it may be moved across. Checks that panic
//! are instructions, not branches.
//!
//! A function is *concrete* when `ssagen` has built it, and *lowered* once `rt` has replaced the operations for which
//! [`Op::is_high_level`] holds. Code generation takes lowered functions only.

mod cfg;
mod copy;
mod cursor;
mod display;
mod dominators;
mod frozen;
mod function;
mod helper;
mod identity;
mod loops;
mod named;
mod op;
mod processor;
mod shape;
mod symbol;
mod table;
mod variables;
mod vector;
mod verify;

pub use cfg::Cfg;
pub use cranelift_entity::EntityRef;
pub use cursor::Cursor;
pub use dominators::Dominators;
pub use frozen::Frozen;
pub use function::*;
pub use helper::{Flow, Helper};
pub use identity::Identities;
pub use loops::{Loop, Loops};
pub use named::{NamedVariable, Role};
pub use op::*;
pub use processor::{Fusion, Processor, Support, VectorUnit};
pub use shape::{Scalar, Shape};
pub use symbol::*;
pub use table::SecondaryMap;
pub use variables::{Var, Variables};
pub use vector::VectorOp;
pub use verify::verify;
