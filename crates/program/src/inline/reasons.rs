//! What `-m` says about inlining, and at level 2 about the calls that stay.

use base::{HashMap, RemarkKind};
use ir::{Callee, ExitKind, Function, Helper, Loc, Op, Sym, SymKind};

use super::policy::{self, Site};
use super::questions::Caller;
use super::traits::Traits;
use crate::Program;

/// The latest reason against each call of a function that can be inlined.
pub(super) type Refusals = HashMap<(Loc, Sym), String>;

pub(super) fn refusal(caller: &Function, caller_size: u32, callee: &Traits, site: &Site, has_room: bool) -> String {
    let budget = policy::budget(caller, caller_size, callee, site);
    let mut frames = std::iter::successors(Some(caller[site.call].loc), |loc| caller.frames[loc.frame as usize].call);
    let target = caller[site.call].op.symbol().map(Sym::origin);
    let place = match () {
        () if site.cold => "on a rare path",
        () if site.hot => "that is hot",
        () if site.in_loop => "in a loop",
        () if caller.attrs.runs_once => "in initialization",
        () => "outside loops",
    };
    match () {
        () if frames.any(|loc| Some(caller.frames[loc.frame as usize].func) == target) => "it is recursive".to_owned(),
        () if callee.size > budget => {
            format!(
                "cost {} exceeds budget {budget} for a call {place}, in a caller of cost {caller_size}",
                callee.size
            )
        }
        () if !has_room => "the caller's frame would be too large, or the caller too large to be inlined".to_owned(),
        () => "it is nested too deeply, or crosses a linkname or the edge of the runtime".to_owned(),
    }
}

/// Why a function is never inlined.
fn obstacle(program: &Program<'_>, func: &Function, traits: &Traits) -> String {
    let calls = |helper| {
        func.insts().any(|inst| matches!(func[inst].op, Op::Call { callee, .. } if callee == Callee::Helper(helper)))
    };
    let largest = policy::largest(func.attrs.has_context);
    let text = match () {
        () if func.attrs.pragmas.noinline => "marked go:noinline",
        () if func.attrs.unoptimized => "compiled with -N",
        () if program.package_of(func.sym()).is_some_and(|package| package.options.no_inline) => "compiled with -l",
        () if func[Function::ENTRY].exit.kind == ExitKind::Recoverable => {
            "it defers a call in a loop, or over code that may panic"
        }
        () if calls(Helper::Recover) => "call to recover",
        () if calls(Helper::Go) => "it starts a goroutine",
        () if traits.size > largest => {
            return format!("function too complex: cost {} exceeds budget {largest}", traits.size);
        }
        () => "it needs a frame of its own",
    };
    text.to_owned()
}

/// Speaks of an optimized function as a callee.
pub(super) fn remark_function(program: &Program<'_>, func: &Function, traits: &Traits) {
    let (sym, level) = (func.sym(), program.explain_level(func));
    // Nothing can call the function that initializes variables.
    if level == 0 || sym.origin() != sym || program.short_name(sym, func) == "init" {
        return;
    }
    let name = program.short_name(sym, func);
    let kind = match traits.is_inlinable {
        true => RemarkKind::CanInline { func: name, cost: (level > 1).then_some(traits.size) },
        false if level > 1 => RemarkKind::CannotInline { func: name, reason: obstacle(program, func, traits) },
        false => return,
    };
    program.remark(func, Loc { pos: func.frames[0].pos, frame: 0 }, kind);
}

/// Speaks of the direct calls that are left in the function's own source.
pub(super) fn remark_calls(caller: &Caller<'_>, func: &Function, refusals: &Refusals) {
    let program = caller.program;
    for call in func.insts().filter(|&inst| program.is_own_source(func, func[inst].loc)) {
        let Op::Call { callee: Callee::Static(sym) | Callee::KnownClosure(sym) | Callee::Borrowing(sym), .. } =
            func[call].op
        else {
            continue;
        };
        let (loc, sym) = (func[call].loc, sym.origin());
        let reason = match (refusals.get(&(loc, sym)), caller.body_of(sym)) {
            (Some(reason), _) => reason.clone(),
            _ if matches!(func[call].op, Op::Call { callee: Callee::Borrowing(_), .. }) => {
                "it is declared without a body".to_owned()
            }
            (_, Some((node, body))) if !matches!(sym.kind(), SymKind::AbiBridge { .. }) => {
                match body.outline.traits.is_inlinable {
                    true => "inlining into this function is switched off, or has had all its rounds".to_owned(),
                    false => obstacle(program, program.instructions(node, body), &body.outline.traits),
                }
            }
            _ => "it has no Go body".to_owned(),
        };
        program.remark(func, loc, RemarkKind::NotInlined { callee: program.short_name(sym, func), reason });
    }
}
