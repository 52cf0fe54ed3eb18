//! Calls of the functions of package `unsafe`.

use std::fmt::Display;

use syntax::ast::{Expr, ExprKind};
use types::{Basic, Constant, Type};

use super::Operand;
use super::builtin::slice_elem;
use crate::checked::Link;
use crate::checker::{Check, Checker, Progress, Source};
use crate::typing::type_set::common;
use crate::{Builtin, EntityKind, Mode, SelectionKind};

impl<'a> Checker<'a> {
    /// Gives a constant, unless the layout of the operand's type depends on a type parameter.
    pub(super) fn measure(
        &mut self,
        expr: &'a Expr,
        x: Operand<'a>,
        measure: impl Fn(Type) -> u64,
    ) -> Check<Operand<'a>> {
        let ty = Basic::Uintptr.ty();
        match self.shape(x.ty)?.map(measure) {
            None => Ok(Operand::new(expr, Mode::Value, ty)),
            Some(bytes) if i64::try_from(bytes).is_err() => self.bad_argument(x, "is too large"),
            Some(bytes) => self.constant_operand(expr, ty, Some(Constant::int(bytes))),
        }
    }

    /// A function has a size before it has a signature, which may depend on that size. If `arg` names one too early,
    /// this leaves it to be checked later.
    pub(super) fn postpone_func_operand(&mut self, arg: &'a Expr) -> bool {
        let named = |expr: &Expr| Some(*self.entity(self.find(expr.as_ident()?.name)?));
        let is_func = |expr| named(expr).is_some_and(|entity| matches!(entity.kind, EntityKind::Func(_)));
        let postpones = !self.is_settled()
            && match &arg.kind {
                ExprKind::Selector(operand, member) => named(operand)
                    .and_then(|entity| entity.ty.decl())
                    .is_some_and(|decl| self.methods.contains_key(&(decl, member.name))),
                ExprKind::Index(operand, _) => is_func(operand),
                _ => is_func(arg) || self.is_unresolved_copy_of_func(arg),
            };
        if postpones {
            let env = self.env.clone();
            self.when_settled(move |checker| {
                let outer = std::mem::replace(&mut checker.env, env);
                let _ = checker.value(arg);
                checker.env = outer;
            });
        }
        postpones
    }

    /// Whether `arg` names a variable declared as `var x = f`, where `f` is a function, and `x` has no type yet.
    fn is_unresolved_copy_of_func(&self, arg: &Expr) -> bool {
        let copied = || {
            let detail = self.detail(self.find(arg.as_ident()?.name)?);
            let Source::Var { spec, index } = detail.source else { return None };
            let value = spec.values.get(index).filter(|_| spec.ty.is_none() && detail.progress == Progress::Waiting)?;
            self.package_scope.get(&value.unparen().as_ident()?.name)
        };
        copied().is_some_and(|&id| matches!(self.entity(id).kind, EntityKind::Func(_)))
    }

    pub(super) fn offset_of(&mut self, expr: &'a Expr, arg: &'a Expr) -> Check<Operand<'a>> {
        let x = self.value(arg)?;
        let (ExprKind::Selector(_, member), Link::Selects(index)) =
            (&arg.unparen().kind, self.node(arg.unparen().id).link)
        else {
            return fail!(self, x, "invalid argument: {arg} is not a selector expression");
        };
        let selected = self.tables.selections[index as usize].clone();
        if selected.kind != SelectionKind::Field {
            return fail!(self, x, "invalid argument: {arg} is a method value");
        }
        let (base, path) = (selected.receiver.pointee().unwrap_or(selected.receiver), &selected.selection.path);
        let mut holder = base;
        for &index in path {
            let Some(field) = holder.fields().get(index as usize) else {
                return fail!(
                    self,
                    x,
                    "invalid argument: field {} is embedded via a pointer in {}",
                    member.name,
                    self.show(base)
                );
            };
            holder = field.ty;
        }
        self.measure(expr, Operand { ty: base, ..x }, |shape| {
            let step = |(holder, offset): (Type, u64), &index: &u32| {
                (holder.fields()[index as usize].ty, offset.saturating_add(holder.field_offset(index as usize)))
            };
            path.iter().fold((shape, 0), step).1
        })
    }

    /// `Add`, `Slice`, `SliceData`, `String` and `StringData`. Returns the type of the result.
    pub(super) fn pointer_builtin(
        &mut self,
        builtin: Builtin,
        args: &[Operand<'a>],
        context: &dyn Display,
    ) -> Check<Type> {
        let (x, bytes) = (args[0], Basic::Uint8.ty().pointer());
        let (pointer, string) = (Basic::UnsafePointer.ty(), Basic::String.ty());
        let result = match builtin {
            Builtin::Add => self.assign(x, pointer, context).map(|_| pointer),
            Builtin::String => self.assign(x, bytes, context).map(|_| string),
            Builtin::StringData => self.assign(x, string, context).map(|_| bytes),
            Builtin::Slice => common(x.ty, Type::pointee)
                .map_or_else(|| self.bad_argument(x, "is not a pointer"), |elem| Ok(elem.slice())),
            _ => common(x.ty, slice_elem)
                .map_or_else(|| self.bad_argument(x, "is not a slice"), |elem| Ok(elem.pointer())),
        }?;
        if let Some(&len) = args.get(1) {
            self.integer(len, "length", builtin == Builtin::Add)?;
        }
        Ok(result)
    }
}
