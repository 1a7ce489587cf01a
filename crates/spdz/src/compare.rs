//! Truncation, comparison and equality in a prime field.
//!
//! Each opens its operand under a statistical mask whose low bits are shared one by one, and
//! compares those with the opened bits in a tree (after Catrina and de Hoogh, SCN 2010). The tree's
//! leaves are digits of two bits: one product, made beside the opening, gives every function of one.

use std::rc::Rc;

use algebra::PrimeField;
use net::Abort;

use crate::cost::{Round, Script};
use crate::opening::{Exposure, Opened};
use crate::{Online, Security, Share, ShareField};

/// The largest `bits` of a [`Masking`] whose masked value stays below the prime.
pub fn widest(field_bits: usize, security: Security, parties: usize) -> usize {
    let sum_of_paddings = parties.next_power_of_two().ilog2() as usize;
    field_bits.saturating_sub(security.bits() + 3 + sum_of_paddings)
}

/// How many top bits of each term show how often a sum of masks has wrapped round the prime.
pub fn wrap_bits(parties: usize) -> usize {
    (parties + 1).ilog2() as usize + 1
}

/// As [`widest`], under a uniform mask that wraps (after Rabbit, ePrint 2021/119).
pub fn widest_wrapping(field_bits: usize, parties: usize) -> usize {
    field_bits - wrap_bits(parties) - 1
}

/// How an operand in [−2^bits, 2^bits) is hidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Masking {
    bits: usize,
    /// The mask's lowest bits, which are shared one by one. Only [`digits`](crate::digits) allows
    /// one more than `bits`, for the sign.
    low: usize,
    /// The width of each party's random number above them. `None` for a mask that wraps.
    padding: Option<usize>,
}

impl Masking {
    /// `None` if the field has no room. The leaks of a job's `openings` add up, so spare room goes
    /// into a wider mask, until together they leak no more than the level allows one.
    pub fn new<F: PrimeField>(
        bits: usize,
        low: usize,
        security: Security,
        parties: usize,
        openings: usize,
    ) -> Option<Self> {
        let spare = widest(F::BITS, security, parties).checked_sub(bits)?;
        let extra = spare.min(openings.next_power_of_two().ilog2() as usize);
        (1..=bits + 1).contains(&low).then(|| Self {
            bits,
            low,
            padding: Some(bits + 1 - low + security.bits() + extra),
        })
    }

    /// For [`Online::open_wrapping`] alone. `None` if the field has no room.
    pub fn wrapping<F: PrimeField>(bits: usize, low: usize, parties: usize) -> Option<Self> {
        let fits = bits <= widest_wrapping(F::BITS, parties) && (1..=bits + 1).contains(&low);
        fits.then_some(Self { bits, low, padding: None })
    }

    pub fn wraps(self) -> bool {
        self.padding.is_none()
    }

    /// The bits of an opened value, and of each party's mask, that a circuit needs to remove those.
    pub fn positions<F: PrimeField>(self, parties: usize) -> impl Iterator<Item = usize> + Clone {
        let top = if self.wraps() { wrap_bits(parties) } else { 0 };
        (0..self.low).chain(F::BITS - top..F::BITS)
    }

    pub fn bits(self) -> usize {
        self.bits
    }

    pub fn low(self) -> usize {
        self.low
    }

    pub(crate) fn padding(self) -> usize {
        self.padding.expect("only a circuit removes a mask that wraps")
    }

    /// The statistical distance between one masked value and one of another operand, at most.
    pub fn leak(self) -> f64 {
        self.padding.map_or(0.0, |width| 0.5_f64.powi((width + self.low - self.bits - 1) as i32))
    }

    /// What [`Online::shift_right`] costs for each element.
    pub fn shift_script(self) -> Script {
        self.script(|pairs| 2 * pairs - 1)
    }

    /// What [`Online::is_zero`] costs for each element.
    pub fn zero_script(self) -> Script {
        self.script(|pairs| pairs)
    }

    fn script(self, products_for: impl Fn(usize) -> usize) -> Script {
        let mut rounds =
            vec![Round { exposure: Exposure::Statistical, products: self.low / 2, others: 1 }];
        let mut digits = self.low.div_ceil(2);
        while digits > 1 {
            rounds.push(Round::products(products_for(digits / 2)));
            digits = digits.div_ceil(2);
        }
        Script { rounds, bits: self.low, padding: self.padding, ..Script::default() }
    }
}

/// An array opened as c = x + 2^bits + r + 2^low·padding.
struct Masked<F> {
    count: usize,
    low: usize,
    opened: Rc<Opened<F>>,
    first: usize,
    /// The bits of r, a row of `count` for each position; and the products of rows 2i and 2i + 1.
    r: Vec<Share<F>>,
    r_pairs: Vec<Share<F>>,
    paddings: Vec<Share<F>>,
}

impl<F: PrimeField> Masked<F> {
    /// One row for each digit, lowest first. `table` takes r's bits 0 and 1 there and their
    /// product, and gives the result for each value of c's digit.
    fn by_digit(&self, table: impl Fn([Share<F>; 3]) -> [Share<F>; 4]) -> Vec<Vec<Share<F>>> {
        let cell = |rows: &[Share<F>], row: usize, i: usize| {
            rows.get(row * self.count + i).copied().unwrap_or(Share::ZERO)
        };
        let leaf = |digit: usize, i: usize| {
            let parts = [
                cell(&self.r, 2 * digit, i),
                cell(&self.r, 2 * digit + 1, i),
                cell(&self.r_pairs, digit, i),
            ];
            self.opened.get(self.first + i).select(
                2 * digit,
                2.min(self.low - 2 * digit),
                table(parts),
            )
        };
        (0..self.low.div_ceil(2))
            .map(|digit| (0..self.count).map(|i| leaf(digit, i)).collect())
            .collect()
    }

