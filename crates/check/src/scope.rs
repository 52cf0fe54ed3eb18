//! Finds what a name refers to: in the enclosing blocks, the file, the package or the universe.

use base::{HashMap, Name, Pos};
use syntax::ast::{Expr, Ident};
use types::{Basic, Constant, Type};

use crate::checked::Link;
use crate::checker::{Check, Checker, Reported, Source, invalid};
use crate::{Builtin, EntityId, EntityKind};

/// The open blocks of a function or generic declaration.
#[derive(Clone, Default)]
pub(crate) struct Scopes {
    bindings: Vec<Binding>,
    /// The innermost binding of each name.
    visible: HashMap<Name, usize>,
    /// The first binding of the innermost block.
    block_start: usize,
}

#[derive(Clone, Copy)]
struct Binding {
    name: Name,
    entity: EntityId,
    hides: Option<usize>,
}

impl Scopes {
    fn lookup(&self, name: Name) -> Option<EntityId> {
        self.visible.get(&name).map(|&index| self.bindings[index].entity)
    }

    /// Starts a block, and returns where the enclosing one started.
    pub(crate) fn open_block(&mut self) -> usize {
        std::mem::replace(&mut self.block_start, self.bindings.len())
    }

    pub(crate) fn lookup_in_block(&self, name: Name) -> Option<EntityId> {
        self.visible.get(&name).filter(|&&index| index >= self.block_start).map(|&index| self.bindings[index].entity)
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn declare_universe(&mut self) {
        let mut declare = |name: &str, kind, ty, value: Option<Constant>| {
            let id = self.new_entity(name.into(), Pos::default(), kind, ty);
            self.detail_mut(id).value = value.map(|value| self.add_constant(value));
            // The members of package `unsafe` are kept here under qualified names, which no identifier can spell.
            self.universe.insert(name.into(), id);
        };
        let basics = Basic::ALL.iter().filter(|&&basic| basic != Basic::Invalid && !basic.is_untyped());
        let others = [
            ("byte", Basic::Uint8.ty()),
            ("rune", Basic::Int32.ty()),
            ("any", Type::any()),
            ("error", Type::error()),
            ("comparable", Type::comparable()),
        ];
        for (name, ty) in basics.map(|basic| (basic.name(), basic.ty())).chain(others) {
            declare(name, EntityKind::Type, ty, None);
        }
        declare("true", EntityKind::Const, Basic::UntypedBool.ty(), Some(Constant::Bool(true)));
        declare("false", EntityKind::Const, Basic::UntypedBool.ty(), Some(Constant::Bool(false)));
        declare("iota", EntityKind::Const, Basic::UntypedInt.ty(), None);
        declare("nil", EntityKind::Nil, Basic::UntypedNil.ty(), None);
        for &builtin in Builtin::ALL {
            declare(builtin.name(), EntityKind::Builtin(builtin), invalid(), None);
        }
    }

    pub(crate) fn is_predeclared(&self, id: EntityId) -> bool {
        id.index() < self.universe.len()
    }

    pub(crate) fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.env.scopes.open_block();
        let result = check(self);
        let scopes = &mut self.env.scopes;
        for binding in scopes.bindings.drain(scopes.block_start..).rev() {
            match binding.hides {
                Some(hidden) => scopes.visible.insert(binding.name, hidden),
                None => scopes.visible.remove(&binding.name),
            };
        }
        scopes.block_start = outer;
        result
    }

    /// Puts an entity in the innermost block.
    pub(crate) fn bind(&mut self, entity: EntityId) {
        let name = self.entity(entity).name;
        if name.is_blank() {
            return;
        }
        if let Some(other) = self.env.scopes.lookup_in_block(name) {
            self.detail_mut(entity).used = true;
            return self.report_redeclared(entity, other);
        }
        let scopes = &mut self.env.scopes;
        let hides = scopes.visible.insert(name, scopes.bindings.len());
        scopes.bindings.push(Binding { name, entity, hides });
    }

    pub(crate) fn find(&self, name: Name) -> Option<EntityId> {
        self.env.scopes.lookup(name).or_else(|| {
            let scopes = [&self.file_scopes[self.env.file], &self.package_scope, &self.universe];
            scopes.into_iter().find_map(|scope| scope.get(&name).copied())
        })
    }

    /// Finds a name, and records that the code uses it.
    pub(crate) fn use_name(&mut self, ident: Ident) -> Check<EntityId> {
        let Some(id) = self.find(ident.name) else {
            if ident.name.is_blank() {
                return fail!(self, ident, "cannot use _ as value or type");
            }
            // The name may be one that a broken dot import should have supplied.
            if self.imports.iter().any(|import| import.is_broken_dot_import(self.env.file)) {
                return Err(Reported);
            }
            return fail!(self, ident, "undefined: {}", ident.name);
        };
        self.node_mut(ident.id).link = Link::Uses(id);
        self.detail_mut(id).used = true;
        match self.detail(id).source {
            // A package's name is of use only before a selector.
            Source::Import(_) if matches!(self.entity(id).kind, EntityKind::Package) => {}
            Source::Import(index) => self.imports[index].used = true,
            Source::Const { .. } | Source::Var { .. } | Source::Func(_) => self.mention(id),
            Source::None if self.is_predeclared(id) && matches!(&*ident.name, "any" | "comparable") => {
                self.require_version(18, ident, format_args!("predeclared {}", ident.name));
            }
            Source::None if self.is_predeclared(id) => self.spellings.note_predeclared(ident),
            Source::None | Source::Type(_) => {}
        }
        Ok(id)
    }

    /// Notes, for the order of initialization, that the current declaration refers to another.
    pub(crate) fn mention(&mut self, id: EntityId) {
        if let Some(owner) = self.env.owner {
            self.detail_mut(owner).mentions.push(id);
        }
    }

    /// Resolves `operand.member` if `operand` names an imported package.
    pub(crate) fn qualified_name(&mut self, expr: &Expr, operand: &Expr, member: Ident) -> Option<Check<EntityId>> {
        let package = operand.as_ident()?;
        let id = self.find(package.name)?;
        let (EntityKind::Package, Source::Import(index)) = (self.entity(id).kind, self.detail(id).source) else {
            return None;
        };
        self.imports[index].used = true;
        self.visited[operand.id.index()] = true;
        self.node_mut(operand.id).link = Link::Uses(id);
        Some(self.imported_member(index, package, member).inspect(|&found| {
            self.node_mut(expr.id).link = Link::Uses(found);
            self.node_mut(member.id).link = Link::Uses(found);
        }))
    }
}
