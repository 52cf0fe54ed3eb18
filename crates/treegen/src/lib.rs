//! Turns a checked package into the typed tree, one unit for each function and variable.

mod bloop;
mod builder;
mod call;
mod control;
mod coverage;
mod embed;
mod expr;
mod func;
mod init;
mod literal;
mod range;
mod scopes;
mod stmt;
mod switch;
mod variables;
mod verify;

use std::cell::LazyCell;

use base::{Diagnostic, HashSet, Name};
use check::{Checked, EntityKind};
use syntax::ast;
use tree::{FuncDecl, Linkname, PackageInfo, Unit, VarDecl};
use types::{Type, escape_path};

pub use coverage::Coverage;
pub use embed::Embeds;

use crate::builder::Builder;

pub struct Config<'a> {
    /// The names that tracebacks show for `syntax::Package::file_table`.
    pub files: Vec<Name>,
    pub embeds: Embeds<'a>,
    /// Set when the cover tool has instrumented the package.
    pub coverage: Option<&'a Coverage>,
}

pub struct Output {
    pub info: PackageInfo,
    pub funcs: Vec<(Name, Unit<Type, FuncDecl>)>,
    pub vars: Vec<(Name, Unit<Type, VarDecl>)>,
}

pub fn generate(source: &syntax::Package, checked: &Checked<'_>, config: Config<'_>) -> Result<Output, Diagnostic> {
    let pkg = checked.package.pkg;
    let used_funcs = LazyCell::new(|| {
        let entities = checked.uses().map(|id| checked.entity(id));
        let own = entities.filter(|entity| matches!(entity.kind, EntityKind::Func(owner) if owner == pkg));
        own.map(|entity| entity.name).collect::<HashSet<_>>()
    });
    let linknames = source.files.iter().flat_map(|file| &file.linknames).map(|linkname| Linkname {
        local: linkname.local,
        target: linkname.target.unwrap_or_else(|| format!("{}.{}", escape_path(&pkg.path), linkname.local).into()),
        std_only: linkname.std_only,
        is_used: used_funcs.contains(&linkname.local),
        pos: linkname.pos,
    });
    let cgo_pragmas = source.files.iter().flat_map(|file| &file.cgo_pragmas).map(|pragma| {
        let args = pragma.args.iter().map(|arg| arg.trim_matches('"'));
        std::iter::once(pragma.verb).chain(args).map(str::to_owned).collect()
    });
    let info = PackageInfo {
        path: pkg.path,
        name: pkg.name,
        files: config.files.clone(),
        imports: checked.imports.iter().map(|import| import.path).collect(),
        init_funcs: Vec::new(),
        linknames: linknames.collect(),
        cgo_pragmas: cgo_pragmas.collect(),
    };
    let mut output = Output { info, funcs: Vec::new(), vars: Vec::new() };
    init::package_variables(source, checked, &config, &mut output)?;

    let mut inits = 0;
    for (file, &version) in source.files.iter().zip(&checked.file_versions) {
        for decl in &file.decls {
            let ast::Decl::Func(decl) = decl else { continue };
            let Some(mut name) = declared_name(checked, decl) else { continue };
            if name == "init" {
                name = format!("init.{inits}").into();
                inits += 1;
                output.info.init_funcs.push(name);
            }
            output.funcs.push((name, Builder::new(checked, version).declared_func(decl)));
        }
    }
    if cfg!(debug_assertions) {
        output.funcs.iter().for_each(|(name, unit)| verify::verify(*name, unit));
    }
    Ok(output)
}

/// None for a function that nothing can refer to.
fn declared_name(checked: &Checked<'_>, decl: &ast::FuncDecl) -> Option<Name> {
    let name = Some(decl.name.name).filter(|name| !name.is_blank())?;
    let Some(receiver) = checked.func(decl).receiver else { return Some(name) };
    Some(Name::from(match receiver.decl() {
        Some(ty) => format!("{}.{name}", ty.name()),
        None => format!("(*{}).{name}", receiver.pointee()?.decl()?.name()),
    }))
}
