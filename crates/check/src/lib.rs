//! The type checker: resolves names, computes types and constants, and rejects invalid programs.
//!
//! The entry point is `check(&syntax::Package, Config) -> Result<Checked, Vec<Diagnostic>>`.

mod checked;

use base::Name;
use syntax::GoVersion;

pub use checked::{
    Builtin, Checked, ConstantId, Entity, EntityId, EntityKind, FuncInfo, Initializer, Mode, Selected, SelectionKind,
};

pub struct Config<'a> {
    /// The package's path in symbol names: its import path, or `main`.
    pub path: Name,
    /// The language version of files that do not set their own.
    pub lang: GoVersion,
    /// The package has no assembly or C, so a function without a body needs a linkname.
    pub complete: bool,
    /// Finds a package by the path in an import declaration. It is never asked for `unsafe`.
    pub importer: &'a mut dyn FnMut(&str) -> Result<&'static types::Package, String>,
}
