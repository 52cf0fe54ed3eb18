//! Collects machine code, with its labels, relocations and the facts that vary along it.
//!
//! A branch or an alignment is a *gap*: one byte stands for it until its size is known.

use goobj::{Reloc, RelocKind, Section, SymRef, Symbol};
use ir::{Bounds, Function, Loc, Sym};
use regalloc2::SpillSlot;
use types::PTR_SIZE;

use crate::mir::Area;
use crate::stackmap::ENTRY_MAP;
use crate::{Frame, Target, symbol_ref};

/// After this many rounds of lengthening branches, all are made long.
const MAX_ROUNDS: u32 = 16;

/// How many kinds of bounds check the runtime knows.
pub(crate) const BOUNDS_KINDS: i32 = Bounds::Convert as i32 + 1;

#[derive(Clone, Copy, PartialEq)]
pub struct Label(pub(crate) usize);

/// Where `runtime.panicBounds` finds a number.
#[derive(Clone, Copy)]
pub enum Reported {
    /// One of the first 16.
    Register(u8),
    /// Below 32.
    Constant(u8),
}

/// Something that holds from an offset on.
#[derive(Clone, Copy)]
pub(crate) enum Note {
    Loc(Loc),
    Depth(i32),
    Unpreemptible(bool),
    StackMap(i32),
    Bounds(i32),
    /// A statement begins.
    Statement,
    /// The blocks are over.
    Stubs,
}

enum Filling<T: Target> {
    Branch { cond: Option<T::Cond>, to: Label, near: bool },
    Align(u32),
}

struct Gap<T: Target> {
    offset: u32,
    filling: Filling<T>,
    /// The final offset of what follows it.
    end: u32,
}

pub struct Assembler<'a, T: Target> {
    pub target: &'a T,
    pub frame: &'a Frame,
    pub encoder: T::Encoder,
    pub bytes: Vec<u8>,
    /// Where the function starts again after its stack has grown, if not at the stack check.
    pub restart: Option<Label>,
    pub(crate) notes: Vec<(u32, Note)>,
    pub func: &'a Function,
    panic_map: i32,
    relocs: Vec<Reloc>,
    references: Vec<Sym>,
    /// Each label's offset, and how many gaps come before it.
    labels: Vec<(u32, usize)>,
    /// The offset of the label that was bound last.
    latest_label: usize,
    gaps: Vec<Gap<T>>,
    tables: Vec<(SymRef, Vec<Label>)>,
    /// Each with the depth of the code that leads to it.
    stubs: Vec<(Label, Loc, i32, T::Stub)>,
    loc: Loc,
    depth: i32,
    error: Option<String>,
}

/// Finished code. Its offsets are final.
pub(crate) struct Code {
    pub bytes: Vec<u8>,
    pub relocs: Vec<Reloc>,
    pub notes: Vec<(u32, Note)>,
    pub references: Vec<Sym>,
    pub tables: Vec<Symbol>,
}

impl<'a, T: Target> Assembler<'a, T> {
    /// The first `label_count` labels exist from the start.
    pub(crate) fn new(target: &'a T, func: &'a Function, frame: &'a Frame, panic_map: i32, label_count: usize) -> Self {
        let loc = Loc { pos: func.frames[0].pos, frame: 0 };
        Self {
            target,
            frame,
            encoder: T::Encoder::default(),
            bytes: Vec::with_capacity(func.values.len() * 4),
            restart: None,
            notes: vec![(0, Note::Loc(loc))],
            func,
            panic_map,
            relocs: Vec::new(),
            references: Vec::new(),
            labels: vec![(0, 0); label_count],
            latest_label: 0,
            gaps: Vec::new(),
            tables: Vec::new(),
            stubs: Vec::new(),
            loc,
            depth: 0,
            error: None,
        }
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push((0, 0));
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = (self.bytes.len() as u32, self.gaps.len());
        self.latest_label = self.bytes.len();
    }

    /// Whether anything but the last instruction may lead to the next.
    pub fn is_at_label(&self) -> bool {
        self.latest_label == self.bytes.len()
    }

    /// One branch instruction, of whatever size it needs.
    pub fn branch(&mut self, cond: Option<T::Cond>, to: Label) {
        self.gap(Filling::Branch { cond, to, near: true });
    }

    /// Schedules a stub, which gets the current position, and gives its label.
    pub fn stub(&mut self, stub: T::Stub) -> Label {
        let label = self.new_label();
        self.stubs.push((label, self.loc, self.depth, stub));
        label
    }

    /// Makes a table of the labels' addresses.
    pub fn jump_table(&mut self, targets: Vec<Label>) -> SymRef {
        if let Some(&(id, _)) = self.tables.last().filter(|table| table.1 == targets) {
            return id;
        }
        let id = SymRef::data(format!("{}.jump{}", self.func.sym().name(), self.tables.len()));
        self.tables.push((id, targets));
        id
    }

