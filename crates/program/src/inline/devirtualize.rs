//! Uses what is known of the whole program: a call that can reach only a few functions becomes a choice between direct
//! calls, and a variable that never changes becomes its value.

use ir::{Callee, Cfg, Cond, Cursor, Function, Loc, Loops, Op, Sym, Ty, Value, Values};

use super::questions::{Answer, Caller, Question};
use super::{policy, specialize};
use crate::closed::Content;

pub(super) fn fold_variables(caller: &Caller<'_>, func: &mut Function) -> bool {
    let mut changed = false;
    for inst in Vec::from_iter(func.insts()) {
        let (Op::Load { offset, constant: false }, ty) = (func[inst].op, func[inst].ty) else { continue };
        let Op::Addr(variable, 0) = func[func.root(func[inst].args[0])].op else { continue };
        // Of a table, it is enough to know that any part is fixed.
        let is_indexed = !func[func[inst].args[0]].op.is_constant();
        let (Ok(place), ir::SymKind::Global { .. }) =
            (u32::try_from(if is_indexed { 0 } else { offset }), variable.kind())
        else {
            continue;
        };
        let Answer::Content(content) = caller.ask(Question::Content(variable, place, ty.bytes() as u8)) else {
            continue;
        };
        let value = match content {
            _ if is_indexed => None,
            Content::Number(bits) if bits == 0 || ty != Ty::Ptr => Some(Op::Const(ty.wrap(bits))),
            Content::Address(target, offset) if !ty.is_float() => Some(Op::Addr(target, offset)),
            _ => None,
        };
        func.explain(inst, |_| format!("nothing assigns to {variable:?}"));
        match value.map(|op| func.constant(op, ty)) {
            Some(value) => func.replace(inst, value),
            None => func[inst].op = Op::Load { offset, constant: true },
        }
        changed = true;
    }
    if changed {
        func.resolve_copies();
    }
    changed
}

struct Targets {
    /// Each with whether it is a closure's code.
    known: Vec<(Sym, bool)>,
    /// Otherwise they are only likely, and the indirect call stays for any other.
    complete: bool,
}

/// With `guess`, the whole program is asked.
fn targets(caller: &Caller<'_>, func: &Function, call: Value, guess: bool, cold: bool) -> Option<Targets> {
    let Op::Call { callee, sig } = func[call].op else { return None };
    let Loc { pos, frame } = func[call].loc;
    let (possible, ty, method) = match callee {
        Callee::Closure if let Some(code) = specialize::known_closure(func, func[call].args[0]) => {
            return Some(Targets { known: vec![(code, true)], complete: true });
        }
        _ if !guess => return None,
        Callee::Closure => (Question::ClosureTargets(sig), sig, None),
        Callee::Method(iface, index) => (Question::MethodTargets(iface, index), iface, Some(index)),
        _ => return None,
    };
    // A test for a likely target pays only if that can then be inlined.
    let is_small =
        |&code: &Sym| caller.inlinable(code).is_some_and(|(_, body)| body.outline.traits.size <= policy::ORDINARY);
    let (found, complete) = match caller.ask(possible) {
        Answer::Targets(found) => (Some(found).filter(|found| found.len() == 1 || !cold)?, true),
        _ if cold || func.attrs.runs_once => return None,
        _ if let Answer::Targets(found) =
            caller.ask_profile(func, call, |site| Question::HotTargets(site, ty, method)) =>
        {
            (found, false)
        }
        _ => match caller.ask(Question::LikelyTargets(func.frames[frame as usize].func.origin(), pos, ty, method)) {
            Answer::Targets(found) if found.iter().all(is_small) => (found, false),
            _ => return None,
        },
    };
    // Whoever inlines this function may know exactly.
    let source = func[call].args[usize::from(callee != Callee::Closure)];
    let is_given =
        |value: Value| matches!(func[value].op, Op::Capture(_)) || func[Function::ENTRY].params.contains(&value);
    let own = &caller.node.built.outline.traits;
    let is_field_of_given = matches!(func[source].op, Op::Load { .. }) && is_given(func.root(func[source].args[0]));
    let is_exact = complete && found.len() == 1;
    let leaves_to_callers = match is_given(source) {
        true => !is_exact || callee == Callee::Closure,
        // With the targets inlined, a thin wrapper would be too large to be inlined itself.
        false => is_field_of_given && !is_exact && own.size <= policy::THIN,
    };
    if own.is_inlinable && leaves_to_callers {
        return None;
    }
    let known = found.into_iter().map(|code| Some((code, caller.callee(code)?.has_context))).collect::<Option<_>>()?;
    Some(Targets { known, complete })
}

pub(super) fn calls(caller: &Caller<'_>, func: &mut Function, guess: bool) -> bool {
    if !func.insts().any(|inst| func[inst].op.is_indirect_call()) {
        return false;
    }
    let cfg = Cfg::new(func);
    let (cold, mut changed) = (Loops::cold_blocks(func, &cfg), false);
    for &block in &cfg.order {
        let (insts, exit) = (std::mem::take(&mut func[block].insts), std::mem::take(&mut func[block].exit));
        let (mut c, mut latest) = (Cursor::new(func, block), None::<(Value, Values)>);
        for inst in insts {
            c.func.resolve_args(inst);
            let found = targets(caller, c.func, inst, guess, cold[block]);
            match (c.func[inst].op, found, &latest) {
                (Op::Call { callee, sig }, Some(found), _) => {
                    explain(caller, c.func, inst, &found);
                    c.loc = c.func[inst].loc;
                    let operands = c.func[inst].args.clone();
                    (latest, changed) = (Some((inst, choose(&mut c, callee, sig, &operands, &found))), true);
                }
                (Op::Result(index), _, Some((call, results))) if c.func[inst].args[0] == *call => {
                    c.func.replace(inst, results[index as usize]);
                }
                _ => c.func[c.block].insts.push(inst),
            }
        }
        c.func[c.block].exit = exit;
    }
    func.resolve_copies();
    changed
}

fn explain(caller: &Caller<'_>, func: &mut Function, call: Value, targets: &Targets) {
    let names = |func: &Function| {
        Vec::from_iter(targets.known.iter().map(|target| caller.program.short_name(target.0, func).as_str()))
            .join(" or ")
    };
    let verb = if targets.complete { "can only call" } else { "is likely to call" };
    func.explain(call, |func| format!("{verb} {}", names(func)));
}

fn choose(c: &mut Cursor<'_>, callee: Callee, sig: types::Type, operands: &[Value], targets: &Targets) -> Values {
    let mut code = operands[0];
    if callee == Callee::Closure {
        c.effect(Op::NilCheck, &operands[..1]);
        code = c.load_constant(Ty::I64, operands[0], 0);
    }
    let types = sig.signature().map_or(&[][..], |sig| &sig.results);
    let (done, results) = c.join_block(&ir::Shape::value_types(types));
    for (place, &(target, has_context)) in targets.known.iter().enumerate() {
        let others = c.new_block();
        if place + 1 < targets.known.len() || !targets.complete {
            let address = c.static_address(target);
            let is_it = c.cmp(Cond::Eq, code, address);
            c.jump_unless(is_it, others, &[]);
        }
        let results = match has_context {
            true => c.call(Callee::KnownClosure(target), sig, operands),
            false => c.call(Callee::Static(target), sig, &operands[1..]),
        };
        c.jump(done, &results);
        c.block = others;
    }
    if !targets.complete {
        c.mark_cold();
        let results = c.call(callee, sig, operands);
        c.jump(done, &results);
    }
    c.block = done;
    results
}
