//! The check that ends authentication (Rotaru's thesis, Figure 4.7, steps 6 to 8).

use algebra::Field;
use net::Abort;
use spdz::opening::{Exposure, Openings};
use spdz::{Party, Share};

/// Opens a random combination of `shares` and checks its MAC. Among them must be a uniform dummy
/// from each party that authenticated anything, which is then thrown away. They must be whole blocks,
/// or a MAC key that differs by slot could pass.
pub fn bind<'a, F: Field>(
    party: &mut Party<F>,
    shares: impl Iterator<Item = &'a [Share<F>]>,
) -> Result<(), Abort> {
    let (mut coin, mut log) = (party.mesh.toss_coin()?, Openings::default());
    let weigh = |part: &[Share<F>]| {
        Share::weighted_sum(coin.elements(part.len()).into_iter().zip(part.iter().copied()))
    };
    log.queue(Exposure::Uniform, [shares.flat_map(|all| all.chunks(1 << 10)).map(weigh).sum()]);
    party.open(&mut log)?;
    party.check(&mut log)
}
