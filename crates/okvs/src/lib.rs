//! An oblivious key-value store: the garbled cuckoo table of Garimella and others (ePrint 2021/883).
//!
//! A store is three segments of q field elements, and then the coefficients of a polynomial D from
//! the constant up. A key x enters as h = 1/(x + s) for a public salt s. It decodes to the sum of
//! D(h) and one cell of each segment, so decoding is linear in the store. If the values are uniform,
//! so is the store, whatever the keys.
//!
//! The field must be far larger than q³. Time and memory accesses depend on the keys.

mod encode;
mod peel;

use algebra::{Field, PrimeField, invert_all};
use bytemuck::{bytes_of_mut, cast_slice_mut};

pub use self::encode::encode;

/// Of D. Encoding fails if peeling leaves more keys than this.
pub const COEFFICIENTS: usize = 16;
/// A store for fewer keys has the size for so many, since small ones fail too often.
pub const LEAST_KEYS: usize = 1000;

/// q, for a store of at most `n` keys.
pub fn segment_len(n: usize) -> usize {
    (55 * n.max(LEAST_KEYS)).div_ceil(100)
}

/// All cells of a store of at most `n` keys.
pub fn store_len(n: usize) -> usize {
    3 * segment_len(n) + COEFFICIENTS
}

/// Each key's h = 1/(x + s), unless one of the sums is zero.
pub fn hashes<F: Field>(keys: &[F], salt: F) -> Option<Vec<F>> {
    let mut hs = Vec::from_iter(keys.iter().map(|&x| x + salt));
    invert_all(&mut hs);
    (hs.first() != Some(&F::ZERO)).then_some(hs)
}

/// Divides the representative from 0 to p − 1, and gives the quotient and the remainder.
#[inline]
pub fn divide<F: PrimeField>(mut x: F, by: u64) -> (F, u64) {
    let (words, by): (&mut [u64], _) = (cast_slice_mut(bytes_of_mut(&mut x)), u128::from(by));
    let remainder = words.iter_mut().rev().fold(0, |remainder: u64, word| {
        let both = u128::from(remainder) << 64 | u128::from(*word);
        *word = (both / by) as u64;
        (both - u128::from(*word) * by) as u64
    });
    (x, remainder)
}

/// The digits d and the rest r for which h = d₀ + q·d₁ + q²·d₂ + q³·r, as integers.
#[inline]
pub fn digits<F: PrimeField>(h: F, q: usize) -> ([usize; 3], F) {
    let mut rest = h;
    let digits = std::array::from_fn(|_| {
        let digit;
        (rest, digit) = divide(rest, q as u64);
        digit as usize
    });
    (digits, rest)
}

/// The three cells of a key, counted from the start of the store.
#[inline]
pub fn positions<F: PrimeField>(h: F, q: usize) -> [usize; 3] {
    let ([first, second, third], _) = digits(h, q);
    [first, q + second, 2 * q + third]
}

/// What one column's `store` holds for the key with this `h`.
#[inline]
pub fn decode<F: PrimeField>(store: &[F], h: F) -> F {
    let (cells, polynomial) = store.split_at(store.len() - COEFFICIENTS);
    sum(cells, positions(h, cells.len() / 3)) + evaluate(polynomial, h)
}

/// [`decode`] for many keys. It reads the cells in a pass of their own, so that the reads overlap.
pub fn decode_all<F: PrimeField>(store: &[F], hs: &[F]) -> Vec<F> {
    let (cells, polynomial) = store.split_at(store.len() - COEFFICIENTS);
    let mut values = Vec::from_iter(hs.iter().map(|&h| evaluate(polynomial, h)));
    for (values, hs) in values.chunks_mut(1024).zip(hs.chunks(1024)) {
        let places = Vec::from_iter(hs.iter().map(|&h| positions(h, cells.len() / 3)));
        values.iter_mut().zip(places).for_each(|(value, at)| *value += sum(cells, at));
    }
    values
}

#[inline(always)]
fn sum<F: Field>(cells: &[F], [first, second, third]: [usize; 3]) -> F {
    cells[first] + cells[second] + cells[third]
}

/// Horner's rule in x⁴, over groups of four terms that need one reduction each.
#[inline(always)]
fn evaluate<F: Field>(polynomial: &[F], x: F) -> F {
    let square = x * x;
    let (cube, fourth) = (square * x, square * square);
    polynomial.as_chunks().0.iter().rev().fold(F::ZERO, |above, &[a, b, c, d]| {
        a + algebra::dot([(b, x), (c, square), (d, cube), (above, fourth)])
    })
}
