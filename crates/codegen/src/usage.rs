//! Finds which values matter, how often each is used, and where it is defined.

use base::HashMap;
use ir::{Block, Cfg, Effect, Function, Op, SecondaryMap, Value};

#[derive(Clone, Copy, Default)]
pub(crate) struct ValueUsage {
    /// By instructions and parameters that matter.
    pub uses: u32,
    pub block: Option<Block>,
    /// For an instruction, the same as another's only if they are in one block and nothing writes between them. For a
    /// parameter, its number.
    pub place: u32,
}

pub(crate) struct Usage {
    pub values: SecondaryMap<Value, ValueUsage>,
    /// The [`ValueUsage::place`] of each block's exit.
    pub exits: SecondaryMap<Block, u32>,
    /// For the objects that stores of 8 bytes write, which of their first 64 words those may be.
    pub stored_words: HashMap<Value, u64>,
    /// The sources and numbers of the edges into each block that has parameters.
    entries: SecondaryMap<Block, Vec<(Block, u32)>>,
}

impl Usage {
    pub(crate) fn new(func: &Function, cfg: &Cfg) -> Self {
        let values = SecondaryMap::<Value, ValueUsage>::with_capacity(func.values.len());
        let mut this =
            Self { values, exits: SecondaryMap::new(), stored_words: HashMap::default(), entries: SecondaryMap::new() };
        let mut used = Vec::new();
        let mut epoch = 0;
        for &block in &cfg.order {
            let data = &func[block];
            for (&param, place) in data.params.iter().zip(0..) {
                this.values[param] = ValueUsage { uses: 0, block: Some(block), place };
            }
            for &value in &data.insts {
                this.values[value] = ValueUsage { uses: 0, block: Some(block), place: epoch };
                epoch += u32::from(func[value].op.effect() == Effect::Writes);
                if func[value].op.has_side_effect() {
                    used.extend_from_slice(&func[value].args);
                }
                this.note_store(func, value);
            }
            this.exits[block] = epoch;
            epoch += 1;
            used.extend_from_slice(&data.exit.args);
            for (edge, index) in data.exit.edges.iter().zip(0..).filter(|(edge, _)| !edge.args.is_empty()) {
                this.entries[edge.to].push((block, index));
            }
        }
        while let Some(value) = used.pop() {
            this.values[value].uses += 1;
            match func[value].op {
                _ if this.values[value].uses > 1 => {}
                Op::Param => used.extend(this.incoming(func, value)),
                op if op.has_side_effect() => {}
                _ => used.extend_from_slice(&func[value].args),
            }
        }
        this
    }

    fn note_store(&mut self, func: &Function, inst: Value) {
        let (Op::Store { offset, .. }, &[address, stored]) = (func[inst].op, &func[inst].args[..]) else { return };
        let (root, (base, start)) = (func.root(address), func.base_and_offset(address));
        if func[stored].ty.bytes() == 8 && matches!(func[root].op, Op::Slot { .. } | Op::Param) {
            let word = u32::try_from(start.saturating_add(offset.into()) / 8).unwrap_or(u32::MAX);
            *self.stored_words.entry(root).or_default() |=
                if base == root { 1u64.unbounded_shl(word) } else { u64::MAX };
        }
    }

    /// What the edges pass to a parameter. Nothing for the function's own.
    pub(crate) fn incoming(&self, func: &Function, param: Value) -> impl ExactSizeIterator<Item = Value> {
        let ValueUsage { block, place, .. } = self.values[param];
        let entries = self.entries[block.unwrap_or(Function::ENTRY)].iter();
        entries.map(move |&(from, index)| func[from].exit.edges[index as usize].args[place as usize])
    }
}
