//! Replaces the product of a loop's counter and a value that never changes, such as `row*stride`, by a running sum.
//! Constant factors are left to addressing modes and shifts.

use ir::{Function, Op, Value};

use super::Shape;
use super::preview::Preview;
use super::progress::Progress;

/// Each takes one more register than the product did.
const MAX_SUMS: usize = 3;

pub(crate) fn run(func: &mut Function) -> bool {
    let is_product = |func: &Function, inst: Value| {
        func[inst].op == Op::Mul && func[inst].ty.is_int() && func.as_const(func[inst].args[1]).is_none()
    };
    let mut changed = false;
    for shape in if func.insts().any(|inst| is_product(func, inst)) { Shape::all(func) } else { Vec::new() } {
        let progress = Progress::new(func, &shape, |_| false);
        // The step of an extended counter holds only until it wraps.
        let is_inexact = |inst: Value| {
            matches!(func[inst].op, Op::SignExtend | Op::ZeroExtend)
                && progress.step(inst).is_some_and(|step| step != 0)
        };
        if !shape.is_self_contained(func) || shape.insts(func).any(is_inexact) {
            continue;
        }
        let split = |inst: Value| match [0, 1].map(|side| progress.step(func[inst].args[side])) {
            [Some(step), Some(0)] if step != 0 => Some((inst, step, func[inst].args[1])),
            [Some(0), Some(step)] if step != 0 => Some((inst, step, func[inst].args[0])),
            _ => None,
        };
        let spine = shape.spine.iter().flat_map(|&block| func[block].insts.iter().copied());
        let products = Vec::from_iter(spine.filter(|&inst| is_product(func, inst)).filter_map(split).take(MAX_SUMS));
        if products.is_empty() {
            continue;
        }
        let mut preview = Preview::new(func, &progress);
        let ahead = Vec::from_iter(products.iter().map(|&(product, step, factor)| {
            let (start, factor) = (preview.first(product), preview.first(factor));
            (product, start, preview.c.binary_imm(Op::Mul, factor, step))
        }));
        let unused = preview.fallback;
        func[unused].exit = ir::Exit::default();
        for (product, start, increment) in ahead {
            let sum = func.add_param(shape.header, func[product].ty);
            let next = func.make(Op::Add, func[product].ty, &[sum, increment], func[product].loc);
            func[shape.latch].insts.push(next);
            for (from, value) in [(shape.preheader, start), (shape.latch, next)] {
                let edges = func[from].exit.edges.iter_mut().filter(|edge| edge.to == shape.header);
                edges.for_each(|edge| edge.args.push(value));
            }
            func.explain(product, |_| "kept as a running sum".to_owned());
            func.replace(product, sum);
        }
        changed = true;
    }
    if changed {
        func.resolve_copies();
    }
    changed
}
