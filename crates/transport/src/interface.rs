//! What a mesh needs from the network beneath it.

use std::time::Duration;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::{Error, Fault};

/// It is called once.
pub type Fill<'a> = &'a mut dyn FnMut(&mut [u8]);

pub(crate) fn filled(length: usize, fill: Fill) -> Vec<u128> {
    let mut blocks = vec![0; length.div_ceil(16)];
    fill(&mut cast_slice_mut(&mut blocks)[..length]);
    blocks
}

/// Ordered, private and authenticated byte streams between one party and each of its peers.
pub trait Transport: Send {
    /// Queues `parts` for a peer and sends what it can. It never waits, so parties that all send
    /// at once cannot deadlock. A broken link is reported by `read`, after what had arrived.
    fn write(&mut self, to: usize, parts: &[&[u8]]);

    /// As [`Transport::write`] of `head` and then `length` bytes, which `fill` writes in place. They
    /// are aligned for blocks, and until then hold only what that peer has been sent before.
    fn compose(&mut self, to: usize, head: &[&[u8]], length: usize, fill: Fill) {
        self.write(to, &[head, &[&cast_slice(&filled(length, fill))[..length]]].concat());
    }

    /// Reads some bytes from a peer, or none if `wait` passes first. While it waits it sends what
    /// is queued, to every peer.
    fn read(&mut self, from: usize, buffer: &mut [u8], wait: Duration) -> Result<usize, Fault>;

    /// Whether the peer has said, since the last call, that it is at work.
    fn is_busy(&mut self, _peer: usize) -> bool {
        false
    }

    /// Sends what is queued, for at most `wait`. Gives a peer with a live link for which
    /// something is still queued, and the number of bytes.
    fn flush(&mut self, wait: Duration) -> Option<(usize, usize)>;

    /// For a party that will read no more. Gives a live peer that has yet to confirm all that was
    /// written, after at most `wait`.
    fn drain(&mut self, _wait: Duration) -> Option<usize> {
        None
    }

    /// Ends all links, taking at most `wait` to see that the peers get what was written.
    fn close(&mut self, wait: Duration);

    /// Bytes put on the wire so far, with the transport's own overhead.
    fn bytes_sent(&self) -> u64;
}

/// A source of independent transports among the same parties: one *channel* for each thread.
pub trait Channels: Send {
    /// Connects to the channel that the peers' call of the same ordinal opens.
    fn open(&mut self) -> Result<Box<dyn Transport>, Error>;
}
