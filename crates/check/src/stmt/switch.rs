//! Switch, type switch and select statements.

use base::{HashMap, Pos};
use syntax::ast::{BinaryOp, CaseClause, Expr, ExprKind, Select, Stmt, StmtKind, Switch, TypeSwitch, UnaryOp};
use types::{Basic, Constant, Type};

use super::Jumps;
use crate::checked::Link;
use crate::checker::{Check, Checker, invalid};
use crate::expr::Operand;
use crate::typing::type_set::{default_type, has_nil};
use crate::{EntityKind, Mode};

impl<'a> Checker<'a> {
    fn check_defaults(&mut self, defaults: impl Iterator<Item = Pos>, keyword: &str) {
        defaults.skip(1).for_each(|pos| report!(self, pos, "multiple defaults in {keyword}"));
    }

    fn check_case_defaults(&mut self, clauses: &[CaseClause]) {
        self.check_defaults(clauses.iter().filter(|clause| clause.cases.is_empty()).map(|clause| clause.pos), "switch");
    }

    /// Checks the body of a case. `no_fallthrough` says why it may not end in `fallthrough`.
    fn case_body(&mut self, body: &'a [Stmt], jumps: Jumps, no_fallthrough: Option<&str>) {
        let jumps = Jumps { can_break: true, ..jumps };
        match body.split_last().map(|(last, rest)| (last.unlabeled(), last, rest)) {
            Some((Stmt { pos, kind: StmtKind::Fallthrough }, last, rest)) => {
                last.labels().for_each(|(label, _)| self.define_label(label));
                self.stmts(rest, jumps);
                no_fallthrough.into_iter().for_each(|why| report!(self, pos, "cannot fallthrough {why}"));
            }
            _ => self.stmts(body, jumps),
        }
    }

    pub(super) fn switch(&mut self, switch: &'a Switch, jumps: Jumps) {
        self.simple_stmt(&switch.init);
        self.check_case_defaults(&switch.clauses);
        let tag = switch.tag.as_ref().map(|tag| self.switch_tag(tag)).transpose();
        let mut seen = HashMap::default();
        for (index, clause) in switch.clauses.iter().enumerate() {
            for case in &clause.cases {
                let _ = self.value(case).and_then(|x| self.case_value(x, tag?, &mut seen));
            }
            let is_last = index + 1 == switch.clauses.len();
            self.in_block(|checker| checker.case_body(&clause.body, jumps, is_last.then_some("final case in switch")));
        }
    }

    fn switch_tag(&mut self, expr: &'a Expr) -> Check<Operand<'a>> {
        let x = self.value(expr)?;
        let x = self.with_default_type(x, &"switch expression")?;
        if !has_nil(x.ty) && self.comparable(x.ty, false).is_err() {
            return fail!(self, x, "cannot switch on {}", self.describe(x));
        }
        Ok(x)
    }

    fn case_value(
        &mut self,
        x: Operand<'a>,
        tag: Option<Operand<'a>>,
        seen: &mut HashMap<(Type, Constant), Pos>,
    ) -> Check<()> {
        let case = x.expr;
        let ty = tag.map_or(Basic::Bool.ty(), |tag| tag.ty);
        let subject = Operand::new(tag.map_or(case, |tag| tag.expr), Mode::Value, ty);
        let text = std::fmt::from_fn(|f| match tag {
            Some(tag) => write!(f, "case {case} in switch on {}", tag.expr),
            None => write!(f, "case {case} in switch"),
        });
        let outer = self.error_pos.replace(case.start_pos());
        let compared = self.operate(case, BinaryOp::Eq, x, subject, &text);
        self.error_pos = outer;
        compared?;
        let node = self.node(case.id);
        if let Mode::Constant(id) = node.mode
            && (self.constant(id).is_real() || self.constant(id).as_bytes().is_some())
            && !node.ty.is(Basic::is_complex)
            && let Some(previous) = seen.insert((default_type(node.ty), self.constant(id).clone()), case.start_pos())
        {
            return fail!(
                self,
                case,
                "duplicate case {case} in expression switch{}",
                self.note(previous, "previous case")
            );
        }
        Ok(())
    }

    pub(super) fn type_switch(&mut self, switch: &'a TypeSwitch, jumps: Jumps) {
        self.simple_stmt(&switch.init);
        self.check_case_defaults(&switch.clauses);
        let operand = self.asserted_operand(&switch.operand);
        let mut seen = HashMap::default();
        let mut is_used = operand.is_err();
        for clause in &switch.clauses {
            let mut ty = operand.map_or(invalid(), |x| x.ty);
            for case in &clause.cases {
                let case_type = self.case_type(case, operand, &mut seen);
                if clause.cases.len() == 1 {
                    ty = case_type.unwrap_or(ty);
                }
            }
            self.in_block(|checker| {
                let variable =
                    switch.binding.map(|name| checker.new_entity(name.name, name.pos, EntityKind::Local, ty));
                if let Some(id) = variable {
                    checker.node_mut(clause.id).link = Link::Defines(id);
                    checker.bind(id);
                }
                checker.case_body(&clause.body, jumps, Some("in type switch"));
                is_used |= variable.is_some_and(|id| checker.detail(id).used);
            });
        }
        match switch.binding {
            Some(name) if name.name.is_blank() => report!(self, name, "no new variable on left side of :="),
            Some(name) if !is_used => report!(self, name, "declared and not used: {}", name.name),
            _ => {}
        }
    }

    /// Gives no type for `nil`.
    fn case_type(
        &mut self,
        case: &'a Expr,
        operand: Check<Operand<'a>>,
        seen: &mut HashMap<Option<Type>, Pos>,
    ) -> Option<Type> {
        let entity = case.unparen().as_ident().and_then(|ident| self.find(ident.name));
        let ty = if entity.is_some_and(|id| matches!(self.entity(id).kind, EntityKind::Nil)) {
            let _ = self.value(case).and_then(|nil| self.give_type(nil, operand?.ty));
            None
        } else {
            Some(self.var_type(case))
        };
        if ty != Some(invalid())
            && let Some(previous) = seen.insert(ty, case.start_pos())
        {
            report!(self, case, "duplicate case {case} in type switch{}", self.note(previous, "previous case"));
        } else if let (Some(ty), Ok(x)) = (ty, operand)
            && let Err(cause) = self.may_hold(x.ty, ty)
        {
            report!(self, case, "impossible type switch case: {case}\n\t{cause}");
        }
        ty
    }

    pub(super) fn select(&mut self, select: &'a Select, jumps: Jumps) {
        self.check_defaults(
            select.clauses.iter().filter(|clause| clause.comm.is_none()).map(|clause| clause.pos),
            "select",
        );
        for clause in &select.clauses {
            if let Some(comm) = clause.comm.as_ref().filter(|comm| !is_communication(comm)) {
                report!(self, comm.pos, "select case must be receive, send or assign recv");
                continue;
            }
            self.in_block(|checker| {
                checker.simple_stmt(&clause.comm);
                checker.stmts(&clause.body, Jumps { can_break: true, ..jumps });
            });
        }
    }
}

fn is_communication(stmt: &Stmt) -> bool {
    let is_receive = |expr: &Expr| matches!(expr.unparen().kind, ExprKind::Unary(UnaryOp::Recv, _));
    match &stmt.kind {
        StmtKind::Send(..) => true,
        StmtKind::Expr(expr) => is_receive(expr),
        StmtKind::Assign(_, values) | StmtKind::Define(_, values) => matches!(&values[..], [only] if is_receive(only)),
        _ => false,
    }
}
