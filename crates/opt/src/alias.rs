//! Which memory an instruction touches, and whether two pieces of memory can overlap.
//!
//! Types prove little, since Go programs cast through `unsafe.Pointer`. Addresses are told apart by the objects they
//! are derived from, and by constant offsets from one base.

use base::HashMap;
use ir::{Bounds, Callee, Cfg, ExitKind, Function, Op, SecondaryMap, SymKind, Ty, Value};
use smallvec::SmallVec;
use types::{Kind, Type};

use crate::Program;

/// Constants beyond this are not taken apart, so that sums of offsets stay exact.
const NEAR: i64 = 1 << 24;

/// `size` bytes at `offset` from the address `base`, plus a multiple of an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    pub base: Value,
    pub index: Option<(Value, i64)>,
    pub offset: i64,
    pub size: i64,
    /// The value that `base` is derived from.
    pub root: Value,
    /// The one scalar that fills it, or `Void`.
    pub ty: Ty,
    pub indexing: Indexing,
}

/// The instruction that adds a region's index. It makes no difference between regions.
#[derive(Clone, Copy, Debug, Eq)]
pub(crate) struct Indexing(Value);

impl PartialEq for Indexing {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Splits a number of bytes into an index and its scale.
fn unscaled(func: &Function, step: Value) -> (Value, i64) {
    match (func[step].op, func[step].args.get(1).and_then(|&by| func.as_const(by))) {
        (Op::Shl, Some(count @ 0..24)) => (func[step].args[0], 1 << count),
        (Op::Mul, Some(factor @ 0..NEAR)) => (func[step].args[0], factor),
        _ => (step, 1),
    }
}

impl Region {
    pub(crate) fn new(func: &Function, address: Value, offset: i32, size: u64, ty: Ty) -> Self {
        let (mut base, start) = func.base_and_offset(address);
        let (mut offset, mut index, indexing) = (start.saturating_add(offset.into()), None, Indexing(base));
        if let (Op::PtrAdd, &[pointer, step]) = (func[base].op, &func[base].args[..]) {
            let (counter, scale) = unscaled(func, step);
            let ((counter, addend), (pointer, start)) = (func.without_addend(counter), func.base_and_offset(pointer));
            if [addend, start].iter().all(|part| (-NEAR..NEAR).contains(part)) {
                (base, index, offset) =
                    (pointer, Some((counter, scale)), offset.saturating_add(start + addend * scale));
            }
        }
        Self { base, index, offset, size: size as i64, root: func.root(base), ty, indexing }
    }

    /// Whether the two offsets count from one address.
    pub(crate) fn shares_base(&self, other: &Self) -> bool {
        (self.base, self.index) == (other.base, other.index)
    }

    /// Whether the offset counts from the start of the object.
    pub(crate) fn is_fixed(&self) -> bool {
        self.base == self.root && self.index.is_none()
    }

    /// What a `Load` or a `Move` reads.
    pub(crate) fn read_by(func: &Function, inst: Value) -> Option<Self> {
        let data = &func[inst];
        match data.op {
            Op::Load { offset, .. } => Some(Self::new(func, data.args[0], offset, data.ty.bytes().into(), data.ty)),
            Op::Move { ty, .. } => Some(Self::new(func, data.args[1], 0, ty.size(), Ty::Void)),
            _ => None,
        }
    }

    /// What a `Store`, a `Move` or a `Zero` writes.
    pub(crate) fn written_by(func: &Function, inst: Value) -> Option<Self> {
        let data = &func[inst];
        match data.op {
            Op::Store { offset, .. } => {
                let ty = func[data.args[1]].ty;
                Some(Self::new(func, data.args[0], offset, ty.bytes().into(), ty))
            }
            Op::Move { ty, .. } | Op::Zero { ty, .. } => Some(Self::new(func, data.args[0], 0, ty.size(), Ty::Void)),
            _ => None,
        }
    }

    pub(crate) fn end(&self) -> i64 {
        self.offset.saturating_add(self.size)
    }

