//! Conditions, and the branches on them.

use super::{WIDE, forms};
use crate::registers::Reg;

/// A condition on the flags, numbered as in the encoding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Cc(pub u32);

impl Cc {
    pub(crate) const EQ: Self = Self(0);
    pub(crate) const NE: Self = Self(1);
    pub(crate) const HS: Self = Self(2);
    pub(crate) const LO: Self = Self(3);
    pub(crate) const MI: Self = Self(4);
    pub(crate) const HI: Self = Self(8);
    pub(crate) const LS: Self = Self(9);
    pub(crate) const GE: Self = Self(10);
    pub(crate) const LT: Self = Self(11);
    pub(crate) const GT: Self = Self(12);
    pub(crate) const LE: Self = Self(13);

    pub(crate) fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// The condition for a comparison of integers with its operands exchanged.
    pub(crate) fn swapped(self) -> Self {
        let mirrors = [(Self::HS, Self::LS), (Self::LO, Self::HI), (Self::GE, Self::LE), (Self::LT, Self::GT)];
        let mut both_ways = mirrors.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        both_ways.find(|pair| pair.0 == self).map_or(self, |pair| pair.1)
    }

    /// Flags, as `NZCV`, for which it holds.
    pub(crate) fn witness(self) -> u32 {
        match self {
            Self::MI | Self::LT => 0b1000,
            Self::EQ | Self::LE => 0b0100,
            Self::HS | Self::HI => 0b0010,
            _ => 0,
        }
    }

    /// As a field of the instructions that select or compare on it.
    pub(crate) fn field(self) -> u32 {
        self.0 << 12
    }
}

/// A conditional branch without its distance.
#[derive(Clone, Copy)]
pub struct Branch(pub u32);

/// Turns `CBZ` and `TBZ` into their opposites.
const IF_NOT: u32 = 1 << 24;

impl Branch {
    pub(crate) fn on(cc: Cc) -> Self {
        Self(forms::B_COND | cc.0)
    }

    /// `size` is [`WIDE`] or nothing.
    pub(crate) fn if_zero(size: u32) -> Self {
        Self(forms::CBZ | size)
    }

    pub(crate) fn if_bit_set(bit: u32) -> Self {
        Self(forms::TBNZ | ((bit << 26) & WIDE) | (bit % 32) << 19)
    }

    pub(crate) fn testing(self, reg: Reg) -> Self {
        Self(self.0 | reg.0)
    }

    pub(crate) fn negated(self) -> Self {
        Self(self.0 ^ if self.0 >> 24 == forms::B_COND >> 24 { 1 } else { IF_NOT })
    }

    /// Of its distance, which counts instructions.
    fn distance_bits(self) -> u32 {
        if (self.0 & !WIDE) >> 25 == forms::TBZ >> 25 { 14 } else { 19 }
    }

    pub(crate) fn reaches(self, distance: i64) -> bool {
        (-2 << self.distance_bits()..2 << self.distance_bits()).contains(&distance)
    }

    /// A conditional branch that is not `near` skips an unconditional one, which reaches further than a function is long.
    pub(crate) fn words(branch: Option<Self>, near: bool, distance: i64) -> impl Iterator<Item = u32> {
        let field = |distance: i64, bits: u32| (distance / 4) as u32 & ((1 << bits) - 1);
        let conditional = |branch: Self, distance| branch.0 | field(distance, branch.distance_bits()) << 5;
        let jump = |distance| forms::B | field(distance, 26);
        let (first, second) = match branch {
            None => (jump(distance), None),
            Some(branch) if near => (conditional(branch, distance), None),
            Some(branch) => (conditional(branch.negated(), 8), Some(jump(distance - 4))),
        };
        std::iter::once(first).chain(second)
    }
}
