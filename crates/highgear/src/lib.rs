//! HighGear preprocessing (Keller, Pastro and Rotaru, ePrint 2017/1230) under a key that the
//! parties generate together (Rotaru et al., ePrint 2019/1300). `docs/spec/highgear.md` gives the
//! parameters, and argues each departure from those papers.
//!
//! Threads encrypt, prove and decrypt, each on its own channel. They leave every MAC check to the
//! calling thread.

mod batch;
mod chunked_commitment;
mod cost;
mod decrypt;
mod engine;
mod keygen;
mod keys;
mod masks;
mod multiply;
pub mod parameters;
mod products;
mod proof;
mod samplers;
mod scheme;
mod stored;
#[cfg(test)]
mod tests;

use algebra::PrimeField;
use bgv::characteristic;
use net::Abort;
use spdz::{Masks, Party, Preprocessing, Security, Square, Triple, sacrifice};
use symmetric::Digest;

pub use self::cost::{cost, life_needed, memory};
use self::engine::Engine;
use self::keys::Keys;
use self::parameters::{Decryptions, Parameters};
use self::products::Kind;
pub use self::samplers::{Sampler, WEIGHT};
use self::scheme::Scheme;

/// What a key counts as having done while a batch is unchecked, and for ever if it fails.
const RETIRED: Decryptions = Decryptions { products: u64::MAX, macs: u64::MAX };

/// Whether there are parameters within the lattice limits, and if not, why.
pub fn supports<F: PrimeField>(security: Security, parties: usize) -> Result<(), String> {
    Parameters::derive(F::BITS, security, parties).map(drop)
}

pub struct HighGear<F> {
    engine: Engine<F>,
    binding: Digest,
    done: Decryptions,
}

impl<F: PrimeField> HighGear<F> {
    /// Generates the joint key, and encrypts the MAC key under it.
    pub fn set_up(party: &mut Party<F>) -> Result<Self, Abort> {
        let scheme = Self::scheme(party)?;
        let keys = keygen::with_lowgear(party.mesh, &scheme, party.key.share().words())?;
        Self::with_keys(party, scheme, keys, Decryptions::default())
    }

    /// This party's keys and their wear. They are as secret as its share of the MAC key, and hold
    /// no generator's state. Save again after every run.
    pub fn save(&self) -> Vec<u8> {
        stored::write(&self.engine.scheme, self.binding, &self.engine.keys, self.done)
    }

    /// Whether saved keys are of this version and its ring, and belong to that party and share of
    /// the MAC key. It takes no part of the peers.
    pub fn can_restore(
        security: Security,
        parties: usize,
        me: usize,
        key: F,
        bytes: &[u8],
    ) -> bool {
        Parameters::derive(F::BITS, security, parties).is_ok_and(|parameters| {
            stored::check(&parameters, stored::binding(&parameters, me, key.words()), bytes).is_ok()
        })
    }

    /// Takes up what [`HighGear::save`] gave under the same MAC key. All parties call it together.
    pub fn restore(party: &mut Party<F>, bytes: &[u8]) -> Result<Self, Abort> {
        let scheme = Self::scheme(party)?;
        Self::restore_in(party, scheme, bytes)
    }

    /// The unused fraction of the key's life. It is zero after a failed batch.
    pub fn remaining_life(&self) -> f64 {
        if self.done == RETIRED { 0.0 } else { (1.0 - self.parameters().wear(self.done)).max(0.0) }
    }

    /// Counts that fraction of the key's life as used, by a copy of it.
    pub fn wear(&mut self, fraction: f64) {
        let each = self.parameters().wear(Decryptions { products: 1, macs: 0 });
        self.done.products = self.done.products.saturating_add((fraction / each).ceil() as u64);
    }

    fn scheme(party: &Party<F>) -> Result<Scheme, Abort> {
        let parameters = Parameters::derive(F::BITS, party.security(), party.mesh.parties());
        Ok(Scheme::new(parameters.map_err(Abort::Local)?, characteristic::<F>()))
    }

    fn restore_in(party: &mut Party<F>, scheme: Scheme, bytes: &[u8]) -> Result<Self, Abort> {
        let (keys, done) = stored::read(&scheme, Self::binding(party, &scheme), bytes)?;
        Self::with_keys(party, scheme, keys, done)
    }

    fn binding(party: &Party<F>, scheme: &Scheme) -> Digest {
        stored::binding(&scheme.parameters, party.mesh.me(), party.key.share().words())
    }

    fn with_keys(
        party: &mut Party<F>,
        scheme: Scheme,
        keys: Keys,
        done: Decryptions,
    ) -> Result<Self, Abort> {
        Ok(Self {
            done: stored::compare(party.mesh, &scheme.parameters, &keys, done)?,
            binding: Self::binding(party, &scheme),
            engine: Engine::new(scheme, keys, party.mesh.me()),
        })
    }

    fn parameters(&self) -> &Parameters {
        &self.engine.scheme.parameters
    }

    /// Runs a batch if the key has life left for it. A batch that fails is the key's last.
    fn spend<T>(
        &mut self,
        party: &mut Party<F>,
        needed: Decryptions,
        batch: impl FnOnce(&mut Party<F>, &Engine<F>) -> Result<T, Abort>,
    ) -> Result<T, Abort> {
        if Self::binding(party, &self.engine.scheme) != self.binding {
            return Err(Abort::Local("the HighGear key belongs to another MAC key".into()));
        }
        if self.done == RETIRED {
            return Err(Abort::Local("the HighGear key was retired by a batch that failed".into()));
        }
        let done = Decryptions {
            products: self.done.products.saturating_add(needed.products),
            macs: self.done.macs.saturating_add(needed.macs),
        };
        if self.parameters().wear(done) > 1.0 {
            let life = self.parameters().life_in_triples();
            return Err(Abort::Local(format!(
                "the HighGear key has reached the end of its life, about {life:.1e} triples"
            )));
        }
        self.done = RETIRED;
        let made = batch(party, &self.engine)?;
        self.done = done;
        Ok(made)
    }

    fn products(
        &mut self,
        party: &mut Party<F>,
        kind: Kind,
        wanted: usize,
    ) -> Result<Vec<Triple<F>>, Abort> {
        let channels =
            batch::product_blocks(self.parameters(), party.mesh.channel_count(), kind, wanted);
        self.spend(party, kind.decryptions(channels.iter().sum()), |party, engine| {
            let candidates = engine.candidates(party.mesh, kind, &channels)?;
            sacrifice(party, candidates)
        })
    }
}

impl<F: PrimeField> Preprocessing<F> for HighGear<F> {
    fn triples(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Triple<F>>, Abort> {
        self.products(party, Kind::Triples, wanted)
    }

    fn masks(&mut self, party: &mut Party<F>, wanted: &[usize]) -> Result<Masks<F>, Abort> {
        let channels = batch::mask_blocks(self.parameters(), party.mesh.channel_count(), wanted);
        let macs = channels.iter().map(|owners| owners.len() as u64).sum();
        self.spend(party, Decryptions { products: 0, macs }, |party, engine| {
            let blocks = engine.mask_blocks(party.mesh, &channels)?;
            masks::check(party, blocks)
        })
    }

    fn squares(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Square<F>>, Abort> {
        let triples = self.products(party, Kind::Squares, wanted)?;
        Ok(triples.into_iter().map(|Triple { a, c, .. }| Square { root: a, square: c }).collect())
    }
}
