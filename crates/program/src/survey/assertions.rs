//! Judges each `//gobeast:` assertion by every copy of its code that the binary has.

use base::{Assertion, Demand, HashMap, HashSet, Name};
use explain::{Cause, Finding, Kind, Place};
use ir::{Frame, Sym, SymKind};
use world::Package;

use super::{Cost, Site, Unit, containing};
use crate::Program;
use crate::inspect::Binary;

/// What the runtime does for its own sake when a goroutine waits or the program dies.
const BOOKKEEPING: [&str; 5] =
    ["runtime.acquireSudog", "runtime.releaseSudog", "runtime.gopark", "runtime.throw", "runtime.fatal"];

struct Claim {
    assertion: Assertion,
    file: Name,
}

impl Claim {
    fn covers(&self, place: &Place) -> bool {
        (self.assertion.pos.line..=self.assertion.last_line).contains(&place.line) && place.file == *self.file
    }

    /// Whether the frame's function may have some of the claim's code.
    fn concerns(&self, frame: &Frame) -> bool {
        (self.assertion.declaration_line..=self.assertion.last_line).contains(&frame.pos.line)
            && frame.files.get(frame.pos.file as usize) == Some(&self.file)
    }

    /// The innermost frame of a site that is in the claim's code.
    fn depth(&self, site: &Site) -> Option<usize> {
        site.stack.iter().position(|frame| self.covers(&frame.1))
    }

    fn broken(&self, kind: Kind, causes: Vec<Cause>, fix: Option<String>) -> Finding {
        let Assertion { demand, pos, .. } = self.assertion;
        let place = Place { file: self.file.to_string(), line: pos.line, column: pos.col, function: String::new() };
        let what = format!("//gobeast:{} does not hold", demand.verb());
        Finding { causes, fix, ..Finding::new(kind, place, what, String::new()) }
    }

    /// `way` leads to frame `depth` of the cost.
    fn broken_by(&self, mut way: Vec<Cause>, Cost { site, finding, .. }: &Cost, depth: usize) -> Finding {
        let text = match (&*finding.why, finding.kind) {
            (why, Kind::Indirect) => format!("{} ({why}), so it may allocate", finding.what),
            ("", _) => finding.what.clone(),
            (why, _) => format!("{} ({why})", finding.what),
        };
        way.extend(site.descent(depth));
        way.push(Cause { text, place: site.stack[0].1.clone() });
        way.extend(finding.causes.iter().cloned());
        self.broken(finding.kind, way, explain::advice(finding))
    }
}

/// Those whose assertions are to be judged.
pub(super) fn packages(program: &Program<'_>) -> HashSet<Name> {
    let asserting = program.world.packages().iter().filter(|package| !package.options.assertions.is_empty());
    if is_held_back(program) { HashSet::default() } else { asserting.map(|package| package.info.path).collect() }
}

pub(super) fn check(program: &mut Program<'_>, binary: &Binary, packages: &[&Package]) -> Vec<Finding> {
    let claims = Vec::from_iter(packages.iter().flat_map(|package| {
        let claim = |&assertion: &Assertion| Claim { assertion, file: package.files[assertion.pos.file as usize] };
        package.options.assertions.iter().map(claim)
    }));
    let holders = Vec::from_iter(claims.iter().map(|claim| containing(binary, |frame| claim.concerns(frame))));
    program.survey(holders.iter().flatten().copied());
    let judge = |(claim, holders): (&Claim, &Vec<Sym>)| match claim.assertion.demand {
        Demand::NoAlloc => allocation(program, claim, holders),
        Demand::NoBounds => first_cost(&program.units(), claim, holders, |cost| {
            claim.depth(&cost.site).filter(|_| cost.finding.kind == Kind::Bounds)
        }),
        Demand::Inline => remaining_call(program, claim, binary),
        Demand::Vectorize => scalar_loop(program, claim, holders),
    };
    claims.iter().zip(&holders).filter_map(judge).collect()
}

/// A build for debugging, coverage or comparison is not the one that assertions are about.
fn is_held_back(program: &Program<'_>) -> bool {
    let mut flags = program.world.packages().iter().map(|package| &package.options);
    !program.options.beast
        || !program.options.switches.is_empty()
        || program.settings.values().any(|settings| !settings.off.is_empty())
        || flags.any(|flags| flags.no_optimize || flags.no_inline || flags.counter_prefix.is_some())
}

/// `offends` gives the frame from which to tell of a cost.
fn first_cost(
    units: &HashMap<Sym, Unit>,
    claim: &Claim,
    funcs: &[Sym],
    offends: impl Fn(&Cost) -> Option<usize>,
) -> Option<Finding> {
    let mut costs = funcs.iter().filter_map(|sym| units.get(sym)).flat_map(|unit| &unit.costs);
    costs.find_map(|cost| Some(claim.broken_by(Vec::new(), cost, offends(cost)?)))
}

