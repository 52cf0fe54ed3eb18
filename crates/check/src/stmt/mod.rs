//! Function bodies and statements.

mod assign;
mod labels;
mod range;
mod switch;
mod terminating;

use syntax::ast::{Block, Expr, ExprKind, FuncType, Ident, Stmt, StmtKind, UnaryOp};
use types::{Basic, ChanDir, Type};

use crate::checker::{Body, Check, Checker, invalid};
use crate::typing::type_set::{all_basic, default_type};
use crate::{EntityId, EntityKind, Mode};

/// The function whose body is being checked.
#[derive(Clone, Default)]
pub(crate) struct FuncContext {
    results: &'static [Type],
    named_results: Vec<EntityId>,
    /// The variables that must be used.
    variables: Vec<EntityId>,
    labels: labels::Labels,
}

/// The jumps without a label that may stand at a place.
#[derive(Clone, Copy, Default)]
struct Jumps {
    can_break: bool,
    can_continue: bool,
}

const IN_LOOP: Jumps = Jumps { can_break: true, can_continue: true };

impl<'a> Checker<'a> {
    pub(crate) fn check_bodies(&mut self) {
        while !self.bodies.is_empty() {
            for Body { env, receiver, syntax, ty, block } in std::mem::take(&mut self.bodies) {
                self.env = env;
                self.func_body(receiver, syntax, ty, block);
            }
        }
    }

    /// Declares the receiver, parameters and results in the current block.
    pub(crate) fn define_params(&mut self, receiver: Option<(Ident, Type)>, syntax: &FuncType, ty: Type) {
        let names = syntax
            .params
            .iter()
            .chain(&syntax.results)
            .flat_map(|field| field.names.iter().copied().map(Some).chain(field.names.is_empty().then_some(None)));
        let types = ty.signature().into_iter().flat_map(|signature| signature.params.iter().chain(&signature.results));
        for (name, ty) in receiver.into_iter().chain(names.zip(types).filter_map(|(name, &ty)| Some((name?, ty)))) {
            let id = self.define(name, EntityKind::Local, ty);
            self.bind(id);
        }
    }

    pub(crate) fn func_body(&mut self, receiver: Option<(Ident, Type)>, syntax: &FuncType, ty: Type, body: &'a Block) {
        self.define_params(receiver, syntax, ty);
        let results = ty.signature().map_or(&[][..], |signature| &signature.results);
        let names = syntax.results.iter().flat_map(|field| &field.names);
        let named_results = names.filter_map(|&name| self.defined_by(name)).collect();
        let outer =
            std::mem::replace(&mut self.env.func, FuncContext { results, named_results, ..FuncContext::default() });
        self.stmts(&body.stmts, Jumps::default());
        let func = std::mem::replace(&mut self.env.func, outer);
        self.link_jumps(&func.labels);
        if !results.is_empty() && !self.list_terminates(&body.stmts) {
            report!(self, body.close, "missing return");
        }
        for id in func.variables {
            let variable = *self.entity(id);
            if !self.detail(id).used && !variable.name.is_blank() && variable.ty != invalid() {
                report!(self, variable.pos, "declared and not used: {}", variable.name);
            }
        }
    }

    /// Puts a variable in the innermost block; the function must then use it.
    pub(crate) fn bind_variable(&mut self, id: EntityId) {
        self.bind(id);
        self.env.func.variables.push(id);
    }

    fn stmts(&mut self, stmts: &'a [Stmt], jumps: Jumps) {
        stmts.iter().for_each(|stmt| self.stmt(stmt, jumps));
    }

    fn block(&mut self, block: &'a Block, jumps: Jumps) {
        self.in_block(|checker| checker.stmts(&block.stmts, jumps));
    }

    fn simple_stmt(&mut self, stmt: &'a Option<Stmt>) {
        stmt.iter().for_each(|stmt| self.stmt(stmt, Jumps::default()));
    }

