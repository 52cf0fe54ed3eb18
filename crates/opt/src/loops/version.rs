//! Takes checks and loads out of loops, by giving a loop a second version without them.
//!
//! Code ahead of the loop goes through the first iteration without its stores. It tests each check there, and at the
//! last iteration too if its operands move. It reads the memory that the loop will not change, and tests that the
//! stores stay clear of it. If any test fails the loop runs as written, so a panic comes at the same iteration and
//! after the same stores.
//!
//! A load of what the iteration before has stored takes that value from a register instead.

use base::HashSet;
use ir::{Cfg, Cond, Effect, Function, Op, Ty, Value, Values};

use super::copier::{Copier, Duplicate};
use super::preview::{Preview, Sweep};
use super::progress::{Progress, Test};
use super::{Shape, may_grow};
use crate::alias::{Aliases, Region};

const MAX_OVERLAP_TESTS: usize = 10;
/// A loop is duplicated if it has at most this many instructions for each one that the copy saves.
const SIZE_PER_SAVING: usize = 16;

/// What the code ahead of the loop does, in order.
#[derive(Clone, Copy)]
enum Action {
    /// The header's test.
    Count,
    /// Tests a check for all iterations.
    Settle(Value),
    /// Tests for the first iteration only a check, or a branch that must go the given way.
    Pass(Value),
    Stay(Value, bool),
    Hoist(Value),
    /// A load, and the store that supplies it from the second iteration on.
    Carry(Value, Value),
}

struct Plan<'a> {
    progress: Progress<'a>,
    test: Test,
    actions: Vec<Action>,
    /// Pairs that must not overlap.
    apart: Vec<(Sweep, Sweep)>,
}

pub(crate) fn run(func: &mut Function) -> bool {
    let mut shapes = if may_grow(func) { Shape::all(func) } else { Vec::new() };
    shapes.retain(|shape| shape.is_self_contained(func));
    if shapes.is_empty() {
        return false;
    }
    let aliases = Aliases::new(func, &Cfg::new(func));
    let mut copier = Copier::default();
    for shape in &shapes {
        if let Some(plan) = plan(func, &aliases, shape) {
            apply(func, &mut copier, &plan);
        }
    }
    copier.finish(func)
}