    pub(crate) fn contains(&self, other: &Self) -> bool {
        self.shares_base(other) && self.offset <= other.offset && other.end() <= self.end()
    }
}

pub(crate) fn is_allocation(op: Op) -> bool {
    matches!(op, Op::New { .. } | Op::Slot { .. } | Op::Box(_) | Op::MakeSlice(_) | Op::MakeClosure { .. })
}

/// Whether an instruction may write any memory that others can reach, or synchronize with them.
pub(crate) fn is_opaque(func: &Function, program: &dyn Program, op: Op) -> bool {
    match op {
        // In the runtime, the allocator's own state is what the code is about.
        Op::Call { callee: Callee::Helper(helper), .. } => !helper.only_reads() || func.attrs.runtime,
        Op::Call { callee: Callee::Static(sym) | Callee::Borrowing(sym), .. } => {
            func.attrs.runtime || !program.summary(sym).only_reads
        }
        Op::Call { .. } | Op::Atomic(_) => true,
        Op::New { origin: ir::Origin::Expression, .. } | Op::Box(_) | Op::MakeSlice(_) => func.attrs.runtime,
        _ => false,
    }
}

pub(crate) struct Aliases {
    /// The roots whose address is stored, passed on or merged, and so may be behind any pointer.
    exposed: SecondaryMap<Value, bool>,
    is_argument: SecondaryMap<Value, bool>,
    /// The arguments and the results of calls that are passed in memory.
    in_frame: SecondaryMap<Value, bool>,
    /// For the address of an element of an array, the greatest index that the check before it lets through.
    last_indices: HashMap<Value, (Value, i64)>,
}

impl Aliases {
    pub(crate) fn new(func: &Function, cfg: &Cfg) -> Self {
        let (mut exposed, mut is_copied) =
            (SecondaryMap::with_capacity(func.values.len()), SecondaryMap::<Value, bool>::new());
        let (mut last_indices, mut lengths) = (HashMap::default(), HashMap::default());
        for &block in &cfg.order {
            for &inst in &func[block].insts {
                match (func[inst].op, &func[inst].args[..]) {
                    (Op::BoundsCheck { kind: Bounds::Index, .. }, &[index, length])
                        if let Some(length @ 1..NEAR) = func.as_const(length) =>
                    {
                        _ = lengths.insert((block, index), length)
                    }
                    (Op::PtrAdd, &[_, step]) if !lengths.is_empty() => {
                        let index = unscaled(func, step).0;
                        last_indices.extend(lengths.get(&(block, index)).map(|length| (inst, (index, length - 1))));
                    }
                    _ => {}
                }
                let addresses = match func[inst].op {
                    Op::Slot { pinned: true, .. } => {
                        exposed[inst] = true;
                        0
                    }
                    Op::Load { .. } | Op::Store { .. } | Op::Zero { .. } | Op::PtrAdd | Op::NilCheck => 1,
                    Op::Move { .. } => {
                        is_copied[func.root(func[inst].args[1])] = true;
                        2
                    }
                    Op::Cmp(_) => 2,
                    _ => 0,
                };
                let copied = copied_arguments(func, inst);
                for (place, &arg) in
                    func[inst].args.iter().enumerate().skip(addresses).filter(|(_, arg)| func[**arg].ty == Ty::Ptr)
                {
                    let list = if copied.iter().any(|copy| copy.0 == place) { &mut is_copied } else { &mut exposed };
                    list[func.root(arg)] = true;
                }
            }
            if func[block].exit.kind != ExitKind::Return {
                func[block].exit.uses().for_each(|value| exposed[func.root(value)] = true);
            }
        }
        let mut is_argument = SecondaryMap::new();
        func[Function::ENTRY].params.iter().for_each(|&param| is_argument[param] = true);
        let mut in_frame = SecondaryMap::new();
        let results = func.insts().filter(|&inst| matches!(func[inst].op, Op::Result(_)));
        for value in func[Function::ENTRY].params.iter().copied().chain(results) {
            // Only what is copied whole is worth the search.
            in_frame[value] = is_copied[value] && func.is_in_frame(value);
        }
        Self { exposed, is_argument, in_frame, last_indices }
    }

