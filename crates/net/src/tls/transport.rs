//! A lane that its thread shares with the keeper.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::keeper::Keeper;
use super::lane::Lane;
use super::locked;
use crate::transport::Fill;
use crate::{Fault, Transport};

pub struct TlsTransport {
    lane: Arc<Mutex<Lane>>,
    _keeper: Arc<Keeper>,
}

impl TlsTransport {
    pub fn new(lane: Lane, keeper: &Arc<Keeper>) -> Self {
        Self { lane: keeper.adopt(lane), _keeper: Arc::clone(keeper) }
    }
}

impl Transport for TlsTransport {
    fn write(&mut self, to: usize, parts: &[&[u8]]) {
        locked(&self.lane).write(to, parts);
    }

    fn compose(&mut self, to: usize, head: &[&[u8]], length: usize, fill: Fill) {
        locked(&self.lane).compose(to, head, length, fill);
    }

    fn read(&mut self, from: usize, buffer: &mut [u8], wait: Duration) -> Result<usize, Fault> {
        locked(&self.lane).read(from, buffer, wait)
    }

    fn is_busy(&mut self, peer: usize) -> bool {
        locked(&self.lane).is_busy(peer)
    }

    fn flush(&mut self, wait: Duration) -> Option<(usize, usize)> {
        locked(&self.lane).flush(wait)
    }

    fn drain(&mut self, wait: Duration) -> Option<usize> {
        locked(&self.lane).drain(wait)
    }

    fn close(&mut self, wait: Duration) {
        locked(&self.lane).close(wait);
    }

    fn bytes_sent(&self) -> u64 {
        locked(&self.lane).bytes_sent()
    }
}

/// Or the peers would take it for an outage.
impl Drop for TlsTransport {
    fn drop(&mut self) {
        self.close(Duration::ZERO);
    }
}
