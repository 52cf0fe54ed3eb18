//! Rules for addresses, for loads from memory that never changes, and for calls whose target is known.

use ir::{Abi, Callee, Op, Shape, Sym, SymKind, Ty, Value};

use super::Outcome::{Needless, Same};
use super::{Outcome, Phase, Rewriter};

/// Offsets stay well inside what an instruction can hold, whatever is added to them later.
fn near(offset: i64) -> Option<i32> {
    (offset.unsigned_abs() < 1 << 30).then_some(offset as i32)
}

impl Rewriter<'_> {
    pub(super) fn memory(&mut self, inst: Value) -> Option<Outcome> {
        let (op, ty) = (self.func[inst].op, self.func[inst].ty);
        let first = *self.func[inst].args.first()?;
        match op {
            Op::PtrAdd => self.pointer_add(inst, first, self.func.as_const(self.func[inst].args[1])?),
            Op::Load { offset, constant } => match self.split_address(first, offset) {
                Some((base, offset)) => self.becomes(inst, Op::Load { offset, constant }, &[base]),
                None => self.known_content(first, offset.into(), ty).map(Same),
            },
            Op::Store { offset, barrier } => {
                let (base, offset) = self.split_address(first, offset)?;
                self.becomes(inst, Op::Store { offset, barrier }, &[base, self.func[inst].args[1]])
            }
            Op::Move { ty, .. } => (ty.size() == 0 || first == self.func[inst].args[1]).then_some(Needless),
            Op::Zero { ty, .. } => (ty.size() == 0).then_some(Needless),
            Op::KeepAlive => self.func[first].op.is_constant().then_some(Needless),
            // What is not in the heap or the stack never moves, so its address is the same as a number.
            Op::PtrToInt | Op::IntToPtr if matches!(self.func[first].op, Op::Addr(..) | Op::Const(0)) => {
                Some(Same(self.func.constant(self.func[first].op, ty)))
            }
            // Escape analysis is meant to lose track of a pointer that has been a number.
            Op::IntToPtr if self.phase == Phase::Late && self.out.last() == Some(&first) => {
                self.operand(first, Op::PtrToInt).map(Same)
            }
            Op::Call { callee, sig } => {
                let (callee, skipped) = match (callee, self.func[first].op) {
                    (Callee::Method(..), Op::Addr(code, 0)) if code.abi() == Abi::Internal => (Callee::Static(code), 1),
                    (Callee::Closure, Op::MakeClosure { code, .. }) => (Callee::KnownClosure(code), 0),
                    (Callee::Closure, Op::Addr(sym, 0))
                        if let SymKind::FuncValue(code) = *sym.kind()
                            && !code.is_renamed() =>
                    {
                        (Callee::Static(code), 1)
                    }
                    _ => return None,
                };
                self.becomes(inst, Op::Call { callee, sig }, &self.func[inst].args.clone()[skipped..])
            }
            _ => None,
        }
    }

    fn pointer_add(&mut self, inst: Value, base: Value, offset: i64) -> Option<Outcome> {
        match self.func[base].op {
            _ if offset == 0 => Some(Same(base)),
            Op::Addr(sym, start) => {
                let op = Op::Addr(sym, near(offset.checked_add(start.into())?)?);
                Some(Same(self.func.constant(op, self.func[base].ty)))
            }
            _ => {
                let (base, start) = self.with_constant(base, Op::PtrAdd)?;
                let sum = self.func.int(Ty::I64, start.wrapping_add(offset));
                self.becomes(inst, Op::PtrAdd, &[base, sum])
            }
        }
    }

    /// Moves the constant part of an address into the offset of an access.
    fn split_address(&mut self, address: Value, offset: i32) -> Option<(Value, i32)> {
        let (base, start) = match self.func[address].op {
            Op::Addr(sym, start) if start != 0 => {
                (self.func.constant(Op::Addr(sym, 0), self.func[address].ty), start.into())
            }
            _ => self.with_constant(address, Op::PtrAdd)?,
        };
        Some((base, near(start.checked_add(offset.into())?)?))
    }

    fn known_content(&mut self, address: Value, offset: i64, ty: Ty) -> Option<Value> {
        let op = match self.func[address].op {
            Op::Box(boxed) => {
                let Shape::Scalars(scalars) = Shape::of(boxed) else { return None };
                let index = scalars.iter().position(|scalar| i64::from(scalar.offset) == offset && scalar.ty == ty)?;
                return Some(self.func[address].args[index]);
            }
            Op::MakeClosure { code, .. } if offset == 0 && ty == Ty::I64 => Op::Addr(code, 0),
            Op::MakeClosure { .. } => {
                let mut captures = self.func[address].args.iter().copied().zip((0..).map(ir::capture_offset));
                return captures
                    .find(|&(value, at)| i64::from(at) == offset && self.func[value].ty == ty)
                    .map(|found| found.0);
            }
            Op::Addr(sym, 0) => self.read_only(sym, usize::try_from(offset).ok()?, ty)?,
            _ => return None,
        };
        (op == Op::Const(0) || matches!(op, Op::Addr(..)) || ty != Ty::Ptr).then(|| self.func.constant(op, ty))
    }

    fn read_only(&self, sym: Sym, offset: usize, ty: Ty) -> Option<Op> {
        let size = ty.bytes() as usize;
        let number = |bytes: &[u8]| {
            let mut word = [0; 8];
            word[..size].copy_from_slice(bytes.get(offset..offset + size)?);
            Some(Op::Const(ty.wrap(i64::from_le_bytes(word))))
        };
        match sym.kind() {
            SymKind::String(bytes) => number(bytes),
            SymKind::Constant(blob) => {
                let overlapping =
                    |&&(at, ..): &&(u32, Sym, i64)| (at as usize) < offset + size && offset < at as usize + 8;
                match blob.addresses.iter().find(overlapping) {
                    Some(&(at, target, addend)) => (at as usize == offset && matches!(ty, Ty::Ptr | Ty::I64))
                        .then_some(Op::Addr(target, near(addend)?)),
                    None => number(&blob.bytes),
                }
            }
            &SymKind::FuncValue(code) if offset == 0 && ty == Ty::I64 => Some(Op::Addr(code, 0)),
            SymKind::Itab { .. } | SymKind::Descriptor(_) => self.program.read_metadata(sym, offset as i64, ty),
            _ => None,
        }
    }
}
