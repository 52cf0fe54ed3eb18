//! Types that are known by their declaration: defined types and type parameters.
//!
//! Declarations refer to each other in cycles, so they are made first and completed afterwards, each part once.

use std::fmt;
use std::sync::OnceLock;

use base::{Interned, Name};

use crate::{Ident, Kind, Pkg, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeDecl(Interned<DeclData>);
base::serialize_as_stamp!(TypeDecl);

struct DeclData {
    pkg: Pkg,
    name: Name,
    local_index: u32,
    params: Vec<TypeParam>,
    implicit_params: usize,
    underlying: OnceLock<Type>,
    methods: OnceLock<Vec<Method>>,
}

#[derive(Clone, Debug)]
pub struct Method {
    pub ident: Ident,
    /// Without the receiver. It mentions `receiver_params` and `params`.
    pub ty: Type,
    pub pointer_receiver: bool,
    /// The receiver's names for the parameters of its type.
    pub receiver_params: Vec<TypeParam>,
    /// A generic method's own parameters.
    pub params: Vec<TypeParam>,
}

impl TypeDecl {
    /// Makes a declaration distinct from all others.
    ///
    /// `local_index` is 0 at package level; the types declared inside functions are numbered from 1 in source order,
    /// so that package, name and index identify a declaration. A type declared in a generic function is a different
    /// type in each instance: it takes that function's type parameters as its first `implicit_params` parameters.
    pub fn new(pkg: Pkg, name: Name, local_index: u32, params: Vec<TypeParam>, implicit_params: usize) -> Self {
        let (underlying, methods) = (OnceLock::new(), OnceLock::new());
        Self(Interned::unique(DeclData { pkg, name, local_index, params, implicit_params, underlying, methods }))
    }

    pub fn pkg(self) -> Pkg {
        self.0.pkg
    }

    pub fn name(self) -> Name {
        self.0.name
    }

    pub fn local_index(self) -> u32 {
        self.0.local_index
    }

    pub fn params(self) -> &'static [TypeParam] {
        &self.0.get().params
    }

    pub fn implicit_params(self) -> usize {
        self.0.implicit_params
    }

    /// The declared type, instantiated with its own parameters.
    pub fn ty(self) -> Type {
        self.instance(self.params().iter().map(|param| param.ty()).collect())
    }

    pub fn instance(self, args: Vec<Type>) -> Type {
        Type::new(Kind::Named(self, args))
    }

    pub fn underlying(self) -> Option<Type> {
        self.0.underlying.get().copied()
    }

    /// The first call wins.
    pub fn set_underlying(self, ty: Type) {
        self.0.underlying.get_or_init(|| ty);
    }

    /// In source order; empty until they are set.
    pub fn methods(self) -> &'static [Method] {
        self.0.get().methods.get().map_or(&[], Vec::as_slice)
    }

    /// The first call wins.
    pub fn set_methods(self, methods: Vec<Method>) {
        self.0.methods.get_or_init(|| methods);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeParam(Interned<ParamData>);
base::serialize_as_stamp!(TypeParam);

struct ParamData {
    name: Name,
    constraint: OnceLock<Type>,
}

impl TypeParam {
    /// Makes a parameter distinct from all others.
    pub fn new(name: Name) -> Self {
        Self(Interned::unique(ParamData { name, constraint: OnceLock::new() }))
    }

    pub fn name(self) -> Name {
        self.0.name
    }

    pub fn ty(self) -> Type {
        Type::new(Kind::Param(self))
    }

    /// A type whose underlying type is an interface, once set.
    pub fn constraint(self) -> Option<Type> {
        self.0.constraint.get().copied()
    }

    /// The first call wins.
    pub fn set_constraint(self, constraint: Type) {
        self.0.constraint.get_or_init(|| constraint);
    }
}

impl fmt::Debug for TypeDecl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.pkg().path, self.name())
    }
}

impl fmt::Debug for TypeParam {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}
