//! Makes an object only on the branch that uses it, as with the arguments of a log call that is mostly skipped.
//!
//! The stores that fill it in go with it. Nothing else in their block has its address, so nothing can tell.

use base::{HashMap, HashSet};
use ir::{Block, Cfg, Dominators, Function, Loops, Op, SecondaryMap, Value};
use smallvec::SmallVec;

/// A block that makes more keeps them all.
const MAX_OBJECTS: usize = 32;
/// A branch that is taken more often saves nothing.
const MAX_SHARE: f32 = 0.8;

/// `runtime.KeepAlive` and finalizers show that the program cares when an object exists.
pub fn watched_objects(func: &Function) -> impl Iterator<Item = Value> {
    let watches = |inst: &Value| matches!(func[*inst].op, Op::KeepAlive | Op::Escape { .. });
    func.insts().filter(watches).map(|inst| func[inst].args[0])
}

pub(crate) fn run(func: &mut Function) -> bool {
    let can_sink = |op| matches!(op, Op::New { .. } | Op::Box(_) | Op::MakeClosure { .. } | Op::Scratch(_));
    let mut needed_in: HashMap<Value, Option<Block>> =
        func.insts().filter(|&inst| can_sink(func[inst].op)).map(|inst| (inst, None)).collect();
    if needed_in.is_empty() || func.blocks.len() == 1 || func.attrs.runtime {
        return false;
    }
    watched_objects(func).for_each(|object| _ = needed_in.remove(&object));
    let cfg = Cfg::new(func);
    let dom = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dom);
    if loops.irreducible {
        return false;
    }
    let need = |needed_in: &mut HashMap<Value, Option<Block>>, value: Value, mut block: Block| {
        let Some(place) = needed_in.get_mut(&value) else { return };
        while place.is_some_and(|other| !dom.dominates(block, other)) {
            block = dom.parent(block).unwrap_or(Function::ENTRY);
        }
        *place = Some(block);
    };
    let frequency = loops.frequencies(func, &cfg);
    let mut arrivals = SecondaryMap::<Block, Vec<Value>>::new();
    // Backwards, so that every use of an object has found its place before the object does.
    for &block in cfg.order.iter().rev() {
        func[block].exit.uses().for_each(|value| need(&mut needed_in, value, block));
        let mut fillers = HashMap::<Value, SmallVec<[Value; 4]>>::default();
        for &inst in &func[block].insts {
            let filled = func[inst].args.first().filter(|_| matches!(func[inst].op, Op::Store { .. }));
            match filled.and_then(|object| fillers.get_mut(object)) {
                Some(stores) => stores.push(inst),
                None if needed_in.contains_key(&inst) => _ = fillers.insert(inst, SmallVec::new()),
                None => func[inst].args.iter().for_each(|&arg| need(&mut needed_in, arg, block)),
            }
        }
        // What is stored in an object goes no further than the object, which is usually made first.
        let held =
            |object: Value| func[object].args.iter().copied().chain(fillers[&object].iter().map(|&s| func[s].args[1]));
        let mut objects = Vec::from_iter(func[block].insts.iter().copied().filter(|inst| fillers.contains_key(inst)));
        objects.sort_by_key(|&object| !matches!(func[object].op, Op::New { .. }));
        let mut targets = HashMap::default();
        for (place, &object) in objects.iter().enumerate() {
            let mut target = needed_in[&object].unwrap_or(block);
            while target != block && loops.innermost(target).is_some_and(|inner| !loops.contains(inner, block)) {
                target = dom.parent(target).unwrap_or(block);
            }
            let is_held_later = objects.len() > MAX_OBJECTS
                || objects[place + 1..].iter().any(|&other| held(other).any(|part| part == object));
            let target = if is_held_later || frequency[target] > MAX_SHARE * frequency[block] { block } else { target };
            held(object).for_each(|part| need(&mut needed_in, part, target));
            targets.extend([object].into_iter().chain(fillers[&object].clone()).map(|inst| (inst, target)));
        }
        let moved: HashSet<_> = targets.iter().filter(|(_, target)| **target != block).map(|(&inst, _)| inst).collect();
        for &inst in func[block].insts.iter().rev().filter(|inst| moved.contains(inst)) {
            arrivals[targets[&inst]].push(inst);
        }
        func[block].insts.retain(|inst| !moved.contains(inst));
    }
    for (block, arrived) in arrivals.iter().filter(|(_, arrived)| !arrived.is_empty()) {
        arrived.iter().for_each(|&inst| func.explain(inst, |_| format!("only needed from {block} on")));
        func[block].insts.splice(0..0, arrived.iter().rev().copied());
    }
    false
}
