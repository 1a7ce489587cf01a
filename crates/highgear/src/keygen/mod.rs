//! The joint key generation (Rotaru et al., ePrint 2019/1300, Figure 13).
//!
//! Every secret is sampled once, in a field of its own with a MAC key that is thrown away
//! afterwards. [`mabits`] carries the secrets to all the primes of q together, and checks there.

mod arithmetic;
pub mod mabits;
pub mod sample;
mod shuffle;
pub mod sparse;

use algebra::{P128, P256, PrimeField};
use bgv::{Evaluations, Integers, Poly, Scalar};
use lowgear::LowGear;
use net::{Abort, Mesh, Step};
use spdz::cost::{Cost, Round, Tally};
use spdz::{MacKey, Party, Preprocessing, Share, ShareField, Stock};

use crate::keys::{Keys, MAC_KEY_SAMPLE, SWITCHING_SAMPLES, sample_count};
use crate::parameters::Parameters;
use crate::scheme::Scheme;

pub const KEY_SHARES: Step = Step::new("shares of the public keys");

/// The small integers that the keys are made from, authenticated in the field `K`.
pub struct Secrets<K> {
    pub key: Vec<Share<K>>,
    pub square: Vec<Share<K>>,
    /// By sample.
    pub errors: Vec<Vec<Share<K>>>,
    /// The sums of the parties' bytes of their shares of Δ.
    pub mac_key_bytes: Vec<Share<K>>,
}

/// Whether the sampling runs in the 256-bit field. The 64-bit one leaves its check too little room.
fn needs_wide_field(parameters: &Parameters) -> bool {
    parameters.security.smallest_field() > 128
}

/// `mac_key` is this party's share of Δ.
pub fn with_lowgear(mesh: &mut Mesh, scheme: &Scheme, mac_key: &[u64]) -> Result<Keys, Abort> {
    let security = scheme.parameters.security;
    if needs_wide_field(&scheme.parameters) {
        let party = &mut Party { mesh, key: &mut MacKey::<P256>::generate(security) };
        let source = Box::new(LowGear::set_up(party)?);
        generate(party, source, scheme, mac_key)
    } else {
        let party = &mut Party { mesh, key: &mut MacKey::<P128>::generate(security) };
        let source = Box::new(LowGear::set_up(party)?);
        generate(party, source, scheme, mac_key)
    }
}

pub fn generate<K: PrimeField + ShareField>(
    party: &mut Party<K>,
    source: Box<dyn Preprocessing<K>>,
    scheme: &Scheme,
    mac_key: &[u64],
) -> Result<Keys, Abort> {
    let stock = &mut Stock::new(source, tally::<K>(&scheme.parameters).demand);
    let (keys, secrets) = draft(party, stock, scheme, mac_key)?;
    mabits::check(party, stock, scheme, &keys.samples, &secrets)?;
    Ok(keys)
}

/// Keys that a cheater may have shifted, and the secrets that they should be made from.
pub fn draft<K: PrimeField + ShareField>(
    party: &mut Party<K>,
    stock: &mut Stock<K>,
    scheme: &Scheme,
    mac_key: &[u64],
) -> Result<(Keys, Secrets<K>), Abort> {
    let (ring, degree) = (&scheme.ring, scheme.parameters.degree);
    let key = sample::ternary(party, stock, degree)?; // 3
    let square = arithmetic::square_polynomial(party, stock, &key)?; // 7–9
    let bytes = bytemuck::cast_slice(mac_key).iter().map(|&byte: &u8| K::from_u64(byte.into()));
    let mac_key_bytes =
        arithmetic::sum_inputs(party, stock, bytes.collect(), Some(u8::MAX.into()))?;

    let my_key = ring.evaluate(&mabits::carry(party.mesh, &key)?); // 6, 20–24
    let my_square = ring.evaluate(&mabits::carry(party.mesh, &square)?);
    let (mut samples, mut errors) = (Vec::new(), Vec::new());
    for index in 0..sample_count(&scheme.parameters) {
        let (error, my_error) = sample::binomial(party, stock, degree)?; // 4, 5
        errors.push(error);
        let a = sample::uniform(party.mesh, ring)?; // 1, 2, 10–15
        let mut b = ring.zero(); // 16–19
        ring.add_lifted(&mut b, &my_error, &scheme.p_residues);
        if index == MAC_KEY_SAMPLE {
            ring.add(&mut b, &ring.lift(&constant(mac_key, degree)));
        }
        let mut b = ring.forward(b);
        ring.add_product(&mut b, &a, &my_key);
        ring.add_scaled(&mut b, &my_square, &square_factor(&scheme.parameters, index));
        samples.push([open(party.mesh, scheme, b)?, a]); // 25–30
    }
    Ok((Keys { samples, secret: my_key }, Secrets { key, square, errors, mac_key_bytes }))
}

