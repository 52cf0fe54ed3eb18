//! The pieces of DWARF 5 that the linker wants from a compiler.
//!
//! The linker supplies the abbreviations, the compile units and the frame tables, and derives the entry of each type
//! from its descriptor.

pub(crate) mod entries;
pub(crate) mod lines;

use crate::{SymRef, push_varint};

/// The contents of a nameless symbol.
#[derive(Default)]
pub(crate) struct Piece {
    pub(crate) bytes: Vec<u8>,
    /// In the order of their offsets.
    pub(crate) links: Vec<(u32, Link)>,
}

/// A field that the linker fills in. The owner is the function or variable that the piece describes.
#[derive(Clone, Copy)]
pub(crate) enum Link {
    OwnerAddress,
    /// The owner's index in the table of addresses.
    OwnerIndex,
    /// An offset in the owner's range lists.
    Ranges(u32),
    /// An offset in the owner's location lists.
    Locations(u32),
    /// The abstract entry of a function that is inlined somewhere.
    Origin(SymRef),
    /// The entry of the type with this descriptor.
    Type(SymRef),
    /// No field: it only makes the linker describe the type.
    UsesType(SymRef),
}

impl Link {
    pub(crate) fn size(self) -> u8 {
        match self {
            Self::OwnerAddress => 8,
            Self::UsesType(_) => 0,
            _ => 4,
        }
    }
}

impl Piece {
    fn len(&self) -> u32 {
        self.bytes.len() as u32
    }

    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn string(&mut self, text: &str) {
        self.put(text.as_bytes());
        self.bytes.push(0);
    }

    fn unsigned(&mut self, value: u32) {
        push_varint(&mut self.bytes, value);
    }

    fn signed(&mut self, value: impl Into<i64>) {
        let mut value = value.into();
        while !(-64..64).contains(&value) {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8 & 0x7f);
    }

    fn link(&mut self, link: Link) {
        self.links.push((self.len(), link));
        self.put(&[0; 8][..link.size().into()]);
    }
}

/// Where a breakpoint on the function goes: after the stack check, which can run twice, and once the arguments are in
/// their slots.
fn prologue_end(func: &crate::Func) -> u32 {
    let framed = || func.stack_depths.runs().iter().find(|run| run.1 == func.locals as i32).map_or(0, |run| run.0);
    func.source.as_ref().and_then(|source| source.statements.first().copied()).unwrap_or_else(framed)
}
