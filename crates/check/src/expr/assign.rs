//! Checks that a value can be assigned to a type. `context` completes the words "cannot use x as T value in".

use std::fmt::Display;

use base::Pos;
use smallvec::{SmallVec, smallvec};
use syntax::ast::{Expr, ExprKind};
use types::{Basic, Type};

use super::Operand;
use super::untyped::Misfit;
use crate::Mode;
use crate::checker::{Check, Checker, Reported};
use crate::typing::type_set::{default_type, is_untyped};

impl<'a> Checker<'a> {
    pub(crate) fn assign(&mut self, x: Operand<'a>, target: Type, context: &dyn Display) -> Check<Operand<'a>> {
        if x.ty == target && !x.is_generic() {
            return Ok(x);
        }
        self.complete(target)?;
        self.valid(target, x)?;
        let x = self.infer_func_value(x, Some(target))?;
        let (x, target, cause) = match self.try_give_type(x, target) {
            Ok(typed) => match self.assignable(typed.ty, target) {
                Ok(()) => return Ok(typed),
                Err(cause) => (typed, target, cause),
            },
            Err(Misfit::WrongKind) => (x, target, String::new()),
            Err(misfit) => {
                let target = if target.is_interface() { default_type(x.ty) } else { target };
                (x, target, if misfit == Misfit::Truncated { " (truncated)" } else { " (overflows)" }.into())
            }
        };
        fail!(self, x, "cannot use {} as {} value in {context}{cause}", self.describe(x), self.show(target))
    }

    pub(crate) fn assign_expr(&mut self, expr: &'a Expr, target: Type, context: &dyn Display) -> Check<Operand<'a>> {
        let x = self.value_or_generic(expr)?;
        self.assign(x, target, context)
    }

    /// Prepares a value for a context that takes any type.
    pub(crate) fn with_default_type(&mut self, x: Operand<'a>, context: &dyn Display) -> Check<Operand<'a>> {
        if x.is_nil() {
            return fail!(self, x, "use of untyped nil in {context}");
        }
        if is_untyped(x.ty) { self.assign(x, default_type(x.ty), context) } else { self.infer_func_value(x, None) }
    }

    /// Evaluates the right side of an assignment to `count` variables, giving a result for each.
    pub(crate) fn assigned_values(
        &mut self,
        count: usize,
        exprs: &'a [Expr],
        at: Pos,
    ) -> SmallVec<[Check<Operand<'a>>; 2]> {
        let is_call = matches!(exprs, [only] if matches!(only.unparen().kind, ExprKind::Call(_)));
        if count == exprs.len() && !is_call {
            return exprs.iter().map(|expr| self.value_or_generic(expr)).collect();
        }
        let plural = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let values = match exprs {
            [only] => self.results(only),
            _ => self.values(exprs).map(|values| values.into_iter().map(Ok).collect()),
        };
        match values.as_deref() {
            Ok(values) if values.len() == count => return values.into(),
            Ok(&[Ok(x)]) if count == 2 && matches!(x.mode, Mode::MapIndex | Mode::CommaOk) => {
                return smallvec![Ok(x), Ok(Operand::new(x.expr, Mode::Value, Basic::UntypedBool.ty()))];
            }
            Ok(values) => {
                let source = match &exprs[0].unparen().kind {
                    ExprKind::Call(call) if is_call => format!("{} returns ", call.callee),
                    _ => String::new(),
                };
                let (variables, values) = (plural(count, "variable"), plural(values.len(), "value"));
                report!(self, at, "assignment mismatch: {variables} but {source}{values}");
            }
            Err(_) => {}
        }
        smallvec![Err(Reported); count]
    }

    /// The `have` and `want` lines of a message about a wrong number of values.
    pub(crate) fn have_and_want(&self, have: &[Operand<'a>], want: &[Type], variadic: bool) -> String {
        let summary = |x: &Operand<'_>| match x.ty.basic() {
            Some(Basic::UntypedNil) => "nil".into(),
            Some(Basic::UntypedBool | Basic::UntypedString) => self.show(default_type(x.ty)),
            Some(basic) if basic.is_untyped() => "number".into(),
            _ => self.show(x.ty),
        };
        let have = have.iter().map(summary).collect::<Vec<_>>().join(", ");
        let mut want: Vec<_> = want.iter().map(|&ty| self.show(ty)).collect();
        if let Some(last) = want.last_mut().filter(|_| variadic) {
            *last = last.replacen("[]", "...", 1);
        }
        format!("\n\thave ({have})\n\twant ({})", want.join(", ").replace(Basic::Invalid.name(), "unknown type"))
    }
}
