//! Duplicates loops, and then gives the code after them the value from whichever copy it came through.

use base::HashMap;
use ir::{Block, Function, SecondaryMap, Value, Variables};

use super::Shape;

#[derive(Default)]
pub(super) struct Copier {
    /// Each copied value's definitions, the original first.
    definitions: HashMap<Value, Vec<(Block, Value)>>,
    /// The header of each original block's loop.
    owner: SecondaryMap<Block, Option<Block>>,
}

/// A copy has its own back edge, and leaves to where the original does.
pub(super) struct Duplicate {
    pub blocks: HashMap<Block, Block>,
    pub values: HashMap<Value, Value>,
}

impl Duplicate {
    pub(super) fn of(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    pub(super) fn back_edge<'a>(&self, func: &'a mut Function, shape: &Shape) -> &'a mut ir::Edge {
        let mut edges = func[self.blocks[&shape.latch]].exit.edges.iter_mut();
        edges.find(|edge| edge.to == self.blocks[&shape.header]).expect("a latch leads to its header")
    }
}

impl Copier {
    pub(super) fn copy(&mut self, func: &mut Function, shape: &Shape) -> Duplicate {
        let blocks = shape.blocks.iter().map(|&block| (block, func.new_block())).collect();
        let mut copy = Duplicate { blocks, values: HashMap::default() };
        for &block in &shape.blocks {
            let (mut data, new) = (func[block].clone(), copy.blocks[&block]);
            for value in data.params.iter_mut().chain(&mut data.insts) {
                let mut inst = func[*value].clone();
                inst.args.iter_mut().for_each(|arg| *arg = copy.of(*arg));
                let (old, made) = (*value, func.values.push(inst));
                self.definitions.entry(old).or_insert_with(|| vec![(block, old)]).push((new, made));
                copy.values.insert(old, made);
                *value = made;
            }
            data.exit.uses_mut().for_each(|value| *value = copy.of(*value));
            data.exit.edges.iter_mut().for_each(|edge| edge.to = copy.blocks.get(&edge.to).copied().unwrap_or(edge.to));
            func[new] = data;
            self.owner[block] = Some(shape.header);
        }
        copy
    }

    /// Returns whether anything has been copied.
    pub(super) fn finish(self, func: &mut Function) -> bool {
        if self.definitions.is_empty() {
            return false;
        }
        let (mut vars, mut declared) = (Variables::default(), HashMap::default());
        func.rewrite_uses(|func, block, value| {
            let elsewhere = |places: &&Vec<(Block, Value)>| self.owner[places[0].0] != self.owner[block];
            let Some(places) = self.definitions.get(&value).filter(elsewhere) else { return value };
            let var = *declared.entry(value).or_insert_with(|| {
                let var = vars.declare(func[places[1].1].ty);
                places.iter().for_each(|&(block, value)| vars.set(block, var, value));
                var
            });
            vars.get(func, block, var)
        });
        vars.finish(func);
        true
    }
}
