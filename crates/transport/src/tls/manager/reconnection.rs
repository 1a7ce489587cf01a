//! New connections for lines that have lost theirs.
//!
//! The side that answered dials too, to learn whether the peer's process is still there.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::{Answer, ConnectionManager, Place};
use crate::tls::cause::Cause;
use crate::tls::dialler::Dialler;
use crate::tls::line::Repair;
use crate::tls::locked;

/// A port that refuses for this long has lost its process.
const REFUSALS: Duration = Duration::from_secs(5);
/// A forwarded port with nothing behind it hangs up, but so does a port that strangers crowd.
const HANG_UPS: Duration = Duration::from_secs(30);
/// Refusals further apart than this are not one series.
const GAP: Duration = Duration::from_secs(2);

pub struct Reconnection {
    place: Place,
    repair: Weak<Mutex<Repair>>,
    dialler: Option<Dialler>,
    /// The first and the last of a series.
    refusals: Option<[Instant; 2]>,
    is_hopeless: bool,
}

impl Reconnection {
    pub fn new(place: Place, repair: &Arc<Mutex<Repair>>) -> Self {
        let repair = Arc::downgrade(repair);
        Self { place, repair, dialler: None, refusals: None, is_hopeless: false }
    }

    pub fn repair_at(&self, place: Place) -> Option<Arc<Mutex<Repair>>> {
        self.repair.upgrade().filter(|_| self.place == place)
    }
}

impl ConnectionManager {
    /// Says whether any line is being reconnected.
    pub(super) fn reconnect(&mut self) -> bool {
        let mut lines = std::mem::take(&mut self.lines);
        for line in &mut lines {
            let is_wanted = |repair: &Arc<Mutex<Repair>>| {
                let repair = locked(repair);
                repair.is_wanted && repair.link.is_none() && !repair.is_hopeless
            };
            match line.repair.upgrade().filter(is_wanted) {
                Some(repair) => self.redial(line, &repair),
                None => (line.dialler, line.refusals) = (None, None),
            }
        }
        self.lines = lines;
        self.lines.iter().any(|line| line.dialler.is_some())
    }

    pub(super) fn is_gone(&self, peer: usize) -> bool {
        self.lines.iter().any(|line| line.place.1 == peer && line.is_hopeless)
    }

    fn redial(&self, line: &mut Reconnection, repair: &Mutex<Repair>) {
        let (peer, mut cause) = (line.place.1, Cause::Nothing);
        line.dialler = line.dialler.take().or_else(|| self.dialler(peer));
        let Some(dialler) = &mut line.dialler else { return };
        let (answer, mut repair) = (self.dial(line.place, dialler, &mut cause), locked(repair));
        match answer {
            Some(Answer::Link(link, _)) => (repair.link, line.dialler) = (Some(*link), None),
            Some(Answer::WillCall(mut probe, hello)) => {
                if repair.is_stale {
                    probe.say_hello(hello);
                }
                cause = Cause::NeverCalls;
            }
            None => {}
        }
        line.is_hopeless = match cause {
            Cause::Nothing => return,
            Cause::Refused | Cause::HungUp => {
                let series = line.refusals.filter(|[_, last]| last.elapsed() < GAP);
                let first = series.map_or_else(Instant::now, |[first, _]| first);
                line.refusals = Some([first, Instant::now()]);
                first.elapsed() >= if cause == Cause::Refused { REFUSALS } else { HANG_UPS }
            }
            Cause::OtherRun | Cause::OtherVersion | Cause::OtherPurpose(_) => true,
            _ => {
                line.refusals = None;
                false
            }
        };
        let cause = if line.is_hopeless { Cause::Gone } else { cause };
        repair.obstacle = Some(cause.of_dialled(&self.endpoints[peer].address));
        repair.is_hopeless = line.is_hopeless;
    }
}
