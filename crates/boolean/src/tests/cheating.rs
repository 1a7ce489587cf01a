//! Party 1 cheats. Each test names the check that must catch it.

use net::testing::{Message, Run, World};
use net::{Abort, SAME_BROADCASTS};
use ot::extension::{CORRECTIONS, SAME_CHOICES};

use super::{FIRST_SUM, SCHEMES, SECURITY, Switch, every_gate, flip, run, set_up, times_sent};
use crate::garbled::{GARBLED_ROWS, INPUT_LABELS, LABEL_IS_MINE};
use crate::tinyot::authenticate::{COMBINED_BITS, SAME_BITS, SAME_OFFSET};
use crate::tinyot::buckets::{PRODUCTS, PRODUCTS_ARE_RIGHT};
use crate::tinyot::inputs::MASKED_INPUTS;
use crate::tinyot::leaky::CROSS_TERMS;
use crate::tinyot::opening::{MACS_MATCH, RELEASED_SHARES, SHARES};
use crate::tinytable::ENTRIES;
use crate::{Demand, Engine, Plain, TinyOt};

/// The number of a message of [`SHARES`], for a small circuit.
const FIRST_PRODUCTS: usize = 0;
/// Likewise of [`RELEASED_SHARES`].
const INPUT_MASKS: usize = 0;
const OUTPUTS: usize = 1;

fn flip_in_every_block(message: Message) {
    message.bytes.iter_mut().step_by(16).for_each(|byte| *byte ^= 1);
}

fn evaluate(world: World, engine: Engine) -> Run<(Vec<bool>, u64)> {
    world.run(|mesh| run(mesh, engine, &every_gate(), &[true, false, true]))
}

fn make_triples(world: World) -> Run<()> {
    world.run(|mesh| set_up(mesh).map(drop))
}

#[test]
fn another_offset_towards_each_peer() {
    for difference in [1, 1 << 127] {
        let run = World::new(3).cheater(1).run(|mesh| {
            let me = mesh.me();
            let offset =
                |peer| (77 + me as u128) ^ if (me, peer) == (1, 1) { difference } else { 0 };
            TinyOt::set_up_with(mesh, SECURITY, Demand::default(), offset).map(drop)
        });
        run.assert_caught(SAME_OFFSET);
    }
}

#[test]
fn another_bit_towards_each_peer() {
    let run = World::new(3).cheater(1).run(|mesh| {
        // Several pieces long, and different only in the first.
        let (me, honest, mut other) = (mesh.me(), [5; 40], [5; 40]);
        other[1] = 4;
        let mut party = set_up(mesh)?;
        let shares = |peer| if (me, peer) == (1, 1) { &other[..] } else { &honest };
        party.authenticate(mesh, shares, &mut [Default::default(), Default::default()])?;
        party.random(mesh, 1).map(drop)
    });
    run.assert_caught(SAME_BITS);
}

#[test]
fn the_combination_of_bits_hides_them() {
    let world = World::new(3);
    let heard = world.overhear(0, 1, COMBINED_BITS);
    world.run(|mesh| set_up(mesh)?.commit(mesh, &Plain::filled(false, 128)).map(drop)).values();
    assert_ne!(heard.try_iter().last().unwrap(), [0; 16]);
}

#[test]
fn another_combination_of_bits_towards_each_peer() {
    let world = World::new(3).tamper_towards(1, 2, COMBINED_BITS, flip(0, 1));
    make_triples(world).assert_caught(SAME_BROADCASTS);
}

