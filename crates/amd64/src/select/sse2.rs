//! Vectors of 16 bytes, in SSE2, which every x86-64 has. What it lacks is made of several instructions.

use codegen::Location;
use iced_x86::Mnemonic::{self, *};
use ir::{Ty, Value, VectorOp};
use smallvec::SmallVec;

use super::avx2::{constant, lane_column, size_of_bytes};
use super::{Isel, Opd};
use crate::inst::Size;

const BYTES: u8 = 16;

#[derive(Clone, Copy)]
enum Reg {
    Operand(usize),
    Step(usize),
    Zero,
}

struct Step {
    mnemonic: Mnemonic,
    /// The operand that it overwrites, if it reads its destination.
    updated: Option<Reg>,
    source: Option<Reg>,
    imm: Option<i64>,
}

/// The instructions for one operation. The last gives its result.
#[derive(Default)]
struct Sequence(SmallVec<[Step; 8]>);

/// The one instruction for lanes of `I8`, `I16`, `I32`, `I64`, `F32` and `F64`.
fn single(op: VectorOp, lane: Ty) -> Option<Mnemonic> {
    const NO: Mnemonic = INVALID;
    let row = match op {
        VectorOp::Add => [Paddb, Paddw, Paddd, Paddq, Addps, Addpd],
        VectorOp::Sub => [Psubb, Psubw, Psubd, Psubq, Subps, Subpd],
        VectorOp::Mul => [NO, Pmullw, NO, NO, Mulps, Mulpd],
        VectorOp::MulHalves => [NO, NO, NO, Pmuludq, NO, NO],
        VectorOp::Div => [NO, NO, NO, NO, Divps, Divpd],
        VectorOp::Sqrt => [NO, NO, NO, NO, Sqrtps, Sqrtpd],
        VectorOp::And => [Pand, Pand, Pand, Pand, Andps, Andpd],
        VectorOp::Or => [Por, Por, Por, Por, Orps, Orpd],
        VectorOp::Xor => [Pxor, Pxor, Pxor, Pxor, Xorps, Xorpd],
        VectorOp::Shl => [NO, Psllw, Pslld, Psllq, NO, NO],
        VectorOp::Shr => [NO, Psrlw, Psrld, Psrlq, NO, NO],
        VectorOp::Sar => [NO, Psraw, Psrad, NO, NO, NO],
        VectorOp::Min { signed: true } => [NO, Pminsw, NO, NO, NO, NO],
        VectorOp::Min { signed: false } => [Pminub, NO, NO, NO, NO, NO],
        VectorOp::Max { signed: true } => [NO, Pmaxsw, NO, NO, NO, NO],
        VectorOp::Max { signed: false } => [Pmaxub, NO, NO, NO, NO, NO],
        VectorOp::Eq => [Pcmpeqb, Pcmpeqw, Pcmpeqd, NO, Cmpps, Cmppd],
        VectorOp::Lt | VectorOp::Le => [Pcmpgtb, Pcmpgtw, Pcmpgtd, NO, Cmpps, Cmppd],
        VectorOp::Convert(Ty::I32) => [NO, NO, NO, NO, Cvtdq2ps, Cvtdq2pd],
        VectorOp::Convert(Ty::F32) => [NO, NO, Cvttps2dq, NO, NO, Cvtps2pd],
        VectorOp::Convert(_) => [NO, NO, Cvttpd2dq, NO, Cvtpd2ps, NO],
        _ => [NO; 6],
    };
    Some(row[lane_column(lane)]).filter(|&mnemonic| mnemonic != NO)
}

/// In instructions. None for what is not worth imitating.
pub(crate) fn cost(op: VectorOp, lane: Ty) -> Option<usize> {
    match op {
        VectorOp::Load(_) | VectorOp::Store(_) | VectorOp::Signs | VectorOp::First => Some(1),
        _ => Sequence::new(op, lane, 1).map(|sequence| sequence.0.len() + usize::from(op == VectorOp::Splat)),
    }
}

