//! The rules about types alone: how they are spelled, and how they relate.

mod finite;
mod implements;
mod interface;
mod limits;
mod relations;
mod type_expr;
pub(crate) mod type_set;

pub(crate) use finite::Containment;
pub(crate) use implements::{Lack, has_invalid_parts};
pub(crate) use relations::parts;
pub(crate) use type_expr::repeated;
