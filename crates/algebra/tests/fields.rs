//! The fields against big integers.

use cotally_algebra::gadget::{GadgetField, GadgetSums};
use cotally_algebra::*;
use fastrand::Rng;
use num_bigint::{BigInt, BigUint};

fn big(words: &[u64]) -> BigUint {
    BigUint::from_bytes_le(bytemuck::cast_slice(words))
}

fn signed(words: &[u64]) -> BigInt {
    BigInt::from_signed_bytes_le(bytemuck::cast_slice(words))
}

/// Mostly words near 0 and 2⁶⁴, where carries go wrong.
fn awkward_word(rng: &mut Rng) -> u64 {
    let small = rng.u64(..1 << 27) >> rng.u32(..28);
    [0, u64::MAX, small, !small, rng.u64(..)][rng.usize(..5)]
}

fn awkward<F: Field>(rng: &mut Rng) -> F {
    loop {
        let words: Vec<u64> = (0..F::BYTES / 8).map(|_| awkward_word(rng)).collect();
        let value: F = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words));
        if value.is_canonical() {
            return if rng.bool() { value } else { -value };
        }
    }
}

fn near_a_power(bits: usize, k: u32) -> BigUint {
    (BigUint::from(1_u8) << bits) - (k << 17) + 1_u8
}

fn arithmetic_matches<F: PrimeField>(p: BigUint) {
    assert_eq!(big(F::MODULUS), p);
    assert!(!bytemuck::pod_read_unaligned::<F>(bytemuck::cast_slice(F::MODULUS)).is_canonical());
    let rng = &mut Rng::with_seed(1);
    for _ in 0..20_000 {
        let (x, y, by) = (awkward::<F>(rng), awkward::<F>(rng), rng.usize(..=F::BITS));
        let (a, b) = (big(x.words()), big(y.words()));
        assert_eq!(big((x + y).words()), (&a + &b) % &p);
        assert_eq!(big((x - y).words()), (&a + &p - &b) % &p);
        assert_eq!(big((x * y).words()), &a * &b % &p);
        assert_eq!(big(x.shift_right(by).words()), &a >> by);
        assert_eq!((x.is_below(y), x.bit_length() as u64), (a < b, a.bits()));
    }
    for length in 0..300 {
        let pairs: Vec<(F, F)> = (0..length).map(|_| (awkward(rng), awkward(rng))).collect();
        let sum: BigUint = pairs.iter().map(|(a, b)| big(a.words()) * big(b.words())).sum();
        assert_eq!(big(dot(pairs).words()), sum % &p);
    }
    let p = BigInt::from(p);
    for length in (1..7).cycle().take(5000) {
        let words: Vec<u64> = (0..length).map(|_| awkward_word(rng)).collect();
        let mut centred = Vec::new();
        F::from_signed(&words).push_signed(&mut centred);
        assert_eq!((signed(&centred) - signed(&words)) % &p, BigInt::ZERO);
        assert!(signed(&centred).magnitude() * 2_u8 < *p.magnitude());
    }
}

fn inverses_invert<F: Field>() {
    let rng = &mut Rng::with_seed(2);
    let values: Vec<F> = (0..200).map(|_| awkward(rng)).filter(|&x| x != F::ZERO).collect();
    let mut inverses = values.clone();
    invert_all(&mut inverses);
    for (&x, y) in values.iter().zip(inverses) {
        assert_eq!((x * y, x.inverse()), (F::ONE, y));
    }
    assert_eq!(F::ZERO.inverse(), F::ZERO);
}