/// Starts from the hope that no load changes, and gives up on more of them until the rest bear it out.
fn plan<'a>(func: &Function, aliases: &Aliases, shape: &'a Shape) -> Option<Plan<'a>> {
    let spine = || shape.spine.iter().flat_map(|&block| func[block].insts.iter().copied());
    let can_hoist = |&inst: &Value| matches!(func[inst].op, Op::Load { .. } | Op::Div | Op::UDiv | Op::Rem | Op::URem);
    let mut hopes: HashSet<_> = spine().filter(can_hoist).collect();
    let stores = Vec::from_iter(shape.insts(func).filter_map(|inst| Some((inst, Region::written_by(func, inst)?))));
    let supplier = |progress: &Progress<'_>, load: Value| {
        let (read, step) = (Region::read_by(func, load)?, progress.step(func[load].args[0])?);
        let next = Region { offset: read.offset + step, ..read };
        let &(store, _) = stores.iter().find(|store| store.1 == next)?;
        let mut in_order = spine().filter(|&inst| inst == load || inst == store);
        let fits = (in_order.next() == Some(load) || step != 0) && in_order.next().is_some();
        (fits && (step == 0 || step.abs() >= read.size)).then_some(store)
    };
    let mut carried = HashSet::default();
    loop {
        let progress = Progress::new(func, shape, |inst| hopes.contains(&inst) && !carried.contains(&inst));
        let test = progress.test(func)?;
        let (known_hopes, known_carried) = (hopes.len(), carried.len());
        let (mut reads, mut writes, mut pairs, mut wanted) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for inst in spine().filter(can_hoist) {
            let source = supplier(&progress, inst).filter(|_| hopes.contains(&inst));
            carried.extend(source.map(|_| inst));
            if source.is_none() && !progress.is_invariant(inst) {
                continue;
            }
            let read = Region::read_by(func, inst).filter(|_| func[inst].op.effect() == Effect::Reads);
            let mut rivals = Vec::new();
            let is_clear = read.is_none_or(|read| {
                stores.iter().filter(|store| Some(store.0) != source).all(|&(store, written)| {
                    let overlaps = aliases.may_overlap(func, &read, &written);
                    if read.shares_base(&written) {
                        return !overlaps && progress.is_invariant(func[store].args[0]);
                    }
                    rivals.extend(overlaps.then(|| (Sweep::of(func, inst, read), Sweep::of(func, store, written))));
                    !overlaps
                        || (progress.step(func[store].args[0]).is_some() && !func[shape.header].insts.contains(&store))
                })
            });
            if !is_clear || pairs.len() > MAX_OVERLAP_TESTS {
                hopes.remove(&inst);
                continue;
            }
            for (read, written) in rivals {
                let pair = (read.add_to(&mut reads), written.add_to(&mut writes));
                pairs.extend((!pairs.contains(&pair)).then_some(pair));
            }
            wanted.push(source.map_or(Action::Hoist(inst), |store| Action::Carry(inst, store)));
        }
        let actions = walk(func, &progress, &mut wanted);
        wanted.iter().for_each(|action| _ = action.subject().map(|inst| hopes.remove(&inst)));
        if (hopes.len(), carried.len()) != (known_hopes, known_carried) {
            continue;
        }
        let saving = |action: &Action| match *action {
            Action::Settle(check) => 1 + usize::from(func[check].op != Op::NilCheck),
            Action::Hoist(_) => 1,
            Action::Carry(..) => 3,
            _ => 0,
        };
        let apart = pairs.into_iter().map(|(read, written)| (reads[read], writes[written])).collect();
        let pays = actions.iter().map(saving).sum::<usize>() * SIZE_PER_SAVING >= shape.size;
        return pays.then_some(Plan { progress, test, actions, apart });
    }
}

impl Action {
    /// What it computes ahead.
    fn subject(&self) -> Option<Value> {
        if let Self::Hoist(inst) | Self::Carry(inst, _) = *self { Some(inst) } else { None }
    }
}

/// Goes through an iteration for as long as its path can be followed ahead of the loop, and takes from `wanted` what
/// it comes to. Checks that depend on no load can be settled even after that.
fn walk(func: &Function, progress: &Progress<'_>, wanted: &mut Vec<Action>) -> Vec<Action> {
    let shape = progress.shape;
    let mut computable: HashSet<_> = func[shape.header].params.iter().copied().collect();
    let (mut actions, mut pending, mut on_path) = (Vec::new(), Vec::new(), true);
    for &block in &shape.blocks {
        let data = &func[block];
        let is_known =
            |computable: &HashSet<_>, value: &Value| computable.contains(value) || !shape.defined.contains(value);
        if !shape.spine.contains(&block) {
            // A check under a condition is likely to hold throughout if it is of the loop's own counter.
            let is_of_counter = |&&inst: &&Value| {
                matches!(func[inst].op, Op::BoundsCheck { .. })
                    && func[shape.header].params.contains(&func[inst].args[0])
                    && progress.step(func[inst].args[0]).is_some()
                    && !shape.defined.contains(&func[inst].args[1])
                    && data.exit.successors().all(|to| shape.blocks.contains(&to))
            };
            actions.extend(data.insts.iter().filter(is_of_counter).map(|&check| Action::Settle(check)));
            on_path &= data.exit.successors().all(|to| shape.blocks.contains(&to))
                && data.insts.iter().all(|&inst| func[inst].op.effect() != Effect::Checks);
            continue;
        }
        for &inst in &data.insts {
            let (op, args) = (func[inst].op, &func[inst].args);
            let has_operands = args.iter().all(|arg| is_known(&computable, arg));
            if let Some(place) =
                wanted.iter().position(|action| action.subject() == Some(inst)).filter(|_| on_path && has_operands)
            {
                actions.extend(pending.drain(..).chain([wanted.remove(place)]));
            }
            let moves_evenly = matches!(op, Op::BoundsCheck { .. }) && block != shape.header;
            let settles = |arg: &Value| progress.step(*arg).is_some_and(|step| step == 0 || moves_evenly);
            match op.effect() {
                Effect::Checks if args.iter().all(settles) => actions.push(Action::Settle(inst)),
                Effect::Checks if has_operands => pending.push(Action::Pass(inst)),
                Effect::Checks => on_path = false,
                Effect::Pure | Effect::Guarded if has_operands && func[inst].ty != Ty::Tuple => {
                    _ = computable.insert(inst)
                }
                _ if has_operands && matches!(op, Op::Load { .. }) => _ = computable.insert(inst),
                _ => {}
            }
        }
        match shape.staying_edge(func, block) {
            _ if block == shape.header => actions.push(Action::Count),
            Some(edge) if is_known(&computable, &data.exit.args[0]) => {
                pending.push(Action::Stay(data.exit.args[0], edge == 0))
            }
            _ => on_path &= data.exit.successors().all(|to| shape.blocks.contains(&to)),
        }
    }
    actions
}

