//! One ciphertext from each party, and how they are swapped and proven.

use bgv::{Evaluations, Poly};
use net::{Abort, Mesh, Step, Turn};

use crate::parameters::Relation;
use crate::proof::Proof;
use crate::scheme::{Ciphertext, Scheme, Witness};

pub const CIPHERTEXT: Step = Step::new("LowGear ciphertext");

/// What a party keeps of a swap. Dropping it ends the use of its key.
pub struct Encrypted {
    /// −s of this party's ciphertext, in the small ring.
    pub key: Poly<Evaluations>,
    /// By peer, in order.
    pub theirs: Vec<Ciphertext>,
}

/// Ciphertexts to which nobody may reply before [`Unproven::prove`].
#[derive(Default)]
pub struct Unproven {
    witnesses: Vec<Witness>,
    swapped: Vec<Encrypted>,
}

impl Encrypted {
    pub fn new(scheme: &Scheme, s: &bgv::Integers, theirs: Vec<Ciphertext>) -> Self {
        let key = scheme.small.lift_scaled(s, &scheme.small.scalar(-1));
        Self { key: scheme.small.forward(key), theirs }
    }
}

impl Unproven {
    /// Sends the encryption of each witness to all peers, and receives as many from each.
    pub fn swap(mesh: &mut Mesh, scheme: &Scheme, witnesses: Vec<Witness>) -> Result<Self, Abort> {
        let (mut swapped, mut buffer) = (Vec::new(), vec![0; scheme.ring.packed_words()]);
        for turn in mesh.pipeline(witnesses.len(), (mesh.parties() - 1) * size_of_val(&buffer[..]))
        {
            match turn {
                Turn::Send(index) => {
                    let ciphertext = scheme.encrypt(&witnesses[index]);
                    let pack = |words: &mut [u64]| scheme.ring.pack_into(&ciphertext, words);
                    mesh.compose_for_all(CIPHERTEXT, buffer.len(), pack);
                }
                Turn::Receive(index) => {
                    let mut theirs = Vec::new();
                    for peer in mesh.peers() {
                        mesh.receive(peer, CIPHERTEXT, &mut buffer)?;
                        theirs
                            .push(scheme.ring.unpack(&buffer).ok_or_else(|| mesh.malformed(peer))?);
                    }
                    swapped.push(Encrypted::new(scheme, &witnesses[index][0], theirs));
                }
            }
        }
        Ok(Self { witnesses, swapped })
    }

    pub fn join(mut self, other: Self) -> Self {
        self.witnesses.extend(other.witnesses);
        self.swapped.extend(other.swapped);
        self
    }

    /// Every party proves all of its ciphertexts to every other, on up to `channels` channels.
    pub fn prove(
        self,
        mesh: &mut Mesh,
        scheme: &Scheme,
        relation: &Relation,
        channels: usize,
    ) -> Result<Vec<Encrypted>, Abort> {
        Proof { scheme, relation, witnesses: &self.witnesses, swapped: &self.swapped, channels }
            .run(mesh)?;
        Ok(self.swapped)
    }
}
