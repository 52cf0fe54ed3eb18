//! Lowering: replaces the high-level operations by frame slots and by calls of the runtime.

mod allocate;
mod arguments;
mod assertion;
mod buffers;
mod bytes;
mod copies;
mod lookups;
mod multiply_add;
mod named;
mod placement;

use base::HashSet;
use ir::{Callee, Cfg, Cursor, Function, Helper, MAX_BARRIER_WORDS, Op, Processor, Ty, Value, Values};
use types::{PTR_SIZE, Type};
use world::World;

pub use crate::multiply_add::fuse_multiply_adds;

pub use crate::allocate::{closure_type, fill_closure, fixed_room};
pub use crate::buffers::reuse_buffers;
pub use crate::copies::call_copies;
pub use crate::lookups::reuse_lookups;
pub use crate::placement::{Placement, placement};

/// Lowers a function, given the allocations that outlive its frame. With `fast`, it calls [`World::fast_path`]s.
pub fn lower(world: &World, processor: &dyn Processor, func: &mut Function, escaping: &HashSet<Value>, fast: bool) {
    arguments::use_in_place(func, escaping);
    let mut this = Lowering { world, processor, escaping, fast, context: None, c: Cursor::new(func, Function::ENTRY) };
    let order = Cfg::new(this.c.func).order;
    for block in order {
        let (insts, exit) =
            (std::mem::take(&mut this.c.func[block].insts), std::mem::take(&mut this.c.func[block].exit));
        this.c.block = block;
        if insts.iter().any(|&inst| matches!(this.c.func[inst].op, Op::Capture(_))) {
            this.context = Some(this.c.emit(Op::ClosurePtr, Ty::Ptr, &[]));
        }
        insts.into_iter().for_each(|inst| this.lower(inst));
        this.c.func[this.c.block].exit = exit;
    }
    func.resolve_copies();
    named::place_variables(func, escaping);
}

/// The runtime functions that lowered code may call.
pub fn entry_points() -> impl Iterator<Item = String> {
    Helper::ALL.iter().map(|helper| helper.name().to_owned()).chain(allocate::entry_points())
}

struct Lowering<'a> {
    world: &'a World,
    processor: &'a dyn Processor,
    escaping: &'a HashSet<Value>,
    fast: bool,
    /// The running closure.
    context: Option<Value>,
    c: Cursor<'a>,
}

impl Lowering<'_> {
    fn lower(&mut self, inst: Value) {
        self.c.func.resolve_args(inst);
        self.c.loc = self.c.func[inst].loc;
        let (op, args) = (self.c.func[inst].op, self.c.func[inst].args.clone());
        let on_heap = op.is_high_level() && self.escaping.contains(&inst);
        let value = match op {
            Op::Escape { .. } | Op::Assume => return,
            Op::Rounded => args[0],
            Op::New { ty, .. } => self.allocate(ty, on_heap),
            Op::Scratch(_) if on_heap => self.c.nil(),
            Op::Scratch(ty) => self.allocate(ty, false),
            Op::Box(ty) => self.boxed(ty, &args, on_heap),
            Op::MakeSlice(elem) => self.make_slice(elem, &args, on_heap),
            Op::MakeClosure { code, .. } => self.make_closure(code, &args, on_heap),
            Op::Capture(index) => {
                let context = self.context.expect("captures are read in the entry block");
                self.c.load_constant(self.c.ty(inst), context, ir::capture_offset(index as usize))
            }
            Op::Result(_) if self.c.ty(args[0]) != Ty::Tuple => args[0],
            Op::Call { callee: Callee::Helper(Helper::TypeAssert), .. } => self.find_itab(args[0], args[1]),
            Op::Call { callee: Callee::Helper(Helper::Memmove), .. } if self.may_copy_onto_itself(&args) => {
                return self.copy_if_apart(&args);
            }
            // The fast path has a second result, which is not looked at.
            Op::Call { callee: Callee::Helper(Helper::MapGetString), sig } if self.fast => {
                return self.keep(inst, Op::Call { callee: self.runtime(Helper::MapFindString.name()), sig });
            }
            Op::Call { callee: Callee::Helper(helper), sig } => match self.expand_helper(helper, &args) {
                Some(result) => result,
                None => return self.keep(inst, Op::Call { callee: self.runtime(helper.name()), sig }),
            },
            Op::Call { callee: Callee::Method(..), sig } => {
                return self.keep(inst, Op::Call { callee: Callee::Code, sig });
            }
            Op::Call { callee: Callee::Borrowing(target), sig } => {
                return self.keep(inst, Op::Call { callee: Callee::Static(target), sig });
            }
            Op::Move { ty, barrier: true } | Op::Zero { ty, barrier: true } if self.needs_bulk_barrier(ty, args[0]) => {
                let helper = if args.len() == 2 { Helper::TypedMemmove } else { Helper::TypedMemclr };
                let operands: Values = std::iter::once(self.c.descriptor(ty)).chain(args).collect();
                self.call(helper.name(), &operands, &[]);
                return;
            }
            _ => return self.keep(inst, op),
        };
        self.c.func.replace(inst, value);
    }

    fn keep(&mut self, inst: Value, op: Op) {
        self.c.func[inst].op = op;
        self.c.func[self.c.block].insts.push(inst);
    }

    fn runtime(&self, name: &str) -> Callee {
        let original = self.world.runtime_func(name);
        Callee::Static(self.fast.then(|| self.world.fast_path(original)).flatten().unwrap_or(original))
    }

    fn call(&mut self, name: &str, args: &[Value], results: &[Ty]) -> Values {
        self.c.call_scalars(self.runtime(name), args, results)
    }

    fn needs_bulk_barrier(&self, ty: Type, target: Value) -> bool {
        let pointers = || ty.pointer_mask().iter().map(|bits| u64::from(bits.count_ones())).sum::<u64>();
        ty.layout().ptr_bytes > MAX_BARRIER_WORDS * PTR_SIZE
            && !self.c.func.is_in_frame(self.c.func.root(target))
            && pointers() > MAX_BARRIER_WORDS
    }
}
