//! Material on its way from preprocessing to the online phase.
//!
//! The stock knows what the job will consume, and asks its source for a batch whenever something
//! runs out. What it hands out is moved, so nothing is used twice.

mod demand;
mod first;
mod paddings;
mod shelf;
pub(crate) mod tuples;

use std::collections::BTreeMap;

use net::{Abort, Effort};

pub use self::demand::Demand;
use self::shelf::Shelf;
use self::tuples::Blind;
use crate::{Cube, Masks, Party, Preprocessing, Share, ShareField, Tile, Triple};

/// An owner with this many masks in stock gets no more while another's are made.
const AMPLE_MASKS: usize = 1 << 18;

pub struct Stock<F> {
    source: Box<dyn Preprocessing<F>>,
    /// What has yet to be made.
    wanted: Demand,
    total_effort: f64,
    /// Of the job's other preprocessing: in all, and what is left.
    other_effort: (f64, f64),
    triples: Shelf<Triple<F>>,
    tiles: BTreeMap<Tile, Shelf<Share<F>>>,
    bits: Shelf<Share<F>>,
    masks: Vec<Shelf<Share<F>>>,
    my_masks: Shelf<F>,
    paddings: BTreeMap<usize, Shelf<Share<F>>>,
    cubes: Shelf<Cube<F>>,
    has_direct_cubes: bool,
    blinds: Shelf<Blind<F>>,
    spent: Effort,
}

impl<F: ShareField> Stock<F> {
    pub fn new(mut source: Box<dyn Preprocessing<F>>, wanted: Demand) -> Self {
        source.expect(&wanted);
        Self {
            source,
            total_effort: wanted.effort(),
            other_effort: (0.0, 0.0),
            triples: Shelf::default(),
            tiles: BTreeMap::new(),
            bits: Shelf::default(),
            masks: wanted.masks.iter().map(|_| Shelf::default()).collect(),
            my_masks: Shelf::default(),
            paddings: BTreeMap::new(),
            cubes: Shelf::default(),
            has_direct_cubes: wanted.direct_cubes > 0,
            blinds: Shelf::default(),
            spent: Effort::default(),
            wanted,
        }
    }

    /// On making material.
    pub fn spent(&self) -> Effort {
        self.spent
    }

    /// Lets the progress count other preprocessing too, of which so many triples' worth is left.
    pub fn report_other_effort(&mut self, party: &Party<F>, left: f64) {
        self.other_effort = (self.other_effort.0.max(left), left);
        self.report_progress(party);
    }

    fn report_progress(&self, party: &Party<F>) {
        let (all, left) =
            (self.total_effort + self.other_effort.0, self.wanted.effort() + self.other_effort.1);
        party.mesh.party_list().control.set_progress(1.0 - left / all.max(1.0));
    }

    /// Makes sure of `count` triples, for those who want them made ahead.
    pub fn reserve_triples(&mut self, party: &mut Party<F>, count: usize) -> Result<(), Abort> {
        while self.triples.len() < count {
            self.make(party, |stock, party| {
                let wanted = stock.wanted.triples.max(count - stock.triples.len());
                let batch = stock.source.triples(party, wanted)?;
                stock.wanted.triples = wanted.saturating_sub(batch.len());
                stock.triples.add(batch);
                Ok(())
            })?;
        }
        Ok(())
    }

    pub fn triples(&mut self, party: &mut Party<F>, count: usize) -> Result<Vec<Triple<F>>, Abort> {
        self.reserve_triples(party, count)?;
        Ok(self.triples.take(count))
    }

    pub fn tiles(
        &mut self,
        party: &mut Party<F>,
        tile: Tile,
        count: usize,
    ) -> Result<Vec<Share<F>>, Abort> {
        let held = |stock: &Self| stock.tiles.get(&tile).map_or(0, Shelf::len) / tile.shares();
        while let missing @ 1.. = count.saturating_sub(held(self)) {
            self.make(party, |stock, party| {
                let wanted = stock.wanted.tiles.entry(tile).or_default();
                let batch = stock.source.tiles(party, tile, missing.max(*wanted))?;
                *wanted = wanted.saturating_sub(batch.len() / tile.shares());
                stock.tiles.entry(tile).or_default().add(batch);
                Ok(())
            })?;
        }
        Ok(self.tiles.entry(tile).or_default().take(count * tile.shares()))
    }

    pub fn bits(&mut self, party: &mut Party<F>, count: usize) -> Result<Vec<Share<F>>, Abort> {
        self.reserve_bits(party, count)?;
        Ok(self.bits.take(count))
    }

    pub fn reserve_bits(&mut self, party: &mut Party<F>, count: usize) -> Result<(), Abort> {
        while self.bits.len() < count {
            self.make(party, |stock, party| {
                let wanted = stock.wanted.bits.max(count - stock.bits.len());
                let mut batch = stock.source.stored_bits()?;
                if batch.is_empty() {
                    batch = F::random_bits(party, &mut *stock.source, wanted)?;
                }
                stock.wanted.bits = wanted.saturating_sub(batch.len());
                stock.bits.add(batch);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// `counts` is by owner.
    pub fn masks(&mut self, party: &mut Party<F>, counts: &[usize]) -> Result<Masks<F>, Abort> {
        while self.masks.iter().zip(counts).any(|(held, &count)| held.len() < count) {
            self.make(party, |stock, party| stock.make_masks(party, counts))?;
        }
        let owners = self.masks.iter_mut().zip(counts);
        let shares = owners.map(|(held, &count)| held.take(count)).collect();
        Ok(Masks { shares, mine: self.my_masks.take(counts[party.mesh.me()]) })
    }

    /// Uniform secrets that no party knows: sums of one mask from each.
    pub fn random(&mut self, party: &mut Party<F>, count: usize) -> Result<Vec<Share<F>>, Abort> {
        let masks = self.masks(party, &vec![count; party.mesh.parties()])?.shares;
        Ok((0..count).map(|i| masks.iter().map(|shares| shares[i]).sum()).collect())
    }

    /// All owners make masks at once, so that every link is busy in both directions.
    fn make_masks(&mut self, party: &mut Party<F>, counts: &[usize]) -> Result<(), Abort> {
        let wanted = |owner: usize| match self.masks[owner].len() {
            held if held >= counts[owner].max(AMPLE_MASKS) => 0,
            held => self.wanted.masks[owner].max(counts[owner].saturating_sub(held)),
        };
        let wanted: Vec<usize> = (0..counts.len()).map(wanted).collect();
        let batch = self.source.masks(party, &wanted)?;
        self.my_masks.add(batch.mine);
        for (owner, shares) in batch.shares.into_iter().enumerate() {
            self.wanted.masks[owner] = self.wanted.masks[owner].saturating_sub(shares.len());
            self.masks[owner].add(shares);
        }
        Ok(())
    }

    /// Keeps the accounts around one batch, which may draw on the stock itself.
    fn make(
        &mut self,
        party: &mut Party<F>,
        batch: impl FnOnce(&mut Self, &mut Party<F>) -> Result<(), Abort>,
    ) -> Result<(), Abort> {
        let (spent, start) = (self.spent, party.mesh.effort());
        batch(self, party)?;
        self.spent = spent + (party.mesh.effort() - start);
        self.report_progress(party);
        Ok(())
    }
}
