//! Folds, which turn a claim ⟨u, v⟩ = z into one about shorter vectors.
//!
//! A fold of k ways cuts u and v into k parts each, and reads them as the polynomials Σ uᵢ·tⁱ and
//! Σ vᵢ·t^(k−1−i). In their inner product h(t), the coefficient of t^(k−1) is ⟨u, v⟩.

use std::iter::successors;

use algebra::{Field, dot};

/// A fold of k ways takes the prover k products for each element. So a claim of more than this
/// length has a narrow fold before its wide one.
const LONGEST_FOR_ONE_FOLD: usize = 1 << 15;
const FIRST_WAYS: usize = 8;
const MOST_LAST_WAYS: usize = 32;

/// A claim lies in rows, each of which folds to one element. A row is `first` parts of `last`
/// elements. An empty claim has no rows.
#[derive(Clone, Copy)]
pub struct Shape {
    pub rows: usize,
    pub first: usize,
    pub last: usize,
}

impl Shape {
    pub fn of(length: usize) -> Self {
        let first = if length > LONGEST_FOR_ONE_FOLD { FIRST_WAYS } else { 1 };
        let last = (length / first).isqrt().clamp(1, MOST_LAST_WAYS);
        Self { rows: length.div_ceil(first * last), first, last }
    }

    pub fn row(self) -> usize {
        self.first * self.last
    }

    /// What the owner inputs for the first fold: all coefficients but the claimed one.
    pub fn first_inputs(self) -> usize {
        2 * self.first - 2
    }

    /// The same for the last fold, in which the blinds are one more part.
    pub fn last_inputs(self) -> usize {
        2 * self.last * usize::from(self.rows > 0)
    }

    /// One for each element of the last u and v.
    pub fn blinds(self) -> usize {
        2 * self.rows
    }

    /// What each element of a row of u weighs after both folds. For v the order is reversed.
    pub fn weights<F: Field>(self, [first, last]: [F; 2]) -> Vec<F> {
        let part = |of_part: F| powers(last).take(self.last).map(move |power| of_part * power);
        powers(first).take(self.first).flat_map(part).collect()
    }
}

pub fn powers<F: Field>(t: F) -> impl Iterator<Item = F> {
    successors(Some(F::ONE), move |&power| Some(power * t))
}

/// The owner's vectors, in whole rows.
pub struct Witness<F> {
    shape: Shape,
    u: Vec<F>,
    v: Vec<F>,
}

impl<F: Field> Witness<F> {
    pub fn new(shape: Shape, pairs: impl Iterator<Item = (F, F)>) -> Self {
        let length = shape.rows * shape.row();
        let mut both = (Vec::with_capacity(length), Vec::with_capacity(length));
        both.extend(pairs);
        let (mut u, mut v) = both;
        u.resize(length, F::ZERO);
        v.resize(length, F::ZERO);
        Self { shape, u, v }
    }

    pub fn first_coefficients(&self) -> Vec<F> {
        let Shape { first, last, .. } = self.shape;
        if first == 1 {
            return Vec::new();
        }
        let mut coefficients = inner_product(&self.u, &self.v, first, last);
        coefficients.remove(first - 1);
        coefficients
    }

    pub fn fold(&mut self, t: F) {
        let Shape { first, last, .. } = self.shape;
        let mut weights = Vec::from_iter(powers(t).take(first));
        for vector in [&mut self.u, &mut self.v] {
            let mut folded = Vec::with_capacity(vector.len() / first);
            for row in vector.chunks(first * last) {
                let terms = |at| row.chunks_exact(last).map(move |part| part[at]);
                folded.extend((0..last).map(|at| dot(terms(at).zip(weights.iter().copied()))));
            }
            *vector = folded;
            weights.reverse();
        }
    }

    /// After the first fold. The blinds of u and then those of v are both the highest coefficient.
    pub fn last_coefficients(&self, blinds: &[F]) -> Vec<F> {
        let Shape { rows, last, .. } = self.shape;
        let (mut u, mut v) = (Vec::new(), Vec::new());
        for (row, (of_u, of_v)) in self.u.chunks(last).zip(self.v.chunks(last)).enumerate() {
            u.extend(of_u.iter().chain([&blinds[row]]));
            v.extend([&blinds[rows + row]].into_iter().chain(of_v));
        }
        let mut coefficients = inner_product(&u, &v, last + 1, 1);
        coefficients.remove(last - 1);
        coefficients.truncate(self.shape.last_inputs());
        coefficients
    }
}

/// The coefficients of h, for rows of `ways` parts of `width` elements.
fn inner_product<F: Field>(u: &[F], v: &[F], ways: usize, width: usize) -> Vec<F> {
    let mut sums = vec![F::WIDE_ZERO; 2 * ways - 1];
    for (u, v) in u.chunks(ways * width).zip(v.chunks(ways * width)) {
        for (power, sum) in sums.iter_mut().enumerate() {
            let skipped = [power.saturating_sub(ways - 1), (ways - 1).saturating_sub(power)];
            let (terms, mut local) =
                (u[skipped[0] * width..].iter().zip(&v[skipped[1] * width..]), *sum);
            terms.for_each(|(&u, &v)| F::add_product(&mut local, u, v));
            *sum = local;
        }
    }
    sums.into_iter().map(F::reduce).collect()
}
