//! What callers want to know of a function. Sizes are rough counts of machine instructions.

use ir::{Attrs, Bounds, Callee, Cfg, Dominators, ExitKind, Function, Helper, Loops, Op, SymKind, Value};
use serde::{Deserialize, Serialize};

use super::policy;
use super::specialize::{self, Dispatch, Forward};
use crate::Program;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Traits {
    pub attrs: Attrs,
    pub size: u32,
    pub is_inlinable: bool,
    pub(super) can_specialize: bool,
    /// With all its cold code, and the rare paths that checks and barriers add.
    pub(crate) bulk: u32,
    /// It makes no call on its usual paths.
    pub(super) is_leaf: bool,
    /// See [`opt::only_reads`], [`opt::is_pure`] and [`opt::cannot_panic`]. Known once it is optimized.
    pub only_reads: bool,
    pub(super) is_pure: bool,
    pub(super) cannot_panic: bool,
    /// Two parameters that it checks as an index and a length.
    pub(super) checks: Option<[u8; 2]>,
    /// It returns an object that it has made.
    pub(super) constructs: bool,
    /// The bytes of its objects, if all of them are in the frame.
    pub(super) object_bytes: u64,
    pub(super) dispatch: Dispatch,
    pub(super) forwards: Vec<Forward>,
}

impl Traits {
    pub(crate) fn new(program: &Program<'_>, func: &Function) -> Self {
        let is_movable = is_movable(program, func);
        let mut this = Self {
            attrs: func.attrs,
            is_inlinable: is_movable
                && !func.attrs.pragmas.noinline
                && func[Function::ENTRY].exit.kind != ExitKind::Recoverable,
            can_specialize: is_movable
                && !func.attrs.runtime
                && !func.attrs.pragmas.nosplit
                && func.sym().origin() == func.sym(),
            is_leaf: true,
            ..Self::default()
        };
        let cfg = Cfg::new(func);
        let cold = Loops::cold_blocks(func, &cfg);
        let loops =
            cfg.order.iter().any(|&block| cfg.is_loop_header(block)).then(|| Loops::new(&cfg, &Dominators::new(&cfg)));
        let gives_pointer = func.signature().results.iter().any(|result| result.has_pointers());
        let made = |&value: &Value| {
            matches!(func[value].op, Op::New { .. } | Op::MakeSlice(_) | Op::MakeClosure { .. } | Op::Box(_))
        };
        for &block in &cfg.order {
            let (exit, in_loop) = (&func[block].exit, loops.as_ref().is_some_and(|loops| loops.depth(block) > 0));
            let mut size = exit.edges.len().saturating_sub(1) as u32;
            for &inst in &func[block].insts {
                size += cost(func, inst);
                this.object_bytes = this.object_bytes.saturating_add(object_bytes(func, inst));
                this.bulk += rare_cost(func[inst].op);
                this.is_leaf &= cold[block] || !matches!(func[inst].op, Op::Call { .. });
                match func[inst].op {
                    // These are about the physical frame, which a traceback also names as a goroutine's creator.
                    Op::CallerPc
                    | Op::CallerSp
                    | Op::ClosurePtr
                    | Op::Call { callee: Callee::Helper(Helper::Go), .. } => {
                        (this.is_inlinable, this.can_specialize) = (false, false)
                    }
                    Op::Call { callee: Callee::Helper(Helper::PanicWrap), .. } => this.can_specialize = false,
                    Op::Call { callee: Callee::Helper(Helper::Recover | Helper::DeferAt), .. }
                    | Op::Slot { pinned: true, .. } => this.is_inlinable = false,
                    _ if cold[block] => {}
                    op => {
                        this.note_dispatch(func, inst, in_loop);
                        // As in `return fill(new(T))`, which is written so in order to be inlined.
                        this.constructs |=
                            gives_pointer && matches!(op, Op::Call { .. }) && func[inst].args.iter().any(made);
                    }
                }
            }
            this.bulk += size;
            this.size += if cold[block] { 0 } else { size };
            this.constructs |= exit.kind == ExitKind::Return && !cold[block] && exit.args.iter().any(made);
        }
        // One direct call gains little beside a defer, and deferred code that looks up the stack finds fewer real frames.
        if func[Function::ENTRY].exit.kind == ExitKind::Recoverable {
            this.dispatch.any = this.dispatch.hot;
        }
        this.size += (this.bulk - this.size) / 3;
        if !this.can_specialize || this.size > specialize::MAX_SIZE {
            this.checks = None;
        }
        this.is_inlinable &= this.size <= policy::largest(func.attrs.has_context);
        this
    }

