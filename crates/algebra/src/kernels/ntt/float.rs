//! Residues as doubles, for primes below 2⁵⁰.
//!
//! Every value is an integer below 2⁵³ in size, so none is subnormal and all results are exact.
//! Bounds in comments are sizes in multiples of q. Closures would lose the caller's instruction
//! set, so the kernels use plain loops.

use super::lanes::{Lanes, Twice};
use super::{Job, Limb, Weights, butterflies};
use crate::Modulus;

/// Rows are a multiple of this long, so that no kernel has a remainder.
pub const GRANULE: usize = 64;

/// Adding this rounds a number below 2⁵¹ in size to an integer.
const ROUNDER: f64 = (3_u64 << 51) as f64;
/// Adding this leaves a natural number below 2⁵² in the low bits.
const ALIGNER: f64 = (1_u64 << 52) as f64;
/// The same as [`ROUNDER`], to an even integer and below 2⁵².
const EVEN_ROUNDER: f64 = 2.0 * ROUNDER;
/// So many products of a limb and a centred residue, each at most 2⁹⁸, are summed before they are
/// reduced. Added to `ANCHOR` they stay in [2¹⁰¹, 2¹⁰³), where a rounding is off by at most 2⁴⁹.
const LIMBS_AT_ONCE: usize = 10;
const ANCHOR: f64 = (20_u128 << 98) as f64;

pub struct Tables {
    modulus: Modulus,
    /// ψ^rev(i) and their inverses, centred.
    pub roots: Vec<f64>,
    pub inverse_roots: Vec<f64>,
    /// 1/N, and that times the last inverse root.
    pub scales: [f64; 2],
}

/// Arithmetic modulo q in every lane.
#[derive(Clone, Copy)]
pub struct Residues<L> {
    q: L,
    minus_q: L,
    reciprocal: L,
}

impl<L: Lanes> Residues<L> {
    #[inline(always)]
    pub fn twice(self) -> Residues<Twice<L>> {
        let Self { q, minus_q, reciprocal } = self;
        Residues {
            q: Twice(q, q),
            minus_q: Twice(minus_q, minus_q),
            reciprocal: Twice(reciprocal, reciprocal),
        }
    }

    #[inline(always)]
    pub fn read(self, words: &[u64]) -> L {
        L::load(words).xor(L::splat(ALIGNER)).sub(L::splat(ALIGNER))
    }

    /// Stores the residue in [0, q) of an x below 1.
    #[inline(always)]
    pub fn write(self, x: L, words: &mut [u64]) {
        x.add(x.if_negative(self.q)).add(L::splat(ALIGNER)).xor(L::splat(ALIGNER)).store(words);
    }

    /// Gives at most ½, and a rounding error that the other bounds have room for.
    #[inline(always)]
    pub fn reduce(self, x: L) -> L {
        let quotient = x.mul_add(self.reciprocal, L::splat(ROUNDER)).sub(L::splat(ROUNDER));
        quotient.mul_add(self.minus_q, x)
    }

    /// For |a·b| below 2⁵¹q. The quotient is off by at most ½ + |a·b|/(2⁵²q), which for a centred
    /// b and an a of at most B ≤ 4 gives at most ½ + B/8.
    #[inline(always)]
    pub fn mul(self, a: L, b: L) -> L {
        let high = a.mul(b);
        self.reduce(high).add(a.mul_sub(b, high))
    }
}

impl Tables {
    pub fn new(modulus: Modulus, powers: &[u64]) -> Self {
        let (degree, scale) = (powers.len(), modulus.inverse(powers.len() as u64));
        let roots: Vec<f64> = powers.iter().map(|&power| modulus.centre(power) as f64).collect();
        let mut inverse_roots: Vec<f64> = roots.iter().map(|root| -root).collect();
        (0..degree.ilog2()).for_each(|level| inverse_roots[1 << level..2 << level].reverse());
        let last = modulus.neg(modulus.mul(powers[1], scale));
        let scales = [scale, last].map(|scale| modulus.centre(scale) as f64);
        Self { modulus, roots, inverse_roots, scales }
    }

