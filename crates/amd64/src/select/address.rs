//! Folds address arithmetic into `base + index * scale + displacement`.

use codegen::Location;
use codegen::mir::Area;
use ir::{Op, SymKind, Value};

use super::{Address, Isel};
use crate::inst::{Base, Mem, Size};

/// Leaves room in 32 bits for the offset of a slot, and for the size of a block of memory.
const MAX_DISPLACEMENT: i64 = 1 << 29;

/// Adds to a displacement, unless the sum is too large.
fn displace(disp: &mut i32, by: Option<i64>) -> bool {
    let sum = by.and_then(|by| by.checked_add((*disp).into()));
    sum.filter(|sum| (-MAX_DISPLACEMENT..MAX_DISPLACEMENT).contains(sum)).map(|sum| *disp = sum as i32).is_some()
}

impl Isel<'_, '_> {
    pub(super) fn address(&mut self, location: Location) -> Address {
        match location {
            Location::Frame(area, offset) => Mem::at(Base::Frame(area), offset),
            Location::At(address, offset) => self.decompose(address, offset, None),
        }
    }

    pub(super) fn pointer_add(&mut self, value: Value) {
        let (address, to) = (self.decompose(value, 0, Some(value)), self.output(value));
        match address {
            Mem { base: Base::Reg(base), index: None, disp } => self.add_immediate(to, base, disp, Size::Q),
            Mem { base: Base::Reg(base), index: Some((index, 1)), disp: 0 } => {
                self.add_registers(to, base, index, Size::Q);
            }
            _ => self.lea(to, address),
        }
    }

    /// Whether an address is known to be in the frame, where stores need no write barrier.
    pub(super) fn is_on_stack(&self, address: Value) -> bool {
        self.in_frame(self.func.root(address)).is_some()
    }

    /// The operand and scale of a value that is 2, 4 or 8 times another.
    pub(super) fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let inst = &self.func[value];
        let (&x, &y) = inst.args.first().zip(inst.args.get(1))?;
        let found = match (inst.op, self.func.as_const(x), self.func.as_const(y)) {
            (Op::Shl, _, Some(count @ 1..=3)) => (x, 1 << count),
            (Op::Mul, _, Some(factor @ (1 | 2 | 4 | 8))) => (x, factor as u8),
            (Op::Mul, Some(factor @ (1 | 2 | 4 | 8)), _) => (y, factor as u8),
            _ => return None,
        };
        (self.is_nearby(value) && !self.is_needed(value)).then_some(found)
    }

    /// An address that is in a register anyway is used from there, unless it is the one being `defined`.
    fn decompose(&mut self, mut base: Value, mut disp: i32, defined: Option<Value>) -> Address {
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
        let index = index.map(|(index, scale)| (self.reg(index), scale));
        let in_frame = self.in_frame(base).filter(|&(_, offset)| displace(&mut disp, Some(offset.into())));
        let base = match (func[base].op, in_frame) {
            (_, Some((slot, _))) => Base::Frame(Area::Slot(slot)),
            (Op::GetG, _) if self.is_current(base) => Base::Goroutine,
            // With an index it must be absolute, which a symbol from a shared library cannot be.
            (Op::Addr(sym, offset), _)
                if (index.is_none()
                    || !(self.target.position_independent || matches!(sym.kind(), SymKind::Extern { .. })))
                    && displace(&mut disp, Some(offset.into())) =>
            {
                Base::Symbol(sym)
            }
            _ => Base::Reg(self.reg(base)),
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
        let folds = self.is_nearby(index) && !self.is_needed(index) && displace(disp, addend.checked_mul(scale.into()));
        if folds { base } else { index }
    }
}
