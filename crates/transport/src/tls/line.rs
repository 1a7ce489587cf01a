//! A stream and its health: heartbeats, outages, and giving up.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::link::{Broken, Link};
use super::locked;
use super::stream::Stream;
use crate::Fault;

/// A party that has nothing else to say sends a heartbeat this often.
const HEARTBEAT: Duration = Duration::from_millis(250);
/// A connection on which not even heartbeats arrive is replaced.
const STALE: Duration = Duration::from_secs(10);

/// Where a line and the connection manager leave word for each other.
#[derive(Default)]
pub struct Repair {
    pub is_wanted: bool,
    /// Nothing arrives, though the connection shows no error: the peer may not have noticed.
    pub is_stale: bool,
    /// By a peer that finds it stale.
    pub is_requested: bool,
    pub link: Option<Link>,
    /// Why the last attempt failed.
    pub obstacle: Option<String>,
    /// The peer's process has ended.
    pub is_hopeless: bool,
}

pub struct Line {
    pub stream: Stream,
    repair: Arc<Mutex<Repair>>,
    /// Nothing more will arrive.
    fault: Option<Fault>,
    /// Or connected anew.
    heard: Instant,
    spoke: Instant,
}

impl Line {
    pub fn new(link: Link, repair: Arc<Mutex<Repair>>) -> Self {
        let now = Instant::now();
        Self { stream: Stream::new(link), repair, fault: None, heard: now, spoke: now }
    }

    pub fn is_dead(&self) -> bool {
        self.fault.is_some()
    }

    /// During an outage nothing arrives. A fault comes only after all that did.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Fault> {
        let count = self.stream.read(buffer);
        match (self.survive(count), &self.fault) {
            (Some(count @ 1..), _) => Ok(count),
            (_, Some(fault)) => Err(fault.clone()),
            _ => Ok(0),
        }
    }

    pub fn discard(&mut self) {
        let discarded = self.stream.discard();
        self.survive(discarded);
    }

    /// To be called often. An outage may last for `patience`.
    pub fn tend(&mut self, is_awaited: bool, patience: Duration) {
        let (shared, now) = (Arc::clone(&self.repair), Instant::now());
        let mut repair = locked(&shared);
        if let Some(link) = repair.link.take().filter(|_| !self.is_dead()) {
            self.stream.resume(link);
            (self.heard, *repair) = (now, Repair::default());
        }
        self.stream.send();
        let has_data = self.stream.has_data();
        let is_broken = self.survive(has_data).is_none() || !self.stream.link.can_send();
        if std::mem::take(&mut self.stream.has_heard) {
            self.heard = now;
        }
        repair.is_stale = !is_broken && now - self.heard >= STALE;
        repair.is_wanted = (is_broken || repair.is_stale || repair.is_requested) && !self.is_dead();
        if repair.is_wanted && (repair.is_hopeless || now - self.heard >= patience) {
            let obstacle = repair.obstacle.as_deref().unwrap_or("could not be made again");
            self.fault =
                Some(Fault::Disconnected(format!("the connection was lost, and {obstacle}")));
        }
        if std::mem::take(&mut self.stream.has_spoken) {
            self.spoke = now;
        } else if now - self.spoke >= HEARTBEAT && self.stream.link.queued() == 0 {
            self.stream.tell(!is_awaited);
            self.spoke = now;
        }
    }

    /// Notes an end that no new connection can undo.
    fn survive<T>(&mut self, result: Result<T, Broken>) -> Option<T> {
        if let Err(end @ (Broken::Closed | Broken::Garbled)) = &result {
            self.fault = Some(Fault::Disconnected(end.to_string()));
        }
        result.ok()
    }
}
