//! The dominator tree, by iterating to a fixed point in reverse postorder.

use crate::{Block, Cfg, Function, SecondaryMap};

pub struct Dominators {
    parent: SecondaryMap<Block, Option<Block>>,
    /// Each block's subtree, as a range of `preorder`.
    span: SecondaryMap<Block, (u32, u32)>,
    /// A block comes before those it dominates, and after its predecessors but for loops.
    pub preorder: Vec<Block>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let mut parent = SecondaryMap::<Block, Option<Block>>::with_capacity(cfg.block_count());
        let (mut changed, has_cycles) = (true, cfg.order.iter().any(|&block| cfg.is_loop_header(block)));
        while std::mem::take(&mut changed) {
            for &block in &cfg.order[1..] {
                // Latest first: the walk up from a long chain of predecessors then takes one step for each.
                let known = cfg.preds(block).iter().rev().copied();
                let known = known.filter(|&pred| pred == Function::ENTRY || parent[pred].is_some());
                let found = known.reduce(|mut a, mut b| {
                    while a != b {
                        let deeper = if cfg.rank(a) > cfg.rank(b) { &mut a } else { &mut b };
                        *deeper = parent[*deeper].unwrap_or(Function::ENTRY);
                    }
                    a
                });
                changed |= std::mem::replace(&mut parent[block], found) != found && has_cycles;
            }
        }

        let mut size = SecondaryMap::<Block, u32>::with_capacity(cfg.block_count());
        for &block in cfg.order[1..].iter().rev() {
            size[block] += 1;
            size[parent[block].unwrap_or(Function::ENTRY)] += size[block];
        }
        let mut span = SecondaryMap::<Block, (u32, u32)>::with_capacity(cfg.block_count());
        let mut preorder = cfg.order.clone();
        for &block in &cfg.order {
            // A parent's range grows to its full size as its children take their places.
            let start = parent[block].map_or(0, |parent| {
                span[parent].1 += size[block];
                span[parent].1 - size[block]
            });
            span[block] = (start, start + 1);
            preorder[start as usize] = block;
        }
        Self { parent, span, preorder }
    }

    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// The places in `preorder` of the blocks that a block dominates.
    #[inline]
    pub(crate) fn span(&self, block: Block) -> std::ops::Range<u32> {
        self.span[block].0..self.span[block].1
    }

    /// A block dominates itself. Both must be reachable.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.span(a).contains(&self.span(b).start)
    }
}
