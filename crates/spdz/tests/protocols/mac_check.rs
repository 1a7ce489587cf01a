//! Each method of the MAC check, and the messages that travel with another round.

use std::task::{Context, Waker};

use algebra::{Field, P64};
use cotally_spdz::cost::{Round, Tally};
use cotally_spdz::input::{MASKED_INPUT, Request};
use cotally_spdz::opening::{Exposure, MACS_MATCH, Openings, UNIFORM};
use cotally_spdz::{Online, Party, Share};
use net::testing::{Message, Run, World};
use net::{Abort, COMMITMENT_OPENS, OPENING, Step};

use crate::dealer::dealt;

/// Parties, openings, and the rounds of their check: hashed, listed, and twice combined.
const SETTINGS: [(usize, usize, u64); 4] = [(2, 3, 2), (3, 512, 2), (3, 513, 3), (2, 65_537, 3)];
const OTHER_PROTOCOL: Step = Step::new("a round of another protocol");

type Work<'a> =
    &'a (dyn Fn(&mut Party<P64>, &mut Openings<P64>, Share<P64>) -> Result<(), Abort> + Sync);

/// Does that work on a share of 1, and gives the rounds of the check after it.
fn checked(world: World, work: Work) -> Run<u64> {
    world.run(|mesh| {
        dealt(mesh, &[P64::ONE], |party, _, x| {
            let mut log = Openings::default();
            work(party, &mut log, x[0])?;
            let before = party.mesh.rounds();
            party.check(&mut log).map(|()| party.mesh.rounds() - before)
        })
    })
}

fn opening(world: World, count: usize) -> Run<u64> {
    checked(world, &|party, log, x| {
        log.queue(Exposure::Uniform, vec![x; count]);
        party.open(log).map(drop)
    })
}

#[test]
fn each_method_passes_in_the_rounds_counted() {
    for (parties, count, rounds) in SETTINGS.into_iter().chain([(2, 0, 0), (3, 0, 1), (5, 9, 2)]) {
        let mut tally = Tally::new(parties, P64::BYTES);
        tally.open(Round { others: count, ..Round::default() });
        tally.check();
        assert_eq!(opening(World::new(parties), count).values(), vec![rounds; parties]);
        assert_eq!(tally.rounds, 1 + u64::from(net::has_leaders(parties)) + rounds);
    }
}

#[test]
fn each_method_catches_a_last_error_and_two_that_cancel_in_a_plain_sum() {
    for (parties, count, _) in SETTINGS {
        for first in [P64::ZERO, -P64::ONE] {
            let world = World::new(parties).tamper(1, UNIFORM, move |mut message: Message| {
                message.shift(0, first);
                message.shift(count - 1, P64::ONE);
            });
            opening(world, count).assert_caught(MACS_MATCH);
        }
    }
}

#[test]
fn residues_cannot_be_changed_once_they_are_committed_to() {
    for (parties, count, _) in SETTINGS.into_iter().take(3) {
        let world = World::new(parties).tamper(1, OPENING, |message: Message| {
            let last_word = message.bytes.len() - 64;
            message.bytes[last_word] ^= 1;
        });
        opening(world, count).assert_caught(COMMITMENT_OPENS);
    }
}

#[test]
fn a_residue_must_be_an_element() {
    let run = checked(World::new(3).cheater(1), &|party, log, x| {
        log.queue(Exposure::Uniform, [x]);
        party.open(log)?;
        if party.mesh.me() == 1 {
            let commitment = party.mesh.commit_to(&[255; P64::BYTES]);
            party.mesh.open_commitment(commitment)?;
        }
        Ok(())
    });
    let is_named = |abort: &Abort| *abort == Abort::Malformed { peer: "party1".into() };
    assert!(run.honest_aborts().iter().any(is_named));
}

#[test]
fn secrets_that_should_be_zero_are_always_combined() {
    let zeros: Work = &|_, log, x| {
        log.expect_zeros([(x - x).mac; 2]);
        Ok(())
    };
    assert_eq!(checked(World::new(3), zeros).values(), [3; 3]);
}

#[test]
fn an_early_commitment_saves_a_round_but_covers_no_later_opening() {
    let early = |world: World, later: usize| {
        checked(world, &|party, log, x| {
            log.queue(Exposure::Uniform, [x]);
            party.open(log)?;
            party.begin_check(log)?;
            assert_eq!(party.mesh.broadcast(OTHER_PROTOCOL, 7_u8)?[0], 7);
            (0..later).try_for_each(|_| {
                log.queue(Exposure::Uniform, [x]);
                party.open(log).map(drop)
            })
        })
    };
    for (parties, later) in [(2, 0), (2, 1), (3, 0), (3, 1)] {
        assert_eq!(early(World::new(parties), later).values()[0], 1 + later as u64);
        let world = World::new(parties).tamper(1, UNIFORM, move |mut message: Message| {
            message.shift(0, P64::from_u64((message.number == later).into()));
        });
        early(world, later).assert_caught(MACS_MATCH);
    }
}

/// Party 1 inputs 7 beside an opening. Gives the rounds of that, and the input as it is revealed.
fn input_beside(world: World) -> Run<(u64, Vec<P64>)> {
    let request = [Request { owner: 1, count: 1, maximum: None }];
    world.run(|mesh| {
        dealt(mesh, &[P64::ONE], |party, stock, x| {
            let online = Online::new(party, stock);
            let (masks, rounds) =
                (online.input_masks(&request)?, || online.lend(|party, _| party.mesh.rounds()));
            let mut task = std::pin::pin!(online.multiply(1, |_| (x[0], x[0])));
            assert!(task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
            let (masked, before) = (masks.mine.iter().map(|&r| P64::from_u64(7) - r), rounds());
            let d = online.run_round_with_inputs(&request, masked.collect())?[0][0];
            let (rounds, one) = (rounds() - before, online.run_alone(task)?[0]);
            Ok((
                rounds,
                online.output(&[(&[masks.shares[0][0] + one * d], None)])?.remove(0).unwrap(),
            ))
        })
    })
}

#[test]
fn inputs_beside_an_opening_take_no_round_and_must_be_elements() {
    for (parties, rounds) in [(2, 1), (5, 2)] {
        assert_eq!(input_beside(World::new(parties)).values()[0], (rounds, vec![P64::from_u64(7)]));
    }
    let world = World::new(2).tamper_towards(1, 0, MASKED_INPUT, |sent| sent.bytes.fill(255));
    assert_eq!(input_beside(world).honest_aborts(), [Abort::Malformed { peer: "party1".into() }]);
}
