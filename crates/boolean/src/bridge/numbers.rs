//! Numbers that are shared both in a prime field and, bit by bit, under TinyOT.

use algebra::PrimeField;
use bytemuck::{cast_slice, pod_collect_to_vec};
use spdz::Share;

use crate::Bits;

/// Each party knows one list of numbers, whose bits are its shares of `planes`.
pub struct Numbers<F> {
    /// The lowest first.
    pub planes: Vec<Bits>,
    /// By owner. For complete daBits it is one list, of their XORs.
    pub field: Vec<Vec<Share<F>>>,
}

impl<F: PrimeField> Numbers<F> {
    pub fn none(lists: usize, width: usize) -> Self {
        Self { planes: vec![Bits::default(); width], field: vec![Vec::new(); lists] }
    }

    pub(crate) fn len(&self) -> usize {
        self.field[0].len()
    }

    /// Removes the last `count`, and gives them.
    pub(crate) fn take(&mut self, count: usize) -> Self {
        let field = self.field.iter_mut().map(|list| list.split_off(list.len() - count)).collect();
        Self { planes: self.planes.iter_mut().map(|plane| plane.take(count)).collect(), field }
    }

    pub(crate) fn append(&mut self, other: Self) {
        if self.len() == 0 {
            return *self = other;
        }
        let planes = self.planes.iter_mut().zip(other.planes);
        planes.for_each(|(plane, more)| plane.extend(&more, 0..more.len()));
        self.field.iter_mut().zip(other.field).for_each(|(list, more)| list.extend(more));
    }

    /// Cuts the lists into rows of `count`, which are the digits of wider numbers, the lowest first.
    pub(crate) fn join_digits(mut self, count: usize) -> Self {
        let mut wider = self.take(count);
        while self.len() > 0 {
            wider.put_below(self.take(count));
        }
        wider
    }

    /// Gives each number more digits at its low end.
    pub(crate) fn put_below(&mut self, digits: Self) {
        let base = F::power_of_two(digits.planes.len());
        for (share, &digit) in self.field.iter_mut().flatten().zip(digits.field.iter().flatten()) {
            *share = *share * base + digit;
        }
        self.planes.splice(..0, digits.planes);
    }

    /// Of all owners' numbers, in the field.
    pub fn sums(&self) -> Vec<Share<F>> {
        (0..self.len()).map(|at| self.field.iter().map(|list| list[at]).sum()).collect()
    }

    pub(crate) fn write(&self, bytes: &mut Vec<u8>) {
        self.planes.iter().for_each(|plane| plane.write(bytes));
        for share in self.field.iter().flatten() {
            bytes.extend_from_slice(cast_slice(&[share.value, share.mac]));
        }
    }

    /// Takes so many that [`Numbers::write`] wrote off the front of `bytes`, in the place of these.
    pub(crate) fn read(&mut self, bytes: &mut &[u8], peers: usize, count: usize) -> Option<()> {
        for plane in &mut self.planes {
            *plane = Bits::read(bytes, 2 * peers, count)?;
        }
        for list in &mut self.field {
            let pairs: Vec<[F; 2]> = pod_collect_to_vec(bytes.split_off(..2 * F::BYTES * count)?);
            *list = pairs.into_iter().map(|[value, mac]| Share { value, mac }).collect();
        }
        Some(())
    }
}
