//! Rejects generic code whose instances would need ever larger instances.

use base::{HashMap, Pos};
use types::{Type, TypeParam};

use super::for_each_param;
use crate::checker::Checker;
use crate::graph;

/// Which of the package's type parameters appear in the arguments for which others.
#[derive(Default)]
pub(crate) struct ParamFlow {
    nodes: HashMap<TypeParam, usize>,
    successors: Vec<Vec<usize>>,
    /// The edges whose argument is more than the bare parameter.
    growing: Vec<Growth>,
}

struct Growth {
    from: usize,
    to: usize,
    param: TypeParam,
    arg: Type,
    pos: Pos,
}

impl ParamFlow {
    pub(crate) fn add(&mut self, param: TypeParam) {
        self.nodes.insert(param, self.successors.len());
        self.successors.push(Vec::new());
    }

    /// Treats a receiver's type parameter as the one that its type declares.
    pub(crate) fn identify(&mut self, param: TypeParam, original: TypeParam) {
        if let Some(&node) = self.nodes.get(&original) {
            self.nodes.insert(param, node);
        }
    }

    pub(super) fn record(&mut self, param: TypeParam, arg: Type, pos: Pos) {
        // Another package cannot lead back to this one.
        let Some(&to) = self.nodes.get(&param) else { return };
        for_each_param(arg, &mut |source| {
            if let Some(&from) = self.nodes.get(&source) {
                self.successors[from].push(to);
                if source.ty() != arg {
                    self.growing.push(Growth { from, to, param, arg, pos });
                }
            }
        });
    }
}

impl Checker<'_> {
    pub(crate) fn check_instantiation_cycles(&mut self) {
        let component = graph::components(&self.param_flow.successors);
        let cyclic = self.param_flow.growing.iter().find(|edge| component[edge.from] == component[edge.to]);
        if let Some(&Growth { param, arg, pos, .. }) = cyclic.filter(|_| !self.has_errors()) {
            report!(
                self,
                pos,
                "instantiation cycle: {} is instantiated as {}, without end",
                param.name(),
                self.show(arg)
            );
        }
    }
}
