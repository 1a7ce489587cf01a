//! The joint key, its samplers, and parties that cheat in making it.

use algebra::{Field, P128, PrimeField};
use bgv::{BigInt, Integers};
use net::Abort;
use net::testing::{Run, World};
use spdz::input::{LIMBS_IN_TABLES, MASKED_INPUT, PRODUCTS_HOLD};
use spdz::opening::{MACS_MATCH, Openings, UNIFORM};
use spdz::{Demand, Party, Security, Share, Stock};

use super::cheating::triples;
use super::dealer::Dealer;
use super::{DEGREE, generate, run, small_scheme};
use crate::Sampler;
use crate::keygen::mabits::{self, CARRIED, DOMAINS_AGREE, Widths};
use crate::keygen::{self, KEY_SHARES, sample, sparse};
use crate::keys::{Keys, MAC_KEY_SAMPLE, sample_count};
use crate::parameters::Parameters;

type Step<'a, T> = &'a (dyn Fn(&mut Party<P128>, &mut Stock<P128>) -> Result<T, Abort> + Sync);

fn with_stock<T: Send>(world: World, step: Step<T>) -> Run<T> {
    world.run(|mesh| {
        let (dealer, mut key) = Dealer::new(mesh, Security::DEFAULT);
        let mut stock = Stock::new(Box::new(dealer), Demand::none(mesh.parties()));
        step(&mut Party { mesh, key: &mut key }, &mut stock)
    })
}

fn sampled(parties: usize, sampler: Step<Vec<Share<P128>>>) -> Vec<i64> {
    let run = with_stock(World::new(parties), &|party, stock| {
        let shares = sampler(party, stock)?;
        party.reveal(&mut Openings::default(), shares)
    });
    Integers::centred(&run.values()[0]).iter().map(|words| words[0] as i64).collect()
}

fn count(values: &[i64], value: i64) -> usize {
    values.iter().filter(|&&other| other == value).count()
}

#[test]
fn ternary_values_are_equally_likely() {
    let values = sampled(2, &|party, stock| sample::ternary(party, stock, 6000));
    let counts = [-1, 0, 1].map(|value| count(&values, value));
    assert_eq!(counts.iter().sum::<usize>(), 6000);
    assert!(counts.iter().all(|count| (1750..2250).contains(count)), "{counts:?}");
}

#[test]
fn errors_are_centred_with_the_variance_of_all_parties() {
    let values = sampled(3, &|party, stock| Ok(sample::binomial(party, stock, 6000)?.0));
    let mean = values.iter().sum::<i64>() as f64 / 6000.0;
    let variance = values.iter().map(|value| value * value).sum::<i64>() as f64 / 6000.0;
    assert!(mean.abs() < 0.5 && (27.0..36.0).contains(&variance), "{mean} {variance}");
}

#[test]
fn a_fixed_weight_is_exact_and_spread_out() {
    for weight in [64, 700] {
        let values = sampled(3, &|party, stock| sparse::fixed_weight(party, stock, 1024, weight));
        let (minus, plus) = (count(&values, -1), count(&values, 1));
        assert_eq!((minus + plus, count(&values, 0)), (weight, 1024 - weight));
        let late = 512 - count(&values[512..], 0);
        let near_half = |count: usize| count.abs_diff(weight / 2) <= 3 * weight.isqrt();
        assert!(near_half(plus) && near_half(late), "{plus} {late}");
    }
}

#[test]
fn an_expected_weight_is_near_its_mean_and_a_wrong_product_is_caught() {
    let draw: Step<_> = &|party, stock| Sampler::ExpectedWeight.draw(party, stock, 1024);
    let values = sampled(2, draw);
    let [minus, zeros, plus] = [-1, 0, 1].map(|value| count(&values, value));
    assert_eq!(minus + zeros + plus, 1024);
    assert!(minus > 0 && plus > 0 && (25..115).contains(&(minus + plus)), "{minus} {plus}");
    let world = World::new(2).tamper(1, UNIFORM, |mut message| message.shift(0, P128::ONE));
    with_stock(world, draw).assert_caught(MACS_MATCH);
}

#[test]
fn the_keys_are_samples_of_one_small_secret_that_no_party_holds() {
    let scheme = small_scheme::<P128>(Security::DEFAULT, 3);
    let ring = &scheme.ring;
    let integers = |poly| ring.reconstruct(&ring.inverse(poly)).to_public();
    let keys = World::new(3).run(|mesh| generate::<P128>(mesh, &scheme, &[5, 1 << 63]));
    let keys: Vec<Keys> = keys.values();
    let mut secret = ring.zero();
    for keys in &keys {
        assert!(integers(keys.secret.clone()).iter().all(|share| share.bits() > 80));
        ring.add(&mut secret, &keys.secret);
    }
    let coefficients = integers(secret.clone());
    let weight = coefficients.iter().filter(|s| s.bits() == 1).count();
    assert!(coefficients.iter().all(|s| s.bits() <= 1) && weight > DEGREE / 4);

    let p = BigInt::from(scheme.p.clone());
    for (index, [b, a]) in keys[0].samples[..=MAC_KEY_SAMPLE].iter().enumerate() {
        let mut noise = b.clone();
        ring.sub(&mut noise, &ring.product(a, &secret));
        let mut noise = integers(noise);
        noise[0] -= ((BigInt::from(1) << 127_u32) + 5_u8) * 3_u8 * index;
        assert!(noise.iter().all(|x| x % &p == BigInt::ZERO && (x / &p).bits() <= 6));
        assert!(noise.iter().any(|x| (x / &p).bits() >= 3));
    }
}

