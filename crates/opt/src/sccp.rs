//! Sparse conditional constant propagation. It takes every block for unreachable and every value for constant until it
//! sees otherwise, and so finds the constants that only hold because a branch in a loop is never taken.

use ir::{Block, Cfg, Exit, ExitKind, Function, Op, SecondaryMap, Value};

use crate::rewrite::{self, evaluate};

/// Each sweep carries facts along one more back edge. A function that needs more is left alone.
const MAX_SWEEPS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unseen,
    Always(Op),
    Varies,
}

struct Solver<'a> {
    func: &'a Function,
    states: SecondaryMap<Value, State>,
    reached: SecondaryMap<Block, bool>,
}

pub(crate) fn run(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let starts_constant = |&block: &Block| {
        let feeds_loop = |edge: &&ir::Edge| cfg.is_loop_header(edge.to) && cfg.rank(edge.to) > cfg.rank(block);
        let mut entering = func[block].exit.edges.iter().filter(feeds_loop).flat_map(|edge| &edge.args);
        entering.any(|&arg| func[arg].op.is_constant())
    };
    if !cfg.order.iter().any(starts_constant) {
        return false;
    }
    let mut solver =
        Solver { func, states: SecondaryMap::with_capacity(func.values.len()), reached: SecondaryMap::new() };
    solver.reached[Function::ENTRY] = true;
    func[Function::ENTRY].params.iter().for_each(|&param| solver.states[param] = State::Varies);
    if (0..MAX_SWEEPS).all(|_| solver.sweep(&cfg)) {
        return false;
    }

    let Solver { states, reached, .. } = solver;
    let mut changed = false;
    for &block in cfg.order.iter().filter(|&&block| reached[block]) {
        // Rewriting folds the instructions that follow from these.
        for param in func[block].params.clone() {
            let State::Always(op) = states[param] else { continue };
            let constant = func.constant(op, func[param].ty);
            func.explain(param, |_| "constant on every path that can be taken".to_owned());
            func.replace(param, constant);
            changed = true;
        }
    }
    if changed {
        for &block in cfg.order.iter().filter(|&&block| !reached[block]) {
            func[block].exit = Exit::default();
        }
        crate::params::retain(func, &cfg, |param| !matches!(states[param], State::Always(_)));
        func.resolve_copies();
        // An edge that is never taken must go now: what it passes no longer counts.
        for &block in cfg.order.iter().filter(|&&block| reached[block]) {
            let exit = &func[block].exit;
            if let Some(&operand) = exit.args.first()
                && let State::Always(op) =
                    func.as_const(operand).map_or(states[operand], |bits| State::Always(Op::Const(bits)))
                && let Some(taken) = only_edge(exit, op)
            {
                func.keep_only_edge(block, taken);
            }
        }
    }
    changed
}

fn only_edge(exit: &Exit, operand: Op) -> Option<usize> {
    match (exit.kind, operand) {
        (ExitKind::Branch, Op::Const(holds)) => Some(usize::from(holds == 0)),
        (ExitKind::Table, Op::Const(index)) => usize::try_from(index).ok().filter(|&index| index < exit.edges.len()),
        _ => None,
    }
}

impl Solver<'_> {
    fn state(&self, value: Value) -> State {
        let op = self.func[value].op;
        if op.is_constant() { State::Always(op) } else { self.states[value] }
    }

    /// Returns whether a back edge has brought news.
    fn sweep(&mut self, cfg: &Cfg) -> bool {
        let (func, mut again) = (self.func, false);
        for &block in &cfg.order {
            if !self.reached[block] {
                continue;
            }
            for &inst in &func[block].insts {
                if self.states[inst] != State::Varies {
                    self.states[inst] = self.evaluate(inst).map_or(State::Varies, State::Always);
                }
            }
            let exit = &func[block].exit;
            let operand = exit.args.first().map(|&operand| self.state(operand));
            let only = if let Some(State::Always(op)) = operand { only_edge(exit, op) } else { None };
            for (_, edge) in exit.edges.iter().enumerate().filter(|&(index, _)| only.is_none_or(|only| only == index)) {
                let mut news = !std::mem::replace(&mut self.reached[edge.to], true);
                for (&param, &arg) in func[edge.to].params.iter().zip(&edge.args) {
                    let (old, given) = (self.states[param], self.state(arg));
                    self.states[param] = if old == State::Unseen || old == given { given } else { State::Varies };
                    news |= self.states[param] != old;
                }
                again |= news && cfg.rank(edge.to) <= cfg.rank(block);
            }
        }
        again
    }

    fn evaluate(&self, inst: Value) -> Option<Op> {
        let constant = |value| if let State::Always(op) = self.state(value) { Some(op) } else { None };
        let bits = |value| if let Op::Const(bits) = constant(value)? { Some(bits) } else { None };
        match (self.func[inst].op, &self.func[inst].args[..]) {
            (Op::Select, &[condition, then, otherwise]) => {
                constant(if bits(condition)? != 0 { then } else { otherwise })
            }
            (Op::Cmp(cond), &[x, y]) if let Some(holds) = rewrite::decide(self.func, cond, x, y) => {
                Some(Op::Const(holds.into()))
            }
            _ => evaluate::constant(self.func, inst, bits).map(|bits| Op::Const(self.func[inst].ty.wrap(bits))),
        }
    }
}
