//! One ciphertext from each party, and the first message of their proof.

use std::ops::Range;

use bgv::{Evaluations, Poly};
use bytemuck::cast_slice;
use net::{Abort, Mesh, Step, Turn};
use symmetric::{Digest, Prg};

use crate::proof::Proof;
use crate::relation::Seed;
use crate::scheme::{Ciphertext, Scheme, Witness};

pub const CIPHERTEXT: Step = Step::new("LowGear ciphertext");
pub const MASK_DIGESTS: Step = Step::new("digests of a proof's masks");

/// What a party keeps of a swap. Dropping it ends the use of its key.
pub struct Encrypted {
    /// −s of this party's ciphertext, in the small ring.
    pub key: Poly<Evaluations>,
    /// By peer, in order.
    pub theirs: Vec<Ciphertext>,
}

/// Ciphertexts to which nobody may reply before [`Proof::run`].
pub struct Unproven {
    pub witnesses: Vec<Witness>,
    pub swapped: Vec<Encrypted>,
    pub masks: Masks,
}

/// Those of one attempt.
pub struct Masks {
    /// By row.
    pub seeds: Vec<Seed>,
    /// By party and row.
    pub digests: Vec<Vec<Digest>>,
}

impl Encrypted {
    pub fn new(scheme: &Scheme, s: &Poly<Evaluations>, theirs: Vec<Ciphertext>) -> Self {
        let mut key = scheme.small.zero();
        scheme.small.sub(&mut key, s);
        Self { key, theirs }
    }
}

impl Unproven {
    /// With those of the next channel.
    pub fn join(mut self, other: Self) -> Self {
        self.witnesses.extend(other.witnesses);
        self.swapped.extend(other.swapped);
        self.masks.seeds.extend(other.masks.seeds);
        let digests = self.masks.digests.iter_mut().zip(other.masks.digests);
        digests.for_each(|(digests, more)| digests.extend(more));
        self
    }
}

impl Proof<'_> {
    /// Sends the encryption of each witness to all peers, and receives as many from each. The first
    /// attempt's digests for those `rows` follow in the same round.
    pub fn swap(
        &self,
        mesh: &mut Mesh,
        witnesses: Vec<Witness>,
        rows: Range<usize>,
    ) -> Result<Unproven, Abort> {
        let (ring, mut seeds) = (&self.scheme.ring, Vec::new());
        let mut swapped: Vec<Encrypted> = Vec::new();
        let mut buffer = vec![0; ring.packed_words()];
        let bytes = (mesh.parties() - 1) * size_of_val(&buffer[..]);
        for turn in mesh.pipeline(witnesses.len(), bytes) {
            match turn {
                Turn::Send(index) => {
                    let s = ring.evaluate(&witnesses[index][0]);
                    let ciphertext = self.scheme.encrypt_under(&s, &witnesses[index]);
                    swapped.push(Encrypted::new(self.scheme, &s, Vec::new()));
                    let pack = |words: &mut [u64]| ring.pack_into(&ciphertext, words);
                    mesh.compose_for_all(CIPHERTEXT, buffer.len(), pack);
                    if index + 1 == witnesses.len() {
                        seeds = self.commit(mesh, 0, rows.len());
                    }
                }
                Turn::Receive(index) => {
                    let theirs = &mut swapped[index].theirs;
                    for peer in mesh.peers() {
                        mesh.receive(peer, CIPHERTEXT, &mut buffer)?;
                        theirs.push(ring.unpack(&buffer).ok_or_else(|| mesh.malformed(peer))?);
                    }
                }
            }
        }
        let digests = receive_digests(mesh, |_| rows.len())?;
        Ok(Unproven { witnesses, swapped, masks: Masks { seeds, digests } })
    }

    /// For a later attempt, by the parties that are `pending`.
    pub fn new_masks(
        &self,
        mesh: &mut Mesh,
        attempt: usize,
        pending: &[bool],
    ) -> Result<Masks, Abort> {
        let rows = |party: usize| if pending[party] { self.relation.rows } else { 0 };
        let seeds = self.commit(mesh, attempt, rows(mesh.me()));
        Ok(Masks { seeds, digests: receive_digests(mesh, rows)? })
    }

    /// It includes the prover's number, so a copied proof fails.
    pub fn digest(&self, attempt: usize, prover: usize, ciphertext: &Ciphertext) -> Digest {
        let hash = self.context.clone().with_number(attempt).with_number(prover);
        hash.with(cast_slice(ciphertext.words())).digest()
    }

    /// Sends the digests of so many new masks' encryptions.
    fn commit(&self, mesh: &mut Mesh, attempt: usize, rows: usize) -> Vec<Seed> {
        let mut prg = Prg::from_entropy();
        let seeds: Vec<Seed> = (0..rows).map(|_| prg.random()).collect();
        let digest = |&seed: &Seed| {
            self.digest(attempt, mesh.me(), &self.scheme.encrypt(&self.relation.mask(seed)))
        };
        let digests = Vec::from_iter(seeds.iter().map(digest));
        mesh.peers().for_each(|peer| mesh.send(peer, MASK_DIGESTS, &digests));
        seeds
    }
}

fn receive_digests(
    mesh: &mut Mesh,
    rows: impl Fn(usize) -> usize,
) -> Result<Vec<Vec<Digest>>, Abort> {
    let mut digests = vec![Vec::new(); mesh.parties()];
    for peer in mesh.peers() {
        digests[peer] = vec![Digest::default(); rows(peer)];
        mesh.receive(peer, MASK_DIGESTS, &mut digests[peer])?;
    }
    Ok(digests)
}
