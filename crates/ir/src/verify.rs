//! Checks that a function is well formed:
//!
//! - every use is dominated by its one definition, and no `Copy` or constant is in a block;
//! - edges, calls and returns pass values of the types that their targets take;
//! - operands have the types that their operation wants;
//! - the results of a tuple follow it directly;
//! - a lowered function has no high-level operation.

use crate::{Block, Cfg, Dominators, ExitKind, Function, Op, SecondaryMap, Shape, Ty, Value};

pub fn verify(func: &Function, lowered: bool) -> Result<(), String> {
    let cfg = Cfg::new(func);
    let dom = Dominators::new(&cfg);
    let mut home = SecondaryMap::<Value, Option<Block>>::new();
    let types = |values: &[Value]| values.iter().map(|&value| func[value].ty).collect::<Vec<_>>();
    for &block in &dom.preorder {
        let available = |home: &SecondaryMap<Value, Option<Block>>, value: Value| {
            func[value].op.is_constant() || home[value].is_some_and(|home| dom.dominates(home, block))
        };
        func[block].params.iter().for_each(|&param| home[param] = Some(block));
        let mut tuple = None;
        for &value in &func[block].insts {
            let inst = &func[value];
            let fail = |problem: &str| Err(format!("{value} = {:?} in {block}: {problem}", inst.op));
            if let Some(missing) = inst.args.iter().find(|&&arg| !available(&home, arg)) {
                return fail(&format!("{missing} does not dominate it"));
            }
            if home[value].replace(block).is_some() {
                return fail("defined twice");
            }
            if inst.op.is_constant() || matches!(inst.op, Op::Copy | Op::Param) || (lowered && inst.op.is_high_level())
            {
                return fail("not allowed here");
            }
            match inst.op {
                Op::Result(_) if tuple != Some(inst.args[0]) => return fail("apart from its tuple"),
                Op::Result(_) => {}
                _ => tuple = Some(value),
            }
            if !is_well_typed(inst.op, inst.ty, &types(&inst.args)) {
                return fail(&format!("operands {:?} with result {:?}", types(&inst.args), inst.ty));
            }
        }
        let exit = &func[block].exit;
        let operands = types(&exit.args);
        let shaped = match exit.kind {
            ExitKind::Unreachable => exit.edges.is_empty(),
            ExitKind::Jump => exit.edges.len() == 1,
            ExitKind::Branch => exit.edges.len() == 2 && operands == [Ty::I8],
            ExitKind::Table => operands == [Ty::I64],
            ExitKind::Return => passes(&operands, &Shape::value_types(&func.signature().results)),
            ExitKind::Recoverable => exit.edges.len() == 2,
        };
        let edges_fit =
            exit.edges.iter().all(|e| e.to != Function::ENTRY && types(&e.args) == types(&func[e.to].params));
        if !shaped || !edges_fit || !exit.uses().all(|value| available(&home, value)) {
            return Err(format!("the exit of {block} is malformed"));
        }
    }
    Ok(())
}

/// The address of a value in memory may be of either address type.
fn passes(given: &[Ty], wanted: &[Ty]) -> bool {
    given.len() == wanted.len() && given.iter().zip(wanted).all(|(&g, &w)| g == w || (g, w) == (Ty::I64, Ty::Ptr))
}

fn is_well_typed(op: Op, ty: Ty, args: &[Ty]) -> bool {
    use Op::*;
    let address = |index: usize| matches!(args.get(index), Some(Ty::Ptr | Ty::I64));
    match op {
        Add | Sub | Mul | Div | FloatMin | FloatMax => args == [ty, ty] && ty != Ty::Ptr,
        UDiv | Rem | URem | And | Or | Xor | MulHigh | UMulHigh => args == [ty, ty] && ty.is_int(),
        Neg | Not | Sqrt | Abs | Round(_) => args == [ty],
        TrailingZeros | LowestBit | BitLen | PopCount | BitReverse | ByteSwap => args == [ty],
        Shl | Shr | Sar | RotateLeft => matches!(*args, [x, count] if x == ty && ty.is_int() && count.is_int()),
        Cmp(_) => matches!(*args, [x, y] if x == y) && ty == Ty::I8,
        Select => args == [Ty::I8, ty, ty],
        SignExtend | ZeroExtend => matches!(*args, [x] if x.is_int() && ty.is_int() && x.bytes() < ty.bytes()),
        Truncate => matches!(*args, [x] if x.is_int() && ty.is_int() && x.bytes() > ty.bytes()),
        IntToFloat | UintToFloat => matches!(args, [Ty::I32 | Ty::I64]) && ty.is_float(),
        FloatToInt | FloatToUint => matches!(args, [Ty::F32 | Ty::F64]) && matches!(ty, Ty::I32 | Ty::I64),
        Bitcast => matches!(*args, [x] if x.bytes() == ty.bytes() && x.is_float() != ty.is_float()),
        PtrToInt => args == [Ty::Ptr] && ty == Ty::I64,
        IntToPtr => matches!(args, [Ty::I64] | [Ty::I64, Ty::Ptr]) && ty == Ty::Ptr,
        PtrAdd => address(0) && args == [ty, Ty::I64],
        Load { .. } | NilCheck | Zero { .. } | Prefetch { .. } => address(0) && args.len() == 1,
        Store { barrier, .. } => address(0) && matches!(*args, [_, value] if !barrier || value == Ty::Ptr),
        Move { .. } => address(0) && address(1),
        Atomic(crate::Atomic::Publish) => args.is_empty(),
        Atomic(_) => address(0),
        BoundsCheck { .. } => args == [Ty::I64; 2],
        MakeSlice(_) => args == [Ty::I64; 2] || args == [Ty::I64; 3],
        PanicIf(_) => args == [Ty::I8],
        Call { callee, sig } => sig.signature().is_some_and(|sig| {
            args.get(callee.leading_operands()..).is_some_and(|args| passes(args, &Shape::value_types(&sig.params)))
        }),
        _ => true,
    }
}
