//! Keys that are made, kept and used, under the cheating sweep.

use algebra::P128;
use spdz::opening::Openings;
use spdz::testing::is_sound;
use spdz::{Preprocessing, Tile};

use super::*;

#[test]
fn sweep() {
    let protocol = |world| {
        run::<P128, _>(world, 40, 1, |party| {
            let saved = small(party)?.save();
            let mut gear = LowGear::restore_with(party, small_parameters(party), &saved)?;
            let tiles = gear.tiles(party, Tile { rows: 1, inner: 2, columns: 1 }, 3)?;
            let tiles = party.reveal(&mut Openings::default(), tiles)?;
            let are_products = tiles.chunks(5).all(|x| x[0] * x[2] + x[1] * x[3] == x[4]);
            let cubes = gear.cubes(party, 3)?;
            let powers = cubes.iter().flat_map(|each| [each.root, each.thrice_square, each.cube]);
            let powers = party.reveal(&mut Openings::default(), Vec::from_iter(powers))?;
            let are_powers = powers
                .chunks(3)
                .all(|x| x[0] * (x[0] + x[0] + x[0]) == x[1] && x[0] * x[0] * x[0] == x[2]);
            Ok(is_sound(party, &mut gear)? && are_products && are_powers)
        })
    };
    net::sweep::sweep("LowGear", &[2, 3], 25, protocol, |_, _, &is_sound| is_sound);
}
