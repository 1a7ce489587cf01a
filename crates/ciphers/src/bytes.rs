//! One byte of each of many blocks or keys: as eight planes, which may be secret, or as plain bytes.

use std::ops::Range;

use boolean::Bits;

use crate::{gf256, planes};

/// Elements of GF(2⁸).
pub trait Bytes: Clone {
    fn count(&self) -> usize;
    /// `other` is as long, or one byte for all.
    fn add(&mut self, other: &Self);
    /// Multiplies by x.
    fn double(&mut self);
    /// End to end.
    fn join(parts: &[&Self]) -> Self;
    fn part(&self, range: Range<usize>) -> Self;
}

impl Bytes for Vec<Bits> {
    fn count(&self) -> usize {
        self[0].len()
    }

    fn add(&mut self, other: &Self) {
        self.iter_mut().zip(other).for_each(|(plane, other)| planes::add_key(plane, other));
    }

    fn double(&mut self) {
        self.rotate_right(1);
        let (overflow, rest) = self.split_first_mut().expect("a byte has planes");
        planes::ones(gf256::OVERFLOW >> 1).for_each(|bit| rest[bit] ^= overflow);
    }

    fn join(parts: &[&Self]) -> Self {
        planes::join(&Vec::from_iter(parts.iter().map(|part| &part[..])))
    }

    fn part(&self, range: Range<usize>) -> Self {
        self.iter().map(|plane| plane.slice(range.clone())).collect()
    }
}

impl Bytes for Vec<u8> {
    fn count(&self) -> usize {
        self.len()
    }

    fn add(&mut self, other: &Self) {
        match other[..] {
            [other] => self.iter_mut().for_each(|byte| *byte ^= other),
            _ => self.iter_mut().zip(other).for_each(|(byte, other)| *byte ^= other),
        }
    }

    fn double(&mut self) {
        self.iter_mut().for_each(|byte| *byte = (*byte << 1) ^ ((*byte >> 7) * gf256::OVERFLOW));
    }

    fn join(parts: &[&Self]) -> Self {
        Vec::from_iter(parts.iter().map(|part| &part[..])).concat()
    }

    fn part(&self, range: Range<usize>) -> Self {
        self[range].to_vec()
    }
}
