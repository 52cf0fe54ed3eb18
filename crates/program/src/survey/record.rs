//! Turns the remarks on a function, and what its code shows besides, into costs.

use std::collections::BTreeSet;

use base::{HashMap, HashSet, Name, Pos, RemarkKind};
use explain::{Assembly, Cause, Finding, Kind, Place};
use ir::{
    Block, Bounds, Callee, Cfg, Dominators, ExitKind, Function, Helper, Loc, Loops, Op, SecondaryMap, Sym, Value,
};
use rt::Placement;

use super::{Cost, Rate, Site, Unit};
use crate::Program;
use crate::closed::NO_TARGET;
use crate::inspect::{REFUSAL, REMOVED, VECTORIZED, source_loops};

/// Rough costs of one execution, in bounds checks.
const ALLOCATION: f64 = 40.0;
const OCCASIONAL_ALLOCATION: f64 = 8.0;
const BOOKKEEPING: f64 = 0.01;
const INDIRECT_CALL: f64 = 4.0;
const CALL: f64 = 2.0;
const CHECK: f64 = 1.0;
const FALLBACK_CHECK: f64 = 0.05;
const SCALAR_ITERATION: f64 = 0.5;

const UNPROVED: &str = "it is not known to be in range";

/// The reachable blocks of a function.
struct Blocks {
    rates: Vec<(Block, Rate)>,
    loops: Loops,
}

impl Blocks {
    fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        let (frequencies, mut panics) = (loops.frequencies(func, &cfg), SecondaryMap::<Block, Option<u32>>::new());
        for &block in cfg.order.iter().rev() {
            let (exit, last) = (&func[block].exit, func[block].insts.last().map(|&inst| &func[inst]));
            let blocks_forever =
                last.is_some_and(|last| matches!(last.op, Op::Call { callee: Callee::Helper(Helper::Block), .. }));
            panics[block] = match exit.kind {
                ExitKind::Unreachable if !blocks_forever => Some(last.map_or(exit.loc, |last| last.loc).frame),
                _ => exit.successors().map(|next| panics[next]).reduce(|a, b| common_frame(func, a, b)).flatten(),
            };
        }
        let rate = |&block: &Block| (block, Rate { frequency: frequencies[block].into(), panics: panics[block] });
        Self { rates: cfg.order.iter().map(rate).collect(), loops }
    }

    fn insts<'a>(&'a self, func: &'a Function) -> impl Iterator<Item = (Block, Value, Rate)> {
        self.rates.iter().flat_map(|&(block, rate)| func[block].insts.iter().map(move |&inst| (block, inst, rate)))
    }
}

/// The innermost frame that both are in. A frame comes after the one that calls it.
fn common_frame(func: &Function, a: Option<u32>, b: Option<u32>) -> Option<u32> {
    let (mut a, mut b) = (a?, b?);
    while a != b {
        (a, b) = (a.min(b), func.frames[a.max(b) as usize].call?.frame);
    }
    Some(a)
}

fn site(program: &Program<'_>, func: &Function, loc: Loc, rate: Rate) -> Site {
    let frame = |loc: Loc| {
        let frame = &func.frames[loc.frame as usize];
        let loc = if loc.pos.line == 0 { Loc { pos: frame.pos, ..loc } } else { loc };
        let (sym, (file, line)) = (frame.func.origin(), func.source_line(loc).unwrap_or_default());
        (
            sym,
            Place {
                file: file.to_string(),
                line,
                column: loc.pos.col,
                function: program.name_in(sym, Name::default()).to_string(),
            },
        )
    };
    let locs = std::iter::successors(Some(loc), |loc| func.frames[loc.frame as usize].call);
    let mut stack = Vec::from_iter(locs.clone().map(frame));
    // A copy is its original inlined into a wrapper.
    if func.sym().origin() != func.sym() && stack.len() > 1 {
        stack.pop();
    }
    let doomed = common_frame(func, rate.panics, Some(loc.frame))
        .map(|frame| locs.take_while(|loc| loc.frame != frame).count().min(stack.len() - 1));
    Site { stack, frequency: rate.frequency, doomed }
}

/// A reason that starts with "only" says when the cost is paid.
fn cost(site: Site, kind: Kind, what: String, why: &str, heat: f64) -> Cost {
    let finding = Finding::new(kind, Place::default(), what, why.to_owned());
    let finding = Finding { heat, conditional: why.starts_with("only "), ..finding };
    Cost { site, finding, is_bookkeeping: heat == BOOKKEEPING }
}

