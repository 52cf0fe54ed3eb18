//! The type handle, its kinds, and the questions that need only one type.

use std::sync::{LazyLock, OnceLock};

use base::{Interned, Interner, Name};
use serde::{Deserialize, Serialize};

use crate::{Layout, Method, Pkg, Subst, TypeDecl, TypeParam};

static TYPES: Interner<TypeData> = Interner::new();

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(crate) Interned<TypeData>);
base::serialize_as_stamp!(Type);

pub(crate) struct TypeData {
    kind: Kind,
    has_params: bool,
    underlying: OnceLock<Type>,
    pub(crate) layout: OnceLock<Layout>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub enum Kind {
    Basic(Basic),
    Pointer(Type),
    Slice(Type),
    Array(Type, u64),
    Map(Type, Type),
    Chan(ChanDir, Type),
    Func(Signature),
    Struct(Vec<Field>),
    Interface(Interface),
    /// A defined type, with one argument for each of the declaration's parameters.
    Named(TypeDecl, Vec<Type>),
    Param(TypeParam),
    /// The results of a call, or a comma-ok pair. Never the type of a variable.
    Tuple(Vec<Type>),
}

macro_rules! basics {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Basic { $($variant,)* }

        impl Basic {
            pub const ALL: &[Basic] = &[$(Basic::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Basic::$variant => $name,)* }
            }
        }
    };
}

// Up to `Complex128`, the order gives the numbers of `reflect.Kind`.
basics! {
    Invalid "invalid type", Bool "bool",
    Int "int", Int8 "int8", Int16 "int16", Int32 "int32", Int64 "int64",
    Uint "uint", Uint8 "uint8", Uint16 "uint16", Uint32 "uint32", Uint64 "uint64", Uintptr "uintptr",
    Float32 "float32", Float64 "float64", Complex64 "complex64", Complex128 "complex128",
    String "string", UnsafePointer "unsafe.Pointer",
    UntypedBool "untyped bool", UntypedInt "untyped int", UntypedRune "untyped rune", UntypedFloat "untyped float",
    UntypedComplex "untyped complex", UntypedString "untyped string", UntypedNil "untyped nil",
}

impl Basic {
    pub fn ty(self) -> Type {
        static ALL: LazyLock<Vec<Type>> =
            LazyLock::new(|| Basic::ALL.iter().map(|&basic| Type::new(Kind::Basic(basic))).collect());
        ALL[self as usize]
    }

    pub fn is_boolean(self) -> bool {
        matches!(self, Self::Bool | Self::UntypedBool)
    }

    pub fn is_integer(self) -> bool {
        (Self::Int..=Self::Uintptr).contains(&self) || matches!(self, Self::UntypedInt | Self::UntypedRune)
    }

    pub fn is_unsigned(self) -> bool {
        (Self::Uint..=Self::Uintptr).contains(&self)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float32 | Self::Float64 | Self::UntypedFloat)
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Self::Complex64 | Self::Complex128 | Self::UntypedComplex)
    }

    pub fn is_string(self) -> bool {
        matches!(self, Self::String | Self::UntypedString)
    }

    pub fn is_untyped(self) -> bool {
        self >= Self::UntypedBool
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ChanDir {
    Recv = 1,
    Send = 2,
    Both = 3,
}

/// The name of a field or method. Unexported names of different packages are different.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ident {
    pub name: Name,
    /// Set exactly when the name is not exported.
    pub pkg: Option<Pkg>,
}

impl Ident {
    pub fn new(name: Name, pkg: Pkg) -> Self {
        Self { name, pkg: (!name.is_exported()).then_some(pkg) }
    }

    /// The order of every method table: exported names first, then by name, then by package.
    pub fn sort_key(self) -> impl Ord {
        (self.pkg.is_some(), self.name, self.pkg.map(|pkg| pkg.path))
    }
}

/// A function type. Receivers and type parameters belong to declarations, not to types.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub params: Vec<Type>,
    pub results: Vec<Type>,
    /// The last parameter, a slice, was written `...T`.
    pub variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub ident: Ident,
    pub ty: Type,
    pub embedded: bool,
    /// Bytes, not text; empty for none.
    pub tag: &'static [u8],
}

impl Field {
    /// A field of a struct that the compiler makes up.
    pub fn synthetic(name: &str, ty: Type) -> Self {
        Self { ident: Ident { name: name.into(), pkg: None }, ty, embedded: false, tag: &[] }
    }
}

/// An interface with everything it embeds merged in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Interface {
    /// Sorted by [`Ident::sort_key`].
    pub methods: Vec<InterfaceMethod>,
    /// The union that restricts the type set, if any does.
    pub terms: Option<Vec<Term>>,
    pub comparable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct InterfaceMethod {
    pub ident: Ident,
    /// A function type, without the receiver.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Term {
    pub tilde: bool,
    pub ty: Type,
}

impl Kind {
    /// Visits the types that this one is spelled with. A defined type gives its arguments only.
    pub fn for_each_part(&self, mut visit: impl FnMut(Type)) {
        match self {
            Self::Basic(_) | Self::Param(_) => {}
            &(Self::Pointer(elem) | Self::Slice(elem) | Self::Array(elem, _) | Self::Chan(_, elem)) => visit(elem),
            &Self::Map(key, elem) => [key, elem].into_iter().for_each(visit),
            Self::Func(sig) => sig.params.iter().chain(&sig.results).copied().for_each(visit),
            Self::Struct(fields) => fields.iter().for_each(|field| visit(field.ty)),
            Self::Interface(iface) => {
                iface.methods.iter().for_each(|method| visit(method.ty));
                iface.terms.iter().flatten().for_each(|term| visit(term.ty));
            }
            Self::Named(_, types) | Self::Tuple(types) => types.iter().copied().for_each(visit),
        }
    }
}

