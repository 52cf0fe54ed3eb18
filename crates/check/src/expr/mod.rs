//! Expressions. This file evaluates the simple ones and dispatches the rest.

mod assign;
mod builtin;
mod call;
mod composite;
mod conversion;
mod fold;
mod index;
mod operand;
mod operator;
mod selector;
mod unsafe_builtin;
mod untyped;

use smallvec::SmallVec;
use syntax::ast::{Expr, ExprKind, FuncLit, LiteralKind};
use syntax::literal;
use types::{Basic, Constant, Kind, Type};

pub(crate) use operand::{Generic, Operand, Operands};

use crate::checker::{Body, Check, Checker, invalid};
use crate::typing::type_set::is_param;
use crate::{EntityId, EntityKind, Mode};

/// Longer numeric literals are refused, since reading them takes more than linear time.
const MAX_LITERAL_LEN: usize = 10_000;

impl<'a> Checker<'a> {
    /// Evaluates anything: a value, several or none, a type or a builtin, generic or not.
    pub(crate) fn any_expr(&mut self, expr: &'a Expr) -> Check<Operand<'a>> {
        self.depth += 1;
        let result = self.evaluate(expr);
        self.depth -= 1;
        self.record(expr, result)
    }

    fn record(&mut self, expr: &'a Expr, result: Check<Operand<'a>>) -> Check<Operand<'a>> {
        self.visited[expr.id.index()] = true;
        let x = Operand { expr, ..result.inspect_err(|_| self.salvage_parts(expr))? };
        if !matches!(x.mode, Mode::Type | Mode::Builtin(_)) {
            self.complete(x.ty)?;
            self.valid(x.ty, expr)?;
        }
        let node = self.node_mut(expr.id);
        (node.ty, node.mode) = (x.ty, x.mode);
        Ok(x)
    }

