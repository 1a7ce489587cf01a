//! Loops over columns of blocks, in vector instructions and with no branch on a bit.
//!
//! Factors are packed in words, lowest bit first, with one bit for each block.

use bytemuck::{cast, cast_slice, cast_slice_mut};

use crate::kernels::{Cpu, mask};

/// So many blocks are worked on at once, for they stay in the cache.
pub const PIECE: usize = 1 << 11;

/// All ones or all zeros.
#[inline(always)]
pub fn spread(bit: bool) -> u128 {
    let half = u128::from(mask(bit));
    half << 64 | half
}

/// The weights that turn a column of bits into one element of GF(2¹²⁸).
pub fn powers_of_x() -> [u128; 128] {
    std::array::from_fn(|bit| 1 << bit)
}

pub fn add(sums: &mut [u128], terms: &[u128]) {
    assert_eq!(sums.len(), terms.len());
    let (sums, terms): (&mut [u64], &[u64]) = (cast_slice_mut(sums), cast_slice(terms));
    Cpu::best().vectorized(
        #[inline(always)]
        || sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum ^= term),
    );
}

/// Clears all but those bits of each block.
pub fn keep(blocks: &mut [u128], bits: u128) {
    let (blocks, bits): (&mut [[u64; 2]], [u64; 2]) = (cast_slice_mut(blocks), cast(bits));
    Cpu::best().vectorized(
        #[inline(always)]
        || blocks.iter_mut().for_each(|block| *block = [block[0] & bits[0], block[1] & bits[1]]),
    );
}

/// Adds each of `terms` whose factor is set.
pub fn add_where(sums: &mut [u128], terms: &[u128], factors: &[u64]) {
    assert_eq!(sums.len(), terms.len());
    add_chunks_where(sums, terms.chunks(64), factors);
}

/// Adds `term` wherever the factor is set.
pub fn add_one_where(sums: &mut [u128], term: u128, factors: &[u64]) {
    add_chunks_where(sums, std::iter::repeat(&[term; 64][..]), factors);
}

#[inline(always)]
fn add_chunks_where<'t>(
    sums: &mut [u128],
    terms: impl Iterator<Item = &'t [u128]>,
    factors: &[u64],
) {
    assert!(sums.len() <= 64 * factors.len());
    // The optimiser cannot see that this is 1, so it finds no condition to branch on.
    let one = mask(true).wrapping_neg();
    Cpu::best().vectorized(
        #[inline(always)]
        || {
            for ((sums, terms), word) in sums.chunks_mut(64).zip(terms).zip(factors) {
                let (sums, terms): (&mut [u64], &[u64]) = (cast_slice_mut(sums), cast_slice(terms));
                for ((sum, term), position) in sums.iter_mut().zip(terms).zip(&POSITIONS) {
                    *sum ^= term & (word >> position & one).wrapping_neg();
                }
            }
        },
    );
}

/// For each half of 64 blocks, the position of its factor.
static POSITIONS: [u64; 128] = {
    let (mut positions, mut half) = ([0; 128], 0);
    while half < 128 {
        positions[half] = half as u64 / 2;
        half += 1;
    }
    positions
};

/// Adds one bit of the low half of each block to `words`.
pub fn add_bit_of(words: &mut [u64], blocks: &[u128], position: usize) {
    Cpu::best().vectorized(
        #[inline(always)]
        || {
            for (word, blocks) in words.iter_mut().zip(blocks.as_chunks::<64>().0) {
                let halves = blocks.iter().map(|&block| cast::<_, [u64; 2]>(block)[0]);
                *word = halves
                    .zip(0..64)
                    .fold(*word, |word, (low, i)| word ^ (low >> position & 1) << i);
            }
        },
    );
}
