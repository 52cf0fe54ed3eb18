//! Which calls are inlined. Sizes are rough counts of machine instructions.

use ir::{Attrs, Callee, Cfg, ExitKind, Function, Helper, Loops, Op, Shape, SymKind, Value};
use serde::{Deserialize, Serialize};

use crate::Program;

/// No larger than the call that it replaces.
const TRIVIAL: u32 = 10;
/// The limits for a callee: where stack or code is scarce, anywhere, in a loop, and where inlining removes an allocation
/// or an indirect call.
const SMALL: u32 = 30;
const ORDINARY: u32 = 48;
const IN_LOOP: u32 = 110;
const CONSTRUCTOR: u32 = 100;
const HIGHER_ORDER: u32 = 300;
const CLOSURE_CALLED_ONCE: u32 = 1500;
/// A caller that has grown past the first takes only small callees, and past the second only trivial ones.
const LARGE_CALLER: u32 = 2500;
const HUGE_CALLER: u32 = 8000;
const MAX_DEPTH: usize = 24;

/// What callers want to know of a function.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Traits {
    attrs: Attrs,
    pub size: u32,
    pub is_inlinable: bool,
    /// Bit `i` is set if it calls parameter `i`, or a method of it.
    called_params: u64,
    /// It returns an object that it has made.
    constructs: bool,
    /// It is a wrapper that tells the runtime its own name if its receiver is nil.
    checks_receiver: bool,
}

pub(super) struct Site {
    pub call: Value,
    pub cold: bool,
    pub in_loop: bool,
    /// The only call of a closure that is made in the same function.
    pub only_call: bool,
}

impl Traits {
    pub(crate) fn new(program: &Program<'_>, func: &Function) -> Self {
        let mut body = Self { attrs: func.attrs, is_inlinable: may_be_inlined(program, func), ..Self::default() };
        let cfg = Cfg::new(func);
        let cold = Loops::cold_blocks(func, &cfg);
        let param_bit =
            |value| func[Function::ENTRY].params.iter().take(64).position(|&p| p == value).map_or(0, |at| 1 << at);
        let gives_pointer = func.signature().results.iter().any(|result| result.has_pointers());
        let mut doubled_size = 0;
        for &block in &cfg.order {
            let mut size = func[block].exit.edges.len().saturating_sub(1) as u32;
            for &inst in &func[block].insts {
                size += cost(func, inst);
                match func[inst].op {
                    Op::Call { callee: Callee::Closure, .. } => body.called_params |= param_bit(func[inst].args[0]),
                    Op::Call { callee: Callee::Code, .. } => {
                        body.called_params |= func[func[inst].args[0]].args.first().map_or(0, |&itab| param_bit(itab));
                    }
                    Op::Call { callee: Callee::Helper(Helper::PanicWrap), .. } => body.checks_receiver = true,
                    // These are about the physical frame.
                    Op::Call { callee: Callee::Helper(Helper::Recover | Helper::Go | Helper::DeferAt), .. }
                    | Op::Slot { pinned: true, .. }
                    | Op::CallerPc
                    | Op::CallerSp
                    | Op::ClosurePtr => body.is_inlinable = false,
                    _ => {}
                }
            }
            doubled_size += if cold[block] { size } else { 2 * size };
            let made = |&value: &Value| {
                matches!(func[value].op, Op::New { .. } | Op::MakeSlice(_) | Op::MakeClosure { .. } | Op::Box(_))
            };
            body.constructs |=
                func[block].exit.kind == ExitKind::Return && !cold[block] && func[block].exit.args.iter().any(made);
            // As in `return fill(new(T))`, which is written so in order to be inlined.
            let fills = |&inst: &Value| matches!(func[inst].op, Op::Call { .. }) && func[inst].args.iter().any(made);
            body.constructs |= gives_pointer && !cold[block] && func[block].insts.iter().any(fills);
        }
        body.size = doubled_size / 2;
        body.is_inlinable &= body.size <= CLOSURE_CALLED_ONCE && (body.size <= HIGHER_ORDER || func.attrs.has_context);
        body
    }

    /// The size that inlining must not take it past: a small constructor has to stay fit for inlining itself, since only
    /// then can its object be in the caller's frame.
    pub(super) fn room(&self) -> u32 {
        if self.is_inlinable && self.constructs && self.size <= ORDINARY { CONSTRUCTOR } else { u32::MAX }
    }

    pub(super) fn is_usually_inlined(&self) -> bool {
        self.is_inlinable && self.size <= ORDINARY
    }
}

