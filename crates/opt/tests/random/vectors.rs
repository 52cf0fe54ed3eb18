//! Runs the operations on vectors of integers. Bytes that the IR leaves open are filled with a pattern.

use ir::{Function, Op, SymKind, Ty, Value, VectorOp};

use crate::interpreter::{BUFFER, signed, unsigned};

type Bytes = [u8; 32];
const GARBAGE: Bytes = [0xa5; 32];

/// Every vector made so far. A value holds its place here.
#[derive(Default)]
pub(crate) struct Vectors(Vec<Bytes>);

impl Vectors {
    fn lane(&self, vector: i128, ty: Ty, index: usize) -> i128 {
        let (bytes, size) = (&self.0[vector as usize], ty.bytes() as usize);
        let lane = bytes.get(index * size..(index + 1) * size).unwrap_or(&GARBAGE[..size]);
        signed(ty, lane.iter().rev().fold(0, |number, &byte| number << 8 | i128::from(byte)))
    }

    pub(crate) fn run(
        &mut self,
        func: &Function,
        value: Value,
        op: VectorOp,
        ty: Ty,
        operands: [i128; 3],
        memory: &mut [u8],
    ) -> i128 {
        let ([x, y, _], mut result, args) = (operands, GARBAGE, &func[value].args);
        let at = (x - BUFFER) as usize;
        match op {
            VectorOp::Enter | VectorOp::Leave => {}
            VectorOp::First => return self.lane(x, ty, 0),
            VectorOp::Load(_) if let Op::Addr(table, _) = func[args[0]].op => {
                let SymKind::Constant(blob) = table.kind() else { panic!("{table:?} is no table") };
                result[..blob.bytes.len()].copy_from_slice(&blob.bytes);
            }
            VectorOp::Load(size) => result[..size.into()].copy_from_slice(&memory[at..][..size.into()]),
            VectorOp::Store(size) => memory[at..][..size.into()].copy_from_slice(&self.0[y as usize][..size.into()]),
            VectorOp::Signs => {
                return (0..func[args[0]].ty.bytes() as usize)
                    .fold(0, |bits, at| bits | i32::from(self.0[x as usize][at] >> 7) << at)
                    .into();
            }
            VectorOp::MaskedLoad(size) | VectorOp::MaskedStore(size) => {
                for byte in (0..size.into()).filter(|&byte| self.0[y as usize][byte] != 0) {
                    match op {
                        VectorOp::MaskedLoad(_) => result[byte] = memory[at.wrapping_add(byte)],
                        _ => memory[at.wrapping_add(byte)] = self.0[operands[2] as usize][byte],
                    }
                }
            }
            VectorOp::UpperHalf(size) => {
                let half = usize::from(size / 2);
                result[..half].copy_from_slice(&self.0[x as usize][half..2 * half]);
            }
            _ => {
                for (index, lane) in result.chunks_mut(ty.bytes() as usize).enumerate() {
                    let operand = |at: usize, ty| match args.get(at).map(|&arg| func[arg].ty) {
                        Some(Ty::V128 | Ty::V256) => self.lane(operands[at], ty, index),
                        _ => operands[at],
                    };
                    lane.copy_from_slice(&compute(op, ty, &operand).to_le_bytes()[..lane.len()]);
                }
            }
        }
        result[func[value].ty.bytes() as usize..].fill(GARBAGE[0]);
        self.0.push(result);
        self.0.len() as i128 - 1
    }
}

fn compute(op: VectorOp, ty: Ty, operand: &dyn Fn(usize, Ty) -> i128) -> i128 {
    let [x, y, z] = [0, 1, 2].map(|at| operand(at, ty));
    let (ux, uy) = (unsigned(ty, x), unsigned(ty, y));
    match (op, ty) {
        (VectorOp::Splat, _) => x,
        (VectorOp::Add, _) => x + y,
        (VectorOp::Sub, _) => x - y,
        (VectorOp::Mul, Ty::I16 | Ty::I32) => x * y,
        (VectorOp::MulHalves, Ty::I64) => unsigned(Ty::I32, x) * unsigned(Ty::I32, y),
        (VectorOp::And, _) => x & y,
        (VectorOp::Or, _) => x | y,
        (VectorOp::Xor, _) => x ^ y,
        (VectorOp::ShlEach, _) => compute(VectorOp::Shl, ty, operand),
        (VectorOp::ShrEach, _) => compute(VectorOp::Shr, ty, operand),
        (VectorOp::SarEach, _) => compute(VectorOp::Sar, ty, operand),
        (VectorOp::Shl | VectorOp::Shr | VectorOp::Sar, _) if uy >= ty.bits().into() => 0x5a5a,
        (VectorOp::Shl, Ty::I16 | Ty::I32 | Ty::I64) => x << y,
        (VectorOp::Shr, Ty::I16 | Ty::I32 | Ty::I64) => ux >> y,
        (VectorOp::Sar, Ty::I16 | Ty::I32) => x >> y,
        (VectorOp::Min { signed }, Ty::I8 | Ty::I16 | Ty::I32) => [ux.min(uy), x.min(y)][usize::from(signed)],
        (VectorOp::Max { signed }, Ty::I8 | Ty::I16 | Ty::I32) => [ux.max(uy), x.max(y)][usize::from(signed)],
        (VectorOp::ByteSwap, _) => (ux as u64).swap_bytes().wrapping_shr(64 - ty.bits()).into(),
        (VectorOp::Eq, _) => -i128::from(x == y),
        (VectorOp::Lt, _) => -i128::from(x < y),
        (VectorOp::Blend, _) => (x & y) | (!x & z),
        (VectorOp::SignExtend(from), _) => operand(0, from),
        (VectorOp::ZeroExtend(from), _) => unsigned(from, operand(0, from)),
        (VectorOp::Narrow, _) => operand(0, Ty::int(2 * u64::from(ty.bytes()))),
        _ => panic!("there is no {op:?} of {ty:?}"),
    }
}
