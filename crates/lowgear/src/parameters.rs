//! The ring and every width, derived from the field, the security level and the number of parties.
//!
//! `docs/spec/lowgear.md` explains each step. Only integers are used, so all machines agree.

use algebra::kernels::Ntt;
use algebra::{Modulus, PrimeField};
use bgv::sample::ERROR_BOUND;
use bgv::{BigUint, Switch, characteristic, most_modulus_bits};
use spdz::Security;

pub use crate::relation::{Part, Relation};

/// How often a prover may start. An honest attempt fails less than once in a hundred.
pub const MOST_ATTEMPTS: usize = 8;
/// U: the most ciphertexts in one proof.
pub const MOST_CIPHERTEXTS: usize = 16;
/// The most products that one reply sums.
pub const MOST_TERMS: usize = 16;
/// A reply to a fresh ciphertext counts as this many replies to a MAC key, which leak far less.
/// The ring of stored keys follows from it and from the noise: if that changes, so must their version.
pub const PRODUCT_WEIGHT: u64 = 3 << 19;
/// The modulus is sized for the first life. Where the lattice limit forbids that, a larger ring is
/// taken only if the second is out of reach too.
const AMPLE_LIFE: u64 = 1 << 41;
const SHORTEST_LIFE: u64 = 1 << 32;

#[derive(Clone)]
pub struct Parameters {
    pub degree: usize,
    /// The factors of q. Replies are switched down to the first `kept`.
    pub primes: Vec<u64>,
    pub kept: usize,
    /// e₀ is an ordinary error plus two integers in [−2^wide_error, 2^wide_error).
    pub wide_error: usize,
    /// F is uniform in an interval within [−2^drowning, 2^drowning), and all but as wide.
    pub drowning: usize,
    pub key_proof: Relation,
    pub topgear: Relation,
    /// How many replies, by weight, each peer may get under one MAC key.
    pub life: u64,
}

fn power_of_two(exponent: usize) -> BigUint {
    BigUint::from(1_u8) << exponent
}

/// ⌈log₂x⌉.
pub(crate) fn log_above(x: &BigUint) -> usize {
    (x - 1_u8).bits() as usize
}

impl Parameters {
    pub fn new<F: PrimeField>(security: Security, parties: usize) -> Self {
        let p = characteristic::<F>();
        let fitting = (13..=16).find_map(|log_degree| {
            let limit = most_modulus_bits(1 << log_degree)? as usize;
            Self::within(limit, 1 << log_degree, &p, security.bits(), parties)
        });
        fitting.expect("the largest ring has room for every field and level")
    }

    /// A ring that hides nothing, in which tests run quickly.
    #[cfg(test)]
    pub fn insecure<F: PrimeField>(security: Security, parties: usize) -> Self {
        Self::within(1000, 64, &characteristic::<F>(), security.bits(), parties).unwrap()
    }

