//! Unary and binary operators.

use std::fmt::Display;

use syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use types::{Basic, ChanDir, Constant, Kind, Type};

use super::untyped::Misfit;
use super::{Operand, fold};
use crate::Mode;
use crate::checker::{Check, Checker, Reported};
use crate::typing::type_set::{
    all_basic, common, core_kind, default_type, has_nil, is_empty, is_numeric, is_ordered, is_param, is_untyped,
};

/// The largest count of a constant shift: enough to reach the smallest `float64`.
const MAX_CONSTANT_SHIFT: i128 = 1074;

impl<'a> Checker<'a> {
    pub(super) fn unary(&mut self, expr: &'a Expr, op: UnaryOp, operand: &'a Expr) -> Check<Operand<'a>> {
        if op == UnaryOp::Deref {
            return self.deref(expr, operand);
        }
        let x = self.value(operand)?;
        let defined = match op {
            UnaryOp::Addr if x.mode == Mode::Variable || matches!(operand.unparen().kind, ExprKind::Composite(_)) => {
                return Ok(Operand::new(expr, Mode::Value, x.ty.pointer()));
            }
            UnaryOp::Addr => return fail!(self, x, "invalid operation: cannot take address of {}", self.describe(x)),
            UnaryOp::Recv => {
                self.effects += 1;
                return Ok(Operand::new(expr, Mode::CommaOk, self.channel_elem(x, ChanDir::Recv)?));
            }
            UnaryOp::Tilde => {
                return fail!(
                    self,
                    expr,
                    "cannot use ~ outside of interface or type constraint (use ^ for bitwise complement)"
                );
            }
            UnaryOp::Not => all_basic(x.ty, Basic::is_boolean),
            UnaryOp::Complement => all_basic(x.ty, Basic::is_integer),
            UnaryOp::Plus | UnaryOp::Neg | UnaryOp::Deref => all_basic(x.ty, is_numeric),
        };
        if !defined {
            return fail!(self, x, "invalid operation: operator {op} not defined on {}", self.describe(x));
        }
        match self.value_of(x) {
            Some(value) => self.constant_operand(expr, x.ty, fold::unary(op, value, x.ty)),
            None => Ok(Operand::new(expr, Mode::Value, x.ty)),
        }
    }

    fn deref(&mut self, expr: &'a Expr, operand: &'a Expr) -> Check<Operand<'a>> {
        let x = self.value_or_type(operand)?;
        if x.mode == Mode::Type {
            self.check_var_type(operand, x.ty);
            return Ok(Operand::new(expr, Mode::Type, x.ty.pointer()));
        }
        match common(x.ty, Type::pointee) {
            Some(elem) => Ok(Operand::new(expr, Mode::Variable, elem)),
            None => fail!(self, x, "invalid operation: cannot indirect {}", self.describe(x)),
        }
    }

    /// The element type of a channel that is used in the direction `used`.
    pub(crate) fn channel_elem(&mut self, x: Operand<'a>, used: ChanDir) -> Check<Type> {
        let (verb, opposite) = if used == ChanDir::Recv { ("receive from", "send") } else { ("send to", "receive") };
        match core_kind(x.ty) {
            Some(&Kind::Chan(dir, elem)) if dir == ChanDir::Both || dir == used => Ok(elem),
            Some(Kind::Chan(..)) => {
                fail!(self, x, "invalid operation: cannot {verb} {opposite}-only channel {}", self.describe(x))
            }
            _ => fail!(self, x, "invalid operation: cannot {verb} non-channel {}", self.describe(x)),
        }
    }

    pub(super) fn binary(
        &mut self,
        expr: &'a Expr,
        op: BinaryOp,
        left: &'a Expr,
        right: &'a Expr,
    ) -> Check<Operand<'a>> {
        if op == BinaryOp::Add && matches!(left.kind, ExprKind::Binary(BinaryOp::Add, ..)) {
            return self.sum(expr);
        }
        let (x, y) = (self.value(left), self.value(right));
        self.operate(expr, op, x?, y?, expr)
    }

    /// Evaluates `a + b + c + ...`. A run of constant strings is joined once, not copied again at every `+`.
    fn sum(&mut self, expr: &'a Expr) -> Check<Operand<'a>> {
        let (mut first, mut steps) = (expr, Vec::new());
        while let ExprKind::Binary(BinaryOp::Add, left, right) = &first.kind {
            self.visited[first.id.index()] = true;
            steps.push((first, &**right));
            first = left;
        }
        let mut total = self.value(first);
        // What belongs after the value of `total`, which has not been recorded while this has anything.
        let mut tail = Vec::new();
        while let Some((node, right)) = steps.pop() {
            let y = self.value(right);
            let (Ok(mut x), Ok(y)) = (total, y) else {
                total = Err(Reported);
                continue;
            };
            let text = |x| self.value_of(x).and_then(Constant::as_bytes);
            if let (Some(_), Some(more)) = (text(x), text(y))
                && (x.ty == y.ty || is_untyped(y.ty))
                && !steps.is_empty()
                && !more.is_empty()
                && tail.len() + more.len() <= fold::MAX_STRING_LEN
            {
                tail.extend_from_slice(more);
                total = Ok(Operand { expr: node, ..x });
                continue;
            }
            if let Some(head) = text(x).filter(|_| !tail.is_empty()) {
                let joined = Constant::String([head, &std::mem::take(&mut tail)].concat().into());
                x.mode = Mode::Constant(self.add_constant(joined));
                let _ = self.record(x.expr, Ok(x));
            }
            total = self.operate(node, BinaryOp::Add, x, y, node).and_then(|sum| self.record(node, Ok(sum)));
        }
        total
    }

    /// Applies an operator. The result is attributed to `expr`, and messages call the operation `text`.
    pub(crate) fn operate(
        &mut self,
        expr: &'a Expr,
        op: BinaryOp,
        x: Operand<'a>,
        y: Operand<'a>,
        text: &dyn Display,
    ) -> Check<Operand<'a>> {
        if op.is_shift() {
            return self.shift(expr, op, x, y);
        }
        if !op.is_comparison() && x.ty.is_interface() != y.ty.is_interface() {
            return self.mismatched(x, y, text);
        }
        let (x, y) = self.match_operands(x, y, text)?;
        if op.is_comparison() {
            return self.comparison(expr, op, x, y, text);
        }
        if x.ty != y.ty {
            return self.mismatched(x, y, text);
        }
        let defined = all_basic(x.ty, |basic| match op {
            BinaryOp::OrOr | BinaryOp::AndAnd => basic.is_boolean(),
            BinaryOp::Add => is_numeric(basic) || basic.is_string(),
            BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div => is_numeric(basic),
            _ => basic.is_integer(),
        });
        if !defined {
            return fail!(self, x, "invalid operation: operator {op} not defined on {}", self.describe(x));
        }
        if matches!(op, BinaryOp::Div | BinaryOp::Rem)
            && self.value_of(y).is_some_and(Constant::is_zero)
            && (x.is_constant() || all_basic(x.ty, Basic::is_integer))
        {
            return fail!(self, y, "invalid operation: division by zero");
        }
        match self.value_of(x).zip(self.value_of(y)) {
            Some((a, b)) => self.constant_operand(expr, x.ty, fold::binary(op, a, b, x.ty)),
            None => Ok(Operand::new(expr, Mode::Value, x.ty)),
        }
    }

    fn mismatched<T>(&mut self, x: Operand<'a>, y: Operand<'a>, text: &dyn Display) -> Check<T> {
        fail!(
            self,
            x,
            "invalid operation: {text} (mismatched types {} and {})",
            self.show_type_of(x),
            self.show_type_of(y)
        )
    }

    /// Gives an untyped operand the type of the other.
    pub(super) fn match_operands(
        &mut self,
        x: Operand<'a>,
        y: Operand<'a>,
        text: &dyn Display,
    ) -> Check<(Operand<'a>, Operand<'a>)> {
        let mut convert = |operand, target| match self.try_give_type(operand, target) {
            Ok(converted) => Ok(converted),
            Err(Misfit::WrongKind) => self.mismatched(x, y, text),
            Err(misfit) => self.report_misfit(operand, target, misfit),
        };
        let x = convert(x, y.ty)?;
        Ok((x, convert(y, x.ty)?))
    }

    fn comparison(
        &mut self,
        expr: &'a Expr,
        op: BinaryOp,
        x: Operand<'a>,
        y: Operand<'a>,
        text: &dyn Display,
    ) -> Check<Operand<'a>> {
        if self.assignable(x.ty, y.ty).is_err() && self.assignable(y.ty, x.ty).is_err() {
            return self.mismatched(x, y, text);
        }
        for side in [x, y] {
            let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
            let cause = match side.ty.under() {
                _ if x.is_nil() && y.is_nil() => format!("operator {op} not defined on nil"),
                _ if !is_equality && all_basic(side.ty, is_ordered) => continue,
                _ if !is_equality && is_param(side.ty) => {
                    format!("type parameter {} is not comparable with {op}", self.show(side.ty))
                }
                _ if !is_equality => format!("operator {op} not defined on {}", self.describe(side)),
                _ if (x.is_nil() || y.is_nil()) && has_nil(side.ty) => continue,
                Kind::Param(_) if is_empty(side.ty) => "empty type set".into(),
                Kind::Slice(_) => "slice can only be compared to nil".into(),
                Kind::Map(..) => "map can only be compared to nil".into(),
                Kind::Func(_) => "func can only be compared to nil".into(),
                _ => match self.comparable(side.ty, false) {
                    Ok(()) => continue,
                    Err(cause) => cause,
                },
            };
            return fail!(self, side, "invalid operation: {text} ({cause})");
        }
        let ty = Basic::UntypedBool.ty();
        if let Some((a, b)) = self.value_of(x).zip(self.value_of(y)) {
            return self.constant_operand(expr, ty, fold::binary(op, a, b, x.ty));
        }
        self.give_type(x, default_type(x.ty))?;
        self.give_type(y, default_type(y.ty))?;
        Ok(Operand::new(expr, Mode::Value, ty))
    }

    fn shift(&mut self, expr: &'a Expr, op: BinaryOp, x: Operand<'a>, y: Operand<'a>) -> Check<Operand<'a>> {
        let is_whole =
            |x: Operand<'_>| is_untyped(x.ty) && self.value_of(x).is_some_and(|value| value.as_int().is_some());
        if !all_basic(x.ty, Basic::is_integer) && !is_whole(x) {
            return fail!(self, x, "invalid operation: shifted operand {} must be integer", self.describe(x));
        }
        if self.value_of(y).and_then(Constant::as_int).is_some_and(|count| *count < 0.into()) {
            return fail!(self, y, "invalid operation: negative shift count {}", self.describe(y));
        }
        let y = self.give_type(y, Basic::Uint.ty())?;
        // gc takes a whole constant of any numeric type.
        if !all_basic(y.ty, Basic::is_integer) && self.value_of(y).and_then(Constant::as_int).is_none() {
            return fail!(self, y, "invalid operation: shift count {} must be integer", self.describe(y));
        }
        if !y.is_constant() && !all_basic(y.ty, Basic::is_unsigned) {
            self.require_version(13, y, format_args!("signed shift count {}", y.expr));
        }
        let Some((value, count)) = self.value_of(x).zip(self.value_of(y)) else {
            return Ok(Operand::new(expr, Mode::Value, x.ty));
        };
        if count.to_i128().is_none_or(|count| count > MAX_CONSTANT_SHIFT) {
            return fail!(self, y, "invalid operation: invalid shift count {}", self.describe(y));
        }
        let ty = if x.ty.is(Basic::is_integer) { x.ty } else { Basic::UntypedInt.ty() };
        self.constant_operand(expr, ty, fold::binary(op, value, count, ty))
    }
}