fn cost(func: &Function, inst: Value) -> u32 {
    match func[inst].op {
        Op::Result(_)
        | Op::Capture(_)
        | Op::Assume
        | Op::Escape { .. }
        | Op::KeepAlive
        | Op::NilCheck
        | Op::Truncate
        | Op::PtrAdd
        | Op::PtrToInt
        | Op::IntToPtr
        | Op::Scratch(_)
        | Op::GetG => 0,
        Op::Call { .. } | Op::MakeClosure { .. } => 4 + func[inst].args.len() as u32,
        Op::New { .. } | Op::Box(_) | Op::MakeSlice(_) | Op::Move { .. } | Op::Zero { .. } => 3,
        Op::BoundsCheck { .. } => 2,
        Op::Store { barrier: true, .. } => 3,
        _ => 1,
    }
}

fn may_be_inlined(program: &Program<'_>, func: &Function) -> bool {
    let (pragmas, sym) = (func.attrs.pragmas, func.sym());
    let pinned = pragmas.noinline
        || pragmas.systemstack
        || pragmas.uintptrkeepalive
        || pragmas.uintptrescapes
        || pragmas.yeswritebarrierrec
        || func.attrs.unoptimized
        || func[Function::ENTRY].exit.kind == ExitKind::Recoverable;
    // The runtime and the linker look for some functions by name.
    let known_by_name =
        codegen::abstract_function(&func.frames[0]).func.is_some_and(|info| info.id != 0 && !func.frames[0].wrapper)
            || sym.name() == "runtime.memProfileInternal";
    !pinned
        && !known_by_name
        && !matches!(sym.kind(), SymKind::AbiBridge { .. })
        && program.package_of(sym).is_none_or(|package| !package.options.no_inline)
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

fn budget(caller: &Function, caller_size: u32, callee: &Traits, site: &Site) -> u32 {
    let Op::Call { callee: kind, .. } = caller[site.call].op else { return 0 };
    let args = &caller[site.call].args[kind.leading_operands()..];
    let trivial = TRIVIAL + args.len() as u32;
    // Nosplit chains share a few hundred bytes of stack. The runtime's own code relies on being compiled as such.
    let scarce = caller.attrs.pragmas.nosplit || caller.attrs.runtime != callee.attrs.runtime;
    if caller_size > HUGE_CALLER {
        return trivial;
    }
    if site.only_call && !scarce {
        return CLOSURE_CALLED_ONCE;
    }
    let is_known_code = |&arg: &Value| match caller[arg].op {
        Op::MakeClosure { .. } => true,
        Op::Addr(sym, 0) => matches!(sym.kind(), SymKind::FuncValue(_) | SymKind::Itab { .. }),
        _ => false,
    };
    let devirtualizes =
        args.iter().take(64).enumerate().any(|(at, arg)| callee.called_params >> at & 1 != 0 && is_known_code(arg));
    match () {
        () if site.cold => trivial,
        () if scarce || caller_size > LARGE_CALLER => SMALL,
        () if devirtualizes => HIGHER_ORDER,
        () if site.in_loop => IN_LOOP,
        () if callee.constructs => CONSTRUCTOR,
        () => ORDINARY,
    }
}

fn is_possible(caller: &Function, callee: &Traits, code: &Function, call: Value) -> bool {
    let Op::Call { callee: kind, sig } = caller[call].op else { return false };
    let (Some(called), declared) = (sig.signature(), code.signature()) else { return false };
    let first = caller[call].args.first().map(|&first| caller[first].op);
    let mut frames = std::iter::successors(Some(caller[call].loc), |loc| caller.frames[loc.frame as usize].call);
    // The two sides of a linkname may disagree about types.
    let alike = |a: &[types::Type], b: &[types::Type]| {
        let sizes = |types| Shape::in_memory(types).map(|ty| ty.map(|ty| ty.size()));
        a == b || (Shape::value_types(a) == Shape::value_types(b) && sizes(a).eq(sizes(b)))
    };
    let has_context = matches!((kind, first), (Callee::KnownClosure(_), Some(Op::MakeClosure { .. })));
    let receiver_exists = matches!(first, Some(Op::New { .. } | Op::Box(_) | Op::Addr(..)));
    // A panic in a frame of the runtime is fatal.
    let user_code_in_runtime = caller.attrs.runtime && !callee.attrs.runtime && !code.frames[0].wrapper;
    !matches!(caller.sym().kind(), SymKind::AbiBridge { .. })
        && !user_code_in_runtime
        && (has_context || !callee.attrs.has_context)
        && (receiver_exists || !callee.checks_receiver)
        && frames.clone().nth(MAX_DEPTH).is_none()
        && !frames.any(|loc| caller.frames[loc.frame as usize].func == code.sym())
        && alike(&called.params, &declared.params)
        && alike(&called.results, &declared.results)
}
