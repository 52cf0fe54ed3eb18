//! If-conversion: a branch that only chooses between a few cheap values becomes a `Select`.
//!
//! A choice that feeds the address of a load stays a branch: the processor can then start the load on a guess.

use ir::{Block, Cfg, Edge, Effect, Exit, ExitKind, Function, Op, SecondaryMap, Ty, Value};

use crate::params;

const MAX_SPECULATED: usize = 2;
const MAX_SELECTS: usize = 2;

pub(crate) fn run(func: &mut Function) -> bool {
    if func.blocks.values().skip(1).all(|block| block.params.is_empty()) {
        return false;
    }
    let cfg = Cfg::new(func);
    let feeds_load = address_inputs(func, &cfg);
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        let exit = func[block].exit.clone();
        if exit.kind != ExitKind::Branch {
            continue;
        }
        let [(then_side, then), (other_side, other)] = [0, 1].map(|side| arm(func, &cfg, &exit.edges[side]));
        let ((then_side, then), (other_side, other)) = match () {
            () if then.to == other.to => ((then_side, then), (other_side, other)),
            () if then.to == exit.edges[1].to => ((then_side, then), (None, exit.edges[1].clone())),
            () if other.to == exit.edges[0].to => ((None, exit.edges[0].clone()), (other_side, other)),
            () => continue,
        };
        let differing = || (0..then.args.len()).filter(|&at| then.args[at] != other.args[at]);
        let suits = |at: usize| {
            let param = func[then.to].params[at];
            let is_flag = [&then, &other].iter().all(|edge| matches!(func.as_const(edge.args[at]), Some(0 | 1)));
            !func[param].ty.is_float() && (is_flag || !feeds_load[param])
        };
        if differing().count() > MAX_SELECTS || !differing().all(suits) {
            continue;
        }
        for side in [then_side, other_side].into_iter().flatten() {
            let speculated = std::mem::take(&mut func[side]).insts;
            func[block].insts.extend(speculated);
        }
        let mut joined = then.clone();
        for at in differing() {
            let select =
                func.make(Op::Select, func[then.args[at]].ty, &[exit.args[0], then.args[at], other.args[at]], exit.loc);
            func.explain(select, |_| "a choice in place of a branch".to_owned());
            func[block].insts.push(select);
            joined.args[at] = select;
        }
        func[block].exit = Exit::jump(joined, exit.loc);
        changed = true;
    }
    changed
}

/// Follows an edge through a block that could run unconditionally. Gives that block, and the edge that goes on.
fn arm(func: &Function, cfg: &Cfg, edge: &Edge) -> (Option<Block>, Edge) {
    let data = &func[edge.to];
    let cheap = |&inst: &Value| {
        func[inst].op.effect() == Effect::Pure && !func[inst].ty.is_float() && func[inst].ty != Ty::Tuple
    };
    let speculable = cfg.preds(edge.to).len() == 1
        && data.exit.kind == ExitKind::Jump
        && data.params.is_empty()
        && !data.cold
        && data.insts.len() <= MAX_SPECULATED
        && data.insts.iter().all(cheap);
    if speculable { (Some(edge.to), data.exit.edges[0].clone()) } else { (None, edge.clone()) }
}

/// The values that the address of some load is computed from.
fn address_inputs(func: &Function, cfg: &Cfg) -> SecondaryMap<Value, bool> {
    let mut owner = SecondaryMap::<Value, Option<(Block, usize)>>::new();
    let mut work = Vec::new();
    for &block in &cfg.order {
        func[block].params.iter().enumerate().for_each(|(index, &param)| owner[param] = Some((block, index)));
        for &inst in &func[block].insts {
            match func[inst].op {
                Op::Load { .. } | Op::Atomic(_) => work.extend(func[inst].args.first()),
                Op::Move { .. } => work.push(func[inst].args[1]),
                _ => {}
            }
        }
    }
    let mut feeds = SecondaryMap::with_capacity(func.values.len());
    while let Some(value) = work.pop() {
        if std::mem::replace(&mut feeds[value], true) {
            continue;
        }
        match (owner[value], func[value].op) {
            (Some((block, index)), _) => work.extend(params::inputs(func, cfg, block, index)),
            (
                _,
                Op::PtrAdd
                | Op::Add
                | Op::Sub
                | Op::Mul
                | Op::Shl
                | Op::Shr
                | Op::Sar
                | Op::SignExtend
                | Op::ZeroExtend,
            ) => {
                work.extend(&func[value].args);
            }
            _ => {}
        }
    }
    feeds
}
