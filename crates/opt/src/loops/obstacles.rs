//! For reports: what keeps the passes here from looking at a loop at all.

use base::HashSet;
use ir::{Cfg, Dominators, Function, Loc, Loops, SecondaryMap};

use super::{MAX_SIZE, may_grow};

/// Where each block of a loop ends, with the first thing that speaks against its innermost loop. Headers come first.
pub fn loop_obstacles(func: &Function) -> Vec<(Loc, &'static str)> {
    let cfg = Cfg::new(func);
    let (loops, cold) = (Loops::new(&cfg, &Dominators::new(&cfg)), Loops::cold_blocks(func, &cfg));
    let outer = HashSet::from_iter(loops.iter().filter_map(|each| loops.parent(each)));
    let mut sizes = SecondaryMap::<ir::Loop, usize>::new();
    for &block in &cfg.order {
        loops.innermost(block).into_iter().for_each(|own| sizes[own] += 1 + func[block].insts.len());
    }
    let obstacle = |each| match loops.header(each) {
        _ if !may_grow(func) => "its function initializes a package, is nosplit or is of the runtime",
        _ if outer.contains(&each) => "it contains another loop",
        _ if loops.irreducible => "a goto enters a loop of this function",
        header if cold[header] => "it is on a path that is rarely taken",
        _ if sizes[each] > MAX_SIZE => "it is too large",
        header if cfg.preds(header).len() > 2 => "it has more than one way back to its start",
        _ => "it does not start with a test that ends it",
    };
    let blocks = loops.iter().map(|each| loops.header(each)).chain(cfg.order.iter().copied());
    blocks.filter_map(|block| Some((func[block].exit.loc, obstacle(loops.innermost(block)?)))).collect()
}
