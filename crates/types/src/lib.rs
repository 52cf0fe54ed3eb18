//! Go's types, constants and packages.
//!
//! A [`Type`] is a handle to an immutable, hash-consed value: two types are identical exactly when their handles are
//! equal. Aliases do not exist here; the checker resolves them away.

mod constant;
mod display;
mod layout;
mod lookup;
mod named;
mod package;
mod subst;
mod ty;

pub use constant::{Arithmetic, Constant};
pub use display::{Style, Synonyms, escape_path};
pub use layout::{Layout, PTR_SIZE};
pub use lookup::{Lookup, Member, MethodSetEntry, Selection};
pub use named::{Method, TypeDecl, TypeParam};
pub use package::{Object, ObjectKind, Package, Pkg};
pub use subst::Subst;
pub use ty::{Basic, ChanDir, Field, Ident, Interface, InterfaceMethod, Kind, Signature, Term, Type};
