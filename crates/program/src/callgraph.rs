//! Orders functions so that callees come before their callers.

use base::HashMap;

use crate::Program;

/// Functions that can all reach each other, as indices of nodes.
pub(crate) type Component = Vec<usize>;

/// Groups the nodes from `first` on into waves. A component refers only to itself and to earlier waves.
pub(crate) fn waves(program: &Program<'_>, first: usize) -> Vec<Vec<Component>> {
    let edges = edges(program, first..program.nodes.len(), |callee| callee.checked_sub(first));
    let mut wave_of = vec![0; edges.len()];
    let mut waves = Vec::<Vec<Component>>::new();
    for component in components(&edges) {
        // Its own members still have 0, and the others their wave plus one.
        let wave =
            component.iter().flat_map(|&member| &edges[member]).map(|&callee| wave_of[callee]).max().unwrap_or(0);
        component.iter().for_each(|&member| wave_of[member] = wave + 1);
        waves.resize_with(waves.len().max(wave + 1), Vec::new);
        waves[wave].push(component.into_iter().map(|member| first + member).collect());
    }
    waves
}

/// Puts a component in an order that the rest of the program has no say in, and that has callees mostly first.
pub(crate) fn in_own_order(program: &Program<'_>, mut members: Component) -> Component {
    if members.len() == 1 {
        return members;
    }
    members.sort_by_cached_key(|&member| (program.nodes[member].sym.name(), program.nodes[member].sym.abi()));
    let places: HashMap<_, _> = members.iter().copied().zip(0..).collect();
    let edges = edges(program, members.iter().copied(), |callee| places.get(&callee).copied());
    components(&edges).concat().into_iter().map(|place| members[place]).collect()
}

/// For each of the nodes, the numbers of those of its callees that have one.
fn edges(
    program: &Program<'_>,
    nodes: impl Iterator<Item = usize>,
    number: impl Fn(usize) -> Option<usize>,
) -> Vec<Vec<usize>> {
    let callees = |node: usize| program.nodes[node].latest().outline.callees();
    nodes.map(|node| callees(node).filter_map(|sym| number(*program.by_sym.get(&sym)?)).collect()).collect()
}

/// The strongly connected components, each after those it leads to, by Tarjan's method. Within one, a node comes after
/// those that the search reached from it.
pub(crate) fn components(edges: &[Vec<usize>]) -> Vec<Component> {
    const UNSEEN: usize = 0;
    const DONE: usize = usize::MAX;
    let mut low = vec![UNSEEN; edges.len()];
    let (mut found, mut finished, mut path, mut clock) = (Vec::new(), Vec::new(), Vec::new(), UNSEEN);
    for root in 0..edges.len() {
        let mut entering = (low[root] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                clock += 1;
                low[node] = clock;
                path.push((node, clock, 0, finished.len()));
            }
            let Some((node, entered, next, start)) = path.last_mut() else { break };
            match edges[*node].get(*next) {
                Some(&callee) if low[callee] == UNSEEN => entering = Some(callee),
                Some(&callee) => (low[*node], *next) = (low[*node].min(low[callee]), *next + 1),
                None => {
                    finished.push(*node);
                    if low[*node] == *entered {
                        let component = finished.split_off(*start);
                        component.iter().for_each(|&member| low[member] = DONE);
                        found.push(component);
                    }
                    path.pop();
                }
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn callees_come_first_and_cycles_stay_together() {
        let edges = [vec![1, 4], vec![2], vec![1, 3], vec![], vec![4, 3]];
        assert_eq!(super::components(&edges), [vec![3], vec![2, 1], vec![4], vec![0]]);
    }
}
