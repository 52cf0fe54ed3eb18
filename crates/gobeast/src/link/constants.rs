//! The integer constants that debuggers are told of.

use types::{Basic, ObjectKind, Type, escape_path};
use world::Package;

pub(super) struct Constant {
    pub(super) name: String,
    pub(super) ty: Type,
    pub(super) bits: i64,
}

/// Only a package that is built for debugging, with `-N`, has any: finding them reads all of its declarations.
pub(super) fn described(package: &Package) -> Vec<Constant> {
    if !package.options.no_optimize {
        return Vec::new();
    }
    let declared = package.archive.package(|name| name != "_");
    let describe = |object: &types::Object| {
        let ObjectKind::Const(value) = &object.kind else { return None };
        let value = value.to_i128().filter(|_| object.ty.is(Basic::is_integer))?;
        let (ty, bits) = match object.ty.is(Basic::is_untyped) {
            true => (Basic::Int.ty(), value.try_into().ok()?),
            false => (object.ty, value as i64),
        };
        Some(Constant { name: format!("{}.{}", escape_path(&package.info.path), object.name), ty, bits })
    };
    declared.objects().iter().filter_map(describe).collect()
}
