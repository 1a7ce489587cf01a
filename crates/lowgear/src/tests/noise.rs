//! The parameters, the noise bounds on worst cases, and the randomness that hides secrets.

use algebra::{Field, P64, P128, P256};
use bgv::{
    BigInt, BigUint, Coefficients, Integers, Poly, characteristic, most_modulus_bits, sample,
};
use symmetric::Prg;

use super::*;
use crate::encrypted::Encrypted;
use crate::parameters::{MOST_TERMS, PRODUCT_WEIGHT, mean_shift};
use crate::reply::Context;

fn real(value: impl ToString) -> f64 {
    value.to_string().parse().unwrap()
}

fn bits(primes: &[u64]) -> u64 {
    primes.iter().product::<BigUint>().bits()
}

/// Checks the analysis again in floating point. Gives a row of the table in `docs/spec/lowgear.md`.
fn summary<F: PrimeField>(security: usize, parties: usize) -> [u64; 8] {
    let parameters = Parameters::new::<F>(level(security), parties);
    let Parameters { degree, primes, kept, topgear, key_proof, .. } = &parameters;
    assert!(bits(primes) <= most_modulus_bits(*degree).unwrap());

    let (n, replies) = (*degree as f64, parameters.life / PRODUCT_WEIGHT);
    let noise = (2.0 * n).log2() + topgear.parts[1].exponent as f64;
    let shift = noise + F::BITS as f64 + (0.75 * n).sqrt().log2();
    let pairs = (parties / 2 * parties.div_ceil(2)) as f64;
    let leak = shift + (n * replies as f64 * pairs).log2() - (parameters.drowning + 1) as f64;
    assert!(leak <= -(security as f64) - 2.0);
    assert!(topgear.rows as f64 * (2.0 * n + 1.0).log2() >= security as f64 + 5.0);
    assert!(key_proof.rows * key_proof.powers.ilog2() as usize >= security + 4);
    assert!(key_proof.powers <= 2 * degree && parameters.wide_error >= security + 4);
    let counts = [*degree, primes.len(), topgear.rows, key_proof.rows, parameters.drowning]
        .map(|x| x as u64);
    [
        counts[0],
        counts[1],
        bits(primes),
        bits(&primes[..*kept]),
        counts[2],
        counts[3],
        counts[4],
        parameters.life.ilog2().into(),
    ]
}

/// A change here also changes what saved keys mean, and so their version.
#[test]
fn parameters_are_as_documented_and_within_the_lattice_limits() {
    let table = |parties| {
        [
            summary::<P64>(40, parties),
            summary::<P128>(40, parties),
            summary::<P128>(64, parties),
            summary::<P256>(40, parties),
            summary::<P256>(64, parties),
            summary::<P256>(128, parties),
        ]
    };
    for parties in [3, 8, 50, 1000] {
        assert!(table(parties).iter().all(|&[.., log_life]| log_life >= 32));
    }
    let documented = [
        [16384, 7, 300, 86, 3, 4, 298, 41],
        [16384, 9, 428, 150, 3, 4, 426, 41],
        [32768, 11, 480, 152, 5, 6, 478, 41],
        [32768, 15, 687, 280, 3, 4, 685, 41],
        [32768, 16, 736, 280, 5, 6, 734, 41],
        [32768, 18, 865, 280, 9, 10, 863, 41],
    ];
    assert_eq!(table(2), documented);
}

/// The key is all ones, so the switch's errors, all at one extreme, add up in the last coefficient.
fn decrypts_the_worst_reply<F: PrimeField>(security: usize) {
    let context = Context::<F>::new(Parameters::new::<F>(level(security), 2), 1);
    let (scheme, mut prg) = (&context.scheme, Prg::from_seed(2));
    let (ring, parameters, degree) = (&scheme.ring, &scheme.parameters, scheme.ring.degree());
    let s = Integers::from_small(vec![1; degree], 2);
    let key = Encrypted::new(scheme, &ring.evaluate(&s), Vec::new());
    let product = (&parameters.topgear.parts[1].bound * 3_u8 + 42_u8)
        * characteristic::<F>()
        * degree
        * MOST_TERMS;
    let largest = BigInt::from(product + (BigUint::from(1_u8) << parameters.drowning));
    for (sign, top) in [(1, false), (1, true), (-1, false), (-1, true)] {
        let mut head: Poly<Coefficients> = sample::uniform(&mut prg, ring);
        for (ntt, row) in ring.each(&mut head).skip(parameters.kept) {
            row.fill(ntt.modulus().neg(top.into()));
        }
        let mut body = ring.inverse(ring.product(&ring.forward(head.clone()), &ring.evaluate(&s)));
        ring.scale(&mut body, &ring.scalar(MOST_TERMS));
        let noise = Integers::from_public(&vec![&largest * sign; degree]);
        ring.add_lifted(&mut body, &noise, &context.over_p);
        let (head, mut share) =
            (scheme.small.forward(context.switch.apply(head)), vec![F::ZERO; degree]);
        context.decrypt(&[(&head, &key); MOST_TERMS], &context.switch.apply(body), &mut share);
        assert!(share == noise.reduce::<F>());
    }
}

