//! Scaling from one modulus to another without leaving RNS form.

use algebra::kernels::{Limb, Ntt, Weights};
use algebra::{Modulus, PrimeField};
use bytemuck::pod_read_unaligned;
use num_bigint::{BigInt, BigUint};

use crate::lift::{PIECE, set};
use crate::{Coefficients, Evaluations, Integers, Poly, Ring, Scalar, characteristic};

/// The inverse modulo `q` of the product of all other `moduli`.
fn cofactor_inverse(q: Modulus, moduli: impl Iterator<Item = Modulus>) -> u64 {
    q.inverse(moduli.filter(|&other| other != q).fold(1, |all, other| q.mul(all, other.value())))
}

/// Drops the last primes of a ring: z modulo q becomes nearly z/Q, where Q is the product of the
/// dropped primes. All primes have at most [`Ntt::VECTOR_BITS`] bits.
///
/// With yⱼ = z·(Q/qⱼ)⁻¹ mod qⱼ, z/Q − Σ yⱼ/qⱼ is an integer, and the sum of k terms is in [0, k).
pub struct Switch {
    ring: Ring,
    small: Ring,
    /// For each kept prime, −1/qⱼ for each dropped one, and the middle of their sum's range.
    inverses: Vec<Weights>,
}

impl Switch {
    pub fn new(ring: &Ring, kept: usize) -> Self {
        assert!(ring.moduli().all(|q| q.bits() <= Ntt::VECTOR_BITS));
        let dropped = ring.moduli().skip(kept);
        let inverses = |q: Modulus| {
            let inverses = dropped.clone().map(|other| q.neg(q.inverse(other.value())));
            Weights::new(q, inverses.collect(), dropped.len() as u64 / 2)
        };
        let inverses = ring.moduli().take(kept).map(inverses).collect();
        Self { ring: ring.clone(), small: ring.prefix(kept), inverses }
    }

    /// `factor` times the weight that [`Switch::apply`] expects. Callers can usually fold it into a
    /// product that they compute anyway.
    pub fn weighted(&self, factor: impl Into<BigInt>) -> Scalar {
        let (dropped, factor) =
            (self.ring.moduli().skip(self.inverses.len()), self.ring.scalar(factor));
        let weigh =
            |(q, factor): (Modulus, u64)| q.mul(factor, cofactor_inverse(q, dropped.clone()));
        Scalar(self.ring.moduli().zip(factor.0).map(weigh).collect())
    }

    /// The most by which a coefficient differs from z/Q.
    pub fn error_bound(dropped: usize) -> usize {
        dropped.div_ceil(2)
    }

    /// From z times the weight to a polynomial of the [`Ring::prefix`] of the kept primes.
    pub fn apply(&self, mut weighted: Poly<Coefficients>) -> Poly<Coefficients> {
        let mut rows: Vec<_> = self.ring.each(&mut weighted).collect();
        let (kept, dropped) = rows.split_at_mut(self.inverses.len());
        let piece = PIECE.min(self.ring.degree());
        let mut limbs = vec![Limb::default(); dropped.len() * piece];
        for first in (0..self.ring.degree()).step_by(piece).filter(|_| !dropped.is_empty()) {
            for (limbs, (_, y)) in limbs.chunks_exact_mut(piece).zip(&*dropped) {
                set(limbs, &y[first..], &y[first..], |y, _| y);
            }
            for ((ntt, row), inverses) in kept.iter_mut().zip(&self.inverses) {
                ntt.weigh(&mut row[first..first + piece], true, &limbs, inverses);
            }
        }
        weighted.truncate(self.inverses.len());
        weighted
    }

    /// [`Switch::apply`] of a·b + `factor`·`integers`, transformed. The kept rows of a·b never leave
    /// that form.
    pub fn of_product(
        &self,
        [a, b]: [&Poly<Evaluations>; 2],
        integers: &Integers,
        factor: &Scalar,
    ) -> Poly<Evaluations> {
        let (ring, mut rest) = (&self.ring, self.ring.blank::<Coefficients>());
        for (index, ((ntt, row), (a, b))) in
            ring.each(&mut rest).zip(a.rows().zip(b.rows())).enumerate()
        {
            if index < self.inverses.len() {
                row.fill(0);
            } else {
                ntt.product(row, a, b);
                ntt.inverse(row);
            }
        }
        ring.add_lifted(&mut rest, integers, factor);
        self.small.forward_with_product(self.apply(rest), a, b)
    }
}

/// Takes x modulo q to factor·round(p·x/q) modulo p (Halevi, Polyakov and Shoup's method), unless
/// p·x/q is within 2⁻⁸ of a tie. There are at most 64 primes of at most 50 bits.
///
/// With yⱼ = x·(q/qⱼ)⁻¹ mod qⱼ, p·x/q is Σ yⱼ·p/qⱼ modulo p.
pub struct Rounding<F> {
    ring: Ring,
    inverses: Scalar,
    /// Of each p/qⱼ: the whole part times the factor, and 64 bits of the fraction.
    ratios: Vec<(F, u64)>,
    factor: F,
}

impl<F: PrimeField> Rounding<F> {
    pub fn new(ring: &Ring, factor: F) -> Self {
        assert!(ring.moduli().len() <= 64 && ring.moduli().all(|q| q.bits() <= 50));
        let ratio = |q: Modulus| {
            let ratio: BigUint = (characteristic::<F>() << 64) / q.value();
            let mut bytes = ratio.to_bytes_le();
            bytes.resize(8 + F::BYTES, 0);
            (pod_read_unaligned::<F>(&bytes[8..]) * factor, pod_read_unaligned(&bytes[..8]))
        };
        let inverses = Scalar(ring.moduli().map(|q| cofactor_inverse(q, ring.moduli())).collect());
        Self { ring: ring.clone(), inverses, ratios: ring.moduli().map(ratio).collect(), factor }
    }

    /// Adds the result to `sums`, coefficient by coefficient.
    pub fn add_to(&self, sums: &mut [F], mut poly: Poly<Coefficients>) {
        assert_eq!(sums.len(), self.ring.degree());
        self.ring.scale(&mut poly, &self.inverses);
        let rows: Vec<_> = poly.rows().zip(self.ratios.iter().copied()).collect();
        // With the usual lengths known, the loop over the rows is unrolled.
        match rows[..] {
            [a, b] => self.add_rounded(sums, &[a, b]),
            [a, b, c] => self.add_rounded(sums, &[a, b, c]),
            _ => self.add_rounded(sums, &rows),
        }
    }

    #[inline(always)]
    fn add_rounded(&self, sums: &mut [F], rows: &[(&[u64], (F, u64))]) {
        let small = |word: u64| {
            let mut element = F::ZERO;
            bytemuck::cast_slice_mut(std::slice::from_mut(&mut element))[0] = word;
            element
        };
        for (index, sum) in sums.iter_mut().enumerate() {
            let (mut whole, mut fraction) = (F::WIDE_ZERO, 1_u128 << 63);
            for &(row, (ratio, part)) in rows {
                F::add_product(&mut whole, ratio, small(row[index]));
                fraction = fraction.wrapping_add(u128::from(row[index]) * u128::from(part));
            }
            F::add_product(&mut whole, self.factor, small((fraction >> 64) as u64));
            *sum += F::reduce(whole);
        }
    }
}
