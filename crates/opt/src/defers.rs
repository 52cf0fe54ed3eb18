//! Makes a function's deferred calls ordinary ones, when nothing can panic while one of them is pending.
//!
//! Open-coded defers already make the calls on the way out. What goes is the record that lets the runtime make them, and
//! with it the results' place in memory and the bar to inlining.

use base::{HashSet, Name};
use ir::{Callee, Effect, Exit, ExitKind, Function, Helper, Op, Origin, Value};

use crate::Program;
use crate::rewrite::is_never_nil;

pub(crate) fn run(func: &mut Function, program: &dyn Program) -> bool {
    let entry = &func[Function::ENTRY].exit;
    let (ExitKind::Recoverable, &[bits, _]) = (entry.kind, &entry.args[..]) else { return false };
    if func.attrs.runtime || func.attrs.pragmas.cgo_unsafe_args {
        return false;
    }
    // Each block is visited once without a pending call, and once with one.
    let (mut work, mut seen) = (vec![(Function::ENTRY, false)], HashSet::default());
    while let Some((block, mut pending)) = work.pop() {
        for &inst in &func[block].insts {
            match (func[inst].op, &func[inst].args[..]) {
                (Op::Store { .. }, &[slot, value]) if slot == bits => pending = func.as_const(value) != Some(0),
                _ if pending && may_panic(func, program, inst) => return false,
                _ => {}
            }
        }
        work.extend(func[block].exit.successors().map(|next| (next, pending)).filter(|&state| seen.insert(state)));
    }
    if program.recovers_from_faults() {
        return false;
    }
    for inst in func[Function::ENTRY].insts.clone() {
        if let Op::Slot { ty, pinned: true } = func[inst].op {
            func.explain(inst, |_| "nothing can panic while a deferred call is pending".to_owned());
            func[inst].op = Op::New { ty, origin: Origin::Variable(Name::default()) };
        }
    }
    let exit = &mut func[Function::ENTRY].exit;
    *exit = Exit::jump(exit.edges[0].clone(), exit.loc);
    true
}

/// Whether a call of the function always returns, unless the program crashes.
pub fn cannot_panic(func: &Function, program: &dyn Program) -> bool {
    !func.insts().any(|inst| may_panic(func, program, inst))
}

fn may_panic(func: &Function, program: &dyn Program, inst: Value) -> bool {
    use Helper::*;
    let may_be_nil = |&address: &Value| !is_never_nil(func, func.root(address));
    match func[inst].op {
        Op::Load { .. } | Op::Store { .. } | Op::Zero { .. } | Op::Atomic(_) if func.attrs.offsets_unchecked => {
            func[inst].args.first().is_some_and(may_be_nil)
        }
        Op::Move { .. } if func.attrs.offsets_unchecked => func[inst].args.iter().any(may_be_nil),
        Op::Call { callee: Callee::Helper(helper), .. } => !matches!(
            helper,
            Memmove
                | Memclr
                | Memequal
                | CompareStrings
                | DecodeRune
                | BytesToString
                | StringToBytes
                | TypedSliceCopy
                | MapGet32
                | MapGet64
                | MapGetString
                | MapFind32
                | MapFind64
                | MapFindString
                | MapDelete32
                | MapDelete64
                | MapDeleteString
        ),
        Op::Call { callee: Callee::Static(sym), .. } => !program.summary(sym).cannot_panic,
        Op::Call { .. } => true,
        op => op.effect() == Effect::Checks,
    }
}
