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
use crate::relay::Tunnel;

const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// How long an attempt may take. It grows, in case the network is slow and not mute.
const FIRST_PATIENCE: Duration = Duration::from_secs(1);
const MOST_PATIENCE: Duration = Duration::from_secs(8);
const LOOKUP_TICK: Duration = Duration::from_millis(2);
const LOOKUP_LIFE: Duration = Duration::from_secs(5);

pub enum Route {
    Direct(Host),
    Indirect(Box<Tunnel>),
}

pub struct Dialler {
    route: Route,
    config: Arc<ClientConfig>,
    /// At most one for each of the host's addresses.
    attempts: Vec<(SocketAddr, Handshake)>,
    next_round: Instant,
    pause: Duration,
    patience: Duration,
}

impl Dialler {
    pub fn new(route: Route, config: Arc<ClientConfig>) -> Self {
        Self {
            route,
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
        self.enter_tunnel(registry, cause);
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
        match &mut self.route {
            Route::Indirect(tunnel) if self.attempts.is_empty() => tunnel.start(),
            Route::Indirect(_) => {}
            Route::Direct(host) => {
                host.refresh(cause);
                if host.addresses.is_empty() && host.lookup.is_some() {
                    self.next_round = Instant::now() + LOOKUP_TICK;
                    return;
                }
                for address in host.addresses.clone() {
                    if self.attempts.iter().all(|(tried, _)| *tried != address) {
                        let begun = TcpStream::connect(address)
                            .and_then(|socket| self.begin(socket, address, registry));
                        begun.unwrap_or_else(|error| cause.note(error.into()));
                    }
                }
            }
        }
        self.next_round = Instant::now() + self.pause;
        self.pause = LONGEST_PAUSE.min(self.pause * 3 / 2);
    }

    fn enter_tunnel(&mut self, registry: &Registry, cause: &mut Cause) {
        let Route::Indirect(tunnel) = &mut self.route else { return };
        match tunnel.outcome() {
            Some(Ok(socket)) => {
                let address = socket.set_nonblocking(true).and_then(|()| socket.peer_addr());
                let begun = address
                    .and_then(|address| self.begin(TcpStream::from_std(socket), address, registry));
                begun.unwrap_or_else(|error| cause.note(error.into()));
            }
            Some(Err(obstacle)) => cause.note(obstacle.into()),
            None => {}
        }
    }

    fn begin(&mut self, socket: TcpStream, to: SocketAddr, registry: &Registry) -> io::Result<()> {
        let tls = ClientConnection::new(Arc::clone(&self.config), to.ip().into());
        let attempt = Handshake::new(socket, tls.map_err(io::Error::other)?.into(), registry)?;
        self.attempts.push((to, attempt));
        Ok(())
    }
}

/// The addresses behind HOST:PORT.
pub struct Host {
    name: String,
    addresses: Vec<SocketAddr>,
    /// The system's resolver blocks and cannot be interrupted, so it gets a thread.
    lookup: Option<JoinHandle<Vec<SocketAddr>>>,
    /// Never, for a numeric address.
    next_lookup: Option<Instant>,
}

impl Host {
    pub fn new(name: &str) -> Self {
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
