//! The first batches, for a caller that has something else to wait for meanwhile.

use algebra::PrimeField;
use net::Abort;

use super::Stock;
use crate::{Party, ShareField};

impl<F: ShareField + PrimeField> Stock<F> {
    /// Makes the batches that the job's first masks, triples, bits and paddings would call for.
    pub fn make_first_batches(&mut self, party: &mut Party<F>) -> Result<(), Abort> {
        let masks = Vec::from_iter(self.wanted.masks.iter().map(|&wanted| wanted.min(1)));
        if masks.contains(&1) {
            self.make(party, |stock, party| stock.make_masks(party, &masks))?;
        }
        self.reserve_triples(party, self.wanted.triples.min(1))?;
        self.reserve_bits(party, self.wanted.bits.min(1))?;
        match self.wanted.paddings.iter().find(|(_, wanted)| **wanted > 0) {
            Some((&width, _)) => self.reserve_paddings(party, width, 1),
            None => Ok(()),
        }
    }
}
