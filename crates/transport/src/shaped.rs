//! Makes the links between parties on one machine as slow as a given network.
//!
//! The sender stamps each write with the time at which it starts to arrive, by the clock that the
//! parties share. The receiver holds each byte back until it is due.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut};

use crate::{Channels, Error, Fault, Transport};

/// A long write is handed over in pieces of this many seconds, so it is not taken for silence.
const PIECE_SECONDS: f64 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Network {
    /// Of each link, in each direction.
    pub bits_per_second: f64,
    pub round_trip: Duration,
}

impl Network {
    fn nanos_to_send(self, bytes: u64) -> u64 {
        (bytes as f64 * 8e9 / self.bits_per_second).ceil() as u64
    }

    fn piece_bytes(self) -> u64 {
        ((self.bits_per_second / 8.0 * PIECE_SECONDS) as u64).max(1)
    }
}

/// Nanoseconds by the wall clock, which unlike an `Instant` can be told to another process.
fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_nanos() as u64)
}

pub struct ShapedChannels {
    inner: Box<dyn Channels>,
    network: Network,
    /// For each peer, when the link to it will have sent all that any channel has written.
    busy_until: Arc<[AtomicU64]>,
}

impl ShapedChannels {
    /// Every party must shape its channels, and with the same network.
    pub fn new(inner: Box<dyn Channels>, network: Network, parties: usize) -> Self {
        Self { inner, network, busy_until: (0..parties).map(|_| AtomicU64::new(0)).collect() }
    }
}

impl Channels for ShapedChannels {
    fn open(&mut self) -> Result<Box<dyn Transport>, Error> {
        Ok(Box::new(ShapedTransport {
            inner: self.inner.open()?,
            network: self.network,
            busy_until: Arc::clone(&self.busy_until),
            incoming: vec![Incoming::default(); self.busy_until.len()],
            stamp_bytes: 0,
        }))
    }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Stamp {
    arrival: u64,
    length: u64,
}

/// How far one write of a peer has been read.
#[derive(Clone, Copy, Default)]
struct Incoming {
    stamp: Stamp,
    stamp_read: usize,
    delivered: u64,
}

struct ShapedTransport {
    inner: Box<dyn Transport>,
    network: Network,
    busy_until: Arc<[AtomicU64]>,
    incoming: Vec<Incoming>,
    stamp_bytes: u64,
}

impl Transport for ShapedTransport {
    fn write(&mut self, to: usize, parts: &[&[u8]]) {
        let length = parts.iter().map(|part| part.len() as u64).sum();
        if length == 0 {
            return;
        }
        let (now, sending) = (now(), self.network.nanos_to_send(length));
        let reserve = |busy: u64| busy.max(now).saturating_add(sending);
        let departure = self.busy_until[to].update(Relaxed, Relaxed, reserve).max(now);
        let delay = (self.network.round_trip / 2).as_nanos() as u64;
        let stamp = Stamp { arrival: departure.saturating_add(delay), length };
        self.inner.write(to, &[&[bytes_of(&stamp)], parts].concat());
        self.stamp_bytes += size_of::<Stamp>() as u64;
    }

    fn read(&mut self, from: usize, buffer: &mut [u8], wait: Duration) -> Result<usize, Fault> {
        let start = Instant::now();
        let left = || wait.saturating_sub(start.elapsed());
        let incoming = &mut self.incoming[from];
        while incoming.stamp_read < size_of::<Stamp>() {
            let rest = &mut bytes_of_mut(&mut incoming.stamp)[incoming.stamp_read..];
            match self.inner.read(from, rest, left())? {
                0 => return Ok(0),
                count => incoming.stamp_read += count,
            }
        }

        let Stamp { arrival, length } = incoming.stamp;
        let piece = self.network.piece_bytes().min(length - incoming.delivered);
        let piece = piece.min(buffer.len() as u64);
        let due = arrival.saturating_add(self.network.nanos_to_send(incoming.delivered + piece));
        let pause = || left().min(Duration::from_nanos(due.saturating_sub(now())));
        while now() < due {
            if left().is_zero() {
                return Ok(0);
            }
            self.inner.flush(pause());
            thread::sleep(pause());
        }

        let count = self.inner.read(from, &mut buffer[..piece as usize], left())?;
        incoming.delivered += count as u64;
        if incoming.delivered == length {
            *incoming = Incoming::default();
        }
        Ok(count)
    }

    fn flush(&mut self, wait: Duration) -> Option<(usize, usize)> {
        self.inner.flush(wait)
    }

    fn is_busy(&mut self, peer: usize) -> bool {
        self.inner.is_busy(peer)
    }

    fn drain(&mut self, wait: Duration) -> Option<usize> {
        self.inner.drain(wait)
    }

    fn close(&mut self, wait: Duration) {
        self.inner.close(wait);
    }

    fn bytes_sent(&self) -> u64 {
        self.inner.bytes_sent().saturating_sub(self.stamp_bytes)
    }
}
