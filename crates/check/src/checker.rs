//! The checker's state, and how it reports errors and postpones work.

use base::{Diagnostic, HashMap, HashSet, Name, Pos};
use syntax::GoVersion;
use syntax::ast::{Block, Expr, FuncDecl, FuncType, Ident, NodeId, TypeSpec, ValueSpec};
use types::{Basic, Constant, Lookup, Object, ObjectKind, Pkg, Type, TypeDecl, TypeParam};

use crate::checked::{Link, Node, Tables};
use crate::decl::Imported;
use crate::generic::{GenericFunc, ParamFlow};
use crate::scope::Scopes;
use crate::spelling::Spellings;
use crate::stmt::FuncContext;
use crate::typing::Containment;
use crate::{Checked, Config, ConstantId, Entity, EntityId, EntityKind, Initializer, Mode};

/// An error has been reported, here or at something this depends on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported;

pub(crate) type Check<T> = Result<T, Reported>;

/// Something an error can point at.
pub(crate) trait Located {
    fn location(&self) -> Pos;
}

impl Located for Pos {
    fn location(&self) -> Pos {
        *self
    }
}

impl Located for Ident {
    fn location(&self) -> Pos {
        self.pos
    }
}

impl Located for Expr {
    fn location(&self) -> Pos {
        self.start_pos()
    }
}

impl<T: Located> Located for &T {
    fn location(&self) -> Pos {
        T::location(self)
    }
}

/// What the checker knows of an entity beyond its [`Entity`].
pub(crate) struct Detail<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) progress: Progress,
    /// An index into the package's files.
    pub(crate) file: usize,
    pub(crate) used: bool,
    pub(crate) value: Option<ConstantId>,
    /// The type parameters of a generic function or type.
    pub(crate) params: &'static [TypeParam],
    /// The package-level constants, variables, functions and methods that the declaration mentions.
    pub(crate) mentions: Vec<EntityId>,
}

/// The declaration of an entity that is resolved on demand.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    None,
    /// `spec` holds the type and values, which may be those of an earlier line.
    Const {
        spec: &'a ValueSpec,
        index: usize,
        iota: usize,
    },
    Var {
        spec: &'a ValueSpec,
        index: usize,
    },
    Type(&'a TypeSpec),
    Func(&'a FuncDecl),
    /// An index into [`Checker::imports`], for the package's name or for what a dot import brings in.
    Import(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    Waiting,
    Resolving,
    Done,
}

/// Where the code being checked stands.
#[derive(Clone, Default)]
pub(crate) struct Env {
    pub(crate) file: usize,
    /// The package-level declaration around the code.
    pub(crate) owner: Option<EntityId>,
    pub(crate) scopes: Scopes,
    /// The type parameters of the enclosing function and its receiver.
    pub(crate) type_params: Vec<TypeParam>,
    pub(crate) iota: Option<usize>,
    pub(crate) func: FuncContext,
}

/// A function body that waits until every package-level declaration is resolved.
pub(crate) struct Body<'a> {
    pub(crate) env: Env,
    pub(crate) receiver: Option<(Ident, Type)>,
    pub(crate) syntax: &'a FuncType,
    pub(crate) ty: Type,
    pub(crate) block: &'a Block,
}

type Postponed<'a> = Box<dyn FnOnce(&mut Checker<'a>) + 'a>;

