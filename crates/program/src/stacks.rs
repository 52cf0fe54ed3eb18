//! Sizes goroutine stacks.
//!
//! When a stack overflows, the runtime doubles it until the deepest point of the overflowing function fits. A function
//! can therefore ask for the room that its callees will need, through one unreachable byte that claims to be that deep.
//! The stack then grows once, and a goroutine that never overflows pays nothing.

use base::HashMap;
use ir::{Callee, Cfg, Dominators, Function, Loops, Op, Sym, Ty};

use crate::callgraph;

/// A call counts if it is estimated to happen in at least this share of its caller's runs.
const LIKELY: f32 = 0.3;
/// How deep a recursion is assumed to go, once it has overflowed a stack.
const RECURSION_DEPTH: u32 = 64;
/// Further growth is by doubling.
const MAX_RESERVE: u32 = 60 << 10;
/// Less than this fits into the first doubling anyway.
const MIN_RESERVE: u32 = 1 << 10;

/// The functions that a function usually calls. The runtime does its deep work on another stack.
pub(crate) fn likely_callees(func: &Function) -> Vec<Sym> {
    let callee = |inst: ir::Value| match func[inst].op {
        Op::Call { callee: Callee::Static(sym) | Callee::KnownClosure(sym), .. } => Some(sym),
        // A method that calls its namesake through an interface is a link in a chain.
        Op::Call { callee: Callee::Method(iface, index), .. } => {
            let (method, own) = (iface.interface()?.methods.get(usize::from(index))?, func.sym().origin().name());
            (own.rsplit('.').next() == Some(&*method.ident.name)).then_some(func.sym())
        }
        _ => None,
    };
    if func.attrs.runtime || !func.insts().any(|inst| callee(inst).is_some()) {
        return Vec::new();
    }
    let cfg = Cfg::new(func);
    let frequency = Loops::new(&cfg, &Dominators::new(&cfg)).frequencies(func, &cfg);
    let likely = cfg.order.iter().filter(|&&block| frequency[block] >= LIKELY);
    likely.flat_map(|&block| &func[block].insts).filter_map(|&inst| callee(inst)).collect()
}

/// For functions with their frame sizes and likely callees: the room that each is to ask for, if that is worth it.
pub(crate) fn reserves(funcs: &[(Sym, u32, &[Sym])]) -> Vec<Option<u32>> {
    let places: HashMap<_, _> = funcs.iter().zip(0..).map(|(func, place)| (func.0, place)).collect();
    let callees = |func: &(_, _, &[Sym])| func.2.iter().filter_map(|callee| places.get(callee).copied()).collect();
    let edges: Vec<Vec<usize>> = funcs.iter().map(callees).collect();
    // What a recursion needs is a guess, so only its own members act on it.
    let (mut certain, mut reserves) = (vec![0u32; funcs.len()], vec![None; funcs.len()]);
    for component in callgraph::components(&edges) {
        let below =
            component.iter().flat_map(|&member| &edges[member]).map(|&callee| certain[callee]).max().unwrap_or(0);
        let is_recursive = component.len() > 1 || edges[component[0]].contains(&component[0]);
        for member in component {
            let frame = funcs[member].1;
            certain[member] = frame.saturating_add(below);
            let wanted = frame
                .saturating_mul(if is_recursive { RECURSION_DEPTH } else { 1 })
                .saturating_add(below)
                .min(MAX_RESERVE);
            reserves[member] = (wanted > frame + MIN_RESERVE).then_some(wanted);
        }
    }
    reserves
}

/// Makes the runtime's function give every new goroutine a stack of `size` bytes, for `-stack`.
pub(crate) fn fix_starting_size(func: &mut Function, size: u32) {
    let size = func.int(Ty::I32, size.into());
    let names = |op: Op, name: &str| op.symbol().is_some_and(|sym| sym.name() == name);
    for inst in Vec::from_iter(func.insts()) {
        match func[inst].op {
            Op::Load { .. } if names(func[func[inst].args[0]].op, "runtime.startingStackSize") => {
                func.replace(inst, size)
            }
            op if names(op, "runtime.malg") && func.sym().name() == "runtime.newproc1" => func[inst].args[0] = size,
            _ => {}
        }
    }
    func.resolve_copies();
}

#[cfg(test)]
mod tests {
    use ir::{Abi, Sym, SymKind};

    #[test]
    fn a_chain_reserves_its_depth_and_a_recursion_its_own_guess() {
        let [top, middle, walk, leaf] = ["top", "middle", "walk", "leaf"]
            .map(|name| Sym::new(SymKind::Extern { name: name.into(), abi: Abi::Internal }));
        let funcs =
            [(top, 100, &[middle, leaf][..]), (middle, 3000, &[walk]), (walk, 200, &[walk, leaf]), (leaf, 50, &[])];
        assert_eq!(super::reserves(&funcs), [Some(3350), None, Some(12850), None]);
    }
}
