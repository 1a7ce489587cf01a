//! How much Boolean material a job consumes, and what making it costs.

use std::collections::BTreeMap;

use ot::correlated::Correlator;
use ot::silent::FEWEST;
use spdz::Security;
use spdz::cost::Cost;

use super::Shape;
use super::authenticate::padded;
use super::buckets::{Batch, MOST_BITS};
use super::leaky::packed_bytes;
use super::stock::RANDOM_BATCH;
use super::zero_test::{test_triples, tested_bits};

/// For each peer, on the machine that `benchmarks/README.md` describes.
const SET_UP_SECONDS: f64 = 0.03;
const SET_UP_BYTES: usize = 11_000;
const SECONDS_A_RANDOM_BIT: f64 = 48e-9;
/// For each bit of a batch's rows. Shapes differ by up to a fifth.
const SECONDS_A_LEAKY_BIT: f64 = 66e-9;
/// What silent OT adds to either.
const SECONDS_A_SILENT_BIT: f64 = 40e-9;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    pub random: usize,
    pub triples: BTreeMap<Shape, usize>,
}

impl Demand {
    pub fn add_triples(&mut self, shape: Shape, count: usize) {
        if count > 0 {
            *self.triples.entry(shape).or_default() += count;
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.random += other.random;
        other.triples.iter().for_each(|(&shape, &count)| self.add_triples(shape, count));
    }

    pub fn covers(&self, other: &Self) -> bool {
        let held = |shape| self.triples.get(shape).copied().unwrap_or(0);
        self.random >= other.random
            && other.triples.iter().all(|(shape, &count)| held(shape) >= count)
    }

    /// The secret bits in all of it.
    pub fn bits(&self) -> usize {
        self.random + self.triples.iter().map(|(shape, count)| shape.bits() * count).sum::<usize>()
    }

    /// With the triples that testing its batches takes.
    pub(super) fn with_tests(mut self, security: Security, peers: usize) -> Self {
        let batches = self.batches(security, peers).count();
        self.add_triples(Shape::AND, test_triples(security) * (batches + 2));
        self
    }

    fn batches(&self, security: Security, peers: usize) -> impl Iterator<Item = (Shape, Batch)> {
        self.triples.iter().flat_map(move |(&shape, &count)| {
            let next = move |wanted| Batch::for_triples(security, peers, shape, wanted);
            // While more are wanted than any batch holds, all batches are alike.
            let (mut wanted, full) = (count, (count >= MOST_BITS).then(|| next(MOST_BITS)));
            std::iter::from_fn(move || {
                let batch = full
                    .filter(|_| wanted >= MOST_BITS)
                    .or_else(|| (wanted > 0).then(|| next(wanted)))?;
                wanted = wanted.saturating_sub(batch.len);
                Some((shape, batch))
            })
        })
    }

    /// About the most bytes that batches take, if so many more threads make AND triples. The factor
    /// is fitted to real runs.
    pub fn memory(&self, security: Security, parties: usize, helpers: usize) -> usize {
        let peers = parties - 1;
        let first = |(&shape, &count): (&Shape, &usize)| {
            let Batch { rows, len } = Batch::for_triples(security, peers, shape, count);
            (rows + 1) * len * shape.bits()
        };
        let bits = self.triples.iter().map(first).max().unwrap_or(0)
            + self.random.min(RANDOM_BATCH / peers);
        // A bit has a MAC and a key for each peer.
        (1 + helpers) * bits * 32 * peers * 3 / 4
    }

    /// Of making it all under a fresh key.
    pub fn cost(&self, security: Security, parties: usize, is_link_slow: bool) -> Cost {
        self.cost_with(&[], security, parties, is_link_slow)
    }

    /// The same, with lists of so many bits that each party commits to.
    pub(crate) fn cost_with(
        &self,
        commitments: &[usize],
        security: Security,
        parties: usize,
        is_link_slow: bool,
    ) -> Cost {
        let peers = parties - 1;
        let (mut bytes, mut rounds, mut silent) = (SET_UP_BYTES, 8, 0);
        let random = self.random + commitments.iter().sum::<usize>();
        let mut seconds = SET_UP_SECONDS + random as f64 * SECONDS_A_RANDOM_BIT;
        let mut authenticate = |count: usize| {
            let (bytes, more_rounds) = Correlator::cost(padded(count) / 128, is_link_slow);
            silent += if is_link_slow && count >= FEWEST { count } else { 0 };
            rounds += more_rounds + if peers > 1 { 4 } else { 0 };
            bytes
        };
        bytes += commitments.iter().map(|&count| authenticate(count)).sum::<usize>();
        let most = RANDOM_BATCH / peers;
        for first in (0..self.random).step_by(most) {
            bytes += authenticate(most.min(self.random - first));
        }
        let mut batches = 0;
        for (shape, Batch { rows, len }) in
            self.clone().with_tests(security, peers).batches(security, peers)
        {
            let leaky = rows * len;
            bytes += authenticate(leaky * shape.bits()) + authenticate(tested_bits(security));
            bytes += leaky * shape.left * packed_bytes(shape)
                + leaky * (shape.left + 1) * shape.right / 8;
            seconds += (leaky * shape.bits()) as f64 * SECONDS_A_LEAKY_BIT;
            batches += 1;
        }
        Cost {
            bytes: vec![bytes as u64; parties],
            rounds: rounds + 14 * batches,
            seconds: peers as f64 * (seconds + silent as f64 * SECONDS_A_SILENT_BIT),
        }
    }
}
