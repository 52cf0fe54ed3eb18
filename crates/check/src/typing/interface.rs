//! Builds interfaces and constraints, merging in what they embed.

use base::HashMap;
use syntax::ast::{BinaryOp, Expr, ExprKind, Field, UnaryOp};
use types::{Interface, InterfaceMethod, Kind, Term, Type};

use super::type_set::{covers, is_param};
use crate::checker::{Check, Checker, Reported, invalid};

/// Keeps the pairwise work on unions small.
const MAX_UNION_TERMS: usize = 100;

impl<'a> Checker<'a> {
    pub(super) fn interface_type(&mut self, elements: &'a [Field]) -> Type {
        let mut iface = Interface::default();
        // Each method's type, and whether it is written here.
        let mut seen = HashMap::<types::Ident, (Type, bool)>::default();
        let mut is_broken = false;
        for element in elements {
            let (methods, at) = match element.names.first() {
                Some(&name) if name.name.is_blank() => {
                    report!(self, name, "methods must have a unique non-blank name");
                    continue;
                }
                Some(name) => {
                    let method =
                        InterfaceMethod { ident: self.member_ident(name.name), ty: self.type_expr(&element.ty) };
                    (vec![method], name.pos)
                }
                None => {
                    let Ok(embedded) = self.union(&element.ty) else {
                        is_broken = true;
                        continue;
                    };
                    iface.comparable |= embedded.comparable;
                    iface.terms = intersect(iface.terms, embedded.terms);
                    (embedded.methods, element.ty.start_pos())
                }
            };
            let explicit = !element.names.is_empty();
            for method in methods {
                match seen.get_mut(&method.ident) {
                    None => {
                        seen.insert(method.ident, (method.ty, explicit));
                        iface.methods.push(method);
                    }
                    Some((ty, written)) if *ty == method.ty && !(explicit && *written) && self.allows(14) => {
                        *written |= explicit;
                    }
                    Some(_) => report!(self, at, "duplicate method {}", method.ident.name),
                }
            }
        }
        iface.methods.sort_by_key(|method| method.ident.sort_key());
        if is_broken { invalid() } else { Type::new(Kind::Interface(iface)) }
    }

    /// The constraint of a type parameter, which may leave out the `interface{ }` around a union.
    pub(crate) fn constraint(&mut self, expr: &'a Expr) -> Type {
        let Ok(iface) = self.union(expr) else { return invalid() };
        let written = self.node(expr.id).ty;
        if written.is_interface() { written } else { Type::new(Kind::Interface(iface)) }
    }

    /// An embedded element, as an interface.
    fn union(&mut self, expr: &'a Expr) -> Check<Interface> {
        let mut parts = vec![expr];
        while let Some(ExprKind::Binary(BinaryOp::Or, left, right)) = parts.last().map(|part| &part.kind) {
            parts.pop();
            parts.extend([&**right, &**left]);
        }
        parts.reverse();
        if let Some(part) = parts.get(MAX_UNION_TERMS) {
            return self.too_many_terms(part);
        }
        let written: Vec<_> = parts.iter().map(|part| self.term(part)).collect();
        if let [Ok(Term { tilde: false, ty })] = written[..]
            && let Some(iface) = ty.interface()
        {
            if iface.terms.is_some() && ty.decl().is_some_and(|decl| decl.pkg() != self.pkg) {
                self.require_version(18, expr, format_args!("embedding constraint interface {expr}"));
            }
            return Ok(iface.clone());
        }
        if written.iter().all(Result::is_ok) {
            self.require_version(18, expr, format_args!("embedding non-interface type {expr}"));
        }
        let mut terms = Some(Vec::new());
        let mut plain = Vec::<Term>::new();
        for (part, term) in parts.iter().zip(&written) {
            let Ok(term) = *term else { continue };
            let added = match term.ty.interface() {
                Some(iface) if !iface.methods.is_empty() => {
                    return fail!(self, part, "cannot use {part} in union ({part} contains methods)");
                }
                Some(iface) if iface.comparable => {
                    return fail!(self, part, "cannot use {part} in union ({part} is or embeds comparable)");
                }
                Some(iface) => iface.terms.clone(),
                None => {
                    if let Some(&other) = plain.iter().find(|&&other| covers(other, term) || covers(term, other)) {
                        report!(self, part, "overlapping terms {part} and {}", self.show_term(other));
                    }
                    plain.push(term);
                    Some(vec![term])
                }
            };
            terms = terms.zip(added).map(|(terms, added)| added.into_iter().fold(terms, include));
            if terms.as_ref().is_some_and(|terms| terms.len() > MAX_UNION_TERMS) {
                return self.too_many_terms(part);
            }
        }
        if written.iter().any(Result::is_err) {
            return Err(Reported);
        }
        Ok(Interface { terms, ..Interface::default() })
    }

    fn too_many_terms<T>(&mut self, at: &Expr) -> Check<T> {
        fail!(self, at, "cannot handle more than {MAX_UNION_TERMS} union terms (implementation restriction)")
    }

    fn term(&mut self, expr: &'a Expr) -> Check<Term> {
        let (tilde, syntax) = match &expr.kind {
            ExprKind::Unary(UnaryOp::Tilde, inner) => (true, &**inner),
            _ => (false, expr),
        };
        let ty = self.type_expr(syntax);
        self.complete(ty)?;
        self.valid(ty, expr)?;
        if is_param(ty) {
            return fail!(self, syntax, "cannot use a type parameter as constraint or term: {syntax}");
        }
        if tilde && ty.is_interface() {
            return fail!(self, expr, "invalid use of ~ ({syntax} is an interface)");
        }
        if tilde && ty != ty.underlying() {
            return fail!(
                self,
                expr,
                "invalid use of ~ (underlying type of {syntax} is {})",
                self.show(ty.underlying())
            );
        }
        Ok(Term { tilde, ty })
    }

    pub(super) fn show_term(&self, term: Term) -> String {
        format!("{}{}", if term.tilde { "~" } else { "" }, self.show(term.ty))
    }
}

/// Adds a term to a union, keeping the terms disjoint.
fn include(mut terms: Vec<Term>, term: Term) -> Vec<Term> {
    if !terms.iter().any(|&other| covers(other, term)) {
        terms.retain(|&other| !covers(term, other));
        terms.push(term);
    }
    terms
}

/// `None` stands for all types.
fn intersect(a: Option<Vec<Term>>, b: Option<Vec<Term>>) -> Option<Vec<Term>> {
    let (Some(a), Some(b)) = (&a, &b) else { return a.or(b) };
    let within = |terms: &[Term], term: Term| terms.iter().any(|&outer| covers(outer, term));
    let shared = a.iter().filter(|&&term| within(b, term)).chain(b.iter().filter(|&&term| within(a, term)));
    Some(shared.copied().fold(Vec::new(), include))
}
