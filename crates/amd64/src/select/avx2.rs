//! Vectors of 32 bytes, in AVX2.

use codegen::{Base, Location, Mem};
use iced_x86::Mnemonic::{self, *};
use ir::{Op, Ty, Value, VectorOp};
use regalloc2::VReg;

use super::{Isel, Opd};
use crate::inst::Size;

const BYTES: u32 = 32;

/// The instruction for lanes of `I8`, `I16`, `I32`, `I64`, `F32` and `F64`.
fn by_lane(op: VectorOp, lane: Ty) -> Mnemonic {
    const NO: Mnemonic = INVALID;
    let row = match op {
        VectorOp::Add => [Vpaddb, Vpaddw, Vpaddd, Vpaddq, Vaddps, Vaddpd],
        VectorOp::Sub => [Vpsubb, Vpsubw, Vpsubd, Vpsubq, Vsubps, Vsubpd],
        VectorOp::Mul => [NO, Vpmullw, Vpmulld, NO, Vmulps, Vmulpd],
        VectorOp::MulHalves => [NO, NO, NO, Vpmuludq, NO, NO],
        VectorOp::Div => [NO, NO, NO, NO, Vdivps, Vdivpd],
        VectorOp::Sqrt => [NO, NO, NO, NO, Vsqrtps, Vsqrtpd],
        VectorOp::FusedMulAdd => [NO, NO, NO, NO, Vfmadd231ps, Vfmadd231pd],
        VectorOp::And => [Vpand, Vpand, Vpand, Vpand, Vandps, Vandpd],
        VectorOp::Or => [Vpor, Vpor, Vpor, Vpor, Vorps, Vorpd],
        VectorOp::Xor => [Vpxor, Vpxor, Vpxor, Vpxor, Vxorps, Vxorpd],
        VectorOp::Shl => [NO, Vpsllw, Vpslld, Vpsllq, NO, NO],
        VectorOp::Shr => [NO, Vpsrlw, Vpsrld, Vpsrlq, NO, NO],
        VectorOp::Sar => [NO, Vpsraw, Vpsrad, NO, NO, NO],
        VectorOp::ShlEach => [NO, NO, Vpsllvd, Vpsllvq, NO, NO],
        VectorOp::ShrEach => [NO, NO, Vpsrlvd, Vpsrlvq, NO, NO],
        VectorOp::SarEach => [NO, NO, Vpsravd, NO, NO, NO],
        VectorOp::Min { signed: true } => [Vpminsb, Vpminsw, Vpminsd, NO, NO, NO],
        VectorOp::Min { signed: false } => [Vpminub, Vpminuw, Vpminud, NO, NO, NO],
        VectorOp::Max { signed: true } => [Vpmaxsb, Vpmaxsw, Vpmaxsd, NO, NO, NO],
        VectorOp::Max { signed: false } => [Vpmaxub, Vpmaxuw, Vpmaxud, NO, NO, NO],
        VectorOp::Eq => [Vpcmpeqb, Vpcmpeqw, Vpcmpeqd, Vpcmpeqq, Vcmpps, Vcmppd],
        VectorOp::Lt | VectorOp::Le => [Vpcmpgtb, Vpcmpgtw, Vpcmpgtd, Vpcmpgtq, Vcmpps, Vcmppd],
        VectorOp::MaskedLoad(_) | VectorOp::MaskedStore(_) => [NO, NO, Vpmaskmovd, Vpmaskmovq, Vmaskmovps, Vmaskmovpd],
        VectorOp::Splat => [Vpbroadcastb, Vpbroadcastw, Vpbroadcastd, Vpbroadcastq, Vbroadcastss, Vbroadcastsd],
        VectorOp::SignExtend(Ty::I8) => [NO, Vpmovsxbw, Vpmovsxbd, Vpmovsxbq, NO, NO],
        VectorOp::SignExtend(Ty::I16) => [NO, NO, Vpmovsxwd, Vpmovsxwq, NO, NO],
        VectorOp::SignExtend(_) => [NO, NO, NO, Vpmovsxdq, NO, NO],
        VectorOp::ZeroExtend(Ty::I8) => [NO, Vpmovzxbw, Vpmovzxbd, Vpmovzxbq, NO, NO],
        VectorOp::ZeroExtend(Ty::I16) => [NO, NO, Vpmovzxwd, Vpmovzxwq, NO, NO],
        VectorOp::ZeroExtend(_) => [NO, NO, NO, Vpmovzxdq, NO, NO],
        VectorOp::Convert(Ty::I32) => [NO, NO, NO, NO, Vcvtdq2ps, Vcvtdq2pd],
        VectorOp::Convert(Ty::F32) => [NO, NO, Vcvttps2dq, NO, NO, Vcvtps2pd],
        VectorOp::Convert(_) => [NO, NO, Vcvttpd2dq, NO, Vcvtpd2ps, NO],
        _ => [NO; 6],
    };
    row[lane_column(lane)]
}

