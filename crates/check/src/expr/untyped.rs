//! Gives untyped operands their types.
//!
//! An untyped expression is first recorded as such. Once its context decides on a type, that type is passed down to
//! the operands that were waiting for it, such as the `1` of `1<<n`.

use dashu_int::ops::BitTest;
use syntax::ast::{Expr, ExprKind};
use types::{Basic, Constant, Type};

use super::Operand;
use crate::Mode;
use crate::checker::{Check, Checker};
use crate::typing::type_set::{all, all_basic, default_type, has_nil, is_numeric, is_param, is_untyped, wider_untyped};

/// The most bits that an untyped integer constant may have.
const UNTYPED_INT_BITS: usize = 512;

/// Why an untyped operand cannot have a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Misfit {
    WrongKind,
    Truncated,
    Overflows,
}

/// Whether a constant can have the type. Gives its new value if that is a rounded one.
pub(super) fn represent(value: &Constant, basic: Basic) -> Result<Option<Constant>, Misfit> {
    let fits = |fits: bool, misfit| if fits { Ok(None) } else { Err(misfit) };
    let round = |part: &Constant, single: bool| {
        Constant::from_f64(if single { part.to_f32().into() } else { part.to_f64() }).ok_or(Misfit::Overflows)
    };
    match value {
        Constant::Bool(_) => fits(basic.is_boolean(), Misfit::WrongKind),
        Constant::String(_) => fits(basic.is_string(), Misfit::WrongKind),
        _ if !is_numeric(basic) => Err(Misfit::WrongKind),
        Constant::Int(int) if basic.is_integer() && basic.is_untyped() => {
            fits(int.bit_len() <= UNTYPED_INT_BITS, Misfit::Overflows)
        }
        Constant::Int(_) if basic.is_integer() => {
            let bits = basic.ty().size() * 8;
            let range = if basic.is_unsigned() { 0..1 << bits } else { -1 << (bits - 1)..1 << (bits - 1) };
            fits(value.to_i128().is_some_and(|value| range.contains(&value)), Misfit::Overflows)
        }
        Constant::Float(_) if basic.is_integer() && value.to_f64().is_infinite() => Err(Misfit::Overflows),
        _ if basic.is_integer() || (basic.is_float() && !value.is_real()) => Err(Misfit::Truncated),
        _ if basic.is_untyped() => Ok(None),
        _ => {
            let single = matches!(basic, Basic::Float32 | Basic::Complex64);
            Ok(Some(Constant::complex(round(value.real(), single)?, round(value.imag(), single)?)))
        }
    }
}

impl<'a> Checker<'a> {
    /// The operand as it would be with the type, or with its default type for an interface. Records nothing.
    pub(super) fn fit(&mut self, x: Operand<'a>, target: Type) -> Result<Operand<'a>, Misfit> {
        let typed = Operand { ty: target, ..x };
        if x.is_nil() {
            return if has_nil(target) { Ok(typed) } else { Err(Misfit::WrongKind) };
        }
        if is_untyped(target) {
            return wider_untyped(x.ty, target).map(|ty| Operand { ty, ..x }).ok_or(Misfit::WrongKind);
        }
        if is_param(target) {
            let mut misfit = Misfit::WrongKind;
            let fits = all(target, |term| self.fit(x, term).map_err(|why| misfit = why).is_ok());
            return if fits { Ok(typed) } else { Err(misfit) };
        }
        match (target.basic(), self.value_of(x)) {
            (None, _) if target.is_interface() => self.fit(x, default_type(x.ty)),
            (Some(basic), Some(value)) => Ok(match represent(value, basic)? {
                Some(rounded) => Operand { mode: Mode::Constant(self.add_constant(rounded)), ..typed },
                None => typed,
            }),
            (Some(basic), None) if if x.ty.is(Basic::is_boolean) { basic.is_boolean() } else { is_numeric(basic) } => {
                Ok(typed)
            }
            _ => Err(Misfit::WrongKind),
        }
    }

    /// As [`Self::fit`], and records the type. A typed operand stays as it is.
    pub(crate) fn try_give_type(&mut self, x: Operand<'a>, target: Type) -> Result<Operand<'a>, Misfit> {
        if !is_untyped(x.ty) {
            return Ok(x);
        }
        let typed = self.fit(x, target)?;
        if !is_untyped(typed.ty) {
            self.settle(typed);
        }
        Ok(typed)
    }

    pub(crate) fn give_type(&mut self, x: Operand<'a>, target: Type) -> Check<Operand<'a>> {
        self.try_give_type(x, target).or_else(|misfit| self.report_misfit(x, target, misfit))
    }

    pub(super) fn report_misfit<T>(&mut self, x: Operand<'a>, target: Type, misfit: Misfit) -> Check<T> {
        let (what, target) = (self.describe(x), self.show(target));
        match misfit {
            Misfit::WrongKind => fail!(self, x, "cannot convert {what} to type {target}"),
            Misfit::Truncated => fail!(self, x, "{what} truncated to {target}"),
            Misfit::Overflows => fail!(self, x, "{what} overflows {target}"),
        }
    }

    /// Records the final type of an expression that was untyped.
    pub(super) fn settle(&mut self, x: Operand<'a>) {
        let node = self.node_mut(x.expr.id);
        // The second value of the comma-ok form has no node of its own.
        if !is_untyped(node.ty) {
            return;
        }
        (node.ty, node.mode) = (x.ty, x.mode);
        match &x.expr.kind {
            ExprKind::Paren(inner) => self.settle(Operand { expr: inner, ..x }),
            _ if x.is_constant() => {}
            ExprKind::Unary(_, operand) => self.settle_part(operand, x.ty),
            ExprKind::Binary(op, left, _) if op.is_shift() => {
                if all_basic(x.ty, Basic::is_integer) {
                    self.settle_part(left, x.ty);
                } else {
                    let ty = self.show(x.ty);
                    report!(self, **left, "invalid operation: shifted operand {left} (type {ty}) must be integer");
                }
            }
            ExprKind::Binary(op, left, right) if !op.is_comparison() => {
                self.settle_part(left, x.ty);
                self.settle_part(right, x.ty);
            }
            _ => {}
        }
    }

    fn settle_part(&mut self, expr: &'a Expr, ty: Type) {
        let node = self.node(expr.id);
        let _ = self.give_type(Operand::new(expr, node.mode, node.ty), ty);
    }

    /// Makes the operand for a computed constant, which must fit its type. `None` stands for an overflow.
    pub(super) fn constant_operand(&mut self, expr: &'a Expr, ty: Type, value: Option<Constant>) -> Check<Operand<'a>> {
        let at = expr.pos;
        let Some(value) = value else { return fail!(self, at, "constant overflow: the value is too large") };
        let value = match represent(&value, ty.basic().unwrap_or(Basic::Invalid)) {
            Ok(rounded) => rounded.unwrap_or(value),
            Err(_) if is_untyped(ty) => return fail!(self, at, "constant overflow: more than {UNTYPED_INT_BITS} bits"),
            Err(_) => return fail!(self, at, "constant {value} overflows {}", self.show(ty)),
        };
        Ok(Operand::new(expr, Mode::Constant(self.add_constant(value)), ty))
    }
}
