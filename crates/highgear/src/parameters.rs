//! The ring and the bounds that follow from a field, a security level and a number of parties.
//!
//! Every noise bound holds in the worst case, coefficient by coefficient. `docs/spec/highgear.md`
//! derives them.

use std::ops::Range;

use algebra::Modulus;
use bgv::most_modulus_bits;
use bgv::sample::ERROR_BOUND;
use spdz::Security;

/// How many ciphertexts of one party a proof covers at most: TopGear's U.
pub const MOST_PROVEN: usize = 16;
/// How often a proof may begin.
pub const MOST_ATTEMPTS: usize = 9;
/// The chance that an honest attempt is given up is at most one in this for a lone prover's
/// repetitions, and so one in 24 for all.
const RESTART_ODDS: usize = 32;
/// A key must last for this many triples.
const LEAST_LIFE: f64 = (1 << 30) as f64;
/// Key generation's check has room for sums over this many parties.
const MOST_PARTIES: usize = 1024;
const DEGREES: [usize; 4] = [8192, 16384, 32768, 65536];
/// A smaller prime would take too little noise with it when it is dropped.
const LEAST_TOP_BITS: u64 = 40;
/// log₂ of what fixed-point arithmetic can add to noise/q₀ in a decryption.
const FRACTION_ERROR_BITS: i32 = -188;

#[derive(Clone, Debug)]
pub struct Parameters {
    pub field_bits: usize,
    pub security: Security,
    pub parties: usize,
    pub degree: usize,
    /// Those of q₀, and last the one that a proven ciphertext drops.
    pub primes: Vec<u64>,
}

/// A count of distributed decryptions, by how much noise they carry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Decryptions {
    /// Of a product of two proven ciphertexts.
    pub products: u64,
    /// Of a product with the encrypted MAC key.
    pub macs: u64,
}

impl Parameters {
    /// The smallest ring, and then the fewest primes, within the lattice limits.
    pub fn derive(field_bits: usize, security: Security, parties: usize) -> Result<Self, String> {
        let bits = security.bits();
        if field_bits < security.smallest_field() {
            return Err(format!("a field of {field_bits} bits is too small for security {bits}"));
        }
        if parties > MOST_PARTIES {
            return Err(format!("HighGear takes at most {MOST_PARTIES} parties"));
        }
        let within_limit = |degree| {
            Self::of_degree(field_bits, security, parties, degree, most_modulus_bits(degree)?)
        };
        DEGREES.into_iter().find_map(within_limit).ok_or_else(|| {
            format!(
                "HighGear has no secure parameters for {parties} parties with a field of \
                 {field_bits} bits at security {bits}"
            )
        })
    }

    /// A ring that is far too small to hide anything.
    #[cfg(test)]
    pub fn insecure(field_bits: usize, security: Security, parties: usize, degree: usize) -> Self {
        Self::of_degree(field_bits, security, parties, degree, 2000).unwrap()
    }

    fn of_degree(
        field_bits: usize,
        security: Security,
        parties: usize,
        degree: usize,
        limit: u64,
    ) -> Option<Self> {
        let (word, mut low) = (u64::from(Modulus::MAX_BITS), Vec::new());
        for prime in Modulus::ntt_primes(Modulus::MAX_BITS, degree) {
            low.push(prime);
            let room = limit.checked_sub(word * low.len() as u64)?;
            if room < LEAST_TOP_BITS {
                break;
            }
            let mut candidates = Modulus::ntt_primes(room.min(word) as u32, degree);
            let top = candidates.find(|prime| !low.contains(prime))?;
            let primes = [&low[..], &[top]].concat();
            let parameters = Self { field_bits, security, parties, degree, primes };
            if parameters.life_in_triples() >= LEAST_LIFE {
                return Some(parameters);
            }
        }
        None
    }

    pub fn low_primes(&self) -> &[u64] {
        &self.primes[..self.primes.len() - 1]
    }

    pub fn top_prime(&self) -> u64 {
        self.primes[self.primes.len() - 1]
    }

    /// The runs of primes into which key switching cuts a coefficient. Each is about as large as p.
    pub fn digits(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let (size, primes) = (self.field_bits / 64, self.low_primes().len());
        (0..primes).step_by(size).map(move |first| first..primes.min(first + size))
    }

