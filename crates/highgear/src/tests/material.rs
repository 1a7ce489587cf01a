//! Honest runs.

use std::collections::HashSet;

use algebra::{Field, P64, P128, P256, PrimeField};
use net::Abort;
use net::testing::World;
use spdz::opening::Openings;
use spdz::{Demand, MacKey, Party, Preprocessing, Security, Share, ShareField, Stock};

use super::{DEGREE, run, run_on};
use crate::{HighGear, cost};

fn reveal<F: Field>(party: &mut Party<F>, shares: Vec<Share<F>>) -> Result<Vec<F>, Abort> {
    party.reveal(&mut Openings::default(), shares)
}

fn all_differ<F: Field>(values: &[F]) -> bool {
    values.iter().map(Field::words).collect::<HashSet<_>>().len() == values.len()
}

/// Opens a batch of everything, which also checks its MACs.
pub fn check_material<F: PrimeField>(
    party: &mut Party<F>,
    mut gear: HighGear<F>,
) -> Result<(), Abort> {
    let (degree, me) = (gear.parameters().degree, party.mesh.me());
    let wanted = if degree == DEGREE { 5 * degree - 3 } else { 1 };
    let triples = gear.triples(party, wanted)?;
    let triples = reveal(party, triples.iter().flat_map(|t| [t.a, t.b, t.c]).collect())?;
    assert!(!triples.is_empty() && triples.chunks(3).all(|t| t[0] * t[1] == t[2]));

    let squares = gear.squares(party, wanted)?;
    let squares = reveal(party, squares.iter().flat_map(|s| [s.root, s.square]).collect())?;
    assert!(!squares.is_empty() && squares.chunks(2).all(|s| s[0] * s[0] == s[1]));

    let mut wanted = vec![0; party.mesh.parties()];
    wanted[1] = degree;
    wanted.iter_mut().skip(2).for_each(|count| *count = 1);
    let masks = gear.masks(party, &wanted)?;
    let mut opened = [triples, squares].concat();
    for (owner, (shares, wanted)) in masks.shares.into_iter().zip(wanted).enumerate() {
        assert!(shares.len() >= wanted.min(degree - 1) && shares.is_empty() == (wanted == 0));
        assert!(all_differ(&shares.iter().map(|share| share.value).collect::<Vec<_>>()));
        let values = reveal(party, shares)?;
        assert!(owner != me || values == masks.mine);
        opened.extend(values);
    }
    assert!(all_differ(&opened));
    Ok(())
}

#[test]
fn material_is_right_in_every_field_and_at_every_level() {
    run_on::<P64, _>(World::new(2), 40, 1, &check_material).values();
    run_on::<P128, _>(World::new(3), 64, 2, &check_material).values();
    run_on::<P256, _>(World::new(2), 40, 3, &check_material).values();
    run_on::<P256, _>(World::new(3), 128, 1, &check_material).values();
}

#[test]
fn material_is_right_among_many_parties() {
    run_on::<P128, _>(World::new(8), 40, 2, &check_material).values();
    // More owners than one party's proof has ciphertexts.
    run_on::<P64, _>(World::new(18), 40, 1, &check_material).values();
}

#[test]
fn batches_are_sized_to_the_need_and_bounded() {
    run(World::new(2), &|party, mut gear| {
        for (wanted, blocks) in [(1, 1), (DEGREE, 1), (DEGREE + 1, 2), (usize::MAX, 3)] {
            assert_eq!(gear.triples(party, wanted)?.len(), blocks * DEGREE);
        }
        for (wanted, blocks) in [([0, 0], [0, 0]), ([1, 0], [1, 0]), ([usize::MAX, DEGREE], [8, 2])]
        {
            let made: Vec<usize> =
                gear.masks(party, &wanted)?.shares.iter().map(Vec::len).collect();
            assert_eq!(made, blocks.map(|blocks: usize| (blocks * DEGREE).saturating_sub(1)));
        }
        Ok(())
    })
    .values();
}

