//! Cheating with the MAC key itself, which no altered message can express; and VOLEs from a toy code.

use std::collections::HashSet;

use algebra::{Field, Gf128, P128, P256};
use net::testing::{Message, Run, World};
use net::{COIN, COMMITMENT_OPENS, Mesh};
use ot::code::Code;
use ot::noise::{LEVEL_SUMS, ONE_POINT_A_TREE, TOTALS};
use spdz::opening::{MACS_MATCH, Openings, REVEALED};
use spdz::{MacKey, Party, Preprocessing, Security};

use crate::cope::COPE_CORRECTIONS;
use crate::vole::{BASE_CHALLENGE, BASE_IS_CONSISTENT, BASE_RESPONSE, CHANGES, Codes, Voles};
use crate::{Mascot, MascotField, worker};

/// The last party sets up with these key shares, on two channels, and all make masks.
fn with_keys(parties: usize, key_towards: fn(usize, usize, P128) -> P128) -> Run<()> {
    World::new(parties).cheater(parties - 1).run_with_channels(|mesh, channels| {
        mesh.agree(&[])?;
        mesh.add_channel(channels.open()?)?;
        let key_towards = if mesh.me() == parties - 1 { key_towards } else { |_, _, key| key };
        let party = &mut Party { mesh, key: &mut MacKey::generate(Security::DEFAULT) };
        Mascot::begin(party, None, key_towards)?.masks(party, &vec![200; parties]).map(drop)
    })
}

#[test]
fn another_key_share_for_one_channel_is_caught() {
    with_keys(2, |_, channel, key| key + P128::from_u64(channel as u64)).assert_caught(MACS_MATCH);
}

#[test]
fn another_key_share_towards_one_peer_is_caught_though_it_passes_authentication() {
    let run = World::new(3).cheater(2).run(|mesh| {
        let cheats = mesh.me() == 2;
        let party = &mut Party { mesh, key: &mut MacKey::<P128>::generate(Security::DEFAULT) };
        let shifted: fn(usize, usize, P128) -> P128 =
            |peer, _, key| key + P128::from_u64((peer == 1).into());
        Mascot::begin(party, None, if cheats { shifted } else { |_, _, key| key }).map(drop)
    });
    run.assert_caught(MACS_MATCH);
    assert!(run.sent_by(0).contains(&REVEALED));
}

#[test]
fn another_key_share_in_a_later_set_up_is_caught() {
    let set_up_twice = |shift: u64| {
        World::new(2).cheater(1).run(move |mesh| {
            let mut key = MacKey::<P128>::generate(Security::DEFAULT);
            let saved = Mascot::set_up(&mut Party { mesh, key: &mut key })?.save();
            let shift = P128::from_u64(shift * mesh.me() as u64);
            let key = &mut MacKey::from_share(key.share() + shift, Security::DEFAULT);
            Mascot::restore(&mut Party { mesh, key }, &saved).map(|mascot| mascot.save() == saved)
        })
    };
    assert_eq!(set_up_twice(0).values(), [true; 2]);
    set_up_twice(1).assert_caught(MACS_MATCH);
}

#[test]
fn shares_of_masks_differ_between_owners_peers_and_threads() {
    let run = World::new(3).run_with_channels(|mesh, channels| {
        mesh.agree(&[])?;
        mesh.add_channel(channels.open()?)?;
        let mut shares = Vec::new();
        for mut worker in worker::set_up(mesh, |_, _| P128::ONE)? {
            shares.extend(mesh.peers().flat_map(|owner| worker.value_shares(owner, 4, &[])));
        }
        Ok(shares)
    });
    let shares = run.values().concat();
    assert_eq!(shares.iter().map(Field::words).collect::<HashSet<_>>().len(), 3 * 2 * 2 * 4);
}

/// Far too small to hide anything. 26 triples use up one secret.
pub const TOY: Codes =
    Codes::new(Code { trees: 15, depth: 2, secret: 16 }, Code { trees: 12, depth: 4, secret: 32 });

/// Makes triples and then masks from VOLEs on two channels, and tells whether all are right.
fn on_voles<F: MascotField>(world: World, triples: usize) -> Run<bool> {
    world.run_with_channels(|mesh, channels| {
        mesh.agree(&[])?;
        mesh.add_channel(channels.open()?)?;
        let counts = Vec::from_iter((0..mesh.parties()).map(|owner| 70 * owner));
        let party = &mut Party { mesh, key: &mut MacKey::<F>::generate(Security::DEFAULT) };
        let mut mascot = Mascot { codes: TOY, wants_voles: true, ..Mascot::set_up(party)? };
        let triples = mascot.triples(party, triples)?;
        let masks = mascot.masks(party, &counts)?;
        let (me, log) = (party.mesh.me(), &mut Openings::default());
        let triples = party.reveal(log, triples.iter().flat_map(|x| [x.a, x.b, x.c]))?;
        let all = masks.shares.into_iter().map(|shares| party.reveal(log, shares));
        let all = all.collect::<Result<Vec<_>, _>>()?;
        Ok(triples.chunks(3).all(|x| x[0] * x[1] == x[2]) && all[me] == masks.mine)
    })
}

