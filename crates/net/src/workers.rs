//! Work on several threads, each with a lane of its own to the same thread of every peer.

use std::panic::resume_unwind;
use std::thread;

use crate::{Abort, Mesh, Transport};

impl Mesh {
    /// Takes a transport for one more thread into this run.
    pub fn add_lane(&mut self, transport: Box<dyn Transport>) -> Result<(), Abort> {
        let mut lane = Self::new(transport, self.roster.clone());
        lane.helpers.failure.clone_from(&self.helpers.failure);
        (lane.is_link_slow, lane.allows_lpn) = (self.is_link_slow, self.allows_lpn);
        lane.longest_wait = self.longest_wait;
        #[cfg(feature = "tamper")]
        lane.tamperer.clone_from(&self.tamperer);
        let begun = lane.begin(self.hash("lane").with_number(self.lane_count()).digest());
        let begun = begun.and_then(|()| lane.flush());
        self.lanes.push(lane);
        begun
    }

    /// How many threads can work at once. This mesh is the first lane.
    pub fn lane_count(&self) -> usize {
        1 + self.lanes.len()
    }

    /// Runs `work` on each job at once, the first on this thread, and waits for all. The lanes'
    /// broadcasts and coins join this mesh's, to be compared before the next MAC check.
    pub fn on_lanes<J: Send, T: Send>(
        &mut self,
        jobs: impl IntoIterator<Item = J>,
        work: impl Fn(&mut Self, J) -> Result<T, Abort> + Sync,
    ) -> Result<Vec<T>, Abort> {
        let run = |lane: &mut Self, job: J| {
            let result = work(lane, job).and_then(|value| lane.flush().map(|()| value));
            // At once, or peers whose other lanes failed could wait on this one for ever.
            result.inspect_err(|cause| lane.abandon(cause))
        };
        let (mut jobs, mut lanes) = (jobs.into_iter(), std::mem::take(&mut self.lanes));
        let results: Vec<Result<T, Abort>> = thread::scope(|scope| {
            let first = jobs.next();
            let others = lanes.iter_mut().zip(&mut jobs);
            let threads: Vec<_> =
                others.map(|(lane, job)| scope.spawn(|| run(lane, job))).collect();
            let first = first.map(|job| run(self, job));
            let others = threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
            first.into_iter().chain(others).collect()
        });
        assert!(jobs.next().is_none(), "more jobs than lanes");
        for lane in &lanes {
            self.transcripts[0].add(b"lane").add(&lane.transcript());
        }
        self.lanes = lanes;
        Abort::gather(results)
    }
}