/// The bytes to each peer that meeting `demand` takes.
fn consume<F: PrimeField + ShareField>(
    party: &mut Party<F>,
    gear: HighGear<F>,
    demand: &Demand,
) -> Result<f64, Abort> {
    let (before, mut stock) = (party.mesh.bytes_sent(), Stock::new(Box::new(gear), demand.clone()));
    stock.masks(party, &demand.masks)?;
    stock.triples(party, demand.triples)?;
    let bits = stock.bits(party, demand.bits)?;
    let sent = (party.mesh.bytes_sent() - before) as f64 / (party.mesh.parties() - 1) as f64;
    assert!(reveal(party, bits)?.iter().all(|&bit| bit * bit == bit));
    Ok(sent)
}

#[test]
fn the_cost_foretells_the_bytes() {
    let demand = Demand { triples: 1000, bits: 700, masks: vec![3000, 0, 500], ..Demand::none(3) };
    for channels in [1, 2] {
        run_on::<P128, _>(World::new(3), 40, channels, &|party, gear| {
            let cost = cost::of_material(gear.parameters(), &demand, channels);
            let ratio = consume(party, gear, &demand)? / cost.bytes[party.mesh.me()] as f64;
            assert!((0.97..1.03).contains(&ratio), "{ratio}");
            Ok(())
        })
        .values();
    }
}

/// A proof that is restarted by chance takes three more, so the best of some runs counts.
#[test]
fn the_cost_foretells_the_rounds() {
    let demand = Demand { triples: 1, bits: 1, masks: vec![1, 1], ..Demand::none(2) };
    let ratio = |_| {
        let run = run_on::<P128, _>(World::new(2), 40, 1, &|party, gear| {
            let foretold = cost::of_material(gear.parameters(), &demand, 1).rounds;
            let first = party.mesh.rounds_in_sequence();
            consume(party, gear, &demand)?;
            Ok((party.mesh.rounds_in_sequence() - first) as f64 / foretold as f64)
        });
        run.values()[0]
    };
    let ratio = (0..3).map(ratio).fold(f64::INFINITY, f64::min);
    assert!((0.85..1.15).contains(&ratio), "{ratio}");
}

#[test]
fn huge_demands_are_priced_in_a_few_steps_and_meet_the_traffic_targets() {
    let demand = Demand { triples: 10_usize.pow(13), ..Demand::none(2) };
    let kbit = |cost: spdz::cost::Cost| cost.bytes[1] as f64 * 8e-3 / demand.triples as f64;
    assert!(kbit(cost::<P128>(&demand, Security::DEFAULT, 1, true)) < 7.0);
    assert!(kbit(cost::<P64>(&demand, Security::DEFAULT, 4, true)) < 5.0);
    let masks = Demand { masks: vec![10_usize.pow(13), 7, 10_usize.pow(12)], ..Demand::none(3) };
    let bytes = cost::<P128>(&masks, Security::DEFAULT, 2, false).bytes;
    assert!(bytes[0] > 5 * bytes[2] && bytes[2] > 5 * bytes[1]);
}

#[test]
fn the_real_ring_works_from_lowgear_to_restored_keys() {
    World::new(2)
        .run(|mesh| {
            let party = &mut Party { mesh, key: &mut MacKey::<P128>::generate(Security::DEFAULT) };
            let first = party.mesh.rounds_in_sequence();
            let saved = HighGear::set_up(party)?.save();
            let cost = cost::<P128>(&Demand::none(2), Security::DEFAULT, 1, true);
            let ratio = party.mesh.bytes_sent() as f64 / cost.bytes[party.mesh.me()] as f64;
            assert!((0.95..1.05).contains(&ratio), "{ratio}");
            let rounds = (party.mesh.rounds_in_sequence() - first) as f64 / cost.rounds as f64;
            assert!((0.8..1.2).contains(&rounds), "{rounds}");
            let gear = HighGear::restore(party, &saved)?;
            check_material(party, gear)
        })
        .values();
}
