//! Slice expressions, and copying and clearing the elements of slices.

use ir::{Bounds, Cond, Helper, Op, Ty, Value};
use tree::Expr;
use types::{Basic, Kind, Type};

use crate::{Builder, Val, array_len, elem_of};

fn max_len(elem: Type) -> i64 {
    i64::MAX / elem.size().max(1) as i64
}

impl<'a> Builder<'a> {
    pub(crate) fn slice(&mut self, operand: &'a Expr, bounds: [Option<&'a Expr>; 3]) -> Val {
        let ty = self.ty(operand.ty);
        let value = self.eval(operand);
        let [low, high, max] = bounds.map(|bound| bound.map(|bound| self.index_operand(bound)));
        let (elem, len, cap) = match ty.under() {
            &Kind::Pointer(array) => {
                self.c.effect(Op::NilCheck, &value);
                let len = self.c.word(array_len(array).unwrap_or(0) as i64);
                (elem_of(array), len, len)
            }
            _ => (elem_of(ty), value[1], value[value.len() - 1]),
        };

        // Each bound is checked against the next one up, from the top.
        let has_cap = matches!(ty.under(), Kind::Slice(_));
        if has_cap {
            self.c.effect(Op::Assume, &[len, cap]);
        }
        let kinds = match (max.is_some(), has_cap) {
            (true, true) => [Bounds::Slice3Cap, Bounds::Slice3High, Bounds::Slice3Low],
            (true, false) => [Bounds::Slice3Len, Bounds::Slice3High, Bounds::Slice3Low],
            (false, true) => [Bounds::SliceCap, Bounds::SliceCap, Bounds::SliceLow],
            (false, false) => [Bounds::SliceLen, Bounds::SliceLen, Bounds::SliceLow],
        };
        let mut check = |bound: Option<(Value, bool)>, kind, limit| {
            bound.map(|(bound, signed)| {
                self.c.effect(Op::BoundsCheck { kind, signed }, &[bound, limit]);
                bound
            })
        };
        let max = check(max, kinds[0], cap).unwrap_or(cap);
        let high = check(high, kinds[1], max).unwrap_or(len);
        let low = check(low, kinds[2], high).filter(|&low| self.c.func.as_const(low) != Some(0));

        let mut result: Val = [value[0], high, max][..if ty.is(Basic::is_string) { 2 } else { 3 }].into();
        if let Some(low) = low {
            result[1..].iter_mut().for_each(|size| *size = self.c.binary(Op::Sub, *size, low));
            // An empty remainder must not point past the end: that would keep the next object alive.
            let negated = self.c.unary(Op::Neg, result[result.len() - 1]);
            let mask = self.c.binary_imm(Op::Sar, negated, 63);
            let offset = self.scaled(elem, low);
            let offset = self.c.binary(Op::And, offset, mask);
            result[0] = self.c.binary(Op::PtrAdd, value[0], offset);
        }
        result
    }

    /// Tells the optimizer the range of a slice's or string's length or capacity, and gives it.
    pub(crate) fn bounded(&mut self, elem: Type, size: Value) -> Value {
        let most = self.c.word(max_len(elem));
        self.c.effect(Op::Assume, &[size, most]);
        size
    }

    /// Says the same of a value that has just come from elsewhere, so that it is known ahead of any loop. Gives the value.
    pub(crate) fn arrived(&mut self, ty: Type, value: Val) -> Val {
        if !self.c.func.attrs.unoptimized && matches!(ty.under(), Kind::Slice(_) | Kind::Basic(Basic::String)) {
            self.bounded(elem_of(ty), value[1]);
        }
        value
    }

    /// Copies `count` elements between memory that may overlap.
    pub(crate) fn copy_elements(&mut self, elem: Type, to: Value, from: Value, count: Value) {
        if elem.has_pointers() {
            let descriptor = self.c.descriptor(elem);
            self.helper(Helper::TypedSliceCopy, &[descriptor, to, count, from, count], &[Ty::I64]);
        } else {
            let size = self.scaled(elem, count);
            self.helper(Helper::Memmove, &[to, from, size], &[]);
        }
    }

    pub(crate) fn clear_elements(&mut self, elem: Type, first: Value, count: Value) {
        let any = self.c.cmp_imm(Cond::Ne, count, 0);
        self.when(any, |this| {
            let size = this.scaled(elem, count);
            this.helper(if elem.has_pointers() { Helper::MemclrPointers } else { Helper::Memclr }, &[first, size], &[]);
        });
    }

    /// `unsafe.Slice` and `unsafe.String`, whose failures are the runtime's `panicunsafe<what>...`.
    pub(crate) fn unsafe_sequence(
        &mut self,
        what: &str,
        elem: Type,
        pointer: &'a Expr,
        len: &'a Expr,
    ) -> (Value, Value) {
        let (pointer, (len, _)) = (self.eval(pointer)[0], self.index_operand(len));
        let most = self.c.word(max_len(elem));
        let too_long = self.c.cmp(Cond::Below, most, len);
        self.panic_if(too_long, &format!("panicunsafe{what}len"));
        // The memory must not wrap around the end of the address space; from nil, nothing fits.
        let size = if elem.size() == 0 { len } else { self.scaled(elem, len) };
        let address = self.c.reinterpret(pointer, Ty::I64);
        let room = self.c.unary(Op::Neg, address);
        let wraps = self.c.cmp(Cond::Below, room, size);
        let fits = self.c.new_block();
        self.c.jump_unless(wraps, fits, &[]);
        let is_nil = self.c.cmp_imm(Cond::Eq, pointer, 0);
        self.panic_if(is_nil, &format!("panicunsafe{what}nilptr"));
        let always = self.c.bool(true);
        self.panic_if(always, &format!("panicunsafe{what}len"));
        self.c.block = fits;
        (pointer, len)
    }
}
