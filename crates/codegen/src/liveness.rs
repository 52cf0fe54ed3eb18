//! Finds where one virtual register or slot is live, in time proportional to the answer.

use std::ops::Range;

use crate::mir::BlockData;

/// An instruction's reference to a register or slot.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mention {
    pub block: u32,
    pub inst: u32,
    pub role: Role,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is set after the instruction.
    #[default]
    Def,
    /// It is set before the instruction, which is the first of its block.
    Param,
    /// It is read. For a register, with the index of the operand.
    Use(u32),
    /// It is passed to a successor's parameter of this number.
    Arg(u32),
}

impl Role {
    pub(crate) fn defines(self) -> bool {
        matches!(self, Self::Def | Self::Param)
    }
}

/// The mentions of each of many things, in program order.
pub(crate) struct Mentions {
    starts: Vec<u32>,
    all: Vec<Mention>,
}

impl Mentions {
    /// `found` is in program order, and its numbers are below `count`.
    pub(crate) fn new(count: usize, found: &[(u32, Mention)]) -> Self {
        let mut starts = vec![0; count + 1];
        found.iter().for_each(|&(owner, _)| starts[owner as usize] += 1);
        (1..=count).for_each(|owner| starts[owner] += starts[owner - 1]);
        let mut all = vec![Mention::default(); found.len()];
        for &(owner, mention) in found.iter().rev() {
            starts[owner as usize] -= 1;
            all[starts[owner as usize] as usize] = mention;
        }
        Self { starts, all }
    }

    pub(crate) fn of(&self, owner: usize) -> &[Mention] {
        &self.all[self.starts[owner] as usize..self.starts[owner + 1] as usize]
    }
}

/// What one block has to do with the thing in question.
#[derive(Clone, Default)]
pub(crate) struct Presence {
    pub live_in: bool,
    pub live_out: bool,
    defines: bool,
    /// Those of the mentions that are in this block.
    pub mentions: Range<usize>,
}

pub(crate) struct Liveness {
    pub presence: Vec<Presence>,
    /// The blocks that mention it or where it is live, in order.
    pub blocks: Vec<usize>,
    work: Vec<usize>,
}

impl Liveness {
    pub(crate) fn new(block_count: usize) -> Self {
        Self { presence: vec![Presence::default(); block_count], blocks: Vec::new(), work: Vec::new() }
    }

    /// Replaces the last answer.
    pub(crate) fn compute(&mut self, blocks: &[BlockData], mentions: &[Mention]) {
        self.blocks.drain(..).for_each(|block| self.presence[block] = Presence::default());
        let mut start = 0;
        for group in mentions.chunk_by(|a, b| a.block == b.block) {
            let block = group[0].block as usize;
            let (live_in, defines) = (!group[0].role.defines(), group.iter().any(|mention| mention.role.defines()));
            self.presence[block] = Presence { live_in, live_out: false, defines, mentions: start..start + group.len() };
            start += group.len();
            self.blocks.push(block);
            self.work.extend(live_in.then_some(block));
        }
        while let Some(block) = self.work.pop() {
            for pred in blocks[block].preds.iter().map(|pred| pred.index()) {
                let presence = &mut self.presence[pred];
                presence.live_out = true;
                if !presence.defines && !std::mem::replace(&mut presence.live_in, true) {
                    self.blocks.push(pred);
                    self.work.push(pred);
                }
            }
        }
        self.blocks.sort_unstable();
    }

    /// Visits, in order, the runs of instructions that it lives through or is read at. A run starts after the
    /// instruction that sets it, and its end is the last instruction that reads it, or the end of a block.
    pub(crate) fn for_each_run(&self, blocks: &[BlockData], mentions: &[Mention], mut visit: impl FnMut(Range<usize>)) {
        for &block in &self.blocks {
            let (presence, insts) = (&self.presence[block], &blocks[block].insts);
            let mut run = presence.live_in.then_some(insts.start..insts.start);
            for mention in &mentions[presence.mentions.clone()] {
                let inst = mention.inst as usize;
                if mention.role.defines() {
                    let start = inst + usize::from(mention.role == Role::Def);
                    run.replace(start..start).into_iter().for_each(&mut visit);
                } else if let Some(run) = &mut run {
                    run.end = inst;
                }
            }
            if let Some(run) = run {
                visit(run.start..if presence.live_out { insts.end } else { run.end });
            }
        }
    }
}
