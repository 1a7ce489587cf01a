//! Matrix triples: Beaver's method on small matrices, of which each element is opened once.

use std::iter::{StepBy, Zip};
use std::ops::{Range, RangeFrom};

use net::Abort;

use crate::cost::{Round, Script};
use crate::opening::Exposure;
use crate::{Online, Share, ShareField};

/// The shape of a product of a `rows` by `inner` matrix and an `inner` by `columns` one. Its
/// material is uniform matrices A and B and then A·B, each row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tile {
    pub rows: usize,
    pub inner: usize,
    pub columns: usize,
}

type Terms = Zip<Range<usize>, StepBy<RangeFrom<usize>>>;

impl Tile {
    pub const TRIPLE: Self = Self { rows: 1, inner: 1, columns: 1 };

    pub fn shared_left(columns: usize) -> Self {
        Self { columns, ..Self::TRIPLE }
    }

    /// Of the two factors and of their product.
    pub fn sizes(self) -> [usize; 3] {
        [self.rows * self.inner, self.inner * self.columns, self.rows * self.columns]
    }

    pub fn shares(self) -> usize {
        self.sizes().iter().sum()
    }

    pub fn products(self) -> usize {
        self.rows * self.inner * self.columns
    }

    pub fn script(self) -> Script {
        let [left, right, _] = self.sizes();
        let round = Round { others: left + right, ..Round::default() };
        Script { rounds: vec![round], tile: Some(self), ..Script::default() }
    }

    /// Where the two factors of each term of an element of the product lie among a tile's factors.
    #[inline(always)]
    pub fn terms(self, element: usize) -> impl Iterator<Item = (usize, usize)> {
        let left = element / self.columns * self.inner;
        let right = self.rows * self.inner + element % self.columns;
        (0..self.inner).map(move |term| (left + term, right + term * self.columns))
    }

    /// For products whose left factors have `len` elements in all, and lie apart from the right
    /// ones: `sum` of the places of each result's terms.
    #[inline(always)]
    pub fn each_sum<T>(self, len: usize, sum: impl Fn(Terms) -> T) -> Vec<T> {
        let [left, right, result] = self.sizes();
        let terms = |item: usize, element: usize| {
            let i = item * left + element / self.columns * self.inner;
            let j = item * right + element % self.columns;
            (i..i + self.inner).zip((j..).step_by(self.columns))
        };
        let results = (0..len / left).flat_map(|item| (0..result).map(move |at| (item, at)));
        results.map(|(item, element)| sum(terms(item, element))).collect()
    }
}

impl<F: ShareField> Online<'_, F> {
    /// `factors` holds the two matrices of each tile. X·Y = C + (X − A)·B + X·(Y − B).
    pub async fn multiply_tiles(
        &self,
        tile: Tile,
        factors: Vec<Share<F>>,
    ) -> Result<Vec<Share<F>>, Abort> {
        let [left, right, _] = tile.sizes();
        let width = left + right;
        let (material, first) = self.with(|state| {
            let material = state.stock.tiles(&mut state.party, tile, factors.len() / width)?;
            let masks = material.chunks(tile.shares()).flat_map(|shares| &shares[..width]);
            let masked = factors.iter().zip(masks).map(|(&factor, &mask)| factor - mask);
            let first = state.log.queue(Exposure::Uniform, masked);
            Ok::<_, Abort>((material, first))
        })?;
        let (opened, mut products) = (self.next_round().await, Vec::new());
        for (number, (x, masks)) in
            factors.chunks(width).zip(material.chunks(tile.shares())).enumerate()
        {
            let at = first + number * width;
            products.extend(masks[width..].iter().enumerate().map(|(element, &c)| {
                let terms =
                    tile.terms(element).flat_map(|(i, j)| [(at + i, masks[j]), (at + j, x[i])]);
                c + opened.weigh(terms)
            }));
        }
        Ok(products)
    }

    /// For each x, so many uniform secrets r and then each x·r, by one opening. A later x·y is then
    /// x·r + x·(y − r), for which x is not opened again.
    pub async fn multiples(&self, x: &[Share<F>], count: usize) -> Result<Vec<Share<F>>, Abort> {
        let tile = Tile::shared_left(count);
        let (material, first) = self.with(|state| {
            let material = state.stock.tiles(&mut state.party, tile, x.len())?;
            let masked = x.iter().zip(material.iter().step_by(tile.shares())).map(|(&x, &a)| x - a);
            let first = state.log.queue(Exposure::Uniform, masked);
            Ok::<_, Abort>((material, first))
        })?;
        let (opened, mut all) = (self.next_round().await, Vec::with_capacity(2 * count * x.len()));
        for (at, shares) in (first..).zip(material.chunks(tile.shares())) {
            let (b, c) = shares[1..].split_at(count);
            all.extend_from_slice(b);
            all.extend(b.iter().zip(c).map(|(&b, &c)| c + opened.get(at).times(b)));
        }
        Ok(all)
    }

    /// The products of matrices of that shape. Those on the right are opened, so each of their
    /// elements must be under a fresh uniform mask that no party knows.
    pub async fn times_blinded(
        &self,
        shape: Tile,
        left: &[Share<F>],
        blinded: &[Share<F>],
    ) -> Vec<Share<F>> {
        let first = self.with(|state| state.log.queue(Exposure::Uniform, blinded.iter().copied()));
        let opened = self.next_round().await;
        shape.each_sum(left.len(), |terms| opened.weigh(terms.map(|(i, j)| (first + j, left[i]))))
    }
}
