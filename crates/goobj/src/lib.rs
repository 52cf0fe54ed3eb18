//! Object files for the Go linker.

mod dwarf;
mod format;
mod func;
mod read;
mod source;
mod symbol;
mod write;

pub use func::*;
pub use read::{References, read_references};
pub use source::*;
pub use symbol::*;
pub use write::{CompileUnit, ObjectHeader, PackageDetails, write_object};
