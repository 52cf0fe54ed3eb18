//! A function after one of the steps that change it. When the step's result comes from the cache, only its outline is
//! known, and the instructions are made again if another step has a use for them.

use std::sync::OnceLock;

use base::{HashSet, Stamp};
use ir::{Function, Sym, SymKind};
use serde::{Deserialize, Serialize};

use crate::{Node, Program, inline, reach};

/// What the whole-program steps know of a function without looking at its instructions.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outline {
    /// What it refers to, each once.
    pub symbols: Vec<Sym>,
    pub traits: inline::Traits,
}

impl Outline {
    pub(crate) fn new(program: &Program<'_>, func: &Function) -> Self {
        let (mut symbols, mut seen) = (Vec::new(), HashSet::default());
        func.for_each_symbol(|sym| symbols.extend(seen.insert(sym).then_some(sym)));
        Self { symbols, traits: inline::Traits::new(program, func) }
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
    pub func: OnceLock<Function>,
}

impl Program<'_> {
    /// The instructions of one of the node's two bodies.
    pub(crate) fn instructions<'a>(&self, node: &Node, body: &'a Body) -> &'a Function {
        body.func.get_or_init(|| match std::ptr::eq(body, &node.built) {
            true => reach::build(self, node.sym).0,
            false => inline::optimize(self, node).0,
        })
    }

    pub(crate) fn optimized<'a>(&self, node: &'a Node) -> &'a Function {
        self.instructions(node, node.latest())
    }
}
