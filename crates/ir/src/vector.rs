//! Operations on vectors. A vector holds lanes of one type from its low end; the bytes above them are garbage.
//!
//! Vectors exist only between [`VectorOp::Enter`] and [`VectorOp::Leave`], where there is no call and all have one
//! size, and only on a processor that is known to have them. A target says which operations it has, and their costs.

use crate::Ty;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    Enter,
    Leave,
    /// `(address)` and `(address, vector)`, of this many bytes: 4 or more.
    Load(u8),
    Store(u8),
    /// `(address, mask)` and `(address, mask, vector)`, of 16 bytes or more, in lanes of 4 or more. Where the mask is
    /// clear, memory is not touched and cannot fault.
    MaskedLoad(u8),
    MaskedStore(u8),
    /// The highest bit of each byte, as an `I32`.
    Signs,
    /// `(mask)`: four bits of each byte, as an `I64`. A target has this or `Signs`.
    Nibbles,
    /// `(scalar)`, in every lane.
    Splat,
    /// The lowest lane, as a scalar.
    First,
    /// Moves the upper half of this many bytes down.
    UpperHalf(u8),

    Add,
    Sub,
    /// Not of `I8` or `I64`.
    Mul,
    /// Of `I64`: the product of the unsigned low halves.
    MulHalves,
    Div,
    Sqrt,
    FusedMulAdd,
    And,
    Or,
    Xor,
    /// `(x, count)`: not of `I8`, and `Sar` not of `I64`. The count is a constant.
    Shl,
    Shr,
    Sar,
    /// The same from `I32` up, with a vector of counts.
    ShlEach,
    ShrEach,
    SarEach,
    /// Of integers below `I64`.
    Min {
        signed: bool,
    },
    Max {
        signed: bool,
    },
    ByteSwap,

    /// These give a mask: all ones in the lanes where they hold. Integers are signed, and have no `Le`.
    Eq,
    Lt,
    Le,
    /// `(mask, if set, if clear)`
    Blend,

    /// From lanes of the given type.
    SignExtend(Ty),
    ZeroExtend(Ty),
    /// From integers of twice the width.
    Narrow,
    /// Between `I32`, `F32` and `F64`, as the scalar operations convert.
    Convert(Ty),
}
