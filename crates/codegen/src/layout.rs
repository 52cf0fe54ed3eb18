//! Chooses the order of the blocks in the code: empty ones vanish, cold ones go last, and a loop is turned so that it
//! ends in a test that branches back.

use regalloc2::Output;

use crate::Target;
use crate::mir::{Kind, Mir};

/// In instructions, for [`Layout::dispatch_after`].
const MAX_DISPATCH: usize = 16;
const MIN_CASES: usize = 8;
const MAX_COPIED_TEST: usize = 4;

pub(crate) struct Layout {
    pub order: Vec<usize>,
    /// Where a jump to each block really goes.
    pub destination: Vec<usize>,
    /// The blocks that start an innermost loop without calls.
    pub aligned: Vec<bool>,
}

impl Layout {
    pub(crate) fn new<T: Target>(mir: &Mir<T>, allocation: &Output) -> Self {
        let blocks = &mir.blocks;
        let mut destination: Vec<usize> = (0..blocks.len()).collect();
        for (index, block) in blocks.iter().enumerate().skip(1).rev() {
            let edits = &allocation.edits;
            let next_edit = edits.get(edits.partition_point(|edit| edit.0.inst().index() < block.insts.start));
            // The target of a back edge stays, so that every cycle keeps a block.
            if block.insts.len() == 1
                && matches!(mir.terminator(index).kind, Kind::Jump)
                && next_edit.is_none_or(|edit| edit.0.inst().index() >= block.insts.end)
                && block.preds.iter().all(|pred| pred.index() < index)
            {
                destination[index] = destination[block.succs[0].index()];
            }
        }
        let (cold, hot): (Vec<usize>, Vec<usize>) =
            (0..blocks.len()).filter(|&block| destination[block] == block).partition(|&block| blocks[block].cold);

        let mut this = Self { order: hot.clone(), destination, aligned: vec![false; blocks.len()] };
        // Inner loops first. Turning one moves no block out of its range.
        for (start, &header) in hot.iter().enumerate().rev() {
            let Some(end) = blocks[header].loop_end else { continue };
            let body = start..hot.partition_point(|&block| block < end);
            if let Some(last) = this.best_last(mir, &this.order[body.clone()], end) {
                this.order[body.clone()].rotate_left(last + 1);
            }
            this.aligned[this.order[start]] |= T::LOOP_ALIGN > T::CODE_UNIT
                && hot[body].iter().all(|&block| {
                    blocks[block].header == Some(header)
                        && !mir.insts[blocks[block].insts.clone()].iter().any(|inst| inst.is_call())
                });
        }
        this.order.extend(cold);
        this
    }

    /// Whether a jump had better be a copy of its target: the test at the bottom of the loop that comes next.
    pub(crate) fn is_worth_copying<T: Target>(&self, mir: &Mir<T>, target: usize, next: Option<usize>) -> bool {
        let block = &mir.blocks[target];
        Some(target) != next
            && !block.cold
            && block.loop_end.is_some()
            && block.insts.len() <= MAX_COPIED_TEST
            && matches!(mir.terminator(target).kind, Kind::Branch(_))
            && block.succs.iter().any(|succ| Some(self.destination[succ.index()]) == next)
            && !mir.insts[block.insts.clone()].iter().any(|inst| inst.facts().writes)
    }

    /// The few blocks that lead from a case of an interpreter's switch to the next indirect jump. Each case gets a copy
    /// of them, which saves a jump and lets the processor predict each successor apart.
    pub(crate) fn dispatch_after<T: Target>(&self, mir: &Mir<T>, from: usize) -> Option<Vec<usize>> {
        let header = self.destination[mir.blocks[from].succs[0].index()];
        let is_hot_latch = !mir.blocks[from].cold && mir.blocks[from].header == Some(header);
        let (mut run, mut size) = (is_hot_latch.then(|| vec![header])?, 0);
        loop {
            let block = &mir.blocks[run[run.len() - 1]];
            size += block.insts.len();
            if size > MAX_DISPATCH || mir.insts[block.insts.clone()].iter().any(|inst| inst.facts().writes) {
                return None;
            }
            let succs = block.succs.iter().map(|succ| self.destination[succ.index()]);
            let mut inside = succs.filter(|&succ| mir.blocks[succ].header == Some(header));
            match (&mir.insts[block.insts.end - 1].kind, inside.next(), inside.next()) {
                (Kind::Table(_), ..) => return (block.succs.len() >= MIN_CASES).then_some(run),
                (Kind::Branch(_), Some(next), None) => run.push(next),
                _ => return None,
            }
        }
    }

    /// If a loop ends in a jump to its header, the place of the most frequent test that either leaves the loop or falls
    /// through. `end` is the first block after the loop.
    fn best_last<T: Target>(&self, mir: &Mir<T>, body: &[usize], end: usize) -> Option<usize> {
        let (header, &last) = (body[0], body.last()?);
        let succs = |block: usize| mir.blocks[block].succs.iter().map(|succ| succ.index());
        if !matches!(mir.terminator(last).kind, Kind::Jump) || succs(last).any(|succ| self.destination[succ] != header)
        {
            return None;
        }
        // The cases of an interpreter's switch all jump back, and turning the loop would add a jump to each.
        if body.iter().any(|&block| matches!(mir.terminator(block).kind, Kind::Table(_))) {
            return None;
        }
        let tests = (0..body.len() - 1).filter(|&place| {
            let block = body[place];
            mir.blocks[block].header == Some(header)
                && matches!(mir.terminator(block).kind, Kind::Branch(_))
                && succs(block).any(|succ| succ >= end && !mir.blocks[succ].cold)
                && succs(block).any(|succ| self.destination[succ] == body[place + 1])
        });
        tests.max_by(|&a, &b| mir.blocks[body[a]].frequency.total_cmp(&mir.blocks[body[b]].frequency))
    }
}
