//! Sharing the product of an encrypted binary polynomial and a known one, as [`crate::reply`] does
//! modulo a large prime.

use bgv::{BigUint, Coefficients, Evaluations, Integers, Poly, Scalar, Switch, sample};
use net::{Abort, Mesh, Step, Turn};
use symmetric::Prg;

use crate::encrypted::Encrypted;
use crate::parameters::Parameters;
use crate::scheme::{Scheme, Witness};
use crate::worker::HEAD;

/// A polynomial over GF(2), from the lowest bit up.
pub type Binary = Vec<u128>;

pub struct Replies {
    pub scheme: Scheme,
    switch: Switch,
    /// With the switch's weight. Halving modulo q moves the plaintext to the top of the range.
    half: Scalar,
    one: Scalar,
}

/// The first `count` coefficients.
fn integers(polynomial: &[u128], count: usize) -> Integers {
    let bit = |i: usize| polynomial.get(i / 128).map_or(0, |word| (word >> (i % 128)) as i64 & 1);
    Integers::from_small((0..count).map(bit), 2)
}

fn add_bits(sum: &mut [u128], bits: impl Iterator<Item = bool>) {
    bits.enumerate().for_each(|(i, bit)| sum[i / 128] ^= u128::from(bit) << (i % 128));
}

impl Replies {
    pub fn new(parameters: Parameters, seed: u128) -> Self {
        let scheme = Scheme::new(parameters, BigUint::from(2_u8), seed);
        let switch = Switch::new(&scheme.ring, scheme.parameters.kept);
        let half = switch.weighted((scheme.ring.modulus() + 1_u8) / 2_u8);
        Self { half, one: switch.weighted(1), switch, scheme }
    }

    pub fn degree(&self) -> usize {
        self.scheme.ring.degree()
    }

    pub fn witness(&self, plaintext: &[u128]) -> Witness {
        self.scheme.short_witness(integers(plaintext, 128 * plaintext.len()))
    }

    /// Every party replies with its i-th multiplier to each peer's `factor(i)`. Gives this party's
    /// shares by multiplier, and then by the party whose multiplier it is.
    pub fn exchange<'a>(
        &self,
        mesh: &mut Mesh,
        step: Step,
        multipliers: &[&[u128]],
        factor: impl Fn(usize) -> &'a Encrypted,
    ) -> Result<Vec<Vec<Binary>>, Abort> {
        let (me, parties) = (mesh.me(), mesh.parties());
        let mut shares = vec![vec![vec![0; self.degree() / 128]; parties]; multipliers.len()];
        let bytes = 16 * self.scheme.small.packed_words() * (parties - 1);
        for turn in mesh.pipeline(multipliers.len(), bytes) {
            match turn {
                Turn::Send(i) => {
                    self.send(mesh, step, multipliers[i], factor(i), &mut shares[i][me])
                }
                Turn::Receive(i) => {
                    for peer in mesh.peers() {
                        let phase = self.phase(mesh, peer, step, factor(i))?;
                        let q = self.scheme.parameters.primes[0];
                        let is_near_half = |&w: &u64| (4 * w).wrapping_sub(q) < 2 * q;
                        add_bits(&mut shares[i][peer], phase.words().iter().map(is_near_half));
                    }
                }
            }
        }
        Ok(shares)
    }

    /// One head, and a body for each peer. Adds each F to `share`.
    pub fn send(
        &self,
        mesh: &mut Mesh,
        step: Step,
        multiplier: &[u128],
        factor: &Encrypted,
        share: &mut [u128],
    ) {
        let (Scheme { ring, small, a, parameters, .. }, degree) = (&self.scheme, self.degree());
        let (words, prg) = (small.packed_words(), &mut Prg::from_entropy());
        let mut b = ring.lift_scaled(&integers(multiplier, degree), &self.half);
        ring.add_lifted(&mut b, &sample::ternary(prg, degree), &self.one);
        let b = ring.forward(b);
        let mut head = ring.inverse(ring.product(&b, a));
        ring.add_lifted(&mut head, &sample::error(prg, degree), &self.one);
        let head = small.forward(self.switch.apply(head));
        mesh.compose_for_all(HEAD, words, |words| small.pack_into(&head, words));
        for (peer, ciphertext) in mesh.peers().zip(&factor.theirs) {
            let noise = sample::wide(prg, degree, parameters.drowning);
            add_bits(share, noise.iter().map(|words| words[0] & 1 == 1));
            let mut body = ring.inverse(ring.product(&b, ciphertext));
            ring.add_lifted(&mut body, &noise, &self.half);
            let body = self.switch.apply(body);
            mesh.compose(peer, step, words, |words| small.pack_into(&body, words));
        }
    }

    /// r₀ − s·r₁ modulo q′: near 0 for a zero bit, and near q′/2 for a one.
    pub fn phase(
        &self,
        mesh: &mut Mesh,
        peer: usize,
        step: Step,
        factor: &Encrypted,
    ) -> Result<Poly<Coefficients>, Abort> {
        let small = &self.scheme.small;
        let head: Poly<Evaluations> = self.receive(mesh, peer, HEAD)?;
        let mut phase = small.inverse(small.product(&head, &factor.key));
        small.add(&mut phase, &self.receive(mesh, peer, step)?);
        Ok(phase)
    }

    fn receive<Form>(&self, mesh: &mut Mesh, peer: usize, step: Step) -> Result<Poly<Form>, Abort> {
        let mut words = vec![0; self.scheme.small.packed_words()];
        mesh.receive(peer, step, &mut words)?;
        self.scheme.small.unpack(&words).ok_or_else(|| mesh.malformed(peer))
    }
}
