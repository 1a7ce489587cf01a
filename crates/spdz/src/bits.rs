//! Sharings of random bits.

use std::panic::resume_unwind;
use std::thread;

use algebra::{CurveOrder, Field, Fp, Gf128, InverseRoots, PrimeField};
use net::{Abort, Check};
use symmetric::Prg;

use crate::input::share_under;
use crate::opening::Openings;
use crate::{Party, Preprocessing, Share, Square};

pub const IS_SQUARE: Check = Check("a square for a random bit had no root");
pub const ARE_BITS: Check = Check("a party's share of a random bit was no bit");

/// Taken at once. Fewer are not worth a thread.
const ROOTS: usize = 1 << 10;

/// A field that can carry the online phase.
pub trait ShareField: Field {
    /// One batch of checked bits, on the terms of [`Preprocessing`].
    fn random_bits(
        party: &mut Party<Self>,
        source: &mut dyn Preprocessing<Self>,
        wanted: usize,
    ) -> Result<Vec<Share<Self>>, Abort>;
}

impl<const N: usize, const C: u64> ShareField for Fp<N, C> {
    fn random_bits(
        party: &mut Party<Self>,
        source: &mut dyn Preprocessing<Self>,
        wanted: usize,
    ) -> Result<Vec<Share<Self>>, Abort> {
        bits_from_squares(party, source, wanted)
    }
}

impl ShareField for CurveOrder {
    fn random_bits(
        party: &mut Party<Self>,
        source: &mut dyn Preprocessing<Self>,
        wanted: usize,
    ) -> Result<Vec<Share<Self>>, Abort> {
        bits_from_squares(party, source, wanted)
    }
}

/// a/√(a²) is ±1 at random (Rotaru et al., ePrint 2019/1300, Figure 5).
fn bits_from_squares<F: PrimeField>(
    party: &mut Party<F>,
    source: &mut dyn Preprocessing<F>,
    wanted: usize,
) -> Result<Vec<Share<F>>, Abort> {
    let pairs = source.squares(party, wanted)?;
    let squares = party.reveal(&mut Openings::default(), pairs.iter().map(|pair| pair.square))?;
    let half = F::from_u64(2).inverse();
    let one_half = party.one() * half;
    let roots = InverseRoots::default();
    let of_part = |(pairs, squares): (&[Square<F>], &[F])| {
        let mut bits = Vec::with_capacity(pairs.len());
        for (pairs, squares) in pairs.chunks(ROOTS).zip(squares.chunks(ROOTS)) {
            for ((pair, &square), inverse_root) in pairs.iter().zip(squares).zip(roots.of(squares))
            {
                IS_SQUARE.require(inverse_root.is_some() || square == F::ZERO)?;
                bits.extend(inverse_root.map(|inverse| pair.root * (inverse * half) + one_half));
            }
        }
        Ok::<_, Abort>(bits)
    };
    let each = pairs.len().div_ceil(party.mesh.thread_count()).max(ROOTS);
    thread::scope(|scope| {
        let mut parts = pairs.chunks(each).zip(squares.chunks(each));
        let first = parts.next().unwrap_or_default();
        let others = Vec::from_iter(parts.map(|part| scope.spawn(move || of_part(part))));
        let mut bits = of_part(first)?;
        for other in others {
            bits.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic))?);
        }
        Ok(bits)
    })
}

impl ShareField for Gf128 {
    /// Every party inputs bits, and they are added. Sums of random subsets, each hidden by a spare
    /// bit, must be bits; one with a value that is no bit fails half of the time.
    fn random_bits(
        party: &mut Party<Self>,
        source: &mut dyn Preprocessing<Self>,
        wanted: usize,
    ) -> Result<Vec<Share<Self>>, Abort> {
        let spares = party.security().bits();
        let masks = source.masks(party, &vec![wanted + spares; party.mesh.parties()])?;
        let mut prg = Prg::from_entropy();
        let mine: Vec<Self> =
            masks.mine.iter().map(|_| Self((prg.random::<u8>() & 1).into())).collect();
        let inputs = share_under(party, masks, &mine)?;
        let mut bits: Vec<Share<Self>> =
            (0..mine.len()).map(|i| inputs.iter().map(|part| part[i]).sum()).collect();

        let mut sums = bits
            .split_off(bits.len().checked_sub(spares).expect("a batch holds more than the spares"));
        let mut coin = party.mesh.toss_coin()?;
        for &bit in &bits {
            let subsets: u128 = coin.random();
            sums.iter_mut()
                .enumerate()
                .filter(|(i, _)| subsets >> i & 1 == 1)
                .for_each(|(_, sum)| *sum += bit);
        }
        let sums = party.reveal(&mut Openings::default(), sums)?;
        ARE_BITS.require(sums.iter().all(|sum| sum.0 <= 1))?;
        Ok(bits)
    }
}
