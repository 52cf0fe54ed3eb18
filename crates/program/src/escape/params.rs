//! What `-m` says about a function's parameters.

use base::{Name, RemarkKind};
use ir::{Function, Loc, Shape, SymKind};

use super::trace::Tracer;
use super::{Input, Sink};
use crate::{Node, Program};

pub(crate) fn remark_params(program: &Program<'_>, node: &Node, tracer: &mut Tracer<'_>) {
    let func: &Function = program.optimized(node);
    let (&SymKind::Func { decl, index, .. }, Some(summary)) = (node.sym.origin().kind(), node.summary.get()) else {
        return;
    };
    let (source, sig) = (&program.world.func_unit(decl).decl.funcs[index as usize], func.signature());
    let local = |id: &tree::LocalId| &source.locals[id.0 as usize];
    // Summaries count scalars: this gives the Go parameter or result that each is a part of.
    let owners = |types: &[types::Type]| {
        Vec::from_iter(
            types.iter().enumerate().flat_map(|(at, &ty)| std::iter::repeat_n(at, Shape::of(ty).value_count())),
        )
    };
    let (params, results) = (owners(&sig.params), owners(&sig.results));
    let param_name = |scalar: u32| local(&source.params[params[scalar as usize]]).name;
    let result_name =
        |scalar: u32| match (results[scalar as usize], local(&source.results[results[scalar as usize]]).name) {
            (at, name) if name.is_empty() => Name::from(format!("~r{at}")),
            (_, name) => name,
        };

    for (at, (param, &ty)) in source.params.iter().map(local).zip(&sig.params).enumerate() {
        if !ty.has_pointers() || param.name.is_empty() || param.name.is_blank() {
            continue;
        }
        let (loc, name) = (Loc { pos: param.pos, frame: 0 }, param.name);
        let is_own = |input| matches!(input, Input::Param(scalar) if params[scalar as usize] == at);
        let mut leaks =
            Vec::from_iter(summary.leaks.iter().filter(|leak| is_own(leak.from) && leak.to != Sink::Number));
        // What reaches the heap itself need not be told of again.
        if let Some(&worst) = leaks.iter().filter(|leak| leak.to == Sink::Heap).min_by_key(|leak| leak.derefs) {
            leaks.retain(|&leak| leak == worst || leak.derefs < worst.derefs);
        }
        if leaks.is_empty() {
            program.remark(func, loc, RemarkKind::DoesNotEscape { what: name.to_string() });
        }
        for &leak in leaks {
            // A value in memory is given by its address.
            let level = leak.derefs.saturating_sub((Shape::of(ty) == Shape::Memory).into());
            let (content, detail) = match leak.to {
                Sink::Result(scalar) => (false, format!(" to result {} level={level}", result_name(scalar))),
                Sink::Through(Input::Param(scalar)) => (level > 0, format!(" to *{}", param_name(scalar))),
                _ => (level > 0, String::new()),
            };
            let path = if program.explain_level(func) > 1 { tracer.leak(leak) } else { Vec::new() };
            program.remark(func, loc, RemarkKind::LeakingParam { name, content, detail, path });
        }
    }
}
