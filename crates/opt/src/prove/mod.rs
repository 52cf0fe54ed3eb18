//! Removes the checks and branches whose outcome follows from the ranges of values and from the comparisons that
//! dominate them, and turns signed operations on numbers that cannot be negative into cheaper unsigned ones.
//!
//! A join keeps the relations that hold on all its edges. A loop's header assumes those that hold on entry, and each
//! back edge must bear them out. Nothing is changed until a walk has done so for every assumption.

mod candidates;
mod facts;
mod operations;
mod order;
mod range;

use base::HashMap;
use ir::{Block, Bounds, Cfg, Dominators, ExitKind, Function, Op, Promise, SecondaryMap, Ty, Value};

use candidates::{Candidate, Guesses};
use facts::Facts;
pub(crate) use range::Range;

use crate::Program;

/// After this many walks with a wrong assumption, the next makes none.
const MAX_RETRIES: usize = 4;

enum Change {
    Remove,
    Constant(i64),
    Same(Value),
    Become(Op),
    /// A `MakeSlice` has at most this capacity.
    AtMost(i64),
}

#[derive(Default)]
struct Findings {
    changes: Vec<(Value, Change)>,
    decided: Vec<(Block, bool)>,
    /// Of the function's result, if it returns at all.
    promise: Option<Promise>,
    /// Why each bounds check stays.
    doubts: Option<Vec<(Value, String)>>,
    /// Calls, each with two of its arguments, until the first is known to be an index below the second.
    unproved_calls: HashMap<Value, [Value; 2]>,
}

pub(crate) fn run(func: &mut Function, program: &dyn Program) -> bool {
    let Findings { changes, decided, promise, .. } = analyze(func, program, Findings::default);
    func.attrs.promise = promise.unwrap_or_default();
    let changed = !changes.is_empty() || !decided.is_empty();
    for (block, holds) in decided {
        func.explain(func[block].exit.args[0], |_| format!("Proved that the branch of {block} is always {holds}"));
        func[block].exit.args[0] = func.int(Ty::I8, holds.into());
    }
    for (inst, change) in changes {
        func.explain(inst, |func| describe(func, inst, &change));
        let value = match change {
            Change::Become(op) => {
                func[inst].op = op;
                continue;
            }
            Change::AtMost(most) => {
                let most = func.int(Ty::I64, most);
                func[inst].args.truncate(2);
                func[inst].args.push(most);
                continue;
            }
            Change::Remove => func.int(Ty::I8, 0),
            Change::Constant(bits) => func.int(func[inst].ty, bits),
            Change::Same(value) => value,
        };
        func.replace(inst, value);
    }
    if changed {
        func.resolve_copies();
    }
    changed
}

/// For each bounds check that cannot be removed, the fact that would be needed.
pub fn missing_facts(func: &Function) -> Vec<(Value, String)> {
    let start = || Findings { doubts: Some(Vec::new()), ..Findings::default() };
    analyze(func, &crate::Alone, start).doubts.unwrap_or_default()
}

/// Those of the calls at which the first of two arguments is an index below the second.
pub fn calls_in_bounds(func: &Function, program: &dyn Program, calls: &[(Value, [Value; 2])]) -> Vec<Value> {
    let start = || Findings { unproved_calls: calls.iter().copied().collect(), ..Findings::default() };
    let unproved = analyze(func, program, start).unproved_calls;
    calls.iter().map(|call| call.0).filter(|call| !unproved.contains_key(call)).collect()
}

fn describe(func: &Function, inst: Value, change: &Change) -> String {
    match (change, func[inst].op, &func[inst].args[..]) {
        (Change::Remove, Op::BoundsCheck { kind: Bounds::Index, .. }, [x, y]) => {
            format!("Proved IsInBounds: 0 <= {x} < {y}")
        }
        (Change::Remove, Op::BoundsCheck { .. }, [x, y]) => format!("Proved IsSliceInBounds: 0 <= {x} <= {y}"),
        (Change::Remove, Op::NilCheck, [x]) => format!("Proved that {x} is not nil"),
        (Change::Remove, ..) => "Proved that it cannot panic".to_owned(),
        (Change::Constant(bits), ..) => format!("Proved that {inst} is {bits}"),
        (Change::Same(other), ..) => format!("Proved that {inst} is {other}"),
        (Change::Become(op), ..) => format!("Proved that {op:?} gives the same"),
        (Change::AtMost(most), ..) => format!("Proved that the capacity is at most {most}"),
    }
}

fn analyze(func: &Function, program: &dyn Program, start: impl Fn() -> Findings) -> Findings {
    let cfg = Cfg::new(func);
    let dom = Dominators::new(&cfg);
    let mut guesses = candidates::guess(func, &cfg, &dom);
    for retries in 0.. {
        let mut walk = Walk {
            func,
            program,
            cfg: &cfg,
            facts: Facts::new(func),
            guesses: &mut guesses,
            incoming: SecondaryMap::new(),
            slack: HashMap::default(),
            refuted: false,
            findings: start(),
        };
        walk.run(&dom);
        if !walk.refuted {
            return walk.findings;
        }
        if retries == MAX_RETRIES {
            guesses.relations.clear();
        }
    }
    unreachable!("a walk without assumptions refutes none")
}

