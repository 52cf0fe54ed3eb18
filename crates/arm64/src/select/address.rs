//! Fits addresses into the processor's modes: a base and an offset, or a base and an index that may be scaled by the
//! size of the access.

use codegen::mir::{Area, Slot};
use codegen::{Base, Location, Mem, Target};
use ir::{Op, Sym, Ty, Value};
use regalloc2::{Operand, VReg};

use super::integer::{Modified, shifted_left, with_number};
use super::{Form, Isel, form};
use crate::inst::Inst;
use crate::isa::{Extend, WIDE, forms};

/// An access holds an offset of fewer than this many times its size, and an `ADD` holds a multiple of it.
const PAGE: i32 = 4096;

#[derive(Clone, Copy)]
pub(super) struct Address {
    pub mem: Mem<VReg>,
    pub extend: Extend,
    pub slot: Option<Slot>,
    /// See [`crate::inst::Access`].
    pub origin: Option<VReg>,
}

impl Isel<'_, '_> {
    /// For one access of `size` bytes, or with none, an address without an index that offsets can be added to.
    pub(super) fn address(&mut self, location: Location, size: Option<i32>) -> Address {
        let mut address = self.address_at_any_distance(location, size);
        // The emitter could add the pages itself, but here accesses to the same page can share the sum.
        if let (Base::Reg(base), Some(size)) = (address.mem.base, size)
            && address.mem.disp >= PAGE * size
        {
            let (pages, rest) = (address.mem.disp / PAGE * PAGE, address.mem.disp % PAGE);
            let sum = self.add_offset(base, pages);
            address.mem = Mem::at(Base::Reg(self.compute(Ty::I64, sum)), rest);
        }
        address
    }

    fn address_at_any_distance(&mut self, location: Location, size: Option<i32>) -> Address {
        let parts = self.decompose(location);
        let mut address =
            Address { mem: Mem::at(Base::Goroutine, 0), extend: Extend::Whole, slot: parts.slot(), origin: None };
        let Some((index, scale)) = parts.index else {
            address.mem = match (parts.base, location) {
                (Base::Symbol(_), Location::At(symbol, _)) if size.is_some() && self.is_worth_a_register(symbol) => {
                    Mem::at(Base::Reg(self.base_register(parts.base, 0)), parts.disp)
                }
                _ => self.in_registers(parts),
            };
            return address;
        };
        // The address of a slot or a symbol takes an instruction anyway, which can add the displacement.
        let has_own_base = matches!(parts.base, Base::Frame(_) | Base::Symbol(_));
        let fits = size.is_some_and(|size| scale == 1 || i32::from(scale) == size) && (parts.disp == 0 || has_own_base);
        if fits && !(scale == 1 && self.foldable::<2>(index, Op::Mul).is_some()) {
            let word = self.open_extension(index).filter(|&(narrow, _)| self.ty(narrow) == Ty::I32);
            address.extend =
                word.map_or(Extend::Whole, |word| if word.1 { Extend::SignedWord } else { Extend::UnsignedWord });
            let base = Base::Reg(self.base_register(parts.base, parts.disp));
            address.mem = Mem { base, index: Some((self.reg(word.map_or(index, |word| word.0)), scale)), disp: 0 };
        } else {
            let base = self.base_register(parts.base, 0);
            let sum = self.add_index(base, index, scale);
            address.mem = Mem::at(Base::Reg(self.compute(Ty::I64, sum)), parts.disp);
            address.origin = Some(base).filter(|_| parts.disp != 0 && !has_own_base);
        }
        address
    }

    /// Whether the address of a symbol is likely to be shared. One access alone is shorter without it.
    fn is_worth_a_register(&self, symbol: Value) -> bool {
        self.is_in_leaf_loop() || self.neighbours().any(|other| self.func[other].args.first() == Some(&symbol))
    }

    /// Only a slot or a symbol takes an offset.
    fn base_register(&mut self, base: Base<Value>, offset: i32) -> VReg {
        if let Base::Reg(pointer) = base {
            return self.reg(pointer);
        }
        let to = self.temp(Ty::I64);
        match base {
            Base::Frame(area) => self.frame_address(to, area, offset, false),
            Base::Symbol(sym) => self.symbol_address(to, sym, offset),
            _ => self.define(to, self.goroutine()),
        }
        to
    }

    fn add_index(&mut self, base: VReg, index: Value, scale: u8) -> Form {
        if scale == 1 {
            return self.accumulate(forms::ADD | WIDE, base, index);
        }
        let plain = Modified { value: index, bits: shifted_left(scale.ilog2()) };
        let index = self.extended_by(index, scale.ilog2()).unwrap_or(plain);
        form(forms::ADD | WIDE | index.bits, &[base, self.reg(index.value)])
    }

    fn add_offset(&mut self, base: VReg, offset: i32) -> Form {
        let (add, offset) = (forms::ADD | WIDE, offset.into());
        with_number(add, base, offset).unwrap_or_else(|| form(add, &[base, self.number(offset)]))
    }

    /// None if the value has been defined in another way.
    pub(super) fn pointer_add(&mut self, value: Value) -> Option<Form> {
        let parts = self.decompose_sum(value);
        let base = match (parts.base, parts.index) {
            (Base::Frame(area), _) => {
                let to = if parts.index.is_some() { self.temp(Ty::I64) } else { self.output(value) };
                self.frame_address(to, area, parts.disp, true);
                to
            }
            (Base::Symbol(sym), _) => {
                let to = if parts.index.is_some() { self.temp(Ty::I64) } else { self.output(value) };
                self.symbol_address(to, sym, parts.disp);
                to
            }
            (base, None) => {
                let base = self.base_register(base, 0);
                return Some(self.add_offset(base, parts.disp));
            }
            // The two terms are added to each other first, since the pointer plus either may be outside its object.
            (base, Some((index, scale))) if parts.disp != 0 => {
                let offset = self.number(parts.disp.into());
                let sum = self.add_index(offset, index, scale);
                return Some(form(forms::ADD | WIDE, &[self.base_register(base, 0), self.compute(Ty::I64, sum)]));
            }
            (base, _) => self.base_register(base, 0),
        };
        parts.index.map(|(index, scale)| self.add_index(base, index, scale))
    }

    pub(crate) fn symbol_address(&mut self, to: VReg, sym: Sym, offset: i32) {
        if offset == 0 || self.target.can_be_base(sym, false) {
            return self.push(Inst::SymbolAddress(sym, offset), &[Operand::reg_def(to)]);
        }
        let start = self.temp(Ty::I64);
        self.symbol_address(start, sym, 0);
        let sum = self.add_offset(start, offset);
        self.define(to, sum);
    }

    pub(crate) fn frame_address(&mut self, to: VReg, area: Area, offset: i32, exposed: bool) {
        self.push(Inst::FrameAddress { area, offset, exposed }, &[Operand::reg_def(to)]);
    }
}
