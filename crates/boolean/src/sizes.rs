//! The sizes of the statistical checks, from which `scripts/levels` recomputes their chances.

use spdz::Security;

use crate::bridge::{dabits, edabits};
use crate::minimac;
use crate::tinyot::{sizing, zero_test};

pub struct Sizes {
    pub tested_bits: usize,
    /// Each number of rows that a batch of triples can have, with their least length.
    pub shortest_rows: Vec<[usize; 2]>,
    pub parity_tests: usize,
    pub deals: usize,
    pub groups: usize,
    pub minimac_bytes: usize,
    pub minimac_tests: usize,
}

impl Sizes {
    pub fn of(security: Security) -> Self {
        let shortest = |rows| [rows, sizing::least_len(security, rows)];
        Self {
            tested_bits: zero_test::tested_bits(security),
            shortest_rows: sizing::ROWS.map(shortest).collect(),
            parity_tests: dabits::tests(security),
            deals: edabits::deals(security),
            groups: edabits::GROUPS,
            minimac_bytes: minimac::dimension(security),
            minimac_tests: minimac::tests(security),
        }
    }
}
