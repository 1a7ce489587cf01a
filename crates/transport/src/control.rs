//! How another thread watches and stops a running party.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::Error;

#[derive(Default)]
pub struct Control {
    interrupted: AtomicBool,
    progress: AtomicU64,
    awaited: Mutex<Vec<String>>,
}

impl Control {
    /// Makes every wait of this party end with [`Error::Interrupted`].
    pub fn interrupt(&self) {
        self.interrupted.store(true, Relaxed);
    }

    pub fn go_on(&self) -> Result<(), Error> {
        if self.interrupted.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// The fraction of the work that is done.
    pub fn progress(&self) -> f64 {
        f64::from_bits(self.progress.load(Relaxed))
    }

    pub fn set_progress(&self, fraction: f64) {
        self.progress.store(fraction.clamp(0.0, 1.0).to_bits(), Relaxed);
    }

    /// The peers that have yet to connect, or to approve the run.
    pub fn awaited(&self) -> Vec<String> {
        self.awaited.lock().map(|names| names.clone()).unwrap_or_default()
    }

    pub fn set_awaited(&self, names: Vec<String>) {
        if let Ok(mut awaited) = self.awaited.lock() {
            *awaited = names;
        }
    }
}
