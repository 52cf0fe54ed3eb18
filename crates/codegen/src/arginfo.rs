//! Describes a function's arguments for tracebacks, which print the first few words of them.

use ir::Shape;
use types::{Kind, Type};

use crate::Assignment;

const MAX_PRINTED: usize = 10;
const MAX_NESTING: usize = 5;

/// Bytes below this are offsets, each followed by a size.
const FIRST_OPERATOR: u32 = 0xf0;
const UNREADABLE: u8 = 0xfb;
const ELLIPSIS: u8 = 0xfc;
const CLOSE: u8 = 0xfd;
const OPEN: u8 = 0xfe;
const END: u8 = 0xff;

/// The offset of the only bitmap in [`Description::validity`].
pub(crate) const VALIDITY_INDEX: i32 = 1;

#[derive(Default)]
pub(crate) struct Description {
    pub bytes: Vec<u8>,
    /// Of the numbers that are printed.
    offsets: Vec<u32>,
    printed: usize,
}

impl Description {
    pub(crate) fn new(signature: &Assignment) -> Self {
        let mut this = Self::default();
        this.list(signature.declared.iter().copied(), 0);
        this.bytes.push(END);
        this
    }

    /// Says which register arguments can be read from the spill area, given the offsets that are written on entry.
    /// Tracebacks put a question mark after the others. None if there is no doubt.
    pub(crate) fn validity(&self, signature: &Assignment, written: &[u32]) -> Option<Vec<u8>> {
        let spilled = self.offsets.iter().filter(|&&offset| offset >= signature.spill_start);
        if spilled.clone().all(|offset| written.contains(offset)) {
            return None;
        }
        let bits =
            spilled.zip(0..).fold(0u16, |bits, (offset, place)| bits | u16::from(written.contains(offset)) << place);
        Some([signature.spill_start as u8].into_iter().chain(bits.to_le_bytes()).collect())
    }

    fn list(&mut self, items: impl Iterator<Item = (Type, u32)>, nesting: usize) {
        for (ty, offset) in items {
            if self.printed >= MAX_PRINTED {
                return self.bytes.push(ELLIPSIS);
            }
            self.item(ty, offset, nesting);
        }
    }

    fn item(&mut self, ty: Type, offset: u32, nesting: usize) {
        match *ty.under() {
            Kind::Array(elem, len) => {
                self.group((0..len).map(|index| (elem, offset + (index * elem.size()) as u32)), nesting);
            }
            Kind::Struct(ref fields) => {
                let offsets = ty.underlying().layout().offsets.iter().map(|&field| offset + field as u32);
                self.group(fields.iter().map(|field| field.ty).zip(offsets), nesting);
            }
            _ => match Shape::of(ty) {
                Shape::Scalars(parts) if parts.len() > 1 => {
                    self.group(parts.iter().map(|part| (part.ty.go_type(), offset + part.offset)), nesting);
                }
                _ if offset >= FIRST_OPERATOR => {
                    self.printed += 1;
                    self.bytes.push(UNREADABLE);
                }
                _ => {
                    self.printed += 1;
                    self.offsets.push(offset);
                    self.bytes.extend([offset as u8, ty.size() as u8]);
                }
            },
        }
    }

    fn group(&mut self, items: impl Iterator<Item = (Type, u32)>, nesting: usize) {
        let before = self.printed;
        self.bytes.push(OPEN);
        if nesting + 1 < MAX_NESTING {
            self.list(items, nesting + 1)
        } else {
            self.bytes.push(ELLIPSIS)
        }
        self.bytes.push(CLOSE);
        // Even a group with no numbers counts.
        self.printed = self.printed.max(before + 1);
    }
}
