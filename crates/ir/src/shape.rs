//! How a Go value is held in SSA form.

use smallvec::SmallVec;
use types::{Basic, Kind, Type};

use crate::Ty;

/// The register counts of the roomiest calling convention: whatever may travel in registers must be scalars.
const MAX_INTEGERS: usize = 9;
const MAX_FLOATS: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub offset: u32,
    pub ty: Ty,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One value for each register that Go's calling convention would use, in the same order. None for an empty type.
    Scalars(SmallVec<[Scalar; 4]>),
    /// One `Ptr`, to the value. Never passed in registers.
    Memory,
}

impl Shape {
    pub fn of(ty: Type) -> Self {
        let mut scalars = SmallVec::new();
        if ty.size() == 0 || flatten(ty, 0, &mut scalars, None) { Self::Scalars(scalars) } else { Self::Memory }
    }

    /// The types of the SSA values that stand for values of these Go types, as arguments or results.
    pub fn value_types(types: &[Type]) -> SmallVec<[Ty; 8]> {
        let mut out = SmallVec::new();
        for &ty in types {
            match Self::of(ty) {
                Self::Scalars(scalars) => out.extend(scalars.iter().map(|scalar| scalar.ty)),
                Self::Memory => out.push(Ty::Ptr),
            }
        }
        out
    }

    /// For each of the SSA values that stand for values of these Go types, the type in memory that it is the address
    /// of, if it is one.
    pub fn in_memory(types: &[Type]) -> impl Iterator<Item = Option<Type>> {
        types.iter().flat_map(|&ty| {
            let shape = Self::of(ty);
            std::iter::repeat_n((shape == Self::Memory).then_some(ty), shape.value_count())
        })
    }

    /// Every scalar of a value in memory, array elements included; none if there are more than `limit`.
    pub fn leaves(ty: Type, limit: usize) -> Option<SmallVec<[Scalar; 4]>> {
        let mut out = SmallVec::new();
        flatten(ty, 0, &mut out, Some(limit)).then_some(out)
    }

    pub fn value_count(&self) -> usize {
        match self {
            Self::Scalars(scalars) => scalars.len(),
            Self::Memory => 1,
        }
    }
}

/// Without a `limit`, the rules of the calling convention apply.
fn flatten(ty: Type, offset: u32, out: &mut SmallVec<[Scalar; 4]>, limit: Option<usize>) -> bool {
    let pointer = if ty.has_pointers() { Ty::Ptr } else { Ty::I64 };
    let parts: &[Ty] = match ty.under() {
        Kind::Basic(Basic::String) => &[Ty::Ptr, Ty::I64],
        Kind::Basic(Basic::Float32) => &[Ty::F32],
        Kind::Basic(Basic::Float64) => &[Ty::F64],
        Kind::Basic(Basic::Complex64) => &[Ty::F32, Ty::F32],
        Kind::Basic(Basic::Complex128) => &[Ty::F64, Ty::F64],
        Kind::Basic(basic) if *basic != Basic::UnsafePointer => &[Ty::int(ty.size())],
        Kind::Slice(_) => &[pointer, Ty::I64, Ty::I64],
        Kind::Interface(_) => &[Ty::I64, Ty::Ptr],
        &Kind::Array(elem, len) => {
            return len <= limit.unwrap_or(1) as u64
                && (0..len).all(|index| flatten(elem, offset + (index * elem.size()) as u32, out, limit));
        }
        Kind::Struct(fields) => {
            return (fields.iter().enumerate())
                .all(|(index, field)| flatten(field.ty, offset + ty.field_offset(index) as u32, out, limit));
        }
        _ => &[pointer],
    };
    out.extend(parts.iter().zip(0..).map(|(&ty, index)| Scalar { offset: offset + index * ty.bytes(), ty }));
    if let Some(limit) = limit {
        return out.len() <= limit;
    }
    let floats = out.iter().filter(|scalar| scalar.ty.is_float()).count();
    floats <= MAX_FLOATS && out.len() - floats <= MAX_INTEGERS
}
