//! Constant and variable declarations, at package level and in functions.

use syntax::ast::{Decl, Expr, ValueSpec};
use types::{Basic, Type};

use crate::checker::{Check, Checker, Progress, invalid};
use crate::{EntityId, EntityKind, Mode};

/// Gives each spec of a constant group its `iota` and the spec whose type and values it uses.
pub(super) fn with_repeated_values(specs: &[ValueSpec]) -> impl Iterator<Item = (usize, &ValueSpec, &ValueSpec)> {
    let mut last = 0;
    specs.iter().enumerate().map(move |(iota, spec)| {
        if spec.ty.is_some() || !spec.values.is_empty() {
            last = iota;
        }
        (iota, spec, &specs[last])
    })
}

impl<'a> Checker<'a> {
    pub(super) fn check_const_count(&mut self, own: &ValueSpec, spec: &ValueSpec) {
        if let Some(name) = own.names.get(spec.values.len()) {
            report!(self, name, "missing init expr for const declaration");
        } else if let Some(extra) = spec.values.get(own.names.len()) {
            report!(self, if own.values.is_empty() { own.names[0].pos } else { extra.start_pos() }, "extra init expr");
        }
    }

    pub(super) fn resolve_const(&mut self, id: EntityId, spec: &'a ValueSpec, index: usize, iota: usize) {
        let outer = (self.env.iota.replace(iota), self.error_pos);
        // An error in a repeated expression belongs to the line that repeats it.
        if spec.names.get(index).and_then(|&name| self.defined_by(name)) != Some(id) {
            self.error_pos = Some(self.entity(id).pos);
        }
        if let Some(value) = spec.values.get(index) {
            let _ = self.const_value(id, spec.ty.as_ref(), value);
        }
        (self.env.iota, self.error_pos) = outer;
    }

    fn const_value(&mut self, id: EntityId, ty: Option<&'a Expr>, value: &'a Expr) -> Check<()> {
        let declared = ty.map(|syntax| (syntax, self.type_expr(syntax)));
        if let Some((syntax, ty)) = declared {
            self.complete(ty)?;
            if !ty.is(|basic| basic != Basic::UnsafePointer) {
                self.salvage(value);
                return fail!(self, syntax, "invalid constant type {}", self.show(ty));
            }
        }
        let mut x = self.value(value)?;
        if !x.is_constant() {
            return fail!(self, x, "{} is not constant", self.describe(x));
        }
        if let Some((_, ty)) = declared {
            x = self.assign(x, ty, &"constant declaration")?;
            x.ty = ty;
        }
        if let Mode::Constant(value) = x.mode {
            self.set_type(id, x.ty);
            self.detail_mut(id).value = Some(value);
        }
        Ok(())
    }

    pub(super) fn resolve_global(&mut self, id: EntityId, spec: &'a ValueSpec, index: usize) {
        let declared = spec.ty.as_ref().map(|ty| self.var_type(ty));
        if spec.names.len() == spec.values.len() {
            return self.initialize(&[id], declared, std::slice::from_ref(&spec.values[index]), spec);
        }
        // The variables share their value, so they are resolved together.
        let all: Vec<_> = spec.names.iter().filter_map(|&name| self.defined_by(name)).collect();
        all.iter().for_each(|&id| self.detail_mut(id).progress = Progress::Resolving);
        // The first stands for all in the order of initialization.
        self.env.owner = Some(all[0]);
        self.initialize(&all, declared, &spec.values, spec);
        all.iter().for_each(|&id| self.detail_mut(id).progress = Progress::Done);
        if !spec.values.is_empty() {
            all[1..].iter().for_each(|&other| self.detail_mut(other).mentions.push(all[0]));
        }
    }

    fn initialize(&mut self, vars: &[EntityId], declared: Option<Type>, values: &'a [Expr], spec: &ValueSpec) {
        vars.iter().for_each(|&id| self.set_type(id, declared.unwrap_or_else(invalid)));
        if values.is_empty() {
            return;
        }
        let operands = self.assigned_values(vars.len(), values, spec.names[0].pos);
        for (&id, x) in vars.iter().zip(operands) {
            let context = &"variable declaration";
            match (x, declared) {
                (Ok(x), Some(ty)) if self.assign(x, ty, context).is_ok() => {}
                (Ok(x), None) if let Ok(x) = self.with_default_type(x, context) => self.set_type(id, x.ty),
                _ => self.detail_mut(id).used = true,
            }
        }
    }

    pub(crate) fn local_decl(&mut self, decl: &'a Decl) {
        match decl {
            Decl::Const(specs) => {
                for (iota, own, spec) in with_repeated_values(specs) {
                    self.check_const_count(own, spec);
                    let ids: Vec<_> = own.names.iter().map(|&n| self.define(n, EntityKind::Const, invalid())).collect();
                    ids.iter().enumerate().for_each(|(index, &id)| self.resolve_const(id, spec, index, iota));
                    ids.into_iter().for_each(|id| self.bind(id));
                }
            }
            Decl::Var(specs) => {
                for spec in specs {
                    if let Some(embed) = spec.embeds.first() {
                        report!(self, embed.pos, "go:embed cannot apply to var inside func");
                    }
                    let declared = spec.ty.as_ref().map(|ty| self.var_type(ty));
                    let ids: Vec<_> =
                        spec.names.iter().map(|&n| self.define(n, EntityKind::Local, invalid())).collect();
                    self.initialize(&ids, declared, &spec.values, spec);
                    ids.into_iter().for_each(|id| self.bind_variable(id));
                }
            }
            Decl::Type(specs) => specs.iter().for_each(|spec| self.local_type(spec)),
            Decl::Func(decl) => report!(self, decl.pos, "function declaration inside a function"),
        }
    }
}