    fn digits_equal(&self, one: Share<F>) -> Vec<Vec<Share<F>>> {
        self.by_digit(|[r0, r1, both]| [one - r0 - r1 + both, r0 - both, r1 - both, both])
    }

    fn digits_of_r_greater(&self) -> Vec<Vec<Share<F>>> {
        self.by_digit(|[r0, r1, both]| [r0 + r1 - both, r1, both, Share::ZERO])
    }
}

impl<F: ShareField + PrimeField> Online<'_, F> {
    /// ⌊x / 2^low⌋, exactly.
    pub async fn shift_right(
        &self,
        x: &[Share<F>],
        masking: Masking,
    ) -> Result<Vec<Share<F>>, Abort> {
        let masked = self.open_masked(x, masking).await?;
        let (mut greater, mut equal) =
            (masked.digits_of_r_greater(), masked.digits_equal(self.one()));
        while greater.len() > 1 {
            // r is greater if its upper digit is, or if that is equal and the lower one is greater.
            // Nothing lies below the lowest digit, so its equality is never needed.
            let pairs = greater.len() / 2;
            let greater_below = (0..pairs).map(|i| (&equal[2 * i + 1], &greater[2 * i]));
            let both_equal = (1..pairs).map(|i| (&equal[2 * i + 1], &equal[2 * i]));
            let mut rows = self.multiply_rows(greater_below.chain(both_equal).collect()).await?;
            let both_equal = rows.split_off(pairs);
            for (row, upper) in rows.iter_mut().zip(greater.iter().skip(1).step_by(2)) {
                row.iter_mut().zip(upper).for_each(|(cell, &upper)| *cell += upper);
            }
            greater = rows.into_iter().chain(greater.drain(2 * pairs..)).collect();
            equal = [Vec::new()]
                .into_iter()
                .chain(both_equal)
                .chain(equal.drain(2 * pairs..))
                .collect();
        }
        // Adding r carried into c's upper part exactly if r is greater than c's lower part.
        let offset = self.one() * F::power_of_two(masking.bits - masking.low);
        let result = |i: usize| {
            let upper = masked.opened.get(masked.first + i).shift_right(masking.low);
            upper.times(self.one()) - masked.paddings[i] - greater[0][i] - offset
        };
        Ok((0..x.len()).map(result).collect())
    }

    /// 1 where 2^low divides x, else 0.
    pub async fn is_zero(&self, x: &[Share<F>], masking: Masking) -> Result<Vec<Share<F>>, Abort> {
        let mut equal = self.open_masked(x, masking).await?.digits_equal(self.one());
        while equal.len() > 1 {
            let pairs = equal.chunks_exact(2).map(|pair| (&pair[0], &pair[1]));
            let rows = self.multiply_rows(pairs.collect()).await?;
            let paired = 2 * rows.len();
            equal = rows.into_iter().chain(equal.drain(paired..)).collect();
        }
        Ok(equal.remove(0))
    }

    async fn open_masked(&self, x: &[Share<F>], masking: Masking) -> Result<Masked<F>, Abort> {
        let (count, low) = (x.len(), masking.low);
        let offset = self.one() * F::power_of_two(masking.bits);
        let (r, paddings, first, products) = self.with(|state| {
            let r = state.stock.bits(&mut state.party, low * count)?;
            let paddings = state.stock.paddings(&mut state.party, masking.padding(), count)?;
            let mask = |i: usize| {
                (0..low).rev().fold(paddings[i], |upper, bit| upper + upper + r[bit * count + i])
            };
            let first =
                state.log.queue(Exposure::Statistical, (0..count).map(|i| x[i] + offset + mask(i)));
            let pair = |at: usize| {
                let lower = at + at / count * count;
                (r[lower], r[lower + count])
            };
            let products = state.begin_products(low / 2 * count, pair)?;
            Ok::<_, Abort>((r, paddings, first, products))
        })?;
        let opened = self.next_round().await;
        Ok(Masked { count, low, r_pairs: products.finish(&opened), opened, first, r, paddings })
    }

    #[expect(clippy::type_complexity)]
    async fn multiply_rows(
        &self,
        pairs: Vec<(&Vec<Share<F>>, &Vec<Share<F>>)>,
    ) -> Result<Vec<Vec<Share<F>>>, Abort> {
        let begin = |(x, y): (&Vec<Share<F>>, &Vec<Share<F>>)| {
            self.with(|state| state.begin_products(x.len(), |i| (x[i], y[i])))
        };
        let rows = pairs.into_iter().map(begin).collect::<Result<Vec<_>, _>>()?;
        let opened = self.next_round().await;
        Ok(rows.into_iter().map(|row| row.finish(&opened)).collect())
    }
}

#[cfg(test)]
mod tests {
    use algebra::{P64, P128};

    use super::*;

    #[test]
    fn masks_are_wide_enough_and_never_wrap() {
        let new =
            |bits, low, openings| Masking::new::<P128>(bits, low, Security::DEFAULT, 3, openings);
        let width = |masking: Masking| masking.low + masking.padding();
        assert_eq!(new(32, 32, 1).map(width), Some(33 + 40));
        assert_eq!(new(32, 5, 1000).map(width), Some(33 + 40 + 10));
        assert_eq!(new(80, 5, 1000).map(width), Some(128 - 4));
        assert_eq!(new(83, 83, 1000).map(width), Some(128 - 4));
        assert_eq!(new(84, 84, 1), None);
        assert_eq!(Masking::new::<P64>(21, 21, Security::DEFAULT, 2, 1), None);
    }
}
