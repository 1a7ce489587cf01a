//! Agreement, parsing, broadcast, commitments and coins, with a party that cheats at each.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use algebra::{Field, P128};
use cotally_net::testing::World;
use cotally_net::*;

const DATA: Step = Step::new("data");

fn commit_to_own_number(mesh: &mut Mesh) -> Result<Vec<P128>, Abort> {
    mesh.commit_and_open(P128::from_u64(mesh.me() as u64))
}

#[test]
fn honest_parties_see_the_same_values_and_fresh_coins() {
    let toss = |mesh: &mut Mesh| mesh.toss_coin().map(|mut coin| coin.random::<u128>());
    let run = || {
        let protocol = |mesh: &mut Mesh| {
            let sum = mesh.sum(DATA, vec![P128::ONE])?;
            Ok((toss(mesh)?, toss(mesh)?, commit_to_own_number(mesh)?, sum))
        };
        World::new(4).run(protocol).values()
    };
    let (first, second) = (run(), run());
    assert!(first.iter().all(|view| *view == first[0]));
    assert_eq!(first[0].2, (0..4).map(P128::from_u64).collect::<Vec<_>>());
    assert_eq!(first[0].3, [P128::from_u64(4)]);
    assert_ne!(first[0].0, first[0].1);
    assert_ne!(first[0].0, second[0].0);
}

#[test]
fn a_party_with_other_terms_is_named() {
    let run = World::new(3).cheater(1).run_with_channels(|mesh, _| {
        let program = Term { digest: [0; 32], otherwise: "runs another program" };
        let options =
            Term { digest: [u8::from(mesh.me() == 1); 32], otherwise: "has other options" };
        mesh.agree(&[program, options])
    });
    for abort in run.honest_aborts() {
        assert_eq!(abort.to_string(), "party1 has other options");
    }
}

#[test]
fn a_different_nonce_for_each_peer_is_caught() {
    World::new(3)
        .tamper_towards(0, 1, Step::new("note"), |message| *message.bytes.last_mut().unwrap() ^= 1)
        .run(|_| Ok(()))
        .assert_caught(SAME_BROADCASTS);
}

#[test]
fn wrong_lengths_steps_and_elements_are_refused() {
    let changes: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes.truncate(16), |bytes| bytes.extend([0; 16]), |bytes| bytes.fill(0xff)];
    let malformed = [Abort::Malformed { peer: "party0".into() }];
    for change in changes {
        let world = World::new(2).tamper_towards(0, 1, DATA, move |message| change(message.bytes));
        assert_eq!(world.run(|mesh| mesh.sum(DATA, vec![P128::ONE; 2])).honest_aborts(), malformed);
    }
    let world = World::new(2).tamper(0, DATA, |message| message.bytes.fill(0xff));
    assert_eq!(
        world.run(|mesh| mesh.broadcast_elements(DATA, vec![P128::ONE], &[1, 1])).honest_aborts(),
        malformed
    );

    let steps = [Step::new("other"), DATA];
    let run = World::new(2).cheater(0).run(|mesh| mesh.broadcast(steps[mesh.me()], 0_u8));
    assert_eq!(run.honest_aborts(), malformed);

    let messages = [vec![0; MAX_HANDSHAKE_BYTES + 1], vec![]];
    let run = World::new(2).cheater(0).run(|mesh| mesh.swap_handshakes(&messages[mesh.me()]));
    assert_eq!(run.honest_aborts(), malformed);

    let values = [bytemuck::cast::<u128, P128>(u128::MAX), P128::ONE];
    let run = World::new(2).cheater(0).run(|mesh| mesh.commit_and_open(values[mesh.me()]));
    assert_eq!(run.honest_aborts(), malformed);
}

#[test]
fn a_broadcast_that_differs_by_peer_is_caught_before_anything_is_opened() {
    for cheater in 0..3 {
        let victim = (cheater + 1) % 3;
        let run = World::new(3)
            .tamper_towards(cheater, victim, DATA, |mut message| message.shift(0, P128::ONE))
            .run(|mesh| {
                mesh.broadcast_elements(DATA, vec![P128::ONE], &[1; 3])?;
                commit_to_own_number(mesh)
            });
        run.assert_caught(SAME_BROADCASTS);
        assert!(!run.sent_by(victim).contains(&OPENING));
    }
}

