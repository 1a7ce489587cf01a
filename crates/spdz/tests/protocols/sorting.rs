//! Shuffling, sorting and lookups, against a party that cheats at each step.

use std::collections::HashMap;
use std::sync::mpsc::Receiver;

use algebra::{Field, P64};
use cotally_spdz::compare::Masking;
use cotally_spdz::cost::Tally;
use cotally_spdz::input::{MASKED_INPUT, PRODUCTS_HOLD, Request};
use cotally_spdz::opening::{MACS_MATCH, REVEALED, STATISTICAL, UNIFORM};
use cotally_spdz::shuffle::Tables;
use cotally_spdz::sort::{PLACES_DIFFER, index_bits};
use cotally_spdz::*;
use net::testing::{Message, Run, World};
use net::{Abort, Step};

use crate::dealer::dealt;

type Cells = Vec<Share<P64>>;

const CHEATER: usize = 1;
const KEY_BITS: usize = 4;

fn run<T: Send>(
    world: World,
    secrets: &[u64],
    protocol: impl Fn(&Online<P64>, Cells) -> Result<T, Abort> + Sync,
) -> Run<T> {
    let secrets: Vec<P64> = secrets.iter().copied().map(P64::from_u64).collect();
    world.run(|mesh| {
        dealt(mesh, &secrets, |party, stock, x| protocol(&Online::new(party, stock), x))
    })
}

fn to_all(online: &Online<P64>, shares: &[Share<P64>]) -> Result<Vec<u64>, Abort> {
    let values = online.output(&[(shares, None)])?.remove(0).unwrap();
    Ok(values.iter().map(|value| value.words()[0]).collect())
}

fn masking(bits: usize) -> Masking {
    Masking::new::<P64>(bits, bits, Security::DEFAULT, 3, 1).unwrap()
}

fn one_column(batch: usize, rows: usize) -> Tables {
    Tables { batch, columns: 1, rows }
}

/// The keys come first, then the tables.
fn sort(online: &Online<P64>, x: &[Share<P64>], tables: Tables) -> Result<Cells, Abort> {
    let (keys, cells) = x.split_at(tables.batch * tables.rows);
    online.sort(keys, cells, tables, masking(KEY_BITS + index_bits(tables.rows)))
}

/// Adds 2 to the first element of the cheater's `number`-th message of a step.
fn altering(step: Step, number: usize) -> World {
    World::new(2).tamper(CHEATER, step, move |mut message: Message| {
        if message.number == number {
            message.shift(0, P64::from_u64(2));
        }
    })
}

fn overhear(world: &World, step: Step) -> [Receiver<Vec<u8>>; 2] {
    [world.overhear(0, 1, step), world.overhear(1, 0, step)]
}

fn last_opened(heard: [Receiver<Vec<u8>>; 2]) -> Vec<P64> {
    let last = |heard: Receiver<Vec<u8>>| heard.try_iter().last().unwrap();
    let [a, b] = heard.map(|heard| bytemuck::pod_collect_to_vec::<u8, P64>(&last(heard)));
    a.into_iter().zip(b).map(|(a, b)| a + b).collect()
}

/// 3,000 triples hold six patterns, about equally often.
fn assert_six_even_patterns(opened: &[P64]) {
    let mut counts = HashMap::new();
    for triple in opened.chunks(3) {
        let pattern: Vec<u64> = triple.iter().map(|value| value.words()[0]).collect();
        *counts.entry(pattern).or_insert(0) += 1;
    }
    assert!(counts.len() == 6 && counts.values().all(|n| (370..630).contains(n)), "{counts:?}");
}

#[test]
fn tables_of_any_length_come_out_in_stable_order() {
    for (parties, rows) in [(2, 1), (2, 2), (3, 3), (2, 5), (3, 12), (2, 333)] {
        let tables = Tables { batch: 3, columns: 2, rows };
        let keys: Vec<u64> =
            (0..3 * rows as u64).map(|i| i * i * i / 7 % (1 << KEY_BITS)).collect();
        let secrets: Vec<u64> = keys.iter().copied().chain(0..6 * rows as u64).collect();
        let mut expected: Vec<u64> = (0..6 * rows as u64).collect();
        for (column, cells) in expected.chunks_mut(rows).enumerate() {
            cells.sort_by_key(|&cell| keys[column / 2 * rows + cell as usize % rows]);
        }
        let sorted = |online: &Online<P64>, x: Cells| to_all(online, &sort(online, &x, tables)?);
        assert_eq!(run(World::new(parties), &secrets, sorted).values()[0], expected);
    }
}

#[test]
fn a_permutation_takes_the_rounds_counted() {
    let mut tally = Tally::new(3, P64::BYTES);
    tally.permute::<P64>(one_column(1, 5));
    let secrets = [3, 0, 4, 1, 2, 10, 11, 12, 13, 14].map(P64::from_u64);
    let run = World::new(3).run(|mesh| {
        dealt(mesh, &secrets, |party, stock, x| {
            let first_round = party.mesh.rounds();
            let moved = Online::new(party, stock).permute(&x[..5], &x[5..], one_column(1, 5))?;
            Ok((party.mesh.rounds() - first_round, to_all(&Online::new(party, stock), &moved)?))
        })
    });
    assert_eq!(run.values()[0], (tally.rounds, vec![11, 13, 14, 10, 12]));
}

#[test]
fn a_switch_that_is_no_bit_is_caught() {
    let shuffle = |online: &Online<P64>, mut x: Cells| online.shuffle(&mut x, one_column(1, 5));
    run(altering(MASKED_INPUT, 0), &[0; 5], shuffle).assert_caught(PRODUCTS_HOLD);
}

