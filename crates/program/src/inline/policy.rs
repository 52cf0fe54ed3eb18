//! Which calls are inlined, in the sizes of [`super::traits`].

use base::HashSet;
use ir::{Callee, ExitKind, Function, Op, Shape, Sym, SymKind, Value};

use super::specialize::known_argument;
use super::traits::Traits;

/// No larger than the call that it replaces.
const TRIVIAL: u32 = 10;
/// A call, and little else.
pub(super) const THIN: u32 = 16;
/// The limits for a callee, by what inlining it gains. Most code runs rarely, so the first are low.
const SMALL: u32 = 28;
const LEAF: u32 = 40;
pub(super) const ORDINARY: u32 = 48;
const IN_LOOP: u32 = 110;
const CONSTRUCTOR: u32 = 100;
const CONSTRUCTOR_OF_LOCAL: u32 = 220;
const HIGHER_ORDER: u32 = 300;
const HOT: u32 = 200;
const CLOSURE_CALLED_ONCE: u32 = 1500;
/// A caller that has grown past the first takes only small callees, and past the second only trivial ones.
const LARGE_CALLER: u32 = 2500;
const HUGE_CALLER: u32 = 8000;
const FEW_BYTES: u64 = 256;
const LARGE_FRAME: u64 = 4 << 10;
/// See [`Site::growth`].
const MAX_GROWTH: u32 = 400;
const MAX_DEPTH: usize = 24;

pub(super) struct Site {
    pub call: Value,
    pub cold: bool,
    /// By the profile.
    pub hot: bool,
    pub in_loop: bool,
    /// The only call of a closure that is made in the same function.
    pub only_call: bool,
    /// A pointer that it returns is stored, returned or merged with others.
    pub result_is_kept: bool,
    /// How much inlining has added to the caller's bulk, beyond doubling it.
    pub growth: u32,
    /// Without it, budgets are like gc's.
    pub beast: bool,
}

pub(super) fn largest(is_closure: bool) -> u32 {
    if is_closure { CLOSURE_CALLED_ONCE } else { HIGHER_ORDER }
}

impl Traits {
    /// The size that inlining must not take it past: a small constructor has to stay fit for inlining itself, since only
    /// then can its object be in the caller's frame.
    pub(super) fn room(&self) -> u32 {
        if self.is_inlinable && self.constructs && self.size <= ORDINARY { CONSTRUCTOR } else { u32::MAX }
    }

    /// Whether a caller whose objects take `taken` bytes has room for this one's. A frame is paid for by every call, and
    /// by every goroutine that makes one, so only a callee that gc might inline too can make it large.
    pub(super) fn fits_frame(&self, taken: u64) -> bool {
        self.size <= ORDINARY
            || self.object_bytes <= FEW_BYTES
            || taken.saturating_add(self.object_bytes) <= LARGE_FRAME
    }
}

/// The calls for [`Site::result_is_kept`].
pub(super) fn calls_with_kept_results(func: &Function) -> HashSet<Value> {
    let kept_by = |inst: Value| match func[inst].op {
        Op::Store { .. } => &func[inst].args[1..],
        Op::Box(_) | Op::Escape { .. } => &func[inst].args[..],
        _ => &[],
    };
    let exits = func.blocks.values().map(|block| &block.exit).filter(|exit| exit.kind != ExitKind::Branch);
    let kept = func.insts().flat_map(kept_by).copied().chain(exits.flat_map(|exit| exit.uses()));
    kept.filter(|&value| func[value].op == Op::Result(0)).map(|result| func[result].args[0]).collect()
}

/// The callee's `instructions` may have to be made again, so they are asked for last.
pub(super) fn accepts<'a>(
    caller: &Function,
    caller_size: u32,
    callee: &Traits,
    instructions: impl FnOnce() -> &'a Function,
    site: &Site,
) -> bool {
    callee.size <= budget(caller, caller_size, callee, site) && is_possible(caller, callee, instructions(), site.call)
}

