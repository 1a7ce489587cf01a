//! How much material a job consumes.

use std::collections::BTreeMap;

use algebra::PrimeField;

use crate::Tile;
use crate::input::Request;

/// How many paddings of one width are range-checked together.
const PADDING_BATCH: usize = 1 << 15;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    pub triples: usize,
    pub bits: usize,
    /// Matrix triples.
    pub tiles: BTreeMap<Tile, usize>,
    /// Cube tuples that the protocol makes itself.
    pub direct_cubes: usize,
    /// By owner.
    pub masks: Vec<usize>,
    /// By width in bits. Making them takes masks and triples, which the fields above must count.
    pub paddings: BTreeMap<usize, usize>,
    /// These two take triples and bits, likewise.
    pub cubes: usize,
    pub blinds: usize,
}

impl Demand {
    pub fn none(parties: usize) -> Self {
        Self { masks: vec![0; parties], ..Self::default() }
    }

    pub fn add(&mut self, other: &Self) {
        self.triples += other.triples;
        self.bits += other.bits;
        other.tiles.iter().for_each(|(&tile, more)| *self.tiles.entry(tile).or_default() += more);
        self.direct_cubes += other.direct_cubes;
        self.cubes += other.cubes;
        self.blinds += other.blinds;
        self.masks.iter_mut().zip(&other.masks).for_each(|(masks, more)| *masks += more);
        other
            .paddings
            .iter()
            .for_each(|(&width, more)| *self.paddings.entry(width).or_default() += more);
    }

    /// Removes the next batch of paddings. Gives its widths, and what each party inputs for each.
    pub(crate) fn next_paddings<F: PrimeField>(&mut self) -> (Vec<usize>, Vec<Request<F>>) {
        let (mut widths, mut requests) = (Vec::new(), Vec::new());
        for (&width, remaining) in self.paddings.iter_mut().filter(|(_, count)| **count > 0) {
            let (count, maximum) =
                (PADDING_BATCH.min(*remaining), Some(F::power_of_two(width) - F::ONE));
            *remaining -= count;
            widths.push(width);
            requests.extend((0..self.masks.len()).map(|owner| Request { owner, count, maximum }));
        }
        (widths, requests)
    }

    /// Removes the next batch of paddings, and all that follow it with the same sizes. Gives what
    /// each party inputs for one, and how many there are.
    pub(crate) fn equal_paddings<F: PrimeField>(&mut self) -> (Vec<Request<F>>, usize) {
        let fewest = self.paddings.values().filter(|&&count| count > 0).min();
        let more = fewest.map_or(0, |count| (count / PADDING_BATCH).saturating_sub(1));
        let wanted = self.paddings.values_mut().filter(|count| **count > 0);
        wanted.for_each(|count| *count -= more * PADDING_BATCH);
        (self.next_paddings().1, more + 1)
    }

    /// Roughly proportional to the time that making it takes.
    pub(super) fn effort(&self) -> f64 {
        let tiles: usize = self.tiles.iter().map(|(tile, count)| tile.shares() * count / 3).sum();
        (self.triples + self.bits + tiles + self.direct_cubes * 4 / 3) as f64
            + self.masks.iter().sum::<usize>() as f64 / (8 * self.masks.len()) as f64
    }
}
