//! The reachable blocks, in order, with their predecessors.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Function};

pub struct Cfg {
    /// Reverse postorder: but for loops, a block comes after its predecessors. A branch's first target comes first.
    pub order: Vec<Block>,
    /// One more than the place in `order`; 0 for an unreachable block.
    rank: SecondaryMap<Block, u32>,
    preds: SecondaryMap<Block, SmallVec<[Block; 2]>>,
}

impl Cfg {
    pub fn new(func: &Function) -> Self {
        let mut rank = SecondaryMap::with_capacity(func.blocks.len());
        let mut order = Vec::with_capacity(func.blocks.len());
        let mut stack = vec![(Function::ENTRY, func[Function::ENTRY].exit.edges.len())];
        rank[Function::ENTRY] = 1;
        while let Some((block, left)) = stack.last_mut() {
            let Some(next) = left.checked_sub(1) else {
                order.push(*block);
                stack.pop();
                continue;
            };
            *left = next;
            let successor = func[*block].exit.edges[next].to;
            if std::mem::replace(&mut rank[successor], 1) == 0 {
                stack.push((successor, func[successor].exit.edges.len()));
            }
        }
        order.reverse();
        let mut preds = SecondaryMap::<_, SmallVec<_>>::with_capacity(func.blocks.len());
        for (&block, place) in order.iter().zip(1..) {
            rank[block] = place;
            func[block].exit.successors().for_each(|successor| preds[successor].push(block));
        }
        Self { order, rank, preds }
    }

    /// One entry for each edge from a reachable block, in the order of [`Cfg::order`].
    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        &self.preds[block]
    }

    /// Whether an edge goes back to it.
    #[inline]
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.preds[block].last().is_some_and(|&last| self.rank[last] >= self.rank[block])
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != 0
    }

    /// Increases along [`Cfg::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block]
    }
}
