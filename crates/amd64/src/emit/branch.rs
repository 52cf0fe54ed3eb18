//! The bytes of branches and padding, whose sizes are settled last.

use crate::inst::Cc;

const NEAR_SIZE: u32 = 2;

/// The recommended no-ops of each length.
const PADDING: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

pub(crate) fn is_near(distance: i64) -> bool {
    i8::try_from(distance - i64::from(NEAR_SIZE)).is_ok()
}

pub(crate) fn size(cond: Option<Cc>, near: bool) -> u32 {
    if near { NEAR_SIZE } else { 5 + u32::from(cond.is_some()) }
}

pub(crate) fn write(out: &mut Vec<u8>, cond: Option<Cc>, near: bool, distance: i64) {
    let disp = ((distance - i64::from(size(cond, near))) as i32).to_le_bytes();
    match (cond, near) {
        (None, true) => out.push(0xeb),
        (None, false) => out.push(0xe9),
        (Some(cc), true) => out.push(0x70 + cc as u8),
        (Some(cc), false) => out.extend([0x0f, 0x80 + cc as u8]),
    }
    out.extend(&disp[..if near { 1 } else { 4 }]);
}

pub(crate) fn write_padding(out: &mut Vec<u8>, size: u32) {
    let mut left = size as usize;
    while left > 0 {
        let nop = PADDING[left.min(PADDING.len()) - 1];
        out.extend(nop);
        left -= nop.len();
    }
}
