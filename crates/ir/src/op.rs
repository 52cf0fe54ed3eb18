//! The operations.

use base::Name;
use types::Type;

use crate::{Helper, Sym, VectorOp};

/// The type of an SSA value. A boolean is an `I8` that is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    I8,
    I16,
    I32,
    I64,
    /// Nil, or an address inside an object. The collector and the stack copier must see it at every call.
    ///
    /// Addresses that they need not see are `I64`: code, the type word of an interface, and memory outside the
    /// heap. Every operation that takes an address takes either type.
    Ptr,
    F32,
    F64,
    /// Vectors; see [`VectorOp`].
    V128,
    V256,
    /// Several results, each read by an [`Op::Result`].
    Tuple,
}

impl Ty {
    pub fn int(bytes: u64) -> Self {
        match bytes {
            1 => Self::I8,
            2 => Self::I16,
            4 => Self::I32,
            _ => Self::I64,
        }
    }

    #[inline]
    pub fn bytes(self) -> u32 {
        match self {
            Self::Void | Self::Tuple => 0,
            Self::I8 => 1,
            Self::I16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::Ptr | Self::F64 => 8,
            Self::V128 => 16,
            Self::V256 => 32,
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.bytes() * 8
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self, Self::V128 | Self::V256)
    }

    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The low bits of `value` that fit this type, sign-extended: the form in which constants are kept.
    #[inline]
    pub fn wrap(self, value: i64) -> i64 {
        let unused = 64 - self.bits();
        value.wrapping_shl(unused).wrapping_shr(unused)
    }

    /// The low bits of `value` that fit this type, zero-extended.
    #[inline]
    pub fn unsigned(self, value: i64) -> u64 {
        let unused = 64 - self.bits();
        (value as u64).wrapping_shl(unused).wrapping_shr(unused)
    }
}

/// A comparison. There is no "greater": swap the operands. Floats use `Eq`, `Ne`, `Lt` and `Le`, of which only `Ne`
/// holds for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Le,
    Below,
    BelowEq,
}

impl Cond {
    /// For integers, `!(a self b)` is `b result a`.
    pub fn negated_swapped(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Le,
            Self::Le => Self::Lt,
            Self::Below => Self::BelowEq,
            Self::BelowEq => Self::Below,
        }
    }
}

/// What a bounds check guards, numbered as the runtime's `BoundsErrorCode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bounds {
    Index,
    SliceLen,
    SliceCap,
    SliceLow,
    Slice3Len,
    Slice3Cap,
    Slice3High,
    Slice3Low,
    Convert,
}

impl Bounds {
    /// The comparison of the two operands that must hold.
    pub fn cond(self) -> Cond {
        if self == Self::Index { Cond::Below } else { Cond::BelowEq }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Even,
    Down,
    Up,
    Zero,
    /// To the nearest, and from a tie away from zero.
    Away,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    /// `()`: other processors see the stores before it ahead of those after it.
    Publish,
    /// `(address) -> value`
    Load,
    /// `(address, value)`
    Store,
    /// `(address, value) -> old`
    Swap,
    /// `(address, delta) -> old`
    Add,
    /// `(address, old, new) -> swapped`
    CompareAndSwap,
    /// `(address, mask)`, and gives the old value unless its type is `Void`.
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// In the symbol's ABI.
    Static(Sym),
    /// The first operand is a closure: it goes to the context register, and its first word is the code. A nil
    /// closure faults.
    Closure,
    /// As `Closure`, but the code is known.
    KnownClosure(Sym),
    /// The first operand is the address of the code.
    Code,
    /// As `Code`, for the method of an interface that has this number. High-level.
    Method(Type, u16),
    /// A function of the runtime whose effects are known. High-level.
    Helper(Helper),
    /// As `Static`, for a declaration that promises to keep none of its arguments. High-level.
    Borrowing(Sym),
}

impl Callee {
    /// How many operands come before the arguments.
    pub fn leading_operands(self) -> usize {
        usize::from(!matches!(self, Self::Static(_) | Self::Helper(_) | Self::Borrowing(_)))
    }
}

/// What the source calls an allocation, and what is known about its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A declared variable.
    Variable(Name),
    /// `new`, `&T{}` or a slice literal.
    Expression,
    /// The language or the runtime's rules guarantee that it does not outlive the frame.
    Frame,
}

