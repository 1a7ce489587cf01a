//! Arrays as they cross the border with Python.

use algebra::PrimeField;

/// Integers in two's complement, each of the same number of little-endian words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Integers {
    words: Vec<u64>,
    width: usize,
}

impl Integers {
    /// `None` unless `bytes` holds whole integers of `width` words.
    pub fn from_bytes(bytes: &[u8], width: usize) -> Option<Self> {
        let whole = width > 0 && bytes.len().is_multiple_of(width.checked_mul(8)?);
        whole.then(|| Self { words: bytemuck::pod_collect_to_vec(bytes), width })
    }

    /// `words` holds whole integers of `width` words.
    pub fn from_words(words: Vec<u64>, width: usize) -> Self {
        assert!(width > 0 && words.len().is_multiple_of(width));
        Self { words, width }
    }

    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.width
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The sign goes on for ever.
    #[inline]
    pub fn bit(&self, index: usize, position: usize) -> bool {
        let position = position.min(64 * self.width - 1);
        self.words[index * self.width + position / 64] >> (position % 64) & 1 == 1
    }

    pub fn residues<F: PrimeField>(&self) -> Vec<F> {
        self.words.chunks_exact(self.width).map(F::from_signed).collect()
    }

    /// Whether each lies in (−p/2, p/2).
    pub(crate) fn fit<F: PrimeField>(&self) -> bool {
        let centred = Self::centred(&self.residues::<F>());
        let width = self.width.max(centred.width);
        self.extended(width).eq(centred.extended(width))
    }

    fn extended(&self, width: usize) -> impl Iterator<Item = u64> {
        self.words.chunks_exact(self.width).flat_map(move |words| {
            let sign = (words[words.len() - 1] >> 63).wrapping_neg();
            words.iter().copied().chain(std::iter::repeat(sign)).take(width)
        })
    }

    /// The representatives in (−p/2, p/2).
    pub fn centred<F: PrimeField>(values: &[F]) -> Self {
        let mut words = Vec::with_capacity(values.len() * F::BYTES / 8);
        values.iter().for_each(|value| value.push_signed(&mut words));
        Self { words, width: F::BYTES / 8 }
    }
}

impl FromIterator<i64> for Integers {
    fn from_iter<I: IntoIterator<Item = i64>>(values: I) -> Self {
        Self { words: values.into_iter().map(i64::cast_unsigned).collect(), width: 1 }
    }
}
