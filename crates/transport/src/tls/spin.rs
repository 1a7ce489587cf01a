//! Busy waiting, for as long as it pays.
//!
//! Waking a sleeping thread takes longer than a round trip on loopback. But when parties outnumber
//! cores, or the peer is far away, spinning only takes time from those who have work.

use std::time::Duration;

const SPIN: Duration = Duration::from_micros(100);
const MOST_SKIPS: u32 = 256;

#[derive(Default)]
pub struct Spin {
    /// How many waits go straight to sleep after the next spin that fails.
    penalty: u32,
    skips: u32,
}

impl Spin {
    /// How long the wait that now begins may spin.
    pub fn allowance(&mut self) -> Duration {
        if self.skips == 0 {
            return SPIN;
        }
        self.skips -= 1;
        Duration::ZERO
    }

    pub fn learn(&mut self, allowance: Duration, waited: Duration) {
        if allowance.is_zero() {
            return;
        }
        if waited <= allowance {
            self.penalty /= 2;
        } else {
            self.skips = self.penalty;
            self.penalty = MOST_SKIPS.min(2 * self.penalty + 1);
        }
    }
}
