//! Decides which connections become links: first ones for a channel, and later ones that reconnect
//! a line.

mod opening;
mod reconnection;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use mio::{Poll, Token, Waker};
use symmetric::Prg;

use self::reconnection::Reconnection;
use super::cause::Cause;
use super::dialler::{Dialler, Host, Route};
use super::handshake::{Handshake, Hello, Purpose};
use super::line::Line;
use super::link::Link;
use super::reception::Reception;
use super::{Endpoint, KeyPair, Listener, config, locked};
use crate::PartyList;
use crate::relay::{Registration, Tunnel};

/// How many channels a dialler may open before the side that answers gets to them.
const CHANNELS_AHEAD: u32 = 16;

/// A channel and a peer.
type Place = (u32, usize);

pub struct ConnectionManager {
    key_pair: KeyPair,
    endpoints: Vec<Endpoint>,
    party_list: PartyList,
    poll: Poll,
    /// For the threads that connect through relays and proxies.
    waker: Arc<Waker>,
    reception: Reception,
    /// Its channel is the one that is being opened, or is next.
    hello: Hello,
    /// By party, the process with which the first channel was opened; until then 0.
    processes: Vec<u128>,
    /// With the peer's process, until their channel is complete.
    ready: HashMap<Place, (Link, u128)>,
    lines: Vec<Reconnection>,
    /// What is known of callers that did not get through, by party.
    of_callers: Vec<Cause>,
}

/// A peer that has proved its key to a dialler, and is in this run or free to join it.
enum Answer {
    Link(Box<Link>, u128),
    /// It is for that peer to dial. A hello on this connection would ask it to.
    WillCall(Box<Handshake>, Hello),
}

impl ConnectionManager {
    pub fn new(
        purpose: Purpose,
        listener: Listener,
        key_pair: KeyPair,
        endpoints: Vec<Endpoint>,
        party_list: PartyList,
    ) -> io::Result<Self> {
        let (poll, parties) = (Poll::new()?, endpoints.len());
        let peers = (0..parties).filter(|&party| party != party_list.me);
        let callers = Vec::from_iter(peers.map(|peer| (peer, endpoints[peer].key.clone())));
        let waker = Arc::new(Waker::new(poll.registry(), Token(0))?);
        let (own, keys) = (&endpoints[party_list.me], callers.iter().map(|(_, key)| key.clone()));
        let registration =
            own.is_relay.then(|| Registration::start(own, &key_pair, keys, &waker)).transpose()?;
        Ok(Self {
            reception: Reception::new(listener, registration, &key_pair, callers, poll.registry())?,
            hello: Hello { channel: 0, purpose, process: Prg::from_entropy().random(), yours: 0 },
            processes: vec![0; parties],
            ready: HashMap::new(),
            lines: Vec::new(),
            of_callers: vec![Cause::Nothing; parties],
            key_pair,
            endpoints,
            party_list,
            poll,
            waker,
        })
    }

    /// Gives every connection a turn, and says whether another is soon needed.
    pub fn tend(&mut self) -> bool {
        self.answer();
        self.reconnect() || self.reception.has_callers()
    }

    /// Hands over the links of the channel that was awaited, by party.
    pub fn complete_channel(&mut self) -> Vec<Option<Line>> {
        let channel = self.hello.channel;
        let line = |peer: usize| {
            let (link, process) = self.ready.remove(&(channel, peer))?;
            let repair = Arc::default();
            self.processes[peer] = process;
            self.lines.push(Reconnection::new((channel, peer), &repair));
            Some(Line::new(link, repair))
        };
        let lines = (0..self.endpoints.len()).map(line).collect();
        self.ready.retain(|&(_, peer), (_, process)| *process == self.processes[peer]);
        self.hello.channel += 1;
        lines
    }

    /// The one that is harder to reach dials. Then names decide, and not numbers, which two parties
    /// with different programs may not share.
    fn dials(&self, peer: usize) -> bool {
        let rank = |party: usize| {
            let Endpoint { address, is_relay, .. } = &self.endpoints[party];
            (!address.is_empty(), !address.is_empty() && !is_relay, &self.party_list.names[party])
        };
        rank(self.party_list.me) < rank(peer)
    }

    fn dialler(&self, peer: usize) -> Option<Dialler> {
        let peer = Some(&self.endpoints[peer]).filter(|peer| !peer.address.is_empty())?;
        let route = if peer.is_relay || peer.proxy.is_some() {
            Route::Indirect(Tunnel::new(peer, &self.key_pair, &self.waker).into())
        } else {
            Route::Direct(Host::new(&peer.address))
        };
        Some(Dialler::new(route, config::for_dialling(&self.key_pair, peer.key.clone())))
    }

    /// Only the processes that opened the first channel together may go on with each other.
    fn vet(&self, peer: usize, theirs: Option<Hello>) -> Result<Hello, Cause> {
        let theirs = theirs.ok_or(Cause::OtherVersion)?;
        if theirs.purpose != self.hello.purpose {
            return Err(Cause::OtherPurpose(theirs.purpose));
        }
        let is_as_known = |known: u128, process: u128| known == 0 || known == process;
        let is_this_run = is_as_known(self.processes[peer], theirs.process)
            && is_as_known(theirs.yours, self.hello.process);
        if is_this_run { Ok(theirs) } else { Err(Cause::OtherRun) }
    }

    fn dial(
        &self,
        (channel, peer): Place,
        dialler: &mut Dialler,
        cause: &mut Cause,
    ) -> Option<Answer> {
        let (theirs, mut attempt) = dialler.advance(self.poll.registry(), cause)?;
        let mine = Hello { channel, yours: self.processes[peer], ..self.hello };
        match self.vet(peer, theirs) {
            Ok(_) if !self.dials(peer) => Some(Answer::WillCall(attempt.into(), mine)),
            Ok(theirs) if channel > theirs.channel.saturating_add(CHANNELS_AHEAD) => None,
            Ok(theirs) => {
                attempt.say_hello(mine);
                attempt.link.watch(self.poll.registry(), None).ok()?;
                Some(Answer::Link(attempt.link.into(), theirs.process))
            }
            Err(obstacle) => {
                if obstacle == Cause::OtherVersion && self.hello.purpose == Purpose::Run {
                    attempt.say_hello(mine);
                }
                cause.note(obstacle);
                None
            }
        }
    }

    fn answer(&mut self) {
        let (hello, processes, mut unproved) = (self.hello, &self.processes, Cause::Nothing);
        let greeting = |peer: usize| Hello { yours: processes[peer], ..hello };
        let arrivals = self.reception.advance(greeting, self.poll.registry(), &mut unproved);
        self.of_callers.iter_mut().for_each(|cause| cause.note(unproved.clone()));
        for (peer, theirs, mut link) in arrivals {
            let theirs = match self.vet(peer, theirs) {
                Ok(theirs) => theirs,
                Err(obstacle) => {
                    self.of_callers[peer].note(obstacle);
                    continue;
                }
            };
            let place = (theirs.channel, peer);
            let repair = self.lines.iter().find_map(|line| line.repair_at(place));
            if self.dials(peer) {
                self.ready.remove(&place);
                repair.inspect(|repair| locked(repair).is_requested = true);
            } else if link.watch(self.poll.registry(), None).is_err() {
                // Its dialler tries again.
            } else if let Some(repair) = repair {
                locked(&repair).link = Some(link);
            } else if (hello.channel..=hello.channel + CHANNELS_AHEAD).contains(&theirs.channel) {
                self.ready.insert(place, (link, theirs.process));
            }
        }
    }
}
