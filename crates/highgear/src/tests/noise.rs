//! The parameters, and their bounds on worst cases.

use algebra::{P64, P128, P256, PrimeField};
use bgv::{BigInt, Evaluations, Integers, Poly, Ring, Scalar, most_modulus_bits, sample};
use net::testing::World;
use spdz::Security;
use symmetric::Prg;

use super::{DEGREE, small_scheme};
use crate::decrypt::{Decryptor, Partials};
use crate::keys::{Keys, SWITCHING_SAMPLES, sample_count};
use crate::multiply::Multiplier;
use crate::parameters::Parameters;
use crate::scheme::{Ciphertext, Scheme};
use crate::supports;

const LEVELS: [(usize, usize); 6] =
    [(64, 40), (128, 40), (128, 64), (256, 40), (256, 64), (256, 128)];

#[test]
fn every_field_and_level_has_parameters_within_the_lattice_limits() {
    for (field, security) in LEVELS {
        for parties in [2, 3, 8, 100, 1024] {
            let derived = Parameters::derive(field, Security::new(security).unwrap(), parties);
            let parameters = derived.unwrap();
            let bits = Ring::new(parameters.degree, &parameters.primes).modulus().bits();
            assert!(bits <= most_modulus_bits(parameters.degree).unwrap());
            assert!(parameters.life_in_triples() >= 2_f64.powi(30));
            let challenges = (2.0 * parameters.degree as f64 + 1.0).log2();
            // A cheater has each attempt of each of 1,024 workers.
            let tries = (1024.0 * crate::parameters::MOST_ATTEMPTS as f64).log2();
            assert!(parameters.repetitions() as f64 * challenges >= security as f64 + 2.0 + tries);
            let sampling = if security > 64 { 256 } else { 128 };
            assert!(crate::keygen::mabits::Widths::new(&parameters, sampling).repetitions <= 16);
        }
    }
    assert!(supports::<P64>(Security::new(64).unwrap(), 2).unwrap_err().contains("too small"));
    assert!(supports::<P128>(Security::DEFAULT, 1025).unwrap_err().contains("at most 1024"));
}

/// Stored keys depend on these, and `docs/spec/highgear.md` shows them.
#[test]
fn the_documented_parameters_hold() {
    let docs = include_str!("../../../../docs/spec/highgear.md");
    let mut missing = String::new();
    for (field, security) in LEVELS {
        for parties in [2, 8] {
            let it = Parameters::derive(field, Security::new(security).unwrap(), parties).unwrap();
            let row = format!(
                "| {field} | {security} | {parties} | {} | {} × 62 + {} | {} | {} | {:.1} | {:.1} |\n",
                it.degree,
                it.low_primes().len(),
                it.top_prime().ilog2() + 1,
                it.repetitions(),
                it.mask_bits()[1],
                it.product_noise().log2(),
                it.life_in_triples().log2(),
            );
            missing.extend((!docs.contains(&row)).then_some(row));
        }
    }
    assert!(missing.is_empty(), "{missing}");
}

fn all_equal(value: impl Into<BigInt>) -> Integers {
    Integers::from_public(&vec![value.into(); DEGREE])
}

/// The largest integer that a bound allows, up to the precision of a float.
fn just_below(bound: f64) -> BigInt {
    let shift = (bound.log2() as i32 - 40).max(0);
    BigInt::from((bound / 2_f64.powi(shift)) as u64 - 1) << shift
}

/// How much of `bound` the largest coefficient takes up.
fn part_of(bound: f64, ring: &Ring, noise: Poly<Evaluations>) -> f64 {
    let integers = ring.reconstruct(&ring.inverse(noise)).to_public();
    let largest = integers.iter().map(BigInt::magnitude).max().unwrap();
    largest.to_string().parse::<f64>().unwrap() / bound
}

/// All of s is 1 and all of each error is as large as may be, so that in the last coefficient of
/// a product nothing cancels. One party holds all of s.
struct Worst {
    scheme: Scheme,
    keys: Keys,
}

impl Worst {
    fn all() -> [Self; 4] {
        let level = |bits| Security::new(bits).unwrap();
        [
            small_scheme::<P64>(level(40), 2),
            small_scheme::<P128>(level(40), 2),
            small_scheme::<P128>(level(64), 8),
            small_scheme::<P256>(level(128), 3),
        ]
        .map(Self::new)
    }

    fn new(scheme: Scheme) -> Self {
        let (ring, parameters) = (scheme.ring.clone(), scheme.parameters.clone());
        let keys = Keys { samples: Vec::new(), secret: ring.evaluate(&all_equal(1)) };
        let error = BigInt::from(&scheme.p * parameters.key_error());
        let mut worst = Self { scheme, keys };
        let square = ring.product(&worst.keys.secret, &worst.keys.secret);
        worst.keys.samples =
            (0..sample_count(&parameters)).map(|_| worst.with_noise(&ring, &error)).collect();
        for (key, own) in
            worst.keys.samples[SWITCHING_SAMPLES..].iter_mut().zip(parameters.digits())
        {
            let factor = (0..parameters.primes.len()).map(|j| own.contains(&j).into());
            ring.add_scaled(&mut key[0], &square, &Scalar(factor.collect()));
        }
        worst
    }

    fn with_noise(&self, ring: &Ring, noise: &BigInt) -> Ciphertext {
        self.with_second(ring, noise, sample::uniform(&mut Prg::from_entropy(), ring))
    }

