//! Escape analysis: which allocations may be referred to after their frame has returned, or after they have run again.
//!
//! Each function gets a [`Summary`] of where the pointers that it is given may end up, which its callers apply.
//! Functions that call each other start from summaries that claim nothing, and repeat until none grows.

mod borrow;
mod flow;
mod graph;
mod late_move;
mod merge;
mod params;
mod read_only;
mod trace;

use base::{HashMap, HashSet};
use ir::{Function, Sym, Value};

use serde::{Deserialize, Serialize};

pub(crate) use self::params::remark_params;
pub(crate) use self::trace::Tracer;
use crate::reuse::Step;
use crate::settings::{LATE_MOVE, MERGE_ALLOCATIONS, SHARE_STRINGS};
use crate::{Node, Program, callgraph, meter};

/// Something that a function is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
enum Input {
    Param(u32),
    Capture(u32),
}

/// A place that outlives the function's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
enum Sink {
    Heap,
    Result(u32),
    /// The memory that an input points at.
    Through(Input),
    /// The address is looked at, as a number or by assembly. That keeps nothing alive, but the object must not move.
    Number,
}

/// An input reaches a sink after this many dereferences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
struct Leak {
    from: Input,
    to: Sink,
    derefs: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Summary {
    /// Sorted, with one entry for each pair of ends.
    leaks: Vec<Leak>,
    /// See [`read_only::Findings`].
    written_params: u64,
    /// See [`borrow::never_writes`].
    only_reads: bool,
}

impl Summary {
    /// Whether the input's own address goes nowhere, whatever becomes of what it points at.
    fn lets_go(&self, input: Input) -> bool {
        self.leaks.iter().all(|leak| leak.from != input || leak.derefs > 0)
    }

    /// Adds the other's leaks, and returns whether any is new.
    fn absorb(&mut self, other: &Self) -> bool {
        let before = self.clone();
        self.written_params |= other.written_params;
        self.only_reads |= other.only_reads;
        self.leaks.extend(&other.leaks);
        self.leaks.sort_unstable();
        self.leaks.dedup_by_key(|leak| (leak.from, leak.to));
        *self != before
    }
}

/// Analyzes the nodes from `first` on.
pub(crate) fn run(program: &Program<'_>, first: usize) {
    for wave in callgraph::waves(program, first) {
        meter::in_parallel(wave, |component| {
            let members = callgraph::in_own_order(program, component);
            let nodes = Vec::from_iter(members.into_iter().map(|member| &program.nodes[member]));
            let key = || Vec::from_iter(nodes.iter().map(|node| inputs(program, node)));
            let syms = nodes.iter().map(|node| node.sym);
            let (summaries, _) = program.reuse(Step::Escape, syms, key, |_| true, || solve(program, &nodes));
            for (node, summary) in nodes.iter().zip(summaries) {
                node.summary.get_or_init(|| summary);
            }
        });
    }
}

/// All that the analysis of a function looks at: its body, and the summaries of its callees.
pub(crate) fn inputs<'a>(program: &'a Program<'_>, node: &'a Node) -> impl Serialize {
    let body = node.latest();
    (body.version, Vec::from_iter(body.outline.callees().map(|callee| final_summary(program, node, callee))))
}

/// The allocations that must be on the heap, once the function has its summary.
pub(crate) fn escaping<'a>(program: &Program<'_>, node: &'a Node, func: &Function) -> &'a HashSet<Value> {
    node.escaping.get_or_init(|| analyze(program, node, func, &HashMap::default()).1)
}

/// Does without some of the allocations that are left. `func` is a copy of the node's function.
pub(crate) fn economize(program: &Program<'_>, node: &Node, func: &mut Function, escaping: &mut HashSet<Value>) {
    let summary_of = &|sym| final_summary(program, node, sym);
    program.optional_pass(SHARE_STRINGS, func, |func| {
        if func.insts().any(|inst| read_only::is_conversion(func, inst)) {
            let copies = read_only::analyze(func, summary_of).needless_copies;
            read_only::remove_copies(func, &copies);
        }
        borrow::run(func, escaping, summary_of);
        false
    });
    program.optional_pass(LATE_MOVE, func, |func| program.options.beast && late_move::run(func, escaping, summary_of));
}

/// Takes the function after [`economize`], once the reports have seen each allocation by itself.
pub(crate) fn merge_allocations(
    program: &Program<'_>,
    node: &Node,
    func: &mut Function,
    escaping: &mut HashSet<Value>,
) {
    program.optional_pass(MERGE_ALLOCATIONS, func, |func| {
        merge::run(func, escaping, &|sym| final_summary(program, node, sym))
    });
}

fn final_summary<'a>(program: &'a Program<'_>, caller: &Node, callee: Sym) -> Option<&'a Summary> {
    program.node_before(caller.escape_horizon, callee)?.summary.get()
}

fn analyze(
    program: &Program<'_>,
    node: &Node,
    func: &Function,
    so_far: &HashMap<Sym, Summary>,
) -> (Summary, HashSet<Value>) {
    let summary_of = |sym| so_far.get(&sym).or_else(|| final_summary(program, node, sym));
    let (summary, escaping) =
        crate::blame::working_on(node.sym, "escape analysis", || flow::analyze(func, &summary_of));
    let only_reads = node.latest().outline.traits.only_reads && borrow::never_writes(func, &summary_of);
    (Summary { only_reads, ..summary }, escaping)
}

/// Gives the summaries of a component.
fn solve(program: &Program<'_>, nodes: &[&Node]) -> Vec<Summary> {
    let mut summaries: HashMap<Sym, Summary> = nodes.iter().map(|node| (node.sym, Summary::default())).collect();
    let mut escaping = vec![HashSet::default(); nodes.len()];
    let mut callers = HashMap::<Sym, Vec<usize>>::default();
    for (member, node) in nodes.iter().enumerate() {
        let callees = node.latest().outline.callees().filter(|sym| summaries.contains_key(sym));
        callees.for_each(|sym| callers.entry(sym).or_default().push(member));
    }

    let mut stale = vec![true; nodes.len()];
    while stale.contains(&true) {
        for (member, node) in nodes.iter().enumerate() {
            if !std::mem::take(&mut stale[member]) {
                continue;
            }
            let summary;
            (summary, escaping[member]) = analyze(program, node, &program.copy_of(node, node.latest()), &summaries);
            if summaries.get_mut(&node.sym).is_some_and(|known| known.absorb(&summary)) {
                callers.get(&node.sym).into_iter().flatten().for_each(|&caller| stale[caller] = true);
            }
        }
    }
    for (node, escaping) in nodes.iter().zip(escaping) {
        node.escaping.get_or_init(|| escaping);
    }
    nodes.iter().map(|node| summaries.remove(&node.sym).unwrap_or_default()).collect()
}
