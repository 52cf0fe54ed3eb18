//! Function and method declarations, up to their bodies.

use syntax::ast::{Expr, ExprKind, FuncDecl, UnaryOp};
use types::{Basic, Kind, Method, Subst, Type, TypeDecl};

use crate::checker::{Body, Check, Checker, Reported, Source, invalid};
use crate::{EntityId, FuncInfo};

impl<'a> Checker<'a> {
    pub(super) fn resolve_func(&mut self, id: EntityId, decl: &'a FuncDecl) {
        // What a signature mentions has no bearing on the order of initialization.
        let owner = self.env.owner.take();
        let receiver = decl.recv.as_ref().map(|field| self.receiver(&field.ty).unwrap_or(invalid()));
        let receiver_params = self.env.type_params.clone();
        let params = self.define_type_params(decl.type_params.iter().flat_map(|field| field.names.iter().copied()));
        match (decl.type_params.first(), receiver) {
            (Some(first), Some(_)) => self.require_version(27, first.names[0], "generic method"),
            (Some(first), None) => self.require_version(18, first.names[0], "type parameter"),
            (None, _) => {}
        }
        self.bind_type_params(&decl.type_params);
        self.set_constraints(&decl.type_params, &params);
        self.env.type_params.extend(&params);
        let ty = self.signature(&decl.ty);
        self.set_type(id, ty);
        self.detail_mut(id).params = params.clone().leak();
        if receiver.is_none() && self.is_entry_point(decl.name) {
            if let Some(first) = decl.type_params.first() {
                report!(self, first.names[0], "func {} must have no type parameters", decl.name.name);
            }
            if !decl.ty.params.is_empty() || !decl.ty.results.is_empty() {
                report!(self, decl.name, "func {} must have no arguments and no return values", decl.name.name);
            }
        }
        self.tables.funcs.insert(decl.name.id, FuncInfo { ty, receiver, receiver_params, params });
        self.env.owner = owner;
        let receiver = decl.recv.as_ref().and_then(|field| field.names.first().copied()).zip(receiver);
        match &decl.body {
            Some(block) => self.bodies.push(Body { env: self.env.clone(), receiver, syntax: &decl.ty, ty, block }),
            None => self.define_params(receiver, &decl.ty, ty),
        }
    }

    /// Resolves a receiver type, and declares the type parameters in it.
    fn receiver(&mut self, syntax: &'a Expr) -> Check<Type> {
        let (base, is_pointer) = match &syntax.unparen().kind {
            ExprKind::Unary(UnaryOp::Deref, base) => (base.unparen(), true),
            _ => (syntax.unparen(), false),
        };
        let ty = match &base.kind {
            ExprKind::Index(name, args) => {
                let instance = self.generic_receiver(name, args)?;
                if is_pointer { instance.pointer() } else { instance }
            }
            _ => self.type_expr(syntax),
        };
        let named = if let Kind::Pointer(named) = *ty.kind() { named } else { ty };
        let shown = |checker: &Self| checker.show(named);
        match named.kind() {
            Kind::Named(decl, args) if decl.pkg() == self.pkg => {
                if !args.is_empty() && self.env.type_params.is_empty() {
                    return fail!(self, base, "cannot define new methods on instantiated type {}", shown(self));
                }
            }
            Kind::Named(..) | Kind::Basic(_) => {
                return fail!(self, base, "cannot define new methods on non-local type {}", shown(self));
            }
            _ => return fail!(self, base, "invalid receiver type {}", self.show(ty)),
        }
        if let Some(instance) = self.instance_behind_aliases(base) {
            return fail!(self, base, "cannot define new methods on instantiated type {instance}");
        }
        self.when_settled(move |checker| {
            if matches!(named.under(), Kind::Pointer(_) | Kind::Interface(_) | Kind::Basic(Basic::UnsafePointer)) {
                report!(checker, base, "invalid receiver type {} (pointer or interface type)", checker.show(named));
            }
        });
        Ok(ty)
    }

