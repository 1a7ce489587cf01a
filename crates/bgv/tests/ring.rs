//! The ring against schoolbook arithmetic on big integers.

use algebra::{Field, Modulus, P64, P128, P256, PrimeField};
use cotally_bgv::{
    BigInt, BigUint, Coefficients, Integers, Ring, Rounding, Slots, Summand, Switch,
    characteristic, sample,
};
use symmetric::Prg;

fn rings() -> impl Iterator<Item = Ring> {
    let shapes: [(usize, &[u32]); 5] = [
        (1, &[62]),
        (4, &[20, 62, 61]),
        (64, &[50, 49, 48, 30]),
        (128, &[62, 17, 47, 51]),
        (256, &[46, 45]),
    ];
    shapes.into_iter().map(|(degree, sizes)| {
        let prime = |&bits| Modulus::ntt_primes(bits, degree).next().unwrap();
        Ring::new(degree, &sizes.iter().map(prime).collect::<Vec<_>>())
    })
}

fn centred(values: Vec<BigInt>, ring: &Ring) -> Vec<BigInt> {
    let q = BigInt::from(ring.modulus());
    values.into_iter().map(|x| (x % &q + &q + &q / 2) % &q - &q / 2).collect()
}

fn convolve(a: &[BigInt], b: &[BigInt]) -> Vec<BigInt> {
    let n = a.len();
    let term = |k: usize, i: usize| &a[i] * &b[(n + k - i) % n] * if i <= k { 1 } else { -1 };
    (0..n).map(|k| (0..n).map(|i| term(k, i)).sum()).collect()
}

#[test]
fn products_are_negacyclic_convolutions() {
    let mut prg = Prg::from_seed(1);
    for ring in rings() {
        let [a, b, c] = [200, 5, 63].map(|size| sample::wide(&mut prg, ring.degree(), size));
        let mut sum = ring.product(&ring.evaluate(&a), &ring.evaluate(&b));
        ring.add_product(&mut sum, &ring.evaluate(&a), &ring.evaluate(&c));
        ring.add_scaled(&mut sum, &ring.evaluate(&c), &ring.scalar(-7));
        ring.sub(&mut sum, &ring.evaluate(&a));
        ring.negate(&mut sum);
        ring.add(&mut sum, &ring.evaluate(&b));
        let [a, b, c] = [a, b, c].map(|integers| integers.to_public());
        let (ab, ac) = (convolve(&a, &b), convolve(&a, &c));
        let want = (0..a.len()).map(|i| &b[i] - (&ab[i] + &ac[i] - 7 * &c[i] - &a[i])).collect();
        assert_eq!(ring.reconstruct(&ring.inverse(sum)).to_public(), centred(want, &ring));
    }
}

#[test]
fn integers_of_every_size_are_lifted() {
    let mut prg = Prg::from_seed(2);
    for ring in rings() {
        for size in (0..200).chain([425, 831]) {
            let mut values = sample::wide(&mut prg, ring.degree(), size).to_public();
            values[0] = -(BigInt::from(1) << size);
            values[ring.degree() / 2] = (BigInt::from(1) << size) - 1;
            let lifted = ring.lift(&Integers::from_public(&values).resized(size + 1));
            assert_eq!(ring.reconstruct(&lifted).to_public(), centred(values, &ring));
        }
    }
}

#[test]
fn reconstruction_is_exact_at_the_ends_of_the_range() {
    for ring in rings() {
        let half: BigInt = BigInt::from(ring.modulus()) / 2;
        for value in [half.clone(), -half, BigInt::from(-1), BigInt::ZERO] {
            let values = vec![value; ring.degree()];
            let lifted = ring.lift(&Integers::from_public(&values));
            assert_eq!(ring.reconstruct(&lifted).to_public(), values);
        }
    }
}

#[test]
fn rotation_is_the_product_by_a_monomial() {
    let mut prg = Prg::from_seed(3);
    for ring in rings() {
        let [a, b] = [130, 40].map(|size| sample::wide(&mut prg, ring.degree(), size));
        for power in 0..2 * ring.degree() {
            let mut want = ring.evaluate(&a);
            ring.add_product(&mut want, &ring.evaluate(&b), &ring.monomial(power));
            let (mut poly, mut integers) = (ring.lift(&a), a.resized(132));
            ring.add_rotated(&mut poly, &ring.lift(&b), power);
            integers.add_rotated(&b, power);
            assert!(ring.forward(poly) == want && ring.evaluate(&integers) == want);
        }
    }
}

#[test]
fn integers_are_scaled_and_bounded() {
    let mut prg = Prg::from_seed(4);
    let [a, b] = [100, 70].map(|size| sample::wide(&mut prg, 8, size));
    let (mut sum, factor) = (a.resized(260), BigUint::from(3_u8).pow(100));
    sum.add_scaled(&b, &factor);
    sum.sub(&a);
    let want: Vec<_> = b.to_public().iter().map(|b| b * BigInt::from(factor.clone())).collect();
    assert_eq!(sum.to_public(), want);

    for bound in [BigUint::from(21_u8), BigUint::from(1_u8) << 64, factor] {
        let within = |x: BigInt| Integers::from_public(&[BigInt::ZERO, x]).is_within(&bound);
        let edge = BigInt::from(bound.clone());
        assert!(within(&edge - 1) && within(-&edge) && within(1.into()));
        assert!(!within(edge.clone()) && !within(-&edge - 1) && !within(edge << 64));
    }
}

