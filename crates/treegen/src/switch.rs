//! Switches, type switches and selects.

use base::{Name, Pos};
use check::Mode;
use syntax::ast;
use tree::{BinaryOp, Comm, Expr, Label, SelectCase, Stmt, StmtKind, SwitchCase, TypeCase};
use types::{Basic, Kind, Type};

use crate::builder::{Builder, elem, type_set};
use crate::control::known_value;
use crate::expr::default_type;
use crate::variables::Var;

impl Builder<'_> {
    pub(crate) fn switch_stmt(&mut self, stmt: &ast::Switch, name: Option<Name>, pos: Pos) {
        self.optional_stmt(&stmt.init);
        self.breakable(name, stmt.close, |this| {
            if let Some(chosen) = this.constant_choice(stmt) {
                return this.stmts(chosen);
            }
            // A default clause runs after the cases below it have been evaluated.
            let mark = this.variables.mark();
            if stmt.clauses.iter().rev().skip(1).any(|clause| clause.cases.is_empty()) {
                this.variables.begin_repeating();
            }
            let tag = stmt.tag.as_ref().map(|tag| this.expr(tag));
            match tag {
                Some(tag) if this.cases_take_type(stmt, this.type_of(&tag)) => this.value_switch(stmt, tag, pos),
                _ => {
                    let tag = tag.map(|tag| this.save(tag));
                    this.condition_switch(stmt, tag);
                }
            }
            this.variables.end_repeating(mark);
        });
    }

    /// The statements that run, if constants alone decide that.
    fn constant_choice<'s>(&self, stmt: &'s ast::Switch) -> Option<&'s [ast::Stmt]> {
        let tag = stmt.tag.as_ref()?;
        let (value, ty) = (self.checked.constant(tag)?, default_type(self.checked.type_of(tag)));
        if !self.cases_take_type(stmt, ty) || stmt.clauses.iter().any(falls_through) {
            return None;
        }
        for clause in &stmt.clauses {
            for case in &clause.cases {
                if self.checked.constant(case)? == value {
                    return Some(&clause.body);
                }
            }
        }
        Some(stmt.clauses.iter().find(|clause| clause.cases.is_empty()).map_or(&[], |clause| &clause.body))
    }

    /// Whether every comparison is made in the tag's type.
    fn cases_take_type(&self, stmt: &ast::Switch, tag: Type) -> bool {
        let only_nil = type_set(tag).any(|ty| matches!(ty.kind(), Kind::Slice(_) | Kind::Map(..) | Kind::Func(_)));
        let mut types = stmt.clauses.iter().flat_map(|clause| &clause.cases).map(|case| self.checked.type_of(case));
        !only_nil && types.all(|ty| default_type(ty) == tag || tag.is_interface() && !ty.is_interface())
    }

    /// `entry` is the label that the previous clause falls through to; it becomes that of the next.
    fn clause_body(&mut self, clause: &ast::CaseClause, entry: &mut Option<Label>) -> Vec<Stmt> {
        self.collect(|this| {
            if let Some(label) = entry.take() {
                this.emit(clause.colon, StmtKind::Label(label));
            }
            *entry = falls_through(clause).then(|| this.new_label());
            let outer = this.fallthrough.len();
            this.fallthrough.extend(*entry);
            this.stmts(&clause.body);
            this.fallthrough.truncate(outer);
        })
    }

    fn value_switch(&mut self, stmt: &ast::Switch, tag: Expr, pos: Pos) {
        let (mut cases, mut default, mut entry) = (Vec::new(), Vec::new(), None);
        for clause in &stmt.clauses {
            let values = Vec::from_iter(clause.cases.iter().map(|case| self.expr_as(case, self.type_of(&tag))));
            let body = self.clause_body(clause, &mut entry);
            if values.is_empty() { default = body } else { cases.push(SwitchCase { values, body }) }
        }
        self.emit(pos, StmtKind::Switch { tag, cases, default });
    }

    /// Tests the clauses one after another. They do not nest, since a switch may have thousands.
    fn condition_switch(&mut self, stmt: &ast::Switch, tag: Option<Var>) {
        let (mut default, mut entry) = (Vec::new(), None);
        for clause in &stmt.clauses {
            let conditions = Vec::from_iter(clause.cases.iter().map(|case| self.case_condition(case, tag)));
            let Some(cond) = conditions.into_iter().reduce(|left, right| self.test(BinaryOp::LogicalOr, left, right))
            else {
                default = self.clause_body(clause, &mut entry);
                continue;
            };
            if known_value(&cond) == Some(false) && entry.is_none() {
                self.effects_of_condition(cond);
                continue;
            }
            let mut then = self.clause_body(clause, &mut entry);
            if !matches!(then.last().map(|last| &last.kind), Some(StmtKind::Goto(_) | StmtKind::Return(_))) {
                then.extend(self.collect(|this| this.break_stmt(None, clause.colon)));
            }
            self.emit(clause.pos, StmtKind::If { cond, then, otherwise: Vec::new() });
        }
        self.frame().stmts.extend(default);
    }

    fn case_condition(&mut self, case: &ast::Expr, tag: Option<Var>) -> Expr {
        let value = self.expr(case);
        let tag = match tag {
            Some(tag) => self.read(tag, case.pos),
            None if self.type_of(&value).is_interface() => {
                self.constant(&types::Constant::Bool(true), Basic::Bool.ty(), case.pos)
            }
            None => return self.convert(value, Basic::Bool.ty()),
        };
        let (tag, value) = self.comparable_pair(tag, value);
        self.test(BinaryOp::Eq, tag, value)
    }

    pub(crate) fn type_switch(&mut self, stmt: &ast::TypeSwitch, name: Option<Name>, pos: Pos) {
        self.optional_stmt(&stmt.init);
        let operand = self.expr(&stmt.operand);
        self.breakable(name, stmt.close, |this| {
            let (mut cases, mut default) = (Vec::new(), None);
            for clause in &stmt.clauses {
                let types = Vec::from_iter(clause.cases.iter().map(|case| {
                    (this.checked.mode(case) != Mode::Nil).then(|| this.types.add(this.checked.type_of(case)))
                }));
                let binding = stmt.binding.map(|_| {
                    let var = this.new_var(clause.id);
                    this.local(var)
                });
                let case =
                    TypeCase { pos: clause.pos, types, binding, body: this.collect(|this| this.stmts(&clause.body)) };
                if case.types.is_empty() { default = Some(case) } else { cases.push(case) }
            }
            this.emit(pos, StmtKind::TypeSwitch { operand, cases, default });
        });
    }

    pub(crate) fn select_stmt(&mut self, stmt: &ast::Select, name: Option<Name>, pos: Pos) {
        // A clause runs after the operands of those below it have been evaluated.
        let mark = self.variables.mark();
        self.variables.begin_repeating();
        self.breakable(name, stmt.close, |this| {
            let (mut cases, mut default) = (Vec::new(), None);
            for clause in &stmt.clauses {
                let mut head = None;
                let body = this.collect(|this| {
                    head = clause.comm.as_ref().map(|comm| this.communication(comm));
                    this.stmts(&clause.body);
                });
                match head {
                    Some((channel, comm)) => cases.push(SelectCase { pos: clause.pos, channel, comm, body }),
                    None => default = Some(body),
                }
            }
            this.emit(pos, StmtKind::Select { cases, default });
        });
        self.variables.end_repeating(mark);
    }

    /// Gives the channel and what is done with it, and emits the assignment of what is received.
    fn communication(&mut self, stmt: &ast::Stmt) -> (Expr, Comm) {
        let receive = match &stmt.kind {
            ast::StmtKind::Send(channel, value) => {
                let (channel, value) = self.send_operands(channel, value);
                return (channel, Comm::Send(value));
            }
            ast::StmtKind::Expr(receive) => receive,
            ast::StmtKind::Assign(_, values) | ast::StmtKind::Define(_, values) => &values[0],
            _ => unreachable!("the checker accepts only sends and receives here"),
        };
        let ast::ExprKind::Unary(_, channel) = &receive.unparen().kind else { unreachable!("it is a receive") };
        let channel = self.expr(channel);
        let vars: Vec<_> = match &stmt.kind {
            ast::StmtKind::Define(names, _) => {
                names.iter().map(|name| (!name.name.is_blank()).then(|| self.new_var(name.id))).collect()
            }
            ast::StmtKind::Assign(targets, _) => {
                let types = [elem(self.type_of(&channel)), Basic::Bool.ty()];
                let vars = Vec::from_iter(types[..targets.len()].iter().map(|&ty| self.temp(ty, stmt.pos)));
                let places = targets.iter().map(|target| self.place(target)).collect();
                let values = vars.iter().map(|&var| self.read(var, stmt.pos)).collect();
                self.assign(places, values, stmt.pos);
                vars.into_iter().map(Some).collect()
            }
            _ => Vec::new(),
        };
        let [value, ok] = [0, 1].map(|index| Some(self.local((*vars.get(index)?)?)));
        (channel, Comm::Receive { value, ok })
    }
}

fn falls_through(clause: &ast::CaseClause) -> bool {
    let mut last = clause.body.last();
    while let Some(ast::StmtKind::Labeled(_, inner)) = last.map(|stmt| &stmt.kind) {
        last = Some(inner);
    }
    last.is_some_and(|stmt| matches!(stmt.kind, ast::StmtKind::Fallthrough))
}
