//! How a batch of triples lies in memory while it is made.

use std::ops::Range;

use super::Shape;
use super::sizing::Batch;

/// So many blocks of several columns stay in the first-level cache.
pub(super) const PART: usize = 512;
/// Cross terms in a message, each of which takes a system call.
const MESSAGE: usize = 1 << 14;
/// Random bits that the test takes: for one element of GF(2¹²⁸), and for its residue.
pub(super) const ELEMENT: usize = 128;

/// Where a batch's planes start. They are whole words long.
///
/// The secret bits are, row by row, the planes of x and y. Then come the planes of z, which the
/// rows share, and two elements. The products are, row by row, each plane of x times the packed y.
#[derive(Clone, Copy)]
pub(crate) struct Places {
    pub shape: Shape,
    pub batch: Batch,
}

impl Places {
    pub fn x(self, row: usize, i: usize) -> usize {
        (row * (self.shape.left + self.shape.right) + i) * self.batch.len
    }

    pub fn y(self, row: usize, j: usize) -> usize {
        self.x(row, self.shape.left + j)
    }

    pub fn z(self, i: usize, j: usize) -> usize {
        self.x(self.batch.rows, i * self.shape.right + j)
    }

    /// The weighted sum of the later rows' products. It follows z.
    pub fn sum(self) -> usize {
        self.z(self.shape.left, 0)
    }

    pub fn residue(self) -> usize {
        self.sum() + ELEMENT
    }

    /// All of the secret bits.
    pub fn bits(self) -> usize {
        self.residue() + ELEMENT
    }

    /// Among the products, and not the bits.
    pub fn product(self, row: usize, i: usize) -> usize {
        (row * self.shape.left + i) * self.batch.len
    }

    /// Each row in the pieces that have a message each.
    pub fn pieces(self) -> Vec<(usize, Range<usize>)> {
        let (len, step) = (self.batch.len, (MESSAGE / self.shape.left).max(1).next_multiple_of(64));
        let parts = |row| (0..len).step_by(step).map(move |at| (row, at..len.min(at + step)));
        (0..self.batch.rows).flat_map(parts).collect()
    }
}

/// A range in parts that stay in the cache.
pub(super) fn parts(whole: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    whole.clone().step_by(PART).map(move |start| start..whole.end.min(start + PART))
}
