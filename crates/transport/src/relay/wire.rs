//! What a party and a relay say to each other before a connection is joined to another.

use std::io::{self, ErrorKind, Read};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use socket2::{SockRef, TcpKeepalive};

use crate::tls::{KeyPair, PublicKey};

/// Starts the relay's greeting and all that is signed for it. Every version keeps it.
pub const MAGIC: &[u8; 14] = b"cotally relay\0";
pub const VERSION: u8 = 1;
/// A party has at most 999 peers.
const MOST_ITEMS: usize = 1000;
/// How long either side waits for the other's next step.
pub const PATIENCE: Duration = Duration::from_secs(10);
/// Sent to a registered party in the place of a ticket, to learn whether it is still there.
pub const HEARTBEAT: Item = [0; 32];
const KEEPALIVE: Duration = Duration::from_secs(60);

/// A public key, a ticket or a challenge.
pub type Item = [u8; 32];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The items are the keys that may call.
    Register,
    /// The item is the key of the party that is called.
    Call,
    /// The item is the call's ticket.
    Answer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Granted,
    Absent,
    NotAPeer,
    Taken,
    Full,
    NotServed,
}

impl Reply {
    pub fn from_byte(byte: u8) -> Option<Self> {
        use Reply::*;
        [Granted, Absent, NotAPeer, Taken, Full, NotServed].get(usize::from(byte)).copied()
    }
}

pub struct Request {
    pub kind: Kind,
    pub key: Item,
    pub items: Vec<Item>,
}

impl Request {
    pub fn new(kind: Kind, own: &KeyPair, items: &[Item]) -> Self {
        Self { kind, key: *own.public().as_bytes(), items: items.into() }
    }

    pub fn signed(&self, own: &KeyPair, challenge: &Item) -> Vec<u8> {
        [self.bytes(), own.sign(&self.statement(challenge))].concat()
    }

    /// Fails unless the holder of its key made it for this challenge.
    pub fn read(from: &mut Deadline, challenge: &Item) -> io::Result<Self> {
        let invalid = Err(ErrorKind::InvalidData.into());
        let [kind, count @ ..] = from.array::<3>()?;
        let count = usize::from(u16::from_le_bytes(count));
        let kind = match (kind, count) {
            (0, ..=MOST_ITEMS) => Kind::Register,
            (1, 1) => Kind::Call,
            (2, 1) => Kind::Answer,
            _ => return invalid,
        };
        let key = from.array()?;
        let items = (0..count).map(|_| from.array()).collect::<io::Result<_>>()?;
        let (request, signature) = (Self { kind, key, items }, from.array::<64>()?);
        let is_proved = PublicKey::from(key).has_signed(&request.statement(challenge), &signature);
        if is_proved { Ok(request) } else { invalid }
    }

    fn bytes(&self) -> Vec<u8> {
        let count = (self.items.len() as u16).to_le_bytes();
        [&[self.kind as u8][..], &count, &self.key, self.items.as_flattened()].concat()
    }

    fn statement(&self, challenge: &Item) -> Vec<u8> {
        [&MAGIC[..], &[VERSION], challenge, &self.bytes()].concat()
    }
}

/// Reads that must all end in time, however slowly the bytes trickle in. None reads ahead.
pub struct Deadline<'a> {
    socket: &'a TcpStream,
    end: Instant,
}

impl<'a> Deadline<'a> {
    pub fn new(socket: &'a TcpStream, allowed: Duration) -> Self {
        Self { socket, end: Instant::now() + allowed }
    }

    pub fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map(|()| bytes)
    }
}

impl Read for Deadline<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.end.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Err(ErrorKind::TimedOut.into());
        }
        self.socket.set_read_timeout(Some(left))?;
        self.socket.read(buffer).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => ErrorKind::TimedOut.into(),
            _ => error,
        })
    }
}

pub fn configure(socket: &TcpStream) -> io::Result<()> {
    socket.set_nonblocking(false)?;
    socket.set_nodelay(true)?;
    socket.set_write_timeout(Some(PATIENCE))?;
    SockRef::from(socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))
}
