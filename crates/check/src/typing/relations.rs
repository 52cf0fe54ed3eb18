//! Assignability, convertibility and comparability of typed values.

use types::{Basic, ChanDir, Kind, Type};

use super::type_set::{all, constraint_of, has_name, is_param, terms};
use crate::checker::Checker;

impl Checker<'_> {
    /// Fails with what can be added to the message, which may be nothing.
    pub(crate) fn assignable(&mut self, from: Type, to: Type) -> Result<(), String> {
        if from == to || self.complete(from).is_err() || self.complete(to).is_err() {
            return Ok(());
        }
        let (source, target) = (from.underlying(), to.underlying());
        let one_is_literal = !has_name(from) || !has_name(to);
        match (source.kind(), target.kind()) {
            (Kind::Basic(Basic::Invalid), _) | (_, Kind::Basic(Basic::Invalid)) => return Ok(()),
            _ if source == target && one_is_literal => return Ok(()),
            (Kind::Chan(ChanDir::Both, a), Kind::Chan(_, b)) if a == b && one_is_literal => return Ok(()),
            (_, Kind::Interface(iface)) => {
                let explain = |checker: &Self, cause| {
                    format!(": {} does not implement {} {cause}", checker.show(from), checker.show(to))
                };
                return self.has_methods(from, iface).map_err(|cause| explain(self, cause));
            }
            (_, Kind::Param(_)) if !has_name(from) && all(to, |to| self.assignable(from, to).is_ok()) => return Ok(()),
            (Kind::Param(_), _) if !has_name(to) && all(from, |from| self.assignable(from, to).is_ok()) => {
                return Ok(());
            }
            (_, Kind::Pointer(base)) if base.is_interface() && from.pointee().is_some_and(|own| own != *base) => {
                return Err(format!(": type {} is pointer to interface, not interface", self.show(to)));
            }
            (Kind::Interface(iface), _) if self.has_methods(to, iface).is_ok() => {
                return Err(": need type assertion".into());
            }
            _ => {}
        }
        Err(String::new())
    }

    pub(crate) fn convertible(&mut self, from: Type, to: Type) -> Result<(), String> {
        let Err(cause) = self.assignable(from, to) else { return Ok(()) };
        if is_param(from) || is_param(to) {
            let each = all(from, |from| all(to, |to| self.convertible(from, to).is_ok()));
            return if each { Ok(()) } else { Err(cause) };
        }
        for elem in [from, to].into_iter().filter_map(Type::elem) {
            self.try_complete(elem);
        }
        let is_text = |elem: &Type| elem.is(|basic| matches!(basic, Basic::Uint8 | Basic::Int32));
        let is_real = |basic: &Basic| basic.is_integer() || basic.is_float();
        let since = |minor, what| match self.allows(minor) {
            true => Ok(()),
            false => Err(format!(": conversion of slice to {what} requires go1.{minor} or later")),
        };
        let allowed = match (from.under(), to.under()) {
            (Kind::Basic(Basic::UnsafePointer), Kind::Pointer(_) | Kind::Basic(Basic::Uintptr))
            | (Kind::Pointer(_) | Kind::Basic(Basic::Uintptr), Kind::Basic(Basic::UnsafePointer)) => true,
            (Kind::Basic(a), Kind::Basic(b)) => {
                a == b
                    || (is_real(a) && is_real(b))
                    || (a.is_complex() && b.is_complex())
                    || (a.is_integer() && b.is_string())
            }
            (Kind::Slice(elem), Kind::Basic(basic)) | (Kind::Basic(basic), Kind::Slice(elem)) => {
                basic.is_string() && is_text(elem)
            }
            (Kind::Slice(a), Kind::Array(b, _)) if a == b => return since(20, "array"),
            (Kind::Slice(a), Kind::Pointer(array)) if matches!(array.under(), Kind::Array(b, _) if a == b) => {
                return since(17, "array pointer");
            }
            (Kind::Pointer(a), Kind::Pointer(b)) if !has_name(from) && !has_name(to) => {
                same_but_for_tags(a.underlying(), b.underlying())
            }
            _ => same_but_for_tags(from.underlying(), to.underlying()),
        };
        if allowed { Ok(()) } else { Err(cause) }
    }

    /// Whether `==` is defined on the type; if `strictly`, also that it cannot panic. Fails with the reason.
    pub(crate) fn comparable(&mut self, ty: Type, strictly: bool) -> Result<(), String> {
        if self.complete(ty).is_err() || self.known_comparable.contains(&(ty, strictly)) {
            return Ok(());
        }
        let culprit = match ty.under() {
            Kind::Slice(_) | Kind::Map(..) | Kind::Func(_) => Some(self.show(ty)),
            Kind::Interface(_) if strictly => Some(self.show(ty)),
            Kind::Array(elem, _) => self.comparable(*elem, strictly).err().map(|_| self.show(ty)),
            Kind::Struct(fields) => (fields.iter().find(|field| self.comparable(field.ty, strictly).is_err()))
                .map(|field| format!("struct containing {}", self.show(field.ty))),
            Kind::Param(_) if constraint_of(ty).is_some_and(|iface| !iface.comparable) => {
                // Assumed while the terms are tested, since they may hold the parameter itself.
                self.known_comparable.insert((ty, strictly));
                let is_restricted = constraint_of(ty).is_some_and(|iface| iface.terms.is_some());
                if is_restricted && terms(ty).iter().all(|term| self.comparable(term.ty, true).is_ok()) {
                    return Ok(());
                }
                self.known_comparable.clear();
                return Err("incomparable types in type set".into());
            }
            _ => return Ok(()),
        };
        if culprit.is_none() {
            self.known_comparable.insert((ty, strictly));
        }
        culprit.map_or(Ok(()), |culprit| Err(format!("{culprit} cannot be compared")))
    }
}

fn same_but_for_tags(a: Type, b: Type) -> bool {
    let same_outline = match (a.kind(), b.kind()) {
        _ if a == b => return true,
        (Kind::Pointer(_), Kind::Pointer(_)) | (Kind::Slice(_), Kind::Slice(_)) | (Kind::Map(..), Kind::Map(..)) => {
            true
        }
        (Kind::Array(_, x), Kind::Array(_, y)) => x == y,
        (Kind::Chan(x, _), Kind::Chan(y, _)) => x == y,
        (Kind::Func(x), Kind::Func(y)) => x.variadic == y.variadic && x.params.len() == y.params.len(),
        (Kind::Struct(x), Kind::Struct(y)) => {
            x.iter().map(|field| (field.ident, field.embedded)).eq(y.iter().map(|field| (field.ident, field.embedded)))
        }
        (Kind::Interface(x), Kind::Interface(y)) => {
            x.methods.iter().map(|m| m.ident).eq(y.methods.iter().map(|m| m.ident))
        }
        _ => false,
    };
    same_outline && {
        let (a, b) = (parts(a), parts(b));
        a.len() == b.len() && a.into_iter().zip(b).all(|(a, b)| same_but_for_tags(a, b))
    }
}

/// The types that a type is spelled with.
pub(crate) fn parts(ty: Type) -> smallvec::SmallVec<[Type; 4]> {
    let mut parts = smallvec::SmallVec::new();
    ty.kind().for_each_part(|part| parts.push(part));
    parts
}
