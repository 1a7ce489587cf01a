//! What protocols need of a field.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use bytemuck::Pod;

/// A finite field whose elements are stored, and sent, as whole little-endian 64-bit words.
pub trait Field:
    Pod
    + Debug
    + Eq
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
{
    const BITS: usize;
    const BYTES: usize = size_of::<Self>();
    const ZERO: Self;
    const ONE: Self;

    /// A sum of products, not yet reduced.
    type Wide: Copy;
    const WIDE_ZERO: Self::Wide;

    /// The element whose representation is `word`.
    fn from_u64(word: u64) -> Self;

    /// Whether these bytes are an element's one representation. Received bytes may not be.
    fn is_canonical(self) -> bool;

    fn add_product(sum: &mut Self::Wide, a: Self, b: Self);

    fn reduce(sum: Self::Wide) -> Self;

    /// Σ aᵢ·bᵢ over the shorter of the two.
    #[inline(always)]
    fn inner_product(a: &[Self], b: &[Self]) -> Self {
        dot(a.iter().copied().zip(b.iter().copied()))
    }

    /// The inverse, or zero for zero.
    fn inverse(self) -> Self;

    #[inline(always)]
    fn words(&self) -> &[u64] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }

    /// One bit of the representation. The position is public.
    #[inline(always)]
    fn bit(self, position: usize) -> bool {
        (self.words()[position / 64] >> (position % 64)) & 1 == 1
    }

    /// `self` to a public power, given as little-endian words.
    fn pow(self, exponent: &[u64]) -> Self {
        let bits = exponent.iter().rev().flat_map(|word| (0..64).rev().map(move |i| word >> i & 1));
        bits.skip_while(|&bit| bit == 0).fold(Self::ONE, |power, bit| {
            let square = power * power;
            if bit == 1 { square * self } else { square }
        })
    }
}

/// The integers modulo a prime, represented by 0 to p − 1.
pub trait PrimeField: Field {
    /// p, as little-endian words.
    const MODULUS: &'static [u64];

    /// The residue of a two's complement integer of any number of little-endian words.
    fn from_signed(words: &[u64]) -> Self;

    /// Appends the representative in (−p/2, p/2), in two's complement.
    fn push_signed(self, words: &mut Vec<u64>);

    /// Compares representatives.
    fn is_below(self, other: Self) -> bool;

    /// The representative divided by 2^`by`, rounded down. The distance is public.
    fn shift_right(self, by: usize) -> Self;

    /// `yes` if `condition`, else `no`, without a branch.
    fn select(condition: bool, yes: Self, no: Self) -> Self;

    /// Squares each of these public values so many times. They hide each other's latency.
    #[inline(always)]
    fn square_public<const LANES: usize>(values: [Self; LANES], times: usize) -> [Self; LANES] {
        (0..times).fold(values, |values, _| values.map(|x| x * x))
    }

    fn power_of_two(exponent: usize) -> Self {
        Self::from_u64(2).pow(&[exponent as u64])
    }

    /// The bit length of a public representative.
    fn bit_length(self) -> usize {
        let top = self.words().iter().rposition(|&word| word != 0);
        top.map_or(0, |i| 64 * (i + 1) - self.words()[i].leading_zeros() as usize)
    }
}

/// Σ aᵢ·bᵢ, with one reduction.
#[inline(always)]
pub fn dot<F: Field>(pairs: impl IntoIterator<Item = (F, F)>) -> F {
    let mut sum = F::WIDE_ZERO;
    for (a, b) in pairs {
        F::add_product(&mut sum, a, b);
    }
    F::reduce(sum)
}

/// Inverts elements in place, at three products each. If one is zero, all become zero.
pub fn invert_all<F: Field>(values: &mut [F]) {
    let mut product = F::ONE;
    let mut before = Vec::with_capacity(values.len());
    for &value in values.iter() {
        before.push(product);
        product = product * value;
    }
    let mut inverse = product.inverse();
    for (value, before) in values.iter_mut().zip(before).rev() {
        (*value, inverse) = (inverse * before, inverse * *value);
    }
}
