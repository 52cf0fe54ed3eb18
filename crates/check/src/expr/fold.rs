//! Computes operators on constants. The operands have been checked; `None` means an overflow.

use std::cmp::Ordering;

use dashu_int::IBig;
use syntax::ast::{BinaryOp, UnaryOp};
use types::{Arithmetic, Basic, Constant, Type};

/// The longest string constant.
pub(super) const MAX_STRING_LEN: usize = 1 << 30;

pub(super) fn unary(op: UnaryOp, value: &Constant, ty: Type) -> Option<Constant> {
    match op {
        UnaryOp::Neg => Constant::int(0).apply(Arithmetic::Sub, value),
        UnaryOp::Not => Some(Constant::Bool(!value.as_bool()?)),
        UnaryOp::Complement if ty.is(Basic::is_unsigned) => {
            let ones = (IBig::ONE << (ty.underlying().size() * 8) as usize) - IBig::ONE;
            Some(Constant::Int(value.as_int()? ^ ones))
        }
        UnaryOp::Complement => value.as_int().map(|int| Constant::Int(!int)),
        _ => Some(value.clone()),
    }
}

pub(super) fn binary(op: BinaryOp, a: &Constant, b: &Constant, ty: Type) -> Option<Constant> {
    let ints = |compute: fn(&IBig, &IBig) -> IBig| Some(Constant::Int(compute(a.as_int()?, b.as_int()?)));
    let ordered = |test: fn(Ordering) -> bool| Some(Constant::Bool(test(a.compare(b)?)));
    match op {
        BinaryOp::OrOr => Some(Constant::Bool(a.as_bool()? || b.as_bool()?)),
        BinaryOp::AndAnd => Some(Constant::Bool(a.as_bool()? && b.as_bool()?)),
        BinaryOp::Eq => Some(Constant::Bool(a == b)),
        BinaryOp::Ne => Some(Constant::Bool(a != b)),
        BinaryOp::Lt => ordered(Ordering::is_lt),
        BinaryOp::Le => ordered(Ordering::is_le),
        BinaryOp::Gt => ordered(Ordering::is_gt),
        BinaryOp::Ge => ordered(Ordering::is_ge),
        BinaryOp::Add => match a.as_bytes().zip(b.as_bytes()) {
            Some((a, b)) => (a.len() + b.len() <= MAX_STRING_LEN).then(|| Constant::String([a, b].concat().into())),
            None => a.apply(Arithmetic::Add, b),
        },
        BinaryOp::Sub => a.apply(Arithmetic::Sub, b),
        BinaryOp::Mul => a.apply(Arithmetic::Mul, b),
        BinaryOp::Div if ty.is(Basic::is_integer) => ints(|a, b| a / b),
        BinaryOp::Div => a.apply(Arithmetic::Div, b),
        BinaryOp::Rem => ints(|a, b| a % b),
        BinaryOp::Or => ints(|a, b| a | b),
        BinaryOp::Xor => ints(|a, b| a ^ b),
        BinaryOp::And => ints(|a, b| a & b),
        BinaryOp::AndNot => ints(|a, b| a & !b),
        BinaryOp::Shl => Some(Constant::Int(a.as_int()? << usize::try_from(b.as_int()?).ok()?)),
        BinaryOp::Shr => Some(Constant::Int(a.as_int()? >> usize::try_from(b.as_int()?).ok()?)),
    }
}
