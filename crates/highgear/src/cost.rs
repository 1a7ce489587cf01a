//! What HighGear takes to meet a demand.

use algebra::PrimeField;
use spdz::cost::Cost;
use spdz::{Demand, Security};

use crate::parameters::{Decryptions, Parameters};
use crate::products::Kind;
use crate::proof::{Source, response_words};
use crate::{batch, keygen};

/// The small messages of a batch on one channel: commitments, salts, coins, checks and frames.
const BATCH_BYTES: f64 = 1100.0;
/// A proof has eight rounds. A sacrifice, or the check of masks, has five.
const PRODUCT_ROUNDS: u64 = 8 + 3 + 5;
const MASK_ROUNDS: u64 = 8 + 2 + 5;

/// Seconds for each residue of a polynomial: to encrypt it, to hash, unpack and add a party's
/// ciphertext, to lower a ciphertext, and for each digit of a product that is decrypted.
const ENCRYPTION: f64 = 1e-7;
const RECEPTION: f64 = 2e-8;
const LOWERING: f64 = 5e-8;
const DIGIT: f64 = 4.5e-8;
/// Seconds for the root behind a random bit, over the cube of the field's words.
const ROOT: f64 = 9e-8;

/// If [`crate::supports`] refuses, the seconds are infinite.
pub fn cost<F: PrimeField>(
    demand: &Demand,
    security: Security,
    threads: usize,
    with_set_up: bool,
) -> Cost {
    let parties = demand.masks.len();
    let Ok(parameters) = Parameters::derive(F::BITS, security, parties) else {
        return Cost { bytes: vec![0; parties], rounds: 0, seconds: f64::INFINITY };
    };
    let mut cost = of_material(&parameters, demand, threads);
    if with_set_up {
        let set_up = keygen::cost(&parameters, threads);
        cost.bytes.iter_mut().zip(set_up.bytes).for_each(|(bytes, more)| *bytes += more);
        cost.rounds += set_up.rounds;
        cost.seconds += set_up.seconds;
    }
    cost
}

/// About the most bytes that a party holds for keys and batches. The factors are fitted to real runs.
pub fn memory<F: PrimeField>(demand: &Demand, security: Security, threads: usize) -> usize {
    let Ok(parameters) = Parameters::derive(F::BITS, security, demand.masks.len()) else {
        return 0;
    };
    let blocks =
        batch::product_blocks(&parameters, threads, Kind::Triples, demand.triples + demand.bits);
    let proven = blocks.iter().sum::<usize>() * Kind::Triples.ciphertexts();
    let in_transit = 2 * parameters.parties + 4;
    let ciphertexts = proven + blocks.len() * (parameters.repetitions() + in_transit);
    4 * ciphertexts * 16 * parameters.primes.len() * parameters.degree
}

/// The fraction of a new key's life that it takes, on any number of channels.
pub fn life_needed<F: PrimeField>(demand: &Demand, security: Security) -> f64 {
    let parameters = Parameters::derive(F::BITS, security, demand.masks.len());
    parameters.map_or(f64::INFINITY, |parameters| life_under(&parameters, demand))
}

pub fn life_under(parameters: &Parameters, demand: &Demand) -> f64 {
    let products = [(Kind::Triples, demand.triples), (Kind::Squares, demand.bits)]
        .map(|(kind, count)| kind.decryptions(count.div_ceil(parameters.degree)));
    // At worst each block loses a mask to a check.
    let blocks = demand.masks.iter().map(|count| count.div_ceil(parameters.degree - 1) as u64);
    let masks = Decryptions { products: 0, macs: blocks.sum() };
    products.into_iter().chain([masks]).map(|decryptions| parameters.wear(decryptions)).sum()
}

