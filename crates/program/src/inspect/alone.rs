//! Compiles the functions that a report covers but the binary lacks, as if their callers could be anything.
//!
//! This happens once the binary is finished, so asking for a report never changes it.

use base::{HashSet, Name};
use ir::{Sym, SymKind};
use rayon::prelude::*;
use tree::DeclName;

use super::{Binary, is_discarded};
use crate::{Program, emit};

pub(super) fn compile(program: &mut Program<'_>, binary: &Binary) {
    let (mut roots, generic) = declared_funcs(program.world, &program.reporting);
    if let Some(Ok(watched)) = &program.watched {
        roots.extend(watched.symbols(program));
    }
    roots.retain(|sym| sym.is_compiled_func());
    if roots.is_empty() && generic.is_empty() {
        return;
    }
    program.analyze(roots);

    let program = &*program;
    // The copies of a function speak for it, and a copy that is not in the binary is of no interest.
    let present = HashSet::from_iter(binary.keys().map(|sym| sym.origin()));
    let is_absent = |sym: Sym| {
        !binary.contains_key(&sym) && !is_discarded(sym, binary) && (!present.contains(&sym) || program.is_watched(sym))
    };
    let absent = program.nodes.par_iter().filter(|node| program.is_reported(node.sym) && is_absent(node.sym));
    absent.for_each(|node| {
        if let Err(problem) = emit::compile(program, node)
            && let Some(decl) = declaration(node.sym)
        {
            program.log().notes.push((decl.pkg, format!("not in the binary, and cannot be compiled: {problem}")));
        }
    });
    let instantiated = HashSet::from_iter(program.nodes.iter().filter_map(|node| declaration(node.sym)));
    for decl in generic.into_iter().filter(|decl| !instantiated.contains(decl)) {
        program
            .log()
            .notes
            .push((decl.pkg, format!("{} is generic and has no instance, so it has no code", decl.name)));
    }
}

/// The functions that the packages declare, and apart from those, the generic ones.
pub(crate) fn declared_funcs(world: &world::World, packages: &HashSet<Name>) -> (Vec<Sym>, Vec<DeclName>) {
    let (mut roots, mut generic) = (Vec::new(), Vec::new());
    for package in world.packages().iter().filter(|package| packages.contains(&package.info.path)) {
        // Every package has an `init`, which is empty unless it is listed.
        let has_code = |&name: &&str| name != "init" || package.info.init_funcs.contains(&name.into());
        for decl in package
            .archive
            .defined_funcs()
            .filter(has_code)
            .map(|name| DeclName { pkg: package.info.path, name: name.into() })
        {
            match world.func_unit(decl).params.is_empty() {
                true => roots.push(world.func(decl, &[])),
                false => generic.push(decl),
            }
        }
    }
    (roots, generic)
}

fn declaration(sym: Sym) -> Option<DeclName> {
    if let SymKind::Func { decl, .. } = sym.kind() { Some(*decl) } else { None }
}