impl Type {
    pub fn new(kind: Kind) -> Self {
        Self(TYPES.intern(
            kind,
            |known, kind| known.kind == *kind,
            |kind| {
                let mut has_params = matches!(kind, Kind::Param(_));
                kind.for_each_part(|part| has_params |= part.has_params());
                TypeData { kind, has_params, underlying: OnceLock::new(), layout: OnceLock::new() }
            },
        ))
    }

    pub fn pointer(self) -> Self {
        Self::new(Kind::Pointer(self))
    }

    pub fn slice(self) -> Self {
        Self::new(Kind::Slice(self))
    }

    pub fn array(self, len: u64) -> Self {
        Self::new(Kind::Array(self, len))
    }

    pub fn func(params: Vec<Type>, results: Vec<Type>) -> Self {
        Self::new(Kind::Func(Signature { params, results, variadic: false }))
    }

    pub fn any() -> Self {
        Self::new(Kind::Interface(Interface::default()))
    }

    /// The predeclared `error`.
    pub fn error() -> Self {
        static ERROR: LazyLock<Type> = LazyLock::new(|| {
            let ident = Ident { name: "Error".into(), pkg: None };
            let method = InterfaceMethod { ident, ty: Type::func(vec![], vec![Basic::String.ty()]) };
            Type::predeclared("error", Interface { methods: vec![method], ..Interface::default() })
        });
        *ERROR
    }

    /// The predeclared `comparable`.
    pub fn comparable() -> Self {
        static COMPARABLE: LazyLock<Type> =
            LazyLock::new(|| Type::predeclared("comparable", Interface { comparable: true, ..Interface::default() }));
        *COMPARABLE
    }

    fn predeclared(name: &str, iface: Interface) -> Self {
        let decl = TypeDecl::new(Pkg::default(), name.into(), 0, Vec::new(), 0);
        decl.set_underlying(Self::new(Kind::Interface(iface)));
        decl.ty()
    }

    #[inline]
    pub fn kind(self) -> &'static Kind {
        &self.0.get().kind
    }

    /// Whether a type parameter occurs in the type.
    pub fn has_params(self) -> bool {
        self.0.has_params
    }

    /// A type parameter is its own underlying type. A declaration that has none yet gives the invalid type.
    pub fn underlying(self) -> Self {
        let Kind::Named(decl, args) = self.kind() else { return self };
        if let Some(&known) = self.0.underlying.get() {
            return known;
        }
        let Some(declared) = decl.underlying() else { return Basic::Invalid.ty() };
        let expanded = Subst::new(decl.params(), args).apply(declared);
        *self.0.underlying.get_or_init(|| expanded)
    }

    /// The kind of the underlying type.
    #[inline]
    pub fn under(self) -> &'static Kind {
        self.underlying().kind()
    }

    pub fn basic(self) -> Option<Basic> {
        if let Kind::Basic(basic) = self.under() { Some(*basic) } else { None }
    }

    /// Whether the underlying type is basic and passes `test`, as in `ty.is(Basic::is_float)`.
    pub fn is(self, test: impl FnOnce(Basic) -> bool) -> bool {
        self.basic().is_some_and(test)
    }

    pub fn signature(self) -> Option<&'static Signature> {
        if let Kind::Func(sig) = self.under() { Some(sig) } else { None }
    }

    pub fn interface(self) -> Option<&'static Interface> {
        if let Kind::Interface(iface) = self.under() { Some(iface) } else { None }
    }

    pub fn is_interface(self) -> bool {
        self.interface().is_some()
    }

    pub fn is_empty_interface(self) -> bool {
        self.interface().is_some_and(|iface| iface.methods.is_empty())
    }

    pub fn pointee(self) -> Option<Self> {
        if let Kind::Pointer(elem) = self.under() { Some(*elem) } else { None }
    }

    /// The element type of a pointer, slice, array, map or channel.
    pub fn elem(self) -> Option<Self> {
        match *self.under() {
            Kind::Pointer(elem)
            | Kind::Slice(elem)
            | Kind::Array(elem, _)
            | Kind::Map(_, elem)
            | Kind::Chan(_, elem) => Some(elem),
            _ => None,
        }
    }

    /// The fields of a struct; none for any other type.
    pub fn fields(self) -> &'static [Field] {
        if let Kind::Struct(fields) = self.under() { fields } else { &[] }
    }

    pub fn decl(self) -> Option<TypeDecl> {
        if let Kind::Named(decl, _) = self.kind() { Some(*decl) } else { None }
    }

    pub fn type_args(self) -> &'static [Type] {
        if let Kind::Named(_, args) = self.kind() { args } else { &[] }
    }

    /// Whether this is the package-level type `path.name`, or an instance of it.
    pub fn is_named(self, path: &str, name: &str) -> bool {
        self.decl().is_some_and(|decl| decl.name() == name && decl.pkg().path == path && decl.local_index() == 0)
    }

    /// The type of a method declared on this defined type, without its receiver. The method's own type parameters
    /// stay in it.
    pub fn method_type(self, method: &Method) -> Self {
        Subst::new(&method.receiver_params, self.type_args()).apply(method.ty)
    }

    /// Whether `==` is defined on a type that has no type parameters.
    pub fn is_comparable(self) -> bool {
        match self.under() {
            Kind::Slice(_) | Kind::Map(..) | Kind::Func(_) => false,
            Kind::Array(elem, _) => elem.is_comparable(),
            Kind::Struct(fields) => fields.iter().all(|field| field.ty.is_comparable()),
            _ => true,
        }
    }
}
