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

use super::{Numbers, dabits};
use crate::tinyot::own_gates::OwnGates;
use crate::{Bits, Plain, TinyOt};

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

pub fn make<F: ShareField + PrimeField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    tinyot: &mut TinyOt,
    bytes: &[u8],
) -> Result<Numbers<F>, Abort> {
    let values = bytes.iter().map(|&byte| F::from_u64(byte.into())).collect();
    from_inputs(party, stock, tinyot, values, bytes)
}

/// `values` go into the field and `bytes` under TinyOT. They differ only for a cheater.
pub fn from_inputs<F: ShareField + PrimeField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    tinyot: &mut TinyOt,
    values: Vec<F>,
    bytes: &[u8],
) -> Result<Numbers<F>, Abort> {
    let (parties, count) = (party.mesh.parties(), bytes.len());
    let field = input::share(party, stock, &requests(parties, count), &[values])?;
    let (spares, parities) = dabits::spares(party.security());
    let planes = (0..WIDTH).map(|bit| Plain::of(bytes, |byte| byte >> bit & 1 == 1));
    let mine = Plain::concat(&Vec::from_iter(planes.chain([parities])));
    let mut binary = tinyot.commit(party.mesh, &mine)?;
    let parities = binary.take(spares.len());
    let planes = binary.split([count; WIDTH]);
    drop(binary);

    let (mut coin, mut gates) = (party.mesh.toss_coin()?, OwnGates::new(party.mesh, tinyot)?);
    let deal = |_| Vec::from_iter((0..count).map(|_| coin.random::<u8>()));
    let deals = Vec::from_iter((0..deals(party.security())).map(deal));
    let mut sums = Vec::new();
    for groups in &deals {
        sums.push(proven_sums(party.mesh, tinyot, &mut gates, &planes, groups)?);
    }
    gates.verify(party.mesh, tinyot)?;

    // The sums' bits come over as daBits, so no sum is opened.
    let mut bits = Bits::concat(sums.iter().flatten());
    let inputs = [dabits::elements(bits.plain()), spares];
    bits.extend(&parities, 0..parities.len());
    let lifted = dabits::match_in_field(party, stock, tinyot, &inputs, bits)?.field;
    let mut coin = party.mesh.toss_coin()?;
    let weights = Vec::from_iter(deals.iter().map(|_| coin.elements::<F>(GROUPS)));
    let of_bytes = (0..count).map(|at| {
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

/// Each party works its sums out in the clear, and then commits to their carries.
fn proven_sums(
    mesh: &mut Mesh,
    tinyot: &mut TinyOt,
    gates: &mut OwnGates,
    planes: &[Bits],
    groups: &[u8],
) -> Result<Vec<Bits>, Abort> {
    let (levels, mut products) = (levels(groups), Plain::default());
    let clear = Vec::from_iter(planes.iter().map(|plane| Bits::clear(plane.plain().clone())));
    add_up(&clear, &levels, |left, right| {
        let product = left.plain() & right.plain();
        products.append(&product);
        Bits::clear(product)
    });
    let (products, mut used) = (tinyot.commit(mesh, &products)?, 0);
    let mut coin = mesh.toss_coin()?;
    Ok(add_up(planes, &levels, |left, right| {
        used += left.len();
        let product = products.slice(used - left.len()..used);
        gates.claim(&mut coin, [left, right, &product]);
        product
    }))
}

/// The left and right terms of each sum in a level. `None` stands for zero.
type Level = [Vec<Option<usize>>; 2];

/// Halves every group, until each is one number.
fn levels(groups: &[u8]) -> Vec<Level> {
    let (mut members, mut levels) = (vec![Vec::new(); GROUPS], Vec::new());
    groups.iter().enumerate().for_each(|(at, &group)| members[usize::from(group)].push(at));
    while levels.is_empty() || members.iter().any(|group| group.len() > 1) {
        let mut level = Level::default();
        for group in &mut members {
            let (first, pairs) = (level[0].len(), group.len().div_ceil(2).max(1));
            for (side, terms) in level.iter_mut().enumerate() {
                terms.extend((0..pairs).map(|pair| group.get(2 * pair + side).copied()));
            }
            *group = (first..first + pairs).collect();
        }
        levels.push(level);
    }
    levels
}

fn add_up(
    planes: &[Bits],
    levels: &[Level],
    mut and: impl FnMut(&Bits, &Bits) -> Bits,
) -> Vec<Bits> {
    let mut halve = |planes: &[Bits], level: &Level| {
        let (mut sums, mut carry) = (Vec::new(), planes[0].zeros(level[0].len()));
        for plane in planes {
            let [mut a, mut b] = level.each_ref().map(|terms| plane.gather_or_zero(terms));
            a ^= &carry;
            sums.push(&a ^ &b);
            b ^= &carry;
            carry ^= &and(&a, &b);
        }
        sums.push(carry);
        sums
    };
    let first = halve(planes, &levels[0]);
    levels[1..].iter().fold(first, |planes, level| halve(&planes, level))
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
