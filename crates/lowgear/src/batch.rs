//! How much is made at once, and by how many threads, so that memory stays bounded.
//!
//! A *block* is the N slots of one polynomial, the last of which is a dummy.

use std::ops::Range;

use spdz::Tile;

use crate::parameters::{MOST_CIPHERTEXTS, Parameters};

/// What keys, a batch and the threads' scratch space share.
const MEMORY: usize = 320 << 20;
const MASK_MEMORY: usize = 64 << 20;

/// The same at every party.
pub struct Sizes {
    /// Useful slots in a block.
    slots: usize,
    /// For a batch, and the bytes allowed for a ciphertext from each peer and of one block of elements.
    room: usize,
    ciphertexts: usize,
    column: usize,
    polynomial: usize,
    /// For each owner.
    pub most_masks: usize,
    pub channels: usize,
    /// The bytes of the keys, and of all threads' scratch space.
    pub lasting: usize,
}

impl Sizes {
    pub fn new(
        parameters: &Parameters,
        element_bytes: usize,
        parties: usize,
        channels: usize,
    ) -> Self {
        let (degree, peers) = (parameters.degree, parties - 1);
        let (polynomial, column) = (8 * degree * parameters.primes.len(), degree * element_bytes);
        // Each peer's key stays, and a ciphertext may be queued for each.
        let room = MEMORY.saturating_sub(4 * peers * polynomial) / 2;
        let channel = (10 + 2 * peers) * polynomial;
        let channels = (room / channel).clamp(1, channels);
        Self {
            slots: degree - 1,
            room,
            ciphertexts: 2 * peers * polynomial,
            column,
            polynomial,
            most_masks: (degree - 1) * (MASK_MEMORY / (4 * column * parties)).max(1),
            channels,
            lasting: 4 * peers * polynomial + channels * channel,
        }
    }

    /// How many sets of that tile fit in a batch, which may be none.
    pub fn most_sets(&self, tile: Tile) -> usize {
        let [in_a, ..] = tile.sizes();
        let multipliers = 2 * (tile.inner - 1) * self.polynomial;
        let bytes = in_a * self.ciphertexts + 4 * tile.shares() * self.column + multipliers;
        (self.room / bytes).min(MOST_CIPHERTEXTS / in_a)
    }

    pub fn most_tiles(&self, tile: Tile) -> usize {
        self.slots * self.most_sets(tile).max(1)
    }

    pub fn blocks(&self, count: usize) -> usize {
        count.div_ceil(self.slots)
    }
}

/// Cuts `0..count` into at most `parts` ranges of nearly equal length, none empty.
pub fn divide(count: usize, parts: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let parts = parts.min(count);
    (0..parts).map(move |part| count * part / parts..count * (part + 1) / parts)
}
