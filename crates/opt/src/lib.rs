//! The passes that look at one function, and the table that orders them.

mod alias;
mod assertions;
mod branchelim;
mod dead_stores;
mod deadcode;
mod driver;
mod fuse;
mod loads;
mod memcombine;
mod motion;
mod params;
mod prove;
mod rewrite;
mod sroa;
mod thread;
mod writebarrier;

use ir::{Function, Op, Sym, Ty};

pub use driver::*;

/// What a pass may know about the rest of the program.
pub trait Program: Sync {
    /// The constant at an offset in an itab or a type descriptor.
    fn read_metadata(&self, sym: Sym, offset: i64, ty: Ty) -> Option<Op>;
}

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
    LOADS "load elim" false |func, _| loads::run(func);
    PROVE "prove" false |func, _| prove::run(func);
    BRANCHELIM "branchelim" false |func, _| branchelim::run(func);
    MEMCOMBINE "memcombine" false |func, _| memcombine::run(func);
    DSE "dse" false |func, _| dead_stores::run(func);
    LICM "loop invariant" false |func, _| motion::hoist(func);
    TIGHTEN "tighten" false |func, _| motion::sink(func);
    WRITEBARRIER "writebarrier" true |func, _| writebarrier::run(func);
}

use Step::{Run, Then};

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
pub const OPTIMIZE: &[Step] =
    &[Then(LOADS, &[Run(PHIELIM), Run(OPT), Run(DEADCODE), Then(SROA, TIDY)]), Then(PROVE, TIDY), Then(THREAD, TIDY)];

/// Runs on a lowered function.
pub const FINISH: &[Step] = &[
    Run(PHIELIM),
    Then(LATE_OPT, &[Run(FUSE), Run(PHIELIM), Run(LATE_OPT)]),
    Run(DEADCODE),
    Run(FUSE),
    Then(THREAD, TIDY),
    Then(BRANCHELIM, &[Run(FUSE), Run(LATE_OPT), Run(DEADCODE)]),
    Then(MEMCOMBINE, &[Run(LATE_OPT), Run(DEADCODE)]),
    Then(DSE, &[Run(DEADCODE)]),
    Run(WRITEBARRIER),
    Run(TIGHTEN),
    Run(LICM),
];
