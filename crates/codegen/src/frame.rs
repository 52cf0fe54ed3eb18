//! Lays out the frame.
//!
//! ```text
//! arguments, results, spill area     in the caller's frame
//! return address                     with a link register, these two are the caller's own
//! saved frame pointer
//! slots with pointers                first, to keep the stack maps short
//! other slots
//! the register allocator's spills    never live at a call
//! arguments of calls
//! return address                     only with a link register; the frame pointer is saved below the stack pointer
//! ```
//!
//! Slots of one size share memory if their lifetimes are disjoint and their addresses never reach a register.

use std::ops::Range;

use base::{HashMap, HashSet};
use goobj::SymRef;
use ir::{EntityRef, Function, SecondaryMap, Sym, SymKind};
use types::PTR_SIZE;

use crate::liveness::{Liveness, Mention, Mentions, Role};
use crate::mir::{Contents, Inst, Kind, Mir, Slot};
use crate::{Assignment, Target};

pub(crate) const MAX_FRAME: u64 = 1 << 30;
/// The runtime keeps this much room below the stack guard, for functions that call nothing.
const SMALL_FRAME: u32 = 128;
/// The stack pointer is always above this, so subtracting less cannot wrap.
const BIG_FRAME: u32 = 4096;
/// How many cells that are still in use are searched for a gap that fits a slot.
const MAX_GAP_SEARCHES: usize = 32;

pub(crate) fn too_large() -> String {
    "stack frame too large (>1GB)".to_owned()
}

#[derive(Clone, Default)]
pub(crate) struct Lifetime {
    /// In order. The slot is live during the instructions in a run, and is read by the one at its end.
    pub runs: Vec<Range<usize>>,
    /// Its address reaches a register, so it may be in use outside its runs.
    pub exposed: bool,
}

pub(crate) struct Lifetimes(pub SecondaryMap<Slot, Lifetime>);

