//! Base OT and its extension, honest and with a party that cheats at each check.

use std::collections::HashSet;

use cotally_ot::RandomOts;
use cotally_ot::base::{RECEIVER_POINTS, SENDER_POINT, random_ots};
use cotally_ot::extension::{COLUMN_BYTES, CORRECTIONS, RESPONSE, SAME_CHOICES, extend, set_up};
use cotally_ot::seed_tree::{SEED_TREES, TREES_ARE_WHOLE};
use net::testing::World;
use net::{Abort, Mesh};
use symmetric::Prg;

/// Two calls of the extension with the same choices. Gives all their columns for each peer.
fn extended(mesh: &mut Mesh) -> Result<Vec<Vec<RandomOts>>, Abort> {
    let mut extensions = random_ots(mesh).and_then(|base| set_up(mesh, base))?;
    let (tiles, mut prg) = ([0..64, 64..70], Prg::from_entropy());
    let choices: Vec<u128> = (0..68).map(|_| prg.random()).chain([0, !0]).collect();
    let mut all: Vec<Vec<RandomOts>> = mesh.peers().map(|_| Vec::new()).collect();
    for _ in 0..2 {
        for (mut ots, columns) in
            extend(mesh, &mut extensions, &tiles, |_| &choices)?.into_iter().zip(&mut all)
        {
            columns
                .extend(tiles.iter().flat_map(|tile| ots.by_column(tile, &choices[tile.clone()])));
        }
    }
    Ok(all)
}

/// Each receiver holds the pad that it chose, and no pad occurs twice.
fn assert_transferred(views: &[Vec<Vec<RandomOts>>]) {
    let mut seen = HashSet::new();
    for (sender, receiver) in [(0, 1), (1, 0), (0, 2), (2, 0), (1, 2), (2, 1)] {
        let towards =
            |party: usize, peer| views[party].iter().flatten().filter(move |ots| ots.peer == peer);
        for (theirs, mine) in towards(sender, receiver).zip(towards(receiver, sender)) {
            for (i, pads) in theirs.sent.iter().enumerate() {
                assert_eq!(mine.received[i], pads[(mine.choices >> i & 1) as usize]);
                assert!(pads.iter().all(|&pad| seen.insert(pad)));
            }
        }
    }
    assert!(seen.len() >= 6 * 256);
}

#[test]
fn base_ots_transfer_the_chosen_pad() {
    assert_transferred(&World::new(3).run(|mesh| Ok(vec![random_ots(mesh)?])).values());
}

#[test]
fn extended_ots_transfer_the_chosen_pad_and_never_repeat() {
    assert_transferred(&World::new(3).run(extended).values());
}

#[test]
fn invalid_points_and_the_identity_are_refused() {
    for (step, byte) in
        [(SENDER_POINT, 0), (SENDER_POINT, 0xff), (RECEIVER_POINTS, 0), (RECEIVER_POINTS, 0xff)]
    {
        let world =
            World::new(2).tamper_towards(1, 0, step, move |message| message.bytes[..32].fill(byte));
        assert_eq!(
            world.run(random_ots).honest_aborts(),
            [Abort::Malformed { peer: "party1".into() }]
        );
    }
}

#[test]
fn a_bad_seed_tree_is_caught() {
    // Both sides of each level, or the cheater would win its bet on a bit of Δ half of the time.
    for bytes in [[0, 16], [96, 112], [128, 129], [160, 161]] {
        World::new(2)
            .tamper_towards(0, 1, SEED_TREES, move |message| {
                bytes.iter().for_each(|&at| message.bytes[at] ^= 1)
            })
            .run(|mesh| random_ots(mesh).and_then(|base| set_up(mesh, base)).map(drop))
            .assert_caught(TREES_ARE_WHOLE);
    }
}

#[test]
fn choices_that_differ_between_trees_are_caught() {
    // Another choice bit in half of the trees is a bet on 64 bits of Δ.
    for (first, width) in [(0, 64), (64, 6), (70, 2)] {
        let flip = move |message: net::testing::Message| {
            let (tile, row) = (&mut message.bytes[COLUMN_BYTES * first..], 16 * width);
            // In two columns, so that the errors would cancel in a plain sum.
            (0..16).flat_map(|tree| [3, 19].map(|at| tree * row + at)).for_each(|at| tile[at] ^= 4);
        };
        World::new(2)
            .tamper_towards(1, 0, CORRECTIONS, flip)
            .run(extended)
            .assert_caught(SAME_CHOICES);
    }
}

#[test]
fn a_false_response_is_caught() {
    for row in [0, 127, 128] {
        let world = World::new(2)
            .tamper_towards(0, 1, RESPONSE, move |message| message.bytes[16 * row] ^= 1);
        world.run(extended).assert_caught(SAME_CHOICES);
    }
}

#[test]
fn corrections_and_responses_hide_equal_choices() {
    let world = World::new(2);
    let heard = [CORRECTIONS, RESPONSE].map(|step| world.overhear(0, 1, step));
    let twice = |mesh: &mut Mesh| {
        let mut extensions = random_ots(mesh).and_then(|base| set_up(mesh, base))?;
        (0..2).try_for_each(|_| extend(mesh, &mut extensions, &[0..2, 2..4], |_| &[0; 4]).map(drop))
    };
    world.run(twice).values();
    let bytes: Vec<u8> = heard.iter().flat_map(|messages| messages.try_iter().flatten()).collect();
    let blocks: HashSet<&[u8]> = bytes.chunks(16).chain([&[0; 16][..]]).collect();
    assert_eq!(blocks.len(), 2 * (6 * 32 + 129) + 1);
}
