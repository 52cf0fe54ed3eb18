//! Every operation at every width, on edge values, with each operand in a register, in memory and constant.

use ir::{Cond, Cursor, Op, Rounding, Ty, Value};

use crate::harness::{INTEGERS, Image, function, levels};
use crate::model::{self, from_float, to_float};

const FLOATS: [Ty; 2] = [Ty::F32, Ty::F64];
const ORDERS: [Cond; 6] = [Cond::Eq, Cond::Ne, Cond::Lt, Cond::Le, Cond::Below, Cond::BelowEq];

fn edges(ty: Ty) -> Vec<i64> {
    let mut all: Vec<i64> = if ty.is_float() {
        let numbers = [0.0, -0.0, 1.0, -1.5, 2.5, 1e10, -3e19, 1e-40, f64::INFINITY, f64::NAN];
        numbers.map(|number| from_float(ty, number)).into()
    } else {
        let top = 1i64 << (ty.bits() - 1);
        let numbers = [0, 1, 2, 3, 7, 31, 63, 128, 255, 0xffff, 1 << 31, 0xffff_ffff, 1 << 40, -1, -2, top, !top];
        numbers.into_iter().chain([0x0123_4567_89ab_cdef]).map(|number| ty.wrap(number)).collect()
    };
    all.sort_unstable();
    all.dedup();
    all
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Register,
    Memory,
    Constant(i64),
}

/// An operand made from a 64-bit parameter, whose upper bits stay in the register.
fn operand(c: &mut Cursor<'_>, param: Value, ty: Ty, form: Form) -> Value {
    let bits = c.resize(param, Ty::int(ty.bytes().into()), false);
    let value = c.reinterpret(bits, ty);
    let Form::Constant(bits) = form else { return value };
    c.int(ty, bits)
}

