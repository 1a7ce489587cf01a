//! What the parties agree on before any secret moves.

use std::time::Instant;

use symmetric::{Digest, Hash, Prg};

use crate::{Abort, FAR_ROUND_TRIP, Fault, Mesh, Step};

pub const MAX_HANDSHAKE_BYTES: usize = 1 << 16;

/// Its name is its tag on the wire, which every version must know to tell that it is another.
const HANDSHAKE: Step = Step::new("note");
const RUN: Step = Step::new("run identifier");

/// Something that all parties must have in common.
pub struct Term {
    pub digest: Digest,
    /// What to say of a peer that differs, after its name.
    pub otherwise: &'static str,
}

impl Mesh {
    /// Swaps a short public handshake message with everyone, and gives all messages by party. It is
    /// the one message whose length the sender chooses, and the one that may take a person's time
    /// to come.
    pub fn swap_handshakes(&mut self, message: &[u8]) -> Result<Vec<Vec<u8>>, Abort> {
        self.sequence.end_round();
        for peer in self.peers() {
            self.send(peer, HANDSHAKE, message);
        }
        let mut messages = vec![message.to_vec(); self.parties()];
        self.patient = self.awaits_people;
        for peer in self.peers() {
            self.party_list.control.set_awaited(vec![self.party_list.names[peer].clone()]);
            let length = self.read_header(peer, HANDSHAKE)?;
            if length > MAX_HANDSHAKE_BYTES as u64 {
                return Err(self.malformed(peer));
            }
            messages[peer].resize(length as usize, 0);
            self.read_exactly(peer, &mut messages[peer])?;
        }
        self.party_list.control.set_awaited(Vec::new());
        self.patient = false;
        self.rounds += 1;
        Ok(messages)
    }

    /// Compares the party list and `terms`, in order, and derives the run's identifier from them
    /// and everyone's fresh nonce.
    pub fn agree(&mut self, terms: &[Term]) -> Result<(), Abort> {
        let (run, _) = self.swap_terms(terms, Digest::default())?;
        self.compare_and_begin(run)
    }

    /// The same in one round, which also gives every party's `remarks`. The identifier covers them,
    /// but is not compared: before any secret moves, the caller must compare a [`Mesh::hash`].
    pub fn agree_unconfirmed(
        &mut self,
        terms: &[Term],
        remarks: Digest,
    ) -> Result<Vec<Digest>, Abort> {
        let (run, all) = self.swap_terms(terms, remarks)?;
        self.begin(run);
        Ok(all)
    }

    fn swap_terms(
        &mut self,
        terms: &[Term],
        remarks: Digest,
    ) -> Result<(Digest, Vec<Digest>), Abort> {
        let names = self.party_list.names.iter();
        let list = names.fold(Hash::new("parties"), |hash, name| hash.with(name.as_bytes()));
        let list = Term { digest: list.digest(), otherwise: "runs a program with other parties" };
        let terms: Vec<&Term> = terms.iter().chain([&list]).collect();

        let mut offer: Vec<Digest> = terms.iter().map(|term| term.digest).collect();
        offer.extend([remarks, Prg::from_entropy().random()]);
        let (mut run, mut all) = (Hash::new("run"), Vec::new());
        for (party, message) in self.swap_handshakes(offer.as_flattened())?.iter().enumerate() {
            let mut theirs = message.as_chunks().0.iter();
            if let Some(term) = terms.iter().find(|term| theirs.next() != Some(&term.digest)) {
                return Err(self.fault(party, Fault::Disagrees(term.otherwise)));
            }
            all.push(*theirs.next().ok_or_else(|| self.malformed(party))?);
            run.add(message);
        }
        Ok((run.digest(), all))
    }

    /// Starts a hash that is bound to this run and channel.
    pub fn hash(&self, purpose: &str) -> Hash {
        Hash::new(purpose).with(&self.run.expect("the parties agree on a run first"))
    }

    /// The same, but never twice. All parties must ask for these in the same order.
    pub fn fresh_hash(&mut self, purpose: &str) -> Hash {
        self.fresh_hashes += 1;
        self.hash(purpose).with_number(self.fresh_hashes)
    }

    pub(crate) fn begin(&mut self, run: Digest) {
        self.run = Some(run);
        self.commit_to_first_coin();
    }

    pub(crate) fn compare_and_begin(&mut self, run: Digest) -> Result<(), Abort> {
        let start = Instant::now();
        let all = self.broadcast(RUN, run)?;
        crate::SAME_BROADCASTS.require(all.iter().all(|theirs| *theirs == run))?;
        self.begin(run);
        self.receive_first_coin()?;
        self.sequence.has_waited = true;
        self.began_slowly = start.elapsed() >= FAR_ROUND_TRIP;
        Ok(())
    }
}
