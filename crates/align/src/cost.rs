//! What an alignment takes, worked out without data.

use algebra::P128;
use mascot::fresh_vole;

use crate::Terms;

const HALF_BYTES: u64 = 16;
/// Hashing, decoding and sorting one key; and encoding it, which only the receiver does.
const SECONDS_A_KEY: f64 = 1e-6;
const SECONDS_TO_ENCODE: f64 = 0.4e-6;
/// The most that an owner holds for each of its keys, each cell, and the VOLE's batches.
const BYTES_A_KEY: usize = 130;
const BYTES_A_CELL: usize = 48;
const STRETCHING_BYTES: usize = 70_000_000;

/// Of the busier owner, and for the most matches that there can be.
pub struct Cost {
    pub bytes_sent: u64,
    pub rounds: u64,
    pub seconds: f64,
    pub peak_bytes: usize,
}

impl Terms {
    pub fn cost(&self, allows_lpn: bool) -> Cost {
        let (vole, rows) = (fresh_vole::cost::<P128>(self.cells(), allows_lpn), self.sender.rows);
        let uses_lpn = allows_lpn && fresh_vole::is_stretched::<P128>(self.cells());
        let sent = |at: usize, halves: usize| vole.bytes[at] + HALF_BYTES * halves as u64;
        let own_work = rows as f64 * SECONDS_A_KEY + self.receiver.rows as f64 * SECONDS_TO_ENCODE;
        Cost {
            bytes_sent: sent(0, self.receiver.rows).max(sent(1, rows)),
            rounds: vole.rounds + 8,
            seconds: vole.seconds + own_work,
            peak_bytes: rows * BYTES_A_KEY
                + self.cells() * BYTES_A_CELL
                + usize::from(uses_lpn) * STRETCHING_BYTES,
        }
    }
}
