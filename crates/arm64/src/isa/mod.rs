//! The bits of instructions. Each is one word, with its registers in the same few fields.

mod branch;
pub(crate) mod forms;
pub(crate) mod immediate;
mod transfer;

pub(crate) use self::branch::{Branch, Cc};
pub(crate) use self::transfer::{Direction, Extend, Transfer, Writeback};
use crate::registers::Reg;

/// Where the fields `Rd`, `Rn`, `Rm` and `Ra` begin. Lists of registers are in this order.
pub(crate) const FIELDS: [u32; 4] = [0, 5, 16, 10];

/// Makes an instruction work on 64 bits of integer registers, not 32.
pub(crate) const WIDE: u32 = 1 << 31;
/// Makes an instruction work on doubles, not singles.
pub(crate) const DOUBLE: u32 = 1 << 22;

pub(crate) fn with_registers(bits: u32, registers: &[Reg]) -> u32 {
    registers.iter().zip(FIELDS).fold(bits, |word, (reg, field)| word | reg.0 << field)
}