impl Sequence {
    fn new(op: VectorOp, lane: Ty, count: i64) -> Option<Self> {
        let (mut this, [x, y, z]) = (Self::default(), [0, 1, 2].map(Reg::Operand));
        match (op, single(op, lane)) {
            (VectorOp::Sqrt | VectorOp::Convert(_), Some(mnemonic)) => this.push(mnemonic, None, Some(x), None),
            (VectorOp::Shl | VectorOp::Shr | VectorOp::Sar, Some(mnemonic)) => this.shift(mnemonic, x, count),
            (_, Some(mnemonic @ (Cmpps | Cmppd))) => {
                let predicate = i64::from(op != VectorOp::Eq) + i64::from(op == VectorOp::Le);
                this.push(mnemonic, Some(x), Some(y), Some(predicate))
            }
            (VectorOp::Lt, Some(mnemonic)) => this.binary(mnemonic, y, x),
            (_, Some(mnemonic)) => this.binary(mnemonic, x, y),
            (VectorOp::Mul, _) if lane == Ty::I32 => this.multiply(x, y),
            (VectorOp::Eq, _) => {
                let halves = this.binary(Pcmpeqd, x, y);
                let swapped = this.shuffle(Pshufd, halves, [1, 0, 3, 2]);
                this.binary(Pand, halves, swapped)
            }
            (VectorOp::Lt, _) => this.less_wide(x, y),
            (VectorOp::Blend, _) => this.blend(x, y, z),
            (VectorOp::Min { signed } | VectorOp::Max { signed }, _) => {
                let greater = this.greater(lane, signed, x, y)?;
                if matches!(op, VectorOp::Min { .. }) { this.blend(greater, y, x) } else { this.blend(greater, x, y) }
            }
            (VectorOp::ByteSwap, _) => this.swap_bytes(lane, x),
            (VectorOp::ZeroExtend(from), _) => this.spread(x, from, lane, |_| Reg::Zero),
            (VectorOp::SignExtend(from), _) => this.sign_extend(x, from, lane)?,
            (VectorOp::Narrow, _) => this.narrow(lane, x),
            (VectorOp::UpperHalf(bytes), _) => this.shift(Psrldq, x, (bytes / 2).into()),
            (VectorOp::Splat, _) if lane.bytes() == 8 => this.shuffle(Pshufd, x, [0, 1, 0, 1]),
            (VectorOp::Splat, _) => {
                let repeated = this.spread(x, lane, Ty::I32, |own| own);
                this.shuffle(Pshufd, repeated, [0; 4])
            }
            _ => return None,
        };
        Some(this)
    }

    fn push(&mut self, mnemonic: Mnemonic, updated: Option<Reg>, source: Option<Reg>, imm: Option<i64>) -> Reg {
        self.0.push(Step { mnemonic, updated, source, imm });
        Reg::Step(self.0.len() - 1)
    }

    fn binary(&mut self, mnemonic: Mnemonic, x: Reg, y: Reg) -> Reg {
        self.push(mnemonic, Some(x), Some(y), None)
    }

    fn shift(&mut self, mnemonic: Mnemonic, x: Reg, count: i64) -> Reg {
        self.push(mnemonic, Some(x), None, Some(count))
    }

    /// `order` has the source of each of four parts, from the lowest.
    fn shuffle(&mut self, mnemonic: Mnemonic, x: Reg, order: [i64; 4]) -> Reg {
        self.push(mnemonic, None, Some(x), Some(order.into_iter().rfold(0, |all, part| all << 2 | part)))
    }

    fn multiply(&mut self, x: Reg, y: Reg) -> Reg {
        let [odd_x, odd_y] = [x, y].map(|side| self.shuffle(Pshufd, side, [1, 1, 3, 3]));
        let products = [(x, y), (odd_x, odd_y)].map(|(x, y)| self.binary(Pmuludq, x, y));
        let [even, odd] = products.map(|wide| self.narrow(Ty::I32, wide));
        self.binary(Punpckldq, even, odd)
    }

    /// Of `I64`: the sign of the difference, flipped where that overflows.
    fn less_wide(&mut self, x: Reg, y: Reg) -> Reg {
        let difference = self.binary(Psubq, x, y);
        let [unlike, changed] = [y, difference].map(|other| self.binary(Pxor, x, other));
        let overflows = self.binary(Pand, unlike, changed);
        let sign = self.binary(Pxor, overflows, difference);
        let uppers = self.shuffle(Pshufd, sign, [1, 1, 3, 3]);
        self.shift(Psrad, uppers, 31)
    }

    fn greater(&mut self, lane: Ty, signed: bool, mut x: Reg, mut y: Reg) -> Option<Reg> {
        if !signed {
            let ones = self.binary(Pcmpeqd, x, x);
            let top = self.shift(single(VectorOp::Shl, lane)?, ones, (lane.bits() - 1).into());
            [x, y] = [x, y].map(|side| self.binary(Pxor, side, top));
        }
        Some(self.binary(single(VectorOp::Lt, lane)?, x, y))
    }

    fn blend(&mut self, mask: Reg, then: Reg, otherwise: Reg) -> Reg {
        let (set, clear) = (self.binary(Pand, then, mask), self.binary(Pandn, mask, otherwise));
        self.binary(Por, set, clear)
    }

    fn swap_bytes(&mut self, lane: Ty, mut x: Reg) -> Reg {
        if lane != Ty::I16 {
            let order = if lane == Ty::I32 { [1, 0, 3, 2] } else { [3, 2, 1, 0] };
            x = [Pshuflw, Pshufhw].into_iter().fold(x, |x, half| self.shuffle(half, x, order));
        }
        let [up, down] = [Psllw, Psrlw].map(|mnemonic| self.shift(mnemonic, x, 8));
        self.binary(Por, up, down)
    }

