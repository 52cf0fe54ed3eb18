//! `for ... range`.

use ir::{Cond, Helper, Op, Ty, Value};
use tree::{Const, Expr, ExprKind, LocalId, Stmt, StmtKind};
use types::{Basic, Kind, Type};

use crate::map::key_of;
use crate::{Builder, Val, array_len, elem_of, one};

impl<'a> Builder<'a> {
    /// Runs `body` for each number from 0 up to `count`.
    pub(crate) fn count_up(&mut self, count: Value, signed: bool, body: impl FnOnce(&mut Self, Value)) {
        let (ty, loc) = (self.c.ty(count), self.c.loc);
        let ((head, index), done, zero) = (self.c.join_block(&[ty]), self.c.new_block(), self.c.int(ty, 0));
        self.c.enter(head, &[zero]);
        let more = self.c.cmp(if signed { Cond::Lt } else { Cond::Below }, index[0], count);
        self.c.jump_unless(more, done, &[]);
        body(self, index[0]);
        self.c.loc = loc;
        let next = self.c.binary_imm(Op::Add, index[0], 1);
        self.c.jump(head, &[next]);
        self.c.block = done;
    }

    fn bind(&mut self, local: Option<LocalId>, value: impl FnOnce(&mut Self) -> Val) {
        if let Some(local) = local {
            let value = value(self);
            self.declare(local, Some(&value));
        }
    }

    fn range_body(&mut self, body: &'a [Stmt]) {
        self.stmts(body);
        self.mark_statement();
    }

    pub(crate) fn range(&mut self, key: Option<LocalId>, value: Option<LocalId>, operand: &'a Expr, body: &'a [Stmt]) {
        let ty = self.ty(operand.ty);
        let is_array = array_len(ty).is_some();
        let sequence = match &operand.kind {
            // Nothing can write to the bytes of `[]byte(s)` here, so they need no copy.
            ExprKind::Convert(text)
                if self.ty(text.ty).is(Basic::is_string) && ty.elem().is_some_and(|e| e.size() == 1) =>
            {
                self.value(text)
            }
            _ => {
                self.prepare(operand);
                self.eval_stable(operand, is_array && value.is_some())
            }
        };
        let (array, first, len) = match ty.under() {
            Kind::Map(..) => return self.range_map(ty, sequence[0], key, value, body),
            Kind::Chan(..) => return self.range_channel(elem_of(ty), sequence[0], key, body),
            Kind::Basic(Basic::String) => return self.range_string(&sequence, key, value, body),
            Kind::Basic(basic) => {
                return self.count_up(sequence[0], !basic.is_unsigned(), |this, index| {
                    this.bind(key, |_| one(index));
                    this.plan_presizing(body, index, sequence[0]);
                    this.range_body(body);
                });
            }
            Kind::Slice(_) => (ty, sequence[0], self.bounded(elem_of(ty), sequence[1])),
            &Kind::Pointer(array) => (array, sequence[0], self.c.word(array_len(array).unwrap_or(0) as i64)),
            _ => (ty, self.spill(ty, &sequence), self.c.word(array_len(ty).unwrap_or(0) as i64)),
        };
        let elem = elem_of(array);
        if array == ty && !is_array && value.is_none() && key.is_some_and(|key| only_clears(operand, key, body)) {
            return self.clear_elements(elem, first, len);
        }
        self.count_up(len, true, |this, index| {
            this.bind(key, |_| one(index));
            this.bind(value, |this| {
                if array != ty {
                    this.c.effect(Op::NilCheck, &[first]);
                }
                let address = this.element(elem, first, index);
                this.load(elem, address, 0)
            });
            this.plan_presizing(body, index, len);
            this.range_body(body);
        });
    }

    fn range_string(&mut self, text: &Val, key: Option<LocalId>, value: Option<LocalId>, body: &'a [Stmt]) {
        let ((head, index), done, zero) = (self.c.join_block(&[Ty::I64]), self.c.new_block(), self.c.word(0));
        self.c.enter(head, &[zero]);
        let (index, loc) = (index[0], self.c.loc);
        let more = self.c.cmp(Cond::Lt, index, text[1]);
        self.c.jump_unless(more, done, &[]);
        let address = self.c.binary(Op::PtrAdd, text[0], index);
        let byte = self.c.load(Ty::I8, address, 0);
        let rune = self.c.resize(byte, Ty::I32, false);
        let ascii = self.c.cmp_imm(Cond::Below, rune, 0x80);
        let decoded = self.choose(
            ascii,
            |this| [rune, this.c.binary_imm(Op::Add, index, 1)][..].into(),
            |this| {
                this.c.mark_cold();
                this.helper(Helper::DecodeRune, &[text[0], text[1], index], &[Ty::I32, Ty::I64])
            },
        );
        self.bind(key, |_| one(index));
        self.bind(value, |_| one(decoded[0]));
        self.range_body(body);
        self.c.loc = loc;
        self.c.jump(head, &decoded[1..]);
        self.c.block = done;
    }