/// An operation that *needs an instruction* is only where [`crate::Processor::support`] has shown that there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// An integer in the form of [`Ty::wrap`], the bits of a float likewise, or a nil `Ptr`. In no block.
    Const(i64),
    /// A symbol's address plus an offset, as `Ptr` or `I64`. In no block.
    Addr(Sym, i32),
    /// A block's parameter. The entry block's are the function's, by [`crate::Shape`]; for `Shape::Memory` it is the
    /// address of the callee's own copy.
    Param,
    /// Stands for its operand. [`crate::Function::resolve_copies`] removes it.
    Copy,
    /// One element of a tuple. All of a tuple's results follow it directly; unused ones may be absent.
    Result(u32),

    // Integers wrap. Operands have the type of the result. Of these, floats take Add, Sub, Mul, Div and Neg.
    Add,
    Sub,
    Mul,
    /// Signed, or of floats. An integer divisor is not zero; the most negative number divided by -1 wraps.
    Div,
    UDiv,
    Rem,
    URem,
    Neg,
    And,
    Or,
    Xor,
    /// Flips every bit. A boolean is negated by `Xor` with 1.
    Not,
    /// The count is of any integer type. The result is unspecified unless it is below the width.
    Shl,
    Shr,
    Sar,
    /// The count is of any integer type, and taken modulo the width.
    RotateLeft,
    /// The upper half of the signed or unsigned product of two `I64`.
    MulHigh,
    UMulHigh,
    /// `(a, b) -> (high, low)`, unsigned `I64`.
    MulWide,
    /// `(high, low, divisor) -> (quotient, remainder)`, unsigned `I64`. It cannot overflow. Needs an instruction.
    DivWide,
    /// `(a, b, carry) -> (sum, carry)`, all `I64`; a carry is 0 or 1.
    AddCarry,
    SubBorrow,
    /// Of an `I32` or `I64`, with the same type. Zero gives the width.
    TrailingZeros,
    /// The same, but zero gives any value.
    LowestBit,
    /// Of an `I32` or `I64`, with the same type: the number of bits up to the highest that is set.
    BitLen,
    /// Of an `I32` or `I64`, with the same type. Needs an instruction.
    PopCount,
    /// Of an `I32` or `I64`. Needs an instruction.
    BitReverse,
    /// Of an `I16`, `I32` or `I64`.
    ByteSwap,
    /// `(word: I64, byte: I8) -> I64` with bit `i` set if byte `i` of the word equals the byte. Only 8 bits are set.
    /// Like the next, it needs an instruction.
    MatchBytes,
    /// `(word: I64) -> I64` with bit `i` set if byte `i` of the word is negative.
    ByteSigns,

    Sqrt,
    Abs,
    /// Needs an instruction.
    Round(Rounding),
    /// As Go's `min` and `max` treat NaNs and zeros. They need an instruction.
    FloatMin,
    FloatMax,
    /// `a * b + c`, rounded once. Needs an instruction.
    FusedMulAdd,

    /// With the type of the result's lanes, or of the operands' for a comparison or a store. `Enter` and `Leave` have the
    /// type of the vectors.
    Vector(VectorOp, Ty),

    /// Of two operands of one type, to a boolean.
    Cmp(Cond),
    /// `(condition, if true, if false)`, without a branch if it is not of floats.
    Select,

    SignExtend,
    ZeroExtend,
    Truncate,
    /// From a signed `I32` or `I64`.
    IntToFloat,
    /// To a signed `I32` or `I64`, toward zero. Out of range, it gives what the processor gives.
    FloatToInt,
    /// The same two for an unsigned `I64`. They need an instruction.
    UintToFloat,
    FloatToUint,
    /// Between `F32` and `F64`.
    FloatResize,
    /// Between an integer and a float of the same size.
    Bitcast,
    /// The number is valid only until the stack moves, so this stays where it is.
    PtrToInt,
    /// `(number)`, or `(number, base)` when the number was computed from the pointer `base`, which is kept alive
    /// until here. It stays where it is.
    IntToPtr,
    /// `(address, I64)`, with the type of the address. A `Ptr` result stays inside the object, but only where the
    /// checks before it have passed: it must not move up.
    PtrAdd,

    /// Uninitialized memory in the frame. Each execution starts a new lifetime, and the memory is initialized before
    /// the next call. A `pinned` slot is in the entry block, is zero on entry and stays live throughout, for the
    /// runtime to read or for recovery.
    Slot {
        ty: Type,
        pinned: bool,
    },
    /// `(address)`. With `constant`, the memory never changes while the address is valid.
    Load {
        offset: i32,
        constant: bool,
    },
    /// `(address, value)`. With `barrier`, the collector's write barrier comes first.
    Store {
        offset: i32,
        barrier: bool,
    },
    /// `(to, from)`, which are the same or disjoint. Once lowered, a type with a `barrier` has at most
    /// [`MAX_BARRIER_WORDS`] pointers. Never a call, and never tears a pointer.
    Move {
        ty: Type,
        barrier: bool,
    },
    /// `(address)`, otherwise as `Move`.
    Zero {
        ty: Type,
        barrier: bool,
    },
    /// Sequentially consistent, and without write barriers.
    Atomic(Atomic),
    /// `(address)`
    Prefetch {
        streaming: bool,
    },
    /// `(value)`: it is computed, and if a pointer, live, until here.
    KeepAlive,
    /// A place for a debugger to stop, in an unoptimized function. The first comes once the parameters are in memory.
    Statement,

    /// `(address)`: faults if it is nil.
    NilCheck,
    /// `(index, limit)`, both `I64`: panics unless [`Bounds::cond`] holds. `signed` says how to print the index.
    BoundsCheck {
        kind: Bounds,
        signed: bool,
    },
    /// `(condition)`: if it holds, calls a function that takes nothing and never returns.
    PanicIf(Sym),

    /// The operands are those of the callee, then the arguments of the function type `sig`, by [`crate::Shape`]. The
    /// type is `Tuple`, however many results there are. A `Shape::Memory` argument is copied from its address; such a
    /// result is the address of a new copy in the frame, as from `Slot`.
    Call {
        callee: Callee,
        sig: Type,
    },

    /// The current goroutine, as `Ptr`. Calls can change it.
    GetG,
    /// The return address and the caller's stack pointer, as `I64`.
    CallerPc,
    CallerSp,
    /// The context register at entry. In the entry block, before any call.
    ClosurePtr,

    /// A new zeroed variable, wherever escape analysis puts it. High-level.
    New {
        ty: Type,
        origin: Origin,
    },
    /// `(scalars of the value)`: the address of an immutable copy, for an interface. High-level.
    Box(Type),
    /// `(length, capacity)`: the zeroed array of a new slice of this element type, after checking both. A third operand
    /// is a constant that the capacity does not exceed. High-level.
    MakeSlice(Type),
    /// Zeroed memory in the frame if escape analysis allows, else nil. High-level.
    Scratch(Type),
    /// `(captures)`: a closure of the function. With `frame`, it is known not to outlive the frame. High-level.
    MakeClosure {
        code: Sym,
        frame: bool,
    },
    /// An operand of the `MakeClosure` that made the running closure. In the entry block. High-level.
    Capture(u32),
    /// `(pointer)`: makes its target live on the heap, or with `contents`, what its target points at. High-level.
    Escape {
        contents: bool,
    },
    /// `(a, b)`, both `I64`: `0 <= a <= b` holds here, as it does of a length and a capacity. It keeps neither operand
    /// in use. High-level.
    Assume,
    /// `(float)`: the same number, which a conversion or a call has rounded, so that no later sum is fused with it.
    /// High-level.
    Rounded,
}

