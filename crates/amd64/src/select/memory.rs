//! Loads, stores, blocks of memory, write barriers and atomics.

use codegen::barrier::{self, Overwrite};
use codegen::mir::{Operands, add_operand, late_use};
use codegen::{Base, Location, Mem};
use iced_x86::Mnemonic;
use ir::{Atomic, Op, Ty, Value};
use regalloc2::{Operand, VReg};
use smallvec::{SmallVec, smallvec};
use types::Type;

use super::bits::logic_mnemonic;
use super::{Address, Isel, Opd, plain};
use crate::emit::{load_mnemonic, store_mnemonic};
use crate::inst::{Cc, Fill, Inst, Plain, Size, Strategy};
use crate::registers::{AX, CX, DI, R11, R12, SI};

/// The largest blocks that are copied and zeroed without a loop, and the largest for which a loop beats REP.
const MAX_UNROLLED_COPY: u64 = 192;
const MAX_UNROLLED_ZERO: u64 = 256;
const MAX_LOOPED: u64 = 2048;

impl Isel<'_, '_> {
    pub(crate) fn load(&mut self, to: VReg, ty: Ty, from: Location) {
        let address = self.address(from);
        self.op(load_mnemonic(ty), &[Opd::Def(to, Size::widened(ty)), Opd::Memory(address, Size::of(ty))]);
    }

    pub(crate) fn store(&mut self, to: Location, value: Value) {
        let address = self.address(to);
        let (mnemonic, source) = self.stored(value);
        self.op(mnemonic, &[Opd::Memory(address, Size::of(self.ty(value))), source]);
    }

    pub(crate) fn store_register(&mut self, to: Location, from: VReg, ty: Ty) {
        let address = self.address(to);
        self.op(store_mnemonic(ty), &[Opd::Memory(address, Size::of(ty)), Opd::Use(from, Size::of(ty))]);
    }

    fn stored(&mut self, value: Value) -> (Mnemonic, Opd) {
        let ty = self.ty(value);
        match self.immediate(value) {
            Some(imm) => (Mnemonic::Mov, Opd::Imm(imm.into())),
            None => (store_mnemonic(ty), Opd::Use(self.reg(value), Size::of(ty))),
        }
    }

    /// Tries the stores that also compute what they store.
    pub(super) fn store_combined(&mut self, address: Value, offset: i32, value: Value) -> bool {
        let (op, ty) = (self.func[value].op, self.ty(value));
        let size = Size::of(ty);
        let is_old = |x| matches!(self.sinkable(x), Some(Location::At(from, at)) if (from, at) == (address, offset));
        let (mnemonic, operand) = match (op, self.foldable(value, op), self.foldable(value, op)) {
            (Op::ByteSwap, _, Some([x])) if self.has_v3() => (Mnemonic::Movbe, x),
            (Op::Sub, Some([x, y]), _) if ty.is_int() && is_old(x) => (Mnemonic::Sub, y),
            (Op::Add | Op::And | Op::Or | Op::Xor, Some([x, y] | [y, x]), _) if ty.is_int() && is_old(x) => {
                (if op == Op::Add { Mnemonic::Add } else { logic_mnemonic(op) }, y)
            }
            _ => return false,
        };
        let source = match self.immediate(operand).filter(|_| op != Op::ByteSwap) {
            Some(imm) => Opd::Imm(imm.into()),
            None => Opd::Use(self.reg(operand), size),
        };
        let address = self.address(Location::At(address, offset));
        self.op(mnemonic, &[Opd::Memory(address, size), source]);
        true
    }

    /// Selects the store `last`, with those just before it that go through the same address, under one barrier.
    pub(super) fn stores_with_barrier(&mut self, last: Value) {
        let (location, batch) = self.batch_stores(last);
        let base = self.address(location);
        let mut shaded = Vec::new();
        let mut stores = SmallVec::<[_; 8]>::new();
        for each in batch {
            let (to, (mnemonic, source)) = (base.plus(each.offset), self.stored(each.stored));
            shaded.extend(each.overwrite(to, if let Opd::Use(reg, _) = source { Some(reg) } else { None }));
            stores.push((each.store, mnemonic, [Opd::Memory(to, Size::of(self.ty(each.stored))), source]));
        }
        self.barrier(shaded);
        for (store, mnemonic, opds) in stores {
            self.attribute_to(store);
            self.op(mnemonic, &opds);
        }
        self.push(Inst::EndBarrier, &[]);
    }

    fn barrier(&mut self, writes: Vec<Overwrite<VReg>>) {
        let mut operands =
            Operands::from_iter([R12, R11].map(|fixed| Operand::reg_fixed_def(self.temp(Ty::I64), fixed)));
        let shaded = barrier::add_operands(&mut operands, writes);
        self.push(Inst::Barrier(shaded), &operands);
    }

