//! Compiles a whole program.
//!
//! 1. [`reach`] builds every function that the roots lead to, and learns what is [`closed`] in the program.
//! 2. [`inline`] optimizes them, callees first.
//! 3. [`escape`] decides which allocations outlive their frame, callees first.
//! 4. [`emit`] starts from the roots again, and makes the code and data that are still referred to.
//! 5. [`survey`] looks at the result, if `gobeast explain` or an assertion asks about it.
//!
//! Each step works on many functions in parallel, and sees only what earlier steps or waves have finished, so the
//! output does not depend on timing. Each takes what it can from earlier links, through [`reuse`].

mod blame;
mod body;
mod callgraph;
mod closed;
mod emit;
mod escape;
mod inline;
mod inspect;
pub mod meter;
mod passes;
mod profile;
mod reach;
mod reuse;
mod settings;
mod stacks;
mod survey;
mod switches;

use std::sync::{Mutex, OnceLock};

use base::{HashMap, HashSet, Name};
use cache::Cache;
use ir::{Sym, Value};
use serde::Serialize;
use world::World;

pub use crate::blame::current_work;
use crate::body::Body;
pub use crate::emit::{Contents, PackedFunction};
pub use crate::inspect::{Miss, Reports};
pub use crate::profile::Profile;
pub use crate::settings::{Settings, flag_name, optional_passes};
pub use crate::survey::SurveyRequest;
pub use crate::switches::{Place, Switches, site_hash};

/// Links share cached work only if these serialize alike.
#[derive(Serialize)]
pub struct Options {
    pub platform: platform::Platform,
    pub dwarf: bool,
    /// Off with `-beast=off`: no use of the whole program, and inlining as modest as gc's.
    pub beast: bool,
    /// `-stack`: the bytes that each goroutine starts with, a power of two.
    pub stack: Option<u32>,
    /// `-pgo`. Steps ask for what it says only if there is one.
    #[serde(skip)]
    pub profile: Profile,
    pub has_profile: bool,
    /// `GOSSAFUNC`
    #[serde(skip)]
    pub ssa_func: Option<String>,
    /// `-off`. What it changes is in the key of each function.
    #[serde(skip)]
    pub switches: Switches,
    #[serde(skip)]
    pub survey: Option<SurveyRequest>,
}

pub struct Output {
    pub contents: Contents,
    pub reports: Reports,
}

/// Makes everything that the roots and the packages' initialization need.
pub fn compile(
    world: &World,
    roots: &[Sym],
    options: &Options,
    cache: Option<&'static Cache>,
) -> Result<Output, String> {
    let mut foreseen = Vec::new();
    loop {
        let mut program = Program::new(world, &["main".into()], options, cache)?;
        program.is_whole = true;
        let (contents, binary) = emit::run(&mut program, roots, foreseen)?;
        if program.answers_hold() {
            program.is_whole = false;
            meter::report_passes();
            let reports = inspect::finish(&mut program, &binary, &[]);
            // The linker should not wait while millions of objects are freed.
            let garbage = (
                std::mem::take(&mut program.nodes),
                std::mem::take(&mut program.methods),
                std::mem::take(&mut program.likely),
                binary,
            );
            rayon::spawn(|| drop(garbage));
            return Ok(Output { contents, reports });
        }
        // Code that only a table or lowering names has been found too late, and must be there from the start.
        foreseen = Vec::from_iter(program.reached.into_iter().filter(|&sym| sym.origin() == sym));
        foreseen.sort_by_key(|sym| (sym.name(), sym.abi()));
    }
}

/// Makes the reports alone, for the `reported` packages. `GOSSAFUNC` looks in those that are `named` first.
pub fn inspect(
    world: &World,
    named: &[Name],
    reported: &[Name],
    options: &Options,
    cache: Option<&'static Cache>,
) -> Result<Reports, String> {
    let mut program = Program::new(world, named, options, cache)?;
    program.reporting.retain(|path| reported.contains(path));
    Ok(inspect::finish(&mut program, &inspect::Binary::default(), reported))
}

