//! Vectors of 16 bytes, in NEON, which every AArch64 has.

use codegen::Location;
use ir::{Op, Ty, Value, VectorOp};
use regalloc2::VReg;
use smallvec::{SmallVec, smallvec};

use super::{Form, Isel, form, size};
use crate::inst::Inst;
use crate::isa::forms::*;
use crate::isa::{DOUBLE, Transfer, WIDE, immediate};

/// The field that gives the size of integer lanes, or the bit that gives that of floats.
fn lanes(lane: Ty) -> u32 {
    if lane.is_float() { size(lane) } else { lane.bytes().ilog2() << 22 }
}

/// The field of a shift by a constant that gives both its lanes and its count, which is negative to the right.
fn shift_field(lane: Ty, count: i64) -> u32 {
    ((i64::from(lane.bits()) * if count < 0 { 2 } else { 1 } + count) as u32) << 16
}

/// The one instruction for an operation on two vectors.
fn binary(op: VectorOp, lane: Ty) -> Option<u32> {
    let (integers, floats) = match op {
        VectorOp::And => return Some(VAND),
        VectorOp::Or => return Some(VORR),
        VectorOp::Xor => return Some(VEOR),
        VectorOp::Add => (Some(VADD), Some(VFADD)),
        VectorOp::Sub => (Some(VSUB), Some(VFSUB)),
        VectorOp::Mul => (Some(VMUL), Some(VFMUL)),
        VectorOp::Div => (None, Some(VFDIV)),
        VectorOp::ShlEach => (Some(VUSHL), None),
        VectorOp::Min { signed } => (Some(if signed { VSMIN } else { VUMIN }), None),
        VectorOp::Max { signed } => (Some(if signed { VSMAX } else { VUMAX }), None),
        VectorOp::Eq => (Some(VCMEQ), Some(VFCMEQ)),
        // These take their operands the other way round.
        VectorOp::Lt => (Some(VCMGT), Some(VFCMGT)),
        VectorOp::Le => (None, Some(VFCMGE)),
        _ => return None,
    };
    let is_missing = lane == Ty::I64 && matches!(op, VectorOp::Mul | VectorOp::Min { .. } | VectorOp::Max { .. });
    Some(if lane.is_float() { floats } else { integers }.filter(|_| !is_missing)? | lanes(lane))
}

/// The instructions for an operation on one vector, each of which takes the result of the one before.
fn unary(op: VectorOp, lane: Ty) -> Option<SmallVec<[u32; 3]>> {
    let extend = |bits: u32, from: Ty| {
        (from.bytes().ilog2()..lane.bytes().ilog2()).map(|step| bits | shift_field(Ty::int(1 << step), 0)).collect()
    };
    Some(match (op, lane) {
        (VectorOp::Sqrt, _) => smallvec![VFSQRT | lanes(lane)],
        (VectorOp::ByteSwap, _) => smallvec![[VREV16, VREV32, VREV64][lane.bytes().ilog2() as usize - 1]],
        (VectorOp::ZeroExtend(from), _) => extend(VUSHLL, from),
        (VectorOp::SignExtend(from), _) => extend(VSSHLL, from),
        (VectorOp::Narrow, _) => smallvec![VXTN | lanes(lane)],
        (VectorOp::Convert(Ty::I32), Ty::F32) => smallvec![VSCVTF],
        (VectorOp::Convert(Ty::I32), _) => smallvec![VSSHLL | shift_field(Ty::I32, 0), VSCVTF | DOUBLE],
        (VectorOp::Convert(Ty::F32), Ty::I32) => smallvec![VFCVTZS],
        (VectorOp::Convert(Ty::F32), _) => smallvec![VFCVTL],
        // The scalar conversion saturates too.
        (VectorOp::Convert(_), Ty::I32) => smallvec![VFCVTZS | DOUBLE, VSQXTN | lanes(Ty::I32)],
        (VectorOp::Convert(_), _) => smallvec![VFCVTN],
        (VectorOp::Nibbles, _) => smallvec![VSHRN | shift_field(Ty::I8, -4), FMOV_TO_INTEGER | WIDE | DOUBLE],
        (VectorOp::First, _) => smallvec![FMOV_TO_INTEGER | if lane.bytes() == 8 { WIDE | DOUBLE } else { 0 }],
        _ => return None,
    })
}

