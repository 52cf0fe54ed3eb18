//! Declarations: collecting those of the package, and resolving each when it is first needed.

mod collect;
mod directives;
mod func;
mod import;
mod init_order;
mod privileges;
mod type_decl;
mod value;

pub(crate) use import::Imported;

use crate::EntityId;
use crate::checker::{Check, Checker, Env, Progress, Reported, Source, invalid};

/// A declaration is resolved in the middle of the expression that first needs it, so their depths add up on the stack.
const MAX_DEPENDENCY_DEPTH: usize = 2 * syntax::MAX_DEPTH as usize;

impl<'a> Checker<'a> {
    pub(crate) fn resolve_package(&mut self) {
        let declared = self.declared.clone();
        for &id in &declared {
            self.resolve(id);
        }
        for &id in &declared {
            self.resolve_constraints(id);
            if let Some(decl) = self.entity(id).ty.decl() {
                self.resolve_methods(decl);
            }
        }
        self.package_resolved = true;
        self.run_postponed();
    }

    /// Resolves a package-level declaration, unless that has begun already.
    pub(crate) fn resolve(&mut self, id: EntityId) {
        if self.detail(id).progress != Progress::Waiting {
            return;
        }
        if self.depth + self.resolving.len() > MAX_DEPENDENCY_DEPTH {
            self.detail_mut(id).progress = Progress::Done;
            let (pos, limit) = (self.entity(id).pos, MAX_DEPENDENCY_DEPTH);
            return report!(self, pos, "declarations depend on later ones too deeply: the limit is {limit} levels");
        }
        self.at_package_level(id, |checker| {
            checker.while_resolving(id, |checker| match checker.detail(id).source {
                Source::Const { spec, index, iota } => checker.resolve_const(id, spec, index, iota),
                Source::Var { spec, index } => checker.resolve_global(id, spec, index),
                Source::Type(spec) => checker.resolve_type(id, spec),
                Source::Func(decl) => checker.resolve_func(id, decl),
                Source::None | Source::Import(_) => {}
            });
        });
    }

    /// Sets aside the code being checked, to check a part of the package-level declaration `owner`.
    fn at_package_level(&mut self, owner: EntityId, check: impl FnOnce(&mut Self)) {
        let env = Env { file: self.detail(owner).file, owner: Some(owner), ..Env::default() };
        let outer = (std::mem::replace(&mut self.env, env), self.effects, self.error_pos.take());
        check(self);
        (self.env, self.effects, self.error_pos) = outer;
    }

    fn while_resolving(&mut self, id: EntityId, resolve: impl FnOnce(&mut Self)) {
        self.detail_mut(id).progress = Progress::Resolving;
        self.resolving.push(id);
        resolve(self);
        self.resolving.pop();
        self.detail_mut(id).progress = Progress::Done;
    }

    /// Makes sure that an entity has its type. A defined type has one before it is resolved.
    pub(crate) fn require_type_of(&mut self, id: EntityId) -> Check<()> {
        let detail = self.detail(id);
        match detail.progress {
            Progress::Done => {}
            _ if matches!(detail.source, Source::Type(spec) if !spec.is_alias) => {}
            Progress::Waiting => self.resolve(id),
            Progress::Resolving if self.entity(id).ty == invalid() => return self.cycle_back_to(id),
            Progress::Resolving => {}
        }
        Ok(())
    }

    /// Reports that resolving `id` needs its own result.
    pub(crate) fn cycle_back_to<T>(&mut self, id: EntityId) -> Check<T> {
        let start = self.resolving.iter().rposition(|&entity| entity == id);
        self.report_cycle(start.map_or(vec![id], |start| self.resolving[start..].to_vec()))
    }

    /// Reports declarations that each refer to the next, starting from the first in the source that is no alias.
    pub(crate) fn report_cycle<T>(&mut self, mut cycle: Vec<EntityId>) -> Check<T> {
        if cycle.iter().all(|id| self.in_reported_cycle.contains(id)) {
            return Err(Reported);
        }
        self.in_reported_cycle.extend(&cycle);
        let is_alias = |id| matches!(self.detail(id).source, Source::Type(spec) if spec.is_alias);
        let first = (0..cycle.len()).min_by_key(|&index| (is_alias(cycle[index]), cycle[index])).unwrap_or(0);
        cycle.rotate_left(first);
        self.report_cycle_from_first(&cycle);
        Err(Reported)
    }

    fn report_cycle_from_first(&mut self, cycle: &[EntityId]) {
        let names: Vec<_> = cycle.iter().map(|&id| self.entity(id).name).collect();
        let is_type = |&id: &EntityId| matches!(self.detail(id).source, Source::Type(_));
        let title = match cycle.iter().any(is_type) {
            false => "initialization cycle".into(),
            true if is_type(&cycle[0]) => "invalid recursive type".into(),
            true => format!("invalid cycle in declaration of {}", names[0]),
        };
        let pos = self.entity(cycle[0]).pos;
        if let [name] = names[..] {
            return report!(self, pos, "{title}: {name} refers to itself");
        }
        let step = |index: usize| format!("\n\t{} refers to {}", names[index], names[(index + 1) % names.len()]);
        let subject = if is_type(&cycle[0]) { format!(" {}", names[0]) } else { String::new() };
        report!(self, pos, "{title}{subject}{}", (0..names.len()).map(step).collect::<String>());
    }
}
