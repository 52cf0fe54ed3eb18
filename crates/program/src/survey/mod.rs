//! Finds the costs that are left in the finished program, for `gobeast explain` and for assertions.
//!
//! The functions in question go through the passes once more, with the remarks of `-m=2` switched on. The passes are
//! deterministic, so that describes the binary, and the link itself has used the code cache as any other does.

mod assertions;
mod findings;
mod record;

use std::sync::{Mutex, MutexGuard, PoisonError};

use base::{HashMap, HashSet, Name, RemarkKind};
use explain::{Cause, Finding, Place};
use ir::{Frame, Loc, Sym};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::body::Body;
use crate::inspect::{Binary, declared_funcs};
use crate::{Program, emit};

/// What `gobeast explain` asks of a link.
#[derive(Serialize, Deserialize)]
pub struct SurveyRequest {
    /// The user's own.
    pub packages: Vec<String>,
    pub assembly: bool,
}

#[derive(Default)]
pub(crate) struct Survey {
    /// The functions that have been or are being surveyed.
    covered: HashSet<Sym>,
    units: Mutex<HashMap<Sym, Unit>>,
}

/// What is known of one function that has code of its own.
#[derive(Default)]
struct Unit {
    /// Those that have yet to become costs.
    remarks: Vec<(Loc, RemarkKind)>,
    rates: HashMap<Loc, Rate>,
    costs: Vec<Cost>,
    calls: Vec<(Sym, Site)>,
    vectorized: Vec<Site>,
    runs_once: bool,
    assembly: Option<explain::Assembly>,
}

#[derive(Clone, Copy)]
struct Rate {
    /// How often the code runs for one call of its function.
    frequency: f64,
    /// If all ways on from it end in a panic, the innermost frame that has all those panics in it.
    panics: Option<u32>,
}

#[derive(Clone)]
struct Site {
    /// Where the code is written, then each call through which it has been inlined.
    stack: Vec<(Sym, Place)>,
    frequency: f64,
    /// The first entry of the stack whose function can only panic from here. Its callers may panic later for reasons of
    /// their own, which is no excuse for it.
    doomed: Option<usize>,
}

struct Cost {
    site: Site,
    /// Without its place or fix. Its heat is that of one execution.
    finding: Finding,
    /// The runtime allocates now and then for its own sake, and keeps the memory for the next time.
    is_bookkeeping: bool,
}

impl Site {
    /// The inlined calls that lead from frame `from` to the code.
    fn descent(&self, from: usize) -> Vec<Cause> {
        let call = |pair: &[(Sym, Place)]| Cause {
            text: format!("calls {}, inlined", pair[0].1.function),
            place: pair[1].1.clone(),
        };
        self.stack[..=from].windows(2).rev().map(call).collect()
    }
}

/// Gives the answer to `gobeast explain`, or else the assertions that do not hold. Without a binary, those are about
/// the `unlinked` packages.
pub(crate) fn run(
    program: &mut Program<'_>,
    binary: &Binary,
    unlinked: &[Name],
) -> (Option<explain::Survey>, Vec<Finding>) {
    program.reporting.clear();
    program.watched = None;
    let (request, world) = (program.options.survey.as_ref(), program.world);
    let mut packages: HashSet<_> = match request {
        Some(request) => request.packages.iter().map(|path| Name::new(path)).collect(),
        None => assertions::packages(program),
    };
    let mut library = None;
    if binary.is_empty() {
        packages.retain(|path| unlinked.contains(path));
        library = Some(program.library(&packages));
    }
    let (binary, packages) = (
        library.as_ref().unwrap_or(binary),
        Vec::from_iter(world.packages().iter().filter(|package| packages.contains(&package.info.path))),
    );
    match request {
        Some(_) => (Some(findings::survey(program, binary, &packages)), Vec::new()),
        None => (None, assertions::check(program, binary, &packages)),
    }
}

/// The functions of the binary that have a wanted frame, their own or an inlined one, in a lasting order.
fn containing(binary: &Binary, is_wanted: impl Fn(&Frame) -> bool) -> Vec<Sym> {
    let mut holders = Vec::from_iter(binary.iter().filter(|code| code.1.iter().any(&is_wanted)).map(|code| *code.0));
    holders.sort_by_key(|sym| (sym.name(), sym.abi()));
    holders
}

impl Program<'_> {
    pub(crate) fn is_surveyed(&self, sym: Sym) -> bool {
        self.survey.covered.contains(&sym)
    }

    fn units(&self) -> MutexGuard<'_, HashMap<Sym, Unit>> {
        self.survey.units.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes a unit for each of the functions.
    fn survey(&mut self, funcs: impl IntoIterator<Item = Sym>) {
        let known = funcs.into_iter().filter_map(|sym| Some((sym, *self.by_sym.get(&sym)?)));
        let fresh = Vec::from_iter(known.filter(|&(sym, _)| self.survey.covered.insert(sym)));
        for &(sym, index) in &fresh {
            self.units().insert(sym, Unit::default());
            // These are made again when they are asked for, as they are after a hit in the cache.
            let node = &mut self.nodes[index];
            node.built.forget();
            node.optimized.get_mut().map(Body::forget);
            node.escaping.take();
        }
        fresh.par_iter().for_each(|&(sym, index)| match self.is_listed(sym) {
            // Code that cannot be generated has failed the link, or is of a library and has its remarks by then.
            true => drop(emit::compile(self, &self.nodes[index])),
            false => drop(emit::finish(self, &self.nodes[index], self.optimized(&self.nodes[index]).clone())),
        });
    }

    /// Stands in for the binary of packages that no program contains. It has each function that they declare, compiled
    /// as if anything could call it, and the closures, instances and copies that those need.
    fn library(&mut self, packages: &HashSet<Name>) -> Binary {
        let mut work = declared_funcs(self.world, packages).0;
        work.retain(|sym| sym.is_compiled_func());
        if !work.is_empty() {
            self.analyze(work.clone());
        }
        let mut binary = Binary::default();
        while let Some(sym) = work.pop() {
            let Some(node) = self.node(sym).filter(|_| !binary.contains_key(&sym)) else { continue };
            binary.insert(sym, self.instructions(node, &node.built).frames.clone());
            work.extend(node.latest().outline.callees().filter(|&callee| self.is_of(callee, packages)));
        }
        binary
    }

    fn is_of(&self, sym: Sym, packages: &HashSet<Name>) -> bool {
        self.package_of(sym).is_some_and(|package| packages.contains(&package.info.path))
    }
}
