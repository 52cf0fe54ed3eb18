//! Finds the value of one variable at any block.
//!
//! Values from different writes can meet only in the iterated dominance frontier of the blocks that write. Anywhere
//! else, the value comes from the nearest write or meeting place above in the dominator tree.

use smallvec::SmallVec;

use crate::{Block, Cfg, Dominators, Function, SecondaryMap, Ty, Value};

/// What the searches for all variables of a function share.
pub(super) struct Joins {
    dom: Dominators,
    /// The blocks that a block leads to, through those it dominates, without strictly dominating them.
    frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    /// Each block's place among the current search's sites. It is stale unless the site there is that block's.
    places: SecondaryMap<Block, usize>,
}

impl Joins {
    pub(super) fn new(func: &Function, cfg: &Cfg) -> Self {
        let dom = Dominators::new(cfg);
        let mut frontiers = SecondaryMap::<Block, SmallVec<[Block; 2]>>::with_capacity(func.blocks.len());
        for &join in cfg.order.iter().filter(|&&block| cfg.preds(block).len() > 1) {
            for &pred in cfg.preds(join) {
                for above in std::iter::successors(Some(pred), |&block| dom.parent(block)) {
                    if Some(above) == dom.parent(join) || frontiers[above].last() == Some(&join) {
                        break;
                    }
                    frontiers[above].push(join);
                }
            }
        }
        Self { dom, frontiers, places: SecondaryMap::with_capacity(func.blocks.len()) }
    }
}

/// A block where the variable gets a new value.
struct Site {
    block: Block,
    /// The last value that the block writes.
    written: Option<Value>,
    is_join: bool,
    /// Made when it is first asked for.
    param: Option<Value>,
}

pub(super) struct Search<'a> {
    joins: &'a Joins,
    cfg: &'a Cfg,
    ty: Ty,
    sites: Vec<Site>,
    /// From each of these places in the dominator tree's preorder on, the site that is nearest above.
    nearest: Vec<(u32, Option<usize>)>,
    /// The blocks whose new parameter has no arguments yet.
    unfilled: Vec<Block>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        joins: &'a mut Joins,
        cfg: &'a Cfg,
        ty: Ty,
        writes: impl Iterator<Item = (Block, Value)>,
    ) -> Self {
        let Joins { dom, frontiers, places } = joins;
        let mut sites = Vec::new();
        let mut place_of = |sites: &mut Vec<Site>, block: Block| {
            if sites.get(places[block]).is_none_or(|site| site.block != block) {
                places[block] = sites.len();
                sites.push(Site { block, written: None, is_join: false, param: None });
            }
            places[block]
        };
        for (block, value) in writes {
            let place = place_of(&mut sites, block);
            sites[place].written = Some(value);
        }
        // Where the first write in the tree dominates all others, it is the declaration, and nothing above it matters.
        let first = sites.iter().map(|site| site.block).min_by_key(|&block| dom.span(block).start);
        let scope = first.filter(|&first| sites.iter().all(|site| dom.dominates(first, site.block)));
        let mut next = 0;
        while let Some(block) = sites.get(next).map(|site| site.block) {
            next += 1;
            for &join in &frontiers[block] {
                if scope.is_none_or(|scope| scope != join && dom.dominates(scope, join)) {
                    let place = place_of(&mut sites, join);
                    sites[place].is_join = true;
                }
            }
        }
        let nearest = nearest_sites(dom, &sites);
        Self { joins, cfg, ty, sites, nearest, unfilled: Vec::new() }
    }

    pub(super) fn at_start(&mut self, func: &mut Function, block: Block) -> Option<Value> {
        let place = self.joins.places[block];
        if self.sites.get(place).is_some_and(|site| site.block == block && site.is_join) {
            return Some(self.param(func, place));
        }
        self.at_end(func, self.joins.dom.parent(block)?)
    }

    fn at_end(&mut self, func: &mut Function, block: Block) -> Option<Value> {
        let start = self.joins.dom.span(block).start;
        let place = self.nearest[..self.nearest.partition_point(|&(from, _)| from <= start)].last()?.1?;
        Some(self.sites[place].written.unwrap_or_else(|| self.param(func, place)))
    }

    fn param(&mut self, func: &mut Function, place: usize) -> Value {
        let Site { block, ref mut param, .. } = self.sites[place];
        *param.get_or_insert_with(|| {
            self.unfilled.push(block);
            func.add_param(block, self.ty)
        })
    }

    pub(super) fn pass_arguments(mut self, func: &mut Function) {
        while let Some(block) = self.unfilled.pop() {
            for pred in self.cfg.preds(block).chunk_by(|a, b| a == b).map(|same| same[0]) {
                let value = self.at_end(func, pred).unwrap_or_else(|| func.int(self.ty, 0));
                func[pred].exit.edges.iter_mut().filter(|edge| edge.to == block).for_each(|edge| edge.args.push(value));
            }
        }
    }
}

fn nearest_sites(dom: &Dominators, sites: &[Site]) -> Vec<(u32, Option<usize>)> {
    let span = |place: usize| dom.span(sites[place].block);
    let mut order = Vec::from_iter(0..sites.len());
    order.sort_unstable_by_key(|&place| span(place).start);
    let (mut nearest, mut open) = (Vec::with_capacity(2 * sites.len()), Vec::new());
    for next in order.into_iter().map(Some).chain([None]) {
        let start = next.map_or(u32::MAX, |place| span(place).start);
        while let Some(ended) = open.pop_if(|place| span(*place).end <= start) {
            nearest.push((span(ended).end, open.last().copied()));
        }
        nearest.push((start, next));
        open.extend(next);
    }
    nearest
}