pub(super) fn budget(caller: &Function, caller_size: u32, callee: &Traits, site: &Site) -> u32 {
    let Op::Call { callee: kind, .. } = caller[site.call].op else { return 0 };
    let args = &caller[site.call].args[kind.leading_operands()..];
    let trivial = TRIVIAL + args.len() as u32;
    // Nosplit chains share a few hundred bytes of stack. The runtime's own code relies on being compiled as such.
    let scarce = caller.attrs.pragmas.nosplit || caller.attrs.runtime != callee.attrs.runtime;
    if caller_size > HUGE_CALLER {
        return trivial;
    }
    // A fast path is written as small functions, and meant to be one.
    if callee.attrs.fast_path && caller.attrs.fast_path {
        return HIGHER_ORDER;
    }
    if caller.attrs.fast_path && callee.is_leaf {
        return ORDINARY;
    }
    // A copy of a map operation takes in all that depends on the map's type.
    let is_type =
        |&arg: &Value| matches!(caller[arg].op, Op::Addr(sym, 0) if matches!(sym.kind(), SymKind::Descriptor(_)));
    let is_map_copy = caller.attrs.runtime && caller.sym().origin() != caller.sym();
    if is_map_copy
        && !site.cold
        && (args.iter().any(is_type) || caller[site.call].op.symbol().is_some_and(handles_keys))
    {
        return IN_LOOP;
    }
    if callee.attrs.fast_path && caller.attrs.runtime && !caller.attrs.pragmas.nosplit && !site.cold {
        return ORDINARY;
    }
    if site.only_call && !scarce {
        return CLOSURE_CALLED_ONCE;
    }
    let revealed = args.iter().zip(0..u64::BITS).filter(|(_, place)| callee.dispatch.any >> place & 1 != 0);
    let revealed = || revealed.clone().filter_map(|(&arg, _)| known_argument(caller, arg));
    let is_made = |&arg: &Value| matches!(caller[arg].op, Op::New { .. } | Op::Box(_));
    let saves_allocation = callee.constructs && !site.result_is_kept && !callee.attrs.runtime;
    match () {
        () if site.hot && !scarce && !site.cold && !saves_allocation && !revealed().any(Sym::is_compiled_func) => HOT,
        () if saves_allocation && (site.cold || scarce || caller_size > LARGE_CALLER || !site.beast) => ORDINARY,
        () if site.cold || (caller.attrs.runs_once && !site.in_loop) => trivial,
        () if scarce || caller_size > LARGE_CALLER || !site.beast => SMALL,
        // A copy of the callee would serve as well, but for a closure whose variables can then be kept in registers.
        () if revealed().any(Sym::is_compiled_func) => HIGHER_ORDER,
        () if saves_allocation => CONSTRUCTOR_OF_LOCAL,
        () if callee.constructs => CONSTRUCTOR,
        () if site.growth > MAX_GROWTH && site.in_loop && callee.is_leaf => SMALL,
        () if site.growth > MAX_GROWTH => trivial,
        () if revealed().next().is_some() || (site.in_loop && callee.is_leaf) => IN_LOOP,
        // An object that it is given may turn out to need no memory, or to need it on a rare branch only.
        () if site.in_loop || args.iter().any(is_made) => ORDINARY,
        () if callee.is_leaf => LEAF,
        () => SMALL,
    }
}

/// These have no check of their own that can fail.
fn handles_keys(code: Sym) -> bool {
    matches!(code.kind(), SymKind::Hash(_) | SymKind::Equal(_))
}

fn is_possible(caller: &Function, callee: &Traits, code: &Function, call: Value) -> bool {
    let Op::Call { callee: kind, sig } = caller[call].op else { return false };
    let (Some(called), declared) = (sig.signature(), code.signature()) else { return false };
    let mut frames = std::iter::successors(Some(caller[call].loc), |loc| caller.frames[loc.frame as usize].call);
    // The two sides of a linkname may disagree about types.
    let alike = |a: &[types::Type], b: &[types::Type]| {
        let sizes = |types| Shape::in_memory(types).map(|ty| ty.map(|ty| ty.size()));
        a == b || (Shape::value_types(a) == Shape::value_types(b) && sizes(a).eq(sizes(b)))
    };
    let has_context = matches!(kind, Callee::KnownClosure(_));
    // A panic in a frame of the runtime is fatal.
    let user_code_in_runtime =
        caller.attrs.runtime && !callee.attrs.runtime && !code.frames[0].wrapper && !handles_keys(code.sym());
    !matches!(caller.sym().kind(), SymKind::AbiBridge { .. })
        && !user_code_in_runtime
        && (has_context || !callee.attrs.has_context)
        && frames.clone().nth(MAX_DEPTH).is_none()
        && !frames.any(|loc| caller.frames[loc.frame as usize].func == code.sym().origin())
        && alike(&called.params, &declared.params)
        && alike(&called.results, &declared.results)
}
