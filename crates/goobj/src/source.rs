//! What a debugger is told about a function that is built without optimization.

use base::Name;
use serde::{Deserialize, Serialize};

use crate::{PcTable, SymRef};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// The path of the package, in whose object the function belongs.
    pub package: Name,
    /// The offsets at which statements begin, in order.
    pub statements: Vec<u32>,
    /// The first is the whole function. Each comes after the one around it.
    pub scopes: Vec<Scope>,
    /// The innermost scope of each byte of code.
    pub innermost: PcTable<i32>,
    /// The descriptors of the types that the code may put in interfaces.
    pub dynamic_types: Vec<SymRef>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    /// -1 for the first.
    pub parent: i32,
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: Name,
    pub line: u32,
    /// The descriptor of its type.
    pub ty: SymRef,
    pub role: Role,
    /// Of its slot, from the stack pointer before the call.
    pub offset: i32,
    /// The slot holds its address.
    pub indirect: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Role {
    Local,
    /// Where it is until the first statement.
    Parameter(Arrival),
    Result,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Arrival {
    /// At this offset from the stack pointer before the call.
    Stack(u32),
    /// The DWARF number of the register of each part, or None for padding, and the part's size.
    Registers(Vec<(Option<u8>, u32)>),
}
