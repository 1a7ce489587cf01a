//! Material for the PRFs, mostly made of triples and bits (Rotaru's thesis, sections 6.5.3 and 6.6.2).

use net::Abort;

use super::Stock;
use crate::cost::{Round, Tally};
use crate::opening::Openings;
use crate::preprocessing::{Products, Square, squares_of};
use crate::{Cube, Party, Share, ShareField};

const BATCH: usize = 1 << 15;
/// In the 256-bit field, the only one in which blinds are used.
const NON_SQUARE: u64 = 3;

/// Sharings of a uniform value, and of the bit that says whether it is a square.
pub struct Blind<F> {
    pub value: Share<F>,
    pub is_square: Share<F>,
}

impl<F: ShareField> Stock<F> {
    pub fn cubes(&mut self, party: &mut Party<F>, count: usize) -> Result<Vec<Cube<F>>, Abort> {
        // The shelf is emptied first, so that the last batch's memory serves the next.
        let mut cubes = Vec::with_capacity(count);
        while let missing @ 1.. = count - cubes.len() {
            if self.cubes.len() == 0 {
                self.make(party, |stock, party| stock.make_cubes(party, missing))?;
            }
            self.cubes.move_to(&mut cubes, count);
        }
        Ok(cubes)
    }

    fn make_cubes(&mut self, party: &mut Party<F>, missing: usize) -> Result<(), Abort> {
        if self.has_direct_cubes {
            let batch = self.source.cubes(party, missing.max(self.wanted.direct_cubes))?;
            self.wanted.direct_cubes = self.wanted.direct_cubes.saturating_sub(batch.len());
            self.cubes.add(batch);
        } else {
            let batch = next_batch(&mut self.wanted.cubes, missing);
            let made = self.scaled_squares(party, batch, |_, pair| pair.root)?;
            let cubes = made.map(|(pair, cube)| Cube::new(pair.root, pair.square, cube));
            self.cubes.add(cubes.collect());
        }
        Ok(())
    }

    /// Figure 6.6, steps 1 and 2.
    pub(crate) fn blinds(
        &mut self,
        party: &mut Party<F>,
        count: usize,
    ) -> Result<Vec<Blind<F>>, Abort> {
        while self.blinds.len() < count {
            self.make(party, |stock, party| {
                let batch = next_batch(&mut stock.wanted.blinds, count - stock.blinds.len());
                let (bits, one) = (stock.bits(party, batch)?, party.one());
                let factor =
                    |i: usize, _: &Square<F>| bits[i] + (one - bits[i]) * F::from_u64(NON_SQUARE);
                let made = stock.scaled_squares(party, batch, factor)?.zip(&bits);
                let blinds = made.map(|((_, value), &is_square)| Blind { value, is_square });
                stock.blinds.add(blinds.collect());
                Ok(())
            })?;
        }
        Ok(self.blinds.take(count))
    }

    /// Fresh squares, each with its product by a factor. All has been checked.
    fn scaled_squares<G: Fn(usize, &Square<F>) -> Share<F>>(
        &mut self,
        party: &mut Party<F>,
        count: usize,
        factor: G,
    ) -> Result<impl Iterator<Item = (Square<F>, Share<F>)> + use<F, G>, Abort> {
        let (first, second) = (self.triples(party, count)?, self.triples(party, count)?);
        let mut log = Openings::default();
        let pairs = squares_of(party, &mut log, first)?;
        let products =
            Products::begin(&mut log, second, |i| (pairs[i].square, factor(i, &pairs[i])));
        let products = products.finish(&party.open(&mut log)?);
        party.check(&mut log)?;
        Ok(pairs.into_iter().zip(products))
    }
}

fn next_batch(wanted: &mut usize, missing: usize) -> usize {
    let batch = BATCH.min(missing.max(*wanted));
    *wanted = wanted.saturating_sub(batch);
    batch
}

/// Counts the making of all that the tally's demand names.
pub fn tally(tally: &mut Tally) {
    tally.demand.bits += tally.demand.blinds;
    for mut wanted in [tally.demand.cubes, tally.demand.blinds] {
        while let count @ 1.. = next_batch(&mut wanted, 0) {
            tally.demand.triples += count;
            tally.open(Round { others: count, ..Round::default() });
            tally.open(Round::products(count));
            tally.check();
        }
    }
}
