//! The registers, and their roles in Go's calling convention.
//!
//! RSP, RBP (the frame pointer), R14 (the goroutine) and X15 (zero) are never allocated.

use std::sync::LazyLock;

use codegen::Registers;
use regalloc2::{MachineEnv, PReg, PRegSet, RegClass};

const fn integer(number: usize) -> PReg {
    PReg::new(number, RegClass::Int)
}

const fn float(number: usize) -> PReg {
    PReg::new(number, RegClass::Float)
}

pub(crate) const AX: PReg = integer(0);
pub(crate) const CX: PReg = integer(1);
pub(crate) const DX: PReg = integer(2);
pub(crate) const SI: PReg = integer(6);
pub(crate) const DI: PReg = integer(7);
pub(crate) const R11: PReg = integer(11);
pub(crate) const R12: PReg = integer(12);

/// DWARF has its own order for the first eight, and puts the return address before the vector registers.
pub(crate) fn dwarf_number(reg: PReg) -> u8 {
    match (reg.class(), reg.hw_enc()) {
        (RegClass::Int, low @ 0..8) => [0, 2, 1, 3, 7, 6, 4, 5][low],
        (RegClass::Int, high) => high as u8,
        (_, vector) => 17 + vector as u8,
    }
}

static INTEGER_ARGUMENTS: LazyLock<[PReg; 9]> = LazyLock::new(|| [0, 3, 1, 7, 6, 8, 9, 10, 11].map(integer));
static FLOAT_ARGUMENTS: LazyLock<[PReg; 15]> = LazyLock::new(|| std::array::from_fn(float));

pub(crate) static REGISTERS: LazyLock<Registers> = LazyLock::new(|| {
    let integers = |numbers: &[usize]| numbers.iter().copied().map(integer).collect();
    Registers {
        integers: &*INTEGER_ARGUMENTS,
        floats: &*FLOAT_ARGUMENTS,
        context: DX,
        scratch: Some(integer(12)),
        // The first eight of each class often save a prefix byte.
        allocatable: MachineEnv {
            preferred_regs_by_class: [integers(&[0, 1, 2, 3, 6, 7]), (0..8).map(float).collect(), PRegSet::empty()],
            non_preferred_regs_by_class: [
                integers(&[8, 9, 10, 11, 12, 13, 15]),
                (8..15).map(float).collect(),
                PRegSet::empty(),
            ],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        },
    }
});
