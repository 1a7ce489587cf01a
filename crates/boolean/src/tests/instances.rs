//! Material that several threads, or workers, make under one offset. Party 1 cheats.

use std::collections::HashSet;

use net::Channels;
use net::testing::World;

use super::*;
use crate::Shape;
use crate::tinyot::buckets::{PRODUCTS, PRODUCTS_ARE_RIGHT};
use crate::tinyot::helpers::FEWEST_SHARED_OUT;
use crate::tinyot::instances::{ONE_OFFSET, PROBE, PROBE_MACS};

fn ands(count: usize) -> Demand {
    let mut demand = Demand::default();
    demand.add_triples(Shape::AND, count);
    demand
}

/// Whether so many triples are all right. They are opened as one list, under one key.
fn are_products(mesh: &mut Mesh, party: &mut TinyOt, count: usize) -> Result<bool, Abort> {
    let planes = party.triples(mesh, Shape::AND, count)?.into_planes().concat();
    let distinct = HashSet::<&u128>::from_iter(planes[0].macs(0)).len() == count;
    let opened = party.reveal(mesh, &Bits::concat(&planes))?.split([count; 3]);
    Ok(distinct && opened[2].any() && &opened[0] & &opened[1] == opened[2])
}

pub fn add_channels(
    mesh: &mut Mesh,
    channels: &mut dyn Channels,
    count: usize,
) -> Result<(), Abort> {
    mesh.agree(&[])?;
    (0..count).try_for_each(|_| mesh.add_channel(channels.open()?))
}

fn helped(
    mesh: &mut Mesh,
    channels: &mut dyn Channels,
    helpers: usize,
    wanted: usize,
) -> Result<TinyOt, Abort> {
    add_channels(mesh, channels, helpers)?;
    TinyOt::set_up_with_helpers(mesh, SECURITY, ands(wanted), helpers)
}

#[test]
fn helpers_make_what_is_wanted_and_the_key_itself_any_more() {
    // The later ones take each helper several batches, in memory that has been used before.
    for (parties, helpers, wanted) in [(2, 3, 5000), (3, 1, 40_000), (2, 2, 150_000)] {
        let run = World::new(parties).run_with_channels(|mesh, channels| {
            let mut party = helped(mesh, channels, helpers, wanted)?;
            let before = party.spent().bytes;
            let are_right = are_products(mesh, &mut party, wanted)?;
            assert_eq!(party.spent().bytes, before);
            let are_right = are_right && are_products(mesh, &mut party, 5000)?;
            drop(party);
            mesh.recall_helpers()?;
            Ok(are_right && mesh.bytes_sent() > 65 * wanted as u64)
        });
        assert_eq!(run.values(), vec![true; parties]);
    }
}

#[test]
fn helpers_make_triples_of_every_shape() {
    let (wide, mut demand) = (Shape { left: 2, right: 3 }, ands(900));
    demand.add_triples(wide, 700);
    let run = World::new(3).run_with_channels(|mesh, channels| {
        add_channels(mesh, channels, 2)?;
        let mut party = TinyOt::set_up_with_helpers(mesh, SECURITY, demand.clone(), 2)?;
        let before = party.spent().bytes;
        let planes = party.triples(mesh, wide, 700)?.into_planes().concat();
        let opened = party.reveal(mesh, &Bits::concat(&planes))?.split([700; 11]);
        let is_product = |at: usize| &opened[at / 3] & &opened[2 + at % 3] == opened[5 + at];
        let are_right = opened[10].any() && (0..6).all(is_product);
        Ok(are_right && are_products(mesh, &mut party, 900)? && party.spent().bytes == before)
    });
    assert_eq!(run.values(), [true; 3]);
}

