//! Keeps `//go:linkname` in other packages away from what the standard library does not offer.

use base::Name;
use ir::SymKind;
use tree::{DeclName, Linkname};

use crate::{Package, World};

impl World {
    /// The first package that pulls a symbol of the standard library without its consent, and that symbol. It is no
    /// error to declare a function and never refer to it.
    pub fn forbidden_linkname(&self) -> Option<(Name, Name)> {
        self.packages.iter().filter(|package| !package.options.std).find_map(|package| {
            let path = package.info.path;
            let link = package.info.linknames.iter().find(|link| {
                self.pulls_from(package, link).is_some_and(|owner| owner.options.std && !offers(owner, link.target))
            })?;
            Some((path, link.target))
        })
    }

    /// The package that supplies the code or the storage of a declaration with a linkname.
    fn pulls_from(&self, package: &Package, link: &Linkname) -> Option<&Package> {
        let (archive, target) = (&package.archive, link.target);
        let local = DeclName { pkg: package.info.path, name: link.local };
        if let Some(variable) = archive.find_var(&local.name) {
            let mut declared = self.linkage.candidates(target).map(|decl| (self.package(decl.pkg), decl.name));
            let owner =
                declared.find(|(package, name)| package.options.std && package.archive.find_var(name).is_some());
            return owner.filter(|_| !archive.has_value(variable)).map(|owner| owner.0);
        }
        match link.is_used.then(|| self.func(local, &[]))?.kind() {
            SymKind::Func { decl, .. } => Some(self.package(decl.pkg)),
            // Assembly may give a function to another package by its name, or to C by a name without a package.
            SymKind::Extern { .. } if target.contains('.') && !target.starts_with(&*local.pkg) => {
                self.packages.iter().find(|package| package.assembly_defs.iter().any(|def| def.name == target))
            }
            _ => None,
        }
    }
}

fn offers(package: &Package, symbol: Name) -> bool {
    package.info.linknames.iter().any(|&Linkname { target, std_only, .. }| target == symbol && !std_only)
}
