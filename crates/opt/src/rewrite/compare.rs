//! Rules for comparisons, and for the selects and checks that use them.

use ir::{Cond, Function, Op, SymKind, Ty, Value};

use super::Outcome::{Needless, Same};
use super::{Outcome, Rewriter, evaluate};
use crate::alias::is_allocation;
use crate::range_test::interval_where;

/// The outcome of a comparison, where its operands alone decide it.
pub(crate) fn decide(func: &Function, cond: Cond, x: Value, y: Value) -> Option<bool> {
    let ty = func[x].ty;
    let is_unique =
        |sym: ir::Sym| sym.is_compiled_func() || matches!(sym.kind(), SymKind::Descriptor(_) | SymKind::Itab { .. });
    let differ = match (func[x].op, func[y].op) {
        (Op::Const(a), Op::Const(b)) => return Some(evaluate::compare(cond, ty, a, b)),
        _ if ty.is_float() => false,
        _ if x == y => return Some(matches!(cond, Cond::Eq | Cond::Le | Cond::BelowEq)),
        (_, Op::Const(0)) if cond == Cond::Below => return Some(false),
        (Op::Const(0), _) if cond == Cond::BelowEq => return Some(true),
        (Op::Addr(a, 0), Op::Addr(b, 0)) => a != b && is_unique(a) && is_unique(b),
        (_, Op::Const(0)) => is_object(func, func.base_and_offset(x).0),
        _ => false,
    };
    (differ && matches!(cond, Cond::Eq | Cond::Ne)).then_some(cond == Cond::Ne)
}

fn is_object(func: &Function, address: Value) -> bool {
    is_allocation(func[address].op) || matches!(func[address].op, Op::Addr(..))
}

/// An offset is only taken from an address that has been checked, or from a slice that is not empty.
pub(crate) fn is_never_nil(func: &Function, address: Value) -> bool {
    is_object(func, address) || matches!(func[address].op, Op::PtrAdd | Op::GetG) || func.is_in_frame(address)
}

pub(super) fn always_fails(func: &Function, inst: Value) -> bool {
    match (func[inst].op, &func[inst].args[..]) {
        (Op::NilCheck, &[address]) => func.as_const(address) == Some(0),
        (Op::PanicIf(_), &[condition]) => func.as_const(condition) == Some(1),
        (Op::BoundsCheck { kind, .. }, &[index, limit]) => decide(func, kind.cond(), index, limit) == Some(false),
        _ => false,
    }
}

impl Rewriter<'_> {
    pub(super) fn compare(&mut self, inst: Value, cond: Cond) -> Option<Outcome> {
        let (x, y) = (self.func[inst].args[0], self.func[inst].args[1]);
        if let Some(holds) = decide(self.func, cond, x, y) {
            return self.constant(inst, holds.into());
        }
        if self.func[x].ty.is_float() {
            return None;
        }
        let c = self.func.as_const(y)?;
        let op = Op::Cmp(cond);
        match cond {
            Cond::Eq | Cond::Ne => match self.func[x].op {
                Op::Cmp(_) if c == 0 || c == 1 => match (cond == Cond::Ne) == (c == 0) {
                    true => Some(Same(x)),
                    false => self.becomes_imm(inst, Op::Xor, x, 1),
                },
                Op::ZeroExtend | Op::SignExtend => {
                    let (narrow, signed) = (self.func[x].args[0], self.func[x].op == Op::SignExtend);
                    let from = self.func[narrow].ty;
                    match c == if signed { from.wrap(c) } else { from.unsigned(c) as i64 } {
                        true => self.becomes_imm(inst, op, narrow, c),
                        false => self.constant(inst, (cond == Cond::Ne).into()),
                    }
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn select(&mut self, inst: Value) -> Option<Outcome> {
        let (ty, &[condition, then, otherwise]) = (self.func[inst].ty, &self.func[inst].args[..]) else { return None };
        if let Some(holds) = self.func.as_const(condition) {
            return Some(Same(if holds != 0 { then } else { otherwise }));
        }
        if let Some((inner, 1)) = self.with_constant(condition, Op::Xor) {
            return self.becomes(inst, Op::Select, &[inner, otherwise, then]);
        }
        let flag = match (self.func.as_const(then), self.func.as_const(otherwise)) {
            _ if then == otherwise => return Some(Same(then)),
            (Some(1), Some(0)) if ty.is_int() => condition,
            (Some(0), Some(1)) if ty.is_int() => self.binary_imm(Op::Xor, condition, 1),
            (Some(1), None) if matches!(self.func[otherwise].op, Op::Cmp(_)) => {
                return self.becomes(inst, Op::Or, &[condition, otherwise]);
            }
            (None, Some(0)) => {
                let [first, second] = [condition, then].map(|test| interval_where(self.func, test, true));
                let both = first?.and(&second?)?;
                let distance = self.binary_imm(Op::Sub, both.subject, both.least as i64);
                let width = self.func.int(self.func[distance].ty, (both.most - both.least) as i64);
                return self.becomes(inst, Op::Cmp(Cond::BelowEq), &[distance, width]);
            }
            _ => return None,
        };
        if ty == Ty::I8 { Some(Same(flag)) } else { self.becomes(inst, Op::ZeroExtend, &[flag]) }
    }

    pub(super) fn check(&mut self, inst: Value) -> Option<Outcome> {
        let passes = match (self.func[inst].op, &self.func[inst].args[..]) {
            (Op::NilCheck, &[address]) => is_never_nil(self.func, address),
            (Op::PanicIf(_), &[condition]) => self.func.as_const(condition) == Some(0),
            (Op::BoundsCheck { kind, .. }, &[index, limit]) => {
                decide(self.func, kind.cond(), index, limit) == Some(true)
            }
            (_, args) => args.iter().all(|&arg| self.func[arg].op.is_constant()),
        };
        passes.then_some(Needless)
    }
}
