//! Eight elements at a time. Each is three limbs of 52 bits, and grows by at most 2p a level.

use std::arch::x86_64::*;

use bytemuck::cast;

use crate::kernels::ntt::{UNZIP, ZIP};

type Limbs = [__m512i; 3];

const LIMB: i64 = (1 << 52) - 1;
/// The part of the third limb that lies below 2¹²⁸.
const TOP_BITS: u32 = 24;

pub struct Ifma {
    c: i64,
    /// By limb, with room to load a whole vector at any root.
    roots: [Vec<u64>; 3],
}

impl Ifma {
    pub fn new(c: u64, roots: &[[u64; 2]]) -> Self {
        let limb = |at: usize| {
            let of = |&root| (cast::<[u64; 2], u128>(root) >> (52 * at)) as u64 & LIMB as u64;
            roots.iter().map(of).chain([0; 8]).collect()
        };
        Self { c: c as i64, roots: [0, 1, 2].map(limb) }
    }

    #[target_feature(enable = "avx512f,avx512ifma")]
    pub fn forward(&self, values: &mut [[u64; 2]]) {
        assert_eq!(values.len() + 8, self.roots[0].len());
        let values = values.as_chunks_mut::<8>().0;
        let mut row = Vec::from_iter(values.iter().map(|&eight| split(cast(eight))));
        let pairs = row.len() / 2;
        for blocks in (0..pairs.ilog2()).map(|level| 1 << level) {
            for (index, block) in row.chunks_exact_mut(2 * pairs / blocks).enumerate() {
                let (root, (left, right)) =
                    (self.roots(blocks + index, 1), block.split_at_mut(pairs / blocks));
                for (x, y) in left.iter_mut().zip(right) {
                    (*x, *y) = self.spread(*x, *y, root);
                }
            }
        }
        // Within a pair of vectors, each zip lines up the next level's partners, or restores the order.
        for (index, (pair, values)) in
            row.chunks_exact(2).zip(values.chunks_exact_mut(2)).enumerate()
        {
            let (mut x, mut y) = (pair[0], pair[1]);
            for blocks in [1, 2, 4, 8] {
                (x, y) = self.spread(x, y, self.roots((pairs + index) * blocks, blocks));
                for limb in 0..3 {
                    [x[limb], y[limb]] = shuffled(x[limb], y[limb], ZIP);
                }
            }
            (values[0], values[1]) = (cast(self.joined(x)), cast(self.joined(y)));
        }
    }