pub(super) fn lane_column(lane: Ty) -> usize {
    lane.bytes().ilog2() as usize + if lane.is_float() { 2 } else { 0 }
}

/// In instructions.
pub(crate) fn cost(op: VectorOp, lane: Ty) -> Option<usize> {
    match op {
        VectorOp::Load(_)
        | VectorOp::Store(_)
        | VectorOp::Signs
        | VectorOp::First
        | VectorOp::UpperHalf(_)
        | VectorOp::ByteSwap => Some(1),
        VectorOp::Narrow | VectorOp::Splat | VectorOp::Blend | VectorOp::MaskedLoad(_) => Some(2),
        VectorOp::MaskedStore(_) => Some(4),
        _ => (by_lane(op, lane) != INVALID).then_some(1),
    }
}

pub(super) fn size_of_bytes(bytes: u32) -> Size {
    [Size::B, Size::W, Size::D, Size::Q, Size::X, Size::Y][bytes.ilog2() as usize]
}

/// The instruction that moves so many bytes, and the size of its register.
fn transfer(bytes: u8) -> (Mnemonic, Size) {
    match bytes {
        4 => (Vmovd, Size::X),
        8 => (Vmovq, Size::X),
        _ => (Vmovdqu, size_of_bytes(bytes.into())),
    }
}

pub(super) fn constant(bytes: Vec<u8>, size: Size) -> Opd {
    Opd::Memory(Mem::at(Base::Symbol(codegen::constant_data(bytes)), 0), size)
}

impl Isel<'_, '_> {
    pub(super) fn avx2(&mut self, value: Value, op: VectorOp, lane: Ty, args: &[Value]) {
        match op {
            VectorOp::Store(bytes) => {
                let ((mnemonic, size), address) = (transfer(bytes), self.address(Location::At(args[0], 0)));
                let stored = Opd::Use(self.reg(args[1]), size);
                return self.op(mnemonic, &[Opd::Memory(address, size_of_bytes(bytes.into())), stored]);
            }
            VectorOp::MaskedStore(bytes) => {
                let (size, address) = (size_of_bytes(bytes.into()), self.address(Location::At(args[0], 0)));
                let [mask, stored] = [args[1], args[2]].map(|vector| Opd::Use(self.reg(vector), size));
                return self.op(by_lane(op, lane), &[Opd::Memory(address, size), mask, stored]);
            }
            _ => {}
        }
        let (to, mnemonic) = (self.output(value), by_lane(op, lane));
        let whole = Opd::Def(to, Size::Y);
        let (mnemonic, opds): (_, &[Opd]) = match (op, args) {
            (VectorOp::Load(bytes), &[address]) => {
                let ((mnemonic, size), address) = (transfer(bytes), self.address(Location::At(address, 0)));
                (mnemonic, &[Opd::Def(to, size), Opd::Memory(address, size_of_bytes(bytes.into()))])
            }
            (VectorOp::MaskedLoad(bytes), &[address, mask]) => {
                let (size, address) = (size_of_bytes(bytes.into()), self.address(Location::At(address, 0)));
                (mnemonic, &[Opd::Def(to, size), Opd::Use(self.reg(mask), size), Opd::Memory(address, size)])
            }
            (VectorOp::Signs, &[x]) => (Vpmovmskb, &[Opd::Def(to, Size::D), self.whole(x)]),
            (VectorOp::Splat, &[scalar]) => (mnemonic, &[whole, self.in_low_lane(scalar, lane)]),
            (VectorOp::First, &[x]) => (
                if lane == Ty::I64 { Vmovq } else { Vmovd },
                &[Opd::Def(to, Size::widened(lane)), Opd::Use(self.reg(x), Size::X)],
            ),
            (VectorOp::UpperHalf(32), &[x]) => (Vextracti128, &[Opd::Def(to, Size::X), self.whole(x), Opd::Imm(1)]),
            (VectorOp::UpperHalf(bytes), &[x]) => (Vpsrldq, &[whole, self.whole(x), Opd::Imm((bytes / 2).into())]),
            (VectorOp::Sqrt, &[x]) => (mnemonic, &[whole, self.lanes(x, BYTES)]),
            (VectorOp::SignExtend(from) | VectorOp::ZeroExtend(from) | VectorOp::Convert(from), &[x]) => {
                let read = (BYTES * from.bytes() / lane.bytes()).min(BYTES);
                let size = if from.bytes() > lane.bytes() { Size::X } else { Size::Y };
                (mnemonic, &[Opd::Def(to, size), self.lanes(x, read)])
            }
            (VectorOp::ByteSwap, &[x]) => return self.shuffle(to, x, |at| at ^ (lane.bytes() - 1)),
            (VectorOp::Narrow, &[x]) => {
                // Each half gathers its own lanes in its low eight bytes, and those are then put side by side.
                let (halves, size) = (self.temp(Ty::V256), lane.bytes());
                self.shuffle(halves, x, |at| (at / size * 2 * size + at % size) % 16);
                (Vpermq, &[whole, Opd::Use(halves, Size::Y), Opd::Imm(0b1000)])
            }
            (VectorOp::Shl | VectorOp::Shr | VectorOp::Sar, &[x, count])
                if let Some(count) = self.func.as_const(count) =>
            {
                (mnemonic, &[whole, self.whole(x), Opd::Imm(count)])
            }
            (VectorOp::ShlEach | VectorOp::ShrEach | VectorOp::SarEach, &[x, counts]) => {
                (mnemonic, &[whole, self.whole(x), self.lanes(counts, BYTES)])
            }
            (VectorOp::Eq | VectorOp::Lt | VectorOp::Le, &[x, y]) if lane.is_float() => {
                let predicate = i64::from(op != VectorOp::Eq) + i64::from(op == VectorOp::Le);
                (mnemonic, &[whole, self.whole(x), self.lanes(y, BYTES), Opd::Imm(predicate)])
            }
            (VectorOp::Blend, &[mask, then, otherwise]) => {
                (Vpblendvb, &[whole, self.whole(otherwise), self.lanes(then, BYTES), self.whole(mask)])
            }
            (VectorOp::FusedMulAdd, &[x, y, sum]) => {
                (mnemonic, &[Opd::Update(to, self.reg(sum), Size::Y), self.whole(x), self.lanes(y, BYTES)])
            }
            (_, &[x, y]) => {
                let commutes = !lane.is_float() && op != VectorOp::Sub;
                let swaps = op == VectorOp::Lt || (commutes && self.vector_load(x, BYTES).is_some());
                let (x, y) = if swaps { (y, x) } else { (x, y) };
                (mnemonic, &[whole, self.whole(x), self.lanes(y, BYTES)])
            }
            _ => (INVALID, &[whole]),
        };
        self.op(mnemonic, opds);
    }

