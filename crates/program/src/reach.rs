//! Builds every function that a set of symbols leads to.

use std::sync::OnceLock;

use base::HashSet;
use ir::{Sym, SymKind};
use rayon::prelude::*;
use ssagen::MethodUses;

use crate::{Node, Program, inline};

pub(crate) fn run(program: &mut Program<'_>, mut work: Vec<Sym>) {
    let mut seen = HashSet::default();
    while !work.is_empty() {
        let (mut funcs, mut variables) = (Vec::new(), Vec::new());
        while let Some(sym) = work.pop() {
            match sym.kind() {
                _ if !seen.insert(sym) || program.by_sym.contains_key(&sym) || program.variables.contains_key(&sym) => {
                }
                _ if sym.is_compiled_func() => funcs.push(sym),
                SymKind::Global { .. } => variables.push(sym),
                &SymKind::FuncValue(code) => work.push(code),
                SymKind::Constant(blob) => work.extend(blob.addresses.iter().map(|&(_, target, _)| target)),
                // The methods behind descriptors and itabs are found by their liveness.
                _ => {}
            }
        }

        let (built, laid_out): (Vec<_>, Vec<_>) = rayon::join(
            || funcs.par_iter().map(|&sym| build(program, sym)).collect(),
            || variables.par_iter().map(|&sym| data::build(program.world, sym, &|_, _, _| false)).collect(),
        );
        for (body, uses) in built {
            work.extend(&body.symbols);
            program.methods.add(uses);
            program.by_sym.insert(body.func.sym(), program.nodes.len());
            program.nodes.push(Node {
                built: body,
                level: u32::MAX,
                optimized: OnceLock::new(),
                escapes: OnceLock::new(),
            });
        }
        for (sym, variable) in variables.into_iter().zip(laid_out) {
            work.extend(&variable.references);
            program.methods.add(MethodUses { boxed: variable.boxed.clone(), ..MethodUses::default() });
            program.variables.insert(sym, Some(variable));
        }
        for (ty, method) in program.methods.take_fresh() {
            work.push(program.world.interface_entry(ty, method));
        }
    }
}

fn build(program: &Program<'_>, sym: Sym) -> (inline::Body, MethodUses) {
    let options = ssagen::Options { amd64_level: program.options.amd64_level };
    let (mut func, uses) = program.working_on(sym, || ssagen::build(program.world, sym, options));
    program.observe("start", &func);
    program.run_passes(opt::SIMPLIFY, &mut func);
    (inline::Body::new(program, func), uses)
}