#[test]
fn helpers_make_their_part_of_long_lists_of_input_masks() {
    let lengths = [3, 0, 1, 2, 1].map(|sixths| sixths * FEWEST_SHARED_OUT / 6);
    let run = World::new(2).run_with_channels(|mesh, channels| {
        let mut party = helped(mesh, channels, 2, 5000)?;
        let before = party.spent().bytes;
        let wanted = Vec::from_iter([0, 1, 1, 0, 1].into_iter().zip(lengths));
        let masks = party.input_masks(mesh, &wanted)?;
        let distinct = HashSet::<&u128>::from_iter(masks.lists().iter().flat_map(|it| it.macs(0)));
        assert_eq!(distinct.len(), lengths.iter().sum());
        // Authenticating all of them would take four bytes a bit.
        assert!(party.spent().bytes - before < 3 * distinct.len() as u64);

        let list = |at: usize| Plain::random(&mut Prg::from_seed(at as u128), lengths[at]);
        let mine = Vec::from_iter((0..5).filter(|&at| wanted[at].0 == mesh.me()).map(list));
        let inputs = party.input(mesh, masks, &Plain::concat(&mine))?.0;
        let opened = party.reveal(mesh, &Bits::concat(&inputs))?.split(lengths);
        Ok(opened.into_iter().eq((0..5).map(list)) && are_products(mesh, &mut party, 5000)?)
    });
    assert_eq!(run.values(), [true; 2]);
}

#[test]
fn a_failure_at_a_helper_stops_the_thread_that_has_not_asked_for_its_batch() {
    // Both channels' first batches come before it.
    let world = World::new(2).tamper(1, PRODUCTS, wrong_product(2));
    let run = world.run_with_channels(|mesh, channels| -> Result<(), Abort> {
        let _party = helped(mesh, channels, 1, 5000)?;
        std::iter::repeat_with(|| mesh.toss_coin()).take(1 << 22).try_for_each(|it| it.map(drop))
    });
    let stopped = run.honest_aborts();
    assert!(stopped[0].is_cheating(), "{stopped:?}");
    assert!(run.results.contains(&Err(Abort::Cheating(PRODUCTS_ARE_RIGHT))));
}

#[test]
fn cheating_in_a_batch_that_is_never_needed_is_reported() {
    let run =
        World::new(2).tamper(1, PRODUCTS, wrong_product(2)).run_with_channels(|mesh, channels| {
            drop(helped(mesh, channels, 1, 5000)?);
            mesh.recall_helpers()
        });
    assert!(run.honest_aborts()[0].is_cheating());
}

#[test]
fn no_helper_serves_before_the_offsets_are_compared() {
    let world = World::new(2).tamper_towards(1, 0, PROBE_MACS, flip(0, 1));
    let run = world.run_with_channels(|mesh, channels| helped(mesh, channels, 1, 10).map(drop));
    run.assert_caught(ONE_OFFSET);
}

/// Three instances, of which party 1 changes the offset of one by `difference`.
fn joined(world: World, difference: u128, odd_one: usize) -> Run<bool> {
    world.run(|mesh| {
        let (offset, is_cheater) = (Prg::from_entropy().random::<u128>(), mesh.me() == 1);
        let (demand, mut instances) = (Demand { random: PROBE, ..ands(100) }, Vec::new());
        for number in 0..3 {
            let offset = offset ^ if is_cheater && number == odd_one { difference } else { 0 };
            let instance = TinyOt::set_up_with(mesh, SECURITY, demand.clone(), |_| offset)?;
            let saved = instance.save(mesh, &demand)?;
            instances.push(TinyOt::restore(mesh, SECURITY, &demand, &mut &saved[..]).unwrap());
        }
        let mut party = instances.remove(0);
        party.absorb(mesh, instances)?;
        are_products(mesh, &mut party, 300)
    })
}

#[test]
fn another_offset_in_one_instance() {
    for (parties, difference, odd_one) in [(2, 1, 0), (3, 1 << 127, 2)] {
        joined(World::new(parties).cheater(1), difference, odd_one).assert_caught(ONE_OFFSET);
    }
}

#[test]
fn sweep() {
    let protocol = |world| joined(world, 0, 0);
    net::sweep::sweep(
        "TinyOT, joined from parallel instances",
        &[2, 3],
        3,
        protocol,
        |_, _, &right| right,
    );
}
