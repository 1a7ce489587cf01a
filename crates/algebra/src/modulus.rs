//! Arithmetic modulo a prime that fits in one word.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use crate::kernels::mask;

/// An odd modulus q of at most 62 bits. Residues are in [0, q) unless a function says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modulus {
    q: u64,
    one: Multiplier,
    /// 2⁶⁴ mod q.
    radix: Multiplier,
}

/// A public residue w with ⌊w·2⁶⁴/q⌋, which makes products by it cheap (Shoup's method).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Multiplier {
    value: u64,
    quotient: u64,
}

impl Multiplier {
    fn new(value: u64, q: u64) -> Self {
        Self { value, quotient: ((u128::from(value) << 64) / u128::from(q)) as u64 }
    }

    pub fn value(self) -> u64 {
        self.value
    }

    #[cfg(target_arch = "x86_64")]
    pub(crate) fn quotient(self) -> u64 {
        self.quotient
    }
}

/// x mod `bound`, for x below twice that.
#[inline(always)]
pub(crate) fn fold(x: u64, bound: u64) -> u64 {
    x.wrapping_sub(bound).wrapping_add(mask(x < bound) & bound)
}

impl Modulus {
    pub const MAX_BITS: u32 = 62;

    pub fn new(q: u64) -> Self {
        assert!(q > 2 && q % 2 == 1 && q >> Self::MAX_BITS == 0, "not an odd modulus of 62 bits");
        let radix = Multiplier::new(q.wrapping_neg() % q, q);
        Self { q, one: Multiplier::new(1, q), radix }
    }

    /// The primes of exactly `bits` bits that are 1 mod 2·`degree`, from the largest down.
    pub fn ntt_primes(bits: u32, degree: usize) -> impl Iterator<Item = u64> {
        // Every estimate derives its parameters anew, and asks about the same candidates.
        static VERDICTS: Mutex<BTreeMap<u64, bool>> = Mutex::new(BTreeMap::new());
        let is_prime = |&q: &u64| {
            let mut verdicts = VERDICTS.lock().unwrap_or_else(PoisonError::into_inner);
            *verdicts.entry(q).or_insert_with(|| Self::new(q).is_prime())
        };
        let step = 2 * degree as u64;
        let candidates = (1..(1 << bits) / step).rev().map(move |k| k * step + 1);
        candidates.take_while(move |q| q >> (bits - 1) == 1).filter(is_prime)
    }

    /// Miller–Rabin, with bases that decide every 64-bit number.
    pub fn is_prime(self) -> bool {
        let twos = (self.q - 1).trailing_zeros();
        [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37].into_iter().all(|base| {
            let x = self.pow(base % self.q, (self.q - 1) >> twos);
            let mut squares = std::iter::successors(Some(x), |&x| Some(self.mul(x, x)));
            base == self.q
                || x == 1
                || squares.by_ref().take(twos as usize).any(|x| x == self.q - 1)
        })
    }

    #[inline(always)]
    pub fn value(self) -> u64 {
        self.q
    }

    pub fn bits(self) -> u32 {
        self.q.ilog2() + 1
    }

    #[inline(always)]
    pub fn add(self, a: u64, b: u64) -> u64 {
        fold(a.wrapping_add(b), self.q)
    }

    #[inline(always)]
    pub fn sub(self, a: u64, b: u64) -> u64 {
        a.wrapping_sub(b).wrapping_add(mask(a < b) & self.q)
    }

    #[inline(always)]
    pub fn neg(self, a: u64) -> u64 {
        self.sub(0, a)
    }

    /// The factors may be any words.
    #[inline(always)]
    pub fn mul(self, a: u64, b: u64) -> u64 {
        self.reduce_wide(u128::from(a) * u128::from(b))
    }

    #[inline(always)]
    pub fn reduce(self, word: u64) -> u64 {
        self.mul_by(word, self.one)
    }

    #[inline(always)]
    pub fn reduce_wide(self, x: u128) -> u64 {
        self.add(self.mul_by((x >> 64) as u64, self.radix), self.reduce(x as u64))
    }

    /// The residue of a two's complement integer of any number of little-endian words.
    #[inline]
    pub fn reduce_signed(self, words: &[u64]) -> u64 {
        let sign = words.last().map_or(0, |&top| self.neg(top >> 63));
        let append = |high, &word| self.reduce_wide(u128::from(high) << 64 | u128::from(word));
        words.iter().rev().fold(sign, append)
    }

    /// The representative in (−q/2, q/2).
    #[inline(always)]
    pub fn centre(self, a: u64) -> i64 {
        a.wrapping_sub(mask(a > self.q / 2) & self.q) as i64
    }

    /// Prepares a public residue for many products.
    pub fn multiplier(self, value: u64) -> Multiplier {
        Multiplier::new(value % self.q, self.q)
    }

    /// `word`·w, for any word.
    #[inline(always)]
    pub fn mul_by(self, word: u64, w: Multiplier) -> u64 {
        fold(self.mul_by_lazily(word, w), self.q)
    }

    /// The same, in [0, 2q).
    #[inline(always)]
    pub fn mul_by_lazily(self, word: u64, w: Multiplier) -> u64 {
        let quotient = ((u128::from(word) * u128::from(w.quotient)) >> 64) as u64;
        word.wrapping_mul(w.value).wrapping_sub(quotient.wrapping_mul(self.q))
    }

    /// The exponent is public.
    pub fn pow(self, base: u64, exponent: u64) -> u64 {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, |power, bit| {
            let square = self.mul(power, power);
            if exponent >> bit & 1 == 1 { self.mul(square, base) } else { square }
        })
    }

    /// The inverse modulo a prime, or zero for zero.
    pub fn inverse(self, a: u64) -> u64 {
        self.pow(a, self.q - 2)
    }
}
