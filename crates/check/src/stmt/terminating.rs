//! Decides whether control can run off the end of a statement.

use base::Name;
use syntax::ast::{CaseClause, ExprKind, Stmt, StmtKind};

use crate::checker::Checker;
use crate::{Builtin, Mode};

impl Checker<'_> {
    pub(super) fn list_terminates(&self, stmts: &[Stmt]) -> bool {
        stmts.last().is_some_and(|last| self.terminates(last, None))
    }

    fn terminates(&self, stmt: &Stmt, label: Option<Name>) -> bool {
        let covers_all = |clauses: &[CaseClause]| {
            clauses.iter().any(|clause| clause.cases.is_empty())
                && clauses.iter().all(|clause| self.list_terminates(&clause.body))
        };
        let only_break_leaves = match &stmt.kind {
            StmtKind::Return(_) | StmtKind::Goto(_) | StmtKind::Fallthrough => return true,
            StmtKind::Labeled(label, inner) => return self.terminates(inner, Some(label.name)),
            StmtKind::Block(block) => return self.list_terminates(&block.stmts),
            StmtKind::Expr(expr) => {
                let ExprKind::Call(call) = &expr.unparen().kind else { return false };
                return self.node(call.callee.id).mode == Mode::Builtin(Builtin::Panic);
            }
            StmtKind::If(stmt) => {
                let otherwise = stmt.otherwise.as_ref();
                return self.list_terminates(&stmt.then.stmts)
                    && otherwise.is_some_and(|stmt| self.terminates(stmt, None));
            }
            StmtKind::For(stmt) => stmt.cond.is_none(),
            StmtKind::Switch(switch) => covers_all(&switch.clauses),
            StmtKind::TypeSwitch(switch) => covers_all(&switch.clauses),
            StmtKind::Select(select) => select.clauses.iter().all(|clause| self.list_terminates(&clause.body)),
            _ => false,
        };
        only_break_leaves && !holds_break(stmt, label, true)
    }
}

/// Whether a `break` inside `stmt` names `label`, or names nothing while `bare_counts`.
fn holds_break(stmt: &Stmt, label: Option<Name>, bare_counts: bool) -> bool {
    let mut found = false;
    stmt.for_each_block(|stmts| {
        found = found
            || stmts.iter().map(Stmt::unlabeled).any(|inner| match &inner.kind {
                StmtKind::Break(None) => bare_counts,
                StmtKind::Break(Some(target)) => Some(target.name) == label,
                StmtKind::If(_) | StmtKind::Block(_) => holds_break(inner, label, bare_counts),
                _ => label.is_some() && holds_break(inner, label, false),
            });
    });
    found
}
