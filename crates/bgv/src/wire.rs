//! Polynomials as they travel: without spare bits, and each with exactly one encoding.

use crate::bits::{Reader, Writer};
use crate::{Integers, Poly, Ring};

fn appended(words: &mut Vec<u64>, count: usize) -> &mut [u64] {
    let first = words.len();
    words.resize(first + count, 0);
    &mut words[first..]
}

impl Ring {
    /// The length of a packed polynomial.
    pub fn packed_words(&self) -> usize {
        (self.degree() * self.moduli().map(|q| q.bits() as usize).sum::<usize>()).div_ceil(64)
    }

    /// Appends [`Ring::packed_words`] words.
    pub fn pack<Form>(&self, poly: &Poly<Form>, words: &mut Vec<u64>) {
        self.pack_into(poly, appended(words, self.packed_words()));
    }

    pub fn pack_into<Form>(&self, poly: &Poly<Form>, words: &mut [u64]) {
        let mut writer = Writer::new(words);
        for (bits, row) in self.moduli().map(|q| q.bits()).zip(self.read(poly)) {
            writer.put_all(row, bits);
        }
        writer.finish();
    }

    /// `None` for a wrong length, a residue out of range or padding that is not zero.
    pub fn unpack<Form>(&self, words: &[u64]) -> Option<Poly<Form>> {
        let (mut poly, mut reader, mut in_range) = (self.blank(), Reader::new(words), true);
        for (ntt, row) in self.each(&mut poly) {
            in_range &= reader.take_all(row, ntt.modulus().bits()) < ntt.modulus().value();
        }
        (in_range && reader.finish()).then_some(poly)
    }
}

impl Integers {
    /// The length of `count` packed integers of `bits` bits.
    pub fn packed_words(count: usize, bits: usize) -> usize {
        (count * bits).div_ceil(64)
    }

    /// Appends [`Integers::packed_words`] words.
    pub fn pack(&self, words: &mut Vec<u64>) {
        let words = appended(words, Self::packed_words(self.len(), self.bits()));
        let (mut writer, low) = (Writer::new(words), self.width() - 1);
        for integer in self.iter() {
            integer[..low].iter().for_each(|&word| writer.put(word, 64));
            writer.put(integer[low], (self.bits() - 64 * low) as u32);
        }
        writer.finish();
    }

    /// `None` for a wrong length or padding that is not zero.
    pub fn unpack(words: &[u64], count: usize, bits: usize) -> Option<Self> {
        let (mut reader, low) = (Reader::new(words), bits.div_ceil(64) - 1);
        let mut unpacked = vec![0; count * (low + 1)];
        for integer in unpacked.chunks_exact_mut(low + 1) {
            integer[..low].iter_mut().for_each(|word| *word = reader.take(64));
            integer[low] = reader.take((bits - 64 * low) as u32);
        }
        reader.finish().then(|| Self::from_words(unpacked, bits))
    }
}