    /// Notes that the code needs a symbol, and gives its name.
    pub fn refer_to(&mut self, sym: Sym) -> SymRef {
        self.references.push(sym);
        symbol_ref(sym)
    }

    /// Adds a relocation at an offset in [`Assembler::bytes`].
    pub fn relocate(&mut self, offset: usize, kind: RelocKind, target: Option<SymRef>, addend: i64) {
        let size = match kind {
            RelocKind::CallIndirect => 0,
            RelocKind::PageAndAdd | RelocKind::PageAndAccess(_) => 8,
            _ => 4,
        };
        self.relocs.push(Reloc { offset: offset as u32, size, kind, target, addend });
    }

    /// Where an area is, from the stack pointer as it is now.
    pub fn offset_of(&self, area: Area) -> i32 {
        let word = PTR_SIZE as i32;
        match area {
            Area::Outgoing => self.depth - self.frame.depth() as i32 + T::RETURN_SLOT as i32,
            Area::Incoming => self.depth + word,
            Area::Slot(slot) if self.frame.offsets[slot] < 0 => self.depth - word + self.frame.offsets[slot],
            Area::Slot(slot) => self.depth + word + self.frame.offsets[slot],
        }
    }

    pub fn offset_of_spill(&self, slot: SpillSlot) -> i32 {
        self.offset_of(Area::Outgoing) + self.frame.spills as i32 + (slot.index() as u64 * PTR_SIZE) as i32
    }

    /// Whether the frame pointer has been saved here.
    pub fn has_frame(&self) -> bool {
        self.depth != 0
    }

    /// Says that the last instruction lowered the stack pointer by `bytes`, or raised it if they are negative.
    pub fn grow_stack(&mut self, bytes: i32) {
        self.set_depth(self.depth + bytes);
    }

    /// Says how far below its value at entry the stack pointer is from here on.
    pub fn set_depth(&mut self, depth: i32) {
        if std::mem::replace(&mut self.depth, depth) != depth {
            self.note(Note::Depth(depth));
        }
    }

    /// Starts or ends code that a signal must not preempt.
    pub fn set_unpreemptible(&mut self, unpreemptible: bool) {
        self.note(Note::Unpreemptible(unpreemptible));
    }

    /// Makes a call before the prologue has built the frame.
    pub fn with_arguments_saved(&mut self, call: impl FnOnce(&mut Self)) {
        self.set_unpreemptible(true);
        self.note(Note::StackMap(ENTRY_MAP));
        let (frame, area) = (self.frame, self.offset_of(Area::Incoming));
        let arguments = || frame.signature.params.iter().flat_map(|passing| passing.registers());
        arguments().for_each(|(reg, ty, spill)| T::emit_spill(self, reg, ty, area + spill as i32));
        call(self);
        self.set_unpreemptible(false);
        arguments().for_each(|(reg, ty, spill)| T::emit_reload(self, reg, ty, area + spill as i32));
    }

    /// Describes the frame for a call that panics.
    pub fn use_panic_map(&mut self) {
        self.note(Note::StackMap(self.panic_map));
    }

    /// Says what has failed, and gives the function to call for it.
    pub fn describe_bounds(&mut self, kind: Bounds, signed: bool, index: Reported, limit: Reported) -> SymRef {
        let index_bits = match index {
            Reported::Register(number) => 1 | i32::from(signed) << 2 | i32::from(number) << 3,
            Reported::Constant(small) => i32::from(small) << 2,
        };
        let limit_bits = match limit {
            Reported::Register(number) => 2 | i32::from(number) << 7,
            Reported::Constant(small) => i32::from(small) << 7,
        };
        self.note(Note::Bounds((index_bits | limit_bits) * BOUNDS_KINDS + kind as i32));
        SymRef::code("runtime.panicBounds")
    }

    /// Makes the compilation fail.
    pub fn fail(&mut self, problem: String) {
        self.error.get_or_insert(problem);
    }

    /// Code without a position keeps the last one.
    pub(crate) fn set_loc(&mut self, loc: Loc) {
        if loc.pos.line != 0 && line_of(loc) != line_of(self.loc) {
            self.force_loc(loc);
        }
    }

    pub(crate) fn force_loc(&mut self, loc: Loc) {
        self.loc = loc;
        self.note(Note::Loc(loc));
    }

    pub(crate) fn note(&mut self, note: Note) {
        self.notes.push((self.bytes.len() as u32, note));
    }

    pub(crate) fn align(&mut self, to: u32) {
        self.gap(Filling::Align(to));
    }

