//! Operands, selectors and operators.

use base::Pos;
use check::{EntityKind, Mode, Selected, SelectionKind};
use syntax::ast;
use tree::{BinaryOp, Const, DeclName, Expr, ExprKind, Float, MethodRef, TypeRef, UnaryOp};
use types::{Basic, Constant, Kind, Member, Type};

use crate::builder::{Builder, core, elem};

impl Builder<'_> {
    pub(crate) fn expr_as(&mut self, expr: &ast::Expr, ty: Type) -> Expr {
        let value = self.expr(expr);
        self.convert(value, ty)
    }

    fn boxed(&mut self, expr: &ast::Expr) -> Box<Expr> {
        Box::new(self.expr(expr))
    }

    pub(crate) fn expr(&mut self, expr: &ast::Expr) -> Expr {
        let (ty, pos) = (default_type(self.checked.type_of(expr)), expr.pos);
        if let Some(value) = self.checked.constant(expr) {
            return self.constant(value, ty, pos);
        }
        let kind = match &expr.kind {
            _ if self.checked.mode(expr) == Mode::Nil => ExprKind::Zero,
            ast::ExprKind::Paren(inner) => return self.expr(inner),
            ast::ExprKind::Name(_) => return self.name(expr),
            ast::ExprKind::Composite(literal) => return self.composite(literal, ty, pos),
            ast::ExprKind::FuncLit(literal) => return self.func_literal(literal, ty, pos),
            ast::ExprKind::Call(call) => return self.call(call, expr),
            ast::ExprKind::Selector(operand, _) => match self.checked.selection(expr) {
                None => return self.name(expr),
                Some(selected) => match selected.kind {
                    SelectionKind::Field => {
                        let operand = self.expr(operand);
                        return self.fields(operand, &selected.selection.path, pos);
                    }
                    SelectionKind::MethodExpr => ExprKind::Method(self.method_ref(selected.receiver, selected, expr)),
                    SelectionKind::MethodValue => {
                        let (method, receiver) = self.receiver(operand, selected, expr);
                        ExprKind::BoundMethod(method, receiver.into())
                    }
                },
            },
            ast::ExprKind::Index(operand, indices) => {
                if self.checked.mode(&indices[0]) == Mode::Type {
                    return self.expr(operand);
                }
                let operand = self.boxed(operand);
                let index = match core(self.type_of(&operand)).kind() {
                    &Kind::Map(key, _) => self.expr_as(&indices[0], key),
                    _ => self.expr(&indices[0]),
                };
                ExprKind::Index(operand, index.into())
            }
            ast::ExprKind::Slice(slice) => {
                let mut operand = self.expr(&slice.operand);
                if matches!(core(self.type_of(&operand)).kind(), Kind::Array(..)) {
                    operand = self.address_of(operand, pos);
                }
                let [low, high, max] =
                    [&slice.low, &slice.high, &slice.max].map(|bound| Some(self.boxed(bound.as_ref()?)));
                ExprKind::Slice { operand: operand.into(), low, high, max }
            }
            ast::ExprKind::Assert(operand, _) => ExprKind::Assert(self.boxed(operand)),
            ast::ExprKind::Unary(op, operand) => match op {
                ast::UnaryOp::Plus | ast::UnaryOp::Tilde => return self.expr(operand),
                ast::UnaryOp::Neg => ExprKind::Unary(UnaryOp::Neg, self.boxed(operand)),
                ast::UnaryOp::Not => ExprKind::Unary(UnaryOp::Not, self.expr_as(operand, ty).into()),
                ast::UnaryOp::Complement => ExprKind::Unary(UnaryOp::Complement, self.boxed(operand)),
                ast::UnaryOp::Deref => ExprKind::Deref(self.boxed(operand)),
                ast::UnaryOp::Recv => ExprKind::Receive(self.boxed(operand)),
                ast::UnaryOp::Addr if matches!(operand.unparen().kind, ast::ExprKind::Composite(_)) => {
                    ExprKind::NewValue(self.boxed(operand))
                }
                ast::UnaryOp::Addr => {
                    let place = self.expr(operand);
                    return self.address_of(place, pos);
                }
            },
            ast::ExprKind::Binary(op, left, right) => return self.binary(*op, left, right, ty, pos),
            _ => unreachable!("the checker accepts no other expression as a value"),
        };
        self.node(ty, pos, kind)
    }

    pub(crate) fn constant(&mut self, value: &Constant, ty: Type, pos: Pos) -> Expr {
        let float = |part: &Constant| Float { double: part.to_f64(), single: part.to_f32() };
        let value = match value {
            Constant::Bool(value) => Const::Bool(*value),
            Constant::String(bytes) => Const::String(bytes.to_vec()),
            _ if ty.is(Basic::is_complex) || !value.is_real() => {
                Const::Complex(float(value.real()), float(value.imag()))
            }
            _ => value
                .to_i128()
                .filter(|_| !ty.is(Basic::is_float))
                .map_or_else(|| Const::Float(float(value)), Const::Int),
        };
        self.node(ty, pos, ExprKind::Const(value))
    }

    /// An identifier, qualified or not.
    fn name(&mut self, expr: &ast::Expr) -> Expr {
        let id = self.checked.entity_at(expr.id).expect("the checker resolves every name");
        let entity = self.checked.entity(id);
        let decl = |pkg: types::Pkg| DeclName { pkg: pkg.path, name: entity.name };
        match entity.kind {
            EntityKind::Local => self.read(self.var_of(id), expr.pos),
            EntityKind::Global(pkg) => self.node(entity.ty, expr.pos, ExprKind::Global(decl(pkg))),
            EntityKind::Func(pkg) => {
                let kind = ExprKind::Func(decl(pkg), self.type_args(expr));
                self.node(self.checked.type_of(expr), expr.pos, kind)
            }
            _ => unreachable!("{} is not a value", entity.name),
        }
    }

    fn type_args(&mut self, expr: &ast::Expr) -> Vec<TypeRef> {
        self.checked.type_args(expr).iter().map(|&arg| self.types.add(arg)).collect()
    }

    /// Selects each field of the path in turn, through pointers where there are any.
    pub(crate) fn fields(&mut self, mut value: Expr, path: &[u32], pos: Pos) -> Expr {
        for &index in path {
            if core(self.type_of(&value)).pointee().is_some() {
                value = self.deref(value, pos);
            }
            let ty = core(self.type_of(&value)).fields()[index as usize].ty;
            value = self.node(ty, pos, ExprKind::Field(value.into(), index));
        }
        value
    }

    pub(crate) fn deref(&mut self, pointer: Expr, pos: Pos) -> Expr {
        self.node(elem(self.type_of(&pointer)), pos, ExprKind::Deref(pointer.into()))
    }

    /// For `x.M`, gives the method and `x` adjusted to be its receiver.
    pub(crate) fn receiver(
        &mut self,
        operand: &ast::Expr,
        selected: &Selected,
        selector: &ast::Expr,
    ) -> (MethodRef, Expr) {
        let operand = self.expr(operand);
        let mut value = self.fields(operand, &selected.selection.path, selector.pos);
        if let Member::Method { holder, method } = selected.selection.member {
            value = match (self.type_of(&value) == holder, method.pointer_receiver) {
                (true, true) => self.address_of(value, selector.pos),
                (false, false) => self.deref(value, selector.pos),
                _ => value,
            };
        }
        (self.method_ref(self.type_of(&value), selected, selector), value)
    }

    fn method_ref(&mut self, receiver: Type, selected: &Selected, selector: &ast::Expr) -> MethodRef {
        let ident = match selected.selection.member {
            Member::Field(field) => field.ident,
            Member::Method { method, .. } => method.ident,
            Member::InterfaceMethod { method, .. } => method.ident,
        };
        MethodRef {
            receiver: self.types.add(receiver),
            name: ident.name,
            pkg: ident.pkg.map(|pkg| (pkg.path, pkg.name)),
            type_args: self.type_args(selector),
        }
    }

    fn binary(&mut self, op: ast::BinaryOp, left: &ast::Expr, right: &ast::Expr, ty: Type, pos: Pos) -> Expr {
        let (left, right) = match op {
            _ if op.is_shift() => (self.expr_as(left, ty), self.expr(right)),
            _ if op.is_comparison() => {
                let (left, right) = (self.expr(left), self.expr(right));
                self.comparable_pair(left, right)
            }
            _ => {
                let left = self.expr_as(left, ty);
                // What a constant guards may not even be valid on this target.
                match (op, &left.kind) {
                    (ast::BinaryOp::AndAnd, ExprKind::Const(Const::Bool(false)))
                    | (ast::BinaryOp::OrOr, ExprKind::Const(Const::Bool(true))) => return left,
                    (ast::BinaryOp::AndAnd | ast::BinaryOp::OrOr, ExprKind::Const(_)) => {
                        return self.expr_as(right, ty);
                    }
                    _ => (left, self.expr_as(right, ty)),
                }
            }
        };
        self.node(ty, pos, ExprKind::Binary(binary_op(op), left.into(), right.into()))
    }

    /// Converts one operand of a comparison to the type of the other, to which it is assignable.
    pub(crate) fn comparable_pair(&mut self, left: Expr, right: Expr) -> (Expr, Expr) {
        let generality = |ty: Type| match ty.interface() {
            Some(iface) => usize::MAX - iface.methods.len(),
            None => usize::from(ty != Basic::UntypedNil.ty()),
        };
        let (left_type, right_type) = (self.type_of(&left), self.type_of(&right));
        if generality(left_type) >= generality(right_type) {
            (left, self.convert(right, left_type))
        } else {
            (self.convert(left, right_type), right)
        }
    }
}

