//! Replaces a load by the value that the memory is known to hold, and drops a store of the value that is there.
//!
//! What is known flows forward through the graph. A join keeps what all its predecessors agree on, and a loop keeps
//! what nothing inside it may overwrite.

use ir::{Block, Cfg, Cursor, Dominators, Function, Loop, Loops, Op, SecondaryMap, Ty, Value};

use crate::alias::{Aliases, Region, is_opaque};

/// Limits that keep the pass linear.
const MAX_FACTS: usize = 40;
const MAX_LOOP_WRITES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
struct Fact {
    region: Region,
    /// None if all its bytes are zero.
    value: Option<Value>,
}

#[derive(Clone, Default)]
struct LoopWrites {
    regions: Vec<Region>,
    opaque: bool,
    too_many: bool,
}

pub(crate) fn run(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let aliases = Aliases::new(func, &cfg);
    let writes = loop_writes(func, &cfg, &loops);
    let mut at_exit = SecondaryMap::<Block, Vec<Fact>>::with_capacity(func.blocks.len());
    let mut changed = false;
    for &block in &cfg.order {
        let mut earlier = cfg.preds(block).iter().filter(|&&pred| cfg.rank(pred) < cfg.rank(block));
        let mut facts = earlier.next().map(|&pred| at_exit[pred].clone()).unwrap_or_default();
        earlier.for_each(|&pred| facts.retain(|fact| at_exit[pred].contains(fact)));
        if cfg.preds(block).iter().any(|&pred| cfg.rank(pred) >= cfg.rank(block)) {
            match loops
                .innermost(block)
                .map(|inner| &writes[inner])
                .filter(|writes| !loops.irreducible && !writes.too_many)
            {
                Some(writes) => facts.retain(|fact| {
                    (!writes.opaque || aliases.is_private(func, fact.region.root))
                        && !writes.regions.iter().any(|written| overwrites(func, &aliases, written, &fact.region))
                }),
                None => facts.clear(),
            }
        }

        let insts = std::mem::take(&mut func[block].insts);
        let mut cursor = Cursor::new(func, block);
        for inst in insts {
            cursor.func.resolve_args(inst);
            if visit(&mut cursor, &aliases, &mut facts, inst) {
                cursor.func[block].insts.push(inst);
            } else {
                changed = true;
            }
        }
        at_exit[block] = facts;
    }
    if changed {
        func.resolve_copies();
    }
    changed
}

/// As `may_overlap`, for a write whose operands may since have been replaced: its base no longer tells where it is.
fn overwrites(func: &Function, aliases: &Aliases, written: &Region, known: &Region) -> bool {
    aliases.may_overlap(func, &Region { root: func.root(written.root), ..*written }, known)
}

/// Returns whether the instruction stays.
fn visit(c: &mut Cursor<'_>, aliases: &Aliases, facts: &mut Vec<Fact>, inst: Value) -> bool {
    let (op, ty) = (c.func[inst].op, c.func[inst].ty);
    let learn = |facts: &mut Vec<Fact>, region, value| {
        if facts.len() >= MAX_FACTS {
            facts.remove(0);
        }
        facts.push(Fact { region, value });
    };
    if let (Op::Load { .. }, Some(region)) = (op, Region::read_by(c.func, inst)) {
        let known = facts.iter().rev().filter(|fact| fact.region.contains(&region)).find_map(|fact| match fact.value {
            None => Some(c.int(ty, 0)),
            Some(value) if fact.region.ty == ty => Some(value),
            // A pointer must not be seen as a number, or a number as a pointer, at another moment than it is read.
            Some(value) if fact.region.size == region.size && ty != Ty::Ptr && fact.region.ty != Ty::Ptr => {
                c.loc = c.func[inst].loc;
                Some(c.reinterpret(value, ty))
            }
            Some(_) => None,
        });
        match known {
            Some(value) => c.func.replace(inst, value),
            None => learn(facts, region, Some(inst)),
        }
        return known.is_none();
    }

    let func = &*c.func;
    if let Some(region) = Region::written_by(func, inst) {
        let stored = matches!(op, Op::Store { .. }).then(|| func[inst].args[1]);
        let zeroes = matches!(op, Op::Zero { .. }) || stored.is_some_and(|value| func.as_const(value) == Some(0));
        let is_there = |fact: &Fact| match fact.value {
            None => zeroes && fact.region.contains(&region),
            value => value == stored && fact.region == region,
        };
        // The runtime stores what it has just read to see whether that faults, or for another thread's sake.
        if facts.iter().any(is_there) && (!func.attrs.runtime || crate::alias::is_allocation(func[region.root].op)) {
            return false;
        }
        let mut remainders = Vec::new();
        facts.retain(|fact| {
            let overlaps = aliases.may_overlap(func, &fact.region, &region);
            if overlaps && fact.value.is_none() && fact.region.base == region.base {
                let before = Region { size: region.offset - fact.region.offset, ..fact.region };
                let after = Region { offset: region.end(), size: fact.region.end() - region.end(), ..fact.region };
                remainders.extend([before, after].into_iter().filter(|part| part.size > 0));
            }
            !overlaps
        });
        remainders.into_iter().for_each(|part| learn(facts, part, None));
        if !matches!(op, Op::Move { .. }) {
            learn(facts, region, stored);
        }
        return true;
    }
    if is_opaque(func, op) {
        facts.retain(|fact| aliases.is_private(func, fact.region.root));
    }
    if let Op::New { ty, .. } = op {
        learn(facts, Region { base: inst, offset: 0, size: ty.size() as i64, root: inst, ty: Ty::Void }, None);
    }
    true
}

fn loop_writes(func: &Function, cfg: &Cfg, loops: &Loops) -> SecondaryMap<Loop, LoopWrites> {
    let mut writes = SecondaryMap::<Loop, LoopWrites>::new();
    for &block in &cfg.order {
        let Some(inner) = loops.innermost(block) else { continue };
        for &inst in &func[block].insts {
            writes[inner].opaque |= is_opaque(func, func[inst].op);
            writes[inner].regions.extend(Region::written_by(func, inst));
        }
    }
    for each in loops.iter() {
        writes[each].too_many |= writes[each].regions.len() > MAX_LOOP_WRITES;
        writes[each].regions.truncate(MAX_LOOP_WRITES);
        if let Some(parent) = loops.parent(each) {
            let inner = writes[each].clone();
            writes[parent].opaque |= inner.opaque;
            writes[parent].too_many |= inner.too_many;
            writes[parent].regions.extend(inner.regions);
        }
    }
    writes
}
