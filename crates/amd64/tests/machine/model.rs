//! What the operations mean: an interpreter of SSA, to compare the machine code with.

use ir::{Callee, Cond, ExitKind, Function, Op, Rounding, SecondaryMap, Ty, Value};

/// Runs `funcs[entry]`, which may call the others by name. Values are in the form of [`Ty::wrap`].
pub(crate) fn run(funcs: &[&Function], entry: usize, args: &[u64]) -> Vec<i64> {
    let func = funcs[entry];
    let mut values = SecondaryMap::<Value, i64>::new();
    let mut memory = Vec::new();
    let mut tuple = Vec::new();
    let (mut block, mut incoming) = (Function::ENTRY, args.iter().map(|&arg| arg as i64).collect::<Vec<_>>());
    loop {
        let read = |values: &SecondaryMap<Value, i64>, operands: &[Value]| -> Vec<i64> {
            operands.iter().map(|&value| func.as_const(value).unwrap_or(values[value])).collect()
        };
        func[block].params.iter().zip(&incoming).for_each(|(&param, &arg)| values[param] = func[param].ty.wrap(arg));
        for &value in &func[block].insts {
            let (inst, args) = (&func[value], read(&values, &func[value].args));
            let from = inst.args.last().map_or(Ty::Void, |&last| func[last].ty);
            let mut result = 0;
            match inst.op {
                Op::Slot { ty, .. } => {
                    result = memory.len() as i64;
                    memory.resize(memory.len() + ty.size() as usize, 0u8);
                }
                Op::Zero { ty, .. } => memory[args[0] as usize..][..ty.size() as usize].fill(0),
                Op::Load { offset, .. } => {
                    let bytes = &memory[(args[0] + i64::from(offset)) as usize..][..inst.ty.bytes() as usize];
                    result = bytes.iter().rev().fold(0, |word, &byte| word << 8 | i64::from(byte));
                }
                Op::Store { offset, .. } => {
                    let bytes = &args[1].to_le_bytes()[..from.bytes() as usize];
                    memory[(args[0] + i64::from(offset)) as usize..][..bytes.len()].copy_from_slice(bytes);
                }
                Op::Call { callee: Callee::Static(sym), .. } => {
                    let callee = funcs.iter().position(|func| func.sym() == sym).unwrap();
                    tuple = run(funcs, callee, &args.iter().map(|&arg| arg as u64).collect::<Vec<_>>());
                }
                Op::Result(index) => result = tuple[index as usize],
                Op::KeepAlive => {}
                op if inst.ty == Ty::Tuple => tuple = wide(op, &args).map(|half| half as i64).to_vec(),
                op if from.is_float() && !matches!(op, Op::Select | Op::Bitcast) => {
                    result = float(op, inst.ty, from, &args)
                }
                op => result = integer(op, inst.ty, func[inst.args[0]].ty, &args),
            }
            values[value] = if inst.ty.bytes() == 0 { 0 } else { inst.ty.wrap(result) };
        }
        let (exit, args) = (&func[block].exit, read(&values, &func[block].exit.args));
        let edge = match exit.kind {
            ExitKind::Return => return args,
            ExitKind::Branch => &exit.edges[usize::from(args[0] == 0)],
            ExitKind::Table => &exit.edges[args[0] as usize],
            _ => &exit.edges[0],
        };
        (block, incoming) = (edge.to, read(&values, &edge.args));
    }
}

fn wide(op: Op, args: &[i64]) -> [u64; 2] {
    let arg = |index: usize| u128::from(args[index] as u64);
    let halves = |number: u128| [number as u64, (number >> 64) as u64];
    match op {
        Op::MulWide => halves((arg(0) * arg(1)).rotate_left(64)),
        Op::DivWide => [((arg(0) << 64 | arg(1)) / arg(2)) as u64, ((arg(0) << 64 | arg(1)) % arg(2)) as u64],
        Op::AddCarry => halves(arg(0) + arg(1) + arg(2)),
        _ => halves(arg(0).wrapping_sub(arg(1) + arg(2)) & ((1 << 65) - 1)),
    }
}

