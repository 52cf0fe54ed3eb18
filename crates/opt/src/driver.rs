//! Runs a list of steps on a function.

use ir::Function;

use crate::Program;
use crate::Step::{self, Run, Then};

pub struct Context<'a> {
    pub program: &'a dyn Program,
    /// The names of the optional passes that are switched off.
    pub disabled: &'a [String],
    /// Sees the function after each pass.
    pub observer: &'a mut dyn FnMut(&'static str, &Function),
}

pub fn run(steps: &[Step], func: &mut Function, cx: &mut Context<'_>) {
    for step in steps {
        let (Run(pass) | Then(pass, _)) = step;
        if !pass.required && (func.attrs.unoptimized || cx.disabled.iter().any(|name| name == pass.name)) {
            continue;
        }
        let changed = (pass.run)(func, cx.program);
        (cx.observer)(pass.name, func);
        if let Then(_, follow_up) = step
            && changed
        {
            run(follow_up, func, cx);
        }
    }
}
