//! A party's key in the ring, its inputs, and "Openings".

use algebra::Gf128;
use net::{Abort, Check, Mesh, Step};
use symmetric::{Prg, Seed};

use crate::cope::{self, Cope, Products};
use crate::{BITS, RingShare};

const ZERO_SEED: Step = Step::new("ring: seed for sharings of zero");
pub const SHARES: Step = Step::new("ring: opened shares");

pub const RING_MACS_MATCH: Check = Check("a MAC check in the ring failed");

pub struct Ring {
    one: RingShare,
    copes: Vec<Cope>,
    /// For each peer, a stream that this party adds and the peer subtracts, and one the other way round.
    zeros: Vec<[Prg; 2]>,
    /// A check that failed, or never ended, may have given the key away.
    retired: bool,
}

impl Ring {
    pub fn set_up(mesh: &mut Mesh) -> Result<Self, Abort> {
        let key = Prg::from_entropy().random();
        Self::set_up_with(mesh, |_| key)
    }

    pub(crate) fn set_up_with(
        mesh: &mut Mesh,
        key_towards: impl Fn(usize) -> u64,
    ) -> Result<Self, Abort> {
        let one = RingShare { value: (mesh.me() == 0).into(), mac: key_towards(mesh.me()).into() };
        let (copes, mut prg) = (cope::set_up(mesh, key_towards)?, Prg::from_entropy());
        let sent = Vec::from_iter(mesh.peers().map(|_| vec![prg.random::<Seed>()]));
        let received = mesh.swap(ZERO_SEED, &sent, 1)?;
        let zeros = sent.iter().zip(received).map(|(x, y)| [x[0], y[0]].map(Prg::from_secret));
        let mut ring = Self { one, copes, zeros: zeros.collect(), retired: false };
        // A party with another key share towards each owner cannot pass this.
        let probe = ring.random(mesh, 1)?;
        ring.open(mesh, &probe)?;
        Ok(ring)
    }

    /// A sharing of 1.
    pub fn one(&self) -> RingShare {
        self.one
    }

    /// Every party inputs equally many numbers, whose lower halves count. Gives the shares by owner.
    pub fn input(&mut self, mesh: &mut Mesh, mine: &[u128]) -> Result<Vec<Vec<RingShare>>, Abort> {
        let products = self.checking(|ring| cope::multiply(mesh, &mut ring.copes, mine))?;
        let own_term = |&value: &u128| RingShare { value, mac: value.wrapping_mul(self.one.mac) };
        let (mut own, mut by_owner) = (Vec::from_iter(mine.iter().map(own_term)), Vec::new());
        let share = |mac| RingShare { value: 0, mac };
        for Products { mine, theirs } in products {
            own.iter_mut().zip(mine).for_each(|(own, mac)| *own = *own + share(mac));
            by_owner.push(theirs.into_iter().take(own.len()).map(share).collect());
        }
        by_owner.insert(mesh.me(), own);
        Ok(by_owner)
    }

    /// Releases the secrets once their MACs have been checked.
    pub fn open(&mut self, mesh: &mut Mesh, secrets: &[RingShare]) -> Result<Vec<u64>, Abort> {
        let upper_masks = self.random(mesh, secrets.len())?; // 1
        let masked = secrets.iter().zip(upper_masks).map(|(&x, mask)| x + mask * (1_u128 << BITS));
        let masked = Vec::from_iter(masked);
        self.checking(|ring| {
            let mine = masked.iter().map(|share| ring.plus_zero(share.value)).collect();
            let shares = mesh.broadcast_many(SHARES, mine)?; // 2
            let sum = |i: usize| shares.iter().map(|all| all[i]).fold(0, u128::wrapping_add);
            let opened = Vec::from_iter((0..masked.len()).map(sum));
            let mut coin = mesh.toss_coin()?; // 3
            let weigh = |(&x, &y): (&RingShare, &u128)| (x - ring.one * y) * coin.random::<u64>();
            let residue: RingShare = masked.iter().zip(&opened).map(weigh).sum();
            // Any 128 bits are an element of that field, which only carries them.
            let residues = mesh.commit_and_open(Gf128(ring.plus_zero(residue.mac)))?;
            RING_MACS_MATCH
                .require(residues.iter().map(|it| it.0).fold(0, u128::wrapping_add) == 0)?;
            Ok(opened.into_iter().map(|y| y as u64).collect())
        })
    }

    /// Secrets that are uniform in both halves.
    fn random(&mut self, mesh: &mut Mesh, count: usize) -> Result<Vec<RingShare>, Abort> {
        let mut prg = Prg::from_entropy();
        let by_owner = self.input(mesh, &Vec::from_iter((0..count).map(|_| prg.random())))?;
        Ok((0..count).map(|i| by_owner.iter().map(|shares| shares[i]).sum()).collect())
    }

    /// Adds this party's part of the next sharing of zero, so that only the sum shows.
    fn plus_zero(&mut self, share: u128) -> u128 {
        let add = |sum: u128, [mine, theirs]: &mut [Prg; 2]| {
            sum.wrapping_add(mine.random()).wrapping_sub(theirs.random())
        };
        self.zeros.iter_mut().fold(share, add)
    }

    fn checking<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Abort>,
    ) -> Result<T, Abort> {
        if std::mem::replace(&mut self.retired, true) {
            return Err(Abort::Local(
                "the ring's key was retired by a check that did not pass".into(),
            ));
        }
        work(self).inspect(|_| self.retired = false)
    }
}
