//! Declared ranges, against an owner that cheats at each step of its proof.

use std::collections::HashSet;

use algebra::{Field, P64, P128, PrimeField};
use bytemuck::pod_collect_to_vec;
use cotally_spdz::Online;
use cotally_spdz::cost::Tally;
use cotally_spdz::input::{LIMBS_IN_TABLES, MASKED_INPUT, PRODUCTS_HOLD, Request, share};
use cotally_spdz::opening::{MACS_MATCH, Openings, REVEALED, UNIFORM};
use net::SAME_BROADCASTS;
use net::testing::{Message, Run, World};

use crate::dealer::dealt;

const OWNER: usize = 1;

/// The owner inputs `values`, declared from 0 to `maximum`. An honest party inputs beside it.
fn input(world: World, maximum: u64, values: &[P128]) -> Run<()> {
    let requests = [(0, 3), (OWNER, values.len())].map(|(owner, count)| Request {
        owner,
        count,
        maximum: Some(P128::from_u64(maximum)),
    });
    world.cheater(OWNER).run(|mesh| {
        let mine = [vec![vec![P128::ZERO; 3]], vec![values.to_vec()], vec![]];
        dealt(mesh, &[], |party, stock, _| {
            share(party, stock, &requests, &mine[party.mesh.me()]).map(drop)
        })
    })
}

/// So many values from 0 to 255 that they are looked up in one table of 256.
fn many() -> Vec<P128> {
    (0..2000).map(|i| P128::from_u64(i % 256)).collect()
}

/// Shifts elements of the owner's `number`-th message of inputs.
fn shifting(number: usize, shifts: &'static [(usize, i128)]) -> World {
    World::new(3).tamper(OWNER, MASKED_INPUT, move |mut message: Message| {
        if message.number == number {
            shifts
                .iter()
                .for_each(|&(at, by)| message.shift(at, crate::dealer::signed::<P128>(by)));
        }
    })
}

fn honest_inputs_arrive_in_the_rounds_counted<F: cotally_spdz::ShareField + PrimeField>(
    shapes: &[(usize, usize, Option<u64>)],
) {
    let requests: Vec<Request<F>> = shapes
        .iter()
        .map(|&(owner, count, maximum)| Request { owner, count, maximum: maximum.map(F::from_u64) })
        .collect();
    let values = |&(_, count, maximum): &(usize, usize, Option<u64>)| -> Vec<F> {
        let maximum = maximum.unwrap_or(u64::MAX >> 1);
        (0..count as u64)
            .map(|i| {
                [maximum, 0, i.wrapping_mul(0x9e37_79b9_7f4a_7c15) % (maximum + 1)]
                    [i.min(2) as usize]
            })
            .map(F::from_u64)
            .collect()
    };
    let mut tally = Tally::new(3, F::BYTES);
    tally.input(&requests);
    let run = World::new(3).run(|mesh| {
        let mine: Vec<Vec<F>> =
            shapes.iter().filter(|shape| shape.0 == mesh.me()).map(values).collect();
        dealt(mesh, &[], |party, stock, _| {
            let first_round = party.mesh.rounds();
            let arrays = share(party, stock, &requests, &mine)?;
            let rounds = party.mesh.rounds() - first_round;
            Ok((rounds, party.reveal(&mut Openings::default(), arrays.concat())?))
        })
    });
    assert_eq!(run.values()[0], (tally.rounds, shapes.iter().flat_map(values).collect()));
}

#[test]
fn honest_inputs_pass() {
    let mixed = [
        (2, 1, Some(1)),
        (0, 700, Some(1_000_000)),
        (2, 5, None),
        (0, 0, Some(9)),
        (0, 4, Some(0)),
        (2, 33, Some(1 << 62)),
        (0, 90, Some(2)),
    ];
    honest_inputs_arrive_in_the_rounds_counted::<P64>(&mixed);
    honest_inputs_arrive_in_the_rounds_counted::<P128>(&mixed);
    honest_inputs_arrive_in_the_rounds_counted::<P128>(&[(1, 1, Some(1))]);
    honest_inputs_arrive_in_the_rounds_counted::<P128>(&[(1, 9, None)]);
    // Two batches.
    honest_inputs_arrive_in_the_rounds_counted::<P64>(&[
        (1, 50_000, Some(u64::MAX >> 2)),
        (2, 10, Some(5)),
    ]);
}

#[test]
fn values_just_outside_the_range_and_far_outside_are_caught() {
    for bad in [-P128::ONE, P128::from_u64(256), P128::from_u64(2).inverse()] {
        input(World::new(3), 255, &[bad]).assert_caught(PRODUCTS_HOLD);
        input(World::new(3), 255, &[&many()[..], &[bad]].concat()).assert_caught(LIMBS_IN_TABLES);
    }
    input(World::new(3), 1_000_000, &[P128::from_u64(1_000_001)]).assert_caught(PRODUCTS_HOLD);
}

#[test]
fn two_flags_whose_errors_cancel_in_a_plain_sum_are_caught() {
    // b·(b − 1) is 6/25 for 6/5, and −6/25 for 2/5.
    let fifth = P128::from_u64(5).inverse();
    input(World::new(3), 1, &[6, 2].map(|numerator| P128::from_u64(numerator) * fifth))
        .assert_caught(PRODUCTS_HOLD);
}

