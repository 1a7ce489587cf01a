//! Shares of up to eight bits under one tag of 64 bits.
//!
//! A linear tag is Σ Xʲ·MACⱼ in GF(2⁶⁴), of the MACs' upper halves. To change the share by e takes e
//! times the upper half of Δ, which is uniform. A stored tag is a hash of a linear one.

use std::array::from_fn;
use std::ops::{BitXorAssign, Range};

use algebra::kernels::Cpu;
use boolean::Bits;
use bytemuck::cast;
use symmetric::OtHash;

use crate::planes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagScheme {
    Linear,
    StoredTags,
}

/// Σ X^(step·i)·termᵢ, modulo X⁶⁴ + X⁴ + X³ + X + 1. No exponent may pass 60.
#[inline(always)]
fn combine<const N: usize>(terms: [u64; N], step: usize) -> u64 {
    let (mut low, mut high) = (0, 0);
    for (i, term) in terms.into_iter().enumerate() {
        low ^= term << (step * i);
        high ^= term >> 1 >> (63 - step * i);
    }
    low ^ high ^ high << 1 ^ high << 3 ^ high << 4
}

#[inline(always)]
fn upper(block: u128) -> u64 {
    cast::<_, [u64; 2]>(block)[1]
}

/// What the block of that bit adds to a linear tag or its key.
#[inline(always)]
pub fn term(block: u128, bit: usize) -> u64 {
    combine([0, upper(block)], bit)
}

/// What each share adds to a key, to give its linear tag.
pub fn multiples(offset: u128) -> [u64; 256] {
    let mut multiples = [0; 256];
    for bit in 0..8 {
        let (without, with) = multiples.split_at_mut(1 << bit);
        with.iter_mut().zip(without).for_each(|(sum, rest)| *sum = *rest ^ term(offset, bit));
    }
    multiples
}

/// From the linear tags on eight shares to the one on their 64 bits. That is as hard to forge, and
/// an eighth as much to hash.
#[inline(always)]
pub fn merge(tags: [u64; 8]) -> u64 {
    combine(tags, 8)
}

/// From linear tags to stored ones (TinyTable's Figure 8), each under the next tweak.
#[inline(always)]
pub fn hash<const N: usize>(hash: &mut OtHash, tags: [u64; N]) -> [u64; N] {
    let mut hashes = [0; N];
    hash.apply(&tags.map(u128::from), [(0, &mut hashes)]);
    hashes.map(upper)
}

/// The blocks from which a word is made. For each peer there is this party's tag, and then its key.
pub fn column(bits: &Bits, word: usize) -> &[u128] {
    if word.is_multiple_of(2) { bits.macs(word / 2) } else { bits.keys(word / 2) }
}

/// Values that are about to be opened.
pub struct Tagged {
    /// Four or eight.
    pub bits: usize,
    pub shares: Vec<u8>,
    /// Word by word.
    pub words: Vec<Vec<u64>>,
}

impl Tagged {
    pub fn zeros(bits: usize, peers: usize, len: usize) -> Self {
        Self { bits, shares: vec![0; len], words: vec![vec![0; len]; 2 * peers] }
    }

    /// The bytes that each eight planes spell, under linear tags.
    pub fn pack(planes: &[Bits], peers: usize) -> Vec<Self> {
        let tagged = |byte: &[Bits; 8]| Self {
            bits: 8,
            shares: planes::to_bytes(byte.iter().map(Bits::plain)),
            words: (0..2 * peers)
                .map(|word| pack(byte.each_ref().map(|x| column(x, word))))
                .collect(),
        };
        planes.as_chunks().0.iter().map(tagged).collect()
    }

    /// New values are zero.
    pub fn resize(&mut self, bits: usize, len: usize) {
        self.bits = bits;
        self.shares.resize(len, 0);
        self.words.iter_mut().for_each(|words| words.resize(len, 0));
    }

    /// Adds that range of each of the lists, end to end, from `at` on.
    pub fn add(&mut self, at: usize, lists: &[Self], range: Range<usize>) {
        for (list, at) in lists.iter().zip((at..).step_by(range.len())) {
            add(&mut self.shares[at..], &list.shares[range.clone()]);
            for (sums, terms) in self.words.iter_mut().zip(&list.words) {
                add(&mut sums[at..], &terms[range.clone()]);
            }
        }
    }
}

pub fn add<T: Copy + BitXorAssign>(sums: &mut [T], terms: &[T]) {
    sums[..terms.len()].iter_mut().zip(terms).for_each(|(sum, &term)| *sum ^= term);
}

/// One word of each byte, from the blocks of its bits.
fn pack(columns: [&[u128]; 8]) -> Vec<u64> {
    let mut words = vec![0; columns[0].len()];
    Cpu::best().vectorized(
        #[inline(always)]
        || {
            let columns = columns.map(|column| &column[..words.len()]);
            for (i, word) in words.iter_mut().enumerate() {
                *word = combine::<8>(from_fn(|bit| upper(columns[bit][i])), 1);
            }
        },
    );
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only then does X come back after 64 squarings, and not after 32.
    #[test]
    fn the_modulus_is_irreducible() {
        let square = |x: u64| (0..64).rfold(0, |sum, bit| combine([x * (x >> bit & 1), sum], 1));
        let squared = |times: usize| (0..times).fold(2, |x, _| square(x));
        assert!(squared(64) == 2 && squared(32) != 2);
    }

    /// So no errors in the shares cancel, and any of them multiply the offset by an element.
    #[test]
    fn each_bit_of_each_share_has_its_own_power_of_x_in_a_merged_tag() {
        let offset: u128 = symmetric::Prg::from_seed(1).random();
        let (multiples, mut power) = (multiples(offset), upper(offset));
        for bit in 0..64 {
            let changes = (1_u64 << bit).to_le_bytes().map(|share| multiples[usize::from(share)]);
            assert_eq!(merge(changes), power);
            power = combine([0, power], 1);
        }
    }
}
