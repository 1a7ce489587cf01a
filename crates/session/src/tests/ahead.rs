//! Preprocessing that runs ahead of the online phase.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use mascot::multiply::PRODUCT_CORRECTIONS;
use net::{Channels, Mesh, OPENING};
use spdz::opening::Openings;
use spdz::{Demand, MacKey, Party, Preprocessing, Security};

use super::*;
use crate::ahead::Ahead;
use crate::maker::Maker;

/// More than one channel makes at once.
const MANY: usize = 9000;

fn working_ahead<T>(
    mesh: &mut Mesh,
    channels: &mut dyn Channels,
    work: impl FnOnce(&mut Party<P64>, &mut Ahead<P64>) -> Result<T, Abort>,
) -> Result<T, Abort> {
    mesh.agree(&[])?;
    mesh.add_channel(channels.open()?)?;
    let party = &mut Party { mesh, key: &mut MacKey::generate(Security::DEFAULT) };
    let mut ahead = Ahead::start(party, 1, Protocol::Mascot, Vec::new(), Demand::none(2));
    work(party, &mut ahead)
}

fn count(heard: &Receiver<Vec<u8>>) -> usize {
    std::iter::from_fn(|| heard.recv_timeout(Duration::from_secs(1)).ok()).count()
}

#[test]
fn the_next_batch_is_made_unasked_but_not_checked() {
    let world = World::new(2);
    let heard =
        std::sync::Mutex::new([PRODUCT_CORRECTIONS, OPENING].map(|it| world.overhear(0, 1, it)));
    let run = world.run_with_channels(|mesh, channels| {
        working_ahead(mesh, channels, |party, ahead| {
            let first = ahead.triples(party, MANY)?;
            let early = (party.mesh.me() == 0).then(|| heard.lock().unwrap().each_ref().map(count));
            // Another kind comes between, and an order that is never collected comes last.
            let masks = ahead.masks(party, &[3, 0])?;
            let rest = ahead.triples(party, 2 * MANY)?;
            let triples = first.iter().take(2).chain(&rest);
            let shares = triples.flat_map(|triple| [triple.a, triple.b, triple.c]);
            let opened = party.reveal(&mut Openings::default(), shares)?;
            assert!(opened.chunks(3).all(|x| x[0] * x[1] == x[2]) && opened[0] != opened[6]);
            assert_eq!((first.len() + rest.len(), masks.shares[0].len()), (MANY, 3));
            ahead.finish(party).map(|()| early.filter(|_| !ahead.save().is_empty()))
        })
    });
    // Four messages for each 64 triples. The set-up has a check after one for its masks, and a batch
    // has two.
    assert_eq!(run.values()[0], Some([4 * MANY.div_ceil(64), 2 + 2]));
}

#[test]
fn a_false_batch_that_is_never_needed_still_ends_the_keys() {
    let last = 4 * MANY.div_ceil(64) - 1;
    let alter = move |message: Message| {
        message.bytes.iter_mut().for_each(|byte| *byte ^= u8::from(message.number == last));
    };
    let world = World::new(2).tamper_towards(1, 0, PRODUCT_CORRECTIONS, alter);
    let run = world.run_with_channels(|mesh, channels| {
        working_ahead(mesh, channels, |party, ahead| {
            ahead.triples(party, MANY).unwrap();
            let failure = ahead.finish(party);
            assert!(party.reveal(&mut Openings::default(), [party.one()]).is_err());
            failure
        })
    });
    assert!(run.honest_aborts()[0].is_cheating());
}

#[test]
fn a_run_on_two_threads_counts_all_its_bytes_and_the_same_rounds() {
    let rest = json!([{"op": "mul", "a": 0, "b": 1}, {"op": "sum", "a": 2, "outer": 1, "axis": 20_000, "inner": 1}]);
    let code = code(20_000, false, rest, json!([{"value": 3}])).unwrap();
    let (inputs, options) =
        ([-3, 5].map(|x| integers(&[x; 20_000])), Options { threads: 2, ..MASCOT });
    let outcome = code.run_in_memory(&inputs, options, None, &Arc::default()).unwrap().remove(0);
    let estimate = code.estimate(&options).unwrap();
    assert_eq!((estimate.chosen.threads, estimate.online_rounds), (2, outcome.online.rounds));
    assert_eq!(outcome.outputs, [Some(integers(&[-300_000]))]);
    assert!(outcome.bytes_sent.abs_diff(estimate.chosen.bytes_sent) < outcome.bytes_sent / 20);
}