#[test]
fn material_from_voles_is_right_across_several_secrets() {
    assert_eq!(on_voles::<P128>(World::new(3), 130).values(), [true; 3]);
    assert_eq!(on_voles::<P256>(World::new(2), 30).values(), [true; 2]);
    assert_eq!(on_voles::<Gf128>(World::new(2), 30).values(), [true; 2]);
}

#[test]
fn an_inconsistent_base_is_caught_before_any_tree() {
    let in_most_planes = |message: Message| {
        // The set-up's message has three lanes.
        let plane = message.bytes.len() / 128;
        (4..128).filter(|_| plane > 48).for_each(|number| message.bytes[number * plane] ^= 1);
    };
    let shift = |mut message: Message| message.shift(0, P128::ONE);
    for world in [
        World::new(2).tamper_towards(1, 0, COPE_CORRECTIONS, in_most_planes),
        World::new(2).tamper_towards(1, 0, BASE_RESPONSE, shift),
    ] {
        let run = on_voles::<P128>(world, 2);
        run.assert_caught(BASE_IS_CONSISTENT);
        assert!(!run.sent_by(0).contains(&LEVEL_SUMS));
    }
}

#[test]
fn the_challenge_waits_for_the_base() {
    let withhold = |message: Message| message.bytes.truncate(3 * 16 * 128);
    let run = on_voles::<P128>(World::new(2).tamper_towards(1, 0, COPE_CORRECTIONS, withhold), 2);
    assert!(run.results[0].is_err() && !run.sent_by(0).contains(&BASE_CHALLENGE));
}

#[test]
fn a_false_total_or_another_value_towards_one_peer_is_caught() {
    let shift = |mut message: Message| message.shift(0, P128::ONE);
    on_voles::<P128>(World::new(2).tamper_towards(0, 1, TOTALS, shift), 2)
        .assert_caught(ONE_POINT_A_TREE);
    on_voles::<P128>(World::new(3).tamper_towards(2, 0, CHANGES, shift), 2)
        .assert_caught(MACS_MATCH);
}

#[test]
fn a_false_tree_is_caught_in_the_base_in_the_branches_and_on_each_thread() {
    for number in 0..4 {
        let shift = move |mut message: Message| {
            if message.number == number {
                message.shift(0, P128::ONE);
            }
        };
        on_voles::<P128>(World::new(2).tamper_towards(0, 1, TOTALS, shift), 130)
            .assert_caught(ONE_POINT_A_TREE);
    }
}

#[test]
fn no_party_picks_the_code() {
    let world = World::new(2).tamper_towards(1, 0, COIN, |message| message.bytes[0] ^= 1);
    let run = world.run(|mesh| {
        let worker = &mut worker::set_up(mesh, |_, _| P128::ONE)?.remove(0);
        Voles::set_up(mesh, worker, TOY)?.multiply(mesh, worker, &[P128::ONE], &[1; 2]).map(drop)
    });
    run.assert_caught(COMMITMENT_OPENS);
    assert!(!run.sent_by(0).contains(&CHANGES));
}

#[test]
fn a_party_that_rules_lpn_out_makes_no_vole_whatever_its_peer_does() {
    for peer_allows in [false, true] {
        let run = World::new(2).cheater(1).run(|mesh| {
            mesh.allows_lpn = peer_allows && mesh.me() == 1;
            let party = &mut Party { mesh, key: &mut MacKey::<P128>::generate(Security::DEFAULT) };
            let mut mascot = Mascot { codes: TOY, wants_voles: true, ..Mascot::set_up(party)? };
            mascot.triples(party, 30).map(drop)
        });
        assert_eq!(run.results[0].is_err(), peer_allows);
        assert!(!run.sent_by(0).contains(&BASE_CHALLENGE));
    }
}

#[test]
fn no_vole_hides_two_values_and_peers_share_none() {
    let world = World::new(3);
    let heard = [1, 2].map(|peer| world.overhear(0, peer, CHANGES));
    let zeros = |mesh: &mut Mesh| {
        let worker = &mut worker::set_up(mesh, |_, _| P128::ONE)?.remove(0);
        let mut first = Voles::set_up(mesh, worker, TOY)?;
        let mut all = first.branch(mesh, worker, 2)?;
        all.push(first);
        (0..15).try_for_each(|i| {
            all[i % 3].multiply(mesh, worker, &[P128::ZERO; 50], &[50; 3]).map(drop)
        })
    };
    world.run(zeros).values();
    let bytes: Vec<u8> = heard.iter().flat_map(|messages| messages.try_iter().flatten()).collect();
    assert_eq!(bytes.chunks(16).chain([&[0; 16][..]]).collect::<HashSet<_>>().len(), 1501);
}

#[test]
fn sweep() {
    let protocol = |world| on_voles::<P128>(world, 30);
    net::sweep::sweep("MASCOT on VOLEs", &[2, 3], 10, protocol, |_, _, &is_right| is_right);
}
