//! Sharing the product of an encrypted polynomial and a known one.
//!
//! A multiplier b is lifted at random, to b′ = b + p·v. Then (r₀, r₁) = 2·(b′·D, b′·A + p·e₁) + (F, 0).
//! The *head* r₁ depends on no ciphertext, so one serves all the *bodies* r₀ of a multiplier, each
//! drowned by its own F.
//! Shares and multipliers are polynomials modulo p, by coefficient.

use algebra::PrimeField;
use bgv::{
    Coefficients, Evaluations, Integers, Poly, Rounding, Scalar, Slots, Switch, characteristic,
    sample,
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
    /// 1/p, 2/p and 2 modulo q, with the switch's weight. Dividing by p moves the plaintext to the
    /// top of the range, where it survives scaling down.
    pub over_p: Scalar,
    twice_over_p: Scalar,
    twice: Scalar,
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
        let (Scheme { ring, small, a, .. }, mut prg) = (&self.scheme, Prg::from_entropy());
        let mut b = ring.lift_scaled(&Integers::centred(coefficients), &self.twice_over_p);
        ring.add_lifted(&mut b, &sample::ternary(&mut prg, ring.degree()), &self.twice);
        let b = ring.forward(b);
        let mut head = ring.inverse(ring.product(&b, a));
        ring.add_lifted(&mut head, &sample::error(&mut prg, ring.degree()), &self.twice);
        (Multiplier(b), small.forward(self.switch.apply(head)))
    }

    /// Adds this party's share of the sum of products, which is −F, to `share`.
    pub fn body(
        &self,
        terms: &[(&Multiplier, &Ciphertext)],
        share: &mut [F],
    ) -> Poly<Coefficients> {
        let (ring, prg) = (&self.scheme.ring, &mut Prg::from_entropy());
        let [(first, ciphertext), others @ ..] = terms else { panic!("a sum has terms") };
        let mut sum = ring.product(&first.0, ciphertext);
        others.iter().for_each(|(b, ciphertext)| ring.add_product(&mut sum, &b.0, ciphertext));
        let mut body = ring.inverse(sum);
        let noise = sample::wide(prg, ring.degree(), self.scheme.parameters.drowning);
        noise.subtract_from(share);
        ring.add_lifted(&mut body, &noise, &self.over_p);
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
        let mut sum = small.product(terms[0].0, &terms[0].1.key);
        terms[1..].iter().for_each(|(head, own)| small.add_product(&mut sum, head, &own.key));
        let mut phase = small.inverse(sum);
        small.add(&mut phase, body);
        self.rounding.add_to(share, phase);
    }
}
