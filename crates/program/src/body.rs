//! A function after one of the steps that change it. When the step's result comes from the cache, only its outline is
//! known, and the instructions are made again if another step has a use for them.

use std::sync::OnceLock;

use base::{HashSet, Stamp};
use ir::{Frozen, Function, Op, Sym, SymKind, Value};
use serde::{Deserialize, Serialize};

use crate::{Node, Program, inline, reach};

/// What the whole-program steps know of a function without looking at its instructions.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outline {
    /// What it refers to, each once.
    pub symbols: Vec<Sym>,
    /// The variables that it does more with than read.
    pub written: Vec<Sym>,
    pub sig: types::Type,
    pub traits: inline::Traits,
}

impl Outline {
    pub(crate) fn new(program: &Program<'_>, func: &Function) -> Self {
        let (mut symbols, mut seen) = (Vec::new(), HashSet::default());
        func.for_each_symbol(|sym| symbols.extend(seen.insert(sym).then_some(sym)));
        let read_only = |inst: Value| match func[inst].op {
            Op::Load { .. } | Op::PtrAdd | Op::NilCheck => Some(0),
            Op::Move { .. } => Some(1),
            _ => None,
        };
        let operands = func.insts().flat_map(|inst| {
            func[inst]
                .args
                .iter()
                .zip(0..)
                .filter(move |(_, place)| read_only(inst) != Some(*place))
                .map(|(&arg, _)| arg)
        });
        let variable = |value: Value| {
            func[func.root(value)].op.symbol().filter(|sym| matches!(sym.kind(), SymKind::Global { .. }))
        };
        let uses = operands.chain(func.blocks.values().flat_map(|block| block.exit.uses()));
        let written = uses.filter_map(variable).filter(|sym| seen.remove(sym)).collect();
        Self { symbols, written, sig: func.sig, traits: inline::Traits::new(program, func) }
    }

    /// The functions that it calls or takes the address of.
    pub(crate) fn callees(&self) -> impl Iterator<Item = Sym> {
        let code = self.symbols.iter().map(|&sym| if let SymKind::FuncValue(code) = *sym.kind() { code } else { sym });
        code.filter(|sym| sym.is_compiled_func())
    }
}

pub(crate) struct Body {
    pub outline: Outline,
    /// Bodies of one version have the same instructions.
    pub version: Stamp,
    frozen: OnceLock<Frozen>,
    /// For those who come back to it, such as the callers that inline it.
    thawed: OnceLock<Box<Function>>,
}

impl Body {
    pub(crate) fn new(outline: Outline, version: Stamp, frozen: OnceLock<Frozen>) -> Self {
        Self { outline, version, frozen, thawed: OnceLock::new() }
    }

    /// Frees the instructions. They are made again if need be.
    pub(crate) fn forget(&mut self) {
        (self.frozen, self.thawed) = Default::default();
    }

    /// Frees what is quick to get back.
    pub(crate) fn refreeze(&mut self) {
        self.thawed.take();
    }
}

impl Program<'_> {
    /// The instructions of one of the node's two bodies.
    pub(crate) fn instructions<'a>(&self, node: &Node, body: &'a Body) -> &'a Function {
        body.thawed.get_or_init(|| Box::new(self.copy_of(node, body)))
    }

    pub(crate) fn copy_of(&self, node: &Node, body: &Body) -> Function {
        let make = || {
            if std::ptr::eq(body, &node.built) { reach::build(self, node.sym).0 } else { inline::optimize(self, node) }
        };
        body.frozen.get_or_init(|| make().freeze()).thaw()
    }

    pub(crate) fn optimized<'a>(&self, node: &'a Node) -> &'a Function {
        self.instructions(node, node.latest())
    }
}
