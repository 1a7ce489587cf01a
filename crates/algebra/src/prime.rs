//! The three prime fields. Each prime is 1 mod 2¹⁷ (for NTTs) and 2 mod 3 (cubing permutes).

use std::array;

use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use crate::gadget::GadgetField;
use crate::kernels::{Cpu, mask};
use crate::{Field, PrimeField, limbs};

pub type P64 = Fp<1, { (123 << 17) - 1 }>;
pub type P128 = Fp<2, { (63 << 17) - 1 }>;
pub type P256 = Fp<4, { (537 << 17) - 1 }>;

/// An integer modulo p = 2^(64·N) − C, for C below 2²⁷. Reduction replaces 2^(64·N) by C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Fp<const N: usize, const C: u64>([u64; N]);

#[derive(Clone, Copy)]
pub struct Wide<const N: usize> {
    low: [u64; N],
    high: [u64; N],
    carries: u64,
}

impl<const N: usize, const C: u64> Fp<N, C> {
    const P: [u64; N] = {
        let mut p = [u64::MAX; N];
        p[0] = C.wrapping_neg();
        p
    };

    #[inline(always)]
    fn c_if(condition: bool) -> [u64; N] {
        limbs::widen(mask(condition) & C)
    }

    /// Reduces `words + carry·2^(64·N)`, which is below 2p.
    #[inline(always)]
    fn below_twice(words: [u64; N], carry: bool) -> Self {
        let (_, reached_p) = limbs::add(words, limbs::widen(C), false);
        Self(limbs::add(words, Self::c_if(carry | reached_p), false).0)
    }

    /// Reduces `words + top·2^(64·N)`, for `top` below 2³⁶.
    #[inline(always)]
    fn with_top(words: [u64; N], top: u64) -> Self {
        let (sum, carry) = limbs::add(words, limbs::widen(top.wrapping_mul(C)), false);
        Self::below_twice(sum, carry)
    }

    #[inline(always)]
    fn from_halves(low: [u64; N], high: [u64; N]) -> Self {
        let (words, top) = limbs::mul_add(high, C, low);
        Self::with_top(words, top)
    }

    /// `self`·2⁶⁴ + `word`.
    #[inline(always)]
    fn append(self, word: u64) -> Self {
        let low = array::from_fn(|i| if i == 0 { word } else { self.0[i - 1] });
        Self::from_halves(low, limbs::widen(self.0[N - 1]))
    }
}

impl<const N: usize, const C: u64> Field for Fp<N, C> {
    const BITS: usize = 64 * N;
    const ZERO: Self = Self([0; N]);
    const ONE: Self = Self(limbs::widen(1));
    type Wide = Wide<N>;
    const WIDE_ZERO: Wide<N> = Wide { low: [0; N], high: [0; N], carries: 0 };

    #[inline(always)]
    fn from_u64(word: u64) -> Self {
        Self::below_twice(limbs::widen(word), false)
    }

    #[inline(always)]
    fn is_canonical(self) -> bool {
        limbs::sub(self.0, Self::P).1
    }

    #[inline(always)]
    fn add_product(sum: &mut Wide<N>, a: Self, b: Self) {
        let (low, high) = limbs::mul(a.0, b.0);
        let (low, carry) = limbs::add(sum.low, low, false);
        let (high, carry) = limbs::add(sum.high, high, carry);
        *sum = Wide { low, high, carries: sum.carries.wrapping_add(u64::from(carry)) };
    }

    #[inline(always)]
    fn reduce(sum: Wide<N>) -> Self {
        // A sum has fewer than 2³⁶ terms: no array is that long.
        Self::from_halves(sum.low, Self::with_top(sum.high, sum.carries).0)
    }

    fn inverse(self) -> Self {
        self.pow(&limbs::sub(Self::P, limbs::widen(2)).0)
    }
}

impl<const N: usize, const C: u64> PrimeField for Fp<N, C> {
    const MODULUS: &'static [u64] = &Self::P;