#[test]
fn the_worst_honest_reply_decrypts() {
    decrypts_the_worst_reply::<P64>(40);
    decrypts_the_worst_reply::<P128>(40);
    decrypts_the_worst_reply::<P128>(64);
    decrypts_the_worst_reply::<P256>(40);
    decrypts_the_worst_reply::<P256>(64);
    decrypts_the_worst_reply::<P256>(128);
}

fn small_context() -> Context<P128> {
    Context::new(Parameters::insecure::<P128>(level(40), 2), 1)
}

#[test]
fn the_worst_provable_noise_shifts_a_reply_by_no_more_than_is_counted() {
    let (scheme, mut prg) = (small_context().scheme, Prg::from_seed(3));
    let (ring, topgear) = (&scheme.ring, &scheme.parameters.topgear);
    let worst = vec![BigInt::from(2 * 64) << topgear.parts[1].exponent; 64];
    let (worst, mut total) = (ring.evaluate(&Integers::from_public(&worst)), BigUint::ZERO);
    for _ in 0..200 {
        let mut b = ring.lift(&Integers::centred(&prg.elements::<P128>(64)));
        ring.add_lifted(&mut b, &sample::ternary(&mut prg, 64), &scheme.p);
        let b = ring.forward(b);
        let shifts = ring.reconstruct(&ring.inverse(ring.product(&b, &worst))).to_public();
        total += shifts.iter().map(BigInt::magnitude).sum::<BigUint>();
    }
    let ratio = real(total) / (200.0 * 64.0) / real(mean_shift(topgear, &characteristic::<P128>()));
    assert!((0.5..1.0).contains(&ratio), "{ratio}");
}

/// The root mean square of `values` over `unit`.
fn spread(values: &[BigInt], unit: f64) -> f64 {
    (values.iter().map(|value| (real(value) / unit).powi(2)).sum::<f64>() / values.len() as f64)
        .sqrt()
}

#[test]
fn every_ciphertext_has_a_fresh_key_and_wide_noise() {
    let scheme = small_context().scheme;
    let witnesses: Vec<_> = (0..100).map(|_| scheme.witness(&Integers::zero(64, 128))).collect();
    let part = |index: usize| {
        witnesses.iter().flat_map(|witness| witness[index].to_public()).collect::<Vec<_>>()
    };
    assert!(witnesses.windows(2).all(|pair| (0..2).all(|part| pair[0][part] != pair[1][part])));
    let third = (2.0_f64 / 3.0).sqrt();
    for (index, deviation) in [(0, third), (1, 2_f64.powi(128 + 44) * third)] {
        assert!((spread(&part(index), deviation) - 1.0).abs() < 0.08);
    }
}

/// What the owner of the key can see in replies, all for the multiplier zero.
#[test]
fn every_reply_is_randomised_and_drowned() {
    let context = small_context();
    let (scheme, small, zeros) = (&context.scheme, &context.scheme.small, [P128::ZERO; 64]);
    let witness = scheme.witness(&Integers::zero(64, 128));
    let (ciphertext, key) = (
        scheme.encrypt(&witness),
        Encrypted::new(scheme, &small.evaluate(&witness[0]), Vec::new()),
    );
    let (mut steps, mut noises, mut last) = (Vec::new(), Vec::new(), small.zero());
    for _ in 0..50 {
        let (multiplier, head) = context.multiplier(&zeros);
        small.sub(&mut last, &head);
        steps.extend(small.reconstruct(&small.inverse(last)).to_public());
        let [first, second] = [(); 2].map(|()| {
            let mut phase = small.inverse(small.product(&head, &key.key));
            small.add(&mut phase, &context.body(&[(&multiplier, &ciphertext)], &mut zeros.clone()));
            // The plaintext, in multiples of 1/p, drops out. What is left is F/q.
            small.scale(&mut phase, &small.scalar(characteristic::<P128>()));
            small.reconstruct(&phase).to_public()
        });
        noises.extend(first.iter().zip(second).map(|(first, second)| first - second));
        last = head;
    }
    let modulus = real(small.modulus());
    // Heads are uniform, and two bodies differ by two independent numbers in ±q/4.
    assert!((spread(&steps, modulus / 12_f64.sqrt()) - 1.0).abs() < 0.08);
    assert!((spread(&noises, modulus / 24_f64.sqrt()) - 1.0).abs() < 0.08);
}

