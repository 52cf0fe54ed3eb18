//! The rules about labels and the statements that jump to them.

use std::collections::hash_map::Entry;

use base::{Diagnostic, HashMap, Name, Pos};

use crate::ast::{Block, Decl, Ident, Stmt, StmtKind};

/// A list of statements, known by its address.
type BlockKey = *const Stmt;

#[derive(Clone, Copy)]
struct Label<'a> {
    pos: Pos,
    /// The statement that it labels.
    target: &'a Stmt,
    block: BlockKey,
    /// The index and line of the last variable declaration before it in its block.
    last_variable: Option<(usize, u32)>,
    /// Whether the walk is inside `target`.
    is_open: bool,
    is_used: bool,
}

#[derive(Default)]
struct Labels<'a> {
    by_name: HashMap<Name, Label<'a>>,
    /// For each block around the walk, the index of the statement that holds it.
    open_blocks: HashMap<BlockKey, usize>,
    errors: Vec<Diagnostic>,
}

/// The errors in a function's body, sorted by position.
pub(crate) fn check(body: &Block) -> Vec<Diagnostic> {
    let mut labels = Labels::default();
    labels.collect(&body.stmts);
    labels.check_jumps(&body.stmts);
    let unused = labels.by_name.iter().filter(|(_, label)| !label.is_used);
    let mut errors = labels.errors;
    errors.extend(
        unused
            .map(|(name, label)| Diagnostic { pos: label.pos, message: format!("label {name} defined and not used") }),
    );
    errors.sort_by_key(|error| (error.pos, error.message.clone()));
    errors
}

impl<'a> Labels<'a> {
    fn report(&mut self, ident: Ident, message: String) {
        self.errors.push(Diagnostic { pos: ident.pos, message });
    }

    fn collect(&mut self, stmts: &'a [Stmt]) {
        let (block, mut last_variable) = (stmts.as_ptr(), None);
        for (index, stmt) in stmts.iter().enumerate() {
            for (ident, target) in stmt.labels().filter(|(ident, _)| !ident.name.is_blank()) {
                let label = Label { pos: ident.pos, target, block, last_variable, is_open: false, is_used: false };
                match self.by_name.entry(ident.name) {
                    Entry::Vacant(place) => _ = place.insert(label),
                    Entry::Occupied(_) => self.report(ident, format!("label {} already defined", ident.name)),
                }
            }
            let stmt = stmt.unlabeled();
            if matches!(&stmt.kind, StmtKind::Define(..))
                || matches!(&stmt.kind, StmtKind::Decl(Decl::Var(specs)) if !specs.is_empty())
            {
                last_variable = Some((index, stmt.pos.line));
            }
            stmt.for_each_block(|inner| self.collect(inner));
        }
    }

    fn check_jumps(&mut self, stmts: &'a [Stmt]) {
        for (index, stmt) in stmts.iter().enumerate() {
            self.open_blocks.insert(stmts.as_ptr(), index);
            self.set_open(stmt, true);
            match stmt.unlabeled().kind {
                StmtKind::Goto(ident) => self.check_goto(ident),
                StmtKind::Break(Some(ident)) => self.check_loop_jump("break", ident),
                StmtKind::Continue(Some(ident)) => self.check_loop_jump("continue", ident),
                _ => stmt.unlabeled().for_each_block(|inner| self.check_jumps(inner)),
            }
            self.set_open(stmt, false);
        }
        self.open_blocks.remove(&stmts.as_ptr());
    }

    fn set_open(&mut self, stmt: &Stmt, is_open: bool) {
        for (ident, _) in stmt.labels() {
            self.by_name.entry(ident.name).and_modify(|label| label.is_open = is_open);
        }
    }

    fn use_label(&mut self, ident: Ident) -> Option<Label<'a>> {
        let Some(label) = self.by_name.get_mut(&ident.name) else {
            self.report(ident, format!("label {} not defined", ident.name));
            return None;
        };
        label.is_used = true;
        Some(*label)
    }

    fn check_goto(&mut self, ident: Ident) {
        let Some(label) = self.use_label(ident) else { return };
        match (self.open_blocks.get(&label.block), label.last_variable) {
            (None, _) => self.report(ident, format!("goto {} jumps into block", ident.name)),
            (Some(&from), Some((variable, line))) if from < variable => {
                self.report(ident, format!("goto {} jumps over variable declaration at line {line}", ident.name));
            }
            _ => {}
        }
    }

    fn check_loop_jump(&mut self, keyword: &str, ident: Ident) {
        let Some(label) = self.use_label(ident) else { return };
        let fits = match label.target.kind {
            StmtKind::For(_) | StmtKind::Range(_) => true,
            StmtKind::Switch(_) | StmtKind::TypeSwitch(_) | StmtKind::Select(_) => keyword == "break",
            _ => false,
        };
        if !fits || !label.is_open {
            self.report(ident, format!("invalid {keyword} label {}", ident.name));
        }
    }
}
