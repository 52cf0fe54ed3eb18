//! Unswitching: a loop that branches on something that never changes becomes two loops, one for each outcome.

use ir::{Cursor, Edge, Effect, ExitKind, Function, Value};

use super::copier::Copier;
use super::{Shape, may_grow};

/// In a larger loop, a branch that always goes one way costs too little.
const MAX_SIZE: usize = 48;

pub(crate) fn run(func: &mut Function) -> bool {
    let mut copier = Copier::default();
    for shape in if may_grow(func) { Shape::all(func) } else { Vec::new() } {
        if shape.size > MAX_SIZE || !shape.is_self_contained(func) {
            continue;
        }
        let is_outside = |value: &Value| !shape.defined.contains(value);
        let is_steady = |condition: &Value| {
            is_outside(condition)
                || (func[*condition].op.effect() == Effect::Pure && func[*condition].args.iter().all(is_outside))
        };
        let chooser = shape.spine.iter().copied().find(|&block| {
            let exit = &func[block].exit;
            exit.kind == ExitKind::Branch
                && is_steady(&exit.args[0])
                && exit.successors().all(|to| shape.blocks.contains(&to) && !func[to].cold)
        });
        let Some(chooser) = chooser else { continue };
        let condition = func[chooser].exit.args[0];
        func.explain(func[shape.header].exit.args[0], |_| "loop unswitched".to_owned());
        let copy = copier.copy(func, &shape);
        for (block, outcome) in [(chooser, true), (copy.blocks[&chooser], false)] {
            func[block].exit.args[0] = Cursor::new(func, block).bool(outcome);
        }
        let ir::Inst { op, ty, args, .. } = func[condition].clone();
        let mut c = shape.cursor(func);
        let condition = if shape.defined.contains(&condition) { c.emit(op, ty, &args) } else { condition };
        let edges = [shape.header, copy.blocks[&shape.header]].map(|header| Edge::new(header, &shape.starts));
        c.exit(ExitKind::Branch, &[condition], edges);
    }
    copier.finish(func)
}
