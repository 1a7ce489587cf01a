//! Connects a party to all its peers, one channel at a time.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::cause::Cause;
use super::channel::Channel;
use super::handshake::Purpose;
use super::io_thread::IoThread;
use super::manager::ConnectionManager;
use super::transport::TlsTransport;
use super::{KeyPair, Listener, PublicKey};
use crate::DEFAULT_TIMEOUT;
use crate::relay::Proxy;
use crate::{Channels, Error, Fault, PartyList, Transport};

/// Where a party listens, as HOST:PORT, and the key that it must prove. One with no address only
/// dials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub address: String,
    pub key: PublicKey,
    /// The address is that of a relay, at which the party waits for calls.
    pub is_relay: bool,
    /// What this machine must pass to reach the address.
    pub proxy: Option<Proxy>,
}

impl Endpoint {
    pub fn direct(address: impl ToString, key: PublicKey) -> Self {
        Self { address: address.to_string(), key, is_relay: false, proxy: None }
    }

    pub fn relayed(relay: impl ToString, key: PublicKey) -> Self {
        Self { is_relay: true, ..Self::direct(relay, key) }
    }
}

pub struct TlsChannels {
    io_thread: Arc<IoThread>,
    party_list: PartyList,
    has_opened: bool,
}

/// A peer that could not be connected.
pub struct Absence {
    pub peer: usize,
    pub(super) cause: Cause,
    pub fault: Fault,
}

impl Absence {
    /// Whether the peer has the right key and version, but waits for a run or is in one.
    pub fn is_occupied(&self) -> bool {
        matches!(self.cause, Cause::OtherPurpose(_))
    }
}

/// A channel to the peers that answer within `wait`, which no run will join, and the other peers.
pub fn connect_to_examine(
    listener: Listener,
    key_pair: KeyPair,
    endpoints: Vec<Endpoint>,
    party_list: PartyList,
    wait: Duration,
) -> Result<(Box<dyn Transport>, Vec<Absence>), Error> {
    let mut channels =
        TlsChannels::with_purpose(Purpose::Examine, listener, key_pair, endpoints, party_list)?;
    let absences = channels.wait(Some(wait))?;
    Ok((channels.transport()?, absences))
}

pub(super) fn local(error: io::Error) -> Error {
    Error::Local(format!("cannot wait for connections: {error}"))
}

fn check_parties(
    own: &KeyPair,
    endpoints: &[Endpoint],
    party_list: &PartyList,
) -> Result<(), String> {
    let names = &party_list.names;
    if endpoints.len() != names.len() {
        return Err(format!("there are {} cards for {} parties", endpoints.len(), names.len()));
    }
    if endpoints[party_list.me].key != own.public() {
        return Err(format!("the card of {} does not match its private key", names[party_list.me]));
    }
    let mut dialling_only = (0..names.len()).filter(|&party| endpoints[party].address.is_empty());
    if let (Some(a), Some(b)) = (dialling_only.next(), dialling_only.next()) {
        return Err(format!(
            "{} and {} cannot connect: neither card has an address or a relay",
            names[a], names[b]
        ));
    }
    let mut pairs = (0..names.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    match pairs.find(|&(a, b)| names[a] == names[b] || endpoints[a].key == endpoints[b].key) {
        Some((a, b)) => Err(format!("{} and {} have the same name or key", names[a], names[b])),
        None => Ok(()),
    }
}

impl TlsChannels {
    /// `endpoints` are those of all parties, by number. Nothing is dialled until a channel is opened.
    pub fn new(
        listener: Listener,
        key_pair: KeyPair,
        endpoints: Vec<Endpoint>,
        party_list: PartyList,
    ) -> Result<Self, Error> {
        Self::with_purpose(Purpose::Run, listener, key_pair, endpoints, party_list)
    }

    fn with_purpose(
        purpose: Purpose,
        listener: Listener,
        key_pair: KeyPair,
        endpoints: Vec<Endpoint>,
        party_list: PartyList,
    ) -> Result<Self, Error> {
        check_parties(&key_pair, &endpoints, &party_list).map_err(Error::Local)?;
        let manager =
            ConnectionManager::new(purpose, listener, key_pair, endpoints, party_list.clone());
        let io_thread = manager.and_then(IoThread::start).map_err(local)?.into();
        Ok(Self { io_thread, party_list, has_opened: false })
    }

    /// Gives the peers that the wait ended without.
    fn wait(&self, timeout: Option<Duration>) -> Result<Vec<Absence>, Error> {
        let absences = self.io_thread.manager().await_peers(timeout);
        self.party_list.control.set_awaited(Vec::new());
        absences
    }

    /// The channel to those peers that have connected.
    fn transport(&mut self) -> Result<Box<dyn Transport>, Error> {
        let lines = self.io_thread.manager().complete_channel();
        let patience = self.party_list.timeout.unwrap_or(DEFAULT_TIMEOUT);
        self.has_opened = true;
        Ok(Box::new(TlsTransport::new(
            Channel::new(lines, patience).map_err(local)?,
            &self.io_thread,
        )))
    }
}

impl Channels for TlsChannels {
    fn open(&mut self) -> Result<Box<dyn Transport>, Error> {
        let timeout = self.party_list.timeout.or(self.has_opened.then_some(DEFAULT_TIMEOUT));
        match self.wait(timeout)?.into_iter().rev().max_by_key(|absence| absence.cause.clone()) {
            Some(Absence { peer, fault, .. }) => {
                Err(Error::Peer { peer: self.party_list.names[peer].clone(), fault })
            }
            None => self.transport(),
        }
    }
}