    /// So many from `first`, over and over.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn roots(&self, first: usize, count: usize) -> Limbs {
        let lanes = _mm512_and_si512(cast([0_u64, 1, 2, 3, 4, 5, 6, 7]), splat(count as i64 - 1));
        let limb = |all: &[u64]| {
            _mm512_permutexvar_epi64(
                lanes,
                cast(*all[first..].first_chunk::<8>().expect("it has room")),
            )
        };
        [limb(&self.roots[0]), limb(&self.roots[1]), limb(&self.roots[2])]
    }

    /// x + y·root, and x − y·root + 2p.
    #[inline]
    #[target_feature(enable = "avx512f,avx512ifma")]
    fn spread(&self, x: Limbs, y: Limbs, root: Limbs) -> (Limbs, Limbs) {
        let (product, twice_p) = (self.product(y, root), [-2 * self.c, 0, 2 << TOP_BITS]);
        let sum = |i: usize| add(x[i], product[i]);
        let difference = |i: usize| _mm512_sub_epi64(add(x[i], splat(twice_p[i])), product[i]);
        (carried([sum(0), sum(1), sum(2)]), carried([difference(0), difference(1), difference(2)]))
    }

    /// Below 2p, with limbs below 2⁵⁷. The top limb of y is below 2³⁰.
    #[inline]
    #[target_feature(enable = "avx512f,avx512ifma")]
    fn product(&self, y: Limbs, w: Limbs) -> Limbs {
        let mut sums = [_mm512_setzero_si512(); 5];
        sums[4] = _mm512_mul_epu32(y[2], w[2]);
        for (i, j) in [(0, 0), (0, 1), (1, 0), (0, 2), (1, 1), (2, 0), (1, 2), (2, 1)] {
            sums[i + j] = _mm512_madd52lo_epu64(sums[i + j], y[i], w[j]);
            sums[i + j + 1] = _mm512_madd52hi_epu64(sums[i + j + 1], y[i], w[j]);
        }
        // 2¹⁵⁶ is c·2²⁸, and IFMA reads only the low 52 bits of a factor.
        let (fourth, fold) = (add(sums[4], _mm512_srli_epi64::<52>(sums[3])), splat(self.c << 28));
        let fifth = _mm512_mul_epu32(_mm512_srli_epi64::<52>(fourth), splat(self.c));
        self.folded([
            _mm512_madd52lo_epu64(sums[0], sums[3], fold),
            _mm512_madd52lo_epu64(_mm512_madd52hi_epu64(sums[1], sums[3], fold), fourth, fold),
            _mm512_madd52hi_epu64(add(sums[2], _mm512_slli_epi64::<28>(fifth)), fourth, fold),
        ])
    }

    /// Replaces 2¹²⁸ by c, for a top limb below 2⁵⁶.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn folded(&self, [low, middle, top]: Limbs) -> Limbs {
        let excess = _mm512_mul_epu32(_mm512_srli_epi64::<TOP_BITS>(top), splat(self.c));
        [add(low, excess), middle, _mm512_and_si512(top, splat((1 << TOP_BITS) - 1))]
    }

    /// The canonical elements, as words.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn joined(&self, x: Limbs) -> [__m512i; 2] {
        let x = carried(self.folded(x));
        let less_p = carried([add(x[0], splat(self.c)), x[1], x[2]]);
        let reached_p = _mm512_cmpge_epu64_mask(less_p[2], splat(1 << TOP_BITS));
        let limb = |i: usize| _mm512_mask_blend_epi64(reached_p, x[i], less_p[i]);
        let low = _mm512_or_si512(limb(0), _mm512_slli_epi64::<52>(limb(1)));
        let high =
            _mm512_or_si512(_mm512_srli_epi64::<12>(limb(1)), _mm512_slli_epi64::<40>(limb(2)));
        shuffled(low, high, ZIP)
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn split([front, back]: [__m512i; 2]) -> Limbs {
    let [low, high] = shuffled(front, back, UNZIP);
    let middle = _mm512_or_si512(_mm512_srli_epi64::<52>(low), _mm512_slli_epi64::<12>(high));
    let limb = |words| _mm512_and_si512(words, splat(LIMB));
    [limb(low), limb(middle), _mm512_srli_epi64::<40>(high)]
}

/// The limbs may be negative, but not the number.
#[inline]
#[target_feature(enable = "avx512f")]
fn carried([low, middle, top]: Limbs) -> Limbs {
    let middle = add(middle, _mm512_srai_epi64::<52>(low));
    let limb = |words| _mm512_and_si512(words, splat(LIMB));
    [limb(low), limb(middle), add(top, _mm512_srai_epi64::<52>(middle))]
}

#[inline]
#[target_feature(enable = "avx512f")]
fn shuffled(a: __m512i, b: __m512i, lanes: [[u64; 8]; 2]) -> [__m512i; 2] {
    [
        _mm512_permutex2var_epi64(a, cast(lanes[0]), b),
        _mm512_permutex2var_epi64(a, cast(lanes[1]), b),
    ]
}

#[inline]
#[target_feature(enable = "avx512f")]
fn splat(value: i64) -> __m512i {
    _mm512_set1_epi64(value)
}

#[inline]
#[target_feature(enable = "avx512f")]
fn add(a: __m512i, b: __m512i) -> __m512i {
    _mm512_add_epi64(a, b)
}
