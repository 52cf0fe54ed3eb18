//! Shares constants and parts of addresses, keeps values in the flags, and brings accesses to neighbouring memory next
//! to each other, where the emitter joins them.

use codegen::mir::{self, Area, Kind, Mir};
use codegen::{Base, FlagEffect, Mem, Pure};
use ir::{Sym, Ty};
use regalloc2::VReg;

use crate::Arm64;
use crate::inst::{Inst, Plain};
use crate::isa::Transfer;

/// How many instructions after an access are searched for its neighbour.
const WINDOW: usize = 12;

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Plain(Plain),
    Const(Ty, u64),
    Symbol(Sym, i32),
    Frame(Area, i32),
}

pub(crate) fn polish(mir: &mut Mir<Arm64>) {
    codegen::share_results(mir, purity);
    codegen::reuse_flags(mir, Inst::flag_effect, |a, b| matches!((a, b), (Inst::Plain(a), Inst::Plain(b)) if a == b));
    for block in 0..mir.blocks.len() {
        let std::ops::Range { start: mut first, end } = mir.blocks[block].insts;
        while first < end {
            first += match neighbour(mir, first, end.min(first + WINDOW)) {
                // What comes after the store that has moved is searched from here.
                Some((second, true)) if second > first + 1 => {
                    mir.insts[first..second].rotate_left(1);
                    0
                }
                Some((second, _)) => {
                    mir.insts[first + 1..=second].rotate_right(1);
                    2
                }
                None => 1,
            };
        }
    }
}

fn purity(inst: &Inst) -> Option<Pure<Key>> {
    let (key, is_constant) = match *inst {
        Inst::Plain(plain) if plain.flags == FlagEffect::Keeps && !plain.reads_flags => (Key::Plain(plain), false),
        Inst::Const(ty, bits) => (Key::Const(ty, bits), true),
        Inst::SymbolAddress(sym, offset) => (Key::Symbol(sym, offset), true),
        Inst::FrameAddress { area, offset, exposed: false } => (Key::Frame(area, offset), false),
        _ => return None,
    };
    Some(Pure { key, is_constant })
}

/// An access that could be half of a pair.
fn half(mir: &Mir<Arm64>, inst: &mir::Inst<Arm64>) -> Option<(Transfer, Mem<VReg>)> {
    let Kind::Target(Inst::Access(access)) = &inst.kind else { return None };
    let suits =
        access.transfer.has_pairs() && access.mem.index.is_none() && !matches!(access.mem.base, Base::Symbol(_));
    suits.then(|| (access.transfer, access.mem.map(|operand| mir.operands_of(inst)[usize::from(operand)].vreg())))
}

/// The other half of a pair, and whether it is of stores. A load can move up past other loads, and a store down past
/// nothing that touches memory.
fn neighbour(mir: &Mir<Arm64>, first: usize, end: usize) -> Option<(usize, bool)> {
    let (transfer, mem) = half(mir, &mir.insts[first])?;
    for (index, inst) in (first + 1..end).map(|index| (index, &mir.insts[index])) {
        let fits = |(other, at): (Transfer, Mem<VReg>)| {
            other == transfer && at.base == mem.base && at.disp.abs_diff(mem.disp) == transfer.size() as u32
        };
        match &inst.kind {
            _ if half(mir, inst).is_some_and(fits) => return Some((index, transfer.is_store())),
            Kind::Removed | Kind::Target(Inst::Plain(_) | Inst::Const(..) | Inst::SymbolAddress(..)) => {}
            Kind::Target(Inst::FrameAddress { .. }) => {}
            Kind::Target(Inst::Access(other)) if !transfer.is_store() && !other.transfer.is_store() => {}
            _ => break,
        }
    }
    None
}
