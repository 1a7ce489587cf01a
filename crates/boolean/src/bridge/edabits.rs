//! Private edaBits of one byte (after Escudero et al., ePrint 2020/338): a party inputs the byte in
//! the field, and its bits under TinyOT.
//!
//! In the place of the paper's cut-and-choose, a coin deals the bytes into groups, which are added up
//! in both domains. An error is missed only if it lands in the one group where it cancels the others.

use algebra::PrimeField;
use net::{Abort, Check, Mesh};
use spdz::cost::{Round, Tally};
use spdz::input::{self, Request};
use spdz::opening::Openings;
use spdz::{Party, Security, Share, ShareField, Stock};

use super::deals::Dealt;
use super::{Numbers, dabits};
use crate::tinyot::helpers::Pending;
use crate::{Bits, TinyOt};

pub const SAME_SUMS: Check = Check("its bytes differ between the field and the Boolean shares");

pub const WIDTH: usize = 8;
/// One for each value of a coin's byte.
pub const GROUPS: usize = 256;
/// With fewer in a batch, daBits are cheaper.
pub const FEWEST: usize = 1 << 13;
/// In a batch, times the peers. It bounds memory.
const MOST: usize = 1 << 16;

/// Of the equal batches that make so many. `None` if they would not pay.
pub fn batch(parties: usize, wanted: usize) -> Option<usize> {
    let batches = wanted.div_ceil((MOST / (parties - 1)).max(1));
    Some(wanted.div_ceil(batches.max(1))).filter(|&count| count >= FEWEST)
}

/// Each deal misses an error with chance 1/256. Half of the level's chance is left to the daBits.
pub fn deals(security: Security) -> usize {
    (security.bits() + 1).div_ceil(8)
}

/// As [`dabits::deviation`], for the bits of the groups' sums. In one deal the groups are
/// independent, and each adds between 0 and its sum's width.
pub fn deviation(security: Security, parties: usize, count: usize, parts: usize) -> f64 {
    let batches = (count / FEWEST).min(parts + count / (MOST / (parties - 1)).max(1));
    let width = WIDTH + (2 * MOST / GROUPS).ilog2() as usize;
    (batches * deals(security) * GROUPS.isqrt() * width / 2) as f64
}

/// About the most bytes that such a batch holds, with its carries and the sums under way.
pub fn memory(parties: usize, count: usize) -> usize {
    count * 32 * (parties + 3 * WIDTH * (parties - 1))
}

/// A batch that is fixed in the field. A helper may be doing its part under TinyOT.
pub struct Begun<F> {
    field: Vec<Vec<Share<F>>>,
    spares: Vec<F>,
    dealt: Pending<Dealt>,
}

/// `values` go into the field and `bytes` under TinyOT. They differ only for a cheater.
pub fn begin<F: ShareField + PrimeField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    tinyot: &mut TinyOt,
    values: Vec<F>,
    bytes: Vec<u8>,
) -> Result<Begun<F>, Abort> {
    let requests = requests(party.mesh.parties(), bytes.len());
    let field = input::share(party, stock, &requests, &[values])?;
    let (spares, parities) = dabits::spares(party.security());
    // Only now, so that no deal is known before every party's inputs have arrived.
    let dealt = tinyot.delegate(party.mesh, move |tinyot: &mut TinyOt, mesh: &mut Mesh| {
        Dealt::new(mesh, tinyot, &bytes, parities)
    })?;
    Ok(Begun { field, spares, dealt })
}

pub fn finish<F: ShareField + PrimeField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    tinyot: &mut TinyOt,
    Begun { field, spares, dealt }: Begun<F>,
) -> Result<Numbers<F>, Abort> {
    let Dealt { planes, parities, deals, sums } = tinyot.collect(party.mesh, dealt)?;

    // The sums' bits come over as daBits, so no sum is opened.
    let mut bits = Bits::concat(sums.iter().flatten());
    let inputs = [dabits::elements(bits.plain()), spares];
    bits.extend(&parities, 0..parities.len());
    let lifted = dabits::match_in_field(party, stock, tinyot, &inputs, bits)?.field;
    let mut coin = party.mesh.toss_coin()?;
    let weights = Vec::from_iter(deals.iter().map(|_| coin.elements::<F>(GROUPS)));
    let of_bytes = (0..planes[0].len()).map(|at| {
        let of_groups = weights.iter().zip(&deals).map(|(of, groups)| of[usize::from(groups[at])]);
        of_groups.fold(F::ZERO, F::add)
    });
    let of_bits = weights.iter().zip(&sums).flat_map(|(weights, planes)| {
        let powers = (0..planes.len()).map(F::power_of_two);
        powers.flat_map(|power| weights.iter().map(move |&weight| -weight * power))
    });
    let weights = Vec::from_iter(of_bytes.chain(of_bits));
    let error = |(bytes, bits): (&Vec<Share<F>>, &Vec<Share<F>>)| {
        Share::weighted_sum(weights.iter().copied().zip(bytes.iter().chain(bits).copied()))
    };
    let errors = party.reveal(&mut Openings::default(), field.iter().zip(&lifted).map(error))?;
    for (owner, error) in errors.into_iter().enumerate() {
        party.mesh.require_of(owner, SAME_SUMS, error == F::ZERO)?;
    }
    Ok(Numbers { planes, field })
}

fn requests<F>(parties: usize, count: usize) -> Vec<Request<F>> {
    (0..parties).map(|owner| Request { owner, count, maximum: None }).collect()
}

/// Counts what one batch takes in the field. Gives about how many bits each party commits to, in
/// each of its turns.
pub fn tally<F: PrimeField>(tally: &mut Tally, security: Security, count: usize) -> Vec<usize> {
    let (parties, mean) = (tally.bytes.len(), count.div_ceil(GROUPS));
    let levels = (mean + 3 * mean.isqrt()).next_power_of_two().ilog2() as usize;
    tally.input(&requests::<F>(parties, count));
    dabits::tally::<F>(tally, security, deals(security) * GROUPS * (WIDTH + levels));
    tally.open(Round::revealing(parties));
    let carries = (0..levels).map(|level| (WIDTH + level) * ((count >> (level + 1)) + GROUPS / 2));
    [vec![WIDTH * count, 128 * parties], vec![carries.sum(); deals(security)]].concat()
}
