//! Removes the writes that a later write replaces, on every path, before anything can see them.
//!
//! A panic lets deferred functions see memory, so a check or an access that may fault keeps the writes before it, but
//! for those to this frame when it has no deferred calls. A call keeps them all: even where it cannot read a slot, the
//! collector may.

use base::HashSet;
use ir::{Block, Cfg, Effect, ExitKind, Function, Op, SecondaryMap, Shape, Value};

use crate::alias::{Aliases, Region};

const MAX_REGIONS: usize = 48;

pub(crate) fn run(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let aliases = Aliases::new(func, &cfg);
    let recovers = func[Function::ENTRY].exit.kind == ExitKind::Recoverable;
    let in_frame = |func: &Function, region: &Region| matches!(func[region.root].op, Op::Slot { pinned: false, .. });
    let mut changed = false;
    // A loop's header is still empty when its back edge asks.
    let mut on_entry = SecondaryMap::<Block, Vec<Region>>::new();
    for &block in cfg.order.iter().rev() {
        let mut successors = func[block].exit.successors();
        let mut overwritten = successors.next().map(|first| on_entry[first].clone()).unwrap_or_default();
        successors.for_each(|other| overwritten.retain(|region| on_entry[other].contains(region)));
        let mut insts = std::mem::take(&mut func[block].insts);
        // Nothing can point at a slot that has just begun, so its first copy is from elsewhere.
        let is_first_copy = |run: &&[Value]| {
            matches!(
                (func[run[0]].op, func[run[1]].op, func[run[2]].op),
                (Op::Slot { .. }, Op::Zero { .. }, Op::Move { .. })
            ) && func[run[2]].args[0] == run[0]
                && func.root(func[run[2]].args[1]) != run[0]
        };
        let first_copies = HashSet::from_iter(insts.windows(3).filter(is_first_copy).map(|run| run[2]));
        insts.reverse();
        insts.retain(|&inst| {
            let (read, written) = (Region::read_by(func, inst), Region::written_by(func, inst));
            if let Some(written) = written {
                if is_covered(func, inst, &written, &overwritten) {
                    func.explain(inst, |_| "overwritten before it is read".to_owned());
                    changed = true;
                    return false;
                }
                // The runtime orders its stores for signal handlers and other threads.
                if func.attrs.runtime && !in_frame(func, &written) {
                    overwritten.retain(|region| in_frame(func, region));
                }
                if overwritten.len() < MAX_REGIONS && !matches!(func[written.root].op, Op::Slot { pinned: true, .. }) {
                    overwritten.push(written);
                }
            }
            if let Some(read) = read {
                let fresh = written.filter(|_| first_copies.contains(&inst));
                overwritten.retain(|region| Some(*region) == fresh || !aliases.may_overlap(func, region, &read));
            }
            let effect = func[inst].op.effect();
            if effect == Effect::Checks || read.is_some_and(|read| !func.is_in_frame(read.root)) {
                overwritten.retain(|region| in_frame(func, region) && !recovers);
            } else if effect == Effect::Writes && written.is_none() {
                overwritten.clear();
            }
            true
        });
        insts.reverse();
        func[block].insts = insts;
        on_entry[block] = overwritten;
    }
    changed
}

fn is_covered(func: &Function, inst: Value, written: &Region, overwritten: &[Region]) -> bool {
    if overwritten.iter().any(|later| later.contains(written)) {
        return true;
    }
    // A whole value may be replaced piece by piece. Its padding does not matter.
    let (Op::Zero { ty, .. } | Op::Move { ty, .. }) = func[inst].op else { return false };
    !overwritten.is_empty()
        && Shape::leaves(ty, MAX_REGIONS).is_some_and(|leaves| {
            leaves.iter().all(|leaf| {
                let part = Region {
                    offset: written.offset + i64::from(leaf.offset),
                    size: leaf.ty.bytes().into(),
                    ..*written
                };
                overwritten.iter().any(|later| later.contains(&part))
            })
        })
}
