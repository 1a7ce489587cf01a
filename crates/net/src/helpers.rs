//! Threads that work beside a party's own for as long as a run lasts, each on channels of its own.
//!
//! The first failure, on any of them, stops all the others at their next wait.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};

use crate::mesh::TICK;
use crate::sequence::Count;
use crate::{Abort, Control, Mesh};

#[derive(Default)]
pub(crate) struct Helpers {
    /// A mesh shares it with its channels, its helpers and theirs.
    pub failure: Arc<OnceLock<Abort>>,
    threads: Vec<JoinHandle<Mesh>>,
    /// On their channels, before they took them.
    pub bytes_sent: u64,
    /// That any one of them was given.
    most_channels: usize,
}

/// One end of the way between a helper and the thread that started it.
pub struct Hatch<Out, In> {
    /// Each item goes with its sender's count of rounds.
    outgoing: Sender<(Out, u64)>,
    incoming: Mutex<Receiver<(In, u64)>>,
    count: Count,
    control: Arc<Control>,
    failure: Arc<OnceLock<Abort>>,
}

impl<Out, In> Hatch<Out, In> {
    /// If the other end has gone, the next `take` says so.
    pub fn put(&self, item: Out) {
        drop(self.outgoing.send((item, self.count.get())));
    }

    /// An end that has gone counts as an interruption.
    pub fn take(&self) -> Result<In, Abort> {
        loop {
            let item = self.incoming.lock().expect("no wait panics").recv_timeout(TICK);
            go_on(&self.control, &self.failure)?;
            match item {
                Ok((item, count)) => {
                    self.count.catch_up(count);
                    return Ok(item);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(Abort::Interrupted),
            }
        }
    }
}

fn go_on(control: &Control, failure: &OnceLock<Abort>) -> Result<(), Abort> {
    control.go_on()?;
    failure.get().cloned().map_or(Ok(()), Err)
}

impl Mesh {
    /// Hands the last `channels` channels to a thread, which does `work` until the hatch is dropped.
    pub fn start_helper<Order: Send + 'static, Report: Send + 'static>(
        &mut self,
        channels: usize,
        work: impl FnOnce(&mut Self, &Arc<Hatch<Report, Order>>) -> Result<(), Abort> + Send + 'static,
    ) -> Hatch<Order, Report> {
        let mut others = self.channels.split_off(self.channels.len() - channels);
        let mut mesh = others.remove(0);
        mesh.channels = others;
        self.helpers.most_channels = self.helpers.most_channels.max(channels);
        self.helpers.bytes_sent += mesh.bytes_sent();
        let count = mesh.sequence.count.clone();
        count.catch_up(self.rounds_in_sequence());
        let ((orders, incoming), (reports, reported)) = (mpsc::channel(), mpsc::channel());
        let shared = || (Arc::clone(&self.party_list.control), Arc::clone(&self.helpers.failure));
        let (control, failure) = shared();
        let theirs =
            Hatch { outgoing: reports, incoming: incoming.into(), count, control, failure };
        let (control, failure) = shared();
        self.helpers.threads.push(thread::spawn(move || {
            // It is dropped last, so that the failure is known by then.
            let hatch = Arc::new(theirs);
            match work(&mut mesh, &hatch) {
                Ok(()) | Err(Abort::Interrupted) => {}
                Err(cause) => mesh.abandon(hatch.failure.get_or_init(|| cause)),
            }
            mesh
        }));
        let count = self.sequence.count.clone();
        Hatch { outgoing: orders, incoming: reported.into(), count, control, failure }
    }

    /// How many threads may share work that needs no channel.
    pub fn thread_count(&self) -> usize {
        self.channel_count().max(self.helpers.most_channels)
    }

    /// Waits for the helpers, which must be done or have lost their hatches, and takes their
    /// channels back. What they were still making is not needed, so the only failure that counts is
    /// cheating.
    pub fn recall_helpers(&mut self) -> Result<(), Abort> {
        self.helpers.bytes_sent = 0;
        for thread in self.helpers.threads.drain(..) {
            self.channels.push(thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        self.helpers.failure.get().filter(|cause| cause.is_cheating()).cloned().map_or(Ok(()), Err)
    }

    pub(crate) fn stop_helpers(&self, cause: &Abort) {
        if !self.helpers.threads.is_empty() {
            self.helpers.failure.get_or_init(|| cause.clone());
        }
    }

    pub(crate) fn go_on(&self) -> Result<(), Abort> {
        go_on(&self.party_list.control, &self.helpers.failure)
    }
}
