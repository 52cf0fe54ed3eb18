//! Copies and zeroes blocks of memory. Every aligned word is moved by one access, so no pointer is torn.

use codegen::Mem;
use ir::Ty;
use regalloc2::Allocation;

use super::{Emitter, register};
use crate::inst::{Fill, MAX_UNROLLED};
use crate::isa::{Branch, Cc, Transfer, WIDE, Writeback, forms, immediate};
use crate::registers::{Reg, SCRATCH, SECOND_SCRATCH, VECTOR_SCRATCH, ZERO};

/// How many bytes one round of a loop fills. A block of that size is also worth whole vector registers.
const STRIDE: u64 = 64;
const VECTOR_PAIR: i32 = 32;

/// A register and an offset.
type Place = (Reg, i32);

impl Emitter<'_, '_> {
    pub(super) fn fill(&mut self, fill: &Fill, operands: &[Allocation]) {
        let is_looped = fill.size > MAX_UNROLLED;
        let widest = if fill.size >= STRIDE && !fill.by_words { Ty::V128 } else { Ty::F64 };
        let mut place = |mem: Mem<u8>, scratch| {
            let (base, offset) = self.locate(mem.map(|index| register(operands, index)), scratch);
            // An offset that pairs cannot hold is added beforehand.
            let reaches =
                |at: i64| i32::try_from(at).is_ok_and(|at| Transfer::load(widest).pair(at, Writeback::None).is_some());
            let last =
                i64::from(offset) + (fill.size - 1) as i64 / i64::from(widest.bytes()) * i64::from(widest.bytes());
            if base == scratch
                || (!is_looped && reaches(offset.into()) && reaches(last))
                || (fill.size <= 8 && (-256..248).contains(&offset))
            {
                return (base, offset);
            }
            self.add_offset(scratch, base, offset);
            (scratch, 0)
        };
        let (to, from) = (place(fill.to, SCRATCH), fill.from.map(|from| place(from, SECOND_SCRATCH)));
        let scratch = fill.scratch.map_or(ZERO, |index| register(operands, index));
        if from.is_none() && widest == Ty::V128 {
            self.op(forms::VMOVI, &VECTOR_SCRATCH[..1]);
        }
        if is_looped {
            self.fill_in_rounds(from.is_some(), fill.size / STRIDE, scratch);
        }
        self.fill_unrolled(to, from, if is_looped { fill.size % STRIDE } else { fill.size } as i32, widest, scratch);
    }

    /// Moves both scratch registers along.
    fn fill_in_rounds(&mut self, copies: bool, rounds: u64, counter: Reg) {
        let (round, [first, second]) = (self.new_label(), VECTOR_SCRATCH);
        let pair = |transfer: Transfer| transfer.pair(VECTOR_PAIR, Writeback::After).unwrap_or_default();
        self.constant(counter, rounds);
        self.bind(round);
        for _ in 0..STRIDE as i32 / VECTOR_PAIR {
            if copies {
                self.op(pair(Transfer::load(Ty::V128)), &[first, SECOND_SCRATCH, Reg(0), second]);
            }
            self.op(pair(Transfer::store(Ty::V128)), &[first, SCRATCH, Reg(0), if copies { second } else { first }]);
        }
        self.op(
            forms::with_immediate(forms::SUBS | WIDE) | immediate::arithmetic(1).unwrap_or_default(),
            &[counter; 2],
        );
        self.branch(Some(Branch::on(Cc::NE)), round);
    }

    /// Two pieces at a time, which become pairs. The pieces do not overlap, which would keep a later copy from reading
    /// them out of the store buffer.
    fn fill_unrolled(&mut self, to: Place, from: Option<Place>, size: i32, widest: Ty, scratch: Reg) {
        let mut done = 0;
        for ty in [Ty::V128, Ty::F64, Ty::F32, Ty::I16, Ty::I8].into_iter().skip_while(|&ty| ty != widest) {
            let step = ty.bytes() as i32;
            let (ty, registers) = match from {
                None if ty == Ty::V128 => (ty, [VECTOR_SCRATCH[0]; 2]),
                None => (Ty::int(step as u64), [ZERO; 2]),
                Some(_) => (ty, if ty.is_int() { [scratch; 2] } else { VECTOR_SCRATCH }),
            };
            while size - done >= step {
                let pieces =
                    (0..((size - done) / step).min(2)).map(|index| (registers[index as usize], done + index * step));
                for (transfer, (base, start)) in
                    from.map(|from| (Transfer::load(ty), from)).into_iter().chain([(Transfer::store(ty), to)])
                {
                    pieces.clone().for_each(|(reg, offset)| self.transfer(transfer, reg, base, start + offset));
                }
                done += pieces.len() as i32 * step;
            }
        }
    }
}
