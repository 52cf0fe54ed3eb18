//! The registers, and their roles in Go's calling convention.
//!
//! R16, R17, F30 and F31 are the emitter's, for what one instruction of the selector turns out to need. R18 is the
//! system's. R27 is never used, because an asynchronous preemption overwrites it.

use std::sync::LazyLock;

use codegen::Registers;
use regalloc2::{Allocation, MachineEnv, PReg, PRegSet, RegClass};

/// A register as an instruction names it. Whether it is an integer or a vector register is up to the instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reg(pub u32);

/// Holds the caller's return address for `runtime.morestack`.
pub(crate) const CALLER_LINK: Reg = Reg(3);
pub(crate) const SCRATCH: Reg = Reg(16);
pub(crate) const SECOND_SCRATCH: Reg = Reg(17);
/// `gcWriteBarrierFiltered` takes the old pointer in the first and the new in the second, which is also where the runtime's
/// barrier gives the address of its buffer.
pub(crate) const BARRIER_POINTER: PReg = integer(24);
pub(crate) const BARRIER_BUFFER: PReg = integer(25);
pub(crate) const CONTEXT: PReg = integer(26);
pub(crate) const GOROUTINE: Reg = Reg(28);
pub(crate) const FRAME_POINTER: Reg = Reg(29);
pub(crate) const LINK: Reg = Reg(30);
/// Each field of an instruction takes this number for one of the two.
pub(crate) const STACK: Reg = Reg(31);
pub(crate) const ZERO: Reg = Reg(31);
pub(crate) const VECTOR_SCRATCH: [Reg; 2] = [Reg(30), Reg(31)];

const fn integer(number: usize) -> PReg {
    PReg::new(number, RegClass::Int)
}

const fn float(number: usize) -> PReg {
    PReg::new(number, RegClass::Float)
}

impl From<PReg> for Reg {
    fn from(reg: PReg) -> Self {
        Self(reg.hw_enc() as u32)
    }
}

impl From<Allocation> for Reg {
    fn from(operand: Allocation) -> Self {
        operand.as_reg().expect("no instruction takes an operand from memory").into()
    }
}

pub(crate) fn dwarf_number(reg: PReg) -> u8 {
    reg.hw_enc() as u8 + if reg.class() == RegClass::Int { 0 } else { 64 }
}

static INTEGER_ARGUMENTS: LazyLock<[PReg; 16]> = LazyLock::new(|| std::array::from_fn(integer));
static FLOAT_ARGUMENTS: LazyLock<[PReg; 16]> = LazyLock::new(|| std::array::from_fn(float));

pub(crate) static REGISTERS: LazyLock<Registers> = LazyLock::new(|| Registers {
    integers: &*INTEGER_ARGUMENTS,
    floats: &*FLOAT_ARGUMENTS,
    context: CONTEXT,
    scratch: None,
    // A failed bounds check can report only the first 16 as they are.
    allocatable: MachineEnv {
        preferred_regs_by_class: [(0..16).map(integer).collect(), (0..30).map(float).collect(), PRegSet::empty()],
        non_preferred_regs_by_class: [(19..27).map(integer).collect(), PRegSet::empty(), PRegSet::empty()],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    },
});
