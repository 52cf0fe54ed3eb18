//! Finds the line at which each variable's scope ends, for debuggers.

use base::Pos;
use tree::LocalId;

use crate::builder::Builder;

/// The variables of one function whose scopes have no known end yet.
#[derive(Default)]
pub(crate) struct Scopes {
    open: Vec<LocalId>,
    /// Their scopes end at the next statement.
    closed: Vec<LocalId>,
}

impl Scopes {
    pub(crate) fn declare(&mut self, local: LocalId) {
        self.open.push(local);
    }

    /// Gives what [`Scopes::close`] takes.
    pub(crate) fn open(&self) -> usize {
        self.open.len()
    }

    pub(crate) fn close(&mut self, scope: usize) {
        self.closed.extend(self.open.drain(scope..));
    }
}

impl Builder<'_> {
    /// Opens the scope of what the statement's header declares.
    pub(crate) fn begin_stmt(&mut self, pos: Pos) -> usize {
        let mut closed = std::mem::take(&mut self.frame().scopes.closed);
        let locals = &mut self.func().locals;
        // A loop's post statement is read after the body, but is written before it.
        if closed.last().is_some_and(|last| locals[last.0 as usize].pos < pos) {
            closed.drain(..).for_each(|id| locals[id.0 as usize].scope_end = Some(pos.line));
        }
        self.frame().scopes.closed = closed;
        self.frame().scopes.open()
    }
}
