//! A matrix product of two secrets, cut into tiles. Those at its edges are filled with zeros.

use std::ops::Range;

use spdz::Tile;

#[derive(Clone, Copy)]
pub struct Tiling {
    pub whole: Tile,
    pub tile: Tile,
}

impl Tiling {
    /// How many tiles each product of a batch has.
    pub fn count(self) -> usize {
        self.grid().products()
    }

    /// The two factors of each of these tiles.
    pub fn factors<C: Copy>(self, tiles: Range<usize>, [a, b]: [&[C]; 2], zero: C) -> Vec<C> {
        let (Self { whole, tile }, [in_a, in_b, _]) = (self, self.tile.sizes());
        let mut factors = Vec::with_capacity(tiles.len() * (in_a + in_b));
        for (item, first) in tiles.map(|number| self.corner(number)) {
            let left = window(
                item,
                [first.rows, first.inner],
                [tile.rows, tile.inner],
                [whole.rows, whole.inner],
            );
            factors.extend(left.map(|at| at.map_or(zero, |at| a[at])));
            let right = window(
                item,
                [first.inner, first.columns],
                [tile.inner, tile.columns],
                [whole.inner, whole.columns],
            );
            factors.extend(right.map(|at| at.map_or(zero, |at| b[at])));
        }
        factors
    }

    /// For each element of these tiles' products, the element of the result that it adds to.
    #[inline]
    pub fn targets(self, tiles: Range<usize>) -> impl Iterator<Item = Option<usize>> {
        let Self { whole, tile } = self;
        tiles.map(move |number| self.corner(number)).flat_map(move |(item, first)| {
            window(
                item,
                [first.rows, first.columns],
                [tile.rows, tile.columns],
                [whole.rows, whole.columns],
            )
        })
    }

    #[inline]
    fn grid(self) -> Tile {
        Tile {
            rows: self.whole.rows.div_ceil(self.tile.rows),
            inner: self.whole.inner.div_ceil(self.tile.inner),
            columns: self.whole.columns.div_ceil(self.tile.columns),
        }
    }

    /// Its product in the batch, and where in that it begins.
    #[inline]
    fn corner(self, number: usize) -> (usize, Tile) {
        let (grid, tile) = (self.grid(), self.tile);
        let first = Tile {
            rows: number / (grid.inner * grid.columns) % grid.rows * tile.rows,
            inner: number % grid.inner * tile.inner,
            columns: number / grid.inner % grid.columns * tile.columns,
        };
        (number / grid.products(), first)
    }
}

/// The positions of a block of the matrix `item`, row by row; `None` beyond the matrix.
#[inline]
fn window(
    item: usize,
    [top, left]: [usize; 2],
    [height, width]: [usize; 2],
    [rows, columns]: [usize; 2],
) -> impl Iterator<Item = Option<usize>> {
    (top..top + height).flat_map(move |row| {
        let position = move |column| (item * rows + row) * columns + column;
        (left..left + width)
            .map(move |column| (row < rows && column < columns).then(|| position(column)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_of_any_shape_add_up_to_the_product() {
        let whole = Tile { rows: 3, inner: 5, columns: 4 };
        let (a, b) = (Vec::from_iter(1..=2 * 15), Vec::from_iter((1..=2 * 20).map(|x| x * x % 37)));
        let element = |at: usize| -> i32 {
            (0..5).map(|k| a[at / 4 * 5 + k] * b[at / 12 * 20 + k * 4 + at % 4]).sum()
        };
        for shape in 0..27 {
            let tile =
                Tile { rows: 1 + shape / 9, inner: 1 + shape / 3 % 3, columns: 1 + shape % 3 };
            let (tiling, [in_a, in_b, in_c], mut sums) =
                (Tiling { whole, tile }, tile.sizes(), [0; 24]);
            let factors = tiling.factors(0..2 * tiling.count(), [&a, &b], 0);
            let products = factors.chunks(in_a + in_b).flat_map(|x| {
                (0..in_c).map(move |at| tile.terms(at).map(|(i, j)| x[i] * x[j]).sum::<i32>())
            });
            for (target, product) in tiling.targets(0..2 * tiling.count()).zip(products) {
                target.inspect(|&at| sums[at] += product);
            }
            assert_eq!(sums, std::array::from_fn(element), "{tile:?}");
        }
    }
}
