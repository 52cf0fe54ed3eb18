//! Computes operations on constants.

use ir::{Cond, Function, Op, Rounding, Ty, Value};

/// The bits of an instruction whose operands are all constants, unless they depend on the processor.
pub(crate) fn constant(func: &Function, inst: Value, bits_of: impl Fn(Value) -> Option<i64>) -> Option<i64> {
    let data = &func[inst];
    let x = bits_of(*data.args.first()?)?;
    let y = data.args.get(1).map_or(Some(0), |&arg| bits_of(arg))?;
    let from = func[data.args[0]].ty;
    match data.op {
        Op::Cmp(cond) => Some(compare(cond, from, x, y).into()),
        Op::Bitcast => Some(x),
        Op::IntToFloat if data.ty == Ty::F32 => Some((x as f32).to_bits().into()),
        Op::IntToFloat => Some((x as f64).to_bits() as i64),
        Op::UintToFloat if data.ty == Ty::F32 => Some((x as u64 as f32).to_bits().into()),
        Op::UintToFloat => Some((x as u64 as f64).to_bits() as i64),
        _ if from.is_float() => float(data.op, data.ty, to_float(from, x), to_float(from, y)),
        _ => integer(data.op, from, x, y),
    }
}

pub(crate) fn compare(cond: Cond, ty: Ty, x: i64, y: i64) -> bool {
    let order = match cond {
        _ if ty.is_float() => to_float(ty, x).partial_cmp(&to_float(ty, y)),
        Cond::Below | Cond::BelowEq => Some(ty.unsigned(x).cmp(&ty.unsigned(y))),
        _ => Some(x.cmp(&y)),
    };
    order.map_or(cond == Cond::Ne, |order| match cond {
        Cond::Eq => order.is_eq(),
        Cond::Ne => order.is_ne(),
        Cond::Lt | Cond::Below => order.is_lt(),
        Cond::Le | Cond::BelowEq => order.is_le(),
    })
}

pub(super) fn to_float(ty: Ty, bits: i64) -> f64 {
    if ty == Ty::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

/// Double precision is wide enough that rounding once more to single precision gives the same as computing in it.
fn float(op: Op, ty: Ty, x: f64, y: f64) -> Option<i64> {
    let result = match op {
        Op::Add => x + y,
        Op::Sub => x - y,
        Op::Mul => x * y,
        Op::Div => x / y,
        Op::Neg => -x,
        Op::Abs => x.abs(),
        Op::Sqrt => x.sqrt(),
        Op::FloatResize => x,
        Op::Round(Rounding::Down) => x.floor(),
        Op::Round(Rounding::Up) => x.ceil(),
        Op::Round(Rounding::Zero) => x.trunc(),
        Op::Round(Rounding::Even) => x.round_ties_even(),
        Op::Round(Rounding::Away) => x.round(),
        Op::FloatToUint => return (0.0..u64::MAX as f64).contains(&x).then_some(x as u64 as i64),
        Op::FloatToInt => return (x.abs() < (1u64 << (ty.bits() - 1)) as f64).then_some(x as i64),
        _ => return None,
    };
    // Which NaN comes out is the processor's choice.
    (!result.is_nan()).then(|| if ty == Ty::F32 { (result as f32).to_bits().into() } else { result.to_bits() as i64 })
}

pub(super) fn integer(op: Op, ty: Ty, x: i64, y: i64) -> Option<i64> {
    let (ux, uy, width) = (ty.unsigned(x), ty.unsigned(y), ty.bits());
    Some(match op {
        Op::Add => x.wrapping_add(y),
        Op::Sub => x.wrapping_sub(y),
        Op::Mul => x.wrapping_mul(y),
        Op::Div if y != 0 => x.wrapping_div(y),
        Op::Rem if y != 0 => x.wrapping_rem(y),
        Op::UDiv => ux.checked_div(uy)? as i64,
        Op::URem => ux.checked_rem(uy)? as i64,
        Op::Neg => x.wrapping_neg(),
        Op::And => x & y,
        Op::Or => x | y,
        Op::Xor => x ^ y,
        Op::Not => !x,
        Op::Shl => x.wrapping_shl(y as u32),
        Op::Shr => ux.wrapping_shr(y as u32) as i64,
        Op::Sar => x.wrapping_shr(y as u32),
        Op::RotateLeft => {
            let count = y as u32 % width;
            (ux << count | ux.checked_shr(width - count).unwrap_or(0)) as i64
        }
        Op::MulHigh => ((i128::from(x) * i128::from(y)) >> 64) as i64,
        Op::UMulHigh => ((u128::from(ux) * u128::from(uy)) >> 64) as i64,
        Op::TrailingZeros | Op::LowestBit => ux.trailing_zeros().min(width).into(),
        Op::BitLen => (64 - ux.leading_zeros()).into(),
        Op::PopCount => ux.count_ones().into(),
        Op::BitReverse => (ux.reverse_bits() >> (64 - width)) as i64,
        Op::ByteSwap => (ux.swap_bytes() >> (64 - width)) as i64,
        Op::SignExtend | Op::Truncate => x,
        Op::ZeroExtend => ux as i64,
        _ => return None,
    })
}
