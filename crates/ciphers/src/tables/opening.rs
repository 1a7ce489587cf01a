//! Opens bytes under their tags, which it hands to TinyOT's check of MACs.

use std::array::from_fn;

use boolean::TinyOt;
use bytemuck::cast_slice;
use net::{Abort, Mesh, Step};
use symmetric::OtHash;

use super::tags::{self, TagScheme, Tagged};

/// The tags in one step of [`Openings::catch_up`], which must take less time than a cache miss.
pub const PIECE: usize = 16;

/// Only for values under a fresh uniform mask. They may be false until the first check after
/// [`Openings::finish`].
///
/// The work on one round's tags is left for the next round's wait for memory.
pub struct Openings {
    multiples: [u64; 256],
    /// Only for stored tags. A table's tweak is the number of those verified before it.
    hash_of_keys: Option<OtHash>,
    verified: usize,
    last: Round,
    /// For each peer, this party's linear tags and those that it expects. They are hashed at the
    /// end, since BLAKE3 is fastest on long lists.
    merged: Vec<[Vec<u64>; 2]>,
}

/// Its lists are padded with zeros to whole pieces.
struct Round {
    scheme: TagScheme,
    len: usize,
    values: Tagged,
    /// Each peer's shares.
    received: Vec<Vec<u8>>,
    /// So many have been worked on.
    done: usize,
}

impl Openings {
    /// `room` is as large as a round.
    pub fn new(party: &TinyOt, hash_of_keys: Option<OtHash>, room: Tagged) -> Self {
        let scheme = TagScheme::Linear;
        Self {
            multiples: tags::multiples(party.offset()),
            hash_of_keys,
            verified: 0,
            merged: vec![Default::default(); party.peers()],
            last: Round { scheme, len: 0, values: room, received: Vec::new(), done: 0 },
        }
    }

    /// Takes `values`, and leaves the memory of earlier ones in their place.
    pub fn open(
        &mut self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        step: Step,
        scheme: TagScheme,
        values: &mut Tagged,
    ) -> Result<Vec<u8>, Abort> {
        self.end_round(party);
        let mut received = exchange(mesh, step, values)?;
        let (mut sum, last) = (received.remove(mesh.me()), &mut self.last);
        let padded = sum.len().next_multiple_of(PIECE);
        for shares in &mut received {
            tags::add(&mut sum, shares);
            shares.resize(padded, 0);
        }
        values.resize(values.bits, padded);
        std::mem::swap(&mut last.values, values);
        (last.scheme, last.len, last.received, last.done) = (scheme, sum.len(), received, 0);
        Ok(sum)
    }

    /// Works on one piece of the last round, if any is left.
    #[inline(always)]
    pub fn catch_up(&mut self) {
        let Round { scheme, len, ref mut values, ref received, done } = self.last;
        if done >= len {
            return;
        }
        let peers = values.words.as_chunks_mut().0.iter_mut().zip(received).zip(&mut self.merged);
        for (([sent, keys], shares), merged) in peers {
            let (keys, shares) = (&mut keys[done..][..PIECE], &shares[done..][..PIECE]);
            let expected: [u64; PIECE] =
                from_fn(|i| keys[i] ^ self.multiples[usize::from(shares[i])]);
            if scheme == TagScheme::Linear {
                for (merged, piece) in merged.iter_mut().zip([&sent[done..][..PIECE], &expected]) {
                    let eights = piece.as_chunks().0;
                    merged.extend(from_fn::<_, { PIECE / 8 }, _>(|i| tags::merge(eights[i])));
                }
            } else {
                let hash = self.hash_of_keys.as_mut().expect("stored tags have a hash");
                keys.copy_from_slice(&tags::hash(hash.at((self.verified + done) as u64), expected));
            }
        }
        self.last.done += PIECE;
    }

    /// Leaves all that has been opened to the next check.
    pub fn finish(&mut self, party: &mut TinyOt) {
        self.end_round(party);
        for (peer, [sent, expected]) in self.merged.iter_mut().enumerate() {
            log(party, peer, sent, expected);
            sent.clear();
            expected.clear();
        }
    }

    fn end_round(&mut self, party: &mut TinyOt) {
        while self.last.done < self.last.len {
            self.catch_up();
        }
        let (len, words) = (std::mem::take(&mut self.last.len), &self.last.values.words);
        if self.last.scheme == TagScheme::StoredTags {
            log(party, 0, &words[0][..len], &words[1][..len]);
            self.verified += len;
        }
    }
}

/// Each list is hashed by itself first, since only an aligned one gets BLAKE3's full speed.
fn log(party: &mut TinyOt, peer: usize, sent: &[u64], expected: &[u64]) {
    let log = party.log(peer);
    log.sent.add(blake3::hash(cast_slice(sent)).as_bytes());
    log.expected.add(blake3::hash(cast_slice(expected)).as_bytes());
}

/// Gives each party's shares.
fn exchange(mesh: &mut Mesh, step: Step, values: &Tagged) -> Result<Vec<Vec<u8>>, Abort> {
    let mut message = values.shares.clone();
    if values.bits == 4 {
        assert!(message.len().is_multiple_of(2));
        let upper = message.split_off(message.len() / 2);
        message.iter_mut().zip(upper).for_each(|(lower, upper)| *lower |= upper << 4);
    }
    // Two parties have no use for the hash that a broadcast keeps.
    let mut all = if mesh.parties() == 2 {
        let mut all = mesh.swap(step, std::slice::from_ref(&message), message.len())?;
        all.insert(mesh.me(), message);
        all
    } else {
        mesh.pool(step, message)?
    };
    if values.bits == 4 {
        for message in &mut all {
            let upper = Vec::from_iter(message.iter().map(|pair| pair >> 4));
            message.iter_mut().for_each(|pair| *pair &= 15);
            message.extend(upper);
        }
    }
    Ok(all)
}