/// In instructions.
pub(crate) fn cost(op: VectorOp, lane: Ty) -> Option<usize> {
    match op {
        // Crossing from the integer registers takes as long as several instructions, for the sake of only two lanes.
        VectorOp::Splat if lane == Ty::I64 => Some(4),
        VectorOp::Load(_) | VectorOp::Store(_) | VectorOp::Splat | VectorOp::UpperHalf(_) | VectorOp::Blend => Some(1),
        VectorOp::Shl | VectorOp::Shr | VectorOp::Sar | VectorOp::FusedMulAdd => Some(1),
        VectorOp::ShrEach | VectorOp::SarEach => Some(2),
        VectorOp::MulHalves => Some(3),
        _ => binary(op, lane).map(|_| 1).or_else(|| Some(unary(op, lane)?.len())),
    }
}

impl Isel<'_, '_> {
    pub(super) fn neon(&mut self, value: Value, op: VectorOp, lane: Ty, args: &[Value]) -> Result<(), String> {
        let of_bytes = |bytes: u8, transfer: Transfer| Transfer { shift: bytes.ilog2(), ..transfer };
        match (op, args) {
            (VectorOp::Enter, []) => self.push(Inst::Vectors(lane), &[]),
            (VectorOp::Leave, []) => self.push(Inst::Vectors(Ty::F64), &[]),
            (VectorOp::Load(bytes), &[address]) => {
                let to = self.output(value);
                self.access(of_bytes(bytes, Transfer::load(Ty::V128)), to, Location::At(address, 0));
            }
            (VectorOp::Store(bytes), &[address, stored]) => {
                let from = self.reg(stored);
                self.access(of_bytes(bytes, Transfer::store(Ty::V128)), from, Location::At(address, 0));
            }
            _ if let Some((old, form)) = self.vector_update(op, lane, args) => {
                let (to, old) = (self.output(value), self.reg(old));
                self.update(to, old, form);
            }
            _ => {
                let form =
                    self.vector_form(op, lane, args).ok_or_else(|| format!("no instruction for {op:?} of {lane:?}"))?;
                let to = self.output(value);
                self.define(to, form);
            }
        }
        Ok(())
    }

    /// An instruction that overwrites one of its operands, and which.
    fn vector_update(&mut self, op: VectorOp, lane: Ty, args: &[Value]) -> Option<(Value, Form)> {
        let (old, bits, sources) = match (op, args) {
            (VectorOp::FusedMulAdd, &[x, y, sum]) => match self.with_sign_flipped(x, lane) {
                Some(x) => (sum, VFMLS | lanes(lane), [x, y]),
                None => (sum, VFMLA | lanes(lane), [x, y]),
            },
            // An accumulator had best stay in its register.
            (VectorOp::Blend, &[mask, then, otherwise]) => match [then, otherwise].map(|side| self.is_open(side)) {
                [_, true] if self.func[then].op != Op::Param => (otherwise, VBIT, [then, mask]),
                [true, _] => (then, VBIF, [otherwise, mask]),
                _ => (mask, VBSL, [then, otherwise]),
            },
            (VectorOp::Add, &([sum, product] | [product, sum]))
                if let Some(factors) = self.foldable(product, Op::Vector(VectorOp::Mul, lane))
                    && lane.is_int()
                    && self.is_open(sum)
                    && self.extended_factors(lane, factors).is_none() =>
            {
                (sum, VMLA | lanes(lane), factors)
            }
            _ => return None,
        };
        Some((old, self.on_values(bits, &sources)))
    }

