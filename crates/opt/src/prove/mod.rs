//! Removes the checks and branches whose outcome follows from the ranges of values and from the comparisons that
//! dominate them, and turns signed operations on numbers that cannot be negative into cheaper unsigned ones.
//!
//! Loop counters are proved by induction. A header's parameter is assumed never to fall below, or rise above, its
//! first value, and each back edge must bear that out. Nothing is changed until a walk has done so for every assumption.

mod facts;
mod range;

use ir::{Block, Callee, Cfg, Cond, Dominators, ExitKind, Function, Helper, Op, SecondaryMap, Ty, Value};

use facts::Facts;
use range::Range;

use crate::params;

/// After this many walks with a wrong assumption, the next makes none.
const MAX_RETRIES: usize = 2;

#[derive(Clone, Copy)]
struct Counter {
    start: Value,
    rises: bool,
}

enum Change {
    Remove,
    Constant(i64),
    Same(Value),
    Become(Op),
}

pub(crate) fn run(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let dom = Dominators::new(&cfg);
    let mut counters = find_counters(func, &cfg, &dom);
    let mut retries = 0;
    let (changes, decided) = loop {
        let mut walk = Walk {
            func,
            cfg: &cfg,
            facts: Facts::new(func),
            counters: &counters,
            incoming: SecondaryMap::new(),
            refuted: Vec::new(),
            changes: Vec::new(),
            decided: Vec::new(),
        };
        walk.run(&dom);
        let Walk { refuted, changes, decided, .. } = walk;
        if refuted.is_empty() {
            break (changes, decided);
        }
        retries += 1;
        refuted.iter().for_each(|param| _ = counters.remove(param));
        if retries > MAX_RETRIES {
            counters.clear();
        }
    };

    let changed = !changes.is_empty() || !decided.is_empty();
    for (block, holds) in decided {
        func[block].exit.args[0] = func.int(Ty::I8, holds.into());
    }
    for (inst, change) in changes {
        let value = match change {
            Change::Become(op) => {
                func[inst].op = op;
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

/// The parameters of loop headers that seem to move one way, and that something compares.
fn find_counters(func: &Function, cfg: &Cfg, dom: &Dominators) -> base::HashMap<Value, Counter> {
    let mut counters = base::HashMap::default();
    let mut owner = base::HashMap::default();
    for &block in &cfg.order[1..] {
        owner.extend(func[block].params.iter().enumerate().map(|(index, &param)| (param, (block, index))));
    }
    for &block in &cfg.order {
        let &[entry, ref latches @ ..] = cfg.preds(block) else { continue };
        if latches.is_empty() || !latches.iter().all(|&latch| dom.dominates(block, latch)) {
            continue;
        }
        for (index, &param) in func[block].params.iter().enumerate().filter(|(_, param)| func[**param].ty.is_int()) {
            let Some(edge) = func[entry].exit.edges.iter().find(|edge| edge.to == block) else { continue };
            let mut work: Vec<_> = params::inputs(func, cfg, block, index).skip(1).collect();
            let mut direction = None;
            for _ in 0..12 {
                let Some(value) = work.pop() else { break };
                match (func[value].op, &func[value].args[..]) {
                    (Op::Add, &[_, step]) => {
                        direction = direction.or(Some(func.as_const(step).is_none_or(|step| step > 0)))
                    }
                    (Op::Sub | Op::Shr | Op::Sar, _) => direction = direction.or(Some(false)),
                    (Op::Param, _)
                        if value != param
                            && let Some(&(block, index)) = owner.get(&value) =>
                    {
                        work.extend(params::inputs(func, cfg, block, index));
                    }
                    _ => {}
                }
            }
            counters.extend(direction.map(|rises| (param, Counter { start: edge.args[index], rises })));
        }
    }
    if !counters.is_empty() {
        let comparisons = func.insts().filter(|&inst| matches!(func[inst].op, Op::Cmp(_) | Op::BoundsCheck { .. }));
        let operands = comparisons.flat_map(|inst| func[inst].args.iter().copied());
        let compared: base::HashSet<_> =
            operands.map(|v| if func[v].op == Op::Add { func[v].args[0] } else { v }).collect();
        counters.retain(|param, _| compared.contains(param));
    }
    counters
}

struct Walk<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    facts: Facts<'a>,
    counters: &'a base::HashMap<Value, Counter>,
    /// For each parameter, the union of what the edges seen so far have passed.
    incoming: SecondaryMap<Value, Option<Range>>,
    refuted: Vec<Value>,
    changes: Vec<(Value, Change)>,
    decided: Vec<(Block, bool)>,
}

impl Walk<'_> {
    fn run(&mut self, dom: &Dominators) {
        let mut open = Vec::<(Block, usize)>::new();
        for &block in &dom.preorder {
            while let Some((_, checkpoint)) = open.pop_if(|(outer, _)| !dom.dominates(*outer, block)) {
                self.facts.restore(checkpoint);
            }
            open.push((block, self.facts.checkpoint()));
            self.enter(block);
            for &inst in &self.func[block].insts {
                // Code that cannot run is left as it is; the branch to it goes.
                if !self.facts.impossible
                    && let Some(change) = self.visit(inst)
                {
                    self.changes.push((inst, change));
                }
            }
            self.leave(block);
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
        let in_loop = preds.iter().any(|&pred| self.cfg.rank(pred) >= self.cfg.rank(block));
        if let [pred] = *preds {
            self.assume_edge(pred, usize::from(self.func[pred].exit.edges[0].to != block));
        }
        for &param in &self.func[block].params {
            let ty = self.func[param].ty;
            match (self.counters.get(&param), self.incoming[param]) {
                (Some(&Counter { start, rises }), first) => {
                    let (low, high) = if rises { (start, param) } else { (param, start) };
                    self.facts.relate(low, high, 0);
                    let (full, first) = (Range::full(ty), first.unwrap_or(Range::full(ty)));
                    self.facts.narrow(
                        param,
                        if rises { Range { min: first.min, ..full } } else { Range { max: first.max, ..full } },
                    );
                }
                (None, Some(range)) if !in_loop => self.facts.narrow(param, range),
                _ => {}
            }
        }
    }

    fn leave(&mut self, block: Block) {
        let exit = &self.func[block].exit;
        let unreachable = self.facts.impossible;
        for (index, edge) in exit.edges.iter().enumerate().filter(|_| !unreachable) {
            let checkpoint = self.facts.checkpoint();
            self.assume_edge(block, index);
            if self.facts.impossible {
                self.decided.push((block, index != 0));
            }
            let goes_back = self.cfg.rank(edge.to) <= self.cfg.rank(block);
            for (&param, &arg) in self.func[edge.to].params.iter().zip(&edge.args).filter(|_| !self.facts.impossible) {
                match self.counters.get(&param) {
                    Some(&Counter { start, rises }) if goes_back => {
                        let (low, high) = if rises { (start, arg) } else { (arg, start) };
                        let steps_on =
                            if rises { self.facts.excess(param, arg) } else { self.facts.excess(arg, param) } <= 0;
                        if !steps_on && self.facts.excess(low, high) > 0 {
                            self.refuted.push(param);
                        }
                    }
                    _ if !self.func[arg].ty.is_float() => {
                        let range = self.facts.current(arg);
                        self.incoming[param] = Some(self.incoming[param].map_or(range, |known| known.union(range)));
                    }
                    _ => {}
                }
            }
            self.facts.restore(checkpoint);
        }
    }

    fn visit(&mut self, inst: Value) -> Option<Change> {
        let (func, facts) = (self.func, &mut self.facts);
        let (data, lengths) = (&func[inst], Range::signed(Ty::I64, 0, i64::MAX.into()));
        match (data.op, &data.args[..]) {
            (Op::Assume, &[low, high]) => {
                facts.narrow(low, lengths);
                facts.relate(low, high, 0);
                None
            }
            (Op::MakeSlice(_), &[len, cap]) => {
                facts.narrow(len, lengths);
                facts.relate(len, cap, 0);
                None
            }
            (Op::BoundsCheck { kind, .. }, &[index, limit]) => {
                facts.narrow(limit, lengths);
                let passes = facts.holds(kind.cond(), index, limit);
                facts.assume(kind.cond(), index, limit);
                passes.then_some(Change::Remove)
            }
            (Op::NilCheck, &[address]) => {
                let passes = facts.range(address).umin > 0;
                facts.narrow(address, Range::unsigned(Ty::I64, 1, u64::MAX.into()));
                passes.then_some(Change::Remove)
            }
            (Op::PanicIf(_), &[condition]) => {
                let passes = facts.range(condition).single() == Some(0);
                facts.assume_condition(condition, false);
                passes.then_some(Change::Remove)
            }
            (Op::Cmp(cond), &[x, y]) => {
                let outcome = (!func[x].ty.is_float()).then(|| facts.decide(cond, x, y)).flatten();
                facts.narrow(
                    inst,
                    outcome.map_or(Range::unsigned(Ty::I8, 0, 1), |holds| Range::exactly(Ty::I8, holds.into())),
                );
                outcome.map(|holds| Change::Constant(holds.into()))
            }
            (op, _) if crate::alias::is_allocation(op) => {
                facts.narrow(inst, Range::unsigned(Ty::I64, 1, u64::MAX.into()));
                None
            }
            _ if data.ty.is_int() => self.visit_integer(inst),
            _ => None,
        }
    }

    fn visit_integer(&mut self, inst: Value) -> Option<Change> {
        let (func, facts) = (self.func, &mut self.facts);
        let data = &func[inst];
        let ty = data.ty;
        facts.narrow(inst, facts.current(inst));
        let mut change = None;
        match (data.op, &data.args[..]) {
            (Op::Select, &[condition, then, otherwise]) => return self.visit_select(inst, condition, then, otherwise),
            (Op::Result(1), &[call])
                if matches!(func[call].op, Op::Call { callee: Callee::Helper(Helper::DecodeRune), .. }) =>
            {
                facts.relate(func[call].args[2], inst, -1);
            }
            (Op::Sub, &[x, y]) if facts.is_nonnegative(x) && facts.is_nonnegative(y) => {
                let (least, most) = (-facts.excess(y, x), facts.excess(x, y));
                facts.narrow(inst, Range::signed(ty, least, most));
                facts.relate(inst, x, -facts.current(y).min);
            }
            (Op::Add, &[x, y]) if !func[y].op.is_constant() => {
                let (a, b, full) = (facts.current(x), facts.current(y), Range::full(ty));
                if a.min >= 0 && b.min >= 0 && a.max <= full.max - b.max {
                    facts.relate(x, inst, -b.min);
                    facts.relate(y, inst, -a.min);
                    facts.relate(inst, x, b.max);
                }
            }
            (Op::And, &[x, y]) => {
                [x, y].into_iter().for_each(|side| _ = facts.is_nonnegative(side).then(|| facts.relate(inst, side, 0)));
                let mask =
                    func.as_const(y).map(|mask| ty.unsigned(mask)).filter(|mask| mask & mask.wrapping_add(1) == 0);
                change = mask.filter(|&mask| facts.current(x).umax <= mask).map(|_| Change::Same(x));
            }
            (Op::Rem | Op::URem | Op::Div | Op::UDiv, &[x, y]) => {
                let both = facts.is_nonnegative(x) && facts.is_nonnegative(y);
                let remainder = matches!(data.op, Op::Rem | Op::URem);
                if remainder && facts.is_nonnegative(y) {
                    facts.relate(inst, y, -1);
                }
                if both {
                    let shrinks = !remainder && facts.current(x).min > 0 && facts.current(y).min > 1;
                    facts.relate(inst, x, -i64::from(shrinks));
                }
                let unsigned = if remainder { Op::URem } else { Op::UDiv };
                change = (both && data.op != unsigned).then_some(Change::Become(unsigned));
            }
            (Op::Shr | Op::Sar, &[x, count]) if facts.is_nonnegative(x) => {
                let shrinks = facts.current(x).min > 0 && func.as_const(count).is_some_and(|count| count > 0);
                facts.relate(inst, x, -i64::from(shrinks));
                change = (data.op == Op::Sar).then_some(Change::Become(Op::Shr));
            }
            (Op::SignExtend, &[x]) if facts.is_nonnegative(x) => change = Some(Change::Become(Op::ZeroExtend)),
            _ => {}
        }
        let computed = data.op.effect() == ir::Effect::Pure && !facts.impossible;
        facts.range(inst).single().filter(|_| computed).map(Change::Constant).or(change)
    }

    fn visit_select(&mut self, inst: Value, condition: Value, then: Value, otherwise: Value) -> Option<Change> {
        let facts = &mut self.facts;
        if let Some(holds) = facts.range(condition).single() {
            let chosen = if holds != 0 { then } else { otherwise };
            facts.assume(Cond::Eq, inst, chosen);
            return Some(Change::Same(chosen));
        }
        // For each arm: its range, and whether it is at most and at least the other, as in `min` and `max`.
        let [a, b] = [(then, otherwise, true), (otherwise, then, false)].map(|(value, other, holds)| {
            let checkpoint = facts.checkpoint();
            facts.assume_condition(condition, holds);
            let known = (facts.current(value), facts.excess(value, other) <= 0, facts.excess(other, value) <= 0);
            facts.restore(checkpoint);
            known
        });
        facts.narrow(inst, a.0.union(b.0));
        for arm in [then, otherwise] {
            if a.1 && b.1 {
                facts.relate(inst, arm, 0);
            }
            if a.2 && b.2 {
                facts.relate(arm, inst, 0);
            }
        }
        None
    }
}
