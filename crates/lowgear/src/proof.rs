//! The proof that ciphertexts have small keys and noise.
//!
//! With challenges 0 and 1 it is the key proof. With all powers of X it is TopGear, which bounds
//! only the doubles of the ciphertexts. Both use rejection sampling, as in Figure 4.3 of Rotaru's
//! thesis. A response's encoding is what bounds it.

use bgv::{BigUint, Integers, sample};
use bytemuck::cast_slice;
use net::{Abort, Check, Mesh, Step, Turn};
use symmetric::{Digest, Hash, Prg};

use crate::encrypted::Encrypted;
use crate::parameters::{MOST_ATTEMPTS, Relation};
use crate::scheme::{Ciphertext, Scheme, Witness};

pub const MASK_DIGESTS: Step = Step::new("digests of a proof's masks");
pub const ANSWERS: Step = Step::new("whether a prover answers");
pub const RESPONSE: Step = Step::new("response of a proof");

pub const PROOF_HOLDS: Check = Check("a ciphertext's proof was false");
pub const PROOF_ENDS: Check = Check("a ciphertext's proof was restarted too often");

/// A row of W: for each ciphertext a power of X, or `None` for zero.
type Challenge = Vec<Option<usize>>;

/// What a zero challenge is answered with: the key and nonce of the mask's stream.
type Seed = [u64; 4];

pub struct Proof<'a> {
    pub scheme: &'a Scheme,
    pub relation: &'a Relation,
    pub witnesses: &'a [Witness],
    pub swapped: &'a [Encrypted],
    pub channels: usize,
}

/// What the parties have sent and tossed in one attempt.
struct Attempt {
    /// Binds the digests to the run and the attempt.
    context: Hash,
    /// By party and row.
    digests: Vec<Vec<Digest>>,
    challenges: Vec<Challenge>,
    answering: Vec<bool>,
    responses: Vec<Vec<u64>>,
}

impl Relation {
    pub fn response_words(&self) -> usize {
        self.parts.iter().map(|part| Integers::packed_words(part.count, part.exponent + 1)).sum()
    }

    fn mask(&self, seed: Seed) -> Witness {
        let mut prg = Prg::from_secret(bytemuck::cast(seed));
        self.parts.iter().map(|part| sample::wide(&mut prg, part.count, part.exponent)).collect()
    }

    fn unpack(&self, mut words: &[u64]) -> Option<Witness> {
        let parts = self.parts.iter().map(|part| {
            let own = words.split_off(..Integers::packed_words(part.count, part.exponent + 1))?;
            Integers::unpack(own, part.count, part.exponent + 1)
        });
        parts.collect()
    }

    /// Exactly uniform, by rejection.
    fn challenge(&self, coin: &mut Prg) -> Option<usize> {
        loop {
            let choice = coin.random::<u32>() as usize % (2 * self.powers);
            if choice <= self.powers {
                return choice.checked_sub(1);
            }
        }
    }
}

fn is_zero(challenge: &Challenge) -> bool {
    challenge.iter().all(Option::is_none)
}

fn digest(context: &Hash, prover: usize, ciphertext: &Ciphertext) -> Digest {
    context.clone().with_number(prover).with(cast_slice(ciphertext.words())).digest()
}

