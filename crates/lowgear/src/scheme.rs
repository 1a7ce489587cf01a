//! Encryption with a key for each ciphertext.

use bgv::{BigUint, Evaluations, Integers, Poly, Ring, Scalar, sample};
use symmetric::Prg;

use crate::parameters::Parameters;

/// (B, D) = (A·s + p·e, A′·s + x). (B, A) encrypts zero, and (D, A′) encrypts x mod p.
pub struct Ciphertext {
    pub b: Poly<Evaluations>,
    pub d: Poly<Evaluations>,
}

/// The parts of a [`crate::parameters::Relation`]: s, e and x, or s, e, e′ and m for x = p·e′ + m.
pub type Witness = Vec<Integers>;

pub struct Scheme {
    pub parameters: Parameters,
    pub ring: Ring,
    /// The ring that replies are switched to.
    pub small: Ring,
    pub a: Poly<Evaluations>,
    pub a_prime: Poly<Evaluations>,
    pub p: Scalar,
    characteristic: BigUint,
}

impl Scheme {
    /// `seed` is a coin, so that nobody chooses A and A′.
    pub fn new(parameters: Parameters, p: BigUint, seed: u128) -> Self {
        let (ring, mut prg) =
            (Ring::new(parameters.degree, &parameters.primes), Prg::from_seed(seed));
        Self {
            small: ring.prefix(parameters.kept),
            a: sample::uniform(&mut prg, &ring),
            a_prime: sample::uniform(&mut prg, &ring),
            p: ring.scalar(p.clone()),
            characteristic: p,
            parameters,
            ring,
        }
    }

    /// A fresh key and noise for a polynomial with centred coefficients.
    pub fn witness(&self, plaintext: &Integers) -> Witness {
        let (degree, width, mut prg) =
            (self.ring.degree(), self.parameters.wide_error, Prg::from_entropy());
        let mut e0 = sample::error(&mut prg, degree).resized(width + 3);
        e0.add(&sample::wide(&mut prg, degree, width));
        e0.add(&sample::wide(&mut prg, degree, width));
        let mut x = plaintext.resized(plaintext.bits() + width + 3);
        x.add_scaled(&e0, &self.characteristic);
        vec![sample::ternary(&mut prg, degree), sample::error(&mut prg, degree), x]
    }

    /// The same for one centred integer, which fills every slot.
    pub fn key_witness(&self, plaintext: Integers) -> Witness {
        let (degree, prg) = (self.ring.degree(), &mut Prg::from_entropy());
        vec![
            sample::ternary(prg, degree),
            sample::error(prg, degree),
            sample::error(prg, degree),
            plaintext,
        ]
    }

    /// Linear in the witness, so it serves for masks and responses too.
    pub fn encrypt(&self, witness: &[Integers]) -> Ciphertext {
        let ring = &self.ring;
        let mut b = ring.forward(ring.lift_scaled(&witness[1], &self.p));
        let mut d = ring.forward(match witness.get(3) {
            None => ring.lift(&witness[2]),
            Some(constant) => {
                let mut x = ring.lift_scaled(&witness[2], &self.p);
                for ((ntt, row), m) in ring.each(&mut x).zip(ring.secret_scalar(constant.words()).0)
                {
                    row[0] = ntt.modulus().add(row[0], m);
                }
                x
            }
        });
        let s = ring.evaluate(&witness[0]);
        ring.add_product(&mut b, &self.a, &s);
        ring.add_product(&mut d, &self.a_prime, &s);
        Ciphertext { b, d }
    }

    pub fn ciphertext_words(&self) -> usize {
        2 * self.ring.packed_words()
    }

    pub fn pack(&self, ciphertext: &Ciphertext) -> Vec<u64> {
        let mut words = vec![0; self.ciphertext_words()];
        self.pack_into(ciphertext, &mut words);
        words
    }

    pub fn pack_into(&self, ciphertext: &Ciphertext, words: &mut [u64]) {
        let (b, d) = words.split_at_mut(self.ring.packed_words());
        self.ring.pack_into(&ciphertext.b, b);
        self.ring.pack_into(&ciphertext.d, d);
    }

    pub fn unpack(&self, words: &[u64]) -> Option<Ciphertext> {
        let (b, d) = words.split_at_checked(self.ring.packed_words())?;
        Some(Ciphertext { b: self.ring.unpack(b)?, d: self.ring.unpack(d)? })
    }
}
