//! One TLS connection and its buffers. Nothing here waits.

use std::collections::VecDeque;
use std::io::ErrorKind::{Interrupted, WouldBlock};
use std::io::{self, IoSlice, Read, Write};
use std::net::Shutdown;
use std::ops::Range;

use mio::net::TcpStream;
use mio::{Interest, Registry, Token};
use rustls::Connection;

use super::PublicKey;

/// The most that one system call moves, which is also all that is read ahead. It keeps a batch in
/// the processor's cache between the cipher and the kernel.
const BATCH: usize = 288 << 10;
const FIRST_INBOX: usize = BATCH >> 6;
/// Bounds the work of one call when a peer sends records that hold no data.
const RECEIVES_A_CALL: usize = 16;
const DISCARDS_A_CALL: usize = 256;

/// Why nothing more will arrive.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Broken {
    #[error("it closed the connection")]
    Closed,
    #[error("the connection was lost")]
    Lost,
    #[error("what it sent cannot be put in order")]
    Garbled,
    #[error("{0}")]
    Socket(io::ErrorKind),
    #[error("TLS failed: {0}")]
    Tls(rustls::Error),
}

pub struct Link {
    socket: TcpStream,
    tls: Connection,
    /// Ciphertext from the socket. rustls alone would read 4 kB at a time.
    inbox: Vec<u8>,
    unread: Range<usize>,
    broken: Option<Broken>,
    /// Ciphertext for which the socket had no room.
    backlog: VecDeque<u8>,
    can_send: bool,
    bytes_sent: u64,
    interest: Option<Interest>,
}

impl Link {
    pub fn new(socket: TcpStream, mut tls: Connection) -> Self {
        tls.set_buffer_limit(Some(BATCH));
        Self {
            socket,
            tls,
            inbox: vec![0; FIRST_INBOX],
            unread: 0..0,
            broken: None,
            backlog: VecDeque::new(),
            can_send: true,
            bytes_sent: 0,
            interest: None,
        }
    }

    pub fn socket(&self) -> &TcpStream {
        &self.socket
    }

    /// The peer's key, once the peer has proved that it holds it.
    pub fn peer_key(&self) -> Option<PublicKey> {
        let presented = self.tls.peer_certificates().filter(|_| !self.tls.is_handshaking())?;
        PublicKey::from_spki(presented.first()?)
    }

    pub fn bytes_sent(&self) -> u64 {
        self.bytes_sent
    }

    pub fn queued(&self) -> usize {
        self.backlog.len()
    }

    pub fn can_send(&self) -> bool {
        self.can_send
    }

    /// Chooses what wakes the poll. A link belongs to no poll while its interest is `None`.
    pub fn watch(&mut self, registry: &Registry, interest: Option<Interest>) -> io::Result<()> {
        match (self.interest, interest) {
            (None, Some(new)) => registry.register(&mut self.socket, Token(0), new)?,
            (Some(old), Some(new)) if old != new => {
                registry.reregister(&mut self.socket, Token(0), new)?;
            }
            (Some(_), None) => registry.deregister(&mut self.socket)?,
            _ => {}
        }
        self.interest = interest;
        Ok(())
    }

    pub fn write(&mut self, parts: &[&[u8]]) {
        self.send_backlog();
        let mut slices: Vec<IoSlice> = parts.iter().map(|part| IoSlice::new(part)).collect();
        let mut left = &mut slices[..];
        IoSlice::advance_slices(&mut left, 0);
        while self.can_send && !left.is_empty() {
            match self.tls.writer().write_vectored(left) {
                Ok(taken) => IoSlice::advance_slices(&mut left, taken),
                Err(error) => self.fail(Broken::Socket(error.kind())),
            }
            self.send_records();
        }
    }

    /// Moves the records that rustls has made to the socket, or else to the backlog.
    pub fn send_records(&mut self) {
        while self.can_send && self.backlog.is_empty() && self.tls.wants_write() {
            let written = self.tls.write_tls(&mut self.socket);
            if self.count_sent(written).is_none() {
                break;
            }
        }
        while self.tls.wants_write() {
            let sink: &mut dyn Write =
                if self.can_send { &mut self.backlog } else { &mut io::sink() };
            self.tls.write_tls(sink).expect("writing to memory succeeds");
        }
    }

