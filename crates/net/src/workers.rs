//! Work on several threads, each with a channel of its own to the same thread of every peer.

use std::panic::resume_unwind;
use std::thread;

use crate::sequence::Sequence;
use crate::{Abort, Mesh, Transport};

impl Mesh {
    /// Takes a transport for one more thread into this run. It takes no round.
    pub fn add_channel(&mut self, transport: Box<dyn Transport>) -> Result<(), Abort> {
        let mut channel = self.alike(transport, self.party_list.clone());
        channel.helpers.failure.clone_from(&self.helpers.failure);
        channel.begin(self.hash("channel").with_number(self.channel_count()).digest());
        channel.sequence = Sequence::default();
        let begun = channel.flush();
        self.channels.push(channel);
        begun
    }

    /// How many threads can work at once. This mesh is the first channel.
    pub fn channel_count(&self) -> usize {
        1 + self.channels.len()
    }

    /// Runs `work` on each job at once, the first on this thread, and waits for all. The channels'
    /// broadcasts and coins join this mesh's, to be compared before the next MAC check.
    pub fn on_channels<J: Send, T: Send>(
        &mut self,
        jobs: impl IntoIterator<Item = J>,
        work: impl Fn(&mut Self, J) -> Result<T, Abort> + Sync,
    ) -> Result<Vec<T>, Abort> {
        let run = |channel: &mut Self, job: J| {
            let result = work(channel, job).and_then(|value| channel.flush().map(|()| value));
            // At once, or peers whose other channels failed could wait on this one for ever.
            result.inspect_err(|cause| channel.abandon(cause))
        };
        let (mut jobs, mut channels) = (jobs.into_iter(), std::mem::take(&mut self.channels));
        channels
            .iter()
            .for_each(|channel| channel.sequence.count.catch_up(self.rounds_in_sequence()));
        let results: Vec<Result<T, Abort>> = thread::scope(|scope| {
            let first = jobs.next();
            let others = channels.iter_mut().zip(&mut jobs);
            let threads: Vec<_> =
                others.map(|(channel, job)| scope.spawn(|| run(channel, job))).collect();
            let first = first.map(|job| run(self, job));
            let others = threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
            first.into_iter().chain(others).collect()
        });
        assert!(jobs.next().is_none(), "more jobs than channels");
        for channel in &channels {
            self.transcripts[0].add(b"channel").add(&channel.transcript());
            self.sequence.count.catch_up(channel.rounds_in_sequence());
        }
        self.channels = channels;
        Abort::gather(results)
    }
}
