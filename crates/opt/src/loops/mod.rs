//! Passes over innermost loops that count. This file finds them; [`progress`] tells how their values change from one
//! iteration to the next, [`preview`] computes those ahead of the loop, and [`copier`] duplicates it.

pub(crate) mod calls;
mod copier;
pub(crate) mod obstacles;
mod preview;
mod progress;
pub(crate) mod strength;
pub(crate) mod unroll;
pub(crate) mod unswitch;
pub(crate) mod vectorize;
pub(crate) mod version;

use base::{HashMap, HashSet};
use ir::{Block, Cfg, Cursor, Dominators, Edge, Exit, ExitKind, Function, Loops, Op, SecondaryMap, Value, Values};

/// No pass here takes a larger loop.
const MAX_SIZE: usize = 220;

/// An innermost loop with one way in and one back edge, whose header may leave it.
#[derive(Clone)]
struct Shape {
    /// It ends in a jump to the header.
    preheader: Block,
    header: Block,
    latch: Block,
    /// In order, from the header.
    blocks: Vec<Block>,
    /// The blocks that every finished iteration runs.
    spine: Vec<Block>,
    /// The parameters and instructions of the blocks.
    defined: HashSet<Value>,
    /// What the header's parameters start as.
    starts: Values,
    /// What the back edge passes to each of the header's parameters.
    next: HashMap<Value, Value>,
    /// How many instructions it has.
    size: usize,
    /// It is inside another loop.
    nested: bool,
}

impl Shape {
    /// The loops that are not cold, and that no pass here has finished with.
    fn all(func: &mut Function) -> Vec<Self> {
        let cfg = Cfg::new(func);
        if !cfg.order.iter().any(|&block| cfg.is_loop_header(block)) {
            return Vec::new();
        }
        let dom = Dominators::new(&cfg);
        let (loops, cold) = (Loops::new(&cfg, &dom), Loops::cold_blocks(func, &cfg));
        let mut members = SecondaryMap::<ir::Loop, Vec<Block>>::new();
        cfg.order.iter().for_each(|&block| loops.innermost(block).into_iter().for_each(|own| members[own].push(block)));
        loops.iter().filter_map(|each| loops.parent(each)).for_each(|outer| members[outer].clear());

        let shape = |each| {
            let (header, blocks) = (loops.header(each), std::mem::take(&mut members[each]));
            let &[entry, latch] = cfg.preds(header) else { return None };
            let size = blocks.iter().map(|&block| 1 + func[block].insts.len()).sum();
            let suits = !loops.irreducible
                && !cold[header]
                && !func[header].settled
                && (1..=MAX_SIZE).contains(&size)
                && func[header].exit.kind == ExitKind::Branch
                && func[header].exit.successors().any(|to| !blocks.contains(&to))
                && func[entry].exit.kind != ExitKind::Recoverable;
            let back = func[latch].exit.edges.iter().find(|edge| edge.to == header).filter(|_| suits)?;
            Some(Self {
                starts: func[entry].exit.edges.iter().find(|edge| edge.to == header)?.args.clone(),
                next: func[header].params.iter().copied().zip(back.args.iter().copied()).collect(),
                defined: blocks.iter().flat_map(|&b| func[b].params.iter().chain(&func[b].insts)).copied().collect(),
                spine: blocks.iter().copied().filter(|&block| dom.dominates(block, latch)).collect(),
                preheader: block_on_edge(func, entry, header),
                nested: loops.parent(each).is_some(),
                header,
                latch,
                blocks,
                size,
            })
        };
        loops.iter().filter_map(shape).collect()
    }

    fn insts<'a>(&'a self, func: &'a Function) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|&block| func[block].insts.iter().copied())
    }

    /// The number of a block's edge that stays in the loop, if it has one such edge and one that leaves.
    fn staying_edge(&self, func: &Function, block: Block) -> Option<usize> {
        let exit = &func[block].exit;
        let stays = |index: usize| self.blocks.contains(&exit.edges[index].to);
        (exit.kind == ExitKind::Branch && stays(0) != stays(1)).then(|| usize::from(stays(1)))
    }

    /// Whether an iteration needs nothing from outside the function, and so cannot move the stack.
    fn is_self_contained(&self, func: &Function) -> bool {
        let is_plain = |op: Op| !op.is_high_level() && !matches!(op, Op::Call { .. } | Op::Atomic(_) | Op::KeepAlive);
        self.insts(func).all(|inst| is_plain(func[inst].op))
    }

    /// The end of the preheader, whose jump the caller must replace.
    fn cursor<'a>(&self, func: &'a mut Function) -> Cursor<'a> {
        Cursor { loc: func[self.header].exit.loc, func, block: self.preheader }
    }
}

/// A block that runs exactly when the one edge from `from` to `to` is taken.
pub(crate) fn block_on_edge(func: &mut Function, from: Block, to: Block) -> Block {
    if func[from].exit.kind == ExitKind::Jump {
        return from;
    }
    let (between, loc) = (func.new_block(), func[from].exit.loc);
    if let Some(edge) = func[from].exit.edges.iter_mut().find(|edge| edge.to == to) {
        func[between].exit = Exit::jump(std::mem::replace(edge, Edge::new(between, &[])), loc);
    }
    between
}

/// Code that is short of stack, that runs once, or that the runtime is made of, stays as small as it is written.
pub(crate) fn may_grow(func: &Function) -> bool {
    !func.attrs.runtime && !func.attrs.pragmas.nosplit && !func.attrs.runs_once
}
