//! Loads and stores, in each of their addressing modes.

use ir::Ty;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Store,
    /// Zeros fill the rest of the register.
    Load,
    LoadSigned,
}

/// What a load or store moves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Transfer {
    pub direction: Direction,
    /// Its size is `1 << shift` bytes.
    pub shift: u32,
    /// To or from a vector register, which takes 4 bytes or more.
    pub is_vector: bool,
}

/// How much of an index register counts, numbered as in the encoding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extend {
    UnsignedWord = 2,
    Whole = 3,
    SignedWord = 6,
}

/// Whether the offset is also added to the base register, numbered as in the encoding of a single transfer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writeback {
    None = 0,
    After = 1,
    Before = 3,
}

impl Transfer {
    pub(crate) fn load(ty: Ty) -> Self {
        Self { direction: Direction::Load, shift: ty.bytes().ilog2(), is_vector: ty.is_float() || ty.is_vector() }
    }

    pub(crate) fn store(ty: Ty) -> Self {
        Self { direction: Direction::Store, ..Self::load(ty) }
    }

    pub(crate) fn size(self) -> i32 {
        1 << self.shift
    }

    pub(crate) fn is_store(self) -> bool {
        self.direction == Direction::Store
    }

    pub(crate) fn has_pairs(self) -> bool {
        self.shift >= 2 && self.direction != Direction::LoadSigned
    }

    /// In whichever mode holds the offset.
    pub(crate) fn at(self, offset: i32) -> Option<u32> {
        let scaled =
            (offset % self.size() == 0).then(|| offset >> self.shift).filter(|count| (0..4096).contains(count));
        let scaled = scaled.map(|count| self.bits() | 1 << 24 | (count as u32) << 10);
        scaled.or_else(|| (-256..256).contains(&offset).then(|| self.unscaled(offset, Writeback::None)))
    }

    /// The offset is from -256 to 255.
    pub(crate) fn unscaled(self, offset: i32, writeback: Writeback) -> u32 {
        self.bits() | (offset as u32 & 0x1ff) << 12 | (writeback as u32) << 10
    }

    /// The index is `Rm`. It may be scaled by the size.
    pub(crate) fn indexed(self, extend: Extend, is_scaled: bool) -> u32 {
        self.bits() | 0x0020_0800 | (extend as u32) << 13 | u32::from(is_scaled) << 12
    }

    /// Of two neighbours, of which the second is in `Ra`.
    pub(crate) fn pair(self, offset: i32, writeback: Writeback) -> Option<u32> {
        let count = offset >> self.shift;
        (self.has_pairs() && offset % self.size() == 0 && (-64..64).contains(&count)).then(|| {
            let size = (self.shift - 2) << u32::from(!self.is_vector);
            let mode = if writeback == Writeback::None { 2 } else { writeback as u32 };
            let kind = size << 30 | u32::from(self.is_vector) << 26 | mode << 23 | u32::from(!self.is_store()) << 22;
            0x2800_0000 | kind | (count as u32 & 0x7f) << 15
        })
    }

    fn bits(self) -> u32 {
        let operation = self.direction as u32 | (self.shift / 4) << 1;
        0x3800_0000 | (self.shift % 4) << 30 | u32::from(self.is_vector) << 26 | operation << 22
    }

    /// Of a single transfer, in any mode.
    pub(crate) fn of(word: u32) -> Self {
        let (is_vector, operation) = (word >> 26 & 1 != 0, word >> 22 & 3);
        let direction = match operation {
            2 if !is_vector => Direction::LoadSigned,
            0 | 2 => Direction::Store,
            _ => Direction::Load,
        };
        Self { direction, shift: if is_vector && operation >= 2 { 4 } else { word >> 30 }, is_vector }
    }

    pub(crate) fn of_pair(word: u32) -> Self {
        let (is_vector, direction) =
            (word >> 26 & 1 != 0, [Direction::Store, Direction::Load][(word >> 22 & 1) as usize]);
        Self { direction, shift: 2 + (word >> 30 >> u32::from(!is_vector)), is_vector }
    }
}