    pub fn send_backlog(&mut self) {
        while !self.backlog.is_empty() {
            let (front, back) = self.backlog.as_slices();
            let written = self.socket.write_vectored(&[IoSlice::new(front), IoSlice::new(back)]);
            let Some(count) = self.count_sent(written) else { return };
            self.backlog.drain(..count);
        }
    }

    /// Gives `None` if the socket takes no more for now.
    fn count_sent(&mut self, written: io::Result<usize>) -> Option<usize> {
        match written {
            Ok(count) => {
                self.bytes_sent += count as u64;
                Some(count)
            }
            Err(error) if error.kind() == Interrupted => Some(0),
            Err(error) if error.kind() == WouldBlock => None,
            // Reading goes on: the peer's last words may say why it left.
            Err(_) => {
                self.stop_sending();
                None
            }
        }
    }

    /// Gives 0 if nothing has arrived, and an error only after all that did.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Broken> {
        // A long read returns now and then, so that the caller keeps sending too.
        let wanted = buffer.len().min(BATCH);
        let mut filled = 0;
        while filled < wanted {
            match self.has_data() {
                Ok(true) => filled += self.tls.reader().read(&mut buffer[filled..]).unwrap_or(0),
                Err(broken) if filled == 0 => return Err(broken),
                _ => break,
            }
        }
        Ok(filled)
    }

    /// Receives and decrypts until there is something to read, or the socket is empty.
    pub fn has_data(&mut self) -> Result<bool, Broken> {
        let mut receives = 0;
        loop {
            match self.tls.reader().into_first_chunk() {
                Ok([]) => return Err(Broken::Closed),
                Ok(_) => return Ok(true),
                Err(_) => self.broken.clone().map_or(Ok(()), Err)?,
            }
            if !self.unread.is_empty() {
                self.decrypt();
            } else if receives < RECEIVES_A_CALL && self.receive() {
                receives += 1;
            } else {
                return Ok(false);
            }
        }
    }

    /// Refills the inbox. Gives false if the socket has no news.
    fn receive(&mut self) -> bool {
        if self.unread.end == self.inbox.len() {
            self.inbox.resize(BATCH.min(2 * self.inbox.len()), 0);
        }
        match self.socket.read(&mut self.inbox) {
            Ok(0) => self.broken = Some(Broken::Lost),
            Ok(count) => self.unread = 0..count,
            Err(error) if error.kind() == Interrupted => {}
            Err(error) if error.kind() == WouldBlock => return false,
            Err(error) => self.broken = Some(Broken::Socket(error.kind())),
        }
        true
    }

    fn decrypt(&mut self) {
        match self.tls.read_tls(&mut &self.inbox[self.unread.clone()]) {
            Ok(taken) => self.unread.start += taken,
            Err(error) => return self.fail(Broken::Socket(error.kind())),
        }
        let processed = self.tls.process_new_packets();
        self.send_records();
        if let Err(error) = processed {
            self.fail(Broken::Tls(error));
        }
    }

    fn fail(&mut self, why: Broken) {
        self.broken.get_or_insert(why);
        self.stop_sending();
    }

    fn stop_sending(&mut self) {
        self.backlog = VecDeque::new();
        self.can_send = false;
        // This fails only if the connection is already gone.
        let _ = self.socket.shutdown(Shutdown::Write);
    }

    /// Takes the next step in closing, and gives true once both directions have ended. What arrives
    /// is discarded, since closing a socket with unread data resets it and drops what it still holds.
    pub fn wind_down(&mut self) -> bool {
        if self.can_send {
            self.tls.send_close_notify();
            self.send_records();
            self.send_backlog();
            if self.backlog.is_empty() {
                self.stop_sending();
            }
        }
        let mut discarded = [0; 1 << 16];
        for _ in 0..DISCARDS_A_CALL {
            match self.socket.read(&mut discarded) {
                Ok(1..) => {}
                Err(error) if matches!(error.kind(), WouldBlock | Interrupted) => break,
                _ => return !self.can_send,
            }
        }
        false
    }
}
