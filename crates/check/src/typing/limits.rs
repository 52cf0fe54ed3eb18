//! Types that the language allows but the runtime cannot hold.

use base::{Diagnostic, Pos};
use types::Type;

use crate::checker::Checker;

/// No value may be as large as the address space.
const MAX_SIZE: u64 = 1 << 50;
/// A channel keeps the size of its elements in 16 bits.
const MAX_CHANNEL_ELEM: u64 = 1 << 16;

impl Checker<'_> {
    fn size_reaches(&mut self, ty: Type, limit: u64) -> bool {
        self.shape(ty).is_ok_and(|shape| shape.is_some_and(|shape| shape.size() >= limit))
    }

    pub(super) fn check_size(&mut self, ty: Type, pos: Pos) {
        if self.size_reaches(ty, MAX_SIZE) {
            let message = format!("type {} larger than address space", self.show(ty));
            self.oversized.push(Diagnostic { pos, message });
        }
    }

    pub(super) fn check_channel_elem(&mut self, elem: Type, pos: Pos) {
        self.check_allocatable(elem, pos, "a channel element");
        if self.size_reaches(elem, MAX_CHANNEL_ELEM) {
            report!(self, pos, "channel element type too large (>64kB)");
        }
    }

    pub(crate) fn check_allocatable(&mut self, ty: Type, pos: Pos, role: &str) {
        if ty.is_not_in_heap() {
            report!(self, pos, "cannot use incomplete (or unallocatable) type {} as {role}", self.show(ty));
        }
    }
}