    /// The instantiation that a valid type's name leads to through aliases, if it leads to one.
    fn instance_behind_aliases(&self, name: &Expr) -> Option<&'a Expr> {
        let Source::Type(spec) = self.detail(*self.package_scope.get(&name.as_ident()?.name)?).source else {
            return None;
        };
        let mut target = Some(&spec.ty).filter(|_| spec.is_alias)?;
        while let ExprKind::Paren(inner) | ExprKind::Unary(UnaryOp::Deref, inner) = &target.kind {
            target = inner;
        }
        if matches!(target.kind, ExprKind::Index(..)) { Some(target) } else { self.instance_behind_aliases(target) }
    }

    fn generic_receiver(&mut self, name: &'a Expr, args: &'a [Expr]) -> Check<Type> {
        self.require_version(18, name, "type parameter");
        let generic = self.generic_type(name);
        let params = self.define_type_params(args.iter().filter_map(Expr::as_ident));
        self.bind_defined(args.iter().filter_map(Expr::as_ident));
        self.env.type_params.clone_from(&params);
        let checked = generic.and_then(|id| self.check_receiver_params(id, name, args).map(|()| id));
        let Ok(id) = checked else {
            params.iter().for_each(|param| param.set_constraint(invalid()));
            return Err(Reported);
        };
        self.resolve_constraints(id);
        let declared = self.detail(id).params;
        let types: Vec<_> = params.iter().map(|param| param.ty()).collect();
        let renaming = Subst::new(declared, &types);
        for (&param, &original) in params.iter().zip(declared) {
            param.set_constraint(renaming.apply(original.constraint().unwrap_or_else(Type::any)));
            self.param_flow.identify(param, original);
        }
        Ok(renaming.apply(self.entity(id).ty))
    }

    fn check_receiver_params(&mut self, id: EntityId, name: &Expr, args: &[Expr]) -> Check<()> {
        if let Some(arg) = args.iter().find(|arg| arg.as_ident().is_none()) {
            return fail!(self, arg, "receiver type parameter {arg} must be an identifier");
        }
        if matches!(self.detail(id).source, Source::Type(spec) if spec.is_alias) {
            return fail!(self, name, "cannot define new methods on generic alias type {name}");
        }
        let (have, want) = (args.len(), self.detail(id).params.len());
        if have != want {
            return fail!(
                self,
                name,
                "receiver declares {have} type parameters, but receiver base type declares {want}"
            );
        }
        Ok(())
    }

    /// Gives a defined type of this package its methods, unless that has begun already.
    pub(crate) fn resolve_methods(&mut self, decl: TypeDecl) {
        let Some(ids) = self.unresolved_methods.remove(&decl) else { return };
        let mut methods = Vec::with_capacity(ids.len());
        for id in ids {
            let (Ok(()), Source::Func(syntax)) = (self.require_type_of(id), self.detail(id).source) else { continue };
            let Some(FuncInfo { ty, receiver, receiver_params, params }) =
                self.tables.funcs.get(&syntax.name.id).cloned()
            else {
                continue;
            };
            let pointer_receiver = receiver.is_some_and(|ty| matches!(ty.kind(), Kind::Pointer(_)));
            methods.push(Method {
                ident: self.member_ident(syntax.name.name),
                ty,
                pointer_receiver,
                receiver_params,
                params,
            });
        }
        decl.set_methods(methods);
        self.when_settled(move |checker| {
            for field in decl.underlying().map_or(&[][..], Type::fields).iter() {
                if let Some(&id) = checker.methods.get(&(decl, field.ident.name))
                    && field.ident == checker.member_ident(field.ident.name)
                {
                    report!(
                        checker,
                        checker.entity(id).pos,
                        "field and method with the same name {}",
                        field.ident.name
                    );
                }
            }
        });
    }
}
