//! How one owner's values are cut into limbs.

use std::collections::BTreeSet;
use std::ops::Range;

use algebra::PrimeField;

use super::Piece;
use super::claims::{Claims, Sizes, occurrences};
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
        layouts
            .min_by_key(|layout| layout.first_inputs() + layout.sizes().looked_up())
            .expect("some size")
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

    pub fn sizes(&self) -> Sizes {
        let mut sizes = Sizes::default();
        self.rows().for_each(|(largest, row)| sizes.add_limbs(largest, row.len()));
        sizes
    }

    /// From the owner's first inputs, or shares of them.
    pub fn claims<T: Copy>(&self, inputs: &[T]) -> Claims<T> {
        let mut claims = Claims::default();
        self.rows().for_each(|(largest, row)| claims.add_limbs(largest, &inputs[row]));
        claims
    }

    /// How often each table's entries occur, from the same.
    pub fn counts<T: Copy>(&self, inputs: &[T]) -> Vec<T> {
        self.tables.iter().flat_map(|(_, counts)| &inputs[counts.clone()]).copied().collect()
    }

    /// Where the limbs lie whose range is enforced, and the largest that each can be.
    fn rows(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.groups.iter().flat_map(|&Group { start, count, ref limbs }| {
            let row = move |at: usize| start + at * count..start + (at + 1) * count;
            limbs.iter().enumerate().filter_map(move |(at, limb)| Some((limb.largest?, row(at))))
        })
    }

    /// The owner's first inputs, from each group's values.
    pub fn split<'a>(&self, values: impl Iterator<Item = &'a [F]>) -> Vec<F> {
        let mut inputs = Vec::with_capacity(self.first_inputs());
        for (group, values) in self.groups.iter().zip(values) {
            let Some((_, upper_limbs)) = group.limbs.split_last() else { continue };
            let mut rests = values.to_vec();
            upper_limbs.iter().for_each(|limb| limb.take_from(&mut rests, &mut inputs));
            inputs.append(&mut rests);
        }
        for &(largest, _) in &self.tables {
            let rows = self.rows().filter(|&(each, _)| each == largest);
            let limbs = rows.flat_map(|(_, row)| inputs[row].iter().copied());
            let counts = Vec::from_iter(occurrences(largest, limbs));
            inputs.extend(counts);
        }
        inputs
    }
}

impl<F: PrimeField> Limb<F> {
    /// Appends this full limb of each value, and takes what it is worth away.
    fn take_from(self, rests: &mut [F], limbs: &mut Vec<F>) {
        let shift = self.weight.bit_length() - 1;
        if self.weight == F::power_of_two(shift) {
            let most = F::from_u64(self.largest.unwrap_or(0) as u64);
            return limbs.extend(rests.iter_mut().map(|rest| {
                let whole = rest.shift_right(shift);
                let limb = F::select(whole.is_below(most), whole, most);
                *rest -= limb * self.weight;
                limb
            }));
        }
        let bits = self.largest.map_or(0, usize::count_ones);
        let steps = Vec::from_iter((0..bits).rev().map(|bit| self.weight * F::from_u64(1 << bit)));
        limbs.extend(rests.iter_mut().map(|rest| take_greedily(rest, &steps)));
    }
}

/// The limbs of values that are shared already, so that the last follows from the others.
pub struct Cut<F>(Vec<Limb<F>>);

impl<F: PrimeField> Cut<F> {
    pub fn cheapest(maximum: F, count: usize) -> Self {
        let piece = Piece { request: 0, start: 0, count, maximum: Some(maximum) };
        Self(Layout::cheapest(&[piece]).groups.remove(0).limbs)
    }

    pub fn len(&self) -> usize {
        self.0.len().max(1)
    }

    /// The weight and the largest value of each limb but the last.
    pub fn upper(&self) -> impl Iterator<Item = (F, usize)> {
        self.0[..self.len() - 1].iter().map(|limb| (limb.weight, limb.largest.unwrap_or(0)))
    }

    /// The largest value of the last limb, whose weight is 1.
    pub fn last(&self) -> usize {
        self.0.last().and_then(|limb| limb.largest).unwrap_or(0)
    }

    /// Gives the upper limbs, one after another, and leaves the last in place of each value.
    pub fn take_upper(&self, rests: &mut [F]) -> Vec<F> {
        let mut limbs = Vec::with_capacity(rests.len() * (self.len() - 1));
        self.0[..self.len() - 1].iter().for_each(|limb| limb.take_from(rests, &mut limbs));
        limbs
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
