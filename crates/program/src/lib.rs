//! Compiles a whole program.
//!
//! 1. [`reach`] builds every function that the roots lead to, and learns which methods can be called.
//! 2. [`inline`] optimizes them, callees first.
//! 3. [`escape`] decides which allocations outlive their frame, callees first.
//! 4. [`emit`] starts from the roots again, and makes the code and data that are still referred to.
//!
//! Each step works on many functions in parallel, and sees only what earlier steps or waves have finished, so the
//! output does not depend on timing. Each takes what it can from earlier links, through [`reuse`].

mod body;
mod callgraph;
mod emit;
mod escape;
mod inline;
mod methods;
mod passes;
mod reach;
mod remarks;
mod reuse;

use std::sync::OnceLock;

use base::{HashMap, HashSet};
use cache::Cache;
use ir::{Sym, Value};
use serde::Serialize;
use world::World;

use crate::body::Body;

/// Links share cached work only if these serialize alike.
#[derive(Serialize)]
pub struct Options {
    /// `GOAMD64`, from 1 to 4.
    pub amd64_level: u8,
    pub position_independent: bool,
    pub dwarf: bool,
    /// `GOSSAFUNC`
    #[serde(skip)]
    pub ssa_func: Option<String>,
}

pub struct Output {
    pub symbols: Vec<goobj::Symbol>,
    /// What `-m` and `-S` ask for.
    pub messages: String,
    pub ssa_html: Option<String>,
}

/// Makes everything that the roots and the packages' initialization need.
pub fn compile(
    world: &World,
    roots: &[Sym],
    options: &Options,
    cache: Option<&'static Cache>,
) -> Result<Output, String> {
    let mut program = Program {
        world,
        options,
        cache,
        nodes: Vec::new(),
        by_sym: HashMap::default(),
        variables: HashMap::default(),
        methods: methods::Liveness::default(),
        levels: 0,
        log: remarks::Log::default(),
    };
    emit::run(&mut program, roots)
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
    methods: methods::Liveness,
    /// How many waves of inlining have run.
    levels: u32,
    log: remarks::Log,
}

/// A function on its way through the steps.
struct Node {
    sym: Sym,
    /// As built and simplified.
    built: Body,
    /// The wave that inlines into it. Later waves see `optimized`.
    level: u32,
    /// How many nodes there were when it was optimized.
    horizon: usize,
    optimized: OnceLock<Body>,
    summary: OnceLock<escape::Summary>,
    /// The allocations that outlive its frame, unless the summary is from the cache.
    escaping: OnceLock<HashSet<Value>>,
}

impl Node {
    fn new(sym: Sym, built: Body) -> Self {
        let (optimized, summary, escaping) = Default::default();
        Self { sym, built, level: u32::MAX, horizon: 0, optimized, summary, escaping }
    }

    fn latest(&self) -> &Body {
        self.optimized.get().unwrap_or(&self.built)
    }
}

impl Program<'_> {
    fn node(&self, sym: Sym) -> Option<&Node> {
        self.by_sym.get(&sym).map(|&index| &self.nodes[index])
    }

    /// Work on `caller` that is put off must not see the functions that have been reached since.
    fn callee(&self, caller: &Node, sym: Sym) -> Option<&Node> {
        self.nodes[..caller.horizon].get(*self.by_sym.get(&sym)?)
    }

    /// Runs the first three steps on whatever the roots lead to that has not been through them.
    fn analyze(&mut self, roots: Vec<Sym>) {
        let first = self.nodes.len();
        reach::run(self, roots);
        inline::run(self, first);
        escape::run(self, first);
    }
}