/// A closure is the address of its code, then one word for each capture.
pub fn capture_offset(index: usize) -> i32 {
    (types::PTR_SIZE as usize * (1 + index)) as i32
}

/// The most pointers in a lowered `Move` or `Zero` that has a write barrier.
pub const MAX_BARRIER_WORDS: u64 = 16;

/// What an instruction does besides giving its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing. It may be computed anywhere that its operands are.
    Pure,
    /// Nothing, but it is valid only after the checks and branches that lead to it.
    Guarded,
    /// It depends on the moment: on memory or on the stack's address. It can go when it is unused.
    Reads,
    /// It makes a new object. It can go when it is unused.
    Allocates,
    /// It may panic.
    Checks,
    /// It may write, panic or synchronize.
    Writes,
}

impl Op {
    #[inline]
    pub fn effect(self) -> Effect {
        use Op::*;
        match self {
            Vector(VectorOp::Enter | VectorOp::Leave | VectorOp::Store(_) | VectorOp::MaskedStore(_), _) => {
                Effect::Writes
            }
            Vector(VectorOp::Load(_) | VectorOp::MaskedLoad(_), _) => Effect::Reads,
            Vector(..)
            | Div
            | UDiv
            | Rem
            | URem
            | DivWide
            | PtrAdd
            | PopCount
            | Round(_)
            | FusedMulAdd
            | Result(_)
            | Param
            | Capture(_)
            | ClosurePtr
            | Assume
            | Load { constant: true, .. } => Effect::Guarded,
            Load { .. } | PtrToInt | IntToPtr | GetG | CallerSp => Effect::Reads,
            Slot { pinned: false, .. } | New { .. } | Box(_) | Scratch(_) | MakeClosure { .. } => Effect::Allocates,
            NilCheck | BoundsCheck { .. } | PanicIf(_) | MakeSlice(_) => Effect::Checks,
            Slot { .. }
            | Store { .. }
            | Move { .. }
            | Zero { .. }
            | Atomic(_)
            | Prefetch { .. }
            | KeepAlive
            | Statement
            | Call { .. }
            | Escape { .. } => Effect::Writes,
            _ => Effect::Pure,
        }
    }

