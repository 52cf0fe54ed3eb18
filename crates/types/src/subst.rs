//! Replaces type parameters by type arguments.

use crate::{Field, Interface, InterfaceMethod, Kind, Signature, Term, Type, TypeParam};

#[derive(Clone, Copy)]
pub struct Subst<'a> {
    params: &'a [TypeParam],
    args: &'a [Type],
}

impl<'a> Subst<'a> {
    /// Parameters without an argument stay as they are.
    pub fn new(params: &'a [TypeParam], args: &'a [Type]) -> Self {
        Self { params, args }
    }

    pub fn apply(self, ty: Type) -> Type {
        if !ty.has_params() || self.params.is_empty() {
            return ty;
        }
        Type::new(match ty.kind() {
            Kind::Basic(_) => return ty,
            Kind::Param(param) => {
                let index = self.params.iter().position(|candidate| candidate == param);
                return index.and_then(|index| self.args.get(index).copied()).unwrap_or(ty);
            }
            &Kind::Pointer(elem) => Kind::Pointer(self.apply(elem)),
            &Kind::Slice(elem) => Kind::Slice(self.apply(elem)),
            &Kind::Array(elem, len) => Kind::Array(self.apply(elem), len),
            &Kind::Map(key, elem) => Kind::Map(self.apply(key), self.apply(elem)),
            &Kind::Chan(dir, elem) => Kind::Chan(dir, self.apply(elem)),
            Kind::Func(sig) => Kind::Func(Signature {
                params: self.apply_all(&sig.params),
                results: self.apply_all(&sig.results),
                variadic: sig.variadic,
            }),
            Kind::Struct(fields) => {
                Kind::Struct(fields.iter().map(|field| Field { ty: self.apply(field.ty), ..*field }).collect())
            }
            Kind::Interface(iface) => Kind::Interface(Interface {
                methods: iface.methods.iter().map(|m| InterfaceMethod { ty: self.apply(m.ty), ..*m }).collect(),
                terms: (iface.terms.as_ref())
                    .map(|terms| terms.iter().map(|term| Term { ty: self.apply(term.ty), ..*term }).collect()),
                comparable: iface.comparable,
            }),
            Kind::Named(decl, args) => Kind::Named(*decl, self.apply_all(args)),
            Kind::Tuple(types) => Kind::Tuple(self.apply_all(types)),
        })
    }

    pub fn apply_all(self, types: &[Type]) -> Vec<Type> {
        types.iter().map(|&ty| self.apply(ty)).collect()
    }
}
