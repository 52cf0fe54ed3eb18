//! Turns type expressions into types. An expression with an error gives the invalid type.

use base::{HashSet, Name};
use syntax::ast::{self, Expr, ExprKind, FuncType, Ident, UnaryOp};
use types::{Basic, ChanDir, Field, Kind, Signature, Type};

use super::type_set::{is_param, is_untyped};
use crate::checker::{Check, Checker, invalid};
use crate::{EntityId, EntityKind, Mode};

impl<'a> Checker<'a> {
    pub(crate) fn type_expr(&mut self, expr: &'a Expr) -> Type {
        self.visited[expr.id.index()] = true;
        let begin = self.spellings.begin_type();
        self.depth += 1;
        let ty = self.spelled_type(expr).unwrap_or_else(|_| {
            self.salvage_parts(expr);
            invalid()
        });
        self.depth -= 1;
        self.spellings.end_type(begin, ty);
        let node = self.node_mut(expr.id);
        (node.ty, node.mode) = (ty, Mode::Type);
        ty
    }

    /// A type that values can have, which a constraint is not.
    pub(crate) fn var_type(&mut self, expr: &'a Expr) -> Type {
        let ty = self.type_expr(expr);
        self.check_var_type(expr, ty);
        ty
    }

    pub(crate) fn check_var_type(&mut self, expr: &'a Expr, ty: Type) {
        if !matches!(ty.kind(), Kind::Named(..) | Kind::Interface(_)) {
            return;
        }
        self.when_settled(move |checker| {
            let cause = match ty.interface() {
                Some(iface) if iface.terms.is_some() => "contains type constraints",
                Some(iface) if iface.comparable => "is (or embeds) comparable",
                _ => return,
            };
            report!(checker, expr, "cannot use type {} outside a type constraint: interface {cause}", checker.show(ty));
        });
    }

    fn spelled_type(&mut self, expr: &'a Expr) -> Check<Type> {
        Ok(match &expr.kind {
            ExprKind::Name(_) | ExprKind::Selector(..) => {
                let id = self.type_name(expr)?;
                if !self.detail(id).params.is_empty() {
                    return fail!(self, expr, "cannot use generic type {expr} without instantiation");
                }
                self.entity(id).ty
            }
            ExprKind::Index(name, args) => {
                let id = self.generic_type(name)?;
                self.instantiate_type(id, expr, args)?
            }
            ExprKind::Paren(inner) => self.type_expr(inner),
            ExprKind::Unary(UnaryOp::Deref, elem) => {
                let ty = self.var_type(elem);
                if ty == invalid() { ty } else { ty.pointer() }
            }
            ExprKind::SliceType(elem) => self.var_type(elem).slice(),
            ExprKind::ArrayType(len, elem) => {
                let len = match len {
                    Some(len) => self.array_length(len),
                    None => fail!(self, expr, "invalid use of [...] array (outside a composite literal)"),
                };
                let elem = self.var_type(elem);
                let ty = elem.array(len?);
                self.when_settled(move |checker| checker.check_size(ty, expr.pos));
                ty
            }
            ExprKind::MapType(key_syntax, elem) => {
                let key = self.var_type(key_syntax);
                self.when_settled(move |checker| {
                    if checker.comparable(key, false).is_err() {
                        let hint = if is_param(key) { " (missing comparable constraint)" } else { "" };
                        report!(checker, **key_syntax, "invalid map key type {}{hint}", checker.show(key));
                    }
                });
                let elem = self.var_type(elem);
                self.when_settled(move |checker| {
                    [key, elem].into_iter().for_each(|ty| checker.check_allocatable(ty, expr.pos, "a map key or value"))
                });
                Type::new(Kind::Map(key, elem))
            }
            ExprKind::ChanType(dir, elem) => {
                let dir = match dir {
                    ast::ChanDir::Both => ChanDir::Both,
                    ast::ChanDir::Send => ChanDir::Send,
                    ast::ChanDir::Recv => ChanDir::Recv,
                };
                let elem = self.var_type(elem);
                self.when_settled(move |checker| checker.check_channel_elem(elem, expr.pos));
                Type::new(Kind::Chan(dir, elem))
            }
            ExprKind::FuncType(func) => self.signature(func),
            ExprKind::StructType(fields) => self.struct_type(fields),
            ExprKind::InterfaceType(elements) => self.interface_type(elements),
            ExprKind::Dots(_) => return fail!(self, expr, "invalid use of ..."),
            _ => return fail!(self, expr, "{expr} is not a type"),
        })
    }

    fn type_name(&mut self, expr: &'a Expr) -> Check<EntityId> {
        self.visited[expr.id.index()] = true;
        let found = match &expr.kind {
            ExprKind::Selector(operand, member) => self.qualified_name(expr, operand, *member),
            _ => expr.as_ident().map(|ident| self.use_name(ident)),
        };
        match found.transpose()? {
            Some(id) if matches!(self.entity(id).kind, EntityKind::Type) => self.require_type_of(id).map(|()| id),
            _ => {
                // An undefined qualifier is the more useful thing to report.
                if let ExprKind::Selector(operand, _) = &expr.kind
                    && found.is_none()
                {
                    let x = self.any_expr(operand)?;
                    self.complete(x.ty)?;
                }
                fail!(self, expr, "{expr} is not a type")
            }
        }
    }

