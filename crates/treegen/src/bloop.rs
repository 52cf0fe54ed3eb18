//! Keeps the body of `for b.Loop()` from being optimized away, as package `testing` promises.
//!
//! What its statements assign to variables, the results of its calls, and the arguments of calls without results are
//! all kept alive.

use tree::{Builtin, Expr, ExprKind, Stmt, StmtKind};
use types::Kind;

use crate::builder::{Builder, is_fixed, tuple};

impl Builder<'_> {
    pub(crate) fn is_benchmark_loop(&self, cond: &Expr) -> bool {
        let ExprKind::Call(callee, _) = &cond.kind else { return false };
        matches!(&callee.kind, ExprKind::Method(method) if method.name == "Loop"
            && self.types.get(method.receiver).pointee().is_some_and(|ty| ty.is_named("testing", "B")))
    }

    pub(crate) fn keep_results_alive(&mut self, stmts: Vec<Stmt>) -> Vec<Stmt> {
        self.collect(|this| stmts.into_iter().for_each(|stmt| this.emit_keeping_alive(stmt)))
    }

    fn emit_keeping_alive(&mut self, Stmt { pos, mut kind }: Stmt) {
        let mut kept = Vec::new();
        let mut bodies = Vec::new();
        let mut replacement = None;
        match &mut kind {
            StmtKind::Declare(local, Some(value)) => {
                kept.push(Expr { ty: value.ty, pos, kind: ExprKind::Local(*local) })
            }
            StmtKind::Assign(targets, _) | StmtKind::AssignTuple(targets, _) => {
                for target in targets {
                    if matches!(target.kind, ExprKind::Blank) {
                        *target = self.declare_temps(&[self.type_of(target)], pos).1.remove(0);
                    }
                    kept.push(target.clone());
                }
            }
            StmtKind::AssignOp(_, target, _) => kept.push(target.clone()),
            StmtKind::Expr(call) if matches!(call.kind, ExprKind::Call(..)) => match self.type_of(call).kind() {
                Kind::Tuple(types) if types.is_empty() => kept = self.save_arguments(call),
                Kind::Tuple(types) => {
                    kept = self.declare_temps(types, pos).1;
                    replacement = Some(StmtKind::AssignTuple(kept.clone(), call.clone()));
                }
                _ => {
                    kept = self.declare_temps(&[self.type_of(call)], pos).1;
                    replacement = Some(StmtKind::Assign(kept.clone(), vec![call.clone()]));
                }
            },
            StmtKind::If { then, otherwise, .. } => bodies.extend([then, otherwise]),
            StmtKind::Loop { body, .. } | StmtKind::Range { body, .. } => bodies.push(body),
            StmtKind::Switch { cases, default, .. } => {
                bodies.extend(cases.iter_mut().map(|case| &mut case.body).chain([default]));
            }
            StmtKind::TypeSwitch { cases, default, .. } => {
                bodies.extend(cases.iter_mut().chain(default).map(|case| &mut case.body));
            }
            StmtKind::Select { cases, default } => {
                bodies.extend(cases.iter_mut().map(|case| &mut case.body).chain(default))
            }
            _ => {}
        }
        for body in bodies {
            *body = self.keep_results_alive(std::mem::take(body));
        }
        self.emit(pos, replacement.unwrap_or(kind));
        for value in kept.into_iter().filter(|value| matches!(value.kind, ExprKind::Local(_) | ExprKind::Global(_))) {
            let keep = self.node(tuple(Vec::new()), pos, ExprKind::Builtin(Builtin::KeepAlive, vec![value]));
            self.emit(pos, StmtKind::Expr(keep));
        }
    }

    /// Moves the operands of a call to temporaries, and gives those.
    fn save_arguments(&mut self, call: &mut Expr) -> Vec<Expr> {
        let ExprKind::Call(callee, args) = &mut call.kind else { return Vec::new() };
        // A conversion to uintptr keeps its pointer alive only as long as it stays in the call.
        let movable = |arg: &&mut Expr| !is_fixed(arg) && self.type_of(arg).basic() != Some(types::Basic::Uintptr);
        let slots = Vec::from_iter(std::iter::once(&mut **callee).chain(args).filter(|arg| !is_fixed(arg)));
        if !slots.iter().all(movable) {
            return slots.into_iter().map(|slot| slot.clone()).collect();
        }
        let saved = self.save_all(slots.iter().map(|slot| (**slot).clone()).collect(), call.pos);
        let replace = |(slot, var): (&mut Expr, _)| {
            *slot = self.read(var, slot.pos);
            slot.clone()
        };
        slots.into_iter().zip(saved).map(replace).collect()
    }
}
