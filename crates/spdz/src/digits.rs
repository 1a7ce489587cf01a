//! From a field element to its lowest bits, in two's complement.

use std::ops::Range;

use algebra::PrimeField;
use net::Abort;

use crate::compare::Masking;
use crate::cost::{Round, Script};
use crate::opening::{Exposure, Opened};
use crate::{Online, Share, ShareField};

/// An array x, opened under the sum r of some numbers of `low` bits: x = c + r + 2^low·upper.
pub struct Opening<F> {
    /// For each bit of c, that bit of every element, 64 to a word. A cheater may have altered
    /// them, so they must only go into other secrets until the next check.
    pub planes: Vec<Vec<u64>>,
    pub upper: Vec<Share<F>>,
}

fn planes<F: PrimeField>(
    opened: &Opened<F>,
    values: Range<usize>,
    positions: impl Iterator<Item = usize>,
) -> Vec<Vec<u64>> {
    let word = |position: usize, first: usize| {
        let bits = (first..values.end.min(first + 64)).map(|at| opened.get(at).bit(position));
        bits.rfold(0, |word, bit| word << 1 | u64::from(bit))
    };
    let plane = |position| values.clone().step_by(64).map(|first| word(position, first)).collect();
    positions.map(plane).collect()
}

impl Masking {
    /// What [`Online::open_under`] or [`Online::open_wrapping`] costs for each element.
    pub fn opening_script(self) -> Script {
        let exposure = if self.wraps() { Exposure::Uniform } else { Exposure::Statistical };
        let rounds = vec![Round { exposure, products: 0, others: 1 }];
        Script { rounds, padding: (!self.wraps()).then(|| self.padding()), ..Script::default() }
    }

    /// What [`Online::decompose`] costs for each element.
    pub fn decomposing_script(self) -> Script {
        let mut script = Script { bits: self.low(), ..self.opening_script() };
        script.rounds.resize(self.low(), Round::products(1));
        script
    }
}

impl<F: ShareField + PrimeField> Online<'_, F> {
    /// Each of `r` is the sum of `terms` numbers of `low` bits. At least one of those must be uniform,
    /// and unknown to any cheater.
    pub async fn open_under(
        &self,
        x: &[Share<F>],
        r: &[Share<F>],
        terms: usize,
        masking: Masking,
    ) -> Result<Opening<F>, Abort> {
        let (count, low) = (x.len(), masking.low());
        // In units of 2^low. It keeps what is opened from being negative.
        let offset = F::power_of_two(masking.bits() + 1 - low) + F::from_u64(terms as u64);
        let (offset, unit) = (self.one() * offset, F::power_of_two(low));
        let mut above =
            self.with(|state| state.stock.paddings(&mut state.party, masking.padding(), count))?;
        above.iter_mut().for_each(|padding| *padding += offset);
        let masked = (0..count).map(|i| x[i] - r[i] + above[i] * unit);
        let first = self.with(|state| state.log.queue(Exposure::Statistical, masked));

        let opened = self.next_round().await;
        for (i, above) in above.iter_mut().enumerate() {
            *above = opened.get(first + i).shift_right(low).times(self.one()) - *above;
        }
        Ok(Opening { planes: planes(&opened, first..first + count, 0..low), upper: above })
    }

    /// Opens c = x − r, where each r is exactly uniform and unknown to any cheater. That hides any x,
    /// so no check comes first. Gives the planes of those bits of c.
    pub async fn open_wrapping(
        &self,
        x: &[Share<F>],
        r: &[Share<F>],
        positions: impl Iterator<Item = usize>,
    ) -> Vec<Vec<u64>> {
        let masked = x.iter().zip(r).map(|(&x, &r)| x - r);
        let first = self.with(|state| state.log.queue(Exposure::Uniform, masked));
        planes(&*self.next_round().await, first..first + x.len(), positions)
    }

    /// The `low` lowest bits of each element in turn, in a round for each bit.
    pub async fn decompose(
        &self,
        x: &[Share<F>],
        masking: Masking,
    ) -> Result<Vec<Share<F>>, Abort> {
        let (count, low) = (x.len(), masking.low());
        let r = self.with(|state| state.stock.bits(&mut state.party, low * count))?;
        let number = |i| (0..low).rfold(Share::ZERO, |sum, bit| sum + sum + r[bit * count + i]);
        let numbers = Vec::from_iter((0..count).map(number));
        let Opening { planes, .. } = self.open_under(x, &numbers, 1, masking).await?;
        let (mut bits, mut carries) = (vec![Share::ZERO; low * count], vec![Share::ZERO; count]);
        for (position, (r, plane)) in r.chunks(count).zip(planes).enumerate() {
            let both = match position {
                0 => carries.clone(),
                _ => self.multiply(count, |i| (r[i], carries[i])).await?,
            };
            for (i, carry) in carries.iter_mut().enumerate() {
                let either = r[i] + *carry - both[i];
                (bits[i * low + position], *carry) = match plane[i / 64] >> (i % 64) & 1 {
                    0 => (either - both[i], both[i]),
                    _ => (self.one() - either + both[i], either),
                };
            }
        }
        Ok(bits)
    }
}
