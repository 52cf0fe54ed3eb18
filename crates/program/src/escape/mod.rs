//! Escape analysis: which allocations may be referred to after their frame has returned, or after they have run again.
//!
//! Each function gets a [`Summary`] of where the pointers that it is given may end up, which its callers apply.
//! Functions that call each other start from summaries that claim nothing, and repeat until none grows.

mod flow;
mod graph;

use base::{HashMap, HashSet};
use ir::Sym;
use rayon::prelude::*;

use crate::{Program, callgraph};

/// Something that a function is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Input {
    Param(u32),
    Capture(u32),
}

/// A place that outlives the function's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Sink {
    Heap,
    Result(u32),
    /// The memory that an input points at.
    Through(Input),
}

/// An input reaches a sink after this many dereferences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Leak {
    from: Input,
    to: Sink,
    derefs: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    /// Sorted, with one entry for each pair of ends.
    leaks: Vec<Leak>,
}

impl Summary {
    /// Adds the other's leaks, and returns whether any is new.
    fn absorb(&mut self, other: &Self) -> bool {
        let before = self.leaks.clone();
        self.leaks.extend(&other.leaks);
        self.leaks.sort_unstable();
        self.leaks.dedup_by_key(|leak| (leak.from, leak.to));
        self.leaks != before
    }
}

/// Analyzes the nodes from `first` on.
pub(crate) fn run(program: &Program<'_>, first: usize) {
    for wave in callgraph::waves(program, first) {
        wave.par_iter().for_each(|component| solve(program, component));
    }
}

fn solve(program: &Program<'_>, component: &[usize]) {
    let nodes = || component.iter().map(|&member| &program.nodes[member]);
    let mut summaries: HashMap<Sym, Summary> = nodes().map(|node| (node.func().sym(), Summary::default())).collect();
    let mut escaping = vec![HashSet::default(); component.len()];
    let mut callers = HashMap::<Sym, Vec<usize>>::default();
    for (member, node) in nodes().enumerate() {
        let symbols = node.optimized.get().map_or(&[][..], |body| &body.symbols);
        symbols
            .iter()
            .filter(|sym| summaries.contains_key(sym))
            .for_each(|&sym| callers.entry(sym).or_default().push(member));
    }

    let mut stale = vec![true; component.len()];
    while stale.contains(&true) {
        for (member, node) in nodes().enumerate() {
            if !std::mem::take(&mut stale[member]) {
                continue;
            }
            let (func, summary);
            func = node.func();
            let summary_of = |sym| summaries.get(&sym).or_else(|| Some(&program.node(sym)?.escapes.get()?.0));
            (summary, escaping[member]) = program.working_on(func.sym(), || flow::analyze(func, &summary_of));
            if summaries.get_mut(&func.sym()).is_some_and(|known| known.absorb(&summary)) {
                callers.get(&func.sym()).into_iter().flatten().for_each(|&caller| stale[caller] = true);
            }
        }
    }
    for (node, escaping) in nodes().zip(escaping) {
        program.remark_allocations(node.func(), &escaping);
        node.escapes.get_or_init(|| (summaries.remove(&node.func().sym()).unwrap_or_default(), escaping));
    }
}