    /// Doubles the width of the lanes until they are `to`, with upper halves from `filler`.
    fn spread(&mut self, x: Reg, from: Ty, to: Ty, filler: impl Fn(Reg) -> Reg) -> Reg {
        let doublings = &[Punpcklbw, Punpcklwd, Punpckldq][from.bytes().ilog2() as usize..to.bytes().ilog2() as usize];
        doublings.iter().fold(x, |x, &mnemonic| self.binary(mnemonic, x, filler(x)))
    }

    fn sign_extend(&mut self, x: Reg, from: Ty, to: Ty) -> Option<Reg> {
        if to == Ty::I64 {
            let low = if from == Ty::I32 { x } else { self.sign_extend(x, from, Ty::I32)? };
            let signs = self.shift(Psrad, low, 31);
            return Some(self.binary(Punpckldq, low, signs));
        }
        let repeated = self.spread(x, from, to, |own| own);
        Some(self.shift(single(VectorOp::Sar, to)?, repeated, (to.bits() - from.bits()).into()))
    }

    /// Packing saturates, so the low halves are extended first.
    fn narrow(&mut self, lane: Ty, x: Reg) -> Reg {
        let (up, down, pack) = match lane {
            Ty::I8 => (Psllw, Psraw, Packsswb),
            Ty::I16 => (Pslld, Psrad, Packssdw),
            _ => return self.shuffle(Pshufd, x, [0, 2, 0, 0]),
        };
        let low = [up, down].into_iter().fold(x, |x, mnemonic| self.shift(mnemonic, x, lane.bits().into()));
        self.binary(pack, low, low)
    }
}

fn transfer(bytes: u8) -> Mnemonic {
    match bytes {
        4 => Movd,
        8 => Movq,
        _ => Movdqu,
    }
}

impl Isel<'_, '_> {
    /// Only plain loads and stores touch memory, since other instructions need it aligned.
    pub(super) fn sse2(&mut self, value: Value, op: VectorOp, lane: Ty, args: &[Value]) {
        if let VectorOp::Load(bytes) | VectorOp::Store(bytes) = op {
            let memory = Opd::Memory(self.address(Location::At(args[0], 0)), size_of_bytes(bytes.into()));
            let opds = match args.get(1) {
                Some(&stored) => [memory, Opd::Use(self.reg(stored), Size::X)],
                None => [Opd::Def(self.output(value), Size::X), memory],
            };
            return self.op(transfer(bytes), &opds);
        }
        let to = self.output(value);
        let (mut count, mut operands) = (0, SmallVec::<[_; 3]>::new());
        match (op, args) {
            (VectorOp::Signs | VectorOp::First, &[x]) => {
                let size = Size::widened(self.ty(value));
                let mnemonic = if op == VectorOp::Signs { Pmovmskb } else { transfer(size as u8) };
                let opds = [Opd::Def(to, size), Opd::Use(self.reg(x), Size::X)];
                return self.op(mnemonic, &opds);
            }
            (VectorOp::Splat, &[scalar]) if let Some(bits) = self.func.as_const(scalar) => {
                let bytes =
                    bits.to_le_bytes()[..lane.bytes() as usize].repeat(usize::from(BYTES) / lane.bytes() as usize);
                return self.op(Movdqu, &[Opd::Def(to, Size::X), constant(bytes, Size::X)]);
            }
            (VectorOp::Splat, &[scalar]) if lane.is_int() => {
                let (low, integer) = (self.temp(Ty::V128), self.reg(scalar));
                self.op(Movq, &[Opd::Def(low, Size::X), Opd::Use(integer, Size::Q)]);
                operands.push(low);
            }
            (VectorOp::Shl | VectorOp::Shr | VectorOp::Sar, &[x, by]) => {
                count = self.func.as_const(by).unwrap_or(0);
                operands.push(self.reg(x));
            }
            _ => operands.extend(args.iter().map(|&arg| self.reg(arg))),
        }
        let Some(Sequence(steps)) = Sequence::new(op, lane, count) else { return self.op(INVALID, &[]) };
        let results = Vec::from_iter((1..steps.len()).map(|_| self.temp(Ty::V128)).chain([to]));
        let register = |reg| match reg {
            Reg::Operand(index) => Some(operands[index]),
            Reg::Step(index) => Some(results[index]),
            Reg::Zero => None,
        };
        for (step, &result) in steps.iter().zip(&results) {
            let updated = step.updated.and_then(register);
            let first = updated.map_or(Opd::Def(result, Size::X), |from| Opd::Update(result, from, Size::X));
            let source = step.source.map(|reg| match register(reg) {
                None => Opd::Zero,
                same if same == updated => Opd::Again,
                Some(reg) => Opd::Use(reg, Size::X),
            });
            let opds =
                SmallVec::<[Opd; 3]>::from_iter([Some(first), source, step.imm.map(Opd::Imm)].into_iter().flatten());
            self.op(step.mnemonic, &opds);
        }
    }
}
