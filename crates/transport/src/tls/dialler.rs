//! Dials one peer again and again.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mio::Registry;
use mio::net::TcpStream;
use rustls::{ClientConfig, ClientConnection};

use super::cause::Cause;
use super::handshake::{Handshake, Hello};

const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// How long an attempt may take. It grows, in case the network is slow and not mute.
const FIRST_PATIENCE: Duration = Duration::from_secs(1);
const MOST_PATIENCE: Duration = Duration::from_secs(8);
const LOOKUP_TICK: Duration = Duration::from_millis(2);
const LOOKUP_LIFE: Duration = Duration::from_secs(5);

pub struct Dialler {
    host: Host,
    config: Arc<ClientConfig>,
    /// At most one for each of the host's addresses.
    attempts: Vec<(SocketAddr, Handshake)>,
    next_round: Instant,
    pause: Duration,
    patience: Duration,
}

impl Dialler {
    pub fn new(address: &str, config: Arc<ClientConfig>) -> Self {
        Self {
            host: Host::new(address),
            config,
            attempts: Vec::new(),
            next_round: Instant::now(),
            pause: FIRST_PAUSE,
            patience: FIRST_PATIENCE,
        }
    }

    /// How soon `advance` has work that no socket will announce.
    pub fn due_in(&self) -> Duration {
        self.next_round.saturating_duration_since(Instant::now())
    }

    /// Gives a connection on which the peer has said hello.
    pub fn advance(
        &mut self,
        registry: &Registry,
        cause: &mut Cause,
    ) -> Option<(Option<Hello>, Handshake)> {
        if self.due_in().is_zero() {
            self.start_round(registry, cause);
        }
        for (address, mut attempt) in std::mem::take(&mut self.attempts) {
            match attempt.advance() {
                Ok(Some(hello)) => {
                    self.attempts.clear();
                    return Some((hello, attempt));
                }
                Ok(None) if attempt.since.elapsed() < self.patience => {
                    self.attempts.push((address, attempt));
                }
                Ok(None) => {
                    cause.note(if attempt.is_connected() { Cause::Mute } else { Cause::Nothing });
                    self.patience = MOST_PATIENCE.min(2 * self.patience);
                }
                Err(failure) => cause.note(failure),
            }
        }
        None
    }

    fn start_round(&mut self, registry: &Registry, cause: &mut Cause) {
        self.host.refresh(cause);
        if self.host.addresses.is_empty() && self.host.lookup.is_some() {
            self.next_round = Instant::now() + LOOKUP_TICK;
            return;
        }
        for &address in &self.host.addresses {
            if self.attempts.iter().all(|(tried, _)| *tried != address) {
                match self.dial(address, registry) {
                    Ok(attempt) => self.attempts.push((address, attempt)),
                    Err(error) => cause.note(error.into()),
                }
            }
        }
        self.next_round = Instant::now() + self.pause;
        self.pause = LONGEST_PAUSE.min(self.pause * 3 / 2);
    }

    fn dial(&self, address: SocketAddr, registry: &Registry) -> io::Result<Handshake> {
        let tls = ClientConnection::new(Arc::clone(&self.config), address.ip().into());
        Handshake::new(
            TcpStream::connect(address)?,
            tls.map_err(io::Error::other)?.into(),
            registry,
        )
    }
}

/// The addresses behind HOST:PORT.
struct Host {
    name: String,
    addresses: Vec<SocketAddr>,
    /// The system's resolver blocks and cannot be interrupted, so it gets a thread.
    lookup: Option<JoinHandle<Vec<SocketAddr>>>,
    /// Never, for a numeric address.
    next_lookup: Option<Instant>,
}

impl Host {
    fn new(name: &str) -> Self {
        let addresses = Vec::from_iter(name.parse().ok());
        let next_lookup = addresses.is_empty().then(Instant::now);
        Self { name: name.into(), addresses, lookup: None, next_lookup }
    }

    fn refresh(&mut self, cause: &mut Cause) {
        if let Some(lookup) = self.lookup.take_if(|lookup| lookup.is_finished()) {
            let found = lookup.join().unwrap_or_default();
            let life = if found.is_empty() { LONGEST_PAUSE } else { LOOKUP_LIFE };
            self.next_lookup = Some(Instant::now() + life);
            if found.is_empty() {
                cause.note(Cause::Unresolved);
            } else {
                self.addresses = found;
            }
        }
        if self.lookup.is_none() && self.next_lookup.is_some_and(|due| due <= Instant::now()) {
            let name = self.name.clone();
            let resolve = move || name.to_socket_addrs().map(Vec::from_iter).unwrap_or_default();
            self.lookup = thread::Builder::new().spawn(resolve).ok();
        }
    }
}
