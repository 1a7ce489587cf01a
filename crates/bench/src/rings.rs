//! The limits of LowGear in characteristic two, and what `ring-conversion` times.

use std::time::Instant;

use algebra::{Field, P128};
use net::{Abort, Mesh};
use planner::Protocol;
use session::FreshSupply;
use spdz::{MacKey, Online, Party, Stock};
use spdz2k::{BITS, Bridge, Needs};

use super::jobs::{Stopwatch, widths};
use super::{Benchmark, Measurement};

pub const CONVERSION: &str = "ring-conversion";

/// Refuses what those two protocols do not offer.
pub fn check(benchmark: &Benchmark, protocol: Protocol, count: usize) -> Result<(), String> {
    let Benchmark { what, parties, field_bits, security, .. } = benchmark;
    let only = |what: &str, level: spdz::Security| {
        let refusal = || format!("{what} offers security {} only", level.bits());
        (*security == level).then_some(()).ok_or_else(refusal)
    };
    if what == CONVERSION {
        let most = needs(*parties, [1]).most_times();
        if *field_bits != Some(P128::BITS) {
            return Err(format!("{what} needs the 128-bit prime field"));
        } else if count > most {
            return Err(format!(
                "the masks of {what} hide at most {most} numbers among {parties} parties"
            ));
        }
        only(what, spdz2k::SECURITY)
    } else if field_bits.is_none() && protocol == Protocol::LowGear {
        only("LowGear in GF(2^128)", lowgear::binary::sizes::SECURITY)
    } else {
        Ok(())
    }
}

fn needs(parties: usize, widths: impl IntoIterator<Item = usize>) -> Needs<P128> {
    let mut needs = Needs::new(parties);
    for width in widths {
        needs.to_ring(width, BITS);
        needs.multiply(width);
        needs.to_field(width);
    }
    needs
}

/// With all preprocessing. The numbers come from a coin, so that the results can be checked.
pub fn conversion(
    mesh: &mut Mesh,
    protocol: Protocol,
    start: Instant,
    count: usize,
) -> Result<Measurement, Abort> {
    // All parties share this machine's memory.
    let (parties, mut coin) = (mesh.parties(), mesh.toss_coin()?);
    let width = (256 / parties.pow(2)).max(1);
    let party = &mut Party { mesh, key: &mut MacKey::generate(spdz2k::SECURITY) };
    let source = P128::fresh_supply(protocol, party)?;
    let stock = &mut Stock::new(source, needs(parties, widths(count, width)).demand());
    let online = Online::new(party, stock);
    let mut bridge = Bridge::set_up(&online)?;
    let setup = online.lend(|party, _| Stopwatch(start, 0).stop(party.mesh))?;

    let watch = online.lend(|party, _| Stopwatch::start(party.mesh))?;
    for width in widths(count, width) {
        let numbers = Vec::from_iter((0..width).map(|_| coin.random::<u64>()));
        let x = Vec::from_iter(numbers.iter().map(|&x| online.one() * P128::from_u64(x)));
        let pairs = Vec::from_iter(bridge.to_ring(&x, BITS)?.into_iter().map(|x| (x, x)));
        let squares = bridge.multiply(&pairs)?;
        let squares = bridge.to_field(&squares)?;
        let squares = online.run_alone(async { Ok(online.reveal(&squares).await) })?;
        if !numbers.iter().map(|&x| P128::from_u64(x.wrapping_mul(x))).eq(squares) {
            return Err(Abort::Local("a number came back wrong from the ring".into()));
        }
    }
    let steady = online.lend(|party, _| watch.stop(party.mesh))?;
    Ok(Measurement { count, setup, steady, ..Measurement::default() })
}
