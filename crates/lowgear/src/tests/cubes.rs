//! Cube tuples. Those who cheat in other ways are in `cheating`.

use std::collections::HashSet;

use algebra::{Field, P64, P128, P256};
use spdz::{Cube, Demand, Preprocessing, Stock};

use super::*;
use crate::cubes::Root;
use crate::products::unchecked;

fn shares<F: Copy>(cubes: &[Cube<F>]) -> Vec<Share<F>> {
    cubes.iter().flat_map(|each| [each.root, each.thrice_square, each.cube]).collect()
}

fn check_cubes<F: PrimeField>(parties: usize, channels: usize, count: usize) {
    let made = run::<F, _>(World::new(parties), 40, channels, |party| {
        Ok((party.key.share(), shares(&small(party)?.cubes(party, count)?)))
    });
    let secrets = secrets(&made.values());
    assert_eq!(HashSet::<&[u64]>::from_iter(secrets.iter().map(F::words)).len(), 3 * count);
    for tuple in secrets.chunks(3) {
        let square = tuple[0] * tuple[0];
        assert_eq!(tuple[1..], [square * F::from_u64(3), square * tuple[0]]);
    }
}

#[test]
fn cubes_are_powers_of_fresh_roots() {
    check_cubes::<P64>(2, 1, 63);
    check_cubes::<P128>(3, 3, 400);
    check_cubes::<P128>(5, 2, 1);
    check_cubes::<P256>(2, 2, 64);
}

/// A peer can cancel the drowning in a share, which would leave a multiplier that is not uniform.
#[test]
fn a_multiplier_is_uniform_whatever_the_share_was() {
    let made = run::<P128, _>(World::new(3), 40, 1, |party| {
        let source = small(party)?;
        let (worker, sizes) = (&source.worker, source.sizes(party));
        unchecked(party.mesh, worker, &sizes, crate::cubes::LIKE, 1, |mesh, mine, factors| {
            let mut zero = [vec![P128::ZERO; 64]];
            Root { worker, factors, mine }.times(mesh, &mut zero)?;
            Ok(vec![vec![zero[0].iter().map(|&value| Share { value, mac: value }).collect()]])
        })
    });
    let used = made.values().concat().concat();
    let distinct = HashSet::<&[u64]>::from_iter(used.iter().flatten().map(|x| x.value.words()));
    assert_eq!(distinct.len(), 3 * 64);
    let sum = |slot: usize| used.iter().map(|shares| shares[slot]).sum::<Share<P128>>().value;
    assert!((0..64).all(|slot| sum(slot) == P128::ZERO));
}

#[test]
fn the_cost_foresees_the_traffic_and_wear_of_cubes() {
    let demand = Demand { direct_cubes: 20_000, ..Demand::none(2) };
    let used = run::<P128, _>(World::new(2), 40, 1, |party| {
        let mut source = LowGear::set_up(party)?;
        let set_up = party.mesh.bytes_sent();
        assert_eq!(source.cubes(party, 20_000)?.len(), 20_000);
        Ok((party.mesh.bytes_sent() - set_up, 1.0 - source.remaining_life()))
    });
    let (sent, wear) = used.values()[0];
    let foreseen = crate::cost::<P128>(&demand, level(40), 1, false).bytes[0];
    assert!((foreseen as f64 / sent as f64 - 1.0).abs() < 0.005);
    assert!((crate::life_needed::<P128>(&demand, level(40)) / wear - 1.0).abs() < 1e-6);
    let huge = Demand { direct_cubes: 1 << 30, ..Demand::none(2) };
    let bits_each = (8 * crate::cost::<P128>(&huge, level(40), 1, true).bytes[0]) >> 30;
    assert!((1820..1880).contains(&bits_each), "{bits_each}");
}

/// A batch holds 16 blocks of 63.
#[test]
fn mimc_takes_several_batches_of_cubes_and_no_triple() {
    let (count, constants) = (400, [0, 5, 9].map(P128::from_u64));
    let demand = Demand { direct_cubes: 3 * count, ..Demand::none(2) };
    let run = run::<P128, _>(World::new(2), 40, 1, |party| {
        let mut stock = Stock::new(Box::new(small(party)?), demand.clone());
        let x = Vec::from_iter((0..count as u64).map(|x| party.one() * P128::from_u64(x)));
        let online = spdz::Online::new(party, &mut stock);
        let y = online.run_alone(online.mimc(&x[7..8], &x, &constants))?;
        drop(online);
        Ok((party.key.share(), y))
    });
    let key = P128::from_u64(7);
    let plain = |x| constants.iter().fold(x, |x: P128, &c| (x + key + c).pow(&[3])) + key;
    let expected = Vec::from_iter((0..count as u64).map(P128::from_u64).map(plain));
    assert_eq!(times_sent(&run, 0, crate::worker::PRODUCT_BODY), 5 * (3 * count).div_ceil(63));
    assert_eq!(secrets(&run.values()), expected);
}
