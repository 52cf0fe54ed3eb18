//! Turns rows of the type tables back into types.
//!
//! A defined type is made from the first archive that mentions it. Type parameters are always bound by the
//! declaration that lists them, so each archive can have its own.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use base::{HashMap, Name};
use types::{Field, Ident, Interface, InterfaceMethod, Kind, Method, Pkg, Signature, Term, Type, TypeDecl, TypeParam};

use crate::format::*;

type Decls = HashMap<(Name, Name, u32), TypeDecl>;

/// Gives the archives of one compilation or program the same defined types.
#[derive(Default)]
pub struct Loader {
    decls: Mutex<Decls>,
}

/// What has been decoded from one archive. It is read and written only under the loader's lock.
pub(crate) struct Decoded {
    pkgs: Vec<OnceLock<Pkg>>,
    types: Vec<OnceLock<Type>>,
    params: Vec<OnceLock<TypeParam>>,
}

impl Decoded {
    pub(crate) fn new(root: &Root<'_>) -> Self {
        Self {
            pkgs: vec![OnceLock::new(); root.pkgs.len()],
            types: vec![OnceLock::new(); root.types.len()],
            params: vec![OnceLock::new(); root.params.len()],
        }
    }
}

impl Loader {
    /// Runs `read`, then completes the declarations that it met, before another thread can see them.
    pub(crate) fn decode<T>(
        &self,
        root: &Root<'static>,
        done: &Decoded,
        read: impl FnOnce(&mut Decoder<'_>) -> T,
    ) -> T {
        let decls = self.decls.lock().unwrap_or_else(PoisonError::into_inner);
        let mut decoder = Decoder { root, done, decls, incomplete: Vec::new() };
        let result = read(&mut decoder);
        decoder.complete();
        result
    }
}

enum Incomplete {
    Decl(TypeDecl, DeclIndex),
    Param(TypeParam, TypeIndex),
}

pub(crate) struct Decoder<'a> {
    root: &'a Root<'static>,
    done: &'a Decoded,
    decls: MutexGuard<'a, Decls>,
    incomplete: Vec<Incomplete>,
}

impl Decoder<'_> {
    pub(crate) fn pkg(&self, index: PkgIndex) -> Pkg {
        *self.done.pkgs[index as usize].get_or_init(|| {
            let (path, name) = self.root.pkgs.row(index);
            Pkg { path, name }
        })
    }

    fn ident(&self, (name, pkg): IdentRow<'_>) -> Ident {
        Ident { name: name.into(), pkg: pkg.map(|index| self.pkg(index)) }
    }

    pub(crate) fn list(&mut self, indices: Vec<TypeIndex>) -> Vec<Type> {
        indices.into_iter().map(|index| self.ty(index)).collect()
    }

    pub(crate) fn params(&mut self, indices: Vec<ParamIndex>) -> Vec<TypeParam> {
        indices.into_iter().map(|index| self.param(index)).collect()
    }

    fn param(&mut self, index: ParamIndex) -> TypeParam {
        *self.done.params[index as usize].get_or_init(|| {
            let (name, constraint): ParamRow<'_> = self.root.params.row(index);
            let param = TypeParam::new(name.into());
            self.incomplete.extend(constraint.map(|constraint| Incomplete::Param(param, constraint)));
            param
        })
    }

    pub(crate) fn ty(&mut self, index: TypeIndex) -> Type {
        // A row mentions only earlier rows, so this never asks for the cell that it is filling.
        let done = self.done;
        *done.types[index as usize].get_or_init(|| self.decode_type(index))
    }

    fn decode_type(&mut self, index: TypeIndex) -> Type {
        Type::new(match self.root.types.row(index) {
            TypeRow::Basic(basic) => return basic.ty(),
            TypeRow::Error => return Type::error(),
            TypeRow::Comparable => return Type::comparable(),
            TypeRow::Pointer(elem) => Kind::Pointer(self.ty(elem)),
            TypeRow::Slice(elem) => Kind::Slice(self.ty(elem)),
            TypeRow::Array(elem, len) => Kind::Array(self.ty(elem), len),
            TypeRow::Map(key, elem) => Kind::Map(self.ty(key), self.ty(elem)),
            TypeRow::Chan(dir, elem) => Kind::Chan(dir, self.ty(elem)),
            TypeRow::Func { params, results, variadic } => {
                Kind::Func(Signature { params: self.list(params), results: self.list(results), variadic })
            }
            TypeRow::Struct(fields) => Kind::Struct(Vec::from_iter(fields.into_iter().map(|field| Field {
                ident: self.ident(field.ident),
                ty: self.ty(field.ty),
                embedded: field.embedded,
                tag: field.tag,
            }))),
            TypeRow::Interface { methods, terms, comparable } => Kind::Interface(Interface {
                methods: (methods.into_iter())
                    .map(|(ident, ty)| InterfaceMethod { ident: self.ident(ident), ty: self.ty(ty) })
                    .collect(),
                terms: terms
                    .map(|terms| terms.into_iter().map(|(tilde, ty)| Term { tilde, ty: self.ty(ty) }).collect()),
                comparable,
            }),
            TypeRow::Named(decl, args) => Kind::Named(self.decl(decl), self.list(args)),
            TypeRow::Param(param) => Kind::Param(self.param(param)),
            TypeRow::Tuple(types) => Kind::Tuple(self.list(types)),
        })
    }

    pub(crate) fn decl(&mut self, index: DeclIndex) -> TypeDecl {
        let head: DeclHead<'_> = self.root.decls.row(index);
        let (pkg, name) = (self.pkg(head.pkg), Name::new(head.name));
        let key = (pkg.path, name, head.local_index);
        if let Some(&decl) = self.decls.get(&key) {
            return decl;
        }
        let decl = TypeDecl::new(pkg, name, head.local_index, self.params(head.params), head.implicit_params);
        self.decls.insert(key, decl);
        self.incomplete.push(Incomplete::Decl(decl, index));
        decl
    }

    fn complete(&mut self) {
        while let Some(next) = self.incomplete.pop() {
            match next {
                Incomplete::Param(param, constraint) => param.set_constraint(self.ty(constraint)),
                Incomplete::Decl(decl, index) => {
                    let (_, body): (DeclHead<'_>, DeclBody<'_>) = self.root.decls.row(index);
                    if let Some(underlying) = body.underlying {
                        decl.set_underlying(self.ty(underlying));
                    }
                    decl.set_methods(Vec::from_iter(body.methods.into_iter().map(|method| Method {
                        ident: self.ident(method.ident),
                        ty: self.ty(method.ty),
                        pointer_receiver: method.pointer_receiver,
                        receiver_params: self.params(method.receiver_params),
                        params: self.params(method.params),
                    })));
                }
            }
        }
    }
}