struct Program<'a> {
    world: &'a World,
    options: &'a Options,
    cache: Option<&'static Cache>,
    /// In the order of discovery.
    nodes: Vec<Node>,
    by_sym: HashMap<Sym, usize>,
    /// The package-level variables reached so far, until they are emitted.
    variables: HashMap<Sym, Option<data::Built>>,
    /// Every symbol that has been followed.
    reached: HashSet<Sym>,
    methods: closed::Liveness,
    census: closed::Census,
    /// Of the functions and variables that are reached, until `likely` is solved from them.
    flows: Vec<(Sym, ssagen::flow::Flows)>,
    likely: closed::Likely,
    /// Whether what is reached now is part of a program that has no other code.
    is_whole: bool,
    /// What has been said about the whole program.
    given: Mutex<HashMap<inline::Question, inline::Answer>>,
    /// How many waves of inlining have run.
    levels: u32,
    /// Of the packages that were given `-d`.
    settings: HashMap<Name, Settings>,
    /// The packages whose flags ask for a report.
    reporting: HashSet<Name>,
    /// What `GOSSAFUNC` names.
    watched: Option<Result<inspect::Watched, Miss>>,
    log: inspect::SharedLog,
    survey: survey::Survey,
}

/// A function on its way through the steps.
struct Node {
    sym: Sym,
    /// As built and simplified.
    built: Body,
    /// The wave that inlines into it. Later waves see `optimized`.
    level: u32,
    /// How many nodes there were when it was optimized, and when its allocations were placed.
    horizon: usize,
    escape_horizon: usize,
    sees_whole_program: bool,
    dispatch: inline::specialize::Dispatch,
    optimized: OnceLock<Body>,
    summary: OnceLock<escape::Summary>,
    /// The allocations that outlive its frame, unless the summary is from the cache.
    escaping: OnceLock<HashSet<Value>>,
}

impl Node {
    fn new(sym: Sym, built: Body, sees_whole_program: bool) -> Self {
        let (horizon, escape_horizon, dispatch, optimized, summary, escaping) = Default::default();
        Self {
            sym,
            built,
            level: u32::MAX,
            horizon,
            escape_horizon,
            sees_whole_program,
            dispatch,
            optimized,
            summary,
            escaping,
        }
    }

    fn latest(&self) -> &Body {
        self.optimized.get().unwrap_or(&self.built)
    }
}

impl<'a> Program<'a> {
    fn new(
        world: &'a World,
        named: &[Name],
        options: &'a Options,
        cache: Option<&'static Cache>,
    ) -> Result<Self, String> {
        let (mut settings, mut reporting) = (HashMap::default(), HashSet::default());
        for world::Package { info, options, .. } in world.packages() {
            let given = Settings::parse(&options.debug)?;
            if options.explain > 0 || options.log_dir.is_some() || options.print_assembly || given.asks_for_reports() {
                reporting.insert(info.path);
            }
            settings.extend((!options.debug.is_empty()).then_some((info.path, given)));
        }
        Ok(Self {
            world,
            options,
            cache,
            nodes: Vec::new(),
            by_sym: HashMap::default(),
            variables: HashMap::default(),
            reached: HashSet::default(),
            methods: closed::Liveness::default(),
            census: closed::Census::default(),
            flows: Vec::new(),
            likely: closed::Likely::default(),
            is_whole: false,
            given: Mutex::default(),
            levels: 0,
            settings,
            reporting,
            watched: options.ssa_func.as_ref().map(|name| inspect::find(world, name, named)),
            log: inspect::SharedLog::default(),
            survey: survey::Survey::default(),
        })
    }

    fn node(&self, sym: Sym) -> Option<&Node> {
        self.by_sym.get(&sym).map(|&index| &self.nodes[index])
    }

    /// Work that is put off must not see the functions that have been reached since.
    fn node_before(&self, horizon: usize, sym: Sym) -> Option<&Node> {
        self.nodes[..horizon].get(*self.by_sym.get(&sym)?)
    }

    /// Runs the first three steps on whatever the roots lead to that has not been through them.
    fn analyze(&mut self, roots: Vec<Sym>) {
        let first = self.nodes.len();
        meter::step("reaching", || reach::run(self, roots));
        let flows = std::mem::take(&mut self.flows);
        if first == 0 && self.is_whole && self.options.beast {
            self.likely = meter::step("following values", || closed::Likely::solve(self, &flows));
        }
        meter::step("optimizing", || inline::run(self, first));
        let horizon = self.nodes.len();
        self.nodes[first..].iter_mut().for_each(|node| node.escape_horizon = horizon);
        meter::step("placing objects", || escape::run(self, first));
    }
}
