//! Machine code from lowered SSA, for any [`Target`].
//!
//! ```text
//! order → select → nilcheck → (share, flags) → split → allocate → copies → frame → stackmap → layout → emit → tables
//! ```
//!
//! No register survives a Go call. `split` therefore moves every value that lives across one into a slot of the frame
//! before registers are allocated, and stack maps follow from the liveness of slots alone.

mod abi;
mod address;
mod allocate;
mod arginfo;
mod assembler;
pub mod barrier;
mod calls;
mod copies;
mod emit;
mod flags;
mod frame;
mod layout;
mod listing;
mod liveness;
pub mod mir;
mod nilcheck;
mod order;
mod patterns;
mod prologue;
mod select;
mod share;
mod source;
mod split;
mod stackmap;
mod tables;
mod target;
mod usage;
mod view;
mod webs;

use base::Name;
use base::listing::Paragraph;
use goobj::{Section, SymRef, Symbol};
use ir::{Abi, Blob, Function, Sym, SymKind};
use serde::{Deserialize, Serialize};
use types::Type;

pub use abi::{Assignment, Passing, Registers};
pub use address::{Base, Location, Mem};
pub use assembler::{Assembler, Label, Reported};
pub use flags::{FlagEffect, reuse_flags};
pub use frame::{Frame, StackCheck};
pub use select::Selector;
pub use share::{Pure, share_results};
pub use target::{Facts, Target};
pub use view::area_name;

/// The stages that an [`Observer`] hears of, in order, by the names that they have in gc.
pub const STAGES: [&str; 4] = ["lower", "regalloc", "layout", "genssa"];

/// Is called as each of the [`STAGES`] ends, with a way to get the code as it is then.
pub type Observer<'a> = &'a mut dyn FnMut(&dyn Fn() -> Vec<Paragraph>);

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub listing: bool,
    pub dwarf: bool,
    /// A nosplit `func()` to call before the stack check.
    pub stack_hook: Option<Sym>,
}

#[derive(Serialize, Deserialize)]
pub struct Compiled {
    pub symbol: Symbol,
    /// Every symbol that the code or its tables need.
    pub references: Vec<Sym>,
    /// Data that only this function uses, such as jump tables.
    pub extra: Vec<Symbol>,
    #[serde(skip)]
    pub listing: Option<String>,
}

/// Compiles a lowered function. The result depends on nothing but the arguments.
pub fn compile(target: &impl Target, func: &Function, options: &Options) -> Result<Compiled, String> {
    compile_observed(target, func, options, &mut |_| {})
}

pub fn compile_observed(
    target: &impl Target,
    func: &Function,
    options: &Options,
    observer: Observer<'_>,
) -> Result<Compiled, String> {
    run(target, func, options, observer).map_err(|problem| {
        let pos = func.frames[0].pos;
        format!("{}:{}: {:?}: {problem}", func.file(ir::Loc { pos, frame: 0 }), pos.line, func.sym())
    })
}

fn run<T: Target>(target: &T, func: &Function, options: &Options, observer: Observer<'_>) -> Result<Compiled, String> {
    let signature = Assignment::new(target.registers(), func.sym().abi(), func.signature())?;
    let mut mir = select::select(target, func, &signature)?;
    nilcheck::fold_nil_checks(&mut mir);
    T::polish(&mut mir);
    observer(&|| view::selected(func, &mir));
    split::split_at_calls(&mut mir);
    webs::detach(&mut mir);
    let lifetimes = frame::Lifetimes::new(&mir)?;
    allocate::allocate(&mir, &target.registers().allocatable, |allocation| {
        observer(&|| view::allocated(func, &mir, allocation));
        let layout = layout::Layout::new(&mir, allocation);
        observer(&|| view::laid_out(func, &mir, allocation, &layout));
        let mut frame = Frame::new(func, &mir, signature, &lifetimes, allocation.num_spillslots)?;
        frame.hook = options.stack_hook;
        let maps = stackmap::StackMaps::new(&mir, &frame, &lifetimes);
        let code = emit::emit(target, func, &mir, allocation, &layout, &frame, &maps)?;
        let mut compiled = tables::assemble(func, &mir, &frame, &lifetimes, maps, code, options.dwarf);
        observer(&|| listing::instructions::<T>(&compiled.symbol));
        compiled.listing = options.listing.then(|| listing::listing::<T>(&compiled.symbol));
        Ok(compiled)
    })
}

/// The symbol, without code, of a function that exists only inlined.
pub fn abstract_function(frame: &ir::Frame) -> Symbol {
    let mut symbol = Symbol::new(symbol_ref(frame.func), Section::Text, 1, Vec::new());
    symbol.flags.dupok = true;
    symbol.func = Some(Box::new(tables::declaration(frame)));
    symbol
}

/// Ends a function with an instruction that never runs, at which its frame seems to be `depth` bytes deep.
pub fn claim_depth<T: Target>(symbol: &mut Symbol, depth: u32) {
    let Some(func) = &mut symbol.func else { return };
    func.stack_depths.set(symbol.data.len() as u32, depth as i32);
    T::write_padding(&mut symbol.data, T::CODE_UNIT);
    symbol.size = symbol.data.len() as u64;
}

/// `F.args_stackmap` and `F.arginfo0`, which the assembly code of a function `F` of type `sig` refers to.
pub fn args_stackmap(name: Name, sig: Type) -> Vec<Symbol> {
    let Some(Ok(assignment)) = sig.signature().map(Assignment::on_stack) else { return Vec::new() };
    let symbol = |suffix: &str, align, data| {
        let mut symbol = Symbol::new(SymRef::data(format!("{name}.{suffix}")), Section::ReadOnly, align, data);
        symbol.flags.dupok = true;
        symbol
    };
    vec![
        symbol("args_stackmap", 4, stackmap::assembly_maps(&assignment)),
        symbol("arginfo0", 1, arginfo::Description::new(&assignment).bytes),
    ]
}

/// What the linker calls a symbol.
pub fn symbol_ref(sym: Sym) -> SymRef {
    SymRef { name: sym.name(), internal: sym.abi() == Abi::Internal }
}

/// Read-only data for an instruction to load.
pub fn constant_data(bytes: Vec<u8>) -> Sym {
    Sym::new(SymKind::Constant(Box::new(Blob { bytes, addresses: Vec::new() })))
}