impl Proof<'_> {
    /// The ciphertexts stay the same in every attempt, or restarts would be free guesses.
    pub fn run(&self, mesh: &mut Mesh) -> Result<(), Abort> {
        let mut pending = vec![true; mesh.parties()];
        for number in 0..MOST_ATTEMPTS {
            let attempt = self.begin(mesh, &pending, number)?;
            mesh.on_channels(0..self.channels, |mesh, channel| {
                self.finish(mesh, channel, &attempt)
            })?;
            pending.iter_mut().zip(attempt.answering).for_each(|(pending, done)| *pending &= !done);
            if !pending.contains(&true) {
                return Ok(());
            }
        }
        mesh.peers().try_for_each(|peer| mesh.require_of(peer, PROOF_ENDS, !pending[peer]))?;
        Err(Abort::Local("this party's proof of its ciphertexts kept failing".into()))
    }

    /// Commits to masks, tosses W, and hears who will answer.
    fn begin(&self, mesh: &mut Mesh, pending: &[bool], number: usize) -> Result<Attempt, Abort> {
        let (me, rows, mut prg) = (mesh.me(), self.relation.rows, Prg::from_entropy());
        let context = mesh.hash("LowGear proof").with_number(number);
        let seeds: Vec<Seed> =
            (0..if pending[me] { rows } else { 0 }).map(|_| prg.random()).collect();
        let mine = self.each_row(mesh, seeds.len(), |row| {
            digest(&context, me, &self.scheme.encrypt(&self.relation.mask(seeds[row])))
        })?;
        mesh.peers().for_each(|peer| mesh.send(peer, MASK_DIGESTS, &mine));
        let mut digests = vec![Vec::new(); mesh.parties()];
        for peer in mesh.peers() {
            digests[peer] = vec![Digest::default(); if pending[peer] { rows } else { 0 }];
            mesh.receive(peer, MASK_DIGESTS, &mut digests[peer])?;
        }

        let mut coin = mesh.toss_coin()?;
        let row = |_| self.witnesses.iter().map(|_| self.relation.challenge(&mut coin)).collect();
        let challenges: Vec<Challenge> = (0..rows).map(row).collect();
        let responses =
            self.each_row(mesh, seeds.len(), |row| self.respond(seeds[row], &challenges[row]))?;
        let responses: Vec<Vec<u64>> =
            responses.into_iter().collect::<Option<_>>().unwrap_or_default();

        let flags = mesh.broadcast(ANSWERS, u8::from(!responses.is_empty()))?;
        // Honest parties who were given different coins or flags would blame each other.
        mesh.compare_broadcasts()?;
        let mut answering = Vec::new();
        for (party, flag) in flags.into_iter().enumerate() {
            if flag > u8::from(pending[party]) {
                return Err(mesh.malformed(party));
            }
            answering.push(flag == 1);
        }
        Ok(Attempt { context, digests, challenges, answering, responses })
    }

    /// mask + Σ challenge·witness, unless that is so near the edge that it could tell on a witness.
    fn respond(&self, seed: Seed, challenge: &Challenge) -> Option<Vec<u64>> {
        if is_zero(challenge) {
            return Some(seed.to_vec());
        }
        let (mut words, mut hides) = (Vec::with_capacity(self.relation.response_words()), true);
        for (index, (mut z, part)) in
            self.relation.mask(seed).into_iter().zip(&self.relation.parts).enumerate()
        {
            // A sum that wraps around lands as near the other edge, and is rejected too.
            for (witness, power) in self.witnesses.iter().zip(challenge) {
                power.inspect(|&power| z.add_rotated(&witness[index], power));
            }
            let edge = BigUint::from(1_u8) << part.exponent;
            hides &= z.is_within(&(edge - &part.bound * self.witnesses.len()));
            z.pack(&mut words);
        }
        hides.then_some(words)
    }

    /// Swaps and verifies the responses that fall to this channel.
    fn finish(&self, mesh: &mut Mesh, channel: usize, attempt: &Attempt) -> Result<(), Abort> {
        let me = mesh.me();
        let row_bytes = 8 * self.relation.response_words() * (mesh.parties() - 1);
        for turn in mesh.pipeline(self.relation.rows, row_bytes / self.channels) {
            let (Turn::Send(row) | Turn::Receive(row)) = turn;
            let peers = mesh
                .peers()
                .enumerate()
                .filter(|(_, peer)| (row + me + peer) % self.channels == channel);
            for (position, peer) in peers {
                match turn {
                    Turn::Send(_) if attempt.answering[me] => {
                        mesh.send(peer, RESPONSE, &attempt.responses[row])
                    }
                    Turn::Receive(_) if attempt.answering[peer] => {
                        let challenge = &attempt.challenges[row];
                        let masked = self.recompute(
                            self.receive(mesh, peer, challenge)?,
                            challenge,
                            position,
                        );
                        let holds =
                            digest(&attempt.context, peer, &masked) == attempt.digests[peer][row];
                        mesh.require_of(peer, PROOF_HOLDS, holds)?;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn receive(
        &self,
        mesh: &mut Mesh,
        peer: usize,
        challenge: &Challenge,
    ) -> Result<Witness, Abort> {
        if is_zero(challenge) {
            let mut seed = Seed::default();
            mesh.receive(peer, RESPONSE, &mut seed)?;
            return Ok(self.relation.mask(seed));
        }
        let mut words = vec![0; self.relation.response_words()];
        mesh.receive(peer, RESPONSE, &mut words)?;
        self.relation.unpack(&words).ok_or_else(|| mesh.malformed(peer))
    }

    /// Enc(response) − Σ challenge·ciphertext, for the peer at `position`.
    fn recompute(&self, response: Witness, challenge: &Challenge, position: usize) -> Ciphertext {
        let (ring, mut sum) = (&self.scheme.ring, self.scheme.encrypt(&response));
        for (encrypted, &power) in self.swapped.iter().zip(challenge) {
            let theirs = &encrypted.theirs[position];
            match power {
                None => {}
                Some(0) => ring.sub(&mut sum, theirs),
                Some(power) => {
                    let negated = ring.monomial((power + ring.degree()) % (2 * ring.degree()));
                    ring.add_product(&mut sum, theirs, &negated);
                }
            }
        }
        sum
    }

    /// Local work on each of `rows`, shared among the channels' threads.
    fn each_row<T: Send>(
        &self,
        mesh: &mut Mesh,
        rows: usize,
        work: impl Fn(usize) -> T + Sync,
    ) -> Result<Vec<T>, Abort> {
        let shares = crate::batch::divide(rows, self.channels);
        let done = mesh.on_channels(shares, |_, rows| Ok(rows.map(&work).collect::<Vec<T>>()))?;
        Ok(done.into_iter().flatten().collect())
    }
}
