//! Simple statements, declarations and assignments.

use base::{Name, Pos};
use syntax::ast;
use tree::{Const, Expr, ExprKind, StmtKind};
use types::{Basic, Kind};

use crate::builder::{Builder, elem, tuple};
use crate::control::Exit;
use crate::expr::binary_op;
use crate::func::Purpose;

/// The target of an assignment; None for `_`.
pub(crate) type Place = Option<Expr>;

impl Builder<'_> {
    /// `label` is the one written before the statement.
    pub(crate) fn stmt(&mut self, stmt: &ast::Stmt, label: Option<Name>) {
        let pos = stmt.pos;
        let scope = self.begin_stmt(pos);
        match &stmt.kind {
            ast::StmtKind::Decl(ast::Decl::Var(specs)) => {
                specs.iter().for_each(|spec| self.define(&spec.names, &spec.values, spec.names[0].pos));
            }
            ast::StmtKind::Empty | ast::StmtKind::Decl(_) => {}
            ast::StmtKind::Labeled(name, inner) => self.labeled(name.name, inner, pos),
            ast::StmtKind::Block(block) => self.stmts(&block.stmts),
            ast::StmtKind::Expr(expr) => {
                let value = self.expr(expr);
                self.emit(pos, StmtKind::Expr(value));
            }
            ast::StmtKind::Send(channel, value) => {
                let (channel, value) = self.send_operands(channel, value);
                self.emit(pos, StmtKind::Send(channel, value));
            }
            ast::StmtKind::IncDec(op, target) => {
                let target = self.expr(target);
                let one = Expr { ty: target.ty, pos, kind: ExprKind::Const(Const::Int(1)) };
                self.note_assigned(&target);
                self.emit(pos, StmtKind::AssignOp(binary_op(*op), target, one));
            }
            ast::StmtKind::OpAssign(op, target, value) => {
                let target = self.expr(target);
                let value = if op.is_shift() { self.expr(value) } else { self.expr_as(value, self.type_of(&target)) };
                self.note_assigned(&target);
                self.emit(pos, StmtKind::AssignOp(binary_op(*op), target, value));
            }
            ast::StmtKind::Assign(targets, values) => {
                let places = targets.iter().map(|target| self.place(target)).collect();
                let values = values.iter().map(|value| self.expr(value)).collect();
                self.assign(places, values, pos);
            }
            ast::StmtKind::Define(names, values) => self.define(names, values, pos),
            ast::StmtKind::Go(call) => {
                let func = self.postponed_call(call, Purpose::Go, pos);
                self.emit(pos, StmtKind::Go(func));
            }
            ast::StmtKind::Defer(call) => {
                let func = self.postponed_call(call, Purpose::Defer, pos);
                let frame = self.defer_frame(pos);
                self.emit(pos, StmtKind::Defer { func, frame });
            }
            ast::StmtKind::Return(values) => self.return_stmt(values, pos),
            ast::StmtKind::Break(name) => self.break_stmt(name.map(|name| name.name), pos),
            ast::StmtKind::Continue(name) => self.continue_stmt(name.map(|name| name.name), pos),
            ast::StmtKind::Goto(name) => self.leave(Exit::Jump(self.source_label(name.name)), pos),
            ast::StmtKind::Fallthrough => {
                let next = *self.fallthrough.last().expect("the checker allows fallthrough only in a clause");
                self.emit(pos, StmtKind::Goto(next));
            }
            ast::StmtKind::If(stmt) => self.if_stmt(stmt, pos),
            ast::StmtKind::For(stmt) => self.for_stmt(stmt, label, pos),
            ast::StmtKind::Range(stmt) => self.range_stmt(stmt, label, pos),
            ast::StmtKind::Switch(stmt) => self.switch_stmt(stmt, label, pos),
            ast::StmtKind::TypeSwitch(stmt) => self.type_switch(stmt, label, pos),
            ast::StmtKind::Select(stmt) => self.select_stmt(stmt, label, pos),
        }
        if !matches!(stmt.kind, ast::StmtKind::Decl(_) | ast::StmtKind::Define(..) | ast::StmtKind::Labeled(..)) {
            self.frame().scopes.close(scope);
        }
    }

    pub(crate) fn optional_stmt(&mut self, stmt: &Option<ast::Stmt>) {
        if let Some(stmt) = stmt {
            self.stmt(stmt, None);
        }
    }

    pub(crate) fn send_operands(&mut self, channel: &ast::Expr, value: &ast::Expr) -> (Expr, Expr) {
        let channel = self.expr(channel);
        let value = self.expr_as(value, elem(self.type_of(&channel)));
        (channel, value)
    }

    pub(crate) fn place(&mut self, target: &ast::Expr) -> Place {
        (!target.is_blank()).then(|| self.expr(target))
    }

    /// `var` or `:=`.
    fn define(&mut self, names: &[ast::Ident], values: &[ast::Expr], pos: Pos) {
        if let ([name], [value]) = (names, values) {
            let value = self.expr(value);
            let var = self.new_var(name.id);
            let target = self.read(var, pos);
            let value = self.convert(value, self.type_of(&target));
            return self.declare(var, Some(value), pos);
        }
        let values = Vec::from_iter(values.iter().map(|value| self.expr(value)));
        let places = names.iter().map(|name| {
            if name.name.is_blank() {
                return None;
            }
            if self.checked.is_definition(name.id) {
                let var = self.new_var(name.id);
                self.declare(var, None, name.pos);
            }
            Some(self.read(self.var_of(self.checked.entity_at(name.id)?), name.pos))
        });
        let places = places.collect();
        if !values.is_empty() {
            self.assign(places, values, pos);
        }
    }

    /// There is a value for each place, or one call or comma-ok expression for all.
    pub(crate) fn assign(&mut self, places: Vec<Place>, mut values: Vec<Expr>, pos: Pos) {
        places.iter().flatten().for_each(|place| self.note_assigned(place));
        if places.len() == values.len() {
            let pairs = places.into_iter().zip(values).map(|(place, value)| match place {
                Some(place) => {
                    let value = self.convert(value, self.type_of(&place));
                    (place, value)
                }
                None => (Expr { ty: value.ty, pos, kind: ExprKind::Blank }, value),
            });
            let (targets, values) = pairs.unzip();
            return self.emit(pos, StmtKind::Assign(targets, values));
        }
        let mut value = values.remove(0);
        let types = match self.type_of(&value).kind() {
            Kind::Tuple(types) => types.clone(),
            _ => {
                let types = vec![self.type_of(&value), Basic::Bool.ty()];
                value = self.node(tuple(types.clone()), value.pos, ExprKind::CommaOk(value.into()));
                types
            }
        };
        let targets = places
            .into_iter()
            .zip(types)
            .map(|(place, ty)| place.unwrap_or_else(|| self.node(ty, pos, ExprKind::Blank)));
        let targets = targets.collect();
        self.emit(pos, StmtKind::AssignTuple(targets, value));
    }

    /// Evaluates the expression for its effects.
    pub(crate) fn discard(&mut self, value: Expr) {
        let pos = value.pos;
        self.assign(vec![None], vec![value], pos);
    }

    fn return_stmt(&mut self, values: &[ast::Expr], pos: Pos) {
        let depth = self.source_func_depth();
        let values = self.values(values);
        if values.is_empty() {
            return self.leave(Exit::Return, pos);
        }
        let results = self.frames[depth].results.clone();
        let results = Vec::from_iter(results.into_iter().map(|result| self.read(result, pos)));
        if depth + 1 == self.frames.len() {
            let values =
                values.into_iter().zip(&results).map(|(value, result)| self.convert(value, self.type_of(result)));
            let values = values.collect();
            return self.emit(pos, StmtKind::Return(values));
        }
        self.assign(results.into_iter().map(Some).collect(), values, pos);
        self.leave(Exit::Return, pos);
    }
}
