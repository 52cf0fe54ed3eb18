//! Keeps values in the condition flags within a block: a carry that is already there is not put back, and a comparison
//! that has just been made is not repeated.

use regalloc2::{OperandKind, VReg};

use crate::Target;
use crate::mir::{Inst, Kind, Mir};

/// What an instruction does with the flags.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FlagEffect {
    Keeps,
    Overwrites,
    /// It does nothing but set them, from its operands alone.
    Compares,
    /// It puts the carry, or its opposite, in its first operand.
    Saves {
        inverted: bool,
    },
    /// The reverse of that.
    Restores {
        inverted: bool,
    },
}

/// What the flags are known to hold.
#[derive(Clone, Copy, PartialEq)]
enum Flags {
    Unknown,
    Carry(VReg, bool),
    /// The result of the instruction with this index.
    Comparison(usize),
}

/// `is_same` says whether two comparisons are alike but for their operands.
pub fn reuse_flags<T: Target>(
    mir: &mut Mir<T>,
    effect: impl Fn(&T::Inst) -> FlagEffect,
    is_same: impl Fn(&T::Inst, &T::Inst) -> bool,
) {
    let (mut flags, mut saves) = (Flags::Unknown, Vec::new());
    for index in 0..mir.insts.len() {
        let inst = &mir.insts[index];
        let Kind::Target(own) = &inst.kind else {
            flags = if inst.keeps_flags() { flags } else { Flags::Unknown };
            continue;
        };
        let first = || mir.operands_of(inst)[0].vreg();
        let repeats = |earlier: &Inst<T>| {
            matches!(&earlier.kind, Kind::Target(other) if is_same(own, other))
                && mir.operands_of(earlier) == mir.operands_of(inst)
        };
        match (effect(own), flags) {
            (FlagEffect::Keeps, _) => {}
            (FlagEffect::Saves { inverted }, _) => {
                flags = Flags::Carry(first(), inverted);
                saves.push(index);
            }
            (FlagEffect::Restores { inverted }, _) if flags == Flags::Carry(first(), inverted) => {
                mir.insts[index].remove();
            }
            (FlagEffect::Compares, Flags::Comparison(earlier)) if repeats(&mir.insts[earlier]) => {
                mir.insts[index].remove();
            }
            (FlagEffect::Compares, _) => flags = Flags::Comparison(index),
            _ => flags = Flags::Unknown,
        }
    }
    if !saves.is_empty() {
        remove_unused(mir, saves);
    }
}

fn remove_unused<T: Target>(mir: &mut Mir<T>, saves: Vec<usize>) {
    let mut is_used = vec![false; mir.vregs.len()];
    let operands = mir.insts.iter().flat_map(|inst| mir.operands_of(inst));
    let uses = operands.filter(|operand| operand.kind() == OperandKind::Use).map(|operand| operand.vreg());
    uses.chain(mir.blocks.iter().flat_map(|block| block.args.iter().copied()))
        .for_each(|vreg| is_used[vreg.vreg()] = true);
    for index in saves {
        if !is_used[mir.operands_of(&mir.insts[index])[0].vreg().vreg()] {
            mir.insts[index].remove();
        }
    }
}