#[test]
fn two_switches_whose_errors_cancel_are_caught() {
    // b·(b − 1) is 6/25 for 6/5, and −6/25 for 2/5.
    let switches = [6, 2].map(|fifths| P64::from_u64(fifths) * P64::from_u64(5).inverse());
    let requests = [0, CHEATER].map(|owner| Request { owner, count: 2, maximum: Some(P64::ONE) });
    let run = World::new(2).cheater(CHEATER).run(|mesh| {
        let cheats = mesh.me() == CHEATER;
        dealt(mesh, &[P64::ZERO; 4], |party, stock, mut x| match Online::new(party, stock) {
            online if cheats => online.input(&requests, &[switches.to_vec()]).map(drop),
            online => online.shuffle(&mut x, one_column(2, 2)),
        })
    });
    run.assert_caught(PRODUCTS_HOLD);
}

#[test]
fn an_altered_row_is_caught_before_any_key_is_opened() {
    // The switches' proof comes first.
    let run = run(altering(UNIFORM, 3), &[1; 10], |online, x| sort(online, &x, one_column(1, 5)));
    run.assert_caught(MACS_MATCH);
    assert!(run.sent_by(0).contains(&REVEALED) && !run.sent_by(0).contains(&STATISTICAL));
}

#[test]
fn an_altered_comparison_is_caught_before_it_is_acted_on() {
    for (step, number) in [(STATISTICAL, 0), (REVEALED, 1)] {
        run(altering(step, number), &[1; 4], |online, x| sort(online, &x, one_column(1, 2)))
            .assert_caught(MACS_MATCH);
    }
}

#[test]
fn altered_and_repeated_places_are_caught() {
    let permute = |online: &Online<P64>, x: Cells| online.permute(&x, &x, one_column(1, 3));
    run(altering(REVEALED, 0), &[2, 0, 1], permute).assert_caught(MACS_MATCH);
    for places in [[2, 0, 2], [0, 1, 3]] {
        run(World::new(2).cheater(CHEATER), &places, permute).assert_caught(PLACES_DIFFER);
    }
}

#[test]
fn the_opened_order_is_uniform_even_if_all_keys_are_equal() {
    for keys in [[7, 7, 7], [1, 2, 3]] {
        let world = World::new(2);
        let heard = overhear(&world, REVEALED);
        run(world, &keys.repeat(6000), |online, x| sort(online, &x, one_column(3000, 3))).values();
        assert_six_even_patterns(&last_opened(heard));
    }
}

#[test]
fn the_opened_places_are_uniform() {
    let world = World::new(2);
    let heard = overhear(&world, REVEALED);
    let permute = |online: &Online<P64>, x: Cells| online.permute(&x, &x, one_column(3000, 3));
    run(world, &[0, 1, 2].repeat(3000), permute).values();
    assert_six_even_patterns(&last_opened(heard));
}

/// The entries are their own positions plus 1.
fn look_up(
    online: &Online<P64>,
    x: &[Share<P64>],
    entries: usize,
    columns: usize,
) -> Result<Cells, Abort> {
    let table: Vec<P64> = (1..=(entries * columns) as u64).map(P64::from_u64).collect();
    online.run_alone(online.lookup(x, &table, columns, masking(lookup::index_bits(entries))))
}

#[test]
fn every_entry_is_found_with_the_openings_counted() {
    for (entries, columns) in [(1, 1), (2, 1), (3, 2), (8, 1), (17, 40), (100, 3), (300, 1)] {
        let indices: Vec<u64> = (0..entries as u64).collect();
        let world = World::new(2);
        let heard = [STATISTICAL, UNIFORM].map(|step| world.overhear(0, 1, step));
        let found = |online: &Online<P64>, x: Cells| {
            to_all(online, &look_up(online, &x, entries, columns)?)
        };
        let row = |index| (0..columns).map(move |column| (1 + index + column * entries) as u64);
        assert_eq!(
            run(world, &indices, found).values()[0],
            Vec::from_iter((0..entries).flat_map(row))
        );

        // The paddings' proof opens one product first.
        let messages = heard[0].try_iter().chain(heard[1].try_iter().skip(1));
        let script = lookup::script(masking(lookup::index_bits(entries)), columns);
        let counted = script.rounds.iter().map(|round| round.openings() * entries * P64::BYTES);
        assert_eq!(Vec::from_iter(messages.map(|bytes| bytes.len())), Vec::from_iter(counted));
    }
}

#[test]
fn an_altered_index_is_caught() {
    let found = |online: &Online<P64>, x: Cells| to_all(online, &look_up(online, &x, 20, 1)?);
    run(altering(STATISTICAL, 0), &[7], found).assert_caught(MACS_MATCH);
}

#[test]
fn an_inflated_index_is_caught_before_it_is_opened() {
    let run = run(altering(UNIFORM, 0), &[3], |online, x| {
        let square = online.run_alone(online.multiply(1, |_| (x[0], x[0])))?;
        look_up(online, &square, 20, 1)
    });
    run.assert_caught(MACS_MATCH);
    assert!(!run.sent_by(0).contains(&STATISTICAL));
}

#[test]
fn every_bit_of_an_opened_index_varies() {
    let world = World::new(2);
    let heard = overhear(&world, STATISTICAL);
    run(world, &[5; 400], |online, x| look_up(online, &x, 20, 1)).values();
    let opened = &last_opened(heard)[..400];
    for bit in 0..5 + 41 {
        let ones = opened.iter().filter(|value| value.bit(bit)).count();
        assert!((130..270).contains(&ones), "bit {bit}");
    }
}