#[test]
fn a_lost_bet_on_the_offset_ends_the_key() {
    let switch = Switch::default();
    let bet = switch.then(flip_in_every_block_of_half);
    let run = World::new(2).tamper_towards(1, 0, CORRECTIONS, bet).run(|mesh| {
        let mut party = set_up(mesh)?;
        switch.turn_on(mesh);
        let failure = party.random(mesh, 1).err();
        if mesh.me() == 0 {
            let sent = mesh.bytes_sent();
            assert!(matches!(party.random(mesh, 1), Err(Abort::Local(_))));
            assert!(matches!(party.check(mesh), Err(Abort::Local(_))));
            assert_eq!(mesh.bytes_sent(), sent);
        }
        failure.map_or(Ok(()), Err)
    });
    run.assert_caught(SAME_CHOICES);

    fn flip_in_every_block_of_half(message: Message) {
        let half = message.bytes.len() / 2;
        message.bytes[..half].iter_mut().step_by(16).for_each(|byte| *byte ^= 1);
    }
}

#[test]
fn a_wrong_product() {
    // In the columns' sums, and in the weighted sum that follows them.
    for (parties, at, errors) in
        [(2, FIRST_SUM, 1), (3, FIRST_SUM, 0b11), (2, FIRST_SUM + 448 / 8, 1)]
    {
        let world =
            World::new(parties).tamper(1, PRODUCTS, move |message| message.bytes[at] ^= errors);
        make_triples(world).assert_caught(PRODUCTS_ARE_RIGHT);
    }
}

#[test]
fn many_bets_on_x() {
    // The first bit of a block is the product's, and the others test it.
    for bits in [1, 2] {
        let bet = move |message: Message| {
            message.bytes.iter_mut().step_by(9).for_each(|byte| *byte ^= bits);
        };
        let world = World::new(3).tamper_towards(1, 0, CROSS_TERMS, bet);
        make_triples(world).assert_caught(PRODUCTS_ARE_RIGHT);
    }
}

#[test]
fn a_wrong_difference_in_a_bucket() {
    // One error, two that share a packed MAC, and one in the last row's last column.
    for (at, errors) in [(0, 1), (0, 0b11), (FIRST_SUM - 1, 0x80)] {
        let world = World::new(3).tamper(1, PRODUCTS, move |message| message.bytes[at] ^= errors);
        make_triples(world).assert_caught(MACS_MATCH);
    }
}

#[test]
fn a_wrong_share_of_an_input_mask() {
    // In the first list, in the last, and at the same place of both.
    for errors in [0b1, 0b1_0000, 0b101] {
        let world = World::new(2).tamper_towards(1, 0, RELEASED_SHARES, flip(INPUT_MASKS, errors));
        let lists = [(0, 2), (1, 9), (0, 3)];
        world
            .run(|mesh| set_up(mesh)?.input_masks(mesh, &lists).map(drop))
            .assert_caught(MACS_MATCH);
    }
}

#[test]
fn a_wrong_opening_stops_the_run_before_any_output() {
    for errors in [1, 0b11] {
        let world = World::new(3).tamper(1, SHARES, flip(FIRST_PRODUCTS, errors));
        let run = evaluate(world, Engine::TinyOt);
        run.assert_caught(MACS_MATCH);
        assert_eq!(times_sent(&run, RELEASED_SHARES), 2 * OUTPUTS);
    }
}

#[test]
fn a_leader_that_alters_an_honest_share() {
    // Party 0 leads the first opening. Its answer begins with its own share, and then party 1's.
    let alter = |message: Message| message.bytes[1] ^= u8::from(message.number == 0);
    let run = World::new(5).tamper_towards(0, 2, SHARES, alter).run(|mesh| {
        let mut party = set_up(mesh)?;
        let bit = party.random(mesh, 1)?;
        party.open_unchecked(mesh, &[bit])?;
        party.check(mesh)?;
        mesh.toss_coin().map(drop)
    });
    run.assert_caught(MACS_MATCH);
}

#[test]
fn bits_beyond_the_end_of_an_opening_are_refused_and_name_no_honest_party() {
    let own = World::new(2).tamper(1, SHARES, |message| message.bytes[0] ^= 0x80);
    let by_a_leader = World::new(5).tamper_towards(0, 2, SHARES, |it| it.bytes[1] ^= 0x80);
    for world in [own, by_a_leader] {
        let run = world.run(|mesh| {
            let bit = Plain::filled(true, 1);
            crate::exchange::pool(mesh, SHARES, &bit)?;
            mesh.toss_coin().map(drop)
        });
        run.assert_caught(MACS_MATCH);
    }
}

