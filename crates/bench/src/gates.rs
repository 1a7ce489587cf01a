//! What the benchmarks of the Boolean domain time.

use std::time::Instant;

use algebra::PrimeField;
use boolean::{Bridge, Demand, Garbler, Link, Material, Netlist, Shape, TinyOt};
use net::{Abort, Mesh};
use spdz::{Party, Preprocessing, Security, ShareField, Stock};

use super::Measurement;
use super::jobs::{Stopwatch, widths};

/// How many are taken from the stock, or garbled, at once.
const WIDTH: usize = 1 << 14;

/// `and-triples` or `garble`. The set-up is a key with the least first batch, and what is timed are
/// the batches after it.
pub fn gates(
    mesh: &mut Mesh,
    security: Security,
    what: &str,
    start: Instant,
    count: usize,
) -> Result<Measurement, Abort> {
    let mut party = TinyOt::set_up(mesh, security, Demand::default())?;
    let (setup, garbling) = (Stopwatch(start, 0).stop(mesh)?, what == "garble");
    let random = if garbling { count + 2 * WIDTH.min(count) } else { 0 };
    let mut demand = Demand { random, ..Demand::default() };
    demand.add_triples(Shape::AND, count);

    let watch = Stopwatch::start(mesh)?;
    party.want(mesh, demand);
    if garbling {
        garble(mesh, &mut party, count)?;
    } else {
        widths(count, WIDTH)
            .try_for_each(|width| party.triples(mesh, Shape::AND, width).map(drop))?;
    }
    drop(party);
    Ok(Measurement { count, setup, steady: watch.stop(mesh)?, ..Measurement::default() })
}

fn garble(mesh: &mut Mesh, party: &mut TinyOt, count: usize) -> Result<(), Abort> {
    let mut netlist = Netlist::default();
    let [left, right] = [0, 1].map(|side| netlist.input([side, 0]));
    let product = netlist.and(left, right);
    let (circuit, _) = netlist.compile(&[product]);
    let wires = Garbler::wires(party.random(mesh, 2 * WIDTH.min(count))?);
    for width in widths(count, WIDTH) {
        let mut garbler = Garbler::default();
        garbler.add(mesh, party, &circuit, width, wires.split([width; 2]))?;
        garbler.finish(mesh, party)?;
    }
    Ok(())
}

pub fn dabits<F: ShareField + PrimeField>(
    party: &mut Party<F>,
    source: Box<dyn Preprocessing<F>>,
    start: Instant,
    count: usize,
) -> Result<Measurement, Abort> {
    let (security, wanted) =
        (party.security(), Material { complete: count, ..Material::default() });
    let mut stock =
        Stock::new(source, wanted.making::<F>(security, party.mesh.parties(), Link::Near).0);
    let mut bridge = Bridge::set_up(party.mesh, security, &wanted, 0)?;
    let (setup, watch) = (Stopwatch(start, 0).stop(party.mesh)?, Stopwatch::start(party.mesh)?);
    widths(count, WIDTH)
        .try_for_each(|width| bridge.complete(party, &mut stock, width).map(drop))?;
    Ok(Measurement { count, setup, steady: watch.stop(party.mesh)?, ..Measurement::default() })
}
