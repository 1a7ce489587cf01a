//! What the parties settle before any secret moves.

use std::time::Instant;

use symmetric::{Digest, Hash, Prg};

use crate::pipeline::NEAR_ROUND_TRIP;
use crate::{Abort, Fault, Mesh, Step};

pub const MAX_NOTE_BYTES: usize = 1 << 16;

const NOTE: Step = Step::new("note");
const RUN: Step = Step::new("run identifier");

/// Something that all parties must have in common.
pub struct Term {
    pub digest: Digest,
    /// What to say of a peer that differs, after its name.
    pub otherwise: &'static str,
}

impl Mesh {
    /// Swaps a short public note with everyone, and gives all notes by party. It is the one message
    /// whose length the sender chooses, and the one that may take a person's time to come.
    pub fn swap_notes(&mut self, note: &[u8]) -> Result<Vec<Vec<u8>>, Abort> {
        for peer in self.peers() {
            self.send(peer, NOTE, note);
        }
        let mut notes = vec![note.to_vec(); self.parties()];
        self.patient = self.awaits_people;
        for peer in self.peers() {
            self.roster.control.set_awaited(vec![self.roster.names[peer].clone()]);
            let length = self.read_header(peer, NOTE)?;
            if length > MAX_NOTE_BYTES as u64 {
                return Err(self.malformed(peer));
            }
            notes[peer].resize(length as usize, 0);
            self.read_exactly(peer, &mut notes[peer])?;
        }
        self.roster.control.set_awaited(Vec::new());
        self.patient = false;
        self.rounds += 1;
        Ok(notes)
    }

    /// Compares the party list and `terms`, in order, and derives the run's identifier from them
    /// and everyone's fresh nonce.
    pub fn agree(&mut self, terms: &[Term]) -> Result<(), Abort> {
        let names = self.roster.names.iter();
        let list = names.fold(Hash::new("parties"), |hash, name| hash.with(name.as_bytes()));
        let list = Term { digest: list.digest(), otherwise: "runs a program with other parties" };
        let terms: Vec<&Term> = terms.iter().chain([&list]).collect();

        let mut offer: Vec<Digest> = terms.iter().map(|term| term.digest).collect();
        offer.push(Prg::from_entropy().random());
        let mut run = Hash::new("run");
        for (party, note) in self.swap_notes(offer.as_flattened())?.iter().enumerate() {
            let mut theirs = note.as_chunks().0.iter();
            if let Some(term) = terms.iter().find(|term| theirs.next() != Some(&term.digest)) {
                return Err(self.fault(party, Fault::Disagrees(term.otherwise)));
            }
            run.add(note);
        }
        self.begin(run.digest())
    }

    /// Starts a hash that is bound to this run and lane.
    pub fn hash(&self, purpose: &str) -> Hash {
        Hash::new(purpose).with(&self.run.expect("the parties agree on a run first"))
    }

    /// The same, but never twice. All parties must ask for these in the same order.
    pub fn fresh_hash(&mut self, purpose: &str) -> Hash {
        self.fresh_hashes += 1;
        self.hash(purpose).with_number(self.fresh_hashes)
    }

    pub(crate) fn begin(&mut self, run: Digest) -> Result<(), Abort> {
        self.run = Some(run);
        let start = Instant::now();
        let all = self.broadcast(RUN, run)?;
        crate::SAME_BROADCASTS.require(all.iter().all(|theirs| *theirs == run))?;
        self.commit_to_first_coin()?;
        self.near = start.elapsed() < NEAR_ROUND_TRIP;
        Ok(())
    }
}
