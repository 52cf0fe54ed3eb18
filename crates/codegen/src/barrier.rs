//! Write barriers: which stores share one, and which pointers it shows to the collector.

use goobj::SymRef;
use ir::{Function, Op, SymKind, Value};
use regalloc2::VReg;
use smallvec::{SmallVec, smallvec};
use types::Type;

use crate::mir::{Operands, late_use};
use crate::{Base, Location, Mem, Selector, Target};

/// Each pointer that shares a barrier holds a register while it runs.
const MAX_BATCHED_POINTERS: usize = 4;
const MAX_BATCHED_STORES: usize = 12;

/// The runtime's functions that reserve room for 1 to 8 pointers in the barrier's buffer.
const RESERVERS: [&str; 8] = [
    "runtime.gcWriteBarrier1",
    "runtime.gcWriteBarrier2",
    "runtime.gcWriteBarrier3",
    "runtime.gcWriteBarrier4",
    "runtime.gcWriteBarrier5",
    "runtime.gcWriteBarrier6",
    "runtime.gcWriteBarrier7",
    "runtime.gcWriteBarrier8",
];

/// A pointer that the write barrier must show to the collector.
#[derive(Clone, Copy)]
pub enum Shaded<R> {
    Value(R),
    Word(Mem<R>),
}

/// A word that is about to change.
#[derive(Clone, Copy)]
pub struct Overwrite<R> {
    pub word: Mem<R>,
    /// Its new pointer, unless that is to static data, which is never collected.
    pub new: Option<Shaded<R>>,
}

/// A part of a barrier's rare path.
pub enum Step {
    /// A call of [`recorder`].
    Record(Overwrite<u8>),
    /// A call that gives the address of room in the barrier's buffer.
    Reserve(SymRef),
    /// A store at this offset in that room.
    Put(Shaded<u8>, i32),
}

/// One of the stores under a barrier.
#[derive(Clone, Copy)]
pub struct Batched {
    pub store: Value,
    pub stored: Value,
    /// From the place of the last.
    pub offset: i32,
    has_barrier: bool,
    is_static: bool,
}

/// The four bytes that are not zero while barriers are on.
pub fn flag() -> SymRef {
    SymRef::data("runtime.writeBarrier")
}

/// Takes the old pointer and the new, and records those that matter.
pub fn recorder() -> SymRef {
    SymRef::code("runtime.gcWriteBarrierFiltered")
}

/// What a barrier in `func` does while the collector marks.
pub fn steps(func: &Function, writes: &[Overwrite<u8>]) -> Vec<Step> {
    // The runtime writes pointers that it has hidden from the collector, and nosplit code has no room for another frame.
    let records_all = func.attrs.pragmas.nosplit || (func.attrs.runtime && !func.attrs.fast_path);
    if !records_all {
        return writes.iter().copied().map(Step::Record).collect();
    }
    let pointers =
        Vec::from_iter(writes.iter().flat_map(|write| [Some(Shaded::Word(write.word)), write.new]).flatten());
    let mut steps = Vec::new();
    for group in pointers.chunks(RESERVERS.len()) {
        steps.push(Step::Reserve(SymRef::code(RESERVERS[group.len() - 1])));
        steps.extend(group.iter().zip((0..).step_by(8)).map(|(&pointer, offset)| Step::Put(pointer, offset)));
    }
    steps
}

/// For a copy of a value, or for zeroing it if there is no source.
pub fn overwrites_by_fill(ty: Type, to: Mem<VReg>, from: Option<Mem<VReg>>) -> Vec<Overwrite<VReg>> {
    let is_static = |from: &Mem<VReg>| match from.base {
        Base::Symbol(sym) => matches!(sym.kind(), SymKind::Constant(_) | SymKind::Zeros(_)),
        _ => false,
    };
    let (from, mut writes) = (from.filter(|from| !is_static(from)), Vec::new());
    ty.for_each_pointer(0, &mut |offset| {
        let new = from.map(|from| Shaded::Word(from.plus(offset as i32)));
        writes.push(Overwrite { word: to.plus(offset as i32), new });
    });
    writes
}

/// Makes the registers of the pointers operands of the barrier's instruction.
pub fn add_operands(operands: &mut Operands, writes: Vec<Overwrite<VReg>>) -> Vec<Overwrite<u8>> {
    let mut rename = |reg| late_use(operands, reg);
    let rename_all = |write: Overwrite<VReg>| {
        let new = write.new.map(|pointer| match pointer {
            Shaded::Value(reg) => Shaded::Value(rename(reg)),
            Shaded::Word(address) => Shaded::Word(address.map(&mut rename)),
        });
        Overwrite { word: write.word.map(&mut rename), new }
    };
    writes.into_iter().map(rename_all).collect()
}

impl Batched {
    /// Given where it stores, and the register that it stores if there is one.
    pub fn overwrite(self, word: Mem<VReg>, source: Option<VReg>) -> Option<Overwrite<VReg>> {
        self.has_barrier.then_some(Overwrite { word, new: source.filter(|_| !self.is_static).map(Shaded::Value) })
    }
}

impl<T: Target> Selector<'_, T> {
    /// Takes on the store `last`, with those just before it that go through the same address. Gives the place of `last`.
    pub fn batch_stores(&mut self, last: Value) -> (Location, SmallVec<[Batched; 8]>) {
        let (func, address) = (self.func, self.func[last].args[0]);
        let has_barrier = |store: Value| matches!(func[store].op, Op::Store { barrier: true, .. });
        // Offsets this small can be added to any address that has been folded.
        let is_near = |store: Value| matches!(func[store].op, Op::Store { offset: 0..0x1000_0000, .. });
        let mut batch: SmallVec<[Value; 8]> = smallvec![last];
        let mut pointers = 1;
        for &store in self.earlier().iter().rev().take(MAX_BATCHED_STORES) {
            pointers += usize::from(has_barrier(store));
            if !is_near(store) || !is_near(last) || func[store].args[0] != address || pointers > MAX_BATCHED_POINTERS {
                break;
            }
            batch.push(store);
        }
        batch.truncate(batch.iter().rposition(|&store| has_barrier(store)).unwrap_or(0) + 1);
        batch.reverse();
        self.absorb(batch.len() - 1);
        self.attribute_to(batch[0]);

        let offset = |store: Value| if let Op::Store { offset, .. } = func[store].op { offset } else { 0 };
        let describe = |store: Value| {
            let (stored, offset) = (func[store].args[1], offset(store) - offset(last));
            Batched { store, stored, offset, has_barrier: has_barrier(store), is_static: func[stored].op.is_constant() }
        };
        (Location::At(address, offset(last)), batch.into_iter().map(describe).collect())
    }
}
