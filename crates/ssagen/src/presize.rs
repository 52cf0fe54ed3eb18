//! Grows a slice at once to the capacity that a loop's appends would reach step by step.
//!
//! Nothing can tell, if the loop runs to its end, appends one element each time, and never lets the slice out of its variable.

use ir::{Op, Ty, Value};
use tree::{Builtin, Expr, ExprKind, Stmt, StmtKind};

use crate::staging::{own_append, read_within};
use crate::{Builder, elem_of};

/// Of the statements in a loop's body, which is looked through once for each append.
const MAX_STATEMENTS: usize = 40;

impl Builder<'_> {
    /// Takes the body of a loop that is in iteration `index` of `count`.
    pub(crate) fn plan_presizing(&mut self, body: &[Stmt], index: Value, count: Value) {
        let attrs = self.c.func.attrs;
        let allowed = self.options.specializes && !attrs.unoptimized && !attrs.runtime && !attrs.pragmas.nosplit;
        let mut all = Vec::new();
        if !allowed
            || self.c.ty(count) != Ty::I64
            || !body.iter().any(|stmt| own_append(stmt).is_some())
            || !flatten(body, &mut all)
        {
            return;
        }
        for (place, stmt) in body.iter().enumerate() {
            let Some((id, [slice, element])) = own_append(stmt) else { continue };
            let is_single = matches!(&stmt.kind, StmtKind::Assign(_, values) if matches!(values[0].kind, ExprKind::Builtin(Builtin::Append, _)));
            let mut handed = Vec::new();
            [&body[..place], &body[place + 1..]].into_iter().for_each(|others| read_within(others, &mut handed));
            crate::staging::handed_over(element, false, &mut handed);
            let is_it = |target: &Expr| matches!(target.kind, ExprKind::Local(local) if local == id);
            let writes = all.iter().filter(|other| match &other.kind {
                StmtKind::Assign(targets, _) | StmtKind::AssignTuple(targets, _) => targets.iter().any(is_it),
                &StmtKind::Declare(local, _) => local == id,
                _ => false,
            });
            if is_single
                && writes.count() == 1
                && !handed.contains(&id)
                && !self.lives_in_memory(id)
                && elem_of(self.ty(slice.ty)).size() > 0
            {
                self.loop_progress.insert(slice, (index, count));
            }
        }
    }

    /// The length that the loop will bring a slice to, which is the first argument of an append and has this length now.
    pub(crate) fn final_length(&mut self, slice: *const Expr, len: Value) -> Option<Value> {
        let (index, count) = self.loop_progress.remove(&slice)?;
        let left = self.c.binary(Op::Sub, count, index);
        Some(self.c.binary(Op::Add, len, left))
    }
}

/// Lists the statements at any depth. Gives false if there are too many, or one may leave the loop or skip a part of it.
fn flatten<'a>(stmts: &'a [Stmt], all: &mut Vec<&'a Stmt>) -> bool {
    stmts.iter().all(|stmt| {
        all.push(stmt);
        let mut is_straight =
            all.len() <= MAX_STATEMENTS && !matches!(stmt.kind, StmtKind::Return(_) | StmtKind::Goto(_));
        stmt.for_each_body(|body| is_straight = is_straight && flatten(body, all));
        is_straight
    })
}
