//! Copies and zeroes blocks of memory. Every aligned word is moved by one instruction, so no pointer is torn.

use iced_x86::{Mnemonic, Register};
use regalloc2::Allocation;

use super::Place::{Imm, Reg};
use super::{Address, Emitter, Place, ZERO, register};
use crate::inst::{Cc, Fill, Size, Strategy};
use crate::registers::AX;

/// How many bytes one round of a loop fills.
const STRIDE: u64 = 64;
const REP_MOVSQ: [u8; 3] = [0xf3, 0x48, 0xa5];
const REP_STOSQ: [u8; 3] = [0xf3, 0x48, 0xab];

impl Emitter<'_, '_> {
    pub(super) fn fill(&mut self, fill: &Fill, operands: &[Allocation]) {
        let to = self.address(fill.to, operands);
        let from = fill.from.map(|from| self.address(from, operands));
        let scratch = [fill.scalar, fill.vector]
            .map(|index| operands.get(usize::from(index)).copied().unwrap_or(Allocation::none()));
        match fill.strategy {
            Strategy::Unrolled => self.fill_unrolled(to, from, fill.size, fill.by_words, scratch),
            Strategy::Loop => {
                // The index runs from minus the length up to zero.
                let (length, index) = ((fill.size - fill.size % STRIDE) as i32, register(scratch[0], Size::Q));
                let (to, from) = (to.plus(length), from.map(|from| from.plus(length)));
                let round = self.new_label();
                self.encode(Mnemonic::Mov, &[Reg(index), Imm((-length).into())]);
                self.bind(round);
                self.fill_unrolled(to.indexed(index, 1), from.map(|from| from.indexed(index, 1)), STRIDE, 0, scratch);
                self.encode(Mnemonic::Add, &[Reg(index), Imm(STRIDE as i64)]);
                self.branch_if(Cc::Ne, round);
                self.fill_unrolled(to, from, fill.size % STRIDE, 0, scratch);
            }
            Strategy::Repeat => {
                self.encode(Mnemonic::Lea, &[Reg(Register::RDI), Place::Mem(to, Size::Q)]);
                match from {
                    Some(from) => self.encode(Mnemonic::Lea, &[Reg(Register::RSI), Place::Mem(from, Size::Q)]),
                    None => self.clear(AX),
                }
                self.encode(Mnemonic::Mov, &[Reg(Register::RCX), Imm((fill.size / 8) as i64)]);
                self.bytes.extend(if from.is_some() { REP_MOVSQ } else { REP_STOSQ });
                let from = from.map(|_| Address::at(Register::RSI, 0));
                self.fill_unrolled(Address::at(Register::RDI, 0), from, fill.size % 8, 0, scratch);
            }
        }
    }

    /// The pieces do not overlap, which would keep a later copy from reading them out of the store buffer.
    fn fill_unrolled(
        &mut self,
        to: Address,
        from: Option<Address>,
        size: u64,
        by_words: u64,
        [scalar, vector]: [Allocation; 2],
    ) {
        let mut done = 0;
        while done < size {
            let is_split = by_words.unbounded_shr((done / 16 * 2) as u32) & 0b11 != 0;
            let mut pieces = [Size::X, Size::Q, Size::D, Size::W].into_iter().skip(is_split.into());
            let piece = pieces.find(|&piece| size - done >= piece as u64).unwrap_or(Size::B);
            let mnemonic = if piece == Size::X { Mnemonic::Movups } else { Mnemonic::Mov };
            let source = match from {
                Some(from) => {
                    let scratch = Reg(register(if piece == Size::X { vector } else { scalar }, piece));
                    self.encode(mnemonic, &[scratch, Place::Mem(from.plus(done as i32), piece)]);
                    scratch
                }
                None if piece == Size::X => Reg(ZERO),
                None => Imm(0),
            };
            self.encode(mnemonic, &[Place::Mem(to.plus(done as i32), piece), source]);
            done += piece as u64;
        }
    }
}
