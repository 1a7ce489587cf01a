//! Draws a store uniformly from those that decode to the given values.

use algebra::{Field, PrimeField};
use symmetric::Prg;

use crate::peel::{Peeled, peel};
use crate::{COEFFICIENTS, evaluate, positions, segment_len, store_len, sum};

/// One store of [`store_len`]`(n)` cells for each column of `values`, one after another, in which
/// `hs[i]` decodes to the column's i-th value. `prg` must be secret if the keys are.
///
/// It gives nothing if two of `hs` are equal, or by a chance below 2⁻⁴³ for random ones. The caller
/// must then stop: the salt of a second attempt would say something about the keys.
///
/// # Panics
/// If there are more than `n` keys, or a column has another length, or the store has 2³² cells.
pub fn encode<F: PrimeField>(
    hs: &[F],
    values: &[impl AsRef<[F]>],
    n: usize,
    prg: &mut Prg,
) -> Option<Vec<F>> {
    assert!(hs.len() <= n && values.iter().all(|column| column.as_ref().len() == hs.len()));
    let (q, len) = (segment_len(n), store_len(n));
    assert!(u32::try_from(len).is_ok(), "the store is too large");
    let places = Vec::from_iter(hs.iter().map(|&h| positions(h, q).map(|cell| cell as u32)));
    let (peeled, remaining) = peel(&places, 3 * q);
    if remaining.len() > COEFFICIENTS {
        return None;
    }
    let cells_of = |key: usize| places[key].map(|cell| cell as usize);

    let mut stores = prg.elements::<F>(len * values.len());
    for (store, values) in stores.chunks_mut(len).zip(values) {
        let ((cells, polynomial), values) = (store.split_at_mut(3 * q), values.as_ref());
        // No peeled key owns a cell of those that remain, so these sums are final.
        let points = remaining.iter().map(|&i| (hs[i], values[i] - sum(cells, cells_of(i))));
        pass_through(polynomial, points)?;

        let sums =
            Vec::from_iter(hs.iter().zip(values).map(|(&h, &v)| v - evaluate(polynomial, h)));
        for batch in peeled.rchunks(1024) {
            let sums = Vec::from_iter(batch.iter().map(|peeled| sums[peeled.key as usize]));
            for (&Peeled { cell, places, .. }, wanted) in batch.iter().zip(sums).rev() {
                let missing = wanted - sum(cells, places.map(|cell| cell as usize));
                cells[cell as usize] += missing;
            }
        }
    }
    Some(stores)
}

/// Newton's interpolation, starting from a uniform `polynomial`, which so stays uniform among those
/// through the points.
fn pass_through<F: Field>(
    polynomial: &mut [F],
    points: impl Iterator<Item = (F, F)>,
) -> Option<()> {
    // It is zero at the points so far.
    let mut vanishing = [F::ZERO; COEFFICIENTS];
    vanishing[0] = F::ONE;
    for (x, y) in points {
        let at_x = Some(evaluate(&vanishing, x)).filter(|&value| value != F::ZERO)?;
        let scale = (y - evaluate(polynomial, x)) * at_x.inverse();
        polynomial.iter_mut().zip(vanishing).for_each(|(sum, term)| *sum += scale * term);
        let mut below = F::ZERO;
        for term in &mut vanishing {
            (*term, below) = (below - x * *term, *term);
        }
    }
    Some(())
}
