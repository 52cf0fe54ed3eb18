//! Keeps an object in the frame until the branch on which it escapes, and moves it to the heap there.
//!
//! That is safe if nothing has kept its address by then: every use outside the branch only reads it, writes it, or
//! lends it to a function that keeps no pointer to it. Code after the branch uses whichever copy is current.

use base::{HashMap, HashSet};
use ir::{Block, Callee, Cfg, Cursor, Dominators, Function, Loops, Op, Sym, Ty, Value, Variables};

use super::{Input, Summary};

/// The move costs a copy, and the frame keeps the room.
const MAX_SIZE: u64 = 256;
/// The branch must be taken less often than this.
const MAX_SHARE: f32 = 0.55;

/// Replaces some of the `escaping` objects by their copies.
pub(super) fn run<'a>(
    func: &mut Function,
    escaping: &mut HashSet<Value>,
    summary_of: &dyn Fn(Sym) -> Option<&'a Summary>,
) -> bool {
    let is_small = |inst: &Value| matches!(func[*inst].op, Op::New { ty, .. } if (1..=MAX_SIZE).contains(&ty.size()));
    let mut keepers: HashMap<Value, Option<Block>> =
        escaping.iter().copied().filter(is_small).map(|new| (new, None)).collect();
    if keepers.is_empty() || func.blocks.len() == 1 || func.attrs.heap_only || func.attrs.runtime {
        return false;
    }
    opt::watched_objects(func).for_each(|object| _ = keepers.remove(&object));
    let cfg = Cfg::new(func);
    let dom = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dom);
    let (mut homes, mut order) = (HashMap::default(), Vec::new());
    for &block in &cfg.order {
        let lent = |inst: Value, place: usize| only_lends(func, inst, place, summary_of);
        let uses = func[block]
            .insts
            .iter()
            .flat_map(|&inst| func[inst].args.iter().enumerate().map(move |(place, &arg)| (arg, lent(inst, place))));
        for &inst in func[block].insts.iter().filter(|&&inst| keepers.contains_key(&func.root(inst))) {
            homes.insert(inst, block);
            order.extend(keepers.contains_key(&inst).then_some(inst));
        }
        for (pointer, is_lent) in uses.chain(func[block].exit.uses().map(|value| (value, false))) {
            let Some(keeper) = keepers.get_mut(&func.root(pointer)) else { continue };
            // The address of a part would go on pointing at the old copy.
            let is_part = func[pointer].op == Op::PtrAdd;
            if !is_lent || (is_part && homes[&pointer] != block) {
                let mut common = if is_part { homes[&pointer] } else { block };
                while keeper.is_some_and(|other| !dom.dominates(common, other)) {
                    common = dom.parent(common).unwrap_or(Function::ENTRY);
                }
                *keeper = Some(common);
            }
        }
    }

    let frequency = loops.frequencies(func, &cfg);
    let (mut vars, mut moved) = (Variables::default(), HashMap::default());
    for object in order {
        let (home, Some(branch), Op::New { ty, .. }) = (homes[&object], keepers[&object], func[object].op) else {
            continue;
        };
        // A second move would leave the first copy's holders behind.
        let once = !loops.irreducible && loops.innermost(branch).is_none_or(|inner| loops.contains(inner, home));
        if branch == home || !once || frequency[branch] > MAX_SHARE * frequency[home] {
            continue;
        }
        let rest = std::mem::take(&mut func[branch].insts);
        let mut c = Cursor { loc: func[object].loc, func, block: branch };
        let copy = c.emit(c.func[object].op, Ty::Ptr, &[]);
        c.copy(ty, copy, object);
        func[branch].insts.extend(rest);
        func.explain(object, |_| format!("in the frame until {branch}"));
        escaping.remove(&object);
        escaping.insert(copy);
        let var = vars.declare(Ty::Ptr);
        vars.set(home, var, object);
        vars.set(branch, var, copy);
        moved.insert(object, (var, branch, copy, func[branch].insts[1]));
    }
    if moved.is_empty() {
        return false;
    }
    func.rewrite_uses(|func, block, value| moved.get(&value).map_or(value, |moved| vars.get(func, block, moved.0)));
    moved.iter().for_each(|(&object, &(.., filling))| func[filling].args[1] = object);
    vars.finish(func);
    true
}

/// Whether an instruction leaves no pointer to the object behind an operand, apart from its own result if it is an offset.
pub(super) fn only_lends<'a>(
    func: &Function,
    inst: Value,
    place: usize,
    summary_of: &dyn Fn(Sym) -> Option<&'a Summary>,
) -> bool {
    match func[inst].op {
        Op::Load { .. } | Op::Move { .. } | Op::Zero { .. } | Op::NilCheck | Op::PtrAdd => true,
        Op::Store { .. } => place == 0,
        Op::Call { callee: Callee::Static(callee), .. } => {
            summary_of(callee).is_some_and(|summary| summary.lets_go(Input::Param(place as u32)))
        }
        _ => false,
    }
}
