//! Finds the accumulators that can be kept apart for each lane, and combined at the end.

use base::HashSet;
use ir::{Cond, Function, Op, Ty, Value, VectorOp};

use super::lanes::Code;
use super::{Refusal, Shape};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// `Add`, `And`, `Or` or `Xor`.
    Plain(Op),
    Extreme {
        least: bool,
        signed: bool,
    },
}

impl Kind {
    /// Whether every lane may start from the accumulator's own first value. The others start from zero.
    pub(super) fn is_idempotent(self) -> bool {
        !matches!(self, Self::Plain(Op::Add | Op::Xor))
    }

    pub(super) fn combine<C: Code>(self, x: C::Vector, y: C::Vector, lane: Ty, code: &mut C) -> C::Vector {
        let op = match self {
            Self::Extreme { least, signed } => return code.extreme(least, signed, lane, x, y),
            Self::Plain(Op::And) => VectorOp::And,
            Self::Plain(Op::Or) => VectorOp::Or,
            Self::Plain(Op::Xor) => VectorOp::Xor,
            Self::Plain(_) => VectorOp::Add,
        };
        code.apply(op, lane, &[x, y])
    }
}

/// A `Select` as the least or greatest of two integers.
pub(super) fn extreme(func: &Function, select: Value) -> Option<(Kind, Value, Value)> {
    let (Op::Select, &[condition, then, otherwise]) = (func[select].op, &func[select].args[..]) else { return None };
    let (Op::Cmp(cond), &[x, y]) = (func[condition].op, &func[condition].args[..]) else { return None };
    let kind = Kind::Extreme { least: then == x, signed: matches!(cond, Cond::Lt | Cond::Le) };
    let orders = func[x].ty.is_int() && !matches!(cond, Cond::Eq | Cond::Ne);
    (orders && ((then, otherwise) == (x, y) || (then, otherwise) == (y, x))).then_some((kind, x, y))
}

/// How a header's parameter is accumulated, and the stores that keep a copy of it in memory.
pub(super) fn classify(func: &Function, shape: &Shape, param: Value) -> Result<(Kind, Vec<Value>), Refusal> {
    const DEPENDS: Refusal = "an iteration depends on a value from the one before";
    match func[param].ty {
        ty if ty.is_float() => return Err("floats must be accumulated in order"),
        Ty::Ptr => return Err(DEPENDS),
        _ => {}
    }
    // Each partial result holds the accumulator exactly once. A comparison with one may only choose an extreme.
    let (mut partial, mut comparisons) = (HashSet::from_iter([param]), HashSet::default());
    let (mut kind, mut stores) = (None, Vec::new());
    for &block in &shape.blocks {
        for (index, &join) in func[block].params.iter().enumerate().filter(|_| block != shape.header) {
            let edges = shape.blocks.iter().flat_map(|&from| &func[from].exit.edges).filter(|edge| edge.to == block);
            let inputs = Vec::from_iter(edges.map(|edge| edge.args[index]));
            if inputs.iter().all(|input| partial.contains(input)) {
                partial.insert(join);
            } else if inputs.iter().any(|input| partial.contains(input) || comparisons.contains(input)) {
                return Err(DEPENDS);
            }
        }
        for &inst in &func[block].insts {
            let args = &func[inst].args;
            let holds = Vec::from_iter(args.iter().map(|arg| partial.contains(arg)));
            let is_compared = args.iter().any(|arg| comparisons.contains(arg));
            let step = match (func[inst].op, &holds[..]) {
                (Op::Select, [false, true, false] | [false, false, true]) => extreme(func, inst).ok_or(DEPENDS)?.0,
                _ if is_compared => return Err(DEPENDS),
                _ if !holds.contains(&true) => continue,
                (Op::Cmp(_), _) => {
                    comparisons.insert(inst);
                    continue;
                }
                (Op::Store { .. }, [false, true]) if args[1] == shape.next[&param] => {
                    stores.push(inst);
                    continue;
                }
                (Op::Select, [false, true, true]) => {
                    partial.insert(inst);
                    continue;
                }
                (op @ (Op::Add | Op::And | Op::Or | Op::Xor), [true, false] | [false, true]) => Kind::Plain(op),
                (Op::Sub, [true, false]) => Kind::Plain(Op::Add),
                _ => return Err(DEPENDS),
            };
            if *kind.get_or_insert(step) != step {
                return Err(DEPENDS);
            }
            partial.insert(inst);
        }
        if func[block].exit.args.iter().any(|arg| partial.contains(arg) || comparisons.contains(arg)) {
            return Err(DEPENDS);
        }
    }
    let feeds_another =
        |(&other, next): (&Value, &Value)| other != param && (partial.contains(next) || comparisons.contains(next));
    let is_closed = partial.contains(&shape.next[&param]) && !shape.next.iter().any(feeds_another);
    Ok((kind.filter(|_| is_closed).ok_or(DEPENDS)?, stores))
}