    fn within(
        limit: usize,
        degree: usize,
        p: &BigUint,
        security: usize,
        parties: usize,
    ) -> Option<Self> {
        let (field_bits, wide_error) = (p.bits() as usize, security + 4);
        // Masks are so much wider than secrets that all `exposed` responses pass 99 times in 100.
        let part = |count: usize, bound: BigUint, exposed: usize| Part {
            count,
            exponent: log_above(&(&bound * exposed * 100_u8)),
            bound,
        };
        let small = |bound: u32, exposed| part(degree, bound.into(), exposed);
        let restarts = MOST_ATTEMPTS.ilog2() as usize;

        let rows = (security + 2 + restarts).div_ceil(degree.ilog2() as usize + 1);
        // The masks of x set the drowning, so x may cause two thirds of the restarts.
        let exposed = rows * 3 * degree * MOST_CIPHERTEXTS;
        let noise = part(degree, (p << (wide_error + 1)) + p * ERROR_BOUND + p / 2_u8, exposed / 2);
        let parts = vec![small(1, exposed), noise];
        let topgear = Relation { parts, rows, powers: 2 * degree };

        // With one more row and fewer challenges, the proven bound is tighter.
        let (rows, powers) = (rows + 1, 1 << (security + 1 + restarts).div_ceil(rows + 1));
        let exposed = rows * 2 * degree;
        let parts = vec![small(1, exposed), part(degree, p * ERROR_BOUND + p / 2_u8, exposed)];
        let key_proof = Relation { parts, rows, powers };

        // Each honest party replies to each corrupt one, and all of it may leak 2^−(security + 2).
        let pairs = (parties * parties / 4).max(1);
        let leak = (mean_shift(&topgear, p) * degree * pairs) << (security + 2);
        assert!(mean_shift(&key_proof, p) * PRODUCT_WEIGHT <= mean_shift(&topgear, p));
        let wanted = log_above(&(&leak * AMPLE_LIFE / PRODUCT_WEIGHT)) - 1;
        // All peers' replies are added before they are decrypted.
        let headroom = 2 + (parties - 1).next_power_of_two().ilog2() as usize;
        let drowning = wanted.min(limit - headroom);
        let life = u64::try_from(power_of_two(drowning + 1) * PRODUCT_WEIGHT / leak).ok()?;
        if life < SHORTEST_LIFE {
            return None;
        }

        let bits = drowning + headroom;
        let switched_to = |kept_bits: usize| {
            let mut primes = Vec::new();
            add_primes(&mut primes, kept_bits, degree);
            let kept = primes.len();
            add_primes(&mut primes, bits - kept_bits, degree);
            let (key_proof, topgear) = (key_proof.clone(), topgear.clone());
            Self { degree, primes, kept, wide_error, drowning, key_proof, topgear, life }
        };
        let fewest = field_bits + degree.ilog2() as usize + 3;
        (fewest..bits).map(switched_to).find(|candidate| candidate.always_decrypts(p, parties - 1))
    }

    /// Whether the noise of honest replies, the switch's error and the rounding's stay below ½.
    fn always_decrypts(&self, p: &BigUint, peers: usize) -> bool {
        let [s, x] = [0, 1].map(|part| &self.topgear.parts[part].bound);
        let (q, small): (BigUint, BigUint) =
            (self.primes.iter().product(), self.primes[..self.kept].iter().product());
        let product = (x * 3_u8 + s * ERROR_BOUND * 2_u8) * p * self.degree * MOST_TERMS;
        let noise = product + power_of_two(self.drowning);
        let switch =
            p * (MOST_TERMS * self.degree + 1) * Switch::error_bound(self.primes.len() - self.kept);
        (noise + switch * (&q / small)) * (256 * peers) < q * 127_u8
    }

    /// The words in a packed polynomial of the first `primes` primes.
    pub fn packed_words(&self, primes: usize) -> usize {
        self.degree / 64
            * self.primes[..primes].iter().map(|q| q.ilog2() as usize + 1).sum::<usize>()
    }
}

/// The mean size of what the drowning noise must hide in one coefficient of a reply, if the
/// multiplier is uniform and the ciphertext is the worst whose double passes that proof.
pub fn mean_shift(proof: &Relation, p: &BigUint) -> BigUint {
    let degree = proof.parts[0].count;
    let [s, x] = [0, 1].map(|part| power_of_two(proof.parts[part].exponent) * proof.powers);
    // A coefficient of b + p·v has the variance 9p²/12.
    x * p * 3_u8 * ((degree / 12).isqrt() + 1) + s * ERROR_BOUND * p * degree
}

/// Appends as few new primes as have vector kernels and `bits` bits in all.
fn add_primes(primes: &mut Vec<u64>, bits: usize, degree: usize) {
    let count = bits.div_ceil(Ntt::VECTOR_BITS as usize);
    for size in (0..count).map(|i| (bits + i) / count) {
        let new = Modulus::ntt_primes(size as u32, degree).find(|prime| !primes.contains(prime));
        primes.push(new.expect("such primes are plentiful"));
    }
}
