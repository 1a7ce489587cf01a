//! A connection on its way to becoming a link: TCP, then TLS, then a hello each way.
//!
//! The side that answers says hello first, which tells the dialler that its key was accepted. The
//! dialler's hello comes last and settles the matter, so an attempt that the dialler gave up is
//! never taken for a link.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use bytemuck::pod_read_unaligned;
use mio::net::TcpStream;
use mio::{Interest, Registry};
use rustls::Connection;
use socket2::{SockRef, TcpKeepalive};

use super::cause::Cause;
use super::link::Link;

/// Changes with anything that parties send each other. Every version's hello starts with these two.
const WIRE_VERSION: u32 = 3;
const MAGIC: [u8; 8] = *b"cotally\0";
const PREFIX: usize = 12;
const HELLO_BYTES: usize = PREFIX + 37;
/// Routers forget idle connections, and a peer may be long in starting.
const KEEPALIVE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Run,
    Examine,
}

#[derive(Clone, Copy)]
pub struct Hello {
    /// The channel that it dials for, or is opening.
    pub channel: u32,
    pub purpose: Purpose,
    /// Random for each start of a party.
    pub process: u128,
    /// The peer's process with which it has begun a run, or 0.
    pub yours: u128,
}

pub struct Handshake {
    pub link: Link,
    pub since: Instant,
    connected: bool,
    hello: [u8; HELLO_BYTES],
    heard: usize,
}

impl Handshake {
    pub fn new(socket: TcpStream, tls: Connection, registry: &Registry) -> io::Result<Self> {
        let mut link = Link::new(socket, tls);
        link.watch(registry, Some(Interest::READABLE | Interest::WRITABLE))?;
        Ok(Self {
            link,
            since: Instant::now(),
            connected: false,
            hello: [0; HELLO_BYTES],
            heard: 0,
        })
    }

    pub fn is_connected(&self) -> bool {
        self.connected
    }

    pub fn say_hello(&mut self, Hello { channel, purpose, process, yours }: Hello) {
        let (version, channel) = (WIRE_VERSION.to_le_bytes(), channel.to_le_bytes());
        let (process, yours) = (process.to_le_bytes(), yours.to_le_bytes());
        self.link.write(&[&MAGIC, &version, &channel, &process, &yours, &[purpose as u8]]);
    }

    /// Does what can be done without waiting. Gives the peer's hello once it is whole, which is
    /// `None` for another version's.
    pub fn advance(&mut self) -> Result<Option<Option<Hello>>, Cause> {
        if !self.connected && !self.finish_connecting()? {
            return Ok(None);
        }
        self.link.send_backlog();
        self.heard += self.link.read(&mut self.hello[self.heard..])?;
        let (prefix, rest) = self.hello.split_at(PREFIX);
        if self.heard < PREFIX {
            Ok(None)
        } else if !prefix.starts_with(&MAGIC) {
            Err(Cause::NotCotally)
        } else if !prefix.ends_with(&WIRE_VERSION.to_le_bytes()) {
            Ok(Some(None))
        } else {
            Ok((self.heard == HELLO_BYTES).then(|| {
                Some(Hello {
                    channel: pod_read_unaligned(&rest[..4]),
                    process: pod_read_unaligned(&rest[4..20]),
                    yours: pod_read_unaligned(&rest[20..36]),
                    purpose: if rest[36] == 0 { Purpose::Run } else { Purpose::Examine },
                })
            }))
        }
    }

    fn finish_connecting(&mut self) -> io::Result<bool> {
        let socket = self.link.socket();
        socket.take_error()?.map_or(Ok(()), Err)?;
        match socket.peer_addr() {
            Err(error) if error.kind() == ErrorKind::NotConnected => return Ok(false),
            other => other?,
        };
        socket.set_nodelay(true)?;
        SockRef::from(socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
        self.connected = true;
        self.link.send_records();
        Ok(true)
    }
}
