//! Joins two branches that bound one value from both sides: `'a' <= c && c <= 'z'` becomes `c - 'a' <=u 25`.

use ir::{Block, Cfg, Cond, Cursor, Edge, ExitKind, Function, Op, Value};

/// The numbers for which an edge is taken.
pub(crate) struct Interval {
    pub subject: Value,
    signed: bool,
    pub least: i128,
    pub most: i128,
}

impl Interval {
    pub(crate) fn and(&self, other: &Self) -> Option<Self> {
        let (least, most) = (self.least.max(other.least), self.most.min(other.most));
        let is_alike = (self.subject, self.signed) == (other.subject, other.signed);
        (is_alike && least <= most).then_some(Self { least, most, ..*self })
    }
}

pub(crate) fn run(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let mut changed = false;
    for &block in &cfg.order {
        for (first, second) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let Some(outer) = interval(func, block, first) else { continue };
            let (next, outside) = (func[block].exit.edges[first].to, func[block].exit.edges[1 - first].clone());
            let Some(inner) = interval(func, next, second) else { continue };
            let Some(Interval { least, most, .. }) = outer.and(&inner) else { continue };
            let joins = cfg.preds(next) == [block]
                && func[next].params.is_empty()
                && func[next].insts[..] == func[next].exit.args[..]
                && func[next].exit.edges[1 - second] == outside
                && !outside.args.contains(&func[next].insts[0]);
            if !joins {
                continue;
            }
            let (inside, loc) = (func[next].exit.edges[second].clone(), func[block].exit.loc);
            func[next].exit = ir::Exit::jump(inside, loc);
            let mut c = Cursor { func, block, loc };
            let distance = c.binary_imm(Op::Sub, outer.subject, least as i64);
            let within = c.cmp_imm(Cond::BelowEq, distance, (most - least) as i64);
            c.func.explain(within, |_| format!("one test for {least} to {most}"));
            c.exit(ExitKind::Branch, &[within], [Edge::new(next, &[]), outside]);
            changed = true;
            break;
        }
    }
    changed
}

fn interval(func: &Function, block: Block, edge: usize) -> Option<Interval> {
    let exit = &func[block].exit;
    interval_where(func, *exit.args.first().filter(|_| exit.kind == ExitKind::Branch)?, edge == 0)
}

pub(crate) fn interval_where(func: &Function, condition: Value, holds: bool) -> Option<Interval> {
    let test = &func[condition];
    let (Op::Cmp(cond), &[x, y]) = (test.op, &test.args[..]) else { return None };
    let (cond, x, y) = if holds { (cond, x, y) } else { (cond.negated_swapped(), y, x) };
    let ty = func[x].ty;
    if !ty.is_int() || matches!(cond, Cond::Eq | Cond::Ne) {
        return None;
    }
    let (signed, gap) = (matches!(cond, Cond::Lt | Cond::Le), i128::from(matches!(cond, Cond::Lt | Cond::Below)));
    let number = |bits: i64| if signed { i128::from(bits) } else { ty.unsigned(bits).into() };
    let lowest = if signed { -1 << (ty.bits() - 1) } else { 0 };
    match (func.as_const(x), func.as_const(y)) {
        (None, Some(limit)) => Some(Interval { subject: x, signed, least: lowest, most: number(limit) - gap }),
        (Some(limit), None) => {
            Some(Interval { subject: y, signed, least: number(limit) + gap, most: lowest + (1 << ty.bits()) - 1 })
        }
        _ => None,
    }
}
