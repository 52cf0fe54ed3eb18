//! Simplifies the control-flow graph: edges skip empty blocks, and a block that has one way in joins the block before
//! it.

use ir::{Block, Cfg, Edge, Exit, ExitKind, Function, SecondaryMap, Value};

pub(crate) fn run(func: &mut Function) -> bool {
    if func.blocks.len() == 1 {
        return false;
    }
    let cfg = Cfg::new(func);
    let mut entries = SecondaryMap::<Block, u32>::with_capacity(func.blocks.len());
    for &block in &cfg.order {
        entries[block] = cfg.preds(block).len() as u32;
    }
    skip_empty_blocks(func, &cfg, &mut entries);

    let mut copied = false;
    for &block in &cfg.order {
        while let ExitKind::Jump = func[block].exit.kind
            && let next = func[block].exit.edges[0].to
            && entries[next] == 1
            && next != block
            && (entries[block] != 0 || block == Function::ENTRY)
        {
            let absorbed = std::mem::take(&mut func[next]);
            let jump = std::mem::replace(&mut func[block].exit, absorbed.exit);
            absorbed.params.iter().zip(&jump.edges[0].args).for_each(|(&param, &arg)| func.replace(param, arg));
            copied |= !absorbed.params.is_empty();
            func[block].insts.extend(absorbed.insts);
            func[block].cold |= absorbed.cold && block != Function::ENTRY;
            entries[next] = 0;
        }
    }
    for block in func.blocks.keys().skip(1).filter(|&block| entries[block] == 0) {
        func[block] = Default::default();
    }
    if copied {
        func.resolve_copies();
    }
    false
}

fn skip_empty_blocks(func: &mut Function, cfg: &Cfg, entries: &mut SecondaryMap<Block, u32>) {
    let escaping = params_used_elsewhere(func, cfg);
    // Backwards, so that the block skipped to has been dealt with already.
    for &block in cfg.order.iter().rev() {
        for index in 0..func[block].exit.edges.len() {
            let edge = &func[block].exit.edges[index];
            let (via, data) = (edge.to, &func[edge.to]);
            let forwards = data.insts.is_empty() && data.exit.kind == ExitKind::Jump && !data.cold && !escaping[via];
            if !forwards || cfg.rank(via) <= cfg.rank(block) || func[block].exit.kind == ExitKind::Recoverable {
                continue;
            }
            let onward = &data.exit.edges[0];
            let pass = |arg: &Value| data.params.iter().position(|param| param == arg).map_or(*arg, |at| edge.args[at]);
            let new = Edge { to: onward.to, args: onward.args.iter().map(pass).collect() };
            if new.to == via || (func[block].exit.kind == ExitKind::Table && !new.args.is_empty()) {
                continue;
            }
            entries[via] -= 1;
            // The last edge to skip a block takes the place of that block's own.
            entries[new.to] += u32::from(entries[via] != 0);
            func[block].exit.edges[index] = new;
        }
        let exit = &mut func[block].exit;
        if exit.kind == ExitKind::Branch && exit.edges[0] == exit.edges[1] {
            entries[exit.edges[0].to] -= 1;
            *exit = Exit::jump(exit.edges[0].clone(), exit.loc);
        }
    }
}

/// The empty blocks with a parameter that some other block uses.
fn params_used_elsewhere(func: &Function, cfg: &Cfg) -> SecondaryMap<Block, bool> {
    let mut owner = SecondaryMap::<Value, Option<Block>>::new();
    let mut any = false;
    for &block in cfg.order.iter().filter(|&&block| func[block].insts.is_empty()) {
        func[block].params.iter().for_each(|&param| (owner[param], any) = (Some(block), true));
    }
    let mut used = SecondaryMap::new();
    for &block in cfg.order.iter().filter(|_| any) {
        let operands = func[block].insts.iter().flat_map(|&inst| func[inst].args.iter().copied());
        for owner in operands.chain(func[block].exit.uses()).filter_map(|value| owner[value]) {
            used[owner] |= owner != block;
        }
    }
    used
}
