//! Folds address arithmetic into `base + index * scale + displacement`.

use ir::{Op, Sym, Value};
use regalloc2::VReg;

use crate::mir::{Area, Slot};
use crate::{Selector, Target};

/// An access below this address faults, and the runtime reports a nil dereference.
const NIL_PAGE: i32 = 4096;
/// Leaves room in 32 bits for the offset of a slot, and for the size of a block of memory.
const MAX_DISPLACEMENT: i64 = 1 << 29;

/// A place in memory.
#[derive(Clone, Copy)]
pub enum Location {
    /// An address and an offset from it.
    At(Value, i32),
    Frame(Area, i32),
}

/// An address. `R` names a register.
#[derive(Clone, Copy, PartialEq)]
pub struct Mem<R> {
    pub base: Base<R>,
    /// With its scale.
    pub index: Option<(R, u8)>,
    pub disp: i32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Base<R> {
    Reg(R),
    Frame(Area),
    Symbol(Sym),
    Goroutine,
}

impl<R: Copy> Mem<R> {
    pub fn at(base: Base<R>, disp: i32) -> Self {
        Self { base, index: None, disp }
    }

    pub fn plus(self, offset: i32) -> Self {
        Self { disp: self.disp.wrapping_add(offset), ..self }
    }

    pub fn map<S>(self, mut rename: impl FnMut(R) -> S) -> Mem<S> {
        let base = match self.base {
            Base::Reg(reg) => Base::Reg(rename(reg)),
            Base::Frame(area) => Base::Frame(area),
            Base::Symbol(sym) => Base::Symbol(sym),
            Base::Goroutine => Base::Goroutine,
        };
        Mem { base, index: self.index.map(|(reg, scale)| (rename(reg), scale)), disp: self.disp }
    }

    pub fn slot(self) -> Option<Slot> {
        if let Base::Frame(Area::Slot(slot)) = self.base { Some(slot) } else { None }
    }

    /// The register that makes an access fault if it is nil.
    pub fn probed(self) -> Option<R> {
        match self {
            Self { base: Base::Reg(base), index: None, disp: 0..NIL_PAGE } => Some(base),
            _ => None,
        }
    }
}

/// Adds to a displacement, unless the sum is too large.
fn displace(disp: &mut i32, by: Option<i64>) -> bool {
    let sum = by.and_then(|by| by.checked_add((*disp).into()));
    sum.filter(|sum| (-MAX_DISPLACEMENT..MAX_DISPLACEMENT).contains(sum)).map(|sum| *disp = sum as i32).is_some()
}

impl<T: Target> Selector<'_, T> {
    pub fn decompose(&self, location: Location) -> Mem<Value> {
        match location {
            Location::Frame(area, offset) => Mem::at(Base::Frame(area), offset),
            Location::At(address, offset) => self.decompose_from(address, offset, None),
        }
    }

    /// The parts of the `PtrAdd` that is being selected.
    pub fn decompose_sum(&self, value: Value) -> Mem<Value> {
        self.decompose_from(value, 0, Some(value))
    }

    pub fn in_registers(&mut self, address: Mem<Value>) -> Mem<VReg> {
        let index = address.index.map(|(index, scale)| (self.reg(index), scale));
        Mem { index, ..Mem { index: None, ..address }.map(|base| self.reg(base)) }
    }

    /// Whether an address is known to be in the frame, where stores need no write barrier.
    pub fn is_on_stack(&self, address: Value) -> bool {
        self.in_frame(self.func.root(address)).is_some()
    }

    /// The operand and scale of a value that is a power of two times another, up to [`Target::MAX_SCALE`].
    pub fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let inst = &self.func[value];
        let (&x, &y) = inst.args.first().zip(inst.args.get(1))?;
        let (operand, factor) = match (inst.op, self.func.as_const(x), self.func.as_const(y)) {
            (Op::Shl, _, Some(count @ 1..8)) => (x, 1 << count),
            (Op::Mul, _, Some(factor)) => (x, factor),
            (Op::Mul, Some(factor), _) => (y, factor),
            _ => return None,
        };
        let scale = u8::try_from(factor).ok().filter(|scale| scale.is_power_of_two() && *scale <= T::MAX_SCALE)?;
        self.is_open(value).then_some((operand, scale))
    }

    /// An address that is in a register anyway is used from there, unless it is the one being `defined`.
    fn decompose_from(&self, mut base: Value, mut disp: i32, defined: Option<Value>) -> Mem<Value> {
        let func = self.func;
        let mut index = None;
        while func[base].op == Op::PtrAdd && (Some(base) == defined || !self.is_needed(base)) {
            let step = func[base].args[1];
            if !displace(&mut disp, func.as_const(step)) {
                if index.is_some() || !self.is_nearby(base) {
                    break;
                }
                index = Some(self.index(step, &mut disp));
            }
            base = func[base].args[0];
        }
        let in_frame = self.in_frame(base).filter(|&(_, offset)| displace(&mut disp, Some(offset.into())));
        let base = match (func[base].op, in_frame) {
            (_, Some((slot, _))) => Base::Frame(Area::Slot(slot)),
            (Op::GetG, _) if self.is_current(base) => Base::Goroutine,
            (Op::Addr(sym, offset), _)
                if self.target.can_be_base(sym, index.is_some()) && displace(&mut disp, Some(offset.into())) =>
            {
                Base::Symbol(sym)
            }
            _ => Base::Reg(base),
        };
        Mem { base, index, disp }
    }

    fn index(&self, step: Value, disp: &mut i32) -> (Value, u8) {
        let step = self.without_constant(step, 1, disp);
        self.scaled(step).map_or((step, 1), |(index, scale)| (self.without_constant(index, scale, disp), scale))
    }

    /// Moves a constant that is added to an index into the displacement.
    fn without_constant(&self, index: Value, scale: u8, disp: &mut i32) -> Value {
        let (base, addend) = self.func.without_addend(index);
        if self.is_open(index) && displace(disp, addend.checked_mul(scale.into())) { base } else { index }
    }
}
