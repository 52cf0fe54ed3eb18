//! Makes an entity for each package-level declaration, before any is resolved.

use syntax::GoVersion;
use syntax::ast::{Decl, ExprKind, File, FuncDecl, Ident, UnaryOp};
use types::TypeDecl;

use crate::checker::{Checker, Progress, Source, invalid};
use crate::{Config, EntityId, EntityKind};

/// A `//go:build` line cannot take a file below the version that began to honor it.
const OLDEST_FILE_VERSION: GoVersion = GoVersion(21);

impl<'a> Checker<'a> {
    pub(crate) fn collect(&mut self, config: &mut Config<'_>) {
        for (index, file) in self.files.iter().enumerate() {
            self.env.file = index;
            self.file_scopes.push(Default::default());
            self.file_versions.push(file.go_version.map_or(config.lang, |version| version.max(OLDEST_FILE_VERSION)));
            self.check_package_clause(file);
            for import in &file.imports {
                self.import(import, config);
            }
            for decl in &file.decls {
                self.collect_decl(decl);
            }
        }
        self.report_import_conflicts();
        for id in self.declared.clone() {
            if let Source::Func(decl) = self.detail(id).source {
                self.attach_method(id, decl);
            }
        }
    }

    fn check_package_clause(&mut self, file: &File) {
        let name = file.package.name;
        if name.is_blank() {
            report!(self, file.package, "invalid package name _");
        } else if name != self.pkg.name {
            report!(self, file.package, "package {name}; expected package {}", self.pkg.name);
        }
        let (version, latest) = (self.file_versions[self.env.file], GoVersion::LATEST);
        if version > latest {
            report!(self, file.package, "file requires newer Go version {version} (application built with {latest})");
        }
    }

    fn collect_decl(&mut self, decl: &'a Decl) {
        match decl {
            Decl::Const(specs) => {
                for (iota, own, spec) in super::value::with_repeated_values(specs) {
                    self.check_const_count(own, spec);
                    for (index, &name) in own.names.iter().enumerate() {
                        let id = self.define(name, EntityKind::Const, invalid());
                        self.add_to_package(id, name, Source::Const { spec, index, iota });
                    }
                }
            }
            Decl::Var(specs) => {
                for spec in specs {
                    for (index, &name) in spec.names.iter().enumerate() {
                        let id = self.define(name, EntityKind::Global(self.pkg), invalid());
                        self.add_to_package(id, name, Source::Var { spec, index });
                    }
                }
            }
            Decl::Type(specs) => {
                for spec in specs {
                    let id = self.define_type(spec);
                    self.add_to_package(id, spec.name, Source::Type(spec));
                    if !spec.type_params.is_empty() {
                        self.unresolved_constraints.insert(id);
                    }
                }
            }
            Decl::Func(decl) => {
                let id = self.define(decl.name, EntityKind::Func(self.pkg), invalid());
                self.add_to_package(id, decl.name, Source::Func(decl));
            }
        }
    }

    fn add_to_package(&mut self, id: EntityId, ident: Ident, source: Source<'a>) {
        let detail = self.detail_mut(id);
        (detail.source, detail.progress) = (source, Progress::Waiting);
        self.declared.push(id);
        let name = ident.name;
        match source {
            _ if name.is_blank() => {}
            Source::Func(decl) if decl.recv.is_some() || name == "init" => {}
            _ if !matches!(source, Source::Func(_)) && self.is_entry_point(ident) => {
                report!(self, ident, "cannot declare {name} - must be func");
            }
            _ if let Some(&other) = self.package_scope.get(&name) => self.report_redeclared(id, other),
            _ => drop(self.package_scope.insert(name, id)),
        }
    }

    /// Whether the name is one of a function that the runtime calls.
    pub(super) fn is_entry_point(&self, ident: Ident) -> bool {
        ident.name == "init" || (ident.name == "main" && self.pkg.name == "main")
    }

    fn attach_method(&mut self, id: EntityId, method: &FuncDecl) {
        let name = method.name.name;
        let Some(decl) = self.receiver_decl(method).filter(|_| !name.is_blank()) else { return };
        if let Some(&other) = self.methods.get(&(decl, name)) {
            let note = self.note(self.entity(other).pos, format_args!("other declaration of {name}"));
            return report!(self, method.name, "method {}.{name} already declared{note}", decl.name());
        }
        self.methods.insert((decl, name), id);
        self.unresolved_methods.entry(decl).or_default().push(id);
    }

    /// The defined type that a method's receiver names, found without resolving anything.
    fn receiver_decl(&self, method: &FuncDecl) -> Option<TypeDecl> {
        let mut ty = &method.recv.as_ref()?.ty;
        let mut aliases = 0;
        loop {
            ty = match &ty.kind {
                ExprKind::Paren(inner) | ExprKind::Unary(UnaryOp::Deref, inner) | ExprKind::Index(inner, _) => inner,
                ExprKind::Name(name) => {
                    let id = *self.package_scope.get(name)?;
                    let Source::Type(spec) = self.detail(id).source else { return None };
                    aliases += 1;
                    if !spec.is_alias || aliases > self.declared.len() {
                        return self.entity(id).ty.decl();
                    }
                    &spec.ty
                }
                _ => return None,
            };
        }
    }
}
