//! Moves arithmetic to where it runs least: down to the branch that needs it, and up out of loops.

use ir::{Block, Cfg, Dominators, Effect, Function, Loops, Op, SecondaryMap, Ty, Value};

use crate::loops::block_on_edge;

/// Each hoisted value takes a register, or a slot, for the whole loop.
const MAX_HOISTED: usize = 24;

/// Moves each value down to the nearest block that dominates its uses, without entering a loop.
pub(crate) fn sink(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    if cfg.order.len() == 1 {
        return false;
    }
    let dom = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dom);
    if loops.irreducible {
        return false;
    }
    let mut needed_in = SecondaryMap::<Value, Option<Block>>::with_capacity(func.values.len());
    let mut arrivals = SecondaryMap::<Block, Vec<Value>>::new();
    let need = |needed_in: &mut SecondaryMap<Value, Option<Block>>, value: Value, mut block: Block| {
        while needed_in[value].is_some_and(|other| !dom.dominates(block, other)) {
            block = dom.parent(block).unwrap_or(Function::ENTRY);
        }
        needed_in[value] = Some(block);
    };
    // Backwards, so that every use has found its place before the value does.
    for &block in cfg.order.iter().rev() {
        func[block].exit.uses().filter(|&v| can_sink(func, v)).for_each(|value| need(&mut needed_in, value, block));
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.reverse();
        insts.retain(|&inst| {
            let mut target = needed_in[inst].unwrap_or(block);
            while target != block && loops.innermost(target).is_some_and(|inner| !loops.contains(inner, block)) {
                target = dom.parent(target).unwrap_or(block);
            }
            func[inst]
                .args
                .iter()
                .filter(|&&arg| can_sink(func, arg))
                .for_each(|&arg| need(&mut needed_in, arg, target));
            if target != block {
                arrivals[target].push(inst);
            }
            target == block
        });
        insts.reverse();
        func[block].insts = insts;
    }
    for (block, arrived) in arrivals.iter().filter(|(_, arrived)| !arrived.is_empty()) {
        func[block].insts.splice(0..0, arrived.iter().rev().copied());
    }
    false
}

/// Moving a value down must not keep more values alive than it frees.
fn can_sink(func: &Function, value: Value) -> bool {
    let inst = &func[value];
    (inst.op.effect() == Effect::Pure || inst.op == Op::PtrAdd)
        && !inst.op.is_constant()
        && inst.ty != Ty::Tuple
        && (matches!(inst.op, Op::Cmp(_)) || inst.args.iter().filter(|&&arg| !func[arg].op.is_constant()).count() <= 1)
}

/// Moves invariant arithmetic out of the innermost loops that make no calls on their usual path.
pub(crate) fn hoist(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    if !cfg.order.iter().any(|&block| cfg.is_loop_header(block)) {
        return false;
    }
    let dom = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dom);
    let cold = Loops::cold_blocks(func, &cfg);
    let mut members = SecondaryMap::<ir::Loop, Vec<Block>>::new();
    let mut unsuitable = SecondaryMap::<ir::Loop, bool>::new();
    let mut defined_in = SecondaryMap::<Value, Option<ir::Loop>>::new();
    loops.iter().filter_map(|each| loops.parent(each)).for_each(|outer| unsuitable[outer] = true);
    for &block in &cfg.order {
        let Some(inner) = loops.innermost(block) else { continue };
        members[inner].push(block);
        func[block].params.iter().chain(&func[block].insts).for_each(|&value| defined_in[value] = Some(inner));
        unsuitable[inner] |=
            !cold[block] && func[block].insts.iter().any(|&inst| matches!(func[inst].op, Op::Call { .. }));
    }

    for each in loops.iter().filter(|&each| !unsuitable[each]) {
        let header = loops.header(each);
        let (latches, entries): (Vec<Block>, Vec<Block>) =
            cfg.preds(header).iter().partition(|&&pred| dom.dominates(header, pred));
        let [entry] = entries[..] else { continue };
        let mut hoisted = Vec::new();
        for &block in members[each]
            .iter()
            .filter(|&&block| latches.iter().all(|&latch| cold[latch] || dom.dominates(block, latch)))
        {
            let values = &func.values;
            func.blocks[block].insts.retain(|&inst| {
                let data = &values[inst];
                let moves = hoisted.len() < MAX_HOISTED
                    && data.op.effect() == Effect::Pure
                    && !matches!(data.op, Op::Cmp(_))
                    && data.ty != Ty::Tuple
                    && data.args.iter().all(|&arg| defined_in[arg] != Some(each));
                if moves {
                    hoisted.push(inst);
                    defined_in[inst] = None;
                }
                !moves
            });
        }
        if !hoisted.is_empty() {
            let preheader = block_on_edge(func, entry, header);
            func[preheader].insts.extend(hoisted);
        }
    }
    false
}
