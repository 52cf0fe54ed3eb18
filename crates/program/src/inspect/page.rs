//! Puts together what `ssa.html` shows of the watched function.

use ir::{Sym, SymKind};
use report::{Column, Excerpt, Form, Page};
use world::World;

use super::{Binary, Log, MAX_PAGE_LINES, Miss, Watched, is_discarded, tree};
use crate::Program;

/// How many names a sentence lists.
const MAX_NAMED: usize = 8;

pub(super) fn assemble(program: &Program<'_>, watched: &Watched, log: &mut Log, binary: &Binary) -> Result<Page, Miss> {
    let Watched { decl, index, .. } = *watched;
    let mut instances = Vec::from_iter(log.columns.keys().copied().filter(|&sym| !is_discarded(sym, binary)));
    instances.sort_by_key(|sym| (!binary.contains_key(sym), sym.name()));
    let fits = |sym: &Sym| watched.marks.iter().all(|mark| sym.name().contains(mark));
    let Some(position) = instances.iter().position(fits) else {
        let name = format!("{}.{}", decl.pkg, decl.name);
        let message = match instances.is_empty() {
            true => {
                format!("{name} is generic and this build has no instance of it; build a program or test that calls it")
            }
            false => format!("{name} has no such instance; there is {}", list(instances.iter().map(|sym| sym.name()))),
        };
        return Err(Miss { distance: 0, message });
    };
    let sym = instances.remove(position);
    if log.is_overfull(sym) {
        let message = format!("the page of {sym:?} would have over {MAX_PAGE_LINES} lines; -gcflags=-S lists its code");
        return Err(Miss { distance: 0, message });
    }

    let mut notes = Vec::new();
    if !binary.contains_key(&sym) {
        notes.push("Not in the binary: compiled alone for this page, assuming nothing about its callers.".to_owned());
    }
    if let SymKind::Specialized { of, known, in_bounds } = sym.kind() {
        notes.push(format!(
            "A copy of {of:?} for the calls that pass it {}.",
            list(known.iter().map(|known| known.1.name()).chain(in_bounds.map(|_| "an index in range".into())))
        ));
    }
    let mut callers = Vec::from_iter(
        binary
            .iter()
            .filter(|code| code.0.origin() != sym && code.1.iter().any(|frame| frame.func == sym))
            .map(|code| code.0.name()),
    );
    callers.sort();
    if !callers.is_empty() {
        notes.push(format!("Inlined into {}, where it is optimized further.", list(callers)));
    }
    let others = instances.iter().map(|sym| sym.name().to_string()).chain(watched.others.iter().cloned());
    let others = Vec::from_iter(others);
    if !others.is_empty() {
        notes.push(format!("The name also fits {}.", list(others)));
    }

    let (unit, package) = (program.world.func_unit(decl), program.world.package(decl.pkg));
    let func = &unit.decl.funcs[index as usize];
    let code = vec![tree::listing(unit, func, package)];
    let mut columns = vec![Column { name: "AST", form: Form::Tree, time: None, code, reasons: Vec::new() }];
    columns.extend(log.columns.remove(&sym).unwrap_or_default());
    let mut excerpts = Vec::<Excerpt>::new();
    for excerpt in [sym].iter().chain(&log.inlined[&sym]).filter_map(|&sym| excerpt(program.world, sym)) {
        let is_shown = |shown: &Excerpt| shown.file == excerpt.file && shown.lines.contains(excerpt.lines.start());
        if !excerpts.iter().any(is_shown) {
            excerpts.push(excerpt);
        }
    }
    let short_name = format!("{}{}", decl.name, func.suffix);
    Ok(Page { symbol: sym.name(), short_name, rank: watched.rank, notes, excerpts, columns })
}

fn excerpt(world: &World, sym: Sym) -> Option<Excerpt> {
    let sym = sym.origin();
    let SymKind::Func { decl, index, .. } = sym.kind() else { return None };
    let func = &world.func_unit(*decl).decl.funcs[*index as usize];
    let file = *world.package(decl.pkg).files.get(func.pos.file as usize)?;
    (func.pos.line > 0).then_some(Excerpt { func: sym.name(), file, lines: func.pos.line..=func.end.line })
}

fn list(names: impl IntoIterator<Item = impl ToString>) -> String {
    let names = Vec::from_iter(names.into_iter().map(|name| name.to_string()));
    match names.split_at_checked(MAX_NAMED) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
