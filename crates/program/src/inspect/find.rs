//! Finds the function that `GOSSAFUNC` names.

use base::Name;
use ir::{Sym, SymKind};
use tree::DeclName;
use world::{Package, World};

use crate::Program;

const MAX_SUGGESTIONS: usize = 5;

/// A function of the source. All its instances and specialized copies are watched.
pub(crate) struct Watched {
    pub decl: DeclName,
    /// Which of the declaration's functions it is: 0, or a closure.
    pub index: u32,
    /// The parts of the user's name that tell instances and copies apart: `[int]`, `·1f`.
    pub marks: Vec<String>,
    /// How likely it is that this is the one that the user means; 0 is best.
    pub rank: usize,
    /// The other functions that the name fits.
    pub others: Vec<String>,
}

/// Why there is no page.
#[derive(Clone)]
pub struct Miss {
    /// How far the nearest name is from the one that was given.
    pub distance: usize,
    pub message: String,
}

/// A name may start with its package's name or any tail of its path. `named` are the packages that the user builds.
pub(crate) fn find(world: &World, given: &str, named: &[Name]) -> Result<Watched, Miss> {
    let (given, copy) =
        given.split_at(given.rfind('·').filter(|&at| !given[at..].contains(']')).unwrap_or(given.len()));
    let (wanted, type_args) = match (given.find('['), given.rfind(']')) {
        (Some(open), Some(close)) if open < close => {
            (format!("{}{}", &given[..open], &given[close + 1..]), Some(&given[open..=close]))
        }
        _ => (given.to_owned(), None),
    };
    let rank =
        |package: &Package| if named.contains(&package.info.path) { 0 } else { 1 + usize::from(package.options.std) };
    let mut packages = Vec::from_iter(world.packages().iter().rev());
    packages.sort_by_key(|package| rank(package));

    let mut found = packages.iter().filter_map(|&package| {
        let (decl, index) = local_names(package, &wanted).find_map(|local| lookup(world, package, local))?;
        Some((package, decl, index))
    });
    let Some((package, decl, index)) = found.next() else { return Err(suggest(&packages, &wanted, rank)) };
    let suffix = |decl, index| world.func_unit(decl).decl.funcs[index as usize].suffix;
    Ok(Watched {
        decl,
        index,
        marks: type_args
            .filter(|&args| args != "[...]")
            .into_iter()
            .chain([copy])
            .map(|mark| mark.replace(", ", ","))
            .collect(),
        rank: rank(package),
        others: found.map(|(_, decl, index)| format!("{}.{}{}", decl.pkg, decl.name, suffix(decl, index))).collect(),
    })
}

/// What `wanted` may be called within the package.
fn local_names<'a>(package: &Package, wanted: &'a str) -> impl Iterator<Item = &'a str> {
    let (path, name) = (package.info.path.as_str(), package.info.name.as_str());
    let tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    let prefixes = [path, name].into_iter().chain(tails);
    prefixes.filter_map(move |prefix| wanted.strip_prefix(prefix)?.strip_prefix('.')).chain([wanted])
}

fn lookup(world: &World, package: &Package, local: &str) -> Option<(DeclName, u32)> {
    let ends = local.match_indices(['.', '-']).map(|(at, _)| at).chain([local.len()]);
    ends.into_iter().find_map(|end| {
        let (name, suffix) = local.split_at(end);
        package.archive.find_func(name).filter(|&id| package.archive.has_body(id))?;
        let decl = DeclName { pkg: package.info.path, name: name.into() };
        let index = world.func_unit(decl).decl.funcs.iter().position(|func| func.suffix == suffix)?;
        Some((decl, index as u32))
    })
}

fn suggest(packages: &[&Package], wanted: &str, rank: impl Fn(&Package) -> usize) -> Miss {
    // People forget the receiver, or write it in another way.
    let plain = |name: &str| name.replace(['(', '*', ')'], "").to_lowercase();
    let mut near = Vec::new();
    for package in packages {
        let locals = Vec::from_iter(local_names(package, wanted).map(plain));
        for name in package.archive.defined_funcs() {
            let whole = plain(name);
            let forms = [whole.as_str(), whole.rsplit('.').next().unwrap_or_default()];
            let distances = locals.iter().flat_map(|local| {
                let distances = forms.iter().map(move |form| strsim::osa_distance(local, form));
                distances.filter(move |&distance| distance <= local.len().div_ceil(3))
            });
            near.extend(
                distances.min().map(|distance| (distance + rank(package), format!("{}.{name}", package.info.name))),
            );
        }
    }
    near.sort();
    let distance = near.first().map_or(usize::MAX, |nearest| nearest.0);
    let close = near.into_iter().take(MAX_SUGGESTIONS).filter(|near| near.0 <= distance + 1);
    let names = Vec::from_iter(close.map(|near| near.1));
    let advice = match &names[..] {
        [] => "write it as f, pkg.f, T.m, (*T).m or f.func1".to_owned(),
        names => format!("did you mean {}?", names.join(", ")),
    };
    Miss { distance, message: format!("no function with a Go body has this name; {advice}") }
}

impl Watched {
    pub(super) fn covers(&self, sym: Sym) -> bool {
        matches!(sym.origin().kind(), SymKind::Func { decl, index, .. } if (*decl, *index) == (self.decl, self.index))
    }

    /// The function itself, or if it is generic, each instance of its declaration that the program has reached.
    pub(super) fn symbols(&self, program: &Program<'_>) -> Vec<Sym> {
        let world = program.world;
        let plain = world.func_unit(self.decl).params.is_empty().then(|| world.func(self.decl, &[]));
        let is_own = |sym: &Sym| matches!(sym.kind(), SymKind::Func { decl, index: 0, .. } if *decl == self.decl);
        let owners = program.nodes.iter().map(|node| node.sym).chain(plain).filter(is_own);
        owners.map(|owner| world.closure(owner, self.index)).collect()
    }
}
