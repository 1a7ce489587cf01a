//! How large batches of triples are.

use std::ops::RangeInclusive;

use spdz::Security;

use super::{Demand, Link, Shape};

pub(crate) const ROWS: RangeInclusive<usize> = 2..=8;
/// Shorter rows would need many more of them, for little gain.
const SHORTEST_ROW: usize = 448;
/// Secret bits in a batch, times peers. It bounds memory, and allows two parties at security 40
/// three rows of AND triples, or four of 15 by 15 bits.
pub(super) const MOST_BITS: usize = 4_200_000;
/// Secret bits in a small batch of AND triples.
const SMALL_BITS: usize = 300_000;
/// Random bits in a batch, times peers; and in a small one.
pub(crate) const RANDOM_BATCH: usize = 1 << 20;
const SMALL_RANDOM_BATCH: usize = 1 << 17;
/// Between near parties, a job of fewer AND triples makes small batches. Their further row and
/// rounds take less time than a large batch's fresh memory.
const FEW_TRIPLES: usize = 800_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Batch {
    pub rows: usize,
    /// A multiple of 64.
    pub len: usize,
}

/// What the sizes of one job's batches depend on.
#[derive(Clone, Copy)]
pub(crate) struct Sizing {
    pub security: Security,
    pub peers: usize,
    is_small: bool,
}

impl Sizing {
    pub fn new(security: Security, peers: usize, link: Link, demand: &Demand) -> Self {
        let is_few = demand.triples.get(&Shape::AND).is_none_or(|&count| count < FEW_TRIPLES);
        Self { security, peers, is_small: link == Link::Near && is_few }
    }

    /// The most random bits in one batch.
    pub fn random_batch(self) -> usize {
        (RANDOM_BATCH / self.peers).min(if self.is_small { SMALL_RANDOM_BATCH } else { usize::MAX })
    }

    /// The batch that makes the most of `wanted` triples for its size.
    pub fn batch(self, shape: Shape, wanted: usize) -> Batch {
        let with = |rows: usize| {
            let (least, most) = (least_len(self.security, rows), self.longest(shape, rows));
            // The last few batches are alike, so that none is left short and in need of more rows.
            let even = wanted.div_ceil(wanted.div_ceil(most.max(1)).max(1));
            let len = if wanted < MOST_BITS && even >= least { even } else { wanted.min(most) };
            (least <= most.max(SHORTEST_ROW))
                .then(|| Batch { rows, len: len.max(least).next_multiple_of(64) })
        };
        let waste = |batch: &Batch| 1024 * batch.rows * batch.len / batch.len.min(wanted.max(1));
        ROWS.filter_map(with).min_by_key(waste).expect("eight rows may be short")
    }

    fn longest(self, shape: Shape, rows: usize) -> usize {
        let (room, bits) = match shape {
            Shape::AND if self.is_small => (SMALL_BITS, 2 * rows + 1),
            Shape::AND => (MOST_BITS, 2 * rows + 1),
            // A job holds a batch of each shape at once, so these count z in every row.
            _ => (MOST_BITS, rows * shape.bits()),
        };
        room.min(MOST_BITS / self.peers) / bits / 64 * 64
    }
}

/// A cheater that bets on t triples of a row wins with chance 2⁻ᵗ, and t·2⁻ᵗ ≤ ½. One given triple
/// from each row meets the others with chance len^(1 − rows). So a bucket is all bets, and they are
/// won, with chance at most 2^−rows·len^(1 − rows).
pub(crate) fn least_len(security: Security, rows: usize) -> usize {
    let needed = 1_u128 << (security.bits() - rows);
    let enough = |len: usize| (len as u128).saturating_pow(rows as u32 - 1) >= needed;
    let too_short =
        (0..62).rev().fold(0, |len, bit| if enough(len | 1 << bit) { len } else { len | 1 << bit });
    SHORTEST_ROW.max(too_short + 1)
}