#[test]
fn a_wrong_opening_stops_the_run_before_a_private_output() {
    let run = World::new(2).tamper(1, SHARES, flip(FIRST_PRODUCTS, 1)).run(|mesh| {
        let mut party = set_up(mesh)?;
        let bit = party.random(mesh, 1)?;
        let product = party.and(mesh, bit.clone(), bit)?;
        party.reveal_each(mesh, &[&product.zeros(0), &product])
    });
    run.assert_caught(MACS_MATCH);
    assert_eq!(times_sent(&run, RELEASED_SHARES), 0);
}

#[test]
fn a_wrong_share_of_an_output() {
    let [stored, linear] = SCHEMES.map(Engine::TinyTable);
    for engine in [Engine::TinyOt, Engine::Garbled, stored, linear] {
        let world = World::new(2).tamper_towards(1, 0, RELEASED_SHARES, flip(OUTPUTS, 1));
        evaluate(world, engine).assert_caught(MACS_MATCH);
    }
}

#[test]
fn another_input_towards_each_peer() {
    for engine in [Engine::TinyOt, Engine::Garbled] {
        let run = evaluate(World::new(3).tamper_towards(1, 2, MASKED_INPUTS, flip(0, 1)), engine);
        run.assert_caught(SAME_BROADCASTS);
        assert_eq!(times_sent(&run, INPUT_LABELS), 0);
    }
}

#[test]
fn an_input_that_is_not_three_bits() {
    let world = World::new(2).tamper_towards(1, 0, MASKED_INPUTS, flip(0, 1 << 3));
    let run = evaluate(world, Engine::TinyTable(SCHEMES[0]));
    assert_eq!(run.honest_aborts(), [Abort::Malformed { peer: "party1".into() }]);
}

#[test]
fn a_wrong_product_of_masks_stops_the_run_before_any_table_is_used() {
    for engine in [Engine::Garbled, Engine::TinyTable(SCHEMES[1])] {
        let run = evaluate(World::new(2).tamper(1, SHARES, flip(FIRST_PRODUCTS, 1)), engine);
        run.assert_caught(MACS_MATCH);
        assert_eq!(times_sent(&run, GARBLED_ROWS) + times_sent(&run, MASKED_INPUTS), 0);
    }
}

#[test]
fn one_wrong_table_entry_or_two_identical_errors() {
    for scheme in SCHEMES {
        for errors in [1, 0b11] {
            let world = World::new(2).tamper(1, ENTRIES, flip(0, errors));
            let run = evaluate(world, Engine::TinyTable(scheme));
            run.assert_caught(MACS_MATCH);
            assert_eq!(times_sent(&run, RELEASED_SHARES), OUTPUTS);
        }
    }
}

#[test]
fn no_share_of_an_output_mask_leaves_before_the_masked_inputs_have_arrived() {
    let world = World::new(2).tamper_towards(1, 0, MASKED_INPUTS, flip(0, 1 << 3));
    let run = evaluate(world, Engine::Garbled);
    assert_eq!(run.honest_aborts(), [Abort::Malformed { peer: "party1".into() }]);
    assert_eq!(times_sent(&run, SHARES), FIRST_PRODUCTS + 1);
    assert_eq!(times_sent(&run, RELEASED_SHARES), OUTPUTS);
    assert_eq!(times_sent(&run, INPUT_LABELS), 0);
}

#[test]
fn corrupted_rows_or_input_labels() {
    for world in [
        World::new(3).tamper(1, GARBLED_ROWS, flip_in_every_block),
        World::new(2).tamper_towards(1, 0, INPUT_LABELS, flip_in_every_block),
    ] {
        evaluate(world, Engine::Garbled).assert_caught(LABEL_IS_MINE);
    }
}
