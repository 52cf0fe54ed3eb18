//! Joins narrow loads and stores of neighbouring bytes into wide ones, in either byte order.
//!
//! ~~~text
//! zext(load p+0) | zext(load p+1) << 8      =>   zext(load.i16 p)
//! store p+0, trunc(x); store p+1, trunc(x >> 8)  =>   store p, trunc.i16(x)
//! ~~~
//!
//! The pieces lie in one block with no other write between them. The wide load takes the place of the last narrow one
//! and the wide store that of the last narrow one, with no check between the stores, so panics see the same memory.

use base::HashMap;
use ir::{Block, Cursor, Effect, Function, Op, SecondaryMap, Ty, Value};
use smallvec::SmallVec;

/// An address as a pointer, an optional index added to it, and a constant.
#[derive(Clone, Copy, PartialEq)]
struct Location {
    pointer: Value,
    index: Option<Value>,
    offset: i64,
}

#[derive(Clone, Copy)]
struct Piece {
    /// The load or store.
    access: Value,
    location: Location,
    bytes: i64,
    /// Where its bits are in the whole.
    shift: i64,
}

fn locate(func: &Function, access: Value) -> Location {
    let (Op::Load { offset, .. } | Op::Store { offset, .. }) = func[access].op else { unreachable!("not an access") };
    let (base, start) = func.base_and_offset(func[access].args[0]);
    let offset = start.wrapping_add(offset.into());
    let (Op::PtrAdd, &[pointer, index]) = (func[base].op, &func[base].args[..]) else {
        return Location { pointer: base, index: None, offset };
    };
    match (func[index].op, &func[index].args[..]) {
        (Op::Add, &[index, step]) if let Some(step) = func.as_const(step) => {
            Location { pointer, index: Some(index), offset: offset.wrapping_add(step) }
        }
        _ => Location { pointer, index: Some(index), offset },
    }
}

pub(crate) fn run(func: &mut Function) -> bool {
    let (mut changed, mut uses) = (false, None);
    for block in func.blocks.keys() {
        let narrow = |&&inst: &&Value| match func[inst].op {
            Op::Load { .. } => is_narrow(func[inst].ty),
            Op::Store { .. } => is_narrow(func[func[inst].args[1]].ty),
            _ => false,
        };
        if func[block].insts.iter().filter(narrow).nth(1).is_some() {
            let uses = uses.get_or_insert_with(|| count_uses(func));
            changed |= combine_loads(func, block, uses);
            changed |= combine_stores(func, block);
        }
    }
    if changed {
        func.resolve_copies();
    }
    changed
}

pub(crate) fn count_uses(func: &Function) -> SecondaryMap<Value, u32> {
    let mut uses = SecondaryMap::with_capacity(func.values.len());
    let operands = func.insts().flat_map(|inst| func[inst].args.iter().copied());
    operands.chain(func.blocks.values().flat_map(|block| block.exit.uses())).for_each(|value| uses[value] += 1);
    uses
}

fn is_narrow(ty: Ty) -> bool {
    matches!(ty, Ty::I8 | Ty::I16 | Ty::I32)
}

/// If pieces sorted by offset fill a wider integer, its type and whether its bytes are swapped.
fn whole(pieces: &[Piece]) -> Option<(Ty, bool)> {
    let (first, total) = (pieces.first()?, pieces.iter().map(|piece| piece.bytes).sum::<i64>());
    let lowest = pieces.iter().map(|piece| piece.shift).min()?;
    let placed = |position: &dyn Fn(i64) -> i64| {
        pieces.iter().zip(0..).all(|(piece, index)| {
            let offset = index * first.bytes;
            piece.bytes == first.bytes
                && piece.location == Location { offset: first.location.offset.wrapping_add(offset), ..first.location }
                && piece.shift - lowest == 8 * position(offset)
        })
    };
    let ty = (pieces.len() > 1 && matches!(total, 2 | 4 | 8)).then(|| Ty::int(total as u64))?;
    if placed(&|offset| offset) {
        return Some((ty, false));
    }
    (first.bytes == 1 && placed(&|offset| total - 1 - offset)).then_some((ty, true))
}

