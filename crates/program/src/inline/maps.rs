//! Copies of the runtime's map operations for one type of map. In them, sizes are constants, and the key's hash and
//! equality are direct calls, which can be inlined.
//!
//! Only keys that are passed by address gain enough. The runtime has versions of its own for strings and words.

use ir::{Callee, Cfg, Function, Helper, Loops, Op, Sym, SymKind};
use world::World;

/// Runs after escape analysis, which needs the helpers' own contracts.
pub(crate) fn specialize(world: &World, func: &mut Function) -> bool {
    let original = |op| match op {
        // Its second result is not looked at.
        Op::Call { callee: Callee::Helper(Helper::MapGet), .. } => Some(Helper::MapFind),
        Op::Call { callee: Callee::Helper(helper @ (Helper::MapFind | Helper::MapAssign)), .. } => Some(helper),
        _ => None,
    };
    if func.attrs.runtime || func.attrs.runs_once || !func.insts().any(|inst| original(func[inst].op).is_some()) {
        return false;
    }
    let cfg = Cfg::new(func);
    let cold = Loops::cold_blocks(func, &cfg);
    let blocks = cfg.order.iter().filter(|&&block| !cold[block]);
    for call in Vec::from_iter(blocks.flat_map(|&block| &func[block].insts).copied()) {
        if let (Some(helper), Op::Call { sig, .. }) = (original(func[call].op), func[call].op)
            && let Op::Addr(descriptor, 0) = func[func[call].args[0]].op
        {
            let (of, known) = (world.runtime_func(helper.name()), [(0, descriptor)].into());
            func.explain(call, |_| format!("calls a copy for {descriptor:?}"));
            let copy = Sym::new(SymKind::Specialized { of, known, in_bounds: None });
            func[call].op = Op::Call { callee: Callee::Static(copy), sig };
        }
    }
    false
}
