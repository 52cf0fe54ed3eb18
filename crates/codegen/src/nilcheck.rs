//! Drops a nil check when the next access through its pointer faults in its place.
//!
//! Nothing that a program can observe may lie between the two: no write, and no check on another line. The access takes
//! the check's position.

use crate::Target;
use crate::assembler::line_of;
use crate::mir::{Kind, Mir};

/// How many instructions after a check are searched.
const WINDOW: usize = 24;

pub(crate) fn fold_nil_checks<T: Target>(mir: &mut Mir<T>) {
    // Last to first, so that a check knows which later accesses have become checks.
    let mut is_check = vec![false; mir.insts.len()];
    for block in 0..mir.blocks.len() {
        let insts = mir.blocks[block].insts.clone();
        for check in insts.clone().rev() {
            if matches!(mir.insts[check].kind, Kind::NilCheck)
                && let Some(access) = faulting_access(mir, check, insts.end.min(check + WINDOW), &is_check)
            {
                is_check[access] = true;
                mir.insts[access].loc = mir.insts[check].loc;
                mir.insts[check].remove();
            }
        }
    }
}

fn faulting_access<T: Target>(mir: &Mir<T>, check: usize, end: usize, is_check: &[bool]) -> Option<usize> {
    let pointer = mir.operands_of(&mir.insts[check])[0].vreg();
    for (index, inst) in (check + 1..end).map(|index| (index, &mir.insts[index])) {
        let (facts, operands) = (inst.facts(), mir.operands_of(inst));
        let panics = facts.checks || is_check[index];
        let is_probe = facts.probes.is_some_and(|probed| operands[usize::from(probed)].vreg() == pointer);
        // Two nil checks on one line cannot be told apart. A bounds check's panic can.
        let is_alike = is_probe || !facts.checks || matches!(inst.kind, Kind::NilCheck);
        if panics && !(is_alike && line_of(inst.loc) == line_of(mir.insts[check].loc)) {
            return None;
        }
        if is_probe {
            return Some(index);
        }
        // Any other use of the pointer may lead to an access far from address zero.
        if facts.writes || operands.iter().any(|operand| operand.vreg() == pointer) {
            return None;
        }
    }
    None
}
