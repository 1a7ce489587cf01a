use std::collections::HashSet;

use bytemuck::{cast_slice, pod_collect_to_vec};
use mascot::cope::COPE_CORRECTIONS;
use mascot::vole::BASE_IS_CONSISTENT;
use net::testing::{Message, Run, World};
use net::{Fault, Step};

use super::*;
use crate::intersection::*;

/// The same kind as the handshakes of the crate `net`.
const HANDSHAKE: Step = Step::new("note");

/// The receiver has the even numbers below 40, and the sender multiples of 3 from 87 down.
fn keys_of(party: usize, [receiver, sender]: [usize; 2]) -> Vec<u64> {
    match party {
        _ if party == receiver => (0..20).map(|i| 2 * i).collect(),
        _ if party == sender => (0..30).rev().map(|i| 3 * i).collect(),
        _ => Vec::new(),
    }
}

const COMMON: [u64; 7] = [0, 6, 12, 18, 24, 30, 36];

fn terms(owners: [usize; 2], rows: [usize; 2]) -> Terms {
    let tables = [1, 0].map(|at| Table { owner: owners[at], rows: rows[at] });
    Terms::new(tables, Security::DEFAULT).unwrap()
}

/// The count, and an owner's common keys, ascending.
type Learnt = (usize, Vec<u64>);

fn take_part(mesh: &mut Mesh, owners: [usize; 2], rows: [usize; 2]) -> Result<Learnt, Abort> {
    let own = keys_of(mesh.me(), owners);
    let keys = Keys { bytes: cast_slice(&own), width: 8 };
    let Common { count, places, .. } = align(mesh, &terms(owners, rows), [0; 32], keys)?;
    let mut found = Vec::from_iter(places.iter().map(|&place| own[place as usize]));
    found.sort_unstable();
    Ok((count, found))
}

/// Party 0 is the receiver, and party 1 the sender.
fn aligned(world: World) -> Run<Learnt> {
    world.run(|mesh| take_part(mesh, [0, 1], [20, 30]))
}

#[test]
fn owners_learn_the_common_keys_and_others_their_number() {
    for (parties, owners) in [(2, [0, 1]), (2, [1, 0]), (3, [2, 0]), (4, [1, 3])] {
        let run = World::new(parties).run(|mesh| take_part(mesh, owners, [20, 30]));
        for party in (0..parties).filter(|party| !owners.contains(party)) {
            assert!(!run.sent_by(party).contains(&COPE_CORRECTIONS));
        }
        for (party, learnt) in run.values().into_iter().enumerate() {
            let keys = if owners.contains(&party) { COMMON.to_vec() } else { Vec::new() };
            assert_eq!(learnt, (7, keys));
        }
    }
}

#[test]
fn halves_arrive_sorted_and_padded_and_differ_in_every_run() {
    let mut seen = HashSet::new();
    for _ in 0..2 {
        let world = World::new(2);
        let heard = [world.overhear(1, 0, FIRST_HALVES), world.overhear(0, 1, SECOND_HALVES)];
        let run = world.run(|mesh| take_part(mesh, [0, 1], [25, 50]));
        assert_eq!(run.values(), [(7, COMMON.to_vec()), (7, COMMON.to_vec())]);
        for (heard, count) in heard.iter().zip([50, 7]) {
            let halves = pod_collect_to_vec::<u8, u128>(&heard.recv().unwrap());
            assert!(halves.len() == count && halves.is_sorted());
            assert!(halves.into_iter().all(|half| seen.insert(half)));
        }
    }
}

#[test]
fn an_invented_half_is_caught() {
    let invent = |message: Message| message.bytes[0] ^= 1;
    aligned(World::new(3).tamper_towards(0, 1, SECOND_HALVES, invent))
        .assert_caught(HALVES_ARE_THE_SENDERS);
}

#[test]
fn the_senders_own_first_halves_prove_nothing() {
    let world = World::new(2);
    let heard = world.overhear(1, 0, FIRST_HALVES);
    let echo = move |message: Message| *message.bytes = heard.recv().unwrap()[..7 * 16].into();
    aligned(world.tamper_towards(0, 1, SECOND_HALVES, echo)).assert_caught(HALVES_ARE_THE_SENDERS);
}

