//! Builds every function that a set of symbols leads to.

use std::sync::OnceLock;

use base::HashSet;
use ir::{Function, Sym, SymKind};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use ssagen::MethodUses;

use crate::body::{Body, Outline};
use crate::reuse::Step;
use crate::settings::START;
use crate::{Node, Program, blame};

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
            || funcs.par_iter().map(|&sym| make_node(program, sym)).collect(),
            || variables.par_iter().map(|&sym| data::build(program.world, sym, &|_, _, _| false)).collect(),
        );
        for (node, uses) in built {
            work.extend(&node.built.outline.symbols);
            program.methods.add(uses);
            program.by_sym.insert(node.sym, program.nodes.len());
            program.nodes.push(node);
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

#[derive(Serialize, Deserialize)]
struct Built {
    outline: Outline,
    uses: MethodUses,
    /// What it named only until it was simplified. What those are may have shaped it all the same.
    dropped: Vec<Sym>,
}

fn make_node(program: &Program<'_>, sym: Sym) -> (Node, MethodUses) {
    let func = OnceLock::new();
    let work = || {
        let (made, uses, mut dropped) = build(program, sym);
        let outline = Outline::new(program, func.get_or_init(|| made));
        let mut seen = HashSet::from_iter(outline.symbols.iter().copied());
        dropped.retain(|&sym| seen.insert(sym));
        Built { outline, uses, dropped }
    };
    let (Built { outline, uses, .. }, version) =
        program.reuse(Step::Build, [sym], || (sym, program.switched_off(sym)), |_| true, work);
    (Node::new(sym, Body { outline, version, func }), uses)
}

/// Also gives the symbols that the function names before it is simplified.
pub(crate) fn build(program: &Program<'_>, sym: Sym) -> (Function, MethodUses, Vec<Sym>) {
    let options = ssagen::Options { amd64_level: program.options.amd64_level };
    let (mut func, uses) = blame::working_on(sym, START, || ssagen::build(program.world, sym, options));
    let named = func.values.values().filter_map(|inst| inst.op.symbol()).collect();
    program.start(&mut func);
    program.run_passes(opt::SIMPLIFY, &mut func);
    (func, uses, named)
}
