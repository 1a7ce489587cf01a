//! Carry-less products on x86-64. One macro writes them for 128, 256 and 512 bits.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::Level;

macro_rules! kernels {
    ($name:ident, $features:literal, $vector:ty, $blocks:literal, $xor:ident, $clmul:ident,
     $shift:ident) => {
        mod $name {
            use super::*;

            /// The coefficients of 1, x⁶⁴ and x¹²⁸ in the sum over whole vectors, by Karatsuba.
            #[inline]
            #[target_feature(enable = $features)]
            fn sums_by_lane(a: &[u128], b: &[u128]) -> [$vector; 3] {
                let [mut low, mut mixed, mut high]: [$vector; 3] = [cast([0_u128; $blocks]); 3];
                let both_halves = |x| $xor(x, $shift::<8>(x));
                for (&a, &b) in a.as_chunks::<$blocks>().0.iter().zip(b.as_chunks::<$blocks>().0) {
                    let (a, b) = (cast(a), cast(b));
                    low = $xor(low, $clmul::<0x00>(a, b));
                    mixed = $xor(mixed, $clmul::<0x11>(both_halves(a), both_halves(b)));
                    high = $xor(high, $clmul::<0x11>(a, b));
                }
                [low, $xor(mixed, $xor(low, high)), high]
            }

            #[inline]
            #[target_feature(enable = $features)]
            fn reduce([low, middle, high]: [$vector; 3]) -> $vector {
                let tail: $vector = cast([0x87_u128; $blocks]);
                // low + x⁶⁴·high, where x¹²⁸ is the tail.
                let fold =
                    |low, high| $xor($xor(low, $shift::<8>(high)), $clmul::<0x01>(high, tail));
                fold(low, fold(middle, high))
            }

            #[inline]
            #[target_feature(enable = $features)]
            fn add_lanes(sum: &mut u128, vector: $vector) {
                cast::<_, [u128; $blocks]>(vector).into_iter().for_each(|block| *sum ^= block);
            }

            /// Adds the products of whole vectors to `sums`; returns how many blocks that took.
            #[inline]
            #[target_feature(enable = $features)]
            pub fn dot(a: &[u128], b: &[u128], sums: &mut [u128; 3]) -> usize {
                for (sum, vector) in sums.iter_mut().zip(sums_by_lane(a, b)) {
                    add_lanes(sum, vector);
                }
                a.len().min(b.len()) / $blocks * $blocks
            }

            /// For whole rows of whole vectors.
            #[target_feature(enable = $features)]
            pub fn add_row_products(matrix: &[u128], weights: &[u128], sums: &mut [u128]) {
                for (sum, row) in sums.iter_mut().zip(matrix.chunks_exact(weights.len())) {
                    add_lanes(sum, reduce(sums_by_lane(row, weights)));
                }
            }

            /// For whole vectors; returns how many blocks that took.
            #[inline]
            #[target_feature(enable = $features)]
            pub fn add_low_products(sums: &mut [u128], terms: &[u128], factor: u64) -> usize {
                let (sums, terms) =
                    (sums.as_chunks_mut::<$blocks>().0, terms.as_chunks::<$blocks>().0);
                let factor: $vector = cast([u128::from(factor); $blocks]);
                for (sum, &term) in sums.iter_mut().zip(terms) {
                    *sum = cast($xor(cast(*sum), $clmul::<0x00>(cast(term), factor)));
                }
                $blocks * sums.len().min(terms.len())
            }

            /// Multiplies whole vectors in GF(2¹²⁸); returns how many blocks that took.
            #[inline]
            #[target_feature(enable = $features)]
            pub fn binary_products(a: &mut [u128], b: &[u128]) -> usize {
                let (a, b) = (a.as_chunks_mut::<$blocks>().0, b.as_chunks::<$blocks>().0);
                for (product, &b) in a.iter_mut().zip(b) {
                    let (a, b) = (cast(*product), cast(b));
                    let middle = $xor($clmul::<0x01>(a, b), $clmul::<0x10>(a, b));
                    *product = cast(reduce([$clmul::<0x00>(a, b), middle, $clmul::<0x11>(a, b)]));
                }
                $blocks * a.len().min(b.len())
            }
        }
    };
}

kernels! { xmm, "avx2,pclmulqdq", __m128i, 1, _mm_xor_si128, _mm_clmulepi64_si128,
_mm_bslli_si128 }
kernels! { ymm, "avx2,vpclmulqdq", __m256i, 2, _mm256_xor_si256, _mm256_clmulepi64_epi128,
_mm256_bslli_epi128 }
kernels! { zmm, "avx512f,avx512bw,vpclmulqdq", __m512i, 4, _mm512_xor_si512,
_mm512_clmulepi64_epi128, _mm512_bslli_epi128 }

/// The coefficients of 1, x⁶⁴ and x¹²⁸.
///
/// # Safety
/// `level` was detected, and is not the portable one.
#[inline]
pub unsafe fn dot(level: Level, a: &[u128], b: &[u128]) -> [u128; 3] {
    let mut sums = [0; 3];
    // SAFETY: each level includes the instructions of those below it.
    unsafe {
        let done = match level {
            Level::Avx512 if a.len() >= 8 => zmm::dot(a, b, &mut sums),
            Level::Vaes if a.len() >= 8 => ymm::dot(a, b, &mut sums),
            _ => 0,
        };
        xmm::dot(&a[done..], &b[done..], &mut sums);
    }
    sums
}

/// For whole rows.
///
/// # Safety
/// `level` was detected, and is not the portable one.
pub unsafe fn add_row_products(level: Level, matrix: &[u128], weights: &[u128], sums: &mut [u128]) {
    // SAFETY: each level includes the instructions of those below it.
    unsafe {
        match (level, weights.len() % 4) {
            (Level::Avx512, 0) => zmm::add_row_products(matrix, weights, sums),
            (Level::Avx512 | Level::Vaes, 0 | 2) => ymm::add_row_products(matrix, weights, sums),
            _ => xmm::add_row_products(matrix, weights, sums),
        }
    }
}

/// # Safety
/// `level` was detected, and is not the portable one.
pub unsafe fn add_low_products(level: Level, sums: &mut [u128], terms: &[u128], factor: u64) {
    // SAFETY: each level includes the instructions of those below it.
    unsafe {
        let done = match level {
            Level::Avx512 => zmm::add_low_products(sums, terms, factor),
            Level::Vaes => ymm::add_low_products(sums, terms, factor),
            _ => 0,
        };
        xmm::add_low_products(&mut sums[done..], &terms[done..], factor);
    }
}

/// # Safety
/// `level` was detected, and is not the portable one.
pub unsafe fn binary_products(level: Level, a: &mut [u128], b: &[u128]) {
    // SAFETY: each level includes the instructions of those below it.
    unsafe {
        let done = match level {
            Level::Avx512 => zmm::binary_products(a, b),
            Level::Vaes => ymm::binary_products(a, b),
            _ => 0,
        };
        xmm::binary_products(&mut a[done..], &b[done..]);
    }
}
