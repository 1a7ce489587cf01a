//! Where the elements lie that some instructions read.

/// The positions that a `take` reads.
pub fn positions(blob: &[u8]) -> impl Iterator<Item = usize> {
    blob.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word) as usize)
}

/// Where the factors of a matrix product's `term`-th multiplication lie. Terms of one sum are
/// adjacent.
#[inline]
pub fn matmul_factors(term: usize, [rows, inner, columns]: [usize; 3]) -> (usize, usize) {
    let (cell, k) = (term / inner, term % inner);
    let (row, column) = (cell / columns, cell % columns);
    (row * inner + k, (row / rows * inner + k) * columns + column)
}

/// The elements that stand for one input or output of a circuit.
pub fn pieces(width: usize, in_bytes: bool) -> usize {
    if in_bytes { width.div_ceil(8) } else { 1 }
}
