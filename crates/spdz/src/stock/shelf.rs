//! A queue that batches join without a copy. Each one's memory is freed as it runs out.

use std::collections::VecDeque;
use std::vec::IntoIter;

pub struct Shelf<T>(VecDeque<IntoIter<T>>);

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Shelf<T> {
    pub fn len(&self) -> usize {
        self.0.iter().map(IntoIter::len).sum()
    }

    pub fn add(&mut self, batch: Vec<T>) {
        self.0.extend((!batch.is_empty()).then(|| batch.into_iter()));
    }

    /// The first `count`, without a copy if they are one batch.
    pub fn take(&mut self, count: usize) -> Vec<T> {
        if let Some(rest) = self.0.pop_front_if(|batch| batch.len() == count) {
            return rest.collect();
        }
        let mut taken = Vec::with_capacity(count);
        self.move_to(&mut taken, count);
        assert_eq!(taken.len(), count, "too few are left");
        taken
    }

    /// Fills `taken` up to `count`, or as far as there are any.
    pub fn move_to(&mut self, taken: &mut Vec<T>, count: usize) {
        while let (Some(batch), missing @ 1..) = (self.0.front_mut(), count - taken.len()) {
            taken.extend(batch.take(missing));
            self.0.pop_front_if(|batch| batch.len() == 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_leaves_once_and_in_order_however_the_batches_are_cut() {
        for count in 1..=12 {
            let (mut shelf, mut taken) = (Shelf::default(), Vec::new());
            [0..3, 3..3, 3..7, 7..8, 8..12].into_iter().for_each(|all| shelf.add(all.collect()));
            while let left @ 1.. = shelf.len() {
                assert_eq!((left, shelf.take(0)), (12 - taken.len(), Vec::new()));
                taken.extend(shelf.take(count.min(left)));
            }
            assert_eq!(taken, Vec::from_iter(0..12));
        }
    }
}
