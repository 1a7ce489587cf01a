//! Counts the rounds that a party waits for one after another, whatever sends their messages.
//!
//! Messages that are sent with no wait between them are one round, and so are all the pieces of a
//! pipeline. Of threads that work side by side, only the one with the most rounds counts.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::Step;

/// A mesh shares it with its hatches.
#[derive(Clone, Default)]
pub(crate) struct Count(Arc<AtomicU64>);

impl Count {
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// After a wait for a thread that had reached that count.
    pub fn catch_up(&self, other: u64) {
        self.0.fetch_max(other, Relaxed);
    }
}

#[derive(Default)]
pub(crate) struct Sequence {
    pub count: Count,
    /// Those of the present round.
    steps: Vec<Step>,
    /// Whether a message has been read since that round's last new step.
    pub has_waited: bool,
}

impl Sequence {
    pub fn note_sent(&mut self, step: Step) {
        if !self.steps.contains(&step) {
            self.end_round();
            self.count.0.fetch_add(self.steps.is_empty().into(), Relaxed);
            self.steps.push(step);
        }
    }

    /// To leaders, and back.
    pub fn note_two_rounds(&mut self, step: Step) {
        self.end_round();
        self.note_sent(step);
        self.count.0.fetch_add(1, Relaxed);
    }

    /// What is sent next is no further piece of this round's messages, even if it has their step.
    pub fn end_round(&mut self) {
        if std::mem::take(&mut self.has_waited) {
            self.steps.clear();
        }
    }
}
