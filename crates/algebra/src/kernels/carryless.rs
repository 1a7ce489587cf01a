//! Products of polynomials over GF(2).

use super::{Cpu, Level};
use crate::{Field, Gf128};

impl Cpu {
    /// The low and high halves of Σ aᵢ·bᵢ, over the shorter of the two.
    #[inline]
    pub fn carryless_dot(self, a: &[u128], b: &[u128]) -> [u128; 2] {
        let [low, middle, high] = match self.0 {
            Level::Portable => portable(a, b),
            // SAFETY: the level was detected.
            #[cfg(target_arch = "x86_64")]
            level => unsafe { super::x86_carryless::dot(level, a, b) },
        };
        [low ^ middle << 64, high ^ middle >> 64]
    }

    /// Adds to each of `sums` the inner product, in GF(2¹²⁸), of its row of `matrix` and the
    /// weights. Only the last row may be shorter than those.
    pub fn add_row_products(self, matrix: &[u128], weights: &[u128], sums: &mut [u128]) {
        assert_eq!(sums.len(), matrix.len().div_ceil(weights.len()));
        let done = match self.0 {
            Level::Portable => 0,
            #[cfg(target_arch = "x86_64")]
            level => {
                // SAFETY: the level was detected.
                unsafe { super::x86_carryless::add_row_products(level, matrix, weights, sums) };
                matrix.len() / weights.len()
            }
        };
        for (sum, row) in sums.iter_mut().zip(matrix.chunks(weights.len())).skip(done) {
            *sum ^= Gf128::reduce(self.carryless_dot(row, weights)).0;
        }
    }

    /// Adds the low half of each term, shifted up by at most 63 places, over the shorter of the two.
    pub fn add_low_halves(self, sums: &mut [u128], terms: &[u128], shift: usize) {
        let shifted = |term: &u128| u128::from(*term as u64) << shift;
        match self.0 {
            Level::Portable => sums.iter_mut().zip(terms).for_each(|(sum, x)| *sum ^= shifted(x)),
            // SAFETY: the level was detected.
            #[cfg(target_arch = "x86_64")]
            level => unsafe {
                super::x86_carryless::add_low_products(level, sums, terms, 1 << shift)
            },
        }
    }

    /// Multiplies each of `a` by that of `b`, in GF(2¹²⁸).
    pub fn binary_products(self, a: &mut [u128], b: &[u128]) {
        let product = |a, b| Gf128::reduce(self.carryless_dot(&[a], &[b])).0;
        match self.0 {
            Level::Portable => a.iter_mut().zip(b).for_each(|(a, &b)| *a = product(*a, b)),
            // SAFETY: the level was detected.
            #[cfg(target_arch = "x86_64")]
            level => unsafe { super::x86_carryless::binary_products(level, a, b) },
        }
    }
}

/// The coefficients of 1, x⁶⁴ and x¹²⁸, by Karatsuba.
fn portable(a: &[u128], b: &[u128]) -> [u128; 3] {
    let (mut low, mut mixed, mut high) = (0, 0, 0);
    for (&a, &b) in a.iter().zip(b) {
        low ^= product(a as u64, b as u64);
        mixed ^= product((a ^ a >> 64) as u64, (b ^ b >> 64) as u64);
        high ^= product((a >> 64) as u64, (b >> 64) as u64);
    }
    [low, mixed ^ low ^ high, high]
}

/// Integer products of every fifth bit: at most 13 terms meet, so carries stay in the gaps.
fn product(a: u64, b: u64) -> u128 {
    const COMB: u128 = 0x2108_4210_8421_0842_1084_2108_4210_8421;
    let teeth = |word: u64, i: usize| u128::from(word & (COMB << i) as u64);
    let mut result = 0;
    for i in 0..5 {
        for j in 0..5 {
            result ^= teeth(a, i).wrapping_mul(teeth(b, j)) & COMB << ((i + j) % 5);
        }
    }
    result
}
