//! LowGear over GF(2¹²⁸) (Rotaru's thesis, section 4.11), as `docs/spec/lowgear-binary.md` has it.
//!
//! Plaintexts are binary polynomials, so short that their products do not wrap round.

pub(crate) mod points;
pub(crate) mod replies;
pub mod sizes;

use algebra::{Field, Gf128};
use net::{Abort, Mesh};
use spdz::{Candidate, Masks, Party, Preprocessing, Share, Triple, sacrifice};
use symmetric::{Prg, Seed};

use self::points::Points;
use self::replies::{Binary, Replies};
use self::sizes::{DEGREE, MOST_BATCHES, MOST_BLOCKS, SECURITY};
use crate::binding::bind;
use crate::encrypted::Encrypted;
use crate::keys::swap_keys;
use crate::masks::SHARE_SEED;
use crate::proof::Proof;
use crate::worker::{MAC_BODY, PRODUCT_BODY};

/// One party's keys. They serve only under the MAC key that they were set up for.
pub struct BinaryLowGear {
    pub(crate) replies: Replies,
    pub(crate) encrypted_keys: Encrypted,
    /// Zero during a batch, and for ever after one that failed.
    batches_left: usize,
}

/// A party's polynomials for one block: the multipliers a and â, and the b that it encrypts.
pub(crate) type Block = [Binary; 3];

impl BinaryLowGear {
    pub fn set_up(party: &mut Party<Gf128>) -> Result<Self, Abort> {
        Self::set_up_with(party, DEGREE)
    }

    pub(crate) fn set_up_with(party: &mut Party<Gf128>, degree: usize) -> Result<Self, Abort> {
        assert_eq!(party.security(), SECURITY, "no other level is on offer");
        let seed = party.mesh.toss_coin()?.random();
        let replies = Replies::new(sizes::parameters(degree), seed);
        let witness = replies.witness(&[party.key.share().0]);
        let (encrypted_keys, _) = swap_keys(party.mesh, &replies.scheme, seed, witness, 1)?;
        Ok(Self { replies, encrypted_keys, batches_left: MOST_BATCHES })
    }

    /// Runs the first of so many batches. A failure may have answered a question about the keys.
    fn spend<T>(
        &mut self,
        batches: usize,
        batch: impl FnOnce(&Self) -> Result<T, Abort>,
    ) -> Result<T, Abort> {
        let left = self.batches_left;
        if batches.max(1) > left {
            return Err(Abort::Local("the LowGear keys would not last for so much".into()));
        }
        self.batches_left = 0;
        let made = batch(self)?;
        self.batches_left = left - 1;
        Ok(made)
    }

    /// Fewer among many parties, since each peer's ciphertexts are held.
    fn most_blocks(mesh: &Mesh) -> usize {
        (2 * MOST_BLOCKS / mesh.parties()).max(1)
    }

    /// Steps 1 to 3 of "Triples". Gives this party's shares of a, b, c, â and ĉ for each triple.
    pub(crate) fn products(&self, mesh: &mut Mesh, blocks: &[Block]) -> Result<Vec<Gf128>, Abort> {
        let (replies, scheme) = (&self.replies, &self.replies.scheme);
        let witnesses = blocks.iter().map(|[.., b]| replies.witness(b)).collect();
        let proof = Proof::new(mesh, scheme, &scheme.parameters.topgear, 1);
        let unproven = proof.swap(mesh, witnesses, 0..proof.relation.rows)?;
        let factors = proof.run(mesh, unproven, &[])?;
        let multipliers = Vec::from_iter(blocks.iter().flat_map(|[a, a_hat, _]| [&a[..], a_hat]));
        let shares = replies.exchange(mesh, PRODUCT_BODY, &multipliers, |i| &factors[i / 2])?;
        drop(factors);

        // Only now, so that no reply can aim at a bit of the values.
        let points = Points::new(&mut mesh.toss_coin()?, sizes::points(replies.degree()));
        let cross_terms = |shares: &[Binary]| {
            let word = |i| shares.iter().fold(0, |sum, share: &Binary| sum ^ share[i]);
            points.evaluate(&Vec::from_iter((0..shares[0].len()).map(word)))
        };
        let mut mine = Vec::new();
        for (block, shares) in blocks.iter().zip(shares.chunks(2)) {
            let [a, a_hat, b] = block.each_ref().map(|polynomial| points.evaluate(polynomial));
            let (c, c_hat) = (cross_terms(&shares[0]), cross_terms(&shares[1]));
            for (i, &b) in b.iter().enumerate() {
                mine.extend([a[i], b, a[i] * b + c[i], a_hat[i], a_hat[i] * b + c_hat[i]]);
            }
        }
        Ok(mine)
    }

