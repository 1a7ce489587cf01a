//! A sort whose shuffled keys go to the Boolean domain once, and are compared there.

use std::task::{Context, Poll, Waker};

use algebra::PrimeField;
use boolean::Bits;
use net::Abort;
use planner::placement::BitSort;
use spdz::compare::Masking;
use spdz::sort::{index_bits, quicksort};
use spdz::{Share, ShareField};

use super::Secure;
use crate::Error;
use crate::backend::Backend;
use crate::planes::from_mask;

impl<F: ShareField + PrimeField> Secure<'_, F> {
    pub(super) fn sort_by_circuit(
        &self,
        keys: &[Share<F>],
        cells: &[Share<F>],
        sort: &BitSort,
        masking: Masking,
    ) -> Result<Vec<Share<F>>, Abort> {
        let BitSort { tables, ref unmask, ref less, .. } = *sort;
        let scale = F::power_of_two(index_bits(tables.rows));
        let distinct =
            |at: usize| keys[at] * scale + self.one() * F::from_u64((at % tables.rows) as u64);
        self.online.shuffle_and_order(distinct, cells, tables, |keys| {
            let mut planes = vec![Bits::default(); masking.low()];
            for keys in keys.chunks(sort.portion()) {
                let inputs =
                    from_mask(self.run_alone(self.mask(None, keys, masking))?.0, &unmask.1);
                let bits = self.with_tinyot(|tinyot, mesh| {
                    tinyot.evaluate(mesh, &unmask.0, keys.len(), inputs)
                })?;
                planes
                    .iter_mut()
                    .zip(&bits)
                    .for_each(|(plane, bits)| plane.extend(bits, 0..bits.len()));
            }
            self.online.check()?;
            self.reveal_flags()?;
            quicksort::order(tables.batch, tables.rows, |pairs| {
                let mut results = Vec::with_capacity(pairs.len());
                for pairs in pairs.chunks(sort.portion()) {
                    let sides: [Vec<usize>; 2] = pairs.iter().copied().unzip().into();
                    let inputs = |wire: usize| {
                        let [side, bit] = less.1[wire];
                        planes[bit].gather(&sides[side])
                    };
                    let less = self.with_tinyot(|tinyot, mesh| {
                        let less = tinyot.evaluate(mesh, &less.0, pairs.len(), inputs)?;
                        tinyot.reveal(mesh, &less[0])
                    })?;
                    results.extend(less.iter());
                }
                Ok(results)
            })
        })
    }

    fn run_alone<T>(&self, task: impl Future<Output = Result<T, Error>>) -> Result<T, Abort> {
        let mut task = std::pin::pin!(task);
        loop {
            match task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Pending => self.exchange()?,
                Poll::Ready(Ok(result)) => return Ok(result),
                Poll::Ready(Err(Error::Abort(abort))) => return Err(abort),
                Poll::Ready(Err(other)) => return Err(Abort::Local(other.to_string())),
            }
        }
    }
}
