//! Inverse square roots of public values, by Tonelli–Shanks with tables.

use std::iter::successors;

use crate::kernels::Cpu;
use crate::{PrimeField, Symbol, legendre};

/// Independent powers hide each other's latency.
const LANES: usize = 4;

pub struct InverseRoots<F> {
    /// From x to x^((q − 1)/2).
    chain: Vec<Link>,
    /// g^(−i) and g^(−i·2^HIGH_BITS), for a generator g of the subgroup.
    fine: Vec<F>,
    coarse: Vec<F>,
    /// The i of g^(i·2^HIGH_BITS), sorted by its lowest word.
    logarithms: Vec<(u64, usize)>,
}

/// A step of an addition chain. Its result is the next of the powers, of which x is the first.
struct Link {
    squarings: usize,
    /// The number of the power to multiply by afterwards.
    factor: Option<usize>,
}

/// Our exponents are mostly runs of ones. The first run grows by doubling, and its beginnings serve
/// for the later ones.
fn chain<F: PrimeField>(exponent: F) -> Vec<Link> {
    let (mut links, mut runs, mut left) = (Vec::new(), vec![1], exponent.bit_length() - 1);
    while left > 0 {
        let run_of = |bit, top| (0..top).rev().take_while(|&at| exponent.bit(at) == bit).count();
        let zeros = run_of(false, left);
        let ones = run_of(true, left - zeros);
        let factor = runs.iter().rposition(|&run| run <= ones);
        let squarings = zeros + factor.map_or(0, |factor| runs[factor]);
        if zeros == 0 && runs.len() == links.len() + 1 {
            runs.push(runs[links.len()] + squarings);
        }
        links.push(Link { squarings, factor });
        left -= squarings;
    }
    links
}

impl<F: PrimeField> Default for InverseRoots<F> {
    fn default() -> Self {
        let q = (-F::ONE).shift_right(Self::ADICITY);
        let powers = |base: F| -> Vec<F> {
            successors(Some(F::ONE), |&power| Some(power * base))
                .take(1 << Self::LOW_BITS)
                .collect()
        };
        let non_square = (2..).map(F::from_u64).find(|&x| legendre(x) == Symbol::NonSquare);
        let g = non_square.expect("half of all are").pow(q.words());
        let stride = g.pow(&[1 << Self::HIGH_BITS]);
        let mut logarithms = Vec::from_iter(powers(stride).iter().map(|x| x.words()[0]).zip(0..));
        logarithms.sort_unstable();
        let (fine, coarse) = (powers(g.inverse()), powers(stride.inverse()));
        Self { chain: chain(q.shift_right(1)), fine, coarse, logarithms }
    }
}

impl<F: PrimeField> InverseRoots<F> {
    /// p − 1 = q·2^ADICITY for an odd q.
    const ADICITY: usize = (F::MODULUS[0] - 1).trailing_zeros() as usize;
    /// Logarithms in the subgroup of order 2^ADICITY are found in two parts, this many bits first.
    const LOW_BITS: usize = Self::ADICITY.div_ceil(2);
    const HIGH_BITS: usize = Self::ADICITY - Self::LOW_BITS;

    /// For each value x some y with x·y² = 1, or `None` for zero and non-squares. Which of the two
    /// roots it is depends on x alone.
    pub fn of(&self, values: &[F]) -> Vec<Option<F>> {
        let (mut roots, mut powers) = (Vec::with_capacity(values.len()), Vec::new());
        Cpu::best().vectorized(
            #[inline(always)]
            || {
                for chunk in values.chunks(LANES) {
                    let mut x = [F::ONE; LANES];
                    x[..chunk.len()].copy_from_slice(chunk);
                    let w = self.power(x, &mut powers);
                    let t = times(x, F::square_public(w, 1));
                    let raised = F::square_public(t, Self::HIGH_BITS);
                    roots.extend((0..chunk.len()).map(|i| self.correct(w[i], t[i], raised[i])));
                }
            },
        );
        roots
    }

    #[inline(always)]
    fn power(&self, x: [F; LANES], powers: &mut Vec<[F; LANES]>) -> [F; LANES] {
        let mut power = x;
        powers.clear();
        for &Link { squarings, factor } in &self.chain {
            powers.push(power);
            power = F::square_public(power, squarings);
            if let Some(factor) = factor {
                power = times(power, powers[factor]);
            }
        }
        power
    }

    /// t = x·w² is g^e, so the root is w·g^(−e/2). `raised` is t^(2^HIGH_BITS).
    #[inline(always)]
    fn correct(&self, w: F, t: F, raised: F) -> Option<F> {
        let logarithm = |power: F| {
            let at = self.logarithms.binary_search_by_key(&power.words()[0], |&(word, _)| word);
            at.ok().map(|at| self.logarithms[at].1)
        };
        let low = logarithm(raised)?;
        let half = (low + (logarithm(t * self.fine[low])? << Self::HIGH_BITS)) / 2;
        let root =
            w * self.fine[half % (1 << Self::HIGH_BITS)] * self.coarse[half >> Self::HIGH_BITS];
        (low % 2 == 0).then_some(root)
    }
}

#[inline(always)]
fn times<F: PrimeField>(mut a: [F; LANES], b: [F; LANES]) -> [F; LANES] {
    a.iter_mut().zip(b).for_each(|(a, b)| *a = *a * b);
    a
}
