//! Claims about an owner's results, against an owner that cheats.

use std::pin::pin;
use std::task::{Context, Waker};

use algebra::{Field, P128};
use cotally_spdz::cost::Tally;
use cotally_spdz::input::{LIMBS_IN_TABLES, MASKED_INPUT, PRODUCTS_HOLD, PUBLISHED};
use cotally_spdz::opening::{MACS_MATCH, UNIFORM};
use cotally_spdz::{Online, Share};
use net::testing::{Message, Run, World};
use net::{Abort, SAME_BROADCASTS};

use crate::dealer::{dealt, signed};

const OWNER: usize = 1;

/// Gives a protocol the owner's hints, as shares and in the clear, and then has its claims proven.
fn claiming(
    world: World,
    values: &[i128],
    claim: impl Fn(&Online<P128>, &[Share<P128>], &[P128]) -> Result<(), Abort> + Sync,
) -> Run<u64> {
    world.run(|mesh| {
        let mine = values.iter().filter(|_| mesh.me() == OWNER).map(|&x| signed(x));
        let mine: Vec<P128> = mine.collect();
        dealt(mesh, &[], |party, stock, _| {
            let (first, online) = (party.mesh.rounds(), Online::new(party, stock));
            claim(&online, &online.hint(OWNER, values.len(), &mine)?, &mine)?;
            online.prove_claims(|| Ok(()))?;
            Ok(online.lend(|party, _| party.mesh.rounds()) - first)
        })
    })
}

fn ranged(world: World, values: &[i128], bounds: [i128; 2]) -> Run<u64> {
    claiming(world, values, |online, x, mine| {
        online.claim_range(OWNER, (x, mine), bounds.map(signed), || Ok(()))
    })
}

/// Two sums of three products: the values are both sums, the left factors, and the right ones.
fn products(world: World, sums: [i128; 2]) -> Run<u64> {
    let values = [&sums[..], &[1, 2, 3, 4, 5, 6], &[1, -1, 2, 0, 1, 1]].concat();
    claiming(world, &values, |online, x, mine| {
        let mine = [2..8, 8..14].map(|part| mine.get(part).unwrap_or_default());
        online.claim_products(OWNER, [&x[..2], &x[2..8], &x[8..]], mine, 3, || Ok(()))
    })
}

fn cheating() -> World {
    World::new(3).cheater(OWNER)
}

#[test]
fn true_claims_pass_in_the_rounds_counted() {
    for (count, [low, high]) in
        [(1, [0, 0]), (5, [0, 1]), (3, [-5, 1000]), (3000, [-70_000, 1 << 30]), (900, [1, 1 << 90])]
    {
        let values = Vec::from_iter((0..count).map(|i| [high, low, low + (high - low) / (i + 1)]));
        let values = &values.concat()[..count as usize];
        let mut tally = Tally::new(3, P128::BYTES);
        tally.hint(OWNER, values.len());
        tally.claim_range::<P128>(OWNER, values.len(), signed(high - low));
        tally.prove_claims();
        assert_eq!(ranged(World::new(3), values, [low, high]).values(), [tally.rounds; 3]);
    }
    assert_eq!(products(World::new(2), [5, 11]).values().len(), 2);
}

#[test]
fn a_proof_leaves_the_queue_of_a_task_that_is_under_way_alone() {
    let run = claiming(World::new(2), &[3, 9], |online, x, mine| {
        let (mut task, context) =
            (pin!(online.multiply(1, |_| (x[0], x[1]))), &mut Context::from_waker(Waker::noop()));
        assert!(task.as_mut().poll(context).is_pending());
        online.claim_range(OWNER, (x, mine), [P128::ZERO, signed(9)], || Ok(()))?;
        online.prove_claims(|| Ok(()))?;
        online.run_round()?;
        let product = online.run_alone(task)?;
        assert_eq!(online.output(&[(&product, None)])?, [Some(vec![signed(27)])]);
        Ok(())
    });
    assert_eq!(run.values().len(), 2);
}

#[test]
fn a_value_just_beyond_its_range_is_caught() {
    for bad in [-6, 1001] {
        ranged(cheating(), &[bad], [-5, 1000]).assert_caught(PRODUCTS_HOLD);
        let many = [&[7; 3000][..], &[bad]].concat();
        ranged(cheating(), &many, [-5, 1000]).assert_caught(LIMBS_IN_TABLES);
    }
    ranged(cheating(), &[1], [0, 0]).assert_caught(LIMBS_IN_TABLES);
}

#[test]
fn a_false_sum_is_caught_even_if_another_makes_up_for_it() {
    for sums in [[6, 11], [6, 10]] {
        products(cheating(), sums).assert_caught(PRODUCTS_HOLD);
    }
}

#[test]
fn a_hint_that_is_not_the_owners_own_copy_is_caught() {
    let alter = |mut message: Message| {
        if message.number == 0 {
            message.shift(3, P128::ONE);
        }
    };
    products(World::new(3).tamper(OWNER, MASKED_INPUT, alter), [5, 11])
        .assert_caught(PRODUCTS_HOLD);
}

/// Otherwise the honest owner's proof would fail by the error times its secret.
#[test]
fn a_shifted_opening_stops_the_run_before_a_proof_shows_anything() {
    let alter = |mut message: Message| {
        if message.number == 0 {
            message.shift(0, P128::ONE);
        }
    };
    let run = claiming(World::new(3).tamper(2, UNIFORM, alter), &[3, 9], |online, x, mine| {
        let square = online.run_alone(online.multiply(1, |_| (x[0], x[0])))?;
        let mine = mine.get(1..).unwrap_or_default();
        online.claim_range(OWNER, (&square, mine), [P128::ZERO, signed(9)], || Ok(()))
    });
    run.assert_caught(MACS_MATCH);
    assert_eq!(run.sent_by(OWNER).iter().filter(|&&step| step == UNIFORM).count(), 2);
}

#[test]
fn nothing_is_proven_unless_the_openings_outside_the_field_have_passed() {
    let run = claiming(World::new(2).cheater(0), &[1], |online, x, mine| {
        online.claim_range(OWNER, (x, mine), [P128::ZERO, P128::ONE], || Ok(()))?;
        online.prove_claims(|| MACS_MATCH.require(false))
    });
    run.assert_caught(MACS_MATCH);
    assert!(!run.sent_by(OWNER).contains(&UNIFORM));
}

/// Otherwise whether the run stops would show whether a party had read that cell.
#[test]
fn arrays_that_differ_in_one_cell_are_given_to_nobody() {
    let world = World::new(3)
        .tamper_towards(OWNER, 2, PUBLISHED, |mut message: Message| message.shift(1, P128::ONE));
    let run = world.run(|mesh| {
        let mine = vec![P128::ONE; if mesh.me() == OWNER { 4 } else { 0 }];
        dealt(mesh, &[], |party, stock, _| Online::new(party, stock).publish(OWNER, 4, &mine))
    });
    run.assert_caught(SAME_BROADCASTS);
}
