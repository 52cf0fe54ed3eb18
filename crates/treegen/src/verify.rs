//! Checks, in debug builds, what later stages count on: the types on both sides of each transfer of a value agree, no
//! type is untyped, every local is declared before it is used, and every jump has its label.

use base::{HashSet, Name};
use tree::{BinaryOp, Comm, Expr, ExprKind, Func, FuncDecl, Label, LocalId, Stmt, StmtKind, TypeRef, Unit};
use types::{Basic, Kind, Type};

use crate::builder::{core, elem, signature};

pub(crate) fn verify(name: Name, unit: &Unit<Type, FuncDecl>) {
    for func in &unit.decl.funcs {
        let declared = [&func.params, &func.results, &func.captures].into_iter().flatten().copied().collect();
        let mut verifier = Verifier { name, unit, func, declared, labels: HashSet::default(), jumps: Vec::new() };
        verifier.stmts(func.body.as_deref().unwrap_or_default());
        assert!(verifier.jumps.iter().all(|jump| verifier.labels.contains(jump)), "{name}: a jump has no label");
    }
}

struct Verifier<'a> {
    name: Name,
    unit: &'a Unit<Type, FuncDecl>,
    func: &'a Func,
    declared: HashSet<LocalId>,
    labels: HashSet<Label>,
    jumps: Vec<Label>,
}

impl Verifier<'_> {
    fn ty(&self, ty: TypeRef) -> Type {
        self.unit.types[ty.0 as usize]
    }

    fn local_type(&self, local: LocalId) -> Type {
        self.ty(self.func.locals[local.0 as usize].ty)
    }

    fn agree<'e>(&self, values: impl IntoIterator<Item = &'e Expr>, types: impl IntoIterator<Item = Type>) {
        for (value, wanted) in values.into_iter().zip(types) {
            assert_eq!(self.ty(value.ty), wanted, "{}, line {}", self.name, value.pos.line);
        }
    }

    fn stmts(&mut self, stmts: &[Stmt]) {
        stmts.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Declare(local, value) => {
                self.exprs(value);
                self.agree(value, [self.local_type(*local)]);
                self.declared.insert(*local);
            }
            StmtKind::Expr(value) | StmtKind::Go(value) => self.expr(value),
            StmtKind::Defer { func, frame } => self.exprs(frame.iter().chain([func])),
            StmtKind::Assign(targets, values) => {
                self.exprs(targets.iter().chain(values));
                self.agree(values, targets.iter().map(|target| self.ty(target.ty)));
            }
            StmtKind::AssignTuple(targets, value) => self.exprs(targets.iter().chain([value])),
            StmtKind::AssignOp(_, target, value) => self.exprs([target, value]),
            StmtKind::Send(channel, value) => {
                self.exprs([channel, value]);
                self.agree([value], [elem(self.ty(channel.ty))]);
            }
            StmtKind::Return(values) => {
                self.exprs(values);
                self.agree(values, self.func.results.iter().map(|&result| self.local_type(result)));
            }
            StmtKind::If { cond, then, otherwise } => {
                self.expr(cond);
                [then, otherwise].into_iter().for_each(|body| self.stmts(body));
            }
            StmtKind::Loop { cond, body } => {
                self.exprs(cond);
                self.stmts(body);
            }
            StmtKind::Range { key, value, operand, body } => {
                self.expr(operand);
                self.declared.extend(key.iter().chain(value));
                self.stmts(body);
            }
            StmtKind::Switch { tag, cases, default } => {
                let values = cases.iter().flat_map(|case| &case.values);
                self.exprs(values.clone().chain([tag]));
                self.agree(values, std::iter::repeat(self.ty(tag.ty)));
                cases.iter().map(|case| &case.body).chain([default]).for_each(|body| self.stmts(body));
            }
            StmtKind::TypeSwitch { operand, cases, default } => {
                self.expr(operand);
                for case in cases.iter().chain(default) {
                    self.declared.extend(case.binding);
                    self.stmts(&case.body);
                }
            }
            StmtKind::Select { cases, default } => {
                for case in cases {
                    self.expr(&case.channel);
                    match &case.comm {
                        Comm::Send(value) => self.expr(value),
                        Comm::Receive { value, ok } => self.declared.extend(value.iter().chain(ok)),
                    }
                    self.stmts(&case.body);
                }
                self.stmts(default.as_deref().unwrap_or_default());
            }
            StmtKind::Label(label) => assert!(self.labels.insert(*label), "{}: a label is placed twice", self.name),
            StmtKind::Goto(label) => self.jumps.push(*label),
        }
    }

    fn expr(&mut self, expr: &Expr) {
        let (ty, name, line) = (self.ty(expr.ty), self.name, expr.pos.line);
        assert!(!ty.is(|basic| basic.is_untyped() || basic == Basic::Invalid), "{name}, line {line}: {ty}");
        match &expr.kind {
            ExprKind::Local(local) => assert!(self.declared.contains(local), "{name}, line {line}: undeclared"),
            ExprKind::Closure { captures, .. } => {
                assert!(captures.iter().all(|local| self.declared.contains(local)), "{name}, line {line}: undeclared");
            }
            ExprKind::Seq(stmts, _) => self.stmts(stmts),
            ExprKind::Binary(BinaryOp::Shl | BinaryOp::Shr, left, _) => self.agree([&**left], [ty]),
            ExprKind::Binary(_, left, right) => self.agree([&**right], [self.ty(left.ty)]),
            ExprKind::Index(whole, index) => match core(self.ty(whole.ty)).kind() {
                &Kind::Map(key, _) => self.agree([&**index], [key]),
                _ => assert!(core(self.ty(index.ty)).is(Basic::is_integer), "{name}, line {line}: index"),
            },
            ExprKind::NewValue(value) => self.agree([&**value], [elem(ty)]),
            ExprKind::Call(callee, args) => {
                let params = &signature(self.ty(callee.ty)).params;
                assert_eq!(args.len(), params.len(), "{name}, line {line}");
                self.agree(args, params.iter().copied());
            }
            _ => {}
        }
        expr.for_each_operand(|operand| self.expr(operand));
    }
}
