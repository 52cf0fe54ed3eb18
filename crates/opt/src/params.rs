//! Removes the block parameters that always receive the same value.

use ir::{Block, Cfg, Function, SecondaryMap, Value};

pub(crate) fn remove_redundant(func: &mut Function) -> bool {
    if func.blocks.values().skip(1).all(|block| block.params.is_empty()) {
        return false;
    }
    let cfg = Cfg::new(func);
    let mut redundant = SecondaryMap::<Value, bool>::new();
    let (mut any, mut changed) = (false, true);
    while std::mem::take(&mut changed) {
        for &block in &cfg.order[1..] {
            for index in 0..func[block].params.len() {
                let param = func[block].params[index];
                if redundant[param] {
                    continue;
                }
                let mut inputs = inputs(func, &cfg, block, index).map(|v| func.resolve(v)).filter(|&v| v != param);
                if let Some(only) = inputs.next().filter(|&first| inputs.all(|other| other == first)) {
                    drop(inputs);
                    func.replace(param, only);
                    (redundant[param], changed, any) = (true, true, true);
                }
            }
        }
    }
    if any {
        retain(func, &cfg, |param| !redundant[param]);
        func.resolve_copies();
    }
    any
}

/// The values that a parameter receives.
pub(crate) fn inputs<'a>(
    func: &'a Function,
    cfg: &'a Cfg,
    block: Block,
    index: usize,
) -> impl Iterator<Item = Value> + 'a {
    let preds = cfg.preds(block).chunk_by(|a, b| a == b);
    preds
        .flat_map(|same| &func[same[0]].exit.edges)
        .filter(move |edge| edge.to == block)
        .map(move |edge| edge.args[index])
}

/// Drops the other parameters with their arguments, and empties the unreachable blocks.
pub(crate) fn retain(func: &mut Function, cfg: &Cfg, keep: impl Fn(Value) -> bool) {
    for block in func.blocks.keys() {
        if !cfg.is_reachable(block) {
            func[block] = Default::default();
            continue;
        }
        for index in 0..func[block].exit.edges.len() {
            let mut args = std::mem::take(&mut func[block].exit.edges[index].args);
            let mut params = func[func[block].exit.edges[index].to].params.iter();
            args.retain(|_| params.next().is_some_and(|&param| keep(param)));
            func[block].exit.edges[index].args = args;
        }
    }
    for &block in &cfg.order[1..] {
        func[block].params.retain(|&param| keep(param));
    }
}