    fn whole(&mut self, vector: Value) -> Opd {
        Opd::Use(self.reg(vector), Size::Y)
    }

    /// The address that a vector is loaded from, if its only use can read exactly those bytes itself.
    fn vector_load(&self, vector: Value, bytes: u32) -> Option<Value> {
        let is_load = matches!(self.func[vector].op, Op::Vector(VectorOp::Load(size), _) if u32::from(size) == bytes);
        (is_load && self.has_one_use(vector) && self.is_current(vector)).then(|| self.func[vector].args[0])
    }

    /// The low bytes of a vector, in a register or in memory.
    fn lanes(&mut self, vector: Value, bytes: u32) -> Opd {
        let size = size_of_bytes(bytes);
        match self.vector_load(vector, bytes) {
            Some(address) => Opd::Memory(self.address(Location::At(address, 0)), size),
            None if size >= Size::X => Opd::Any(self.reg(vector), size),
            None => Opd::Use(self.reg(vector), Size::X),
        }
    }

    fn in_low_lane(&mut self, scalar: Value, lane: Ty) -> Opd {
        if let Some(bits) = self.func.as_const(scalar) {
            return constant(bits.to_le_bytes().into(), Size::of(lane));
        }
        let mut reg = self.reg(scalar);
        if !lane.is_float() {
            let integer = std::mem::replace(&mut reg, self.temp(Ty::V256));
            self.op(Vmovq, &[Opd::Def(reg, Size::X), Opd::Use(integer, Size::Q)]);
        }
        Opd::Use(reg, Size::X)
    }

    /// Rearranges the bytes within each half.
    fn shuffle(&mut self, to: VReg, x: Value, source: impl Fn(u32) -> u32) {
        let order = constant((0..BYTES).map(|at| source(at % 16) as u8).collect(), Size::Y);
        let opds = [Opd::Def(to, Size::Y), self.whole(x), order];
        self.op(Vpshufb, &opds);
    }
}
