use std::collections::HashSet;

use net::Abort;
use net::testing::World;

use super::{SECURITY, set_up};
use crate::tinyot::sizing::RANDOM_BATCH;
use crate::{Bits, Demand, Link, Plain, Shape, TinyOt};

const WIDE: Shape = Shape { left: 3, right: 7 };

fn demand(random: usize, ands: usize, wide: usize) -> Demand {
    let mut demand = Demand { random, ..Demand::default() };
    demand.add_triples(Shape::AND, ands);
    demand.add_triples(WIDE, wide);
    demand
}

#[test]
fn random_bits_keep_their_macs_from_one_batch_to_the_next() {
    let run = World::new(2).run(|mesh| {
        let mut party = set_up(mesh)?;
        let bits = party.random(mesh, RANDOM_BATCH + 100)?;
        let ends = [bits.slice(0..100), bits.slice(RANDOM_BATCH - 100..RANDOM_BATCH + 100)];
        Ok(Vec::from_iter(party.reveal(mesh, &Bits::concat(&ends))?.iter()))
    });
    assert_eq!(run.values()[0].chunks(100).collect::<HashSet<_>>().len(), 3);
}

#[test]
fn nothing_is_handed_out_twice() {
    let run = World::new(2).run(|mesh| {
        let (mut party, mut words) =
            (TinyOt::set_up(mesh, SECURITY, demand(200, 0, 0))?, Vec::new());
        for _ in 0..20 {
            let planes = party.triples(mesh, Shape::AND, 64)?.into_planes().concat();
            words.extend(
                planes.iter().chain([&party.random(mesh, 64)?]).map(|bits| bits.macs(0)[0]),
            );
        }
        Ok(HashSet::<u128>::from_iter(words).len())
    });
    assert_eq!(run.values(), [80; 2]);
}

#[test]
fn the_rounds_of_a_check_do_not_depend_on_batches_made_before_it() {
    let run = World::new(2).run(|mesh| {
        let mut party = set_up(mesh)?;
        let bit = party.random(mesh, 1)?;
        party.open_unchecked(mesh, &[bit])?;
        party.triples(mesh, WIDE, 1)?;
        let before = mesh.rounds();
        party.check(mesh)?;
        party.check(mesh)?;
        Ok(mesh.rounds() - before)
    });
    assert_eq!(run.values(), [1; 2]);
}

#[test]
fn saved_material_works_in_a_later_run_and_then_runs_out() {
    let demand = demand(1001, 100, 9);
    let run = World::new(3)
        .run(|mesh| TinyOt::set_up(mesh, SECURITY, demand.clone())?.save(mesh, &demand));
    let saved = run.values();
    let run = World::new(3).run(|mesh| {
        let bytes = [&saved[mesh.me()][..], b"more"].concat();
        assert!(TinyOt::restore(mesh, SECURITY, &demand, &mut &bytes[..bytes.len() - 5]).is_none());
        let mut rest = &bytes[..];
        let mut party = TinyOt::restore(mesh, SECURITY, &demand, &mut rest).unwrap();
        assert_eq!(rest, b"more");

        for (Shape { left, right }, count) in [(Shape::AND, 100), (WIDE, 9)] {
            let factors = party.random(mesh, (left + right) * count)?;
            let mut lefts = factors.split(vec![count; left + right]);
            let rights = lefts.split_off(left);
            let products = Bits::concat(&party.multiply(mesh, lefts, rights)?);
            let factors = party.reveal(mesh, &factors)?.split(vec![count; left + right]);
            let product = |at: usize| &factors[at / right] & &factors[left + at % right];
            let expected = Plain::concat(&Vec::from_iter((0..left * right).map(product)));
            assert!(expected.any() && party.reveal(mesh, &products)? == expected);
        }
        Ok(matches!(party.triples(mesh, Shape::AND, 1), Err(Abort::Local(_))))
    });
    assert_eq!(run.values(), [true; 3]);
}

#[test]
fn the_cost_predicts_the_bytes_and_counts_the_rounds() {
    let settings = [
        (2, Link::Near, demand(0, 0, 0)),
        (2, Link::Near, demand(50_000, 40_000, 5000)),
        (2, Link::Slow, demand(9000, 60_000, 0)),
        (3, Link::Far, demand(9, 3000, 1)),
        (5, Link::Near, demand(9, 0, 1)),
    ];
    for (parties, link, demand) in settings {
        let run = World::new(parties).run(|mesh| {
            (mesh.is_link_far, mesh.is_link_slow) = (link == Link::Far, link == Link::Slow);
            let (bytes, rounds) = (mesh.bytes_sent(), mesh.rounds_in_sequence());
            TinyOt::set_up(mesh, SECURITY, demand.clone())?.save(mesh, &demand)?;
            let sent = (mesh.bytes_sent() - bytes) / (parties as u64 - 1);
            Ok((sent, mesh.rounds_in_sequence() - rounds))
        });
        let cost = demand.cost(SECURITY, parties, link);
        for ((sent, rounds), predicted) in run.values().into_iter().zip(cost.bytes) {
            assert!(sent.abs_diff(predicted) < sent / 25, "{sent} and not {predicted}");
            assert_eq!(rounds, cost.rounds, "{parties} parties, {link:?}");
        }
    }
}

#[test]
fn random_bits_that_come_with_the_first_batch_are_no_part_of_its_triples() {
    let run = World::new(3).run(|mesh| {
        mesh.is_link_far = true;
        let mut party = TinyOt::set_up(mesh, SECURITY, demand(300, 100, 0))?;
        let sent = mesh.bytes_sent();
        let mut lists = party.triples(mesh, Shape::AND, 300)?.into_planes().concat();
        lists.push(party.random(mesh, 300)?);
        assert_eq!((mesh.bytes_sent(), party.wanted()), (sent, &Demand::default()));
        let all = Bits::concat(&lists);
        party.reveal(mesh, &all)?;
        Ok(HashSet::<&u128>::from_iter(all.macs(0)).len())
    });
    assert_eq!(run.values(), [1200; 3]);
}

#[test]
fn a_shape_too_wide_to_pack_is_refused() {
    let run = World::new(2).run(|mesh| {
        let mut party = set_up(mesh)?;
        let refusal = party.triples(mesh, Shape { left: 1, right: 33 }, 1);
        Ok(matches!(refusal, Err(Abort::Local(_))))
    });
    assert_eq!(run.values(), [true; 2]);
}
