//! The typed tree: Go with everything implicit spelled out, as archives hold it.
//!
//! A tree may be generic. Its nodes name types by index into the [`Unit`]'s type table, so an instance is the same
//! tree read with a substituted table. Nothing here depends on what a type parameter stands for: `a + b` may turn out
//! to add strings, and a conversion may turn out to box a value.
//!
//! Selectors are resolved, assignments between different types carry a conversion, variadic arguments are packed,
//! and closures are lifted out. A range over a function, and the arguments of `go` and `defer`, have become closures.

mod decl;
mod expr;
mod stmt;

pub use decl::*;
pub use expr::*;
pub use stmt::*;
