//! What each allocation will cost once it is lowered, for reports.

use base::HashSet;
use ir::{Callee, Function, Helper, Op, Ty, Value};
use types::{Basic, Kind, Type};

use crate::allocate::{SMALL_SLICE, fixed_room};

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    /// It never calls the allocator.
    Frame,
    Heap,
    /// In the frame if it fits in this many bytes.
    HeapAbove(u64),
    /// A box that the runtime shares for the values that the text names.
    HeapUnless(&'static str),
    /// A map or a slice whose first elements may be elsewhere.
    HeapWhenGrown,
}

/// None unless the instruction asks for memory. Also gives the value that escape analysis has decided on.
pub fn placement(func: &Function, inst: Value, escaping: &HashSet<Value>) -> Option<(Placement, Value)> {
    use Helper::*;
    let (args, on_heap) = (&func[inst].args[..], escaping.contains(&inst));
    let plain = if on_heap { Placement::Heap } else { Placement::Frame };
    let placement = match func[inst].op {
        Op::New { ty, .. } if ty.size() == 0 => Placement::Frame,
        Op::New { .. } | Op::MakeClosure { .. } => plain,
        Op::Box(ty) if on_heap && ty.size() > 1 && !args.iter().all(|&arg| func[arg].op.is_constant()) => {
            boxed(ty, args.iter().map(|&arg| func[arg].ty))
        }
        Op::Box(_) => Placement::Frame,
        Op::MakeSlice(elem) if elem.size() == 0 => Placement::Frame,
        Op::MakeSlice(elem) if on_heap || fixed_room(func, elem, args).is_some() => plain,
        Op::MakeSlice(elem) if elem.size() > SMALL_SLICE => Placement::Heap,
        Op::MakeSlice(_) => Placement::HeapAbove(SMALL_SLICE),
        Op::Scratch(ty) if ty.is_named("internal/runtime/maps", "Map") => {
            if on_heap {
                Placement::Heap
            } else {
                Placement::HeapWhenGrown
            }
        }
        Op::Call { callee: Callee::Helper(helper), .. } => match helper {
            GrowSlice | GrowPointerSlice | Presize | PresizePointers => Placement::HeapWhenGrown,
            MoveSlice | MovePointerSlice => Placement::Heap,
            RuneToString | BytesToString | RunesToString | StringToBytes | StringToRunes | Concat2 | Concat3
            | Concat4 | Concat5 | Concat | ConcatBytes => {
                let placement = match func[args[0]].op {
                    Op::Scratch(_) if escaping.contains(&args[0]) => Placement::Heap,
                    Op::Scratch(_) if helper == RuneToString => Placement::Frame,
                    Op::Scratch(buffer) => Placement::HeapAbove(buffer.size()),
                    _ => Placement::Heap,
                };
                return Some((placement, args[0]));
            }
            _ => return None,
        },
        _ => return None,
    };
    Some((placement, inst))
}

fn boxed(ty: Type, mut parts: impl Iterator<Item = Ty>) -> Placement {
    match (parts.next(), parts.next()) {
        _ if ty.is(Basic::is_string) => Placement::HeapUnless("empty"),
        (Some(Ty::Ptr), _) if matches!(ty.under(), Kind::Slice(_)) => Placement::HeapUnless("nil"),
        (Some(only), None) if u64::from(only.bytes()) == ty.size() && only != Ty::Ptr => {
            Placement::HeapUnless(if only.is_float() { "0" } else { "from 0 to 255" })
        }
        _ => Placement::Heap,
    }
}