fn integer(op: Op, ty: Ty, from: Ty, args: &[i64]) -> i64 {
    let (x, y) = (args[0], args.get(1).copied().unwrap_or(0));
    let (ux, uy) = (from.unsigned(x), from.unsigned(y));
    let bytes = |test: &dyn Fn(u8) -> bool| {
        x.to_le_bytes().iter().rev().fold(0, |bits, &byte| bits << 1 | i64::from(test(byte)))
    };
    match op {
        Op::Add | Op::PtrAdd => x.wrapping_add(y),
        Op::Sub => x.wrapping_sub(y),
        Op::Mul => x.wrapping_mul(y),
        Op::Div => x.wrapping_div(y),
        Op::Rem => x.wrapping_rem(y),
        Op::UDiv => (ux / uy) as i64,
        Op::URem => (ux % uy) as i64,
        Op::Neg => x.wrapping_neg(),
        Op::And => x & y,
        Op::Or => x | y,
        Op::Xor => x ^ y,
        Op::Not => !x,
        Op::Shl => x << y,
        Op::Shr => (ux >> y) as i64,
        Op::Sar => x >> y,
        Op::RotateLeft => {
            let shifted = u128::from(ux) << (y as u32 % ty.bits());
            (shifted | shifted >> ty.bits()) as i64
        }
        Op::MulHigh => ((i128::from(x) * i128::from(y)) >> 64) as i64,
        Op::UMulHigh => wide(Op::MulWide, args)[0] as i64,
        Op::TrailingZeros => x.trailing_zeros().min(ty.bits()).into(),
        Op::BitLen => (64 - ux.leading_zeros()).into(),
        Op::PopCount => ux.count_ones().into(),
        Op::ByteSwap => x.swap_bytes() >> (64 - ty.bits()),
        Op::MatchBytes => bytes(&|byte| byte == y as u8),
        Op::ByteSigns => bytes(&|byte| byte >= 0x80),
        Op::Cmp(cond) => i64::from(match cond {
            Cond::Eq => x == y,
            Cond::Ne => x != y,
            Cond::Lt => x < y,
            Cond::Le => x <= y,
            Cond::Below => ux < uy,
            Cond::BelowEq => ux <= uy,
        }),
        Op::Select => args[if x != 0 { 1 } else { 2 }],
        Op::SignExtend | Op::Truncate | Op::Bitcast => x,
        Op::ZeroExtend => ux as i64,
        Op::IntToFloat if ty == Ty::F32 => (x as f32).to_bits().into(),
        Op::IntToFloat => (x as f64).to_bits() as i64,
        _ => panic!("the model has no {op:?}"),
    }
}

pub(crate) fn to_float(ty: Ty, bits: i64) -> f64 {
    if ty == Ty::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

pub(crate) fn from_float(ty: Ty, number: f64) -> i64 {
    if ty == Ty::F32 { ty.wrap((number as f32).to_bits().into()) } else { number.to_bits() as i64 }
}

fn float(op: Op, ty: Ty, from: Ty, args: &[i64]) -> i64 {
    let [x, y, z] = [0, 1, 2].map(|index| to_float(from, args.get(index).copied().unwrap_or(0)));
    let limit = 2f64.powi(ty.bits() as i32 - 1);
    let number = match op {
        Op::Cmp(Cond::Eq) => return (x == y).into(),
        Op::Cmp(Cond::Ne) => return (x != y).into(),
        Op::Cmp(Cond::Lt) => return (x < y).into(),
        Op::Cmp(Cond::Le) => return (x <= y).into(),
        Op::FloatToInt => return if x.abs() < limit { x as i64 } else { -limit as i64 },
        Op::Add => x + y,
        Op::Sub => x - y,
        Op::Mul => x * y,
        Op::Div => x / y,
        Op::Neg => -x,
        Op::Abs => x.abs(),
        Op::Sqrt => x.sqrt(),
        Op::FloatResize => x,
        Op::FusedMulAdd if ty == Ty::F32 => (x as f32).mul_add(y as f32, z as f32).into(),
        Op::FusedMulAdd => x.mul_add(y, z),
        Op::Round(Rounding::Even) => x.round_ties_even(),
        Op::Round(Rounding::Down) => x.floor(),
        Op::Round(Rounding::Up) => x.ceil(),
        Op::Round(Rounding::Zero) => x.trunc(),
        _ => panic!("the model has no {op:?} of floats"),
    };
    from_float(ty, number)
}
