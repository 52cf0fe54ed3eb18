//! Labels and the statements that jump to them.

use base::{HashMap, Name};
use syntax::ast::{Block, Decl, Ident, Stmt, StmtKind};

use super::switch::unlabeled;
use crate::checked::Link;
use crate::checker::{Checker, invalid};
use crate::{EntityId, EntityKind};

/// A list of statements, known by its address.
type BlockKey = *const Stmt;

struct Label<'a> {
    entity: EntityId,
    /// The statement that it labels.
    target: &'a Stmt,
    block: BlockKey,
    /// The index and line of the last variable declaration before it in its block.
    last_variable: Option<(usize, u32)>,
    /// Whether the walk is inside `target`.
    is_open: bool,
}

#[derive(Default)]
struct Labels<'a> {
    by_name: HashMap<Name, Label<'a>>,
    /// For each block around the walk, the index of the statement that holds it.
    open_blocks: HashMap<BlockKey, usize>,
}

/// Visits the statement lists directly inside a statement, leaving out function literals.
pub(super) fn for_each_block<'a>(stmt: &'a Stmt, mut visit: impl FnMut(&'a [Stmt])) {
    match &stmt.kind {
        StmtKind::Block(block) => visit(&block.stmts),
        StmtKind::If(stmt) => {
            visit(&stmt.then.stmts);
            visit(stmt.otherwise.as_slice());
        }
        StmtKind::For(stmt) => visit(&stmt.body.stmts),
        StmtKind::Range(stmt) => visit(&stmt.body.stmts),
        StmtKind::Switch(switch) => switch.clauses.iter().for_each(|clause| visit(&clause.body)),
        StmtKind::TypeSwitch(switch) => switch.clauses.iter().for_each(|clause| visit(&clause.body)),
        StmtKind::Select(select) => select.clauses.iter().for_each(|clause| visit(&clause.body)),
        _ => {}
    }
}

impl<'a> Checker<'a> {
    pub(super) fn check_labels(&mut self, body: &'a Block) {
        let (mut labels, first) = (Labels::default(), self.details.len());
        self.collect_labels(&body.stmts, &mut labels);
        self.check_jumps(&body.stmts, &mut labels);
        for index in first..self.details.len() {
            let label = self.tables.entities[index];
            if !self.details[index].used && !label.name.is_blank() {
                report!(self, label.pos, "label {} defined and not used", label.name);
            }
        }
    }

    fn collect_labels(&mut self, stmts: &'a [Stmt], labels: &mut Labels<'a>) {
        let mut last_variable = None;
        for (index, mut stmt) in stmts.iter().enumerate() {
            while let StmtKind::Labeled(ident, target) = &stmt.kind {
                if labels.by_name.contains_key(&ident.name) && !ident.name.is_blank() {
                    report!(self, ident, "label {} already defined", ident.name);
                } else {
                    let entity = self.define(*ident, EntityKind::Label, invalid());
                    let label = Label { entity, target, block: stmts.as_ptr(), last_variable, is_open: false };
                    labels.by_name.insert(ident.name, label);
                }
                stmt = target;
            }
            if matches!(&stmt.kind, StmtKind::Define(..))
                || matches!(&stmt.kind, StmtKind::Decl(Decl::Var(specs)) if !specs.is_empty())
            {
                last_variable = Some((index, stmt.pos.line));
            }
            for_each_block(stmt, |inner| self.collect_labels(inner, labels));
        }
    }

    fn check_jumps(&mut self, stmts: &'a [Stmt], labels: &mut Labels<'a>) {
        for (index, stmt) in stmts.iter().enumerate() {
            labels.open_blocks.insert(stmts.as_ptr(), index);
            labels.set_open(stmt, true);
            match unlabeled(stmt).kind {
                StmtKind::Goto(ident) => self.check_goto(ident, labels),
                StmtKind::Break(Some(ident)) => self.check_loop_jump("break", ident, labels),
                StmtKind::Continue(Some(ident)) => self.check_loop_jump("continue", ident, labels),
                _ => for_each_block(unlabeled(stmt), |inner| self.check_jumps(inner, labels)),
            }
            labels.set_open(stmt, false);
        }
        labels.open_blocks.remove(&stmts.as_ptr());
    }

    fn use_label<'l>(&mut self, ident: Ident, labels: &'l Labels<'a>) -> Option<&'l Label<'a>> {
        let Some(label) = labels.by_name.get(&ident.name).filter(|_| !ident.name.is_blank()) else {
            report!(self, ident, "label {} not defined", ident.name);
            return None;
        };
        self.detail_mut(label.entity).used = true;
        self.node_mut(ident.id).link = Link::Uses(label.entity);
        Some(label)
    }

    fn check_goto(&mut self, ident: Ident, labels: &Labels<'a>) {
        let Some(label) = self.use_label(ident, labels) else { return };
        match (labels.open_blocks.get(&label.block), label.last_variable) {
            (None, _) => report!(self, ident, "goto {} jumps into block", ident.name),
            (Some(&from), Some((variable, line))) if from < variable => {
                report!(self, ident, "goto {} jumps over variable declaration at line {line}", ident.name);
            }
            _ => {}
        }
    }

    fn check_loop_jump(&mut self, keyword: &str, ident: Ident, labels: &Labels<'a>) {
        let Some(label) = self.use_label(ident, labels) else { return };
        let fits = match label.target.kind {
            StmtKind::For(_) | StmtKind::Range(_) => true,
            StmtKind::Switch(_) | StmtKind::TypeSwitch(_) | StmtKind::Select(_) => keyword == "break",
            _ => false,
        };
        if !fits || !label.is_open {
            report!(self, ident, "invalid {keyword} label {}", ident.name);
        }
    }
}

impl Labels<'_> {
    fn set_open(&mut self, mut stmt: &Stmt, is_open: bool) {
        while let StmtKind::Labeled(ident, inner) = &stmt.kind {
            self.by_name.entry(ident.name).and_modify(|label| label.is_open = is_open);
            stmt = inner;
        }
    }
}