struct Walk<'a> {
    func: &'a Function,
    program: &'a dyn Program,
    cfg: &'a Cfg,
    facts: Facts<'a>,
    guesses: &'a mut Guesses,
    /// For each parameter, the union of what the edges seen so far have passed.
    incoming: SecondaryMap<Value, Option<Range>>,
    /// For each candidate of a block, the least `k` that all edges seen so far allow.
    slack: HashMap<Block, Vec<i64>>,
    refuted: bool,
    findings: Findings,
}

impl Walk<'_> {
    fn run(&mut self, dom: &Dominators) {
        let mut open = Vec::<(Block, usize, bool)>::new();
        for &block in &dom.preorder {
            while let Some((_, checkpoint, was_impossible)) = open.pop_if(|outer| !dom.dominates(outer.0, block)) {
                self.facts.restore(checkpoint);
                self.facts.impossible = was_impossible;
            }
            open.push((block, self.facts.checkpoint(), self.facts.impossible));
            self.enter(block);
            for &inst in &self.func[block].insts {
                // Code that cannot run is left as it is; the branch to it goes.
                if !self.facts.impossible
                    && let Some(change) = self.visit(inst)
                {
                    self.findings.changes.push((inst, change));
                }
            }
            if !self.facts.impossible {
                self.leave(block);
            }
        }
    }

    fn assume_edge(&mut self, from: Block, index: usize) {
        let exit = &self.func[from].exit;
        if exit.kind == ExitKind::Branch {
            self.facts.assume_condition(exit.args[0], index == 0);
        }
    }

    fn enter(&mut self, block: Block) {
        let preds = self.cfg.preds(block);
        let in_loop = self.cfg.is_loop_header(block);
        if let [pred] = *preds {
            self.assume_edge(pred, usize::from(self.func[pred].exit.edges[0].to != block));
        }
        for &param in &self.func[block].params {
            let known = if in_loop { self.guesses.ranges.get(&param).copied() } else { self.incoming[param] };
            known.into_iter().for_each(|range| self.facts.narrow(param, range));
        }
        if let (Some(candidates), Some(slack)) = (self.guesses.relations.get(&block), self.slack.get(&block)) {
            // Twice, so that the ranges which one relation gives reach the others.
            for _ in 0..1 + usize::from(candidates.len() > 1) {
                for (candidate, &k) in candidates.iter().zip(slack).filter(|(_, k)| **k <= Candidate::LOOSEST) {
                    self.facts.relate(candidate.low, candidate.high, k);
                }
            }
        }
    }

    fn leave(&mut self, block: Block) {
        let exit = &self.func[block].exit;
        if exit.kind == ExitKind::Return {
            self.note_result(exit.args.first().copied());
        }
        for (index, edge) in exit.edges.iter().enumerate() {
            if exit.kind != ExitKind::Branch && edge.args.is_empty() {
                continue;
            }
            let checkpoint = self.facts.checkpoint();
            self.assume_edge(block, index);
            if self.facts.impossible {
                self.findings.decided.push((block, index != 0));
            } else {
                self.follow(edge, self.cfg.rank(edge.to) <= self.cfg.rank(block));
            }
            self.facts.restore(checkpoint);
        }
    }

    fn follow(&mut self, edge: &ir::Edge, goes_back: bool) {
        let params = &self.func[edge.to].params;
        for (&param, &arg) in params.iter().zip(&edge.args).filter(|(_, arg)| !self.func[**arg].ty.is_float()) {
            let range = self.facts.current(arg);
            self.incoming[param] = Some(self.incoming[param].map_or(range, |known| known.union(range)));
        }
        let Some(candidates) = self.guesses.relations.get_mut(&edge.to) else { return };
        let is_header = self.cfg.is_loop_header(edge.to);
        // A loop that is never entered has assumed nothing.
        let floor = |candidate: &Candidate| if goes_back { i64::MAX } else { candidate.floor };
        let slack = self.slack.entry(edge.to).or_insert_with(|| candidates.iter().map(floor).collect());
        let passed = |value| params.iter().position(|&param| param == value).map_or(value, |at| edge.args[at]);
        for (candidate, k) in candidates.iter_mut().zip(slack).filter(|(_, k)| **k <= Candidate::LOOSEST) {
            let excess = self.facts.excess(passed(candidate.low), passed(candidate.high));
            // A gap that has begun to widen would go on widening.
            let needed =
                if is_header && excess > 0 { i64::MAX } else { excess.clamp(i64::MIN.into(), i64::MAX.into()) as i64 };
            if !goes_back {
                *k = needed.max(*k);
            } else if needed > *k {
                (candidate.floor, self.refuted) = (needed.max(candidate.floor), true);
            }
        }
    }

    /// Widens the function's promise to cover one more return.
    fn note_result(&mut self, result: Option<Value>) {
        let Some(result) = result.filter(|&result| self.func[result].ty == Ty::I64) else {
            return self.findings.promise = Some(Promise::default());
        };
        let range = self.facts.current(result);
        let mut promise = Promise { min: range.min, max: range.max, below: 0, at_most: 0 };
        for (&param, bit) in self.func[Function::ENTRY].params.iter().zip(0..u16::BITS) {
            if self.func[param].ty == Ty::I64 {
                let excess = self.facts.excess(result, param);
                promise.below |= u16::from(excess < 0) << bit;
                promise.at_most |= u16::from(excess <= 0) << bit;
            }
        }
        self.findings.promise = Some(self.findings.promise.map_or(promise, |known| known.either(promise)));
    }
}
