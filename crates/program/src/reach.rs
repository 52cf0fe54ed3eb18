//! Builds every function that a set of symbols leads to.

use std::sync::OnceLock;

use base::HashSet;
use ir::{Function, Sym, SymKind};

use serde::{Deserialize, Serialize};
use ssagen::MethodUses;

use crate::body::{Body, Outline};
use crate::reuse::Step;
use crate::settings::{SPECIALIZE, START};
use crate::{Node, Program, blame, inline, meter};

const STRUCT_OF: &str = "reflect.StructOf";

pub(crate) fn run(program: &mut Program<'_>, mut work: Vec<Sym>) {
    let mut values = Vec::new();
    while !work.is_empty() {
        let (mut funcs, mut variables) = (Vec::new(), Vec::new());
        while let Some(sym) = work.pop() {
            if !program.reached.insert(sym) {
                continue;
            }
            program.census.note_symbol(sym);
            match sym.kind() {
                _ if sym.is_compiled_func() => funcs.push(sym),
                SymKind::Global { .. } => variables.push(sym),
                &SymKind::FuncValue(code) => [&mut work, &mut values].into_iter().for_each(|list| list.push(code)),
                SymKind::Constant(blob) => {
                    work.extend(blob.addresses.iter().map(|&(_, target, _)| target));
                    blob.addresses.iter().for_each(|&(_, target, _)| program.census.note_write(target));
                }
                // The methods behind descriptors and itabs are found by their liveness.
                _ => {}
            }
            program.census.expose(match *sym.kind() {
                SymKind::Func { name, .. } | SymKind::Global { name, .. } => program.world.aliased_types(name),
                SymKind::Extern { name, .. } => program.world.declared_types(name),
                _ => Vec::new(),
            });
        }

        let built = meter::in_parallel(funcs, |sym| make_node(program, sym));
        let laid_out = meter::in_parallel(variables.clone(), |sym| data::build(program.world, sym, &|_, _, _| false));
        for (node, uses) in built {
            work.extend(&node.built.outline.symbols);
            add_node(program, node, uses);
        }
        for (sym, variable) in variables.into_iter().zip(laid_out) {
            work.extend(&variable.references);
            variable.references.iter().for_each(|&target| program.census.note_write(target));
            program.methods.add(MethodUses { boxed: variable.boxed.clone(), ..MethodUses::default() });
            program.census.expose(variable.exposed.clone());
            program.variables.insert(sym, Some(variable));
            if let SymKind::Global { decl, .. } = *sym.kind() {
                program.flows.push((sym, ssagen::flow::of_variable(program.world, decl)));
            }
        }
        for (ty, method) in program.methods.take_fresh() {
            work.push(program.world.interface_entry(ty, method));
        }
    }
    program.census.expose(program.methods.take_fresh_types());
    for code in values {
        if code.name() == STRUCT_OF {
            program.census.note_made_types();
        }
        // Assembly with the register ABI has no node.
        let sig = program.node(code).map(|node| node.built.outline.sig);
        let declared = sig.map_or_else(|| program.world.declared_types(code.name()), |sig| vec![sig]);
        declared.into_iter().for_each(|sig| program.census.note_function_value(sig, code));
    }
}

fn add_node(program: &mut Program<'_>, node: Node, mut uses: MethodUses) {
    // A copy does nothing that its original does not.
    if node.sym.origin() == node.sym {
        let is_reflect = program.package_of(node.sym).is_some_and(|package| package.info.path == "reflect");
        let (census, outline) = (&mut program.census, &node.built.outline);
        outline.written.iter().for_each(|&variable| census.note_write(variable));
        census.expose(std::mem::take(&mut uses.exposed));
        if outline.traits.attrs.has_context {
            census.note_function_value(outline.sig, node.sym);
        }
        if !is_reflect && outline.callees().any(|callee| callee.name() == STRUCT_OF) {
            census.note_made_types();
        }
        program.flows.push((node.sym, std::mem::take(&mut uses.flows)));
        program.methods.add(uses);
    }
    program.by_sym.insert(node.sym, program.nodes.len());
    program.nodes.push(node);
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
        let outline = Outline::new(program, &made);
        func.get_or_init(|| made.freeze());
        let mut seen = HashSet::from_iter(outline.symbols.iter().copied());
        dropped.retain(|&sym| seen.insert(sym));
        Built { outline, uses, dropped }
    };
    let (Built { outline, uses, .. }, version) =
        program.reuse(Step::Build, [sym], || (sym, program.switched_off(sym)), |_| true, work);
    (Node::new(sym, Body::new(outline, version, func), program.is_whole), uses)
}

/// Also gives the symbols that the function names before it is simplified.
pub(crate) fn build(program: &Program<'_>, sym: Sym) -> (Function, MethodUses, Vec<Sym>) {
    let specializes = program.options.beast && !program.is_off(sym, SPECIALIZE);
    let options = ssagen::Options {
        processor: program.options.platform.processor(),
        specializes,
        fast_paths: program.options.beast,
    };
    let (mut func, uses) = match (sym.kind(), program.node(sym.origin())) {
        (SymKind::Specialized { known, in_bounds, .. }, Some(of)) => (
            inline::specialize::build(sym, program.instructions(of, &of.built), known, *in_bounds),
            MethodUses::default(),
        ),
        _ => blame::working_on(sym, START, || ssagen::build(program.world, sym, options)),
    };
    let named = func.values.values().filter_map(|inst| inst.op.symbol()).collect();
    if let Some(size) = program.options.stack.filter(|_| func.attrs.runtime) {
        crate::stacks::fix_starting_size(&mut func, size);
    }
    program.start(&mut func);
    program.run_passes(opt::SIMPLIFY, &mut func, program);
    (func.compacted(), uses, named)
}
