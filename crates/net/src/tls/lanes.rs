//! Connects a party to all its peers, one lane at a time.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::cause::Cause;
use super::handshake::Purpose;
use super::keeper::Keeper;
use super::lane::Lane;
use super::switchboard::Switchboard;
use super::transport::TlsTransport;
use super::{KeyPair, Listener, PublicKey};
use crate::wait::DEFAULT_TIMEOUT;
use crate::{Abort, Fault, Lanes, Roster, Transport};

/// Where a party listens, as HOST:PORT, and the key that it must prove. One with no address only dials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub address: String,
    pub key: PublicKey,
}

pub struct TlsLanes {
    keeper: Arc<Keeper>,
    roster: Roster,
    has_opened: bool,
}

/// A peer that could not be connected.
pub(super) struct Absence {
    pub peer: usize,
    pub cause: Cause,
    pub fault: Fault,
}

pub(super) fn local(error: io::Error) -> Abort {
    Abort::Local(format!("cannot wait for connections: {error}"))
}

fn check_parties(own: &KeyPair, endpoints: &[Endpoint], roster: &Roster) -> Result<(), String> {
    let names = &roster.names;
    if endpoints.len() != names.len() {
        return Err(format!("there are {} cards for {} parties", endpoints.len(), names.len()));
    }
    if endpoints[roster.me].key != own.public() {
        return Err(format!("the card of {} does not match its private key", names[roster.me]));
    }
    let mut dialling_only = (0..names.len()).filter(|&party| endpoints[party].address.is_empty());
    if let (Some(a), Some(b)) = (dialling_only.next(), dialling_only.next()) {
        return Err(format!(
            "{} and {} cannot connect: neither card has an address",
            names[a], names[b]
        ));
    }
    let mut pairs = (0..names.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    match pairs.find(|&(a, b)| names[a] == names[b] || endpoints[a].key == endpoints[b].key) {
        Some((a, b)) => Err(format!("{} and {} have the same name or key", names[a], names[b])),
        None => Ok(()),
    }
}

impl TlsLanes {
    /// `endpoints` are those of all parties, by number. Nothing is dialled until a lane is opened.
    pub fn new(
        listener: Listener,
        key_pair: KeyPair,
        endpoints: Vec<Endpoint>,
        roster: Roster,
    ) -> Result<Self, Abort> {
        Self::with_purpose(Purpose::Run, listener, key_pair, endpoints, roster)
    }

    pub(super) fn with_purpose(
        purpose: Purpose,
        listener: Listener,
        key_pair: KeyPair,
        endpoints: Vec<Endpoint>,
        roster: Roster,
    ) -> Result<Self, Abort> {
        check_parties(&key_pair, &endpoints, &roster).map_err(Abort::Local)?;
        let switchboard = Switchboard::new(purpose, listener, key_pair, endpoints, roster.clone());
        let keeper = switchboard.and_then(Keeper::start).map_err(local)?.into();
        Ok(Self { keeper, roster, has_opened: false })
    }

    /// Gives the peers that the wait ended without.
    pub(super) fn wait(&self, timeout: Option<Duration>) -> Result<Vec<Absence>, Abort> {
        let absences = self.keeper.switchboard().await_peers(timeout);
        self.roster.control.set_awaited(Vec::new());
        absences
    }

    /// The lane to those peers that have connected.
    pub(super) fn transport(&mut self) -> Result<Box<dyn Transport>, Abort> {
        let lines = self.keeper.switchboard().complete_lane();
        let patience = self.roster.timeout.unwrap_or(DEFAULT_TIMEOUT);
        self.has_opened = true;
        Ok(Box::new(TlsTransport::new(Lane::new(lines, patience).map_err(local)?, &self.keeper)))
    }
}

impl Lanes for TlsLanes {
    fn open(&mut self) -> Result<Box<dyn Transport>, Abort> {
        let timeout = self.roster.timeout.or(self.has_opened.then_some(DEFAULT_TIMEOUT));
        match self.wait(timeout)?.into_iter().rev().max_by_key(|absence| absence.cause.clone()) {
            Some(Absence { peer, fault, .. }) => {
                Err(Abort::Peer { peer: self.roster.names[peer].clone(), fault })
            }
            None => self.transport(),
        }
    }
}
