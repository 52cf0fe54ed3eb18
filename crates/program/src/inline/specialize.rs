//! Copies of a function for the concrete types and the functions that it is given.
//!
//! A copy is a wrapper with the original inlined in it, so tracebacks and profiles show the original alone.

use ir::{Callee, Cfg, Frame, Function, Loc, Loops, Op, Sym, SymKind, Value};
use serde::{Deserialize, Serialize};

use super::questions::Caller;
use crate::Program;

/// The largest function that is copied, and the largest if the parameter is used in a loop or a recursion.
const MAX_SIZE: u32 = 100;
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
            if traits.size > MAX_SIZE {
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
    let has_known = |inst: Value| {
        matches!(func[inst].op, Op::Call { callee: Callee::Static(_), .. })
            && func[inst].args.iter().any(|&arg| known_argument(func, arg).is_some())
    };
    if func.attrs.runtime || func.attrs.pragmas.nosplit || !func.insts().any(has_known) {
        return false;
    }
    let cfg = Cfg::new(func);
    let cold = Loops::cold_blocks(func, &cfg);
    for inst in Vec::from_iter(cfg.order.iter().filter(|&&block| !cold[block]).flat_map(|&b| func[b].insts.clone())) {
        let Op::Call { callee: Callee::Static(callee), sig } = func[inst].op else { continue };
        let arguments = func[inst].args.iter().zip(0..u64::BITS as u8);
        let mut known = Vec::from_iter(arguments.filter_map(|(&arg, place)| Some((place, known_argument(func, arg)?))));
        let of = callee.origin();
        let wanted = if known.is_empty() { 0 } else { caller.callee(of).map_or(0, |callee| callee.specializes) };
        known.retain(|known| wanted >> known.0 & 1 != 0);
        if let SymKind::Specialized { known: before, .. } = callee.kind() {
            known.extend(before.iter().copied());
            known.sort_by_key(|known| known.0);
            known.dedup_by_key(|known| known.0);
        }
        if !known.is_empty() {
            func.explain(inst, |_| format!("calls a copy for {:?}", Vec::from_iter(known.iter().map(|known| known.1))));
            let copy = Sym::new(SymKind::Specialized { of, known: known.into() });
            func[inst].op = Op::Call { callee: Callee::Static(copy), sig };
        }
    }
    false
}

pub(crate) fn build(sym: Sym, original: &Function, known: &[(u8, Sym)]) -> Function {
    let mut func = original.compacted();
    let call = Loc { pos: func.frames[0].pos, frame: 0 };
    let inward = |loc: Loc| Loc { frame: loc.frame + 1, ..loc };
    func.frames.iter_mut().for_each(|frame| frame.call = Some(frame.call.map_or(call, inward)));
    func.frames.insert(0, Frame { func: sym, wrapper: true, call: None, ..func.frames[0] });
    func.values.values_mut().for_each(|inst| inst.loc = inward(inst.loc));
    func.blocks.values_mut().for_each(|block| block.exit.loc = inward(block.exit.loc));

    let params = func[Function::ENTRY].params.clone();
    let constants = known.iter().filter(|known| !known.1.is_compiled_func());
    let constants = Vec::from_iter(constants.filter_map(|&(place, sym)| Some((*params.get(usize::from(place))?, sym))));
    func.rewrite_uses(|func, _, value| match constants.iter().find(|constant| constant.0 == value) {
        Some(&(_, sym)) => func.constant(Op::Addr(sym, 0), func[value].ty),
        None => value,
    });
    func
}