    fn vector_form(&mut self, op: VectorOp, lane: Ty, args: &[Value]) -> Option<Form> {
        let half = Ty::int((lane.bytes() / 2).into());
        Some(match (op, args) {
            (VectorOp::Splat, &[scalar]) => self.splat(lane, scalar),
            (VectorOp::UpperHalf(bytes), &[x]) => self.on_values(VEXT | u32::from(bytes / 2) << 11, &[x, x]),
            (VectorOp::Shl | VectorOp::Shr | VectorOp::Sar, &[x, count]) => match (op, self.func.as_const(count)?) {
                (VectorOp::Shl, count) | (_, count @ 0) => self.on_values(VSHL | shift_field(lane, count), &[x]),
                (VectorOp::Shr, count) => self.on_values(VUSHR | shift_field(lane, -count), &[x]),
                (_, count) => self.on_values(VSSHR | shift_field(lane, -count), &[x]),
            },
            (VectorOp::ShrEach | VectorOp::SarEach, &[x, counts]) => {
                let (bits, counts) = (if op == VectorOp::ShrEach { VUSHL } else { VSSHL }, self.reg(counts));
                form(bits | lanes(lane), &[self.reg(x), self.step(VNEG | lanes(lane), counts)])
            }
            (VectorOp::MulHalves, &[x, y]) => form(VUMULL | lanes(half), &[self.low_halves(x), self.low_halves(y)]),
            (VectorOp::Mul, &[x, y]) if let Some((bits, factors)) = self.extended_factors(lane, [x, y]) => {
                self.on_values(bits | lanes(half), &factors)
            }
            (VectorOp::Add, &([sum, wide] | [wide, sum]))
                if let Some(narrow) = self.vector_operand(wide, VectorOp::ZeroExtend(half), lane) =>
            {
                self.on_values(VUADDW | lanes(half), &[sum, narrow])
            }
            (VectorOp::Add, &([sum, wide] | [wide, sum]))
                if let Some(narrow) = self.vector_operand(wide, VectorOp::SignExtend(half), lane) =>
            {
                self.on_values(VSADDW | lanes(half), &[sum, narrow])
            }
            // This is how unsigned integers are compared.
            (VectorOp::Lt, &[x, y])
                if let Some((x, y)) = self.with_sign_flipped(x, lane).zip(self.with_sign_flipped(y, lane))
                    && lane.is_int() =>
            {
                self.on_values(VCMHI | lanes(lane), &[y, x])
            }
            (VectorOp::Lt | VectorOp::Le, &[x, y]) => self.on_values(binary(op, lane)?, &[y, x]),
            (_, &[x, y]) => self.on_values(binary(op, lane)?, &[x, y]),
            (_, &[x]) => {
                let (mut steps, x) = (unary(op, lane)?, self.reg(x));
                form(steps.pop()?, &[steps.into_iter().fold(x, |x, bits| self.step(bits, x))])
            }
            _ => return None,
        })
    }

    fn step(&mut self, bits: u32, x: VReg) -> VReg {
        self.compute(Ty::V128, form(bits, &[x]))
    }

    fn splat(&mut self, lane: Ty, scalar: Value) -> Form {
        let bytes = self.func.as_const(scalar).map(i64::to_le_bytes);
        match bytes.filter(|bytes| bytes[..lane.bytes() as usize].iter().all(|&byte| byte == bytes[0])) {
            Some(bytes) => form(VMOVI | immediate::vector_byte(bytes[0]), &[]),
            None => self.on_values(if lane.is_float() { VDUP_FIRST } else { VDUP } | lane.bytes() << 16, &[scalar]),
        }
    }

    /// The first operand of a vector that is the given operation, if that may as well be done here.
    fn vector_operand(&self, vector: Value, op: VectorOp, lane: Ty) -> Option<Value> {
        let inst = &self.func[vector];
        (inst.op == Op::Vector(op, lane) && self.is_open(vector)).then(|| inst.args[0])
    }

    /// What a vector is but for the top bit of each lane.
    fn with_sign_flipped(&self, vector: Value, lane: Ty) -> Option<Value> {
        let (Op::Vector(VectorOp::Xor, _), &[x, top]) = (self.func[vector].op, &self.func[vector].args[..]) else {
            return None;
        };
        let splat = Some(&self.func[top]).filter(|splat| splat.op == Op::Vector(VectorOp::Splat, lane))?;
        (self.func.as_const(splat.args[0])? == lane.wrap(-1 << (lane.bits() - 1))).then_some(x)
    }

    /// For two vectors that are extended alike from lanes of half the width, the long multiplication and its operands.
    fn extended_factors(&self, lane: Ty, factors: [Value; 2]) -> Option<(u32, [Value; 2])> {
        let half = Ty::int((lane.bytes() / 2).into());
        [(VUMULL, VectorOp::ZeroExtend(half)), (VSMULL, VectorOp::SignExtend(half))].into_iter().find_map(
            |(bits, op)| {
                let [x, y] = factors.map(|factor| self.vector_operand(factor, op, lane));
                Some((bits, [x?, y?]))
            },
        )
    }

    /// The low 32 bits of each of two lanes, side by side.
    fn low_halves(&mut self, vector: Value) -> VReg {
        let extensions = [VectorOp::ZeroExtend(Ty::I32), VectorOp::SignExtend(Ty::I32)];
        if let Some(narrow) = extensions.into_iter().find_map(|op| self.vector_operand(vector, op, Ty::I64)) {
            return self.reg(narrow);
        }
        let wide = self.reg(vector);
        self.step(VXTN | lanes(Ty::I32), wide)
    }
}
