//! How one owner's values are cut into limbs.

use std::collections::BTreeSet;
use std::ops::Range;

use algebra::PrimeField;

use super::Piece;
use crate::Share;

const WIDEST_TABLE_BITS: usize = 16;

/// What one owner inputs first: each group's limbs, then for each table how often each entry occurs.
pub struct Layout<F> {
    pub groups: Vec<Group<F>>,
    /// Each table's largest entry, and where its counts lie.
    pub tables: Vec<(usize, Range<usize>)>,
}

/// Values of one range. Their first limbs come first, then their second, and so on.
pub struct Group<F> {
    start: usize,
    count: usize,
    limbs: Vec<Limb<F>>,
}

#[derive(Clone, Copy)]
struct Limb<F> {
    weight: F,
    /// The limb lies from 0 to this. `None` for an input whose range is not enforced.
    largest: Option<usize>,
}

/// Limbs of `table_bits` bits and a smaller last one of weight 1, whose sums are 0 to `maximum`.
fn limbs_for<F: PrimeField>(maximum: Option<F>, table_bits: usize) -> Vec<Limb<F>> {
    let Some(mut rest) = maximum else { return vec![Limb { weight: F::ONE, largest: None }] };
    let full = (1 << table_bits) - 1;
    // A last limb up to twice the table's size is cheaper than one more limb, unless they are bits.
    let last_below = F::from_u64(if full == 1 { 2 } else { 2 << table_bits });
    let mut limbs = Vec::new();
    while !rest.is_below(last_below) {
        let weight = (rest + F::ONE).shift_right(table_bits);
        rest -= weight * F::from_u64(full as u64);
        limbs.push(Limb { weight, largest: Some(full) });
    }
    limbs.extend(
        (rest != F::ZERO).then(|| Limb { weight: F::ONE, largest: Some(rest.words()[0] as usize) }),
    );
    limbs
}

impl<F: PrimeField> Layout<F> {
    /// The table size that needs the fewest inputs.
    pub(super) fn cheapest(pieces: &[Piece<F>]) -> Self {
        // Every table as wide as all the values gives the same layout.
        let widest = pieces.iter().filter_map(|piece| Some(piece.maximum?.bit_length())).max();
        let layouts = (1..=widest.unwrap_or(1).clamp(1, WIDEST_TABLE_BITS))
            .map(|table_bits| Self::new(pieces, table_bits));
        layouts.min_by_key(|layout| layout.first_inputs() + layout.looked_up()).expect("some size")
    }

    fn new(pieces: &[Piece<F>], table_bits: usize) -> Self {
        let mut end = 0;
        let mut place = |length: usize| {
            end += length;
            end - length..end
        };
        let group = |piece: &Piece<F>| {
            let limbs = limbs_for(piece.maximum, table_bits);
            Group { start: place(piece.count * limbs.len()).start, count: piece.count, limbs }
        };
        let groups: Vec<Group<F>> = pieces.iter().map(group).collect();
        let sizes = groups.iter().flat_map(|group| &group.limbs).filter_map(|limb| limb.largest);
        let sizes: BTreeSet<usize> = sizes.filter(|&largest| largest > 1).collect();
        Self {
            groups,
            tables: sizes.into_iter().map(|largest| (largest, place(largest + 1))).collect(),
        }
    }

    pub fn first_inputs(&self) -> usize {
        let limbs = self.groups.iter().map(|group| group.count * group.limbs.len());
        limbs.chain(self.tables.iter().map(|(_, counts)| counts.len())).sum()
    }

    /// How many limbs are looked up in a table.
    pub fn looked_up(&self) -> usize {
        self.tables
            .iter()
            .flat_map(|&(largest, _)| self.rows_up_to(largest))
            .map(|row| row.len())
            .sum()
    }

    pub fn bit_count(&self) -> usize {
        self.rows_up_to(1).map(|row| row.len()).sum()
    }