/// Checks the code that `build` makes, for the operands that `is_defined` accepts.
fn check(types: &[Ty], is_defined: impl Fn(&[i64]) -> bool, build: impl Fn(&mut Cursor<'_>, &[Value]) -> Vec<Value>) {
    let mut forms = vec![vec![Form::Register; types.len()], vec![Form::Memory; types.len()]];
    for (index, &ty) in types.iter().enumerate() {
        for bits in edges(ty) {
            let mut form = vec![if bits % 2 == 0 { Form::Register } else { Form::Memory }; types.len()];
            form[index] = Form::Constant(bits);
            forms.push(form);
        }
    }
    forms.push(types.iter().map(|&ty| Form::Constant(ty.wrap(1))).collect());
    let inputs = types.iter().fold(vec![Vec::new()], |inputs: Vec<Vec<i64>>, &ty| {
        inputs.iter().flat_map(|input| edges(ty).into_iter().map(|bits| [&input[..], &[bits]].concat())).collect()
    });
    for form in forms {
        let mut result_types = Vec::new();
        let func = function(&vec![Ty::I64; types.len()], &[Ty::I64; 2], |c, params| {
            let mut operands: Vec<_> = (0..types.len()).map(|i| operand(c, params[i], types[i], form[i])).collect();
            let slot = c.slot(Ty::I64.go_type().array(4));
            let in_memory = || (0..types.len()).filter(|&index| form[index] == Form::Memory);
            in_memory().for_each(|index| c.store(slot, index as i32 * 8, operands[index]));
            in_memory().for_each(|index| operands[index] = c.load(types[index], slot, index as i32 * 8));
            let results = build(c, &operands);
            let widen = |result: Value| {
                result_types.push(c.ty(result));
                let bits = c.reinterpret(result, Ty::int(c.ty(result).bytes().into()));
                c.resize(bits, Ty::I64, false)
            };
            [results[0], results[results.len() - 1]].map(widen).into()
        });
        let fits =
            |input: &&Vec<i64>| input.iter().zip(&form).all(|(&bits, &f)| !matches!(f, Form::Constant(c) if c != bits));
        for image in levels().iter().map(|&level| Image::of(&func, level)) {
            for input in inputs.iter().filter(fits).filter(|input| is_defined(input)) {
                let noise = |ty: Ty| 0xa5a5_a5a5_a5a5_a5a5_u64.unbounded_shl(ty.bits());
                let args: Vec<u64> =
                    input.iter().zip(types).map(|(&bits, &ty)| ty.unsigned(bits) | noise(ty)).collect();
                let results = image.call(&args).into_iter().zip(model::run(&[&func], 0, &args));
                for ((got, wanted), &ty) in results.zip(&result_types) {
                    let is_nan = |bits: i64| ty.is_float() && to_float(ty, bits).is_nan();
                    let agree = got as i64 == wanted || (is_nan(got as i64) && is_nan(wanted));
                    assert!(agree, "{input:x?} gives {got:#x}, not {wanted:#x}\n{func}{}", image.listing);
                }
            }
        }
    }
}

fn check_op(op: Op, result: Ty, types: &[Ty], is_defined: impl Fn(&[i64]) -> bool) {
    check(types, is_defined, |c, args| vec![c.emit(op, result, args)]);
}

fn always(_: &[i64]) -> bool {
    true
}

#[test]
fn integer_arithmetic() {
    for ty in INTEGERS {
        [Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor]
            .into_iter()
            .for_each(|op| check_op(op, ty, &[ty, ty], always));
        [Op::Neg, Op::Not].into_iter().for_each(|op| check_op(op, ty, &[ty], always));
        for op in [Op::Div, Op::Rem, Op::UDiv, Op::URem] {
            check_op(op, ty, &[ty, ty], |args| args[1] != 0);
            check(&[ty], |args| args[0] != 0, |c, args| vec![c.binary(op, args[0], args[0])]);
        }
    }
}

#[test]
fn multiplication_by_small_constants() {
    for factor in -3..100 {
        let func = function(&[Ty::I64], &[Ty::I64], |c, params| vec![c.binary_imm(Op::Mul, params[0], factor)]);
        assert_eq!(Image::of(&func, 1).call(&[1_000_003])[0] as i64, factor * 1_000_003, "times {factor}");
    }
}

#[test]
fn shifts_and_rotations() {
    for (ty, count) in INTEGERS.into_iter().flat_map(|ty| [(ty, Ty::I8), (ty, Ty::I64)]) {
        for op in [Op::Shl, Op::Shr, Op::Sar] {
            check_op(op, ty, &[ty, count], |args| (0..ty.bits().into()).contains(&args[1]));
            check(&[ty, count], always, |c, args| {
                let masked = c.binary_imm(Op::And, args[1], i64::from(ty.bits()) - 1);
                vec![c.binary(op, args[0], masked)]
            });
        }
        check_op(Op::RotateLeft, ty, &[ty, count], always);
        check(&[ty, count], always, |c, args| {
            let negated = c.unary(Op::Neg, args[1]);
            vec![c.binary(Op::RotateLeft, args[0], negated)]
        });
    }
}

#[test]
fn bit_counts() {
    for ty in [Ty::I32, Ty::I64] {
        [Op::TrailingZeros, Op::BitLen, Op::PopCount, Op::ByteSwap]
            .into_iter()
            .for_each(|op| check_op(op, ty, &[ty], always));
    }
    check_op(Op::ByteSwap, Ty::I16, &[Ty::I16], always);
    check_op(Op::MatchBytes, Ty::I64, &[Ty::I64, Ty::I8], always);
    check_op(Op::ByteSigns, Ty::I64, &[Ty::I64], always);
}

#[test]
fn single_bits() {
    for ty in INTEGERS {
        let in_range = |args: &[i64]| (0..ty.bits().into()).contains(&args[1]);
        let bit = |c: &mut Cursor<'_>, count| {
            let one = c.int(ty, 1);
            c.binary(Op::Shl, one, count)
        };
        for op in [Op::And, Op::Or, Op::Xor] {
            check(&[ty, ty], in_range, |c, args| {
                let (set, again) = (bit(c, args[1]), bit(c, args[1]));
                let clear = c.unary(Op::Not, again);
                vec![c.binary(op, args[0], set), c.binary(op, args[0], clear)]
            });
        }
        check(&[ty, ty], in_range, |c, args| {
            let (set, shifted) = (bit(c, args[1]), c.binary(Op::Shr, args[0], args[1]));
            let tested = [c.binary(Op::And, args[0], set), c.binary_imm(Op::And, shifted, 1)];
            vec![c.cmp_imm(Cond::Eq, tested[0], 0), c.cmp_imm(Cond::Ne, tested[1], 0)]
        });
        check(&[ty, ty], always, |c, args| {
            let common = c.binary(Op::And, args[0], args[1]);
            vec![c.cmp_imm(Cond::Eq, common, 0)]
        });
        check(&[ty, ty], always, |c, args| {
            let (less, inverted) = (c.binary_imm(Op::Sub, args[0], 1), c.unary(Op::Not, args[1]));
            vec![c.binary(Op::And, args[0], less), c.binary(Op::And, args[0], inverted)]
        });
    }
}