    /// Whether an unused instruction must stay.
    #[inline]
    pub fn has_side_effect(self) -> bool {
        matches!(self.effect(), Effect::Checks | Effect::Writes)
    }

    /// Whether lowering must replace it.
    #[inline]
    pub fn is_high_level(self) -> bool {
        use Op::*;
        matches!(
            self,
            New { .. }
                | Box(_)
                | MakeSlice(_)
                | Scratch(_)
                | MakeClosure { .. }
                | Capture(_)
                | Escape { .. }
                | Assume
                | Rounded
                | Call { callee: Callee::Helper(_) | Callee::Borrowing(_) | Callee::Method(..), .. }
        )
    }

    #[inline]
    pub fn is_indirect_call(self) -> bool {
        matches!(self, Self::Call { callee: Callee::Closure | Callee::Code | Callee::Method(..), .. })
    }

    /// Whether it belongs to no block, and so is available everywhere.
    #[inline]
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Const(_) | Self::Addr(..))
    }

    #[inline]
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | And | Or | Xor | MulHigh | UMulHigh | Cmp(Cond::Eq | Cond::Ne))
    }

    /// The symbol that it names.
    pub fn symbol(self) -> Option<Sym> {
        match self {
            Self::Addr(sym, _)
            | Self::PanicIf(sym)
            | Self::MakeClosure { code: sym, .. }
            | Self::Call { callee: Callee::Static(sym) | Callee::Borrowing(sym) | Callee::KnownClosure(sym), .. } => {
                Some(sym)
            }
            _ => None,
        }
    }
}
