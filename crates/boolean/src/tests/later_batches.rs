//! Batches that are made while the key guards secrets. Party 1 cheats.

use algebra::{Field, Gf128};
use bytemuck::pod_read_unaligned;
use net::testing::{Message, Run, World};
use net::{COIN, OPENING, SAME_BROADCASTS, Step};
use spdz::Security;
use symmetric::{Digest, Prg};

use super::{FIRST_SUM, SECURITY, Switch, flip, set_up, times_sent, wrong_product};
use crate::tinyot::buckets::{PRODUCTS, PRODUCTS_ARE_RIGHT};
use crate::tinyot::leaky::CROSS_TERMS;
use crate::tinyot::opening::{MACS_MATCH, RELEASED_SHARES, SHARES};
use crate::tinyot::zero_test::{MASKED_RESIDUE, test_triples};
use crate::{Bits, Demand, Shape, TinyOt};

/// With the bytes of each cross term.
const SHAPES: [(Shape, usize); 2] = [(Shape::AND, 9), (Shape { left: 3, right: 15 }, 12)];

/// Asks for more triples than the set-up has left.
fn second_batch(world: World, switch: &Switch, shape: Shape) -> Run<()> {
    world.run(|mesh| {
        let mut party = set_up(mesh)?;
        switch.turn_on(mesh);
        party.triples(mesh, shape, 400).map(drop)
    })
}

#[test]
fn a_wrong_product_is_caught_and_only_the_verdict_is_shown() {
    for (parties, (shape, _)) in [(2, SHAPES[0]), (3, SHAPES[1])] {
        let switch = Switch::default();
        let world = World::new(parties).tamper(1, PRODUCTS, switch.then(wrong_product(0)));
        let [opened, released] = [OPENING, RELEASED_SHARES].map(|step| world.overhear(0, 1, step));
        second_batch(world, &switch, shape).assert_caught(PRODUCTS_ARE_RIGHT);
        // Those of the set-up, where three parties also compare offsets.
        assert_eq!(opened.try_iter().count(), parties - 1);
        let released = Vec::from_iter(released.try_iter().flatten());
        assert!(released.len() == 1 + size_of::<Digest>() && released[0] < 2);
    }
}

/// Why later batches cannot be tested as the first is.
#[test]
fn the_plain_test_of_a_wrong_product_shows_the_offset() {
    const OFFSETS: [u64; 2] = [0x0123_4567_89ab_cdef, 0xf00d];
    let world = World::new(2).tamper(1, PRODUCTS, |message| message.bytes[FIRST_SUM] ^= 1);
    let heard = [COIN, OPENING].map(|step| [0, 1].map(|from| world.overhear(from, 1 - from, step)));
    let run = world.run(|mesh| {
        let offset = OFFSETS[mesh.me()].into();
        assert!(TinyOt::set_up_with(mesh, SECURITY, Demand::default(), |_| offset).is_err());
        Ok(mesh.hash("coin"))
    });
    let [seeds, residues] = heard.map(|both| both.map(|heard| heard.try_iter().last().unwrap()));
    let coin = seeds.iter().fold(run.values().remove(0), |hash, seed| hash.with(&seed[..32]));
    let weight: Gf128 = Prg::from_seed(coin.block()).random();
    let [a, b]: [Gf128; 2] = residues.map(|opening| pod_read_unaligned(&opening[..16]));
    assert_eq!(((a + b) * weight.inverse()).0 >> 1, u128::from(OFFSETS[0] ^ OFFSETS[1]));
}

#[test]
fn the_secret_test_sees_each_of_its_bits_and_opens_only_masked_ones() {
    let world = World::new(2);
    let heard = [SHARES, MASKED_RESIDUE]
        .map(|step| [0, 1].map(|from| world.overhear(from, 1 - from, step)));
    let run = world.run(|mesh| {
        let mut demand = Demand::default();
        demand.add_triples(Shape::AND, 66 * test_triples(SECURITY));
        let mut party = TinyOt::set_up(mesh, SECURITY, demand)?;
        let test = |sum: u128| {
            let mine = Gf128(0xabcd ^ if mesh.me() == 0 { sum } else { 0 });
            let triples = party.triples(mesh, Shape::AND, test_triples(SECURITY))?;
            let masks = party.random(mesh, 128)?;
            party.secretly_sums_to_zero(mesh, mine, masks, triples)
        };
        [0, 0].into_iter().chain((0..64).map(|bit| 1 << bit)).map(test).collect()
    });
    let verdicts: Vec<bool> = run.values().remove(0);
    assert_eq!(verdicts, Vec::from_iter((0..66).map(|test| test < 2)));

    // Equal residues, and yet unrelated openings.
    for heard in heard {
        let [a, b] =
            heard.map(|heard| Vec::from_iter(heard.try_iter().filter(|bytes| bytes.len() == 8)));
        let opened =
            |test: usize| pod_read_unaligned::<u64>(&a[test]) ^ pod_read_unaligned::<u64>(&b[test]);
        assert!((opened(0) ^ opened(1)).count_ones() > 6);
    }
}

