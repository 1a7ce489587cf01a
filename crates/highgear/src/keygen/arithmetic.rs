//! The few operations on authenticated shares that key generation needs.

use algebra::PrimeField;
use bgv::Slots;
use net::Abort;
use spdz::cost::Tally;
use spdz::input::{self, Request};
use spdz::opening::{Exposure, Openings, Unchecked};
use spdz::{Party, Share, ShareField, Stock};

/// Beaver's method, checked at once: the products go on to be opened under statistical masks.
pub fn multiply<K: ShareField>(
    party: &mut Party<K>,
    stock: &mut Stock<K>,
    left: &[Share<K>],
    right: &[Share<K>],
) -> Result<Vec<Share<K>>, Abort> {
    let (triples, mut log) = (stock.triples(party, left.len())?, Openings::default());
    let masked = triples.iter().zip(left.iter().zip(right));
    log.queue(Exposure::Uniform, masked.flat_map(|(t, (&x, &y))| [x - t.a, y - t.b]));
    let opened = party.open(&mut log)?;
    party.check(&mut log)?;
    let products = triples.iter().zip(left).enumerate().map(|(i, (t, &x))| {
        t.c + Unchecked::weigh([(opened.get(2 * i), t.b), (opened.get(2 * i + 1), x)])
    });
    Ok(products.collect())
}

/// The square modulo Xᴺ + 1, at N products. For small coefficients it is exact over the integers.
pub fn square_polynomial<K: PrimeField + ShareField>(
    party: &mut Party<K>,
    stock: &mut Stock<K>,
    coefficients: &[Share<K>],
) -> Result<Vec<Share<K>>, Abort> {
    let slots = Slots::new(coefficients.len());
    let transform = |shares: &[Share<K>], direction: fn(&Slots<K>, &mut [K])| -> Vec<Share<K>> {
        let (mut values, mut macs): (Vec<K>, Vec<K>) =
            shares.iter().map(|share| (share.value, share.mac)).unzip();
        direction(&slots, &mut values);
        direction(&slots, &mut macs);
        values.into_iter().zip(macs).map(|(value, mac)| Share { value, mac }).collect()
    };
    let values = transform(coefficients, Slots::decode);
    Ok(transform(&multiply(party, stock, &values, &values)?, Slots::encode))
}

pub fn requests<K: PrimeField>(
    parties: usize,
    count: usize,
    maximum: Option<u64>,
) -> Vec<Request<K>> {
    (0..parties).map(|owner| Request { owner, count, maximum: maximum.map(K::from_u64) }).collect()
}

/// Every party inputs as many values, proven to lie from 0 to `maximum`. Gives the sums.
pub fn sum_inputs<K: PrimeField + ShareField>(
    party: &mut Party<K>,
    stock: &mut Stock<K>,
    mine: Vec<K>,
    maximum: Option<u64>,
) -> Result<Vec<Share<K>>, Abort> {
    let count = mine.len();
    let parts =
        input::share(party, stock, &requests(party.mesh.parties(), count, maximum), &[mine])?;
    Ok((0..count).map(|i| parts.iter().map(|part| part[i]).sum()).collect())
}

pub fn tally_inputs<K: PrimeField>(tally: &mut Tally, count: usize, maximum: Option<u64>) {
    tally.input::<K>(&requests(tally.bytes.len(), count, maximum));
}