    /// The length of a polynomial modulo q as it travels.
    pub fn packed_words(&self) -> usize {
        let bits: usize = self.primes.iter().map(|prime| prime.ilog2() as usize + 1).sum();
        (self.degree * bits).div_ceil(64)
    }

    /// TopGear's V. A cheater has a try with each worker, since it can stall the unlucky ones. One
    /// more repetition outweighs up to N workers.
    pub fn repetitions(&self) -> usize {
        self.lone_repetitions() + 1
    }

    /// Each has 2N + 1 challenges, and a cheater has several attempts.
    fn lone_repetitions(&self) -> usize {
        let bits = self.security.bits() + 2 + MOST_ATTEMPTS.ilog2() as usize;
        bits.div_ceil(self.degree.ilog2() as usize + 1)
    }

    /// log₂ of bounds on an honest encryption's x = m + p·e₀, v and e₁.
    pub fn witness_bits(&self) -> [usize; 3] {
        let error = ERROR_BOUND.ilog2() as usize + 1;
        [self.field_bits + error, 0, error]
    }

    /// log₂ of bounds on the masks for x, v and e₁ in a proof. They decide the primes, to which
    /// stored keys are bound.
    pub fn mask_bits(&self) -> [usize; 3] {
        let coefficients = self.parties * self.lone_repetitions() * 3 * self.degree;
        let slack = (RESTART_ODDS * coefficients * MOST_PROVEN).next_power_of_two();
        self.witness_bits().map(|bits| bits + slack.ilog2() as usize)
    }

    /// Into how many steps a decryption share divides q₀.
    pub fn steps(&self) -> usize {
        2 * self.parties + 1
    }

    /// The largest coefficient of a key's error, which is a sum over the parties.
    pub fn key_error(&self) -> usize {
        self.parties * ERROR_BOUND as usize
    }

    /// The noise of a doubled ciphertext whose proof passed.
    pub fn proven_noise(&self) -> f64 {
        let [x, v, e] = self.mask_bits().map(|bits| power_of_two(bits as i32));
        let degree = self.degree as f64;
        let response = x + self.p() * degree * (self.key_error() as f64 * v + e);
        2.0 * degree * self.parties as f64 * response
    }

    /// The same after the last prime is dropped, with room for the public part of a resharing.
    pub fn factor_noise(&self) -> f64 {
        self.proven_noise() / self.top_prime() as f64 + self.p() * (self.degree + 2) as f64 / 2.0
    }

    pub fn product_noise(&self) -> f64 {
        self.noise_of_product_with(self.factor_noise())
    }

    pub fn mac_noise(&self) -> f64 {
        self.noise_of_product_with(self.p() * (self.key_error() + self.parties) as f64)
    }

    /// What part of a key's life these take. All its decryptions together may be 2^−security from
    /// showing nothing of their noise.
    pub fn wear(&self, Decryptions { products, macs }: Decryptions) -> f64 {
        let q0: f64 = self.low_primes().iter().map(|&prime| prime as f64).product();
        let distance = |noise: f64| {
            (self.degree * self.steps()) as f64 * (noise / q0 + power_of_two(FRACTION_ERROR_BITS))
        };
        let total = products as f64 * distance(self.product_noise())
            + macs as f64 * distance(self.mac_noise());
        total * power_of_two(self.security.bits() as i32)
    }

    pub fn life_in_triples(&self) -> f64 {
        self.degree as f64 / self.wear(Decryptions { products: 2, macs: 5 })
    }

    pub fn noise_of_product_with(&self, other: f64) -> f64 {
        let digit = |primes: Range<usize>| {
            primes.len() as f64 * power_of_two(Modulus::MAX_BITS as i32 * primes.len() as i32)
        };
        let switching = self.digits().map(digit).sum::<f64>() * self.p() * self.key_error() as f64;
        self.degree as f64 * (self.factor_noise() * other + switching)
    }

    /// Just above p.
    fn p(&self) -> f64 {
        power_of_two(self.field_bits as i32)
    }
}

/// Exact on every platform, so that all parties derive the same parameters.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}
