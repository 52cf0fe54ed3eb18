//! Assignment statements and short variable declarations.

use base::Pos;
use smallvec::SmallVec;
use syntax::ast::{BinaryOp, Expr, ExprKind, Ident};
use types::Type;

use crate::checked::Link;
use crate::checker::{Check, Checker, invalid};
use crate::expr::Operand;
use crate::typing::repeated;
use crate::typing::type_set::{all_basic, is_numeric};
use crate::{EntityKind, Mode};

impl<'a> Checker<'a> {
    /// The type of the left side of an assignment; none for `_`.
    pub(super) fn target(&mut self, expr: &'a Expr) -> Check<Option<Type>> {
        if expr.is_blank() {
            return Ok(None);
        }
        // Assigning to a variable does not use it.
        let unused =
            expr.unparen().as_ident().and_then(|ident| self.find(ident.name)).filter(|&id| !self.detail(id).used);
        let x = self.value(expr)?;
        unused.into_iter().for_each(|id| self.detail_mut(id).used = false);
        self.writable(x).map(Some)
    }

    fn writable(&mut self, x: Operand<'a>) -> Check<Type> {
        match &x.expr.unparen().kind {
            _ if matches!(x.mode, Mode::Variable | Mode::MapIndex) => Ok(x.ty),
            ExprKind::Selector(holder, _) if self.node(holder.id).mode == Mode::MapIndex => {
                fail!(self, x, "cannot assign to struct field {} in map", x.expr)
            }
            _ => fail!(self, x, "cannot assign to {} (neither addressable nor a map index expression)", x.expr),
        }
    }

    pub(super) fn assignment(&mut self, targets: &'a [Expr], values: &'a [Expr]) {
        let types: SmallVec<[_; 2]> = targets.iter().map(|target| self.target(target)).collect();
        let values = self.assigned_values(targets.len(), values, targets[0].start_pos());
        for ((target, ty), x) in targets.iter().zip(types).zip(values) {
            let assigned = x.and_then(|x| match ty? {
                Some(ty) => self.assign(x, ty, &"assignment"),
                None => self.with_default_type(x, &"assignment to _ identifier"),
            });
            if let (Err(_), Link::Uses(id)) = (assigned, self.node(target.unparen().id).link) {
                self.detail_mut(id).used = true;
            }
        }
    }

    pub(super) fn op_assign(&mut self, op: BinaryOp, target: &'a Expr, value: &'a Expr) -> Check<()> {
        let (x, y) = (self.value(target), self.value(value));
        let result = self.operate(target, op, x?, y?, &format_args!("{target} {op}= {value}"))?;
        let ty = self.writable(x?)?;
        self.assign(result, ty, &"assignment operation").map(drop)
    }

    pub(super) fn inc_dec(&mut self, op: BinaryOp, target: &'a Expr) -> Check<()> {
        let x = self.value(target)?;
        if !all_basic(x.ty, is_numeric) {
            return fail!(self, x, "invalid operation: {target}{op}{op} (non-numeric type {})", self.show(x.ty));
        }
        self.writable(x).map(drop)
    }

    pub(super) fn short_decl(&mut self, pos: Pos, names: &[Ident], values: &'a [Expr]) {
        let values = self.assigned_values(names.len(), values, names[0].pos);
        let repeats = repeated(names.iter().copied());
        let mut declares = false;
        for (&name, x) in names.iter().zip(values) {
            if repeats.iter().any(|repeat| repeat.id == name.id) {
                report!(self, name, "{} repeated on left side of :=", name.name);
            } else if let Some(id) = self.env.scopes.lookup_in_block(name.name) {
                let old = *self.entity(id);
                let node = self.node_mut(name.id);
                (node.ty, node.link) = (old.ty, Link::Uses(id));
                if !matches!(old.kind, EntityKind::Local) {
                    report!(
                        self,
                        name,
                        "cannot assign to {} (neither addressable nor a map index expression)",
                        old.name
                    );
                } else if x.and_then(|x| self.assign(x, old.ty, &"assignment")).is_err() {
                    self.detail_mut(id).used = true;
                }
            } else {
                let ty = x.and_then(|x| self.with_default_type(x, &"assignment")).map_or(invalid(), |x| x.ty);
                let id = self.define(name, EntityKind::Local, ty);
                self.bind_variable(id);
                declares |= !name.name.is_blank();
            }
        }
        if !declares && repeats.is_empty() {
            report!(self, pos, "no new variables on left side of :=");
        }
    }
}