#[test]
fn at_security_64_the_secret_test_sees_the_whole_residue() {
    let security = Security::new(64).unwrap();
    let run = World::new(2).run(|mesh| {
        let mut party = TinyOt::set_up(mesh, security, Demand::default())?;
        let test = |sum: u128| {
            let mine = Gf128(u128::MAX ^ if mesh.me() == 0 { sum } else { 0 });
            let triples = party.triples(mesh, Shape::AND, test_triples(security))?;
            let masks = party.random(mesh, 128)?;
            party.secretly_sums_to_zero(mesh, mine, masks, triples)
        };
        [0, 1, 1 << 64, 1 << 127].into_iter().map(test).collect()
    });
    let verdicts: Vec<bool> = run.values().remove(0);
    assert_eq!(verdicts, [true, false, false, false]);
}

#[test]
fn many_bets_on_x() {
    for (shape, width) in SHAPES {
        // In the products, and in the last byte of what tests them.
        for first in [0, width - 1] {
            let bets = move |message: Message| {
                message.bytes[first..].iter_mut().step_by(width).for_each(|byte| *byte ^= 1);
            };
            let switch = Switch::default();
            let world = World::new(2).tamper_towards(1, 0, CROSS_TERMS, switch.then(bets));
            second_batch(world, &switch, shape).assert_caught(PRODUCTS_ARE_RIGHT);
        }
    }
}

#[test]
fn a_wrong_product_cannot_be_hidden_by_cheating_in_its_test() {
    let cheat_in = |step: Step| {
        let switch = Switch::default();
        let world = World::new(2).tamper(1, PRODUCTS, switch.then(wrong_product(0)));
        let run = second_batch(
            world.tamper_towards(1, 0, step, switch.then(flip(0, 1))),
            &switch,
            Shape::AND,
        );
        run.assert_caught(MACS_MATCH);
        times_sent(&run, RELEASED_SHARES)
    };
    // An altered gate could make the verdict a bit of the sum, so then no verdict leaves.
    assert_eq!([SHARES, RELEASED_SHARES].map(cheat_in), [0, 1]);
}

#[test]
fn a_wrong_difference_is_caught_before_the_verdict() {
    let switch = Switch::default();
    let world = World::new(2).tamper(1, PRODUCTS, switch.then(flip(0, 1)));
    let run = second_batch(world, &switch, Shape::AND);
    run.assert_caught(MACS_MATCH);
    assert_eq!(times_sent(&run, RELEASED_SHARES), 0);
}

#[test]
fn another_residue_towards_each_peer_is_caught_before_any_gate() {
    let world = World::new(3).tamper_towards(1, 2, MASKED_RESIDUE, flip(0, 1));
    let run = second_batch(world, &Switch::default(), Shape::AND);
    run.assert_caught(SAME_BROADCASTS);
    assert_eq!(times_sent(&run, SHARES), 0);
}

#[test]
fn sweep() {
    let protocol = |world: World| {
        world.run(|mesh| {
            let mut party = set_up(mesh)?;
            let planes = party.triples(mesh, Shape::AND, 400)?.into_planes().concat();
            let opened = party.reveal(mesh, &Bits::concat(&planes))?.split([400; 3]);
            Ok(&opened[0] & &opened[1] == opened[2])
        })
    };
    net::sweep::sweep("TinyOT's later batches", &[2, 3], 3, protocol, |_, _, &right| right);
}

#[test]
fn a_wrong_opening_is_not_forgotten_when_material_is_made() {
    let switch = Switch::default();
    let run = World::new(2).tamper(1, SHARES, switch.then(flip(0, 1))).run(|mesh| {
        let mut party = set_up(mesh)?;
        switch.turn_on(mesh);
        let bit = party.random(mesh, 1)?;
        party.open_unchecked(mesh, &[bit])?;
        party.random(mesh, 1)?;
        party.check(mesh)
    });
    run.assert_caught(MACS_MATCH);
}
