//! Owners' hints and claims, which are all in the field.

use algebra::PrimeField;
use spdz::{Share, ShareField};

use super::Secure;
use crate::Error;
use crate::owners::Proofs;

impl<F: ShareField + PrimeField> Proofs<F, Share<F>> for Secure<'_, F> {
    fn holds(&self, owner: usize) -> bool {
        self.online.lend(|party, _| party.mesh.me() == owner)
    }

    fn hint(&self, owner: usize, count: usize, mine: &[F]) -> Result<Vec<Share<F>>, Error> {
        Ok(self.online.hint(owner, count, mine)?)
    }

    fn publish(&self, owner: usize, count: usize, mine: &[F]) -> Result<Vec<F>, Error> {
        Ok(self.online.publish(owner, count, mine)?)
    }

    fn coin(&self, count: usize) -> Result<Vec<F>, Error> {
        Ok(self.online.lend(|party, _| party.mesh.toss_coin())?.elements(count))
    }

    fn claim_range(
        &self,
        owner: usize,
        x: (&[Share<F>], &[F]),
        bounds: [F; 2],
    ) -> Result<(), Error> {
        Ok(self.online.claim_range(owner, x, bounds, || self.check_bits())?)
    }

    fn claim_products(
        &self,
        owner: usize,
        cells: [&[Share<F>]; 3],
        mine: [&[F]; 2],
        terms: usize,
    ) -> Result<(), Error> {
        Ok(self.online.claim_products(owner, cells, mine, terms, || self.check_bits())?)
    }

    fn prove_claims(&self) -> Result<(), Error> {
        Ok(self.online.prove_claims(|| self.check_bits())?)
    }
}