#[test]
fn only_exact_encodings_are_parsed() {
    let mut prg = Prg::from_seed(5);
    for ring in rings() {
        let (poly, mut words) = (sample::uniform::<Coefficients>(&mut prg, &ring), Vec::new());
        ring.pack(&poly, &mut words);
        assert_eq!(words.len(), ring.packed_words());
        assert!(ring.unpack(&words) == Some(poly));
        let refused = |words: &[u64]| ring.unpack::<Coefficients>(words).is_none();
        assert!(refused(&words[1..]) && refused(&[&words[..], &[0]].concat()));
        words.fill(0);
        words[0] = ring.moduli().next().unwrap().value();
        assert!(refused(&words));
    }
    for size in [0, 30, 63, 64, 130] {
        let (integers, mut words) = (sample::wide(&mut prg, 5, size), Vec::new());
        integers.pack(&mut words);
        assert!(Integers::unpack(&words, 5, size + 1) == Some(integers));
        *words.last_mut().unwrap() |= 1 << 63;
        assert_eq!(Integers::unpack(&words, 5, size + 1).is_some(), size == 63);
    }
}

#[test]
fn samples_have_their_range_and_variance() {
    let (mut prg, count) = (Prg::from_seed(6), 1 << 16);
    for (integers, bound, variance) in [
        (sample::ternary(&mut prg, count), 1.0, 2.0 / 3.0),
        (sample::error(&mut prg, count), 21.0, 10.5),
        (sample::wide(&mut prg, count, 20), 2_f64.powi(20), 2_f64.powi(40) / 3.0),
    ] {
        let values: Vec<f64> = integers.words().iter().map(|&word| word as i64 as f64).collect();
        let moment = |k| values.iter().map(|x| x.powi(k)).sum::<f64>() / count as f64;
        assert!(values.iter().all(|x| x.abs() <= bound));
        assert!(moment(1).abs() < 0.02 * f64::sqrt(variance));
        assert!((moment(2) / variance - 1.0).abs() < 0.02);
    }
}

/// The noise is added to a multiple of a given polynomial, and every one of its bits varies.
#[test]
fn wide_noise_is_uniform_in_all_its_bits() {
    let (degree, exponent) = (1024, 130);
    let ring = Ring::new(degree, &Vec::from_iter(Modulus::ntt_primes(50, degree).take(4)));
    let given = sample::wide(&mut Prg::from_seed(8), degree, 150);
    let terms =
        [(Summand::Given(&given), &ring.scalar(3)), (Summand::Wide { exponent }, &ring.scalar(1))];
    let sums = ring.reconstruct(&ring.lift_sum(&terms)).to_public();
    let offset = |(sum, x): (BigInt, BigInt)| sum - 3 * x + (BigInt::from(1) << exponent);
    let noise: Vec<BigInt> = sums.into_iter().zip(given.to_public()).map(offset).collect();
    for bit in 0..200 {
        let ones = noise.iter().filter(|x| x.bit(bit as u64)).count();
        assert!(if bit <= exponent { (384..640).contains(&ones) } else { ones == 0 }, "{bit}");
    }
    assert_eq!(noise.iter().collect::<std::collections::HashSet<_>>().len(), degree);
}

fn slots_multiply<F: PrimeField>() {
    let mut prg = Prg::from_seed(7);
    for degree in [1, 2, 8, 64] {
        let slots = Slots::<F>::new(degree);
        let (a, b) = (prg.elements::<F>(degree), prg.elements::<F>(degree));
        let want: Vec<F> = a.iter().zip(&b).map(|(&a, &b)| a * b).collect();
        let [a, b] = [a, b].map(|mut values| {
            slots.encode(&mut values);
            Integers::centred(&values).to_public()
        });
        let mut got = Integers::from_public(&convolve(&a, &b)).reduce::<F>();
        slots.decode(&mut got);
        assert_eq!(got, want);
    }
}

#[test]
fn slots_multiply_one_by_one() {
    slots_multiply::<P64>();
    slots_multiply::<P128>();
    slots_multiply::<P256>();
}

#[test]
fn switching_and_rounding_stay_within_their_errors() {
    let mut prg = Prg::from_seed(8);
    let ring = Ring::new(256, &Modulus::ntt_primes(50, 256).take(8).collect::<Vec<_>>());
    let (q, p) = (BigInt::from(ring.modulus()), BigInt::from(characteristic::<P128>()));
    let poly = sample::uniform(&mut prg, &ring);
    let values = ring.reconstruct(&poly).to_public();
    for kept in 1..8 {
        let small = ring.prefix(kept);
        let divisor = &q / BigInt::from(small.modulus());
        let (switch, mut weighted) = (Switch::new(&ring, kept), poly.clone());
        ring.scale(&mut weighted, &switch.weighted(5));
        let (a, b) = (sample::uniform(&mut Prg::from_seed(3), &ring), ring.forward(poly.clone()));
        let (error, factor) =
            (sample::error(&mut Prg::from_seed(4), ring.degree()), ring.scalar(7));
        let mut sum = ring.inverse(ring.product(&a, &b));
        ring.add_lifted(&mut sum, &error, &factor);
        assert!(switch.of_product([&a, &b], &error, &factor) == small.forward(switch.apply(sum)));
        let switched = small.reconstruct(&switch.apply(weighted)).to_public();
        let errors = switched.iter().zip(&values).map(|(got, x)| got * &divisor - 5 * x).collect();
        let bound = &divisor * Switch::error_bound(8 - kept);
        assert!(centred(errors, &ring).iter().all(|error| error.magnitude() <= bound.magnitude()));
    }
    let mut got = vec![P128::ONE; 256];
    Rounding::new(&ring, P128::from_u64(3)).add_to(&mut got, poly);
    for (got, x) in got.into_iter().zip(values) {
        let rounded = |nudge: i32| ((&x + &q) * &p * 256 + &q * (128 + nudge)) / (&q * 256) * 3 + 1;
        assert!(Integers::from_public(&[rounded(-1), rounded(1)]).reduce().contains(&got));
    }
}
