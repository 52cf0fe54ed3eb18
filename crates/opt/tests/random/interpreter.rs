//! Runs the integer and memory operations of the IR. It shares no code with the optimizer's constant folding.

use base::HashMap;
use ir::{Cond, ExitKind, Function, Op, Ty, Value};

use crate::vectors::Vectors;

/// Where the buffer that a function is given starts, and its size.
pub(crate) const BUFFER: i128 = 4096;
pub(crate) const BUFFER_SIZE: usize = 2048;

#[derive(Debug, PartialEq)]
pub(crate) struct Outcome {
    /// The results, or the line of the check that failed.
    pub end: Result<Vec<i128>, u32>,
    pub buffer: Vec<u8>,
}

pub(crate) fn unsigned(ty: Ty, x: i128) -> i128 {
    x.rem_euclid(1 << ty.bits())
}

pub(crate) fn signed(ty: Ty, x: i128) -> i128 {
    let half = 1 << (ty.bits() - 1);
    unsigned(ty, x.wrapping_add(half)) - half
}

/// A vector is known by a number.
fn wrapped(ty: Ty, x: i128) -> i128 {
    if ty.is_vector() || ty == Ty::Void { x } else { signed(ty, x) }
}

fn holds(cond: Cond, ty: Ty, x: i128, y: i128) -> bool {
    match cond {
        Cond::Eq => x == y,
        Cond::Ne => x != y,
        Cond::Lt => x < y,
        Cond::Le => x <= y,
        Cond::Below => unsigned(ty, x) < unsigned(ty, y),
        Cond::BelowEq => unsigned(ty, x) <= unsigned(ty, y),
    }
}

/// None if it has not ended after `fuel` blocks.
pub(crate) fn run(func: &Function, args: &[i128], mut fuel: u32) -> Option<Outcome> {
    let mut memory: Vec<u8> = (0..BUFFER_SIZE).map(|index| (index * 37 + index / 7 + 11) as u8).collect();
    let mut values = HashMap::<Value, i128>::default();
    let get = |values: &HashMap<Value, i128>, value: Value| match func[value].op {
        Op::Const(bits) => bits.into(),
        Op::Addr(..) => 0,
        _ => values[&value],
    };
    let mut vectors = Vectors::default();
    let (mut block, mut passed) = (Function::ENTRY, args.to_vec());
    let end = 'run: loop {
        fuel = fuel.checked_sub(1)?;
        values
            .extend(func[block].params.iter().zip(&passed).map(|(&param, &arg)| (param, wrapped(func[param].ty, arg))));
        for &inst in &func[block].insts {
            let data = &func[inst];
            let [x, y, z] = [0, 1, 2].map(|index| data.args.get(index).map_or(0, |&arg| get(&values, arg)));
            if let Op::Vector(op, lane) = data.op {
                values.insert(inst, wrapped(data.ty, vectors.run(func, inst, op, lane, [x, y, z], &mut memory)));
                continue;
            }
            let from = data.args.first().map_or(Ty::I64, |&arg| func[arg].ty);
            let (ux, uy, width) = (unsigned(from, x), unsigned(from, y), i128::from(from.bits()));
            let at = |offset: i32| (x + i128::from(offset) - BUFFER) as usize;
            let result = match data.op {
                Op::Add | Op::PtrAdd => x + y,
                Op::Sub => x - y,
                Op::Mul => x * y,
                Op::Div => x / y,
                Op::Rem => x % y,
                Op::UDiv => ux / uy,
                Op::URem => ux % uy,
                Op::MulHigh => (x * y) >> 64,
                Op::UMulHigh => ((ux as u128 * uy as u128) >> 64) as i128,
                Op::Neg => -x,
                Op::And => x & y,
                Op::Or => x | y,
                Op::Xor => x ^ y,
                Op::Not => !x,
                Op::Shl | Op::Shr | Op::Sar if !(0..width).contains(&y) => 0x5a5a_5a5a_5a5a_5a5a,
                Op::Shl => x << y,
                Op::Shr => ux >> y,
                Op::Sar => x >> y,
                Op::RotateLeft => (ux << y.rem_euclid(width)) | (ux >> (width - y.rem_euclid(width))),
                Op::ByteSwap => (0..width / 8).fold(0, |swapped, index| swapped << 8 | (ux >> (8 * index) & 0xff)),
                Op::BitLen => (128 - ux.leading_zeros()).into(),
                Op::LowestBit if ux == 0 => 0x55,
                Op::TrailingZeros | Op::LowestBit => width.min(ux.trailing_zeros().into()),
                Op::Cmp(cond) => holds(cond, from, x, y).into(),
                Op::Select => [z, y][x as usize],
                Op::SignExtend | Op::Truncate | Op::PtrToInt => x,
                Op::ZeroExtend => ux,
                Op::New { ty, .. } => {
                    memory.resize(memory.len() + ty.size() as usize, 0);
                    BUFFER + (memory.len() - ty.size() as usize) as i128
                }
                Op::Load { offset, .. } => memory[at(offset)..][..data.ty.bytes() as usize]
                    .iter()
                    .rev()
                    .fold(0, |n, &byte| n << 8 | i128::from(byte)),
                Op::Store { offset, .. } => {
                    let size = func[data.args[1]].ty.bytes() as usize;
                    memory[at(offset)..][..size].copy_from_slice(&y.to_le_bytes()[..size]);
                    continue;
                }
                Op::Move { ty, .. } => {
                    let source = (y - BUFFER) as usize;
                    memory.copy_within(source..source + ty.size() as usize, at(0));
                    continue;
                }
                Op::Zero { ty, .. } => {
                    memory[at(0)..][..ty.size() as usize].fill(0);
                    continue;
                }
                Op::BoundsCheck { kind, .. } if holds(kind.cond(), from, x, y) => continue,
                Op::PanicIf(_) if x == 0 => continue,
                Op::BoundsCheck { .. } | Op::PanicIf(_) => break 'run Err(data.loc.pos.line),
                op => panic!("{op:?} is not interpreted"),
            };
            values.insert(inst, signed(data.ty, result));
        }
        let exit = &func[block].exit;
        let edge = match exit.kind {
            ExitKind::Return => break Ok(exit.args.iter().map(|&arg| get(&values, arg)).collect()),
            ExitKind::Jump => &exit.edges[0],
            ExitKind::Branch => &exit.edges[usize::from(get(&values, exit.args[0]) == 0)],
            kind => panic!("{kind:?} is reached in {block}"),
        };
        (block, passed) = (edge.to, edge.args.iter().map(|&arg| get(&values, arg)).collect());
    };
    memory.truncate(BUFFER_SIZE);
    Some(Outcome { end, buffer: memory })
}
