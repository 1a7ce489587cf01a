//! Owners' claims under `simulate`.

use algebra::PrimeField;

use super::Clear;
use crate::Error;
use crate::backend::Backend;
use crate::owners::Proofs;

/// A false claim is a fault of the compiler's.
impl<F: PrimeField> Proofs<F, F> for Clear {
    fn holds(&self, _owner: usize) -> bool {
        true
    }

    fn hint(&self, _owner: usize, _count: usize, mine: &[F]) -> Result<Vec<F>, Error> {
        Ok(mine.to_vec())
    }

    fn publish(&self, _owner: usize, _count: usize, mine: &[F]) -> Result<Vec<F>, Error> {
        Ok(mine.to_vec())
    }

    fn coin(&self, count: usize) -> Result<Vec<F>, Error> {
        self.random(count)
    }

    fn claim_range(
        &self,
        _: usize,
        (x, mine): (&[F], &[F]),
        [low, high]: [F; 2],
    ) -> Result<(), Error> {
        let holds = x == mine && !x.iter().any(|&x| (high - low).is_below(x - low));
        holds.then_some(()).ok_or(Error::OutOfRange)
    }

    fn claim_products(
        &self,
        _owner: usize,
        [z, x, y]: [&[F]; 3],
        mine: [&[F]; 2],
        terms: usize,
    ) -> Result<(), Error> {
        let sums = x.chunks(terms).zip(y.chunks(terms)).map(|(x, y)| F::inner_product(x, y));
        ([x, y] == mine && sums.eq(z.iter().copied())).then_some(()).ok_or(Error::OutOfRange)
    }

    fn prove_claims(&self) -> Result<(), Error> {
        Ok(())
    }
}
