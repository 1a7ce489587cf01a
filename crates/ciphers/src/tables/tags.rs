//! Shares of up to eight bits under one tag of 64 bits, and their opening.
//!
//! A linear tag is the upper half of Σ Xʲ·MACⱼ in GF(2¹²⁸). To change the share by e takes the
//! upper half of e·Δ, which is uniform. Stored tags are hashes of each bit's MAC, added up.

use std::ops::Range;

use algebra::kernels::Cpu;
use boolean::{Bits, TinyOt};
use bytemuck::cast_slice;
use net::{Abort, Mesh, Step};

use crate::planes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagScheme {
    Linear,
    StoredTags,
}

/// The upper half of X^bit·block, which the reduction does not reach.
#[inline(always)]
pub fn window(block: u128, bit: usize) -> u64 {
    (block << bit >> 64) as u64
}

/// The words beside a share. Linear: for each peer, this party's tag and its key. Stored: this
/// party's tag, the peer's for a share of zero, and what each of eight bits changes in that.
pub fn words(scheme: TagScheme, peers: usize) -> usize {
    match scheme {
        TagScheme::Linear => 2 * peers,
        TagScheme::StoredTags => 10,
    }
}

/// The blocks from which a linear word is made.
pub fn column(bits: &Bits, word: usize) -> &[u128] {
    if word.is_multiple_of(2) { bits.macs(word / 2) } else { bits.keys(word / 2) }
}

/// Adds that linear word for some of the values in up to eight planes.
pub fn add_packed(sums: &mut [u64], planes: &[Bits], word: usize, first: usize) {
    Cpu::best().vectorized(
        #[inline(always)]
        || {
            for (bit, plane) in planes.iter().enumerate() {
                let blocks = &column(plane, word)[first..];
                sums.iter_mut().zip(blocks).for_each(|(sum, &block)| *sum ^= window(block, bit));
            }
        },
    );
}

/// Values that are about to be opened.
pub struct Tagged {
    scheme: TagScheme,
    /// Four or eight.
    bits: usize,
    pub shares: Vec<u8>,
    /// Word by word.
    pub words: Vec<Vec<u64>>,
}

impl Tagged {
    pub fn zeros(scheme: TagScheme, bits: usize, peers: usize, len: usize) -> Self {
        Self { scheme, bits, shares: vec![0; len], words: vec![vec![0; len]; words(scheme, peers)] }
    }

    /// Adds that range of each of the planes' bytes, under linear tags, from `at` on.
    pub fn add(&mut self, mut at: usize, planes: &[Bits], range: Range<usize>) {
        for byte in planes.chunks(8) {
            let shares = Vec::from_iter(byte.iter().map(|bits| bits.plain().slice(range.clone())));
            let shares = planes::to_bytes(&shares);
            self.shares[at..].iter_mut().zip(shares).for_each(|(sum, share)| *sum ^= share);
            for (word, sums) in self.words.iter_mut().enumerate() {
                add_packed(&mut sums[at..][..range.len()], byte, word, range.start);
            }
            at += range.len();
        }
    }

    /// Only for values under a fresh uniform mask. They may be false until the next check.
    pub fn open(
        mut self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        step: Step,
    ) -> Result<Vec<u8>, Abort> {
        let mut all = mesh.pool(step, self.message())?;
        if self.bits == 4 {
            for message in &mut all {
                let upper = Vec::from_iter(message.iter().map(|pair| pair >> 4));
                message.iter_mut().for_each(|pair| *pair &= 15);
                message.extend(upper);
            }
        }
        for (peer, shares) in mesh.peers().map(|party| &all[party]).enumerate() {
            self.expect(peer, shares, party.offset());
            let log = party.log(peer);
            log.sent.add(cast_slice(&self.words[2 * peer]));
            log.expected.add(cast_slice(&self.words[2 * peer + 1]));
        }
        let add = |mut sum: Vec<u8>, shares: Vec<u8>| {
            sum.iter_mut().zip(shares).for_each(|(sum, share)| *sum ^= share);
            sum
        };
        Ok(all.into_iter().reduce(add).unwrap_or_default())
    }

    fn message(&self) -> Vec<u8> {
        if self.bits == 8 {
            return self.shares.clone();
        }
        assert!(self.bits == 4 && self.shares.len().is_multiple_of(2));
        let (lower, upper) = self.shares.split_at(self.shares.len() / 2);
        lower.iter().zip(upper).map(|(lower, upper)| lower | upper << 4).collect()
    }

    /// Turns the keys for a peer into its tags on these shares.
    fn expect(&mut self, peer: usize, shares: &[u8], offset: u128) {
        let (keys, changes) = self.words[2 * peer + 1..].split_first_mut().expect("it has keys");
        match self.scheme {
            TagScheme::Linear => {
                let mut multiples = [0; 256];
                for share in 1..1_usize << self.bits {
                    let lowest = window(offset, share.trailing_zeros() as usize);
                    multiples[share] = multiples[share & (share - 1)] ^ lowest;
                }
                let pairs = keys.iter_mut().zip(shares);
                pairs.for_each(|(key, &share)| *key ^= multiples[usize::from(share)]);
            }
            TagScheme::StoredTags => Cpu::best().vectorized(
                #[inline(always)]
                || {
                    for (bit, changes) in changes.iter().enumerate() {
                        for ((key, share), change) in keys.iter_mut().zip(shares).zip(changes) {
                            *key ^= change & u64::from(share >> bit & 1).wrapping_neg();
                        }
                    }
                },
            ),
        }
    }
}
