//! edaBits, and the numbers that are made of them or of daBits. Party 1 cheats.

use std::collections::HashSet;

use algebra::{Field, P64, PrimeField};
use net::testing::{Run, World};
use net::{Abort, Mesh, SAME_BROADCASTS};
use spdz::input::MASKED_INPUT;
use spdz::opening::Openings;
use spdz::{Party, Stock};

use super::dabits::in_both_domains;
use super::dealer::Dealer;
use super::instances::add_channels;
use super::*;
use crate::bridge::edabits::{self, FEWEST, SAME_SUMS};
use crate::tinyot::own_gates::{COEFFICIENTS, OWN_GATES_HOLD, OwnGates};
use crate::{Bridge, Material, Numbers};

/// Every owner's numbers, from the field and from their bits.
fn revealed(
    party: &mut Party<P64>,
    tinyot: &mut TinyOt,
    numbers: &Numbers<P64>,
) -> Result<[Vec<u64>; 2], Abort> {
    let in_field = party.reveal(&mut Openings::default(), numbers.field.concat())?;
    let mut in_bits = vec![0; in_field.len()];
    for (position, plane) in numbers.planes.iter().enumerate() {
        let owners = (0..numbers.field.len()).map(|owner| tinyot.shares_of(owner, plane));
        let bits = tinyot.reveal(party.mesh, &Bits::concat(&Vec::from_iter(owners)))?;
        in_bits.iter_mut().zip(bits.iter()).for_each(|(x, bit)| *x |= u64::from(bit) << position);
    }
    Ok([in_field.iter().map(|x| x.words()[0]).collect(), in_bits])
}

#[test]
fn numbers_are_random_and_the_same_in_both_domains_and_take_what_was_foreseen() {
    // The first two are too few for edaBits.
    for (parties, width, count) in [(3, 19, 70), (2, 5, 70), (2, 27, FEWEST / 3 + 9)] {
        let mut material = Material::of_numbers(width, count);
        material.elements = count / 2;
        let run = World::new(parties).run(|mesh| {
            let (dealer, mut key) = Dealer::<P64>::new(mesh, SECURITY);
            let (dealt, before) = (Arc::clone(&dealer.dealt), mesh.bytes_sent());
            let stock = &mut Stock::new(Box::new(dealer), spdz::Demand::none(parties));
            let mut bridge = Bridge::set_up(mesh, SECURITY, &material, 0)?;
            let party = &mut Party { mesh, key: &mut key };
            let mut numbers = bridge.numbers(party, stock, width, count - 20)?;
            numbers.append(bridge.numbers(party, stock, width, 20)?);
            let elements = bridge.elements(party, stock, material.elements)?;
            let sent = (party.mesh.bytes_sent() - before) / (parties as u64 - 1);
            for (numbers, width) in [(numbers, width), (elements, P64::BITS)] {
                let [in_field, in_bits] = revealed(party, &mut bridge.tinyot, &numbers)?;
                assert_eq!(in_field, in_bits);
                let ones = |bit: usize| in_bits.iter().filter(|&x| x >> bit & 1 == 1).count();
                assert!((0..width).all(|bit| (1..7).contains(&(7 * ones(bit) / in_bits.len()))));
                assert!(width < 64 || HashSet::<&u64>::from_iter(&in_bits).len() == in_bits.len());
            }
            Ok((sent, dealt.lock().unwrap().masks[0]))
        });
        let (demand, cost) = material.making::<P64>(SECURITY, parties, crate::Link::Near);
        let (sent, masks) = run.values()[0];
        assert!(sent.abs_diff(cost.bytes[0]) < sent / 10, "{sent} and not {}", cost.bytes[0]);
        assert!(masks.abs_diff(demand.masks[0]) <= masks / 10, "{masks} and not {demand:?}");
    }
}

/// Party 1 adds `errors` to its first bytes in the field.
fn make(mesh: &mut Mesh, errors: &[P64]) -> Result<[Vec<u64>; 2], Abort> {
    let made = in_both_domains(mesh, SECURITY, |party, stock, tinyot| {
        let bytes = Vec::from_iter((0..600).map(|at| (at * 7 + party.mesh.me()) as u8));
        let mut values = Vec::from_iter(bytes.iter().map(|&byte| P64::from_u64(byte.into())));
        if party.mesh.me() == 1 {
            values.iter_mut().zip(errors).for_each(|(value, &error)| *value += error);
        }
        let begun = edabits::begin(party, stock, tinyot, values, bytes)?;
        let numbers = edabits::finish(party, stock, tinyot, begun)?;
        revealed(party, tinyot, &numbers)
    });
    Ok(made?.0)
}

