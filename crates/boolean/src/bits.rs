//! Lists of bits that each carry some blocks: MACs and keys, or labels.

use std::ops::{BitXor, BitXorAssign, Range};

use algebra::blocks;
use bytemuck::{cast_slice, pod_collect_to_vec};

use crate::Plain;
use crate::plain::ranges;

/// Bit-sliced: the bits are packed into words, and their blocks lie in columns beside them. XOR of
/// two lists is XOR of what they stand for.
///
/// Secret bits under a [`TinyOt`](crate::TinyOt) key are this party's shares, with two columns for
/// each peer: the MACs on these shares, and the keys for the peer's. Clear bits have no columns.
#[derive(Clone, Default)]
pub struct Bits {
    pub(crate) plain: Plain,
    pub(crate) columns: Vec<Vec<u128>>,
}

/// Peers are numbered in order, without this party.
pub(crate) const fn mac(peer: usize) -> usize {
    2 * peer
}

pub(crate) const fn key(peer: usize) -> usize {
    2 * peer + 1
}

impl Bits {
    pub fn clear(plain: Plain) -> Self {
        Self { plain, columns: Vec::new() }
    }

    /// The bits, if they are clear; else this party's shares, or the masked values.
    pub fn plain(&self) -> &Plain {
        &self.plain
    }

    /// The MACs on this party's shares, under the i-th peer's offset.
    pub fn macs(&self, peer: usize) -> &[u128] {
        &self.columns[mac(peer)]
    }

    /// This party's keys for the i-th peer's shares: MAC = key ⊕ share·offset.
    pub fn keys(&self, peer: usize) -> &[u128] {
        &self.columns[key(peer)]
    }

    pub fn len(&self) -> usize {
        self.plain.len()
    }

    pub fn is_empty(&self) -> bool {
        self.plain.is_empty()
    }

    /// Zeros of the same kind.
    pub fn zeros(&self, len: usize) -> Self {
        self.map(Plain::filled(false, len), |_| vec![0; len])
    }

    /// The first bit, so many times.
    pub fn repeated(&self, len: usize) -> Self {
        self.map(Plain::filled(self.plain.get(0), len), |column| vec![column[0]; len])
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        self.map(self.plain.slice(range.clone()), |column| column[range.clone()].to_vec())
    }

    /// Consecutive parts of these lengths.
    pub fn split(&self, lengths: impl IntoIterator<Item = usize>) -> Vec<Self> {
        ranges(lengths).map(|range| self.slice(range)).collect()
    }

    pub fn gather(&self, positions: &[usize]) -> Self {
        let pick = |column: &[u128]| positions.iter().map(|&at| column[at]).collect();
        self.map(Plain::of(positions, |&at| self.plain.get(at)), pick)
    }

    /// A position beyond the end gives zero.
    pub(crate) fn gather_or_zero(&self, positions: &[u32]) -> Self {
        let words = self.plain.words();
        let bit = |at: usize| words.get(at / 64).map_or(0, |word| word >> (at % 64)) & 1 == 1;
        self.map(Plain::of(positions, |&at| bit(at as usize)), |column| {
            positions.iter().map(|&at| column.get(at as usize).copied().unwrap_or(0)).collect()
        })
    }

    pub fn concat<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let parts = Vec::from_iter(parts);
        let mut all = parts.first().map_or_else(Self::default, |first| first.zeros(0));
        all.reserve(parts.iter().map(|part| part.len()).sum());
        parts.into_iter().for_each(|part| all.extend(part, 0..part.len()));
        all
    }

    /// Appends some of `other`. A list that was made by `default` takes on its kind.
    pub fn extend(&mut self, other: &Self, range: Range<usize>) {
        self.columns.resize(other.columns.len().max(self.columns.len()), Vec::new());
        self.plain.append(&other.plain.slice(range.clone()));
        for (column, other) in self.columns.iter_mut().zip(&other.columns) {
            column.extend_from_slice(&other[range.clone()]);
        }
    }

    /// Removes the last `count` bits, and gives them.
    pub fn take(&mut self, count: usize) -> Self {
        let kept = self.len().checked_sub(count).expect("too few bits are left");
        if kept == 0 {
            return std::mem::replace(self, self.zeros(0));
        }
        let plain = self.plain.slice(kept..kept + count);
        self.plain.resize(kept);
        Self { plain, columns: self.columns.iter_mut().map(|each| each.split_off(kept)).collect() }
    }

    /// Adds each of `others` whose public factor is set.
    pub fn add_scaled(&mut self, others: &Self, factors: &Plain) {
        self.plain ^= &(&others.plain & factors);
        for (column, other) in self.columns.iter_mut().zip(&others.columns) {
            blocks::add_where(column, other, factors.words());
        }
    }

    pub(crate) fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(self.plain.bytes());
        self.columns.iter().for_each(|column| bytes.extend_from_slice(cast_slice(column)));
    }

    /// Takes what [`Bits::write`] wrote off the front of `bytes`.
    pub(crate) fn read(bytes: &mut &[u8], columns: usize, len: usize) -> Option<Self> {
        let plain = Plain::from_bytes(bytes.split_off(..len.div_ceil(8))?, len);
        let columns = (0..columns).map(|_| bytes.split_off(..16 * len).map(pod_collect_to_vec));
        Some(Self { plain, columns: columns.collect::<Option<_>>()? })
    }

    pub fn reserve(&mut self, more: usize) {
        self.columns.iter_mut().for_each(|column| column.reserve_exact(more));
    }

    /// Moves the last `count` bits to the end of `other`, and keeps the memory.
    pub(crate) fn move_to(&mut self, other: &mut Self, count: usize) {
        let kept = self.len() - count;
        other.extend(self, kept..self.len());
        self.truncate(kept);
    }

    /// Keeps the memory.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.plain.resize(len);
        self.columns.iter_mut().for_each(|column| column.truncate(len));
    }

    fn map(&self, plain: Plain, column: impl Fn(&[u128]) -> Vec<u128>) -> Self {
        Self { plain, columns: self.columns.iter().map(|each| column(each)).collect() }
    }
}

impl BitXorAssign<&Self> for Bits {
    fn bitxor_assign(&mut self, other: &Self) {
        assert_eq!(self.columns.len(), other.columns.len());
        self.plain ^= &other.plain;
        for (column, other) in self.columns.iter_mut().zip(&other.columns) {
            blocks::add(column, other);
        }
    }
}

impl BitXor for &Bits {
    type Output = Bits;

    fn bitxor(self, other: Self) -> Bits {
        let mut sum = self.clone();
        sum ^= other;
        sum
    }
}
