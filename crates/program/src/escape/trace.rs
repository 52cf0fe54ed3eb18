//! For `-m=2`: the way by which an object leaves its frame, followed into the functions that it is passed to.

use std::rc::Rc;

use base::{HashMap, HashSet, PathStep};
use ir::{Callee, Function, Helper, Loc, Op, Sym, SymKind, Value};

use super::flow::{self, Cause, Chart, HEAP};
use super::graph::{Place, Source, Trail};
use super::{Input, Leak, Sink, final_summary};
use crate::Program;

/// A path is cut off after this many steps, and given up after this many callees.
const MAX_STEPS: usize = 200;
const MAX_CALLEES: usize = 300;

/// A leak in the summary of a function.
type Passage = (Sym, Leak);

pub(crate) struct Tracer<'a> {
    program: &'a Program<'a>,
    /// The function that is reported. Names are spelled as in its package.
    home: &'a Function,
    charts: HashMap<Sym, Rc<Chart>>,
    /// The latest search from each sink of each function.
    trails: HashMap<(Sym, Sink), Rc<Trail>>,
    followed: HashMap<Passage, Vec<PathStep>>,
    /// The passages that are being followed, and those that have led only back to them.
    barred: HashSet<Passage>,
}

impl<'a> Tracer<'a> {
    pub(crate) fn new(program: &'a Program<'a>, home: &'a Function) -> Self {
        let (charts, trails, followed, barred) = Default::default();
        Self { program, home, charts, trails, followed, barred }
    }

    /// Empty if the object is not on the heap.
    pub(crate) fn object(&mut self, object: Value) -> Vec<PathStep> {
        let (func, Some(chart)) = (self.home, self.chart(self.home.sym())) else { return Vec::new() };
        let Some(&place) = chart.objects.get(&object) else { return Vec::new() };
        let reason = match () {
            () if func.attrs.heap_only => "stack allocation is switched off",
            () if flow::is_too_large(func, object) => "too large for a frame",
            () if chart.repeated.contains(&object) => "still in use when the loop makes the next one",
            () => {
                let mut sinks = chart.sinks.iter().map(|sink| sink.0).filter(|&sink| sink != Sink::Number);
                let start = Source { place, derefs: -1 };
                match sinks.find_map(|sink| self.start(start, sink)).or_else(|| self.start(start, Sink::Heap)) {
                    None if flow::is_of_unknown_size(func, object) => "its size is not known",
                    found => return found.unwrap_or_default(),
                }
            }
        };
        Vec::from_iter(self.step(func, func[object].loc, reason.to_owned()))
    }

    pub(super) fn leak(&mut self, leak: Leak) -> Vec<PathStep> {
        self.barred.clear();
        self.follow((self.home.sym(), leak)).unwrap_or_default()
    }

    fn start(&mut self, start: Source, sink: Sink) -> Option<Vec<PathStep>> {
        self.barred.clear();
        self.path(self.home.sym(), start, sink)
    }

    fn chart(&mut self, sym: Sym) -> Option<Rc<Chart>> {
        let (program, node) = (self.program, self.program.node(sym)?);
        let make = || Rc::new(flow::chart(program.optimized(node), &|callee| final_summary(program, node, callee)));
        Some(self.charts.entry(sym).or_insert_with(make).clone())
    }

    fn follow(&mut self, passage @ (sym, leak): Passage) -> Option<Vec<PathStep>> {
        if let Some(known) = self.followed.get(&passage) {
            return Some(known.clone());
        }
        if self.barred.len() > MAX_CALLEES {
            return Some(Vec::new());
        }
        self.barred.insert(passage);
        let place = self.chart(sym)?.inputs.iter().find(|input| input.0 == leak.from)?.1;
        let steps = self.path(sym, Source { place, derefs: leak.derefs as i8 }, leak.to)?;
        self.barred.remove(&passage);
        self.followed.insert(passage, steps.clone());
        Some(steps)
    }

    /// From a place to a sink, with no more dereferences than `start` has.
    fn path(&mut self, sym: Sym, start: Source, sink: Sink) -> Option<Vec<PathStep>> {
        let (chart, func) = (self.chart(sym)?, self.program.optimized(self.program.node(sym)?));
        'search: loop {
            let (causes, end) = self.causes(sym, &chart, start, sink)?;
            let mut steps = Vec::new();
            for cause in causes {
                steps.extend(self.describe(func, cause).and_then(|(loc, text)| self.step(func, loc, text)));
                if let Some(passage) = cause.passage {
                    let Some(inner) = self.follow(passage) else { continue 'search };
                    steps.extend(inner);
                }
            }
            if let Some(&(_, holder)) = chart.on_heap.iter().find(|holder| holder.0 == end) {
                steps.extend(self.step(func, func[holder].loc, "held by an object that may be on the heap".to_owned()));
            }
            steps.dedup();
            steps.truncate(MAX_STEPS);
            return Some(steps);
        }
    }

