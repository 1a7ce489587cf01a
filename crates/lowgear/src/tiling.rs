//! The choice of the tiles that a matrix product is cut into.
//!
//! Whole numbers alone decide, so that all parties choose alike.

use algebra::PrimeField;
use spdz::{Security, Tile};

use crate::batch::Sizes;
use crate::parameters::{MOST_CIPHERTEXTS, MOST_TERMS, Parameters};

const MOST_COLUMNS: usize = 32;
/// The relative time of one block of A, of B and of C, of one term, and of a batch's proof.
const BLOCKS: [usize; 3] = [36, 40, 24];
const TERM: usize = 3;
const PROOF: usize = 90;

/// In hundredths of the time for a block of triples, nearly.
pub(crate) fn effort(tile: Tile) -> usize {
    let blocks = tile.sizes().into_iter().zip(BLOCKS).map(|(count, each)| count * each);
    blocks.sum::<usize>() + TERM * tile.products()
}

/// For `batch` products of that shape. `None` if plain triples are about as cheap. Otherwise the
/// best of the `stocked` tiles that fit within it, if any does.
pub fn tile_for<F: PrimeField>(
    security: Security,
    parties: usize,
    batch: usize,
    whole: Tile,
    stocked: impl Iterator<Item = Tile>,
) -> Option<Tile> {
    // Fewer fill no block even as triples.
    if batch * whole.products() < 1 << 14 {
        return None;
    }
    let sizes = Sizes::new(&Parameters::new::<F>(security, parties), F::BYTES, parties, 1);
    let total = |tile: Tile| {
        let across = whole.rows.div_ceil(tile.rows) * whole.columns.div_ceil(tile.columns);
        let sets = sizes.blocks(batch * across * whole.inner.div_ceil(tile.inner));
        sets * effort(tile) + sets.div_ceil(sizes.most_sets(tile).max(1)) * PROOF
    };
    let with_rows = |rows| (1..=MOST_TERMS.min(whole.inner)).map(move |inner| (rows, inner));
    let tiles =
        (1..=MOST_CIPHERTEXTS.min(whole.rows)).flat_map(with_rows).flat_map(|(rows, inner)| {
            (1..=MOST_COLUMNS.min(whole.columns)).map(move |columns| Tile { rows, inner, columns })
        });
    let best = tiles.filter(|&tile| sizes.most_sets(tile) > 0).min_by_key(|&tile| total(tile))?;
    let fits = |tile: &Tile| {
        tile.rows <= whole.rows && tile.inner <= whole.inner && tile.columns <= whole.columns
    };
    let stocked = stocked.filter(fits).min_by_key(|&tile| total(tile));
    (10 * total(best) < 9 * total(Tile::TRIPLE)).then_some(stocked.unwrap_or(best))
}
