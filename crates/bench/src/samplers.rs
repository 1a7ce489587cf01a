//! What the benchmarks of key generation's samplers time. The samples are thrown away.

use std::time::Instant;

use algebra::P128;
use highgear::Sampler;
use net::{Abort, Mesh};
use planner::Protocol;
use session::FreshSupply;
use spdz::{MacKey, Party, Security, Stock};

use super::Measurement;
use super::jobs::Stopwatch;

pub fn named(what: &str) -> Option<Sampler> {
    Some(match what {
        "sample-ternary" => Sampler::Ternary,
        "sample-binomial" => Sampler::Binomial,
        "sample-expected-weight" => Sampler::ExpectedWeight,
        "sample-fixed-weight" => Sampler::FixedWeight,
        _ => return None,
    })
}

/// The degree, of at most the paper's, and how many polynomials hold so many coefficients.
pub fn polynomials_of(count: usize) -> (usize, usize) {
    let degree = count.next_power_of_two().clamp(128, 32_768);
    (degree, count.div_ceil(degree))
}

pub fn measure(
    mesh: &mut Mesh,
    security: Security,
    protocol: Protocol,
    sampler: Sampler,
    start: Instant,
    count: usize,
) -> Result<Measurement, Abort> {
    let (degree, polynomials) = polynomials_of(count);
    let demand = sampler.demand(mesh.parties(), degree, polynomials);
    let party = &mut Party { mesh, key: &mut MacKey::<P128>::generate(security) };
    let stock = &mut Stock::new(P128::fresh_supply(protocol, party)?, demand);
    let (setup, watch) = (Stopwatch(start, 0).stop(party.mesh)?, Stopwatch::start(party.mesh)?);
    (0..polynomials).try_for_each(|_| sampler.draw(party, stock, degree).map(drop))?;
    let (count, steady) = (polynomials * degree, watch.stop(party.mesh)?);
    Ok(Measurement { count, setup, steady, ..Measurement::default() })
}