#[derive(Default)]
pub(crate) struct Checker<'a> {
    pub(crate) files: &'a [syntax::ast::File],
    file_table: &'a [syntax::FileName],
    pub(crate) pkg: Pkg,
    pub(crate) file_versions: Vec<GoVersion>,
    pub(crate) tables: Tables,
    /// Per node: whether it has been evaluated.
    pub(crate) visited: Vec<bool>,
    /// Parallel to [`Tables::entities`].
    pub(crate) details: Vec<Detail<'a>>,
    errors: Vec<Diagnostic>,
    /// Types too large to exist. These are reported only if nothing else is, since they are rarely the cause.
    pub(crate) oversized: Vec<Diagnostic>,
    /// The declarations that an error about a cycle has named.
    pub(crate) in_reported_cycle: HashSet<EntityId>,
    /// While set, errors go here and not where they are found.
    pub(crate) error_pos: Option<Pos>,
    pub(crate) env: Env,

    pub(crate) universe: HashMap<Name, EntityId>,
    pub(crate) package_scope: HashMap<Name, EntityId>,
    pub(crate) file_scopes: Vec<HashMap<Name, EntityId>>,
    /// Every package-level declaration in source order, methods and blank names too.
    pub(crate) declared: Vec<EntityId>,
    pub(crate) imports: Vec<Imported<'a>>,
    /// By package path and name.
    pub(crate) foreign_entities: HashMap<(Name, Name), EntityId>,

    /// The declarations being resolved, outermost first.
    pub(crate) resolving: Vec<EntityId>,
    /// How many expressions are being evaluated, in all of those declarations.
    pub(crate) depth: usize,
    /// Every package-level declaration is resolved.
    pub(crate) package_resolved: bool,
    pub(crate) type_entities: HashMap<TypeDecl, EntityId>,
    pub(crate) unresolved_constraints: HashSet<EntityId>,
    pub(crate) unresolved_methods: HashMap<TypeDecl, Vec<EntityId>>,
    pub(crate) methods: HashMap<(TypeDecl, Name), EntityId>,
    postponed: Vec<(usize, Postponed<'a>)>,
    pub(crate) bodies: Vec<Body<'a>>,

    pub(crate) generic_funcs: Vec<GenericFunc>,
    pub(crate) param_flow: ParamFlow,
    pub(crate) containment: Containment,
    pub(crate) spellings: Spellings,
    pub(crate) lookups: HashMap<(Type, types::Ident), Lookup>,
    pub(crate) known_comparable: HashSet<(Type, bool)>,
    /// Counts the calls and receives seen, which keep `len` of an array from being constant.
    pub(crate) effects: u32,
}

pub(crate) fn invalid() -> Type {
    Basic::Invalid.ty()
}

impl<'a> Checker<'a> {
    pub(crate) fn new(syntax: &'a syntax::Package, config: &Config<'_>) -> Self {
        let name = syntax.files.first().map(|file| file.package.name).unwrap_or_default();
        let node_count = syntax.node_count as usize;
        let mut checker = Self {
            files: &syntax.files,
            file_table: &syntax.file_table,
            pkg: Pkg { path: config.path, name },
            ..Self::default()
        };
        checker.tables.nodes = vec![Node { ty: invalid(), mode: Mode::None, link: Link::None }; node_count];
        checker.visited = vec![false; node_count];
        checker.errors = syntax.files.iter().flat_map(|file| file.flaws.clone()).collect();
        checker.declare_universe();
        checker
    }

