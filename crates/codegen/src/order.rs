//! Makes the graph of machine blocks: splits the edges that may need code, and orders the blocks so that each loop is
//! in one piece and the likeliest successor comes next.

use base::HashMap;
use ir::{Cfg, EntityRef, ExitKind, Function, Loop, Loops, SecondaryMap};
use regalloc2::Block;
use smallvec::SmallVec;

use crate::mir::BlockData;

/// What a machine block stands for.
pub(crate) enum Source {
    /// With, for a table, the number of the successor that each edge leads to.
    Block(ir::Block, Box<[u32]>),
    /// One of the edges that leave a block.
    Edge(ir::Block, usize),
}

struct Node {
    source: Source,
    succs: SmallVec<[usize; 2]>,
    /// How many edges other than back edges come from nodes that are not yet placed.
    waiting: u32,
    /// Its edge goes back in the order.
    goes_back: bool,
    within: Option<Loop>,
    is_header: bool,
    frequency: f32,
    cold: bool,
}

pub(crate) fn machine_blocks(func: &Function, cfg: &Cfg, loops: &Loops) -> (Vec<BlockData>, Vec<Source>) {
    let mut nodes = split_edges(func, cfg, loops);
    let (order, loop_ends) = place(&mut nodes, loops);
    let mut places = vec![0; nodes.len()];
    order.iter().enumerate().for_each(|(place, &node)| places[node] = place);

    let mut blocks: Vec<BlockData> = nodes.iter().map(|_| BlockData::default()).collect();
    for (place, node) in order.iter().map(|&node| &nodes[node]).enumerate() {
        node.succs.iter().for_each(|&succ| blocks[places[succ]].preds.push(Block::new(place)));
        let block = &mut blocks[place];
        block.succs = node.succs.iter().map(|&succ| Block::new(places[succ])).collect();
        (block.frequency, block.cold) = (node.frequency, node.cold);
        block.header = node.within.map(|within| places[node_of(cfg, loops.header(within))]);
        block.loop_end = node.within.filter(|_| node.is_header).map(|within| loop_ends[within]);
    }
    let mut sources: Vec<_> = places.into_iter().zip(nodes.into_iter().map(|node| node.source)).collect();
    sources.sort_unstable_by_key(|source| source.0);
    (blocks, sources.into_iter().map(|source| source.1).collect())
}

fn node_of(cfg: &Cfg, block: ir::Block) -> usize {
    cfg.rank(block) as usize - 1
}

fn split_edges(func: &Function, cfg: &Cfg, loops: &Loops) -> Vec<Node> {
    let (frequencies, cold) = (loops.frequencies(func, cfg), Loops::cold_blocks(func, cfg));
    let node = |source, within, frequency, cold| Node {
        source,
        succs: SmallVec::new(),
        waiting: 0,
        goes_back: false,
        within,
        is_header: false,
        frequency,
        cold,
    };
    let mut nodes = Vec::with_capacity(cfg.order.len() * 2);
    nodes.extend(cfg.order.iter().map(|&block| Node {
        is_header: loops.is_header(block),
        ..node(Source::Block(block, Box::default()), loops.innermost(block), frequencies[block], cold[block])
    }));
    for (from, &block) in cfg.order.iter().enumerate() {
        let exit = &func[block].exit;
        let mut known = HashMap::default();
        let mut table = Vec::new();
        for (index, edge) in exit.edges.iter().enumerate() {
            if exit.kind == ExitKind::Table {
                let next = nodes[from].succs.len() as u32;
                table.push(*known.entry((edge.to, &edge.args)).or_insert(next));
                if table.last() != Some(&next) {
                    continue;
                }
            }
            let (mut last, to) = (from, node_of(cfg, edge.to));
            if exit.kind != ExitKind::Jump && (cfg.preds(edge.to).len() > 1 || !edge.args.is_empty()) {
                let within = loops.enclosing(edge.to).find(|&outer| loops.contains(outer, block));
                last = nodes.len();
                let is_cold = cold[block] || cold[edge.to];
                nodes.push(Node {
                    waiting: 1,
                    ..node(Source::Edge(block, index), within, frequencies[edge.to], is_cold)
                });
                nodes[from].succs.push(last);
            }
            nodes[last].succs.push(to);
            if to <= from { nodes[last].goes_back = true } else { nodes[to].waiting += 1 }
        }
        nodes[from].source = Source::Block(block, table.into());
        share_frequency(&mut nodes, from, cfg.order.len());
    }
    nodes
}

/// Divides what a node's own successors leave of its frequency among its edge nodes, which are numbered from
/// `first_edge` and start with the frequency of their targets as a limit.
fn share_frequency(nodes: &mut [Node], from: usize, first_edge: usize) {
    let (mut edges, blocks): (SmallVec<[usize; 2]>, SmallVec<[usize; 2]>) =
        nodes[from].succs.iter().copied().partition(|&succ| succ >= first_edge);
    let total = nodes[from].frequency;
    let mut left = total - blocks.iter().map(|&succ| nodes[succ].frequency).sum::<f32>();
    edges.sort_by(|&a, &b| nodes[a].frequency.total_cmp(&nodes[b].frequency));
    for (done, &edge) in edges.iter().enumerate() {
        let share = (left / (edges.len() - done) as f32).max(total / 1000.0).min(nodes[edge].frequency);
        nodes[edge].frequency = share;
        left -= share;
    }
}

/// Gives the order of the nodes, and the place after each loop.
fn place(nodes: &mut [Node], loops: &Loops) -> (Vec<usize>, SecondaryMap<Loop, usize>) {
    // Each loop, and the function itself, has a stack of the nodes that may come next.
    let stack_of = |within: Option<Loop>| within.map_or(0, |within| within.index() + 1);
    let mut ready = vec![Vec::new(); loops.iter().count() + 1];
    ready[0].push(0);
    let (mut order, mut ends) = (Vec::with_capacity(nodes.len()), SecondaryMap::new());
    let mut current = None;
    loop {
        let Some(next) = ready[stack_of(current)].pop() else {
            let Some(done) = current else { return (order, ends) };
            ends[done] = order.len();
            current = loops.parent(done);
            continue;
        };
        order.push(next);
        current = nodes[next].within;
        if nodes[next].goes_back {
            continue;
        }
        // An edge node is usually empty, so falling into it gains nothing.
        let rank =
            |succ: usize| nodes[succ].frequency * if let Source::Edge(..) = nodes[succ].source { 0.9 } else { 1.0 };
        let mut succs = nodes[next].succs.clone();
        succs.sort_by(|&a, &b| rank(b).total_cmp(&rank(a)));
        for succ in succs.into_iter().rev() {
            let node = &mut nodes[succ];
            node.waiting -= 1;
            if node.waiting == 0 {
                let owner = if node.is_header { node.within.and_then(|own| loops.parent(own)) } else { node.within };
                ready[stack_of(owner)].push(succ);
            }
        }
    }
}
