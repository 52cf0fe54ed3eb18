//! Object files for the Go linker.

mod dwarf;
mod format;
mod func;
mod read;
mod symbol;
mod write;

pub use func::*;
pub use read::{References, read_references};
pub use symbol::*;
pub use write::{ObjectHeader, write_object};
