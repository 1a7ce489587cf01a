//! LowGear preprocessing (Overdrive; chapter 4 of Rotaru's thesis), with the departures that
//! `docs/spec/lowgear.md` argues for.
//!
//! Threads encrypt, prove and reply, each on its own channel. They leave every MAC check to the
//! calling thread. All randomness is drawn afresh, so saved keys hold no position in any stream.

mod batch;
pub mod binary;
mod binding;
mod cost;
mod cubes;
mod encrypted;
mod keys;
mod masks;
pub mod parameters;
mod products;
mod proof;
mod relation;
mod reply;
mod scheme;
#[cfg(test)]
mod tests;
mod tiling;
mod worker;

use algebra::PrimeField;
use net::Abort;
use spdz::{Cube, Masks, Party, Preprocessing, Share, Tile, Triple};

use self::batch::Sizes;
pub use self::cost::{cost, life_needed, memory};
use self::parameters::{MOST_CIPHERTEXTS, MOST_TERMS, PRODUCT_WEIGHT, Parameters};
use self::products::{Set, useful};
pub use self::tiling::tile_for;
use self::worker::Worker;

/// One party's keys. They serve only under the MAC key that they were set up for.
pub struct LowGear<F> {
    worker: Worker<F>,
    origin: keys::Origin,
    /// The most replies, by weight, that any party has sent to one peer.
    replies: u64,
}

impl<F: PrimeField> LowGear<F> {
    /// The count of replies during a batch, and for ever after one that failed.
    const RETIRED: u64 = u64::MAX;

    /// The fraction of the keys' replies that is unused. At zero the MAC key must be replaced.
    pub fn remaining_life(&self) -> f64 {
        let life = self.parameters().life;
        life.saturating_sub(self.replies) as f64 / life as f64
    }

    /// Counts that fraction of the keys' life as used, by a copy of them.
    pub fn wear(&mut self, fraction: f64) {
        let replies = (fraction * self.parameters().life as f64).ceil();
        self.replies = self.replies.saturating_add(replies as u64);
    }

    fn parameters(&self) -> &Parameters {
        &self.worker.context.scheme.parameters
    }

    fn sizes(&self, party: &Party<F>) -> Sizes {
        Sizes::new(self.parameters(), F::BYTES, party.mesh.parties(), party.mesh.channel_count())
    }

    /// Runs a batch of `replies`. A failure may have answered a question about the keys.
    fn spend<T>(
        &mut self,
        party: &mut Party<F>,
        replies: u64,
        batch: impl FnOnce(&mut Party<F>, &Worker<F>) -> Result<T, Abort>,
    ) -> Result<T, Abort> {
        let refuse = |why: &str| Err(Abort::Local(format!("the LowGear keys {why}")));
        let total = self.replies.saturating_add(replies);
        if self.replies == Self::RETIRED {
            return refuse("were retired by a batch that did not end well");
        } else if total > self.parameters().life {
            return refuse("have reached the end of their life, and a new MAC key is needed");
        } else if party.key.share() != self.worker.key {
            return refuse("belong to another MAC key");
        }
        self.replies = Self::RETIRED;
        let made = batch(party, &self.worker)?;
        self.replies = total;
        Ok(made)
    }

    fn sets(
        &mut self,
        party: &mut Party<F>,
        tile: Tile,
        wanted: usize,
    ) -> Result<Vec<Set<F>>, Abort> {
        let sizes = self.sizes(party);
        let (count, [in_a, ..]) = (wanted.min(sizes.most_tiles(tile)), tile.sizes());
        assert!(in_a <= MOST_CIPHERTEXTS && tile.inner <= MOST_TERMS, "the tile is too large");
        if count == 0 {
            return Ok(Vec::new());
        }
        self.spend(party, sizes.blocks(count) as u64 * replies_for(tile), |party, worker| {
            products::make(party, worker, &sizes, tile, count)
        })
    }
}

/// For one block of those tiles, by weight.
fn replies_for(tile: Tile) -> u64 {
    let [in_a, in_b, _] = tile.sizes();
    (in_a + 2 * tile.products()) as u64 * PRODUCT_WEIGHT + in_b as u64
}

impl<F: PrimeField> Preprocessing<F> for LowGear<F> {
    fn triples(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Triple<F>>, Abort> {
        let sets = self.sets(party, Tile::TRIPLE, wanted)?;
        let mut triples = Vec::with_capacity(wanted.min(sets.len() * self.parameters().degree));
        let triple =
            |(set, i): (&Set<F>, usize)| Triple { a: set[0][i], b: set[1][i], c: set[2][i] };
        triples.extend(useful(&sets, wanted).map(triple));
        Ok(triples)
    }

    fn tiles(
        &mut self,
        party: &mut Party<F>,
        tile: Tile,
        wanted: usize,
    ) -> Result<Vec<Share<F>>, Abort> {
        let sets = self.sets(party, tile, wanted)?;
        let mut shares =
            Vec::with_capacity(wanted.min(sets.len() * self.parameters().degree) * tile.shares());
        useful(&sets, wanted)
            .for_each(|(set, slot)| shares.extend(set.iter().map(|block| block[slot])));
        Ok(shares)
    }

    fn cubes(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Cube<F>>, Abort> {
        let sizes = self.sizes(party);
        let count = wanted.min(sizes.most_tiles(cubes::LIKE));
        let mut made = Vec::with_capacity(count);
        if count > 0 {
            let replies = sizes.blocks(count) as u64 * cubes::REPLIES;
            let sets = self
                .spend(party, replies, |party, worker| cubes::make(party, worker, &sizes, count))?;
            let cube = |(set, i): (&Set<F>, usize)| Cube::new(set[0][i], set[1][i], set[2][i]);
            made.extend(useful(&sets, count).map(cube));
        }
        Ok(made)
    }

    fn masks(&mut self, party: &mut Party<F>, wanted: &[usize]) -> Result<Masks<F>, Abort> {
        let sizes = self.sizes(party);
        let counts: Vec<usize> =
            wanted.iter().map(|&wanted| wanted.min(sizes.most_masks)).collect();
        let replies = sizes.blocks(counts.iter().copied().max().unwrap_or(0)) as u64;
        self.spend(party, replies, |party, worker| masks::make(party, worker, &sizes, &counts))
    }
}
