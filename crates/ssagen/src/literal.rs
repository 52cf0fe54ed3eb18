//! Composite literals.

use ir::{Blob, Op, Origin, Shape, Sym, SymKind, Ty, Value};
use tree::{Const, Expr, ExprKind};
use types::Type;

use crate::expr::constant_bits;
use crate::place::Place;
use crate::{Builder, Val, elem_of, one};

/// From this many elements on, an array of constants is copied from read-only data.
const COPIED_ELEMENTS: usize = 6;

impl<'a> Builder<'a> {
    /// The given parts of a struct or array literal, with their offsets.
    fn literal_parts(&self, e: &'a Expr) -> Option<Vec<(i64, &'a Expr)>> {
        let ty = self.ty(e.ty);
        Some(match &e.kind {
            ExprKind::Struct(fields) => {
                fields.iter().map(|(index, value)| (ty.field_offset(*index as usize) as i64, value)).collect()
            }
            ExprKind::Array(elems) => element_parts(elem_of(ty), elems),
            _ => return None,
        })
    }

    pub(crate) fn composite(&mut self, e: &'a Expr) -> Val {
        let ty = self.ty(e.ty);
        let Shape::Scalars(scalars) = Shape::of(ty) else {
            let address = self.temporary(ty);
            self.initialize(address, 0, e);
            return one(address);
        };
        let mut value = self.zero_value(ty);
        for (offset, part) in self.literal_parts(e).unwrap_or_default() {
            let start = scalars.partition_point(|scalar| i64::from(scalar.offset) < offset);
            let part = self.eval(part);
            value[start..][..part.len()].copy_from_slice(&part);
        }
        value
    }

    /// Evaluates an expression into zeroed memory that nothing else refers to yet.
    pub(crate) fn initialize(&mut self, address: Value, offset: i64, e: &'a Expr) {
        let ty = self.ty(e.ty);
        match self.literal_parts(e).filter(|_| !self.hoisted.contains_key(&std::ptr::from_ref(e))) {
            Some(parts) => self.initialize_parts(ty, address, offset, &parts),
            None if matches!(e.kind, ExprKind::Zero) => {}
            None => {
                let value = self.eval(e);
                self.store(ty, address, offset, &value);
            }
        }
    }

    fn initialize_parts(&mut self, ty: Type, address: Value, offset: i64, parts: &[(i64, &'a Expr)]) {
        // A sparse literal is cheaper to fill in than to copy.
        let dense = parts.len() >= COPIED_ELEMENTS && ty.size() <= 256 * parts.len() as u64;
        if dense && parts.iter().all(|(_, part)| self.is_constant_data(part)) {
            let (target, source) = (self.c.offset(address, offset), self.constant_data(ty, parts));
            return self.c.effect(Op::Move { ty, barrier: false }, &[target, source]);
        }
        parts.iter().for_each(|&(start, part)| self.initialize(address, offset + start, part));
    }

    /// Whether an expression is made of constants only.
    pub(crate) fn is_constant_data(&self, e: &'a Expr) -> bool {
        matches!(e.kind, ExprKind::Zero | ExprKind::Const(_))
            || self.literal_parts(e).is_some_and(|parts| parts.iter().all(|(_, part)| self.is_constant_data(part)))
    }

    /// The address of a read-only array of constant data.
    pub(crate) fn constant_array(&mut self, elem: Type, elems: impl Iterator<Item = &'a Expr>) -> Value {
        let parts: Vec<_> = elems.zip(0..).map(|(e, index)| (index * elem.size() as i64, e)).collect();
        self.constant_data(elem.array(parts.len() as u64), &parts)
    }

    fn constant_data(&mut self, ty: Type, parts: &[(i64, &'a Expr)]) -> Value {
        let mut blob = Blob { bytes: vec![0; ty.size() as usize], addresses: Vec::new() };
        parts.iter().for_each(|&(offset, part)| self.lay_out(&mut blob, offset as usize, part));
        self.c.address(Sym::new(SymKind::Constant(Box::new(blob))))
    }

    fn lay_out(&self, blob: &mut Blob, offset: usize, e: &'a Expr) {
        let mut put = |at: usize, bits: i64, ty: Ty| {
            let size = ty.bytes() as usize;
            blob.bytes[offset + at..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        };
        match (&e.kind, Shape::of(self.ty(e.ty))) {
            (ExprKind::Const(Const::String(text)), _) => {
                put(8, text.len() as i64, Ty::I64);
                blob.addresses.extend((!text.is_empty()).then(|| (offset as u32, Sym::string(text), 0)));
            }
            (ExprKind::Const(value), Shape::Scalars(scalars)) => {
                for (part, scalar) in scalars.iter().enumerate() {
                    put(scalar.offset as usize, constant_bits(value, part, scalar.ty), scalar.ty);
                }
            }
            _ => {
                for (start, part) in self.literal_parts(e).unwrap_or_default() {
                    self.lay_out(blob, offset + start as usize, part);
                }
            }
        }
    }

    pub(crate) fn slice_literal(&mut self, ty: Type, len: u64, elems: &'a [(u64, Expr)]) -> Val {
        let array = elem_of(ty).array(len);
        let address = self.c.emit(Op::New { ty: array, origin: Origin::Expression }, Ty::Ptr, &[]);
        self.initialize_parts(array, address, 0, &element_parts(elem_of(ty), elems));
        let len = self.c.word(len as i64);
        [self.c.reinterpret(address, Shape::value_types(&[ty])[0]), len, len][..].into()
    }

    pub(crate) fn new_value(&mut self, value: &'a Expr) -> Value {
        let ty = self.ty(value.ty);
        let address = self.c.emit(Op::New { ty, origin: Origin::Expression }, Ty::Ptr, &[]);
        self.initialize(address, 0, value);
        self.pointer_to(ty.pointer(), &Place::Memory(address, 0))
    }
}

fn element_parts(elem: Type, elems: &[(u64, Expr)]) -> Vec<(i64, &Expr)> {
    elems.iter().map(|(index, value)| ((index * elem.size()) as i64, value)).collect()
}
