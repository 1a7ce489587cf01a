//! Rounds in which every party sends to all others.
//!
//! A broadcast is only hashed when it arrives. The hashes are compared whenever the parties
//! commit, so before every MAC check (Rotaru's thesis, Figure 2.3, with senders and lengths added).

use algebra::Field;
use bytemuck::{Pod, cast_slice};
use symmetric::{Digest, Hash};

use crate::{Abort, Check, Mesh, Step};

pub const SAME_BROADCASTS: Check = Check("different parties were told different things");

impl Mesh {
    /// Everyone broadcasts one value, in which any bytes are valid. Gives them by party.
    pub fn broadcast<T: Pod>(&mut self, step: Step, mine: T) -> Result<Vec<T>, Abort> {
        Ok(self.broadcast_many(step, vec![mine])?.concat())
    }

    /// Everyone broadcasts equally many such values.
    pub fn broadcast_many<T: Pod>(
        &mut self,
        step: Step,
        mut mine: Vec<T>,
    ) -> Result<Vec<Vec<T>>, Abort> {
        self.send_to_all(step, &mut mine);
        let mut all = vec![mine; self.parties()];
        for peer in self.peers() {
            self.receive(peer, step, &mut all[peer])?;
        }
        self.record(step, all.iter().map(Vec::as_slice));
        Ok(all)
    }

    /// Each party broadcasts as many elements as `counts` says. Gives them by party.
    pub fn broadcast_elements<F: Field>(
        &mut self,
        step: Step,
        mut mine: Vec<F>,
        counts: &[usize],
    ) -> Result<Vec<Vec<F>>, Abort> {
        assert_eq!(mine.len(), counts[self.me()]);
        self.send_to_all(step, &mut mine);
        let mut all = vec![Vec::new(); self.parties()];
        all[self.me()] = mine;
        for peer in self.peers() {
            all[peer] = vec![F::ZERO; counts[peer]];
            self.receive_elements(peer, step, &mut all[peer])?;
        }
        self.record(step, all.iter().map(Vec::as_slice));
        Ok(all)
    }

    pub(crate) fn transcript(&self) -> Digest {
        let digests = self.transcripts.iter().map(Hash::digest);
        digests.fold(Hash::new("transcript"), |hash, digest| hash.with(&digest)).digest()
    }

    pub(crate) fn send_to_all<T: Pod>(&mut self, step: Step, message: &mut [T]) {
        #[cfg(feature = "tamper")]
        self.tamper_in_place(step, message);
        self.sequence.end_round();
        for peer in self.peers() {
            self.send(peer, step, message);
        }
        self.rounds += 1;
    }

    pub(crate) fn record<'a, T: Pod>(
        &mut self,
        step: Step,
        messages: impl Iterator<Item = &'a [T]>,
    ) {
        for (transcript, message) in self.transcripts.iter_mut().zip(messages) {
            transcript.add(step.name().as_bytes()).add(cast_slice(message));
        }
    }
}