    /// Copies a value, or zeroes it if there is no source.
    pub(crate) fn fill(&mut self, to: Location, from: Option<Location>, ty: Type, barrier: bool) {
        let size = ty.size();
        let strategy = match size {
            0 => return,
            _ if size <= if from.is_some() { MAX_UNROLLED_COPY } else { MAX_UNROLLED_ZERO } => Strategy::Unrolled,
            1..=MAX_LOOPED => Strategy::Loop,
            _ => Strategy::Repeat,
        };
        let by_words = from.filter(|_| strategy == Strategy::Unrolled).map_or(0, |from| self.stored_words(from));
        let (to, from) = (self.block_address(to, strategy), from.map(|from| self.block_address(from, strategy)));
        let barrier = barrier && ty.has_pointers();
        if barrier {
            self.barrier(barrier::overwrites_by_fill(ty, to, from));
        }

        let mut operands = Operands::new();
        let mut rename = |address: Address| address.map(|reg| late_use(&mut operands, reg));
        let mut fill = Fill { to: rename(to), from: from.map(rename), size, strategy, by_words, scalar: 0, vector: 0 };
        if strategy == Strategy::Repeat {
            for fixed in [DI, if from.is_some() { SI } else { AX }, CX] {
                fill.scalar = add_operand(&mut operands, Operand::reg_fixed_def(self.temp(Ty::I64), fixed));
            }
        } else {
            if strategy == Strategy::Loop || by_words != 0 || (from.is_some() && !size.is_multiple_of(16)) {
                fill.scalar = add_operand(&mut operands, Operand::reg_def(self.temp(Ty::I64)));
            }
            if from.is_some() && size >= 16 {
                fill.vector = add_operand(&mut operands, Operand::reg_def(self.temp(Ty::F64)));
            }
        }
        self.push(Inst::Fill(Box::new(fill)), &operands);
        if barrier {
            self.push(Inst::EndBarrier, &[]);
        }
    }

    fn block_address(&mut self, location: Location, strategy: Strategy) -> Address {
        let address = self.address(location);
        if strategy != Strategy::Loop || (address.index.is_none() && !matches!(address.base, Base::Symbol(_))) {
            return address;
        }
        let base = self.temp(Ty::I64);
        self.lea(base, address);
        Mem::at(Base::Reg(base), 0)
    }

    pub(super) fn atomic(&mut self, value: Value, kind: Atomic, address: Value, args: &[Value]) {
        let location = Location::At(address, 0);
        let Some(&operand) = args.last() else {
            let to = self.output(value);
            return self.load(to, self.ty(value), location);
        };
        let (ty, wants_result) = (self.ty(operand), self.is_needed(value));
        let (size, to) = (Size::of(ty), if wants_result { self.output(value) } else { self.temp(ty) });
        let address = self.address(location);
        let memory = Opd::Memory(address, size);
        let mnemonic = match kind {
            Atomic::And => Mnemonic::And,
            Atomic::Or => Mnemonic::Or,
            _ => Mnemonic::Add,
        };
        match kind {
            Atomic::Publish => unreachable!("it has no address"),
            Atomic::Load | Atomic::Store | Atomic::Swap => {
                let new = self.reg(operand);
                self.op(Mnemonic::Xchg, &[memory, Opd::Update(to, new, size)]);
            }
            Atomic::CompareAndSwap => {
                let expected = Opd::Implied(Operand::reg_fixed_use(self.reg(args[0]), AX));
                let seen = Opd::Implied(Operand::reg_fixed_def(self.temp(ty), AX));
                let new = Opd::Use(self.reg(operand), size);
                self.locked(Mnemonic::Cmpxchg, &[memory, new, expected, seen]);
                self.op(Cc::Eq.set(), &[Opd::Def(to, Size::B)]);
            }
            _ if !wants_result => {
                let source = self.stored(operand).1;
                self.locked(mnemonic, &[memory, source]);
            }
            Atomic::Add => {
                let delta = self.reg(operand);
                self.locked(Mnemonic::Xadd, &[memory, Opd::Update(to, delta, size)]);
            }
            Atomic::And | Atomic::Or => {
                let mut operands: Operands = smallvec![Operand::reg_fixed_def(to, AX), Operand::reg_def(self.temp(ty))];
                late_use(&mut operands, self.reg(operand));
                let mem = address.map(|reg| late_use(&mut operands, reg));
                self.push(Inst::FetchUpdate { mnemonic, size, mem }, &operands);
            }
        }
    }

    fn locked(&mut self, mnemonic: Mnemonic, opds: &[Opd]) {
        let (inst, operands) = plain(mnemonic, opds);
        self.push(Inst::Plain(Plain { locked: true, ..inst }), &operands);
    }
}
