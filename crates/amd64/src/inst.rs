//! Instructions between selection and encoding. They name their registers by index into their operands.

use codegen::barrier::Overwrite;
use codegen::{Facts, Mem};
use iced_x86::Mnemonic;
use ir::{Bounds, Sym, Ty};

/// In bytes. For a vector register, all sizes below `Y` mean its lower half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    B = 1,
    W = 2,
    D = 4,
    Q = 8,
    X = 16,
    Y = 32,
}

impl Size {
    pub(crate) fn of(ty: Ty) -> Self {
        match ty.bytes() {
            1 => Self::B,
            2 => Self::W,
            4 => Self::D,
            16 => Self::X,
            32 => Self::Y,
            _ => Self::Q,
        }
    }

    /// The size in which arithmetic is done: writing less than 32 bits of a register is slow.
    pub(crate) fn widened(ty: Ty) -> Self {
        Self::of(ty).max(Self::D)
    }
}

/// A condition on the flags, numbered as in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cc {
    Below = 2,
    AboveEq,
    Eq,
    Ne,
    BelowEq,
    Above,
    Parity = 10,
    NoParity,
    Less,
    GreaterEq,
    LessEq,
    Greater,
    /// `Eq` and `NoParity`: floats are equal. No single instruction tests it.
    FloatEq,
    FloatNe,
}

/// Each condition with its negation, and the instructions that move and set on it.
const CONDITIONS: [(Cc, Cc, Mnemonic, Mnemonic); 14] = [
    (Cc::Below, Cc::AboveEq, Mnemonic::Cmovb, Mnemonic::Setb),
    (Cc::AboveEq, Cc::Below, Mnemonic::Cmovae, Mnemonic::Setae),
    (Cc::Eq, Cc::Ne, Mnemonic::Cmove, Mnemonic::Sete),
    (Cc::Ne, Cc::Eq, Mnemonic::Cmovne, Mnemonic::Setne),
    (Cc::BelowEq, Cc::Above, Mnemonic::Cmovbe, Mnemonic::Setbe),
    (Cc::Above, Cc::BelowEq, Mnemonic::Cmova, Mnemonic::Seta),
    (Cc::Parity, Cc::NoParity, Mnemonic::Cmovp, Mnemonic::Setp),
    (Cc::NoParity, Cc::Parity, Mnemonic::Cmovnp, Mnemonic::Setnp),
    (Cc::Less, Cc::GreaterEq, Mnemonic::Cmovl, Mnemonic::Setl),
    (Cc::GreaterEq, Cc::Less, Mnemonic::Cmovge, Mnemonic::Setge),
    (Cc::LessEq, Cc::Greater, Mnemonic::Cmovle, Mnemonic::Setle),
    (Cc::Greater, Cc::LessEq, Mnemonic::Cmovg, Mnemonic::Setg),
    (Cc::FloatEq, Cc::FloatNe, Mnemonic::INVALID, Mnemonic::INVALID),
    (Cc::FloatNe, Cc::FloatEq, Mnemonic::INVALID, Mnemonic::INVALID),
];

impl Cc {
    fn row(self) -> (Self, Self, Mnemonic, Mnemonic) {
        CONDITIONS[self as usize - if self as usize >= Self::Parity as usize { 4 } else { 2 }]
    }

    pub(crate) fn negated(self) -> Self {
        self.row().1
    }

    pub(crate) fn cmov(self) -> Mnemonic {
        self.row().2
    }

    pub(crate) fn set(self) -> Mnemonic {
        self.row().3
    }

