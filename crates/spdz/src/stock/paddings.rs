//! The upper parts of statistical masks.

use algebra::PrimeField;
use net::Abort;
use symmetric::Prg;

use super::Stock;
use crate::input::{self, Request};
use crate::{Party, Share, ShareField};

impl<F: ShareField + PrimeField> Stock<F> {
    /// Sums of one random number of `width` bits from each
    /// party. Those are range-checked inputs, which cost far less than shared bits.
    pub fn paddings(
        &mut self,
        party: &mut Party<F>,
        width: usize,
        count: usize,
    ) -> Result<Vec<Share<F>>, Abort> {
        self.reserve_paddings(party, width, count)?;
        Ok(self.paddings.entry(width).or_default().take(count))
    }

    pub fn reserve_paddings(
        &mut self,
        party: &mut Party<F>,
        width: usize,
        count: usize,
    ) -> Result<(), Abort> {
        while let missing @ 1.. =
            count.saturating_sub(self.paddings.entry(width).or_default().len())
        {
            let wanted = self.wanted.paddings.entry(width).or_default();
            *wanted = missing.max(*wanted);
            self.make(party, Self::make_paddings)?;
        }
        Ok(())
    }

    fn make_paddings(&mut self, party: &mut Party<F>) -> Result<(), Abort> {
        let ((widths, requests), parties) = (self.wanted.next_paddings(), party.mesh.parties());
        let mut prg = Prg::from_entropy();
        let draw = |(width, requests): (&usize, &[Request<F>])| {
            let random = |_| prg.random::<F>().shift_right(F::BITS - width);
            (0..requests[0].count).map(random).collect()
        };
        let mine: Vec<Vec<F>> = widths.iter().zip(requests.chunks(parties)).map(draw).collect();
        let inputs = input::share(party, self, &requests, &mine)?;
        for (width, parts) in widths.into_iter().zip(inputs.chunks(parties)) {
            let sums =
                (0..parts[0].len()).map(|i| parts.iter().map(|part| part[i]).sum::<Share<F>>());
            self.paddings.entry(width).or_default().add(sums.collect());
        }
        Ok(())
    }
}
