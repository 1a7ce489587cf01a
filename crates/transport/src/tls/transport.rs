//! A channel that its thread shares with the I/O thread.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::channel::Channel;
use super::io_thread::IoThread;
use super::locked;
use crate::interface::Fill;
use crate::{Fault, Transport};

pub struct TlsTransport {
    channel: Arc<Mutex<Channel>>,
    _io_thread: Arc<IoThread>,
}

impl TlsTransport {
    pub fn new(channel: Channel, io_thread: &Arc<IoThread>) -> Self {
        Self { channel: io_thread.adopt(channel), _io_thread: Arc::clone(io_thread) }
    }
}

impl Transport for TlsTransport {
    fn write(&mut self, to: usize, parts: &[&[u8]]) {
        locked(&self.channel).write(to, parts);
    }

    fn compose(&mut self, to: usize, head: &[&[u8]], length: usize, fill: Fill) {
        locked(&self.channel).compose(to, head, length, fill);
    }

    fn read(&mut self, from: usize, buffer: &mut [u8], wait: Duration) -> Result<usize, Fault> {
        locked(&self.channel).read(from, buffer, wait)
    }

    fn is_busy(&mut self, peer: usize) -> bool {
        locked(&self.channel).is_busy(peer)
    }

    fn flush(&mut self, wait: Duration) -> Option<(usize, usize)> {
        locked(&self.channel).flush(wait)
    }

    fn drain(&mut self, wait: Duration) -> Option<usize> {
        locked(&self.channel).drain(wait)
    }

    fn close(&mut self, wait: Duration) {
        locked(&self.channel).close(wait);
    }

    fn bytes_sent(&self) -> u64 {
        locked(&self.channel).bytes_sent()
    }
}

/// Or the peers would take it for an outage.
impl Drop for TlsTransport {
    fn drop(&mut self) {
        self.close(Duration::ZERO);
    }
}
