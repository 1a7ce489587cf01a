//! What a job consumes in the Boolean domain, and what making that takes.

use algebra::PrimeField;
use spdz::Security;
use spdz::cost::{Cost, Round, Tally};

use super::edabits::{self, WIDTH};
use super::{COMPLETE_BATCH, dabits};
use crate::tinyot::helpers::delegates;
use crate::{Demand, Link};

/// For each peer, beyond committing to them, on the machine that `benchmarks/README.md` describes.
const SECONDS_A_DABIT: f64 = 150e-9;
const SECONDS_A_PROVEN_BIT: f64 = 25e-9;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Material {
    pub tinyot: Demand,
    /// daBits whose terms are kept apart, each known to one party.
    pub private: usize,
    /// daBits that are also XORed in the field.
    pub complete: usize,
    /// The same as `private`, but of a byte each: edaBits.
    pub bytes: usize,
    /// The same, of a uniform element each.
    pub elements: usize,
}

impl Material {
    /// For so many private numbers of that width.
    pub fn of_numbers(width: usize, count: usize) -> Self {
        Self { private: width % WIDTH * count, bytes: width / WIDTH * count, ..Self::default() }
    }

    pub fn add(&mut self, other: &Self) {
        self.tinyot.add(&other.tinyot);
        self.private += other.private;
        self.complete += other.complete;
        self.bytes += other.bytes;
        self.elements += other.elements;
    }

    pub fn covers(&self, other: &Self) -> bool {
        let mut amounts = self.numbers().into_iter().zip(other.numbers());
        self.tinyot.covers(&other.tinyot) && amounts.all(|(held, wanted)| held >= wanted)
    }

    /// The secret bits in all of it, in a field of `field_bits`.
    pub fn bits(&self, field_bits: usize) -> usize {
        self.tinyot.bits() + self.number_bits(field_bits)
    }

    /// Those that are shared in the field too.
    pub fn number_bits(&self, field_bits: usize) -> usize {
        self.private + self.complete + WIDTH * self.bytes + field_bits * self.elements
    }

    /// The statistical distance of the sums that making it opens, in at most so many parts, from
    /// sums that show nothing. Bytes count twice, since a small part makes them of daBits.
    pub fn leak(&self, field_bits: usize, security: Security, parties: usize, parts: usize) -> f64 {
        let of_bytes = [self.bytes, self.elements * field_bits / WIDTH]
            .map(|count| edabits::deviation(security, parties, count, parts));
        let of_bits = dabits::deviation(parties, self.number_bits(field_bits), parts);
        let sums = dabits::tests(security) * (parties - 1);
        // A spare is two bits shorter than the field.
        sums as f64 * (of_bits + of_bytes[0] + of_bytes[1]) * 0.5_f64.powi(field_bits as i32 - 2)
    }

    /// About the most bytes that batches take, with so many helpers.
    pub fn memory<F: PrimeField>(
        &self,
        security: Security,
        parties: usize,
        link: Link,
        helpers: usize,
    ) -> usize {
        let delegated = |wanted: usize| {
            let batch = edabits::batch(parties, wanted).unwrap_or(0);
            edabits::memory(parties, wanted.min(delegates(helpers) * batch))
        };
        self.tinyot.memory(security, parties, link, helpers)
            + delegated(self.bytes)
            + delegated(self.elements * F::BYTES)
    }

    /// In the order of a kit.
    pub(super) fn numbers(&self) -> [usize; 4] {
        [self.complete, self.private, self.bytes, self.elements]
    }

    /// The random daBits to make, with those for bytes that are too few to be edaBits.
    pub(super) fn dabits(&self, parties: usize) -> usize {
        let bytes = edabits::batch(parties, self.bytes).map_or(self.bytes, |_| 0);
        self.private + self.complete + WIDTH * bytes
    }

    /// What making it takes of the field's material, and costs besides.
    pub fn making<F: PrimeField>(
        &self,
        security: Security,
        parties: usize,
        link: Link,
    ) -> (spdz::Demand, Cost) {
        let (mut tally, mut commitments) = (Tally::new(parties, F::BYTES), Vec::new());
        let (mut dabits, mut elements, mut seconds) = (self.dabits(parties), self.elements, 0.0);
        for (mut wanted, bytes_each) in [(self.bytes, 1), (elements, F::BYTES)] {
            let Some(most) = edabits::batch(parties, wanted * bytes_each) else { continue };
            elements *= usize::from(bytes_each == 1);
            while let count @ 1.. = wanted.min(most.div_ceil(bytes_each)) {
                let bits = edabits::tally::<F>(&mut tally, security, count * bytes_each);
                seconds += bits.iter().sum::<usize>() as f64 * SECONDS_A_PROVEN_BIT;
                commitments.extend(bits);
                wanted -= count;
            }
        }
        while let ([more, random], count @ 1..) = mixed_batch::<F>(parties, elements, dabits) {
            dabits::tally::<F>(&mut tally, security, count);
            seconds += count as f64 * SECONDS_A_DABIT;
            commitments.push(count);
            (elements, dabits) = (elements - more, dabits - random);
        }
        for done in (0..self.complete).step_by(COMPLETE_BATCH) {
            let count = COMPLETE_BATCH.min(self.complete - done);
            (1..parties).for_each(|_| tally.open(Round::products(count)));
            tally.check();
        }

        let mut cost = self.tinyot.cost_with(&commitments, security, parties, link);
        cost.bytes.iter_mut().zip(&tally.bytes).for_each(|(bytes, more)| *bytes += more);
        cost.rounds += tally.rounds + 2 * commitments.len() as u64;
        cost.seconds += seconds * (parties - 1) as f64;
        (tally.demand, cost)
    }
}

/// One batch of daBits holds the bits of some elements, and then random bits. Gives how many of
/// each, and its length.
pub(super) fn mixed_batch<F: PrimeField>(
    parties: usize,
    elements: usize,
    random: usize,
) -> ([usize; 2], usize) {
    let room = dabits::batch(parties, F::BITS * elements + random);
    let elements = elements.min(room / F::BITS);
    let random = random.min(room - F::BITS * elements);
    ([elements, random], F::BITS * elements + random)
}
