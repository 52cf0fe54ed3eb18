//! The variables of the source, as a debugger sees them in a function that is built without optimization.

use std::ops::Range;

use base::Name;
use types::Type;

use crate::Values;

#[derive(Clone, Debug)]
pub struct NamedVariable {
    pub name: Name,
    pub ty: Type,
    pub role: Role,
    /// From its declaration to the first line that is outside its scope.
    pub lines: Range<u32>,
    /// Its address after each declaration of it. Lowering leaves one, in the frame, or none if it is in dead code.
    pub addresses: Values,
    /// The place in the frame holds only the variable's address.
    pub indirect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// With its index in the signature.
    Parameter(usize),
    Result,
    Captured,
    Local,
}
