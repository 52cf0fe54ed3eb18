//! Blocks of memory, atomics, write barriers, and values that are passed in memory.

use goobj::{Section, SymRef, Symbol};
use ir::{Atomic, Callee, Op, Ty};
use types::Type;

use crate::harness::{Goroutine, INTEGERS, Image, code, function, levels, typed};

fn address<T>(data: &mut [T]) -> u64 {
    data.as_mut_ptr() as u64
}

#[test]
fn copies_and_zeroes_exactly_the_block() {
    for size in (0..70).chain([191, 192, 193, 256, 257, 320, 1000, 2048, 2049, 5007]) {
        let ty = Ty::I8.go_type().array(size as u64);
        let func = function(&[Ty::Ptr, Ty::Ptr, Ty::I64], &[], |c, params| {
            let (to, between) = (c.binary(Op::PtrAdd, params[0], params[2]), c.slot(ty));
            c.copy(ty, between, params[1]);
            c.zero(ty, params[1]);
            c.copy(ty, to, between);
            vec![]
        });
        let pattern: Vec<u8> = (0..=size).map(|index| (index % 251) as u8 + 1).collect();
        let (mut from, mut to) = (pattern.clone(), vec![0xff; size + 2]);
        Image::of(&func, 1).call(&[address(&mut to), address(&mut from), 1]);
        assert_eq!(to, [&[0xff], &pattern[..size], &[0xff]].concat(), "size {size}");
        assert_eq!(from, [&vec![0; size], &pattern[size..]].concat(), "size {size}");
    }
}

#[test]
fn atomics_touch_only_their_width() {
    const BEFORE: u64 = 0x1122_3344_5566_77c3;
    const OPERAND: u64 = 0x0f0f_0f0f_0f0f_0f5a;
    let cases = [
        (Atomic::Load, BEFORE),
        (Atomic::Store, OPERAND),
        (Atomic::Swap, OPERAND),
        (Atomic::Add, BEFORE + OPERAND),
        (Atomic::And, BEFORE & OPERAND),
        (Atomic::Or, BEFORE | OPERAND),
    ];
    for (ty, (kind, after)) in INTEGERS.into_iter().flat_map(|ty| cases.map(|case| (ty, case))) {
        let mask = ty.unsigned(-1);
        for returns in [false, kind != Atomic::Store] {
            let func = function(&[Ty::Ptr, ty], &[ty], |c, params| {
                let operands = if kind == Atomic::Load { &params[..1] } else { params };
                let old = c.emit(Op::Atomic(kind), if kind == Atomic::Store { Ty::Void } else { ty }, operands);
                vec![if returns { old } else { params[1] }]
            });
            let mut cell = [BEFORE];
            let result = Image::of(&func, 1).call(&[address(&mut cell), OPERAND])[0];
            assert_eq!(result & mask, (if returns { BEFORE } else { OPERAND }) & mask, "{kind:?} {ty:?}");
            assert_eq!(cell[0], BEFORE & !mask | after & mask, "{kind:?} {ty:?}");
        }
    }
}

#[test]
fn compare_and_swap_swaps_only_on_a_match() {
    let func = function(&[Ty::Ptr, Ty::I32, Ty::I32], &[Ty::I8], |c, params| {
        vec![c.emit(Op::Atomic(Atomic::CompareAndSwap), Ty::I8, params)]
    });
    let (image, mut cell) = (Image::of(&func, 1), [5u32]);
    assert_eq!((image.call(&[address(&mut cell), 4, 9])[0] as u8, cell), (0, [5]));
    assert_eq!((image.call(&[address(&mut cell), 5, 9])[0] as u8, cell), (1, [9]));
}

#[test]
fn swapped_bytes_are_stored() {
    let func = function(&[Ty::Ptr, Ty::I32], &[], |c, params| {
        let swapped = c.unary(Op::ByteSwap, params[1]);
        c.store(params[0], 0, swapped);
        vec![]
    });
    for &level in levels() {
        let mut cells = [0u32; 2];
        Image::of(&func, level).call(&[address(&mut cells), 0x0102_0304]);
        assert_eq!(cells, [0x0403_0201, 0]);
    }
}

/// The barrier's flag, and functions that take room from [`Goroutine::buffer`] and wipe the first vector registers.
fn collector(enabled: bool) -> Vec<Symbol> {
    let reserve = |count: u8| {
        // mov 32(%r14), %r11; addq $8*count, 32(%r14); xorps for X0 to X7; ret
        let mut bytes = vec![0x4d, 0x8b, 0x5e, 32, 0x49, 0x83, 0x46, 32, 8 * count];
        bytes.extend((0..8).flat_map(|reg| [0x0f, 0x57, 0xc0 + reg * 9]).chain([0xc3]));
        Symbol::new(SymRef::code(format!("runtime.gcWriteBarrier{count}")), Section::Text, 1, bytes)
    };
    let flag = Symbol::new(SymRef::data("runtime.writeBarrier"), Section::Data, 4, vec![enabled.into(), 0, 0, 0]);
    // push %r11; take room for two; mov %r12, (%r11); pop 8(%r11); ret
    let two = reserve(2).data;
    let code = [&[0x41, 0x53], &two[..two.len() - 1], &[0x4d, 0x89, 0x23, 0x41, 0x8f, 0x43, 8, 0xc3]].concat();
    let record = Symbol::new(SymRef::code("runtime.gcWriteBarrierFiltered"), Section::Text, 1, code);
    (1..=8).map(reserve).chain([flag, record]).collect()
}