#[test]
fn a_coin_commitment_that_differs_by_peer_is_caught_on_any_channel() {
    let world = || World::new(3).tamper_towards(2, 0, COIN, |message| message.bytes[64] ^= 1);
    world()
        .run(|mesh| mesh.toss_coin().and_then(|_| commit_to_own_number(mesh)))
        .assert_caught(SAME_BROADCASTS);
    world()
        .run_with_channels(|mesh, channels| {
            mesh.agree(&[])?;
            mesh.add_channel(channels.open()?)?;
            mesh.on_channels([false, true], |channel, toss| {
                if toss { channel.toss_coin().map(drop) } else { Ok(()) }
            })?;
            commit_to_own_number(mesh)
        })
        .assert_caught(SAME_BROADCASTS);
}

#[test]
fn a_wrong_opening_is_caught() {
    for byte in [0, 40] {
        let world = |step| World::new(3).tamper(1, step, move |message| message.bytes[byte] ^= 1);
        world(OPENING).run(commit_to_own_number).assert_caught(COMMITMENT_OPENS);
        world(COIN).run(|mesh| mesh.toss_coin().map(drop)).assert_caught(COMMITMENT_OPENS);
    }
}

#[test]
fn a_replayed_commitment_is_caught() {
    let replay = |length: usize| {
        let first = Arc::new(Mutex::new(Vec::new()));
        move |message: testing::Message| match message.number {
            0 => first.lock().unwrap().extend(&message.bytes[..length]),
            _ => message.bytes[..length].copy_from_slice(&first.lock().unwrap()),
        }
    };
    World::new(2)
        .tamper(0, COMMITMENT, replay(32))
        .tamper(0, OPENING, replay(64))
        .run(|mesh| commit_to_own_number(mesh).and_then(|_| commit_to_own_number(mesh)))
        .assert_caught(COMMITMENT_OPENS);
}

#[test]
fn a_copied_commitment_is_caught() {
    let run = World::new(2).cheater(0).run(|mesh| {
        if mesh.me() == 0 {
            for step in [COMMITMENT, OPENING] {
                let mut message = [0_u8; 64];
                mesh.receive(1, step, &mut message)?;
                mesh.send(1, step, &message);
            }
            return Ok(Vec::new());
        }
        commit_to_own_number(mesh)
    });
    run.assert_caught(COMMITMENT_OPENS);
}

#[test]
fn a_silent_peer_is_named_and_others_hear_why() {
    let limit = Duration::from_millis(300);
    let run = World::new(3).timeout(limit).cheater(2).run(|mesh| {
        if mesh.me() != 0 {
            std::thread::sleep(limit * 4);
        }
        mesh.receive(if mesh.me() == 0 { 2 } else { 0 }, DATA, &mut [0_u8])
    });
    let messages: Vec<String> = run.honest_aborts().iter().map(Abort::to_string).collect();
    assert_eq!(messages[0], "party2 sent nothing for 0.3 seconds");
    assert_eq!(messages[1], "party0 stopped the run because of a problem with party2");
}

#[test]
fn shares_that_are_pooled_take_under_two_messages_a_party() {
    const SHARES: Step = Step::new("shares");
    let shares = |party: usize, length: usize| Vec::from_iter((0..length).map(|at| at * 9 + party));
    for (length, most) in [(0, 0), (3, 2 * 9), (20_000, 2 * 8 * 9)] {
        let run = World::new(9).run(|mesh| {
            let pooled = (0..9).map(|_| mesh.pool(SHARES, shares(mesh.me(), length)));
            let pooled = pooled.collect::<Result<Vec<_>, _>>()?;
            mesh.compare_broadcasts().map(|()| pooled)
        });
        let sent = |party| run.sent_by(party).into_iter().filter(|&step| step == SHARES).count();
        assert!((0..9).all(|party| sent(party) <= most));
        let all = Vec::from_iter((0..9).map(|party| shares(party, length)));
        assert!(run.values().concat().iter().all(|pooled| *pooled == all));
    }
}
