//! What work in the binary field consumes and sends, worked out without running it.

use algebra::{Field, Gf128};
use spdz::Demand;
use spdz::cost::{Cost, Round};

/// An opening between two checks.
const ROUNDS_TO_REVEAL: u64 = 5;
/// The inputs, the coin, the combinations, and their MACs.
const ROUNDS_FOR_DABITS: u64 = 3 + ROUNDS_TO_REVEAL;

/// The methods of [`BinaryParty`](crate::BinaryParty) that send anything.
#[derive(Clone, Copy)]
pub enum Work {
    Pack { width: usize },
    Unpack,
    Multiply,
    Invert,
    LookUp { bits: usize },
}

#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub triples: usize,
    /// Of each party.
    pub masks: usize,
    /// TinyOT's.
    pub random_bits: usize,
    /// Of making daBits and one-hot vectors, besides MASCOT's.
    rounds: u64,
    elements_sent: usize,
}

impl Work {
    /// What it opens in this field, in the online phase.
    pub fn rounds(self, count: usize) -> Vec<Round> {
        let masked = Round { others: count, ..Round::default() };
        match self {
            Self::Pack { .. } => vec![],
            Self::Unpack => vec![Round::revealing(count)],
            Self::Multiply => vec![Round::products(count)],
            Self::Invert => vec![masked, Round::revealing(count)],
            Self::LookUp { .. } => vec![masked],
        }
    }

    pub fn needs(self, count: usize) -> Needs {
        let mut needs = Needs::default();
        match self {
            Self::Pack { width } => needs.dabits(width, count),
            Self::Unpack => needs.dabits(Gf128::BITS, count),
            Self::Multiply | Self::Invert => needs.triples = count,
            Self::LookUp { bits } => {
                let words = |bits: usize| (1_usize << bits).div_ceil(Gf128::BITS);
                needs.dabits(Gf128::BITS - bits, count);
                needs.dabits(1, count * (bits + (1 << bits)));
                needs.triples = count * (1..bits).map(words).sum::<usize>();
                needs.elements_sent += 2 * needs.triples + count * words(bits);
                needs.rounds += bits as u64 - 1 + ROUNDS_TO_REVEAL;
            }
        }
        needs
    }
}

impl Needs {
    fn dabits(&mut self, width: usize, count: usize) {
        self.masks += count + 1;
        self.elements_sent += count + 1;
        self.random_bits += width * count + Gf128::BITS;
        self.rounds += ROUNDS_FOR_DABITS;
    }

    pub fn add(&mut self, other: &Self) {
        self.triples += other.triples;
        self.masks += other.masks;
        self.random_bits += other.random_bits;
        self.rounds += other.rounds;
        self.elements_sent += other.elements_sent;
    }

    pub fn is_empty(&self) -> bool {
        self.triples + self.masks == 0
    }

    pub(crate) fn demand(&self, parties: usize) -> Demand {
        Demand { triples: self.triples, masks: vec![self.masks; parties], ..Demand::default() }
    }

    /// Of making all but TinyOT's bits, with MASCOT's set-up.
    pub fn cost(&self, parties: usize, allows_lpn: bool) -> Cost {
        let mut cost = mascot::cost::<Gf128>(&self.demand(parties), 1, allows_lpn);
        cost.bytes
            .iter_mut()
            .for_each(|bytes| *bytes += (self.elements_sent * Gf128::BYTES) as u64);
        cost.rounds += self.rounds;
        cost
    }

    /// About the most bytes that MASCOT holds for its batches.
    pub fn batch_memory(&self, parties: usize, allows_lpn: bool) -> usize {
        mascot::memory::<Gf128>(&self.demand(parties), 1, allows_lpn)
    }

    /// About the bytes that one instruction with these needs holds while it runs.
    pub fn memory(&self, parties: usize) -> usize {
        let for_bits = self.random_bits * 2 * parties;
        (12 * self.triples + self.masks * (3 * parties + 4) + for_bits) * Gf128::BYTES
    }
}
