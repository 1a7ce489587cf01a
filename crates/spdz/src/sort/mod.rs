//! Stable sorting: shuffle, then open comparisons (after Hamada and others, ICISC 2012).
//!
//! Each key gets its row's number as lowest digits before the shuffle. So no two are equal, and
//! the comparisons show a uniform order whatever the keys are.

pub mod quicksort;

use algebra::PrimeField;
use net::{Abort, Check};

use crate::compare::Masking;
use crate::cost::{Round, Tally};
use crate::shuffle::{Tables, portions};
use crate::{Online, Share, ShareField};

pub const PLACES_DIFFER: Check = Check("the places of rows are not a permutation");

/// In bits compared. A slice stays in the cache; what is under way bounds memory.
const SLICE: usize = 1 << 13;
pub const MOST_UNDER_WAY: usize = 1 << 20;

/// How many bits a row's number adds to its key.
pub fn index_bits(rows: usize) -> usize {
    (usize::BITS - rows.saturating_sub(1).leading_zeros()) as usize
}

fn with_keys(tables: Tables) -> Tables {
    Tables { columns: tables.columns + 1, ..tables }
}

impl<F: ShareField + PrimeField> Online<'_, F> {
    /// Each table's rows in stable ascending order of their keys, which must not be negative, and
    /// must fit `masking` with [`index_bits`] more. No task may be under way.
    pub fn sort(
        &self,
        keys: &[Share<F>],
        cells: &[Share<F>],
        tables: Tables,
        masking: Masking,
    ) -> Result<Vec<Share<F>>, Abort> {
        let scale = F::power_of_two(index_bits(tables.rows));
        let distinct =
            |at: usize| keys[at] * scale + self.one() * F::from_u64((at % tables.rows) as u64);
        self.shuffle_and_order(distinct, cells, tables, |keys| {
            quicksort::order(tables.batch, tables.rows, |pairs| {
                let mut results = Vec::with_capacity(pairs.len());
                for pairs in pairs.chunks(MOST_UNDER_WAY / masking.bits()) {
                    let differences: Vec<_> =
                        pairs.iter().map(|&(i, j)| keys[i] - keys[j]).collect();
                    let slices = differences.chunks(SLICE.div_ceil(masking.bits()));
                    let signs = self.run_together(slices.map(|x| self.shift_right(x, masking)))?;
                    results.extend(
                        self.reveal_all(signs.concat())?.iter().map(|&sign| sign != F::ZERO),
                    );
                }
                Ok(results)
            })
        })
    }

    /// Moves each row to its place. A table's places must be 0, 1, … in some order: then, opened
    /// after the shuffle, they show only a uniform one. No task may be under way.
    pub fn permute(
        &self,
        places: &[Share<F>],
        cells: &[Share<F>],
        tables: Tables,
    ) -> Result<Vec<Share<F>>, Abort> {
        self.shuffle_and_order(
            |at| places[at],
            cells,
            tables,
            |places| {
                let order = invert(&self.reveal_all(places)?, tables.rows);
                PLACES_DIFFER.require(order.is_some())?;
                Ok(order.unwrap_or_default())
            },
        )
    }

    /// Shuffles the rows with their keys. `order` takes the shuffled keys, and gives their
    /// positions in the order that the rows shall have.
    pub fn shuffle_and_order(
        &self,
        key: impl Fn(usize) -> Share<F>,
        cells: &[Share<F>],
        tables: Tables,
        order: impl FnOnce(Vec<Share<F>>) -> Result<Vec<usize>, Abort>,
    ) -> Result<Vec<Share<F>>, Abort> {
        let (rows, size) = (tables.rows, tables.columns * tables.rows);
        let mut all = Vec::with_capacity(tables.batch * rows + cells.len());
        for table in 0..tables.batch {
            all.extend((table * rows..(table + 1) * rows).map(&key));
            all.extend(&cells[table * size..][..size]);
        }
        self.shuffle(&mut all, with_keys(tables))?;
        let cell =
            |position: usize, column: usize| all[position + position / rows * size + column * rows];
        let order = order((0..tables.batch * rows).map(|position| cell(position, 0)).collect())?;
        let mut ordered = Vec::with_capacity(cells.len());
        for order in order.chunks(rows.max(1)) {
            for column in 1..=tables.columns {
                ordered.extend(order.iter().map(|&position| cell(position, column)));
            }
        }
        Ok(ordered)
    }

    fn reveal_all(&self, shares: Vec<Share<F>>) -> Result<Vec<F>, Abort> {
        self.with(|state| state.party.reveal(&mut state.log, shares))
    }
}

/// The position that goes to each place, if each run of `rows` places is a permutation.
pub fn invert<F: PrimeField>(places: &[F], rows: usize) -> Option<Vec<usize>> {
    let mut order = vec![None; places.len()];
    for (position, place) in places.iter().enumerate() {
        let place = place.is_below(F::from_u64(rows as u64)).then(|| place.words()[0] as usize)?;
        order[position / rows * rows + place] = Some(position);
    }
    order.into_iter().collect()
}

impl Tally {
    /// Counts what [`Online::permute`] will do.
    pub fn permute<F: PrimeField>(&mut self, tables: Tables) {
        self.shuffle::<F>(with_keys(tables));
        self.open(Round::revealing(tables.batch * tables.rows));
    }

    /// Counts what [`Online::sort`] is likely to do: ample material, and the mean of the rounds.
    pub fn sort<F: PrimeField>(&mut self, tables: Tables, masking: Masking) {
        self.shuffle::<F>(with_keys(tables));
        let comparisons = quicksort::ample_comparisons(tables.batch, tables.rows);
        let levels = quicksort::expected_levels(tables.batch, tables.rows);
        let script = masking.shift_script();
        for level in 0..levels {
            for count in portions((comparisons + level) / levels, MOST_UNDER_WAY / masking.bits()) {
                self.start(&script, count);
                for &each in script.rounds.iter().chain(&[Round::revealing(1)]) {
                    let mut round = Round::default();
                    round.join(each, count);
                    self.open(round);
                }
            }
        }
    }
}
