//! One ring for any number of parties. `scripts/levels` recomputes what these sizes achieve.

use algebra::Modulus;
use bgv::BigUint;
use bgv::sample::ERROR_BOUND;
use spdz::Security;

use crate::parameters::{MOST_ATTEMPTS, Parameters, Part, Relation, log_above};

/// The only level on offer.
pub const SECURITY: Security = Security::DEFAULT;
pub const DEGREE: usize = 8192;
/// Of one batch, and so of one proof.
pub const MOST_BLOCKS: usize = 64;
/// In the life of the keys.
pub const MOST_BATCHES: usize = 1 << 16;
/// To one peer in a batch.
const MOST_REPLIES: u64 = 1 << 9;

/// How many values one reply to a MAC key holds.
pub const fn values(degree: usize) -> usize {
    degree / 256
}

/// The triples of a block. One more would leave a factor no spare bits to lose in a bet.
pub const fn points(degree: usize) -> usize {
    values(degree) - 1
}

/// `topgear` is the proof of factors, though its challenges are 0 and 1. Only tests give another
/// degree than [`DEGREE`].
pub fn parameters(degree: usize) -> Parameters {
    let rows = SECURITY.bits() + 1 + MOST_ATTEMPTS.ilog2() as usize;
    let relation = |plaintext_bits: usize, ciphertexts: usize| {
        // Masks are so much wider than secrets that all responses pass 99 times in 100.
        let slack = 100 * rows * (2 * degree + plaintext_bits) * ciphertexts;
        let part = |(count, bound): (usize, u32)| {
            let bound = BigUint::from(bound);
            Part { count, exponent: log_above(&(&bound * slack)), bound }
        };
        let parts = [(degree, 1), (degree, ERROR_BOUND), (plaintext_bits, 1)].map(part);
        Relation { parts: parts.into(), rows, powers: 1 }
    };
    let primes = |bits, count| Modulus::ntt_primes(bits, DEGREE).take(count);
    Parameters {
        degree,
        primes: primes(18, 1).chain(primes(46, 3)).collect(),
        kept: 1,
        wide_error: 0,
        drowning: 153,
        key_proof: relation(128, 1),
        topgear: relation(degree / 2, MOST_BLOCKS),
        life: MOST_BATCHES as u64 * MOST_REPLIES,
    }
}
