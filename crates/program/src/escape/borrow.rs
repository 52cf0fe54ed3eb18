//! Lets `string(bytes)` use the bytes themselves, when the string dies before anything can change them.

use base::{HashMap, HashSet};
use ir::{Block, Callee, Cfg, Effect, ExitKind, Function, Helper, Op, Sym, Ty, Value};

use super::Summary;

/// How many blocks may lie between the conversion and the string's uses.
const MAX_BLOCKS: usize = 64;
/// Each conversion is followed on its own.
const MAX_CONVERSIONS: usize = 16;

pub(super) fn run<'a>(func: &mut Function, escaping: &HashSet<Value>, summary_of: &dyn Fn(Sym) -> Option<&'a Summary>) {
    // The buffer that a conversion is offered escapes if the string does.
    let is_local = |&inst: &Value| {
        matches!(func[inst].op, Op::Call { callee: Callee::Helper(Helper::BytesToString), .. })
            && matches!(func[func[inst].args[0]].op, Op::Scratch(_))
            && !escaping.contains(&func[inst].args[0])
    };
    let conversions = Vec::from_iter(func.insts().filter(is_local).take(MAX_CONVERSIONS));
    if conversions.is_empty() || func.attrs.runtime {
        return;
    }
    let cfg = Cfg::new(func);
    let writes = |inst: Value| may_write(func[inst].op, summary_of);
    let borrowed = HashSet::from_iter(conversions.into_iter().filter(|&call| dies_in_time(func, &cfg, call, &writes)));
    for inst in Vec::from_iter(func.insts()) {
        if let (Op::Result(number), Some(&call)) = (func[inst].op, func[inst].args.first())
            && borrowed.contains(&call)
        {
            func.replace(inst, func[call].args[1 + number as usize]);
        }
    }
    func.blocks.values_mut().for_each(|block| block.insts.retain(|inst| !borrowed.contains(inst)));
    func.resolve_copies();
}

fn may_write<'a>(op: Op, summary_of: &dyn Fn(Sym) -> Option<&'a Summary>) -> bool {
    match op {
        Op::Call { callee: Callee::Helper(helper), .. } => !helper.only_reads(),
        Op::Call { callee: Callee::Static(callee), .. } => summary_of(callee).is_none_or(|summary| !summary.only_reads),
        op => op.effect() == Effect::Writes,
    }
}

/// Whether a function that [`opt::only_reads`] writes nothing on its way to a panic either, where it may still read a
/// string that it was given.
pub(super) fn never_writes<'a>(func: &Function, summary_of: &dyn Fn(Sym) -> Option<&'a Summary>) -> bool {
    func.blocks.values().all(|block| {
        block.insts.iter().all(|&inst| match func[inst].op {
            Op::Call { callee: Callee::Static(callee), .. } if block.exit.kind != ExitKind::Unreachable => {
                callee == func.sym() || summary_of(callee).is_none_or(|summary| summary.only_reads)
            }
            _ if block.exit.kind != ExitKind::Unreachable => true,
            Op::Call { callee: Callee::Helper(_), .. } if block.insts.last() == Some(&inst) => true,
            Op::Store { .. } if matches!(func[func.root(func[inst].args[0])].op, Op::New { .. }) => true,
            op => !may_write(op, summary_of),
        })
    })
}

fn dies_in_time(func: &Function, cfg: &Cfg, call: Value, writes: &dyn Fn(Value) -> bool) -> bool {
    let is_string = |value: &Value| {
        let root = &func[func.root(*value)];
        root.op == Op::Result(0) && root.args[0] == call
    };
    // For each block in which the string is alive, how many of its instructions it must survive.
    let mut alive = HashMap::<Block, usize>::default();
    for &block in &cfg.order {
        if func[block].exit.uses().any(|value| is_string(&value)) {
            return false;
        }
        for (place, &inst) in
            func[block].insts.iter().enumerate().filter(|(_, inst)| func[**inst].args.iter().any(is_string))
        {
            let gives_pointer = match func[inst].op {
                Op::Load { .. } | Op::PtrAdd | Op::Cmp(_) => false,
                Op::Call { sig, .. } => {
                    sig.signature().is_none_or(|sig| ir::Shape::value_types(&sig.results).contains(&Ty::Ptr))
                }
                _ => true,
            };
            if gives_pointer {
                return false;
            }
            alive.insert(block, place + 1);
        }
    }
    let mut work = Vec::from_iter(alive.keys().copied());
    while let Some(block) = work.pop() {
        let insts = &func[block].insts[..alive[&block]];
        let start = insts.iter().position(|&inst| inst == call);
        if alive.len() > MAX_BLOCKS || insts[start.map_or(0, |start| start + 1)..].iter().any(|&inst| writes(inst)) {
            return false;
        }
        for &pred in cfg.preds(block).iter().filter(|_| start.is_none()) {
            let all = func[pred].insts.len();
            work.extend((alive.insert(pred, all) != Some(all)).then_some(pred));
        }
    }
    true
}
