//! Answers the port and the relay's calls, and tells peers from strangers.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::net::{TcpListener, TcpStream};
use mio::{Interest, Registry, Token};
use rustls::{ServerConfig, ServerConnection};

use super::cause::Cause;
use super::handshake::{Handshake, Hello};
use super::link::Link;
use super::{KeyPair, Listener, PublicKey, config};
use crate::relay::Registration;

/// How many unfinished connections there may be beyond two for each peer, and for how long.
const MOST_STRANGERS: usize = 64;
const PATIENCE: Duration = Duration::from_secs(15);
/// A caller that takes longer is not worth frequent turns.
const BRISK: Duration = Duration::from_secs(1);
/// Well below `MOST_STRANGERS`, so that every caller is heard before a crowd can push it out.
const ACCEPTS_A_TURN: usize = 16;

struct Caller {
    handshake: Handshake,
    /// Known once it has proved its key, and has been greeted.
    peer: Option<usize>,
}

pub struct Reception {
    listener: TcpListener,
    registration: Option<Registration>,
    config: Arc<ServerConfig>,
    /// The peers, with their numbers.
    expected: Vec<(usize, PublicKey)>,
    callers: Vec<Caller>,
    has_queue: bool,
}

impl Reception {
    pub fn new(
        listener: Listener,
        registration: Option<Registration>,
        own: &KeyPair,
        expected: Vec<(usize, PublicKey)>,
        registry: &Registry,
    ) -> io::Result<Self> {
        let mut listener = TcpListener::from_std(listener.socket);
        registry.register(&mut listener, Token(0), Interest::READABLE)?;
        let config = config::for_answering(own, expected.iter().map(|e| e.1.clone()).collect());
        Ok(Self { listener, registration, config, expected, callers: Vec::new(), has_queue: false })
    }

    /// Why calls cannot arrive through this party's relay.
    pub fn relay_problem(&self) -> Option<String> {
        self.registration.as_ref()?.problem()
    }

    /// Whether the last turn left connections at the port.
    pub fn has_queue(&self) -> bool {
        self.has_queue
    }

    pub fn has_callers(&self) -> bool {
        self.has_queue || self.callers.iter().any(|caller| caller.handshake.since.elapsed() < BRISK)
    }

    /// Gives the peers that have answered their `greeting`.
    pub fn advance(
        &mut self,
        greeting: impl Fn(usize) -> Hello,
        registry: &Registry,
        cause: &mut Cause,
    ) -> Vec<(usize, Option<Hello>, Link)> {
        self.accept(registry);
        let mut arrivals = Vec::new();
        for mut caller in std::mem::take(&mut self.callers) {
            let hello = caller.handshake.advance();
            if caller.peer.is_none() && hello.is_ok() {
                self.greet(&mut caller, &greeting);
            }
            match (hello, caller.peer) {
                (Ok(Some(hello)), Some(peer)) => {
                    arrivals.push((peer, hello, caller.handshake.link))
                }
                (Ok(None), _) if caller.handshake.since.elapsed() < PATIENCE => {
                    self.callers.push(caller);
                }
                (Err(failure @ (Cause::WrongKey | Cause::RejectedOurKey)), _) => {
                    cause.note(failure);
                }
                _ => {}
            }
        }
        arrivals
    }

    fn greet(&self, caller: &mut Caller, greeting: impl Fn(usize) -> Hello) {
        let Some(proved) = caller.handshake.link.peer_key() else { return };
        caller.peer = self.expected.iter().find(|(_, key)| *key == proved).map(|(peer, _)| *peer);
        caller.peer.inspect(|&peer| caller.handshake.say_hello(greeting(peer)));
        // The dialler may now rely on this connection, however long it has taken so far.
        caller.handshake.since = Instant::now();
    }

    fn accept(&mut self, registry: &Registry) {
        self.has_queue = (0..ACCEPTS_A_TURN).all(|_| match self.next_caller() {
            Ok(socket) => {
                self.admit(socket, registry);
                true
            }
            Err(error) => error.kind() == ErrorKind::ConnectionAborted,
        });
    }

    fn next_caller(&self) -> io::Result<TcpStream> {
        match self.registration.as_ref().and_then(Registration::accept) {
            Some(socket) => socket.set_nonblocking(true).map(|()| TcpStream::from_std(socket)),
            None => self.listener.accept().map(|(socket, _)| socket),
        }
    }

    /// A connection that cannot be set up is dropped, and its dialler tries again.
    fn admit(&mut self, socket: TcpStream, registry: &Registry) {
        if self.callers.len() >= MOST_STRANGERS + 2 * self.expected.len() {
            // The oldest of those that have come least far.
            let progress =
                |caller: &Caller| (caller.peer.is_some(), caller.handshake.link.bytes_sent() > 0);
            let older = self.callers.len() - ACCEPTS_A_TURN;
            let least = (0..older).min_by_key(|&index| progress(&self.callers[index]));
            self.callers.remove(least.unwrap_or(0));
        }
        if let Ok(tls) = ServerConnection::new(Arc::clone(&self.config))
            && let Ok(handshake) = Handshake::new(socket, tls.into(), registry)
        {
            self.callers.push(Caller { handshake, peer: None });
        }
    }
}
