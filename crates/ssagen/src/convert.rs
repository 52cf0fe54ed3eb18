//! Conversions.

use ir::{Bounds, Cond, Fusion, Helper, Op, Origin, Shape, Sym, Ty, Value};
use tree::{BinaryOp, Const, Expr, ExprKind};
use types::{Basic, Kind, Type};

use crate::operator::STRING_BUFFER;
use crate::place::Place;
use crate::{Builder, Val, array_len, elem_of, one};

fn is_bytes(ty: Type) -> bool {
    matches!(ty.under(), Kind::Slice(elem) if elem.size() == 1)
}

impl<'a> Builder<'a> {
    pub(crate) fn convert_expr(&mut self, operand: &'a Expr, to: Type) -> Val {
        let from = self.ty(operand.ty);
        if from.basic() == Some(Basic::Uintptr) && to.basic() == Some(Basic::UnsafePointer) {
            return one(self.pointer_from_number(operand));
        }
        if from.is(Basic::is_string) && matches!(to.under(), Kind::Slice(_)) {
            self.prepare(operand);
            match &operand.kind {
                ExprKind::Const(Const::String(text)) if is_bytes(to) => return self.bytes_of_constant(text),
                ExprKind::Binary(BinaryOp::Add, ..) if is_bytes(to) => return self.concat_expr(operand, true),
                _ => {}
            }
        }
        let value = self.eval(operand);
        if self.lent.remove(&std::ptr::from_ref(operand)) {
            self.uses.boxed.push(from);
            let copy = self.c.emit(Op::New { ty: from, origin: Origin::Frame }, Ty::Ptr, &[]);
            self.store(from, copy, 0, &value);
            return [self.c.descriptor(from), copy][..].into();
        }
        let value = self.convert(from, to, value);
        if to.is(|basic| basic.is_float() || basic.is_complex()) { self.rounded(value) } else { value }
    }

    /// Keeps the floats among these from being fused into a later sum.
    pub(crate) fn rounded(&mut self, value: Val) -> Val {
        if self.options.processor.fusion() == Fusion::Never {
            return value;
        }
        value.into_iter().map(|part| self.c.rounded(part)).collect()
    }

    /// Evaluates a value that is only looked at, before anything is written: `string(bytes)` then needs no copy.
    pub(crate) fn eval_borrowed(&mut self, e: &'a Expr) -> Val {
        match &e.kind {
            ExprKind::Convert(operand)
                if self.ty(e.ty).is(Basic::is_string)
                    && is_bytes(self.ty(operand.ty))
                    && !self.hoisted.contains_key(&std::ptr::from_ref(e)) =>
            {
                self.eval(operand)[..2].into()
            }
            _ => self.eval(e),
        }
    }

    fn bytes_of_constant(&mut self, text: &[u8]) -> Val {
        let ty = Basic::Uint8.ty().array(text.len() as u64);
        let array = self.c.emit(Op::New { ty, origin: Origin::Expression }, Ty::Ptr, &[]);
        if !text.is_empty() {
            let source = self.c.address(Sym::string(text));
            self.c.copy(ty, array, source);
        }
        let len = self.c.word(text.len() as i64);
        [array, len, len][..].into()
    }

