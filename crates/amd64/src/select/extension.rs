//! Extends narrow integers, and knows when their registers need no extending.
//!
//! [`width`] describes the code that the other modules select, and they must keep its promises.

use codegen::Selector;
use iced_x86::Mnemonic;
use ir::{Op, Ty, Value};
use regalloc2::VReg;

use super::{Isel, Opd};
use crate::Amd64;
use crate::inst::Size;

/// Limits on the search through operands and block parameters.
const MAX_DEPTH: u32 = 3;
const MAX_EDGES: usize = 4;

pub(crate) fn is_free(cx: &Selector<'_, Amd64>, value: Value) -> bool {
    match cx.func[value].op {
        Op::Truncate => true,
        Op::ZeroExtend => is_zero_extended(cx, cx.func[value].args[0]),
        _ => false,
    }
}

fn is_zero_extended(cx: &Selector<'_, Amd64>, value: Value) -> bool {
    width(cx, value, MAX_DEPTH) <= cx.func[value].ty.bits()
}

/// How many low bits of the value's register may be set.
fn width(cx: &Selector<'_, Amd64>, value: Value, depth: u32) -> u32 {
    let inst = &cx.func[value];
    let (ty, args) = (inst.ty, &inst.args);
    let of = |operand: Value| depth.checked_sub(1).map_or(64, |depth| width(cx, operand, depth));
    let constant = |index: usize| cx.func.as_const(args[index]);
    let length = |bits: i64| 64 - ty.unsigned(bits).leading_zeros();
    let written = ty.bits().max(32);
    match inst.op {
        Op::Const(bits) => length(bits),
        Op::Load { .. } => ty.bits(),
        Op::ZeroExtend => cx.func[args[0]].ty.bits(),
        Op::Truncate => of(args[0]),
        Op::And if let Some(mask) = constant(1).or(constant(0)) => length(mask),
        Op::And if ty.bits() < 32 => of(args[0]).min(of(args[1])).min(written),
        Op::Or | Op::Xor if ty.bits() < 32 => of(args[0]).max(of(args[1])),
        Op::Shr => ty.bits() - constant(1).map_or(0, |count| count as u32 % ty.bits()),
        Op::Select => of(args[1]).max(of(args[2])).min(written),
        Op::Param if (1..=MAX_EDGES).contains(&cx.incoming(value).len()) => {
            cx.incoming(value).filter(|&arg| arg != value).map(of).max().unwrap_or(64)
        }
        Op::TrailingZeros | Op::LowestBit | Op::BitLen | Op::PopCount => 7,
        Op::MatchBytes | Op::ByteSigns => 8,
        Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Not | Op::And | Op::Or | Op::Xor | Op::Shl | Op::Sar => written,
        Op::Div | Op::UDiv | Op::Rem | Op::URem | Op::SignExtend | Op::FloatToInt | Op::Bitcast => written,
        Op::RotateLeft | Op::ByteSwap if ty == Ty::I32 => 32,
        _ => 64,
    }
}

impl Isel<'_, '_> {
    /// Writes `x`, which is narrower than `size`, to a register. Zeros fill all of it.
    pub(super) fn extend_into(&mut self, to: VReg, x: Value, size: Size, signed: bool) {
        let from = Size::of(self.ty(x));
        let source = self.source(x, from);
        let (mnemonic, size) = match (signed, from) {
            (true, Size::D) => (Mnemonic::Movsxd, size),
            (true, _) => (Mnemonic::Movsx, size),
            (false, Size::D) => (Mnemonic::Mov, Size::D),
            (false, _) => (Mnemonic::Movzx, Size::D),
        };
        self.op(mnemonic, &[Opd::Def(to, size), source]);
    }

    /// A register whose low `size` bytes hold the value, extended if it is narrower.
    pub(super) fn extended(&mut self, value: Value, size: Size, signed: bool) -> VReg {
        if Size::of(self.ty(value)) >= size || (!signed && is_zero_extended(self, value)) {
            return self.reg(value);
        }
        let to = self.temp(Ty::I64);
        self.extend_into(to, value, size, signed);
        to
    }
}
