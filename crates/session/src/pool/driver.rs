//! The driver's side of one worker.

use std::time::Duration;

use net::{Abort, Fault, Mesh, PartyList, Transport};

use super::link::{Arrival, Briefing, Order, Request, fetch, post};
use super::turns::Place;

/// How long to go on sending before a wait in which the channel is left alone.
const FLUSH: Duration = Duration::from_millis(200);

pub struct Worker {
    link: Mesh,
    /// To the peers' workers of the same number.
    channel: Box<dyn Transport>,
}

impl Worker {
    pub fn new(mut link: Mesh, channel: Box<dyn Transport>, briefing: &Briefing) -> Self {
        post(&mut link, briefing, &[]);
        Self { link, channel }
    }

    pub fn bytes_sent(&self) -> u64 {
        self.channel.bytes_sent()
    }

    pub fn abandon(self, party_list: &PartyList, cause: &Abort) {
        Mesh::new(self.channel, party_list.clone()).abandon(cause);
    }

    /// Serves the worker's requests until it gives its material and the keys' wear.
    pub fn carry_out(
        &mut self,
        order: &Order,
        details: &[u8],
        place: Place,
    ) -> Result<(Vec<u8>, f64), Abort> {
        post(&mut self.link, order, details);
        loop {
            let (request, enclosure) = fetch(&mut self.link)?;
            match request {
                Request::Write { to } => self.channel.write(to, &[&enclosure]),
                Request::Read { from, most, wait } => {
                    place.go_on()?;
                    self.relay(from, most, wait);
                }
                Request::Turn => {
                    self.channel.flush(FLUSH);
                    place.await_turn()?;
                    post(&mut self.link, &(), &[]);
                }
                Request::Passed => place.pass(),
                Request::Done { wear } => {
                    self.channel.flush(FLUSH);
                    place.finish();
                    return Ok((enclosure, wear));
                }
                Request::Failed { rank, message } => return Err(Abort::AtWorker(rank, message)),
            }
        }
    }

    fn relay(&mut self, from: usize, most: usize, wait: Duration) {
        let mut bytes = vec![0; most];
        let read = self.channel.read(from, &mut bytes, wait);
        let arrival: Arrival = match &read {
            Ok(_) => Ok(self.channel.is_busy(from)),
            Err(Fault::Disconnected(how)) => Err(how.clone()),
            Err(other) => Err(other.to_string()),
        };
        post(&mut self.link, &arrival, &bytes[..read.unwrap_or(0)]);
    }
}