    pub(crate) fn finish(mut self, init_order: Vec<Initializer<'a>>) -> Result<Checked<'a>, Vec<Diagnostic>> {
        if self.errors.is_empty() {
            self.errors = std::mem::take(&mut self.oversized);
        }
        if !self.errors.is_empty() {
            self.errors.sort_by_key(|error| error.pos);
            self.errors.dedup_by_key(|error| (error.pos, error.message.lines().next().map(str::to_owned)));
            return Err(self.errors);
        }
        let in_scope = |id: &&EntityId| self.package_scope.get(&self.entity(**id).name) == Some(id);
        let objects = self.declared.iter().filter(in_scope).map(|&id| self.object(id)).collect();
        let mut seen = HashSet::default();
        let imports = self.imports.iter().filter_map(Imported::pkg).filter(|&pkg| seen.insert(pkg)).collect();
        let package = types::Package::new(self.pkg, objects);
        Ok(Checked { package, init_order, file_versions: self.file_versions, imports, tables: self.tables })
    }

    fn object(&self, id: EntityId) -> Object {
        let Entity { name, pos, ty, .. } = *self.entity(id);
        let detail = self.detail(id);
        let kind = match (detail.value, detail.source) {
            (Some(value), _) => ObjectKind::Const(self.constant(value).clone()),
            (_, Source::Func(_)) => ObjectKind::Func { params: detail.params.to_vec() },
            (_, Source::Type(spec)) if spec.is_alias => ObjectKind::Alias { params: detail.params.to_vec() },
            (_, Source::Type(_)) => ObjectKind::Type,
            _ => ObjectKind::Var,
        };
        Object { name, pos, ty, kind }
    }

    #[cold]
    pub(crate) fn report(&mut self, pos: Pos, message: String) {
        // A message about an invalid type only repeats the error that made it.
        if self.errors.is_empty() || !message.contains(Basic::Invalid.name()) {
            self.errors.push(Diagnostic { pos: self.error_pos.unwrap_or(pos), message });
        }
    }

    /// A further line for a message, which points at another place.
    pub(crate) fn note(&self, pos: Pos, text: impl std::fmt::Display) -> String {
        format!("\n\t{}: {text}", syntax::describe(self.file_table, pos))
    }

    /// Reports that the scope of `id` already has `other`, of the same name.
    pub(crate) fn report_redeclared(&mut self, id: EntityId, other: EntityId) {
        let Entity { name, pos, .. } = *self.entity(id);
        let note = self.note(self.entity(other).pos, format_args!("other declaration of {name}"));
        report!(self, pos, "{name} redeclared in this block{note}");
    }

    pub(crate) fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Stops at the invalid type, whose cause has been reported.
    pub(crate) fn valid(&mut self, ty: Type, at: impl Located) -> Check<Type> {
        if self.try_complete(ty).is_none() && ty.basic() == Some(Basic::Invalid) {
            fail!(self, at, "use of an invalid type")
        } else {
            Ok(ty)
        }
    }

    pub(crate) fn allows(&self, minor: u32) -> bool {
        self.file_versions[self.env.file] >= GoVersion(minor)
    }

    /// Reports the use of a feature that came with `go1.minor` in an older file.
    pub(crate) fn require_version(&mut self, minor: u32, at: impl Located, feature: impl std::fmt::Display) {
        if !self.allows(minor) {
            let version = self.file_versions[self.env.file];
            let cause = match self.files[self.env.file].go_version {
                Some(_) => format!("file declares //go:build {version}"),
                None => format!("-lang was set to {version}; check go.mod"),
            };
            report!(self, at, "{feature} requires go1.{minor} or later ({cause})");
        }
    }

    /// Whether every type in reach is complete, with its methods and constraints.
    pub(crate) fn is_settled(&self) -> bool {
        self.package_resolved && self.resolving.is_empty()
    }

    /// Runs a check that needs complete types: now, or as soon as they are.
    pub(crate) fn when_settled(&mut self, check: impl FnOnce(&mut Self) + 'a) {
        if self.is_settled() {
            check(self);
        } else {
            self.postponed.push((self.env.file, Box::new(check)));
        }
    }

    pub(crate) fn run_postponed(&mut self) {
        if self.is_settled() {
            let current = self.env.file;
            for (file, check) in std::mem::take(&mut self.postponed) {
                self.env.file = file;
                check(self);
            }
            self.env.file = current;
        }
    }

    pub(crate) fn new_entity(&mut self, name: Name, pos: Pos, kind: EntityKind, ty: Type) -> EntityId {
        self.tables.entities.push(Entity { name, pos, ty, kind });
        self.details.push(Detail {
            source: Source::None,
            progress: Progress::Done,
            file: self.env.file,
            used: false,
            value: None,
            params: &[],
            mentions: Vec::new(),
        });
        EntityId(self.details.len() as u32 - 1)
    }

    /// Makes the entity that `ident` declares, without putting it in a scope.
    pub(crate) fn define(&mut self, ident: Ident, kind: EntityKind, ty: Type) -> EntityId {
        let id = self.new_entity(ident.name, ident.pos, kind, ty);
        *self.node_mut(ident.id) = Node { ty, mode: Mode::None, link: Link::Defines(id) };
        id
    }

    pub(crate) fn defined_by(&self, ident: Ident) -> Option<EntityId> {
        if let Link::Defines(id) = self.node(ident.id).link { Some(id) } else { None }
    }

    pub(crate) fn entity(&self, id: EntityId) -> &Entity {
        &self.tables.entities[id.index()]
    }

    pub(crate) fn set_type(&mut self, id: EntityId, ty: Type) {
        self.tables.entities[id.index()].ty = ty;
    }

    pub(crate) fn detail(&self, id: EntityId) -> &Detail<'a> {
        &self.details[id.index()]
    }

    pub(crate) fn detail_mut(&mut self, id: EntityId) -> &mut Detail<'a> {
        &mut self.details[id.index()]
    }

    pub(crate) fn node(&self, id: NodeId) -> Node {
        self.tables.nodes[id.index()]
    }

    pub(crate) fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.tables.nodes[id.index()]
    }

    pub(crate) fn add_constant(&mut self, value: Constant) -> ConstantId {
        self.tables.constants.push(value);
        ConstantId(self.tables.constants.len() as u32 - 1)
    }

    pub(crate) fn constant(&self, id: ConstantId) -> &Constant {
        &self.tables.constants[id.0 as usize]
    }

    /// Spells a type as the package's own source would.
    pub(crate) fn show(&self, ty: Type) -> String {
        ty.spell_with(types::Style::Source(self.pkg.path), self.spellings.of_type(ty))
    }

    pub(crate) fn member_ident(&self, name: Name) -> types::Ident {
        types::Ident::new(name, self.pkg)
    }
}