fn combine_loads(func: &mut Function, block: Block, uses: &SecondaryMap<Value, u32>) -> bool {
    // Each instruction's place, and how many writes come before it.
    let mut places = HashMap::default();
    let mut writes = 0;
    for (place, &inst) in func[block].insts.iter().enumerate() {
        writes += usize::from(func[inst].op.effect() == Effect::Writes);
        places.insert(inst, (place, writes));
    }
    let mut additions = HashMap::<Value, Vec<Value>>::default();
    let mut absorbed = base::HashSet::default();
    for root in func[block].insts.clone().into_iter().rev() {
        if func[root].op != Op::Or || absorbed.contains(&root) {
            continue;
        }
        let (mut work, mut inner, mut pieces, mut others) = (vec![root], Vec::new(), Vec::new(), Vec::new());
        while let Some(value) = work.pop() {
            if value != root && uses[value] != 1 {
                others.push(value);
            } else if func[value].op == Op::Or && places.contains_key(&value) && inner.len() < 12 {
                inner.push(value);
                work.extend(&func[value].args);
            } else if let Some(piece) =
                loaded_piece(func, value, uses).filter(|piece| places.contains_key(&piece.access))
            {
                pieces.push(piece);
            } else {
                others.push(value);
            }
        }
        pieces.sort_by_key(|piece| piece.location.offset);
        let Some((ty, swapped)) = whole(&pieces).filter(|(ty, _)| ty.bytes() <= func[root].ty.bytes()) else {
            continue;
        };
        if pieces.iter().any(|piece| places[&piece.access].1 != places[&pieces[0].access].1) {
            continue;
        }
        let last = pieces.iter().map(|piece| piece.access).max_by_key(|access| places[access].0).unwrap_or(root);
        let first = func[pieces[0].access].clone();
        let wide = func.make(first.op, ty, &first.args, first.loc);
        additions.entry(last).or_default().push(wide);

        let kept = std::mem::take(&mut func[block].insts);
        let mut c = Cursor { loc: func[root].loc, func, block };
        let value = if swapped { c.unary(Op::ByteSwap, wide) } else { wide };
        let value = c.resize(value, c.ty(root), false);
        let shift = c.word(pieces.iter().map(|piece| piece.shift).min().unwrap_or(0));
        let value = c.binary(Op::Shl, value, shift);
        let value = others.into_iter().fold(value, |value, other| c.binary(Op::Or, value, other));
        additions.insert(root, std::mem::replace(&mut func[block].insts, kept));
        func.replace(root, value);
        absorbed.extend(inner);
    }
    if additions.is_empty() {
        return false;
    }
    let with_additions = |inst| std::iter::once(inst).chain(additions.remove(&inst).into_iter().flatten());
    func[block].insts = std::mem::take(&mut func[block].insts).into_iter().flat_map(with_additions).collect();
    true
}

/// Splits `x op constant`.
fn shifted(func: &Function, value: Value, ops: &[Op]) -> (Value, i64) {
    match func[value].args[..] {
        [x, count]
            if ops.contains(&func[value].op)
                && let Some(count) = func.as_const(count) =>
        {
            (x, count)
        }
        _ => (value, 0),
    }
}

/// A load that has another use stays, and reading its memory a second time could give another value.
fn loaded_piece(func: &Function, value: Value, uses: &SecondaryMap<Value, u32>) -> Option<Piece> {
    let (extended, shift) = shifted(func, value, &[Op::Shl]);
    let access = *func[extended].args.first().filter(|_| func[extended].op == Op::ZeroExtend)?;
    (matches!(func[access].op, Op::Load { .. }) && uses[access] == 1 && uses[extended] == 1).then(|| Piece {
        access,
        location: locate(func, access),
        bytes: func[access].ty.bytes().into(),
        shift,
    })
}