    fn stmt(&mut self, stmt: &'a Stmt, jumps: Jumps) {
        match &stmt.kind {
            StmtKind::Empty => {}
            StmtKind::Decl(decl) => self.local_decl(decl),
            StmtKind::Labeled(label, inner) => {
                self.define_label(*label);
                self.stmt(inner, jumps);
            }
            StmtKind::Block(block) => self.block(block, jumps),
            StmtKind::Expr(expr) => drop(self.expr_stmt(expr, None)),
            StmtKind::Go(call) => drop(self.expr_stmt(call, Some("go"))),
            StmtKind::Defer(call) => drop(self.expr_stmt(call, Some("defer"))),
            StmtKind::Send(channel, value) => {
                let elem = self.value(channel).and_then(|x| self.channel_elem(x, ChanDir::Send));
                if elem.and_then(|elem| self.assign_expr(value, elem, &"send")).is_err() {
                    self.salvage(value);
                }
            }
            StmtKind::IncDec(op, target) => drop(self.inc_dec(*op, target)),
            StmtKind::OpAssign(op, target, value) => drop(self.op_assign(*op, target, value)),
            StmtKind::Assign(targets, values) => self.assignment(targets, values),
            StmtKind::Define(names, values) => self.short_decl(stmt.pos, names, values),
            StmtKind::Return(values) => drop(self.return_stmt(stmt, values)),
            StmtKind::Break(Some(label)) | StmtKind::Continue(Some(label)) | StmtKind::Goto(label) => {
                self.env.func.labels.uses.push(*label);
            }
            StmtKind::Break(None) if !jumps.can_break => {
                report!(self, stmt.pos, "break is not in a loop, switch, or select")
            }
            StmtKind::Continue(None) if !jumps.can_continue => report!(self, stmt.pos, "continue is not in a loop"),
            StmtKind::Break(None) | StmtKind::Continue(None) => {}
            StmtKind::Fallthrough => report!(self, stmt.pos, "fallthrough statement out of place"),
            StmtKind::If(stmt) => self.in_block(|checker| {
                checker.simple_stmt(&stmt.init);
                checker.condition(&stmt.cond, "if");
                checker.block(&stmt.then, jumps);
                stmt.otherwise.iter().for_each(|otherwise| checker.stmt(otherwise, jumps));
            }),
            StmtKind::For(stmt) => self.in_block(|checker| {
                checker.simple_stmt(&stmt.init);
                stmt.cond.iter().for_each(|cond| checker.condition(cond, "for"));
                checker.simple_stmt(&stmt.post);
                checker.block(&stmt.body, IN_LOOP);
            }),
            StmtKind::Range(range) => self.in_block(|checker| {
                checker.range_clause(range);
                checker.block(&range.body, IN_LOOP);
            }),
            StmtKind::Switch(switch) => self.in_block(|checker| checker.switch(switch, jumps)),
            StmtKind::TypeSwitch(switch) => self.in_block(|checker| checker.type_switch(switch, jumps)),
            StmtKind::Select(select) => self.select(select, jumps),
        }
    }

    fn condition(&mut self, expr: &'a Expr, keyword: &str) {
        match self.value(expr) {
            Ok(x) if all_basic(x.ty, Basic::is_boolean) => drop(self.give_type(x, default_type(x.ty))),
            Ok(x) => report!(self, x, "non-boolean condition in {keyword} statement"),
            Err(_) => {}
        }
    }

    /// Checks an expression whose value is dropped, after `go` or `defer` if `keyword` says so.
    fn expr_stmt(&mut self, expr: &'a Expr, keyword: Option<&str>) -> Check<()> {
        let x = self.any_expr(expr)?;
        let problem = match &expr.unparen().kind {
            ExprKind::Unary(UnaryOp::Recv, _) => return Ok(()),
            ExprKind::Call(call) => match self.node(call.callee.id).mode {
                Mode::Type => "requires function call, not conversion",
                Mode::Builtin(builtin) if !builtin.has_effect() => "discards result of",
                _ => return Ok(()),
            },
            _ => "requires function call, not",
        };
        let x = self.single_value(x)?;
        match keyword {
            Some(keyword) => fail!(self, x, "{keyword} {problem} {}", self.describe(x)),
            None => fail!(self, x, "{} is not used", self.describe(x)),
        }
    }

    fn return_stmt(&mut self, stmt: &Stmt, exprs: &'a [Expr]) -> Check<()> {
        let results = self.env.func.results;
        if exprs.is_empty() && self.env.func.named_results.len() == results.len() {
            let is_hidden = |&&id: &&EntityId| self.find(self.entity(id).name).is_some_and(|found| found != id);
            return match self.env.func.named_results.iter().find(is_hidden) {
                Some(&id) => fail!(self, stmt.pos, "result parameter {} not in scope at return", self.entity(id).name),
                None => Ok(()),
            };
        }
        let values = self.values(exprs)?;
        if values.len() != results.len() {
            let (at, problem) = match values.get(results.len()) {
                Some(extra) => (extra.expr.start_pos(), "too many"),
                None => (values.last().map_or(stmt.pos, |last| last.expr.start_pos()), "not enough"),
            };
            return fail!(self, at, "{problem} return values{}", self.have_and_want(&values, results, false));
        }
        values.into_iter().zip(results).for_each(|(x, &ty)| _ = self.assign(x, ty, &"return statement"));
        Ok(())
    }
}
