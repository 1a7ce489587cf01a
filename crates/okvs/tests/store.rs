use std::collections::HashSet;

use algebra::{Field, P64, P128, P256, PrimeField};
use cotally_okvs::*;
use symmetric::Prg;

fn number<F: Field>(n: usize) -> F {
    F::from_u64(n as u64)
}

fn round_trip<F: PrimeField>(keys: usize, n: usize) {
    let mut prg = Prg::from_seed(keys as u128);
    let hs = hashes(&Vec::from_iter((0..keys).map(number::<F>)), prg.element()).unwrap();
    let values = [prg.elements(keys), vec![F::ZERO; keys]];
    let stores = encode(&hs, &values, n, &mut prg).unwrap();
    assert_eq!(stores.len(), 2 * store_len(n));
    for (store, values) in stores.chunks(store_len(n)).zip(&values) {
        assert_eq!(&decode_all(store, &hs), values);
        assert!(hs.iter().zip(values).take(50).all(|(&h, &value)| decode(store, h) == value));
    }
}

#[test]
fn consecutive_keys_decode_to_their_values_in_every_field() {
    for (keys, n) in [(0, 0), (1, 1), (7, 5000), (1000, 1000), (20_000, 20_000)] {
        round_trip::<P64>(keys, n);
        round_trip::<P128>(keys, n);
        round_trip::<P256>(keys, n);
    }
}

#[test]
fn small_stores_are_padded() {
    assert_eq!([0, 1000, 1001, 1_000_000].map(segment_len), [550, 550, 551, 550_000]);
    assert_eq!(store_len(3), 1666);
}

#[test]
fn a_value_is_three_cells_and_the_polynomial_from_its_constant_up() {
    let (mut prg, q) = (Prg::from_seed(1), segment_len(0));
    let (store, h) = (prg.elements::<P256>(store_len(0)), prg.element::<P256>());
    let (low, rest) = digits(h, q);
    assert!(low.iter().all(|&digit| digit < q) && rest.bit_length() <= 256 - 27);
    assert_eq!(low.iter().rev().fold(rest, |sum, &digit| sum * number(q) + number(digit)), h);
    assert_eq!(positions(h, q), [low[0], q + low[1], 2 * q + low[2]]);
    let polynomial = store[3 * q..].iter().rev().fold(P256::ZERO, |sum, &term| sum * h + term);
    let want = positions(h, q).iter().fold(polynomial, |sum, &cell| sum + store[cell]);
    assert_eq!(decode(&store, h), want);
}

#[test]
fn sixteen_keys_may_share_all_their_cells_but_not_seventeen() {
    for crowd in [2, 16, 17] {
        let mut prg = Prg::from_seed(2);
        let mut hs = prg.elements::<P128>(500);
        hs.extend((0..crowd).map(|i| number::<P128>(5 + i * segment_len(0).pow(3))));
        let values = prg.elements(hs.len());
        let store = encode(&hs, &[&values], 1000, &mut prg);
        assert_eq!(store.map(|store| decode_all(&store, &hs)), (crowd <= 16).then_some(values));
    }
}

#[test]
fn a_repeated_key_or_one_that_cancels_the_salt_is_refused() {
    let hs = [3, 4, 3].map(number::<P128>);
    assert!(encode(&hs, &[[P128::ONE; 3]], 3, &mut Prg::from_seed(3)).is_none());
    assert!(hashes(&hs, -hs[1]).is_none());
}

#[test]
fn every_cell_is_random_even_if_the_values_are_zero() {
    let mut prg = Prg::from_seed(4);
    let hs = prg.elements::<P128>(1000);
    let stores = encode(&hs, &[[P128::ZERO; 1000]; 2], 1000, &mut prg).unwrap();
    let distinct: HashSet<_> = stores.iter().map(Field::words).collect();
    assert!(distinct.len() == stores.len() && !stores.contains(&P128::ZERO));
}
