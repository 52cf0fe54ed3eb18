//! What checking learns about a package, as tables beside its syntax tree.

use base::{HashMap, Name, Pos};
use syntax::GoVersion;
use syntax::ast::{Expr, FuncDecl, NodeId};
use types::{Constant, Pkg, Selection, Type, TypeParam};

/// A valid package. The tables say nothing dependable about the operands of a constant expression or the parts of a
/// type expression.
pub struct Checked<'a> {
    /// Every package-level object, in source order, but for `init` and `_`.
    pub package: types::Package,
    /// The package-level variables that have a value, in the order in which they get it.
    pub init_order: Vec<Initializer<'a>>,
    /// The language version of each of `syntax::Package::files`.
    pub file_versions: Vec<GoVersion>,
    /// The direct imports in source order, each once, without `unsafe`.
    pub imports: Vec<Pkg>,
    pub(crate) tables: Tables,
}

#[derive(Default)]
pub(crate) struct Tables {
    pub(crate) nodes: Vec<Node>,
    pub(crate) entities: Vec<Entity>,
    pub(crate) constants: Vec<Constant>,
    pub(crate) selections: Vec<Selected>,
    pub(crate) type_args: HashMap<NodeId, Vec<Type>>,
    pub(crate) funcs: HashMap<NodeId, FuncInfo>,
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub(crate) ty: Type,
    pub(crate) mode: Mode,
    pub(crate) link: Link,
}

#[derive(Clone, Copy)]
pub(crate) enum Link {
    None,
    Defines(EntityId),
    Uses(EntityId),
    /// An index into [`Tables::selections`].
    Selects(u32),
}

/// `targets = value`. There are several targets when the value is a call or has the comma-ok form.
#[derive(Clone, Debug)]
pub struct Initializer<'a> {
    /// Globals; some may be named `_`.
    pub targets: Vec<EntityId>,
    pub value: &'a Expr,
    /// An index into `syntax::Package::files`.
    pub file: usize,
}

/// What kind of thing an expression is. Parentheses have the mode of what they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Not evaluated: `_`, a package name, or a field name in a struct literal.
    None,
    /// A call without results.
    NoValue,
    Builtin(Builtin),
    Type,
    /// See [`Checked::constant`].
    Constant(ConstantId),
    /// `nil`, with the type that its context gives it.
    Nil,
    /// An addressable value.
    Variable,
    /// An element of a map. It may be assigned to, and used in the comma-ok form.
    MapIndex,
    /// A receive or type assertion, which may be used in the comma-ok form.
    CommaOk,
    Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstantId(pub(crate) u32);

/// Numbers everything that the package declares or refers to by name, densely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntityId(pub u32);

impl EntityId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Entity {
    pub name: Name,
    /// Unknown for what other packages declare.
    pub pos: Pos,
    /// For a generic function or type, it mentions the entity's type parameters.
    pub ty: Type,
    pub kind: EntityKind,
}

#[derive(Clone, Copy, Debug)]
pub enum EntityKind {
    /// A variable declared in a function, a parameter, a result or a receiver.
    Local,
    /// A package-level variable.
    Global(Pkg),
    /// A package-level function, or a method at its declaration.
    Func(Pkg),
    Const,
    /// A defined type, an alias or a type parameter.
    Type,
    Package,
    Builtin(Builtin),
    Nil,
    Label,
}

/// A declared function or method.
#[derive(Clone, Debug)]
pub struct FuncInfo {
    /// Without the receiver.
    pub ty: Type,
    /// `T` or `*T`, where a generic `T` is instantiated with `receiver_params`.
    pub receiver: Option<Type>,
    pub receiver_params: Vec<TypeParam>,
    pub params: Vec<TypeParam>,
}

