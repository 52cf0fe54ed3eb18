//! Makes the code and data that the optimized program refers to.

use std::collections::BTreeMap;
use std::time::Instant;

use base::{HashMap, HashSet};
use goobj::{Reloc, RelocKind, Symbol};
use ir::{Frame, Sym, SymKind};

use serde::{Deserialize, Serialize};
use types::InterfaceMethod;

use crate::inspect::Binary;
use crate::reuse::Step;
use crate::settings::{FMA, PROFILE, REUSE_BUFFERS, REUSE_LOOKUPS, RUNTIME_CALLS, SPECIALIZE};
use crate::{Node, Program, blame, escape, meter, profile, stacks};

#[derive(Serialize, Deserialize)]
pub(crate) struct Code {
    compiled: codegen::Compiled,
    /// Its own frame, then one for each function that is inlined in it.
    frames: Vec<Frame>,
    /// See [`stacks::likely_callees`].
    callees: Vec<Sym>,
}

#[derive(Default)]
struct Emitted {
    seen: HashSet<Sym>,
    code: Vec<Code>,
    data: Vec<Symbol>,
    /// Descriptors and itabs, which change when another method becomes live.
    tables: Vec<Sym>,
    table_data: Vec<Symbol>,
}

pub(crate) fn run(
    program: &mut Program<'_>,
    roots: &[Sym],
    foreseen: Vec<Sym>,
) -> Result<(Vec<Symbol>, Binary), String> {
    let world = program.world;
    let tasks = data::init_tasks(world);
    let mut work: Vec<_> = roots.iter().chain(&tasks.references).copied().collect();
    for &root in roots {
        if let SymKind::Global { decl, .. } = *root.kind() {
            program.census.note_write(root);
            program.census.expose(vec![world.var_type(decl)]);
        }
    }
    let helpers = rt::entry_points().map(|name| world.runtime_func(&name));
    program.analyze(work.iter().copied().chain(helpers).chain(foreseen).collect());

    let mut emitted = Emitted { data: tasks.symbols, ..Emitted::default() };
    while !work.is_empty() {
        let live_methods = program.methods.count;
        work.retain(|&sym| emitted.seen.insert(sym) && !matches!(sym.kind(), SymKind::Extern { .. }));
        // Lowering and descriptors bring in a few functions that no Go code names.
        program.analyze(work.clone());
        if program.methods.count != live_methods {
            emitted.table_data.clear();
            work.append(&mut emitted.tables);
        }
        work = meter::step("generating code", || emitted.add(program, work))?;
    }
    Ok(meter::step("ordering", || emitted.finish(program)))
}

impl Emitted {
    /// Makes the symbols, and returns those that they refer to.
    fn add(&mut self, program: &mut Program<'_>, symbols: Vec<Sym>) -> Result<Vec<Sym>, String> {
        let (funcs, others): (Vec<_>, Vec<_>) = symbols.into_iter().partition(|sym| sym.is_compiled_func());
        let ready: Vec<_> = others.iter().map(|sym| program.variables.get_mut(sym).and_then(Option::take)).collect();
        let is_live = |ty, ident, func_type| program.methods.is_live(ty, InterfaceMethod { ident, ty: func_type });
        let code: Result<Vec<_>, _> = meter::in_parallel(funcs.clone(), |sym| code(program, sym)).into_iter().collect();
        let data = meter::in_parallel(others.iter().copied().zip(ready).collect(), |(sym, ready)| {
            let mut built = ready.unwrap_or_else(|| data::build(program.world, sym, &is_live));
            if program.options.dwarf {
                data::describe_variable(program.world, sym, &mut built);
            }
            built
        });
        for sym in funcs {
            // Code that is reached later may still inline it.
            let (is_reported, node) = (program.is_reported(sym), program.by_sym[&sym]);
            if let Some(body) =
                program.nodes[node].optimized.get_mut().filter(|body| !is_reported && !body.outline.traits.is_inlinable)
            {
                body.func.take();
            }
        }

        let mut references = Vec::new();
        for mut code in code? {
            references.append(&mut code.compiled.references);
            self.code.push(code);
        }
        for (sym, built) in others.into_iter().zip(data) {
            references.extend(built.references);
            if matches!(sym.kind(), SymKind::Descriptor(_) | SymKind::Itab { .. }) {
                self.tables.push(sym);
                self.table_data.extend(built.symbols);
            } else {
                self.data.extend(built.symbols);
            }
        }
        Ok(references)
    }

