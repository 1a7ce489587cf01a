//! The wait for a channel's first connections.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use mio::Events;

use super::{Answer, ConnectionManager};
use crate::tls::cause::Cause;
use crate::tls::channels::{Absence, local};
use crate::tls::dialler::Dialler;
use crate::tls::handshake::Purpose;
use crate::tls::link::Broken;
use crate::{Error, Fault};

/// How often the wait looks at the clock and for an interruption.
const TICK: Duration = Duration::from_millis(50);
const OTHER_VERSION: Fault =
    Fault::Disagrees("runs a version of cotally that this one cannot talk to; install the same");

struct Awaited {
    peer: usize,
    dialler: Option<Dialler>,
    cause: Cause,
    /// A caller that failed on a key. The peer's doctor leaves after that, maybe before we dial it.
    rejection: Option<Cause>,
}

impl ConnectionManager {
    /// Gives the peers that are missing when waiting is of no more use.
    pub fn await_peers(&mut self, timeout: Option<Duration>) -> Result<Vec<Absence>, Error> {
        let (start, channel) = (Instant::now(), self.hello.channel);
        let is_examining = self.hello.purpose == Purpose::Examine;
        let awaited = |peer: usize| Awaited {
            peer,
            dialler: self.dialler(peer).filter(|_| is_examining || self.dials(peer)),
            cause: Cause::Nothing,
            rejection: None,
        };
        let peers = (0..self.endpoints.len()).filter(|&peer| peer != self.party_list.me);
        let mut peers: Vec<Awaited> = peers.map(awaited).collect();
        let mut events = Events::with_capacity(256);
        loop {
            self.party_list.control.go_on()?;
            self.tend();
            peers.iter_mut().for_each(|awaited| self.advance(awaited));
            let missing = peers.iter().filter(|it| !self.ready.contains_key(&(channel, it.peer)));
            let is_lost = |it: &Awaited| it.cause == Cause::OtherVersion || self.is_gone(it.peer);
            let is_known =
                |it: &Awaited| is_examining && it.dialler.is_some() && it.cause.is_final();
            if missing.clone().all(is_known)
                || (!is_examining && missing.clone().any(is_lost))
                || timeout.is_some_and(|limit| start.elapsed() >= limit)
            {
                return Ok(missing.map(|it| self.absence(it)).collect());
            }
            self.party_list.control.set_awaited(missing.clone().map(|it| self.label(it)).collect());

            let tick = if self.reception.has_queue() { Duration::ZERO } else { TICK };
            let due = missing.filter_map(|it| it.dialler.as_ref().map(Dialler::due_in));
            match self.poll.poll(&mut events, Some(due.fold(tick, Duration::min))) {
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(local(error)),
                _ => {}
            }
        }
    }

    fn advance(&mut self, Awaited { peer, dialler, cause, rejection }: &mut Awaited) {
        let place = (self.hello.channel, *peer);
        let of_caller = std::mem::replace(&mut self.of_callers[*peer], Cause::Nothing);
        if let Some((link, _)) = self.ready.get_mut(&place) {
            link.send_backlog();
            // A peer that is stopped while others are still missing may be started again.
            let vanished = |broken| !matches!(broken, Broken::Closed);
            if place.0 == 0 && link.has_data().is_err_and(vanished) {
                self.ready.remove(&place);
                *cause = Cause::Left;
            }
        } else if let Some(dialler) = dialler {
            if self.hello.purpose == Purpose::Examine
                && matches!(of_caller, Cause::WrongKey | Cause::RejectedOurKey)
            {
                *rejection = Some(of_caller);
            }
            match self.dial(place, dialler, cause) {
                Some(Answer::Link(link, process)) => {
                    self.ready.insert(place, (*link, process));
                }
                Some(Answer::WillCall(..)) => cause.note(Cause::NeverCalls),
                None => {}
            }
        } else {
            cause.note(of_caller);
        }
    }

    /// Why a peer that is to call this party at its relay cannot.
    fn own_problem(&self, awaited: &Awaited) -> Option<String> {
        let matters = !self.dials(awaited.peer) && !awaited.cause.is_final();
        self.reception.relay_problem().filter(|_| matters)
    }

    fn explain(&self, awaited: &Awaited) -> String {
        if let Some(problem) = self.own_problem(awaited) {
            return format!("it cannot call this party, since {problem}");
        }
        let Awaited { peer, dialler, cause, rejection } = awaited;
        let dialled = || cause.of_dialled(&self.endpoints[*peer].address);
        match (dialler, rejection) {
            (None, _) => cause.of_caller(),
            (_, Some(rejection)) if !cause.is_final() => {
                format!("{} (also, {})", dialled(), rejection.of_caller())
            }
            _ => dialled(),
        }
    }

    /// Its name, and the cause if waiting for the peer will not fix it.
    fn label(&self, awaited: &Awaited) -> String {
        let name = &self.party_list.names[awaited.peer];
        let is_blocked =
            matches!(awaited.cause, Cause::Blocked(_)) || self.own_problem(awaited).is_some();
        match awaited.cause.is_final() || is_blocked {
            true => format!("{name} ({})", self.explain(awaited)),
            false => name.clone(),
        }
    }

    fn absence(&self, awaited: &Awaited) -> Absence {
        let cause = if self.is_gone(awaited.peer) { Cause::Gone } else { awaited.cause.clone() };
        let fault = match cause {
            Cause::OtherVersion => OTHER_VERSION,
            Cause::Gone => Fault::Disconnected(cause.of_caller()),
            _ => Fault::Unreachable(self.explain(awaited)),
        };
        Absence { peer: awaited.peer, cause, fault }
    }
}
