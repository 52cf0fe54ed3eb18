//! Runs a list of steps on a function.

use ir::Function;

use crate::Step::{self, Run, Then};
use crate::{Pass, Program};

impl Pass {
    /// Returns whether other passes have new work.
    pub fn apply(&self, func: &mut Function, program: &dyn Program) -> bool {
        (self.run)(func, program)
    }
}

/// Offers each pass that is due to `apply`, which runs it or not and gives its answer.
pub fn schedule(steps: &[Step], func: &mut Function, apply: &mut impl FnMut(&'static Pass, &mut Function) -> bool) {
    for step in steps {
        let pass = match step {
            Run(pass) | Then(pass, _) => pass,
            Step::All(steps) => {
                schedule(steps, func, apply);
                continue;
            }
        };
        if (pass.required || !func.attrs.unoptimized)
            && apply(pass, func)
            && let Then(_, follow_up) = step
        {
            schedule(follow_up, func, apply);
        }
    }
}

/// For those who optimize a function by itself.
pub struct Context<'a> {
    pub program: &'a dyn Program,
    /// The names of the optional passes that are switched off.
    pub disabled: &'a [String],
    /// Sees the function after each pass.
    pub observer: &'a mut dyn FnMut(&'static str, &Function),
}

pub fn run(steps: &[Step], func: &mut Function, cx: &mut Context<'_>) {
    schedule(steps, func, &mut |pass, func| {
        if !pass.required && cx.disabled.iter().any(|name| name == pass.name) {
            return false;
        }
        let changed = pass.apply(func, cx.program);
        (cx.observer)(pass.name, func);
        changed
    });
}