/// It alone hides the product from the peer that decrypts.
#[test]
fn every_reply_leaves_its_sender_a_fresh_uniform_share() {
    let (context, zeros) = (small_context(), [P128::ZERO; 64]);
    let (multiplier, ciphertext) = (context.multiplier(&zeros).0, context.scheme.ring.zero());
    let mut shares = vec![P128::ZERO; 50 * 64];
    for share in shares.chunks_mut(64) {
        context.body(&[(&multiplier, &ciphertext)], share);
    }
    let distinct = std::collections::HashSet::<&[u64]>::from_iter(shares.iter().map(P128::words));
    assert_eq!(distinct.len(), shares.len());
    for bit in 0..128 {
        assert!((1400..1800).contains(&shares.iter().filter(|share| share.bit(bit)).count()));
    }
}

#[test]
fn the_mac_keys_ciphertext_has_a_fresh_key_and_error() {
    let scheme = small_context().scheme;
    let witnesses: Vec<_> =
        (0..100).map(|_| scheme.key_witness(&Integers::zero(64, 128))).collect();
    for (part, deviation) in [(0, (2.0_f64 / 3.0).sqrt()), (1, 3.24 * 2_f64.powi(128))] {
        assert!(witnesses.windows(2).all(|pair| pair[0][part] != pair[1][part]));
        let values: Vec<_> = witnesses.iter().flat_map(|all| all[part].to_public()).collect();
        assert!((spread(&values, deviation) - 1.0).abs() < 0.08);
    }
}

/// With A = 0, the multiplier zero and no prime dropped, a head is just 2·e₁.
#[test]
fn every_head_has_a_fresh_error() {
    let mut parameters = Parameters::insecure::<P128>(level(40), 2);
    parameters.kept = parameters.primes.len();
    let mut context = Context::<P128>::new(parameters, 1);
    context.scheme.a = context.scheme.ring.zero();
    let small = &context.scheme.small;
    let head = |_| small.inverse(context.multiplier(&[P128::ZERO; 64]).1);
    let heads: Vec<_> =
        (0..100).map(head).map(|head| small.reconstruct(&head).to_public()).collect();
    assert!(heads.windows(2).all(|pair| pair[0] != pair[1]));
    assert!((spread(&heads.concat(), 2.0 * 3.24) - 1.0).abs() < 0.08);
}

/// With A = 2²⁰, a head for the multiplier zero is 2·(2²⁰·v + e₁). Without v, anyone could test a
/// guess at a multiplier against its head.
#[test]
fn every_multiplier_is_lifted_by_a_fresh_ternary_multiple_of_p() {
    let mut parameters = Parameters::insecure::<P128>(level(40), 2);
    parameters.kept = parameters.primes.len();
    let mut context = Context::<P128>::new(parameters, 1);
    context.scheme.a = context.scheme.ring.monomial(0);
    context.scheme.ring.scale(&mut context.scheme.a, &context.scheme.ring.scalar(1 << 20));
    let small = &context.scheme.small;
    let lift = |_| {
        let head = small.reconstruct(&small.inverse(context.multiplier(&[P128::ZERO; 64]).1));
        Vec::from_iter(head.to_public().iter().map(|x| (x + (1 << 20)) >> 21))
    };
    let lifts: Vec<Vec<BigInt>> = (0..100).map(lift).collect();
    assert!(lifts.windows(2).all(|pair| pair[0] != pair[1]));
    assert!((spread(&lifts.concat(), (2.0_f64 / 3.0).sqrt()) - 1.0).abs() < 0.08);
}
