//! Four elements at a time. After two levels, each lane transforms one quarter by itself.
//!
//! An element is five limbs of 26 bits. Each grows by at most 2²⁷ a level, and so stays below 2³².

use std::arch::x86_64::*;
use std::array::from_fn;

use bytemuck::cast;

type Limbs = [__m256i; 5];
/// By limb and lane.
type Roots = [[u32; 4]; 5];

const LIMB: i64 = (1 << 26) - 1;
/// The part of the fifth limb that lies below 2¹²⁸.
const TOP: i64 = (1 << 24) - 1;

/// The compiler would leave these loops rolled up, and the limbs in memory. By default over the limbs.
macro_rules! unrolled {
    ($i:ident => $body:expr) => {
        unrolled!($i in 0 1 2 3 4 => $body)
    };
    ($i:ident in $($value:literal)* => $body:expr) => {
        [$({ let $i: usize = $value; $body }),*]
    };
}

pub struct Avx2 {
    c: i64,
    /// Of the first two levels, in every lane.
    first: [Roots; 3],
    /// As the roots of a transform of a quarter of the length.
    quarters: Vec<Roots>,
}

impl Avx2 {
    pub fn new(c: u64, roots: &[[u64; 2]]) -> Self {
        let limbs = |places: [usize; 4]| {
            let limb = |root: u128, at: usize| (root >> (26 * at)) as u32 & LIMB as u32;
            from_fn(|at| places.map(|place| limb(cast(roots[place]), at)))
        };
        let quarters = (0..roots.len() / 4).map(|node| {
            let blocks = 1 << node.max(1).ilog2();
            limbs(from_fn(|lane| node + (3 + lane) * blocks))
        });
        Self {
            c: c as i64,
            first: [1, 2, 3].map(|at| limbs([at; 4])),
            quarters: quarters.collect(),
        }
    }

    #[target_feature(enable = "avx2")]
    pub fn forward(&self, values: &mut [[u64; 2]]) {
        let quarter = self.quarters.len();
        assert_eq!(values.len(), 4 * quarter);
        let mut row = Vec::with_capacity(quarter);
        for at in (0..quarter).step_by(4) {
            let [mut w, mut x, mut y, mut z] = unrolled!(lane in 0 1 2 3 => {
                split(*values[lane * quarter + at..].first_chunk().expect("it has four"))
            });
            self.spread(&mut w, &mut y, &self.first[0]);
            self.spread(&mut x, &mut z, &self.first[0]);
            self.spread(&mut w, &mut x, &self.first[1]);
            self.spread(&mut y, &mut z, &self.first[2]);
            let columns = unrolled!(i => transposed([w[i], x[i], y[i], z[i]]));
            row.extend(unrolled!(element in 0 1 2 3 => unrolled!(i => columns[i][element])));
        }
        self.descend(&mut row, 1);
        for (at, &limbs) in row.iter().enumerate() {
            let [low, high]: [[u64; 4]; 2] = cast(self.joined(limbs));
            (0..4).for_each(|lane| values[lane * quarter + at] = [low[lane], high[lane]]);
        }
    }

    /// Depth first until a block fits the nearest cache.
    #[target_feature(enable = "avx2")]
    fn descend(&self, row: &mut [Limbs], node: usize) {
        let (len, is_long) = (row.len(), row.len() > 128);
        for blocks in (0..if is_long { 1 } else { len.ilog2() }).map(|level| 1 << level) {
            let roots = &self.quarters[node * blocks..];
            for (block, root) in row.chunks_exact_mut(len / blocks).zip(roots) {
                let (left, right) = block.split_at_mut(len / blocks / 2);
                for (x, y) in left.iter_mut().zip(right) {
                    self.spread(x, y, root);
                }
            }
        }
        if is_long {
            let (left, right) = row.split_at_mut(len / 2);
            self.descend(left, 2 * node);
            self.descend(right, 2 * node + 1);
        }
    }

