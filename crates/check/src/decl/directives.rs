//! The rules about `//go:linkname`, `//go:embed` and functions without a body.

use base::{HashSet, Name};
use syntax::ast::{Decl, File, FuncDecl, ValueSpec};

use crate::EntityKind;
use crate::checker::Checker;

impl Checker<'_> {
    pub(crate) fn check_directives(&mut self, complete: bool) {
        let linked: HashSet<Name> = self.files.iter().flat_map(|file| &file.linknames).map(|link| link.local).collect();
        let mut seen = HashSet::default();
        for (index, file) in self.files.iter().enumerate() {
            self.env.file = index;
            self.check_linknames(file, &mut seen);
            for decl in &file.decls {
                match decl {
                    Decl::Func(func) => {
                        let is_linked = func.recv.is_none() && linked.contains(&func.name.name);
                        self.check_body_presence(func, !complete || is_linked);
                    }
                    Decl::Var(specs) => specs.iter().for_each(|spec| self.check_embed(file, spec)),
                    Decl::Const(_) | Decl::Type(_) => {}
                }
            }
        }
    }

    fn check_linknames(&mut self, file: &File, seen: &mut HashSet<Name>) {
        for link in &file.linknames {
            let kind = self.package_scope.get(&link.local).map(|&id| self.entity(id).kind);
            if !imports(file, "unsafe") {
                report!(self, link.pos, "//go:linkname only allowed in Go files that import \"unsafe\"");
            } else if link.target.is_some_and(|target| target.contains('[') && target.contains(']')) {
                report!(self, link.pos, "//go:linkname reference of an instantiation is not allowed");
            } else if !matches!(kind, Some(EntityKind::Func(_) | EntityKind::Global(_))) && self.allows(18) {
                report!(self, link.pos, "//go:linkname must refer to declared function or variable");
            } else if !seen.insert(link.local) {
                report!(self, link.pos, "duplicate //go:linkname for {}", link.local);
            }
        }
    }

    fn check_body_presence(&mut self, func: &FuncDecl, may_be_external: bool) {
        let is_generic = |info: &crate::FuncInfo| !info.params.is_empty() || !info.receiver_params.is_empty();
        if func.body.is_some() {
            if func.has_pragma("noescape") {
                report!(self, func.pos, "can only use //go:noescape with external func implementations");
            }
            if func.has_pragma("uintptrkeepalive") && !func.has_pragma("nosplit") {
                report!(self, func.pos, "go:uintptrkeepalive requires go:nosplit");
            }
        } else if func.recv.is_none() && func.name.name == "init" {
            report!(self, func.pos, "func init must have a body");
        } else if self.tables.funcs.get(&func.name.id).is_some_and(is_generic) {
            report!(self, func.pos, "generic function is missing function body");
        } else if !may_be_external {
            report!(self, func.pos, "missing function body");
        }
    }

    fn check_embed(&mut self, file: &File, spec: &ValueSpec) {
        let Some(embed) = spec.embeds.first() else { return };
        self.require_version(16, embed.pos, "go:embed");
        if !imports(file, "embed") {
            report!(self, embed.pos, "go:embed only allowed in Go files that import \"embed\"");
        } else if spec.names.len() > 1 {
            report!(self, embed.pos, "go:embed cannot apply to multiple vars");
        } else if !spec.values.is_empty() {
            report!(self, embed.pos, "go:embed cannot apply to var with initializer");
        }
    }
}

fn imports(file: &File, path: &str) -> bool {
    file.imports.iter().any(|import| import.path == path)
}
