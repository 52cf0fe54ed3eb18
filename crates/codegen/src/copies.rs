//! Removes the allocator's needless moves. Once it has split a value's life a few times, it gives each use a register of
//! its own, with a move ahead of it, although the value is in a register already.

use regalloc2::{
    Allocation, Block, Edit, InstOrEdit, InstPosition, Operand, OperandConstraint, OperandKind, OperandPos, Output,
    PReg, PRegSet, ProgPoint, RegClass,
};
use smallvec::SmallVec;

use crate::Target;
use crate::mir::{Kind, Mir};

/// Pairs of an integer register and the one that it is a copy of. No register is on both sides.
#[derive(Clone, Default)]
struct Copies(SmallVec<[(PReg, PReg); 8]>);

impl Copies {
    fn original(&self, place: Allocation) -> Allocation {
        self.0.iter().find(|pair| Some(pair.0) == place.as_reg()).map_or(place, |pair| Allocation::reg(pair.1))
    }

    fn overwrite(&mut self, place: Allocation) {
        self.0.retain(|pair| ![Some(pair.0), Some(pair.1)].contains(&place.as_reg()));
    }

    /// A move that changes nothing becomes one from a register to itself.
    fn follow(&mut self, Edit::Move { from, to }: &mut Edit) {
        *from = self.original(*from);
        if *from == self.original(*to) {
            *from = *to;
            return;
        }
        self.overwrite(*to);
        self.0.extend(to.as_reg().zip(from.as_reg()).filter(|pair| pair.0.class() == RegClass::Int));
    }

    fn rename(&mut self, operands: &[Operand], places: &mut [Allocation]) {
        let defs = || operands.iter().enumerate().filter(|(_, operand)| operand.kind() == OperandKind::Def);
        for (index, used) in operands.iter().enumerate().filter(|(_, operand)| operand.kind() == OperandKind::Use) {
            let original = self.original(places[index]);
            let allows = |(at, def): (usize, &Operand)| match def.constraint() {
                OperandConstraint::Reuse(reused) => reused != index && places[at] != original,
                _ => places[at] != original || (used.pos(), def.pos()) == (OperandPos::Early, OperandPos::Late),
            };
            if matches!(used.constraint(), OperandConstraint::Reg | OperandConstraint::Any) && defs().all(allows) {
                places[index] = original;
            }
        }
        defs().for_each(|(at, _)| self.overwrite(places[at]));
    }
}

pub(crate) fn remove<T: Target>(mir: &Mir<T>, allocation: &mut Output) {
    use_originals(mir, allocation);
    let mut unused = Vec::new();
    trace_live_registers(mir, allocation, |item, live| {
        if let InstOrEdit::Edit(edit @ Edit::Move { from, to }) = item
            && (from == to || to.as_reg().is_some_and(|reg| !live.contains(reg)))
        {
            unused.push(std::ptr::from_ref(edit));
        }
    });
    unused.sort_unstable();
    let is_used = |edit: &&(ProgPoint, Edit)| unused.binary_search(&std::ptr::from_ref(&edit.1)).is_err();
    allocation.edits = allocation.edits.iter().filter(is_used).cloned().collect();
}

fn use_originals<T: Target>(mir: &Mir<T>, allocation: &mut Output) {
    let mut at_start = vec![Copies::default(); mir.blocks.len()];
    let mut edits = allocation.edits.iter_mut().peekable();
    for (index, block) in mir.blocks.iter().enumerate() {
        let mut copies = std::mem::take(&mut at_start[index]);
        for at in block.insts.clone() {
            let mut follow = |copies: &mut Copies, side: InstPosition| {
                while let Some((_, edit)) = edits.next_if(|edit| (edit.0.inst().index(), edit.0.pos()) == (at, side)) {
                    copies.follow(edit);
                }
            };
            follow(&mut copies, InstPosition::Before);
            let inst = &mir.insts[at];
            copies.rename(mir.operands_of(inst), &mut allocation.allocs[allocation.inst_alloc_offsets[at] as usize..]);
            if matches!(inst.kind, Kind::Call(..) | Kind::Prologue | Kind::Recoverable) {
                copies.0.clear();
            }
            follow(&mut copies, InstPosition::After);
        }
        for succ in block.succs.iter().filter(|succ| mir.blocks[succ.index()].preds.len() == 1) {
            at_start[succ.index()] = copies.clone();
        }
    }
}

/// Visits each instruction and move with the registers that are live after it. A move to a dead register reads nothing.
pub(crate) fn trace_live_registers<'a, T: Target>(
    mir: &Mir<T>,
    allocation: &'a Output,
    mut visit: impl FnMut(InstOrEdit<'a>, PRegSet),
) {
    let mut live_in = vec![PRegSet::empty(); mir.blocks.len()];
    let mut items = Vec::new();
    let mut sweep = |visit: &mut dyn FnMut(InstOrEdit<'a>, PRegSet)| {
        let mut changed = false;
        for (index, block) in mir.blocks.iter().enumerate().rev() {
            let mut live = block.succs.iter().fold(PRegSet::empty(), |live, succ| live | live_in[succ.index()]);
            items.extend(allocation.block_insts_and_edits(mir, Block::new(index)));
            for item in items.drain(..).rev() {
                let after = live;
                match item {
                    InstOrEdit::Edit(&Edit::Move { from, to }) if to.as_reg().is_none_or(|reg| live.contains(reg)) => {
                        to.as_reg().into_iter().for_each(|reg| live.remove(reg));
                        from.as_reg().into_iter().for_each(|reg| live.add(reg));
                    }
                    InstOrEdit::Edit(_) => {}
                    InstOrEdit::Inst(inst) => {
                        let regs = |kind: OperandKind| {
                            let operands = mir.operands_of(&mir.insts[inst.index()]).iter();
                            let placed = operands.zip(allocation.inst_allocs(inst));
                            placed.filter(move |pair| pair.0.kind() == kind).filter_map(|pair| pair.1.as_reg())
                        };
                        regs(OperandKind::Def).for_each(|reg| live.remove(reg));
                        regs(OperandKind::Use).for_each(|reg| live.add(reg));
                    }
                }
                visit(item, after);
            }
            // Only an earlier block, which this sweep has yet to reach, looks at any but a loop's header.
            let is_header = block.preds.iter().any(|pred| pred.index() >= index);
            changed |= std::mem::replace(&mut live_in[index], live) != live && is_header;
        }
        changed
    };
    if mir.blocks.iter().enumerate().any(|(index, block)| block.succs.iter().any(|succ| succ.index() <= index)) {
        while sweep(&mut |_, _| {}) {}
    }
    sweep(&mut visit);
}
