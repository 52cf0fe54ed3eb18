//! The constants that fit into instructions. Each function gives the fields that hold one.

use smallvec::{SmallVec, smallvec};

use super::{WIDE, forms};

/// For `ADD` and its kin: 12 bits, which may be shifted by 12.
pub(crate) fn arithmetic(number: i64) -> Option<u32> {
    match number {
        0..0x1000 => Some((number as u32) << 10),
        0x1000..0x100_0000 if number % 0x1000 == 0 => Some(1 << 22 | (number as u32) >> 2),
        _ => None,
    }
}

/// For `AND` and its kin: a rotated run of ones, which may repeat. `size` is [`WIDE`] or nothing.
pub(crate) fn mask(bits: u64, size: u32) -> Option<u32> {
    let bits = if size == WIDE { bits } else { u64::from(bits as u32) * 0x1_0000_0001 };
    let period = [2, 4, 8, 16, 32, 64].into_iter().find(|&period| bits.rotate_right(period) == bits)?;
    let start = (bits & !bits.rotate_left(1)).trailing_zeros();
    let ones = bits.rotate_right(start).trailing_ones();
    let is_one_run = start < 64 && ones * (64 / period) == bits.count_ones();
    is_one_run.then(|| {
        let (rotation, length) = ((period - start) % period, (!(2 * period - 1) & 0x3f) | (ones - 1));
        u32::from(period == 64) << 22 | rotation << 16 | length << 10
    })
}

/// The inverse of [`mask`].
pub(crate) fn mask_in(word: u32) -> u64 {
    let (rotation, length) = (word >> 16 & 0x3f, word >> 10 & 0x3f);
    let period = 1 << ((word >> 16 & 0x40) | (!length & 0x3f)).max(2).ilog2();
    let run = u64::MAX >> (63 - length % period);
    let bits = (0..64).step_by(period as usize).fold(0, |bits, at| bits | run << at).rotate_right(rotation);
    if word & WIDE != 0 { bits } else { bits & 0xffff_ffff }
}

/// For `FMOV`: a sign, an exponent from -3 to 4, and four bits of fraction.
pub(crate) fn float(number: f64) -> Option<u32> {
    let is_short = number.to_bits() << 16 == 0;
    (0..if is_short { 256 } else { 0 }).map(|byte| byte << 13).find(|&field| float_in(field) == number)
}

/// The inverse of [`float`].
pub(crate) fn float_in(word: u32) -> f64 {
    let byte = word >> 13 & 0xff;
    let magnitude = f64::from(16 + (byte & 15)) * f64::from(1 << ((byte >> 4 & 7) ^ 4)) / 128.0;
    if byte & 0x80 != 0 { -magnitude } else { magnitude }
}

/// For `MOVI`, which repeats it.
pub(crate) fn vector_byte(byte: u8) -> u32 {
    u32::from(byte >> 5) << 16 | u32::from(byte & 31) << 5
}

/// The instructions, without their destination, that put any number in a register.
pub(crate) fn sequence(bits: u64) -> SmallVec<[u32; 4]> {
    let (size, count) = if bits >> 32 == 0 { (0, 2) } else { (WIDE, 4) };
    let pieces = || (0..count).map(|place| (place, (bits >> (16 * place)) as u16));
    let others = |background: u16| pieces().filter(move |piece| piece.1 != background);
    let background = if others(u16::MAX).count() < others(0).count() { u16::MAX } else { 0 };
    if let Some(fields) = mask(bits, size).filter(|_| others(background).count() > 1) {
        return smallvec![forms::MOV_MASK | size | fields];
    }
    let word = |form: u32, (place, piece): (u32, u16)| form | size | place << 21 | u32::from(piece) << 5;
    let mut rest = others(background);
    let (place, piece) = rest.next().unwrap_or((0, background));
    let first = word(if background == 0 { forms::MOVZ } else { forms::MOVN }, (place, piece ^ background));
    std::iter::once(first).chain(rest.map(|piece| word(forms::MOVK, piece))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mask_has_its_fields_and_nothing_else_has_any() {
        let mut count = 0;
        for period in [2, 4, 8, 16, 32, 64] {
            for (ones, rotation) in (1..period).flat_map(|ones| (0..period).map(move |rotation| (ones, rotation))) {
                let bits = (0..64).step_by(period).fold(0u64, |bits, at| bits | (u64::MAX >> (64 - ones)) << at);
                let bits = bits.rotate_left(rotation as u32);
                assert_eq!(mask(bits, WIDE).map(|fields| mask_in(fields | WIDE)), Some(bits));
                count += 1;
            }
        }
        assert_eq!(count, 5334);
        assert_eq!([0, u64::MAX, 0b101, 0x00ff_0000_0000_00ff].map(|bits| mask(bits, WIDE)), [None; 4]);
        assert_eq!([0xffff_ffff, 0x8000_0001].map(|bits| mask(bits, 0).map(mask_in)), [None, Some(0x8000_0001)]);
    }

    #[test]
    fn only_short_floats_fit() {
        let fits = |number: f64| float(number).map(float_in) == Some(number);
        assert!([1.0, -0.125, 31.0, 1.9375].into_iter().all(fits));
        assert!(![0.0, 32.0, 0.1, 0.0625, f64::NAN].into_iter().any(fits));
    }

    #[test]
    fn a_number_takes_as_few_instructions_as_it_can() {
        let numbers = [0, u64::MAX, 0xffff_fffe, 0x5555_5555_5555_5555, 0x12_3456, !0x12_3456, 0x1234_5678_9abc_def0];
        assert_eq!(numbers.map(|bits| sequence(bits).len()), [1, 1, 1, 1, 2, 2, 4]);
    }
}
