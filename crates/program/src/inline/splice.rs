//! Puts a copy of a callee in the place of a call.

use base::{HashMap, Name};
use ir::{Block, Callee, Cursor, Exit, ExitKind, Frame, Function, Helper, Op, Origin, Shape, Ty, Value, Values};
use types::Type;

pub(super) struct Inlined<'a> {
    pub code: &'a Function,
    /// No multiplication may be fused with an addition on the other side of the call.
    pub rounds: bool,
}

/// Inlines the chosen calls, which are in the given blocks.
pub(super) fn inline_calls(func: &mut Function, blocks: &[Block], chosen: &HashMap<Value, Inlined<'_>>) {
    for &block in blocks {
        if !func[block].insts.iter().any(|inst| chosen.contains_key(inst)) {
            continue;
        }
        let (insts, exit) = (std::mem::take(&mut func[block].insts), std::mem::take(&mut func[block].exit));
        let mut c = Cursor::new(func, block);
        let mut latest = None;
        for inst in insts {
            match (c.func[inst].op, chosen.get(&inst), &latest) {
                (_, Some(callee), _) => latest = Some((inst, inline(&mut c, inst, callee))),
                (Op::Result(index), _, Some((call, results))) if c.func[inst].args[0] == *call => {
                    c.func.replace(inst, results[index as usize]);
                }
                _ => c.func[c.block].insts.push(inst),
            }
        }
        c.func[c.block].exit = exit;
    }
    func.resolve_copies();
}

fn temporary(c: &mut Cursor<'_>, ty: Type) -> Value {
    c.emit(Op::New { ty, origin: Origin::Variable(Name::default()) }, Ty::Ptr, &[])
}

fn captures(c: &mut Cursor<'_>, closure: Value, callee: &Function) -> Values {
    if matches!(c.func[closure].op, Op::MakeClosure { .. }) {
        return c.func[closure].args.clone();
    }
    let mut captures = Values::new();
    for inst in callee.insts() {
        if let Op::Capture(index) = callee[inst].op {
            captures.resize(captures.len().max(index as usize + 1), closure);
            captures[index as usize] = c.load_constant(callee[inst].ty, closure, ir::capture_offset(index as usize));
        }
    }
    captures
}

/// Leaves the cursor where the callee returns to, and gives its results.
fn inline(c: &mut Cursor<'_>, call: Value, &Inlined { code: callee, rounds }: &Inlined<'_>) -> Values {
    c.func.resolve_args(call);
    c.loc = c.func[call].loc;
    let operands = c.func[call].args.clone();
    let (context, args) = operands.split_at(operands.len() - callee[Function::ENTRY].params.len());
    let captures = context.first().map(|&closure| captures(c, closure, callee)).unwrap_or_default();

    let mut args = Values::from_iter(args.iter().map(|&arg| if rounds { c.rounded(arg) } else { arg }));
    // Values in memory are passed and returned as copies.
    for (arg, ty) in args.iter_mut().zip(Shape::in_memory(&callee.signature().params)) {
        if let Some(ty) = ty {
            let copy = temporary(c, ty);
            c.copy(ty, copy, std::mem::replace(arg, copy));
        }
    }
    let results = &callee.signature().results;
    let homes: Vec<_> = Shape::in_memory(results).map(|ty| ty.map(|ty| (ty, temporary(c, ty)))).collect();
    let (done, mut returned) = c.join_block(&Shape::value_types(results));

    c.func.attrs.offsets_unchecked |= callee.attrs.offsets_unchecked;
    let first_frame = c.func.frames.len() as u32;
    let rebase = |call: ir::Loc| ir::Loc { frame: first_frame + call.frame, ..call };
    c.func
        .frames
        .extend(callee.frames.iter().map(|frame| Frame { call: Some(frame.call.map_or(c.loc, rebase)), ..*frame }));
    let blocks = c.func.append_copy(callee, first_frame, &args, &captures);
    c.jump(blocks[0], &[]);

    for block in blocks {
        // The runtime takes the text of this panic from the name of the physical frame, so the wrapper must really run.
        let is_nil_receiver =
            |&&inst: &&Value| matches!(c.func[inst].op, Op::Call { callee: Callee::Helper(Helper::PanicWrap), .. });
        if let Some(&panic) = c.func[block].insts.iter().find(is_nil_receiver) {
            c.func[panic].op = Op::Call { callee: Callee::Static(callee.sym()), sig: callee.sig };
            c.func[panic].args = args
                .iter()
                .zip(Shape::in_memory(&callee.signature().params))
                .map(|(&arg, in_memory)| if in_memory.is_some() { arg } else { c.func.int(c.func[arg].ty, 0) })
                .collect();
        }
        if c.func[block].exit.kind != ExitKind::Return {
            continue;
        }
        let Exit { mut args, loc, .. } = std::mem::take(&mut c.func[block].exit);
        (c.block, c.loc) = (block, loc);
        for (value, home) in args.iter_mut().zip(&homes) {
            if let Some((ty, home)) = *home {
                c.copy(ty, home, std::mem::replace(value, home));
            }
        }
        c.jump(done, &args);
    }
    c.block = done;
    returned.iter_mut().zip(homes).for_each(|(value, home)| *value = home.map_or(*value, |(_, home)| home));
    returned.into_iter().map(|result| if rounds { c.rounded(result) } else { result }).collect()
}
