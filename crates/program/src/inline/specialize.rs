//! Copies of a function for the concrete types, the functions and the safe indices that it is given.
//!
//! A copy is a wrapper with the original inlined in it, so tracebacks and profiles show the original alone.

use base::HashSet;
use ir::{Callee, Cfg, Frame, Function, Inst, Loc, Loops, Op, Sym, SymKind, Ty, Value};
use serde::{Deserialize, Serialize};

use super::questions::Caller;
use crate::Program;

/// The largest function that is copied, and the largest if the parameter is used in a loop or a recursion.
pub(super) const MAX_SIZE: u32 = 100;
const MAX_SIZE_WHEN_HOT: u32 = 900;

/// The parameters that a function calls, calls a method of or tests the type of, one bit each.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dispatch {
    pub any: u64,
    pub hot: u64,
}

/// A parameter that is passed on as it is.
#[derive(Serialize, Deserialize)]
pub(crate) struct Forward {
    pub param: u8,
    pub callee: Sym,
    pub argument: u8,
    pub in_loop: bool,
}

/// Works out for the nodes from `first` on which parameters are worth a copy, through any chain of calls.
pub(super) fn survey(program: &mut Program<'_>, first: usize) {
    let mut again = true;
    while std::mem::take(&mut again) {
        for index in (first..program.nodes.len()).rev() {
            let (node, mut found) = (&program.nodes[index], program.nodes[index].built.outline.traits.dispatch);
            let traits = &node.built.outline.traits;
            if !traits.can_specialize || traits.size > MAX_SIZE_WHEN_HOT {
                continue;
            }
            for forward in &traits.forwards {
                let theirs = program.node(forward.callee).map_or(Dispatch::default(), |callee| callee.dispatch);
                let is_hot = forward.in_loop || forward.callee == node.sym;
                found.any |= (theirs.any >> forward.argument & 1) << forward.param;
                found.hot |= (if is_hot { theirs.any } else { theirs.hot } >> forward.argument & 1) << forward.param;
            }
            if traits.size > MAX_SIZE && found.any != 0 && program.options.profile.weight(node.sym) == 0 {
                found.any = found.hot;
            }
            again |= std::mem::replace(&mut program.nodes[index].dispatch, found) != found;
        }
    }
}

/// The code of a closure that a copy has been made for.
pub(super) fn known_closure(func: &Function, value: Value) -> Option<Sym> {
    let SymKind::Specialized { known, .. } = func.sym().kind() else { return None };
    let place = func[Function::ENTRY].params.iter().position(|&param| param == value)?;
    known.iter().find(|known| usize::from(known.0) == place && known.1.is_compiled_func()).map(|known| known.1)
}

/// What is known of a function value or of an interface's first word: a closure's code, or the address that it is.
pub(super) fn known_argument(func: &Function, value: Value) -> Option<Sym> {
    match func[value].op {
        Op::MakeClosure { code, .. } => Some(code),
        Op::Addr(sym, 0) => {
            matches!(sym.kind(), SymKind::FuncValue(_) | SymKind::Itab { .. } | SymKind::Descriptor(_)).then_some(sym)
        }
        _ => known_closure(func, value),
    }
}

/// Points the calls that are left at copies.
pub(super) fn calls(caller: &Caller<'_>, func: &mut Function) -> bool {
    let callee_of = |func: &Function, inst: Value| match func[inst].op {
        Op::Call { callee: Callee::Static(callee), .. } => Some((callee, caller.callee(callee.origin())?)),
        _ => None,
    };
    let may_gain =
        |inst| callee_of(func, inst).is_some_and(|(_, callee)| callee.specializes != 0 || callee.checks.is_some());
    if func.attrs.pragmas.nosplit || func.attrs.runs_once || !func.insts().any(may_gain) {
        return false;
    }
    let cfg = Cfg::new(func);
    let cold = Loops::cold_blocks(func, &cfg);
    let insts = cfg.order.iter().filter(|&&block| !cold[block]).flat_map(|&block| &func[block].insts);
    let calls = Vec::from_iter(insts.filter_map(|&inst| Some((inst, callee_of(func, inst)?))));
    let operands = |call: Value, [index, limit]: [u8; 2]| {
        let [index, limit] = [index, limit].map(|place| func[call].args.get(usize::from(place)).copied());
        Some((call, [index?, limit?]))
            .filter(|(_, operands)| operands.iter().all(|&operand| func[operand].ty == Ty::I64))
    };
    let checked = Vec::from_iter(calls.iter().filter_map(|&(call, (_, callee))| operands(call, callee.checks?)));
    let proved =
        HashSet::from_iter(if checked.is_empty() { Vec::new() } else { opt::calls_in_bounds(func, caller, &checked) });

    for (call, (sym, callee)) in calls {
        let arguments =
            func[call].args.iter().zip(0..u64::BITS as u8).filter(|(_, place)| callee.specializes >> place & 1 != 0);
        let mut known = Vec::from_iter(arguments.filter_map(|(&arg, place)| Some((place, known_argument(func, arg)?))));
        let mut in_bounds = callee.checks.filter(|_| proved.contains(&call));
        if let SymKind::Specialized { known: before, in_bounds: proved_before, .. } = sym.kind() {
            known.extend(before.iter().copied());
            known.sort_by_key(|known| known.0);
            known.dedup_by_key(|known| known.0);
            in_bounds = in_bounds.or(*proved_before);
        }
        if let (true, Op::Call { sig, .. }) = (!known.is_empty() || in_bounds.is_some(), func[call].op) {
            let index = in_bounds.map(|_| "an index in range".to_owned());
            let facts = Vec::from_iter(known.iter().map(|known| format!("{:?}", known.1)).chain(index));
            func.explain(call, |_| format!("calls a copy for {}", facts.join(" and ")));
            let copy = Sym::new(SymKind::Specialized { of: sym.origin(), known: known.into(), in_bounds });
            func[call].op = Op::Call { callee: Callee::Static(copy), sig };
        }
    }
    false
}

pub(crate) fn build(sym: Sym, original: &Function, known: &[(u8, Sym)], in_bounds: Option<[u8; 2]>) -> Function {
    let mut func = original.compacted();
    let call = Loc { pos: func.frames[0].pos, frame: 0 };
    let inward = |loc: Loc| Loc { frame: loc.frame + 1, ..loc };
    func.frames.iter_mut().for_each(|frame| frame.call = Some(frame.call.map_or(call, inward)));
    func.frames.insert(0, Frame { func: sym, wrapper: true, call: None, ..func.frames[0] });
    func.values.values_mut().for_each(|inst| inst.loc = inward(inst.loc));
    func.blocks.values_mut().for_each(|block| block.exit.loc = inward(block.exit.loc));

    let params = func[Function::ENTRY].params.clone();
    if let Some(operands) = in_bounds.map(|places| places.map(|place| params[usize::from(place)])) {
        let is_settled = |inst: &Inst| matches!(inst.op, Op::BoundsCheck { .. }) && inst.args[..] == operands;
        func.blocks.values_mut().for_each(|block| block.insts.retain(|&inst| !is_settled(&func.values[inst])));
    }
    let constants = known.iter().filter(|known| !known.1.is_compiled_func());
    let constants = Vec::from_iter(constants.filter_map(|&(place, sym)| Some((*params.get(usize::from(place))?, sym))));
    func.rewrite_uses(|func, _, value| match constants.iter().find(|constant| constant.0 == value) {
        Some(&(_, sym)) => func.constant(Op::Addr(sym, 0), func[value].ty),
        None => value,
    });
    func
}
