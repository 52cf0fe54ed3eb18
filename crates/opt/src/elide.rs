//! Copy elision: an object that starts as a copy of another, which is never used again, is that other object. Inlining
//! a function that returns a large value leaves such pairs.

use base::HashSet;
use ir::{Block, Cfg, Dominators, Function, Op, Value};

use crate::alias::Region;

/// Each copy takes a walk through the function.
const MAX_COPIES: usize = 8;

/// A block, and the number of an instruction in it.
type Place = (Block, usize);

pub(crate) fn run(func: &mut Function) -> bool {
    let is_whole_copy = |&inst: &Value| match (func[inst].op, &func[inst].args[..]) {
        (Op::Move { ty, .. }, sides) => {
            sides.iter().all(|&side| matches!(func[side].op, Op::New { ty: own, .. } if own == ty))
        }
        _ => false,
    };
    let copies = Vec::from_iter(func.insts().filter(is_whole_copy).take(MAX_COPIES));
    if copies.is_empty() {
        return false;
    }
    let cfg = Cfg::new(func);
    let dom = Dominators::new(&cfg);
    copies.into_iter().filter(|&copy| elide(func, &cfg, &dom, copy).is_some()).count() > 0
}

fn elide(func: &mut Function, cfg: &Cfg, dom: &Dominators, copy: Value) -> Option<()> {
    let (to, from) = (func[copy].args[0], func[copy].args[1]);
    let (of_copy, of_original) = (private_uses(func, cfg, to)?, private_uses(func, cfg, from)?);
    let &at = of_copy.iter().find(|&&(block, index)| func[block].insts[index] == copy)?;
    let follows = |place: &Place| if place.0 == at.0 { place.1 >= at.1 } else { dom.dominates(at.0, place.0) };
    if to == from || !of_copy.iter().all(follows) || is_used_after(func, at, from, &of_original) {
        return None;
    }
    func.explain(copy, |_| "the original is not used again, and takes the place of the copy".to_owned());
    func[at.0].insts.remove(at.1);
    func.replace(to, from);
    func.resolve_copies();
    Some(())
}

/// Where an object is used, if that is only to read and write it.
fn private_uses(func: &Function, cfg: &Cfg, object: Value) -> Option<HashSet<Place>> {
    let is_inside = |&value: &Value| func.root(value) == object;
    let mut places = HashSet::default();
    for &block in &cfg.order {
        for (index, &inst) in
            func[block].insts.iter().enumerate().filter(|used| func[*used.1].args.iter().any(is_inside))
        {
            let accesses = [Region::read_by(func, inst), Region::written_by(func, inst)].iter().flatten().count();
            let addresses = if matches!(func[inst].op, Op::PtrAdd | Op::NilCheck) { 1 } else { accesses };
            if func[inst].args[addresses..].iter().any(is_inside) {
                return None;
            }
            places.insert((block, index));
        }
        if func[block].exit.uses().any(|value| is_inside(&value)) {
            return None;
        }
    }
    Some(places)
}

/// Before it is made anew.
fn is_used_after(func: &Function, start: Place, object: Value, uses: &HashSet<Place>) -> bool {
    let (mut work, mut seen) = (vec![(start.0, start.1 + 1)], HashSet::default());
    while let Some((block, first)) = work.pop() {
        let insts = &func[block].insts;
        match (first..insts.len()).find(|&index| insts[index] == object || uses.contains(&(block, index))) {
            Some(index) if insts[index] != object => return true,
            Some(_) => {}
            None => work.extend(func[block].exit.successors().filter(|&to| seen.insert(to)).map(|to| (to, 0))),
        }
    }
    false
}
