//! Chooses the package-level variables that debuggers are told of.
//!
//! Each needs the whole descriptor of its type, which is too costly for all those of the standard library.

use ir::{Sym, SymKind};
use world::World;

use crate::{Built, symbol_ref};

/// What debuggers read in order to find goroutines, types and the release.
const RUNTIME_VARIABLES: [&str; 7] =
    ["allglen", "allgs", "allm", "buildVersion", "debug", "firstmoduledata", "waitReasonStrings"];

/// `built` is what [`crate::build`] has made of the symbol.
pub fn describe_variable(world: &World, sym: Sym, built: &mut Built) {
    let (&SymKind::Global { decl, .. }, Some(symbol)) = (sym.kind(), built.symbols.last_mut()) else { return };
    let options = &world.package(decl.pkg).options;
    if !options.std || options.no_optimize || (decl.pkg == "runtime" && RUNTIME_VARIABLES.contains(&&*decl.name)) {
        let unit = world.var_unit(decl);
        let descriptor = Sym::descriptor(unit.types[unit.decl.ty.0 as usize]);
        (symbol.go_type, symbol.flags.described) = (Some(symbol_ref(descriptor)), true);
        built.references.push(descriptor);
    }
}