    /// Whether some bytes are only an alignment, which may turn out to need none.
    pub(crate) fn may_vanish(&self, run: std::ops::Range<u32>) -> bool {
        let first = self.gaps.partition_point(|gap| gap.offset < run.start);
        let aligns = self.gaps[first..]
            .iter()
            .take_while(|gap| gap.offset < run.end && matches!(gap.filling, Filling::Align(_)));
        aligns.count() == run.len()
    }

    fn gap(&mut self, filling: Filling<T>) {
        self.gaps.push(Gap { offset: self.bytes.len() as u32, filling, end: 0 });
        self.bytes.push(0);
    }

    pub(crate) fn emit_stubs(&mut self) {
        self.note(Note::Stubs);
        for (label, loc, depth, stub) in std::mem::take(&mut self.stubs) {
            self.bind(label);
            self.set_loc(loc);
            self.set_depth(depth);
            T::emit_stub(self, stub);
        }
    }

    pub(crate) fn finish(mut self) -> Result<Code, String> {
        if let Some(problem) = self.error {
            return Err(problem);
        }
        self.size_gaps();
        let mut bytes = Vec::with_capacity(self.bytes.len() + self.gaps.len() * 4);
        let mut copied = 0;
        for gap in &self.gaps {
            bytes.extend_from_slice(&self.bytes[copied..gap.offset as usize]);
            copied = gap.offset as usize + 1;
            let start = bytes.len() as u32;
            match gap.filling {
                Filling::Branch { cond, to, near } => {
                    T::write_branch(&mut bytes, cond, near, i64::from(self.address(to)) - i64::from(start));
                }
                Filling::Align(_) => T::write_padding(&mut bytes, gap.end - start),
            }
        }
        bytes.extend_from_slice(&self.bytes[copied..]);

        let tables = self.tables.iter().map(|(id, targets)| self.table_symbol(*id, targets)).collect();
        settle(&self.gaps, self.relocs.iter_mut().map(|reloc| &mut reloc.offset));
        settle(&self.gaps, self.notes.iter_mut().map(|note| &mut note.0));
        Ok(Code { bytes, relocs: self.relocs, notes: self.notes, references: self.references, tables })
    }

    /// Starts with every branch short, and lengthens those that do not reach until all do.
    fn size_gaps(&mut self) {
        for round in 0.. {
            let mut growth = 0u32;
            for gap in &mut self.gaps {
                let start = gap.offset.wrapping_add(growth);
                gap.end = match gap.filling {
                    Filling::Branch { cond, near, .. } => start + T::branch_size(cond, near),
                    Filling::Align(to) => start.next_multiple_of(to),
                };
                growth = gap.end.wrapping_sub(gap.offset + 1);
            }
            let mut is_settled = true;
            for index in 0..self.gaps.len() {
                let Gap { filling: Filling::Branch { cond, to, near: true }, end, .. } = self.gaps[index] else {
                    continue;
                };
                let distance = i64::from(self.address(to)) - i64::from(end - T::branch_size(cond, true));
                if round == MAX_ROUNDS || !T::is_near(cond, distance) {
                    self.gaps[index].filling = Filling::Branch { cond, to, near: false };
                    is_settled = false;
                }
            }
            if is_settled {
                break;
            }
        }
    }

    fn address(&self, label: Label) -> u32 {
        let (offset, gaps) = self.labels[label.0];
        final_offset(&self.gaps[..gaps], offset)
    }

    fn table_symbol(&self, id: SymRef, targets: &[Label]) -> Symbol {
        let word = PTR_SIZE as usize;
        let mut table = Symbol::new(id, Section::ReadOnly, word as u32, vec![0; targets.len() * word]);
        table.relocs.extend(targets.iter().zip((0..).step_by(word)).map(|(&label, offset)| Reloc {
            offset,
            size: word as u8,
            kind: RelocKind::Addr,
            target: Some(symbol_ref(self.func.sym())),
            addend: self.address(label).into(),
        }));
        table
    }
}

/// All that the tables keep of a location.
pub(crate) fn line_of(loc: Loc) -> (u32, u32, u32) {
    (loc.frame, loc.pos.file, loc.pos.line)
}

fn final_offset<T: Target>(gaps_before: &[Gap<T>], offset: u32) -> u32 {
    gaps_before.last().map_or(offset, |gap| gap.end + (offset - gap.offset - 1))
}

/// Makes increasing offsets final.
fn settle<'a, T: Target>(gaps: &[Gap<T>], offsets: impl Iterator<Item = &'a mut u32>) {
    let mut passed = 0;
    for offset in offsets {
        passed += gaps[passed..].iter().take_while(|gap| gap.offset < *offset).count();
        *offset = final_offset(&gaps[..passed], *offset);
    }
}
