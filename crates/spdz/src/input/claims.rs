//! What an owner claims of values that it has shared.

use std::collections::BTreeMap;
use std::iter::repeat_n;
use std::ops::{Mul, Sub};

use algebra::PrimeField;

/// A clear value at the owner, or a share of it.
pub trait Linear<F>: Copy + Sub<Output = Self> + Mul<F, Output = Self> {}
impl<F, T: Copy + Sub<Output = T> + Mul<F, Output = T>> Linear<F> for T {}

/// One owner's. Everyone holds them as shares, and the owner in the clear as well.
#[derive(Clone)]
pub struct Claims<T> {
    /// Each lies from 0 to its key.
    pub limbs: BTreeMap<usize, Vec<T>>,
    pub bits: Vec<T>,
    pub factors: Vec<(T, T)>,
    /// Each is a sum of the next products of `factors`. The owner needs no clear copy.
    pub results: Vec<T>,
    /// For each run of results: how many there are, and the products in each.
    pub runs: Vec<(usize, usize)>,
}

/// How many claims there are of each kind, which is all that their cost depends on.
#[derive(Clone, Default)]
pub struct Sizes {
    /// By the table's largest entry.
    pub limbs: BTreeMap<usize, usize>,
    /// Bits included.
    pub products: usize,
}

impl<T> Default for Claims<T> {
    fn default() -> Self {
        let (bits, factors, results, runs) = Default::default();
        Self { limbs: BTreeMap::new(), bits, factors, results, runs }
    }
}

impl<T: Copy> Claims<T> {
    /// Claims that each lies from 0 to `largest`.
    pub fn add_limbs(&mut self, largest: usize, limbs: &[T]) {
        match largest {
            1 => self.bits.extend(limbs),
            _ => self.limbs.entry(largest).or_default().extend(limbs),
        }
    }

    pub fn sizes(&self) -> Sizes {
        let limbs = self.limbs.iter().map(|(&largest, limbs)| (largest, limbs.len())).collect();
        Sizes { limbs, products: self.bits.len() + self.factors.len() }
    }

    pub fn looked_up(&self) -> impl Iterator<Item = T> {
        self.limbs.values().flatten().copied()
    }

    /// The factors of w·(ξ − d) for each limb d, of b·(b − 1) for each bit b, and of the products.
    pub fn pairs<'a, F: PrimeField>(
        &'a self,
        inverses: &'a [T],
        xi: F,
        one: T,
    ) -> impl Iterator<Item = (T, T)>
    where
        T: Linear<F>,
    {
        let xi = one * xi;
        let lookups = inverses.iter().zip(self.looked_up()).map(move |(&w, d)| (w, xi - d));
        let bits = self.bits.iter().map(move |&bit| (bit, bit - one));
        lookups.chain(bits).chain(self.factors.iter().copied())
    }

    /// Repeats each result's weight for each of its products.
    pub fn spread<F: Copy>(&self, weights: &[F]) -> impl Iterator<Item = F> {
        let terms = self.runs.iter().flat_map(|&(count, terms)| repeat_n(terms, count));
        weights.iter().zip(terms).flat_map(|(&weight, terms)| repeat_n(weight, terms))
    }
}

impl Sizes {
    pub fn add_limbs(&mut self, largest: usize, count: usize) {
        match largest {
            1 => self.products += count,
            _ => *self.limbs.entry(largest).or_default() += count,
        }
    }

    pub fn looked_up(&self) -> usize {
        self.limbs.values().sum()
    }

    /// The products in the proof.
    pub fn length(&self) -> usize {
        self.looked_up() + self.products
    }

    /// Of all tables together.
    pub fn entries(&self) -> usize {
        self.limbs.keys().map(|largest| largest + 1).sum()
    }
}

/// How often each entry of a table occurs among the limbs.
pub fn occurrences<F: PrimeField>(
    largest: usize,
    limbs: impl Iterator<Item = F>,
) -> impl Iterator<Item = F> {
    let mut counts = vec![0; largest + 1];
    limbs.for_each(|limb| counts[largest.min(limb.words()[0] as usize)] += 1);
    counts.into_iter().map(F::from_u64)
}
