//! Batches of triples: how large they are, and the steps that make one.
//!
//! A batch is some rows of equal length. A coin rotates each row, and a column is then a bucket.

use std::ops::RangeInclusive;

use net::{Abort, Check, Mesh};
use spdz::Security;

use super::places::{Leaky, Places};
use super::zero_test::sums_to_zero;
use super::{Shape, TinyOt, Triples};

pub const PRODUCTS_ARE_RIGHT: Check = Check("an AND triple is wrong");

pub(crate) const ROWS: RangeInclusive<usize> = 2..=8;
/// Shorter rows would need many more of them, for little gain.
const SHORTEST_ROW: usize = 448;
/// Secret bits in a batch, times peers. It bounds memory, and allows two parties at security 40
/// three rows of AND triples, or four of 15 by 15 bits.
pub(super) const MOST_BITS: usize = 4_200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Batch {
    pub rows: usize,
    /// A multiple of 64.
    pub len: usize,
}

impl Batch {
    /// The one that makes the most of `wanted` triples for its size.
    pub fn for_triples(security: Security, peers: usize, shape: Shape, wanted: usize) -> Self {
        let with = |rows: usize| {
            let (least, most) =
                (least_len(security, rows), MOST_BITS / (peers * rows * shape.bits()) / 64 * 64);
            (least <= most.max(SHORTEST_ROW))
                .then(|| Self { rows, len: wanted.min(most).max(least).next_multiple_of(64) })
        };
        let waste = |batch: &Self| 1024 * batch.rows * batch.len / batch.len.min(wanted.max(1));
        ROWS.filter_map(with).min_by_key(waste).expect("eight rows may be short")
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

impl TinyOt {
    /// Fills `made`, which is empty. `for_test` holds triples with which to test it in secret. Only
    /// the first batch has none.
    pub(super) fn batch(
        &mut self,
        mesh: &mut Mesh,
        wanted: usize,
        for_test: Option<Triples>,
        leaky: &mut Leaky,
        made: &mut Triples,
    ) -> Result<(), Abort> {
        let shape = made.shape();
        let batch = Batch::for_triples(self.security, self.peers(), shape, wanted);
        let residue = self.leaky_triples(mesh, Places { shape, batch }, leaky)?;
        PRODUCTS_ARE_RIGHT.require(match for_test {
            Some(triples) => self.secretly_sums_to_zero(mesh, residue, triples)?,
            None => sums_to_zero(mesh, residue)?,
        })?;
        self.merge(mesh, batch, &leaky.bits, made)
    }
}
