//! Commitments and coin tossing (Rotaru's thesis, Figures 2.4 and 2.7).

use algebra::Field;
use bytemuck::{bytes_of, pod_read_unaligned};
use symmetric::{Digest, Prg};

use crate::{Abort, Check, Mesh, Posted, SAME_BROADCASTS, Step};

pub const COMMITMENT: Step = Step::new("commitment");
pub const OPENING: Step = Step::new("opening of a commitment");
pub const COIN: Step = Step::new("coin");
const FIRST_COIN: Step = Step::new("commitment to the first coin");

pub const COMMITMENT_OPENS: Check = Check("a commitment was opened to another value");

/// A value of up to 32 bytes, and the random bytes that hide it.
type Opening = [[u8; 32]; 2];

pub(crate) struct Commitments {
    prg: Prg,
    /// Binds each commitment to its place in the run, against replay.
    counter: usize,
    next_coin: Option<Committed>,
    /// Whether the peers' commitments to the first coin have yet to be read.
    awaits_first: bool,
}

/// One commitment from each party, and this party's opening.
struct Committed {
    counter: usize,
    mine: Opening,
    all: Vec<Digest>,
}

/// Everyone's commitments to some bytes, on their way.
#[must_use]
pub struct Commitment {
    counter: usize,
    length: usize,
    /// The bytes, padded, and then the random ones that hide them.
    opening: Vec<[u8; 32]>,
    transcript: Digest,
    posted: Posted<[Digest; 2]>,
}

impl Default for Commitments {
    fn default() -> Self {
        Self { prg: Prg::from_entropy(), counter: 0, next_coin: None, awaits_first: false }
    }
}

impl Mesh {
    /// Everyone commits to an element, and opens it. Two rounds.
    pub fn commit_and_open<F: Field>(&mut self, value: F) -> Result<Vec<F>, Abort> {
        let commitment = self.commit_to(bytes_of(&value));
        let all = self.open_commitment(commitment)?;
        let all = all.iter().map(|bytes| vec![pod_read_unaligned(bytes)]).collect();
        Ok(self.require_canonical::<F>(all)?.concat())
    }

    /// Everyone commits to equally many bytes. That travels with the next round, and so does a
    /// hash of all broadcasts so far.
    pub fn commit_to(&mut self, value: &[u8]) -> Commitment {
        self.commitments.counter += 1;
        let (counter, length) = (self.commitments.counter, value.len());
        let mut opening = vec![[0; 32]; length.div_ceil(32)];
        opening.as_flattened_mut()[..length].copy_from_slice(value);
        opening.push(self.commitments.prg.random());
        let (digest, transcript) =
            (self.commitment(counter, self.me(), &opening), self.transcript());
        let posted = self.post(COMMITMENT, vec![[digest, transcript]], &vec![1; self.parties()]);
        Commitment { counter, length, opening, transcript, posted }
    }

    /// Opens it once all commitments have arrived, and the broadcasts before them are known to
    /// agree. Gives everyone's bytes.
    pub fn open_commitment(&mut self, commitment: Commitment) -> Result<Vec<Vec<u8>>, Abort> {
        let Commitment { counter, length, opening, transcript, posted } = commitment;
        let digests = self.await_commitments(posted, transcript)?;
        self.strict = true;
        let openings = self.broadcast_many(OPENING, opening)?;
        self.strict = false;
        let opens = |i: usize| self.commitment(counter, i, &openings[i]) == digests[i];
        COMMITMENT_OPENS.require(self.peers().all(opens))?;
        Ok(openings.iter().map(|opening| opening.as_flattened()[..length].to_vec()).collect())
    }

    /// Only compares the broadcasts before it.
    pub fn leave_unopened(&mut self, commitment: Commitment) -> Result<(), Abort> {
        self.await_commitments(commitment.posted, commitment.transcript).map(drop)
    }

    fn await_commitments(
        &mut self,
        posted: Posted<[Digest; 2]>,
        transcript: Digest,
    ) -> Result<Vec<Digest>, Abort> {
        let messages = self.collect(posted)?.concat();
        SAME_BROADCASTS.require(messages.iter().all(|&[_, theirs]| theirs == transcript))?;
        Ok(messages.iter().map(|&[digest, _]| digest).collect())
    }

    /// Randomness that nobody could foresee or steer before this party called. One round: each
    /// toss carries the commitment for the next.
    pub fn toss_coin(&mut self) -> Result<Prg, Abort> {
        self.receive_first_coin()?;
        let this = self.commitments.next_coin.take().expect("the parties agree on a run first");
        let seed = self.commitments.prg.random();
        let (mut next, digest) = self.commit(seed);
        let messages = self.broadcast(COIN, [this.mine[0], this.mine[1], digest])?;
        let openings: Vec<Opening> = messages.iter().map(|&[seed, salt, _]| [seed, salt]).collect();
        self.verify(&this, &openings)?;
        next.all = messages.iter().map(|&[_, _, digest]| digest).collect();
        self.commitments.next_coin = Some(next);
        let coin = openings.iter().fold(self.hash("coin"), |hash, [seed, _]| hash.with(seed));
        Ok(Prg::from_seed(coin.block()))
    }

    /// It takes no round of its own: the peers' commitments are read before whatever they send next.
    pub(crate) fn commit_to_first_coin(&mut self) {
        let seed = self.commitments.prg.random();
        let (mut first, digest) = self.commit(seed);
        first.all = vec![digest; self.parties()];
        self.send_to_all(FIRST_COIN, &mut [digest]);
        (self.commitments.next_coin, self.commitments.awaits_first) = (Some(first), true);
    }

    /// They join no transcript. A party that sends different ones must open them differently, and
    /// the openings do.
    pub(crate) fn receive_first_coin(&mut self) -> Result<(), Abort> {
        if !std::mem::take(&mut self.commitments.awaits_first) {
            return Ok(());
        }
        let mut first = self.commitments.next_coin.take().expect("it has not been tossed");
        for peer in self.peers() {
            if self.next_header(peer, FIRST_COIN)? != size_of::<Digest>() as u64 {
                return Err(self.malformed(peer));
            }
            self.read_exactly(peer, &mut first.all[peer])?;
        }
        self.commitments.next_coin = Some(first);
        Ok(())
    }

    fn commit(&mut self, value: [u8; 32]) -> (Committed, Digest) {
        self.commitments.counter += 1;
        let (counter, mine) = (self.commitments.counter, [value, self.commitments.prg.random()]);
        (Committed { counter, mine, all: Vec::new() }, self.commitment(counter, self.me(), &mine))
    }

    fn commitment(&self, counter: usize, sender: usize, opening: &[[u8; 32]]) -> Digest {
        let (salt, value) = opening.split_last().expect("it has its random bytes");
        self.hash("commitment")
            .with_number(counter)
            .with_number(sender)
            .with(value.as_flattened())
            .with(salt)
            .digest()
    }

    fn verify(&self, committed: &Committed, openings: &[Opening]) -> Result<(), Abort> {
        let opens =
            |i: usize| self.commitment(committed.counter, i, &openings[i]) == committed.all[i];
        COMMITMENT_OPENS.require(self.peers().all(opens))
    }
}
