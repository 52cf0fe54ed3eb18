//! What an object file holds. Symbols refer to each other by name only.

use base::Name;
use serde::{Deserialize, Serialize};

use crate::Func;

/// The linker looks symbols up by name and ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SymRef {
    pub name: Name,
    /// Code with the register ABI. Data, and code with the stack ABI, have `false`.
    pub internal: bool,
}

impl SymRef {
    pub fn data(name: impl Into<Name>) -> Self {
        Self { name: name.into(), internal: false }
    }

    /// A function with the register ABI.
    pub fn code(name: impl Into<Name>) -> Self {
        Self { name: name.into(), internal: true }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Symbol {
    pub id: SymRef,
    pub section: Section,
    pub flags: Flags,
    pub align: u32,
    /// At least the length of `data`; the rest is zero.
    pub size: u64,
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
    pub relocs: Vec<Reloc>,
    /// The descriptor from which the linker finds the pointers of a variable.
    pub go_type: Option<SymRef>,
    /// What the runtime knows about a text symbol.
    pub func: Option<Box<Func>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Section {
    Text,
    ReadOnly,
    NoPtrData,
    Data,
    Bss,
    NoPtrBss,
    CoverageCounter,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Flags {
    /// Another definition may replace this one.
    pub dupok: bool,
    pub go_type: bool,
    pub typelink: bool,
    pub itab: bool,
    pub nosplit: bool,
    pub leaf: bool,
    pub abi_wrapper: bool,
    /// A variable that debuggers are told of. Its `go_type` is a whole descriptor.
    pub described: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reloc {
    pub offset: u32,
    pub size: u8,
    pub kind: RelocKind,
    /// None for kinds that need no target.
    pub target: Option<SymRef>,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RelocKind {
    Addr,
    /// From the start of the target's section.
    AddrOff,
    /// As `AddrOff`, but does not keep the target in the program.
    WeakAddrOff,
    Call,
    /// Marks an indirect call, for the check of nosplit chains.
    CallIndirect,
    /// From the end of the field.
    PcRel,
    TlsLocalExec,
    TlsInitialExec,
    /// Keeps the target in the program for as long as the symbol is.
    Keep,
    /// Orders one package's initialization after another's.
    InitOrder,
    /// arm64: a `BL`.
    BranchAndLink,
    /// arm64: an `ADRP` and an `ADD`.
    PageAndAdd,
    /// arm64: an `ADRP` and a load or store of `1 << n` bytes, up to 8. The target must be aligned for it.
    PageAndAccess(u8),
}

impl Symbol {
    pub fn new(id: SymRef, section: Section, align: u32, data: Vec<u8>) -> Self {
        let size = data.len() as u64;
        Self { id, section, flags: Flags::default(), align, size, data, relocs: Vec::new(), go_type: None, func: None }
    }
}