#[test]
fn bytes_that_differ_between_the_domains() {
    let [one, beyond] = [P64::ONE, P64::power_of_two(8)];
    for (parties, errors) in [(3, &[beyond][..]), (2, &[one, -one]), (2, &[one; 600])] {
        World::new(parties).cheater(1).run(|mesh| make(mesh, errors)).assert_caught(SAME_SUMS);
    }
}

/// Each party claims that products of ones are ones, but party 1 has zeros at those places.
fn prove(world: World, wrong: &[usize]) -> Run<()> {
    world.run(|mesh| {
        let (mut party, me) = (set_up(mesh)?, mesh.me());
        let factors = party.commit(mesh, &Plain::filled(true, 5000))?;
        let products = (0..5000).map(|at| me != 1 || !wrong.contains(&at)).collect();
        let products = party.commit(mesh, &products)?;
        let mut gates = OwnGates::new(mesh, &mut party)?;
        gates.claim(&mut mesh.toss_coin()?, [&factors, &factors, &products]);
        gates.verify(mesh, &mut party)?;
        mesh.toss_coin().map(drop)
    })
}

#[test]
fn one_false_gate_or_two() {
    for (parties, wrong) in [(3, &[4999][..]), (2, &[0, 1]), (2, &[0, 2048])] {
        prove(World::new(parties).cheater(1), wrong).assert_caught(OWN_GATES_HOLD);
    }
}

#[test]
fn a_false_proof_stops_the_making_of_bytes() {
    let world = World::new(2).tamper_towards(1, 0, COEFFICIENTS, flip(0, 1));
    world.run(|mesh| make(mesh, &[])).assert_caught(OWN_GATES_HOLD);
}

/// So many bytes from two helpers, taken in two parts. Gives whether both domains agree on them.
fn by_helpers(world: World, count: usize) -> Run<bool> {
    world.run_with_channels(|mesh, channels| {
        add_channels(mesh, channels, 2)?;
        let (dealer, mut key) = Dealer::<P64>::new(mesh, SECURITY);
        let stock = &mut Stock::new(Box::new(dealer), spdz::Demand::none(mesh.parties()));
        let mut bridge = Bridge::set_up(mesh, SECURITY, &Material::of_numbers(8, count), 2)?;
        let party = &mut Party { mesh, key: &mut key };
        let mut numbers = bridge.numbers(party, stock, 8, 1)?;
        numbers.append(bridge.numbers(party, stock, 8, count - 1)?);
        let [in_field, in_bits] = revealed(party, &mut bridge.tinyot, &numbers)?;
        Ok(in_field == in_bits && HashSet::<&u64>::from_iter(&in_bits).len() == 256)
    })
}

#[test]
fn helpers_work_on_several_batches_at_once() {
    assert_eq!(by_helpers(World::new(2), 16 * FEWEST + 1).values(), [true; 2]);
}

#[test]
fn a_false_proof_at_a_helper_stops_the_making_of_bytes() {
    let run = by_helpers(World::new(2).tamper_towards(1, 0, COEFFICIENTS, flip(0, 1)), FEWEST);
    run.assert_caught(OWN_GATES_HOLD);
}

#[test]
fn bytes_that_two_parties_heard_differently_are_found_though_a_helper_deals_them() {
    let run = by_helpers(World::new(3).tamper_towards(1, 0, MASKED_INPUT, flip(0, 1)), FEWEST);
    run.assert_caught(SAME_BROADCASTS);
}

#[test]
fn each_verifier_has_a_blind_of_its_own() {
    let world = World::new(3);
    let heard = [1, 2].map(|to| world.overhear(0, to, COEFFICIENTS));
    let proof = |mesh: &mut Mesh| {
        let mut party = set_up(mesh)?;
        OwnGates::new(mesh, &mut party)?.verify(mesh, &mut party)
    };
    world.run(proof).values();
    let [first, second] = heard.map(|heard| heard.try_recv().unwrap().split_off(16));
    assert!(first != second && first != [0; 16]);
}

#[test]
fn sweep() {
    let protocol = |world: World| world.run(|mesh| make(mesh, &[]));
    net::sweep::sweep("edaBits", &[2, 3], 4, protocol, |_, _, [field, bits]| field == bits);
}
