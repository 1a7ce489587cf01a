//! The proof that ciphertexts have small keys and noise.
//!
//! With powers of X as challenges it is TopGear, which bounds only the doubles of the ciphertexts.
//! Characteristic two takes 0 and 1. Both use rejection sampling, as in Figure 4.3 of Rotaru's
//! thesis. A response's encoding is what bounds it.

use net::{Abort, Check, Mesh, SAME_BROADCASTS, Step, Turn};
use symmetric::{Digest, Hash};

use crate::batch::divide;
use crate::encrypted::{Encrypted, Masks, Unproven};
use crate::parameters::MOST_ATTEMPTS;
use crate::relation::{Challenge, Relation, Seed, is_zero};
use crate::scheme::{Ciphertext, Scheme, Witness};

/// A flag, and the digest of all that the parties must agree on.
pub const ANSWERS: Step = Step::new("whether a prover answers");
pub const RESPONSE: Step = Step::new("response of a proof");
pub const ANSWERS_HEARD: Step = Step::new("which provers were heard to answer");

pub const PROOF_HOLDS: Check = Check("a ciphertext's proof was false");
pub const PROOF_ENDS: Check = Check("a ciphertext's proof was restarted too often");

/// Every party proves all of its ciphertexts to every other.
pub struct Proof<'a> {
    pub scheme: &'a Scheme,
    pub relation: &'a Relation,
    /// Binds the digests to the run.
    pub context: Hash,
    channels: usize,
    /// So many attempts go unanswered.
    #[cfg(test)]
    pub refusals: usize,
}

/// What the parties have sent and tossed in one attempt.
struct Attempt {
    number: usize,
    masks: Masks,
    challenges: Vec<Challenge>,
    agreed: Digest,
    /// None, if this party does not answer.
    responses: Vec<Vec<u64>>,
}

impl<'a> Proof<'a> {
    pub fn new(mesh: &Mesh, scheme: &'a Scheme, relation: &'a Relation, channels: usize) -> Self {
        Self {
            scheme,
            relation,
            context: mesh.hash("LowGear proof"),
            channels,
            #[cfg(test)]
            refusals: 0,
        }
    }

    /// The ciphertexts stay the same in every attempt, or restarts would be free guesses. The parties
    /// also compare `common`.
    pub fn run(
        &self,
        mesh: &mut Mesh,
        Unproven { witnesses, swapped, masks }: Unproven,
        common: &[u8],
    ) -> Result<Vec<Encrypted>, Abort> {
        let (mut pending, mut first) = (vec![true; mesh.parties()], Some(masks));
        for number in 0..MOST_ATTEMPTS {
            let masks = first.take().map_or_else(|| self.new_masks(mesh, number, &pending), Ok)?;
            let mut coin = mesh.toss_coin()?;
            let agreed = self.context.clone().with(&coin.random::<Digest>()).with(common).digest();
            let row = |_| witnesses.iter().map(|_| self.relation.challenge(&mut coin)).collect();
            let challenges: Vec<Challenge> = (0..self.relation.rows).map(row).collect();
            let responses = self.responses(mesh, &masks.seeds, &challenges, &witnesses)?;
            #[cfg(test)]
            let responses = if number < self.refusals { Vec::new() } else { responses };

            let attempt = Attempt { number, masks, challenges, agreed, responses };
            let answered = self.finish(mesh, &attempt, &swapped)?;
            pending.iter_mut().zip(answered).for_each(|(pending, flag)| *pending &= flag == 0);
            if !pending.contains(&true) {
                return Ok(swapped);
            }
        }
        mesh.peers().try_for_each(|peer| mesh.require_of(peer, PROOF_ENDS, !pending[peer]))?;
        Err(Abort::Local("this party's proof of its ciphertexts kept failing".into()))
    }

    /// For all rows, or for none. The channels' threads share the work.
    fn responses(
        &self,
        mesh: &mut Mesh,
        seeds: &[Seed],
        challenges: &[Challenge],
        witnesses: &[Witness],
    ) -> Result<Vec<Vec<u64>>, Abort> {
        let respond = |row: usize| self.relation.respond(seeds[row], &challenges[row], witnesses);
        let shares = divide(seeds.len(), self.channels);
        let done = mesh.on_channels(shares, |_, rows| Ok(Vec::from_iter(rows.map(respond))))?;
        Ok(done.into_iter().flatten().collect::<Option<_>>().unwrap_or_default())
    }

