//! Source positions and the errors reported at them.

use serde::{Deserialize, Serialize};

/// A position as users see it, after `//line` directives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pos {
    /// An index into the file table of the package that holds the code.
    pub file: u32,
    /// From 1; 0 means unknown.
    pub line: u32,
    /// In bytes, from 1; 0 means unknown.
    pub col: u32,
}

/// An error in the user's program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub pos: Pos,
    pub message: String,
}
