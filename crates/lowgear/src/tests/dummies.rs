//! The last slot of each block, which hides the combination that authentication opens.

use std::collections::HashSet;

use algebra::{Field, P128};
use bytemuck::pod_read_unaligned;
use spdz::{Preprocessing, Tile};
use symmetric::Prg;

use super::*;
use crate::masks::{SHARE_SEED, authenticate};
use crate::products::{make, useful};

const DUMMY: usize = 63;

#[track_caller]
fn assert_fresh(dummies: &[P128], count: usize) {
    assert!(!dummies.contains(&P128::ZERO));
    assert_eq!(dummies.iter().map(P128::words).collect::<HashSet<_>>().len(), count);
}

#[test]
fn every_block_of_masks_has_a_fresh_dummy() {
    let made = run::<P128, _>(World::new(2), 40, 1, |party| {
        let source = small(party)?;
        Ok(authenticate(party.mesh, &source.worker, &[3, 3], 0..3)?.mine)
    });
    let dummies: Vec<P128> = made.values().concat().chunks(64).map(|block| block[DUMMY]).collect();
    assert_fresh(&dummies, 6);
}

/// A peer's shares come from a seed, which tells what slot each one was in.
#[test]
fn no_dummy_is_given_out_as_a_mask() {
    let world = World::new(2);
    let seeds = world.overhear(0, 1, SHARE_SEED);
    let made = run::<P128, _>(world, 40, 1, |party| small(party)?.masks(party, &[3 * DUMMY, 0]));
    let shares: Vec<P128> = made.values()[1].shares[0].iter().map(|share| share.value).collect();
    let useful = seeds.try_iter().flat_map(|seed| {
        Prg::from_secret(pod_read_unaligned(&seed)).elements::<P128>(64).into_iter().take(DUMMY)
    });
    assert_eq!(shares, useful.collect::<Vec<_>>());
}

#[test]
fn the_dummies_of_products_are_fresh_and_are_not_given_out() {
    let made = run::<P128, _>(World::new(2), 40, 1, |party| {
        let source = small(party)?;
        make(party, &source.worker, &source.sizes(party), Tile::TRIPLE, 2 * DUMMY)
    });
    let sets = made.values().concat();
    assert_fresh(&Vec::from_iter(sets.iter().flatten().map(|block| block[DUMMY].value)), 12);
    let slots = Vec::from_iter(useful(&sets, usize::MAX).map(|(_, slot)| slot));
    assert!(slots.len() == 4 * DUMMY && !slots.contains(&DUMMY));
}
