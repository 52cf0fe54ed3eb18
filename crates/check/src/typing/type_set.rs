//! Questions about every type that a type parameter may stand for. Any other type stands for itself.

use smallvec::{SmallVec, smallvec};
use types::{Basic, ChanDir, Interface, Kind, Term, Type};

pub(crate) type Terms = SmallVec<[Term; 2]>;

pub(crate) fn is_param(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Param(_))
}

pub(crate) fn is_untyped(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Basic(basic) if basic.is_untyped())
}

/// Whether the type is predeclared, defined or a type parameter.
pub(crate) fn has_name(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Basic(_) | Kind::Named(..) | Kind::Param(_))
}

pub(crate) fn is_numeric(basic: Basic) -> bool {
    basic.is_integer() || basic.is_float() || basic.is_complex()
}

pub(crate) fn is_ordered(basic: Basic) -> bool {
    basic.is_integer() || basic.is_float() || basic.is_string()
}

pub(crate) fn is_bytes(ty: Type) -> bool {
    matches!(ty.under(), Kind::Slice(elem) if *elem == Basic::Uint8.ty())
}

/// The constraint of a type parameter.
pub(crate) fn constraint_of(ty: Type) -> Option<&'static Interface> {
    if let Kind::Param(param) = ty.kind() { param.constraint()?.interface() } else { None }
}

/// The terms that restrict an interface, if any do.
pub(crate) fn interface_terms(iface: &Interface) -> Option<Terms> {
    let admitted = |term: &Term| !iface.comparable || (term.ty.is_comparable() && !holds_interface(term.ty));
    iface.terms.as_ref().map(|terms| terms.iter().copied().filter(admitted).collect())
}

fn holds_interface(ty: Type) -> bool {
    match ty.under() {
        Kind::Array(elem, _) => holds_interface(*elem),
        Kind::Struct(fields) => fields.iter().any(|field| holds_interface(field.ty)),
        kind => matches!(kind, Kind::Interface(_)),
    }
}

/// Whether no type at all satisfies the constraint of a type parameter.
pub(crate) fn is_empty(ty: Type) -> bool {
    constraint_of(ty).and_then(interface_terms).is_some_and(|terms| terms.is_empty())
}

/// Empty for a type parameter whose constraint names no types.
pub(crate) fn terms(ty: Type) -> Terms {
    if is_param(ty) {
        constraint_of(ty).and_then(interface_terms).unwrap_or_default()
    } else {
        smallvec![Term { tilde: false, ty }]
    }
}

/// Whether there are specific types, and all pass the test.
pub(crate) fn all(ty: Type, mut test: impl FnMut(Type) -> bool) -> bool {
    if !is_param(ty) {
        return test(ty);
    }
    let terms = terms(ty);
    !terms.is_empty() && terms.iter().all(|term| test(term.ty))
}

pub(crate) fn all_basic(ty: Type, test: impl Fn(Basic) -> bool) -> bool {
    all(ty, |ty| ty.is(&test))
}

/// What `part` gives for every specific type, if it is always the same.
pub(crate) fn common<T: PartialEq + Copy>(ty: Type, mut part: impl FnMut(Type) -> Option<T>) -> Option<T> {
    let mut found = None;
    all(ty, |ty| part(ty).is_some_and(|part| *found.get_or_insert(part) == part)).then_some(found)?
}

/// The underlying type that all specific types share. Channels may differ in direction, if they allow a common one.
pub(crate) fn core(ty: Type) -> Option<Type> {
    if !is_param(ty) {
        return Some(ty.underlying());
    }
    let terms = terms(ty);
    let mut types = terms.iter().map(|term| term.ty.underlying());
    let first = types.next()?;
    types.try_fold(first, |a, b| match (a.kind(), b.kind()) {
        _ if a == b => Some(a),
        (Kind::Chan(ChanDir::Both, x), Kind::Chan(_, y)) if x == y => Some(b),
        (Kind::Chan(_, x), Kind::Chan(ChanDir::Both, y)) if x == y => Some(a),
        _ => None,
    })
}

pub(crate) fn core_kind(ty: Type) -> Option<&'static Kind> {
    core(ty).map(Type::kind)
}

pub(crate) fn has_nil(ty: Type) -> bool {
    all(ty, |ty| match ty.under() {
        Kind::Basic(basic) => matches!(basic, Basic::UnsafePointer | Basic::UntypedNil),
        Kind::Pointer(_) | Kind::Slice(_) | Kind::Map(..) | Kind::Chan(..) | Kind::Func(_) | Kind::Interface(_) => true,
        _ => false,
    })
}

/// Whether every type of `inner` is one of `outer`.
pub(crate) fn covers(outer: Term, inner: Term) -> bool {
    if outer.tilde { outer.ty == inner.ty.underlying() } else { outer == inner }
}

/// The type that an untyped value takes where any type would do.
pub(crate) fn default_type(ty: Type) -> Type {
    match ty.kind() {
        Kind::Basic(Basic::UntypedBool) => Basic::Bool.ty(),
        Kind::Basic(Basic::UntypedInt) => Basic::Int.ty(),
        Kind::Basic(Basic::UntypedRune) => Basic::Int32.ty(),
        Kind::Basic(Basic::UntypedFloat) => Basic::Float64.ty(),
        Kind::Basic(Basic::UntypedComplex) => Basic::Complex128.ty(),
        Kind::Basic(Basic::UntypedString) => Basic::String.ty(),
        _ => ty,
    }
}

/// The untyped type that two untyped operands share.
pub(crate) fn wider_untyped(a: Type, b: Type) -> Option<Type> {
    let (x, y) = (a.basic()?, b.basic()?);
    (x == y || (is_numeric(x) && is_numeric(y))).then(|| x.max(y).ty())
}
