//! Bit-matrix transposition.

use super::{Cpu, Level};

impl Cpu {
    /// `tile` is 128 rows of an even number of blocks. Each of its columns of blocks is a
    /// 128 × 128 bit matrix, and is transposed in place.
    pub fn transpose(self, tile: &mut [u128]) {
        assert!(tile.len().is_multiple_of(256), "a tile has 128 rows of an even width");
        match self.0 {
            Level::Portable => portable(tile),
            // SAFETY: the level was detected.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 if tile.len().is_multiple_of(512) => unsafe { in_fours::transpose(tile) },
            // SAFETY: every level above the portable one has AVX2.
            #[cfg(target_arch = "x86_64")]
            _ => unsafe { in_twos::transpose(tile) },
        }
    }
}

/// Eklundh's method: swap the off-diagonal quarters at every scale.
fn portable(tile: &mut [u128]) {
    let width = tile.len() / 128;
    if width == 0 {
        return;
    }
    for distance in [1, 2, 4, 8, 16, 32, 64] {
        let mask = u128::MAX / ((1 << distance) + 1);
        for rows in tile.chunks_exact_mut(2 * distance * width) {
            let (upper, lower) = rows.split_at_mut(distance * width);
            for (a, b) in upper.iter_mut().zip(lower) {
                let swapped = (*a >> distance ^ *b) & mask;
                *a ^= swapped << distance;
                *b ^= swapped;
            }
        }
    }
}

/// A matrix for each block of a vector: first the bits within 8 × 8 squares, then the squares.
#[cfg(target_arch = "x86_64")]
macro_rules! transposition {
    ($name:ident, $features:literal, $vector:ty, $blocks:literal, $xor:ident, $and:ident,
     $left:ident, $right:ident, $shift:ty, $low:ident, $high:ident) => {
        mod $name {
            use std::arch::x86_64::*;
            use std::array;

            use bytemuck::{cast, cast_slice_mut};

            type Blocks = [u128; $blocks];

            #[target_feature(enable = $features)]
            pub fn transpose(tile: &mut [u128]) {
                if tile.len().is_multiple_of(512) {
                    in_strips::<{ 4 / $blocks }>(cast_slice_mut(tile));
                } else {
                    in_strips::<1>(cast_slice_mut(tile));
                }
            }

            /// The rows of a wide tile evict each other from the cache. So a strip is as wide as a
            /// cache line where it can be, and each line is read once and written once.
            #[inline]
            #[target_feature(enable = $features)]
            fn in_strips<const N: usize>(tile: &mut [[Blocks; N]]) {
                let (width, zero) = (tile.len() / 128, cast([0_u128; $blocks]));
                let mut squares: [[[$vector; 16]; N]; 8] = [[[zero; 16]; N]; 8];
                for strip in 0..width {
                    for (group, lines) in tile.chunks_exact(8 * width).enumerate().take(16) {
                        for part in 0..N {
                            let mut rows = array::from_fn(|i| cast(lines[i * width + strip][part]));
                            swap_bits::<1>(&mut rows, 0x55);
                            swap_bits::<2>(&mut rows, 0x33);
                            swap_bits::<4>(&mut rows, 0x0f);
                            for (square, row) in squares.iter_mut().zip(rows) {
                                square[part][group] = row;
                            }
                        }
                    }
                    for (i, parts) in squares.iter_mut().enumerate() {
                        for square in parts.iter_mut() {
                            *square = interleave(interleave(interleave(interleave(*square))));
                        }
                        for group in 0..16 {
                            tile[(8 * group + i) * width + strip] =
                                array::from_fn(|part| cast(parts[part][group]));
                        }
                    }
                }
            }

            #[inline]
            #[target_feature(enable = $features)]
            fn swap_bits<const DISTANCE: $shift>(rows: &mut [$vector; 8], mask: u8) {
                for i in 0..8 {
                    let j = i | DISTANCE as usize;
                    if i != j {
                        let differing = $xor($right::<DISTANCE>(rows[i]), rows[j]);
                        let swapped = $and(differing, cast([mask; 16 * $blocks]));
                        rows[i] = $xor(rows[i], $left::<DISTANCE>(swapped));
                        rows[j] = $xor(rows[j], swapped);
                    }
                }
            }

            /// Rotates the 8-bit address (row, byte) by one place, so four of these swap row and byte.
            #[inline]
            #[target_feature(enable = $features)]
            fn interleave(rows: [$vector; 16]) -> [$vector; 16] {
                let mut result = rows;
                for i in 0..8 {
                    result[2 * i] = $low(rows[i], rows[i + 8]);
                    result[2 * i + 1] = $high(rows[i], rows[i + 8]);
                }
                result
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
transposition! { in_twos, "avx2", __m256i, 2, _mm256_xor_si256, _mm256_and_si256, _mm256_slli_epi64,
_mm256_srli_epi64, i32, _mm256_unpacklo_epi8, _mm256_unpackhi_epi8 }
#[cfg(target_arch = "x86_64")]
transposition! { in_fours, "avx512f,avx512bw", __m512i, 4, _mm512_xor_si512, _mm512_and_si512,
_mm512_slli_epi64, _mm512_srli_epi64, u32, _mm512_unpacklo_epi8, _mm512_unpackhi_epi8 }
