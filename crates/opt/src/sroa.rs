//! Scalar replacement: a new object that is only read and written at constant offsets becomes SSA values, and one that
//! is never read disappears.

use base::HashMap;
use ir::{Cfg, Cursor, Function, Op, Scalar, Shape, Ty, Value, Var, Variables};
use smallvec::SmallVec;

use crate::alias::Region;

const MAX_LEAVES: usize = 32;
/// Copying an object to other memory takes a store for each scalar once it is split.
const MAX_COPIED_LEAVES: usize = 12;
const MAX_COPIED_SMALL_LEAVES: usize = 4;

struct Object {
    /// None if it cannot be split.
    leaves: Option<SmallVec<[Scalar; 4]>>,
    vars: SmallVec<[Var; 4]>,
    /// It is read, or its address is used for more than an access.
    observed: bool,
}

impl Object {
    /// The scalars that a region covers, if it covers each of them wholly.
    fn covered(&self, region: &Region) -> Option<std::ops::Range<usize>> {
        let leaves = self.leaves.as_ref().filter(|_| region.is_fixed())?;
        let end_of = |leaf: &Scalar| i64::from(leaf.offset + leaf.ty.bytes());
        let range = leaves.partition_point(|leaf| end_of(leaf) <= region.offset)
            ..leaves.partition_point(|leaf| i64::from(leaf.offset) < region.end());
        let parts = leaves.get(range.clone())?;
        let inside = parts.iter().all(|leaf| i64::from(leaf.offset) >= region.offset && end_of(leaf) <= region.end());
        let exact = region.ty == Ty::Void || matches!(parts, [only] if only.ty.bytes() == region.ty.bytes());
        (inside && exact).then_some(range)
    }
}

pub(crate) fn run(func: &mut Function) -> bool {
    let mut objects = HashMap::default();
    for inst in func.insts() {
        if let Op::New { ty, .. } = func[inst].op {
            objects
                .insert(inst, Object { leaves: Shape::leaves(ty, MAX_LEAVES), vars: SmallVec::new(), observed: false });
        }
    }
    if objects.is_empty() {
        return false;
    }
    let cfg = Cfg::new(func);
    survey(func, &cfg, &mut objects);
    objects.retain(|_, object| !object.observed || object.leaves.is_some());
    if objects.is_empty() {
        return false;
    }

    let mut vars = Variables::default();
    for &block in &cfg.order {
        let insts = std::mem::take(&mut func[block].insts);
        let mut c = Cursor::new(func, block);
        for inst in insts {
            c.loc = c.func[inst].loc;
            if !replace(&mut c, &mut objects, &mut vars, inst) {
                c.func[block].insts.push(inst);
            }
        }
    }
    vars.finish(func);
    true
}

/// Finds the objects that are observed, and those that cannot be split.
fn survey(func: &Function, cfg: &Cfg, objects: &mut HashMap<Value, Object>) {
    let expose = |objects: &mut HashMap<Value, Object>, value: Value| {
        if let Some(object) = (func[value].ty == Ty::Ptr).then(|| objects.get_mut(&func.root(value))).flatten() {
            (object.leaves, object.observed) = (None, true);
        }
    };
    for &block in &cfg.order {
        for &inst in &func[block].insts {
            let (read, written) = (Region::read_by(func, inst), Region::written_by(func, inst));
            let addresses = match func[inst].op {
                Op::PtrAdd | Op::NilCheck => 1,
                _ => usize::from(read.is_some()) + usize::from(written.is_some()),
            };
            func[inst].args[addresses..].iter().for_each(|&arg| expose(objects, arg));
            for (region, reads) in [(read, true), (written, false)] {
                let Some((region, object)) = region.and_then(|r| Some((r, objects.get_mut(&r.root)?))) else {
                    continue;
                };
                object.observed |= reads;
                let cheap = object.covered(&region).is_some_and(|range| {
                    let parts = object.leaves.iter().flat_map(|leaves| &leaves[range.clone()]);
                    let small = parts.filter(|leaf| leaf.ty.bytes() < 4).count();
                    let Op::Move { ty, .. } = func[inst].op else { return true };
                    // Through a cast, the two sides of a copy could be split in different ways.
                    let own = object.leaves.iter().flat_map(|leaves| &leaves[range.clone()]);
                    let own = own.map(|leaf| (i64::from(leaf.offset) - region.offset, leaf.ty.bytes()));
                    Shape::leaves(ty, MAX_LEAVES)
                        .is_some_and(|copied| own.eq(copied.iter().map(|leaf| (leaf.offset.into(), leaf.ty.bytes()))))
                        && small <= MAX_COPIED_SMALL_LEAVES
                        && (!reads || range.len() <= MAX_COPIED_LEAVES)
                });
                if !cheap {
                    object.leaves = None;
                }
            }
        }
        func[block].exit.uses().for_each(|value| expose(objects, value));
    }
}

