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
            level => unsafe { super::x86::carryless_dot(level, a, b) },
        };
        [low ^ middle << 64, high ^ middle >> 64]
    }

    /// Multiplies each of `a` by that of `b`, in GF(2¹²⁸).
    pub fn binary_products(self, a: &mut [u128], b: &[u128]) {
        let product = |a, b| Gf128::reduce(self.carryless_dot(&[a], &[b])).0;
        match self.0 {
            Level::Portable => a.iter_mut().zip(b).for_each(|(a, &b)| *a = product(*a, b)),
            // SAFETY: the level was detected.
            #[cfg(target_arch = "x86_64")]
            level => unsafe { super::x86::binary_products(level, a, b) },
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
