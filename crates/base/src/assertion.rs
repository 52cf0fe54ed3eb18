//! What a `//gobeast:` comment demands of the code that is made.

use serde::{Deserialize, Serialize};

use crate::Pos;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Demand {
    NoAlloc,
    NoBounds,
    Inline,
    Vectorize,
}

impl Demand {
    pub const ALL: [Self; 4] = [Self::NoAlloc, Self::NoBounds, Self::Inline, Self::Vectorize];

    pub fn verb(self) -> &'static str {
        match self {
            Self::NoAlloc => "noalloc",
            Self::NoBounds => "nobounds",
            Self::Inline => "inline",
            Self::Vectorize => "vectorize",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assertion {
    pub demand: Demand,
    /// Where the function or loop starts.
    pub pos: Pos,
    pub last_line: u32,
    /// Where the top-level declaration starts that it is, or is in.
    pub declaration_line: u32,
}