pub(crate) fn default_type(ty: Type) -> Type {
    match ty.kind() {
        Kind::Basic(Basic::UntypedBool) => Basic::Bool.ty(),
        Kind::Basic(Basic::UntypedInt) => Basic::Int.ty(),
        Kind::Basic(Basic::UntypedRune) => Basic::Int32.ty(),
        Kind::Basic(Basic::UntypedFloat) => Basic::Float64.ty(),
        Kind::Basic(Basic::UntypedComplex) => Basic::Complex128.ty(),
        Kind::Basic(Basic::UntypedString) => Basic::String.ty(),
        _ => ty,
    }
}

pub(crate) fn binary_op(op: ast::BinaryOp) -> BinaryOp {
    match op {
        ast::BinaryOp::OrOr => BinaryOp::LogicalOr,
        ast::BinaryOp::AndAnd => BinaryOp::LogicalAnd,
        ast::BinaryOp::Eq => BinaryOp::Eq,
        ast::BinaryOp::Ne => BinaryOp::Ne,
        ast::BinaryOp::Lt => BinaryOp::Lt,
        ast::BinaryOp::Le => BinaryOp::Le,
        ast::BinaryOp::Gt => BinaryOp::Gt,
        ast::BinaryOp::Ge => BinaryOp::Ge,
        ast::BinaryOp::Add => BinaryOp::Add,
        ast::BinaryOp::Sub => BinaryOp::Sub,
        ast::BinaryOp::Or => BinaryOp::Or,
        ast::BinaryOp::Xor => BinaryOp::Xor,
        ast::BinaryOp::Mul => BinaryOp::Mul,
        ast::BinaryOp::Div => BinaryOp::Div,
        ast::BinaryOp::Rem => BinaryOp::Rem,
        ast::BinaryOp::And => BinaryOp::And,
        ast::BinaryOp::AndNot => BinaryOp::AndNot,
        ast::BinaryOp::Shl => BinaryOp::Shl,
        ast::BinaryOp::Shr => BinaryOp::Shr,
    }
}
