//! Random bits and triples on their way to the online phase. A batch is made whenever some run out.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::mem::take;

use net::{Abort, Effort, Mesh};
use symmetric::Prg;

use super::buckets::Memory;
use super::helpers::Helpers;
use super::merge::Buckets;
use super::places::Places;
use super::sizing::Sizing;
use super::zero_test::test_triples;
use super::{Demand, Link, Shape, TinyOt, Triples};
use crate::{Bits, Plain};

#[derive(Default)]
pub(super) struct Stock {
    /// What has yet to be made.
    pub wanted: Demand,
    pub helpers: Helpers,
    pub random: Bits,
    /// From disk or from a helper.
    pub triples: BTreeMap<Shape, Triples>,
    /// This key's own.
    batches: BTreeMap<Shape, Buckets>,
    /// Kept back for testing the next batch of AND triples.
    for_test: Option<Triples>,
    /// The last batch's memory, while more are wanted.
    memory: Memory,
}

impl Stock {
    /// For two stocks from disk, of the same shapes.
    pub fn absorb(&mut self, mut other: Self) {
        self.random.extend(&other.random, 0..other.random.len());
        for (held, more) in self.triples.values_mut().zip(other.triples.values_mut()) {
            more.move_to(held, more.len());
        }
    }

    /// Fills `taken` up to `count` triples, or as far as its shape's batch goes.
    fn take_from_batch(&mut self, taken: &mut Triples, count: usize) {
        let Entry::Occupied(mut batch) = self.batches.entry(taken.shape()) else { return };
        let more = batch.get().len().min(count - taken.len());
        batch.get_mut().move_to(taken, more);
        if batch.get().len() == 0 {
            self.memory.bits = batch.remove().into_bits();
            self.free_memory_if_done();
        }
    }

    fn free_memory_if_done(&mut self) {
        if self.wanted.triples.is_empty() {
            self.free_memory();
        }
    }

    pub fn free_memory(&mut self) {
        self.memory = Memory::default();
    }
}

impl TinyOt {
    /// Uniform bits that no party knows.
    pub fn random(&mut self, mesh: &mut Mesh, count: usize) -> Result<Bits, Abort> {
        let mut taken = self.no_bits(count);
        loop {
            let more = self.stock.random.len().min(count - taken.len());
            self.stock.random.move_to(&mut taken, more);
            if taken.len() == count {
                if self.stock.random.is_empty() && self.stock.wanted.random == 0 {
                    self.stock.random = Bits::default();
                }
                return Ok(taken);
            }
            let wanted = self.stock.wanted.random.max(count - taken.len());
            let shares =
                Plain::random(&mut Prg::from_entropy(), wanted.min(self.sizing.random_batch()));
            self.stock.wanted.random = wanted - shares.len();
            let old = take(&mut self.stock.random);
            self.stock.random =
                self.making(mesh, |this, mesh| this.commit_over(mesh, shares, old))?;
        }
    }

    pub fn triples(
        &mut self,
        mesh: &mut Mesh,
        shape: Shape,
        count: usize,
    ) -> Result<Triples, Abort> {
        if shape.left == 0 || !(1..=32).contains(&shape.right) {
            return Err(Abort::Local(format!("no triples can be made of {shape:?}")));
        }
        let mut taken = self.no_triples(shape, count);
        loop {
            if let Some(held) = self.stock.triples.get_mut(&shape) {
                let more = held.len().min(count - taken.len());
                held.move_to(&mut taken, more);
                if held.len() == 0 {
                    let used = self.stock.triples.remove(&shape).expect("it is held");
                    self.stock.helpers.take_back(used);
                }
            }
            self.stock.take_from_batch(&mut taken, count);
            if taken.len() == count {
                return Ok(taken);
            }
            self.making(mesh, |this, mesh| this.refill(mesh, shape, count - taken.len()))?;
        }
    }

    /// A fresh batch, for a helper. `memory` is that of one which has been used up.
    pub(super) fn whole_batch(
        &mut self,
        mesh: &mut Mesh,
        places: Places,
        memory: Option<Triples>,
    ) -> Result<Triples, Abort> {
        let mut made = self.making(mesh, |this, mesh| {
            let for_test = this.for_test(mesh, places.shape)?;
            this.make_triples(mesh, places, 0, for_test)
        })?;
        let mut taken = memory.unwrap_or_else(|| self.no_triples(places.shape, 0));
        assert_eq!(taken.len(), 0, "no triple is handed out twice");
        taken.planes_mut().for_each(|plane| plane.reserve(made.len()));
        made.move_to(&mut taken, made.len());
        self.stock.memory.bits = made.into_bits();
        Ok(taken)
    }

