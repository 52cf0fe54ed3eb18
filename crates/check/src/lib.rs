//! The type checker: resolves names, computes types and constants, and rejects invalid programs.
//!
//! [`check`] collects the package-level declarations, resolves each on demand (`decl`), then checks the function
//! bodies (`stmt`, `expr`). `typing` holds the rules about types alone, and `generic` inference and instantiation.

/// Reports an error, and gives the `Err` that tells callers so.
macro_rules! fail {
    ($checker:expr, $at:expr, $($format:tt)*) => {{
        report!($checker, $at, $($format)*);
        Err($crate::checker::Reported)
    }};
}

macro_rules! report {
    ($checker:expr, $at:expr, $($format:tt)*) => {{
        let message = format!($($format)*);
        $checker.report($crate::checker::Located::location(&$at), message)
    }};
}

mod checked;
mod checker;
mod decl;
mod expr;
mod generic;
mod graph;
mod scope;
mod spelling;
mod stmt;
mod typing;

use base::{Diagnostic, Name};
use syntax::GoVersion;

pub use checked::{
    Builtin, Checked, ConstantId, Entity, EntityId, EntityKind, FuncInfo, Initializer, Mode, Selected, SelectionKind,
};

/// Where a package comes from, which decides the directives that it may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    User,
    /// The standard library, outside the runtime.
    Std,
    Runtime,
}

pub struct Config<'a> {
    /// The package's path in symbol names: its import path, or `main`.
    pub path: Name,
    /// The language version of files that do not set their own.
    pub lang: GoVersion,
    /// The package has no assembly or C, so a function without a body needs a linkname.
    pub complete: bool,
    pub origin: Origin,
    /// Finds a package by the path in an import declaration. It is never asked for `unsafe`.
    pub importer: &'a mut dyn FnMut(&str) -> Result<&'static types::Package, String>,
}

/// Checks a package. Errors come sorted by position. Deeply nested code needs a stack of [`syntax::STACK_BYTES`].
pub fn check<'a>(syntax: &'a syntax::Package, mut config: Config<'_>) -> Result<Checked<'a>, Vec<Diagnostic>> {
    let mut checker = checker::Checker::new(syntax, &config);
    checker.collect(&mut config);
    checker.resolve_package();
    checker.check_bodies();
    checker.check_directives(config.complete);
    checker.check_privileges(&syntax.file_table, config.origin);
    checker.report_unused_imports();
    checker.check_instantiation_cycles();
    let init_order = checker.init_order();
    checker.finish(init_order)
}