    #[inline]
    fn from_signed(words: &[u64]) -> Self {
        let negative = words.last().is_some_and(|&top| top >> 63 == 1);
        let sign = Self::select(negative, -Self::ONE, Self::ZERO);
        let (pieces, top) = words.as_chunks::<N>();
        let top = top.iter().rev().fold(sign, |value, &word| value.append(word));
        pieces.iter().rev().fold(top, |value, &piece| Self::from_halves(piece, value.0))
    }

    fn push_signed(self, words: &mut Vec<u64>) {
        words.extend(limbs::centred(self.0, Self::P));
    }

    #[inline(always)]
    fn is_below(self, other: Self) -> bool {
        limbs::sub(self.0, other.0).1
    }

    #[inline]
    fn shift_right(self, by: usize) -> Self {
        Self(limbs::shift_right(self.0, by))
    }

    /// Until the end, any words may stand for a residue.
    #[inline(always)]
    fn square_public<const LANES: usize>(values: [Self; LANES], times: usize) -> [Self; LANES] {
        let mut values = values;
        for _ in 0..times {
            for Self(words) in &mut values {
                let (low, high) = limbs::mul(*words, *words);
                let (sum, top) = limbs::mul_add(high, C, low);
                let (sum, carry) = limbs::add(sum, limbs::widen(top.wrapping_mul(C)), false);
                *words = sum;
                if carry {
                    // Then the sum is below 2⁵⁴.
                    words[0] += C;
                }
            }
        }
        values.map(|Self(words)| Self::below_twice(words, false))
    }

    #[inline(always)]
    fn select(condition: bool, yes: Self, no: Self) -> Self {
        Self(limbs::select(condition, yes.0, no.0))
    }
}

impl<const N: usize, const C: u64> GadgetField for Fp<N, C> {
    const PAD_BLOCKS: usize = N.div_ceil(2);

    #[inline(always)]
    fn reduce_pad(blocks: &[u128]) -> Self {
        Self(limbs::widen((blocks[0] >> 64) as u64)).append(blocks[0] as u64)
    }

    #[inline(always)]
    fn add_lazily(a: &[u64], x: &[Self], sums: &mut [u64]) {
        if N == 2 {
            return Cpu::best().add_lazily(cast_slice(a), cast_slice(x), C, cast_slice_mut(sums));
        }
        for ((sum, &a), x) in sums.as_chunks_mut().0.iter_mut().zip(a.as_chunks::<N>().0).zip(x) {
            let (words, carry) = limbs::add(a, x.0, false);
            // If `a` was not reduced, this may not be either; nor can it carry again.
            *sum = Self::below_twice(words, carry).0;
        }
    }

    #[inline(always)]
    fn horner_step(piece: u64, next: u32) -> u64 {
        (piece << 1).wrapping_add(u64::from(next))
    }

    #[inline(always)]
    fn absorb_pieces(self, lows: &[u64], highs: &[u64]) -> Self {
        let even = array::from_fn(|i| lows[i]);
        let odd = Self::below_twice(array::from_fn(|i| highs[i]), false);
        let (words, top) = limbs::mul_add((self + odd).0, 1 << 32, even);
        Self::with_top(words, top)
    }
}

impl<const N: usize, const C: u64> Add for Fp<N, C> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (sum, carry) = limbs::add(self.0, other.0, false);
        Self::below_twice(sum, carry)
    }
}

impl<const N: usize, const C: u64> Sub for Fp<N, C> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        let (difference, borrow) = limbs::sub(self.0, other.0);
        Self(limbs::sub(difference, Self::c_if(borrow)).0)
    }
}

impl<const N: usize, const C: u64> Mul for Fp<N, C> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let (low, high) = limbs::mul(self.0, other.0);
        Self::from_halves(low, high)
    }
}

impl<const N: usize, const C: u64> Neg for Fp<N, C> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl<const N: usize, const C: u64> AddAssign for Fp<N, C> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<const N: usize, const C: u64> SubAssign for Fp<N, C> {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
