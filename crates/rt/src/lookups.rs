//! Lets an assignment to a map's element reuse what a lookup of the same key has just found.

use base::HashSet;
use ir::{Block, Callee, Cfg, Cursor, Effect, Function, Helper, Op, Ty, Value};
use types::Type;

/// How far back a lookup is looked for, in instructions.
const MAX_DISTANCE: usize = 100;

/// The lookups that go with an assignment: without and with the second result. Other keys can be equal and yet differ, as 0
/// and -0 do, and an assignment replaces them.
fn lookups_for(op: Op) -> Option<[Helper; 2]> {
    use Helper::*;
    match op {
        Op::Call { callee: Callee::Helper(MapAssign32), .. } => Some([MapGet32, MapFind32]),
        Op::Call { callee: Callee::Helper(MapAssign64 | MapAssignPointer), .. } => Some([MapGet64, MapFind64]),
        Op::Call { callee: Callee::Helper(MapAssignString), .. } => Some([MapGetString, MapFindString]),
        _ => None,
    }
}

/// Returns whether it has changed anything.
pub fn reuse_lookups(func: &mut Function) -> bool {
    if func.attrs.runs_once || !func.insts().any(|inst| lookups_for(func[inst].op).is_some()) {
        return false;
    }
    let cfg = Cfg::new(func);
    let mut pairs = Vec::new();
    for &block in &cfg.order {
        for (place, &inst) in func[block].insts.iter().enumerate() {
            let Some(helpers) = lookups_for(func[inst].op) else { continue };
            pairs
                .extend(latest_lookup(func, &cfg, block, place, helpers).map(|found| (block, inst, found, helpers[1])));
        }
    }
    // From the end, since splitting a block moves what follows.
    for &(block, assign, (home, lookup), helper) in pairs.iter().rev() {
        let [element, found] = both_results(func, home, lookup, helper);
        func.explain(assign, |_| format!("only if {lookup} has found nothing"));
        skip_if_found(func, block, assign, element, found);
    }
    !pairs.is_empty()
}

/// The lookup that every path comes from with nothing between that could change the map, and its block.
fn latest_lookup(
    func: &Function,
    cfg: &Cfg,
    block: Block,
    place: usize,
    helpers: [Helper; 2],
) -> Option<(Block, Value)> {
    let operands = &func[func[block].insts[place]].args;
    let (mut work, mut seen, mut budget, mut found) = (vec![(block, place)], HashSet::default(), MAX_DISTANCE, None);
    'paths: while let Some((block, end)) = work.pop() {
        budget = budget.checked_sub(1)?;
        for &inst in func[block].insts[..end].iter().rev() {
            budget = budget.checked_sub(1)?;
            match func[inst].op {
                Op::Call { callee: Callee::Helper(helper), .. }
                    if helpers.contains(&helper) && func[inst].args == *operands =>
                {
                    if *found.get_or_insert((block, inst)) != (block, inst) {
                        return None;
                    }
                    continue 'paths;
                }
                Op::Call { callee: Callee::Helper(helper), .. } if helper.only_reads() => {}
                Op::Store { .. } | Op::Move { .. } | Op::Zero { .. } | Op::Escape { .. } => {}
                op if op.effect() == Effect::Writes => return None,
                _ => {}
            }
        }
        if block == Function::ENTRY {
            return None;
        }
        work.extend(
            cfg.preds(block).iter().filter(|&&pred| seen.insert(pred)).map(|&pred| (pred, func[pred].insts.len())),
        );
    }
    found
}

fn both_results(func: &mut Function, block: Block, lookup: Value, helper: Helper) -> [Value; 2] {
    let params = func[lookup].args.iter().map(|&arg| func[arg].ty.go_type()).collect();
    let sig = Type::func(params, vec![Ty::Ptr.go_type(), Ty::I8.go_type()]);
    func[lookup].op = Op::Call { callee: Callee::Helper(helper), sig };
    let first = 1 + func[block].insts.iter().position(|&inst| inst == lookup).expect("it was found in the block");
    [(0, Ty::Ptr), (1, Ty::I8)].map(|(index, ty)| {
        let mut results = func[block].insts[first..].iter().take_while(|&&inst| matches!(func[inst].op, Op::Result(_)));
        results.find(|&&inst| func[inst].op == Op::Result(index)).copied().unwrap_or_else(|| {
            let result = func.make(Op::Result(index), ty, &[lookup], func[lookup].loc);
            func[block].insts.insert(first + index as usize, result);
            result
        })
    })
}

fn skip_if_found(func: &mut Function, block: Block, assign: Value, element: Value, found: Value) {
    let place = func[block].insts.iter().position(|&inst| inst == assign).expect("it was found in the block");
    let (rest, exit) = (func[block].insts.split_off(place), std::mem::take(&mut func[block].exit));
    let mut c = Cursor { loc: func[assign].loc, func, block };
    let (join, slot) = c.join_block(&[Ty::Ptr]);
    c.jump_if(found, join, &[element]);
    c.func[c.block].insts.push(assign);
    let added = c.emit(Op::Result(0), Ty::Ptr, &[assign]);
    c.jump(join, &[added]);
    if let Some(&result) = rest.get(1).filter(|&&inst| func[inst].op == Op::Result(0)) {
        func.replace(result, slot[0]);
    }
    func[join].insts.extend(&rest[1..]);
    func[join].exit = exit;
    func.resolve_copies();
}
