//! The set-up paper's second sampler of sparse polynomials (ePrint 2019/1300, Figure 10), whose
//! products are AND gates. No key uses it.

use std::time::Instant;

use algebra::{Field, P128};
use boolean::{Bits, Bridge, Material, Shape};
use highgear::WEIGHT;
use net::{Abort, Mesh};
use planner::Protocol;
use session::FreshSupply;
use spdz::opening::Openings;
use spdz::{MacKey, Party, Security, Share, Stock};

use super::Measurement;
use super::jobs::Stopwatch;
use super::samplers::polynomials_of;

pub const NAME: &str = "sample-from-bits";

/// Each coefficient is a random sign with a chance of 2^−`halvings`, and else 0.
fn draw(
    party: &mut Party<P128>,
    stock: &mut Stock<P128>,
    bridge: &mut Bridge<P128>,
    degree: usize,
    halvings: usize,
) -> Result<Vec<Share<P128>>, Abort> {
    let masks = bridge.complete(party, stock, 2 * degree)?; // 4
    let (tinyot, mesh) = (&mut bridge.tinyot, &mut *party.mesh);
    let first = tinyot.random(mesh, degree)?; // 2
    let mut halved = |bits: Bits| {
        let coins = tinyot.random(mesh, degree)?;
        tinyot.and(mesh, bits, coins)
    };
    let is_kept = (1..halvings).try_fold(first, |bits, _| halved(bits))?; // 3
    // 5. The table's two columns come to this, so the Demux takes one gate.
    let is_negative = halved(is_kept.slice(0..degree))?;
    let mut masked = Bits::concat([&is_kept, &is_negative]);
    masked ^= &masks.planes[0];
    let (opened, one) = (tinyot.reveal(mesh, &masked)?, party.one());
    let bit = |i: usize| if opened.get(i) { one - masks.field[0][i] } else { masks.field[0][i] };
    Ok((0..degree).map(|i| bit(i) - bit(degree + i) - bit(degree + i)).collect()) // 6
}

/// The last polynomial is opened afterwards, to see that it is a sparse one.
pub fn measure(
    mesh: &mut Mesh,
    security: Security,
    protocol: Protocol,
    start: Instant,
    count: usize,
) -> Result<Measurement, Abort> {
    let (degree, polynomials) = polynomials_of(count);
    let (count, halvings) = (polynomials * degree, (degree / WEIGHT).ilog2() as usize);
    let mut wanted = Material { complete: 2 * count, ..Material::default() };
    wanted.tinyot.random = (halvings + 1) * count;
    wanted.tinyot.add_triples(Shape::AND, halvings * count);
    let demand = wanted.making::<P128>(security, mesh.parties(), boolean::Link::Near).0;
    let party = &mut Party { mesh, key: &mut MacKey::<P128>::generate(security) };
    let stock = &mut Stock::new(P128::fresh_supply(protocol, party)?, demand);

    // TinyOT's key comes with its first batch, so it counts as part of the work.
    let (setup, watch) = (Stopwatch(start, 0).stop(party.mesh)?, Stopwatch::start(party.mesh)?);
    let (bridge, mut last) = (&mut Bridge::set_up(party.mesh, security, &wanted, 0)?, Vec::new());
    for _ in 0..polynomials {
        last = draw(party, stock, bridge, degree, halvings)?;
    }
    let steady = watch.stop(party.mesh)?;

    let opened = party.reveal(&mut Openings::default(), last)?;
    let [minus, zeros, plus] = [-P128::ONE, P128::ZERO, P128::ONE]
        .map(|value| opened.iter().filter(|&&each| each == value).count());
    // A right sampler fails this less than once in 10¹⁰ times.
    let is_likely = |signs: usize| (2..3 * WEIGHT / 2).contains(&signs);
    if minus + zeros + plus != degree || !is_likely(minus) || !is_likely(plus) {
        return Err(Abort::Local("the sample is not sparse, which is a bug in cotally".into()));
    }
    Ok(Measurement { count, setup, steady, ..Measurement::default() })
}
