//! Openings, and the check of their MACs.
//!
//! Checks are between two parties, and what is sent is known to the receiver already. So unlike a
//! test that sums to zero, a failed one shows nothing of an offset.

use algebra::blocks::{self, PIECE};
use bytemuck::cast_slice;
use net::{Abort, Check, Mesh, Step};
use symmetric::{Digest, Hash};

use super::TinyOt;
use crate::{Bits, Plain, exchange};

pub const SHARES: Step = Step::new("TinyOT: opened shares");
pub const RELEASED_SHARES: Step = Step::new("TinyOT: released shares");
pub const MAC_HASH: Step = Step::new("hash of the MACs on opened bits");

pub const MACS_MATCH: Check = Check("the MAC on an opened bit is wrong");

/// The MACs on all that was opened between this party and one peer. They are hashed in order, since
/// in a sum two errors would cancel.
pub struct MacLog {
    pub sent: Hash,
    pub expected: Hash,
}

impl MacLog {
    pub(super) fn new(mesh: &Mesh, peer: usize) -> Self {
        let hash = |from, to| mesh.hash("MACs on bits").with_number(from).with_number(to);
        Self { sent: hash(mesh.me(), peer), expected: hash(peer, mesh.me()) }
    }

    /// Each piece is hashed by itself first, since only whole, aligned pieces get BLAKE3's full speed.
    pub(super) fn add_sent(&mut self, macs: &[u128]) {
        for piece in macs.chunks(PIECE) {
            self.sent.add(blake3::hash(cast_slice(piece)).as_bytes());
        }
    }

    /// Turns one piece of keys into the MACs on the peer's `shares`.
    pub(super) fn add_expected(&mut self, keys: &mut [u128], offset: u128, shares: &[u64]) {
        blocks::add_one_where(keys, offset, shares);
        self.expected.add(blake3::hash(cast_slice(keys)).as_bytes());
    }
}

impl TinyOt {
    /// Tells everyone the bits, with a check on either side.
    pub fn reveal(&mut self, mesh: &mut Mesh, bits: &Bits) -> Result<Plain, Abort> {
        self.reveal_each(mesh, &vec![bits; mesh.parties()])
    }

    /// Tells each party its own list, with a check on either side. Two rounds, or one if nothing
    /// awaits a check.
    pub fn reveal_each(&mut self, mesh: &mut Mesh, by_party: &[&Bits]) -> Result<Plain, Abort> {
        self.check(mesh)?;
        self.hand_over(mesh, by_party)
    }

    /// Sends each party the shares of its list, together with the hash of all MACs so far.
    pub(super) fn hand_over(
        &mut self,
        mesh: &mut Mesh,
        by_party: &[&Bits],
    ) -> Result<Plain, Abort> {
        self.guarded(|this| {
            let mut messages = Vec::new();
            for (peer, theirs) in mesh.peers().map(|party| by_party[party]).enumerate() {
                this.logs[peer].add_sent(theirs.macs(peer));
                messages.push([theirs.plain.bytes(), &this.logs[peer].sent.digest()].concat());
            }
            let mine = by_party[mesh.me()];
            let (mut values, length) = (mine.plain.clone(), mine.len().div_ceil(8));
            let received = mesh.swap(RELEASED_SHARES, &messages, length + size_of::<Digest>())?;
            for (peer, (party, message)) in mesh.peers().zip(received).enumerate() {
                let shares = exchange::parse(mesh, party, &message[..length], mine.len())?;
                this.expect(peer, mine, &shares);
                MACS_MATCH.require(message[length..] == this.logs[peer].expected.digest())?;
                values ^= &shares;
            }
            Ok(values)
        })
    }

    /// Only for bits under a fresh uniform mask. The values may be false until the next check.
    pub fn open_unchecked(&mut self, mesh: &mut Mesh, lists: &[Bits]) -> Result<Vec<Plain>, Abort> {
        Ok(exchange::sum(self.open_shares(mesh, lists)?).split(lists.iter().map(Bits::len)))
    }

    /// Gives each party's shares of all lists, end to end.
    pub(crate) fn open_shares(
        &mut self,
        mesh: &mut Mesh,
        lists: &[Bits],
    ) -> Result<Vec<Plain>, Abort> {
        self.guarded(|this| {
            let mine = Plain::concat(lists.iter().map(Bits::plain));
            let all = exchange::pool(mesh, SHARES, &mine)?;
            for (peer, party) in mesh.peers().enumerate() {
                for (bits, shares) in
                    lists.iter().zip(all[party].split(lists.iter().map(Bits::len)))
                {
                    this.log(peer).add_sent(bits.macs(peer));
                    this.expect(peer, bits, &shares);
                }
            }
            Ok(all)
        })
    }

    /// For protocols with MACs of their own. The next check covers what they add.
    pub fn log(&mut self, peer: usize) -> &mut MacLog {
        self.unchecked = true;
        &mut self.logs[peer]
    }

    /// Checks all that has been opened since the last check, in one round if there is any. It names
    /// no culprit: an honest peer's MACs are wrong too once a third party has misled it.
    pub fn check(&mut self, mesh: &mut Mesh) -> Result<(), Abort> {
        self.guarded(|this| {
            if !std::mem::take(&mut this.unchecked) {
                return Ok(());
            }
            let sent: Vec<_> = this.logs.iter().map(|log| vec![log.sent.digest()]).collect();
            let logs = this.logs.iter().zip(mesh.swap(MAC_HASH, &sent, 1)?);
            MACS_MATCH
                .require(logs.fold(true, |all, (log, got)| all & (got[0] == log.expected.digest())))
        })
    }

    fn expect(&mut self, peer: usize, bits: &Bits, shares: &Plain) {
        let mut piece = Vec::new();
        for (keys, shares) in bits.keys(peer).chunks(PIECE).zip(shares.words().chunks(PIECE / 64)) {
            keys.clone_into(&mut piece);
            self.logs[peer].add_expected(&mut piece, self.offset, shares);
        }
    }
}
