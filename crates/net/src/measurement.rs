//! Measures the links at the start of a run, in as few rounds as their round trip calls for.
//!
//! The figures only guide the choice among protocols, so nothing here is checked.

use std::time::{Duration, Instant};

use transport::shaped::Network;

use crate::{Abort, Mesh, Step};

pub const FIGURES: Step = Step::new("figures of a party's links");
pub(crate) const PROBE: Step = Step::new("probe");

/// From this round trip on, a link is *far*: rounds are worth saving.
pub const FAR_ROUND_TRIP: Duration = Duration::from_millis(2);
/// A busy machine can fake a short one, so the parties try again for about half this long.
const PATIENCE: Duration = Duration::from_millis(80);
/// The load is too short to tell faster links apart.
const FASTEST_BITS_A_SECOND: f64 = 1.2e9;
const MOST_ROUNDS: u32 = 16;
/// The round after each reports on it.
const ROUNDS_WITH_LOADS: [u32; 3] = [1, 3, 5];
const LOAD_BYTES: usize = 1 << 16;
const PIECES: usize = 8;
/// A new TCP connection waits so often for its window to grow within the load.
const WINDOW_WAITS: usize = 2;

/// When each piece of a load had arrived.
pub(crate) struct Arrivals {
    piece_bytes: usize,
    times: [Instant; PIECES],
}

impl Arrivals {
    /// From the first piece to the last, without the longest few pauses of at least `window_wait`.
    fn bits_per_second(&self, window_wait: Option<Duration>) -> f64 {
        let mut pauses = Vec::from_iter(self.times.windows(2).map(|pair| pair[1] - pair[0]));
        pauses.sort_unstable();
        for _ in 0..WINDOW_WAITS {
            pauses.pop_if(|pause| window_wait.is_some_and(|least| *pause >= least));
        }
        let seconds = pauses.iter().sum::<Duration>().as_secs_f64().max(1e-6);
        (8 * self.piece_bytes * pauses.len()) as f64 / seconds
    }
}

impl Mesh {
    /// The longest round trip, and with `with_rate` the lowest rate, or `None` for links that are as
    /// good as loopback. All parties call it straight after a round that they began at `asked`.
    ///
    /// A message answers all those of the round before. So from one round's start to the next one's
    /// end is at least a round trip, and no more than that for the party that came last. Each party
    /// times a load from the next, which tries every party's line in both directions.
    pub fn measure_links(
        &mut self,
        mut asked: Instant,
        with_rate: bool,
    ) -> Result<Option<Network>, Abort> {
        let (me, parties) = (self.me(), self.parties());
        let (mut own_trip, mut own_rate) = (Duration::MAX, None::<f64>);
        let mut link = Network { bits_per_second: f64::INFINITY, round_trip: Duration::MAX };
        let mut doubts_rate = with_rate;
        for round in 0..MOST_ROUNDS {
            let (start, has_load) =
                (Instant::now(), doubts_rate && ROUNDS_WITH_LOADS.contains(&round));
            self.sequence.end_round();
            if has_load {
                self.send_load((me + parties - 1) % parties, LOAD_BYTES);
            }
            // Microseconds, and bits a second or 0.
            let mine = [own_trip.as_micros() as u64, own_rate.unwrap_or(0.0) as u64];
            self.send_to_all(FIGURES, &mut mine.clone());
            let load = has_load.then(|| self.receive_load((me + 1) % parties, LOAD_BYTES));
            let (load, mut all) = (load.transpose()?, vec![mine; parties]);
            self.peers().try_for_each(|peer| self.receive(peer, FIGURES, &mut all[peer]))?;
            own_trip = own_trip.min(std::mem::replace(&mut asked, start).elapsed());

            let least = |at: usize| all.iter().map(|figures| figures[at]).min().unwrap_or(0);
            link.round_trip = Duration::from_micros(least(0));
            let is_far = link.round_trip >= FAR_ROUND_TRIP;
            if let Some(load) = load {
                let rate = load.bits_per_second(is_far.then(|| link.round_trip / 2));
                own_rate = Some(rate.max(own_rate.unwrap_or(0.0)));
            }
            link.bits_per_second = match (own_rate, least(1)) {
                (Some(_), slowest @ 1..) => slowest as f64,
                (own, _) => own.unwrap_or(f64::INFINITY),
            };
            // All decide by the same figures whether to go on.
            doubts_rate &= (least(1) as f64) < FASTEST_BITS_A_SECOND;
            let is_done = match is_far {
                true => round > 0 && link.round_trip.saturating_mul(round + 1) > PATIENCE,
                false if doubts_rate => ROUNDS_WITH_LOADS.iter().all(|&load| load < round),
                false => return Ok(None),
            };
            if is_done {
                break;
            }
        }
        Ok(Some(link))
    }

    /// In pieces, each of which the transport hands over as soon as it has come.
    pub(crate) fn send_load(&mut self, to: usize, bytes: usize) {
        let piece = vec![0_u8; bytes / PIECES];
        (0..PIECES).for_each(|_| self.send(to, PROBE, &piece));
    }

    pub(crate) fn receive_load(&mut self, from: usize, bytes: usize) -> Result<Arrivals, Abort> {
        let (mut piece, mut times) = (vec![0_u8; bytes / PIECES], [Instant::now(); PIECES]);
        for time in &mut times {
            self.receive(from, PROBE, &mut piece)?;
            *time = Instant::now();
        }
        Ok(Arrivals { piece_bytes: piece.len(), times })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_for_the_window_do_not_count_against_the_rate() {
        let rate = |pauses: [u64; PIECES], window_wait: Option<u64>| {
            let mut now = Instant::now();
            let times = pauses.map(|pause| {
                now += Duration::from_millis(pause);
                now
            });
            let arrivals = Arrivals { piece_bytes: 1000, times };
            arrivals.bits_per_second(window_wait.map(Duration::from_millis)).round()
        };
        assert_eq!(rate([500, 95, 1, 1, 1, 97, 1, 1], Some(50)), 8e6);
        assert_eq!(rate([500, 0, 0, 0, 7, 0, 0, 0], None), 8e6);
        assert_eq!(rate([80; PIECES], Some(50)), 1e5);
    }
}