    /// Where the limbs lie that run from 0 to `largest`.
    pub fn positions(&self, largest: usize) -> impl Iterator<Item = usize> {
        self.rows_up_to(largest).flatten()
    }

    fn rows_up_to(&self, largest: usize) -> impl Iterator<Item = Range<usize>> {
        self.groups.iter().flat_map(move |group| {
            let rows =
                (0..group.limbs.len()).filter(move |&i| group.limbs[i].largest == Some(largest));
            rows.map(|i| group.start + i * group.count..group.start + (i + 1) * group.count)
        })
    }

    /// The owner's first inputs, from each group's values.
    pub fn split<'a>(&self, values: impl Iterator<Item = &'a [F]>) -> Vec<F> {
        let mut inputs = Vec::with_capacity(self.first_inputs());
        for (group, values) in self.groups.iter().zip(values) {
            let Some((_, upper_limbs)) = group.limbs.split_last() else { continue };
            let mut rests = values.to_vec();
            for limb in upper_limbs {
                let steps = limb.steps();
                inputs.extend(rests.iter_mut().map(|rest| take_greedily(rest, &steps)));
            }
            inputs.append(&mut rests);
        }
        for &(largest, _) in &self.tables {
            let mut counts = vec![0; largest + 1];
            for position in self.positions(largest) {
                counts[largest.min(inputs[position].words()[0] as usize)] += 1;
            }
            inputs.extend(counts.into_iter().map(F::from_u64));
        }
        inputs
    }
}

impl<F: PrimeField> Limb<F> {
    /// What each bit of a full limb is worth, from the top.
    fn steps(self) -> Vec<F> {
        let bits = self.largest.map_or(0, usize::count_ones);
        (0..bits).rev().map(|bit| self.weight * F::from_u64(1 << bit)).collect()
    }
}

/// Long division, which unlike the processor's takes constant time.
fn take_greedily<F: PrimeField>(rest: &mut F, steps: &[F]) -> F {
    F::from_u64(steps.iter().fold(0, |limb, &step| {
        let fits = !rest.is_below(step);
        *rest -= F::select(fits, step, F::ZERO);
        2 * limb + u64::from(fits)
    }))
}

impl<F: PrimeField> Group<F> {
    /// The values, from shares of the owner's first inputs.
    pub fn recombine(&self, shares: &[Share<F>]) -> impl Iterator<Item = Share<F>> {
        (self.start..self.start + self.count).map(|first| {
            let limbs = self.limbs.iter().zip(shares.iter().skip(first).step_by(self.count));
            Share::weighted_sum(limbs.map(|(limb, &share)| (limb.weight, share)))
        })
    }
}

#[cfg(test)]
mod tests {
    use algebra::{Field, P64, dot};

    use super::*;

    #[test]
    fn limbs_cover_each_range_exactly() {
        for (maximum, table_bits) in
            (0..300).flat_map(|maximum| (1..6).map(move |bits| (maximum, bits)))
        {
            let values: Vec<P64> = (0..=maximum).map(P64::from_u64).collect();
            let piece = Piece {
                request: 0,
                start: 0,
                count: values.len(),
                maximum: values.last().copied(),
            };
            let layout = Layout::new(&[piece], table_bits);
            let (limbs, inputs) =
                (&layout.groups[0].limbs, layout.split([&values[..]].into_iter()));
            let largest = |limb: &Limb<P64>| P64::from_u64(limb.largest.unwrap() as u64);
            assert_eq!(
                dot(limbs.iter().map(|limb| (limb.weight, largest(limb)))),
                P64::from_u64(maximum)
            );
            for (i, &value) in values.iter().enumerate() {
                let digits = || limbs.iter().zip(inputs.iter().skip(i).step_by(values.len()));
                assert!(digits().all(|(limb, &digit)| !largest(limb).is_below(digit)));
                assert_eq!(dot(digits().map(|(limb, &digit)| (limb.weight, digit))), value);
            }
        }
    }
}
