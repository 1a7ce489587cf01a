//! Openings, and the check of their MACs.
//!
//! Checks are between two parties, and what is sent is known to the receiver already. So unlike a
//! test that sums to zero, a failed one shows nothing of an offset.

use std::sync::LazyLock;

use algebra::blocks::{self, PIECE, powers_of_x};
use algebra::kernels::Cpu;
use bytemuck::{cast_slice, cast_slice_mut};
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

    pub(super) fn add_sent(&mut self, macs: &[u128]) {
        macs.chunks(PIECE).for_each(|piece| self.add_packed_macs(Packed::of(piece)));
    }

    fn add_expected(&mut self, keys: &[u128], offset: u128, shares: &Plain) {
        for (piece, shares) in keys.chunks(PIECE).zip(shares.words().chunks(PIECE / 64)) {
            self.add_packed_keys(Packed::of(piece), offset, shares);
        }
    }

    pub(super) fn add_packed_macs(&mut self, macs: Packed) {
        self.sent.add(cast_slice(&macs.sums[..macs.len]));
    }

    /// Adds the MACs that those keys give on the peer's `shares`.
    pub(super) fn add_packed_keys(&mut self, keys: Packed, offset: u128, shares: &[u64]) {
        let macs = &mut [0; PIECE / 128][..keys.len];
        cast_slice_mut(macs)[..shares.len()].copy_from_slice(shares);
        Cpu::best().binary_products(macs, &[offset; PIECE / 128]);
        blocks::add(macs, &keys.sums[..keys.len]);
        self.expected.add(cast_slice(macs));
    }
}

/// Σ Xⁱ·blockᵢ for each 128 blocks of a piece. That turns MACs on bits into the MAC on the element
/// with those bits, which is as hard to forge and a 128th as much to hash.
#[derive(Clone, Copy)]
pub(super) struct Packed {
    sums: [u128; PIECE / 128],
    len: usize,
}

impl Packed {
    pub fn of(piece: &[u128]) -> Self {
        Self { sums: [0; PIECE / 128], len: piece.len().div_ceil(128) }.plus(piece)
    }

    pub fn plus(mut self, piece: &[u128]) -> Self {
        static POWERS: LazyLock<[u128; 128]> = LazyLock::new(powers_of_x);
        Cpu::best().add_row_products(piece, &*POWERS, &mut self.sums[..self.len]);
        self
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
        self.hand_over(mesh, &Vec::from_iter(by_party.iter().copied().enumerate()))
    }

    /// Sends the shares of each list to the party named with it, together with the hash of all MACs
    /// so far. Gives this party's lists, end to end.
    pub(super) fn hand_over(
        &mut self,
        mesh: &mut Mesh,
        lists: &[(usize, &Bits)],
    ) -> Result<Plain, Abort> {
        let of = |party| lists.iter().filter(move |list| list.0 == party).map(|list| list.1);
        self.guarded(|this| {
            let mut messages = Vec::new();
            for (peer, party) in mesh.peers().enumerate() {
                of(party).for_each(|bits| this.logs[peer].add_sent(bits.macs(peer)));
                let shares = Plain::concat(of(party).map(Bits::plain));
                messages.push([shares.bytes(), &this.logs[peer].sent.digest()].concat());
            }
            let mut values = Plain::concat(of(this.me).map(Bits::plain));
            let length = values.bytes().len();
            let received = mesh.swap(RELEASED_SHARES, &messages, length + size_of::<Digest>())?;
            for (peer, (party, message)) in mesh.peers().zip(received).enumerate() {
                let all = exchange::parse(mesh, party, &message[..length], values.len())?;
                for (bits, shares) in of(this.me).zip(all.split(of(this.me).map(Bits::len))) {
                    this.logs[peer].add_expected(bits.keys(peer), this.offset, &shares);
                }
                MACS_MATCH.require(message[length..] == this.logs[peer].expected.digest())?;
                values ^= &all;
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
                    this.logs[peer].add_expected(bits.keys(peer), this.offset, &shares);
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
}