    /// The pointer that `uintptr(p)` was made from.
    pub(crate) fn converted_pointer(&self, e: &'a Expr) -> Option<&'a Expr> {
        let ExprKind::Convert(operand) = &e.kind else { return None };
        let is_pointer = self.ty(operand.ty).basic() == Some(Basic::UnsafePointer);
        (is_pointer && self.ty(e.ty).basic() == Some(Basic::Uintptr)).then_some(operand)
    }

    /// The pointer that arithmetic within this one expression starts from.
    fn source_pointer(&self, e: &'a Expr) -> Option<&'a Expr> {
        self.converted_pointer(e).or_else(|| match &e.kind {
            ExprKind::Binary(BinaryOp::Shl | BinaryOp::Shr, x, _) | ExprKind::Unary(_, x) => self.source_pointer(x),
            ExprKind::Binary(_, x, y) => self.source_pointer(x).or_else(|| self.source_pointer(y)),
            ExprKind::Convert(x) if self.ty(x.ty).is(Basic::is_integer) => self.source_pointer(x),
            _ => None,
        })
    }

    /// `unsafe.Pointer(e)`. It points into the object that `e` was computed from, if `e` shows which that is.
    pub(crate) fn pointer_from_number(&mut self, e: &'a Expr) -> Value {
        if self.is_header_data(e)
            && let Place::Memory(address, offset) = self.place(e)
        {
            return self.load(Basic::UnsafePointer.ty(), address, offset)[0];
        }
        let mut steps = Vec::new();
        let mut start = e;
        while let ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), x, y) = &start.kind {
            steps.push((if *op == BinaryOp::Add { Op::Add } else { Op::Sub }, &**y));
            start = x;
        }
        // With a second pointer among the steps, the result may be in either object.
        if let Some(pointer) = self.converted_pointer(start)
            && steps.iter().all(|(_, step)| self.source_pointer(step).is_none())
        {
            let (base, mut offset) = (self.eval(pointer)[0], self.c.word(0));
            for (op, step) in steps.into_iter().rev() {
                let step = self.eval(step)[0];
                offset = self.c.binary(op, offset, step);
            }
            self.c.func.attrs.offsets_unchecked = true;
            return self.c.binary(Op::PtrAdd, base, offset);
        }
        let base = self.source_pointer(e).map(|pointer| self.hoist(pointer)[0]);
        let operands: Val = self.eval(e).into_iter().chain(base).collect();
        self.c.emit(Op::IntToPtr, Ty::Ptr, &operands)
    }

    /// Whether this is the `Data` field of a string or slice seen through one of reflect's headers: really a pointer.
    pub(crate) fn is_header_data(&self, e: &Expr) -> bool {
        let ExprKind::Field(header, 0) = &e.kind else { return false };
        let ty = self.ty(header.ty);
        matches!(header.kind, ExprKind::Deref(_))
            && (ty.is_named("reflect", "SliceHeader") || ty.is_named("reflect", "StringHeader"))
    }

    pub(crate) fn convert(&mut self, from: Type, to: Type, value: Val) -> Val {
        if from.underlying() == to.underlying() && !to.is_interface() {
            return value;
        }
        match (from.under(), to.under()) {
            (Kind::Interface(_), Kind::Interface(_)) => self.convert_interface(from, to, &value),
            (_, Kind::Interface(_)) => self.make_interface(from, to, &value),
            (Kind::Basic(source), Kind::Basic(Basic::String)) if source.is_integer() => {
                let rune = self.c.resize(value[0], Ty::I64, !source.is_unsigned());
                let buffer = self.scratch(Basic::Uint8.ty().array(4));
                self.helper(Helper::RuneToString, &[buffer, rune], &[Ty::Ptr, Ty::I64])
            }
            (Kind::Slice(_), Kind::Basic(Basic::String)) => {
                let buffer = self.scratch(Basic::Uint8.ty().array(STRING_BUFFER));
                let args = [buffer, value[0], value[1], value[2]];
                match is_bytes(from) {
                    true => self.helper(Helper::BytesToString, &args[..3], &[Ty::Ptr, Ty::I64]),
                    false => self.helper(Helper::RunesToString, &args, &[Ty::Ptr, Ty::I64]),
                }
            }
            (Kind::Basic(Basic::String), Kind::Slice(elem)) => {
                let buffer = self.scratch(elem.array(STRING_BUFFER));
                let helper = if is_bytes(to) { Helper::StringToBytes } else { Helper::StringToRunes };
                self.helper(helper, &[buffer, value[0], value[1]], &[Ty::Ptr, Ty::I64, Ty::I64])
            }
            (Kind::Slice(_), Kind::Pointer(_) | Kind::Array(..)) => {
                let array = if to.pointee().is_some() { elem_of(to) } else { to };
                let len = self.c.word(array_len(array).unwrap_or(0) as i64);
                self.c.effect(Op::BoundsCheck { kind: Bounds::Convert, signed: true }, &[len, value[1]]);
                if array != to {
                    return one(value[0]);
                }
                // The array may overlap the variable that it is assigned to.
                let elements = self.load(to, value[0], 0);
                self.snapshot(to, elements)
            }
            (Kind::Basic(source), Kind::Basic(target)) if source.is_complex() && target.is_complex() => {
                let part = Shape::value_types(&[to])[0];
                value.iter().map(|&x| self.float_resize(x, part)).collect()
            }
            (&Kind::Basic(source), &Kind::Basic(target)) if ![source, target].contains(&Basic::UnsafePointer) => {
                one(self.convert_number(source, target, value[0]))
            }
            (Kind::Basic(_), _) | (_, Kind::Basic(_)) => {
                self.uses.exposed.extend([from, to].into_iter().filter_map(Type::pointee));
                one(self.c.reinterpret(value[0], Shape::value_types(&[to])[0]))
            }
            _ => value,
        }
    }