    fn finish(mut self, program: &Program<'_>) -> (Vec<Symbol>, Binary) {
        // Hot functions share pages, and for the others source order keeps related code together.
        let rank: HashMap<_, _> =
            program.world.packages().iter().zip(0..).map(|(package, rank)| (package.info.path, rank)).collect();
        self.code.sort_by_cached_key(|code| {
            let Frame { func, pos, .. } = code.frames[0];
            (
                std::cmp::Reverse(program.options.profile.weight(func)),
                program.package_of(func).map_or(u32::MAX, |package| rank[&package.info.path]),
                pos,
                func.name(),
                func.abi(),
            )
        });
        let inlined =
            self.code.iter().flat_map(|code| &code.frames[1..]).filter(|frame| !self.seen.contains(&frame.func));
        let only_inlined: BTreeMap<_, _> = inlined.map(|frame| (frame.func.name(), frame)).collect();
        let abstract_functions: Vec<_> = only_inlined.into_values().map(codegen::abstract_function).collect();

        let (mut symbols, mut binary) = (Vec::new(), Binary::default());
        let frame_size =
            |code: &Code| code.compiled.symbol.func.as_ref().map_or(0, |func| func.locals + types::PTR_SIZE as u32);
        let sizes =
            Vec::from_iter(self.code.iter().map(|code| (code.frames[0].func, frame_size(code), &code.callees[..])));
        let reserves = stacks::reserves(&sizes);
        for (Code { mut compiled, frames, .. }, reserve) in self.code.into_iter().zip(reserves) {
            if let Some(depth) = reserve.filter(|_| program.options.beast && !compiled.symbol.flags.nosplit) {
                program.options.platform.claim_depth(&mut compiled.symbol, depth);
            }
            binary.insert(frames[0].func, frames);
            symbols.push(compiled.symbol);
            symbols.extend(compiled.extra);
        }
        symbols.extend(abstract_functions.into_iter().chain(self.data).chain(self.table_data));
        symbols.extend(
            program.world.assembly_funcs().into_iter().flat_map(|(name, sig)| codegen::args_stackmap(name, sig)),
        );
        let mut defined = HashSet::default();
        symbols.retain(|symbol| defined.insert(symbol.id));
        let is_dangling = |reloc: &Reloc| {
            reloc.kind == RelocKind::WeakAddrOff && reloc.target.is_some_and(|target| !defined.contains(&target))
        };
        symbols.iter_mut().for_each(|symbol| symbol.relocs.retain(|reloc| !is_dangling(reloc)));
        (symbols, binary)
    }
}

fn code(program: &Program<'_>, sym: Sym) -> Result<Code, String> {
    let node = program.node(sym).expect("every function is analyzed before it is emitted");
    let key = || (escape::inputs(program, node), program.options.profile.key_of(sym));
    program.reuse(Step::Emit, [sym], key, |_| true, || compile(program, node)).0
}

pub(crate) fn compile(program: &Program<'_>, node: &Node) -> Result<Code, String> {
    let mut func = finish(program, node);
    let compiled = generate(program, &func)?;
    let mut seen = HashSet::default();
    func.frames.retain(|frame| seen.insert(frame.func));
    Ok(Code { compiled, frames: func.frames, callees: stacks::likely_callees(program.optimized(node)) })
}

/// Runs the passes that are left, up to instruction selection.
pub(crate) fn finish(program: &Program<'_>, node: &Node) -> ir::Function {
    let escaping = &mut escape::escaping(program, node).clone();
    let mut func = program.optimized(node).clone();
    escape::economize(program, node, &mut func, escaping);
    program.remark_allocations(node, &func, escaping);
    program.remark_final_calls(node, &func);
    program.survey_calls(&func, escaping);
    // Inlined code has brought checks of its own.
    program.drop_bounds_checks(&mut func);
    let processor = program.options.platform.processor();
    if processor.fusion() != ir::Fusion::Never {
        program.pass(FMA, &mut func, |func| {
            rt::fuse_multiply_adds(func, processor.fusion());
            true
        });
    }
    if program.options.beast {
        program.optional_pass(PROFILE, &mut func, |func| profile::cold::mark(program, func));
        escape::merge_allocations(program, node, &mut func, escaping);
        program.optional_pass(REUSE_BUFFERS, &mut func, |func| rt::reuse_buffers(func, escaping));
        program.optional_pass(REUSE_LOOKUPS, &mut func, rt::reuse_lookups);
    }
    let specializes = program.options.beast
        && !func.attrs.fast_path
        && program.optional_pass(SPECIALIZE, &mut func, |func| {
            rt::call_copies(program.world, func);
            true
        });
    program.pass(RUNTIME_CALLS, &mut func, |func| {
        program.explain_placement(func, escaping);
        rt::lower(program.world, processor, func, escaping, specializes);
        true
    });
    program.run_passes(opt::FINISH, &mut func, program);
    program.remark_loops(&func);
    program.survey_finished(&func, program.optimized(node));
    program.report_bounds_checks(&mut func, program.optimized(node));
    func
}

fn generate(program: &Program<'_>, func: &ir::Function) -> Result<codegen::Compiled, String> {
    let (sym, is_reported) = (func.sym(), program.is_reported(func.sym()));
    let (dwarf, stack_hook) = (program.options.dwarf, stack_hook(program, sym)?);
    let options = codegen::Options { listing: program.is_listed(sym), dwarf, stack_hook };

    let (mut stages, mut start) = (&codegen::STAGES[..], is_reported.then(Instant::now));
    let mut compiled = blame::working_on(sym, stages[0], || {
        program.options.platform.compile(func, &options, &mut |code| {
            if let Some(start) = &mut start {
                program.record_stage(stages[0], func, start.elapsed(), code);
                *start = Instant::now();
            }
            stages = &stages[1..];
            stages.first().inspect(|next| blame::move_on(sym, next));
        })
    })?;
    compiled.listing.take().into_iter().for_each(|text| program.record_listing(func, text));
    Ok(compiled)
}

/// The function that `-d=maymorestack=NAME` names for the package of `sym`.
fn stack_hook(program: &Program<'_>, sym: Sym) -> Result<Option<Sym>, String> {
    let find = |name: &str| {
        let hook = program.world.by_linker_name(name.into(), ir::Abi::Internal);
        hook.ok_or_else(|| format!("-d=maymorestack: the program has no function {name}"))
    };
    program.settings_of(sym).and_then(|settings| settings.stack_hook.as_deref()).map(find).transpose()
}
