//! The instructions that are chosen for common patterns, and the patterns that must be left alone.

use ir::{Bounds, Callee, Cond, Cursor, Op, Ty, Value};

use crate::harness::{code, compile, function, line};

/// The function's instructions, each followed by `; `.
fn text(
    params: &[Ty],
    results: &[Ty],
    level: u8,
    body: impl FnOnce(&mut Cursor<'_>, &[Value]) -> Vec<Value>,
) -> String {
    let listing = compile(&function(params, results, body), level, false).listing.unwrap();
    listing.lines().skip(2).filter_map(|line| Some(line.split_once(")\t")?.1.replace('\t', " ") + "; ")).collect()
}

fn mnemonics(text: &str) -> Vec<&str> {
    text.split_terminator("; ").filter_map(|inst| inst.split(' ').next()).collect()
}

fn element(c: &mut Cursor<'_>, base: Value, index: Value) -> Value {
    let offset = c.binary_imm(Op::Mul, index, 8);
    c.binary(Op::PtrAdd, base, offset)
}

#[test]
fn updates_memory_in_place() {
    let code = text(&[Ty::Ptr, Ty::I64, Ty::I64], &[], 1, |c, params| {
        let next = c.binary_imm(Op::Add, params[1], 1);
        let address = element(c, params[0], next);
        let old = c.load(Ty::I64, address, 0);
        let new = c.binary(Op::Add, params[2], old);
        c.store(address, 0, new);
        vec![]
    });
    assert_eq!(code, "ADDQ CX, 8(AX)(BX*8); RET; ");
}

#[test]
fn folds_a_load_unless_a_store_intervenes() {
    let subtract = |store: bool| {
        text(&[Ty::I64, Ty::Ptr, Ty::Ptr], &[Ty::I64], 1, |c, params| {
            let loaded = c.load(Ty::I64, params[1], 16);
            if store {
                c.store(params[2], 0, params[0]);
            }
            vec![c.binary(Op::Sub, params[0], loaded)]
        })
    };
    assert_eq!(subtract(false), "SUBQ 16(BX), AX; RET; ");
    assert_eq!(mnemonics(&subtract(true)), ["MOVQ", "MOVQ", "SUBQ", "RET"]);
}

#[test]
fn extends_only_what_is_not_yet_extended() {
    let extend = |compute: bool| {
        text(&[Ty::I32], &[Ty::I64], 1, |c, params| {
            let narrow = if compute { c.unary(Op::Not, params[0]) } else { params[0] };
            vec![c.resize(narrow, Ty::I64, false)]
        })
    };
    assert_eq!(extend(true), "NOTL AX; RET; ");
    assert_eq!(extend(false), "MOVL AX, AX; RET; ");
}

#[test]
fn drops_only_the_mask_that_the_processor_applies() {
    let shift = |mask: i64, level: u8| {
        text(&[Ty::I64; 3], &[Ty::I64], level, |c, params| {
            let count = c.binary_imm(Op::And, params[2], mask);
            vec![c.binary(Op::Shl, params[0], count)]
        })
    };
    assert_eq!(shift(63, 1), "SHLQ CX, AX; RET; ");
    assert_eq!(shift(63, 3), "SHLXQ CX, AX, AX; RET; ");
    assert_eq!(mnemonics(&shift(31, 1)), ["ANDL", "SHLQ", "RET"]);
}

#[test]
fn keeps_a_carry_in_the_flags_unless_they_are_overwritten() {
    let chain = |disturb: bool| {
        text(&[Ty::I64; 4], &[Ty::I64; 2], 1, |c, params| {
            let zero = c.word(0);
            let low = c.tuple(Op::AddCarry, &[Ty::I64; 2], &[params[0], params[2], zero]);
            let addend = if disturb { c.unary(Op::Neg, params[3]) } else { params[3] };
            vec![low[0], c.tuple(Op::AddCarry, &[Ty::I64; 2], &[params[1], addend, low[1]])[0]]
        })
    };
    assert_eq!(chain(false), "ADDQ CX, AX; ADCQ DI, BX; RET; ");
    assert_eq!(mnemonics(&chain(true)), ["ADDQ", "SETCS", "MOVBLZX", "NEGQ", "BTL", "ADCQ", "RET"]);
}

#[test]
fn compares_once_for_neighbouring_selections() {
    let code = text(&[Ty::I64; 4], &[Ty::I64; 2], 1, |c, params| {
        let less = c.cmp(Cond::Lt, params[2], params[3]);
        vec![c.select(less, params[2], params[0]), c.select(less, params[3], params[1])]
    });
    assert_eq!(mnemonics(&code), ["CMPQ", "CMOVQLT", "CMOVQLT", "RET"]);
}

#[test]
fn an_access_takes_the_place_of_a_nil_check_only_if_it_faults_first() {
    let has_check = |offset: i32, between: &dyn Fn(&mut Cursor<'_>, &[Value])| {
        let code = text(&[Ty::Ptr, Ty::Ptr, Ty::I64], &[Ty::I64], 1, |c, params| {
            c.effect(Op::NilCheck, &[params[0]]);
            between(c, params);
            vec![c.load(Ty::I64, params[0], offset)]
        });
        code.starts_with("TESTB AL, (AX)")
    };
    assert!(!has_check(4088, &|_, _| {}));
    assert!(has_check(4096, &|_, _| {}));
    assert!(has_check(0, &|c, params| c.store(params[1], 0, params[2])));
    assert!(has_check(0, &|c, params| c.effect(Op::BoundsCheck { kind: Bounds::Index, signed: true }, &[params[2]; 2])));
    assert!(!has_check(0, &|c, params| c.effect(Op::NilCheck, &[params[1]])));
    assert!(has_check(0, &|c, params| {
        c.loc.pos = line(2);
        c.effect(Op::NilCheck, &[params[1]]);
    }));
}

/// Sums a slice, calling a function in each round if `call` says that it is cold or hot.
fn sum_loop(call: Option<bool>) -> String {
    text(&[Ty::Ptr, Ty::I64], &[Ty::I64], 1, |c, params| {
        let ((header, carried), exit, zero) = (c.join_block(&[Ty::I64; 2]), c.new_block(), c.word(0));
        c.enter(header, &[zero, zero]);
        let goes_on = c.cmp(Cond::Lt, carried[0], params[1]);
        c.jump_unless(goes_on, exit, &[]);
        if let Some(cold) = call {
            let (join, is_usual) = (c.new_block(), c.cmp_imm(Cond::Ne, carried[1], 99));
            if cold {
                c.jump_if(is_usual, join, &[]);
                c.mark_cold();
            }
            c.call_scalars(Callee::Static(code("g")), &[], &[]);
            c.enter(join, &[]);
        }
        let address = element(c, params[0], carried[0]);
        let item = c.load(Ty::I64, address, 0);
        let (sum, next) = (c.binary(Op::Add, carried[1], item), c.binary_imm(Op::Add, carried[0], 1));
        c.jump(header, &[next, sum]);
        c.block = exit;
        vec![carried[1]]
    })
}

#[test]
fn a_loop_ends_in_its_test() {
    assert!(
        mnemonics(&sum_loop(None)).windows(4).any(|run| run == ["ADDQ", "INCQ", "CMPQ", "JLT"]),
        "{}",
        sum_loop(None)
    );
}

#[test]
fn only_a_hot_call_makes_a_loop_use_the_frame() {
    let uses_frame = |code: String| code.split("RET;").next().unwrap().contains("(SP)");
    assert!(!uses_frame(sum_loop(Some(true))), "{}", sum_loop(Some(true)));
    assert!(uses_frame(sum_loop(Some(false))));
}

#[test]
fn neighbouring_stores_share_a_barrier() {
    let barriers = |second: usize| {
        let code = text(&[Ty::Ptr; 3], &[], 1, |c, params| {
            c.store(params[0], 0, params[2]);
            c.store(params[second], 8, params[2]);
            vec![]
        });
        code.matches("runtime.writeBarrier(SB)").count()
    };
    assert_eq!((barriers(0), barriers(1)), (1, 2));
}