#[test]
fn a_repeated_half_is_caught() {
    let repeat = |message: Message| message.bytes.copy_within(..16, 16);
    aligned(World::new(2).tamper_towards(0, 1, SECOND_HALVES, repeat))
        .assert_caught(HALVES_ARE_DISTINCT);
}

#[test]
fn more_matches_than_rows_are_refused_unread() {
    let inflate = |message: Message| *message.bytes = (1_u64 << 50).to_le_bytes().into();
    let run = aligned(World::new(2).tamper_towards(0, 1, MATCHES, inflate));
    assert_eq!(run.honest_aborts(), [Abort::Malformed { peer: "party0".into() }]);
}

#[test]
fn an_altered_vole_is_caught_before_any_tag() {
    let in_every_plane = |message: Message| {
        let plane = message.bytes.len() / 128;
        (0..128).for_each(|number| message.bytes[number * plane] ^= 1);
    };
    let run = aligned(World::new(2).tamper_towards(0, 1, COPE_CORRECTIONS, in_every_plane));
    run.assert_caught(BASE_IS_CONSISTENT);
    assert!(!run.sent_by(1).contains(&FIRST_HALVES));
}

#[test]
fn a_false_count_is_caught_by_the_other_owner_and_by_a_third_party() {
    for (cheater, victim) in [(0, 1), (1, 0), (0, 2), (1, 2)] {
        let lower = |message: Message| message.bytes[0] -= u8::from(message.bytes.len() == 8);
        let run = aligned(World::new(3).tamper_towards(cheater, victim, HANDSHAKE, lower));
        assert_eq!(run.results[victim], Err(Abort::Cheating(SAME_COUNT)));
    }
}

#[test]
fn two_owners_cannot_agree_on_more_common_rows_than_they_have() {
    let raise = |message: Message| message.bytes[0] += 20 * u8::from(message.bytes.len() == 8);
    let world = World::new(3).tamper_towards(0, 2, HANDSHAKE, raise);
    let run = aligned(world.tamper_towards(1, 2, HANDSHAKE, raise));
    assert_eq!(run.results[2], Err(Abort::Malformed { peer: "party0".into() }));
}

#[test]
fn nothing_is_sent_if_any_party_declines() {
    for decliner in 0..3 {
        let run = World::new(3).run(|mesh| {
            if mesh.me() != decliner {
                return take_part(mesh, [0, 1], [20, 30]).map(drop);
            }
            mesh.decline();
            Ok(())
        });
        let agreeing = World::new(3).run(|_| Ok(()));
        for party in (0..3).filter(|&party| party != decliner) {
            assert!(matches!(run.results[party], Err(Abort::Peer { fault: Fault::Declined, .. })));
            let approved = [agreeing.sent_by(party), vec![HANDSHAKE; 2]].concat();
            assert_eq!(run.sent_by(party), approved);
        }
    }
}

#[test]
fn parties_that_approved_other_sizes_do_not_begin() {
    let run = World::new(3).run(|mesh| take_part(mesh, [0, 1], [20, 30 + mesh.me() / 2]));
    assert!(run.results.iter().all(|result| *result == Err(Abort::Cheating(SAME_BROADCASTS))));
}

#[test]
fn the_cost_is_close_to_what_is_sent() {
    let run = World::new(2)
        .run(|mesh| take_part(mesh, [0, 1], [1200, 5000]).map(|_| mesh.bytes_sent() as f64));
    let planned = terms([0, 1], [1200, 5000]).cost(true).bytes_sent as f64;
    assert!((run.values()[0] / planned - 1.0).abs() < 0.02);
}

/// A cheating owner can drop matches, but can add none.
#[test]
fn sweep() {
    let is_right = |cheater: usize, party: usize, (count, keys): &Learnt| {
        let is_owners = keys.len() == *count && keys.iter().all(|key| COMMON.contains(key));
        (*count == 7 || (cheater < 2 && *count < 7)) && (party == 2 || is_owners)
    };
    net::sweep::sweep("alignment", &[2, 3], 12, aligned, is_right);
}
