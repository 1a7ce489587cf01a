//! Sharing the product of an encrypted polynomial and a known one.
//!
//! A multiplier b is lifted at random, to b′ = b + p·v. Then (r₀, r₁) = 2·(b′·D, b′·A + p·e₁) + (F, 0).
//! The *head* r₁ depends on no ciphertext, so one serves all the *bodies* r₀ of a multiplier, each
//! drowned by its own F.
//! Shares and multipliers are polynomials modulo p, by coefficient.

use algebra::PrimeField;
use bgv::{
    Coefficients, Evaluations, Integers, Poly, Rounding, Scalar, Slots, Summand, Switch,
    characteristic, sample,
};
use symmetric::Prg;

use crate::encrypted::Encrypted;
use crate::parameters::Parameters;
use crate::scheme::{Ciphertext, Scheme};

/// A [`Scheme`] with what depends on the field.
pub struct Context<F> {
    pub scheme: Scheme,
    pub slots: Slots<F>,
    pub switch: Switch,
    rounding: Rounding<F>,
    /// 1/p, 2/p, 2 and 1 modulo q, with the switch's weight. Dividing by p moves the plaintext to the
    /// top of the range, where it survives scaling down.
    pub over_p: Scalar,
    twice_over_p: Scalar,
    twice: Scalar,
    once: Scalar,
}

/// b′, times [`Context::twice_over_p`].
pub struct Multiplier(Poly<Evaluations>);

impl<F: PrimeField> Context<F> {
    pub fn new(parameters: Parameters, seed: u128) -> Self {
        let p = characteristic::<F>();
        let scheme = Scheme::new(parameters, p.clone(), seed);
        let (ring, q) = (&scheme.ring, scheme.ring.modulus());
        let over_p = p.modinv(&q).expect("p is no factor of q");
        let switch = Switch::new(ring, scheme.parameters.kept);
        let minus_q = -ring.moduli().fold(F::ONE, |q, prime| q * F::from_u64(prime.value()));
        Self {
            slots: Slots::new(ring.degree()),
            rounding: Rounding::new(&scheme.small, minus_q),
            twice_over_p: switch.weighted(&over_p * 2_u8),
            over_p: switch.weighted(over_p),
            twice: switch.weighted(2),
            once: switch.weighted(1),
            switch,
            scheme,
        }
    }

    /// What to encrypt so that replies multiply `values`: they double the ciphertext.
    pub fn plaintext(values: &[F]) -> Integers {
        let half = (-F::ONE).shift_right(1) + F::ONE;
        Integers::centred(&values.iter().map(|&value| value * half).collect::<Vec<F>>())
    }

    /// Gives the head too.
    pub fn multiplier(&self, coefficients: &[F]) -> (Multiplier, Poly<Evaluations>) {
        let (Scheme { ring, a, .. }, prg) = (&self.scheme, &mut Prg::from_entropy());
        let (b, v) = (Integers::centred(coefficients), sample::ternary(prg, ring.degree()));
        let terms = [(Summand::Given(&b), &self.twice_over_p), (Summand::Given(&v), &self.twice)];
        let b = ring.forward(ring.lift_sum(&terms));
        let head = self.switch.of_product([&b, a], &sample::error(prg, ring.degree()), &self.twice);
        (Multiplier(b), head)
    }

    /// Adds this party's share of the sum of products, which is −F, to `share`.
    pub fn body(
        &self,
        terms: &[(&Multiplier, &Ciphertext)],
        share: &mut [F],
    ) -> Poly<Coefficients> {
        let (ring, terms) = (&self.scheme.ring, terms.iter().map(|&(b, theirs)| [&b.0, theirs]));
        let mut body = ring.inverse_of_products(&Vec::from_iter(terms));
        // F = f + p·E, for a centred f.
        let f = Prg::from_entropy().elements(ring.degree());
        share.iter_mut().zip(&f).for_each(|(share, &f)| *share -= f);
        let (f, exponent) = (Integers::centred(&f), self.scheme.parameters.drowning - F::BITS);
        let noise = [(Summand::Given(&f), &self.over_p), (Summand::Wide { exponent }, &self.once)];
        ring.add_lifted_sum(&mut body, &noise);
        self.switch.apply(body)
    }

    /// Adds this party's share of the sum of products to `share`. Each term has its own head.
    pub fn decrypt(
        &self,
        terms: &[(&Poly<Evaluations>, &Encrypted)],
        body: &Poly<Coefficients>,
        share: &mut [F],
    ) {
        let small = &self.scheme.small;
        let terms = Vec::from_iter(terms.iter().map(|&(head, own)| [head, &own.key]));
        let mut phase = small.inverse_of_products(&terms);
        small.add(&mut phase, body);
        self.rounding.add_to(share, phase);
    }
}
