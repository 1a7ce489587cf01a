//! How a run ends, and what the peers are told if it ends early.

use std::time::Duration;

use crate::mesh::TICK;
use crate::wait::Wait;
use crate::{Abort, Fault, Mesh, Step};

const LINGER: Duration = Duration::from_secs(2);

/// A frame of this step ends a run early. Its length field holds the reason.
pub(crate) const FAREWELL: Step = Step::new("farewell");
const STOPPED: u64 = u64::MAX;
const DECLINED: u64 = u64::MAX - 1;
const INTERRUPTED: u64 = u64::MAX - 3;
const OWN_TROUBLE: u64 = u64::MAX - 4;
const SAW_CHEATING: u64 = u64::MAX - 2;

impl Mesh {
    /// Ends a run that went well, once the peers have all that was sent.
    pub fn finish(&mut self) -> Result<(), Abort> {
        self.receive_first_coin()?;
        let mut wait = Wait::default();
        while let Some(peer) = self.transport.drain(TICK) {
            self.keep_waiting(peer, &mut wait)?;
        }
        self.transport.close(LINGER);
        self.channels.iter_mut().try_for_each(Self::finish)
    }

    /// Ends a run early, and tells the peers why.
    pub fn abandon(&mut self, cause: &Abort) {
        self.stop_helpers(cause);
        self.say_farewell(match cause {
            _ if cause.is_cheating() => SAW_CHEATING,
            Abort::Peer { peer, .. } => self
                .party_list
                .names
                .iter()
                .position(|name| name == peer)
                .map_or(STOPPED, |i| i as u64),
            Abort::Interrupted => INTERRUPTED,
            Abort::Local(_) => OWN_TROUBLE,
            _ => STOPPED,
        });
        drop(self.recall_helpers());
        self.channels.iter_mut().for_each(|channel| channel.abandon(cause));
    }

    pub fn decline(&mut self) {
        self.say_farewell(DECLINED);
    }

    fn say_farewell(&mut self, reason: u64) {
        for peer in self.peers() {
            self.write_frame(peer, FAREWELL, reason, &[]);
        }
        self.transport.close(LINGER);
    }

    pub(crate) fn farewell_from(&self, peer: usize, reason: u64) -> Abort {
        let blamed =
            usize::try_from(reason).ok().and_then(|party| self.party_list.names.get(party));
        match (reason, blamed) {
            (SAW_CHEATING, _) => Abort::Reported { peer: self.party_list.names[peer].clone() },
            (DECLINED, _) => self.fault(peer, Fault::Declined),
            (INTERRUPTED, _) => self.fault(peer, Fault::Interrupted),
            (OWN_TROUBLE, _) => self.fault(peer, Fault::OwnTrouble),
            (_, Some(name)) => self.fault(peer, Fault::Blames(name.clone())),
            (_, None) => self.fault(peer, Fault::Stopped),
        }
    }
}