/// The polynomial that is an unsigned integer.
fn constant(words: &[u64], degree: usize) -> Integers {
    let mut all = words.to_vec();
    all.resize((words.len() + 1) * degree, 0);
    Integers::from_words(all, 64 * words.len() + 1)
}

/// The multiple of s² in a sample: 1 modulo the primes of its digit, if it has one, and else 0.
fn square_factor(parameters: &Parameters, sample: usize) -> Scalar {
    let digit = sample.checked_sub(SWITCHING_SAMPLES).and_then(|i| parameters.digits().nth(i));
    let primes = digit.unwrap_or_default();
    Scalar((0..parameters.primes.len()).map(|j| primes.contains(&j).into()).collect())
}

fn open(
    mesh: &mut Mesh,
    scheme: &Scheme,
    mut sum: Poly<Evaluations>,
) -> Result<Poly<Evaluations>, Abort> {
    let mut words = Vec::new();
    scheme.ring.pack(&sum, &mut words);
    mesh.peers().for_each(|peer| mesh.send(peer, KEY_SHARES, &words));
    for peer in mesh.peers() {
        mesh.receive(peer, KEY_SHARES, &mut words)?;
        let share = scheme.ring.unpack(&words).ok_or_else(|| mesh.malformed(peer))?;
        scheme.ring.add(&mut sum, &share);
    }
    Ok(sum)
}

/// What [`generate`] consumes and sends, apart from the making of its material.
fn tally<K: PrimeField>(parameters: &Parameters) -> Tally {
    let (degree, samples) = (parameters.degree, sample_count(parameters));
    let mut tally = Tally::new(parameters.parties, K::BYTES);
    sample::tally_ternary(&mut tally, degree);
    tally.open(Round::products(degree));
    arithmetic::tally_inputs::<K>(&mut tally, parameters.field_bits / 8, Some(u8::MAX.into()));
    (0..samples).for_each(|_| sample::tally_binomial::<K>(&mut tally, degree));
    mabits::tally::<K>(&mut tally, parameters);
    let in_the_ring = 2 * degree * K::BYTES + samples * 8 * parameters.packed_words();
    tally.bytes.iter_mut().for_each(|bytes| *bytes += in_the_ring as u64);
    tally.rounds += 2 + 2 * samples as u64;
    tally
}

/// What [`with_lowgear`] takes.
pub fn cost(parameters: &Parameters, threads: usize) -> Cost {
    /// For each coefficient of a sample: a party's range proof, and a prime's part of the check.
    const SECONDS_A_PARTY: f64 = 2e-6;
    const SECONDS_A_PRIME: f64 = 6e-7;
    let security = parameters.security;
    let (tally, mut cost);
    if needs_wide_field(parameters) {
        tally = self::tally::<P256>(parameters);
        cost = lowgear::cost::<P256>(&tally.demand, security, threads, true);
    } else {
        tally = self::tally::<P128>(parameters);
        cost = lowgear::cost::<P128>(&tally.demand, security, threads, true);
    }
    cost.bytes.iter_mut().zip(tally.bytes).for_each(|(bytes, more)| *bytes += more);
    cost.rounds += tally.rounds;
    let each = parameters.parties as f64 * SECONDS_A_PARTY
        + parameters.primes.len() as f64 * SECONDS_A_PRIME;
    cost.seconds += (sample_count(parameters) * parameters.degree) as f64 * each;
    cost
}
