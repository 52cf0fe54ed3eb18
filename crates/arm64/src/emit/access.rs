//! Loads and stores at any offset. One that follows an access to the memory beside its own is joined with it.

use codegen::{Base, Mem};
use goobj::{RelocKind, SymRef};
use ir::{Sym, SymKind};

use super::Emitter;
use crate::isa::{self, Extend, Transfer, Writeback, forms};
use crate::registers::{GOROUTINE, Reg, SCRATCH, STACK, ZERO};

/// The last access that could be the first half of a pair.
#[derive(Default)]
pub struct Pairing(Option<Half>);

#[derive(Clone, Copy)]
struct Half {
    /// Of its instruction.
    end: usize,
    transfer: Transfer,
    reg: Reg,
    base: Reg,
    offset: i32,
}

impl Half {
    fn joined_with(self, next: Self) -> Option<u32> {
        let (low, high) = if self.offset < next.offset { (self, next) } else { (next, self) };
        let overwrites_base = self.reg == self.base && !self.transfer.is_vector;
        let is_independent = self.transfer.is_store() || (self.reg != next.reg && !overwrites_base);
        let are_neighbours = self.base == next.base && high.offset - low.offset == self.transfer.size();
        let bits = self.transfer.pair(low.offset, Writeback::None)?;
        (self.transfer == next.transfer && are_neighbours && is_independent)
            .then(|| isa::with_registers(bits, &[low.reg, self.base, Reg(0), high.reg]))
    }
}

/// Whether the linker can put the low bits of an address into an access itself. It aligns data by its size, up to a
/// word at least, but for strings.
fn is_aligned(sym: Sym, offset: i32, transfer: Transfer) -> bool {
    let is_data = !matches!(sym.kind(), SymKind::String(_)) && !sym.is_compiled_func();
    transfer.shift == 0 || (is_data && transfer.size() <= 8 && offset % transfer.size() == 0)
}

impl Emitter<'_, '_> {
    pub(super) fn access(&mut self, transfer: Transfer, reg: Reg, mem: Mem<Reg>, extend: Extend) {
        match (mem.base, mem.index) {
            (Base::Reg(base), Some((index, scale))) => {
                self.op(transfer.indexed(extend, scale > 1), &[reg, base, index])
            }
            (Base::Symbol(sym), _) if is_aligned(sym, mem.disp, transfer) => {
                let symbol = self.refer_to(sym);
                self.access_symbol(transfer, reg, symbol, mem.disp);
            }
            _ => {
                let (base, offset) = self.locate(mem, SCRATCH);
                self.transfer(transfer, reg, base, offset);
            }
        }
    }

    pub(super) fn access_symbol(&mut self, transfer: Transfer, reg: Reg, symbol: SymRef, offset: i32) {
        let page = if transfer.is_store() || transfer.is_vector || reg == ZERO { SCRATCH } else { reg };
        self.link_next(RelocKind::PageAndAccess(transfer.shift as u8), Some(symbol), offset);
        self.op(forms::ADRP, &[page]);
        self.op(transfer.at(0).unwrap_or_default(), &[reg, page]);
    }

    /// A register and an offset for an address without an index. That of a symbol goes into `scratch`.
    pub(super) fn locate(&mut self, mem: Mem<Reg>, scratch: Reg) -> (Reg, i32) {
        match mem.base {
            Base::Reg(base) => (base, mem.disp),
            Base::Frame(area) => (STACK, self.offset_of(area) + mem.disp),
            Base::Goroutine => (GOROUTINE, mem.disp),
            Base::Symbol(sym) => {
                let symbol = self.refer_to(sym);
                self.symbol_address(scratch, symbol, mem.disp);
                (scratch, 0)
            }
        }
    }

    /// A large offset takes [`SCRATCH`], which must then be neither of the registers.
    pub(crate) fn transfer(&mut self, transfer: Transfer, reg: Reg, base: Reg, offset: i32) {
        let start = self.bytes.len();
        let half = Half { end: start + 4, transfer, reg, base, offset };
        let earlier = self.encoder.0.take().filter(|earlier| earlier.end == start && !self.is_at_label());
        if let Some(pair) = earlier.and_then(|earlier| earlier.joined_with(half)) {
            return self.bytes[start - 4..].copy_from_slice(&pair.to_le_bytes());
        }
        if let Some(bits) = transfer.at(offset) {
            self.encoder.0 = Some(half);
            return self.op(bits, &[reg, base]);
        }
        let rest = Some(offset & 0xfff).filter(|&low| transfer.at(low).is_some()).unwrap_or(0);
        self.add_offset(SCRATCH, base, offset - rest);
        self.op(transfer.at(rest).unwrap_or_default(), &[reg, SCRATCH]);
    }
}
