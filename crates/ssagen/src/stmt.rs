//! Statements.

use ir::{Block, Helper};
use tree::{BinaryOp, Expr, ExprKind, Label, Stmt, StmtKind};

use crate::Builder;

impl<'a> Builder<'a> {
    pub(crate) fn stmts(&mut self, stmts: &'a [Stmt]) {
        for stmt in stmts {
            let outer = self.c.loc.pos;
            if stmt.pos.line != 0 {
                self.c.loc.pos = stmt.pos;
                if !matches!(stmt.kind, StmtKind::Label(_) | StmtKind::Loop { .. }) {
                    self.mark_statement();
                }
            }
            self.hand_over(stmt);
            self.stmt(stmt);
            self.c.loc.pos = outer;
        }
    }

    fn label(&mut self, label: Label) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.c.func.new_block())
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Declare(id, value) => self.declare_stmt(*id, value.as_ref()),
            StmtKind::Expr(e) => _ = self.value(e),
            StmtKind::Assign(targets, values) => self.assign(targets, values),
            StmtKind::AssignTuple(targets, tuple) => self.assign_tuple(targets, tuple),
            StmtKind::AssignOp(op, target, operand) => self.assign_op(*op, target, operand),
            StmtKind::Send(channel, value) => self.send(channel, value),
            StmtKind::Return(values) => self.return_stmt(values),
            StmtKind::If { cond, then, otherwise } => {
                let (then_block, otherwise_block) = (self.c.new_block(), self.c.new_block());
                let done = if otherwise.is_empty() { otherwise_block } else { self.c.new_block() };
                self.c.func[then_block].cold = self.is_error_path(cond, then);
                self.condition(cond, then_block, otherwise_block);
                self.block_to(then_block, then, done);
                if !otherwise.is_empty() {
                    self.block_to(otherwise_block, otherwise, done);
                }
                self.c.block = done;
            }
            StmtKind::Loop { cond, body } => {
                let (head, done) = (self.c.new_block(), self.c.new_block());
                self.c.enter(head, &[]);
                self.mark_statement();
                if let Some(cond) = cond {
                    let start = self.c.new_block();
                    self.condition(cond, start, done);
                    self.c.block = start;
                }
                self.block_to(self.c.block, body, head);
                self.c.block = done;
            }
            StmtKind::Range { key, value, operand, body } => self.range(*key, *value, operand, body),
            StmtKind::Switch { tag, cases, default } => self.switch(tag, cases, default),
            StmtKind::TypeSwitch { operand, cases, default } => self.type_switch(operand, cases, default.as_ref()),
            StmtKind::Select { cases, default } => self.select(cases, default.as_deref()),
            StmtKind::Label(label) => {
                let block = self.label(*label);
                self.c.enter(block, &[]);
            }
            StmtKind::Goto(label) => {
                let block = self.label(*label);
                self.c.jump(block, &[]);
                self.start_unreachable();
            }
            StmtKind::Go(func) => {
                let func = self.lasting_closure(func);
                self.helper(Helper::Go, &[func], &[]);
            }
            StmtKind::Defer { func, frame } => self.defer(func, frame.as_ref()),
        }
    }

    /// Whether a branch is taken on `err != nil`, or returns an error that it makes.
    fn is_error_path(&self, cond: &Expr, body: &[Stmt]) -> bool {
        let is_error = |e: &Expr| self.ty(e.ty) == types::Type::error();
        let is_made = |e: &Expr| match &e.kind {
            ExprKind::Call(callee, _) => matches!(callee.kind, ExprKind::Func(name, _) if
                (name.pkg == "fmt" && name.name == "Errorf") || (name.pkg == "errors" && name.name == "New")),
            kind => matches!(kind, ExprKind::Convert(concrete) if !self.ty(concrete.ty).is_interface()),
        };
        let Some(StmtKind::Return(values)) = body.last().map(|stmt| &stmt.kind) else { return false };
        matches!(&cond.kind, ExprKind::Binary(BinaryOp::Ne, x, y) if is_error(x) && matches!(y.kind, ExprKind::Zero))
            || (body.len() <= 2 && values.last().is_some_and(|last| is_error(last) && is_made(last)))
    }

    fn block_to(&mut self, block: Block, body: &'a [Stmt], next: Block) {
        self.c.block = block;
        self.stmts(body);
        self.c.jump(next, &[]);
    }

    /// Evaluates a function that may outlive the frame, even in the runtime.
    pub(crate) fn lasting_closure(&mut self, func: &'a Expr) -> ir::Value {
        let closure = self.value(func)[0];
        if let (ExprKind::Closure { .. }, ir::Op::MakeClosure { frame, .. }) =
            (&func.kind, &mut self.c.func[closure].op)
        {
            *frame = false;
        }
        closure
    }
}
