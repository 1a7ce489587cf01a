//! The start of a run in few rounds, the measurement of its links, and the count of its rounds.

use std::sync::Arc;
use std::time::{Duration, Instant};

use algebra::{Field, P128};
use cotally_net::sweep::sweep;
use cotally_net::testing::{Message, World};
use cotally_net::*;
use transport::shaped::{Network, ShapedChannels};

const DATA: Step = Step::new("data");
const MORE: Step = Step::new("more data");
const FIRST_COIN: Step = Step::new("commitment to the first coin");

fn measure(mesh: &mut Mesh) -> Result<Option<Network>, Abort> {
    let asked = Instant::now();
    mesh.agree_unconfirmed(&[], [0; 32])?;
    mesh.measure_links(asked, true)
}

#[test]
fn a_far_link_is_measured_in_two_rounds_and_alike_by_all() {
    let network = Network { bits_per_second: 5e6, round_trip: Duration::from_millis(100) };
    let run = World::new(3).run_owning(|mesh, channels| {
        let transport = ShapedChannels::new(channels, network, 3).open()?;
        let mesh = &mut mesh.beside(transport);
        Ok((measure(mesh)?.unwrap(), mesh.rounds_in_sequence()))
    });
    let found = run.values();
    for (link, rounds) in &found {
        assert!(link.round_trip >= network.round_trip && link.bits_per_second.is_finite());
        assert_eq!((link.round_trip, *rounds), (found[0].0.round_trip, 1 + 2));
    }
}

#[test]
fn a_peer_that_claims_a_perfect_link_ends_the_measurement_and_no_more() {
    let perfect = |message: Message| *message.bytes = bytemuck::bytes_of(&[0, u64::MAX]).to_vec();
    let run = World::new(2).cheater(0).tamper_towards(0, 1, FIGURES, perfect);
    let run = run.run_with_channels(|mesh, _| {
        let asked = Instant::now();
        mesh.agree_unconfirmed(&[], [0; 32])?;
        mesh.measure_links(asked, false)
    });
    assert_eq!(run.results[1], Ok(None));
}

#[test]
fn sweep_of_a_measurement() {
    let run = |world: World| {
        world.run_with_channels(|mesh, _| {
            measure(mesh)?;
            mesh.commit_and_open(P128::ONE).map(|_| mesh.hash("run").digest())
        })
    };
    sweep("measuring the links", &[2, 3], 10, run, |_, _, _| true);
}

#[test]
fn remarks_that_differ_by_peer_give_different_runs() {
    let world = World::new(3).tamper_towards(0, 1, Step::new("note"), |note| note.bytes[32] ^= 1);
    let run = world.run_with_channels(|mesh, _| {
        Ok((mesh.agree_unconfirmed(&[], [0; 32])?[0][0], mesh.hash("run").digest()))
    });
    let [_, (one, first), (other, second)] = run.values()[..] else { unreachable!() };
    assert_eq!((one, other), (1, 0));
    assert_ne!(first, second);
}

#[test]
fn no_first_coin_is_opened_before_every_commitment_has_come() {
    let world = World::new(2).tamper_towards(0, 1, FIRST_COIN, |message| message.bytes.clear());
    let run = world.run_with_channels(|mesh, _| {
        mesh.agree_unconfirmed(&[], [0; 32])?;
        mesh.toss_coin().map(drop)
    });
    assert_eq!(run.honest_aborts(), [Abort::Malformed { peer: "party0".into() }]);
    assert!(!run.sent_by(1).contains(&COIN));
}

fn rounds_of(parties: usize, work: impl Fn(&mut Mesh) -> Result<(), Abort> + Sync) -> Vec<u64> {
    let run = World::new(parties).run_with_channels(|mesh, channels| {
        mesh.agree(&[])?;
        let before = mesh.rounds_in_sequence();
        mesh.add_channel(channels.open()?)?;
        work(mesh).map(|()| mesh.rounds_in_sequence() - before)
    });
    run.values()
}

fn broadcasts(mesh: &mut Mesh, count: usize) -> Result<(), Abort> {
    (0..count).try_for_each(|_| mesh.broadcast(DATA, 0_u8).map(drop))
}

#[test]
fn a_round_is_counted_for_each_wait_and_once_for_a_pipeline() {
    assert_eq!(rounds_of(3, |mesh| broadcasts(mesh, 3)), [3; 3]);
    assert_eq!(rounds_of(5, |mesh| mesh.sum(DATA, vec![P128::ONE]).map(drop)), [2; 5]);
    let two_pipelines = |mesh: &mut Mesh| {
        let peer = 1 - mesh.me();
        for _ in 0..2 {
            for turn in mesh.pipeline(9, usize::MAX) {
                for step in [DATA, MORE] {
                    match turn {
                        Turn::Send(_) => mesh.send(peer, step, &[0_u8]),
                        Turn::Receive(_) => mesh.receive(peer, step, &mut [0_u8])?,
                    }
                }
            }
        }
        Ok(())
    };
    assert_eq!(rounds_of(2, two_pipelines), [2; 2]);
}

#[test]
fn of_threads_side_by_side_the_longest_counts() {
    let on_channels = |mesh: &mut Mesh| {
        mesh.on_channels([2, 5], broadcasts)?;
        broadcasts(mesh, 1)
    };
    let with_helper = |mesh: &mut Mesh| {
        let hatch = mesh.start_helper(1, |channel, hatch: &Arc<Hatch<(), ()>>| {
            broadcasts(channel, 5).map(|()| hatch.put(()))
        });
        broadcasts(mesh, 2)?;
        hatch.take()?;
        broadcasts(mesh, 1)
    };
    assert_eq!([rounds_of(2, on_channels), rounds_of(2, with_helper)], [[6; 2]; 2]);
}
