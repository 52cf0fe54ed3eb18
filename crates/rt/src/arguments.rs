//! Lets an argument in memory serve as its own variable, now that the variable is known to stay in the frame.

use base::HashSet;
use ir::{Function, Op, Shape, Value};

pub(crate) fn use_in_place(func: &mut Function, escaping: &HashSet<Value>) {
    let entry = func[Function::ENTRY].clone();
    for (&param, ty) in entry.params.iter().zip(Shape::in_memory(&func.signature().params)) {
        let Some(ty) = ty.filter(|_| !func.attrs.unoptimized) else { continue };
        let is_its_copy = |pair: &&[Value]| {
            matches!(func[pair[0]].op, Op::New { ty: made, .. } if made == ty)
                && matches!(func[pair[1]].op, Op::Move { ty: copied, .. } if copied == ty)
                && func[pair[1]].args[..] == [pair[0], param]
                && !escaping.contains(&pair[0])
        };
        let Some(&[variable, copy]) = entry.insts.windows(2).find(is_its_copy) else { continue };
        let operands = func.insts().flat_map(|inst| func[inst].args.iter().copied());
        let uses = operands.chain(func.blocks.values().flat_map(|block| block.exit.uses()));
        if uses.filter(|&value| value == param).count() == 1 {
            func.replace(variable, param);
            func.replace(copy, param);
            func.resolve_copies();
        }
    }
}