impl Lifetimes {
    pub(crate) fn new<T: Target>(mir: &Mir<T>) -> Result<Self, String> {
        let mut lifetimes = SecondaryMap::<Slot, Lifetime>::new();
        let mut found = Vec::new();
        for (data, block) in mir.blocks.iter().zip(0..) {
            for index in data.insts.clone() {
                let (inst, facts) = (&mir.insts[index], mir.insts[index].facts());
                let role =
                    if matches!(inst.kind, Kind::SlotStart(_) | Kind::Spill(_)) { Role::Def } else { Role::Use(0) };
                for slot in facts.slots.into_iter().flatten() {
                    lifetimes[slot].exposed |= facts.exposes;
                    found.push((slot.as_u32(), Mention { block, inst: index as u32, role }));
                }
            }
        }
        let mentions = Mentions::new(mir.slots.len(), &found);
        let mut live = Liveness::new(mir.blocks.len());
        for (slot, data) in &mir.slots {
            let (mentions, runs) = (mentions.of(slot.index()), &mut lifetimes[slot].runs);
            if data.pinned {
                runs.push(0..mir.insts.len());
            } else if mentions
                .iter()
                .any(|mention| !matches!(mir.insts[mention.inst as usize].kind, Kind::SlotStart(_)))
            {
                live.compute(&mir.blocks, mentions);
                if live.presence[0].live_in && data.argument.is_none() {
                    return Err("a slot is used where its lifetime has not begun".to_owned());
                }
                live.for_each_run(&mir.blocks, mentions, |run| match runs.last_mut() {
                    Some(last) if last.end == run.start => last.end = run.end,
                    _ => runs.push(run),
                });
            }
        }
        Ok(Self(lifetimes))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StackCheck {
    None,
    Goroutine,
    /// With a closure in the context register.
    Closure,
    /// It must run on the system stack.
    System,
}

impl StackCheck {
    /// The offset in a goroutine of the limit for its stack pointer.
    pub fn guard(self) -> i32 {
        if self == Self::System { 24 } else { 16 }
    }

    /// What to call if the check fails.
    pub fn remedy(self) -> SymRef {
        SymRef::data(match self {
            Self::System => "runtime.morestackc",
            Self::Closure => "runtime.morestack",
            _ => "runtime.morestack_noctxt",
        })
    }
}

pub struct Frame {
    /// Of what is below the saved frame pointer.
    pub size: u32,
    /// Whether the prologue saves the frame pointer. If not, the stack pointer stays where it was, and a stub that
    /// makes a call must build a frame first.
    pub exists: bool,
    pub check: StackCheck,
    /// Called before the stack check, if there is one.
    pub hook: Option<Sym>,
    pub signature: Assignment,
    /// Negative from the saved frame pointer, or else from the start of the argument area.
    pub(crate) offsets: SecondaryMap<Slot, i32>,
    /// From the arguments of calls.
    pub(crate) spills: u32,
}

/// Memory for one slot, or for several in turn.
struct Cell {
    size: u64,
    align: u64,
    has_pointers: bool,
    slots: Vec<Slot>,
    /// The runs of all its slots, in order.
    busy: Vec<Range<usize>>,
}

impl Frame {
    pub(crate) fn new<T: Target>(
        func: &Function,
        mir: &Mir<T>,
        signature: Assignment,
        lifetimes: &Lifetimes,
        spill_count: usize,
    ) -> Result<Self, String> {
        let mut offsets = SecondaryMap::new();
        mir.slots.iter().for_each(|(slot, data)| offsets[slot] = data.argument.unwrap_or(0) as i32);
        let mut cells = share(mir, lifetimes);
        // Small cells go where offsets are short: next to the bitmap's end if they hold pointers, else next to the
        // stack pointer.
        cells.sort_by_key(|cell| if cell.has_pointers { (0, cell.size) } else { (1, u64::MAX - cell.size) });
        let mut size = 0u64;
        for cell in cells {
            size = (size + cell.size).next_multiple_of(cell.align);
            if size >= MAX_FRAME {
                return Err(too_large());
            }
            cell.slots.into_iter().for_each(|slot| offsets[slot] = -(size as i32));
        }
        size = size.next_multiple_of(PTR_SIZE) + spill_count as u64 * PTR_SIZE + u64::from(mir.outgoing);
        if size + u64::from(signature.size) >= MAX_FRAME {
            return Err(too_large());
        }
        let (is_empty, word) = (size == 0, PTR_SIZE as u32);
        let size = (size as u32 + T::RETURN_SLOT + word).next_multiple_of(T::STACK_ALIGN) - word;

        // The runtime's nosplit chains have no room for a barrier's frames below a function that does not check.
        let calls =
            mir.insts.iter().any(|inst: &Inst<T>| inst.is_call() || (func.attrs.runtime && inst.facts().barrier));
        let is_bridge = matches!(func.sym().kind(), SymKind::AbiBridge { .. });
        let check = match func.attrs.pragmas {
            pragmas if pragmas.nosplit || is_bridge || (!calls && size + word < SMALL_FRAME) => StackCheck::None,
            pragmas if pragmas.systemstack => StackCheck::System,
            _ if func.attrs.has_context => StackCheck::Closure,
            _ => StackCheck::Goroutine,
        };
        Ok(Self { size, exists: calls || !is_empty, check, hook: None, signature, offsets, spills: mir.outgoing })
    }

    /// How far the prologue moves the stack pointer.
    pub fn depth(&self) -> u32 {
        if self.exists { self.size + PTR_SIZE as u32 } else { 0 }
    }

    /// Whether subtracting its size from the stack pointer may wrap.
    pub fn is_huge(&self) -> bool {
        self.depth() > BIG_FRAME
    }

    /// How much of the frame does not fit in the room below the stack guard.
    pub fn excess(&self) -> u32 {
        self.depth().saturating_sub(SMALL_FRAME)
    }
}

fn share<T: Target>(mir: &Mir<T>, lifetimes: &Lifetimes) -> Vec<Cell> {
    let is_local = |&slot: &Slot| mir.slots[slot].argument.is_none() && !lifetimes.0[slot].runs.is_empty();
    let mut slots: Vec<Slot> = mir.slots.keys().filter(is_local).collect();
    slots.sort_by_key(|&slot| lifetimes.0[slot].runs[0].start);
    // A debugger shows a variable even after its last use.
    let named: HashSet<Slot> = mir.named.iter().flatten().copied().collect();
    let mut cells: Vec<Cell> = Vec::new();
    let mut shared = HashMap::<u64, Vec<usize>>::default();
    for slot in slots {
        let (data, Lifetime { runs, exposed }) = (&mir.slots[slot], &lifetimes.0[slot]);
        let (size, align) = match data.contents {
            Contents::Scalar(_) => (PTR_SIZE, PTR_SIZE),
            // Even an empty variable's address must not be that of its neighbour.
            Contents::Variable(ty) => (ty.size().clamp(1, MAX_FRAME), ty.align()),
        };
        let has_pointers = data.contents.has_pointers();
        if *exposed || data.pinned || named.contains(&slot) {
            cells.push(Cell { size, align, has_pointers, slots: vec![slot], busy: Vec::new() });
            continue;
        }
        let size = size.next_multiple_of(PTR_SIZE);
        let candidates = shared.entry(size).or_default();
        let is_free = |&&cell: &&usize| cells[cell].busy.last().is_none_or(|last| last.end < runs[0].start);
        let has_gaps = |&&cell: &&usize| runs.iter().all(|run| !overlaps(&cells[cell].busy, run));
        let found = candidates.iter().take(MAX_GAP_SEARCHES).find(has_gaps).or_else(|| candidates.iter().find(is_free));
        let index = found.copied().unwrap_or_else(|| {
            candidates.push(cells.len());
            cells.push(Cell { size, align: PTR_SIZE, has_pointers, slots: Vec::new(), busy: Vec::new() });
            cells.len() - 1
        });
        let cell = &mut cells[index];
        cell.has_pointers |= has_pointers;
        cell.slots.push(slot);
        let first = cell.busy.partition_point(|other| other.start < runs[0].start);
        cell.busy.extend(runs.iter().cloned());
        cell.busy[first..].sort_by_key(|run| run.start);
    }
    cells
}

/// The end of a run counts as a part of it.
fn overlaps(busy: &[Range<usize>], run: &Range<usize>) -> bool {
    busy.get(busy.partition_point(|other| other.end < run.start)).is_some_and(|other| other.start <= run.end)
}
