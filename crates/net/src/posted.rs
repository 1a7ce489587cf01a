//! Broadcasts that travel with the next round, whatever protocol takes it.

use std::marker::PhantomData;

use algebra::Field;
use bytemuck::{Pod, cast_slice, pod_collect_to_vec};

use crate::{Abort, Mesh, Step};

/// Stands for everyone's messages, until [`Mesh::collect`] gives them.
#[must_use]
pub struct Posted<T> {
    number: usize,
    values: PhantomData<T>,
}

#[derive(Default)]
pub(crate) struct Postings {
    count: usize,
    /// In the order in which they were sent.
    uncollected: Vec<Posting>,
}

struct Posting {
    number: usize,
    step: Step,
    /// How many rounds came before it.
    rounds: u64,
    /// Both by party.
    messages: Vec<Vec<u8>>,
    unread: Vec<bool>,
}

impl Mesh {
    /// Each party broadcasts as many values as `counts` says, and waits for nothing. All must have
    /// read whatever was sent before.
    pub fn post<T: Pod>(&mut self, step: Step, mut mine: Vec<T>, counts: &[usize]) -> Posted<T> {
        assert_eq!(mine.len(), counts[self.me()]);
        let rounds = self.rounds;
        self.send_to_all(step, &mut mine);
        self.rounds = rounds;
        let mut messages =
            Vec::from_iter(counts.iter().map(|count| vec![0; count * size_of::<T>()]));
        messages[self.me()].copy_from_slice(cast_slice(&mine));
        let unread = (0..self.parties()).map(|party| party != self.me()).collect();
        self.postings.count += 1;
        let number = self.postings.count;
        self.postings.uncollected.push(Posting { number, step, rounds, messages, unread });
        Posted { number, values: PhantomData }
    }

    /// Gives them by party. It takes a round only if there has been none since they were posted.
    pub fn collect<T: Pod>(&mut self, posted: Posted<T>) -> Result<Vec<Vec<T>>, Abort> {
        self.peers().try_for_each(|peer| self.set_aside(peer))?;
        let all = &mut self.postings.uncollected;
        let at = all.iter().position(|posting| posting.number == posted.number);
        let Posting { step, rounds, messages, .. } = all.remove(at.expect("this mesh posted it"));
        self.rounds = self.rounds.max(rounds + 1);
        self.record(step, messages.iter().map(Vec::as_slice));
        Ok(messages.iter().map(|bytes| pod_collect_to_vec(bytes)).collect())
    }

    pub fn collect_elements<F: Field>(&mut self, posted: Posted<F>) -> Result<Vec<Vec<F>>, Abort> {
        let all = self.collect(posted)?;
        self.require_canonical(all)
    }

    /// `all` is by party.
    pub fn require_canonical<F: Field>(&self, all: Vec<Vec<F>>) -> Result<Vec<Vec<F>>, Abort> {
        match all.iter().position(|elements| !elements.iter().all(|x| x.is_canonical())) {
            Some(party) => Err(self.malformed(party)),
            None => Ok(all),
        }
    }

    /// Reads what that peer has posted, which lies before anything that it has sent since.
    pub(crate) fn set_aside(&mut self, peer: usize) -> Result<(), Abort> {
        let mut all = std::mem::take(&mut self.postings.uncollected);
        let mut unread = all.iter_mut().filter(|posting| posting.unread[peer]);
        let result = unread.try_for_each(|posting| {
            self.receive(peer, posting.step, &mut posting.messages[peer])?;
            posting.unread[peer] = false;
            Ok(())
        });
        self.postings.uncollected = all;
        result
    }
}
