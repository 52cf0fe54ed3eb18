//! The reachable blocks, in order, with their predecessors.

use smallvec::{SmallVec, smallvec};

use crate::{Block, EntityRef, Function};

pub struct Cfg {
    /// Reverse postorder: but for loops, a block comes after its predecessors. A branch's first target comes first.
    pub order: Vec<Block>,
    places: Vec<Place>,
    /// Those of all blocks.
    preds: Vec<Block>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// One more than the place in `order`; 0 for an unreachable block.
    rank: u32,
    /// Its part of `preds`.
    first: u32,
    count: u32,
}

impl Cfg {
    pub fn new(func: &Function) -> Self {
        let mut places = vec![Place::default(); func.blocks.len()];
        let mut order = Vec::with_capacity(func.blocks.len());
        let mut stack: SmallVec<[_; 32]> = smallvec![(Function::ENTRY, func[Function::ENTRY].exit.edges.iter())];
        while let Some((block, edges)) = stack.last_mut() {
            let Some(edge) = edges.next_back() else {
                order.push(*block);
                stack.pop();
                continue;
            };
            // Nothing leads back to the entry, so a block is new at its first edge.
            let place = &mut places[edge.to.index()];
            place.count += 1;
            if place.count == 1 {
                stack.push((edge.to, func[edge.to].exit.edges.iter()));
            }
        }
        order.reverse();
        let mut total = 0;
        for (&block, rank) in order.iter().zip(1..) {
            total += std::mem::replace(&mut places[block.index()], Place { rank, first: total, count: 0 }).count;
        }
        let mut preds = vec![Function::ENTRY; total as usize];
        for &block in &order {
            for successor in func[block].exit.successors() {
                let place = &mut places[successor.index()];
                preds[(place.first + place.count) as usize] = block;
                place.count += 1;
            }
        }
        Self { order, places, preds }
    }

    /// A block that is newer than the graph is unreachable.
    #[inline]
    fn place(&self, block: Block) -> Place {
        self.places.get(block.index()).copied().unwrap_or_default()
    }

    /// Garbage included.
    pub(crate) fn block_count(&self) -> usize {
        self.places.len()
    }

    /// One entry for each edge from a reachable block, in the order of [`Cfg::order`].
    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        let Place { first, count, .. } = self.place(block);
        &self.preds[first as usize..][..count as usize]
    }

    /// Whether an edge goes back to it.
    #[inline]
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.preds(block).last().is_some_and(|&last| self.rank(last) >= self.rank(block))
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != 0
    }

    /// Increases along [`Cfg::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.place(block).rank
    }
}