    /// Step 4 of "Triples", on what [`Self::products`] gives.
    pub(crate) fn checked(
        &self,
        party: &mut Party<Gf128>,
        mine: Vec<Gf128>,
    ) -> Result<Vec<Triple<Gf128>>, Abort> {
        let by_owner = self.authenticate(party, mine)?;
        let candidate = |first: usize| {
            let sum = |i| by_owner.iter().map(|shares| shares[first + i]).sum();
            let [a, b, c, a_hat, c_hat] = std::array::from_fn(sum);
            Candidate { a, b, c, a_hat, c_hat }
        };
        sacrifice(party, (0..by_owner[0].len()).step_by(5).map(candidate).collect())
    }

    /// "MACs", for equally many values of each party. Gives the shares by owner, who holds the whole value.
    fn authenticate(
        &self,
        party: &mut Party<Gf128>,
        mut mine: Vec<Gf128>,
    ) -> Result<Vec<Vec<Share<Gf128>>>, Abort> {
        mine.push(Prg::from_entropy().element());
        let spread = Vec::from_iter(mine.iter().flat_map(|value| [value.0, 0]));
        let multipliers = Vec::from_iter(spread.chunks(self.replies.degree() / 128));
        let products =
            self.replies.exchange(party.mesh, MAC_BODY, &multipliers, |_| &self.encrypted_keys)?;
        let of_owner = |owner: usize| {
            let pieces = products.iter().flat_map(|shares| shares[owner].chunks(2));
            let share = |(piece, &value): (&[u128], _)| {
                let value = if owner == party.mesh.me() { value } else { Gf128::ZERO };
                Share {
                    value,
                    mac: value * party.key.share() + Gf128::reduce([piece[0], piece[1]]),
                }
            };
            Vec::from_iter(pieces.zip(&mine).map(share))
        };
        let mut by_owner = Vec::from_iter((0..party.mesh.parties()).map(of_owner));
        bind(party, by_owner.iter().map(Vec::as_slice))?;
        by_owner.iter_mut().for_each(|shares| shares.truncate(mine.len() - 1));
        Ok(by_owner)
    }

    fn make_masks(&self, party: &mut Party<Gf128>, count: usize) -> Result<Masks<Gf128>, Abort> {
        let (me, mut prg) = (party.mesh.me(), Prg::from_entropy());
        let mine = prg.elements(count);
        let mut shares = self.authenticate(party, mine.clone())?;
        let sent = Vec::from_iter(party.mesh.peers().map(|_| vec![prg.random::<Seed>()]));
        let received = party.mesh.swap(SHARE_SEED, &sent, 1)?;
        for (peer, (sent, received)) in party.mesh.peers().zip(sent.iter().zip(received)) {
            for (owner, seed) in [(me, sent[0]), (peer, received[0])] {
                let mut stream = Prg::from_secret(seed);
                shares[owner].iter_mut().for_each(|share| share.value += stream.element());
            }
        }
        Ok(Masks { shares, mine })
    }
}

impl Preprocessing<Gf128> for BinaryLowGear {
    fn triples(
        &mut self,
        party: &mut Party<Gf128>,
        wanted: usize,
    ) -> Result<Vec<Triple<Gf128>>, Abort> {
        let (degree, most) = (self.replies.degree(), Self::most_blocks(party.mesh));
        let (blocks, mut prg) =
            (wanted.div_ceil(sizes::points(degree)).max(1), Prg::from_entropy());
        let mut draw = |_| Vec::from_iter((0..degree / 256).map(|_| prg.random::<u128>()));
        let batch = Vec::from_iter((0..blocks.min(most)).map(|_| std::array::from_fn(&mut draw)));
        self.spend(blocks.div_ceil(most), |keys| {
            let mine = keys.products(party.mesh, &batch)?;
            keys.checked(party, mine)
        })
    }

    /// Every party gets as many as the one that wants most.
    fn masks(&mut self, party: &mut Party<Gf128>, wanted: &[usize]) -> Result<Masks<Gf128>, Abort> {
        let most = 5 * Self::most_blocks(party.mesh) * sizes::values(self.replies.degree());
        let wanted = wanted.iter().copied().max().unwrap_or(0);
        self.spend(wanted.div_ceil(most), |keys| keys.make_masks(party, wanted.min(most)))
    }
}