    /// The causes of the edges on a way that uses no barred passage, and the place where it ends.
    fn causes(&mut self, sym: Sym, chart: &Chart, start: Source, sink: Sink) -> Option<(Vec<Cause>, Place)> {
        let is_open = |cause: &Cause| cause.passage.is_none_or(|passage| !self.barred.contains(&passage));
        let walk = |trail: &Trail| {
            let (edges, end) = trail.from(start)?;
            let causes = Vec::from_iter(
                edges
                    .iter()
                    .filter_map(|edge| chart.causes.get(edge))
                    .map(|causes| causes.iter().copied().find(is_open)),
            );
            Some((causes.into_iter().collect::<Option<Vec<_>>>()?, end))
        };
        if let Some(found) = self.trails.get(&(sym, sink)).and_then(|trail| walk(trail)) {
            return Some(found);
        }
        let usable = |edge: &(Place, Source)| chart.causes.get(edge).is_none_or(|causes| causes.iter().any(is_open));
        let own = chart.sinks.iter().find(|known| known.0 == sink).map_or(HEAP, |known| known.1);
        let holders = chart.on_heap.iter().map(|holder| holder.0).filter(|_| sink == Sink::Heap);
        let trail = chart.graph.trail(own, holders, usable);
        let found = walk(&trail);
        self.trails.insert((sym, sink), Rc::new(trail));
        found
    }

    fn step(&self, func: &Function, loc: Loc, text: String) -> Option<PathStep> {
        let (file, line) = func.source_line(loc)?;
        let within = self.program.short_name(func.frames[loc.frame as usize].func.origin(), self.home);
        Some(PathStep { file, line, col: loc.pos.col, text, within })
    }

    fn describe(&self, func: &Function, cause: Cause) -> Option<(Loc, String)> {
        let name = |sym: Sym| self.program.short_name(sym.origin(), self.home);
        let Some(inst) = cause.inst else {
            let exit = &func[cause.block].exit;
            return (exit.kind == ir::ExitKind::Return).then(|| (exit.loc, "returned".to_owned()));
        };
        let text = match func[inst].op {
            Op::Store { .. } | Op::Move { .. } => {
                let target = func.root(func[inst].args[0]);
                match func[target].op {
                    Op::Addr(sym, _) if matches!(sym.kind(), SymKind::Global { .. }) => {
                        format!("stored in the package-level variable {}", sym.name())
                    }
                    Op::New { origin: ir::Origin::Variable(variable), .. } if !variable.is_empty() => {
                        format!("stored in {variable}")
                    }
                    Op::New { .. } | Op::MakeSlice(_) | Op::Slot { .. } => "stored in a new object".to_owned(),
                    Op::Capture(_) => "stored through a captured variable".to_owned(),
                    _ if func[Function::ENTRY].params.contains(&target) => "stored through a parameter".to_owned(),
                    _ => "stored through a pointer that may lead to the heap".to_owned(),
                }
            }
            Op::Box(_) => "converted to an interface".to_owned(),
            Op::MakeClosure { code, .. } => format!("captured by {}", name(code)),
            Op::Atomic(_) => "stored atomically".to_owned(),
            Op::Escape { .. } => "given to code that is declared to keep it".to_owned(),
            Op::Call { callee: Callee::Helper(helper), .. } => kept_by(helper),
            Op::Call { callee: Callee::Static(sym) | Callee::KnownClosure(sym), .. } => match cause.passage {
                Some((_, Leak { from: Input::Capture(_), .. })) => format!("used by {}", name(sym)),
                Some(_) => format!("passed to {}", name(sym)),
                None => format!("passed to {}, which has no Go body", name(sym)),
            },
            Op::Call { callee, .. } => {
                format!("passed to {}, whose target is unknown", self.program.indirect_name(self.home, callee))
            }
            _ => return None,
        };
        Some((func[inst].loc, text))
    }
}

fn kept_by(helper: Helper) -> String {
    use Helper::*;
    let text = match helper {
        Go => "given to a new goroutine",
        Defer | DeferAt => "deferred in a loop",
        Panic => "passed to panic",
        ChanSend | SelectSend => "sent on a channel",
        MapAssign | MapAssignPointer | MapAssignString => "used as the key of a map",
        GrowPointerSlice | PresizePointers | MovePointerSlice => "copied by append",
        TypedMemmove | TypedSliceCopy => "copied to memory that may be on the heap",
        _ if helper.flows().iter().all(|flow| matches!(flow, ir::Flow::Returns(_))) => "made into the result",
        _ => return format!("kept by runtime.{}", helper.name()),
    };
    text.to_owned()
}
