//! How long a party waits for a peer.

use std::time::{Duration, Instant};

use crate::Fault;

/// How long a peer may only say that it is at work, unless the time-out is longer.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// So much of a long message counts as progress. A trickle of bytes is no better than heartbeats.
const PROGRESS_BYTES: usize = 1 << 16;

/// The wait for one message. It reads the clock only once there is nothing to read.
#[derive(Default)]
pub(crate) struct Wait {
    silent_since: Option<Instant>,
    idle_since: Option<Instant>,
    bytes: usize,
}

impl Wait {
    /// The peer has sent so many bytes of the message, or with none a heartbeat.
    pub fn heard(&mut self, bytes: usize) {
        self.silent_since = None;
        self.bytes += bytes;
        if self.bytes >= PROGRESS_BYTES {
            *self = Self::default();
        }
    }

    pub fn go_on(&mut self, timeout: Duration, longest: Duration) -> Result<(), Fault> {
        let (now, longest) = (Instant::now(), longest.max(timeout));
        let [silent, idle] = [&mut self.silent_since, &mut self.idle_since]
            .map(|since| now - *since.get_or_insert(now));
        if silent >= timeout {
            Err(Fault::Silent(timeout))
        } else if idle >= longest {
            Err(Fault::Stalls(longest))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trickle_is_no_progress_but_a_long_message_on_a_slow_link_is() {
        let limit = Duration::from_millis(20);
        for (bytes, want) in [(1, Err(Fault::Stalls(limit))), (PROGRESS_BYTES, Ok(()))] {
            let mut wait = Wait::default();
            wait.go_on(limit, limit).unwrap();
            std::thread::sleep(limit);
            wait.heard(bytes);
            assert_eq!(wait.go_on(limit, limit), want);
        }
    }
}
