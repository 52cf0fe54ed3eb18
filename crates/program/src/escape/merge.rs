//! Makes one allocation of a closure and the variables that only it keeps alive.
//!
//! They die together anyway. Nothing else has kept a variable's address, so no finalizer can ask for an object of its own.

use base::{HashMap, HashSet};
use ir::{Cursor, Function, Op, Origin, Sym, Ty, Value};
use types::{Field, Kind, Type};

use super::late_move::only_lends;
use super::{Input, Summary};

/// Beyond this, one allocation fewer hardly counts, and rounding up to a size class may cost more.
const MAX_VARIABLE: u64 = 64;

pub(super) fn run<'a>(
    func: &mut Function,
    escaping: &mut HashSet<Value>,
    summary_of: &dyn Fn(Sym) -> Option<&'a Summary>,
) -> bool {
    let is_closure = |value: &Value| matches!(func[*value].op, Op::MakeClosure { .. }) && escaping.contains(value);
    if func.attrs.heap_only || !escaping.iter().any(is_closure) {
        return false;
    }
    let size = |value: Value| match func[value].op {
        Op::New { ty, origin: Origin::Variable(_) } => ty.size(),
        _ => 0,
    };
    // For each variable, the closure that has captured it so far.
    let mut owners: HashMap<Value, Option<Value>> = escaping
        .iter()
        .filter(|&&value| (1..=MAX_VARIABLE).contains(&size(value)))
        .map(|&value| (value, None))
        .collect();
    for inst in func.insts() {
        for (place, &arg) in func[inst].args.iter().enumerate() {
            let variable = func.root(arg);
            let Some(owner) = owners.get_mut(&variable) else { continue };
            let is_fine = match func[inst].op {
                Op::MakeClosure { code, .. } if is_closure(&inst) => {
                    *owner.get_or_insert(inst) == inst
                        && summary_of(code).is_some_and(|summary| summary.lets_go(Input::Capture(place as u32)))
                }
                _ => only_lends(func, inst, place, summary_of),
            };
            if !is_fine {
                owners.remove(&variable);
            }
        }
    }
    func.blocks.values().flat_map(|block| block.exit.uses()).for_each(|value| _ = owners.remove(&func.root(value)));

    let mut changed = false;
    for block in func.blocks.keys() {
        let mut groups = HashMap::<Value, Vec<Value>>::default();
        let here = HashSet::from_iter(func[block].insts.iter().copied().filter(|inst| escaping.contains(inst)));
        for &inst in &func[block].insts {
            if let Some(closure) = owners.get(&inst).copied().flatten().filter(|closure| here.contains(closure)) {
                groups.entry(closure).or_default().push(inst);
            }
        }
        if groups.is_empty() {
            continue;
        }
        changed = true;
        let (insts, mut objects) = (std::mem::take(&mut func[block].insts), HashMap::default());
        let mut c = Cursor::new(func, block);
        for inst in insts {
            c.loc = c.func[inst].loc;
            match (c.func[inst].op, owners.get(&inst).copied().flatten()) {
                (Op::New { .. }, Some(closure)) if let Some(variables) = groups.get(&closure) => {
                    let (object, ty) = *objects.entry(closure).or_insert_with(|| {
                        let ty = joint_type(c.func, closure, variables);
                        (c.emit(Op::New { ty, origin: Origin::Expression }, Ty::Ptr, &[]), ty)
                    });
                    let field = 1 + variables.iter().position(|&variable| variable == inst).unwrap_or(0);
                    let address = c.offset(object, ty.field_offset(field) as i64);
                    c.func.explain(inst, |_| format!("shares an allocation with {closure}"));
                    c.func.replace(inst, address);
                    escaping.insert(object);
                }
                (Op::MakeClosure { code, .. }, _) if let Some(&(object, _)) = objects.get(&inst) => {
                    let captures = c.func[inst].args.clone();
                    rt::fill_closure(&mut c, object, code, &captures);
                    c.func.replace(inst, object);
                }
                _ => c.func[block].insts.push(inst),
            }
        }
    }
    func.resolve_copies();
    changed
}

fn joint_type(func: &Function, closure: Value, variables: &[Value]) -> Type {
    let variables = variables
        .iter()
        .filter_map(|&variable| if let Op::New { ty, .. } = func[variable].op { Some(ty) } else { None });
    let parts = std::iter::once(rt::closure_type(func, &func[closure].args)).chain(variables);
    Type::new(Kind::Struct(parts.enumerate().map(|(index, ty)| Field::synthetic(&format!("x{index}"), ty)).collect()))
}