    /// Evaluates a single value.
    pub(crate) fn value(&mut self, expr: &'a Expr) -> Check<Operand<'a>> {
        let x = self.value_or_generic(expr)?;
        self.infer_func_value(x, None)
    }

    /// Evaluates a single value, which may be a generic function that its context will instantiate.
    pub(crate) fn value_or_generic(&mut self, expr: &'a Expr) -> Check<Operand<'a>> {
        let x = self.any_expr(expr)?;
        self.single_value(x)
    }

    pub(crate) fn single_value(&mut self, x: Operand<'a>) -> Check<Operand<'a>> {
        match x.mode {
            Mode::NoValue => fail!(self, x, "{} used as value", self.describe(x)),
            Mode::Builtin(_) => fail!(self, x, "{} must be called", self.describe(x)),
            Mode::Type => self.valid(x.ty, x).and_then(|_| fail!(self, x, "{} is not an expression", self.describe(x))),
            _ if matches!(x.ty.kind(), Kind::Tuple(_)) => {
                fail!(self, x, "multiple-value {} in single-value context", self.describe(x))
            }
            _ => Ok(x),
        }
    }

    /// Evaluates a type or a single value.
    pub(crate) fn value_or_type(&mut self, expr: &'a Expr) -> Check<Operand<'a>> {
        let x = self.any_expr(expr)?;
        self.as_value_or_type(x)
    }

    fn as_value_or_type(&mut self, x: Operand<'a>) -> Check<Operand<'a>> {
        match x.mode {
            Mode::Type if x.is_generic() => fail!(self, x, "cannot use generic type {} without instantiation", x.expr),
            Mode::Type if x.ty == invalid() => self.valid(x.ty, x).map(|_| x),
            Mode::Type => Ok(x),
            _ => self.single_value(x).and_then(|x| self.infer_func_value(x, None)),
        }
    }

    /// Evaluates a list of values, or one call with several results. Generic functions are left as they are.
    pub(crate) fn values(&mut self, exprs: &'a [Expr]) -> Check<Operands<'a>> {
        if let [only] = exprs {
            return self.results(only)?.into_iter().collect();
        }
        let values: Check<_> = exprs.iter().map(|expr| self.value_or_generic(expr)).collect();
        values.inspect_err(|_| exprs.iter().for_each(|expr| self.salvage(expr)))
    }

    /// Evaluates an expression that may have several results, some of which may be invalid.
    pub(crate) fn results(&mut self, expr: &'a Expr) -> Check<SmallVec<[Check<Operand<'a>>; 2]>> {
        let x = self.any_expr(expr)?;
        if let (Mode::Value, Kind::Tuple(types)) = (x.mode, x.ty.kind()) {
            let part = |&ty| self.complete(ty).and_then(|()| self.valid(ty, x)).map(|ty| Operand { ty, ..x });
            return Ok(types.iter().map(part).collect());
        }
        self.single_value(x).map(|x| smallvec::smallvec![Ok(x)])
    }

    /// Evaluates an expression that an error made the checker skip, so that what it mentions counts as used.
    pub(crate) fn salvage(&mut self, expr: &'a Expr) {
        match &expr.kind {
            _ if self.visited[expr.id.index()] || expr.is_blank() => {}
            ExprKind::Composite(literal) if literal.ty.is_none() => self.salvage_parts(expr),
            _ => drop(self.any_expr(expr)),
        }
    }

    pub(crate) fn salvage_parts(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Call(call) => std::iter::once(&call.callee).chain(&call.args).for_each(|part| self.salvage(part)),
            ExprKind::Index(_, indices) => indices.iter().for_each(|index| self.salvage(index)),
            ExprKind::Slice(slice) => {
                [&slice.low, &slice.high, &slice.max].into_iter().flatten().for_each(|bound| self.salvage(bound));
            }
            ExprKind::Binary(_, left, right) | ExprKind::Assert(left, right) => {
                self.salvage(left);
                self.salvage(right);
            }
            ExprKind::Unary(_, operand) | ExprKind::Dots(operand) => self.salvage(operand),
            ExprKind::Composite(literal) => {
                for element in &literal.elements {
                    // A bare name may be that of a field.
                    match element.key.as_ref().map(|key| (key, key.as_ident())) {
                        Some((_, Some(ident))) if self.find(ident.name).is_some() => drop(self.use_name(ident)),
                        Some((key, None)) => self.salvage(key),
                        _ => {}
                    }
                    self.salvage(&element.value);
                }
            }
            _ => {}
        }
    }

    fn evaluate(&mut self, expr: &'a Expr) -> Check<Operand<'a>> {
        match &expr.kind {
            &ExprKind::Name(name) => {
                let id = self.use_name(syntax::ast::Ident { id: expr.id, pos: expr.pos, name })?;
                self.entity_operand(expr, id)
            }
            &ExprKind::Literal(kind, text) => self.literal(expr, kind, text),
            ExprKind::Composite(literal) => self.composite(expr, literal, None),
            ExprKind::FuncLit(literal) => Ok(self.func_literal(expr, literal)),
            ExprKind::Paren(inner) => match self.any_expr(inner)? {
                // Inference does not see through parentheses.
                x if x.is_generic() => self.as_value_or_type(x),
                x => Ok(x),
            },
            ExprKind::Selector(operand, member) => self.selector(expr, operand, *member),
            ExprKind::Index(operand, indices) => self.index(expr, operand, indices),
            ExprKind::Slice(slice) => self.slice(expr, slice),
            ExprKind::Assert(operand, ty) => self.assertion(expr, operand, ty),
            ExprKind::TypeGuard(_) => fail!(self, expr, "use of .(type) outside type switch"),
            ExprKind::Call(call) => self.call(expr, call),
            ExprKind::Unary(op, operand) => self.unary(expr, *op, operand),
            ExprKind::Binary(op, left, right) => self.binary(expr, *op, left, right),
            ExprKind::ArrayType(..)
            | ExprKind::SliceType(_)
            | ExprKind::Dots(_)
            | ExprKind::StructType(_)
            | ExprKind::InterfaceType(_)
            | ExprKind::FuncType(_)
            | ExprKind::MapType(..)
            | ExprKind::ChanType(..) => Ok(Operand::new(expr, Mode::Type, self.type_expr(expr))),
        }
    }

    fn entity_operand(&mut self, expr: &'a Expr, id: EntityId) -> Check<Operand<'a>> {
        self.require_type_of(id)?;
        let (entity, detail) = (*self.entity(id), self.detail(id));
        let (ty, params) = (entity.ty, detail.params);
        let mode = match (entity.kind, detail.value, self.env.iota) {
            (EntityKind::Local | EntityKind::Global(_), ..) => Mode::Variable,
            (EntityKind::Const, Some(value), _) => Mode::Constant(value),
            (EntityKind::Const, ..) if !self.is_predeclared(id) => Mode::Value,
            (EntityKind::Const, _, Some(iota)) => Mode::Constant(self.add_constant(Constant::int(iota))),
            (EntityKind::Const, ..) => return fail!(self, expr, "cannot use iota outside constant declaration"),
            (EntityKind::Func(_), ..) if params.is_empty() => Mode::Value,
            (EntityKind::Func(_), ..) => return Ok(self.generic_func(expr, ty, params, (&[], &[]))),
            (EntityKind::Type, ..) if params.is_empty() => Mode::Type,
            (EntityKind::Type, ..) => {
                return Ok(Operand { generic: Generic::Type(id), ..Operand::new(expr, Mode::Type, ty) });
            }
            (EntityKind::Builtin(builtin), ..) => Mode::Builtin(builtin),
            (EntityKind::Nil, ..) => Mode::Nil,
            (EntityKind::Package | EntityKind::Label, ..) => {
                return fail!(self, expr, "use of package {} without selector", entity.name);
            }
        };
        Ok(Operand::new(expr, mode, ty))
    }

    fn literal(&mut self, expr: &'a Expr, kind: LiteralKind, text: &str) -> Check<Operand<'a>> {
        let basic = match kind {
            LiteralKind::Int => Basic::UntypedInt,
            LiteralKind::Float => Basic::UntypedFloat,
            LiteralKind::Imaginary => Basic::UntypedComplex,
            LiteralKind::Rune => Basic::UntypedRune,
            LiteralKind::String => Basic::UntypedString,
        };
        let value = match kind {
            LiteralKind::Rune => Some(Constant::int(literal::rune_value(text))),
            LiteralKind::String => Some(Constant::String(literal::string_value(text).into())),
            _ if text.len() > MAX_LITERAL_LEN => {
                return fail!(self, expr, "excessively long constant: {}... ({} chars)", &text[..10], text.len());
            }
            _ => {
                let is_hex = text.starts_with("0x") || text.starts_with("0X");
                if text.contains('_')
                    || if is_hex { kind != LiteralKind::Int } else { text.contains(['b', 'B', 'o', 'O']) }
                {
                    self.require_version(13, expr, format_args!("numeric literal {text}"));
                }
                Constant::from_literal(text)
            }
        };
        self.constant_operand(expr, basic.ty(), value)
    }

    fn func_literal(&mut self, expr: &'a Expr, literal: &'a FuncLit) -> Operand<'a> {
        let ty = self.signature(&literal.ty);
        if self.is_settled() {
            let effects = self.effects;
            self.in_block(|checker| checker.func_body(None, &literal.ty, ty, &literal.body));
            self.effects = effects;
        } else {
            let mut env = self.env.clone();
            env.scopes.open_block();
            self.bodies.push(Body { env, receiver: None, syntax: &literal.ty, ty, block: &literal.body });
        }
        Operand::new(expr, Mode::Value, ty)
    }

    fn assertion(&mut self, expr: &'a Expr, operand: &'a Expr, target: &'a Expr) -> Check<Operand<'a>> {
        let x = self.asserted_operand(operand)?;
        let ty = self.var_type(target);
        if let Err(cause) = self.may_hold(x.ty, ty) {
            return fail!(self, expr, "impossible type assertion: {expr}\n\t{cause}");
        }
        Ok(Operand::new(expr, Mode::CommaOk, ty))
    }

    /// Evaluates the `x` of `x.(T)` or `x.(type)`.
    pub(crate) fn asserted_operand(&mut self, expr: &'a Expr) -> Check<Operand<'a>> {
        let x = self.value(expr)?;
        if is_param(x.ty) {
            return fail!(
                self,
                x,
                "invalid operation: cannot use type assertion on type parameter value {}",
                self.describe(x)
            );
        }
        if !x.ty.is_interface() {
            return fail!(self, x, "invalid operation: {} is not an interface", self.describe(x));
        }
        Ok(x)
    }

    /// Whether a value of the interface type `holder` can be asserted to have type `ty`.
    pub(crate) fn may_hold(&mut self, holder: Type, ty: Type) -> Result<(), String> {
        self.try_complete(ty);
        let Some(iface) = holder.interface().filter(|_| !ty.is_interface() && !is_param(ty)) else { return Ok(()) };
        let methods = self.has_methods(ty, iface);
        methods.map_err(|cause| format!("{} does not implement {} {cause}", self.show(ty), self.show(holder)))
    }
}
