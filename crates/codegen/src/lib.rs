//! Machine code from lowered SSA, for any target.

use goobj::Symbol;

pub trait Target: Sync {}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub listing: bool,
    pub dwarf: bool,
}

pub struct Compiled {
    pub symbol: Symbol,
    /// Every symbol that the code or its tables need.
    pub references: Vec<ir::Sym>,
    /// Data that only this function uses, such as jump tables.
    pub extra: Vec<Symbol>,
    pub listing: Option<String>,
}

pub fn compile(_target: &impl Target, func: &ir::Function, _options: &Options) -> Result<Compiled, String> {
    Err(format!("{:?}: no code generator", func.sym()))
}

/// The symbol, without code, of a function that exists only inlined.
pub fn abstract_function(frame: &ir::Frame) -> Symbol {
    Symbol::new(goobj::SymRef::code(frame.func.name()), goobj::Section::Text, 1, Vec::new())
}

/// `F.args_stackmap` and `F.arginfo0`, which the assembly code of a function `F` refers to.
pub fn args_stackmap(_name: base::Name, _sig: types::Type) -> Vec<Symbol> {
    Vec::new()
}