    #[inline(always)]
    pub fn run<L: Lanes>(&self, job: Job, row: &mut [u64]) {
        let q = self.modulus.value() as f64;
        let zq = Residues { q: L::splat(q), minus_q: L::splat(-q), reciprocal: L::splat(1.0 / q) };
        match job {
            Job::Forward => butterflies::forward(zq, self, row),
            Job::Inverse => butterflies::inverse(zq, self, row),
            Job::Mul(other) => products(zq.twice(), Own::Factor(other), [], row),
            Job::AddProduct(a, b) => products(zq.twice(), Own::Term, [(a, b)], row),
            Job::Product(a, b) => products(zq.twice(), Own::Discarded, [(a, b)], row),
            Job::Combine { own, terms, constant } => {
                self.combine(zq.twice().twice(), own, terms, constant, row)
            }
            Job::Weigh { adds, limbs, weights } => {
                weigh(zq.twice().twice(), adds, limbs, weights, row)
            }
        }
    }

    /// Each product is at most ⅝, so ten of them and what came before stay below 2⁵³.
    #[inline(always)]
    fn combine<L: Lanes>(
        &self,
        zq: Residues<L>,
        own: Option<u64>,
        terms: &[(&[u64], u64)],
        constant: u64,
        row: &mut [u64],
    ) {
        let centre = |factor: u64| self.modulus.centre(self.modulus.reduce(factor)) as f64;
        let terms: Vec<_> = terms.iter().map(|&(words, factor)| (words, centre(factor))).collect();
        let (own, constant) = (own.map(centre), L::splat(centre(constant)));
        for (index, piece) in row.chunks_exact_mut(L::WIDTH).enumerate() {
            let mut sum = match own {
                None => constant,
                Some(factor) => constant.add(zq.mul(zq.read(piece), L::splat(factor))),
            };
            for (count, &(words, factor)) in terms.iter().enumerate() {
                if count > 0 && count % 10 == 0 {
                    sum = zq.reduce(sum);
                }
                let words = &words[index * L::WIDTH..][..L::WIDTH];
                sum = sum.add(zq.mul(zq.read(words), L::splat(factor)));
            }
            zq.write(zq.reduce(sum), piece);
        }
    }
}

/// Products are summed exactly, in two parts: `high` takes what it can of each, and `low` the rest.
///
/// In multiples of 2⁴⁹, `low` starts within 3, gains at most 1 for each limb, and then less than 3
/// for the remainder of `high`. So it stays below 2⁵³.
#[inline(always)]
fn weigh<L: Lanes>(
    zq: Residues<L>,
    adds: bool,
    limbs: &[Limb],
    weights: &Weights,
    row: &mut [u64],
) {
    let ((factors, constant), length) = (&weights.centred, row.len());
    let limbs: &[u64] = bytemuck::cast_slice(limbs);
    for (index, piece) in row.chunks_exact_mut(L::WIDTH).enumerate() {
        let (mut low, mut at) = (L::splat(*constant), index * L::WIDTH);
        if adds {
            low = low.add(zq.read(piece));
        }
        for group in factors.chunks(LIMBS_AT_ONCE) {
            let mut high = L::splat(ANCHOR);
            for &factor in group {
                let (limb, factor) = (L::load(&limbs[at..at + L::WIDTH]), L::splat(factor));
                let next = limb.mul_add(factor, high);
                (low, high) = (low.add(limb.mul_add(factor, high.sub(next))), next);
                at += length;
            }
            let (high, rounder) = (high.sub(L::splat(ANCHOR)), L::splat(EVEN_ROUNDER));
            let quotient = high.mul_add(zq.reciprocal, rounder).sub(rounder);
            low = zq.reduce(low.add(quotient.mul_add(zq.minus_q, high)));
        }
        zq.write(low, piece);
    }
}

/// The part that a row's old content has in a sum of products.
#[derive(Clone, Copy)]
enum Own<'a> {
    Discarded,
    Term,
    Factor(&'a [u64]),
}

/// Each product is at most ¾.
#[inline(always)]
fn products<L: Lanes, const PAIRS: usize>(
    zq: Residues<L>,
    own: Own,
    pairs: [(&[u64], &[u64]); PAIRS],
    row: &mut [u64],
) {
    for (index, piece) in row.chunks_exact_mut(L::WIDTH).enumerate() {
        let at = index * L::WIDTH..(index + 1) * L::WIDTH;
        let mut sum = match own {
            Own::Discarded => L::splat(-0.0),
            Own::Term => zq.read(piece),
            Own::Factor(other) => zq.mul(zq.read(piece), zq.read(&other[at.clone()])),
        };
        for (a, b) in pairs {
            sum = sum.add(zq.mul(zq.read(&a[at.clone()]), zq.read(&b[at.clone()])));
        }
        zq.write(if PAIRS == 0 { sum } else { zq.reduce(sum) }, piece);
    }
}