pub fn of_material(parameters: &Parameters, demand: &Demand, threads: usize) -> Cost {
    let bytes = vec![0.0; parameters.parties];
    let mut bill = Bill { parameters, threads, bytes, rounds: 0, seconds: 0.0 };
    bill.products(Kind::Triples, demand.triples);
    bill.products(Kind::Squares, demand.bits);
    bill.seconds += demand.bits as f64 * ROOT * (parameters.field_bits / 64).pow(3) as f64;
    bill.masks(demand.masks.clone());
    let bytes = bill.bytes.iter().map(|&bytes| bytes as u64).collect();
    Cost { bytes, rounds: bill.rounds, seconds: bill.seconds }
}

/// Follows the batches that a stock asks for, taking each run of equal ones at once.
struct Bill<'a> {
    parameters: &'a Parameters,
    threads: usize,
    bytes: Vec<f64>,
    rounds: u64,
    seconds: f64,
}

impl Bill<'_> {
    fn products(&mut self, kind: Kind, mut wanted: usize) {
        let degree = self.parameters.degree;
        // Each square is opened to make a bit, which takes seven more rounds.
        let (opened, rounds) = match kind {
            Kind::Triples => (3, PRODUCT_ROUNDS),
            Kind::Squares => (4, PRODUCT_ROUNDS + 7),
        };
        while wanted > 0 {
            let channels = batch::product_blocks(self.parameters, self.threads, kind, wanted);
            let made = channels.iter().sum::<usize>() * degree;
            let times = (wanted / made).max(1);
            for blocks in channels {
                let ciphertexts = blocks * kind.ciphertexts();
                self.channel(times, &vec![Source::Everyone; ciphertexts], ciphertexts + 2 * blocks);
            }
            let openings = times * made * opened * self.parameters.field_bits / 8;
            self.bytes.iter_mut().for_each(|bytes| *bytes += openings as f64);
            self.rounds += times as u64 * rounds;
            wanted = wanted.saturating_sub(times * made);
        }
    }

    fn masks(&mut self, mut wanted: Vec<usize>) {
        while wanted.iter().any(|&count| count > 0) {
            let channels = batch::mask_blocks(self.parameters, self.threads, &wanted);
            let mut made = vec![0_usize; wanted.len()];
            channels.iter().flatten().for_each(|&owner| made[owner] += self.parameters.degree);
            let full =
                wanted.iter().zip(&made).filter_map(|(count, &made)| count.checked_div(made));
            let times = full.min().unwrap_or(0).max(1);
            for owners in channels {
                let sources: Vec<Source> = owners.into_iter().map(Source::Only).collect();
                self.channel(times, &sources, sources.len());
            }
            self.rounds += times as u64 * MASK_ROUNDS;
            for (count, made) in wanted.iter_mut().zip(made) {
                *count = count.saturating_sub(times * made.saturating_sub(1));
            }
        }
    }

    /// One channel's proof and decryptions, so many times over.
    fn channel(&mut self, times: usize, sources: &[Source], decryptions: usize) {
        let (parameters, times) = (self.parameters, times as f64);
        let (repetitions, ciphertext) = (parameters.repetitions(), 16 * parameters.packed_words());
        // Decryption shares go to the first party only, so this is a mean over the peers.
        let shares =
            (2 * decryptions * parameters.degree) as f64 / (parameters.parties - 1).max(1) as f64;
        let (mut most_encrypted, mut received) = (0, 0);
        for (party, bytes) in self.bytes.iter_mut().enumerate() {
            let own = sources.iter().filter(|source| source.includes(party)).count();
            let masks = if own > 0 { repetitions } else { 0 };
            let proof = (own + masks) * ciphertext + masks * 8 * response_words(parameters);
            *bytes += times * (proof as f64 + BATCH_BYTES + if party > 0 { shares } else { 0.0 });
            most_encrypted = most_encrypted.max(own + masks);
            received += own + masks;
        }
        let work = (most_encrypted + repetitions) as f64 * ENCRYPTION
            + received as f64 * RECEPTION
            + sources.len() as f64 * LOWERING
            + (decryptions * parameters.digits().len()) as f64 * DIGIT;
        self.seconds += times * work * (parameters.degree * parameters.primes.len()) as f64;
    }
}
