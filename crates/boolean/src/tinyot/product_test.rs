//! Authenticates the sum of each column's products, and tests all products at once.
//!
//! A product P of row k and column c counts with the weight χₖ꜀ + ψ꜀, where χ is zero in the first
//! row. So the test needs z, the low bits of P, only as one sum for each column and as Σχ·z.

use algebra::blocks::{self, powers_of_x};
use algebra::{Field, Gf128};
use bytemuck::{bytes_of, cast_slice_mut};
use symmetric::Prg;

use super::TinyOt;
use super::merge::Rotation;
use super::places::{ELEMENT, parts};
use crate::bits::key;
use crate::{Bits, Plain};

/// Adds up each column's products in the first row. Gives this party's shares of each column's z
/// and of Σχ·z, under its random bits for those; and its share of Σχ·P.
pub(crate) fn sum_columns(
    rotation: &Rotation,
    coin: &mut Prg,
    bits: &Bits,
    products: &mut [u128],
) -> (Plain, Gf128) {
    let (places, len) = (rotation.places, rotation.places.batch.len);
    let (shape, (first_row, later)) = (places.shape, products.split_at_mut(places.product(1, 0)));
    let mut masked = bits.plain.slice(places.z(0, 0)..places.sum()).words().to_vec();
    let (mut of_products, mut of_z) = (Gf128::ZERO, Gf128::ZERO);
    let [mut chi, mut zs, mut spare] = [(); 3].map(|()| Vec::new());
    for (i, part) in (0..shape.left).flat_map(|i| parts(0..len).map(move |part| (i, part))) {
        let sums = &mut first_row[places.product(0, i)..][part.clone()];
        chi.resize(part.len(), 0);
        for row in 1..places.batch.rows {
            let terms = rotation.part(row, &later[places.product(row - 1, i)..], &part, &mut spare);
            coin.fill_bytes(cast_slice_mut(&mut chi));
            of_products += Gf128::dot(&chi, terms);
            blocks::add(sums, terms);
            terms.clone_into(&mut zs);
            blocks::keep(&mut zs, (1 << shape.right) - 1);
            of_z += Gf128::dot(&chi, &zs);
        }
        for j in 0..shape.right {
            let first = places.z(i, j) - places.z(0, 0) + part.start;
            blocks::add_bit_of(&mut masked[first / 64..], sums, j);
        }
    }
    let mut sum = Plain::from_bytes(bytes_of(&of_z), ELEMENT);
    sum ^= &bits.plain.slice(places.sum()..places.residue());
    (Plain::concat(&[Plain::from_words(masked, places.sum() - places.z(0, 0)), sum]), of_products)
}

impl TinyOt {
    /// Turns the random bits into the sums, of which `corrections` is everyone's masked shares added
    /// up. Gives this party's share of what equals Σχ·P only if all products are right. The coin
    /// must be younger than the corrections.
    pub(super) fn weigh_columns(
        &self,
        Rotation { places, .. }: &Rotation,
        coin: &mut Prg,
        corrections: &Plain,
        bits: &mut Bits,
        products: &mut [u128],
    ) -> Gf128 {
        let shape = places.shape;
        let correct = |bits: &mut Bits, first: usize, len: usize| {
            let words = &corrections.words()[(first - places.z(0, 0)) / 64..][..len / 64];
            match self.me {
                0 => bits.plain.add_words(first / 64, words),
                _ => blocks::add_one_where(
                    &mut bits.columns[key(0)][first..][..len],
                    self.offset,
                    words,
                ),
            }
        };
        let mut packed = [0; ELEMENT];
        correct(bits, places.sum(), ELEMENT);
        self.add_packed(&mut packed, shape, bits, [places.sum()]);
        let (mut share, mut psi) = (Gf128::dot(&powers_of_x(), &packed), Vec::new());
        for (i, part) in
            (0..shape.left).flat_map(|i| parts(0..places.batch.len).map(move |part| (i, part)))
        {
            let planes = (0..shape.right).map(|j| places.z(i, j) + part.start);
            planes.clone().for_each(|first| correct(bits, first, part.len()));
            let errors = &mut products[places.product(0, i)..][part.clone()];
            self.add_packed(errors, shape, bits, planes);
            psi.resize(part.len(), 0);
            coin.fill_bytes(cast_slice_mut(&mut psi));
            share += Gf128::dot(&psi, errors);
        }
        share
    }
}
