//! Samplers of sparse polynomials (Rotaru et al., ePrint 2019/1300, section 5.1). No key uses them.

use algebra::PrimeField;
use net::Abort;
use spdz::cost::{Round, Tally};
use spdz::{Party, Share, ShareField, Stock};

use super::arithmetic::multiply;
use super::shuffle::{self, shuffle};

fn signs<K: ShareField>(
    party: &mut Party<K>,
    stock: &mut Stock<K>,
    count: usize,
) -> Result<Vec<Share<K>>, Abort> {
    let one = party.one();
    Ok(stock.bits(party, count)?.into_iter().map(|bit| bit + bit - one).collect())
}

/// Figure 9: random signs, each kept with chance `weight`/`count`. Both are powers of two.
pub fn expected_weight<K: ShareField>(
    party: &mut Party<K>,
    stock: &mut Stock<K>,
    count: usize,
    weight: usize,
) -> Result<Vec<Share<K>>, Abort> {
    let mut kept = signs(party, stock, count)?;
    for _ in 0..(count / weight).ilog2() {
        let bits = stock.bits(party, count)?;
        kept = multiply(party, stock, &kept, &bits)?;
    }
    Ok(kept)
}

pub fn tally_expected_weight(tally: &mut Tally, count: usize, weight: usize) {
    let halvings = (count / weight).ilog2() as usize;
    tally.demand.bits += (1 + halvings) * count;
    (0..halvings).for_each(|_| tally.open(Round::products(count)));
}

/// Exactly `weight` random signs, at places that are uniform and secret. `count` is a power of two.
pub fn fixed_weight<K: PrimeField + ShareField>(
    party: &mut Party<K>,
    stock: &mut Stock<K>,
    count: usize,
    weight: usize,
) -> Result<Vec<Share<K>>, Abort> {
    let mut signs = signs(party, stock, weight)?;
    signs.resize(count, Share::ZERO);
    shuffle(party, stock, &mut signs)?;
    Ok(signs)
}

pub fn tally_fixed_weight<K: PrimeField>(tally: &mut Tally, count: usize, weight: usize) {
    tally.demand.bits += weight;
    shuffle::tally::<K>(tally, count);
}
