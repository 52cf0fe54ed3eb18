//! Arithmetic, and joining strings.

use ir::{Cond, Helper, Op, Ty, Value, Values};
use tree::{BinaryOp, Const, Expr, ExprKind, UnaryOp};
use types::{Basic, Type};

use crate::{Builder, Val, one};

/// The size of the stack buffer that the runtime's string helpers take.
pub(crate) const STRING_BUFFER: u64 = 32;

impl<'a> Builder<'a> {
    pub(crate) fn unary(&mut self, op: UnaryOp, value: &Val) -> Val {
        match op {
            UnaryOp::Neg => value.iter().map(|&part| self.c.unary(Op::Neg, part)).collect(),
            UnaryOp::Not => one(self.c.not(value[0])),
            UnaryOp::Complement => one(self.c.unary(Op::Not, value[0])),
        }
    }

    /// Any binary operation whose result has the type of `left`.
    pub(crate) fn arithmetic(&mut self, op: BinaryOp, ty: Type, left: &Val, right_ty: Type, right: &Val) -> Val {
        if ty.is(Basic::is_string) {
            return self.concat(&[left.clone(), right.clone()], false);
        }
        if ty.is(Basic::is_complex) {
            return self.complex(op, left, right);
        }
        let (x, mut y) = (left[0], right[0]);
        let unsigned = ty.is(Basic::is_unsigned);
        if matches!(op, BinaryOp::Div | BinaryOp::Rem) && ty.is(Basic::is_integer) {
            let zero = self.c.cmp_imm(Cond::Eq, y, 0);
            self.panic_if(zero, "panicdivide");
        }
        let op = match op {
            BinaryOp::Add => Op::Add,
            BinaryOp::Sub => Op::Sub,
            BinaryOp::Mul => Op::Mul,
            BinaryOp::Div if unsigned => Op::UDiv,
            BinaryOp::Div => Op::Div,
            BinaryOp::Rem if unsigned => Op::URem,
            BinaryOp::Rem => Op::Rem,
            BinaryOp::And => Op::And,
            BinaryOp::Or => Op::Or,
            BinaryOp::Xor => Op::Xor,
            BinaryOp::AndNot => {
                y = self.c.unary(Op::Not, y);
                Op::And
            }
            BinaryOp::Shl => return one(self.shift(Op::Shl, x, right_ty, y)),
            BinaryOp::Shr => return one(self.shift(if unsigned { Op::Shr } else { Op::Sar }, x, right_ty, y)),
            _ => unreachable!("{op:?} is not arithmetic"),
        };
        one(self.c.binary(op, x, y))
    }

    fn shift(&mut self, op: Op, x: Value, count_ty: Type, count: Value) -> Value {
        let width = i64::from(self.c.ty(x).bits());
        if self.c.func.as_const(count).is_some_and(|count| (0..width).contains(&count)) {
            return self.c.binary(op, x, count);
        }
        if !count_ty.is(Basic::is_unsigned) {
            let negative = self.c.cmp_imm(Cond::Lt, count, 0);
            self.panic_if(negative, "panicshift");
        }
        let in_range = self.c.cmp_imm(Cond::Below, count, width);
        if op == Op::Sar {
            let most = self.c.int(self.c.ty(count), width - 1);
            let count = self.c.select(in_range, count, most);
            return self.c.binary(op, x, count);
        }
        let (shifted, zero) = (self.c.binary(op, x, count), self.c.int(self.c.ty(x), 0));
        self.c.select(in_range, shifted, zero)
    }

    fn complex(&mut self, op: BinaryOp, x: &Val, y: &Val) -> Val {
        let each = |this: &mut Self, op| (0..2).map(|part| this.c.binary(op, x[part], y[part])).collect();
        match op {
            BinaryOp::Add => return each(self, Op::Add),
            BinaryOp::Sub => return each(self, Op::Sub),
            _ => {}
        }
        // Products and quotients are computed in double precision whatever the type.
        let ty = self.c.ty(x[0]);
        let [a, b, c, d] = [x[0], x[1], y[0], y[1]].map(|part| self.float_resize(part, Ty::F64));
        let wide: Values = if op == BinaryOp::Div {
            self.helper(Helper::ComplexDiv, &[a, b, c, d], &[Ty::F64, Ty::F64])
        } else {
            let [ac, bd, ad, bc] = [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| self.c.binary(Op::Mul, x, y));
            [self.c.binary(Op::Sub, ac, bd), self.c.binary(Op::Add, ad, bc)][..].into()
        };
        wide.iter().map(|&part| self.float_resize(part, ty)).collect()
    }

    pub(crate) fn float_resize(&mut self, x: Value, to: Ty) -> Value {
        if self.c.ty(x) == to { x } else { self.c.emit(Op::FloatResize, to, &[x]) }
    }

    /// A chain of `+` on strings, in one call. With `to_bytes`, the result is a `[]byte`.
    pub(crate) fn concat_expr(&mut self, e: &'a Expr, to_bytes: bool) -> Val {
        let mut operands = Vec::new();
        let mut rest = vec![e];
        while let Some(next) = rest.pop() {
            match &next.kind {
                ExprKind::Binary(BinaryOp::Add, x, y) => rest.extend([&**y, &**x]),
                _ => operands.push(next),
            }
        }
        // The helper returns an operand itself when all the others are empty.
        let copies = to_bytes
            || operands.iter().any(|e| matches!(&e.kind, ExprKind::Const(Const::String(text)) if !text.is_empty()));
        let parts: Vec<_> =
            operands.iter().map(|&e| if copies { self.eval_borrowed(e) } else { self.eval(e) }).collect();
        self.concat(&parts, to_bytes)
    }

    pub(crate) fn concat(&mut self, parts: &[Val], to_bytes: bool) -> Val {
        let mut args = one(self.scratch(Basic::Uint8.ty().array(STRING_BUFFER)));
        let direct = [Helper::Concat2, Helper::Concat3, Helper::Concat4, Helper::Concat5].get(parts.len() - 2);
        if let Some(&helper) = direct.filter(|_| !to_bytes) {
            args.extend(parts.iter().flatten().copied());
            return self.helper(helper, &args, &[Ty::Ptr, Ty::I64]);
        }
        let string = Basic::String.ty();
        let list = self.temporary(string.array(parts.len() as u64));
        parts.iter().zip(0..).for_each(|(part, index)| self.store(string, list, index * string.size() as i64, part));
        let count = self.c.word(parts.len() as i64);
        args.extend([list, count, count]);
        match to_bytes {
            true => self.helper(Helper::ConcatBytes, &args, &[Ty::Ptr, Ty::I64, Ty::I64]),
            false => self.helper(Helper::Concat, &args, &[Ty::Ptr, Ty::I64]),
        }
    }

    pub(crate) fn scratch(&mut self, ty: Type) -> Value {
        self.c.emit(Op::Scratch(ty), Ty::Ptr, &[])
    }
}
