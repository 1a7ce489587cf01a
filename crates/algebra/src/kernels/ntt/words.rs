//! The transform for primes too large for doubles: the portable butterflies, on four words at once.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::Ntt;
use crate::Multiplier;

type Words = __m256i;

#[derive(Clone, Copy)]
struct Prime {
    q: Words,
    /// With the halves of each word exchanged.
    swapped: Words,
    twice: Words,
}

/// A [`Multiplier`] in each lane.
#[derive(Clone, Copy)]
struct Root {
    value: Words,
    swapped: Words,
    quotient: Words,
    high: Words,
}

#[target_feature(enable = "avx2")]
pub fn transform<const FORWARD: bool>(ntt: &Ntt, row: &mut [u64]) {
    let (q, levels) = (ntt.modulus.value(), row.len().ilog2());
    let prime = Prime { q: cast([q; 4]), swapped: swap(cast([q; 4])), twice: cast([2 * q; 4]) };
    if !FORWARD {
        prime.inner_levels::<false>(&ntt.roots, row);
    }
    for step in 0..levels - 2 {
        let blocks = 1 << if FORWARD { step } else { levels - 3 - step };
        for (index, block) in row.chunks_exact_mut(row.len() / blocks).enumerate() {
            let root = Root::new([root::<FORWARD>(&ntt.roots, blocks, index); 4]);
            let (left, right) = block.split_at_mut(block.len() / 2);
            for (x, y) in left.as_chunks_mut::<4>().0.iter_mut().zip(right.as_chunks_mut::<4>().0) {
                [*x, *y] = cast(prime.butterfly::<FORWARD>(cast(*x), cast(*y), root));
            }
        }
    }
    if FORWARD {
        return prime.inner_levels::<true>(&ntt.roots, row);
    }
    let scale = Root::new([ntt.scale; 4]);
    for x in row.as_chunks_mut::<4>().0 {
        *x = cast(fold(prime.product(cast(*x), scale), prime.q));
    }
}

/// A level's roots, read backwards, are the negated inverses of its roots.
#[inline(always)]
fn root<const FORWARD: bool>(roots: &[Multiplier], blocks: usize, index: usize) -> Multiplier {
    roots[if FORWARD { blocks + index } else { 2 * blocks - 1 - index }]
}

impl Root {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn new([a, b, c, d]: [Multiplier; 4]) -> Self {
        let value = cast([a.value(), b.value(), c.value(), d.value()]);
        let quotient = cast([a.quotient(), b.quotient(), c.quotient(), d.quotient()]);
        Self { value, swapped: swap(value), quotient, high: swap(quotient) }
    }
}

impl Prime {
    /// The two levels whose blocks fit in a vector. Going forward, they leave residues.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn inner_levels<const FORWARD: bool>(self, roots: &[Multiplier], row: &mut [u64]) {
        let fours = row.len() / 4;
        for (index, eight) in row.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let of_four = |at| root::<FORWARD>(roots, fours, 2 * index + at);
            let of_two = |at| root::<FORWARD>(roots, 2 * fours, 4 * index + at);
            let outer = Root::new([of_four(0), of_four(0), of_four(1), of_four(1)]);
            let inner = Root::new([of_two(0), of_two(1), of_two(2), of_two(3)]);
            let [mut x, mut y] = halves(cast(*eight));
            if FORWARD {
                [x, y] = zip(self.butterfly::<true>(x, y, outer));
                [x, y] = zip(self.butterfly::<true>(x, y, inner));
                [x, y] = [fold(fold(x, self.twice), self.q), fold(fold(y, self.twice), self.q)];
            } else {
                [x, y] = zip([x, y]);
                [x, y] = zip(self.butterfly::<false>(x, y, inner));
                [x, y] = self.butterfly::<false>(x, y, outer);
            }
            *eight = cast(halves([x, y]));
        }
    }

    /// Values stay below 4q going forward, and below 2q going back.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn butterfly<const FORWARD: bool>(self, x: Words, y: Words, root: Root) -> [Words; 2] {
        if FORWARD {
            let (x, y) = (fold(x, self.twice), self.product(y, root));
            [add(x, y), sub(add(x, self.twice), y)]
        } else {
            [fold(add(x, y), self.twice), self.product(sub(add(y, self.twice), x), root)]
        }
    }

    /// Below 2q, for any words. Without the low halves' carries, the quotient is up to 2 too small.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn product(self, x: Words, root: Root) -> Words {
        let (top, high) = (swap(x), |x| _mm256_srli_epi64::<32>(x));
        let middle = add(high(times(top, root.quotient)), high(times(x, root.high)));
        let quotient = add(times(top, root.high), middle);
        let low = sub(times(x, root.value), times(quotient, self.q));
        let cross = _mm256_sub_epi32(
            _mm256_mullo_epi32(x, root.swapped),
            _mm256_mullo_epi32(quotient, self.swapped),
        );
        let cross = _mm256_slli_epi64::<32>(_mm256_add_epi32(cross, swap(cross)));
        fold(add(low, cross), self.twice)
    }
}

/// x mod `bound`, for x below twice that and a bound below 2⁶³.
#[inline]
#[target_feature(enable = "avx2")]
fn fold(x: Words, bound: Words) -> Words {
    let less = cast(sub(x, bound));
    cast(_mm256_blendv_pd(less, cast(x), less))
}

/// The low halves of two vectors, and their high halves. It is its own inverse, as is [`zip`].
#[inline]
#[target_feature(enable = "avx2")]
fn halves([a, b]: [Words; 2]) -> [Words; 2] {
    [_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b)]
}

#[inline]
#[target_feature(enable = "avx2")]
fn zip([a, b]: [Words; 2]) -> [Words; 2] {
    [_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)]
}

#[inline]
#[target_feature(enable = "avx2")]
fn swap(x: Words) -> Words {
    _mm256_shuffle_epi32::<0xb1>(x)
}

/// Of the low halves.
#[inline]
#[target_feature(enable = "avx2")]
fn times(a: Words, b: Words) -> Words {
    _mm256_mul_epu32(a, b)
}

#[inline]
#[target_feature(enable = "avx2")]
fn add(a: Words, b: Words) -> Words {
    _mm256_add_epi64(a, b)
}

#[inline]
#[target_feature(enable = "avx2")]
fn sub(a: Words, b: Words) -> Words {
    _mm256_sub_epi64(a, b)
}
