//! The passes that look at one function, and the table that orders them.

mod addresses;
mod alias;
mod assertions;
mod branchelim;
mod dead_stores;
mod deadcode;
mod defers;
mod driver;
mod elide;
mod fuse;
mod groups;
mod loads;
mod loops;
mod memcombine;
mod motion;
mod nilcheck;
mod params;
mod prove;
mod range_test;
mod rewrite;
mod sccp;
mod sink;
mod sroa;
mod thread;
mod writebarrier;

use ir::{Function, Op, Promise, Sym, Ty, VectorOp};

pub use alias::only_reads;
pub use defers::cannot_panic;
pub use driver::*;
pub use loops::calls::is_pure;
pub use loops::obstacles::loop_obstacles;
pub use prove::{calls_in_bounds, missing_facts};
pub use sink::watched_objects;

/// What a pass may know about the rest of the program.
pub trait Program {
    /// The constant at an offset in an itab or a type descriptor.
    fn read_metadata(&self, _: Sym, _offset: i64, _: Ty) -> Option<Op> {
        None
    }

    fn summary(&self, _callee: Sym) -> Summary {
        Summary::default()
    }

    /// Whether a fault at any address can be a panic, as `debug.SetPanicOnFault` makes it.
    fn recovers_from_faults(&self) -> bool {
        true
    }

    /// The widest first.
    fn vector_sets(&self) -> Vec<VectorSet> {
        Vec::new()
    }
}

/// What a caller may rely on.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    /// See [`only_reads`].
    pub only_reads: bool,
    pub cannot_panic: bool,
    /// See [`is_pure`].
    pub is_pure: bool,
    pub promise: Promise,
}

/// The vector operations of one size.
#[derive(Clone, Copy)]
pub struct VectorSet {
    pub ty: Ty,
    /// The processor has them if the byte at this offset in a variable is set. None if it always has.
    pub flag: Option<(Sym, i32)>,
    /// In instructions, for a type of lane. None for an operation that is missing.
    pub cost: fn(VectorOp, Ty) -> Option<usize>,
}

/// A program of which nothing is known.
pub struct Alone;

impl Program for Alone {}

pub struct Pass {
    pub name: &'static str,
    /// It runs under `-N` too.
    pub required: bool,
    /// Returns whether it has changed the function in a way that gives other passes new work.
    run: fn(&mut Function, &dyn Program) -> bool,
}

