//! Keeps values in the frame during calls, so that no virtual register lives across one.
//!
//! Such a value gets a *home* slot. It is stored there once after its definition, or else wherever it leaves its
//! register unsaved, whichever is estimated to run less. It is reloaded, under a new name, at its first use after a
//! call. Where paths join, it stays in a register if few of them must reload it and it is likely to be used before the
//! next call. So a rare call in a loop costs the other paths nothing.

use ir::Ty;
use regalloc2::{Operand, OperandKind, VReg};

use crate::Target;
use crate::liveness::{Liveness, Mention, Mentions, Role};
use crate::mir::{Contents, Inst, Kind, Mir, Slot, SlotData};

/// What one more instruction costs by its size, in executions for each call of the function.
const SIZE_COST: f32 = 0.01;
/// Spreading loads or stores over several places must save at least this share of their executions.
const REQUIRED_GAIN: f32 = 0.3;

/// Where a value is. At a join it only ever changes to a later variant, so the search for a fixed point ends.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    /// In a register and at home.
    #[default]
    Saved,
    /// In a register, and perhaps not at home.
    Unsaved,
    Home,
}

/// What is known about the current value in one block.
#[derive(Clone, Copy, Default)]
struct Visit {
    entry: State,
    exit: State,
    /// The chance that, from the block's start, a use comes before any call.
    demand: f32,
    /// Its register at the end.
    name: Option<VReg>,
}

struct Splitter<'a, T: Target> {
    mir: &'a mut Mir<T>,
    /// For each instruction, the first call that is not before it.
    next_call: Vec<u32>,
    live: Liveness,
    visits: Vec<Visit>,
    /// Each goes before the instruction of that index.
    insertions: Vec<(usize, Inst<T>)>,
}

/// The value that is being rewritten.
#[derive(Clone, Copy)]
struct Subject<'a> {
    vreg: VReg,
    home: Slot,
    mentions: &'a [Mention],
    store_at_definition: bool,
}

pub(crate) fn split_at_calls<T: Target>(mir: &mut Mir<T>) {
    let mut insertions = Vec::new();
    if mir.insts.iter().any(Inst::is_call) || mir.vregs.iter().any(|vreg| vreg.starts_at_home) {
        let mut next_call = vec![u32::MAX; mir.insts.len() + 1];
        for (index, inst) in mir.insts.iter().enumerate().rev() {
            next_call[index] = if inst.is_call() { index as u32 } else { next_call[index + 1] };
        }
        let (mentions, vregs) = find_mentions(mir);
        let (live, visits) = (Liveness::new(mir.blocks.len()), vec![Visit::default(); mir.blocks.len()]);
        let mut splitter = Splitter { mir, next_call, live, visits, insertions };
        vregs.into_iter().flatten().for_each(|vreg| splitter.split(vreg, mentions.of(vreg.vreg())));
        insertions = splitter.insertions;
    }
    insert(mir, insertions);
}

/// Also gives each number's register, if it is used.
fn find_mentions<T: Target>(mir: &Mir<T>) -> (Mentions, Vec<Option<VReg>>) {
    let mut found = Vec::with_capacity(mir.operands.len() + mir.blocks.len());
    let mut vregs = vec![None; mir.vregs.len()];
    for (data, block) in mir.blocks.iter().zip(0..) {
        let mut add = |vreg: VReg, inst: usize, role: Role| {
            if !role.defines() {
                vregs[vreg.vreg()] = Some(vreg);
            }
            found.push((vreg.vreg() as u32, Mention { block, inst: inst as u32, role }));
        };
        data.params.iter().for_each(|&param| add(param, data.insts.start, Role::Param));
        for inst in data.insts.clone() {
            for index in mir.insts[inst].operands.clone() {
                let operand = mir.operands[index as usize];
                add(
                    operand.vreg(),
                    inst,
                    if operand.kind() == OperandKind::Def { Role::Def } else { Role::Use(index) },
                );
            }
        }
        data.args.iter().zip(0..).for_each(|(&arg, index)| add(arg, data.insts.end - 1, Role::Arg(index)));
    }
    (Mentions::new(mir.vregs.len(), &found), vregs)
}

/// Merges new instructions into the list, and drops the removed ones.
pub(crate) fn insert<T: Target>(mir: &mut Mir<T>, mut insertions: Vec<(usize, Inst<T>)>) {
    // Stores first: they free registers.
    insertions.sort_by_key(|(before, inst)| (*before, matches!(inst.kind, Kind::Reload(_))));
    let merged = Vec::with_capacity(mir.insts.len() + insertions.len());
    let mut old = std::mem::replace(&mut mir.insts, merged).into_iter();
    let mut insertions = insertions.into_iter().peekable();
    for block in &mut mir.blocks {
        let start = mir.insts.len();
        for (index, inst) in block.insts.clone().zip(&mut old) {
            while let Some((_, new)) = insertions.next_if(|insertion| insertion.0 == index) {
                mir.insts.push(new);
            }
            if !matches!(inst.kind, Kind::Removed) {
                mir.insts.push(inst);
            }
        }
        block.insts = start..mir.insts.len();
    }
}