#[test]
fn wide_arithmetic() {
    [Op::MulHigh, Op::UMulHigh].into_iter().for_each(|op| check_op(op, Ty::I64, &[Ty::I64; 2], always));
    let pair = |op| move |c: &mut Cursor<'_>, args: &[Value]| c.tuple(op, &[Ty::I64; 2], args).to_vec();
    check(&[Ty::I64; 2], always, pair(Op::MulWide));
    check(&[Ty::I64; 3], |args| (args[0] as u64) < args[2] as u64, pair(Op::DivWide));
    for op in [Op::AddCarry, Op::SubBorrow] {
        check(&[Ty::I64; 3], |args| matches!(args[2], 0 | 1), pair(op));
        check(&[Ty::I64; 2], always, |c, args| {
            let zero = c.word(0);
            let low = pair(op)(c, &[args[0], args[1], zero]);
            pair(op)(c, &[zero, low[0], low[1]])
        });
    }
}

#[test]
fn comparisons() {
    let float_orders = FLOATS.into_iter().flat_map(|ty| ORDERS[..4].iter().map(move |&cond| (ty, cond)));
    for (ty, cond) in INTEGERS.into_iter().flat_map(|ty| ORDERS.map(|cond| (ty, cond))).chain(float_orders) {
        check(&[ty, ty], always, |c, args| {
            let holds = c.cmp(cond, args[0], args[1]);
            let (join, result) = c.join_block(&[Ty::I64]);
            let (yes, no) = (c.word(7), c.word(0));
            c.jump_if(holds, join, &[yes]);
            c.enter(join, &[no]);
            result.to_vec()
        });
        check(&[ty, ty], always, |c, args| {
            let holds = c.cmp(cond, args[0], args[1]);
            let (fails, zero) = (c.not(holds), c.int(ty, 0));
            let (chosen, small) = (c.select(holds, args[0], zero), c.int(Ty::I16, -2));
            let other = c.int(Ty::I16, 0);
            vec![chosen, c.select(fails, small, other)]
        });
        check(&[ty, ty], always, |c, args| {
            let (holds, again) = (c.cmp(cond, args[0], args[1]), c.cmp(cond, args[0], args[0]));
            vec![holds, c.not(again)]
        });
    }
}

#[test]
fn conversions() {
    for (index, &wide) in INTEGERS.iter().enumerate() {
        for &narrow in &INTEGERS[..index] {
            check_op(Op::SignExtend, wide, &[narrow], always);
            check_op(Op::ZeroExtend, wide, &[narrow], always);
            check_op(Op::Truncate, narrow, &[wide], always);
        }
    }
    for (float, int) in FLOATS.into_iter().flat_map(|float| [(float, Ty::I32), (float, Ty::I64)]) {
        check_op(Op::IntToFloat, float, &[int], always);
        check_op(Op::FloatToInt, int, &[float], always);
        if float.bytes() == int.bytes() {
            check_op(Op::Bitcast, float, &[int], always);
            check_op(Op::Bitcast, int, &[float], always);
        }
    }
    check_op(Op::FloatResize, Ty::F32, &[Ty::F64], always);
    check_op(Op::FloatResize, Ty::F64, &[Ty::F32], always);
}

#[test]
fn float_arithmetic() {
    for ty in FLOATS {
        [Op::Add, Op::Sub, Op::Mul, Op::Div].into_iter().for_each(|op| check_op(op, ty, &[ty, ty], always));
        let roundings = [Rounding::Even, Rounding::Down, Rounding::Up, Rounding::Zero].map(Op::Round);
        [Op::Neg, Op::Abs, Op::Sqrt].into_iter().chain(roundings).for_each(|op| check_op(op, ty, &[ty], always));
        if levels().contains(&3) {
            check_op(Op::FusedMulAdd, ty, &[ty; 3], always);
        }
    }
}