pub enum Step {
    Run(&'static Pass),
    /// Runs the steps only if the pass reports a change.
    Then(&'static Pass, &'static [Step]),
    All(&'static [Step]),
}

macro_rules! passes {
    ($($id:ident $name:literal $required:literal $run:expr;)*) => {
        $(const $id: &Pass = &Pass { name: $name, required: $required, run: $run };)*
        pub const PASSES: &[&Pass] = &[$($id),*];
    };
}

passes! {
    PHIELIM "phielim" true |func, _| params::remove_redundant(func);
    OPT "opt" false |func, program| rewrite::run(func, program, rewrite::Phase::Early);
    LATE_OPT "late opt" false |func, program| rewrite::run(func, program, rewrite::Phase::Late);
    DEADCODE "deadcode" true |func, _| deadcode::run(func);
    FUSE "fuse" false |func, _| fuse::run(func);
    THREAD "jump threading" false |func, _| thread::run(func);
    ASSERTIONS "known assertions" false |func, _| assertions::run(func);
    SROA "sroa" false |func, _| sroa::run(func);
    ELIDE "copy elision" false |func, _| elide::run(func);
    CSE "generic cse" false loads::run;
    SCCP "sccp" false |func, _| sccp::run(func);
    UNROLL_FULLY "unroll constant" false |func, _| loops::unroll::fully(func);
    PROVE "prove" false prove::run;
    NILCHECKELIM "nilcheckelim" false |func, _| nilcheck::run(func);
    DEFERS "defer elim" false defers::run;
    SINK "sink allocations" false |func, _| sink::run(func);
    ADDRESSES "direct addresses" false |func, _| addresses::run(func);
    RANGE_TEST "range test" false |func, _| range_test::run(func);
    HOIST_CALLS "hoist calls" false loops::calls::hoist;
    UNSWITCH "unswitch" false |func, _| loops::unswitch::run(func);
    VERSION "loop versioning" false |func, _| loops::version::run(func);
    VECTORIZE "vectorize" false loops::vectorize::run;
    STRENGTH "strength reduction" false |func, _| loops::strength::run(func);
    UNROLL "unroll" false |func, _| loops::unroll::partly(func);
    GROUPS "vectorize groups" false groups::run;
    BRANCHELIM "branchelim" false |func, _| branchelim::run(func);
    MEMCOMBINE "memcombine" false |func, _| memcombine::run(func);
    DSE "dse" false |func, _| dead_stores::run(func);
    LICM "loop invariant" false |func, _| motion::hoist(func);
    TIGHTEN "tighten" false |func, _| motion::sink(func);
    WRITEBARRIER "writebarrier" true |func, _| writebarrier::run(func);
}

use Step::{All, Run, Then};

/// What follows a pass that has changed values or branches.
const TIDY: &[Step] = &[Run(PHIELIM), Then(OPT, &[Run(FUSE), Run(PHIELIM), Run(OPT)]), Run(DEADCODE), Run(FUSE)];

/// Runs on a function as it is built, and after each round of inlining: it finds the targets of calls.
pub const SIMPLIFY: &[Step] = &[
    Run(FUSE),
    Run(PHIELIM),
    Then(OPT, &[Run(FUSE), Run(PHIELIM), Run(OPT)]),
    Run(DEADCODE),
    Then(SROA, &[Run(PHIELIM), Run(OPT), Run(DEADCODE), Then(SROA, TIDY)]),
    Then(ASSERTIONS, TIDY),
    Run(FUSE),
    Then(THREAD, TIDY),
];

/// Runs once inlining into a function is done, before escape analysis and before it is inlined in its turn.
pub const OPTIMIZE: &[Step] = &[
    Then(UNROLL_FULLY, &[All(TIDY), Then(UNROLL_FULLY, TIDY), Then(SROA, TIDY)]),
    Then(CSE, &[All(TIDY), Then(SROA, TIDY)]),
    Then(HOIST_CALLS, TIDY),
    Then(SCCP, TIDY),
    Run(NILCHECKELIM),
    Then(PROVE, TIDY),
    Then(THREAD, TIDY),
    Then(DEFERS, &[All(TIDY), Then(SROA, TIDY)]),
    Then(ELIDE, &[Run(DEADCODE)]),
    Run(SINK),
];

const LATE_TIDY: &[Step] =
    &[Run(PHIELIM), Then(LATE_OPT, &[Run(FUSE), Run(PHIELIM), Run(LATE_OPT)]), Run(DEADCODE), Run(FUSE)];
const CONVERT_BRANCHES: &[Step] = &[Run(FUSE), Run(LATE_OPT), Run(DEADCODE)];

/// Runs on a lowered function. After `vectorize`, a pass must take an operation on vectors to touch any memory.
pub const FINISH: &[Step] = &[
    All(LATE_TIDY),
    Then(ADDRESSES, &[Run(LATE_OPT), Run(CSE), Run(NILCHECKELIM), All(LATE_TIDY)]),
    Then(THREAD, LATE_TIDY),
    Then(UNSWITCH, &[All(LATE_TIDY), Then(UNSWITCH, LATE_TIDY)]),
    Then(RANGE_TEST, CONVERT_BRANCHES),
    Then(BRANCHELIM, &[All(CONVERT_BRANCHES), Then(BRANCHELIM, CONVERT_BRANCHES)]),
    Then(VERSION, &[All(LATE_TIDY), Then(BRANCHELIM, CONVERT_BRANCHES)]),
    Then(MEMCOMBINE, &[Run(LATE_OPT), Run(DEADCODE)]),
    Then(DSE, &[Run(DEADCODE)]),
    Run(WRITEBARRIER),
    Then(VECTORIZE, LATE_TIDY),
    Then(STRENGTH, LATE_TIDY),
    Then(UNROLL, LATE_TIDY),
    Then(GROUPS, &[Run(DEADCODE)]),
    Run(TIGHTEN),
    Run(LICM),
];
