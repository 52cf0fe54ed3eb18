//! The record of what the optimizer decided. `-m` and the other reports are views of it.

use crate::Name;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub file: Name,
    pub line: u32,
    pub col: u32,
    pub kind: RemarkKind,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RemarkKind {
    CanInline {
        func: Name,
    },
    Inlined {
        callee: Name,
    },
    Devirtualized {
        targets: String,
    },
    /// A declared variable lives on the heap.
    MovedToHeap {
        variable: Name,
    },
    Escapes {
        what: String,
    },
    DoesNotEscape {
        what: String,
    },
    /// A bounds check is left in the code.
    BoundsCheck {
        slicing: bool,
        /// What level 2 adds to the line.
        detail: String,
    },
    /// What a pass says of a value that it has changed.
    Reason {
        text: String,
    },
    /// The time that a pass has spent on a function.
    Time {
        pass: &'static str,
        nanoseconds: u128,
        func: Name,
    },
}
