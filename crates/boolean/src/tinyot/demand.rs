//! How much Boolean material a job consumes, and what making it costs.

use std::collections::BTreeMap;

use net::Mesh;
use ot::correlated::Correlator;
use ot::silent::FEWEST;
use spdz::Security;
use spdz::cost::Cost;

use super::Shape;
use super::authenticate::{checking_rounds, padded};
use super::buckets::batch_rounds;
use super::leaky::packed_bytes;
use super::places::Places;
use super::sizing::{MOST_BITS, RANDOM_BATCH, Sizing};
use super::zero_test::test_triples;

/// For each peer, on the machine that `benchmarks/README.md` describes.
const SET_UP_SECONDS: f64 = 0.025;
const SET_UP_BYTES: usize = 14_500;
/// The base OTs and the seed trees.
const SET_UP_ROUNDS: u64 = 2;
/// A batch's coins and checks.
const CHECK_BYTES: usize = 400;
const SECONDS_A_BIT: f64 = 30e-9;
/// What silent OT adds to that.
const SECONDS_A_SILENT_BIT: f64 = 40e-9;
/// For each x of a batch's rows.
const SECONDS_A_PRODUCT: f64 = 35e-9;

/// What matters most on the links between the parties. All must take it to be the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// Computing and memory.
    Near,
    /// Rounds too.
    Far,
    /// Rounds and bytes, so silent OT pays.
    Slow,
}

impl Link {
    pub const ALL: [Self; 3] = [Self::Near, Self::Far, Self::Slow];

    pub fn new(is_slow: bool, is_far: bool) -> Self {
        match (is_slow, is_far) {
            (true, _) => Self::Slow,
            (false, true) => Self::Far,
            (false, false) => Self::Near,
        }
    }

    pub fn of(mesh: &Mesh) -> Self {
        Self::new(mesh.is_link_slow, mesh.is_link_far)
    }
}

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
    pub(super) fn with_tests(mut self, sizing: Sizing) -> Self {
        let batches = self.batches(sizing).count();
        self.add_triples(Shape::AND, test_triples(sizing.security) * (batches + 2));
        self
    }

    /// Where rounds matter, so many of the random bits are authenticated with the first batch.
    pub(super) fn random_with_first_batch(&self, peers: usize, link: Link) -> usize {
        if link == Link::Near { 0 } else { self.random.min(RANDOM_BATCH / peers) }
    }

    /// AND triples come first.
    pub(super) fn batches(&self, sizing: Sizing) -> impl Iterator<Item = Places> {
        self.triples.iter().flat_map(move |(&shape, &count)| {
            let next = move |wanted| sizing.batch(shape, wanted);
            // While more are wanted than any batch holds, all batches are alike.
            let (mut wanted, full) = (count, (count >= MOST_BITS).then(|| next(MOST_BITS)));
            std::iter::from_fn(move || {
                let batch = full
                    .filter(|_| wanted >= MOST_BITS)
                    .or_else(|| (wanted > 0).then(|| next(wanted)))?;
                wanted = wanted.saturating_sub(batch.len);
                Some(Places { shape, batch })
            })
        })
    }

    /// About the most bytes that batches take, with so many helpers.
    pub fn memory(&self, security: Security, parties: usize, link: Link, helpers: usize) -> usize {
        // A bit has a MAC and a key for each peer.
        let (sizing, bit_bytes) =
            (Sizing::new(security, parties - 1, link, self), 32 * (parties - 1));
        let (mut held, mut at_helpers) = (self.random.min(sizing.random_batch()) * bit_bytes, 0);
        for (&shape, &count) in &self.triples {
            let places @ Places { batch, .. } = Places { shape, batch: sizing.batch(shape, count) };
            let making = places.bits() * bit_bytes + 16 * places.product(batch.rows, 0);
            let threads = helpers.min(count.div_ceil(batch.len));
            // A helper merges its batch, and the batch before it is in use.
            let merged = (threads + 1) * shape.bits() * batch.len * bit_bytes;
            held += if helpers == 0 { making } else { merged };
            at_helpers = at_helpers.max(threads * making);
        }
        held + at_helpers
    }

    /// Of making it all under a fresh key.
    pub fn cost(&self, security: Security, parties: usize, link: Link) -> Cost {
        self.cost_with(&[], security, parties, link)
    }

    /// The same, with lists of so many bits that each party commits to.
    pub(crate) fn cost_with(
        &self,
        commitments: &[usize],
        security: Security,
        parties: usize,
        link: Link,
    ) -> Cost {
        let (peers, is_slow) = (parties - 1, link == Link::Slow);
        let (mut bytes, mut rounds, mut seconds) = (SET_UP_BYTES, SET_UP_ROUNDS, SET_UP_SECONDS);
        let (early, mut extensions) = (self.random_with_first_batch(peers, link), Vec::new());
        let sizing = Sizing::new(security, peers, link, self);
        for places in self.clone().with_tests(sizing).batches(sizing) {
            let (Places { shape, batch }, is_first) = (places, extensions.is_empty());
            extensions.push(places.bits() + if is_first { early } else { 0 });
            let products = places.product(batch.rows, 0);
            let masked = (batch.rows - 1 + shape.left) * shape.right * batch.len;
            bytes += products * packed_bytes(shape) + masked / 8 + CHECK_BYTES;
            rounds += batch_rounds(security, parties, is_first);
            seconds += products as f64 * SECONDS_A_PRODUCT;
        }
        let most = sizing.random_batch();
        extensions
            .extend((early..self.random).step_by(most).map(|first| most.min(self.random - first)));
        for (number, &count) in extensions.iter().chain(commitments).enumerate() {
            let (more_bytes, more_rounds) = Correlator::cost(padded(count) / 128, is_slow);
            bytes += more_bytes;
            rounds += more_rounds + checking_rounds(parties, number == 0);
            let is_silent = is_slow && padded(count) >= FEWEST;
            seconds +=
                count as f64 * (SECONDS_A_BIT + if is_silent { SECONDS_A_SILENT_BIT } else { 0.0 });
        }
        Cost { bytes: vec![bytes as u64; parties], rounds, seconds: peers as f64 * seconds }
    }
}