    /// Whether only addresses derived from this root can reach its object while the function runs.
    pub(crate) fn is_private(&self, func: &Function, root: Value) -> bool {
        !self.exposed[root] && (is_allocation(func[root].op) || self.in_frame[root])
    }

    pub(crate) fn may_overlap(&self, func: &Function, a: &Region, b: &Region) -> bool {
        if a.shares_base(b) {
            return a.offset < b.end() && b.offset < a.end();
        }

        // The collector would not survive a pointer being overwritten in part, or by a float.
        let apart = |x: Ty, y: Ty| x == Ty::Ptr && !matches!(y, Ty::Ptr | Ty::I64 | Ty::Void);
        if (apart(a.ty, b.ty) || apart(b.ty, a.ty)) && !func.attrs.runtime {
            return false;
        }
        a.root == b.root || !(self.is_apart(func, a.root, b.root) || self.is_apart(func, b.root, a.root))
    }

    /// As [`Aliases::may_overlap`], but not across the iterations of a loop that moves their base. An element of an array
    /// is then apart from the fields beside the array.
    pub(crate) fn may_overlap_now(&self, func: &Function, a: &Region, b: &Region) -> bool {
        let are_apart = || self.hull(a).zip(self.hull(b)).is_some_and(|(a, b)| a.end <= b.start || b.end <= a.start);
        self.may_overlap(func, a, b) && !(a.base == b.base && are_apart())
    }

    /// The offsets from its base that a region can cover, whatever its index is.
    fn hull(&self, region: &Region) -> Option<std::ops::Range<i64>> {
        let Some((index, scale)) = region.index else { return Some(region.offset..region.end()) };
        let (_, last) = self.last_indices.get(&region.indexing.0).filter(|checked| checked.0 == index)?;
        Some(region.offset..region.end().saturating_add(last * scale))
    }

    fn is_apart(&self, func: &Function, a: Value, b: Value) -> bool {
        match (func[a].op, func[b].op) {
            (Op::Addr(x, _), Op::Addr(y, _)) => {
                x != y && [x, y].iter().all(|sym| !matches!(sym.kind(), SymKind::Extern { .. }))
            }
            _ if self.is_private(func, a) => true,
            (made, other) if is_allocation(made) => {
                is_allocation(other) || matches!(other, Op::Addr(..) | Op::Capture(_)) || self.is_argument[b]
            }
            _ => false,
        }
    }
}

/// Whether a function leaves alone all memory that existed before it was called, and does not synchronize.
pub fn only_reads(func: &Function, program: &dyn Program) -> bool {
    let is_own = |root: Value| is_allocation(func[root].op) || func.is_in_frame(root);
    let cfg = Cfg::new(func);
    // What comes before a panic does not matter to code that runs only after a return.
    let blocks = cfg.order.iter().filter(|&&block| func[block].exit.kind != ExitKind::Unreachable);
    func[Function::ENTRY].exit.kind != ExitKind::Recoverable
        && blocks.flat_map(|&block| &func[block].insts).all(|&inst| {
            match (func[inst].op, Region::written_by(func, inst)) {
                (_, Some(written)) => is_own(written.root),
                (Op::Call { callee: Callee::Static(sym), .. }, _) if sym == func.sym() => true,
                (op, _) => !is_opaque(func, program, op),
            }
        })
}

/// The operands of a call that are the addresses of values to be copied, by their places.
pub(crate) fn copied_arguments(func: &Function, inst: Value) -> SmallVec<[(usize, Type); 1]> {
    let Op::Call { callee, sig } = func[inst].op else { return SmallVec::new() };
    let params = sig.signature().map_or(&[][..], |sig| &sig.params);
    if params.iter().all(|param| !matches!(param.under(), Kind::Struct(_) | Kind::Array(..))) {
        return SmallVec::new();
    }
    (callee.leading_operands()..)
        .zip(ir::Shape::in_memory(params))
        .filter_map(|(place, ty)| Some((place, ty?)))
        .collect()
}
