//! The field's material is dealt. The ring has no dealer, even here.

mod cheating;
#[allow(dead_code)]
#[path = "../../../spdz/tests/protocols/dealer.rs"]
mod dealer;
mod honest;

use algebra::{Field, P128};
use net::Abort;
use net::testing::{Run, World};
use spdz::{Online, Share};

use crate::{Bridge, Ring, RingShare};

type Secrets = Vec<Share<P128>>;

fn in_field<T: Send>(
    world: World,
    numbers: &[u64],
    work: impl Fn(&Online<P128>, Secrets) -> Result<T, Abort> + Sync,
) -> Run<T> {
    let numbers = Vec::from_iter(numbers.iter().copied().map(P128::from_u64));
    world.run(|mesh| {
        dealer::dealt(mesh, &numbers, |party, stock, x| work(&Online::new(party, stock), x))
    })
}

fn revealed(online: &Online<P128>, x: &[Share<P128>]) -> Result<Vec<P128>, Abort> {
    online.run_alone(async { Ok(online.reveal(x).await) })
}

/// Whether each number times the next comes back from the ring, modulo 2⁶⁴.
fn products_come_back(world: World, numbers: &[u64]) -> Run<bool> {
    let expected =
        Vec::from_iter(numbers.windows(2).map(|x| P128::from_u64(x[0].wrapping_mul(x[1]))));
    in_field(world, numbers, |online, x| {
        let mut bridge = Bridge::set_up(online)?;
        let x = bridge.to_ring(&x, 64)?;
        let products = bridge.multiply(&Vec::from_iter(x.windows(2).map(|x| (x[0], x[1]))))?;
        Ok(revealed(online, &bridge.to_field(&products)?)? == expected)
    })
}

/// The second party's `number`, opened twice.
fn input_and_open(world: World, number: u128) -> Run<Vec<u64>> {
    world.run(|mesh| {
        let mut ring = Ring::set_up(mesh)?;
        let x: RingShare = ring.input(mesh, &[number])?[1][0];
        ring.open(mesh, &[x, x])
    })
}

#[test]
fn sweep() {
    let protocol = |world| products_come_back(world, &[u64::MAX - 2, 1 << 40]);
    net::sweep::sweep("SPDZ2k", &[2, 3], 6, protocol, |_, _, &is_right| is_right);
}