/// The operations that allocate inside the runtime, whatever escape analysis finds.
fn allocating_helper(helper: Helper) -> Option<(&'static str, &'static str, f64)> {
    use Helper::*;
    Some(match helper {
        MakeChan => ("make(chan)", "a channel is always on the heap", ALLOCATION),
        MakeMap | MakeMapSmall => ("make(map)", "its table is on the heap", ALLOCATION),
        MapAssign | MapAssign32 | MapAssign64 | MapAssignPointer | MapAssignString => {
            ("map insertion", "only when the map grows", OCCASIONAL_ALLOCATION)
        }
        Go => ("go statement", "only when there is no idle goroutine to reuse", OCCASIONAL_ALLOCATION),
        Defer | DeferAt => ("defer", "it is in a loop, so its record cannot be in the frame", OCCASIONAL_ALLOCATION),
        ChanSend | ChanReceive | ChanReceiveOk | Select => {
            ("waiting on a channel", "only when the runtime has no spare record for the wait", BOOKKEEPING)
        }
        TypeAssert => ("conversion to an interface", "only while the runtime fills its cache of types", BOOKKEEPING),
        _ => return None,
    })
}

impl Program<'_> {
    fn with_unit<T>(&self, func: &Function, change: impl FnOnce(&mut Unit) -> T) -> T {
        change(self.units().entry(func.sym()).or_default())
    }

    pub(crate) fn survey_remark(&self, func: &Function, loc: Loc, kind: RemarkKind) {
        self.with_unit(func, |unit| unit.remarks.push((loc, kind)));
    }

    /// Takes a function that is about to be lowered.
    pub(crate) fn survey_calls(&self, func: &Function, escaping: &HashSet<Value>) {
        if !self.is_surveyed(func.sym()) {
            return;
        }
        let mut unit = self.with_unit(func, std::mem::take);
        let allocations = unit.remarks.iter().filter(|remark| matches!(remark.1, RemarkKind::Escapes { .. }));
        let explained = HashSet::from_iter(allocations.map(|remark| remark.0));
        for (_, inst, rate) in Blocks::new(func).insts(func) {
            let loc = func[inst].loc;
            let known = unit.rates.entry(loc).or_insert(rate);
            *known = Rate {
                frequency: known.frequency.max(rate.frequency),
                panics: common_frame(func, known.panics, rate.panics),
            };
            let allocation = match func[inst].op {
                Op::Call {
                    callee: Callee::Static(sym) | Callee::KnownClosure(sym) | Callee::Borrowing(sym), ..
                } => {
                    unit.calls.push((sym, site(self, func, loc, rate)));
                    sym.name().starts_with("runtime.mallocgc").then_some(("the runtime", "", ALLOCATION))
                }
                Op::Call { callee: Callee::Helper(helper), .. } => allocating_helper(helper),
                _ => rt::placement(func, inst, escaping)
                    .filter(|placed| !matches!(placed.0, Placement::Frame))
                    .map(|_| ("a temporary", "it outlives the frame, or is too large for it", ALLOCATION)),
            };
            if let Some((what, why, heat)) = allocation.filter(|_| !explained.contains(&loc)) {
                unit.costs.push(cost(site(self, func, loc, rate), Kind::Alloc, format!("{what} allocates"), why, heat));
            }
        }
        unit.runs_once = func.attrs.runs_once;
        self.with_unit(func, |stored| *stored = unit);
    }

    /// Takes the same function when the passes are done. `optimized` is as for [`Program::report_bounds_checks`].
    pub(crate) fn survey_finished(&self, func: &Function, optimized: &Function) {
        if !self.is_surveyed(func.sym()) {
            return;
        }
        let mut unit = self.with_unit(func, std::mem::take);
        bounds_checks(self, func, optimized, &mut unit);
        let mut by_line = HashMap::<_, f64>::default();
        for (loc, rate) in &unit.rates {
            let known = by_line.entry((loc.frame, loc.pos.line)).or_default();
            *known = known.max(rate.frequency);
        }
        let mut loop_ends = HashMap::default();
        for (loc, kind) in std::mem::take(&mut unit.remarks) {
            let RemarkKind::Reason { text } = kind else {
                let site = unit.rates.get(&loc).map(|&rate| site(self, func, loc, rate));
                unit.costs.extend(site.and_then(|site| remarked_cost(site, kind)));
                continue;
            };
            let frequency = by_line.get(&(loc.frame, loc.pos.line)).copied().unwrap_or(1.0);
            let site = site(self, func, loc, Rate { frequency, panics: None });
            if text.starts_with(VECTORIZED) {
                unit.vectorized.push(site);
            } else if let Some(why) = text.strip_prefix(REFUSAL).filter(|&why| why != REMOVED) {
                let owner = site.stack[0].0;
                let mut cost = cost(site, Kind::Loop, "loop is not vectorized".into(), why, SCALAR_ITERATION);
                cost.finding.end_line =
                    loop_ends.entry(owner).or_insert_with(|| self.loop_ends(owner)).get(&loc.pos).copied();
                unit.costs.push(cost);
            }
        }
        blame_calls(&mut unit.costs);
        self.with_unit(func, |stored| *stored = unit);
    }

    /// The last line of each loop of a function.
    fn loop_ends(&self, sym: Sym) -> HashMap<Pos, u32> {
        let mut ends = HashMap::<Pos, u32>::default();
        for (pos, start) in
            self.node(sym).into_iter().flat_map(|node| source_loops(self.instructions(node, &node.built)))
        {
            let end = ends.entry(start).or_default();
            *end = pos.line.max(*end);
        }
        ends
    }

    /// Keeps the instructions of a listing of `-S`, each with its offset and its line.
    pub(crate) fn survey_listing(&self, func: &Function, listing: &str) {
        let instruction = |line: &str| {
            let (offset, rest) = line.split_once(' ')?.1.split_once(" (")?;
            let (place, text) = rest.split_once(")\t")?;
            Some(format!("{offset}\t{:15}\t{text}\n", place.rsplit('/').next()?))
        };
        let (file, line) = func.source_line(Loc { pos: func.frames[0].pos, frame: 0 }).unwrap_or_default();
        let (function, text) =
            (self.short_name(func.sym(), func).to_string(), listing.lines().filter_map(instruction).collect());
        self.with_unit(func, |unit| unit.assembly = Some(Assembly { function, file: file.to_string(), line, text }));
    }
}