#[test]
fn a_sample_that_is_wrong_modulo_any_one_prime_is_caught() {
    let scheme = small_scheme::<P128>(Security::DEFAULT, 2);
    for index in 0..sample_count(&scheme.parameters) {
        for prime in 0..scheme.parameters.primes.len() {
            // As if the cheater had added to its share, which the honest party cannot see.
            with_stock(World::new(2).cheater(1), &|party, stock| {
                let (mut keys, secrets) = keygen::draft(party, stock, &scheme, &[1, 2])?;
                let (ntt, row) = scheme.ring.each(&mut keys.samples[index][0]).nth(prime).unwrap();
                row[prime] = ntt.modulus().add(row[prime], 1);
                mabits::check(party, stock, &scheme, &keys.samples, &secrets)
            })
            .assert_caught(DOMAINS_AGREE);
        }
    }
}

#[test]
fn a_shifted_key_or_square_is_caught() {
    for number in 0..2 {
        let world = World::new(3).tamper(2, CARRIED, move |mut message| {
            if message.number == number {
                message.shift(5, P128::ONE);
            }
        });
        run(world, &triples).assert_caught(DOMAINS_AGREE);
    }
}

#[test]
fn a_mac_key_that_differs_by_slot_is_caught() {
    let scheme = small_scheme::<P128>(Security::DEFAULT, 2);
    with_stock(World::new(2).cheater(1), &|party, stock| {
        let (mut keys, secrets) = keygen::draft(party, stock, &scheme, &[1, 2])?;
        scheme.ring.add(&mut keys.samples[MAC_KEY_SAMPLE][0], &scheme.ring.monomial(1));
        mabits::check(party, stock, &scheme, &keys.samples, &secrets)
    })
    .assert_caught(DOMAINS_AGREE);
}

#[test]
fn different_keys_for_different_parties_are_caught() {
    let world = World::new(3).tamper_towards(1, 2, KEY_SHARES, |message| message.bytes[0] ^= 1);
    run(world, &triples).assert_caught(MACS_MATCH);
}

#[test]
fn a_key_share_out_of_range_is_malformed() {
    let world = World::new(2).tamper_towards(1, 0, KEY_SHARES, |sent| sent.bytes[..8].fill(255));
    assert_eq!(run(world, &triples).honest_aborts(), [Abort::Malformed { peer: "party1".into() }]);
}

/// Party 1 adds 2²⁰ to the first thing that it inputs.
fn oversized_input() -> World {
    World::new(2).tamper(1, MASKED_INPUT, |mut message| {
        if message.number == 0 {
            message.shift(0, P128::power_of_two(20));
        }
    })
}

#[test]
fn an_oversized_error_or_mac_key_or_a_switch_that_is_no_bit_is_caught() {
    with_stock(oversized_input(), &|party, stock| sample::binomial(party, stock, 500).map(drop))
        .assert_caught(PRODUCTS_HOLD);
    with_stock(oversized_input(), &|party, stock| {
        sparse::fixed_weight(party, stock, 8, 3).map(drop)
    })
    .assert_caught(PRODUCTS_HOLD);
    let aborts = run(oversized_input(), &triples).honest_aborts();
    let in_range = [LIMBS_IN_TABLES, PRODUCTS_HOLD];
    assert!(matches!(&aborts[0], Abort::Culprit { check, .. } if in_range.contains(check)));
}

#[test]
fn an_altered_square_of_the_key_stops_the_run_before_it_is_carried() {
    // No other opening has two elements for each coefficient.
    let world = World::new(2).tamper(1, UNIFORM, |mut message| {
        if message.bytes.len() == 2 * DEGREE * P128::BYTES {
            message.shift(0, P128::ONE);
        }
    });
    let run = run(world, &triples);
    run.assert_caught(MACS_MATCH);
    assert!(!run.sent_by(0).iter().any(|step| [MASKED_INPUT, CARRIED].contains(step)));
}

#[test]
fn the_opened_quotients_are_padded_beyond_the_security_level() {
    let scheme = small_scheme::<P128>(Security::DEFAULT, 2);
    let run = with_stock(World::new(2), &|party, stock| {
        let (keys, secrets) = keygen::draft(party, stock, &scheme, &[1, 2])?;
        mabits::open_quotients(party, stock, &scheme, &keys.samples, &secrets)
    });
    let opened = run.values().remove(0);
    let longest = opened.iter().map(|opened| opened.bit_length()).max().unwrap();
    let Widths { quotient, repetitions, .. } = Widths::new(&scheme.parameters, P128::BITS);
    assert_eq!(opened.len(), repetitions * scheme.parameters.primes.len());
    assert!(longest > quotient.ilog2() as usize + 48, "{longest}");
}

#[test]
fn the_check_across_the_primes_is_repeated_enough_for_each_security_level() {
    for (field, level) in [(64, 40), (128, 40), (128, 64), (256, 40), (256, 64), (256, 128)] {
        for parties in [2, 8, 1024] {
            let security = Security::new(level).unwrap();
            let parameters = Parameters::derive(field, security, parties).unwrap();
            let auxiliary = security.smallest_field().max(128);
            let Widths { padded, repetitions, .. } = Widths::new(&parameters, auxiliary);
            let least_prime = *parameters.primes.iter().min().unwrap() as f64;
            let passes = (padded as f64 + 1.0 - auxiliary as f64).exp2() + 2.0 / least_prime;
            let bits = -passes.log2() * repetitions as f64;
            assert!(bits >= level as f64, "{bits} bits for {field}, {level}, {parties}");
        }
    }
}
