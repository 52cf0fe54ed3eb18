//! The answer to `gobeast explain`: each cost, placed in the user's code and weighed by how often it may run.

use std::collections::BTreeSet;

use base::{HashMap, HashSet, Name};
use explain::{Cause, Finding, Kind, Place, SourceFile, Survey};
use ir::Sym;
use world::Package;

use super::{Cost, Unit, containing};
use crate::Program;
use crate::inspect::Binary;

/// Heat follows this many calls, and a function counts for at most this many runs.
const CALL_DEPTH: usize = 5;
const MAX_RUNS: f64 = 1000.0;
/// What initialization and tests count for, where any other function counts for at least 1.
const ONCE: f64 = 0.001;
const UNLIKELY: f64 = 0.01;

pub(super) fn survey(program: &mut Program<'_>, binary: &Binary, packages: &[&Package]) -> Survey {
    let own = &HashSet::from_iter(packages.iter().map(|package| package.info.path));
    let funcs = containing(binary, |frame| program.is_of(frame.func, own));
    program.survey(funcs.iter().copied());
    let mut units = std::mem::take(&mut *program.units());
    let runs = runs(&funcs, &units);
    let (mut findings, mut assembly, mut files) = (Vec::new(), Vec::new(), Vec::new());
    for sym in funcs {
        let Some(unit) = units.remove(&sym) else { continue };
        let own_calls = unit.calls.iter().filter(|call| program.is_of(call.0, own));
        let own_calls = BTreeSet::from_iter(own_calls.map(|call| &call.1.stack[0].1));
        for mut finding in unit.costs.into_iter().filter_map(|cost| placed(program, cost, runs[&sym], own)) {
            // A call is inlined by changing the callee.
            finding.fix.take_if(|_| finding.kind == Kind::Call && !own_calls.contains(&finding.place));
            findings.push(finding);
        }
        assembly.extend(unit.assembly.filter(|_| program.is_of(sym, own)));
    }
    for package in packages {
        let prefix = types::escape_path(&package.info.path);
        files.extend(
            package.files.iter().map(|file| SourceFile { package: prefix.to_string(), path: file.to_string() }),
        );
        for &(pos, text) in &package.options.disabled_directives {
            let file = package.files[pos.file as usize].to_string();
            let place = Place { file, line: pos.line, column: pos.col, function: String::new() };
            let why = "a directive has no space after its slashes".into();
            let finding = Finding::new(Kind::Directive, place, format!("// {text} is only a comment"), why);
            findings.push(Finding { fix: Some(format!("write //{text}")), ..finding });
        }
    }
    Survey { findings, assembly, files }
}

/// How often each function may run, going by the loops around its direct calls.
fn runs(funcs: &[Sym], units: &HashMap<Sym, Unit>) -> HashMap<Sym, f64> {
    let least = |sym: &Sym| (*sym, if units.get(sym).is_some_and(|unit| unit.runs_once) { ONCE } else { 1.0 });
    let least = HashMap::from_iter(funcs.iter().map(least));
    (0..CALL_DEPTH).fold(least.clone(), |before, _| {
        let mut runs = least.clone();
        for (caller, unit) in funcs.iter().filter_map(|sym| Some((sym, units.get(sym)?))) {
            for (callee, site) in unit.calls.iter().filter(|call| call.0 != *caller) {
                runs.entry(*callee).and_modify(|runs| *runs = MAX_RUNS.min(*runs + before[caller] * site.frequency));
            }
        }
        runs
    })
}

/// Of other packages' inlined code only allocations and indirect calls count, since the user's arguments decide those.
fn placed(program: &Program<'_>, Cost { site, finding, .. }: Cost, runs: f64, own: &HashSet<Name>) -> Option<Finding> {
    let depth = site.stack.iter().position(|frame| program.is_of(frame.0, own))?;
    if depth > 0 && !matches!(finding.kind, Kind::Alloc | Kind::Indirect) {
        return None;
    }
    let mut causes = site.descent(depth);
    causes.extend((depth > 0).then(|| Cause { text: finding.what.clone(), place: site.stack[0].1.clone() }));
    causes.extend(finding.causes);
    // The loop that such a cause speaks of may be in any of the callers.
    if causes.last().is_some_and(|cause| cause.text.starts_with("still in use")) {
        causes.extend(
            site.stack[depth + 1..].iter().map(|frame| Cause { text: "inlined".into(), place: frame.1.clone() }),
        );
    }
    let what = match depth {
        1.. if finding.kind == Kind::Alloc => format!("call of {} allocates", site.stack[depth - 1].1.function),
        _ => finding.what,
    };
    let mut finding = Finding { place: site.stack[depth].1.clone(), what, causes, ..finding };
    finding.fix = explain::advice(&finding);
    let mut weight = if finding.place.file.ends_with("_test.go") { ONCE } else { 1.0 };
    // Most loops are of no kind that vectors could serve.
    if finding.kind == Kind::Loop && finding.fix.is_none() {
        weight *= UNLIKELY;
    }
    finding.heat *= site.frequency * runs * weight;
    Some(finding)
}
