//! Puts off the stack check and the frame until the one block that leads to everything that needs them, so that early
//! returns have neither.
//!
//! When the check fails, the runtime grows the stack and the function starts again. So nothing on the way to that block
//! may write, and the arguments must be back in their registers there.

use ir::{Abi, Block, Cfg, Dominators, Effect, ExitKind, Function, Loops, Op};
use regalloc2::{Edit, Output};

use crate::Target;
use crate::mir::{Kind, Mir};

/// The block, if it is not the entry and some return avoids it.
pub(crate) fn late_block(func: &Function, cfg: &Cfg, dom: &Dominators, loops: &Loops) -> Option<Block> {
    let attrs = func.attrs;
    if attrs.unoptimized
        || (attrs.runtime && !attrs.fast_path)
        || attrs.pragmas.nosplit
        || func.sym().abi() != Abi::Internal
        || loops.irreducible
    {
        return None;
    }
    let has = |block: Block, is_it: fn(Op) -> bool| func[block].insts.iter().any(|&inst| is_it(func[inst].op));
    let mut users =
        cfg.order.iter().copied().filter(|&block| has(block, |op| matches!(op, Op::Call { .. } | Op::Slot { .. })));
    let mut late = users.next()?;
    for user in users {
        while !dom.dominates(late, user) {
            late = dom.parent(late)?;
        }
    }
    // Each step up takes in more blocks, so a few tries find the place if there is a useful one.
    for _ in 0..4 {
        if late == Function::ENTRY {
            return None;
        }
        let (inside, outside): (Vec<Block>, Vec<Block>) =
            cfg.order.iter().partition(|&&block| dom.dominates(late, block));
        let is_closed = inside
            .iter()
            .flat_map(|&block| func[block].exit.successors())
            .all(|to| to != late && dom.dominates(late, to));
        let mut before = ir::SecondaryMap::<Block, bool>::new();
        let mut work = cfg.preds(late).to_vec();
        while let Some(block) = work.pop() {
            work.extend(cfg.preds(block).iter().filter(|_| !before[block]));
            before[block] = true;
        }
        if is_closed && !outside.iter().any(|&block| before[block] && has(block, |op| op.effect() == Effect::Writes)) {
            return outside.iter().any(|&block| func[block].exit.kind == ExitKind::Return).then_some(late);
        }
        late = dom.parent(late)?;
    }
    None
}

/// For each block, whether it starts without the frame. Empty if the frame has to be built on entry after all, because
/// the allocation of registers has put something in it early.
pub(crate) fn frameless_blocks<T: Target>(mir: &Mir<T>, allocation: &Output) -> Vec<bool> {
    let Some(prologue) = mir.insts.iter().position(|inst| matches!(inst.kind, Kind::Prologue)) else {
        return Vec::new();
    };
    let mut frameless = vec![false; mir.blocks.len()];
    frameless[0] = true;
    for (index, block) in mir.blocks.iter().enumerate() {
        if !frameless[index] {
            continue;
        }
        let is_late = block.insts.contains(&prologue);
        let insts = block.insts.start..if is_late { prologue + 1 } else { block.insts.end };
        let uses_frame = |at: usize| {
            mir.insts[at].facts().slots.into_iter().flatten().any(|slot| mir.slots[slot].argument.is_none())
                || allocation.inst_allocs(regalloc2::Inst::new(at)).iter().any(|place| place.is_stack())
        };
        let edits = &allocation.edits[allocation.edits.partition_point(|edit| edit.0.inst().index() < insts.start)..];
        let mut moves = edits.iter().take_while(|edit| edit.0.inst().index() < insts.end);
        if insts.clone().any(uses_frame) || moves.any(|(_, Edit::Move { from, to })| from.is_stack() || to.is_stack()) {
            return Vec::new();
        }
        block.succs.iter().for_each(|succ| frameless[succ.index()] |= !is_late);
    }
    frameless
}
