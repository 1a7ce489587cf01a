//! A minimum cut between a source and a sink.

use std::collections::VecDeque;

pub const SOURCE: usize = 0;
pub const SINK: usize = 1;

/// Its start, its end and its capacity.
pub type Edge = (usize, usize, u128);

/// For each of so many vertices, whether every minimum cut leaves it on the sink's side.
///
/// Those are the vertices from which more could flow to the sink, once the flow is greatest. The
/// flow is Dinitz's. Unlike petgraph's, it never looks at a dead end twice in a phase, which
/// would take quadratic time on a long program.
pub fn sink_side(vertices: usize, edges: &[Edge]) -> Vec<bool> {
    let mut network = Network::new(vertices, edges);
    loop {
        let distances = network.distances_to_sink();
        if distances[SOURCE].is_none() {
            return distances.iter().map(Option::is_some).collect();
        }
        network.fill_shortest_paths(&distances);
    }
}

/// Each edge is two arcs, whose numbers differ in the lowest bit: forwards, and back.
struct Network {
    leaving: Vec<Vec<usize>>,
    heads: Vec<usize>,
    room: Vec<u128>,
}

impl Network {
    fn new(vertices: usize, edges: &[Edge]) -> Self {
        let heads = Vec::from_iter(edges.iter().flat_map(|&(from, to, _)| [to, from]));
        let room = edges.iter().flat_map(|&(_, _, capacity)| [capacity, 0]).collect();
        let mut leaving = vec![Vec::new(); vertices];
        (0..heads.len()).for_each(|arc| leaving[heads[arc ^ 1]].push(arc));
        Self { leaving, heads, room }
    }

    /// Along arcs that have room.
    fn distances_to_sink(&self) -> Vec<Option<usize>> {
        let (mut distances, mut queue) = (vec![None; self.leaving.len()], VecDeque::from([SINK]));
        distances[SINK] = Some(0);
        while let Some(vertex) = queue.pop_front() {
            for &arc in &self.leaving[vertex] {
                if self.room[arc ^ 1] > 0 && distances[self.heads[arc]].is_none() {
                    distances[self.heads[arc]] = distances[vertex].map(|distance| distance + 1);
                    queue.push_back(self.heads[arc]);
                }
            }
        }
        distances
    }

    fn fill_shortest_paths(&mut self, distances: &[Option<usize>]) {
        let (mut tried, mut path) = (vec![0; distances.len()], Vec::<usize>::new());
        loop {
            let vertex = path.last().map_or(SOURCE, |&arc| self.heads[arc]);
            if vertex == SINK {
                let flow = path.iter().map(|&arc| self.room[arc]).min().expect("it has an arc");
                for arc in path.drain(..) {
                    self.room[arc] -= flow;
                    self.room[arc ^ 1] += flow;
                }
            } else if let Some(&arc) = self.leaving[vertex].get(tried[vertex]) {
                let is_nearer = distances[self.heads[arc]].map(|it| it + 1) == distances[vertex];
                if is_nearer && self.room[arc] > 0 {
                    path.push(arc);
                } else {
                    tried[vertex] += 1;
                }
            } else if let Some(dead_end) = path.pop() {
                tried[self.heads[dead_end ^ 1]] += 1;
            } else {
                return;
            }
        }
    }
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
