//! Comparing, copying and clearing a few bytes without a call.

use ir::{Cond, Helper, Op, Ty, Value};
use types::Basic;

use crate::Lowering;

const MAX_COMPARED: i64 = 32;
const MAX_COPIED: i64 = 32;
const MAX_CLEARED: i64 = 512;

/// Covers `size` bytes with words of one type. The last may overlap the one before it.
fn words(size: i64) -> impl Iterator<Item = (Ty, i32)> {
    let width = 1 << size.clamp(1, 8).ilog2();
    (0..size).step_by(width).map(move |offset| (Ty::int(width as u64), offset.min(size - width as i64) as i32))
}

impl Lowering<'_> {
    /// Programs rely on such a copy being free, as in `b.Write(append(b.AvailableBuffer(), ...))`.
    pub(crate) fn may_copy_onto_itself(&self, args: &[Value]) -> bool {
        let func = &*self.c.func;
        let is_unknown = |&address: &Value| {
            func[address].ty == Ty::Ptr && matches!(func[func.root(address)].op, Op::Param | Op::Load { .. })
        };
        func.as_const(args[2]).is_none() && args[..2].iter().all(is_unknown)
    }

    pub(crate) fn copy_if_apart(&mut self, args: &[Value]) {
        let (done, same) = (self.c.new_block(), self.c.cmp(Cond::Eq, args[0], args[1]));
        self.c.jump_if(same, done, &[]);
        self.call(Helper::Memmove.name(), args, &[]);
        self.c.enter(done, &[]);
    }

    /// Emits what a helper does, if its size is a small constant. Gives its result, or any value if it has none.
    pub(crate) fn expand_helper(&mut self, helper: Helper, args: &[Value]) -> Option<Value> {
        let size = self.c.func.as_const(*args.last()?)?;
        let mut result = self.c.bool(true);
        match helper {
            Helper::Memequal if (0..=MAX_COMPARED).contains(&size) => {
                let (join, merged) = self.c.join_block(&[Ty::I8]);
                for (index, (ty, offset)) in words(size).enumerate() {
                    if index > 0 {
                        let no = self.c.bool(false);
                        self.c.jump_unless(result, join, &[no]);
                    }
                    let [x, y] = [args[0], args[1]].map(|address| self.c.load(ty, address, offset));
                    result = self.c.cmp(Cond::Eq, x, y);
                }
                self.c.enter(join, &[result]);
                result = merged[0];
            }
            Helper::Memmove if (0..=MAX_COPIED).contains(&size) => {
                // Everything is read first, since the two may overlap.
                let read: Vec<_> = words(size).map(|(ty, offset)| (offset, self.c.load(ty, args[1], offset))).collect();
                read.into_iter().for_each(|(offset, word)| self.c.store(args[0], offset, word));
            }
            Helper::Memclr if (0..=MAX_CLEARED).contains(&size) => {
                self.c.zero(Basic::Uint8.ty().array(size as u64), args[0])
            }
            _ => return None,
        }
        Some(result)
    }
}