    /// One batch, when none of that shape are left.
    fn refill(&mut self, mesh: &mut Mesh, shape: Shape, missing: usize) -> Result<(), Abort> {
        if let Some(batch) = self.stock.helpers.next_batch(mesh, shape)? {
            let wanted = self.stock.wanted.triples.remove(&shape).unwrap_or(0);
            self.stock.wanted.add_triples(shape, wanted.saturating_sub(batch.len()));
            self.stock.triples.insert(shape, batch);
            return Ok(());
        }
        let for_test = self.for_test(mesh, shape)?;
        self.stock_up(mesh, shape, [missing, 0], for_test)
    }

    /// The triples with which to test a later batch of that shape in secret.
    fn for_test(&mut self, mesh: &mut Mesh, shape: Shape) -> Result<Option<Triples>, Abort> {
        let for_test = match shape {
            Shape::AND => self.stock.for_test.take(),
            _ => Some(self.triples(mesh, Shape::AND, test_triples(self.security))?),
        };
        assert!(for_test.is_some() || self.correlator.is_none());
        Ok(for_test)
    }

    /// Sizes the batches from now on for that demand.
    pub fn want(&mut self, mesh: &Mesh, demand: Demand) {
        self.sizing = Sizing::new(self.security, self.peers(), Link::of(mesh), &demand);
        self.stock.wanted = demand.with_tests(self.sizing);
    }

    pub(super) fn make_first_triples(
        &mut self,
        mesh: &mut Mesh,
        demand: Demand,
    ) -> Result<(), Abort> {
        let random = demand.random_with_first_batch(self.peers(), Link::of(mesh));
        self.want(mesh, demand);
        self.stock_up(mesh, Shape::AND, [0, random], None)
    }

    /// Makes a batch for this key's own use, and with it so many random bits.
    fn stock_up(
        &mut self,
        mesh: &mut Mesh,
        shape: Shape,
        [missing, random]: [usize; 2],
        for_test: Option<Triples>,
    ) -> Result<(), Abort> {
        let kept_back = if shape == Shape::AND { test_triples(self.security) } else { 0 };
        let wanted = self.stock.wanted.triples.remove(&shape).unwrap_or(0).max(missing + kept_back);
        let batch = self.sizing.batch(shape, wanted);
        let made = self.make_triples(mesh, Places { shape, batch }, random, for_test)?;
        self.stock.wanted.add_triples(shape, wanted.saturating_sub(batch.len));
        self.stock.free_memory_if_done();
        self.stock.batches.insert(shape, made);
        Ok(())
    }

    /// The random bits go into the stock, which must have none.
    fn make_triples(
        &mut self,
        mesh: &mut Mesh,
        places: Places,
        random: usize,
        for_test: Option<Triples>,
    ) -> Result<Buckets, Abort> {
        let mut memory = take(&mut self.stock.memory);
        let (mut made, bits) = self.batch(mesh, places, random, for_test, &mut memory)?;
        if random > 0 {
            self.stock.random = bits;
            self.stock.wanted.random -= random;
        }
        self.stock.memory = memory;
        if places.shape == Shape::AND {
            let mut for_test = self.no_triples(Shape::AND, test_triples(self.security));
            made.move_to(&mut for_test, test_triples(self.security));
            self.stock.for_test = Some(for_test);
        }
        Ok(made)
    }

    /// Whether any has been made and not yet used.
    pub fn holds_material(&self) -> bool {
        let Stock { random, triples, batches, .. } = &self.stock;
        !random.is_empty() || !batches.is_empty() || triples.values().any(|held| held.len() > 0)
    }

    /// What has yet to be made.
    pub fn wanted(&self) -> &Demand {
        &self.stock.wanted
    }

    /// On making material.
    pub fn spent(&self) -> Effort {
        self.spent
    }

    /// Does work that depends on no input, and books it as such.
    pub fn making<T>(
        &mut self,
        mesh: &mut Mesh,
        work: impl FnOnce(&mut Self, &mut Mesh) -> Result<T, Abort>,
    ) -> Result<T, Abort> {
        let (spent, start) = (self.spent, mesh.effort());
        // A check in there would cover the online phase too, but its rounds must not depend on that.
        let unchecked = self.unchecked;
        let made = self.guarded(|this| work(this, mesh))?;
        self.unchecked |= unchecked;
        self.spent = spent + (mesh.effort() - start);
        Ok(made)
    }
}
