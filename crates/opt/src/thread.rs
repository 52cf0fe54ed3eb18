//! Jump threading: an edge whose arguments decide the branch of a small block goes straight to the outcome.
//!
//! ~~~text
//! a: jump j(nil)   b: jump j(e)          a: jump ok   b: jump j(e)
//! j(err): branch err == nil, ok, fail => j(err): branch err == nil, ok, fail
//! ~~~
//!
//! The block's instructions are copied onto the edge, so its values gain a second definition, and their later uses
//! are put back into SSA form. Loop headers are left alone: threading one would give the loop a second entry.

use ir::{Block, Cfg, Edge, Effect, Exit, ExitKind, Function, Op, SecondaryMap, Value, Var, Variables};
use smallvec::SmallVec;

use crate::rewrite;

const MAX_COPIED: usize = 4;

pub(crate) fn run(func: &mut Function) -> bool {
    if !func.blocks.keys().any(|block| is_candidate(func, block)) {
        return false;
    }
    let cfg = Cfg::new(func);
    let mut vars = Variables::default();
    let mut split = SecondaryMap::<Value, Option<(Block, Var)>>::new();
    let mut copies = Vec::new();
    // Each block takes part in one threading only, so that the graph's description stays true where it is read.
    let mut threaded = SecondaryMap::<Block, bool>::new();
    for &block in &cfg.order {
        let preds = cfg.preds(block);
        if !is_candidate(func, block) || cfg.is_loop_header(block) {
            continue;
        }
        for pred in preds.chunk_by(|a, b| a == b).map(|same| same[0]) {
            for index in 0..func[pred].exit.edges.len() {
                let edge = &func[pred].exit.edges[index];
                if edge.to != block || threaded[pred] {
                    continue;
                }
                let Some(taken) = outcome(func, pred, index, func[block].exit.args[0]) else { continue };
                if !std::mem::replace(&mut threaded[block], true) {
                    for value in func[block].params.iter().chain(&func[block].insts).copied() {
                        let var = vars.declare(func[value].ty);
                        vars.set(block, var, value);
                        split[value] = Some((block, var));
                    }
                }
                func.explain(func[block].exit.args[0], |_| format!("known on the edge from {pred}"));
                copies.push(copy_onto_edge(func, pred, index, usize::from(!taken)));
            }
        }
    }
    if copies.is_empty() {
        return false;
    }

    // A copy's parameters receive the edge's arguments, so those are uses in the predecessor like any other.
    for (copy, pairs) in &copies {
        for &(original, duplicate) in pairs {
            if let Some((_, var)) = split[original] {
                vars.set(*copy, var, duplicate);
            }
        }
    }
    func.rewrite_uses(|func, block, value| match split[value] {
        Some((home, var)) if home != block => vars.get(func, block, var),
        _ => value,
    });
    vars.finish(func);
    true
}

fn is_candidate(func: &Function, block: Block) -> bool {
    let data = &func[block];
    let copyable = |&inst: &Value| func[inst].op.effect() == Effect::Pure || func[inst].op == Op::Assume;
    data.exit.kind == ExitKind::Branch
        && block != Function::ENTRY
        && !data.params.is_empty()
        && data.insts.len() <= MAX_COPIED
        && data.insts.iter().all(copyable)
}

/// What a condition in the target of an edge is when that edge is taken.
fn outcome(func: &Function, pred: Block, index: usize, condition: Value) -> Option<bool> {
    let (exit, edge) = (&func[pred].exit, &func[pred].exit.edges[index]);
    let passed = |value: Value| func[edge.to].params.iter().position(|&p| p == value).map_or(value, |at| edge.args[at]);
    let tested = (exit.kind == ExitKind::Branch).then(|| exit.args[0]);
    let known = passed(condition);
    if let Some(bits) = func.as_const(known) {
        return Some(bits != 0);
    }
    if tested == Some(known) {
        return Some(index == 0);
    }
    let Op::Cmp(cond) = func[condition].op else { return None };
    if !func[edge.to].insts.contains(&condition) {
        return None;
    }
    let [x, y] = [0, 1].map(|side| passed(func[condition].args[side]));
    if let Some(tested) = tested
        && let Op::Cmp(earlier) = func[tested].op
        && func[tested].args[..] == [x, y]
    {
        let opposite = Op::Cmp(cond).is_commutative() && earlier == cond.negated_swapped();
        if earlier == cond || opposite {
            return Some((index == 0) != opposite);
        }
    }
    rewrite::decide(func, cond, x, y)
}

/// Gives an edge its own copy of its target, ending in a jump along the target's edge `onward`. Returns the copy, and
/// each original value with its duplicate.
fn copy_onto_edge(
    func: &mut Function,
    pred: Block,
    index: usize,
    onward: usize,
) -> (Block, SmallVec<[(Value, Value); 8]>) {
    let original = func[func[pred].exit.edges[index].to].clone();
    let copy = func.new_block();
    func[copy].cold = original.cold;
    let mut pairs: SmallVec<[(Value, Value); 8]> =
        original.params.iter().map(|&param| (param, func.add_param(copy, func[param].ty))).collect();
    let renamed = |pairs: &[(Value, Value)], value: Value| pairs.iter().find(|p| p.0 == value).map_or(value, |p| p.1);
    for &inst in &original.insts {
        let mut duplicate = func[inst].clone();
        duplicate.args.iter_mut().for_each(|arg| *arg = renamed(&pairs, *arg));
        let duplicate = func.values.push(duplicate);
        func[copy].insts.push(duplicate);
        pairs.push((inst, duplicate));
    }
    let edge = &original.exit.edges[onward];
    let args = edge.args.iter().map(|&arg| renamed(&pairs, arg)).collect();
    func[copy].exit = Exit::jump(Edge { to: edge.to, args }, original.exit.loc);
    func[pred].exit.edges[index].to = copy;
    (copy, pairs)
}
