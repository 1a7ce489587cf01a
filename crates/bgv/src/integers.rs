//! Polynomials over the integers, with coefficients of any fixed size.

use std::slice::{ChunksExact, ChunksExactMut};

use algebra::PrimeField;
use num_bigint::{BigInt, BigUint, Sign};

/// Integers in [−2^(bits − 1), 2^(bits − 1)), for a public `bits`. Each is ⌈bits/64⌉ little-endian
/// words of two's complement. Arithmetic wraps at that size: callers leave room.
#[derive(Clone, PartialEq, Eq)]
pub struct Integers {
    bits: usize,
    pub(crate) words: Vec<u64>,
}

/// The word that extends a two's complement integer.
#[inline(always)]
pub(crate) fn sign_word(words: &[u64]) -> u64 {
    (words[words.len() - 1] as i64 >> 63) as u64
}

/// Word `i` of a two's complement integer, however short.
#[inline(always)]
fn word(words: &[u64], i: usize) -> u64 {
    words.get(i).copied().unwrap_or(sign_word(words))
}

/// Calls `$work` with two widths, as constants if they are usual ones, so that its loops unroll.
macro_rules! with_widths {
    ($widths:expr, $work:ident($($argument:expr),*)) => {
        match $widths {
            [1, 1] => $work([1, 1], $($argument),*),
            [2, 1] => $work([2, 1], $($argument),*),
            [2, 2] => $work([2, 2], $($argument),*),
            [3, 1] => $work([3, 1], $($argument),*),
            [3, 2] => $work([3, 2], $($argument),*),
            [4, 3] => $work([4, 3], $($argument),*),
            widths => $work(widths, $($argument),*),
        }
    };
}

#[inline(always)]
fn add_all([width, other]: [usize; 2], sums: &mut [u64], terms: &[u64], negate: bool) {
    let flip = u64::from(negate).wrapping_neg();
    for (sum, term) in sums.chunks_exact_mut(width).zip(terms.chunks_exact(other)) {
        let mut carry = negate;
        for (i, sum) in sum.iter_mut().enumerate() {
            (*sum, carry) = sum.carrying_add(word(term, i) ^ flip, carry);
        }
    }
}

#[inline(always)]
fn add_multiples([width, other]: [usize; 2], sums: &mut [u64], terms: &[u64], factor: &[u64]) {
    for (sum, term) in sums.chunks_exact_mut(width).zip(terms.chunks_exact(other)) {
        for shift in 0..width {
            let (digit, mut carry) = (factor.get(shift).copied().unwrap_or(0), 0);
            for (i, sum) in sum[shift..].iter_mut().enumerate() {
                (*sum, carry) = word(term, i).carrying_mul_add(digit, *sum, carry);
            }
        }
    }
}

impl Integers {
    pub fn zero(count: usize, bits: usize) -> Self {
        assert!(bits > 0);
        Self { bits, words: vec![0; count * bits.div_ceil(64)] }
    }

    /// Takes the low `bits` bits of each ⌈bits/64⌉ words as a signed integer.
    pub fn from_words(words: Vec<u64>, bits: usize) -> Self {
        assert!(bits > 0 && words.len().is_multiple_of(bits.div_ceil(64)));
        let mut integers = Self { bits, words };
        integers.wrap();
        integers
    }

    pub fn from_small(values: impl IntoIterator<Item = i64>, bits: usize) -> Self {
        assert!(bits <= 64);
        Self::from_words(values.into_iter().map(|value| value as u64).collect(), bits)
    }

    /// The representatives in (−p/2, p/2).
    pub fn centred<F: PrimeField>(elements: &[F]) -> Self {
        let mut words = Vec::with_capacity(elements.len() * F::BYTES / 8);
        elements.iter().for_each(|element| element.push_signed(&mut words));
        Self { bits: F::BITS, words }
    }

    pub fn from_public(values: &[BigInt]) -> Self {
        let bits = values.iter().map(BigInt::bits).max().unwrap_or(0) as usize + 1;
        let mut integers = Self::zero(values.len(), bits);
        for (words, value) in integers.iter_mut().zip(values) {
            let mut bytes = value.to_signed_bytes_le();
            bytes.resize(size_of_val(words), if value.sign() == Sign::Minus { 0xff } else { 0 });
            bytemuck::cast_slice_mut(words).copy_from_slice(&bytes);
        }
        integers
    }

    pub fn to_public(&self) -> Vec<BigInt> {
        self.iter().map(|words| BigInt::from_signed_bytes_le(bytemuck::cast_slice(words))).collect()
    }

    /// The residues modulo p.
    pub fn reduce<F: PrimeField>(&self) -> Vec<F> {
        self.iter().map(F::from_signed).collect()
    }

    pub fn bits(&self) -> usize {
        self.bits
    }

    /// Words for each integer.
    pub fn width(&self) -> usize {
        self.bits.div_ceil(64)
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.width()
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub fn iter(&self) -> ChunksExact<'_, u64> {
        self.words.chunks_exact(self.width())
    }

    pub(crate) fn iter_mut(&mut self) -> ChunksExactMut<'_, u64> {
        let width = self.width();
        self.words.chunks_exact_mut(width)
    }

    /// The same integers at another size, or their low bits if it is smaller.
    pub fn resized(&self, bits: usize) -> Self {
        let mut resized = Self::zero(self.len(), bits);
        resized.add(self);
        resized
    }

    /// self ← self + other.
    pub fn add(&mut self, other: &Self) {
        self.add_rotated(other, 0);
    }

    /// self ← self − other.
    pub fn sub(&mut self, other: &Self) {
        self.add_rotated(other, self.len());
    }

    /// self ← self + other·X^`power` modulo Xᴺ + 1, for a public power below 2N.
    pub fn add_rotated(&mut self, other: &Self, power: usize) {
        let (count, width) = (self.len(), self.width());
        assert!(other.len() == count && power < 2 * count);
        let (wrapped, moved) = self.words.split_at_mut(power % count * width);
        let (low, high) = other.words.split_at((count - power % count) * other.width());
        for (sums, terms, negate) in [(moved, low, power >= count), (wrapped, high, power < count)]
        {
            with_widths!([width, other.width()], add_all(sums, terms, negate));
        }
        self.wrap();
    }

    /// self ← self + other·factor.
    pub fn add_scaled(&mut self, other: &Self, factor: &BigUint) {
        assert_eq!(other.len(), self.len());
        let (widths, factor) = ([self.width(), other.width()], factor.to_u64_digits());
        with_widths!(widths, add_multiples(&mut self.words, &other.words, &factor));
        self.wrap();
    }

    /// Whether every integer is in [−bound, bound).
    pub fn is_within(&self, bound: &BigUint) -> bool {
        let mut bound = bound.to_u64_digits();
        bound.resize(bound.len().max(self.width()), 0);
        self.iter().fold(true, |all, words| {
            // The complement of a negative x is −x − 1.
            let sign = sign_word(words);
            let below = bound.iter().enumerate().fold(false, |borrow, (i, &bound)| {
                (word(words, i) ^ sign).borrowing_sub(bound, borrow).1
            });
            all & below
        })
    }

    /// Extends the sign from the last of the `bits` bits.
    fn wrap(&mut self) {
        let (width, spare) = (self.width(), 64 * self.width() - self.bits);
        for top in self.words.iter_mut().skip(width - 1).step_by(width) {
            *top = ((*top << spare) as i64 >> spare) as u64;
        }
    }
}
