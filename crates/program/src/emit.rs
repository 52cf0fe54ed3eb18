//! Makes the code and data that the optimized program refers to.

use std::time::Instant;

use base::{HashMap, HashSet, Name, Packed};
use goobj::{Reloc, RelocKind, SymRef, Symbol};
use ir::{Frame, Sym, SymKind};

use platform::Platform;
use serde::{Deserialize, Serialize};
use types::InterfaceMethod;

use crate::inspect::Binary;
use crate::reuse::Step;
use crate::settings::{FMA, PROFILE, REUSE_BUFFERS, REUSE_LOOKUPS, RUNTIME_CALLS, SPECIALIZE};
use crate::{Node, Program, blame, escape, meter, profile, stacks};

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "Packed<Vec<Symbol>>: Deserialize<'de>"))]
pub(crate) struct Code {
    /// The function, then the data that only it uses.
    symbols: Packed<Vec<Symbol>>,
    references: Vec<Sym>,
    frame_size: u32,
    checks_stack: bool,
    /// Set if debuggers are told of its variables.
    package: Option<Name>,
    /// Its own frame, then one for each function that is inlined in it.
    frames: Vec<Frame>,
    /// See [`stacks::likely_callees`].
    callees: Vec<Sym>,
}

/// A compiled function, in a tenth of the memory that its tables take.
pub struct PackedFunction {
    symbols: Packed<Vec<Symbol>>,
    /// The package in whose object it belongs, if that matters.
    pub package: Option<Name>,
    /// How deep its frame claims to be.
    reserve: Option<u32>,
}

impl PackedFunction {
    pub fn unpack(&self, platform: &Platform) -> Vec<Symbol> {
        let mut symbols = self.symbols.unpack();
        self.reserve.inspect(|&depth| platform.claim_depth(&mut symbols[0], depth));
        symbols
    }
}

/// What the linker is to be given.
pub struct Contents {
    /// In the order that they should have.
    pub functions: Vec<PackedFunction>,
    /// Data, and the functions that exist only inlined.
    pub others: Vec<Symbol>,
    /// For each function that is inlined somewhere, the line of its declaration.
    pub inlined: HashMap<SymRef, u32>,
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

pub(crate) fn run(program: &mut Program<'_>, roots: &[Sym], foreseen: Vec<Sym>) -> Result<(Contents, Binary), String> {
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
            let node = program.by_sym[&sym];
            if !program.is_reported(sym)
                && let Some(body) = program.nodes[node].optimized.get_mut()
            {
                // Code that is reached later may still inline it.
                if body.outline.traits.is_inlinable { body.refreeze() } else { body.forget() }
            }
        }

        let mut references = Vec::new();
        for mut code in code? {
            references.extend(std::mem::take(&mut code.references));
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

    fn finish(mut self, program: &Program<'_>) -> (Contents, Binary) {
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
        let inlined = HashMap::from_iter(
            self.code.iter().flat_map(|code| &code.frames[1..]).map(|frame| (codegen::symbol_ref(frame.func), frame)),
        );
        let mut only_inlined = Vec::from_iter(
            inlined
                .values()
                .filter(|frame| !self.seen.contains(&frame.func))
                .map(|frame| codegen::abstract_function(frame)),
        );
        only_inlined.sort_unstable_by_key(|symbol| symbol.id);
        let inlined = inlined.into_iter().map(|(id, frame)| (id, frame.pos.line)).collect();

        let (mut functions, mut binary, mut defined) = (Vec::new(), Binary::default(), HashSet::default());
        let sizes =
            Vec::from_iter(self.code.iter().map(|code| (code.frames[0].func, code.frame_size, &code.callees[..])));
        let reserves = stacks::reserves(&sizes);
        for (Code { symbols, package, checks_stack, frames, .. }, reserve) in self.code.into_iter().zip(reserves) {
            if defined.insert(codegen::symbol_ref(frames[0].func)) {
                functions.push(PackedFunction {
                    symbols,
                    package,
                    reserve: reserve.filter(|_| program.options.beast && checks_stack),
                });
            }
            binary.insert(frames[0].func, frames);
        }
        let assembly =
            program.world.assembly_funcs().into_iter().flat_map(|(name, sig)| codegen::args_stackmap(name, sig));
        let others = only_inlined.into_iter().chain(self.data).chain(self.table_data).chain(assembly);
        let mut others = Vec::from_iter(others.filter(|symbol| defined.insert(symbol.id)));
        let is_dangling = |reloc: &Reloc| {
            reloc.kind == RelocKind::WeakAddrOff && reloc.target.is_some_and(|target| !defined.contains(&target))
        };
        others.iter_mut().for_each(|symbol| symbol.relocs.retain(|reloc| !is_dangling(reloc)));
        (Contents { functions, others, inlined }, binary)
    }
}

fn code(program: &Program<'_>, sym: Sym) -> Result<Code, String> {
    let node = program.node(sym).expect("every function is analyzed before it is emitted");
    let key = || (escape::inputs(program, node), program.options.profile.key_of(sym));
    program.reuse(Step::Emit, [sym], key, |_| true, || compile(program, node)).0
}

pub(crate) fn compile(program: &Program<'_>, node: &Node) -> Result<Code, String> {
    let optimized = program.copy_of(node, node.latest());
    let callees = stacks::likely_callees(&optimized);
    let mut func = finish(program, node, optimized);
    let codegen::Compiled { symbol, references, extra, .. } = generate(program, &func)?;
    let mut seen = HashSet::default();
    func.frames.retain(|frame| seen.insert(frame.func));
    func.frames.shrink_to_fit();
    let info = symbol.func.as_deref();
    Ok(Code {
        frame_size: info.map_or(0, |info| info.locals + types::PTR_SIZE as u32),
        package: info.and_then(|info| Some(info.source.as_ref()?.package)),
        checks_stack: !symbol.flags.nosplit,
        symbols: Packed::new(&std::iter::once(symbol).chain(extra).collect()),
        references,
        frames: func.frames,
        callees,
    })
}

/// Runs the passes that are left on a copy of the optimized function, up to instruction selection.
pub(crate) fn finish(program: &Program<'_>, node: &Node, mut func: ir::Function) -> ir::Function {
    let escaping = &mut escape::escaping(program, node, &func).clone();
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
    if program.is_reported(node.sym) {
        program.survey_finished(&func, program.optimized(node));
        program.report_bounds_checks(&mut func, program.optimized(node));
    }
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
