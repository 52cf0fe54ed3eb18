//! Object files for the Go linker.

mod symbol;

pub use symbol::*;
