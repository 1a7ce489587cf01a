//! Distributed sampling (Rotaru et al., ePrint 2019/1300, section 5).

use algebra::PrimeField;
use bgv::sample::ERROR_BOUND;
use bgv::{Evaluations, Integers, Poly, Ring};
use net::{Abort, Mesh};
use spdz::cost::{Round, Tally};
use spdz::opening::Openings;
use spdz::{Party, Share, ShareField, Stock};
use symmetric::Prg;

use super::arithmetic::{multiply, sum_inputs, tally_inputs};

const ERROR_MAXIMUM: Option<u64> = Some(2 * ERROR_BOUND as u64);

/// Figure 12, for a polynomial that is opened anyway: it comes straight from a coin.
pub fn uniform(mesh: &mut Mesh, ring: &Ring) -> Result<Poly<Evaluations>, Abort> {
    Ok(bgv::sample::uniform(&mut mesh.toss_coin()?, ring))
}

/// In place of Figure 11: the sum of one centred binomial sample from each party, proven to be in
/// range. One honest part is a whole ring-LWE error. Gives the shares, and this party's part.
pub fn binomial<K: PrimeField + ShareField>(
    party: &mut Party<K>,
    stock: &mut Stock<K>,
    count: usize,
) -> Result<(Vec<Share<K>>, Integers), Abort> {
    let mine = bgv::sample::error(&mut Prg::from_entropy(), count);
    let bound = K::from_u64(ERROR_BOUND.into());
    let raised = mine.reduce::<K>().into_iter().map(|error| error + bound).collect();
    let offset = party.one() * (bound * K::from_u64(party.mesh.parties() as u64));
    let sums = sum_inputs(party, stock, raised, ERROR_MAXIMUM)?;
    Ok((sums.into_iter().map(|sum| sum - offset).collect(), mine))
}

pub fn tally_binomial<K: PrimeField>(tally: &mut Tally, count: usize) {
    tally_inputs::<K>(tally, count, ERROR_MAXIMUM);
}

/// Exactly uniform in {−1, 0, 1}: differences of two random bits, unless both are 1.
pub fn ternary<K: ShareField>(
    party: &mut Party<K>,
    stock: &mut Stock<K>,
    count: usize,
) -> Result<Vec<Share<K>>, Abort> {
    let mut kept = Vec::new();
    while kept.len() < count {
        let draws = ternary_draws(count - kept.len());
        let bits = stock.bits(party, 2 * draws)?;
        let (plus, minus) = bits.split_at(draws);
        let both = multiply(party, stock, plus, minus)?;
        let both = party.reveal(&mut Openings::default(), both)?;
        kept.extend((0..draws).filter(|&i| both[i] == K::ZERO).map(|i| plus[i] - minus[i]));
    }
    kept.truncate(count);
    Ok(kept)
}

/// Enough for one pass, by six standard deviations.
fn ternary_draws(count: usize) -> usize {
    (4 * count).div_ceil(3) + 4 * count.isqrt()
}

pub fn tally_ternary(tally: &mut Tally, count: usize) {
    let draws = ternary_draws(count);
    tally.demand.bits += 2 * draws;
    tally.open(Round::products(draws));
    tally.open(Round::revealing(draws));
}
