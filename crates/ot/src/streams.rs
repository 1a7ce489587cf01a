//! The inner loop of the extension: from the streams of one tree's leaves to its rows.

use algebra::kernels::{Aes, prefetch};

use crate::extension::TILE;
use crate::seed_tree::{DEPTH, LEAVES};

/// A block for each column of a tile. No vector of it straddles two cache lines.
#[repr(align(64))]
pub(crate) struct Row(pub [u128; TILE]);

impl Row {
    /// On the heap, which is wiped when freed.
    pub fn new() -> Box<Self> {
        Box::new(Self([0; TILE]))
    }
}

/// One tree's part of a tile.
pub(crate) struct Streams<'a> {
    pub leaves: &'a [Aes; LEAVES],
    pub counter: u64,
    pub rows: &'a mut [u128],
    /// The memory that the next tree fills.
    pub next: &'a [u128],
}

impl Streams<'_> {
    /// Adds to row b the streams of the leaves whose number has bit b set, and to `total` those of
    /// all leaves from `first`. That is 0, or 1 if `total` holds zeros.
    #[inline(always)]
    pub fn sum_by_bit(self, first: usize, total: &mut [u128]) {
        let width = total.len();
        let mut ahead = self.next.chunks((DEPTH * width).div_ceil(LEAVES - first));
        // In the order of a Gray code, a row's leaves lie between the changes of its bit. So the
        // row is the sum of the running totals at those changes, of which there is an even number.
        for step in first..LEAVES {
            let changing = ((step + 1).trailing_zeros() as usize).min(DEPTH - 1);
            let row = &mut self.rows[changing * width..][..width];
            prefetch(ahead.next().unwrap_or_default());
            self.leaves[step ^ step >> 1].add_counter(self.counter, total, row);
        }
    }
}
