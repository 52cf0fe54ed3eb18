//! `append`.

use ir::{Cond, Helper, Op, Ty, Value, Var};
use tree::{Builtin, Expr, ExprKind};
use types::Type;

use crate::place::Place;
use crate::{Builder, Val, elem_of};

/// A slice that does not escape starts in a buffer of this many bytes in the frame.
pub(crate) const FIRST_BUFFER: u64 = 32;
/// Each is set up on entry, and stays live until its last `append`.
const MAX_FIRST_BUFFERS: u32 = 64;

#[derive(Clone, Copy)]
pub(crate) struct FirstBuffer {
    /// Nil if the slice escapes.
    pub(crate) scratch: Value,
    /// The scratch serves once for each call of the function, since earlier results may still be in use.
    unused: Var,
    /// In elements.
    room: u64,
    /// What serves if the slice escapes; see [`crate::staging`].
    pub(crate) staging: Option<Value>,
}

impl<'a> Builder<'a> {
    /// With `home`, the slice is read from there and the result is written back; its pointer and capacity only when
    /// they change, which spares a write barrier.
    pub(crate) fn append(&mut self, builtin: Builtin, args: &'a [Expr], home: Option<(Value, i64)>) -> Val {
        let ty = self.ty(args[0].ty);
        let elem = elem_of(ty);
        // `append(s, make([]T, n)...)` extends `s` and makes nothing.
        let extension = match &args[args.len() - 1].kind {
            ExprKind::Builtin(Builtin::Make, sizes) if builtin == Builtin::AppendSlice && sizes.len() == 1 => {
                sizes.first()
            }
            _ => None,
        };
        self.prepare(&args[0]);
        match extension {
            Some(count) => self.prepare(count),
            None => args[1..].iter().for_each(|arg| self.prepare(arg)),
        }
        let old = match home {
            Some((address, offset)) => self.read(ty, &Place::Memory(address, offset)),
            None => self.eval(&args[0]),
        };

        let new;
        if let Some(count) = extension {
            let (count, _) = self.index_operand(count);
            let negative = self.c.cmp_imm(Cond::Lt, count, 0);
            self.panic_if(negative, "panicmakeslicelen");
            new = self.grow(&args[0], &old, count, None, home);
            let any = self.c.cmp_imm(Cond::Ne, count, 0);
            self.when(any, |this| {
                let end = this.element(elem, new[0], old[1]);
                this.clear_elements(elem, end, count);
            });
        } else if builtin == Builtin::AppendSlice {
            let source = self.eval_borrowed(&args[1]);
            new = self.grow(&args[0], &old, source[1], None, home);
            let any = self.c.cmp_imm(Cond::Ne, source[1], 0);
            self.when(any, |this| {
                let end = this.element(elem, new[0], old[1]);
                this.copy_elements(elem, end, source[0], source[1]);
            });
        } else if args.len() == 1 {
            return old;
        } else {
            let values: Vec<_> = args[1..].iter().map(|arg| self.eval_stable(arg, args.len() > 2)).collect();
            let count = self.c.word(values.len() as i64);
            let may_stay_local = matches!(args[0].kind, ExprKind::Local(_) | ExprKind::Zero)
                && (1..=FIRST_BUFFER).contains(&(values.len() as u64 * elem.size()))
                && !self.c.func.attrs.unoptimized
                && self.c.ty(old[0]) == Ty::Ptr;
            let buffer = may_stay_local
                .then(|| self.staged_buffer(&args[0]).or_else(|| self.first_buffer(elem, FIRST_BUFFER)))
                .flatten();
            new = self.grow(&args[0], &old, count, buffer, home);
            let end = self.element(elem, new[0], old[1]);
            values.iter().zip(0..).for_each(|(value, index)| self.store(elem, end, index * elem.size() as i64, value));
        }
        if let Some((address, offset)) = home {
            self.store(Ty::I64.go_type(), address, offset + 8, &new[1..2]);
        }
        new
    }

    pub(crate) fn first_buffer(&mut self, elem: Type, bytes: u64) -> Option<FirstBuffer> {
        if self.first_buffers == MAX_FIRST_BUFFERS {
            return None;
        }
        self.first_buffers += 1;
        self.at_entry(|this| {
            let yes = this.c.bool(true);
            let room = bytes / elem.size();
            Some(FirstBuffer { scratch: this.scratch(elem.array(room)), unused: this.var_of(yes), room, staging: None })
        })
    }

    /// The slice with room for `count` more elements, and its length raised by that much.
    fn grow(
        &mut self,
        slice: &Expr,
        old: &Val,
        count: Value,
        buffer: Option<FirstBuffer>,
        home: Option<(Value, i64)>,
    ) -> Val {
        let elem = elem_of(self.ty(slice.ty));
        self.bounded(elem, old[1]);
        let len = self.c.binary(Op::Add, old[1], count);
        let (pointer_ty, fits) = (self.c.ty(old[0]), self.c.cmp(Cond::BelowEq, len, old[2]));
        let (join, merged) = self.c.join_block(&[pointer_ty, Ty::I64]);
        self.c.jump_if(fits, join, &[old[0], old[2]]);
        self.c.mark_cold();
        let finish = |this: &mut Self, array: Value, cap: Value| {
            if let Some((address, offset)) = home {
                this.store(Ty::I64.go_type(), address, offset + 16, &[cap]);
                this.store(pointer_ty.go_type(), address, offset, &[array]);
            }
            this.c.jump(join, &[array, cap]);
        };

        if let Some(FirstBuffer { scratch, unused, room, staging }) = buffer {
            let (elsewhere, cap) = (self.c.new_block(), self.c.word(room as i64));
            let escaping = if staging.is_some() { self.c.new_block() } else { elsewhere };
            let (stays, is_empty) = (self.c.cmp_imm(Cond::Ne, scratch, 0), self.c.cmp_imm(Cond::Eq, old[1], 0));
            let (is_unused, no) = (self.get(unused), self.c.bool(false));
            for (condition, otherwise) in [(stays, escaping), (is_unused, elsewhere), (is_empty, elsewhere)] {
                self.c.jump_unless(condition, otherwise, &[]);
            }
            self.set(unused, no);
            finish(self, scratch, cap);
            if let Some(staging) = staging {
                self.c.block = escaping;
                self.c.jump_unless(is_empty, elsewhere, &[]);
                // What an earlier slice has left there may have been freed since.
                if elem.has_pointers() {
                    self.c.zero(elem.array(room), staging);
                }
                finish(self, staging, cap);
            }
            self.c.block = elsewhere;
        }

        let (helpers, amount) = match self.final_length(slice, old[1]) {
            Some(last) => ([Helper::Presize, Helper::PresizePointers], last),
            None => ([Helper::GrowSlice, Helper::GrowPointerSlice], count),
        };
        let helper = helpers[usize::from(elem.has_pointers())];
        let descriptor = self.c.descriptor(elem);
        let grown = self.helper(helper, &[old[0], len, old[2], amount, descriptor], &[pointer_ty, Ty::I64, Ty::I64]);
        finish(self, grown[0], grown[2]);
        self.c.block = join;
        self.c.effect(Op::Assume, &[len, merged[1]]);
        [merged[0], len, merged[1]][..].into()
    }
}
