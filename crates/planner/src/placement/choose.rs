//! Which nodes go to the Boolean domain: the cheapest choice, found as a minimum cut.
//!
//! A node costs one price in the field and another in bits, and a value costs a conversion if any of
//! its users is on the other side. The prices are fixed, so that all parties choose alike; the
//! estimate then compares whole placements on the real machines and network.

use ir::{Op, Operator};

use super::cut::{SINK, SOURCE, sink_side};
use super::graph::{Factor, Graph, needs_bits};
use super::{Nonlinear, Strategy};
use crate::rough::A_COMPARED_BIT;

/// In microseconds, for each element but the last.
struct Prices {
    triple: f64,
    field_input: f64,
    padding: f64,
    private_dabit: f64,
    and_gate: f64,
    bit_input: f64,
    round: f64,
}

/// Computing time with LowGear.
const NEAR: Prices = Prices {
    triple: 7.0,
    field_input: 1.5,
    padding: 12.0,
    private_dabit: 1.7,
    and_gate: 0.5,
    bit_input: 0.1,
    round: 100.0,
};
/// Sending time at 50 Mbit/s and 100 ms, with garbled gates.
const FAR: Prices = Prices {
    triple: 62.0,
    field_input: 8.0,
    padding: 70.0,
    private_dabit: 12.0,
    and_gate: 31.0,
    bit_input: 4.0,
    round: 50e3,
};

/// An array of bits takes 32 bytes a bit and peer, so a larger one stays in the field if it can.
const MOST_BITS: usize = 1 << 23;
const NEVER: f64 = f64::INFINITY;
/// A capacity that no cut takes. All others together stay below it.
const UNCUT: u128 = 1 << 96;

pub struct Choice {
    /// Whether each node's result is in bits.
    pub in_bits: Vec<bool>,
    /// For a truncation or sort whose result is in the field: whether it compares in bits.
    pub compares_in_bits: Vec<bool>,
}

/// Whether every secret that is needed can be computed in bits, and is read only there.
pub fn fits_in_bits(graph: &Graph) -> bool {
    let pricing = Pricing { graph, strategy: Strategy::ALL[1], prices: &NEAR };
    let fits = |number: usize| {
        let node = &graph.nodes[number];
        match node.op {
            _ if node.public => graph.operands(number).iter().all(|&a| graph.nodes[a].public),
            Op::Sum { a, .. } => node.bit_width.is_some() && !graph.nodes[a].public,
            _ => graph.has_circuit(number) && pricing.in_bits(number) < NEVER,
        }
    };
    (0..graph.nodes.len()).filter(|&number| graph.users[number].is_some()).all(fits)
}

pub fn choose(graph: &Graph, strategy: Strategy) -> Choice {
    let count = graph.nodes.len();
    if strategy.only_bits {
        let in_bits = graph.nodes.iter().map(|node| !node.public).collect();
        return Choice { in_bits, compares_in_bits: vec![false; count] };
    }
    let pricing = Pricing {
        graph,
        strategy,
        prices: if strategy.domain == Nonlinear::Garbled { &FAR } else { &NEAR },
    };
    if strategy.domain == Nonlinear::Field && !graph.nodes.iter().any(|node| needs_bits(&node.op)) {
        return Choice { in_bits: vec![false; count], compares_in_bits: vec![false; count] };
    }

    // What stays on the source's side is in the field.
    let (field, bits, mut vertices, mut edges) = (SOURCE, SINK, SINK + 1, Vec::new());
    let mut new_vertex = || {
        vertices += 1;
        vertices - 1
    };
    let place = |number: usize| if graph.has_circuit(number) { new_vertex() } else { field };
    let places: Vec<usize> = (0..count).map(place).collect();
    let mut join = |from, to, price: f64| {
        if from != to && to != field && price > 0.0 {
            edges.push((from, to, ((price * 1e3) as u128).min(UNCUT)));
        }
    };
    for (number, users) in
        graph.users.iter().enumerate().filter(|(number, _)| !graph.nodes[*number].public)
    {
        let (Some(users), place) = (users, places[number]) else { continue };
        if place != field {
            let (in_field, in_bits) = (pricing.in_field(number), pricing.in_bits(number));
            join(field, place, in_bits - in_field.min(in_bits));
            join(place, bits, in_field - in_field.min(in_bits));
            let back = new_vertex();
            users.iter().for_each(|&user| join(places[user], back, NEVER));
            join(back, place, pricing.to_field(number, graph.width(number)));
        }
        let readers = Vec::from_iter(users.iter().copied().filter(|&user| places[user] != field));
        if let Some(width) = readers.iter().map(|&user| graph.bits_read(user, number)).max() {
            let across = new_vertex();
            join(place, across, pricing.to_bits(number, width));
            readers.into_iter().for_each(|user| join(across, places[user], NEVER));
        }
    }

    let in_bits = sink_side(vertices, &edges);
    Choice {
        in_bits: places.iter().map(|&place| in_bits[place]).collect(),
        compares_in_bits: (0..count).map(|number| pricing.compares_in_bits(number)).collect(),
    }
}

struct Pricing<'a> {
    graph: &'a Graph,
    strategy: Strategy,
    prices: &'a Prices,
}