impl<T: Target> Splitter<'_, T> {
    fn split(&mut self, vreg: VReg, mentions: &[Mention]) {
        let starts_at_home = self.mir.vregs[vreg.vreg()].starts_at_home;
        self.live.compute(&self.mir.blocks, mentions);
        let mut crosses = starts_at_home;
        self.live.for_each_run(&self.mir.blocks, mentions, |run| crosses |= self.call_in(run.start, run.end).is_some());
        if !crosses {
            return;
        }
        self.live.blocks.iter().for_each(|&block| self.visits[block] = Visit::default());
        self.estimate_demand(mentions);
        let scattered_cost = self.choose_states(mentions);
        let single_cost = self.mir.blocks[mentions[0].block as usize].frequency + SIZE_COST;
        let store_at_definition = scattered_cost > single_cost * (1.0 - REQUIRED_GAIN);

        let data = &self.mir.vregs[vreg.vreg()];
        // A home of its own takes the whole register, whose upper bits the target may rely on.
        let ty = if data.ty.is_int() { Ty::I64 } else { data.ty };
        let new = SlotData { contents: Contents::Scalar(ty), argument: None, pinned: false };
        let home = data.home.unwrap_or_else(|| self.mir.slots.push(new));
        self.rewrite(Subject { vreg, home, mentions, store_at_definition });
    }

    fn call_in(&self, start: usize, end: usize) -> Option<usize> {
        Some(self.next_call[start] as usize).filter(|&call| call < end)
    }

    fn is_keep_alive(&self, mention: &Mention) -> bool {
        matches!(self.mir.insts[mention.inst as usize].kind, Kind::KeepAlive) && !mention.role.defines()
    }

    fn estimate_demand(&mut self, mentions: &[Mention]) {
        let blocks = &self.mir.blocks;
        // The second round carries demand along back edges.
        let rounds = 1 + usize::from(self.live.blocks.iter().any(|&block| blocks[block].loop_end.is_some()));
        for &block in std::iter::repeat_n(self.live.blocks.iter().rev(), rounds).flatten() {
            let (data, presence) = (&blocks[block], &self.live.presence[block]);
            let first = mentions[presence.mentions.clone()].iter().find(|mention| !self.is_keep_alive(mention));
            let end = first.map_or(data.insts.end, |mention| mention.inst as usize);
            self.visits[block].demand = if !presence.live_in || self.call_in(data.insts.start, end).is_some() {
                0.0
            } else if first.is_some() {
                1.0
            } else {
                let succs = || data.succs.iter().map(|succ| succ.index());
                let live = succs().filter(|&succ| self.live.presence[succ].live_in);
                live.map(|succ| blocks[succ].frequency * self.visits[succ].demand).sum::<f32>()
                    / succs().map(|succ| blocks[succ].frequency).sum::<f32>()
            };
        }
    }

    /// Settles the state at each block's entry and exit. Gives the cost of storing wherever the value leaves its
    /// register unsaved.
    fn choose_states(&mut self, mentions: &[Mention]) -> f32 {
        loop {
            let (mut again, mut cost) = (false, 0.0);
            for &block in &self.live.blocks {
                let (data, presence) = (&self.mir.blocks[block], &self.live.presence[block]);
                let mut state = State::Home;
                if presence.live_in {
                    state = self.entry_state(block, mentions);
                    let unsaved = data.preds.iter().filter(|pred| self.visits[pred.index()].exit == State::Unsaved);
                    if state == State::Home {
                        cost += unsaved.map(|pred| self.mir.blocks[pred.index()].frequency + SIZE_COST).sum::<f32>();
                    }
                }
                self.visits[block].entry = state;
                let mut pass_calls = |state: State, start: usize, end: usize| {
                    let has_call = self.call_in(start, end).is_some();
                    if has_call && state == State::Unsaved {
                        cost += data.frequency + SIZE_COST;
                    }
                    if has_call { State::Home } else { state }
                };
                let mut position = data.insts.start;
                for mention in &mentions[presence.mentions.clone()] {
                    state = match pass_calls(state, position, mention.inst as usize) {
                        _ if mention.role.defines() => State::Unsaved,
                        State::Home if !self.is_keep_alive(mention) => State::Saved,
                        state => state,
                    };
                    position = mention.inst as usize + usize::from(mention.role == Role::Def);
                }
                if presence.live_out {
                    state = pass_calls(state, position, data.insts.end);
                }
                let changed = std::mem::replace(&mut self.visits[block].exit, state) != state;
                again |= changed && presence.live_out && data.succs.iter().any(|succ| succ.index() <= block);
            }
            if !again {
                return cost;
            }
        }
    }

    fn entry_state(&self, block: usize, mentions: &[Mention]) -> State {
        let (blocks, visit) = (&self.mir.blocks, &self.visits[block]);
        let data = &blocks[block];
        let exits = || data.preds.iter().map(|pred| (self.visits[pred.index()].exit, blocks[pred.index()].frequency));
        if data.preds.len() < 2 {
            return exits().next().map_or(State::Home, |exit| exit.0);
        }
        let in_register = if exits().any(|exit| exit.0 == State::Unsaved) { State::Unsaved } else { State::Saved };
        // A loop that does not use the value has better uses for its register.
        if let Some(end) = data.loop_end {
            let next = mentions.get(mentions.partition_point(|mention| (mention.block as usize) < block));
            let has_call = self.call_in(data.insts.start, blocks[end - 1].insts.end).is_some();
            if next.is_none_or(|mention| mention.block as usize >= end) && (has_call || in_register == State::Saved) {
                return State::Home;
            }
        }
        let reloads: f32 = exits().filter(|exit| exit.0 == State::Home).map(|exit| exit.1).sum();
        let is_worth_it = reloads <= data.frequency * visit.demand * (1.0 - REQUIRED_GAIN);
        visit.entry.max(if is_worth_it { in_register } else { State::Home })
    }

    fn rewrite(&mut self, subject: Subject<'_>) {
        let blocks = std::mem::take(&mut self.live.blocks);
        // The joins where the value gets a parameter, or goes home.
        let mut joins = Vec::new();
        for &block in &blocks {
            let (preds, entry) = (&self.mir.blocks[block].preds, self.visits[block].entry);
            let mut names = preds.iter().map(|pred| self.visits[pred.index()].name);
            let mut name = names.next().flatten().filter(|_| entry != State::Home);
            if self.live.presence[block].live_in && preds.len() > 1 {
                if entry == State::Home {
                    joins.push(block);
                } else if name.is_none() || names.any(|other| other != name) {
                    let param = self.new_name(subject);
                    self.mir.blocks[block].params.push(param);
                    name = Some(param);
                    joins.push(block);
                }
            }
            self.visits[block].name = self.rewrite_block(subject, block, name, entry == State::Unsaved);
        }
        for join in joins {
            for pred in self.mir.blocks[join].preds.clone().into_iter().map(|pred| pred.index()) {
                let (jump, Visit { name, exit, .. }) = (self.mir.blocks[pred].insts.end - 1, self.visits[pred]);
                if self.visits[join].entry == State::Home {
                    self.leave_register(subject, name, exit == State::Unsaved, jump);
                } else {
                    let arg = name.unwrap_or_else(|| self.reload(subject, jump));
                    self.mir.blocks[pred].args.push(arg);
                }
            }
        }
        self.live.blocks = blocks;
    }

    /// Takes and gives the register that holds the value.
    fn rewrite_block(
        &mut self,
        subject: Subject<'_>,
        block: usize,
        mut name: Option<VReg>,
        mut unsaved: bool,
    ) -> Option<VReg> {
        let (presence, insts) = (self.live.presence[block].clone(), self.mir.blocks[block].insts.clone());
        let mut position = insts.start;
        for mention in &subject.mentions[presence.mentions] {
            let inst = mention.inst as usize;
            if let Some(call) = self.call_in(position, inst) {
                self.leave_register(subject, name.take(), std::mem::take(&mut unsaved), call);
            }
            position = inst + usize::from(mention.role == Role::Def);
            match mention.role {
                Role::Def | Role::Param => {
                    (name, unsaved) = (Some(subject.vreg), true);
                    if subject.store_at_definition {
                        self.insert_before(position, Kind::Spill(subject.home), Operand::reg_use(subject.vreg));
                    }
                }
                Role::Use(_) if name.is_none() && self.is_keep_alive(mention) => {
                    self.mir.insts[inst].remove();
                    self.mir.insts[inst].kind = Kind::SlotUse(subject.home);
                }
                Role::Use(index) => {
                    let vreg = *name.get_or_insert_with(|| self.reload(subject, inst));
                    let operand = &mut self.mir.operands[index as usize];
                    *operand = Operand::new(vreg, operand.constraint(), operand.kind(), operand.pos());
                }
                Role::Arg(index) => {
                    self.mir.blocks[block].args[index as usize] =
                        *name.get_or_insert_with(|| self.reload(subject, inst));
                }
            }
        }
        if let Some(call) = self.call_in(position, insts.end).filter(|_| presence.live_out) {
            self.leave_register(subject, name.take(), unsaved, call);
        }
        name
    }

    fn leave_register(&mut self, subject: Subject<'_>, name: Option<VReg>, unsaved: bool, before: usize) {
        if let Some(name) = name.filter(|_| unsaved && !subject.store_at_definition) {
            self.insert_before(before, Kind::Spill(subject.home), Operand::reg_use(name));
        }
    }

    fn reload(&mut self, subject: Subject<'_>, before: usize) -> VReg {
        let name = self.new_name(subject);
        self.insert_before(before, Kind::Reload(subject.home), Operand::reg_def(name));
        name
    }

    fn new_name(&mut self, subject: Subject<'_>) -> VReg {
        self.mir.new_vreg(self.mir.vregs[subject.vreg.vreg()].ty)
    }

    fn insert_before(&mut self, before: usize, kind: Kind<T>, operand: Operand) {
        let inst = self.mir.make(kind, &[operand], self.mir.insts[before].loc);
        self.insertions.push((before, inst));
    }
}