/// Searches the callees breadth first, so the chain is a shortest one.
fn allocation(program: &mut Program<'_>, claim: &Claim, holders: &[Sym]) -> Option<Finding> {
    // Each function has the way to it. Those without one count only where they have the claim's own code.
    let mut wave = Vec::from_iter(holders.iter().map(|&sym| (sym, Vec::new())));
    let mut seen = HashSet::default();
    while !wave.is_empty() {
        program.survey(wave.iter().map(|entry| entry.0));
        let units = program.units();
        for (sym, way) in std::mem::take(&mut wave) {
            let Some(unit) = units.get(&sym) else { continue };
            let depth = |site: &Site| {
                let depth = if way.is_empty() { claim.depth(site)? } else { site.stack.len() - 1 };
                let is_bookkeeping = site.stack.iter().any(|frame| BOOKKEEPING.contains(&&*frame.1.function));
                (!is_bookkeeping && site.doomed.is_none_or(|doomed| doomed > depth)).then_some(depth)
            };
            let is_runtime = program.package_of(sym).is_some_and(|package| package.is_runtime);
            let may_allocate = |cost: &&Cost| {
                (cost.finding.kind == Kind::Alloc && !cost.is_bookkeeping)
                    || (cost.finding.kind == Kind::Indirect && !is_runtime)
            };
            if let Some((cost, depth)) =
                unit.costs.iter().filter(may_allocate).find_map(|cost| Some((cost, depth(&cost.site)?)))
            {
                // Nobody can follow advice on the standard library's code.
                let is_standard = program.package_of(cost.site.stack[0].0).is_some_and(|package| package.options.std);
                let broken = claim.broken_by(way, cost, depth);
                return Some(Finding { fix: broken.fix.filter(|_| !is_standard), ..broken });
            }
            for (callee, site) in &unit.calls {
                let Some(depth) = depth(site).filter(|_| seen.insert(*callee)) else { continue };
                let call = Cause {
                    text: format!("calls {}", program.name_in(callee.origin(), Name::default())),
                    place: site.stack[0].1.clone(),
                };
                wave.push((*callee, [way.clone(), site.descent(depth), vec![call]].concat()));
            }
        }
    }
    None
}

fn remaining_call(program: &mut Program<'_>, claim: &Claim, binary: &Binary) -> Option<Finding> {
    let is_declared =
        |frame: &Frame| claim.concerns(frame) && matches!(frame.func.origin().kind(), SymKind::Func { index: 0, .. });
    let declared = HashSet::from_iter(
        binary.values().flatten().filter(|frame| is_declared(frame)).map(|frame| frame.func.origin()),
    );
    let copies = HashSet::from_iter(binary.keys().copied().filter(|sym| declared.contains(&sym.origin())));
    let callers = program.nodes.iter().filter(|node| binary.contains_key(&node.sym));
    let callers = callers.filter(|node| node.latest().outline.callees().any(|callee| copies.contains(&callee)));
    let callers = Vec::from_iter(callers.map(|node| node.sym));
    program.survey(callers.iter().copied());
    let units = program.units();
    callers.iter().filter_map(|sym| units.get(sym)).find_map(|unit| {
        // A wrapper's call stands for calls through an interface or a function value.
        let is_written = |site: &Site| site.stack.iter().any(|frame| program.package_of(frame.0).is_some());
        let (_, call) = unit
            .calls
            .iter()
            .find(|(callee, site)| copies.contains(callee) && is_written(site) && site.doomed != Some(0))?;
        let reason = unit.costs.iter().find(|cost| cost.finding.kind == Kind::Call && cost.site.stack == call.stack);
        let bare = || {
            claim.broken(Kind::Call, vec![Cause { text: "a call stays".into(), place: call.stack[0].1.clone() }], None)
        };
        Some(reason.map_or_else(bare, |cost| claim.broken_by(Vec::new(), cost, 0)))
    })
}

fn scalar_loop(program: &Program<'_>, claim: &Claim, holders: &[Sym]) -> Option<Finding> {
    let units = program.units();
    let is_inside = |site: &Site| claim.covers(&site.stack[0].1);
    let refused = |cost: &Cost| (cost.finding.kind == Kind::Loop && is_inside(&cost.site)).then_some(0);
    first_cost(&units, claim, holders, refused).or_else(|| {
        let units = || holders.iter().filter_map(|sym| units.get(sym));
        if units().flat_map(|unit| &unit.vectorized).any(|site| claim.depth(site).is_some()) {
            return None;
        }
        // The body of a range over a function runs in that function's loop.
        let loops = units().flat_map(|unit| &unit.costs).filter(|cost| cost.finding.kind == Kind::Loop);
        loops.into_iter().find_map(|cost| Some(claim.broken_by(Vec::new(), cost, claim.depth(&cost.site)?)))
    })
}
