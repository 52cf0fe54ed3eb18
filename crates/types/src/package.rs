//! Packages and what they declare.

use base::{HashMap, Name, Pos};
use serde::{Deserialize, Serialize};

use crate::{Constant, Type, TypeParam};

/// The identity of a package. Predeclared names belong to the one with an empty path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pkg {
    pub path: Name,
    pub name: Name,
}

/// The package-level declarations of a package, exported or not.
#[derive(Debug, Default)]
pub struct Package {
    pub pkg: Pkg,
    objects: Vec<Object>,
    by_name: HashMap<Name, usize>,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub name: Name,
    /// In the declaring package's file table.
    pub pos: Pos,
    /// For a generic function or alias, it mentions the object's type parameters.
    pub ty: Type,
    pub kind: ObjectKind,
}

#[derive(Clone, Debug)]
pub enum ObjectKind {
    Const(Constant),
    Var,
    Func {
        params: Vec<TypeParam>,
    },
    /// A defined type. When generic, `ty` is the type instantiated with its own parameters.
    Type,
    Alias {
        params: Vec<TypeParam>,
    },
}

impl Package {
    pub fn new(pkg: Pkg, objects: Vec<Object>) -> Self {
        let by_name = objects.iter().enumerate().map(|(index, object)| (object.name, index)).collect();
        Self { pkg, objects, by_name }
    }

    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    pub fn lookup(&self, name: Name) -> Option<&Object> {
        self.by_name.get(&name).map(|&index| &self.objects[index])
    }
}
