//! Code as text, in any of the forms that it passes through.

use crate::Name;

/// A block of code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Paragraph {
    /// Empty where the form has no blocks.
    pub label: String,
    pub successors: Vec<String>,
    pub cold: bool,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// The value that it computes, which has this name after every pass. May be empty.
    pub value: String,
    /// The file and line that it comes from.
    pub source: Option<(Name, u32)>,
    pub text: String,
}
