//! Fields of 1 to 64 bits, packed into words from the lowest bit up.

use bytemuck::{cast_slice, cast_slice_mut};

/// Eight fields of at most so many bits fill whole bytes, and each lies within eight of those.
const SHORT_BITS: u32 = 56;
/// What eight such fields can touch.
const WINDOW: usize = 64;

pub struct Writer<'a> {
    /// Those that are still to be written.
    words: &'a mut [u64],
    pending: u64,
    filled: u32,
}

impl<'a> Writer<'a> {
    pub fn new(words: &'a mut [u64]) -> Self {
        Self { words, pending: 0, filled: 0 }
    }

    /// Appends values that have no more than `bits` bits.
    pub fn put_all(&mut self, mut values: &[u64], bits: u32) {
        if self.filled == 0 && bits <= SHORT_BITS {
            let runs = whole_runs(values.len(), bits, self.words.len());
            let (bytes, size) = (cast_slice_mut::<_, u8>(self.words), bits as usize);
            let eights = values.split_off(..64 * runs).unwrap_or_default().as_chunks::<8>().0;
            for (index, eight) in eights.iter().enumerate() {
                let (window, mut pending) = (&mut bytes[index * size..][..WINDOW], 0);
                for (i, value) in eight.iter().enumerate() {
                    let (start, end) = (i * size, (i + 1) * size);
                    pending |= value << (start % 8);
                    window[start / 8..][..8].copy_from_slice(&pending.to_le_bytes());
                    pending >>= end / 8 * 8 - start / 8 * 8;
                }
            }
            self.words = &mut std::mem::take(&mut self.words)[runs * size..];
        }
        values.iter().for_each(|&value| self.put(value, bits));
    }

    /// Appends the low `bits` bits of `value`.
    #[inline(always)]
    pub fn put(&mut self, value: u64, bits: u32) {
        let value = value & u64::MAX >> (64 - bits);
        self.pending |= value << self.filled;
        self.filled += bits;
        if self.filled >= 64 {
            *self.words.split_off_first_mut().expect("there is room") = self.pending;
            self.filled -= 64;
            self.pending = value.unbounded_shr(bits - self.filled);
        }
    }

    /// Pads with zeros.
    pub fn finish(mut self) {
        self.words.iter_mut().for_each(|word| *word = std::mem::take(&mut self.pending));
    }
}

/// How many runs of 64 fields can be handled by windows, which reach beyond their own bytes.
fn whole_runs(fields: usize, bits: u32, words: usize) -> usize {
    (fields / 64).min(words.saturating_sub(WINDOW / 8) / bits as usize)
}

pub struct Reader<'a> {
    words: &'a [u64],
    position: usize,
}

impl<'a> Reader<'a> {
    pub fn new(words: &'a [u64]) -> Self {
        Self { words, position: 0 }
    }

    /// Reads zeros beyond the end.
    #[inline(always)]
    pub fn take(&mut self, bits: u32) -> u64 {
        let word =
            |i: usize| u128::from(self.words.get(self.position / 64 + i).copied().unwrap_or(0));
        let value = ((word(1) << 64 | word(0)) >> (self.position % 64)) as u64;
        self.position += bits as usize;
        value & u64::MAX >> (64 - bits)
    }

    /// Fills `values`, and gives the largest.
    pub fn take_all(&mut self, mut values: &mut [u64], bits: u32) -> u64 {
        let mut largest = 0;
        if self.position.is_multiple_of(64) && bits <= SHORT_BITS {
            let words = self.words.get(self.position / 64..).unwrap_or_default();
            let (runs, size) = (whole_runs(values.len(), bits, words.len()), bits as usize);
            let eights = values.split_off_mut(..64 * runs).unwrap_or_default();
            for (index, eight) in eights.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                let window = &cast_slice::<_, u8>(words)[index * size..][..WINDOW];
                for (i, value) in eight.iter_mut().enumerate() {
                    let word: u64 = bytemuck::pod_read_unaligned(&window[i * size / 8..][..8]);
                    *value = word >> (i * size % 8) & u64::MAX >> (64 - bits);
                    largest = largest.max(*value);
                }
            }
            self.position += 64 * runs * size;
        }
        for value in values {
            *value = self.take(bits);
            largest = largest.max(*value);
        }
        largest
    }

    /// Whether the input was exactly what was taken, padded with zeros to a whole word.
    pub fn finish(mut self) -> bool {
        self.words.len() == self.position.div_ceil(64) && self.take(64) == 0
    }
}
