//! Chooses the functions that compare and hash values of a type.

use ir::{Blob, Sym, SymKind};
use types::{Basic, Kind, Type};
use world::World;

/// Whether two values are equal exactly when their bytes are.
pub fn is_plain_memory(ty: Type) -> bool {
    match ty.under() {
        Kind::Basic(basic) => !basic.is_float() && !basic.is_complex() && !basic.is_string(),
        Kind::Pointer(_) | Kind::Chan(..) => true,
        Kind::Array(..) | Kind::Struct(_) if ty.size() == 0 => ty.is_comparable(),
        Kind::Array(elem, _) => is_plain_memory(*elem),
        Kind::Struct(fields) => {
            let compared = fields.iter().filter(|field| !field.ident.name.is_blank());
            compared.map(|field| field.ty.size()).sum::<u64>() == ty.size()
                && fields.iter().all(|field| is_plain_memory(field.ty))
        }
        _ => false,
    }
}

/// The code of `func(p unsafe.Pointer, seed, size uintptr) uintptr`, which hashes plain memory.
pub fn memhash(world: &World) -> Sym {
    world.runtime_func("memhash")
}

/// The code of `func(p unsafe.Pointer, seed uintptr) uintptr` for a comparable type that is not plain memory.
pub fn hasher(world: &World, ty: Type) -> Sym {
    special(world, ty, "hash", SymKind::Hash)
}

/// A `func(p, q unsafe.Pointer) bool`, as a function value.
pub(crate) fn equal_value(world: &World, ty: Type) -> Sym {
    if is_plain_memory(ty) {
        plain(world, ty, "memequal")
    } else {
        Sym::func_value(special(world, ty, "equal", SymKind::Equal))
    }
}

/// A `func(p unsafe.Pointer, seed uintptr) uintptr`, as a function value.
pub(crate) fn hash_value(world: &World, ty: Type) -> Sym {
    if is_plain_memory(ty) { plain(world, ty, "memhash") } else { Sym::func_value(hasher(world, ty)) }
}

fn plain(world: &World, ty: Type, family: &str) -> Sym {
    let size = ty.size();
    if matches!(size, 0 | 1 | 2 | 4 | 8 | 16) {
        return Sym::func_value(world.runtime_func(&format!("{family}{}", size * 8)));
    }
    // A closure that holds the size.
    let code = world.runtime_func(&format!("{family}_varlen"));
    let bytes = [0, size].into_iter().flat_map(u64::to_le_bytes).collect();
    Sym::new(SymKind::Constant(Box::new(Blob { bytes, addresses: vec![(0, code, 0)] })))
}

fn special(world: &World, ty: Type, verb: &str, generated: fn(Type) -> SymKind) -> Sym {
    let prefix = match ty.under() {
        Kind::Basic(Basic::Float32) => "f32",
        Kind::Basic(Basic::Float64) => "f64",
        Kind::Basic(Basic::Complex64) => "c64",
        Kind::Basic(Basic::Complex128) => "c128",
        Kind::Basic(Basic::String) => "str",
        Kind::Interface(iface) if iface.methods.is_empty() => "nilinter",
        Kind::Interface(_) => "inter",
        &Kind::Array(elem, 1) => return special(world, elem, verb, generated),
        Kind::Struct(fields) if fields.len() == 1 && !fields[0].ident.name.is_blank() => {
            return special(world, fields[0].ty, verb, generated);
        }
        _ => return Sym::new(generated(ty)),
    };
    world.runtime_func(&format!("{prefix}{verb}"))
}