fn apply(func: &mut Function, copier: &mut Copier, plan: &Plan<'_>) {
    let shape = plan.progress.shape;
    let (fast, mut starts) = (copier.copy(func, shape), shape.starts.clone());
    let mut preview = Preview::new(func, &plan.progress);
    for &action in &plan.actions {
        match action {
            Action::Count => _ = preview.count(plan.test, 1),
            Action::Pass(check) => require_check(&mut preview, check, Preview::first),
            Action::Stay(condition, holds) => {
                let condition = preview.first(condition);
                let condition = if holds { condition } else { preview.c.not(condition) };
                preview.require(condition);
            }
            Action::Settle(check) => settle(&mut preview, &fast, check),
            Action::Hoist(inst) => {
                let value = preview.first(inst);
                preview.c.func.explain(inst, |_| "taken out of the loop's fast version".to_owned());
                preview.c.func.replace(fast.of(inst), value);
            }
            Action::Carry(load, store) => {
                starts.push(preview.first(load));
                let func = &mut *preview.c.func;
                let (param, stored) = (func.add_param(fast.blocks[&shape.header], func[load].ty), func[store].args[1]);
                fast.back_edge(func, shape).args.push(fast.of(stored));
                func.explain(load, |_| "kept in a register in the loop's fast version".to_owned());
                func.replace(fast.of(load), param);
            }
        }
    }
    preview.forbid_wrapping();
    plan.apart.iter().for_each(|(read, written)| preview.require_apart(read, written));
    preview.c.jump(fast.blocks[&shape.header], &starts);
    let fallback = preview.fallback;
    func[fallback].cold = true;
    func[shape.header].cold = true;
}

fn settle(preview: &mut Preview<'_>, fast: &Duplicate, check: Value) {
    require_check(preview, check, Preview::first);
    let args = preview.c.func[check].args.clone();
    if !args.iter().all(|&arg| preview.progress.is_invariant(arg)) {
        require_check(preview, check, Preview::at_last);
        // Between two points that are in order, so are all others, unless the limit has wrapped on the way.
        if !preview.progress.is_invariant(args[1]) {
            let (zero, limit) = (preview.c.word(0), preview.at_last(args[1]));
            preview.require_that(Cond::Le, zero, limit);
        }
    }
    let nothing = preview.c.bool(false);
    preview.c.func.explain(check, |_| "tested once, ahead of the loop's fast version".to_owned());
    preview.c.func.replace(fast.of(check), nothing);
}

fn require_check<'a>(preview: &mut Preview<'a>, check: Value, when: fn(&mut Preview<'a>, Value) -> Value) {
    let args: Values = preview.c.func[check].args.clone().into_iter().map(|arg| when(preview, arg)).collect();
    let passes = match preview.c.func[check].op {
        Op::BoundsCheck { kind, .. } => preview.c.cmp(kind.cond(), args[0], args[1]),
        Op::NilCheck => preview.c.cmp_imm(Cond::Ne, args[0], 0),
        _ => preview.c.not(args[0]),
    };
    preview.require(passes);
}
