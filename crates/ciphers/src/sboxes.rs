//! Public tables of at most a byte to a byte.

use boolean::Bits;
use net::Abort;

use crate::planes;

/// From some indices to their entries, as planes or as bytes. There are equally many indices for
/// each S-box, those for the first one first.
pub type Substitute<'a, T = Vec<Bits>> = dyn FnMut(T) -> Result<T, Abort> + 'a;

pub struct Sboxes {
    pub index_bits: usize,
    pub entry_bits: usize,
    pub tables: Vec<Vec<u8>>,
}

impl Sboxes {
    pub(crate) fn in_clear(&self, indices: &[Bits]) -> Vec<Bits> {
        let mut bytes = planes::to_bytes(indices.iter().map(Bits::plain));
        let each = bytes.len() / self.tables.len();
        for (bytes, table) in bytes.chunks_mut(each).zip(&self.tables) {
            bytes.iter_mut().for_each(|byte| *byte = table[usize::from(*byte)]);
        }
        planes::from_bytes(&bytes, self.entry_bits)
    }
}
