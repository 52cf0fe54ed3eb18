//! Blocks, jumps, `if` and `for`. Code that a constant condition rules out is left out.

use base::{Name, Pos};
use syntax::{GoVersion, ast};
use tree::{BinaryOp, Const, Expr, ExprKind, Label, Stmt, StmtKind, UnaryOp};
use types::Basic;

use crate::builder::Builder;
use crate::variables::Var;

/// From this version on, each iteration of a loop has its own variables.
pub(crate) const FRESH_LOOP_VARIABLES: GoVersion = GoVersion(22);

/// A label of the function whose frame is at `depth`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) depth: usize,
    pub(crate) label: Label,
}

/// A transfer of control, which may lead out of the bodies of ranges over functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Jump(Target),
    /// The results have their values already.
    Return,
}

/// A loop, switch or select. Its labels are placed only if something jumps to them.
pub(crate) struct Breakable {
    name: Option<Name>,
    pub(crate) end: Target,
    pub(crate) end_used: bool,
    /// Where a loop's `continue` leads, and whether any does.
    next: Option<(Target, bool)>,
}

impl Builder<'_> {
    pub(crate) fn stmts(&mut self, stmts: &[ast::Stmt]) {
        let mut last_labeled = None;
        for (index, mut stmt) in stmts.iter().enumerate() {
            while let ast::StmtKind::Labeled(name, inner) = &stmt.kind {
                let target = self.new_target();
                self.labels.insert(self.label_key(name.name), target);
                (stmt, last_labeled) = (inner, Some(index));
            }
        }
        // A `goto` may repeat everything from a label to the end of its block.
        let mark = self.variables.mark();
        let scope = self.frame().scopes.open();
        for (index, stmt) in stmts.iter().enumerate() {
            let emitted = self.frame().stmts.len();
            self.stmt(stmt, None);
            let last = self.frame().stmts[emitted..].last().map(|last| &last.kind);
            if matches!(last, Some(StmtKind::Return(_) | StmtKind::Goto(_))) && last_labeled <= Some(index) {
                break;
            }
        }
        self.frame().scopes.close(scope);
        self.variables.end_repeating(mark);
    }

    fn new_target(&mut self) -> Target {
        Target { depth: self.frames.len() - 1, label: self.new_label() }
    }

    fn label_key(&self, name: Name) -> (u32, Name) {
        (self.frames[self.source_func_depth()].index, name)
    }

    pub(crate) fn source_label(&self, name: Name) -> Target {
        self.labels[&self.label_key(name)]
    }

    pub(crate) fn labeled(&mut self, name: Name, stmt: &ast::Stmt, pos: Pos) {
        if !name.is_blank() {
            self.variables.begin_repeating();
            self.emit(pos, StmtKind::Label(self.source_label(name).label));
        }
        self.stmt(stmt, Some(name));
    }

    pub(crate) fn leave(&mut self, exit: Exit, pos: Pos) {
        let here = self.frames.len() - 1;
        match exit {
            Exit::Jump(target) if target.depth == here => self.emit(pos, StmtKind::Goto(target.label)),
            Exit::Return if self.source_func_depth() == here => self.emit(pos, StmtKind::Return(Vec::new())),
            _ => self.leave_range_body(exit, pos),
        }
    }

    /// Runs `build`, which emits a statement that `break` can leave.
    pub(crate) fn breakable(&mut self, name: Option<Name>, end_pos: Pos, build: impl FnOnce(&mut Self)) {
        let end = self.new_target();
        self.breakables.push(Breakable { name, end, end_used: false, next: None });
        build(self);
        if self.breakables.pop().is_some_and(|breakable| breakable.end_used) {
            self.emit(end_pos, StmtKind::Label(end.label));
        }
    }

    /// The body of the innermost breakable statement, which `continue` skips the rest of.
    pub(crate) fn loop_body(&mut self, body: &ast::Block) {
        let (next, index) = (self.new_target(), self.breakables.len() - 1);
        self.breakables[index].next = Some((next, false));
        self.stmts(&body.stmts);
        if self.breakables[index].next == Some((next, true)) {
            self.emit(body.close, StmtKind::Label(next.label));
        }
    }

    pub(crate) fn break_stmt(&mut self, name: Option<Name>, pos: Pos) {
        let found = self.breakables.iter_mut().rfind(|breakable| name.is_none() || breakable.name == name);
        let breakable = found.expect("the checker has found what this breaks");
        breakable.end_used = true;
        let end = breakable.end;
        self.leave(Exit::Jump(end), pos);
    }

    pub(crate) fn continue_stmt(&mut self, name: Option<Name>, pos: Pos) {
        let named = self.breakables.iter_mut().rev().filter(|breakable| name.is_none() || breakable.name == name);
        let found = named.filter_map(|breakable| breakable.next.as_mut()).next();
        let (next, used) = found.expect("the checker has found the loop");
        *used = true;
        let next = *next;
        self.leave(Exit::Jump(next), pos);
    }

    pub(crate) fn if_stmt(&mut self, stmt: &ast::If, pos: Pos) {
        self.optional_stmt(&stmt.init);
        let cond = self.expr(&stmt.cond);
        let Some(holds) = known_value(&cond) else {
            let then = self.collect(|this| this.stmts(&stmt.then.stmts));
            let otherwise = self.collect(|this| this.optional_stmt(&stmt.otherwise));
            return self.emit(pos, StmtKind::If { cond, then, otherwise });
        };
        self.effects_of_condition(cond);
        if holds { self.stmts(&stmt.then.stmts) } else { self.optional_stmt(&stmt.otherwise) }
    }

    pub(crate) fn effects_of_condition(&mut self, cond: Expr) {
        if !matches!(cond.kind, ExprKind::Const(_)) {
            self.emit_if(cond, |_| {});
        }
    }

    pub(crate) fn for_stmt(&mut self, stmt: &ast::For, name: Option<Name>, pos: Pos) {
        self.optional_stmt(&stmt.init);
        let fresh = match stmt.init.as_ref().map(|init| &init.kind) {
            Some(ast::StmtKind::Define(names, _)) if self.version >= FRESH_LOOP_VARIABLES => &names[..],
            _ => &[],
        };
        let fresh =
            fresh.iter().filter(|name| !name.name.is_blank()).filter_map(|name| self.checked.entity_at(name.id));
        let fresh = Vec::from_iter(fresh.map(|entity| self.var_of(entity)));
        // The variables of `init` are the first iteration's, which matters only if it can keep a pointer to one.
        let init_shares = fresh.iter().any(|&var| self.variables.is_exposed_since(var, 0));

        let mark = self.variables.mark();
        self.variables.begin_repeating();
        let cond = stmt.cond.as_ref().map(|cond| self.expr(cond));
        match cond {
            Some(cond) if known_value(&cond) == Some(false) => self.effects_of_condition(cond),
            _ => self.breakable(name, stmt.body.close, |this| {
                let mut body = this.collect(|this| this.loop_body(&stmt.body));
                if cond.as_ref().is_some_and(|cond| this.is_benchmark_loop(cond)) {
                    body = this.keep_results_alive(body);
                }
                fresh.iter().for_each(|&var| this.variables.renew(var));
                let before_post = this.variables.tick();
                let post = this.collect(|this| this.optional_stmt(&stmt.post));
                // Only through a pointer can a program tell one iteration's variable from the next one's.
                let shared = Vec::from_iter(fresh.iter().copied().filter(|&var| this.variables.is_shared(var)));
                if shared.is_empty() || init_shares {
                    body.extend(this.collect(|this| this.redeclare(&shared, &shared, pos)));
                    body.extend(post);
                    this.emit(pos, StmtKind::Loop { cond, body });
                } else {
                    let post_shares = shared.iter().any(|&var| this.variables.is_exposed_since(var, before_post));
                    this.loop_with_carriers(&shared, cond, body, post, post_shares, pos);
                }
            }),
        }
        self.variables.end_repeating(mark);
    }

    fn redeclare(&mut self, vars: &[Var], sources: &[Var], pos: Pos) {
        for (&var, &source) in vars.iter().zip(sources) {
            let value = self.read(source, pos);
            self.declare(var, Some(value), pos);
        }
    }

    /// A loop whose variables pass from one iteration to the next by value, in temporaries. No address then outlives
    /// its iteration unless the program keeps it.
    fn loop_with_carriers(
        &mut self,
        vars: &[Var],
        cond: Option<Expr>,
        body: Vec<Stmt>,
        post: Vec<Stmt>,
        post_shares: bool,
        pos: Pos,
    ) {
        let initial = Vec::from_iter(vars.iter().map(|&var| self.read(var, pos)));
        let carriers = Vec::from_iter(initial.into_iter().map(|value| self.save(value)));
        let carry = |this: &mut Self| {
            let [targets, values] =
                [&carriers[..], vars].map(|list| list.iter().map(|&var| this.read(var, pos)).collect());
            this.emit(pos, StmtKind::Assign(targets, values));
        };
        let truth = |this: &mut Self, value| this.node(Basic::Bool.ty(), pos, ExprKind::Const(Const::Bool(value)));
        let started = truth(self, false);
        let started = self.save(started);
        let done = self.new_label();
        let body = self.collect(|this| {
            this.redeclare(vars, &carriers, pos);
            // The post statement works on the next iteration's variables. A copy serves unless it can point at them.
            let mut last_post = post;
            if post_shares {
                let (cond, then) = (this.read(started, pos), std::mem::take(&mut last_post));
                this.emit(pos, StmtKind::If { cond, then, otherwise: Vec::new() });
                let (flag, yes) = (this.read(started, pos), truth(this, true));
                this.emit(pos, StmtKind::Assign(vec![flag], vec![yes]));
            }
            if let Some(cond) = cond {
                let otherwise = vec![Stmt { pos, kind: StmtKind::Goto(done) }];
                this.emit(pos, StmtKind::If { cond, then: Vec::new(), otherwise });
            }
            this.frame().stmts.extend(body);
            carry(this);
            if !last_post.is_empty() {
                this.redeclare(vars, &carriers, pos);
                this.frame().stmts.extend(last_post);
                carry(this);
            }
        });
        self.emit(pos, StmtKind::Loop { cond: None, body });
        self.emit(pos, StmtKind::Label(done));
    }
}

/// The value that a condition has whatever its other operands are. Those may still have effects.
pub(crate) fn known_value(cond: &Expr) -> Option<bool> {
    match &cond.kind {
        ExprKind::Const(Const::Bool(value)) => Some(*value),
        ExprKind::Unary(UnaryOp::Not, operand) => known_value(operand).map(|value| !value),
        ExprKind::Binary(op @ (BinaryOp::LogicalAnd | BinaryOp::LogicalOr), left, right) => {
            let decisive = Some(*op == BinaryOp::LogicalOr);
            let (left, right) = (known_value(left), known_value(right));
            if left == decisive || right == decisive { decisive } else { left.and(right) }
        }
        _ => None,
    }
}