#[test]
fn a_false_count_is_caught() {
    input(shifting(0, &[(2000, 1), (2001, -1)]), 255, &many()).assert_caught(LIMBS_IN_TABLES);
}

#[test]
fn false_inverses_with_the_right_sum_are_caught() {
    input(shifting(1, &[(0, 1), (1, -1)]), 255, &many()).assert_caught(PRODUCTS_HOLD);
}

#[test]
fn a_bad_limb_with_a_good_limbs_inverse_and_count_is_caught() {
    input(shifting(0, &[(0, 1 << 40)]), 255, &many()).assert_caught(PRODUCTS_HOLD);
}

/// So many bits that they are folded twice.
fn flags() -> Vec<P128> {
    (0..33_000).map(|i| P128::from_u64(i % 3 % 2)).collect()
}

#[test]
fn a_false_coefficient_is_caught_in_either_fold() {
    for shift in [&[(0, 1)], &[(63, 1)]] {
        input(shifting(2, shift), 255, &many()).assert_caught(PRODUCTS_HOLD);
    }
    for number in [1, 2] {
        input(shifting(number, &[(6, 1), (7, -1)]), 1, &flags()).assert_caught(PRODUCTS_HOLD);
    }
}

#[test]
fn a_false_bit_is_caught_wherever_it_lies() {
    for (count, at) in (1..8)
        .flat_map(|count| (0..count).map(move |at| (count, at)))
        .chain([(33_000, 255), (33_000, 32_999)])
    {
        let mut bits = flags()[..count].to_vec();
        bits[at] = P128::from_u64(2);
        input(World::new(2), 1, &bits).assert_caught(PRODUCTS_HOLD);
    }
}

#[test]
fn an_altered_opening_fails_the_mac_check_and_blames_no_owner() {
    for (cheater, at) in [(OWNER, 0), (OWNER, 2), (2, 0), (2, 1), (2, 2)] {
        let alter = move |mut message: Message| message.shift(at, P128::ONE);
        let request = [Request { owner: OWNER, count: 1, maximum: Some(P128::ONE) }];
        let run = World::new(3).tamper(cheater, UNIFORM, alter).run(|mesh| {
            dealt(mesh, &[], |party, stock, _| {
                share(party, stock, &request, &[vec![P128::ONE]]).map(drop)
            })
        });
        run.assert_caught(MACS_MATCH);
    }
}

/// Without the blinds, u would be 0 for these bits, and v the same in every row.
#[test]
fn the_vectors_that_are_opened_are_blinded() {
    let world = World::new(2);
    let heard = [0, 1].map(|from| world.overhear(from, 1 - from, UNIFORM));
    input(world, 1, &[P128::ZERO; 100]).values();
    let [ours, theirs] = heard.map(|sent| pod_collect_to_vec::<u8, P128>(&sent.recv().unwrap()));
    let opened = Vec::from_iter(ours.into_iter().zip(theirs).map(|(x, y)| x + y));
    assert_eq!(opened.len(), (2 * 3 + 1) + (2 * 10 + 1));
    let values = opened.iter().chain([&P128::ZERO]).map(P128::words);
    assert_eq!(HashSet::<&[u64]>::from_iter(values).len(), opened.len() + 1);
}

#[test]
fn a_proof_that_shares_a_later_check_fails_before_anything_is_exposed() {
    let request = [Request { owner: OWNER, count: 1, maximum: Some(P128::ONE) }];
    let run = |value: u64| {
        World::new(2).cheater(OWNER).run(|mesh| {
            dealt(mesh, &[], |party, stock, _| {
                let online = Online::new(party, stock);
                let x = online.input_unchecked(&request, &[vec![P128::from_u64(value)]])?.concat();
                let square = online.run_alone(online.multiply(1, |_| (x[0], x[0])))?;
                online.output(&[(&square, None)])
            })
        })
    };
    assert_eq!(run(1).values()[0], [Some(vec![P128::ONE])]);
    let cheated = run(2);
    cheated.assert_caught(PRODUCTS_HOLD);
    assert!(!cheated.sent_by(0).contains(&REVEALED));
}

#[test]
fn a_different_input_for_each_peer_is_caught() {
    let world = World::new(3).tamper_towards(OWNER, 2, MASKED_INPUT, |mut message| {
        if message.number == 0 {
            message.shift(0, P128::ONE);
        }
    });
    input(world, 255, &[P128::ONE]).assert_caught(SAME_BROADCASTS);
}

#[test]
fn every_challenge_is_tossed_after_the_inputs_that_it_tests() {
    // Limbs, inverses and one fold; or bits and two folds.
    for (maximum, values) in [(255, many()), (1, flags())] {
        let mut steps = input(World::new(2), maximum, &values).sent_by(OWNER);
        steps.truncate(steps.iter().position(|&step| step == UNIFORM).unwrap());
        steps.retain(|&step| step == MASKED_INPUT || step == net::COIN);
        assert_eq!(steps, [MASKED_INPUT, net::COIN].repeat(3));
    }
}
