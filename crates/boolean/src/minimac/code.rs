//! Reed-Solomon codes of length 16 over GF(2⁸). A *word* is the 16 bytes of a `u128`, as a MAC is.

use std::array::from_fn;

use crate::gf256::{inverse, times, times_each};

pub const LENGTH: usize = 16;

/// Byte by byte.
pub fn schur(left: u128, right: u128) -> u128 {
    let half = |at: u32| u128::from(times_each((left >> at) as u64, (right >> at) as u64)) << at;
    half(0) | half(64)
}

fn scaled(word: u128, by: u8) -> u128 {
    schur(word, u128::from_le_bytes([by; LENGTH]))
}

/// A codeword begins with its message.
pub struct Code {
    /// The codewords of the messages that are 1 in one byte: Lagrange's polynomials.
    rows: Vec<u128>,
}

impl Code {
    pub fn new(dimension: usize) -> Self {
        let points = 0..dimension as u8;
        let vanishing = |own: u8, at: u8| {
            points
                .clone()
                .filter(|&point| point != own)
                .fold(1, |all, point| times(all, at ^ point))
        };
        let row = |own| {
            let word = u128::from_le_bytes(from_fn(|at| vanishing(own, at as u8)));
            scaled(word, inverse(vanishing(own, own)))
        };
        Self { rows: points.clone().map(row).collect() }
    }

    /// The bytes of a message.
    pub fn dimension(&self) -> usize {
        self.rows.len()
    }

    /// The code in which the products of two codewords lie.
    pub fn squared(&self) -> Self {
        Self::new(2 * self.dimension() - 1)
    }

    /// A short message is filled up with zeros.
    pub fn encode(&self, message: &[u8]) -> u128 {
        self.rows.iter().zip(message).fold(0, |sum, (&row, &byte)| sum ^ scaled(row, byte))
    }

    /// From the MACs or keys of many messages' bits to those of their codewords.
    pub fn combine(&self, of_bits: &[u128]) -> Vec<u128> {
        let units = self.for_each_bit(from_fn(|bit| 1 << bit));
        let sum = |message: &[u128]| {
            units.iter().zip(message).fold(0, |sum, (&unit, &word)| sum ^ schur(unit, word))
        };
        of_bits.chunks(units.len()).map(sum).collect()
    }

    /// The parity of a codeword times the p-th of these is bit p of its message.
    pub fn selectors(&self) -> Vec<u128> {
        let selects = |bit, by| (0..8).all(|at| (times(by, 1 << at) & 1 == 1) == (at == bit));
        self.for_each_bit(from_fn(|bit| {
            (0..=u8::MAX)
                .find(|&by| selects(bit, by))
                .expect("every linear form is a product's bit")
        }))
    }

    /// The XOR of the lowest bits of the bytes in which a message would be.
    pub fn parity(&self, word: &[u8]) -> bool {
        word[..self.dimension()].iter().fold(0, |sum, byte| sum ^ byte) & 1 == 1
    }

    fn for_each_bit(&self, factors: [u8; 8]) -> Vec<u128> {
        self.rows.iter().flat_map(|&row| factors.map(|by| scaled(row, by))).collect()
    }
}