    fn range_map(&mut self, ty: Type, map: Value, key: Option<LocalId>, value: Option<LocalId>, body: &'a [Stmt]) {
        // The iterator starts with the addresses of the key and the element; the first is nil at the end.
        let iterator = self.temporary(self.world.named_type("internal/runtime/maps", "Iter"));
        let (descriptor, loc) = (self.c.descriptor(ty), self.c.loc);
        self.helper(Helper::MapIterStart, &[descriptor, map, iterator], &[]);
        let (count, zero) = (self.map_len(map), self.c.word(0));
        let ((head, index), done) = (self.c.join_block(&[Ty::I64]), self.c.new_block());
        self.c.enter(head, &[zero]);
        let key_address = self.c.load(Ty::Ptr, iterator, 0);
        let more = self.c.cmp_imm(Cond::Ne, key_address, 0);
        self.c.jump_unless(more, done, &[]);
        self.bind(key, |this| this.load(key_of(ty), key_address, 0));
        self.bind(value, |this| {
            let address = this.c.load(Ty::Ptr, iterator, 8);
            this.load(elem_of(ty), address, 0)
        });
        if body.iter().all(collects_variable) {
            self.plan_presizing(body, index[0], count);
        }
        self.range_body(body);
        self.c.loc = loc;
        self.helper(Helper::MapIterNext, &[iterator], &[]);
        let next = self.c.binary_imm(Op::Add, index[0], 1);
        self.c.jump(head, &[next]);
        self.c.block = done;
    }

    fn range_channel(&mut self, elem: Type, channel: Value, key: Option<LocalId>, body: &'a [Stmt]) {
        let (head, done, loc) = (self.c.new_block(), self.c.new_block(), self.c.loc);
        self.c.enter(head, &[]);
        let buffer = self.temporary(elem);
        let open = self.helper(Helper::ChanReceiveOk, &[channel, buffer], &[Ty::I8])[0];
        self.c.jump_unless(open, done, &[]);
        self.bind(key, |this| this.load(elem, buffer, 0));
        self.range_body(body);
        self.c.loc = loc;
        self.c.jump(head, &[]);
        self.c.block = done;
    }
}

/// Whether a statement at most appends a variable or a conversion of one, which cannot change a map.
fn collects_variable(stmt: &Stmt) -> bool {
    let is_variable = |e: &Expr| matches!(e.kind, ExprKind::Local(_));
    let is_plain = |e: &Expr| is_variable(e) || matches!(&e.kind, ExprKind::Convert(inner) if is_variable(inner));
    match &stmt.kind {
        StmtKind::Label(_) => true,
        StmtKind::Declare(_, value) => value.iter().all(is_plain),
        _ => crate::staging::own_append(stmt).is_some_and(|(_, args)| args.iter().all(is_plain)),
    }
}

/// Whether the body is `slice[key] = 0`, for a slice variable or field that the stores cannot change.
fn only_clears(slice: &Expr, key: LocalId, body: &[Stmt]) -> bool {
    let mut stmts = body.iter().filter(|stmt| !matches!(stmt.kind, StmtKind::Label(_)));
    let (Some(Stmt { kind: StmtKind::Assign(targets, values), .. }), None) = (stmts.next(), stmts.next()) else {
        return false;
    };
    let ([target], [value]) = (&targets[..], &values[..]) else { return false };
    let ExprKind::Index(indexed, index) = &target.kind else { return false };
    let zero = match &value.kind {
        ExprKind::Zero | ExprKind::Const(Const::Int(0) | Const::Bool(false)) => true,
        ExprKind::Const(Const::String(text)) => text.is_empty(),
        ExprKind::Const(Const::Float(number)) => number.double == 0.0,
        ExprKind::Struct(fields) => fields.is_empty(),
        _ => false,
    };
    let through_elements = |e: &Expr| {
        std::iter::successors(Some(e), |e| match &e.kind {
            ExprKind::Field(x, _) | ExprKind::Deref(x) => Some(x),
            _ => None,
        })
        .any(|e| matches!(e.kind, ExprKind::Index(..)))
    };
    zero && matches!(index.kind, ExprKind::Local(id) if id == key)
        && crate::assign::same_place(indexed, slice)
        && !through_elements(slice)
}
