//! Commitments to long messages, which are opened piece by piece.

use bytemuck::cast_slice;
use net::{Abort, COMMITMENT_OPENS, Mesh, Step, Turn};
use symmetric::{Digest, Hash, Prg};

pub const CHUNKED_COMMITMENT: Step = Step::new("commitment to a long message");
pub const SALT: Step = Step::new("salt of a long commitment");

/// Every party's commitment, and this party's message.
pub struct ChunkedCommitment {
    step: Step,
    /// The round in which it was made, against replay.
    round: u64,
    digests: Vec<Digest>,
    salt: [u8; 32],
    pieces: Vec<Vec<u64>>,
}

pub fn begin_hash(mesh: &Mesh, round: u64, sender: usize, salt: &[u8; 32]) -> Hash {
    mesh.hash("long commitment").with(&round.to_le_bytes()).with_number(sender).with(salt)
}

impl ChunkedCommitment {
    /// All parties have the same number of pieces, but any may be empty.
    pub fn commit(mesh: &mut Mesh, step: Step, pieces: Vec<Vec<u64>>) -> Result<Self, Abort> {
        assert!(!pieces.is_empty());
        let (round, salt) = (mesh.rounds(), Prg::from_entropy().random());
        let hash = begin_hash(mesh, round, mesh.me(), &salt);
        let hash = pieces.iter().fold(hash, |hash, piece| hash.with(cast_slice(piece)));
        Ok(Self {
            step,
            round,
            digests: mesh.broadcast(CHUNKED_COMMITMENT, hash.digest())?,
            salt,
            pieces,
        })
    }

    /// Shows `absorb` each piece, this party's too, with its index, in order of index. A piece has
    /// `words` words if `sends` holds for its sender and index, and is otherwise empty. What was
    /// absorbed is known to match the commitments only once this returns.
    pub fn open(
        mut self,
        mesh: &mut Mesh,
        words: usize,
        sends: impl Fn(usize, usize) -> bool,
        mut absorb: impl FnMut(usize, &[u64]) -> Result<(), Flaw>,
    ) -> Result<(), Abort> {
        mesh.peers().for_each(|peer| mesh.send(peer, SALT, &self.salt));
        let (mut hashes, mut buffer) = (Vec::new(), vec![0; words]);
        for turn in mesh.pipeline(self.pieces.len(), 8 * words * mesh.peers().count()) {
            // Only now, so that the salts cost no round.
            if turn == Turn::Receive(0) {
                for peer in mesh.peers() {
                    let mut salt = [0; 32];
                    mesh.receive(peer, SALT, &mut salt)?;
                    hashes.push((peer, begin_hash(mesh, self.round, peer, &salt)));
                }
            }
            match turn {
                Turn::Send(index) if sends(mesh.me(), index) => {
                    mesh.peers().for_each(|peer| mesh.send(peer, self.step, &self.pieces[index]));
                }
                Turn::Send(_) => {}
                Turn::Receive(index) => {
                    let mine = std::mem::take(&mut self.pieces[index]);
                    for (peer, hash) in &mut hashes {
                        if sends(*peer, index) {
                            mesh.receive(*peer, self.step, &mut buffer)?;
                            hash.add(cast_slice(&buffer));
                            absorb(index, &buffer).map_err(|flaw| flaw.of(mesh, *peer))?;
                        } else {
                            hash.add(&[]);
                        }
                    }
                    if sends(mesh.me(), index) {
                        absorb(index, &mine).map_err(|flaw| flaw.of(mesh, mesh.me()))?;
                    }
                }
            }
        }
        for (peer, hash) in hashes {
            mesh.require_of(peer, COMMITMENT_OPENS, hash.digest() == self.digests[peer])?;
        }
        mesh.flush()
    }
}

/// What is wrong with a piece.
pub enum Flaw {
    Malformed,
    Failed(net::Check),
}

impl Flaw {
    fn of(self, mesh: &Mesh, sender: usize) -> Abort {
        match self {
            Self::Malformed => mesh.malformed(sender),
            Self::Failed(check) => {
                Abort::Culprit { peer: mesh.party_list().names[sender].clone(), check }
            }
        }
    }
}

#[cfg(test)]
impl ChunkedCommitment {
    pub fn replace(&mut self, pieces: Vec<Vec<u64>>) {
        self.pieces = pieces;
    }
}
