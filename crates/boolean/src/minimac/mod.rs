//! Commitments to many bits at one MAC a block, of which any can be opened (section 6 of the
//! TinyTable paper). `docs/spec/minimac.md` has the construction and its argument.

pub(crate) mod code;

use algebra::blocks::spread;
use net::{Abort, Check, Mesh, Step};
use spdz::Security;
use symmetric::Prg;

use self::code::{Code, LENGTH, schur};
use crate::{Bits, Plain, TinyOt};

pub const SUMS: Step = Step::new("MiniMac: masked sums of entries");

pub const SUMS_HAVE_MACS: Check = Check("the MAC on its sum of table entries is wrong");
pub const ENTRIES_ARE_COMMITTED: Check = Check("it sent table entries that are not in its tables");

/// The most bytes in a block for which a forgery must guess more than `security` bits of the key.
pub(crate) fn dimension(security: Security) -> usize {
    (LENGTH + 1 - security.bits() / 8) / 2
}

pub(crate) fn tests(security: Security) -> usize {
    security.bits() + 1
}

/// Of codewords: the MACs on this party's, and the keys for the peer's.
struct Authenticated {
    macs: Vec<u128>,
    keys: Vec<u128>,
}

impl Authenticated {
    fn new(code: &Code, bits: &Bits) -> Self {
        Self { macs: code.combine(bits.macs(0)), keys: code.combine(bits.keys(0)) }
    }

    /// This party's codewords, each with its MAC and the key for the peer's.
    fn with_words(&self, code: &Code, messages: &[u8]) -> Vec<[u128; 3]> {
        let words = messages.chunks(code.dimension()).map(|message| code.encode(message));
        words.zip(&self.macs).zip(&self.keys).map(|((word, &mac), &key)| [word, mac, key]).collect()
    }
}

/// Each of two parties' commitments to its shares of some secret bits.
pub struct Commitments {
    code: Code,
    blocks: Authenticated,
    /// A message of the squared code for each test.
    mask_bytes: Vec<u8>,
    masks: Authenticated,
    /// The index of each share that was opened, with what the peer says that its own is.
    pub opened: Vec<(usize, bool)>,
}

impl Commitments {
    pub fn new(mesh: &mut Mesh, party: &mut TinyOt, entries: &Bits) -> Result<Self, Abort> {
        let code = Code::new(dimension(party.security()));
        let squared = code.squared();
        let mut mask_bytes = vec![0; tests(party.security()) * squared.dimension()];
        Prg::from_entropy().fill_bytes(&mut mask_bytes);
        for mask in mask_bytes.chunks_mut(squared.dimension()) {
            mask[0] ^= u8::from(code.parity(mask));
        }
        Self::with_masks(mesh, party, entries, mask_bytes)
    }

    /// Only a cheater has other masks.
    pub(crate) fn with_masks(
        mesh: &mut Mesh,
        party: &mut TinyOt,
        entries: &Bits,
        mask_bytes: Vec<u8>,
    ) -> Result<Self, Abort> {
        let code = Code::new(dimension(party.security()));
        let masks = party.commit(mesh, &Plain::from_bytes(&mask_bytes, 8 * mask_bytes.len()))?;
        let (blocks, masks) =
            (Authenticated::new(&code, entries), Authenticated::new(&code.squared(), &masks));
        Ok(Self { code, blocks, mask_bytes, masks, opened: Vec::new() })
    }

    pub fn stored_bytes(&self) -> usize {
        let words = [&self.blocks, &self.masks].map(|each| each.macs.len() + each.keys.len());
        LENGTH * (words[0] + words[1]) + self.mask_bytes.len()
    }

    /// Checks all that was opened, in two rounds if there is any. `shares` are this party's.
    pub fn check(self, mesh: &mut Mesh, offset: u128, shares: &Plain) -> Result<(), Abort> {
        if self.opened.is_empty() {
            return Ok(());
        }
        let Self { code, blocks, mask_bytes, masks, opened } = self;
        let (squared, selectors) = (code.squared(), code.selectors());
        let blocks = blocks.with_words(&code, shares.bytes());
        let mut sums = masks.with_words(&squared, &mask_bytes);

        // Each test has one bit of `weights` and of `parities`.
        let (mut coin, mut parities) = (mesh.toss_coin()?, 0);
        for (index, claim) in opened {
            let (block, selector) = (index / selectors.len(), selectors[index % selectors.len()]);
            let terms = blocks[block].map(|word| schur(selector, word));
            let weights = coin.random::<u128>() >> (128 - sums.len());
            parities ^= weights & spread(claim);
            let mut rest = weights;
            while rest != 0 {
                let sum = &mut sums[rest.trailing_zeros() as usize];
                *sum = [sum[0] ^ terms[0], sum[1] ^ terms[1], sum[2] ^ terms[2]];
                rest &= rest - 1;
            }
        }

        // Only its message is sent, so the peer's word is in the squared code whatever it does.
        let (dimension, peer) = (squared.dimension(), 1 - mesh.me());
        let opening = |[word, mac, _]: &[u128; 3]| {
            [&word.to_le_bytes()[..dimension], &mac.to_le_bytes()].concat()
        };
        let all = mesh.broadcast_many(SUMS, sums.iter().flat_map(opening).collect())?;
        let (mut forged, mut found) = (0, 0);
        for (test, (opening, [.., key])) in
            all[peer].chunks(dimension + LENGTH).zip(sums).enumerate()
        {
            let (message, mac) = opening.split_at(dimension);
            let mac = u128::from_le_bytes(mac.try_into().expect("it is one word"));
            forged |= mac ^ key ^ schur(offset, squared.encode(message));
            found |= u128::from(code.parity(message)) << test;
        }
        mesh.require_of(peer, SUMS_HAVE_MACS, forged == 0)?;
        mesh.require_of(peer, ENTRIES_ARE_COMMITTED, found == parities)
    }
}