/// A narrow store, and the value that it stores a part of; none for a constant.
fn stored_piece(func: &Function, access: Value) -> Option<(Piece, Option<Value>)> {
    let (Op::Store { .. }, &[_, value]) = (func[access].op, &func[access].args[..]) else { return None };
    let (location, bytes) = (locate(func, access), i64::from(func[value].ty.bytes()));
    let (source, shift) = match func[value].op {
        _ if !is_narrow(func[value].ty) => return None,
        Op::Const(_) => (None, location.offset.wrapping_mul(8)),
        Op::Truncate => {
            let (source, shift) = shifted(func, func[value].args[0], &[Op::Shr, Op::Sar]);
            // The lowest piece of a truncated number is taken from the number itself.
            let whole = if func[source].op == Op::Truncate { func[source].args[0] } else { source };
            (shift + 8 * bytes <= func[source].ty.bits().into()).then_some((Some(whole), shift))?
        }
        _ => return None,
    };
    Some((Piece { access, location, bytes, shift }, source))
}

fn combine_stores(func: &mut Function, block: Block) -> bool {
    let insts = std::mem::take(&mut func[block].insts);
    let mut c = Cursor::new(func, block);
    let mut run = SmallVec::<[Piece; 8]>::new();
    let (mut run_source, mut changed) = (None, false);
    for inst in insts {
        let piece = stored_piece(c.func, inst);
        let continues = piece.is_some_and(|(piece, source)| {
            source == run_source
                && run.len() < 8
                && run.iter().all(|earlier| {
                    earlier.bytes == piece.bytes
                        && earlier.location.offset.abs_diff(piece.location.offset) >= piece.bytes as u64
                        && Location { offset: piece.location.offset, ..earlier.location } == piece.location
                })
        });
        let op = c.func[inst].op;
        if !continues && op.effect() != Effect::Pure && !matches!(op, Op::PtrAdd | Op::Result(_)) {
            changed |= flush(&mut c, &mut run, run_source);
        }
        match piece {
            Some((piece, source)) => {
                run.push(piece);
                run_source = source;
            }
            None => c.func[block].insts.push(inst),
        }
    }
    flush(&mut c, &mut run, run_source) || changed
}

/// Emits a run of stores that do not overlap, as few as it can.
fn flush(c: &mut Cursor<'_>, run: &mut SmallVec<[Piece; 8]>, source: Option<Value>) -> bool {
    let in_order: SmallVec<[Value; 8]> = run.iter().map(|piece| piece.access).collect();
    run.sort_by_key(|piece| piece.location.offset);
    let (mut rest, mut joined) = (&run[..], SmallVec::<[Value; 8]>::new());
    while !rest.is_empty() {
        let widest = [8, 4, 2].into_iter().find_map(|count| Some((count, whole(rest.get(..count)?)?)));
        let Some((count, (ty, swapped))) = widest else {
            rest = &rest[1..];
            continue;
        };
        let (pieces, first) = (&rest[..count], c.func[rest[0].access].clone());
        let lowest = pieces.iter().map(|piece| piece.shift).min().unwrap_or(0);
        c.loc = first.loc;
        let value = match source {
            Some(source) => {
                let shift = c.word(lowest);
                let part = c.binary(Op::Shr, source, shift);
                c.resize(part, ty, false)
            }
            None => {
                let bits = pieces.iter().map(|piece| {
                    let value = c.func[piece.access].args[1];
                    c.ty(value).unsigned(c.func.as_const(value).unwrap_or(0)) << (piece.shift - lowest)
                });
                let bits = bits.fold(0, |all, part| all | part);
                c.int(ty, bits as i64)
            }
        };
        let value = if swapped { c.unary(Op::ByteSwap, value) } else { value };
        c.effect(first.op, &[first.args[0], value]);
        joined.extend(pieces.iter().map(|piece| piece.access));
        rest = &rest[count..];
    }
    c.func[c.block].insts.extend(in_order.into_iter().filter(|store| !joined.contains(store)));
    run.clear();
    !joined.is_empty()
}
