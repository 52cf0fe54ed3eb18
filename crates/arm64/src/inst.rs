//! Instructions between selection and encoding. They name their registers by index into their operands.

use codegen::barrier::Overwrite;
use codegen::mir::{Area, Slot};
use codegen::{Facts, FlagEffect, Mem};
use ir::{Atomic, Bounds, Sym, Ty};

use crate::isa::{Branch, Extend, Transfer};

/// One machine instruction that does not touch memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Plain {
    /// All but the registers that are allocated.
    pub bits: u32,
    /// The operand in each of the [`crate::isa::FIELDS`]. A result is the first operand.
    pub fields: [Option<u8>; 4],
    pub flags: FlagEffect,
    pub reads_flags: bool,
}

/// A load or a store. If it has an index, it has no displacement.
///
/// A base that is only a part of an address may point outside its object. The pointer that it was made from is then one
/// more operand, so that the collector finds the object if the goroutine is preempted.
#[derive(Clone, Copy)]
pub struct Access {
    pub transfer: Transfer,
    /// None to store zeros.
    pub value: Option<u8>,
    pub mem: Mem<u8>,
    pub extend: Extend,
    /// The slot that it is in.
    pub slot: Option<Slot>,
}

pub struct Fill {
    /// Neither has an index.
    pub to: Mem<u8>,
    /// None for zeros.
    pub from: Option<Mem<u8>>,
    pub slots: [Option<Slot>; 2],
    pub size: u64,
    /// Its source has just been stored word by word, and a wider load would wait for that.
    pub by_words: bool,
    /// A scratch register, if the size calls for one.
    pub scratch: Option<u8>,
}

/// The largest block that is copied or zeroed without a loop.
pub(crate) const MAX_UNROLLED: u64 = 256;

/// An operand of a bounds check.
#[derive(Clone, Copy)]
pub enum Number<R> {
    Reg(R),
    /// One that `CMP` can hold.
    Constant(i64),
}

pub enum Inst {
    Plain(Plain),
    /// `(result)`
    Const(Ty, u64),
    SymbolAddress(Sym, i32),
    /// `(result)`. If it is not `exposed`, it is the base of accesses that say which slot they are in.
    FrameAddress {
        area: Area,
        offset: i32,
        exposed: bool,
    },
    /// `(result)`: the function's return address.
    CallerPc,
    Access(Access),
    Fill(Box<Fill>),
    /// `(address)`
    Prefetch {
        streaming: bool,
    },
    /// `(address, the operands in the order of the IR, the old value)`, of `1 << shift` bytes. A store has no old value,
    /// and a compare-and-swap leaves its outcome in the flags instead.
    Atomic {
        kind: Atomic,
        shift: u32,
    },
    /// Not both are constants.
    BoundsCheck {
        kind: Bounds,
        signed: bool,
        index: Number<u8>,
        limit: Number<u8>,
    },
    /// With the operand of the branch, if it has one.
    PanicIf(Branch, Sym),
    /// `(R24, R25, the registers of the pointers)`. It is unpreemptible from here to `EndBarrier`.
    Barrier(Vec<Overwrite<u8>>),
    EndBarrier,
    /// From here on, vector registers hold this type.
    Vectors(Ty),
}

impl Inst {
    pub(crate) fn facts(&self) -> Facts {
        let writes = Facts { writes: true, ..Facts::default() };
        match self {
            &Self::FrameAddress { area: Area::Slot(slot), exposed: true, .. } => {
                Facts { slots: [Some(slot), None], exposes: true, ..Facts::default() }
            }
            Self::Access(access) => Facts {
                slots: [access.slot, None],
                probes: access.mem.probed(),
                writes: access.transfer.is_store(),
                ..Facts::default()
            },
            Self::Fill(fill) => Facts { slots: fill.slots, probes: fill.from.unwrap_or(fill.to).probed(), ..writes },
            // Even a load counts as a write, so that nothing moves across it.
            Self::Atomic { kind, .. } => Facts { probes: (*kind != Atomic::Publish).then_some(0), ..writes },
            Self::BoundsCheck { .. } | Self::PanicIf(..) => Facts { checks: true, ..Facts::default() },
            Self::Barrier(_) => Facts { barrier: true, ..writes },
            &Self::Vectors(ty) => Facts { vectors: Some(ty), ..writes },
            _ => Facts::default(),
        }
    }

    pub(crate) fn flag_effect(&self) -> FlagEffect {
        match self {
            Self::Plain(plain) => plain.flags,
            Self::Fill(_) | Self::Atomic { .. } | Self::BoundsCheck { .. } | Self::Barrier(_) => FlagEffect::Overwrites,
            _ => FlagEffect::Keeps,
        }
    }
}