    fn note_dispatch(&mut self, func: &Function, inst: Value, in_loop: bool) {
        let place = |value: Value| {
            let params = func[Function::ENTRY].params.iter().take(u64::BITS as usize);
            (func[value].op == Op::Param)
                .then(|| params.zip(0u8..).find(|param| *param.0 == value))?
                .map(|param| param.1)
        };
        let is_type =
            |op| matches!(op, Op::Addr(sym, 0) if matches!(sym.kind(), SymKind::Itab { .. } | SymKind::Descriptor(_)));
        let subject = match (func[inst].op, &func[inst].args[..]) {
            (Op::Call { callee: Callee::Closure, .. }, &[closure, ..]) => Some(closure),
            (Op::Call { callee: Callee::Method(..), .. }, &[code, ..]) => func[code].args.first().copied(),
            (Op::BoundsCheck { kind: Bounds::Index, .. }, &[index, limit]) => {
                self.checks = self.checks.or(place(index).zip(place(limit)).map(Into::into));
                None
            }
            (Op::Cmp(_), &[word, ty]) if is_type(func[ty].op) => Some(word),
            (Op::Call { callee: Callee::Static(callee), .. }, args) if callee.is_compiled_func() => {
                let passed = args.iter().zip(0..u64::BITS as u8).filter(|(arg, _)| func[**arg].ty.bytes() == 8);
                let forward = |(&arg, argument)| Some(Forward { param: place(arg)?, callee, argument, in_loop });
                return self.forwards.extend(passed.filter_map(forward).filter(|_| self.can_specialize));
            }
            _ => None,
        };
        let bit = subject.and_then(place).map_or(0, |place| 1 << place);
        self.dispatch.any |= bit;
        self.dispatch.hot |= if in_loop { bit } else { 0 };
    }
}

pub(super) fn object_bytes(func: &Function, inst: Value) -> u64 {
    match func[inst].op {
        Op::New { ty, .. } | Op::Slot { ty, .. } => ty.size(),
        Op::MakeSlice(elem) => {
            func.as_const(func[inst].args[1]).map_or(0, |cap| (cap as u64).saturating_mul(elem.size()))
        }
        _ => 0,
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

fn rare_cost(op: Op) -> u32 {
    match op {
        Op::Store { barrier: true, .. } | Op::Move { barrier: true, .. } => 5,
        Op::Call { .. } | Op::New { .. } | Op::Box(_) | Op::MakeSlice(_) | Op::MakeClosure { .. } => 4,
        Op::BoundsCheck { .. } | Op::PanicIf(_) => 2,
        _ => 0,
    }
}

/// Whether its code may run in a frame that has another name.
fn is_movable(program: &Program<'_>, func: &Function) -> bool {
    let (pragmas, sym) = (func.attrs.pragmas, func.sym());
    let pinned = pragmas.systemstack
        || pragmas.uintptrkeepalive
        || pragmas.uintptrescapes
        || pragmas.cgo_unsafe_args
        || pragmas.yeswritebarrierrec
        || func.attrs.unoptimized;
    // The runtime and the linker look for some functions by name.
    let known_by_name =
        codegen::abstract_function(&func.frames[0]).func.is_some_and(|info| info.id != 0 && !func.frames[0].wrapper)
            || sym.name() == "runtime.memProfileInternal";
    !pinned
        && !known_by_name
        && !matches!(sym.kind(), SymKind::AbiBridge { .. })
        && program.package_of(sym).is_none_or(|package| !package.options.no_inline)
}
