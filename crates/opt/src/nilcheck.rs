//! Removes the nil checks of pointers that every path has checked or made, across joins and around loops.

use ir::{Block, Cfg, Cond, ExitKind, Function, Op, SecondaryMap, Value};

/// One bit each.
const MAX_POINTERS: usize = u128::BITS as usize;

pub(crate) fn run(func: &mut Function) -> bool {
    let mut tracked = Vec::new();
    for inst in func.insts().filter(|&inst| func[inst].op == Op::NilCheck) {
        if tracked.len() < MAX_POINTERS && !tracked.contains(&func[inst].args[0]) {
            tracked.push(func[inst].args[0]);
        }
    }
    if tracked.is_empty() || func.blocks.len() == 1 {
        return false;
    }
    let mut bit = SecondaryMap::<Value, u128>::new();
    tracked.iter().enumerate().for_each(|(index, &pointer)| bit[pointer] = 1 << index);
    let cfg = Cfg::new(func);
    let after = |func: &Function, known: u128, inst: Value| match func[inst].op {
        Op::NilCheck => known | bit[func[inst].args[0]],
        _ => known & !bit[inst],
    };

    // The pointers that are not nil on entry to each block, from all of them downwards.
    let mut on_entry = SecondaryMap::<Block, u128>::with_default(u128::MAX);
    on_entry[Function::ENTRY] = 0;
    let mut again = true;
    while std::mem::take(&mut again) {
        for &block in &cfg.order {
            let known = func[block].insts.iter().fold(on_entry[block], |known, &inst| after(func, known, inst));
            for (index, edge) in func[block].exit.edges.iter().enumerate() {
                let tested = tested_pointer(func, block, index);
                let known = tested.map_or(known, |pointer| known | bit[pointer]);
                let passed = func[edge.to].params.iter().zip(&edge.args).fold(known, |passed, (&param, &arg)| {
                    let is_set =
                        known & bit[arg] != 0 || Some(arg) == tested || crate::rewrite::is_never_nil(func, arg);
                    if is_set { passed | bit[param] } else { passed & !bit[param] }
                });
                again |= on_entry[edge.to] & !passed != 0 && cfg.rank(edge.to) <= cfg.rank(block);
                on_entry[edge.to] &= passed;
            }
        }
    }

    for &block in &cfg.order {
        let (mut known, mut insts) = (on_entry[block], std::mem::take(&mut func[block].insts));
        insts.retain(|&inst| {
            let needless = func[inst].op == Op::NilCheck && known & bit[func[inst].args[0]] != 0;
            known = after(func, known, inst);
            if needless {
                func.explain(inst, |_| "not nil on any path".to_owned());
            }
            !needless
        });
        func[block].insts = insts;
    }
    false
}

/// The pointer that is not nil if this edge is taken.
fn tested_pointer(func: &Function, block: Block, edge: usize) -> Option<Value> {
    let exit = &func[block].exit;
    let test = &func[*exit.args.first().filter(|_| exit.kind == ExitKind::Branch)?];
    let wanted = if edge == 0 { Cond::Ne } else { Cond::Eq };
    (test.op == Op::Cmp(wanted) && func.as_const(test.args[1]) == Some(0)).then(|| test.args[0])
}