    /// Gives a flag for each party, which is 1 if all its rows have been verified.
    fn finish(
        &self,
        mesh: &mut Mesh,
        attempt: &Attempt,
        swapped: &[Encrypted],
    ) -> Result<Vec<u8>, Abort> {
        let verify = |mesh: &mut Mesh, channel| self.on_channel(mesh, channel, attempt, swapped);
        let mut heard = mesh.on_channels(0..self.channels, verify)?;
        // A prover could otherwise withhold the rows of one channel.
        match mesh.peers().find(|&peer| heard.iter().any(|flags| flags[peer] != heard[0][peer])) {
            Some(peer) => Err(mesh.malformed(peer)),
            None => Ok(heard.swap_remove(0)),
        }
    }

    /// Swaps the flags and the responses that fall to this channel, all in one round.
    fn on_channel(
        &self,
        mesh: &mut Mesh,
        channel: usize,
        attempt: &Attempt,
        swapped: &[Encrypted],
    ) -> Result<Vec<u8>, Abort> {
        let (me, rows) = (mesh.me(), self.relation.rows);
        let answers = !attempt.responses.is_empty();
        let message = [&[u8::from(answers)][..], &attempt.agreed].concat();
        mesh.peers().for_each(|peer| mesh.send(peer, ANSWERS, &message));

        // Honest parties who were given different flags would blame each other for what follows.
        let (mut flags, mut unsent, mut echoes) = (Vec::new(), rows, mesh.parties() > 2);
        let row_bytes = 8 * self.relation.response_words() * (mesh.parties() - 1);
        for turn in mesh.pipeline(rows, row_bytes / self.channels) {
            match turn {
                Turn::Send(_) => unsent -= 1,
                Turn::Receive(0) => flags = receive_flags(mesh, attempt)?,
                Turn::Receive(_) => {}
            }
            let (Turn::Send(row) | Turn::Receive(row)) = turn;
            let peers = mesh.peers().enumerate();
            let peers = peers.filter(|(_, peer)| (row + me + peer) % self.channels == channel);
            if turn == Turn::Send(row) {
                for (_, peer) in peers.filter(|_| answers) {
                    mesh.send(peer, RESPONSE, &attempt.responses[row]);
                }
                continue;
            }
            if unsent == 0 && std::mem::take(&mut echoes) {
                mesh.peers().for_each(|peer| mesh.send(peer, ANSWERS_HEARD, &flags));
            }
            for (position, peer) in peers.filter(|&(_, peer)| flags[peer] == 1) {
                let challenge = &attempt.challenges[row];
                let response = self.receive(mesh, peer, challenge)?;
                let masked = self.recompute(response, challenge, swapped, position);
                let digest = self.digest(attempt.number, peer, &masked);
                mesh.require_of(peer, PROOF_HOLDS, digest == attempt.masks.digests[peer][row])?;
            }
        }
        if mesh.parties() > 2 {
            let mut theirs = flags.clone();
            for peer in mesh.peers() {
                mesh.receive(peer, ANSWERS_HEARD, &mut theirs)?;
                SAME_BROADCASTS.require(theirs == flags)?;
            }
        }
        Ok(flags)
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
    fn recompute(
        &self,
        response: Witness,
        challenge: &Challenge,
        swapped: &[Encrypted],
        position: usize,
    ) -> Ciphertext {
        let (ring, mut sum) = (&self.scheme.ring, self.scheme.encrypt(&response));
        for (encrypted, &power) in swapped.iter().zip(challenge) {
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
}

/// By party. No response is judged before its sender is known to have had the same coin.
fn receive_flags(mesh: &mut Mesh, attempt: &Attempt) -> Result<Vec<u8>, Abort> {
    let mut flags = vec![u8::from(!attempt.responses.is_empty()); mesh.parties()];
    for peer in mesh.peers() {
        let mut message = [0_u8; 1 + size_of::<Digest>()];
        mesh.receive(peer, ANSWERS, &mut message)?;
        SAME_BROADCASTS.require(message[1..] == attempt.agreed)?;
        // A prover that is done has no masks.
        if message[0] > u8::from(!attempt.masks.digests[peer].is_empty()) {
            return Err(mesh.malformed(peer));
        }
        flags[peer] = message[0];
    }
    Ok(flags)
}
