//! Fields of 1 to 64 bits, packed into words from the lowest bit up.

pub struct Writer<'a> {
    words: std::slice::IterMut<'a, u64>,
    pending: u64,
    filled: u32,
}

impl<'a> Writer<'a> {
    pub fn new(words: &'a mut [u64]) -> Self {
        Self { words: words.iter_mut(), pending: 0, filled: 0 }
    }

    /// Appends the low `bits` bits of `value`.
    #[inline(always)]
    pub fn put(&mut self, value: u64, bits: u32) {
        let value = value & u64::MAX >> (64 - bits);
        self.pending |= value << self.filled;
        self.filled += bits;
        if self.filled >= 64 {
            *self.words.next().expect("there is room") = self.pending;
            self.filled -= 64;
            self.pending = value.unbounded_shr(bits - self.filled);
        }
    }

    /// Pads with zeros.
    pub fn finish(mut self) {
        self.words.for_each(|word| *word = std::mem::take(&mut self.pending));
    }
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

    /// Whether the input was exactly what was taken, padded with zeros to a whole word.
    pub fn finish(mut self) -> bool {
        self.words.len() == self.position.div_ceil(64) && self.take(64) == 0
    }
}
