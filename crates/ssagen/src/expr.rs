//! Expressions, and the order in which their parts run.
//!
//! The language orders calls and receives among themselves, but not against reads of variables. Programs have come to
//! rely on gc's choice: within a statement the calls run first, and variables are read afterwards. So a statement
//! first [prepares](Builder::prepare) its expressions, which computes the ordered parts, and then evaluates the rest.

use ir::{Block, Op, Shape, Sym, Ty, Value};
use tree::{BinaryOp, Const, Expr, ExprKind, UnaryOp};
use types::{Basic, Kind, Type};

use crate::{Builder, Val, one};

impl<'a> Builder<'a> {
    /// Gives the instructions that `emit` makes the position of an expression.
    pub(crate) fn at<T>(&mut self, e: &Expr, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.c.loc.pos;
        if e.pos.line != 0 {
            self.c.loc.pos = e.pos;
        }
        let result = emit(self);
        self.c.loc.pos = outer;
        result
    }

    fn is_ordered(&self, e: &Expr) -> bool {
        match &e.kind {
            ExprKind::Call(..)
            | ExprKind::Builtin(..)
            | ExprKind::Receive(_)
            | ExprKind::CommaOk(_)
            | ExprKind::Seq(..)
            | ExprKind::Slice { .. }
            | ExprKind::MapLit(_)
            | ExprKind::Binary(BinaryOp::LogicalAnd | BinaryOp::LogicalOr, ..) => true,
            ExprKind::Assert(_) => !self.ty(e.ty).is_direct_interface(),
            ExprKind::Convert(operand) => {
                self.ty(operand.ty).is(Basic::is_string) && matches!(self.ty(e.ty).under(), Kind::Slice(_))
            }
            _ => false,
        }
    }

    /// Computes the ordered parts of an expression, for [`Builder::eval`] to pick up.
    pub(crate) fn prepare(&mut self, e: &'a Expr) {
        if !self.is_ordered(e) {
            self.prepare_operands(e);
        } else if !self.hoisted.contains_key(&std::ptr::from_ref(e)) {
            self.hoist(e);
        }
    }

    pub(crate) fn prepare_operands(&mut self, e: &'a Expr) {
        e.for_each_operand(|operand| self.prepare(operand));
    }

    /// Evaluates an expression now, for its next use.
    pub(crate) fn hoist(&mut self, e: &'a Expr) -> Val {
        let value = self.eval_stable(e, true);
        self.hoisted.insert(e, value.clone());
        value
    }

    pub(crate) fn take_hoisted(&mut self, e: &Expr) -> Option<Val> {
        if self.hoisted.is_empty() { None } else { self.hoisted.remove(&std::ptr::from_ref(e)) }
    }

    /// Evaluates an expression that stands alone.
    pub(crate) fn value(&mut self, e: &'a Expr) -> Val {
        if !self.is_ordered(e) {
            self.prepare_operands(e);
        }
        self.eval(e)
    }

    /// As [`Builder::eval`]; with `stable`, later writes do not change the value.
    pub(crate) fn eval_stable(&mut self, e: &'a Expr, stable: bool) -> Val {
        use ExprKind::*;
        let value = self.eval(e);
        let fresh = matches!(e.kind, Call(..) | Receive(_) | CommaOk(_) | Struct(_) | Array(_) | Zero | Assert(_));
        if stable && !fresh { self.snapshot(self.ty(e.ty), value) } else { value }
    }

    pub(crate) fn eval(&mut self, e: &'a Expr) -> Val {
        self.take_hoisted(e).unwrap_or_else(|| self.at(e, |this| this.compute(e)))
    }

