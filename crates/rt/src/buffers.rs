//! Lets each iteration of a loop reuse the array that the one before made, when escape analysis has shown that to be dead.

use base::HashSet;
use ir::{Callee, Cfg, Cond, Cursor, Dominators, Function, Helper, Loops, Op, Ty, Value, Variables};

use crate::allocate::{SMALL_SLICE, fixed_room};

/// The array is held until the loop ends, so a larger one is made anew each time.
const MAX_BYTES: u64 = 32 << 10;

/// Returns whether it has changed anything.
pub fn reuse_buffers(func: &mut Function, escaping: &HashSet<Value>) -> bool {
    // A dead array of pointers would keep their targets alive.
    let element = |func: &Function, inst: Value| match func[inst].op {
        Op::MakeSlice(elem) if !escaping.contains(&inst) && fixed_room(func, elem, &func[inst].args).is_none() => {
            Some(elem).filter(|elem| (1..=SMALL_SLICE).contains(&elem.size()) && !elem.has_pointers())
        }
        _ => None,
    };
    if func.attrs.runtime || !func.insts().any(|inst| element(func, inst).is_some()) {
        return false;
    }
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let (mut vars, mut changed) = (Variables::default(), false);
    for &block in cfg.order.iter().filter(|&&block| loops.depth(block) > 0) {
        let (insts, exit) = (std::mem::take(&mut func[block].insts), std::mem::take(&mut func[block].exit));
        let mut c = Cursor::new(func, block);
        for inst in insts {
            let Some(elem) = element(c.func, inst) else {
                c.func[c.block].insts.push(inst);
                continue;
            };
            changed = true;
            c.loc = c.func[inst].loc;
            c.func.explain(inst, |_| "reuses the array of an earlier iteration".to_owned());
            let (len, cap, make) = (c.func[inst].args[0], c.func[inst].args[1], c.func[inst].op);
            let [held, room] = [Ty::Ptr, Ty::I64].map(|ty| {
                let var = vars.declare(ty);
                vars.set(Function::ENTRY, var, c.int(ty, 0));
                var
            });
            let ((join, array), afresh) = (c.join_block(&[Ty::Ptr]), c.new_block());
            let (old, old_room) = (vars.get(c.func, c.block, held), vars.get(c.func, c.block, room));
            // An empty slice must not be nil, and a length out of range must panic.
            let last = c.binary_imm(Op::Sub, cap, 1);
            for condition in [c.cmp(Cond::Below, last, old_room), c.cmp(Cond::BelowEq, len, cap)] {
                c.jump_unless(condition, afresh, &[]);
            }
            let bytes = c.binary_imm(Op::Mul, cap, elem.size() as i64);
            c.call_scalars(Callee::Helper(Helper::Memclr), &[old, bytes], &[]);
            c.jump(join, &[old]);

            c.block = afresh;
            let new = c.emit(make, Ty::Ptr, &[len, cap]);
            // A smaller one is in the frame.
            let [least, most] = [SMALL_SLICE, MAX_BYTES].map(|bytes| (bytes / elem.size()) as i64);
            let above = c.binary_imm(Op::Sub, cap, least + 1);
            let is_worth_holding = c.cmp_imm(Cond::Below, above, most - least);
            c.jump_unless(is_worth_holding, join, &[new]);
            vars.set(c.block, held, new);
            vars.set(c.block, room, cap);
            c.enter(join, &[new]);
            c.func.replace(inst, array[0]);
        }
        c.func[c.block].exit = exit;
    }
    if changed {
        vars.finish(func);
    }
    changed
}
