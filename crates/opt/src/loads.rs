//! Common subexpressions in memory: replaces a load by the value that the memory is known to hold, reads a copy from
//! its original, and drops a store of the value that is there.
//!
//! What is known flows forward through the graph. A join keeps what all its predecessors know, as a new parameter if
//! they know different values, and a loop keeps what nothing inside it may overwrite.

use ir::{Block, Cfg, Cursor, Dominators, ExitKind, Function, Loop, Loops, Op, SecondaryMap, Ty, Value};
use smallvec::SmallVec;

use crate::Program;
use crate::alias::{Aliases, Region, copied_arguments, is_allocation, is_opaque};

/// Limits that keep the pass linear.
const MAX_FACTS: usize = 40;
const MAX_LOOP_WRITES: usize = 32;
const MAX_MERGED_EDGES: usize = 4;
const MAX_MERGE_DEPTH: u8 = 6;

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Zeros,
    Value(Value),
    /// An index into [`Pass::merges`].
    Merged(usize),
    /// The same bytes as at this address, and in this region.
    CopyOf(Value, Region),
}

#[derive(Clone, Copy, PartialEq)]
struct Fact {
    region: Region,
    content: Content,
}

/// A parameter that is added to a block if a load turns out to want it.
struct Merge {
    block: Block,
    inputs: SmallVec<[(Block, Content); 2]>,
    depth: u8,
    param: Option<Value>,
}

#[derive(Clone, Default)]
struct LoopWrites {
    regions: Vec<Region>,
    opaque: bool,
    too_many: bool,
}

struct Pass<'a> {
    program: &'a dyn Program,
    aliases: Aliases,
    facts: Vec<Fact>,
    merges: Vec<Merge>,
    changed: bool,
}

impl Fact {
    /// The memory that must stay as it is.
    fn regions(&self) -> impl Iterator<Item = &Region> {
        std::iter::once(&self.region).chain(if let Content::CopyOf(_, from) = &self.content {
            Some(from)
        } else {
            None
        })
    }
}

pub(crate) fn run(func: &mut Function, program: &dyn Program) -> bool {
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let writes = loop_writes(func, program, &cfg, &loops);
    let mut pass =
        Pass { program, aliases: Aliases::new(func, &cfg), facts: Vec::new(), merges: Vec::new(), changed: false };
    let mut at_exit = SecondaryMap::<Block, Vec<Fact>>::with_capacity(func.blocks.len());
    for &block in &cfg.order {
        pass.join(func, &cfg, block, &at_exit);
        if cfg.is_loop_header(block) {
            let writes = loops.innermost(block).map(|inner| &writes[inner]);
            match writes.filter(|writes| !loops.irreducible && !writes.too_many) {
                Some(writes) => {
                    pass.forget_shared(func, writes.opaque);
                    // The write's operands may since have been replaced, so its root is looked for again.
                    for written in &writes.regions {
                        pass.forget(func, &Region { root: func.root(written.root), ..*written });
                    }
                }
                None => pass.facts.clear(),
            }
        }

        let insts = std::mem::take(&mut func[block].insts);
        let mut c = Cursor::new(func, block);
        for inst in insts {
            c.func.resolve_args(inst);
            c.loc = c.func[inst].loc;
            if pass.visit(&mut c, inst) {
                c.func[block].insts.push(inst);
            } else {
                c.func.explain(inst, |_| "the memory is known to hold this value".to_owned());
                pass.changed = true;
            }
        }
        at_exit[block] = std::mem::take(&mut pass.facts);
    }
    if pass.changed {
        func.resolve_copies();
    }
    pass.changed
}

