//! The tables that go with a function's code.

use base::Name;
use serde::{Deserialize, Serialize};

use crate::{Reloc, Source, SymRef};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Func {
    /// The size of the argument area in the caller's frame.
    pub args: u32,
    /// The size of the frame, without the return address.
    pub locals: u32,
    /// The runtime's `FuncID`.
    pub id: u8,
    /// The runtime's tables count code in units of `1 << pc_shift` bytes.
    pub pc_shift: u8,
    /// Of the declaration.
    pub file: Name,
    pub line: u32,
    /// How far the stack pointer is below its value at entry.
    pub stack_depths: PcTable<i32>,
    pub files: PcTable<Name>,
    pub lines: PcTable<i32>,
    /// An index into `inline_tree`, or -1.
    pub inlines: PcTable<i32>,
    pub inline_tree: Vec<InlinedCall>,
    /// By the runtime's `PCDATA` numbers.
    pub pcdata: Vec<PcTable<i32>>,
    /// By the runtime's `FUNCDATA` numbers.
    pub funcdata: Vec<Option<FuncData>>,
    /// Debuggers step through it.
    pub wrapper: bool,
    /// Where the code starts that only grows the stack, panics or marks a position.
    pub stubs: u32,
    pub source: Option<Source>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct InlinedCall {
    /// An earlier entry, or -1.
    pub parent: i32,
    /// It must be defined, with a [`Func`], even if it has no code.
    pub callee: SymRef,
    pub file: Name,
    pub line: u32,
    /// An instruction that has the position of the call.
    pub parent_pc: u32,
}

/// Not empty, and with `AddrOff` relocations only.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FuncData {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    pub align: u32,
    pub relocs: Vec<Reloc>,
}

/// A value for each byte of code: each run gives the value from its offset on. The first starts at 0.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PcTable<T> {
    runs: Vec<(u32, T)>,
}

impl<T: Copy + PartialEq> PcTable<T> {
    pub fn starting_with(value: T) -> Self {
        Self { runs: vec![(0, value)] }
    }

    /// Sets the value from `pc` on, which is not before any earlier `pc`.
    pub fn set(&mut self, pc: u32, value: T) {
        self.runs.pop_if(|run| run.0 == pc);
        if self.runs.last().is_none_or(|run| run.1 != value) {
            self.runs.push((pc, value));
        }
    }

    pub fn at(&self, pc: u32) -> Option<T> {
        self.runs[..self.runs.partition_point(|run| run.0 <= pc)].last().map(|run| run.1)
    }

    pub fn runs(&self) -> &[(u32, T)] {
        &self.runs
    }

    /// The runtime's form, for `size` bytes of code. It is empty if every value is -1, the runtime's default.
    pub(crate) fn encode(&self, size: u32, pc_shift: u8, mut number: impl FnMut(T) -> i32) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.runs.len() * 3 + 1);
        let runs = &self.runs[..self.runs.partition_point(|run| run.0 < size)];
        let mut previous = -1i32;
        for (index, &(start, value)) in runs.iter().enumerate() {
            let value = number(value);
            if runs.len() == 1 && value == -1 {
                break;
            }
            let delta = value.wrapping_sub(std::mem::replace(&mut previous, value));
            push_varint(&mut out, ((delta << 1) ^ (delta >> 31)) as u32);
            push_varint(&mut out, (runs.get(index + 1).map_or(size, |next| next.0) - start) >> pc_shift);
        }
        if !out.is_empty() {
            out.push(0);
        }
        out
    }
}

/// Appends an unsigned LEB128 number.
pub fn push_varint(out: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