/// Gives the first result, and the pointers other than nil that the barrier saw, sorted.
fn run_with_barrier(func: &ir::Function, enabled: bool, args: &[u64]) -> (u64, Vec<u64>) {
    let mut buffer = vec![0; 64];
    let mut goroutine = Goroutine::default();
    goroutine.buffer = address(&mut buffer);
    let result = Image::link(&[func], 1, &collector(enabled)).call_on(&mut goroutine, args)[0];
    buffer.truncate((goroutine.buffer - buffer.as_ptr() as u64) as usize / 8);
    buffer.retain(|&pointer| pointer != 0);
    buffer.sort_unstable();
    (result, buffer)
}

#[test]
fn barrier_sees_old_and_new_pointers_and_keeps_floats() {
    let mut func = function(&[Ty::Ptr, Ty::Ptr, Ty::I64], &[Ty::I64], |c, params| {
        let (float, nil) = (c.emit(Op::IntToFloat, Ty::F64, &[params[2]]), c.nil());
        c.store(params[0], 0, params[1]);
        c.store(params[0], 8, params[2]);
        c.store(params[0], 16, nil);
        vec![c.emit(Op::FloatToInt, Ty::I64, &[float])]
    });
    for (enabled, in_runtime, seen) in
        [(true, false, vec![10, 30, 77]), (true, true, vec![10, 30, 77]), (false, false, vec![])]
    {
        func.attrs.runtime = in_runtime;
        let mut object = [10u64, 20, 30];
        assert_eq!(run_with_barrier(&func, enabled, &[address(&mut object), 77, 5]), (5, seen));
        assert_eq!(object, [77, 5, 0]);
    }
}

#[test]
fn barrier_sees_every_pointer_of_a_block() {
    let ty = types::Basic::String.ty().array(7);
    let func = function(&[Ty::Ptr, Ty::Ptr], &[], |c, params| {
        let between = c.slot(ty);
        c.copy(ty, between, params[1]);
        c.copy(ty, params[0], between);
        vec![]
    });
    let (mut to, mut from): (Vec<u64>, Vec<u64>) = ((0..14).collect(), (14..28).collect());
    let (_, seen) = run_with_barrier(&func, true, &[address(&mut to), address(&mut from)]);
    assert_eq!(seen, (2..28).step_by(2).collect::<Vec<_>>());
    assert_eq!(to, from);
}

#[test]
fn arrays_are_passed_and_returned_by_copy() {
    let (word, array) = (Ty::I64.go_type(), Ty::I64.go_type().array(40));
    let sig = Type::func(vec![word, array], vec![array, word]);
    let callee = typed("bump", sig, |c, params| {
        let old = c.load(Ty::I64, params[1], 312);
        c.store(params[1], 312, params[0]);
        vec![params[1], old]
    });
    let func = function(&[Ty::Ptr], &[Ty::I64; 2], |c, params| {
        let seven = c.word(7);
        let first = c.call(Callee::Static(code("bump")), sig, &[seven, params[0]]);
        let second = c.call(Callee::Static(code("bump")), sig, &[first[1], params[0]]);
        vec![c.load(Ty::I64, first[0], 312), c.load(Ty::I64, second[0], 312)]
    });
    let mut data: Vec<u64> = (0..40).collect();
    assert_eq!(Image::link(&[&func, &callee], 1, &[]).call(&[address(&mut data)]), [7, 39]);
    assert_eq!(data[39], 39);
}

#[test]
fn closures_find_their_context() {
    let callee = typed("body", crate::harness::signature(&[Ty::I64], &[Ty::I64]), |c, params| {
        let context = c.emit(Op::ClosurePtr, Ty::Ptr, &[]);
        let captured = c.load(Ty::I64, context, 8);
        vec![c.binary(Op::Sub, params[0], captured)]
    });
    let func = function(&[Ty::I64; 2], &[Ty::I64], |c, params| {
        let (closure, body) = (c.slot(Ty::I64.go_type().array(2)), c.static_address(code("body")));
        c.store(closure, 0, body);
        c.store(closure, 8, params[1]);
        let once = c.call_scalars(Callee::Closure, &[closure, params[0]], &[Ty::I64]);
        c.call_scalars(Callee::KnownClosure(code("body")), &[closure, once[0]], &[Ty::I64]).to_vec()
    });
    assert_eq!(Image::link(&[&func, &callee], 1, &[]).call(&[100, 3])[0], 94);
}
