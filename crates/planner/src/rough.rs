//! Rough costs, by which the compiler chooses between algorithms before there is a listing to price.
//! They are in triples and random bits of the field.

use spdz::Security;
use spdz::sort::index_bits;
use spdz::sort::quicksort::expected_comparisons;

use crate::security::allow_boolean;

/// A comparison in the field takes a random bit and about 1.5 triples for each bit.
pub(crate) const A_COMPARED_BIT: f64 = 2.5;
/// So many AND gates take as long as a triple.
const GATES_A_TRIPLE: f64 = 14.0;
/// It takes five AND gates. They count for more here, as a sort's shuffle is cheaper than its price.
const SELECTING_A_BIT: f64 = 7.5;

/// On average, rounded up.
pub fn sort_comparisons(batch: usize, rows: usize) -> usize {
    expected_comparisons(batch, rows).ceil() as usize
}

pub struct RoughCosts {
    parties: usize,
    has_bits: bool,
}

impl RoughCosts {
    pub fn new(security: Security, parties: usize) -> Self {
        Self { parties, has_bits: allow_boolean(security, "").is_ok() }
    }

    /// Of one between the field's values, in the Boolean domain where the level allows that.
    pub fn comparison(&self, bits: usize) -> f64 {
        if self.has_bits { 0.4 * bits as f64 + 3.5 } else { A_COMPARED_BIT * bits as f64 }
    }

    /// Of a `permute` of one table.
    pub fn permute(&self, rows: usize, columns: usize) -> f64 {
        (self.parties * index_bits(rows)) as f64 * rows as f64 * (columns + 1) as f64
    }

    /// Of a `select` among one batch of keys, for so many ranks and the keys that follow them.
    pub fn select(&self, rows: usize, key_bits: usize, ranks: usize) -> f64 {
        let gates = ranks as f64 * (SELECTING_A_BIT * key_bits as f64 + 4.0);
        rows as f64 * (self.comparison(key_bits) + gates / GATES_A_TRIPLE)
    }

    /// Of a `sort` of one table, by a key of so many bits.
    pub fn sort(&self, rows: usize, columns: usize, key_bits: usize) -> f64 {
        let bits = key_bits + index_bits(rows);
        // In the Boolean domain each key is converted once, and a comparison is an AND gate a bit.
        let each = if self.has_bits { bits as f64 / GATES_A_TRIPLE } else { self.comparison(bits) };
        self.permute(rows, columns)
            + rows as f64 * self.comparison(bits)
            + sort_comparisons(1, rows) as f64 * each
    }
}