impl Pricing<'_> {
    fn in_field(&self, number: usize) -> f64 {
        let (graph, prices) = (self.graph, self.prices);
        let width = graph.width(number) as f64;
        let insists_on_bits = self.strategy.forced && self.strategy.domain != Nonlinear::Field;
        match graph.nodes[number].op {
            ref op if needs_bits(op) => NEVER,
            Op::LessThanZero { bits, .. } | Op::IsZero { bits, .. } | Op::Bitwise { bits, .. }
                if insists_on_bits || graph.wrap_from.is_some_and(|least| bits >= least) =>
            {
                NEVER
            }
            Op::LessThanZero { bits, .. } | Op::IsZero { bits, .. } => {
                self.comparison(number, bits)
            }
            Op::ShiftRight { by, .. } if self.compares_in_bits(number) => {
                self.truncation(number, by)
            }
            Op::ShiftRight { by, .. } => self.comparison(number, by),
            Op::Bitwise { .. } => {
                self.total(number, 5.0 * width * prices.triple + 2.0 * prices.padding, 5.0 + width)
            }
            Op::Input { enforce, .. } => self.total(
                number,
                prices.field_input * if enforce { 1.0 + width / 6.0 } else { 1.0 },
                0.0,
            ),
            Op::Mul { a, b } if graph.nodes[a].public || graph.nodes[b].public => 0.0,
            Op::Mul { .. } => self.total(number, prices.triple, 1.0),
            Op::Add { .. } if graph.selects.contains_key(&number) => {
                self.total(number, prices.triple, 1.0)
            }
            _ => 0.0,
        }
    }

    fn in_bits(&self, number: usize) -> f64 {
        let (graph, node) = (self.graph, &self.graph.nodes[number]);
        let width = graph.width(number);
        let is_large = node.len.saturating_mul(width * (graph.parties - 1)) > MOST_BITS;
        match node.op {
            ref op if needs_bits(op) => 0.0,
            Op::LessThanZero { .. } | Op::IsZero { .. }
                if self.strategy.domain == Nonlinear::Field =>
            {
                NEVER
            }
            Op::LessThanZero { .. } | Op::Bitwise { operator: Operator::Xor, .. } => 0.0,
            Op::IsZero { a, .. } => self.gates(number, graph.width(a), 5),
            Op::Bitwise { .. } => self.gates(number, width, 1),
            _ if is_large => NEVER,
            Op::Input { enforce, .. } => {
                let checks = if enforce { self.gates(number, width, 5) } else { 0.0 };
                self.total(number, width as f64 * self.prices.bit_input, 0.0) + checks
            }
            Op::Add { .. } if graph.selects.contains_key(&number) => self.gates(number, width, 1),
            Op::Add { .. } | Op::Sub { .. } => {
                self.gates(number, width, self.adder_depth(number, width))
            }
            Op::Mul { a, b }
                if matches!(graph.as_scaling(a, b), Some((_, Factor::PowerOfTwo(_)))) =>
            {
                0.0
            }
            Op::Mul { .. } => self.gates(number, width, 1),
            _ => 0.0,
        }
    }

    fn compares_in_bits(&self, number: usize) -> bool {
        let Strategy { domain, forced, .. } = self.strategy;
        match self.graph.nodes[number].op {
            _ if domain == Nonlinear::Field || self.graph.nodes[number].len == 0 => false,
            Op::ShiftRight { by, .. } => {
                forced || self.truncation(number, by) < self.comparison(number, by)
            }
            Op::Sort { .. } => true,
            _ => false,
        }
    }

    fn comparison(&self, number: usize, bits: usize) -> f64 {
        let each = A_COMPARED_BIT * bits as f64 * self.prices.triple + self.prices.padding;
        self.total(number, each, f64::from(4 + bits.max(1).ilog2()))
    }

    /// Only the carry out of the low bits comes back.
    fn truncation(&self, number: usize, by: usize) -> f64 {
        self.unmasking(number, by) + self.to_field(number, self.graph.parties.ilog2() as usize + 1)
    }

    fn to_bits(&self, number: usize, width: usize) -> f64 {
        match self.graph.nodes[number].bit_width {
            Some(bit_width) if bit_width.bits <= self.graph.widest_masked => {
                self.unmasking(number, width)
            }
            _ => NEVER,
        }
    }

    fn unmasking(&self, number: usize, width: usize) -> f64 {
        let opening =
            self.total(number, self.prices.padding + width as f64 * self.prices.private_dabit, 6.0);
        opening + self.gates(number, self.graph.parties * width, self.adder_depth(number, width))
    }

    fn to_field(&self, number: usize, width: usize) -> f64 {
        let dabit =
            self.prices.private_dabit + (self.graph.parties - 1) as f64 * self.prices.triple;
        self.total(number, width as f64 * dabit, 1.0)
    }

    fn gates(&self, number: usize, count: usize, depth: usize) -> f64 {
        let rounds = if self.strategy.domain == Nonlinear::Garbled { 0 } else { depth };
        self.total(number, count as f64 * self.prices.and_gate, rounds as f64)
    }

    fn adder_depth(&self, number: usize, width: usize) -> usize {
        if super::words::is_few(self.graph.nodes[number].len) {
            width.ilog2() as usize + 2
        } else {
            width
        }
    }

    fn total(&self, number: usize, each: f64, rounds: f64) -> f64 {
        self.graph.nodes[number].len as f64 * each + rounds * self.prices.round
    }
}
