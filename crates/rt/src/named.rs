//! Gives each named variable one place in the frame, where a debugger finds it or else its address.

use base::{HashMap, HashSet};
use ir::{Cfg, Cursor, Function, Op, Ty, Value, Values};
use types::Basic;

/// Runs once the allocations are lowered. `escaping` are those that went to the heap.
pub(crate) fn place_variables(func: &mut Function, escaping: &HashSet<Value>) {
    if func.named.is_empty() {
        return;
    }
    let order = Cfg::new(func).order;
    let values = order.iter().flat_map(|&block| func[block].params.iter().chain(&func[block].insts));
    let reachable: HashSet<Value> = values.copied().collect();
    let mut named = std::mem::take(&mut func.named);
    let mut c = Cursor::new(func, Function::ENTRY);
    let entry = std::mem::take(&mut c.func[Function::ENTRY].insts);
    let mut holders = HashMap::default();
    for variable in &mut named {
        let on_heap = variable.addresses.iter().all(|address| escaping.contains(address));
        let addresses = variable.addresses.drain(..).map(|address| c.func.resolve(address));
        let addresses: Values = addresses.filter(|address| reachable.contains(address)).collect();
        let place = match addresses[..] {
            [only] if c.func.is_in_frame(only) => only,
            _ if variable.ty.size() == 0 => {
                let slot = c.emit(Op::Slot { ty: variable.ty, pinned: true }, Ty::Ptr, &[]);
                c.effect(Op::KeepAlive, &[slot]);
                slot
            }
            [] => continue,
            _ => {
                // The heap does not move, so its addresses can be hidden from the collector, and keep nothing alive.
                let ty = if on_heap { Basic::Uintptr } else { Basic::UnsafePointer }.ty();
                let slot = c.emit(Op::Slot { ty, pinned: true }, Ty::Ptr, &[]);
                holders.extend(addresses.iter().map(|&address| (address, slot)));
                variable.indirect = true;
                slot
            }
        };
        variable.addresses.push(place);
    }
    c.func[Function::ENTRY].insts.extend(entry);
    for block in order {
        c.block = block;
        for inst in std::mem::take(&mut c.func[block].insts) {
            c.func[block].insts.push(inst);
            if let Some(&slot) = holders.get(&inst) {
                c.loc = c.func[inst].loc;
                c.effect(Op::Store { offset: 0, barrier: false }, &[slot, inst]);
            }
        }
    }
    func.named = named;
}
