//! Finds an itab in the cache of an assertion, and asks the runtime only if it is not there.

use ir::{Atomic, Cond, Helper, Op, Ty, Value};

use crate::Lowering;

/// The offset of the hash in a type descriptor.
const HASH: i32 = 16;

impl Lowering<'_> {
    /// The runtime keeps an open-addressed table of (type, itab) pairs, which always has a free entry.
    pub(crate) fn find_itab(&mut self, site: Value, ty: Value) -> Value {
        let (join, result) = self.c.join_block(&[Ty::I64]);
        // Another thread may have just filled it.
        let cache = match self.processor.keeps_loads_in_order() {
            true => self.c.load(Ty::Ptr, site, 0),
            false => self.c.emit(Op::Atomic(Atomic::Load), Ty::Ptr, &[site]),
        };
        let (mask, hash) = (self.c.load_constant(Ty::I64, cache, 0), self.c.load_constant(Ty::I32, ty, HASH));
        let hash = self.c.resize(hash, Ty::I64, false);
        let (probe, position) = self.c.join_block(&[Ty::I64]);
        self.c.enter(probe, &[hash]);
        let index = self.c.binary(Op::And, position[0], mask);
        let offset = self.c.binary_imm(Op::Mul, index, 16);
        let entry = self.c.binary(Op::PtrAdd, cache, offset);
        let (key, itab) = (self.c.load(Ty::I64, entry, 8), self.c.load(Ty::I64, entry, 16));
        let found = self.c.cmp(Cond::Eq, key, ty);
        self.c.jump_if(found, join, &[itab]);
        self.c.mark_cold();
        let (occupied, next) = (self.c.cmp_imm(Cond::Ne, key, 0), self.c.binary_imm(Op::Add, position[0], 1));
        self.c.jump_if(occupied, probe, &[next]);
        let itab = self.call(Helper::TypeAssert.name(), &[site, ty], &[Ty::I64]);
        self.c.enter(join, &itab);
        result[0]
    }
}
