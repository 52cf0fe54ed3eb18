//! Skips the work that an earlier link has done.
//!
//! A step must be a pure function of the options, its key, and what its result records of the questions that it asked.
//! A symbol or type in either stands for all that it is declared in terms of. A new fact about the whole program goes
//! into the key if the step is given it, and into the result, for `is_current` to check, if the step asks for it.

use base::Stamp;
use ir::Sym;
use serde::{Deserialize, Serialize};

use crate::Program;

#[derive(Clone, Copy, Serialize)]
pub(crate) enum Step {
    Build,
    Optimize,
    Escape,
    Emit,
}

impl Program<'_> {
    /// The result of a step on some functions, and its version, which stands for the key and the result in later keys.
    pub(crate) fn reuse<K: Serialize, T: Serialize + Deserialize<'static>>(
        &self,
        step: Step,
        funcs: impl IntoIterator<Item = Sym>,
        key: impl FnOnce() -> K,
        is_current: impl Fn(&T) -> bool,
        work: impl FnOnce() -> T,
    ) -> (T, Stamp) {
        let Some(cache) = self.cache else { return (work(), Stamp::default()) };
        let key = cache.key(&(step, key()));
        let known = if funcs.into_iter().any(|sym| self.is_reported(sym)) { None } else { cache.find(key, is_current) };
        known.unwrap_or_else(|| {
            let result = work();
            let version = cache.insert(key, &result);
            (result, version)
        })
    }
}
