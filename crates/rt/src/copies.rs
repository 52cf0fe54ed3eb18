//! Copies of the runtime's functions for one type. In them sizes are constants, and a key's hash and equality are direct
//! calls, which can be inlined.

use ir::{Callee, Cfg, Function, Helper, Loops, Op, Sym, SymKind};
use types::{Basic, PTR_SIZE, Type};
use world::World;

/// Runs after escape analysis, which needs the helpers' own contracts.
pub fn call_copies(world: &World, func: &mut Function) {
    use Helper::*;
    // With the place of the type among its operands. Lookups of strings and words gain nothing more from it.
    let original = |op| match op {
        Op::Call { callee: Callee::Helper(helper), .. } => match helper {
            // Its second result is not looked at.
            MapGet => Some((MapFind, 0)),
            MapFind | MapAssign | MapDelete | MapDelete32 | MapDelete64 | MapDeleteString => Some((helper, 0)),
            GrowSlice | GrowPointerSlice => Some((helper, 4u8)),
            _ => None,
        },
        _ => None,
    };
    if func.attrs.runtime || func.attrs.runs_once || !func.insts().any(|inst| original(func[inst].op).is_some()) {
        return;
    }
    let cfg = Cfg::new(func);
    let cold = Loops::cold_blocks(func, &cfg);
    let insts = cfg.order.iter().flat_map(|&block| func[block].insts.iter().map(move |&inst| (block, inst)));
    for (block, call) in Vec::from_iter(insts) {
        if let (Some((helper, place)), Op::Call { sig, .. }) = (original(func[call].op), func[call].op)
            && let operand = func[call].args[usize::from(place)]
            && let Op::Addr(descriptor, 0) = func[operand].op
            && let SymKind::Descriptor(ty) = *descriptor.kind()
            && let Some(ty) = if place == 0 { (!cold[block]).then_some(ty) } else { common_layout(ty) }
        {
            let (of, known) = (world.runtime_func(helper.name()), [(place, Sym::descriptor(ty))].into());
            func.explain(call, |_| format!("calls a copy for {ty}"));
            let copy = Sym::new(SymKind::Specialized { of, known, in_bounds: None });
            func[call].op = Op::Call { callee: Callee::Static(copy), sig };
        }
    }
}

/// A type that the collector cannot tell from this one. A few copies so serve most slices.
fn common_layout(ty: Type) -> Option<Type> {
    let basics = [Basic::Uint8, Basic::Uint32, Basic::Uint64, Basic::UnsafePointer, Basic::String].map(Basic::ty);
    let is_alike = |other: &Type| {
        other.size() == ty.size()
            && other.layout().ptr_bytes == ty.layout().ptr_bytes
            && ty.layout().ptr_bytes <= PTR_SIZE
    };
    basics.into_iter().find(is_alike)
}