impl Pass<'_> {
    fn join(&mut self, func: &Function, cfg: &Cfg, block: Block, at_exit: &SecondaryMap<Block, Vec<Fact>>) {
        let preds = cfg.preds(block);
        let earlier = &preds[..preds.partition_point(|&pred| cfg.rank(pred) < cfg.rank(block))];
        let Some((&first, others)) = earlier.split_first() else { return };
        let can_merge = earlier.len() == preds.len()
            && preds.len() <= MAX_MERGED_EDGES
            && preds.is_sorted_by(|a, b| a != b)
            && preds.iter().all(|&pred| matches!(func[pred].exit.kind, ExitKind::Jump | ExitKind::Branch));
        for &fact in &at_exit[first] {
            if others.iter().all(|&pred| at_exit[pred].contains(&fact)) {
                self.facts.push(fact);
                continue;
            }
            let input = |&pred: &Block| {
                let tells = |other: &&Fact| match other.content {
                    Content::Zeros => other.region.contains(&fact.region),
                    _ => other.region == fact.region,
                };
                Some((pred, at_exit[pred].iter().rfind(tells)?.content))
            };
            if can_merge
                && fact.region.ty != Ty::Void
                && let Some(inputs) = preds.iter().map(input).collect::<Option<SmallVec<_>>>()
            {
                let below = |input: &(_, _)| if let Content::Merged(at) = input.1 { self.merges[at].depth } else { 0 };
                let depth = 1 + inputs.iter().map(below).max().unwrap_or(0);
                if depth <= MAX_MERGE_DEPTH {
                    self.facts.push(Fact { content: Content::Merged(self.merges.len()), ..fact });
                    self.merges.push(Merge { block, inputs, depth, param: None });
                }
            }
        }
    }

    fn value_of(&mut self, func: &mut Function, content: Content, ty: Ty) -> Value {
        let at = match content {
            Content::Value(value) => return value,
            Content::Merged(at) => at,
            _ => return func.int(ty, 0),
        };
        let Merge { block, param: None, .. } = self.merges[at] else {
            return self.merges[at].param.expect("the pattern has not matched");
        };
        for (pred, content) in self.merges[at].inputs.clone() {
            let value = self.value_of(func, content, ty);
            func[pred].exit.edges.iter_mut().filter(|edge| edge.to == block).for_each(|edge| edge.args.push(value));
        }
        *self.merges[at].param.insert(func.add_param(block, ty))
    }

    fn learn(&mut self, region: Region, content: Content) {
        if self.facts.len() >= MAX_FACTS {
            self.facts.remove(0);
        }
        self.facts.push(Fact { region, content });
    }

    fn forget(&mut self, func: &Function, written: &Region) {
        self.facts.retain(|fact| !fact.regions().any(|region| self.aliases.may_overlap_now(func, region, written)));
    }

    fn forget_shared(&mut self, func: &Function, is_opaque: bool) {
        if is_opaque {
            self.facts.retain(|fact| fact.regions().all(|region| self.aliases.is_private(func, region.root)));
        }
    }

    /// Returns whether the instruction stays.
    fn visit(&mut self, c: &mut Cursor<'_>, inst: Value) -> bool {
        let op = c.func[inst].op;
        if let Some(region) = Region::read_by(c.func, inst) {
            if op.effect() != ir::Effect::Writes && !self.load(c, inst, region) {
                return false;
            }
            if self.read_original(c, inst, region) {
                return self.visit(c, inst);
            }
        }
        if let Some(region) = Region::written_by(c.func, inst) {
            return self.write(c.func, inst, region);
        }
        for (place, ty) in if self.facts.is_empty() { SmallVec::new() } else { copied_arguments(c.func, inst) } {
            if let Some((address, _, offset)) =
                self.original(&Region::new(c.func, c.func[inst].args[place], 0, ty.size(), Ty::Void))
            {
                (c.func[inst].args[place], self.changed) = (c.offset(address, offset), true);
            }
        }
        let opaque = !self.facts.is_empty() && is_opaque(c.func, self.program, op);
        self.forget_shared(c.func, opaque);
        match (op, Region::read_by(c.func, inst)) {
            (Op::New { ty, .. }, _) => self.learn(Region::new(c.func, inst, 0, ty.size(), Ty::Void), Content::Zeros),
            (_, Some(region)) => self.learn(region, Content::Value(inst)),
            _ => {}
        }
        true
    }

    fn load(&mut self, c: &mut Cursor<'_>, inst: Value, region: Region) -> bool {
        let tells = |fact: &&Fact| match fact.content {
            _ if !fact.region.contains(&region) => false,
            Content::Zeros => true,
            Content::CopyOf(..) => false,
            // A pointer must not be seen as a number, or a number as a pointer, at another moment than it is read.
            _ => fact.region.size == region.size && (fact.region.ty == Ty::Ptr) == (region.ty == Ty::Ptr),
        };
        let Some(&fact) = self.facts.iter().rfind(tells) else { return true };
        let value = self.value_of(
            c.func,
            fact.content,
            if fact.content == Content::Zeros { region.ty } else { fact.region.ty },
        );
        let value = c.reinterpret(value, region.ty);
        c.func.replace(inst, value);
        false
    }

    /// If a region is part of a copy: the address and region of the original, and the offset in that.
    fn original(&self, region: &Region) -> Option<(Value, Region, i64)> {
        let copied = |fact: &Fact| match fact.content {
            Content::CopyOf(address, from) if fact.region.contains(region) => {
                Some((address, from, region.offset - fact.region.offset))
            }
            _ => None,
        };
        self.facts.iter().rev().find_map(copied)
    }

    /// Makes an instruction that reads a private copy read what it was copied from, so that the copy may go.
    fn read_original(&mut self, c: &mut Cursor<'_>, inst: Value, region: Region) -> bool {
        let Some((address, from, offset)) = self.original(&region) else { return false };
        match (c.func[inst].op, Region::written_by(c.func, inst)) {
            (_, Some(to)) if self.aliases.may_overlap(c.func, &to, &from) => return false,
            (Op::Load { constant, .. }, _) if !constant => {
                c.func[inst].op = Op::Load { offset: 0, constant };
                c.func[inst].args[0] = c.offset(address, offset);
            }
            (Op::Move { .. }, _) => c.func[inst].args[1] = c.offset(address, offset),
            _ => return false,
        }
        c.func.explain(inst, |_| "reads the original of a copy".to_owned());
        self.changed = true;
        true
    }

    fn write(&mut self, func: &Function, inst: Value, region: Region) -> bool {
        let content = match (func[inst].op, Region::read_by(func, inst)) {
            (Op::Store { .. }, _) => Content::Value(func[inst].args[1]),
            (_, Some(from)) => Content::CopyOf(func[inst].args[1], from),
            _ => Content::Zeros,
        };
        let zeroes = content == Content::Zeros || matches!(content, Content::Value(v) if func.as_const(v) == Some(0));
        let is_there = |fact: &Fact| match fact.content {
            Content::Zeros => zeroes && fact.region.contains(&region),
            known => known == content && fact.region == region,
        };
        // The runtime stores what it has just read to see whether that faults, or for another thread's sake.
        if self.facts.iter().any(is_there) && (!func.attrs.runtime || is_allocation(func[region.root].op)) {
            return false;
        }
        let mut remainders = SmallVec::<[Region; 2]>::new();
        for fact in self.facts.iter().filter(|fact| fact.content == Content::Zeros && fact.region.shares_base(&region))
        {
            if self.aliases.may_overlap(func, &fact.region, &region) {
                remainders.push(Region { size: region.offset - fact.region.offset, ..fact.region });
                remainders.push(Region { offset: region.end(), size: fact.region.end() - region.end(), ..fact.region });
            }
        }
        self.forget(func, &region);
        remainders.into_iter().filter(|part| part.size > 0).for_each(|part| self.learn(part, Content::Zeros));
        let is_useful = match content {
            Content::CopyOf(_, from) => {
                // Memory that others may write is read once, where the source reads it.
                let is_own = self.aliases.is_private(func, from.root) || matches!(func[from.root].op, Op::Box(_));
                is_own && self.aliases.is_private(func, region.root) && from.root != region.root && !func.attrs.runtime
            }
            _ => true,
        };
        if is_useful {
            self.learn(region, content);
        }
        true
    }
}

fn loop_writes(func: &Function, program: &dyn Program, cfg: &Cfg, loops: &Loops) -> SecondaryMap<Loop, LoopWrites> {
    let mut writes = SecondaryMap::<Loop, LoopWrites>::new();
    for &block in &cfg.order {
        let Some(inner) = loops.innermost(block) else { continue };
        for &inst in &func[block].insts {
            writes[inner].opaque = writes[inner].opaque || is_opaque(func, program, func[inst].op);
            writes[inner].regions.extend(Region::written_by(func, inst));
        }
    }
    for each in loops.iter() {
        writes[each].too_many |= writes[each].regions.len() > MAX_LOOP_WRITES;
        writes[each].regions.truncate(MAX_LOOP_WRITES);
        if let Some(parent) = loops.parent(each) {
            let inner = writes[each].clone();
            writes[parent].opaque |= inner.opaque;
            writes[parent].too_many |= inner.too_many;
            writes[parent].regions.extend(inner.regions);
        }
    }
    writes
}
