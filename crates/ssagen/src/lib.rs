//! Builds the SSA form of one function, for one set of type arguments.
//!
//! Go's operations become scalar instructions and calls of runtime helpers here. Allocations stay abstract, since only
//! escape analysis can place them.

mod append;
mod assign;
mod builtin;
mod call;
mod channel;
mod compare;
mod convert;
mod debug;
mod defer;
mod expr;
pub mod flow;
mod format;
mod function;
mod generated;
mod interface;
mod intrinsic;
mod literal;
mod map;
mod operator;
mod place;
mod presize;
mod range;
mod slice;
mod staging;
mod stmt;
mod switch;

use base::{HashMap, Name};
use ir::{Block, Callee, Cursor, Function, Helper, Op, Sym, SymKind, Ty, Value, Values, Variables};
use serde::{Deserialize, Serialize};
use types::{InterfaceMethod, Type};
use world::World;

/// What the program may do with methods, beyond the calls that name them.
#[derive(Default, Serialize, Deserialize)]
pub struct MethodUses {
    /// The types whose values go into interfaces.
    pub boxed: Vec<Type>,
    /// The types that are asserted, or cast to or from `unsafe.Pointer`: their values may be made in any way.
    pub exposed: Vec<Type>,
    /// The methods called through interfaces.
    pub called: Vec<InterfaceMethod>,
    /// The methods that reflection is asked for by a constant name.
    pub named: Vec<Name>,
    /// Reflection is asked for a method that is not known.
    pub reflected: bool,
    pub flows: flow::Flows,
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub processor: &'a dyn ir::Processor,
    /// Calls of the library may be replaced by code for their constant arguments.
    pub specializes: bool,
    /// The runtime calls [`World::fast_path`]s. It is the same for all functions of a program.
    pub fast_paths: bool,
}

/// Builds a symbol for which [`Sym::is_compiled_func`] holds.
pub fn build(world: &World, sym: Sym, options: Options<'_>) -> (Function, MethodUses) {
    match sym.kind() {
        SymKind::Func { decl, args, index, .. } => function::build(world, sym, *decl, args, *index, options),
        _ => generated::build(world, sym, options),
    }
}

/// The SSA values of one Go value, by its [`ir::Shape`]. A value in memory is not a copy: it must be used before
/// anything else is written.
type Val = Values;

struct Builder<'a> {
    c: Cursor<'a>,
    world: &'a World,
    options: Options<'a>,
    uses: MethodUses,
    vars: Variables,

    /// The unit's type table, with the type arguments substituted.
    types: &'a [Type],
    /// The declaration and its closures.
    funcs: &'a [tree::Func],
    locals: &'a [tree::Local],
    results: &'a [tree::LocalId],
    storage: Vec<Option<place::Storage>>,
    /// The index of each local that debuggers see, in [`Function::named`].
    named: HashMap<tree::LocalId, usize>,
    labels: HashMap<tree::Label, Block>,
    /// Values computed ahead of the expression that holds them.
    hoisted: HashMap<*const tree::Expr, Val>,
    /// The values that are boxed for a call that will not keep them.
    lent: base::HashSet<*const tree::Expr>,
    defers: defer::Defers,
    /// How many buffers `append` has in the frame.
    first_buffers: u32,
    staging: staging::Staging,
    /// For the appends that [`presize`] has chosen, by their first argument: the loop's index and count.
    loop_progress: HashMap<*const tree::Expr, (Value, Value)>,
}

impl<'a> Builder<'a> {
    fn new(func: &'a mut Function, world: &'a World, options: Options<'a>) -> Self {
        Self {
            c: Cursor::new(func, Function::ENTRY),
            world,
            options,
            uses: MethodUses::default(),
            vars: Variables::default(),
            types: &[],
            funcs: &[],
            locals: &[],
            results: &[],
            storage: Vec::new(),
            named: HashMap::default(),
            labels: HashMap::default(),
            hoisted: HashMap::default(),
            lent: base::HashSet::default(),
            defers: defer::Defers::None,
            first_buffers: 0,
            staging: staging::Staging::default(),
            loop_progress: HashMap::default(),
        }
    }

    fn finish(self) -> MethodUses {
        self.vars.finish(self.c.func);
        self.uses
    }

    fn ty(&self, ty: tree::TypeRef) -> Type {
        self.types[ty.0 as usize]
    }

    /// Whether every processor that can run the program has an instruction for an operation.
    fn has_instruction(&self, op: Op) -> bool {
        self.options.processor.support(op) == ir::Support::Always
    }

    fn helper(&mut self, helper: Helper, args: &[Value], results: &[Ty]) -> Values {
        self.c.call_scalars(Callee::Helper(helper), args, results)
    }

    /// Calls a helper that never returns.
    fn fail(&mut self, helper: Helper, args: &[Value]) {
        self.helper(helper, args, &[]);
        self.start_unreachable();
    }

    /// Goes on in a block that nothing leads to. The current one keeps the exit that it has.
    fn start_unreachable(&mut self) {
        self.c.block = self.c.new_block();
    }

    fn panic_if(&mut self, condition: Value, runtime_func: &str) {
        self.c.effect(Op::PanicIf(self.world.runtime_func(runtime_func)), &[condition]);
    }

    /// Emits into the entry block, whose values are available everywhere.
    fn at_entry<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let current = std::mem::replace(&mut self.c.block, Function::ENTRY);
        let result = emit(self);
        self.c.block = current;
        result
    }

    /// Gives the values of one of two pieces of code.
    fn choose(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Values,
        otherwise: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        let (then_block, otherwise_block) = (self.c.new_block(), self.c.new_block());
        self.c.branch(condition, then_block, otherwise_block);
        self.c.block = then_block;
        let values = then(self);
        let types: Vec<_> = values.iter().map(|&value| self.c.ty(value)).collect();
        let (join, merged) = self.c.join_block(&types);
        self.c.jump(join, &values);
        self.c.block = otherwise_block;
        let values = otherwise(self);
        self.c.enter(join, &values);
        merged
    }

    /// Runs a piece of code only if the condition holds.
    fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let done = self.c.new_block();
        self.c.jump_unless(condition, done, &[]);
        then(self);
        self.c.enter(done, &[]);
    }
}

fn one(value: Value) -> Val {
    smallvec::smallvec![value]
}

/// The element type of a type that the checker has found to have one. A string's is `byte`.
fn elem_of(ty: Type) -> Type {
    ty.elem().unwrap_or_else(|| types::Basic::Uint8.ty())
}

fn array_len(ty: Type) -> Option<u64> {
    if let types::Kind::Array(_, len) = ty.under() { Some(*len) } else { None }
}
