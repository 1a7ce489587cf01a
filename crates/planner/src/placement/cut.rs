//! A minimum cut between a source and a sink.

use std::collections::HashMap;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::dinics;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use petgraph::visit::EdgeRef;

pub const SOURCE: usize = 0;
pub const SINK: usize = 1;

/// Its start, its end and its capacity.
pub type Edge = (usize, usize, u128);

/// For each of so many vertices, whether every minimum cut leaves it on the sink's side.
///
/// Each path of a flow takes time in proportion to its whole network, so the parts that meet only at
/// the source and the sink are cut apart.
pub fn sink_side(vertices: usize, edges: &[Edge]) -> Vec<bool> {
    let mut parts = UnionFind::<usize>::new(vertices);
    for &(from, to, _) in edges.iter().filter(|&&(from, to, _)| from.min(to) > SINK) {
        parts.union(from, to);
    }
    let mut by_part = HashMap::<usize, Vec<Edge>>::new();
    for &edge in edges {
        by_part.entry(parts.find_mut(edge.0.max(edge.1))).or_default().push(edge);
    }
    let mut sides = vec![false; vertices];
    by_part.values().flat_map(|edges| reaching_sink(edges)).for_each(|vertex| sides[vertex] = true);
    sides
}

/// The vertices from which more could flow to the sink, once the flow is greatest.
fn reaching_sink(edges: &[Edge]) -> Vec<usize> {
    let (mut network, mut indices) = (DiGraph::<usize, u128, usize>::default(), HashMap::new());
    let mut index = |network: &mut DiGraph<_, _, _>, vertex: usize| -> NodeIndex<usize> {
        *indices.entry(vertex).or_insert_with(|| network.add_node(vertex))
    };
    let [source, sink] = [SOURCE, SINK].map(|vertex| index(&mut network, vertex));
    for &(from, to, capacity) in edges {
        let [from, to] = [from, to].map(|vertex| index(&mut network, vertex));
        network.add_edge(from, to, capacity);
    }
    let (_, flows) = dinics(&network, source, sink);
    let (mut reached, mut unseen) = (vec![false; network.node_count()], vec![sink]);
    while let Some(node) = unseen.pop() {
        if !std::mem::replace(&mut reached[node.index()], true) {
            let with_room = network
                .edges_directed(node, Incoming)
                .filter(|edge| flows[edge.id().index()] < *edge.weight());
            unseen.extend(with_room.map(|edge| edge.source()));
            let with_flow =
                network.edges_directed(node, Outgoing).filter(|edge| flows[edge.id().index()] > 0);
            unseen.extend(with_flow.map(|edge| edge.target()));
        }
    }
    network.node_indices().filter(|node| reached[node.index()]).map(|node| network[node]).collect()
}

#[cfg(test)]
mod tests {
    use symmetric::Prg;

    use super::*;

    #[test]
    fn the_sinks_side_is_what_all_cheapest_cuts_share() {
        const VERTICES: usize = 9;
        let mut prg = Prg::from_seed(1);
        for _ in 0..200 {
            let mut below = |bound: usize| prg.random::<u32>() as usize % bound;
            let edges = (0..12).map(|_| (below(VERTICES), below(VERTICES), 1 + below(4) as u128));
            let edges = Vec::from_iter(edges.filter(|&(from, to, _)| from != to));
            let capacity = |side: &u32| -> u128 {
                let crosses = |&&(from, to, _): &&Edge| side >> from & 1 < side >> to & 1;
                edges.iter().filter(crosses).map(|edge| edge.2).sum()
            };
            let sides = || (0..1 << VERTICES).filter(|side| side & 3 == 1 << SINK);
            let least = sides().map(|side| capacity(&side)).min();
            let shared =
                sides().filter(|side| Some(capacity(side)) == least).fold(!0, |a, b| a & b);
            let found = sink_side(VERTICES, &edges);
            assert!((2..VERTICES).all(|at| found[at] == (shared >> at & 1 == 1)), "{edges:?}");
        }
    }
}
