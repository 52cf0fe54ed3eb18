//! The record of what the optimizer decided. `-m` and the other reports are views of it.

use crate::Name;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Remark {
    pub file: Name,
    pub line: u32,
    pub col: u32,
    pub kind: RemarkKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RemarkKind {
    CanInline {
        func: Name,
        cost: Option<u32>,
    },
    CannotInline {
        func: Name,
        reason: String,
    },
    Devirtualized {
        call: String,
        targets: String,
    },
    /// A call stays indirect.
    Indirect {
        call: String,
        reason: &'static str,
    },
    Inlined {
        callee: Name,
    },
    NotInlined {
        callee: Name,
        reason: String,
    },
    /// A call goes to a copy that is made for the facts.
    Specialized {
        callee: Name,
        copy: Name,
        facts: String,
    },
    /// A parameter outlives the call, or with `content`, what it points at.
    LeakingParam {
        name: Name,
        content: bool,
        detail: String,
        path: Vec<PathStep>,
    },
    Escapes {
        what: String,
        is_variable: bool,
        /// Empty if it always does.
        when: String,
        path: Vec<PathStep>,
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

/// One thing that happens to a pointer on its way out of a frame.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PathStep {
    pub file: Name,
    pub line: u32,
    pub col: u32,
    pub text: String,
    /// The function whose source this is.
    pub within: Name,
}
