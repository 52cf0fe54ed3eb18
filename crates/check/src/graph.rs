//! Strongly connected components, for finding cycles.

/// Gives each node of a graph the number of its component. A component's successors have lower numbers.
pub(crate) fn components(successors: &[Vec<usize>]) -> Vec<usize> {
    const UNSET: usize = usize::MAX;
    let mut component = vec![UNSET; successors.len()];
    let mut low = vec![UNSET; successors.len()];
    let mut open = Vec::new();
    let mut count = 0;
    for root in 0..successors.len() {
        // Each entry is a node, its place in `open`, and its next edge.
        let mut path = Vec::new();
        let mut entering = (low[root] == UNSET).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                low[node] = open.len();
                path.push((node, open.len(), 0));
                open.push(node);
            }
            let Some((node, place, edge)) = path.last_mut() else { break };
            match successors[*node].get(*edge) {
                Some(&next) if low[next] == UNSET => entering = Some(next),
                Some(&next) => {
                    if component[next] == UNSET {
                        low[*node] = low[*node].min(low[next]);
                    }
                    *edge += 1;
                }
                None => {
                    if low[*node] == *place {
                        open.drain(*place..).for_each(|member| component[member] = count);
                        count += 1;
                    }
                    path.pop();
                }
            }
        }
    }
    component
}
