//! Keeps a function that is built under `-N` within a debugger's reach: its statements are marked, and its named
//! variables live in memory.

use base::Name;
use ir::{NamedVariable, Op, Role, Value, Values};
use tree::{FuncKind, LocalId};

use crate::Builder;

impl Builder<'_> {
    pub(crate) fn name_variables(&mut self, source: &tree::Func) {
        // A nosplit frame has no room to spare, and C dictates the layout of the other.
        let is_constrained = source.pragmas.nosplit || source.pragmas.cgo_unsafe_args;
        if !self.c.func.attrs.unoptimized || is_constrained || source.kind == FuncKind::Wrapper {
            return;
        }
        let params = source.params.iter().enumerate().map(|(i, &id)| (id, Role::Parameter(i), format!("~p{i}")));
        let results = source.results.iter().enumerate().map(|(i, &id)| (id, Role::Result, format!("~r{i}")));
        let captures = source.captures.iter().map(|&id| (id, Role::Captured, String::new()));
        let locals = (0..source.locals.len() as u32).map(|id| (LocalId(id), Role::Local, String::new()));
        for (id, role, stand_in) in params.chain(results).chain(captures).chain(locals) {
            let local = &source.locals[id.0 as usize];
            let name = if local.name.is_empty() || local.name.is_blank() { Name::from(stand_in) } else { local.name };
            if name.is_empty() || self.named.contains_key(&id) {
                continue;
            }
            let lines = match role {
                Role::Local => local.pos.line..local.scope_end.unwrap_or(u32::MAX),
                _ => source.pos.line..u32::MAX,
            };
            let ty = self.local_type(id);
            self.named.insert(id, self.c.func.named.len());
            self.c.func.named.push(NamedVariable { name, ty, role, lines, addresses: Values::new(), indirect: false });
        }
    }

    pub(crate) fn is_named(&self, id: LocalId) -> bool {
        self.named.contains_key(&id)
    }

    pub(crate) fn note_address(&mut self, id: LocalId, address: Value) {
        if let Some(&index) = self.named.get(&id) {
            self.c.func.named[index].addresses.push(address);
            // It must exist even if nothing reads it.
            self.c.effect(Op::KeepAlive, &[address]);
        }
    }

    /// Gives debuggers a place to stop, at the current position.
    pub(crate) fn mark_statement(&mut self) {
        if self.c.func.attrs.unoptimized {
            self.c.effect(Op::Statement, &[]);
        }
    }
}
