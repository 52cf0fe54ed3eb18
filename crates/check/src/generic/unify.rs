//! Type unification: finds arguments for type parameters that make two types agree.

use types::{ChanDir, Interface, Kind, Type, TypeParam};

use crate::checker::Checker;
use crate::typing::parts;
use crate::typing::type_set::{core, is_param};

/// Parameters that are bound in terms of each other could be followed forever.
const MAX_INDIRECTIONS: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Match {
    Exact,
    /// Loose at the top, exact in the element types.
    Assignable,
    /// A defined type agrees with a literal like its underlying type, and channel directions are ignored.
    Loose,
}

pub(super) struct Unifier {
    pub(super) params: Vec<TypeParam>,
    /// Per parameter, its place in `bindings`. Parameters known to be equal share one.
    slots: Vec<usize>,
    bindings: Vec<Option<Type>>,
    indirections: u32,
}

impl Unifier {
    pub(super) fn new(params: Vec<TypeParam>, bindings: Vec<Option<Type>>) -> Self {
        Self { slots: (0..params.len()).collect(), params, bindings, indirections: 0 }
    }

    pub(super) fn index_of(&self, ty: Type) -> Option<usize> {
        let Kind::Param(param) = ty.kind() else { return None };
        self.params.iter().position(|candidate| candidate == param)
    }

    pub(super) fn get(&self, index: usize) -> Option<Type> {
        self.bindings[self.slots[index]]
    }

    pub(super) fn set(&mut self, index: usize, ty: Type) {
        self.bindings[self.slots[index]] = Some(ty);
    }

    pub(super) fn unknown_count(&self) -> usize {
        (0..self.params.len()).filter(|&index| self.get(index).is_none()).count()
    }

    pub(super) fn unify(&mut self, checker: &mut Checker<'_>, x: Type, y: Type, mode: Match) -> bool {
        if x == y {
            return true;
        }
        match (self.index_of(x), self.index_of(y)) {
            (Some(a), Some(b)) if self.slots[a] == self.slots[b] => true,
            (Some(a), Some(b)) if self.get(a).is_none() || self.get(b).is_none() => {
                let (keep, drop) = if self.get(a).is_some() { (a, b) } else { (b, a) };
                let (keep, drop) = (self.slots[keep], self.slots[drop]);
                self.slots.iter_mut().filter(|slot| **slot == drop).for_each(|slot| *slot = keep);
                true
            }
            (Some(index), _) => self.bind(checker, index, y, mode),
            (_, Some(index)) => self.bind(checker, index, x, mode),
            _ => self.unify_types(checker, x, y, mode),
        }
    }

    fn indirectly(&mut self, unify: impl FnOnce(&mut Self) -> bool) -> bool {
        self.indirections += 1;
        let agrees = self.indirections <= MAX_INDIRECTIONS && unify(self);
        self.indirections -= 1;
        agrees
    }

    fn bind(&mut self, checker: &mut Checker<'_>, index: usize, ty: Type, mode: Match) -> bool {
        let Some(known) = self.get(index) else {
            self.set(index, ty);
            return true;
        };
        if !self.indirectly(|unifier| unifier.unify(checker, known, ty, mode)) {
            return false;
        }
        // The result must not depend on the order of the arguments, so neither of two different interfaces can win.
        match (known.interface(), ty.interface()) {
            _ if self.index_of(ty).is_some() => return true,
            (Some(_), Some(_)) if known.decl().is_some() && ty.decl().is_some() => return known == ty,
            (Some(a), Some(b)) if a.methods.len() != b.methods.len() => return false,
            (Some(_), None) | (None, Some(_)) => return false,
            _ => {}
        }
        let is_directed = matches!(ty.under(), Kind::Chan(dir, _) if *dir != ChanDir::Both);
        if mode != Match::Exact && known.decl().is_none() && (ty.decl().is_some() || is_directed) {
            self.set(index, ty);
        }
        true
    }

    /// Neither type is one of the parameters being inferred.
    fn unify_types(&mut self, checker: &mut Checker<'_>, x: Type, y: Type, mode: Match) -> bool {
        if mode != Match::Exact {
            checker.try_complete(x);
            checker.try_complete(y);
            let by_methods = checker.allows(21);
            let is_literal = |ty: Type| ty.decl().is_none() && !is_param(ty);
            match (x.interface(), y.interface()) {
                (Some(a), Some(b)) if by_methods => {
                    let (fewer, more) = if a.methods.len() <= b.methods.len() { (a, y) } else { (b, x) };
                    return (a.comparable, &a.terms) == (b.comparable, &b.terms)
                        && self.has_methods(checker, more, fewer);
                }
                (Some(iface), None) if by_methods => return self.has_methods(checker, y, iface),
                (None, Some(iface)) if by_methods => return self.has_methods(checker, x, iface),
                // A recursive type can be unfolded forever.
                _ if (is_literal(x) || is_literal(y)) && (x.decl().is_some() || y.decl().is_some()) => {
                    let (x, y) = (x.underlying(), y.underlying());
                    return self.indirectly(|unifier| unifier.unify_structures(checker, x, y, mode));
                }
                _ => {}
            }
        }
        self.unify_structures(checker, x, y, mode)
    }

    fn unify_structures(&mut self, checker: &mut Checker<'_>, mut x: Type, mut y: Type, mode: Match) -> bool {
        if x == y {
            return true;
        }
        if is_param(y) && !is_param(x) {
            (x, y) = (y, x);
        }
        let same_outline = match (x.kind(), y.kind()) {
            (Kind::Param(_), _) => {
                let Some(core) = core(x) else { return false };
                return self.indirectly(|unifier| unifier.unify(checker, core, y, Match::Assignable));
            }
            (Kind::Pointer(_), Kind::Pointer(_))
            | (Kind::Slice(_), Kind::Slice(_))
            | (Kind::Map(..), Kind::Map(..)) => true,
            (Kind::Array(_, a), Kind::Array(_, b)) => a == b,
            (Kind::Chan(a, _), Kind::Chan(b, _)) => a == b || mode != Match::Exact,
            (Kind::Func(a), Kind::Func(b)) => a.variadic == b.variadic && a.params.len() == b.params.len(),
            (Kind::Named(a, _), Kind::Named(b, _)) => a == b,
            (Kind::Struct(a), Kind::Struct(b)) => {
                a.iter().map(|f| (f.ident, f.embedded, f.tag)).eq(b.iter().map(|f| (f.ident, f.embedded, f.tag)))
            }
            (Kind::Interface(a), Kind::Interface(b)) => {
                a.comparable == b.comparable && a.methods.iter().map(|m| m.ident).eq(b.methods.iter().map(|m| m.ident))
            }
            _ => false,
        };
        let mode = if mode == Match::Assignable && x.decl().is_none() { Match::Exact } else { mode };
        let (xs, ys) = (parts(x), parts(y));
        same_outline && xs.len() == ys.len() && xs.into_iter().zip(ys).all(|(x, y)| self.unify(checker, x, y, mode))
    }

    fn has_methods(&mut self, checker: &mut Checker<'_>, ty: Type, iface: &Interface) -> bool {
        iface.methods.iter().all(|wanted| {
            // A method with a pointer receiver still tells the types; assignment then explains what is wrong.
            let found = checker.method_of(ty, wanted.ident).or_else(|_| checker.method_of(ty.pointer(), wanted.ident));
            found.is_ok_and(|found| self.indirectly(|unifier| unifier.unify(checker, wanted.ty, found, Match::Exact)))
        })
    }
}
