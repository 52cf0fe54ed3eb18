//! Type declarations and type parameter lists.
//!
//! Naming a defined type does not resolve it; only a need for its underlying type does. Constraints and methods come
//! later still. That order lets declarations refer to each other in every way that Go allows.

use syntax::ast::{Field, Ident, TypeSpec};
use types::{Kind, Type, TypeDecl, TypeParam};

use crate::checker::{Check, Checker, Progress, Source, invalid};
use crate::{EntityId, EntityKind};

impl<'a> Checker<'a> {
    pub(super) fn define_type(&mut self, spec: &'a TypeSpec) -> EntityId {
        let params = self.define_type_params(spec.type_params.iter().flat_map(|field| field.names.iter().copied()));
        let id = self.define(spec.name, EntityKind::Type, invalid());
        match (spec.is_alias, spec.type_params.first()) {
            (true, Some(first)) => self.require_version(23, first.names[0], "generic type alias"),
            (true, None) => self.require_version(9, spec.name, "type alias"),
            (false, Some(first)) => self.require_version(18, first.names[0], "type parameter"),
            (false, None) => {}
        }
        if !spec.is_alias {
            let implicit = &self.env.type_params;
            let all = [implicit, &params[..]].concat();
            let decl = TypeDecl::new(self.pkg, spec.name.name, spec.local_index, all, implicit.len());
            self.type_entities.insert(decl, id);
            self.set_type(id, decl.ty());
        }
        let detail = self.detail_mut(id);
        (detail.source, detail.params) = (Source::Type(spec), params.leak());
        id
    }

    pub(super) fn define_type_params(&mut self, names: impl Iterator<Item = Ident>) -> Vec<TypeParam> {
        let define = |ident: Ident| {
            let param = TypeParam::new(ident.name);
            self.define(ident, EntityKind::Type, param.ty());
            self.param_flow.add(param);
            param
        };
        names.map(define).collect()
    }

    pub(super) fn bind_defined(&mut self, names: impl Iterator<Item = Ident>) {
        for name in names {
            if let Some(id) = self.defined_by(name) {
                self.bind(id);
            }
        }
    }

    pub(super) fn bind_type_params(&mut self, fields: &[Field]) {
        self.bind_defined(fields.iter().flat_map(|field| field.names.iter().copied()));
    }

    pub(super) fn set_constraints(&mut self, fields: &'a [Field], params: &[TypeParam]) {
        let mut params = params.iter();
        for field in fields {
            let constraint = self.constraint(&field.ty);
            params.by_ref().take(field.names.len()).for_each(|param| param.set_constraint(constraint));
        }
    }

    pub(super) fn resolve_type(&mut self, id: EntityId, spec: &'a TypeSpec) {
        self.bind_type_params(&spec.type_params);
        let mut ty = self.type_expr(&spec.ty);
        if let Kind::Param(param) = ty.kind()
            && (!spec.is_alias || self.detail(id).params.contains(param))
        {
            report!(self, spec.ty, "cannot use a type parameter as RHS in type declaration");
            ty = invalid();
        }
        match self.entity(id).ty.decl() {
            Some(decl) => {
                let finite = self.complete(ty).and_then(|()| self.check_finite(decl, ty));
                decl.set_underlying(finite.map_or(invalid(), |()| ty.underlying()));
            }
            None => self.set_type(id, ty),
        }
    }

    /// Resolves the constraints of a package-level generic type, unless that has begun already.
    pub(super) fn resolve_constraints(&mut self, id: EntityId) {
        if let Source::Type(spec) = self.detail(id).source
            && self.unresolved_constraints.remove(&id)
        {
            self.at_package_level(id, |checker| {
                checker.bind_type_params(&spec.type_params);
                checker.set_constraints(&spec.type_params, checker.detail(id).params);
            });
        }
    }

    pub(super) fn local_type(&mut self, spec: &'a TypeSpec) {
        let id = self.define_type(spec);
        self.bind(id);
        self.in_block(|checker| {
            checker.while_resolving(id, |checker| {
                checker.resolve_type(id, spec);
                checker.set_constraints(&spec.type_params, checker.detail(id).params);
            });
        });
        self.run_postponed();
    }

    /// Makes sure that a type has its underlying type. Fails if that is being computed right now.
    pub(crate) fn complete(&mut self, ty: Type) -> Check<()> {
        match self.try_complete(ty) {
            Some(id) => self.cycle_back_to(id),
            None => Ok(()),
        }
    }

    /// As [`Self::complete`], but returns the declaration in progress and reports nothing.
    pub(crate) fn try_complete(&mut self, ty: Type) -> Option<EntityId> {
        let decl = ty.decl().filter(|decl| decl.underlying().is_none())?;
        let id = *self.type_entities.get(&decl)?;
        self.resolve(id);
        (self.detail(id).progress != Progress::Done).then_some(id)
    }
}
