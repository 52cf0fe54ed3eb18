//! Natural loops, and an estimate of how often each block runs.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::{Block, Cfg, Dominators, ExitKind, Function, SecondaryMap};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
}

pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    /// Some cycle has several entries, and so is not among the loops.
    pub irreducible: bool,
}

/// How often a loop is assumed to repeat.
const TRIP_COUNT: f32 = 8.0;
/// The weight of an edge to a cold block, and of one that leaves a loop, against an ordinary edge's 1.
const COLD_WEIGHT: f32 = 0.002;
const EXIT_WEIGHT: f32 = 1.0 / TRIP_COUNT;

impl Loops {
    pub fn new(cfg: &Cfg, dom: &Dominators) -> Self {
        let mut this = Self { loops: PrimaryMap::new(), innermost: SecondaryMap::new(), irreducible: false };
        for &header in cfg.order.iter().rev() {
            let mut work = Vec::new();
            for &pred in cfg.preds(header).iter().filter(|&&pred| cfg.rank(pred) >= cfg.rank(header)) {
                if dom.dominates(header, pred) { work.push(pred) } else { this.irreducible = true }
            }
            if work.is_empty() {
                continue;
            }
            let new = this.loops.push(LoopData { header, parent: None, depth: 1 });
            this.innermost[header] = Some(new);
            while let Some(block) = work.pop() {
                match this.enclosing(block).last() {
                    None => {
                        this.innermost[block] = Some(new);
                        work.extend(cfg.preds(block));
                    }
                    Some(inner) if inner != new => {
                        this.loops[inner].parent = Some(new);
                        work.extend(cfg.preds(this.header(inner)));
                    }
                    Some(_) => {}
                }
            }
        }
        for each in this.loops.keys().rev() {
            this.loops[each].depth = this.parent(each).map_or(1, |parent| this.loops[parent].depth + 1);
        }
        this
    }

    /// Inner loops come before the loops around them.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    pub fn header(&self, of: Loop) -> Block {
        self.loops[of].header
    }

    pub fn parent(&self, of: Loop) -> Option<Loop> {
        self.loops[of].parent
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops around a block, from the inside out.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block], |&inner| self.parent(inner))
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        self.enclosing(block).any(|each| each == outer)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |inner| self.loops[inner].depth)
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost[block].is_some_and(|inner| self.header(inner) == block)
    }

    /// Which blocks are marked cold, can only end in a panic or in cold blocks, or are reached only from such blocks.
    pub fn cold_blocks(func: &Function, cfg: &Cfg) -> SecondaryMap<Block, bool> {
        let mut doomed = SecondaryMap::<Block, bool>::with_capacity(func.blocks.len());
        for &block in cfg.order[1..].iter().rev() {
            let exit = &func[block].exit;
            doomed[block] = func[block].cold
                || (exit.kind != ExitKind::Return && exit.successors().all(|successor| doomed[successor]));
        }
        // Where every way on is doomed, as in a function that always panics, none is colder than the others.
        let mut cold = SecondaryMap::<Block, bool>::with_capacity(func.blocks.len());
        for &block in &cfg.order[1..] {
            let mut entries = cfg.preds(block).iter().filter(|&&pred| cfg.rank(pred) < cfg.rank(block));
            cold[block] = func[block].cold
                || entries.all(|&pred| {
                    cold[pred] || (doomed[block] && func[pred].exit.successors().any(|sibling| !doomed[sibling]))
                });
        }
        cold
    }

    /// How often each block runs for one call of the function.
    pub fn frequencies(&self, func: &Function, cfg: &Cfg) -> SecondaryMap<Block, f32> {
        let cold = Self::cold_blocks(func, cfg);
        let mut frequency = SecondaryMap::<Block, f32>::with_capacity(func.blocks.len());
        frequency[Function::ENTRY] = 1.0;
        for &block in &cfg.order {
            if self.is_header(block) {
                frequency[block] *= TRIP_COUNT;
            }
            let leaves = |to: Block| self.innermost[block].is_some_and(|inner| !self.contains(inner, to));
            let weight = |to: Block| match () {
                () if cold[to] && !cold[block] => COLD_WEIGHT,
                () if leaves(to) => EXIT_WEIGHT,
                () => 1.0,
            };
            let total: f32 = func[block].exit.successors().map(weight).sum();
            for to in func[block].exit.successors().filter(|&to| cfg.rank(to) > cfg.rank(block)) {
                frequency[to] = (frequency[to] + frequency[block] * weight(to) / total).clamp(1e-20, 1e20);
            }
        }
        frequency
    }
}
