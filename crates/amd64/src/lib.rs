//! The x86-64 target.

#[derive(Clone, Copy, Debug)]
pub struct Amd64 {
    /// `GOAMD64`, from 1 to 4.
    pub level: u8,
    pub position_independent: bool,
}

impl codegen::Target for Amd64 {}
