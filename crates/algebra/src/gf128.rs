//! GF(2¹²⁸) modulo x¹²⁸ + x⁷ + x² + x + 1. Bit i is the coefficient of xⁱ.

use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};

use crate::Field;
use crate::gadget::GadgetField;
use crate::kernels::Cpu;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Gf128(pub u128);

impl Gf128 {
    /// Σ aᵢ·bᵢ over the shorter of the two.
    pub fn dot(a: &[u128], b: &[u128]) -> Self {
        Self::reduce(Cpu::best().carryless_dot(a, b))
    }
}

impl Field for Gf128 {
    const BITS: usize = 128;
    const ZERO: Self = Self(0);
    const ONE: Self = Self(1);
    type Wide = [u128; 2];
    const WIDE_ZERO: [u128; 2] = [0; 2];

    fn from_u64(word: u64) -> Self {
        Self(word.into())
    }

    fn is_canonical(self) -> bool {
        true
    }

    #[inline]
    fn add_product(sum: &mut [u128; 2], a: Self, b: Self) {
        let [low, high] = Cpu::best().carryless_dot(&[a.0], &[b.0]);
        *sum = [sum[0] ^ low, sum[1] ^ high];
    }

    #[inline(always)]
    fn reduce([low, high]: [u128; 2]) -> Self {
        // The bits that x⁷ + x² + x push past x¹²⁷ come round a second time.
        let high = high ^ high >> 127 ^ high >> 126 ^ high >> 121;
        Self(low ^ high ^ high << 1 ^ high << 2 ^ high << 7)
    }

    fn inner_product(a: &[Self], b: &[Self]) -> Self {
        Self::dot(bytemuck::cast_slice(a), bytemuck::cast_slice(b))
    }

    fn inverse(self) -> Self {
        self.pow(&[u64::MAX - 1, u64::MAX])
    }
}

impl GadgetField for Gf128 {
    const PAD_BLOCKS: usize = 1;

    #[inline(always)]
    fn reduce_pad(blocks: &[u128]) -> Self {
        Self(blocks[0])
    }

    #[inline(always)]
    fn add_lazily(a: &[u64], x: &[Self], sums: &mut [u64]) {
        for ((sum, a), x) in sums.iter_mut().zip(a).zip(bytemuck::cast_slice::<_, u64>(x)) {
            *sum = a ^ x;
        }
    }

    #[inline(always)]
    fn horner_step(piece: u64, next: u32) -> u64 {
        piece << 1 ^ u64::from(next)
    }

    #[inline(always)]
    fn absorb_pieces(self, lows: &[u64], highs: &[u64]) -> Self {
        let odd = self.0 ^ join(highs[0], highs[1]);
        Self::reduce([odd << 32 ^ join(lows[0], lows[1]), odd >> 96])
    }
}

#[inline(always)]
fn join(low: u64, high: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

#[expect(clippy::suspicious_arithmetic_impl, reason = "addition is XOR in characteristic two")]
impl Add for Gf128 {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }
}

impl Sub for Gf128 {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.add(other)
    }
}

impl Mul for Gf128 {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::dot(&[self.0], &[other.0])
    }
}

impl Neg for Gf128 {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self
    }
}

impl AddAssign for Gf128 {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Gf128 {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
