//! Lets an access use a number as its address, where the source has just converted that to a pointer. Code that is translated
//! from C does so for every access, and each conversion would be a copy and a pointer that no other is known to equal.

use base::HashSet;
use ir::{Function, Op, Value};

pub(crate) fn run(func: &mut Function) -> bool {
    let is_conversion = |func: &Function, inst: Value| func[inst].op == Op::IntToPtr && func[inst].args.len() == 1;
    if func.attrs.runtime || !func.insts().any(|inst| is_conversion(func, inst)) {
        return false;
    }
    let (mut changed, mut recent) = (false, HashSet::default());
    for block in func.blocks.keys() {
        recent.clear();
        for place in 0..func[block].insts.len() {
            let inst = func[block].insts[place];
            match func[inst].op {
                _ if is_conversion(func, inst) => _ = recent.insert(inst),
                // From here on only the pointer keeps its object alive, and follows a stack that moves.
                Op::Call { .. } => recent.clear(),
                Op::Load { .. } | Op::Store { barrier: false, .. } | Op::NilCheck
                    if recent.contains(&func[inst].args[0]) =>
                {
                    func.explain(inst, |_| "the number serves as the address".to_owned());
                    func[inst].args[0] = func[func[inst].args[0]].args[0];
                    changed = true;
                }
                _ => {}
            }
        }
    }
    changed
}
