//! Connections to one peer that lead through its relay, through a proxy, or through both.

use std::net::TcpStream;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;

use mio::Waker;

use super::client::{self, Obstacle};
use super::wire::Kind;
use crate::tls::{Endpoint, KeyPair};

pub struct Tunnel {
    peer: Endpoint,
    own: KeyPair,
    waker: Arc<Waker>,
    attempt: Option<Receiver<Result<TcpStream, Obstacle>>>,
}

impl Tunnel {
    /// `waker` announces the end of each attempt.
    pub fn new(peer: &Endpoint, own: &KeyPair, waker: &Arc<Waker>) -> Self {
        Self { peer: peer.clone(), own: own.clone(), waker: Arc::clone(waker), attempt: None }
    }

    /// Starts an attempt, unless one is under way.
    pub fn start(&mut self) {
        if self.attempt.is_some() {
            return;
        }
        let (peer, own, waker) = (self.peer.clone(), self.own.clone(), Arc::clone(&self.waker));
        let (sender, outcome) = mpsc::channel();
        let attempt = move || {
            if sender.send(open(&peer, &own)).is_ok() {
                let _ = waker.wake();
            }
        };
        self.attempt = thread::Builder::new().spawn(attempt).ok().map(|_| outcome);
    }

    /// How the attempt went, once it has ended.
    pub fn outcome(&mut self) -> Option<Result<TcpStream, Obstacle>> {
        let outcome = self.attempt.as_ref()?.try_recv();
        if !matches!(outcome, Err(TryRecvError::Empty)) {
            self.attempt = None;
        }
        outcome.ok()
    }
}

fn open(peer: &Endpoint, own: &KeyPair) -> Result<TcpStream, Obstacle> {
    let socket = client::connect(peer)?;
    if peer.is_relay {
        client::ask(&socket, &peer.address, own, Kind::Call, &[*peer.key.as_bytes()])?;
    }
    Ok(socket)
}