/// Emits what takes the place of an instruction that touches one of the objects. Returns false for any other.
fn replace(c: &mut Cursor<'_>, objects: &mut HashMap<Value, Object>, vars: &mut Variables, inst: Value) -> bool {
    let op = c.func[inst].op;
    match op {
        Op::New { .. } => {
            let Some(object) = objects.get_mut(&inst) else { return false };
            c.func.explain(inst, |_| if object.observed { "split into scalars" } else { "never read" }.to_owned());
            for leaf in object.leaves.iter().flatten() {
                let (var, zero) = (vars.declare(leaf.ty), c.int(leaf.ty, 0));
                vars.set(c.block, var, zero);
                object.vars.push(var);
            }
            return true;
        }
        Op::PtrAdd | Op::NilCheck => return objects.contains_key(&c.func.root(c.func[inst].args[0])),
        _ => {}
    }
    // A load replaced earlier may be this instruction's address; it was never the address of one of the objects.
    let side = |region: Option<Region>| region.and_then(|region| Some((region, objects.get(&region.root)?)));
    let (from, to) = (side(Region::read_by(c.func, inst)), side(Region::written_by(c.func, inst)));
    if from.is_none() && to.is_none() {
        return false;
    }
    if to.is_some_and(|(_, object)| !object.observed) {
        return true;
    }
    let parts = |(region, object): (Region, &Object)| -> SmallVec<[(i32, Ty, Var); 8]> {
        let (range, leaves) = (object.covered(&region).unwrap_or(0..0), object.leaves.as_deref().unwrap_or_default());
        range
            .map(|at| ((i64::from(leaves[at].offset) - region.offset) as i32, leaves[at].ty, object.vars[at]))
            .collect()
    };
    let (sources, targets) = (from.map(parts), to.map(parts));
    let args = c.func[inst].args.clone();
    match (op, sources, targets) {
        (Op::Load { .. }, Some(sources), _) => {
            let value = vars.get(c.func, c.block, sources[0].2);
            let value = c.reinterpret(value, c.ty(inst));
            c.func.replace(inst, value);
        }
        (_, Some(sources), None) => {
            let barrier = matches!(op, Op::Move { barrier: true, .. });
            for (offset, ty, var) in sources {
                let value = vars.get(c.func, c.block, var);
                c.effect(Op::Store { offset, barrier: barrier && ty == Ty::Ptr }, &[args[0], value]);
            }
        }
        (_, sources, targets) => {
            let targets = targets.unwrap_or_default();
            let value_of = |(index, &(offset, ty, _)): (usize, &(i32, Ty, Var))| {
                let value = match (op, &sources) {
                    (Op::Store { .. }, _) => args[1],
                    (Op::Zero { .. }, _) => c.int(ty, 0),
                    (_, None) => c.load(ty, args[1], offset),
                    (_, Some(sources)) => vars.get(c.func, c.block, sources[index].2),
                };
                c.reinterpret(value, ty)
            };
            let values: SmallVec<[Value; 8]> = targets.iter().enumerate().map(value_of).collect();
            targets.iter().zip(values).for_each(|(target, value)| vars.set(c.block, target.2, value));
        }
    }
    true
}
