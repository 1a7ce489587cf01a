//! From integers to residues.

use algebra::Modulus;
use algebra::kernels::{Cpu, Limb, Weights};
use bytemuck::cast_slice_mut;
use symmetric::Prg;

use crate::{Coefficients, Evaluations, Integers, Poly, Ring, Scalar};

/// How many coefficients are split at a time, so that their limbs stay in the nearest cache.
pub(crate) const PIECE: usize = 256;

/// A polynomial over the integers.
#[derive(Clone, Copy)]
pub enum Summand<'a> {
    Given(&'a Integers),
    /// Fresh and uniform in [−2^exponent, 2^exponent). It is drawn as limbs, and never stored.
    Wide {
        exponent: usize,
    },
}

impl Summand<'_> {
    fn bits(self) -> usize {
        match self {
            Self::Given(integers) => integers.bits(),
            Self::Wide { exponent } => exponent + 1,
        }
    }

    /// The first bit of each limb, and its size.
    fn limbs(self) -> impl Iterator<Item = (usize, usize)> {
        let bits = self.bits();
        (0..bits).step_by(Limb::BITS).map(move |start| (start, Limb::BITS.min(bits - start)))
    }
}

impl Ring {
    pub fn lift(&self, integers: &Integers) -> Poly<Coefficients> {
        self.lift_scaled(integers, &self.scalar(1))
    }

    pub fn lift_scaled(&self, integers: &Integers, factor: &Scalar) -> Poly<Coefficients> {
        self.lift_sum(&[(Summand::Given(integers), factor)])
    }

    /// Σ summand·factor.
    pub fn lift_sum(&self, terms: &[(Summand, &Scalar)]) -> Poly<Coefficients> {
        let mut poly = self.blank();
        self.lift_onto(&mut poly, false, terms);
        poly
    }

    /// sum ← sum + `factor`·`integers`.
    pub fn add_lifted(&self, sum: &mut Poly<Coefficients>, integers: &Integers, factor: &Scalar) {
        self.add_lifted_sum(sum, &[(Summand::Given(integers), factor)]);
    }

    /// sum ← sum + Σ summand·factor.
    pub fn add_lifted_sum(&self, sum: &mut Poly<Coefficients>, terms: &[(Summand, &Scalar)]) {
        self.lift_onto(sum, true, terms);
    }

    /// [`Ring::lift`], then [`Ring::forward`].
    pub fn evaluate(&self, integers: &Integers) -> Poly<Evaluations> {
        self.forward(self.lift(integers))
    }

    fn lift_onto(&self, sum: &mut Poly<Coefficients>, adds: bool, terms: &[(Summand, &Scalar)]) {
        let (piece, mut prg) = (PIECE.min(self.degree()), None);
        let weights = Vec::from_iter(self.moduli().enumerate().map(|(i, q)| weights(q, i, terms)));
        let count: usize = terms.iter().map(|(summand, _)| summand.limbs().count()).sum();
        let (mut limbs, mut words) = (vec![Limb::default(); count * piece], vec![0; count * piece]);
        for first in (0..self.degree()).step_by(piece) {
            let mut rest = &mut limbs[..];
            for &(summand, _) in terms {
                let own = rest.split_off_mut(..summand.limbs().count() * piece);
                let own = own.expect("they were counted");
                let words = &mut words[..own.len()];
                match summand {
                    Summand::Given(integers) => {
                        assert_eq!(integers.len(), self.degree());
                        split(integers, first, piece, words, own);
                    }
                    Summand::Wide { .. } => {
                        prg.get_or_insert_with(Prg::from_entropy).fill_bytes(cast_slice_mut(words));
                        let pieces = own.chunks_exact_mut(piece).zip(words.chunks_exact(piece));
                        for ((limbs, words), (_, size)) in pieces.zip(summand.limbs()) {
                            set(limbs, words, words, move |word, _| word >> (64 - size));
                        }
                    }
                }
            }
            for ((ntt, row), weights) in self.each(sum).zip(&weights) {
                ntt.weigh(&mut row[first..first + piece], adds, &limbs, weights);
            }
        }
    }
}

/// For the prime at `index`. The limbs are those of x + 2^(bits − 1), which is not negative.
fn weights(q: Modulus, index: usize, terms: &[(Summand, &Scalar)]) -> Weights {
    let (mut factors, mut constant) = (Vec::new(), 0);
    for (summand, factor) in terms {
        let weight = |bit: usize| q.mul(factor.0[index], q.pow(2, bit as u64));
        factors.extend(summand.limbs().map(|(start, _)| weight(start)));
        constant = q.sub(constant, weight(summand.bits() - 1));
    }
    Weights::new(q, factors, constant)
}

/// The limbs of `count` integers from the `first`, with their sign bits flipped.
fn split(integers: &Integers, first: usize, count: usize, planes: &mut [u64], limbs: &mut [Limb]) {
    let (width, bits) = (integers.width(), integers.bits());
    let mut words = &integers.words()[first * width..][..count * width];
    if width > 1 {
        for (index, plane) in planes.chunks_exact_mut(count).take(width).enumerate() {
            plane.iter_mut().zip(words.chunks_exact(width)).for_each(|(word, x)| *word = x[index]);
        }
        words = planes;
    }
    for (limbs, (start, size)) in
        limbs.chunks_exact_mut(count).zip(Summand::Given(integers).limbs())
    {
        let (mask, flip) = ((1 << size) - 1, u64::from(start + size == bits) << (size - 1));
        let [low, high] = [start, start + size - 1].map(|bit| &words[bit / 64 * count..][..count]);
        let shift = start % 64;
        set(limbs, low, high, move |low, high| {
            (low >> shift | high << 1 << (63 - shift)) & mask ^ flip
        });
    }
}

/// Makes each limb from the words at its place.
#[inline(always)]
pub(crate) fn set(limbs: &mut [Limb], low: &[u64], high: &[u64], value: impl Fn(u64, u64) -> u64) {
    Cpu::best().vectorized(
        #[inline(always)]
        move || {
            for (limb, (&low, &high)) in limbs.iter_mut().zip(low.iter().zip(high)) {
                *limb = Limb::new(value(low, high));
            }
        },
    );
}
