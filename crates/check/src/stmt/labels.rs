//! Links jumps to their labels. The parser has checked that they may go there.

use base::{HashMap, Name};
use syntax::ast::Ident;

use crate::checked::Link;
use crate::checker::{Checker, invalid};
use crate::{EntityId, EntityKind};

/// The labels of one function, and the names in its jumps.
#[derive(Clone, Default)]
pub(super) struct Labels {
    defined: HashMap<Name, EntityId>,
    pub(super) uses: Vec<Ident>,
}

impl Checker<'_> {
    pub(super) fn define_label(&mut self, label: Ident) {
        let id = self.define(label, EntityKind::Label, invalid());
        self.env.func.labels.defined.insert(label.name, id);
    }

    pub(super) fn link_jumps(&mut self, labels: &Labels) {
        for ident in &labels.uses {
            if let Some(&id) = labels.defined.get(&ident.name) {
                self.node_mut(ident.id).link = Link::Uses(id);
            }
        }
    }
}
