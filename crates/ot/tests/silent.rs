//! Correlated OTs in large calls, honest and with a party that cheats.

use std::collections::HashSet;

use algebra::{Field, Gf128};
use cotally_ot::correlated::{Correlated, Correlator};
use cotally_ot::noise::*;
use cotally_ot::silent::{CHANGES, FEWEST};
use net::testing::{Message, World};
use net::{Abort, COIN, COMMITMENT_OPENS, Mesh};
use symmetric::Prg;

const COLUMNS: usize = FEWEST / 128 + 2;

struct View {
    offset: u128,
    choices: Vec<u128>,
    ots: Vec<Correlated>,
    bytes: u64,
}

/// Gives the last of these calls.
fn extended(mesh: &mut Mesh, calls: &[usize], is_random: bool) -> Result<View, Abort> {
    mesh.is_link_slow = true;
    let mut prg = Prg::from_entropy();
    let (offset, mut choices, mut before) = (prg.random(), Vec::new(), 0);
    let mut correlator = Correlator::set_up(mesh, |_| offset)?;
    let mut ots = Vec::from_iter(mesh.peers().map(|_| Correlated::default()));
    for &columns in calls {
        choices = (0..columns).map(|_| prg.random::<u128>() * u128::from(is_random)).collect();
        before = mesh.bytes_sent();
        correlator.extend(mesh, |_| &choices, &mut ots)?;
    }
    Ok(View { offset, choices, ots, bytes: mesh.bytes_sent() - before })
}

/// How many of the receiver's OTs are for the other choice. `None` if one is for neither.
fn changed(views: &[&View], sender: usize, receiver: usize) -> Option<usize> {
    let towards = |me: usize, peer: usize| &views[me].ots[peer - usize::from(peer > me)];
    let (keys, macs) = (&towards(sender, receiver).keys, &towards(receiver, sender).macs);
    let (offset, choices) = (views[sender].offset, &views[receiver].choices);
    assert_eq!([keys.len(), macs.len()], [128 * choices.len(); 2]);
    let error = |at: usize| keys[at] ^ macs[at] ^ (offset * (choices[at / 128] >> (at % 128) & 1));
    (0..keys.len()).map(|at| [0, offset].iter().position(|&x| x == error(at))).sum()
}

fn pairs(parties: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..parties * parties).map(move |at| (at / parties, at % parties)).filter(|(a, b)| a != b)
}

#[test]
fn large_calls_are_right_and_cost_what_is_predicted() {
    // The last takes two secrets.
    for (parties, calls) in [(3, [4, COLUMNS]), (2, [COLUMNS, 20_002])] {
        let views = World::new(parties).run(|mesh| extended(mesh, &calls, true)).values();
        let views = Vec::from_iter(&views);
        assert!(pairs(parties).all(|(a, b)| changed(&views, a, b) == Some(0)));
        let sent = views[0].bytes as f64 / (parties - 1) as f64;
        assert!((0.99..1.01).contains(&(sent / Correlator::cost(calls[1], true).0 as f64)));
        assert!(8.0 * sent < 12.5 * 128.0 * calls[1] as f64);
        let macs = &views[0].ots[0].macs;
        assert_eq!(macs.iter().step_by(7).collect::<HashSet<_>>().len(), macs.len().div_ceil(7));
    }
}

#[test]
fn equal_choices_look_unrelated_between_calls_and_between_peers() {
    let world = World::new(3);
    let heard = [1, 2].map(|peer| world.overhear(0, peer, CHANGES));
    world.run(|mesh| extended(mesh, &[COLUMNS; 2], false)).values();
    let mut messages = Vec::from_iter(heard.iter().flat_map(|messages| messages.try_iter()));
    messages.push(vec![0; 16 * COLUMNS]);
    for (a, b) in pairs(5) {
        let differing: u32 =
            messages[a].iter().zip(&messages[b]).map(|(x, y)| (x ^ y).count_ones()).sum();
        assert!((0.49..0.51).contains(&(f64::from(differing) / (128 * COLUMNS) as f64)));
    }
}

#[test]
fn a_false_tree_is_caught() {
    // Both sides of a level, or the cheater would win its bet on a bit of the position half of the time.
    for (step, bytes) in
        [(LEVEL_SUMS, [0, 16]), (LEVEL_SUMS, [288, 304]), (TOTALS, [0, 16]), (RESPONSE, [0, 31])]
    {
        let flip = move |message: Message| bytes.iter().for_each(|&at| message.bytes[at] ^= 1);
        let run = World::new(2)
            .tamper_towards(1, 0, step, flip)
            .run(|mesh| extended(mesh, &[COLUMNS], true));
        run.assert_caught(ONE_POINT_A_TREE);
        assert!(!run.sent_by(0).contains(&CHANGES));
    }
}

#[test]
fn no_party_picks_the_code() {
    let world = World::new(2).tamper_towards(1, 0, COIN, |message| message.bytes[0] ^= 1);
    let run = world.run(|mesh| extended(mesh, &[COLUMNS], true));
    run.assert_caught(COMMITMENT_OPENS);
    assert!(!run.sent_by(0).contains(&CHANGES));
}

#[test]
fn a_party_that_rules_lpn_out_grows_no_tree_whatever_its_peer_does() {
    for peer_allows in [false, true] {
        let run = World::new(2).cheater(1).run(|mesh| {
            mesh.allows_lpn = peer_allows && mesh.me() == 1;
            extended(mesh, &[COLUMNS], true)
        });
        assert_eq!(run.results[0].is_err(), peer_allows);
        assert!(!run.sent_by(0).contains(&LEVEL_SUMS));
    }
}

#[test]
fn the_challenge_waits_for_the_trees() {
    for step in [LEVEL_SUMS, TOTALS] {
        let world = World::new(2).tamper_towards(1, 0, step, |message| message.bytes.clear());
        let run = world.run(|mesh| extended(mesh, &[COLUMNS], true));
        assert!(run.results[0].is_err() && !run.sent_by(0).contains(&CHALLENGE));
    }
}

#[test]
fn a_false_combination_does_not_draw_out_the_offset() {
    const OFFSET: u128 = 0x0123_4567_89ab_cdef_0f1e_2d3c_4b5a_6978;
    let world = World::new(2).tamper_towards(1, 0, BLINDED, |mut it| it.shift(0, Gf128::ONE));
    let heard = world.overhear(0, 1, RESPONSE);
    // With no tree and a blind of zero, the false combination's MAC is the offset itself.
    world.run(|mesh| {
        let blind = Vole { value: Gf128::ZERO, mac: Gf128::ZERO, key: Gf128::ZERO };
        let (peer, offset, ots, values) = (1 - mesh.me(), Gf128(OFFSET), Vec::new(), Vec::new());
        plant(
            mesh,
            1,
            &mut [Forest { peer, offset, ots, values, blind, macs: &mut [], keys: &mut [] }],
        )
    });
    assert!(heard.recv().unwrap().windows(16).all(|bytes| bytes != OFFSET.to_le_bytes()));
}

#[test]
fn sweep() {
    let protocol = |world: World| {
        let run = world.run(|mesh| extended(mesh, &[COLUMNS], true));
        let views = Vec::from_iter(run.results.iter().flatten());
        if views.len() == run.results.len() {
            assert!(pairs(views.len()).all(|(a, b)| changed(&views, a, b).is_some()));
        }
        run
    };
    net::sweep::sweep("silent OT", &[2, 3], 6, protocol, |_, _, view| view.offset != 0);
}
