//! Turns assignable variables into SSA values.
//!
//! Code reads and writes variables block by block, in any order of blocks. A read with no earlier write in its block
//! gives a placeholder; once the graph is complete, [`Variables::finish`] looks backwards for the writes that reach
//! it, and adds block parameters at the joins. Parameters that merge one value with itself are left to the optimizer.

use base::HashMap;
use cranelift_entity::{PrimaryMap, entity_impl};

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
    writes: u32,
    last_write: Option<Value>,
}

impl Variables {
    /// Every read must be dominated by a write.
    pub fn declare(&mut self, ty: Ty) -> Var {
        self.vars.push(VarData { ty, writes: 0, last_write: None })
    }

    pub fn set(&mut self, block: Block, var: Var, value: Value) {
        self.vars[var].writes += 1;
        self.vars[var].last_write = Some(value);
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
        while let Some((block, var, placeholder)) = self.pending.pop() {
            let VarData { ty, writes, last_write } = self.vars[var];
            let value = match (cfg.preds(block), last_write) {
                ([], _) | (_, None) => func.int(ty, 0),
                (_, Some(only)) if writes == 1 => only,
                (&[pred], _) => self.get(func, pred, var),
                (preds, _) => {
                    func[block].params.push(placeholder);
                    for pred in preds.chunk_by(|a, b| a == b).map(|same| same[0]) {
                        let value = self.get(func, pred, var);
                        func[pred].exit.edges.iter_mut().filter(|e| e.to == block).for_each(|e| e.args.push(value));
                    }
                    continue;
                }
            };
            // Only a read that no write dominates can lead back to itself.
            let value = if func.resolve(value) == placeholder { func.int(ty, 0) } else { func.resolve(value) };
            func.replace(placeholder, value);
        }
        func.resolve_copies();
    }
}