/// The vectorizer names the first obstacle that it meets. In a loop with a call, removing that one would not help.
fn blame_calls(costs: &mut [Cost]) {
    let calls = costs
        .iter()
        .filter(|cost| matches!(cost.finding.kind, Kind::Call | Kind::Indirect) && cost.site.doomed.is_none());
    let mut lines = HashMap::<Sym, BTreeSet<u32>>::default();
    for (sym, place) in calls.flat_map(|cost| &cost.site.stack) {
        lines.entry(*sym).or_default().insert(place.line);
    }
    for Cost { site, finding, .. } in costs {
        let (sym, Place { line, .. }) = site.stack[0];
        // A call on the loop's first line may come before it.
        let Some((lines, last)) = lines.get(&sym).zip(finding.end_line.filter(|&last| last > line)) else { continue };
        if lines.range(line + 1..=last).next().is_some() {
            finding.why = "it makes a call".into();
        }
    }
}

fn remarked_cost(site: Site, kind: RemarkKind) -> Option<Cost> {
    Some(match kind {
        // cgo makes its arguments escape by a call that never runs.
        RemarkKind::Escapes { what, .. }
            if what.ends_with(" value") && site.stack[0].1.file.ends_with("_cgo_gotypes.go") =>
        {
            return None;
        }
        RemarkKind::Escapes { what, is_variable, when, path } => {
            let what = if is_variable { format!("{what} is moved to the heap") } else { format!("{what} allocates") };
            let mut cost = match &*when {
                "" if what.starts_with("appended slice") => {
                    cost(site, Kind::Alloc, what, "it is built in the frame, and outlives it from here on", ALLOCATION)
                }
                "" => cost(site, Kind::Alloc, what, "", ALLOCATION),
                _ if when.starts_with(" unless") => {
                    cost(site, Kind::Alloc, what, &format!("always,{when}"), ALLOCATION)
                }
                _ if is_variable => cost(site, Kind::Alloc, what, &format!("only{when}"), ALLOCATION),
                _ => cost(site, Kind::Alloc, what, &format!("only{when}"), OCCASIONAL_ALLOCATION),
            };
            cost.finding.causes.extend(path.into_iter().filter(|step| step.text != "made into the result").map(
                |step| Cause {
                    text: step.text,
                    place: Place {
                        file: step.file.to_string(),
                        line: step.line,
                        column: step.col,
                        function: step.within.to_string(),
                    },
                },
            ));
            cost
        }
        // Such a call can only panic.
        RemarkKind::Indirect { reason: NO_TARGET, .. } => return None,
        RemarkKind::Indirect { call, reason } => {
            cost(site, Kind::Indirect, format!("call of {call} is indirect"), reason, INDIRECT_CALL)
        }
        RemarkKind::NotInlined { callee, reason } => {
            cost(site, Kind::Call, format!("call of {callee} is not inlined"), &reason, CALL)
        }
        _ => return None,
    })
}

fn bounds_checks(program: &Program<'_>, func: &Function, optimized: &Function, unit: &mut Unit) {
    let blocks = Blocks::new(func);
    let mut doubts = None;
    for (block, inst, rate) in blocks.insts(func) {
        let Op::BoundsCheck { kind, .. } = func[inst].op else { continue };
        let what = if kind == Bounds::Index { "index is checked" } else { "slice bounds are checked" };
        let doubts = doubts.get_or_insert_with(|| {
            let facts = opt::missing_facts(optimized).into_iter();
            HashMap::from_iter(facts.map(|(check, fact)| ((optimized[check].loc, optimized[check].op), fact)))
        });
        let is_fallback = blocks.loops.innermost(block).is_some_and(|inner| func[blocks.loops.header(inner)].settled);
        let (why, heat) = match is_fallback {
            true => {
                ("only in the slow version of its loop, which runs if a test before the loop fails", FALLBACK_CHECK)
            }
            false => (doubts.get(&(func[inst].loc, func[inst].op)).map_or(UNPROVED, String::as_str), CHECK),
        };
        unit.costs.push(cost(site(program, func, func[inst].loc, rate), Kind::Bounds, what.into(), why, heat));
    }
}
