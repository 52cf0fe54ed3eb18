//! Loads, stores, blocks of memory, write barriers and atomics.

use codegen::Location;
use codegen::barrier::{self, Overwrite};
use codegen::mir::{Operands, add_operand, late_use};
use ir::{Atomic, Ty, Value};
use regalloc2::{Operand, VReg};
use smallvec::SmallVec;
use types::Type;

use super::address::Address;
use super::{Isel, ZERO};
use crate::inst::{Access, Fill, Inst, MAX_UNROLLED};
use crate::isa::{Cc, Direction, Transfer};
use crate::registers::{BARRIER_BUFFER, BARRIER_POINTER};

impl Isel<'_, '_> {
    /// Loads into a register, or stores from it.
    pub(crate) fn access(&mut self, transfer: Transfer, reg: VReg, location: Location) {
        let address = self.address(location, Some(transfer.size()));
        self.access_at(transfer, reg, address);
    }

    fn access_at(&mut self, transfer: Transfer, reg: VReg, Address { mem, extend, slot, origin }: Address) {
        let mut operands = Operands::new();
        let operand = if transfer.is_store() { Operand::reg_use } else { Operand::reg_def };
        let value = (reg != ZERO).then(|| add_operand(&mut operands, operand(reg)));
        let mem = mem.map(|reg| add_operand(&mut operands, Operand::reg_use(reg)));
        operands.extend(origin.map(Operand::any_use));
        self.push(Inst::Access(Access { transfer, value, mem, extend, slot }), &operands);
    }

    /// Tries a load that extends the sign itself.
    pub(super) fn load_signed(&mut self, value: Value, narrow: Value) -> bool {
        let Some(location) = self.sinkable(narrow).filter(|_| !self.is_needed(narrow)) else { return false };
        let (to, load) = (self.output(value), Transfer::load(self.ty(narrow)));
        self.access(Transfer { direction: Direction::LoadSigned, ..load }, to, location);
        true
    }

    pub(crate) fn store(&mut self, to: Location, value: Value) {
        let (transfer, reg) = self.stored(value);
        self.access(transfer, reg, to);
    }

    /// A constant float is stored as an integer, which is cheaper to make.
    fn stored(&mut self, value: Value) -> (Transfer, VReg) {
        let ty = self.ty(value);
        let as_integer = Transfer::store(Ty::int(ty.bytes().into()));
        match self.func.as_const(value) {
            Some(0) => (as_integer, ZERO),
            Some(bits) => (as_integer, self.number(ty.unsigned(bits) as i64)),
            None => (Transfer::store(ty), self.reg(value)),
        }
    }

    /// Selects the store `last`, with those just before it that go through the same address, under one barrier.
    pub(super) fn stores_with_barrier(&mut self, last: Value) {
        let (location, batch) = self.batch_stores(last);
        let base = self.address(location, None);
        let (mut shaded, mut stores) = (Vec::new(), SmallVec::<[_; 8]>::new());
        for each in batch {
            let (to, (transfer, reg)) = (Address { mem: base.mem.plus(each.offset), ..base }, self.stored(each.stored));
            shaded.extend(each.overwrite(to.mem, Some(reg)));
            stores.push((each.store, transfer, reg, to));
        }
        self.barrier(shaded);
        for (store, transfer, reg, to) in stores {
            self.attribute_to(store);
            self.access_at(transfer, reg, to);
        }
        self.push(Inst::EndBarrier, &[]);
    }

    fn barrier(&mut self, shaded: Vec<Overwrite<VReg>>) {
        let fixed = [BARRIER_POINTER, BARRIER_BUFFER];
        let mut operands = Operands::from_iter(fixed.map(|fixed| Operand::reg_fixed_def(self.temp(Ty::I64), fixed)));
        let shaded = barrier::add_operands(&mut operands, shaded);
        self.push(Inst::Barrier(shaded), &operands);
    }

    /// Copies a value, or zeroes it if there is no source.
    pub(crate) fn fill(&mut self, to: Location, from: Option<Location>, ty: Type, barrier: bool) {
        let size = ty.size();
        if size == 0 {
            return;
        }
        let by_words = from.is_some_and(|from| size <= MAX_UNROLLED && self.stored_words(from) != 0);
        let (to, from) = (self.address(to, None), from.map(|from| self.address(from, None)));
        let barrier = barrier && ty.has_pointers();
        if barrier {
            self.barrier(barrier::overwrites_by_fill(ty, to.mem, from.map(|from| from.mem)));
        }

        let mut operands =
            Operands::from_iter([Some(to), from].iter().flatten().flat_map(|side| side.origin).map(Operand::any_use));
        let slots = [to.slot, from.and_then(|from| from.slot)];
        let mut rename = |address: Address| address.mem.map(|reg| late_use(&mut operands, reg));
        let mut fill = Fill { to: rename(to), from: from.map(rename), slots, size, by_words, scratch: None };
        if size > MAX_UNROLLED || (from.is_some() && !size.is_multiple_of(4)) {
            fill.scratch = Some(add_operand(&mut operands, Operand::reg_def(self.temp(Ty::I64))));
        }
        self.push(Inst::Fill(Box::new(fill)), &operands);
        if barrier {
            self.push(Inst::EndBarrier, &[]);
        }
    }

    /// The old value always has a register: into the zero register, an instruction would not acquire.
    pub(super) fn atomic(&mut self, value: Value, kind: Atomic, args: &[Value]) {
        let ty = args.get(1).map_or(self.ty(value), |&operand| self.ty(operand));
        let input = if kind == Atomic::Load { Operand::reg_use } else { Operand::reg_use_at_end };
        let mut operands = Operands::from_iter(args.iter().map(|&arg| input(self.reg(arg))));
        if !matches!(kind, Atomic::Publish | Atomic::Store | Atomic::CompareAndSwap) {
            operands.push(Operand::reg_def(if self.is_needed(value) { self.output(value) } else { self.temp(ty) }));
        }
        self.push(Inst::Atomic { kind, shift: ty.bytes().max(1).ilog2() }, &operands);
        if kind == Atomic::CompareAndSwap && self.is_needed(value) {
            self.set_if(value, Cc::EQ);
        }
    }
}
