//! Turns assignable variables into SSA values.
//!
//! Code reads and writes variables block by block, in any order of blocks. A read with no earlier write in its block
//! gives a placeholder; once the graph is complete, [`Variables::finish`] finds the writes that reach it, and adds
//! block parameters where they meet. The time for a variable does not depend on the blocks that it only passes through.

mod search;

use base::HashMap;
use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use self::search::{Joins, Search};
use crate::{Block, Cfg, Function, Loc, Op, Ty, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Var(u32);
entity_impl!(Var, "var");

#[derive(Default)]
pub struct Variables {
    vars: PrimaryMap<Var, VarData>,
    /// The latest value in each block that has touched the variable.
    latest: HashMap<(Block, Var), Value>,
    /// The reads of the value at a block's start.
    pending: Vec<(Block, Var, Value)>,
}

struct VarData {
    ty: Ty,
    /// The block of each write.
    writers: SmallVec<[Block; 4]>,
}

impl Variables {
    /// Every read must be dominated by a write.
    pub fn declare(&mut self, ty: Ty) -> Var {
        self.vars.push(VarData { ty, writers: SmallVec::new() })
    }

    pub fn set(&mut self, block: Block, var: Var, value: Value) {
        self.vars[var].writers.push(block);
        self.latest.insert((block, var), value);
    }

    pub fn get(&mut self, func: &mut Function, block: Block, var: Var) -> Value {
        *self.latest.entry((block, var)).or_insert_with(|| {
            let placeholder = func.make(Op::Param, self.vars[var].ty, &[], Loc::default());
            self.pending.push((block, var, placeholder));
            placeholder
        })
    }

    /// Gives every placeholder its meaning, and empties the unreachable blocks.
    pub fn finish(mut self, func: &mut Function) {
        let cfg = Cfg::new(func);
        for block in func.blocks.keys().filter(|&block| !cfg.is_reachable(block)) {
            func[block] = Default::default();
        }
        let mut reads = std::mem::take(&mut self.pending);
        reads.sort_by_key(|&(_, var, _)| var.as_u32());
        let mut joins = None;
        for reads in reads.chunk_by(|a, b| a.1 == b.1) {
            let var = reads[0].1;
            let VarData { ty, ref writers } = self.vars[var];
            let mut sites = Vec::from_iter(writers.iter().copied().filter(|&block| cfg.is_reachable(block)));
            sites.dedup();
            if sites.len() < 2 {
                let only = sites.first().map(|&block| self.latest[&(block, var)]);
                reads.iter().for_each(|&(_, _, placeholder)| settle(func, placeholder, only));
                continue;
            }
            let joins = joins.get_or_insert_with(|| Joins::new(func, &cfg));
            let mut search =
                Search::new(joins, &cfg, ty, sites.iter().map(|&block| (block, self.latest[&(block, var)])));
            for &(block, _, placeholder) in reads {
                let value = if cfg.is_reachable(block) { search.at_start(func, block) } else { None };
                settle(func, placeholder, value);
            }
            search.pass_arguments(func);
        }
        func.resolve_copies();
    }
}

/// Only a read that no write dominates has no value, or leads back to itself.
fn settle(func: &mut Function, placeholder: Value, value: Option<Value>) {
    let value = value.map(|value| func.resolve_and_shorten(value)).filter(|&value| value != placeholder);
    let value = value.unwrap_or_else(|| func.int(func[placeholder].ty, 0));
    func.replace(placeholder, value);
}
