//! Keeps values in the flags within a block: a carry that is already there is not put back, and a comparison that has
//! just been made is not repeated. Then tells each constant whether it may clear its register with XOR.

use codegen::mir::{self, Kind, Mir};
use regalloc2::{OperandKind, VReg};

use crate::Amd64;
use crate::inst::{FlagUse, Inst};

/// What the flags are known to hold.
#[derive(Clone, Copy, PartialEq)]
enum Flags {
    Unknown,
    Carry(VReg),
    /// The result of the instruction with this index.
    Comparison(usize),
}

pub(crate) fn polish(mir: &mut Mir<Amd64>) {
    let mut flags = Flags::Unknown;
    let mut has_carries = false;
    for index in 0..mir.insts.len() {
        let inst = &mir.insts[index];
        let first = || mir.operands_of(inst)[0].vreg();
        match &inst.kind {
            Kind::Target(Inst::CarryOut) => (flags, has_carries) = (Flags::Carry(first()), true),
            Kind::Target(Inst::CarryIn) if flags == Flags::Carry(first()) => mir.insts[index].remove(),
            Kind::Target(Inst::Plain(plain)) if plain.only_compares() && plain.mem.is_none() => match flags {
                Flags::Comparison(earlier)
                    if matches!(&mir.insts[earlier].kind, Kind::Target(Inst::Plain(other)) if other == plain)
                        && mir.operands_of(&mir.insts[earlier]) == mir.operands_of(inst) =>
                {
                    mir.insts[index].remove();
                }
                _ => flags = Flags::Comparison(index),
            },
            _ if flag_use(inst).writes => flags = Flags::Unknown,
            _ => {}
        }
    }
    if has_carries {
        remove_unused_carries(mir);
    }
    let mut live = false;
    for inst in mir.insts.iter_mut().rev() {
        if let Kind::Target(Inst::Const { keep_flags, .. }) = &mut inst.kind {
            *keep_flags = live;
        }
        let FlagUse { reads, writes } = flag_use(inst);
        live = reads || (live && !writes);
    }
}

/// The end of a block counts as writing the flags.
fn flag_use(inst: &mir::Inst<Amd64>) -> FlagUse {
    match &inst.kind {
        Kind::Target(inst) => inst.flag_use(),
        Kind::Removed | Kind::Rename | Kind::KeepAlive | Kind::Statement | Kind::SlotStart(_) | Kind::SlotUse(_) => {
            FlagUse::default()
        }
        kind => FlagUse { reads: matches!(kind, Kind::Branch(_)), writes: true },
    }
}

fn remove_unused_carries(mir: &mut Mir<Amd64>) {
    let mut is_used = vec![false; mir.vreg_count()];
    let operands = mir.insts.iter().flat_map(|inst| mir.operands_of(inst));
    let uses = operands.filter(|operand| operand.kind() == OperandKind::Use).map(|operand| operand.vreg());
    uses.chain(mir.blocks.iter().flat_map(|block| block.args.iter().copied()))
        .for_each(|vreg| is_used[vreg.vreg()] = true);
    for index in 0..mir.insts.len() {
        let inst = &mir.insts[index];
        if matches!(inst.kind, Kind::Target(Inst::CarryOut)) && !is_used[mir.operands_of(inst)[0].vreg().vreg()] {
            mir.insts[index].remove();
        }
    }
}