    fn convert_number(&mut self, from: Basic, to: Basic, x: Value) -> Value {
        const TOP_BIT: f64 = (1u64 << 63) as f64;
        let (source, target) = (self.c.ty(x), Shape::value_types(&[to.ty()])[0]);
        match (source.is_float(), target.is_float()) {
            (false, false) => self.c.resize(x, target, !from.is_unsigned()),
            (true, true) => self.float_resize(x, target),
            (false, true) if from.is_unsigned() && source == Ty::I64 => {
                if self.has_instruction(Op::UintToFloat) {
                    return self.c.emit(Op::UintToFloat, target, &[x]);
                }
                let negative = self.c.cmp_imm(Cond::Lt, x, 0);
                let halve = |this: &mut Self| {
                    // The lowest bit stays, so that the half rounds as the whole would.
                    let (half, odd) = (this.c.binary_imm(Op::Shr, x, 1), this.c.binary_imm(Op::And, x, 1));
                    let half = this.c.binary(Op::Or, half, odd);
                    let half = this.c.emit(Op::IntToFloat, target, &[half]);
                    one(this.c.binary(Op::Add, half, half))
                };
                self.choose(negative, halve, |this| one(this.c.emit(Op::IntToFloat, target, &[x])))[0]
            }
            (false, true) => {
                let wide = if source == Ty::I32 && !from.is_unsigned() { Ty::I32 } else { Ty::I64 };
                let x = self.c.resize(x, wide, !from.is_unsigned());
                self.c.emit(Op::IntToFloat, target, &[x])
            }
            (true, false) if to.is_unsigned() && target == Ty::I64 => {
                if self.has_instruction(Op::FloatToUint) {
                    return self.c.emit(Op::FloatToUint, target, &[x]);
                }
                let limit = self.c.func.float(source, TOP_BIT);
                let fits = self.c.cmp(Cond::Lt, x, limit);
                let reduce = |this: &mut Self| {
                    let rest = this.c.binary(Op::Sub, x, limit);
                    let rest = this.c.emit(Op::FloatToInt, target, &[rest]);
                    one(this.c.binary_imm(Op::Or, rest, i64::MIN))
                };
                self.choose(fits, |this| one(this.c.emit(Op::FloatToInt, target, &[x])), reduce)[0]
            }
            (true, false) => {
                let wide = if target == Ty::I64 || to == Basic::Uint32 { Ty::I64 } else { Ty::I32 };
                let number = self.c.emit(Op::FloatToInt, wide, &[x]);
                self.c.resize(number, target, true)
            }
        }
    }
}
