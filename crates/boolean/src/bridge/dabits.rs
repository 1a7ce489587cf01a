//! Random bits that are shared both in a prime field and under TinyOT (Rotaru's thesis, chapter 8).
//!
//! Each party inputs its own bits on both sides, and proves them bits in the field. Sums of random
//! subsets must then have the same parity on both sides (after Aly et al., ePrint 2019/974).

use algebra::PrimeField;
use net::{Abort, Check};
use spdz::cost::{Round, Tally};
use spdz::input::{self, Request};
use spdz::opening::Openings;
use spdz::{Party, Security, Share, ShareField, Stock};
use symmetric::Prg;

use super::Numbers;
use crate::{Bits, Plain, TinyOt};

pub const SAME_PARITY: Check = Check("its bits differ between the field and the Boolean shares");

/// The most that each party inputs at once, times the parties.
const BATCH: usize = 1 << 19;

pub fn batch(parties: usize, wanted: usize) -> usize {
    wanted.min(BATCH / parties)
}

/// Each misses an error with chance 1/2. Half of the level's chance is left to the edaBits' deals.
pub fn tests(security: Security) -> usize {
    security.bits() + 1
}

/// How far, on average and at most, one test's sums over so many uniform bits are from their means,
/// in all batches together. A batch of c bits adds √c/2, and each of the `parts` has its own batches.
pub fn deviation(parties: usize, count: usize, parts: usize) -> f64 {
    let batches = parts + count / (BATCH / parties);
    (batches as f64 * count as f64).sqrt() / 2.0
}

/// One batch, of the bits that this party gives.
pub fn make<F: ShareField + PrimeField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    tinyot: &mut TinyOt,
    bits: &Plain,
) -> Result<Numbers<F>, Abort> {
    let (spares, parities) = spares(party.security());
    let binary = tinyot.commit(party.mesh, &Plain::concat([bits, &parities]))?;
    match_in_field(party, stock, tinyot, &[elements(bits), spares], binary)
}

/// Each hides one sum but for its parity, and is itself hidden by its lowest bit. Gives those too.
pub fn spares<F: PrimeField>(security: Security) -> (Vec<F>, Plain) {
    let mut prg = Prg::from_entropy();
    let spares = Vec::from_iter((0..tests(security)).map(|_| prg.random::<F>().shift_right(2)));
    let parities = Plain::of(&spares, |spare| spare.bit(0));
    (spares, parities)
}

pub fn elements<F: PrimeField>(bits: &Plain) -> Vec<F> {
    bits.iter().map(|bit| F::from_u64(bit.into())).collect()
}

/// `inputs` holds the bits and the spares for the field; `binary` holds both under TinyOT.
pub fn match_in_field<F: ShareField + PrimeField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    tinyot: &mut TinyOt,
    inputs: &[Vec<F>; 2],
    mut binary: Bits,
) -> Result<Numbers<F>, Abort> {
    let (parties, tests) = (party.mesh.parties(), tests(party.security()));
    let requests = requests(parties, inputs[0].len(), party.security());
    let mut field = input::share(party, stock, &requests, inputs)?;
    let (spares, mut parities) = (field.split_off(parties), binary.take(tests));

    let mut coin = party.mesh.toss_coin()?;
    let mut subsets = vec![0; binary.len() * tests.div_ceil(8)];
    coin.fill_bytes(&mut subsets);
    parities.plain ^=
        &subset_sums(&subsets, tests, binary.plain.iter(), false, |a, b| a ^ b).collect();
    for (sums, column) in parities.columns.iter_mut().zip(&binary.columns) {
        let terms = subset_sums(&subsets, tests, column.iter().copied(), 0, |a, b| a ^ b);
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum ^= term);
    }
    let parities = tinyot.open_shares(party.mesh, &[parities])?;
    tinyot.check(party.mesh)?;
    let sums = field.iter().zip(&spares).flat_map(|(bits, spares)| {
        let sums = subset_sums(&subsets, tests, bits.iter().copied(), Share::ZERO, |a, b| a + b);
        sums.zip(spares).map(|(sum, &spare)| sum + spare)
    });
    let sums = party.reveal(&mut Openings::default(), sums)?;
    for (owner, (sums, parities)) in sums.chunks(tests).zip(parities).enumerate() {
        // A sum near the prime could wrap for some subsets only, which would flip their parity.
        let holds = |(sum, parity): (&F, bool)| sum.bit_length() < F::BITS && sum.bit(0) == parity;
        party.mesh.require_of(owner, SAME_PARITY, sums.iter().zip(parities.iter()).all(holds))?;
    }
    Ok(Numbers { planes: vec![binary], field })
}

/// Counts what one batch takes in the field.
pub fn tally<F: PrimeField>(tally: &mut Tally, security: Security, count: usize) {
    let parties = tally.bytes.len();
    tally.input(&requests::<F>(parties, count, security));
    tally.open(Round::revealing(parties * tests(security)));
}

/// Every owner's bits, and then every owner's spares.
fn requests<F: PrimeField>(parties: usize, count: usize, security: Security) -> Vec<Request<F>> {
    let of_all =
        |(count, maximum)| (0..parties).map(move |owner| Request { owner, count, maximum });
    [(count, Some(F::ONE)), (tests(security), None)].into_iter().flat_map(of_all).collect()
}

/// For each test, the sum of the terms whose subset has that bit. Terms are first added up by each
/// byte of their subset, which takes an eighth of the additions.
fn subset_sums<T: Copy>(
    subsets: &[u8],
    tests: usize,
    terms: impl Iterator<Item = T>,
    zero: T,
    add: impl Fn(T, T) -> T,
) -> impl Iterator<Item = T> {
    let mut by_byte = vec![[zero; 256]; tests.div_ceil(8)];
    for (subset, term) in subsets.chunks_exact(by_byte.len()).zip(terms) {
        for (sums, &byte) in by_byte.iter_mut().zip(subset) {
            sums[usize::from(byte)] = add(sums[usize::from(byte)], term);
        }
    }
    (0..tests).map(move |test| {
        let members = (0..256).filter(|byte| byte >> (test % 8) & 1 == 1);
        members.map(|byte| by_byte[test / 8][byte]).fold(zero, &add)
    })
}
