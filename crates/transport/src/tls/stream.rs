//! The bytes to and from one peer, which outlive the connection that carries them.
//!
//! What is written is kept until the peer has read it. On a new connection those same bytes are
//! sent again, and the reader passes over each position that it has had. So nothing is ever
//! recomputed, and nothing that was said can be replaced.

use super::kept::Kept;
use super::link::{Broken, Link};
use crate::interface::Fill;

/// A frame's header is a kind in its top byte, and a number.
const KIND_SHIFT: u32 = 56;
/// So many bytes follow.
const DATA: u64 = 1;
/// On this connection, data starts at that position.
const START: u64 = 2;
/// All before that position has been read.
const READ: u64 = 3;
/// The same, from a party that is at work and not waiting for this peer.
const BUSY: u64 = 4;

const LONGEST_FRAME: usize = 272 << 10;
/// After reading this much, say so with the next data; or after that much, at once.
const TELL_WITH_DATA: u64 = 64 << 10;
const TELL_ALONE: u64 = 1 << 20;
/// Far more than a network holds. It bounds what a peer can make us keep.
const MOST_UNCONFIRMED: u64 = 64 << 20;
/// Bounds the work of one call when a peer sends frames that hold nothing new.
const FRAMES_A_CALL: usize = 1024;

pub struct Stream {
    pub link: Link,
    kept: Kept,
    /// Up to here, this connection has been given it.
    handed: u64,
    received: u64,
    told: u64,
    incoming: Incoming,
    sent_on_old_links: u64,
    /// For the owner to read and clear.
    pub has_heard: bool,
    pub has_spoken: bool,
    pub peer_is_busy: bool,
}

#[derive(Default)]
struct Incoming {
    header: [u8; 8],
    filled: usize,
    /// Of the next byte of data, and how many its frame still has.
    position: u64,
    left: u64,
}

fn header(kind: u64, number: u64) -> [u8; 8] {
    (kind << KIND_SHIFT | number).to_le_bytes()
}

impl Stream {
    pub fn new(link: Link) -> Self {
        Self {
            link,
            kept: Kept::default(),
            handed: 0,
            received: 0,
            told: 0,
            incoming: Incoming::default(),
            sent_on_old_links: 0,
            has_heard: false,
            has_spoken: false,
            peer_is_busy: false,
        }
    }

    /// Goes on over another connection to the same process.
    pub fn resume(&mut self, link: Link) {
        self.sent_on_old_links += std::mem::replace(&mut self.link, link).bytes_sent();
        (self.handed, self.incoming) = (self.kept.held.start, Incoming::default());
        self.link.write(&[&header(START, self.handed)]);
        self.tell(false);
    }

    pub fn bytes_sent(&self) -> u64 {
        self.sent_on_old_links + self.link.bytes_sent()
    }

    /// What the socket has yet to take.
    pub fn queued(&self) -> usize {
        self.unhanded() + self.link.queued()
    }

    pub fn is_confirmed(&self) -> bool {
        self.kept.held.is_empty()
    }

    pub fn write(&mut self, parts: &[&[u8]]) {
        self.hear_confirmations();
        parts.iter().for_each(|part| self.kept.copy(part));
        self.send();
    }

    pub fn compose(&mut self, head: &[&[u8]], length: usize, fill: Fill) {
        self.hear_confirmations();
        self.kept.compose(head, length, fill);
        self.send();
    }

    fn hear_confirmations(&mut self) {
        if self.kept.held.end - self.kept.held.start > TELL_ALONE {
            // A fault is found again by the next read.
            let _ = self.has_data();
        }
    }

    /// Moves as much to the socket as it takes.
    pub fn send(&mut self) {
        self.link.send_backlog();
        while self.link.queued() == 0 && self.link.can_send() && self.unhanded() > 0 {
            let end = self.handed + self.unhanded().min(LONGEST_FRAME) as u64;
            let (read, data) = (header(READ, self.received), header(DATA, end - self.handed));
            let tells = self.received - self.told >= TELL_WITH_DATA;
            let headers = [if tells { &read[..] } else { &[] }, &data].into_iter();
            self.link.write(&Vec::from_iter(headers.chain(self.kept.slices(self.handed..end))));
            self.told = if tells { self.received } else { self.told };
            (self.handed, self.has_spoken) = (end, true);
        }
        self.kept.forget(self.handed.saturating_sub(MOST_UNCONFIRMED));
    }

    /// Says how much has been read.
    pub fn tell(&mut self, is_busy: bool) {
        self.link.write(&[&header(if is_busy { BUSY } else { READ }, self.received)]);
        self.told = self.received;
    }

    /// Gives 0 if nothing has arrived.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Broken> {
        if !self.has_data()? {
            return Ok(0);
        }
        let count = self.take(buffer, u64::MAX)?;
        self.received += count as u64;
        if self.received - self.told >= TELL_ALONE {
            self.tell(false);
        }
        Ok(count)
    }

    /// For a party that needs nothing more: lets the peer forget all that has arrived.
    pub fn discard(&mut self) -> Result<(), Broken> {
        let mut unwanted = [0; 1 << 14];
        let mut reads = std::iter::repeat_with(|| self.read(&mut unwanted)).take(FRAMES_A_CALL);
        let last = reads.find(|read| !matches!(read, Ok(1..)));
        if self.told < self.received {
            self.tell(false);
        }
        last.transpose().map(drop)
    }

    /// Acts on all frames up to the next new data, and says whether any is there.
    pub fn has_data(&mut self) -> Result<bool, Broken> {
        for _ in 0..FRAMES_A_CALL {
            let Incoming { position, left, filled, .. } = self.incoming;
            let count = if left == 0 {
                let count = self.link.read(&mut self.incoming.header[filled..])?;
                self.has_heard |= count > 0;
                self.incoming.filled += count;
                self.obey()?;
                count
            } else if position < self.received {
                self.take(&mut [0; 1 << 14], self.received - position)?
            } else {
                let has_data = self.link.has_data()?;
                self.has_heard |= has_data;
                return Ok(has_data);
            };
            if count == 0 {
                break;
            }
        }
        Ok(false)
    }

    /// Reads from the current frame.
    fn take(&mut self, buffer: &mut [u8], most: u64) -> Result<usize, Broken> {
        let wanted = self.incoming.left.min(most).min(buffer.len() as u64);
        let count = self.link.read(&mut buffer[..wanted as usize])?;
        self.has_heard |= count > 0;
        self.incoming.position += count as u64;
        self.incoming.left -= count as u64;
        Ok(count)
    }

    /// A header that is refused stays, so the stream stays broken.
    fn obey(&mut self) -> Result<(), Broken> {
        if self.incoming.filled < self.incoming.header.len() {
            return Ok(());
        }
        let header = u64::from_le_bytes(self.incoming.header);
        match (header >> KIND_SHIFT, header % (1 << KIND_SHIFT)) {
            (DATA, length) => self.incoming.left = length,
            (START, position) if position <= self.received => self.incoming.position = position,
            (kind @ (READ | BUSY), position) => {
                self.kept.forget(position.min(self.handed));
                self.peer_is_busy |= kind == BUSY;
            }
            _ => return Err(Broken::Garbled),
        }
        self.incoming.filled = 0;
        Ok(())
    }

    fn unhanded(&self) -> usize {
        (self.kept.held.end - self.handed) as usize
    }
}
