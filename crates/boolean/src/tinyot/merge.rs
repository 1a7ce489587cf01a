//! Merges random buckets of leaky products into triples that leak nothing.
//!
//! With d = y₁ ⊕ y₂ opened, two rows give (x₁ ⊕ x₂, y₁, x₁·y₁ ⊕ x₂·y₂ ⊕ d·x₂). The MACs and keys are
//! merged only as the triples are taken, which saves their memory and a pass over it.

use std::ops::Range;

use algebra::blocks;
use symmetric::Prg;

use super::opening::Packed;
use super::places::{Places, parts};
use super::{TinyOt, Triples};
use crate::bits::{key, mac};
use crate::{Bits, Plain};

/// How far a coin has rotated each row of a batch. The first stays.
pub(crate) struct Rotation {
    pub places: Places,
    turns: Vec<usize>,
}

impl Rotation {
    pub fn new(places: Places, coin: &mut Prg) -> Self {
        // 96 random bits leave no bias to speak of.
        let turn = |_| (((coin.random::<u128>() >> 32) * places.batch.len as u128) >> 96) as usize;
        Self { places, turns: [0].into_iter().chain((1..places.batch.rows).map(turn)).collect() }
    }

    fn plain(&self, row: usize, bits: &Bits, plane: usize) -> Plain {
        bits.plain.slice(plane..plane + self.places.batch.len).rotated(self.turns[row])
    }

    /// Part of the plane that `blocks` starts with. `spare` holds it if it wraps round.
    pub fn part<'b>(
        &self,
        row: usize,
        blocks: &'b [u128],
        part: &Range<usize>,
        spare: &'b mut Vec<u128>,
    ) -> &'b [u128] {
        let len = self.places.batch.len;
        let rest = &blocks[(part.start + self.turns[row]) % len..len];
        rest.get(..part.len()).unwrap_or_else(|| {
            *spare = [rest, &blocks[..part.len() - rest.len()]].concat();
            spare
        })
    }

    /// The later rows, each with each plane of y.
    fn later_ys(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let Places { shape, batch } = self.places;
        (1..batch.rows).flat_map(move |row| (0..shape.right).map(move |j| (row, j)))
    }

    /// Where the difference from that plane starts among all.
    fn difference(&self, row: usize, j: usize) -> usize {
        ((row - 1) * self.places.shape.right + j) * self.places.batch.len
    }

    /// This party's shares of the first row's y minus each later row's.
    pub fn differences(&self, bits: &Bits) -> Plain {
        let mut all = Plain::default();
        for (row, j) in self.later_ys() {
            let mut difference = self.plain(row, bits, self.places.y(row, j));
            difference ^= &self.plain(0, bits, self.places.y(0, j));
            all.append(&difference);
        }
        all
    }
}

impl TinyOt {
    /// Logs the MACs on the differences, of which the i-th peer has sent those shares.
    pub(super) fn log_differences(
        &mut self,
        rotation: &Rotation,
        bits: &Bits,
        peer: usize,
        shares: &[u64],
    ) {
        let (places, offset, spare) = (rotation.places, self.offset, &mut Vec::new());
        let log = self.log(peer);
        for part in parts(0..places.batch.len) {
            for (j, column) in
                (0..places.shape.right).flat_map(|j| [(j, mac(peer)), (j, key(peer))])
            {
                let y = |row: usize| &bits.columns[column][places.y(row, j)..];
                let first_row = Packed::of(&y(0)[part.clone()]);
                for row in 1..places.batch.rows {
                    let packed = first_row.plus(rotation.part(row, y(row), &part, spare));
                    if column == mac(peer) {
                        log.add_packed_macs(packed);
                    } else {
                        let first = rotation.difference(row, j) + part.start;
                        log.add_packed_keys(
                            packed,
                            offset,
                            &shares[first / 64..][..part.len() / 64],
                        );
                    }
                }
            }
        }
    }
}

/// A batch that has passed its checks.
pub(crate) struct Buckets {
    rotation: Rotation,
    bits: Bits,
    /// As they were opened.
    differences: Plain,
    /// This party's shares of the merged x, y and z.
    shares: Vec<Plain>,
    /// The columns that have not been taken.
    left: Range<usize>,
}

impl Buckets {
    /// The planes of z in `bits` hold the sums of the columns' products.
    pub fn new(rotation: Rotation, bits: Bits, differences: Plain) -> Self {
        let (places @ Places { shape, batch }, mut zs) = (rotation.places, Vec::new());
        let first_row = |plane: usize| rotation.plain(0, &bits, plane);
        let mut shares =
            Vec::from_iter((0..shape.left + shape.right).map(|at| first_row(places.x(0, at))));
        for (i, x) in shares[..shape.left].iter_mut().enumerate() {
            zs.extend((0..shape.right).map(|j| first_row(places.z(i, j))));
            for row in 1..batch.rows {
                let other = rotation.plain(row, &bits, places.x(row, i));
                *x ^= &other;
                for (j, z) in zs[i * shape.right..].iter_mut().enumerate() {
                    let first = rotation.difference(row, j);
                    *z ^= &(&other & &differences.slice(first..first + batch.len));
                }
            }
        }
        shares.append(&mut zs);
        Self { rotation, bits, differences, shares, left: 0..batch.len }
    }

    pub fn len(&self) -> usize {
        self.left.len()
    }

    /// Merges the next `count` columns onto the end of `triples`.
    pub fn move_to(&mut self, triples: &mut Triples, count: usize) {
        assert!(count <= self.len());
        let (taken, rotation, places) =
            (self.left.start..self.left.start + count, &self.rotation, self.rotation.places);
        self.left.start = taken.end;
        for (plane, shares) in triples.planes_mut().zip(&self.shares) {
            plane.plain.append(&shares.slice(taken.clone()));
        }
        let (Triples { x: xs, y: ys, z: zs }, spare) = (triples, &mut Vec::new());
        for part in parts(taken) {
            let factors = |(row, j)| {
                let first = rotation.difference(row, j);
                self.differences.slice(first + part.start..first + part.end)
            };
            let factors = Vec::from_iter(rotation.later_ys().map(factors));
            for (column, blocks) in self.bits.columns.iter().enumerate() {
                let start = xs[0].columns[column].len();
                let append = |plane: &mut Bits, first: usize| {
                    plane.columns[column].extend_from_slice(&blocks[first..][part.clone()]);
                };
                ys.iter_mut().enumerate().for_each(|(j, y)| append(y, places.y(0, j)));
                for (i, (x, zs)) in xs.iter_mut().zip(zs.chunks_mut(ys.len())).enumerate() {
                    append(x, places.x(0, i));
                    zs.iter_mut().enumerate().for_each(|(j, z)| append(z, places.z(i, j)));
                    for (row, factors) in (1..).zip(factors.chunks(ys.len())) {
                        let other = rotation.part(row, &blocks[places.x(row, i)..], &part, spare);
                        blocks::add(&mut x.columns[column][start..], other);
                        for (z, factors) in zs.iter_mut().zip(factors) {
                            blocks::add_where(
                                &mut z.columns[column][start..],
                                other,
                                factors.words(),
                            );
                        }
                    }
                }
            }
        }
    }

    /// Its memory, for another batch.
    pub fn into_bits(self) -> Bits {
        self.bits
    }
}
