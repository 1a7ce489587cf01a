//! TinyOT for any number of parties (Wang, Ranellucci and Katz, ePrint 2017/189).

pub(crate) mod authenticate;
pub(crate) mod buckets;
mod demand;
pub(crate) mod helpers;
pub(crate) mod inputs;
pub(crate) mod instances;
pub(crate) mod leaky;
pub(crate) mod merge;
pub(crate) mod opening;
pub(crate) mod own_gates;
pub(crate) mod places;
pub(crate) mod product_test;
mod saved;
pub(crate) mod sizing;
pub(crate) mod stock;
mod triples;
pub(crate) mod zero_test;

use algebra::blocks;
use net::{Abort, Effort, Mesh};
use ot::correlated::Correlator;
use spdz::Security;

pub use self::demand::{Demand, Link};
pub use self::inputs::InputMasks;
pub use self::leaky::Pads;
pub use self::opening::MacLog;
use self::sizing::Sizing;
use self::stock::Stock;
pub use self::triples::{Products, Shape, Triples};
use crate::bits::key;
use crate::{Bits, Plain};

/// One party's key, and its means of making and opening secret bits under it.
///
/// It cannot be cloned, and after any error it refuses all further work.
pub struct TinyOt {
    /// Δ, under which all peers' shares are authenticated to this party.
    offset: u128,
    security: Security,
    me: usize,
    /// `None` for a key that came from disk with its material, and makes no more.
    correlator: Option<Correlator>,
    /// The first authentication also compares the offsets.
    has_authenticated: bool,
    sizing: Sizing,
    /// By peer.
    logs: Vec<MacLog>,
    pads: Vec<Pads>,
    /// Something has been opened since the last check.
    unchecked: bool,
    stock: Stock,
    /// On making material.
    spent: Effort,
    retired: bool,
}

impl TinyOt {
    /// Makes a fresh key and its first triples. `demand` sizes the batches.
    pub fn set_up(mesh: &mut Mesh, security: Security, demand: Demand) -> Result<Self, Abort> {
        Self::set_up_with_helpers(mesh, security, demand, 0)
    }

    /// `offset_towards` gives the offset for the i-th peer, which only a cheater varies.
    pub(crate) fn set_up_with(
        mesh: &mut Mesh,
        security: Security,
        demand: Demand,
        offset_towards: impl Fn(usize) -> u128,
    ) -> Result<Self, Abort> {
        if security.smallest_field() > 128 {
            return Err(Abort::Local("Boolean circuits support security 40 and 64 only".into()));
        }
        let mut party = Self::new(mesh, security, offset_towards(0), Stock::default());
        party.making(mesh, |party, mesh| {
            party.correlator = Some(Correlator::set_up(mesh, offset_towards)?);
            let label = mesh.fresh_hash("TinyOT key").block();
            party.pads = mesh.peers().map(|peer| Pads::new(mesh, label, peer)).collect();
            party.make_first_triples(mesh, demand)
        })?;
        Ok(party)
    }

    fn new(mesh: &Mesh, security: Security, offset: u128, stock: Stock) -> Self {
        Self {
            offset,
            security,
            me: mesh.me(),
            correlator: None,
            has_authenticated: false,
            sizing: Sizing::new(security, mesh.parties() - 1, Link::of(mesh), &Demand::default()),
            logs: mesh.peers().map(|peer| MacLog::new(mesh, peer)).collect(),
            pads: Vec::new(),
            unchecked: false,
            stock,
            spent: Default::default(),
            retired: false,
        }
    }

    pub fn security(&self) -> Security {
        self.security
    }

    /// Δ. Whoever learns it can read all that this key has guarded.
    pub fn offset(&self) -> u128 {
        self.offset
    }

    pub fn peers(&self) -> usize {
        self.logs.len()
    }

    /// Public bits, as secret ones.
    pub fn constants(&self, values: &Plain) -> Bits {
        let columns = vec![vec![0; values.len()]; 2 * self.peers()];
        let mut bits = Bits { plain: Plain::filled(false, values.len()), columns };
        self.add_public(&mut bits, values);
        bits
    }

    /// None yet, with room for so many.
    fn no_bits(&self, room: usize) -> Bits {
        let columns = (0..2 * self.peers()).map(|_| Vec::with_capacity(room)).collect();
        Bits { plain: Plain::default(), columns }
    }

    /// Party 0 adds public bits to its shares, and the others to their keys for those.
    pub fn add_public(&self, bits: &mut Bits, values: &Plain) {
        assert_eq!(bits.len(), values.len());
        match self.me {
            0 => bits.plain ^= values,
            _ => blocks::add_one_where(&mut bits.columns[key(0)], self.offset, values.words()),
        }
    }

    /// Shares of each bit times this party's offset. The peers' MACs are the other shares.
    pub(crate) fn times_own_offset(&self, bits: &Bits) -> Vec<u128> {
        let mut shares = bits.keys(0).to_vec();
        blocks::add_one_where(&mut shares, self.offset, bits.plain.words());
        (1..self.peers()).for_each(|peer| blocks::add(&mut shares, bits.keys(peer)));
        shares
    }

    /// Wraps all that talks to peers: after a lost bet on the offset there must be no other.
    pub fn guarded<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Abort>,
    ) -> Result<T, Abort> {
        if self.retired {
            return Err(Abort::Local("the key was retired by a check that did not pass".into()));
        }
        work(self).inspect_err(|_| self.retired = true)
    }
}