    /// x + y·root, and x − y·root + 2p.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn spread(&self, x: &mut Limbs, y: &mut Limbs, root: &Roots) {
        let product = self.product(*y, root);
        let twice_p = [LIMB + 1 - self.c, LIMB, LIMB, LIMB, TOP];
        *y = unrolled!(i => _mm256_sub_epi64(add(x[i], splat(2 * twice_p[i])), product[i]));
        *x = unrolled!(i => add(x[i], product[i]));
    }

    /// With whole limbs, but for a top one of up to 2²⁴ + 2⁸.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn product(&self, y: Limbs, root: &Roots) -> Limbs {
        let mut sums = [_mm256_setzero_si256(); 10];
        let w = unrolled!(j => _mm256_cvtepu32_epi64(cast(root[j])));
        unrolled!(j => unrolled!(i => sums[i + j] = add(sums[i + j], times(y[i], w[j]))));
        unrolled!(i => carry(&mut sums, 4 + i));
        // 2¹³⁰ is 4c.
        let mut low = unrolled!(i => add(sums[i], times(sums[5 + i], splat(4 * self.c))));
        carry(&mut low, 3);
        self.folded(low)
    }

    /// Replaces 2¹²⁸ by c, for a top limb below 2⁵⁶, and carries.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn folded(&self, mut x: Limbs) -> Limbs {
        x[0] = add(x[0], times(_mm256_srli_epi64::<24>(x[4]), splat(self.c)));
        x[4] = _mm256_and_si256(x[4], splat(TOP));
        carried(x)
    }

    /// The low and the high words of the canonical elements.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn joined(&self, x: Limbs) -> [__m256i; 2] {
        let x = self.folded(x);
        let less_p = carried([add(x[0], splat(self.c)), x[1], x[2], x[3], x[4]]);
        let reached_p = _mm256_cmpgt_epi64(less_p[4], splat(TOP));
        let limb = |i: usize| _mm256_blendv_epi8(x[i], less_p[i], reached_p);
        let low = add(_mm256_slli_epi64::<26>(limb(1)), _mm256_slli_epi64::<52>(limb(2)));
        let high = add(_mm256_slli_epi64::<14>(limb(3)), _mm256_slli_epi64::<40>(limb(4)));
        [add(low, limb(0)), add(high, _mm256_srli_epi64::<12>(limb(2)))]
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn split(four: [[u64; 2]; 4]) -> Limbs {
    let [[a, w], [b, x], [c, y], [d, z]] = four;
    let [low, high]: [__m256i; 2] = cast([a, b, c, d, w, x, y, z]);
    let middle = add(_mm256_srli_epi64::<52>(low), _mm256_slli_epi64::<12>(high));
    let limb = |words| _mm256_and_si256(words, splat(LIMB));
    let (second, fourth) = (_mm256_srli_epi64::<26>(low), _mm256_srli_epi64::<14>(high));
    [limb(low), limb(second), limb(middle), limb(fourth), _mm256_srli_epi64::<40>(high)]
}

#[inline]
#[target_feature(enable = "avx2")]
fn transposed([w, x, y, z]: [__m256i; 4]) -> [__m256i; 4] {
    let even = [_mm256_unpacklo_epi64(w, x), _mm256_unpacklo_epi64(y, z)];
    let odd = [_mm256_unpackhi_epi64(w, x), _mm256_unpackhi_epi64(y, z)];
    [
        _mm256_permute2x128_si256::<0x20>(even[0], even[1]),
        _mm256_permute2x128_si256::<0x20>(odd[0], odd[1]),
        _mm256_permute2x128_si256::<0x31>(even[0], even[1]),
        _mm256_permute2x128_si256::<0x31>(odd[0], odd[1]),
    ]
}

#[inline]
#[target_feature(enable = "avx2")]
fn carried(mut x: Limbs) -> Limbs {
    unrolled!(i in 0 1 2 3 => carry(&mut x, i));
    x
}

#[inline]
#[target_feature(enable = "avx2")]
fn carry(limbs: &mut [__m256i], from: usize) {
    limbs[from + 1] = add(limbs[from + 1], _mm256_srli_epi64::<26>(limbs[from]));
    limbs[from] = _mm256_and_si256(limbs[from], splat(LIMB));
}

#[inline]
#[target_feature(enable = "avx2")]
fn times(a: __m256i, b: __m256i) -> __m256i {
    _mm256_mul_epu32(a, b)
}

#[inline]
#[target_feature(enable = "avx2")]
fn splat(value: i64) -> __m256i {
    _mm256_set1_epi64x(value)
}

#[inline]
#[target_feature(enable = "avx2")]
fn add(a: __m256i, b: __m256i) -> __m256i {
    _mm256_add_epi64(a, b)
}
