//! Copies the reachable code of one function into another.

use crate::{Block, Cfg, Edge, Exit, Function, Inst, Loc, NamedVariable, Op, SecondaryMap, Value};

impl Function {
    /// The same function without its garbage, and with blocks and values numbered in order.
    pub fn compacted(&self) -> Self {
        let mut copy = Self::new(self.frames[0], self.sig, self.attrs);
        copy.frames.clone_from(&self.frames);
        let params = copy[Self::ENTRY].params.clone();
        copy.copy_from(self, Self::ENTRY, 0, &params, None);

        copy.identities = self.identities.as_ref().map(|known| Box::new(known.carried(self, &copy)));
        copy
    }

    /// Adds the blocks of `source` with `args` for its parameters and `captures` for its captures. Its frames are
    /// numbered from `first_frame`. Returns the new blocks, the entry first.
    pub fn append_copy(&mut self, source: &Self, first_frame: u32, args: &[Value], captures: &[Value]) -> Vec<Block> {
        let entry = self.new_block();
        self.copy_from(source, entry, first_frame, args, Some(captures))
    }

    fn copy_from(
        &mut self,
        source: &Self,
        entry: Block,
        first_frame: u32,
        args: &[Value],
        captures: Option<&[Value]>,
    ) -> Vec<Block> {
        let order = Cfg::new(source).order;
        self.blocks.reserve(order.len() - 1);
        self.values
            .reserve(order.iter().map(|&block| source[block].params.len() + source[block].insts.len() * 5 / 4).sum());
        let mut blocks = SecondaryMap::<Block, Block>::with_default(entry);

        let mut values = SecondaryMap::<Value, Option<Value>>::with_capacity(source.values.len());
        order[1..].iter().for_each(|&block| blocks[block] = self.new_block());
        source[Self::ENTRY].params.iter().zip(args).for_each(|(&param, &arg)| values[param] = Some(arg));
        let moved = |loc: Loc| Loc { frame: first_frame + loc.frame, ..loc };
        // In this order a definition comes before its uses, so a value that is not known yet is a constant.
        let mapped = |this: &mut Self, values: &mut SecondaryMap<Value, Option<Value>>, list: &[Value]| {
            list.iter().map(|&v| *values[v].get_or_insert_with(|| this.constant(source[v].op, source[v].ty))).collect()
        };

        for &block in &order {
            let (old, new) = (&source[block], blocks[block]);
            if block != Self::ENTRY {
                old.params.iter().for_each(|&param| values[param] = Some(self.add_param(new, source[param].ty)));
            }
            self[new].insts.reserve(old.insts.len());
            for &inst in &old.insts {
                let Inst { op, ty, ref args, loc } = source[inst];
                values[inst] = Some(match (op, captures) {
                    (Op::Capture(index), Some(captures)) => captures[index as usize],
                    _ => {
                        let args = mapped(self, &mut values, args);
                        let copy = self.values.push(Inst { op, ty, args, loc: moved(loc) });
                        self[new].insts.push(copy);
                        copy
                    }
                });
            }
            let args = mapped(self, &mut values, &old.exit.args);
            let edges = old
                .exit
                .edges
                .iter()
                .map(|e| Edge { to: blocks[e.to], args: mapped(self, &mut values, &e.args) })
                .collect();
            self[new].exit = Exit { kind: old.exit.kind, args, edges, loc: moved(old.exit.loc) };
            self[new].cold = old.cold;
        }
        // A function that names its variables is never inlined.
        self.named.extend(source.named.iter().map(|variable| {
            let addresses = variable.addresses.iter().filter_map(|&address| values[source.resolve(address)]);
            NamedVariable { addresses: addresses.collect(), ..variable.clone() }
        }));
        order.into_iter().map(|block| blocks[block]).collect()
    }
}
