//! Import declarations and the names they bring in.

use base::{Name, Pos};
use syntax::ast::{Ident, Import};
use types::{Object, ObjectKind, Pkg};

use crate::checker::{Check, Checker, Reported, Source, invalid};
use crate::{Config, EntityId, EntityKind};

pub(crate) struct Imported<'a> {
    syntax: &'a Import,
    file: usize,
    target: Target,
    pub(crate) used: bool,
}

#[derive(Clone, Copy)]
enum Target {
    Package(&'static types::Package),
    Unsafe,
    Broken,
}

impl Imported<'_> {
    pub(crate) fn pkg(&self) -> Option<Pkg> {
        if let Target::Package(package) = self.target { Some(package.pkg) } else { None }
    }

    pub(crate) fn is_broken_dot_import(&self, file: usize) -> bool {
        self.file == file && matches!(self.target, Target::Broken) && self.local_name() == "."
    }

    fn package_name(&self) -> Name {
        self.pkg().map_or_else(|| self.syntax.path.rsplit('/').next().unwrap_or_default().into(), |pkg| pkg.name)
    }

    fn local_name(&self) -> Name {
        self.syntax.name.map_or_else(|| self.package_name(), |ident| ident.name)
    }
}

impl<'a> Checker<'a> {
    pub(super) fn import(&mut self, syntax: &'a Import, config: &mut Config<'_>) {
        let path = &syntax.path;
        let is_illegal =
            |c: &char| c.is_control() || c.is_whitespace() || "!\"#$%&'()*,:;<=>?[\\]^{|}`\u{fffd}".contains(*c);
        let target = match path.chars().find(is_illegal) {
            _ if path == "unsafe" => Ok(Target::Unsafe),
            _ if path.is_empty() => Err("invalid import path (empty string)".into()),
            Some(c) => Err(format!("invalid import path (invalid character {c:?})")),
            None => {
                (config.importer)(path).map(Target::Package).map_err(|why| format!("could not import {path} ({why})"))
            }
        };
        let target = target.unwrap_or_else(|message| {
            self.report(syntax.path_pos, message);
            Target::Broken
        });
        let import = Imported { syntax, file: self.env.file, target, used: matches!(target, Target::Broken) };
        let name = import.local_name();
        self.imports.push(import);
        match (&*name, target) {
            ("_", _) | (".", Target::Broken) => {}
            ("init", _) => report!(self, syntax.pos, "cannot import package as init - init must be a func"),
            (".", Target::Package(package)) => {
                for object in package.objects().iter().filter(|object| object.name.is_exported()) {
                    let id = self.foreign_entity(package.pkg, object);
                    self.add_to_file(id);
                }
            }
            (".", Target::Unsafe) => {
                for index in 0..self.universe.len() {
                    let entity = self.tables.entities[index];
                    if let Some(member) = entity.name.strip_prefix("unsafe.") {
                        let id = self.new_entity(member.into(), Pos::default(), entity.kind, entity.ty);
                        self.add_to_file(id);
                    }
                }
            }
            _ => {
                let id = self.new_entity(name, syntax.pos, EntityKind::Package, invalid());
                self.add_to_file(id);
            }
        }
    }

    /// Declares a name for the latest import.
    fn add_to_file(&mut self, id: EntityId) {
        let (index, name) = (self.imports.len() - 1, self.entity(id).name);
        self.detail_mut(id).source = Source::Import(index);
        if *self.file_scopes[self.env.file].entry(name).or_insert(id) != id {
            report!(self, self.imports[index].syntax.pos, "{name} redeclared in this block");
        }
    }

    fn foreign_entity(&mut self, pkg: Pkg, object: &'static Object) -> EntityId {
        let (kind, params) = match &object.kind {
            ObjectKind::Const(_) => (EntityKind::Const, &[][..]),
            ObjectKind::Var => (EntityKind::Global(pkg), &[][..]),
            ObjectKind::Func { params } => (EntityKind::Func(pkg), &params[..]),
            ObjectKind::Type => (EntityKind::Type, object.ty.decl().map_or(&[][..], |decl| decl.params())),
            ObjectKind::Alias { params } => (EntityKind::Type, &params[..]),
        };
        let id = self.new_entity(object.name, Pos::default(), kind, object.ty);
        self.detail_mut(id).params = params;
        if let ObjectKind::Const(value) = &object.kind {
            self.detail_mut(id).value = Some(self.add_constant(value.clone()));
        }
        id
    }

    pub(crate) fn imported_member(&mut self, index: usize, qualifier: Ident, member: Ident) -> Check<EntityId> {
        let (qualifier, name) = (qualifier.name, member.name);
        let package = match self.imports[index].target {
            Target::Package(package) => package,
            Target::Broken => return Err(Reported),
            Target::Unsafe => match self.universe.get(&format!("unsafe.{name}").into()) {
                Some(&id) => return Ok(id),
                None => return fail!(self, member, "undefined: {qualifier}.{name}"),
            },
        };
        if let Some(&id) = self.foreign_entities.get(&(package.pkg.path, name)) {
            return Ok(id);
        }
        if let Some(object) = package.lookup(name).filter(|_| name.is_exported()) {
            let id = self.foreign_entity(package.pkg, object);
            self.foreign_entities.insert((package.pkg.path, name), id);
            return Ok(id);
        }
        match package
            .objects()
            .iter()
            .find(|object| object.name.is_exported() && object.name.eq_ignore_ascii_case(&name))
        {
            Some(similar) => fail!(self, member, "undefined: {qualifier}.{name} (but have {})", similar.name),
            None if package.lookup(name).is_some() => {
                fail!(self, member, "name {name} not exported by package {}", package.pkg.name)
            }
            None => fail!(self, member, "undefined: {qualifier}.{name}"),
        }
    }

    pub(super) fn report_import_conflicts(&mut self) {
        for index in self.universe.len()..self.details.len() {
            let name = self.tables.entities[index].name;
            if let Source::Import(import) = self.details[index].source
                && let Some(&other) = self.package_scope.get(&name)
            {
                let path = &self.imports[import].syntax.path;
                report!(self, self.entity(other).pos, "{name} already declared through import of package {path:?}");
            }
        }
    }

    pub(crate) fn report_unused_imports(&mut self) {
        for index in 0..self.imports.len() {
            let import = &self.imports[index];
            let (Import { pos, path, .. }, name) = (import.syntax, import.local_name());
            match &*name {
                _ if import.used => {}
                "_" | "init" => {}
                "." => report!(self, pos, "{path:?} imported and not used"),
                name if path.rsplit('/').next() == Some(name) => report!(self, pos, "{path:?} imported and not used"),
                name => report!(self, pos, "{path:?} imported as {name} and not used"),
            }
        }
    }
}
