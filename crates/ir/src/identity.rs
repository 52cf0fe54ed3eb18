//! Numbers for values and blocks that outlast [`Function::compacted`], so that a reader can follow one through the passes.

use cranelift_entity::EntityRef;

use crate::{Block, Cfg, Function, Value};

#[derive(Clone, Default)]
pub struct Identities {
    values: Numbering,
    blocks: Numbering,
}

/// Entities that are made after a renumbering count on from the last number that was given out before it.
#[derive(Clone, Default)]
struct Numbering {
    carried: Vec<usize>,
    next: usize,
}

impl Numbering {
    fn get(&self, index: usize) -> usize {
        self.carried.get(index).copied().unwrap_or_else(|| self.next + index - self.carried.len())
    }

    /// `pairs` are old and new indices.
    fn renumbered<E: EntityRef>(
        &self,
        old_count: usize,
        new_count: usize,
        pairs: impl Iterator<Item = (E, E)>,
    ) -> Self {
        let mut carried = vec![0; new_count];
        pairs.for_each(|(old, new)| carried[new.index()] = self.get(old.index()));
        Self { carried, next: self.get(old_count) }
    }
}

impl Identities {
    /// For `copy`, which is `func` compacted.
    pub(crate) fn carried(&self, func: &Function, copy: &Function) -> Self {
        let blocks = Vec::from_iter(Cfg::new(func).order.into_iter().zip(copy.blocks.keys()));
        let values = blocks.iter().flat_map(|&(old, new)| {
            let (old, new) = (&func[old], &copy[new]);
            old.params.iter().chain(&old.insts).copied().zip(new.params.iter().chain(&new.insts).copied())
        });
        Self {
            values: self.values.renumbered(func.values.len(), copy.values.len(), values),
            blocks: self.blocks.renumbered(func.blocks.len(), copy.blocks.len(), blocks.iter().copied()),
        }
    }
}

impl Function {
    pub fn value_name(&self, value: Value) -> String {
        format!("v{}", self.identities.as_ref().map_or(value.index(), |known| known.values.get(value.index())))
    }

    pub fn block_name(&self, block: Block) -> String {
        format!("b{}", self.identities.as_ref().map_or(block.index(), |known| known.blocks.get(block.index())))
    }

    /// Gives their lasting names to the values and blocks that a text mentions by their present ones, and spells
    /// out constants.
    pub fn with_lasting_names(&self, text: &str) -> String {
        let rename = |piece: &str| {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            let number = |prefix| word.strip_prefix(prefix).and_then(|digits| digits.parse::<u32>().ok());
            let name = match (number('v'), number('b')) {
                (Some(index), _) if (index as usize) < self.values.len() => self.operands(&[Value::from_u32(index)]),
                (_, Some(index)) if (index as usize) < self.blocks.len() => self.block_name(Block::from_u32(index)),
                _ => return piece.to_owned(),
            };
            name + &piece[word.len()..]
        };
        text.split_inclusive(|c: char| !c.is_alphanumeric()).map(rename).collect()
    }
}
