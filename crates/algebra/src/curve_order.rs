//! The integers modulo the order of the curve P-256, in which Naor-Reingold's exponents lie.

use std::array;
use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable, pod_read_unaligned};

use crate::gadget::GadgetField;
use crate::{Field, PrimeField, limbs};

type Words = [u64; 4];

const ORDER: Words = [0xf3b9cac2fc632551, 0xbce6faada7179e84, u64::MAX, 0xffffffff00000000];
/// −1/order modulo R, and R² modulo the order, for R = 2²⁵⁶.
const NEGATED_INVERSE: Words =
    [0xccd1c8aaee00bc4f, 0x48c944087d74d2e4, 0x50fe77ecc588c6f6, 0x60d06633a9d6281c];
const R_SQUARED: CurveOrder =
    CurveOrder([0x83244c95be79eea2, 0x4699799c49bd6fa6, 0x2845b2392b6bec59, 0x66e12d94f3d95620]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct CurveOrder(Words);

impl CurveOrder {
    /// Reduces `words + carry·R`, which is below twice the order.
    fn below_twice(words: Words, carry: bool) -> Self {
        let (less, borrow) = limbs::sub(words, ORDER);
        Self(limbs::select(carry | !borrow, less, words))
    }

    /// `self`·`words`/R, by Montgomery's reduction.
    fn scaled_product(self, words: Words) -> Self {
        let (low, high) = limbs::mul(self.0, words);
        let (multiple_low, multiple_high) = limbs::mul(limbs::mul(low, NEGATED_INVERSE).0, ORDER);
        let (sum, carry) = limbs::add(high, multiple_high, limbs::add(low, multiple_low, false).1);
        Self::below_twice(sum, carry)
    }

    fn from_halves(low: Words, high: Words) -> Self {
        Self::below_twice(low, false) + R_SQUARED.scaled_product(high)
    }
}

impl Field for CurveOrder {
    const BITS: usize = 256;
    const ZERO: Self = Self([0; 4]);
    const ONE: Self = Self(limbs::widen(1));
    /// The sum divided by R.
    type Wide = Self;
    const WIDE_ZERO: Self = Self::ZERO;

    fn from_u64(word: u64) -> Self {
        Self(limbs::widen(word))
    }

    fn is_canonical(self) -> bool {
        self.is_below(Self(ORDER))
    }

    fn add_product(sum: &mut Self, a: Self, b: Self) {
        *sum += a.scaled_product(b.0);
    }

    fn reduce(sum: Self) -> Self {
        R_SQUARED.scaled_product(sum.0)
    }

    fn inverse(self) -> Self {
        self.pow((-Self::from_u64(2)).words())
    }
}

impl PrimeField for CurveOrder {
    const MODULUS: &'static [u64] = &ORDER;

    fn from_signed(words: &[u64]) -> Self {
        let negative = words.last().is_some_and(|&top| top >> 63 == 1);
        let append = |Self([a, b, c, top]), &word: &u64| {
            Self::from_halves([word, a, b, c], limbs::widen(top))
        };
        words.iter().rev().fold(Self::select(negative, -Self::ONE, Self::ZERO), append)
    }

    fn push_signed(self, words: &mut Vec<u64>) {
        words.extend(limbs::centred(self.0, ORDER));
    }

    fn is_below(self, other: Self) -> bool {
        limbs::sub(self.0, other.0).1
    }

    fn shift_right(self, by: usize) -> Self {
        Self(limbs::shift_right(self.0, by))
    }

    fn select(condition: bool, yes: Self, no: Self) -> Self {
        Self(limbs::select(condition, yes.0, no.0))
    }
}

impl GadgetField for CurveOrder {
    /// Two would be only 2⁻³² from uniform.
    const PAD_BLOCKS: usize = 4;

    fn reduce_pad(blocks: &[u128]) -> Self {
        let [low, high] = pod_read_unaligned(bytemuck::cast_slice(blocks));
        Self::from_halves(low, high)
    }

    fn add_lazily(a: &[u64], x: &[Self], sums: &mut [u64]) {
        for ((sum, &a), &x) in sums.as_chunks_mut().0.iter_mut().zip(a.as_chunks().0).zip(x) {
            *sum = (Self::below_twice(a, false) + x).0;
        }
    }

    #[inline(always)]
    fn horner_step(piece: u64, next: u32) -> u64 {
        (piece << 1).wrapping_add(u64::from(next))
    }

    fn absorb_pieces(self, lows: &[u64], highs: &[u64]) -> Self {
        let [even, odd] =
            [lows, highs].map(|pieces| Self::below_twice(array::from_fn(|i| pieces[i]), false));
        (self + odd) * Self::from_u64(1 << 32) + even
    }
}

impl Add for CurveOrder {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (sum, carry) = limbs::add(self.0, other.0, false);
        Self::below_twice(sum, carry)
    }
}

impl Sub for CurveOrder {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let (difference, borrow) = limbs::sub(self.0, other.0);
        Self(limbs::add(difference, limbs::select(borrow, ORDER, [0; 4]), false).0)
    }
}

impl Mul for CurveOrder {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::reduce(self.scaled_product(other.0))
    }
}

impl Neg for CurveOrder {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl AddAssign for CurveOrder {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for CurveOrder {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