    /// The condition for a comparison of integers with its operands exchanged.
    pub(crate) fn swapped(self) -> Self {
        match self {
            Self::Below => Self::Above,
            Self::Above => Self::Below,
            Self::BelowEq => Self::AboveEq,
            Self::AboveEq => Self::BelowEq,
            Self::Less => Self::Greater,
            Self::Greater => Self::Less,
            Self::LessEq => Self::GreaterEq,
            Self::GreaterEq => Self::LessEq,
            _ => self,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arg {
    None,
    /// A register, or the place where the allocator spilled it.
    Operand(u8, Size),
    /// [`Plain::mem`]
    Mem(Size),
    /// [`Plain::imm`]
    Imm,
    /// X15
    Zero,
}

/// One machine instruction, with its destination first.
#[derive(Clone, Copy, PartialEq)]
pub struct Plain {
    pub mnemonic: Mnemonic,
    pub args: [Arg; 4],
    pub mem: Option<Mem<u8>>,
    pub imm: i64,
    pub locked: bool,
}

/// How to fill a block of memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Strategy {
    Unrolled,
    /// The addresses have no index, and are not symbols.
    Loop,
    /// With RDI, RCX, and RSI or RAX as scratch registers.
    Repeat,
}

pub struct Fill {
    pub to: Mem<u8>,
    /// None for zeros.
    pub from: Option<Mem<u8>>,
    pub size: u64,
    pub strategy: Strategy,
    /// The words of an unrolled copy that must be read singly, as bits.
    pub by_words: u64,
    /// Scratch registers, if the size calls for them.
    pub scalar: u8,
    pub vector: u8,
}

pub enum Inst {
    Plain(Plain),
    /// `(result)`
    Const {
        bits: i64,
        keep_flags: bool,
    },
    /// `(result, x)` with an immediate, or `(result, x, y)`: ADD, or LEA if the result is in a third register.
    Add {
        size: Size,
        imm: Option<i32>,
    },
    /// `(x)`: puts a 0 or 1 in the carry flag.
    CarryIn,
    /// `(result)`
    CarryOut,
    /// `(result, if false, if true)`, where the first two are one register.
    SelectFloat(Cc),
    /// `(divisor)`, with the dividend and quotient in AX and the remainder in DX. `guarded` treats -1 apart.
    Divide {
        size: Size,
        signed: bool,
        guarded: bool,
    },
    /// `(old value in AX, scratch, mask, the address's registers)`: applies a bitwise operation atomically.
    FetchUpdate {
        mnemonic: Mnemonic,
        size: Size,
        mem: Mem<u8>,
    },
    Fill(Box<Fill>),
    /// `swapped` says that the comparison has the limit first.
    BoundsCheck {
        compare: Plain,
        swapped: bool,
        kind: Bounds,
        signed: bool,
    },
    PanicIf(Cc, Sym),
    /// `(R12, R11, the registers of the pointers)`. It is unpreemptible from here to `EndBarrier`.
    Barrier(Vec<Overwrite<u8>>),
    EndBarrier,
    /// Start and end the use of vectors of this type. The upper halves of the registers are cleared, or SSE would be slow.
    EnterVectors(Ty),
    LeaveVectors(Ty),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct FlagUse {
    pub reads: bool,
    pub writes: bool,
}

impl Plain {
    pub(crate) fn only_compares(&self) -> bool {
        matches!(self.mnemonic, Mnemonic::Cmp | Mnemonic::Test | Mnemonic::Bt | Mnemonic::Ucomisd | Mnemonic::Ucomiss)
    }

    fn facts(&self) -> Facts {
        let Some(mem) = self.mem else { return Facts::default() };
        let mut facts = Facts { slots: [mem.slot(), None], ..Facts::default() };
        match self.mnemonic {
            Mnemonic::Lea => facts.exposes = true,
            Mnemonic::Prefetcht0 | Mnemonic::Prefetchnta => {}
            _ => {
                facts.probes = mem.probed();
                facts.writes = matches!(self.args[0], Arg::Mem(_)) && !self.only_compares();
            }
        }
        facts
    }
}

impl Inst {
    pub(crate) fn facts(&self) -> Facts {
        let writes = Facts { writes: true, ..Facts::default() };
        match self {
            Self::Plain(plain) => plain.facts(),
            Self::BoundsCheck { compare, .. } => Facts { checks: true, ..compare.facts() },
            Self::PanicIf(..) => Facts { checks: true, ..Facts::default() },
            Self::FetchUpdate { mem, .. } => Facts { slots: [mem.slot(), None], probes: mem.probed(), ..writes },
            Self::Fill(fill) => Facts {
                slots: [fill.to.slot(), fill.from.and_then(Mem::slot)],
                probes: fill.from.unwrap_or(fill.to).probed(),
                ..writes
            },
            &Self::EnterVectors(ty) => Facts { vectors: Some(ty), ..writes },
            Self::LeaveVectors(_) => Facts { vectors: Some(Ty::F64), ..writes },
            Self::Barrier(_) => Facts { barrier: true, ..writes },
            _ => Facts::default(),
        }
    }

    /// A `Const` counts as leaving the flags alone, which it does when told to.
    pub(crate) fn flag_use(&self) -> FlagUse {
        use Mnemonic::*;
        let (reads, writes) = match self {
            Self::Plain(plain) => match plain.mnemonic {
                Mov | Movzx | Movsx | Movsxd | Movbe | Lea | Movsd | Movss | Movq | Movd | Movaps | Xorps | Not
                | Bswap | Mulx | Shlx | Shrx | Sarx | Rorx => (false, false),
                Adc | Sbb => (true, true),
                other if CONDITIONS.iter().any(|row| row.2 == other || row.3 == other) => (true, false),
                _ => (false, true),
            },
            Self::Const { .. } | Self::EndBarrier => (false, false),
            Self::CarryOut | Self::SelectFloat(_) | Self::PanicIf(..) => (true, false),
            _ => (false, true),
        };
        FlagUse { reads, writes }
    }
}
