//! Drops the write barriers that the collector does not need: those of writes to the frame, and those that put a pointer
//! that is not into the heap where a new object still has nil.

use ir::{Callee, Function, Op, SymKind, Value};

use crate::alias::Region;

const MAX_TRACKED_WRITES: usize = 64;

pub(crate) fn run(func: &mut Function) -> bool {
    let mut written = Vec::<Region>::new();
    for block in func.blocks.keys() {
        // The object just allocated, for as long as only its own fields have been written.
        let mut fresh = None;
        for place in 0..func[block].insts.len() {
            let inst = func[block].insts[place];
            let Some(region) = Region::written_by(func, inst) else {
                match func[inst].op {
                    Op::Result(0) if allocates(func[func[inst].args[0]].op) => {
                        fresh = Some(inst);
                        written.clear();
                    }
                    Op::Call { .. } | Op::Atomic(_) => fresh = None,
                    _ => {}
                }
                continue;
            };
            fresh = fresh
                .filter(|&object| object == region.base && region.is_fixed() && written.len() < MAX_TRACKED_WRITES);
            let was_nil =
                fresh.is_some() && written.iter().all(|old| old.end() <= region.offset || region.end() <= old.offset);
            written.extend(fresh.map(|_| region));
            let needless = func.is_in_frame(region.root) || (was_nil && writes_no_heap_pointer(func, inst));
            if let Op::Store { barrier, .. } | Op::Move { barrier, .. } | Op::Zero { barrier, .. } = &mut func[inst].op
            {
                *barrier &= !needless;
            }
        }
    }
    false
}

fn allocates(op: Op) -> bool {
    let Op::Call { callee: Callee::Static(sym), .. } = op else { return false };
    sym.name() == "runtime.newobject" || sym.name().starts_with("runtime.mallocgcObject[")
}

fn writes_no_heap_pointer(func: &Function, write: Value) -> bool {
    match (func[write].op, func[write].args.get(1).map(|&source| func[source].op)) {
        (Op::Store { .. }, Some(value)) => value.is_constant(),
        (Op::Move { .. }, Some(source)) => {
            matches!(source, Op::Addr(sym, _) if matches!(sym.kind(), SymKind::Constant(_)))
        }
        _ => true,
    }
}