fn roots_and_symbols_are_found<F: PrimeField>(non_square: u64) {
    let rng = &mut Rng::with_seed(3);
    let squares: Vec<F> = (0..2001).map(|_| awkward::<F>(rng)).map(|x| x * x).collect();
    for _ in 0..500 {
        let x: [F; 2] = [awkward(rng), -awkward::<F>(rng)];
        assert_eq!(F::square_public(x, 3), x.map(|x| x.pow(&[8])));
    }
    let roots = InverseRoots::default();
    for (&x, root) in squares.iter().zip(roots.of(&squares)) {
        assert_eq!(root.map(|y| x * y * y), (x != F::ZERO).then_some(F::ONE));
    }
    let others: Vec<F> = squares.iter().map(|&x| x * F::from_u64(non_square)).collect();
    assert!(roots.of(&others).iter().all(Option::is_none));

    let (p, half) = (big(F::MODULUS), big(F::MODULUS) >> 1);
    for x in squares.into_iter().chain(others).chain((0..2000).map(|_| awkward(rng))) {
        let euler = big(x.words()).modpow(&half, &p).bits();
        assert_eq!(
            legendre(x),
            [Symbol::Zero, Symbol::Square, Symbol::NonSquare][euler.min(2) as usize]
        );
    }
}

fn gadget_sums_share_a_product<F: GadgetField>() {
    let rng = &mut Rng::with_seed(4);
    for lanes in [1, 7, 64] {
        let x: Vec<F> = (0..lanes).map(|_| awkward(rng)).collect();
        let y: Vec<F> = (0..lanes).map(|_| awkward(rng)).collect();
        let (mut sender, mut receiver) = (GadgetSums::new(lanes), GadgetSums::<F>::new(lanes));
        for bit in (0..F::BITS).rev() {
            let mut block = || u128::from(awkward_word(rng)) << 64 | u128::from(awkward_word(rng));
            let t: [Vec<u128>; 2] =
                [(); 2].map(|()| (0..lanes * F::PAD_BLOCKS).map(|_| block()).collect());
            let choice = |i: usize| usize::from(y[i / F::PAD_BLOCKS].bit(bit));
            let chosen: Vec<u128> = (0..t[0].len()).map(|i| t[choice(i)][i]).collect();
            let bits =
                Vec::from_iter(y.iter().flat_map(|y| vec![y.words()[bit / 64]; F::BYTES / 8]));
            let mut corrections = vec![0; lanes * F::BYTES / 8];
            sender.send_plane(&t[0], &t[1], &x, &mut corrections);
            receiver.receive_plane(&chosen, &bits, bit % 64, &corrections);
        }
        for (lane, (q, t)) in receiver.take().zip(sender.take()).enumerate() {
            assert_eq!(q - t, x[lane] * y[lane]);
        }
    }
}

macro_rules! prime_field_tests {
    ($($name:ident: $field:ty, $prime:expr, $non_square:literal;)*) => {$(
        #[test]
        fn $name() {
            arithmetic_matches::<$field>($prime);
            inverses_invert::<$field>();
            roots_and_symbols_are_found::<$field>($non_square);
            gadget_sums_share_a_product::<$field>();
        }
    )*};
}

prime_field_tests! {
    p64: P64, near_a_power(64, 123), 3;
    p128: P128, near_a_power(128, 63), 3;
    p256: P256, near_a_power(256, 537), 3;
    // SP 800-186, section 3.2.1.3.
    curve_order: CurveOrder, "115792089210356248762697446949407573529996955224135760342422259061068512044369".parse().unwrap(), 7;
}

#[test]
fn gf128() {
    let modulus = (BigUint::from(1_u8) << 128) + 0x87_u8;
    let rng = &mut Rng::with_seed(5);
    for _ in 0..2000 {
        let (x, y) = (awkward::<Gf128>(rng), awkward::<Gf128>(rng));
        let terms = (0..128).filter(|&i| y.bit(i)).map(|i| big(x.words()) << i);
        let mut product = terms.fold(BigUint::ZERO, |sum, term| sum ^ term);
        while product.bits() > 128 {
            product ^= &modulus << (product.bits() - 129);
        }
        assert_eq!(big((x * y).words()), product);
        assert_eq!(dot([(x, y), (y, y)]), (x + y) * y);
    }
    inverses_invert::<Gf128>();
    gadget_sums_share_a_product::<Gf128>();
}
