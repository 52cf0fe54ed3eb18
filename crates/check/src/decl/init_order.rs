//! Orders the initialization of package-level variables, and reports cycles among them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use base::{HashMap, HashSet};

use crate::checker::{Checker, Source, invalid};
use crate::{EntityId, Initializer, graph};

impl<'a> Checker<'a> {
    /// Takes, again and again, the earliest variable that mentions no uninitialized one, even through functions.
    pub(crate) fn init_order(&mut self) -> Vec<Initializer<'a>> {
        let places: HashMap<EntityId, usize> = self.declared.iter().copied().zip(0..).collect();
        let mentions =
            |&id: &EntityId| self.detail(id).mentions.iter().filter_map(|id| places.get(id).copied()).collect();
        let successors: Vec<Vec<usize>> = self.declared.iter().map(mentions).collect();
        let component = graph::components(&successors);

        // Indexed by component. Without cycles, a variable is alone in its own.
        let mut variable = vec![None; component.len()];
        let mut waiting_for = vec![0; component.len()];
        let mut dependents = vec![Vec::new(); component.len()];
        let mut cyclic = HashSet::default();
        for (node, targets) in successors.iter().enumerate() {
            let own = component[node];
            let source = self.detail(self.declared[node]).source;
            if matches!(source, Source::Var { .. }) {
                variable[own] = Some(node);
            }
            if matches!(source, Source::Var { .. } | Source::Const { .. })
                && targets.iter().any(|&target| component[target] == own)
                && cyclic.insert(own)
            {
                self.report_init_cycle(node, &successors);
            }
            for other in targets.iter().map(|&target| component[target]).filter(|&other| other != own) {
                waiting_for[own] += 1;
                dependents[other].push(own);
            }
        }

        // Functions and constants, having no variable, sort first.
        let entry = |component: usize| Reverse((variable[component], component));
        let mut ready: BinaryHeap<_> = (0..component.len()).filter(|&own| waiting_for[own] == 0).map(entry).collect();
        let mut order = Vec::new();
        while let Some(Reverse((node, done))) = ready.pop() {
            order.extend(node.and_then(|node| self.initializer(self.declared[node])));
            for &dependent in &dependents[done] {
                waiting_for[dependent] -= 1;
                if waiting_for[dependent] == 0 {
                    ready.push(entry(dependent));
                }
            }
        }
        order
    }

    fn initializer(&self, id: EntityId) -> Option<Initializer<'a>> {
        let detail = self.detail(id);
        let Source::Var { spec, index } = detail.source else { return None };
        let targets = match spec.values.len() {
            1 => spec.names.iter().filter_map(|&name| self.defined_by(name)).collect(),
            _ => vec![id],
        };
        Some(Initializer { targets, value: spec.values.get(index)?, file: detail.file })
    }

    /// Reports a shortest cycle through `start`.
    fn report_init_cycle(&mut self, start: usize, successors: &[Vec<usize>]) {
        // Without a type, the variable has been part of an error already.
        if self.has_errors() && self.entity(self.declared[start]).ty == invalid() {
            return;
        }
        let mut reached_from = HashMap::default();
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front().filter(|_| !reached_from.contains_key(&start)) {
            for &next in &successors[node] {
                reached_from.entry(next).or_insert_with(|| {
                    queue.push_back(next);
                    node
                });
            }
        }
        let backwards =
            std::iter::successors(Some(start), |node| reached_from.get(node).copied().filter(|&n| n != start));
        let mut cycle: Vec<_> = backwards.map(|node| self.declared[node]).collect();
        cycle[1..].reverse();
        self.report_cycle_from_first(&cycle);
    }
}
