//! Removes unreachable blocks, and the instructions and block parameters that no effect depends on.

use ir::{Block, Cfg, EntityRef, Function, Op, SecondaryMap, Value};

use crate::params;

pub(crate) fn run(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let mut owner = SecondaryMap::<Value, Option<(Block, u32)>>::with_capacity(func.values.len());
    let mut live = vec![false; func.values.len()];
    let mut work = Vec::with_capacity(64);
    let mut mark = |value: Value, work: &mut Vec<Value>| {
        if !std::mem::replace(&mut live[value.index()], true) {
            work.push(value);
        }
    };
    for &block in &cfg.order {
        let data = &func[block];
        data.params.iter().zip(0..).for_each(|(&param, index)| owner[param] = Some((block, index)));
        let roots = data.insts.iter().filter(|&&inst| func[inst].op.has_side_effect());
        roots.chain(&data.exit.args).for_each(|&value| mark(value, &mut work));
    }
    while let Some(value) = work.pop() {
        match owner[value] {
            Some((block, index)) => params::inputs(func, &cfg, block, index as usize).for_each(|v| mark(v, &mut work)),
            None => func[value].args.iter().for_each(|&arg| mark(arg, &mut work)),
        }
    }

    // That a length is within its capacity is worth the load of the length, which may yet be found to equal another.
    for &inst in cfg.order.iter().flat_map(|&block| &func[block].insts).filter(|&&inst| func[inst].op == Op::Assume) {
        let [len, cap] = [func[inst].args[0], func[inst].args[1]];
        let is_load = |value: Value| matches!(func[value].op, Op::Load { .. });
        live[len.index()] |= live[cap.index()] && is_load(len) && is_load(cap) && func[len].args == func[cap].args;
    }
    func[Function::ENTRY].params.iter().for_each(|param| live[param.index()] = true);
    params::retain(func, &cfg, |param| live[param.index()]);
    for &block in &cfg.order {
        func.blocks[block].insts.retain(|&inst| match func.values[inst].op {
            Op::Assume => {
                func.values[inst].args.iter().all(|&arg| live[arg.index()] || func.values[arg].op.is_constant())
            }
            _ => live[inst.index()],
        });
    }
    false
}
