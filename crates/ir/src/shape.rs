//! How a Go value is held in SSA form.

use smallvec::SmallVec;
use types::{Basic, Kind, Type};

use crate::Ty;

/// The integers and floats that every calling convention has registers for. A value with more stays in memory, even
/// where a roomier convention passes it in registers, so that the passes treat it alike on every target.
const FEWEST_REGISTERS: [usize; 2] = [9, 15];

#[derive(Clone, Copy)]
enum Limit {
    /// The rules of a calling convention with this many integer and float registers.
    Registers([usize; 2]),
    Scalars(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub offset: u32,
    pub ty: Ty,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One value for each register that Go's calling convention would use, in the same order. None for an empty type.
    Scalars(SmallVec<[Scalar; 4]>),
    /// One `Ptr`, to the value.
    Memory,
}

impl Shape {
    pub fn of(ty: Type) -> Self {
        Self::in_registers(ty, FEWEST_REGISTERS).map_or(Self::Memory, Self::Scalars)
    }

    /// The scalars of a value that a calling convention can pass in so many integer and float registers.
    #[inline]
    pub fn in_registers(ty: Type, counts: [usize; 2]) -> Option<SmallVec<[Scalar; 4]>> {
        let mut out = SmallVec::new();
        (ty.size() == 0 || flatten(ty, 0, &mut out, Limit::Registers(counts))).then_some(out)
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
        flatten(ty, 0, &mut out, Limit::Scalars(limit)).then_some(out)
    }

    pub fn value_count(&self) -> usize {
        match self {
            Self::Scalars(scalars) => scalars.len(),
            Self::Memory => 1,
        }
    }
}

fn flatten(ty: Type, offset: u32, out: &mut SmallVec<[Scalar; 4]>, limit: Limit) -> bool {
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
            let longest = if let Limit::Scalars(most) = limit { most as u64 } else { 1 };
            return len <= longest
                && (0..len).all(|index| flatten(elem, offset + (index * elem.size()) as u32, out, limit));
        }
        Kind::Struct(fields) => {
            return (fields.iter().enumerate())
                .all(|(index, field)| flatten(field.ty, offset + ty.field_offset(index) as u32, out, limit));
        }
        _ => &[pointer],
    };
    out.extend(parts.iter().zip(0..).map(|(&ty, index)| Scalar { offset: offset + index * ty.bytes(), ty }));
    let floats = || out.iter().filter(|scalar| scalar.ty.is_float()).count();
    match limit {
        Limit::Scalars(most) => out.len() <= most,
        Limit::Registers([integers, most_floats]) => floats() <= most_floats && out.len() - floats() <= integers,
    }
}