    fn compute(&mut self, e: &'a Expr) -> Val {
        let ty = self.ty(e.ty);
        match &e.kind {
            ExprKind::Const(value) => self.constant(ty, value),
            ExprKind::Zero | ExprKind::Blank => self.zero_value(ty),
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Field(..)
            | ExprKind::Deref(_)
            | ExprKind::Index(..) => {
                let place = self.place(e);
                self.read(ty, &place)
            }
            ExprKind::Func(name, args) => {
                let code = self.world.func_entry(*name, &self.type_list(args));
                one(self.c.address(Sym::func_value(code)))
            }
            ExprKind::Method(method) => {
                let code = self.method_symbol(method, None);
                one(self.c.address(Sym::func_value(code)))
            }
            ExprKind::BoundMethod(method, receiver) => self.bound_method(method, receiver),
            ExprKind::Closure { func, captures } => self.closure(*func, captures),
            ExprKind::AddrOf(operand) => {
                let place = self.place(operand);
                one(self.pointer_to(ty, &place))
            }
            ExprKind::Slice { operand, low, high, max } => {
                self.prepare_operands(e);
                self.slice(operand, [low, high, max].map(Option::as_deref))
            }
            ExprKind::Unary(op, operand) => {
                let value = self.eval(operand);
                self.unary(*op, &value)
            }
            ExprKind::Binary(op @ (BinaryOp::LogicalAnd | BinaryOp::LogicalOr), x, y) => {
                let (left, decided) = (self.value(x)[0], self.c.bool(*op == BinaryOp::LogicalOr));
                let (join, result) = self.c.join_block(&[Ty::I8]);
                match op {
                    BinaryOp::LogicalOr => self.c.jump_if(left, join, &[decided]),
                    _ => self.c.jump_unless(left, join, &[decided]),
                }
                let right = self.value(y);
                self.c.enter(join, &right);
                result
            }
            ExprKind::Binary(BinaryOp::Add, ..) if ty.is(Basic::is_string) => self.concat_expr(e, false),
            ExprKind::Binary(op, x, y) if is_comparison(*op) => one(self.comparison(*op, x, y)),
            ExprKind::Binary(op, x, y) => {
                let (left, right) = (self.eval(x), self.eval(y));
                self.arithmetic(*op, ty, &left, self.ty(y.ty), &right)
            }
            ExprKind::Convert(operand) => self.convert_expr(operand, ty),
            ExprKind::Assert(operand) => {
                let value = self.value(operand);
                self.assert(self.ty(operand.ty), ty, &value)
            }
            ExprKind::Receive(channel) => self.receive(channel, false),
            ExprKind::CommaOk(inner) => self.at(inner, |this| this.comma_ok(inner)),
            ExprKind::Call(callee, args) => self.call(callee, args),
            ExprKind::Builtin(builtin, args) => self.builtin(*builtin, ty, args),
            ExprKind::Struct(_) | ExprKind::Array(_) => self.composite(e),
            ExprKind::SliceLit(len, elems) => self.slice_literal(ty, *len, elems),
            ExprKind::MapLit(entries) => self.map_literal(ty, entries),
            ExprKind::NewValue(value) => one(self.new_value(value)),
            ExprKind::Seq(stmts, value) => {
                self.stmts(stmts);
                self.value(value)
            }
        }
    }

    pub(crate) fn type_list(&self, types: &[tree::TypeRef]) -> Vec<Type> {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }

    fn comma_ok(&mut self, e: &'a Expr) -> Val {
        let ty = self.ty(e.ty);
        self.prepare_operands(e);
        match &e.kind {
            ExprKind::Index(map, key) => {
                let found = self.map_lookup(map, key, true);
                let value = self.load(ty, found[0], 0);
                self.snapshot(ty, value).into_iter().chain([found[1]]).collect()
            }
            ExprKind::Assert(operand) => {
                let value = self.eval(operand);
                self.assert_ok(self.ty(operand.ty), ty, &value)
            }
            ExprKind::Receive(channel) => self.receive(channel, true),
            _ => unreachable!("only an index, an assertion or a receive has two values"),
        }
    }

    pub(crate) fn constant(&mut self, ty: Type, value: &Const) -> Val {
        if let Const::String(bytes) = value {
            let data = if bytes.is_empty() { self.c.nil() } else { self.c.address(Sym::string(bytes)) };
            return [data, self.c.word(bytes.len() as i64)][..].into();
        }
        let types = Shape::value_types(&[ty]);
        types.iter().enumerate().map(|(part, &ty)| self.c.int(ty, constant_bits(value, part, ty))).collect()
    }

    /// Branches on a condition that stands alone.
    pub(crate) fn condition(&mut self, e: &'a Expr, then: Block, otherwise: Block) {
        match &e.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => self.condition(operand, otherwise, then),
            ExprKind::Binary(op @ (BinaryOp::LogicalAnd | BinaryOp::LogicalOr), x, y) => {
                let undecided = self.c.new_block();
                match op {
                    BinaryOp::LogicalAnd => self.condition(x, undecided, otherwise),
                    _ => self.condition(x, then, undecided),
                }
                self.c.block = undecided;
                self.condition(y, then, otherwise);
            }
            _ => {
                let value = self.value(e)[0];
                self.at(e, |this| match this.c.func.as_const(value) {
                    Some(holds) => this.c.jump(if holds != 0 { then } else { otherwise }, &[]),
                    None => this.c.branch(value, then, otherwise),
                });
            }
        }
    }

    /// Keeps each pointer, or if `all` each scalar, of a value until here.
    pub(crate) fn keep_alive(&mut self, value: &[Value], all: bool) {
        for &part in value {
            if all || self.c.ty(part) == Ty::Ptr {
                self.c.effect(Op::KeepAlive, &[part]);
            }
        }
    }
}

fn is_comparison(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge)
}

/// The bits of a constant that is not a string, as a scalar of type `ty`. Part 1 is the imaginary part.
pub(crate) fn constant_bits(value: &Const, part: usize, ty: Ty) -> i64 {
    let (double, single, integer) = match (value, part) {
        (&Const::Bool(truth), _) => return truth.into(),
        (&Const::Int(n), 0) => (n as f64, n as f32, n),
        (Const::Float(x) | Const::Complex(x, _), 0) | (Const::Complex(_, x), _) => {
            (x.double, x.single, x.double as i128)
        }
        _ => return 0,
    };
    match ty {
        Ty::F32 => single.to_bits().into(),
        Ty::F64 => double.to_bits() as i64,
        _ => integer as i64,
    }
}
