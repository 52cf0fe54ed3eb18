//! The numbers of the object format, as the linker of Go 1.27 reads them.

use crate::{Flags, RelocKind, Section};

pub(crate) const MAGIC: &[u8] = b"\0go120ld";
/// Where the table of block offsets starts: after the magic, the fingerprint and the flags.
pub(crate) const BLOCK_TABLE: usize = MAGIC.len() + 8 + 4;

/// The blocks of a file, in order.
#[derive(Clone, Copy)]
pub(crate) enum Block {
    Imports = 0,
    Files = 2,
    PackageDefs = 3,
    NamedDefs = 6,
    NamedRefs = 7,
    RelocIndex = 11,
    AuxIndex = 12,
    DataIndex = 13,
    Relocs = 14,
    Aux = 15,
    Data = 16,
}
pub(crate) const BLOCK_COUNT: usize = 19;

pub(crate) const SYMBOL_SIZE: usize = 21;
pub(crate) const RELOC_SIZE: usize = 23;
pub(crate) const AUX_SIZE: usize = 9;

/// The first half of a reference to a symbol that is looked up by name, and to one from the linker's own list.
pub(crate) const BY_NAME: u32 = i32::MAX as u32;
pub(crate) const BUILTIN: u32 = BY_NAME - 3;
pub(crate) const FILE_LOCAL_ABI: u16 = u16::MAX;

/// What an auxiliary symbol is to its owner.
#[derive(Clone, Copy)]
pub(crate) enum Aux {
    GoType = 0,
    FuncInfo = 1,
    FuncData = 2,
    DwarfInfo = 3,
    DwarfLocations = 4,
    DwarfRanges = 5,
    DwarfLines = 6,
    StackDepths = 7,
    Files = 8,
    Lines = 9,
    Inlines = 10,
    PcData = 11,
}

/// The kinds of symbol that hold DWARF.
#[derive(Clone, Copy)]
pub(crate) enum DwarfKind {
    UnitDetail = 12,
    Constants = 13,
    Function = 14,
    AbstractFunction = 15,
    Variable = 17,
    Ranges = 18,
    Locations = 19,
    Lines = 20,
}

pub(crate) const RELOC_USES_TYPE: u16 = 22;
/// An offset in the DWARF section that holds the target.
pub(crate) const RELOC_DWARF_OFFSET: u16 = 31;
/// A function's index in the DWARF address table, as a four-byte LEB128 number.
pub(crate) const RELOC_DWARF_TEXT_INDEX: u16 = 106;

impl Section {
    pub(crate) fn number(self) -> u8 {
        match self {
            Self::Text => 1,
            Self::ReadOnly => 3,
            Self::NoPtrData => 5,
            Self::Data => 7,
            Self::Bss => 9,
            Self::NoPtrBss => 10,
            Self::CoverageCounter => 23,
        }
    }
}

impl RelocKind {
    pub(crate) fn number(self) -> u16 {
        match self {
            Self::Addr => 1,
            Self::AddrOff => 5,
            Self::WeakAddrOff => 0x8000 | 5,
            Self::Call => 7,
            Self::CallIndirect => 10,
            Self::PcRel => 14,
            Self::TlsLocalExec => 15,
            Self::TlsInitialExec => 16,
            Self::Keep => 27,
            Self::InitOrder => 102,
            Self::BranchAndLink => 9,
            Self::PageAndAdd => 3,
            Self::PageAndAccess(shift) => 37 + u16::from(shift),
        }
    }
}

impl Flags {
    pub(crate) fn bytes(self) -> [u8; 2] {
        let bit = |set: bool, place: u8| u8::from(set) << place;
        [
            bit(self.dupok, 0)
                | bit(self.typelink, 2)
                | bit(self.leaf, 3)
                | bit(self.nosplit, 4)
                | bit(self.go_type, 6),
            bit(self.itab, 1) | bit(self.abi_wrapper, 6),
        ]
    }
}
