//! What honest parties make.

use std::collections::HashSet;

use algebra::{Field, P64, P128, P256};
use spdz::{Demand, Preprocessing, ShareField, Stock, Tile};

use super::*;

type SetUp<F> = fn(&mut Party<F>) -> Result<LowGear<F>, Abort>;

/// Makes `count` of each thing, but for the masks of the first owner (none) and the second (one).
fn check_material<F: PrimeField>(
    set_up: SetUp<F>,
    parties: usize,
    security: usize,
    channels: usize,
    count: usize,
) {
    let counts: Vec<usize> = (0..parties).map(|owner| [0, count, 1][owner % 3]).collect();
    let made = run(World::new(parties), security, channels, |party| {
        let (mut source, mut shares) = (set_up(party)?, Vec::new());
        shares.extend(source.triples(party, count)?.iter().flat_map(|t| [t.a, t.b, t.c]));
        shares.extend(source.squares(party, count)?.iter().flat_map(|s| [s.root, s.square]));
        let masks = source.masks(party, &counts)?;
        assert_eq!(masks.shares.iter().map(Vec::len).collect::<Vec<_>>(), counts);
        shares.extend(masks.shares.concat());
        Ok(((party.key.share(), shares), masks.mine))
    });
    let (shares, masks): (Vec<_>, Vec<_>) = made.values().into_iter().unzip();
    let secrets = secrets(&shares);
    assert!(secrets[..3 * count].chunks(3).all(|t| t[0] * t[1] == t[2]));
    assert!(secrets[3 * count..5 * count].chunks(2).all(|s| s[0] * s[0] == s[1]));
    assert_eq!(secrets[5 * count..], masks.concat());
    let values = shares.iter().flat_map(|(_, shares)| shares).map(|share| &share.value);
    let all: Vec<&[u64]> = values.chain(&secrets).map(F::words).collect();
    assert_eq!(all.iter().collect::<HashSet<_>>().len(), all.len(), "a value repeats");
}

#[test]
fn every_field_and_level_gives_correct_material() {
    check_material::<P64>(small, 2, 40, 1, 63);
    check_material::<P128>(small, 3, 40, 3, 400);
    check_material::<P128>(small, 5, 64, 2, 1);
    check_material::<P256>(small, 2, 40, 4, 64);
    check_material::<P256>(small, 2, 64, 1, 130);
    check_material::<P256>(small, 3, 128, 2, 127);
}

#[test]
fn matrix_triples_are_products_of_fresh_matrices() {
    for (rows, inner, columns, parties) in
        [(2, 3, 4, 3), (1, 16, 1, 2), (16, 1, 2, 2), (1, 2, 2, 2)]
    {
        let tile = Tile { rows, inner, columns };
        let made = run::<P128, _>(World::new(parties), 40, 2, |party| {
            Ok((party.key.share(), small(party)?.tiles(party, tile, 100)?))
        });
        let secrets = secrets(&made.values());
        assert_eq!(
            HashSet::<&[u64]>::from_iter(secrets.iter().map(Field::words)).len(),
            secrets.len()
        );
        assert!(secrets.len() >= 63 * tile.shares());
        for all in secrets.chunks(tile.shares()) {
            let (b, c) = all[rows * inner..].split_at(inner * columns);
            for (at, &c) in c.iter().enumerate() {
                let terms = (0..inner)
                    .map(|k| (all[at / columns * inner + k], b[k * columns + at % columns]));
                assert_eq!(algebra::dot(terms), c);
            }
        }
    }
}

#[test]
fn the_real_rings_give_correct_material() {
    check_material::<P64>(LowGear::set_up, 2, 40, 1, 10);
    check_material::<P128>(LowGear::set_up, 2, 40, 2, 100);
}

fn draw<F: PrimeField + ShareField>(
    party: &mut Party<F>,
    source: LowGear<F>,
    demand: &Demand,
) -> Result<Vec<Share<F>>, Abort> {
    let mut stock = Stock::new(Box::new(source), demand.clone());
    assert_eq!(stock.triples(party, demand.triples)?.len(), demand.triples);
    stock.masks(party, &demand.masks)?;
    stock.bits(party, demand.bits)
}

#[test]
fn a_stock_gets_several_batches_and_random_bits() {
    let demand = Demand { triples: 2500, bits: 1500, masks: vec![70, 0], ..Demand::none(2) };
    let made = run::<P128, _>(World::new(2), 40, 2, |party| {
        let source = small(party)?;
        Ok((party.key.share(), draw(party, source, &demand)?))
    });
    let bits = secrets(&made.values());
    let count = |value: u64| bits.iter().filter(|bit| **bit == Field::from_u64(value)).count();
    assert_eq!(count(0) + count(1), 1500);
    assert!((600..900).contains(&count(1)));
}

#[test]
fn the_cost_foresees_the_traffic() {
    let demand = Demand { triples: 3000, bits: 300, masks: vec![17_000, 0], ..Demand::none(2) };
    let sent = run::<P128, _>(World::new(2), 40, 1, |party| {
        let source = LowGear::set_up(party)?;
        let set_up = party.mesh.bytes_sent();
        draw(party, source, &demand)?;
        Ok([set_up, party.mesh.bytes_sent() - set_up])
    });
    let [with, without] =
        [true, false].map(|set_up| crate::cost::<P128>(&demand, level(40), 1, set_up));
    for (party, [set_up, rest]) in sent.values().into_iter().enumerate() {
        assert!((without.bytes[party] as f64 / rest as f64 - 1.0).abs() < 0.005);
        // A zero challenge, which is rare, is answered with a seed.
        let ratio = (with.bytes[party] - without.bytes[party]) as f64 / set_up as f64;
        assert!((0.7..1.4).contains(&ratio));
    }
    let huge = Demand { triples: 10_000_000_000, ..Demand::none(2) };
    let bits_each = 8 * crate::cost::<P128>(&huge, level(40), 4, true).bytes[0] / 10_000_000_000;
    assert!((1350..1420).contains(&bits_each));
}

#[test]
fn the_cost_foresees_the_rounds() {
    for parties in [2, 3] {
        let masks = vec![1; parties];
        let demand = Demand { triples: 1, direct_cubes: 1, masks, ..Demand::none(parties) };
        let run = run::<P128, _>(World::new(parties), 40, 1, |party| {
            let first = party.mesh.rounds_in_sequence();
            let mut source = small(party)?;
            source.masks(party, &demand.masks)?;
            source.triples(party, 1)?;
            source.cubes(party, 1)?;
            Ok(party.mesh.rounds_in_sequence() - first)
        });
        // Each of the three proofs can be restarted by chance.
        let restarts = times_sent(&run, 0, crate::proof::ANSWERS) / (parties - 1) - 3;
        let rounds = run.values()[0] - (restarts * (1 + parties)) as u64;
        let foreseen = crate::cost::<P128>(&demand, level(40), 1, true).rounds;
        // Each of the three MAC checks may toss a coin.
        assert!((foreseen..=foreseen + 3).contains(&rounds), "{rounds} for {foreseen}");
    }
}
