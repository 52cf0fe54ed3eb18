//! Remembers what each thread is working on, so that an internal error can say.

use std::cell::Cell;

use base::Name;
use ir::Sym;

thread_local! {
    static CURRENT: Cell<Option<(Sym, &'static str)>> = const { Cell::new(None) };
}

/// The function and the pass that this thread is in.
pub fn current_work() -> Option<(Name, &'static str)> {
    CURRENT.get().map(|(sym, pass)| (sym.origin().name(), pass))
}

pub(crate) fn working_on<T>(sym: Sym, pass: &'static str, work: impl FnOnce() -> T) -> T {
    let outer = CURRENT.replace(Some((sym, pass)));
    let result = crate::meter::pass(pass, work);
    CURRENT.set(outer);
    result
}

/// Inside [`working_on`], says that the next pass has begun.
pub(crate) fn move_on(sym: Sym, pass: &'static str) {
    CURRENT.set(Some((sym, pass)));
}
