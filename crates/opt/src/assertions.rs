//! Answers assertions and conversions to an interface type when the dynamic type is known, which reveals the targets of
//! the calls that follow.

use ir::{Callee, Function, Helper, Op, Sym, SymKind, Ty, Value};

pub(crate) fn run(func: &mut Function) -> bool {
    let answers = Vec::from_iter(func.insts().filter_map(|inst| Some((inst, answer(func, inst)?))));
    for &(result, itab) in &answers {
        let (call, itab) = (func[result].args[0], func.constant(itab, Ty::I64));
        func.replace(result, itab);
        func.replace(call, itab);
    }
    if !answers.is_empty() {
        func.resolve_copies();
    }
    !answers.is_empty()
}

fn answer(func: &Function, result: Value) -> Option<Op> {
    let call = &func[*func[result].args.first().filter(|_| func[result].op == Op::Result(0))?];
    let Op::Call { callee: Callee::Helper(Helper::TypeAssert), .. } = call.op else { return None };
    let [Op::Addr(site, 0), Op::Addr(dynamic, 0)] = [0, 1].map(|index| func[call.args[index]].op) else { return None };
    let (&SymKind::AssertCache { iface, can_fail }, &SymKind::Descriptor(ty)) = (site.kind(), dynamic.kind()) else {
        return None;
    };
    match ty.implements(iface) {
        // The address of an interface type's descriptor is no dynamic type.
        _ if ty.is_interface() => None,
        true => Some(Op::Addr(Sym::type_word(ty, iface), 0)),
        false => can_fail.then_some(Op::Const(0)),
    }
}
