//! Results, and what the messages show.

use std::collections::HashSet;

use bytemuck::pod_collect_to_vec;
use spdz::opening::REVEALED;

use super::*;
use crate::cope::COMBINATION;
use crate::ring::SHARES;

#[test]
fn products_come_back_from_the_ring_at_the_ends_of_its_range() {
    let numbers =
        [0, 1, u64::MAX, u64::MAX, 1 << 63, 3, 0x9e37_79b9_7f4a_7c15, 1, 1 << 32, 1 << 32];
    for parties in [2, 3, 5] {
        assert!(products_come_back(World::new(parties), &numbers).values().iter().all(|&it| it));
    }
}

#[test]
fn dabits_are_the_same_random_bits_in_both_domains() {
    let run = in_field(World::new(3), &[], |online, _| {
        let mut bridge = Bridge::set_up(online)?;
        let (field, ring): (Vec<_>, Vec<_>) =
            bridge.dabits(200)?.into_iter().map(|bit| (bit.field, bit.ring)).unzip();
        Ok((revealed(online, &field)?, bridge.open(&ring)?))
    });
    for (field, ring) in run.values() {
        assert!(ring.iter().map(|&bit| P128::from_u64(bit)).eq(field));
        assert!(ring.iter().all(|&bit| bit < 2) && (50..150).contains(&ring.iter().sum::<u64>()));
    }
}

#[test]
fn an_opening_shows_neither_the_upper_half_nor_who_holds_what() {
    let world = World::new(2);
    let heard = [0, 1].map(|party| world.overhear(party, 1 - party, SHARES));
    let combinations = world.overhear(1, 0, COMBINATION);
    assert_eq!(input_and_open(world, 0).values(), [[0, 0]; 2]);
    let [x, y]: [Vec<u128>; 2] = heard.map(|it| pod_collect_to_vec(&it.try_iter().last().unwrap()));
    let halves =
        (0..2).flat_map(|i| [x[i] as u64, y[i] as u64, (x[i].wrapping_add(y[i]) >> 64) as u64]);
    assert_eq!(HashSet::<u64>::from_iter(halves.chain([0])).len(), 7);
    assert!(combinations.try_iter().all(|sum| sum[16..] != [0; 8]));
}

#[test]
fn the_mask_over_a_number_has_its_width() {
    let world = World::new(2);
    let heard = [0, 1].map(|party| world.overhear(party, 1 - party, REVEALED));
    in_field(world, &[0; 40], |online, x| Bridge::set_up(online)?.to_ring(&x, 64)).values();
    let [x, y]: [Vec<P128>; 2] = heard.map(|it| pod_collect_to_vec(&it.try_iter().last().unwrap()));
    let widest = x.into_iter().zip(y).map(|(x, y)| algebra::PrimeField::bit_length(x + y)).max();
    assert_eq!(widest, Some(127));
}

#[test]
fn work_is_refused_once_the_masks_would_hide_too_little() {
    let run = in_field(World::new(2), &[0; 2], |online, x| {
        let mut bridge = Bridge::set_up(online)?;
        bridge.to_ring(&x, 84)?;
        bridge.to_ring(&x, 85).map(drop)
    });
    let is_refused =
        |result| matches!(result, Err(Abort::Local(why)) if why.contains("too little"));
    assert!(run.results.into_iter().any(is_refused));
}