    /// Resolves the name before a list of type arguments.
    pub(crate) fn generic_type(&mut self, expr: &'a Expr) -> Check<EntityId> {
        let id = self.type_name(expr)?;
        if self.detail(id).params.is_empty() {
            let ty = self.entity(id).ty;
            if ty == invalid() {
                self.valid(ty, expr)?;
            }
            return fail!(self, expr, "{expr} is not a generic type");
        }
        Ok(id)
    }

    fn array_length(&mut self, expr: &'a Expr) -> Check<u64> {
        if let Some(ident) = expr.as_ident()
            && self.find(ident.name).is_none()
        {
            self.visited[expr.id.index()] = true;
            return fail!(self, expr, "undefined array length {expr} or missing type constraint");
        }
        let x = self.value(expr)?;
        let Some(value) = self.value_of(x) else {
            return fail!(self, x, "array length {} must be constant", self.describe(x));
        };
        if value.as_int().is_none() || !(is_untyped(x.ty) || x.ty.is(Basic::is_integer)) {
            return fail!(self, x, "array length {} must be integer", self.describe(x));
        }
        match value.to_i128().filter(|len| (0..=i64::MAX.into()).contains(len)) {
            Some(len) => Ok(len as u64),
            None => fail!(self, x, "invalid array length {expr}"),
        }
    }

    pub(crate) fn signature(&mut self, func: &'a FuncType) -> Type {
        let mut signature = Signature::default();
        for (index, field) in func.params.iter().enumerate() {
            let ty = match &field.ty.kind {
                ExprKind::Dots(elem) if index + 1 == func.params.len() && field.names.len() <= 1 => {
                    signature.variadic = true;
                    self.var_type(elem).slice()
                }
                ExprKind::Dots(elem) => {
                    report!(self, field.ty, "can only use ... with final parameter in list");
                    self.var_type(elem)
                }
                _ => self.var_type(&field.ty),
            };
            signature.params.extend(std::iter::repeat_n(ty, field.names.len().max(1)));
        }
        for field in &func.results {
            let ty = self.var_type(&field.ty);
            signature.results.extend(std::iter::repeat_n(ty, field.names.len().max(1)));
        }
        let names = func.params.iter().chain(&func.results).flat_map(|field| field.names.iter().copied());
        for ident in repeated(names) {
            report!(self, ident, "{} redeclared in this block", ident.name);
        }
        Type::new(Kind::Func(signature))
    }

    fn struct_type(&mut self, syntax: &'a [ast::Field]) -> Type {
        let mut fields = Vec::with_capacity(syntax.len());
        let mut seen = HashSet::<Name>::default();
        for field in syntax {
            let ty = self.var_type(&field.ty);
            let tag = field.tag.clone().map_or(&[][..], |tag| tag.leak());
            let embedded = field.names.is_empty();
            if embedded {
                self.when_settled(move |checker| checker.check_embedded(&field.ty, ty));
            }
            for ident in field.names.iter().copied().chain(embedded.then(|| embedded_name(&field.ty)).flatten()) {
                if ident.name.is_blank() || seen.insert(ident.name) {
                    fields.push(Field { ident: self.member_ident(ident.name), ty, embedded, tag });
                } else {
                    report!(self, ident, "{} redeclared", ident.name);
                }
            }
        }
        Type::new(Kind::Struct(fields))
    }

    fn check_embedded(&mut self, expr: &Expr, ty: Type) {
        let base = if let Kind::Pointer(base) = *ty.kind() { base } else { ty };
        let what = match base.under() {
            Kind::Basic(Basic::UnsafePointer) => "unsafe.Pointer",
            Kind::Pointer(_) => "a pointer",
            Kind::Param(_) => "a (pointer to a) type parameter",
            Kind::Interface(_) if base != ty => "a pointer to an interface",
            _ => return,
        };
        report!(self, expr, "embedded field type cannot be {what}");
    }
}

fn embedded_name(ty: &Expr) -> Option<Ident> {
    match &ty.kind {
        ExprKind::Unary(_, inner) | ExprKind::Index(inner, _) => embedded_name(inner),
        ExprKind::Selector(_, name) => Some(*name),
        _ => ty.as_ident(),
    }
}

/// The identifiers, other than `_`, that repeat an earlier one.
pub(crate) fn repeated(names: impl Iterator<Item = Ident>) -> Vec<Ident> {
    let mut names: smallvec::SmallVec<[Ident; 8]> = names.filter(|ident| !ident.name.is_blank()).collect();
    names.sort_by_key(|ident| ident.name.as_ptr());
    names.windows(2).filter(|pair| pair[0].name == pair[1].name).map(|pair| pair[1]).collect()
}
