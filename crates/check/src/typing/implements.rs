//! Method lookup, and whether a type implements an interface or satisfies a constraint.

use types::{Basic, Ident, Interface, InterfaceMethod, Kind, Lookup, Member, Term, Type};

use super::type_set::{constraint_of, covers, interface_terms, is_param};
use crate::checker::Checker;

/// Why a type lacks a method.
#[derive(Clone, Copy)]
pub(crate) enum Lack {
    Missing,
    Ambiguous,
    IsField,
    IsGeneric,
    PointerReceiver,
    WrongType(Type),
}

impl Checker<'_> {
    pub(crate) fn lookup(&mut self, ty: Type, ident: Ident) -> Lookup {
        if self.is_settled() {
            return self.lookups.entry((ty, ident)).or_insert_with(|| ty.lookup(ident)).clone();
        }
        ty.lookup_with(ident, &mut |holder| {
            let _ = self.complete(holder);
            if let Some(decl) = holder.decl().filter(|&decl| self.methods.contains_key(&(decl, ident.name))) {
                self.resolve_methods(decl);
            }
        })
    }

    /// The signature of a method in the method set of `ty`.
    pub(crate) fn method_of(&mut self, ty: Type, ident: Ident) -> Result<Type, Lack> {
        match self.lookup(ty, ident) {
            Lookup::Missing => Err(Lack::Missing),
            Lookup::Ambiguous => Err(Lack::Ambiguous),
            Lookup::Found(found) => match found.member {
                Member::Field(_) => Err(Lack::IsField),
                Member::Method { method, .. } if !method.params.is_empty() => Err(Lack::IsGeneric),
                _ if !found.is_in_method_set() => Err(Lack::PointerReceiver),
                member => Ok(member.ty()),
            },
        }
    }

    /// Fails with an explanation in parentheses.
    pub(crate) fn has_methods(&mut self, ty: Type, iface: &Interface) -> Result<(), String> {
        for &wanted in &iface.methods {
            match self.method_of(ty, wanted.ident) {
                Ok(found) if found == wanted.ty => {}
                _ if has_invalid_parts(ty) => {}
                Ok(found) => return Err(self.explain_lack(ty, wanted, Lack::WrongType(found))),
                Err(lack) => return Err(self.explain_lack(ty, wanted, lack)),
            }
        }
        Ok(())
    }

    pub(crate) fn explain_lack(&self, ty: Type, wanted: InterfaceMethod, lack: Lack) -> String {
        let name = wanted.ident.name;
        let signature = |ty| format!("{name}{}", self.show(ty).trim_start_matches("func"));
        match lack {
            Lack::Missing if ty.pointee().is_some_and(Type::is_interface) => {
                format!("(type {} is pointer to interface, not interface)", self.show(ty))
            }
            Lack::Missing => {
                let mut methods = ty.method_set().into_iter();
                let similar = methods.find(|method| method.ident.name.eq_ignore_ascii_case(&name));
                let hint = similar.map(|method| {
                    let have = format!("{}{}", method.ident.name, self.show(method.ty).trim_start_matches("func"));
                    format!("\n\t\thave {have}\n\t\twant {}", signature(wanted.ty))
                });
                format!("(missing method {name}){}", hint.unwrap_or_default())
            }
            Lack::Ambiguous => format!("(ambiguous selector {}.{name})", self.show(ty)),
            Lack::IsField => format!("({}.{name} is a field, not a method)", self.show(ty)),
            Lack::IsGeneric => format!("(method {name} has type parameters)"),
            Lack::PointerReceiver => format!("(method {name} has pointer receiver)"),
            Lack::WrongType(found) => {
                format!(
                    "(wrong type for method {name})\n\t\thave {}\n\t\twant {}",
                    signature(found),
                    signature(wanted.ty)
                )
            }
        }
    }

    /// Whether `ty` may be the argument for a type parameter with this constraint.
    pub(crate) fn satisfies(&mut self, ty: Type, constraint: Type) -> Result<(), String> {
        let Some(iface) = constraint.interface() else { return Ok(()) };
        let own_terms = match constraint_of(ty).or(ty.interface()) {
            Some(own) => interface_terms(own),
            None if is_param(ty) || ty.basic() == Some(Basic::Invalid) => return Ok(()),
            None => Some([Term { tilde: false, ty }].into_iter().collect()),
        };
        if own_terms.as_ref().is_some_and(|terms| terms.is_empty()) {
            return Ok(());
        }
        self.has_methods(ty, iface).or_else(|cause| self.unsatisfied(ty, constraint, &format!(" {cause}")))?;
        if let Some(terms) = interface_terms(iface) {
            let admits = |own: &Term| terms.iter().any(|&term| covers(term, *own));
            if !own_terms.is_some_and(|own| own.iter().all(admits)) {
                let union = terms.iter().map(|&term| self.show_term(term)).collect::<Vec<_>>().join(" | ");
                let cause = match terms.iter().find(|term| term.ty == ty.underlying()) {
                    _ if terms.is_empty() => " (empty type set)".into(),
                    _ if is_param(ty) => String::new(),
                    Some(term) => format!(" (possibly missing ~ for {} in {union})", self.show(term.ty)),
                    None => format!(" ({} missing in {union})", self.show(ty)),
                };
                return self.unsatisfied(ty, constraint, &cause);
            }
        }
        if iface.comparable && self.comparable(ty, true).is_err() {
            if self.comparable(ty, false).is_err() {
                return self.unsatisfied(ty, Type::comparable(), "");
            }
            if !self.allows(20) {
                return Err(format!("{} to satisfy comparable requires go1.20 or later", self.show(ty)));
            }
        }
        Ok(())
    }

    pub(crate) fn unsatisfied(&self, ty: Type, constraint: Type, cause: &str) -> Result<(), String> {
        let shown = match constraint.kind() {
            Kind::Interface(Interface { methods, terms: Some(terms), comparable: false }) if methods.is_empty() => {
                terms.iter().map(|&term| self.show_term(term)).collect::<Vec<_>>().join(" | ")
            }
            _ => self.show(constraint),
        };
        Err(format!("{} does not satisfy {shown}{cause}", self.show(ty)))
    }
}

/// Whether an earlier error may have cost the type some of its fields or methods.
pub(crate) fn has_invalid_parts(ty: Type) -> bool {
    let ty = ty.pointee().unwrap_or(ty);
    let is_invalid = |ty: Type| ty.basic() == Some(Basic::Invalid);
    is_invalid(ty)
        || matches!(ty.kind(), Kind::Param(param) if param.constraint().is_some_and(is_invalid))
        || ty.fields().iter().any(|field| field.embedded && is_invalid(field.ty))
}
