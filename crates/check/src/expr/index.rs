//! Index and slice expressions.

use syntax::ast::{Expr, Slice};
use types::{Basic, Constant, Kind, Type};

use super::{Generic, Operand};
use crate::Mode;
use crate::checker::{Check, Checker};
use crate::typing::type_set::{all, all_basic, common, core, default_type, is_bytes, is_param};

impl<'a> Checker<'a> {
    pub(super) fn index(&mut self, expr: &'a Expr, operand: &'a Expr, indices: &'a [Expr]) -> Check<Operand<'a>> {
        let x = self.any_expr(operand)?;
        let x = match (x.generic, x.mode) {
            (Generic::Type(id), _) => {
                return Ok(Operand::new(expr, Mode::Type, self.instantiate_type(id, expr, indices)?));
            }
            (Generic::Func(index), _) => return self.index_generic_func(expr, x, index, indices),
            (_, Mode::Type) => {
                return self.valid(x.ty, x).and_then(|_| fail!(self, x, "{operand} is not a generic type"));
            }
            _ => self.single_value(x)?,
        };
        if let Some(extra) = indices.get(1) {
            return fail!(self, extra, "invalid operation: more than one index");
        }
        let entry = |ty: Type| if let Kind::Map(key, elem) = *ty.under() { Some((key, elem)) } else { None };
        if let Some((key, elem)) = common(x.ty, entry) {
            let _ = self.assign_expr(&indices[0], key, &"map index");
            return Ok(Operand::new(expr, Mode::MapIndex, elem));
        }
        let (mut mode, mut len) = (Mode::Variable, self.constant_length(x));
        let elem = common(x.ty, |ty| match *self.through_array_pointer(ty).under() {
            Kind::Basic(basic) if basic.is_string() => {
                mode = Mode::Value;
                Some(Basic::Uint8.ty())
            }
            Kind::Array(elem, count) => {
                if x.mode != Mode::Variable && ty.pointee().is_none() {
                    mode = Mode::Value;
                }
                len = Some(len.map_or(count, |len| len.min(count)));
                Some(elem)
            }
            Kind::Slice(elem) => Some(elem),
            _ => None,
        });
        let Some(elem) = elem else { return fail!(self, x, "invalid operation: cannot index {}", self.describe(x)) };
        self.give_type(x, default_type(x.ty))?;
        let _ = self.index_value(&indices[0], len);
        Ok(Operand::new(expr, mode, elem))
    }

    fn constant_length(&self, x: Operand<'a>) -> Option<u64> {
        self.value_of(x).and_then(Constant::as_bytes).map(|bytes| bytes.len() as u64)
    }

    /// The array that a pointer to an array points at; any other type as it is.
    pub(crate) fn through_array_pointer(&mut self, ty: Type) -> Type {
        ty.pointee()
            .filter(|&base| self.complete(base).is_ok() && matches!(base.under(), Kind::Array(..)))
            .unwrap_or(ty)
    }

    /// Checks an index or size, which must be below `limit` if it is constant. Gives its value in that case.
    pub(super) fn index_value(&mut self, expr: &'a Expr, limit: Option<u64>) -> Check<Option<u64>> {
        let x = self.value(expr)?;
        let x = self.integer(x, "index", false)?;
        match (self.value_of(x).and_then(Constant::to_i128).map(|index| index as u64), limit) {
            (Some(index), Some(limit)) if index >= limit => {
                fail!(self, x, "invalid argument: index {index} out of bounds [0:{limit}]")
            }
            (index, _) => Ok(index),
        }
    }

    /// Checks an operand that may have any integer type, but must fit an `int` if it is constant.
    pub(super) fn integer(&mut self, x: Operand<'a>, what: &str, may_be_negative: bool) -> Check<Operand<'a>> {
        let x = self.give_type(x, Basic::Int.ty())?;
        let problem = match self.value_of(x).and_then(Constant::to_i128) {
            _ if !all_basic(x.ty, Basic::is_integer) => "must be integer",
            Some(value) if value < 0 && !may_be_negative => "must not be negative",
            Some(value) if value > i64::MAX.into() => "overflows int",
            _ => return Ok(x),
        };
        fail!(self, x, "invalid argument: {what} {} {problem}", self.describe(x))
    }

    pub(super) fn slice(&mut self, expr: &'a Expr, slice: &'a Slice) -> Check<Operand<'a>> {
        let x = self.value(&slice.operand)?;
        let x = self.give_type(x, default_type(x.ty))?;
        let is_text = all(x.ty, |ty| ty.is(Basic::is_string) || is_bytes(ty)) && !all(x.ty, is_bytes);
        let sliced = core(x.ty).map(|core| self.through_array_pointer(core));
        let (ty, len) = match sliced.map(Type::under) {
            _ if is_text => match &slice.max {
                Some(max) => return fail!(self, max, "invalid operation: 3-index slice of string"),
                None => (x.ty, self.constant_length(x)),
            },
            Some(Kind::Array(..)) if x.mode != Mode::Variable && sliced == core(x.ty) => {
                return fail!(self, x, "cannot slice unaddressable value {}", self.describe(x));
            }
            Some(&Kind::Array(elem, len)) => (elem.slice(), Some(len)),
            Some(Kind::Slice(_)) => (x.ty, None),
            None if is_param(x.ty) => {
                return fail!(self, x, "cannot slice {}: no common underlying type", self.describe(x));
            }
            _ => return fail!(self, x, "cannot slice {}", self.describe(x)),
        };
        let mut highest = 0;
        for bound in [&slice.low, &slice.high, &slice.max].into_iter().flatten() {
            if let Ok(Some(value)) = self.index_value(bound, len.map(|len| len + 1)) {
                if value < highest {
                    return fail!(self, bound, "invalid slice indices: {value} < {highest}");
                }
                highest = value;
            }
        }
        Ok(Operand::new(expr, Mode::Value, ty))
    }
}