    fn with_second(&self, ring: &Ring, noise: &BigInt, second: Poly<Evaluations>) -> Ciphertext {
        let mut first = ring.evaluate(&all_equal(noise.clone()));
        ring.add_product(&mut first, &self.keys.secret, &second);
        [first, second]
    }

    fn noise(&self, ring: &Ring, [mut first, second]: Ciphertext) -> Poly<Evaluations> {
        ring.sub(&mut first, &ring.product(&second, &self.keys.secret));
        first
    }
}

#[test]
fn the_worst_ciphertext_that_a_proof_admits_is_within_its_bound() {
    for worst @ Worst { scheme, keys } in &Worst::all() {
        let (ring, parameters) = (&scheme.ring, &scheme.parameters);
        // The widest gap between two summed responses, times 2/(1 − X) = 1 + X + … + X^(N − 1).
        let gap = parameters.mask_bits().map(|bits| BigInt::from(2 * parameters.parties) << bits);
        let [x, v, e] = gap;
        let ciphertext = scheme.encrypt(keys.public_key(), &[x, v, -e].map(all_equal));
        let mut noise = worst.noise(ring, ciphertext.map(|poly| ring.forward(poly)));
        ring.mul(&mut noise, &ring.evaluate(&all_equal(1)));
        // The two products cannot both be at their worst in every coefficient.
        let part = part_of(parameters.proven_noise(), ring, noise);
        assert!((0.45..=1.0).contains(&part), "{part}");
    }
}

#[test]
fn the_worst_rounding_of_the_worst_noise_is_within_its_bound() {
    for worst @ Worst { scheme, .. } in &Worst::all() {
        let (ring, parameters) = (&scheme.ring, &scheme.parameters);
        // Lowering takes from twice this p times the largest centred residue of the last prime.
        let second = BigInt::from(&scheme.p * (parameters.top_prime() / 4));
        let noise = just_below(parameters.proven_noise() / 2.0);
        let ciphertext = worst.with_second(ring, &noise, ring.evaluate(&all_equal(second)));
        let lowered = scheme.lower(ciphertext.map(|poly| ring.inverse(poly)));
        let part =
            part_of(parameters.factor_noise(), &scheme.low, worst.noise(&scheme.low, lowered));
        assert!((0.9..=1.0).contains(&part), "{part}");
    }
}

#[test]
fn the_worst_products_are_within_their_bounds() {
    for worst @ Worst { scheme, keys } in &Worst::all() {
        let (low, parameters) = (&scheme.low, &scheme.parameters);
        let multiplier = Multiplier::new(scheme, keys, true);
        let factor = just_below(parameters.factor_noise());
        let mac_key = BigInt::from(&scheme.p * parameters.key_error());
        let switching = parameters.noise_of_product_with(0.0);
        for (other, bound, least) in [
            (&factor, parameters.product_noise(), 0.9),
            (&mac_key, parameters.mac_noise(), 0.5),
            (&BigInt::ZERO, switching, 0.2),
        ] {
            let other = multiplier.prepare(&worst.with_noise(low, other));
            let noise = multiplier.multiply(&other, &worst.with_noise(low, &factor));
            let part = part_of(bound, low, low.forward(noise));
            assert!((least..=1.0).contains(&part), "{part}");
        }
    }
}

#[test]
fn decryption_is_exact_at_the_largest_noise_and_the_most_awkward_shares() {
    for parties in [2, 5] {
        let scheme = small_scheme::<P128>(Security::DEFAULT, parties);
        let (low, decryptor) = (&scheme.low, Decryptor::<P128>::new(&scheme));
        let (q0, steps) = (BigInt::from(low.modulus()), scheme.parameters.steps());
        let largest = just_below(scheme.parameters.product_noise());
        // On, just below and between the steps, and so at 0 and q₀ − 1 too.
        let awkward = |k: usize| &q0 * (k / 2) / (2 * steps) - k % 2;
        for noise in [largest.clone(), -largest] {
            let shares = World::new(parties).run(|mesh| {
                let first = |k| &noise - awkward(k) * (parties - 1);
                let share = |k| if mesh.me() == 0 { first(k) } else { awkward(k) };
                let share = Integers::from_public(&(0..DEGREE).map(share).collect::<Vec<_>>());
                let mut partials = Partials::default();
                (0..200).for_each(|_| decryptor.begin(&mut partials, low.lift(&share)));
                Ok(decryptor.finish(mesh, partials)?.concat())
            });
            let (shares, expected) = (shares.values(), all_equal(noise).reduce::<P128>()[0]);
            let rest = |k: usize| shares.iter().fold(expected, |rest, share| rest - share[k]);
            assert!((0..200 * DEGREE).all(|k| rest(k).bit_length() == 0));
        }
    }
}

#[test]
fn a_decryption_share_is_rounded_at_random_and_without_bias() {
    let scheme = small_scheme::<P128>(Security::DEFAULT, 2);
    let (decryptor, q0) = (Decryptor::<P128>::new(&scheme), BigInt::from(scheme.low.modulus()));
    // In twentieths of q₀, of which a step has four.
    for (share, below, above, chance) in [(5_u8, 1, 2, 0.25), (19, 4, 0, 0.75)] {
        let (share, mut partials) = (all_equal(&q0 * share / 20_u8), Partials::default());
        (0..100).for_each(|_| decryptor.begin(&mut partials, scheme.low.lift(&share)));
        let count = |step| partials.rounded().iter().filter(|&&other| other == step).count();
        assert_eq!(count(below) + count(above), 100 * DEGREE);
        assert!((count(above) as f64 / (100 * DEGREE) as f64 - chance).abs() < 0.04);
    }
}