/// The meaning of `x.name`, or of a field name in a struct literal.
#[derive(Clone, Debug)]
pub struct Selected {
    pub kind: SelectionKind,
    /// The type of `x`; for a method expression, `x` itself; for a literal, the struct.
    pub receiver: Type,
    pub selection: Selection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectionKind {
    Field,
    /// `x.M`, called or not.
    MethodValue,
    /// `T.M`.
    MethodExpr,
}

macro_rules! builtins {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Builtin { $($variant,)* }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$variant,)*];

            /// Qualified for those of package `unsafe`.
            pub fn name(self) -> &'static str {
                match self { $(Builtin::$variant => $name,)* }
            }
        }
    };
}

builtins! {
    Append "append", Cap "cap", Clear "clear", Close "close", Complex "complex", Copy "copy", Delete "delete",
    Imag "imag", Len "len", Make "make", Max "max", Min "min", New "new", Panic "panic", Print "print",
    Println "println", Real "real", Recover "recover",
    Add "unsafe.Add", Alignof "unsafe.Alignof", Offsetof "unsafe.Offsetof", Sizeof "unsafe.Sizeof",
    Slice "unsafe.Slice", SliceData "unsafe.SliceData", String "unsafe.String", StringData "unsafe.StringData",
}

impl Checked<'_> {
    /// The type of a value, or the type that a type expression spells.
    ///
    /// An untyped operand has the type that its context converts it to: the default type when that is an interface
    /// (but `nil` takes the interface), and `uint` for a shift count. A call without exactly one result has a tuple.
    /// An expression in the comma-ok form has the type of its first value. A generic function, and the index
    /// expression and parentheses around it, have the instantiated signature. A composite literal that stands for
    /// `&T{...}` inside another has the pointer type. A builtin has no type.
    pub fn type_of(&self, expr: &Expr) -> Type {
        self.tables.nodes[expr.id.index()].ty
    }

    pub fn mode(&self, expr: &Expr) -> Mode {
        self.tables.nodes[expr.id.index()].mode
    }

    /// The value of a constant expression, rounded to its type. When that is a type parameter the value is exact.
    pub fn constant(&self, expr: &Expr) -> Option<&Constant> {
        if let Mode::Constant(id) = self.mode(expr) { Some(&self.tables.constants[id.0 as usize]) } else { None }
    }

    /// What an identifier declares or refers to. It takes the id of an `Ident`, of a name or of a qualified name
    /// (`pkg.Name`); or of a clause of a type switch, for the variable that the clause declares.
    ///
    /// Every declared variable has an entity, `_` too. A `_` that is assigned to with `=` has none.
    pub fn entity_at(&self, id: NodeId) -> Option<EntityId> {
        match self.tables.nodes[id.index()].link {
            Link::Defines(entity) | Link::Uses(entity) => Some(entity),
            Link::None | Link::Selects(_) => None,
        }
    }

    /// The entities that identifiers refer to, once for each such identifier.
    pub fn uses(&self) -> impl Iterator<Item = EntityId> {
        self.tables.nodes.iter().filter_map(|node| if let Link::Uses(entity) = node.link { Some(entity) } else { None })
    }

    /// Whether the identifier declares its entity. Tells the new variables of a `:=` from the old.
    pub fn is_definition(&self, id: NodeId) -> bool {
        matches!(self.tables.nodes[id.index()].link, Link::Defines(_))
    }

    pub fn entity(&self, id: EntityId) -> &Entity {
        &self.tables.entities[id.index()]
    }

    pub fn entity_count(&self) -> usize {
        self.tables.entities.len()
    }

    /// For a selector that is not a qualified name, and for a key of a struct literal, whose path may lead through
    /// embedded structs.
    pub fn selection(&self, expr: &Expr) -> Option<&Selected> {
        match self.tables.nodes[expr.id.index()].link {
            Link::Selects(index) => Some(&self.tables.selections[index as usize]),
            _ => None,
        }
    }

    /// The written and inferred type arguments of a generic function or method (its own, not the receiver's), given
    /// the name or selector that names it. Empty for anything else.
    pub fn type_args(&self, expr: &Expr) -> &[Type] {
        self.tables.type_args.get(&expr.id).map_or(&[], Vec::as_slice)
    }

    pub fn func(&self, decl: &FuncDecl) -> &FuncInfo {
        &self.tables.funcs[&decl.name.id]
    }
}
