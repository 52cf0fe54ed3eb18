//! Tells the collector which words of the frame and the arguments hold pointers at each call.
//!
//! A slot counts where it is live. One whose address reaches a register is also a *stack object*: the collector scans
//! it when it finds a pointer to it.

use base::HashMap;
use goobj::{FuncData, Reloc, RelocKind};
use ir::{Sym, SymKind};
use smallvec::SmallVec;
use types::PTR_SIZE;

use crate::frame::Lifetimes;
use crate::mir::{Contents, Mir, Slot};
use crate::{Assignment, Frame, Passing, Target, symbol_ref};

/// The map that holds until the frame is built: every pointer among the arguments.
pub(crate) const ENTRY_MAP: i32 = 0;

pub(crate) struct StackMaps {
    /// Each call's instruction, in order, and the number of its map.
    calls: Vec<(usize, i32)>,
    /// The map for a call that never returns to this frame, except by recovery: the pinned slots.
    pub panic: i32,
    pub arguments: Bitmaps,
    pub locals: Bitmaps,
}

/// Bitmaps of one length, in the runtime's form.
pub(crate) struct Bitmaps {
    words: u64,
    count: u32,
    bytes: Vec<u8>,
}

impl StackMaps {
    pub(crate) fn new<T: Target>(mir: &Mir<T>, frame: &Frame, lifetimes: &Lifetimes) -> Self {
        let calls: Vec<usize> = (0..mir.insts.len()).filter(|&index| mir.insts[index].is_call()).collect();
        let mut live = vec![SmallVec::<[Slot; 6]>::new(); calls.len()];
        let mut pinned = Vec::new();
        let mut local_bytes = 0;
        for (slot, data) in mir.slots.iter().filter(|(_, data)| data.contents.has_pointers()) {
            let mut is_listed = data.pinned;
            pinned.extend(data.pinned.then_some(slot));
            for run in &lifetimes.0[slot].runs {
                let during =
                    calls.partition_point(|&call| call < run.start)..calls.partition_point(|&call| call < run.end);
                is_listed |= !during.is_empty();
                live[during].iter_mut().for_each(|slots| slots.push(slot));
            }
            if is_listed {
                local_bytes = local_bytes.max(-frame.offsets[slot]);
            }
        }

        let declared = frame.signature.declared.iter().filter(|(ty, _)| ty.has_pointers());
        let argument_bytes = declared.map(|&(ty, offset)| u64::from(offset) + ty.layout().ptr_bytes).max();
        let mut arguments = Bitmaps::new(argument_bytes.unwrap_or(0));
        let mut locals = Bitmaps::new(local_bytes as u64);
        let entry = (arguments.of_params(&frame.signature), locals.blank());
        arguments.push(&entry.0);
        locals.push(&entry.1);
        let mut known = HashMap::from_iter([(entry, ENTRY_MAP)]);
        let mut number = |slots: &[Slot]| {
            let mut maps = (arguments.blank(), locals.blank());
            for &slot in slots {
                let offset = frame.offsets[slot];
                let (map, base) = if offset < 0 { (&mut maps.1, local_bytes + offset) } else { (&mut maps.0, offset) };
                mir.slots[slot].contents.for_each_pointer(base as u64, &mut |offset| mark(map, offset));
            }
            *known.entry(maps).or_insert_with_key(|maps| {
                arguments.push(&maps.0);
                locals.push(&maps.1);
                locals.count as i32 - 1
            })
        };
        let panic = number(&pinned);
        let calls = calls.into_iter().zip(live.iter().map(|slots| number(slots))).collect();
        Self { calls, panic, arguments, locals }
    }

    pub(crate) fn at_call(&self, inst: usize) -> i32 {
        self.calls[self.calls.partition_point(|call| call.0 < inst)].1
    }
}

type Bitmap = SmallVec<[u8; 16]>;

fn mark(map: &mut Bitmap, offset: u64) {
    let word = offset / PTR_SIZE;
    map[(word / 8) as usize] |= 1 << (word % 8);
}

impl Bitmaps {
    fn new(bytes: u64) -> Self {
        Self { words: bytes / PTR_SIZE, count: 0, bytes: Vec::new() }
    }

    fn blank(&self) -> Bitmap {
        Bitmap::from_elem(0, self.words.div_ceil(8) as usize)
    }

    fn of_params(&self, signature: &Assignment) -> Bitmap {
        let mut map = self.blank();
        for &(ty, offset) in &signature.declared {
            ty.for_each_pointer(offset.into(), &mut |offset| mark(&mut map, offset));
        }
        map
    }

    fn push(&mut self, map: &Bitmap) {
        self.count += 1;
        self.bytes.extend_from_slice(map);
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        [&self.count.to_le_bytes()[..], &(self.words as u32).to_le_bytes(), &self.bytes].concat()
    }
}

/// The argument maps of an assembly function: without its results, and then with them.
pub(crate) fn assembly_maps(signature: &Assignment) -> Vec<u8> {
    let mut maps = Bitmaps::new(signature.size.into());
    let mut map = maps.of_params(signature);
    maps.push(&map);
    for &passing in &signature.results {
        let (contents, offset) = match passing {
            Passing::Stack { ty, offset } => (Contents::Scalar(ty), offset),
            Passing::Memory { ty, offset } => (Contents::Variable(ty), offset),
            Passing::Register { .. } | Passing::Spread { .. } => continue,
        };
        contents.for_each_pointer(offset.into(), &mut |offset| mark(&mut map, offset));
    }
    maps.push(&map);
    maps.encode()
}

/// The records of the stack objects, if there are any. Adds their masks to `references`.
pub(crate) fn stack_objects<T: Target>(
    mir: &Mir<T>,
    frame: &Frame,
    lifetimes: &Lifetimes,
    references: &mut Vec<Sym>,
) -> Option<FuncData> {
    let mut objects: Vec<_> = (mir.slots.iter())
        .filter_map(|(slot, data)| match data.contents {
            Contents::Variable(ty) if ty.has_pointers() && lifetimes.0[slot].exposed => Some((frame.offsets[slot], ty)),
            _ => None,
        })
        .collect();
    objects.first()?;
    objects.sort_by_key(|object| object.0);
    let mut data = FuncData { bytes: (objects.len() as u64).to_le_bytes().into(), align: 8, relocs: Vec::new() };
    for (offset, ty) in objects {
        let fields = [offset, ty.size() as i32, ty.layout().ptr_bytes as i32, 0];
        data.bytes.extend(fields.into_iter().flat_map(i32::to_le_bytes));
        let mask = Sym::new(SymKind::PointerMask(ty));
        references.push(mask);
        let offset = data.bytes.len() as u32 - 4;
        data.relocs.push(Reloc {
            offset,
            size: 4,
            kind: RelocKind::AddrOff,
            target: Some(symbol_ref(mask)),
            addend: 0,
        });
    }
    Some(data)
}
