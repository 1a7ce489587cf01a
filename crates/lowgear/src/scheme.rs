//! Encryption with a key for each ciphertext.

use bgv::{BigUint, Evaluations, Integers, Poly, Ring, Scalar, sample};
use symmetric::Prg;

use crate::parameters::Parameters;

/// D = A·s + x, which encrypts x mod p.
pub type Ciphertext = Poly<Evaluations>;

/// The parts of a [`crate::parameters::Relation`]: s and x, or s, e and m for x = p·e + m.
pub type Witness = Vec<Integers>;

pub struct Scheme {
    pub parameters: Parameters,
    pub ring: Ring,
    /// The ring that replies are switched to.
    pub small: Ring,
    pub a: Poly<Evaluations>,
    pub p: Scalar,
    characteristic: BigUint,
}

impl Scheme {
    /// `seed` is a coin, so that nobody chooses A.
    pub fn new(parameters: Parameters, p: BigUint, seed: u128) -> Self {
        let (ring, mut prg) =
            (Ring::new(parameters.degree, &parameters.primes), Prg::from_seed(seed));
        // Saved keys hold the seed, and their A is its second polynomial.
        sample::uniform::<Evaluations>(&mut prg, &ring);
        Self {
            small: ring.prefix(parameters.kept),
            a: sample::uniform(&mut prg, &ring),
            p: ring.scalar(p.clone()),
            characteristic: p,
            parameters,
            ring,
        }
    }

    /// A fresh key and wide noise for a polynomial with centred coefficients.
    pub fn witness(&self, plaintext: &Integers) -> Witness {
        let (degree, width, mut prg) =
            (self.ring.degree(), self.parameters.wide_error, Prg::from_entropy());
        let mut e0 = sample::error(&mut prg, degree).resized(width + 3);
        e0.add(&sample::wide(&mut prg, degree, width));
        e0.add(&sample::wide(&mut prg, degree, width));
        self.with_error(plaintext, &e0, &mut prg)
    }

    /// The same with an ordinary error.
    pub fn key_witness(&self, plaintext: &Integers) -> Witness {
        let prg = &mut Prg::from_entropy();
        self.with_error(plaintext, &sample::error(prg, self.ring.degree()), prg)
    }

    /// s, e and m apart, for a plaintext of only the lowest coefficients.
    pub fn short_witness(&self, plaintext: Integers) -> Witness {
        let (degree, prg) = (self.ring.degree(), &mut Prg::from_entropy());
        vec![sample::ternary(prg, degree), sample::error(prg, degree), plaintext]
    }

    fn with_error(&self, plaintext: &Integers, error: &Integers, prg: &mut Prg) -> Witness {
        let mut x = plaintext.resized(plaintext.bits() + error.bits());
        x.add_scaled(error, &self.characteristic);
        vec![sample::ternary(prg, self.ring.degree()), x]
    }

    /// Linear in the witness, so it serves for masks and responses too.
    pub fn encrypt(&self, witness: &[Integers]) -> Ciphertext {
        self.encrypt_under(&self.ring.evaluate(&witness[0]), witness)
    }

    /// The same, where `s` is the witness's own.
    pub fn encrypt_under(&self, s: &Poly<Evaluations>, witness: &[Integers]) -> Ciphertext {
        let ring = &self.ring;
        let x = match witness.get(2) {
            None => ring.lift(&witness[1]),
            Some(low) => {
                let mut x = ring.lift_scaled(&witness[1], &self.p);
                for (ntt, row) in ring.each(&mut x) {
                    let q = ntt.modulus();
                    row.iter_mut()
                        .zip(low.iter())
                        .for_each(|(x, m)| *x = q.add(*x, q.reduce_signed(m)));
                }
                x
            }
        };
        ring.forward_with_product(x, &self.a, s)
    }

    pub fn pack(&self, ciphertext: &Ciphertext) -> Vec<u64> {
        let mut words = Vec::new();
        self.ring.pack(ciphertext, &mut words);
        words
    }
}
