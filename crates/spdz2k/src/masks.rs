//! "Masks in both domains": numbers that are shared both in the field and in the ring.

use std::ops::Add;

use algebra::PrimeField;
use net::{Abort, Check};
use spdz::input::Request;
use spdz::{Online, Share, ShareField};
use symmetric::Prg;

use crate::{BITS, Ring, RingShare};

pub const SAME_NUMBERS: Check = Check("its numbers differ between the field and the ring");

/// Each misses a difference with a chance of a half at most.
pub const TESTS: usize = 41;

/// The sum of one uniform number of 64 bits from each party.
pub type Mask<F> = (Share<F>, RingShare);

/// What the parties input in the field for `count` masks: numbers and spares, and then carries.
pub fn requests<F: PrimeField>(parties: usize, count: usize) -> [Vec<Request<F>>; 2] {
    [(count + TESTS, u64::MAX), (TESTS, count as u64)].map(|(count, maximum)| {
        let maximum = Some(F::from_u64(maximum));
        (0..parties).map(|owner| Request { owner, count, maximum }).collect()
    })
}

pub fn make<F: ShareField + PrimeField>(
    online: &Online<F>,
    ring: &mut Ring,
    count: usize,
) -> Result<Vec<Mask<F>>, Abort> {
    let mut prg = Prg::from_entropy();
    let mine = Vec::from_iter((0..count + TESTS).map(|_| u128::from(prg.random::<u64>())));
    matched(online, ring, &mine, &mine)
}

/// Both lists end with the spares. Only a cheater's differ.
pub fn matched<F: ShareField + PrimeField>(
    online: &Online<F>,
    ring: &mut Ring,
    for_field: &[u128],
    for_ring: &[u128],
) -> Result<Vec<Mask<F>>, Abort> {
    let (count, parties) = (for_field.len() - TESTS, online.lend(|party, _| party.mesh.parties()));
    let [numbers, carries] = requests(parties, count);
    let element = |number: u128| F::from_u64(number as u64);
    let in_field = online.input(&numbers, &[for_field.iter().copied().map(element).collect()])?;
    let in_ring = online.lend(|party, _| ring.input(party.mesh, for_ring))?;

    let mut coin = online.lend(|party, _| party.mesh.toss_coin())?; // 1
    let subsets = Vec::from_iter((0..count).map(|_| coin.random()));
    let mine = subset_sums(for_field, &subsets).map(|sum| element(sum >> BITS));
    let carries = online.input(&carries, &[mine.into()])?.concat(); // 2
    let (sums, radix) =
        (in_field.iter().flat_map(|all| subset_sums(all, &subsets)), F::power_of_two(BITS));
    let remainders = Vec::from_iter(sums.zip(carries).map(|(sum, carry)| sum - carry * radix));
    let remainders = online.run_alone(async { Ok(online.reveal(&remainders).await) })?; // 3
    let sums = Vec::from_iter(in_ring.iter().flat_map(|all| subset_sums(all, &subsets)));
    online.lend(|party, _| {
        let mut pairs = ring.open(party.mesh, &sums)?.into_iter().zip(remainders).enumerate();
        pairs.try_for_each(|(i, (sum, remainder))| {
            party.mesh.require_of(i / TESTS, SAME_NUMBERS, F::from_u64(sum) == remainder)
        })
    })?;
    let mask = |i: usize| {
        (in_field.iter().map(|all| all[i]).sum(), in_ring.iter().map(|all| all[i]).sum())
    };
    Ok((0..count).map(mask).collect())
}

/// For each test, its spare and the terms whose subset has that bit.
fn subset_sums<T: Copy + Add<Output = T>>(terms: &[T], subsets: &[u64]) -> [T; TESTS] {
    std::array::from_fn(|test| {
        let members = terms.iter().zip(subsets).filter(|(_, subset)| *subset >> test & 1 == 1);
        members.fold(terms[subsets.len() + test], |sum, (&term, _)| sum + term)
    })
}
