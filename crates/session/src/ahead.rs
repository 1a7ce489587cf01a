//! Preprocessing on other threads, one batch ahead of the online phase.
//!
//! A batch is made as far as its first MAC check. There it waits until the party's own thread asks
//! for it, which then does nothing else. So checks stay serial, and in one order at every party.

use std::mem::discriminant;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use net::{Abort, Hatch};
use planner::{ProgramField, Protocol};
use spdz::{Cube, Demand, MacKey, Masks, Party, Preprocessing, Share, Square, Tile, Triple, Turns};

use crate::maker::{Maker, set_up};

/// With how much the whole job still wants of that kind.
#[derive(Clone)]
enum Order {
    SetUp,
    Triples(usize),
    Squares(usize),
    Cubes(usize),
    Masks(Vec<usize>),
    Tiles(Tile, usize),
    Keys,
}

enum Batch<F> {
    Nothing,
    Triples(Vec<Triple<F>>),
    Squares(Vec<Square<F>>),
    Cubes(Vec<Cube<F>>),
    Masks(Masks<F>),
    Tiles(Vec<Share<F>>),
    /// What they save, and their life.
    Keys(Vec<u8>, f64),
}

/// Each order is followed by a `None`, which lets its checks begin.
type Message = Option<Order>;

impl Order {
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tiles(tile, _), Self::Tiles(other, _)) => tile == other,
            _ => discriminant(self) == discriminant(other),
        }
    }

    /// What is still wanted after that batch, if anything.
    fn after<F>(self, batch: &Batch<F>) -> Option<Self> {
        let left = |wanted: usize, made: usize| wanted.checked_sub(made).filter(|&left| left > 0);
        match (self, batch) {
            (Self::Triples(wanted), Batch::Triples(made)) => {
                left(wanted, made.len()).map(Self::Triples)
            }
            (Self::Squares(wanted), Batch::Squares(made)) => {
                left(wanted, made.len()).map(Self::Squares)
            }
            (Self::Cubes(wanted), Batch::Cubes(made)) => left(wanted, made.len()).map(Self::Cubes),
            (Self::Tiles(tile, wanted), Batch::Tiles(made)) => {
                left(wanted, made.len() / tile.shares()).map(|left| Self::Tiles(tile, left))
            }
            (Self::Masks(wanted), Batch::Masks(made)) => {
                let owners = wanted.into_iter().zip(&made.shares);
                let left = Vec::from_iter(owners.map(|(all, made)| all.saturating_sub(made.len())));
                left.iter().any(|&left| left > 0).then_some(Self::Masks(left))
            }
            _ => None,
        }
    }
}

pub struct Ahead<F> {
    hatch: Hatch<Message, Batch<F>>,
    under_way: Option<Order>,
    /// At most one of each kind, made while another kind was needed.
    early: Vec<(Order, Batch<F>)>,
    keys: (Vec<u8>, f64),
}

impl<F: ProgramField> Ahead<F> {
    pub fn start(
        party: &mut Party<F>,
        channels: usize,
        protocol: Protocol,
        saved_keys: Vec<u8>,
        demand: Demand,
    ) -> Self {
        let key = MacKey::from_share(party.key.share(), party.security());
        let hatch = party.mesh.start_helper(channels, move |mesh, hatch| {
            let mut gate = Gate { hatch: Arc::clone(hatch), is_open: Arc::default() };
            let party = &mut Party { mesh, key: &mut key.taking_turns(Box::new(gate.clone())) };
            let (mut maker, mut batch) = (set_up(protocol, party, &saved_keys)?, Batch::Nothing);
            maker.expect(&demand);
            loop {
                party.mesh.flush()?;
                gate.await_turn()?;
                gate.is_open.store(false, Relaxed);
                let is_last = matches!(batch, Batch::Keys(..));
                hatch.put(batch);
                if is_last {
                    return Ok(());
                }
                batch = make(&mut *maker, party, hatch.take()?.expect("an order comes first"))?;
            }
        });
        Self { hatch, under_way: Some(Order::SetUp), early: Vec::new(), keys: Default::default() }
    }

    fn fetch(&mut self, party: &mut Party<F>, order: Order) -> Result<Batch<F>, Abort> {
        let batch = loop {
            if let Some(at) = self.early.iter().position(|(early, _)| early.is_like(&order)) {
                break self.early.remove(at).1;
            }
            let under_way = self.under_way.take().unwrap_or_else(|| self.place(order.clone()));
            party.mesh.flush()?;
            party.checking(|_| {
                self.hatch.put(None);
                self.hatch.take().map(|batch| self.early.push((under_way, batch)))
            })?;
        };
        if self.under_way.is_none() {
            self.under_way = order.after(&batch).map(|next| self.place(next));
        }
        Ok(batch)
    }

    fn place(&self, order: Order) -> Order {
        self.hatch.put(Some(order.clone()));
        order
    }
}

fn make<F: ProgramField>(
    maker: &mut dyn Maker<F>,
    party: &mut Party<F>,
    order: Order,
) -> Result<Batch<F>, Abort> {
    Ok(match order {
        Order::SetUp => Batch::Nothing,
        Order::Triples(wanted) => Batch::Triples(maker.triples(party, wanted)?),
        Order::Squares(wanted) => Batch::Squares(maker.squares(party, wanted)?),
        Order::Cubes(wanted) => Batch::Cubes(maker.cubes(party, wanted)?),
        Order::Masks(wanted) => Batch::Masks(maker.masks(party, &wanted)?),
        Order::Tiles(tile, wanted) => Batch::Tiles(maker.tiles(party, tile, wanted)?),
        Order::Keys => Batch::Keys(maker.save(), maker.life()),
    })
}

#[derive(Clone)]
struct Gate<F> {
    hatch: Arc<Hatch<Batch<F>, Message>>,
    /// Until the batch is handed over.
    is_open: Arc<AtomicBool>,
}

impl<F: Send> Turns for Gate<F> {
    fn await_turn(&mut self) -> Result<(), Abort> {
        if !self.is_open.load(Relaxed) {
            self.hatch.take()?;
            self.is_open.store(true, Relaxed);
        }
        Ok(())
    }

    fn passed(&mut self) {}
}

/// Fetches an order of that kind, and unwraps its batch.
macro_rules! fetch {
    ($this:ident, $party:ident, $kind:ident($($wanted:expr),*)) => {
        match $this.fetch($party, Order::$kind($($wanted),*))? {
            Batch::$kind(made) => Ok(made),
            _ => unreachable!("a batch is of its order's kind"),
        }
    };
}

impl<F: ProgramField> Preprocessing<F> for Ahead<F> {
    fn triples(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Triple<F>>, Abort> {
        fetch!(self, party, Triples(wanted))
    }

    fn squares(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Square<F>>, Abort> {
        fetch!(self, party, Squares(wanted))
    }

    fn cubes(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Cube<F>>, Abort> {
        fetch!(self, party, Cubes(wanted))
    }

    fn masks(&mut self, party: &mut Party<F>, wanted: &[usize]) -> Result<Masks<F>, Abort> {
        fetch!(self, party, Masks(wanted.to_vec()))
    }

    fn tiles(
        &mut self,
        party: &mut Party<F>,
        tile: Tile,
        wanted: usize,
    ) -> Result<Vec<Share<F>>, Abort> {
        fetch!(self, party, Tiles(tile, wanted))
    }
}

impl<F: ProgramField> Maker<F> for Ahead<F> {
    /// A batch that is not needed must pass its checks all the same, for the keys to live on.
    fn finish(&mut self, party: &mut Party<F>) -> Result<(), Abort> {
        if let Batch::Keys(saved, life) = self.fetch(party, Order::Keys)? {
            self.keys = (saved, life);
        }
        Ok(())
    }

    fn save(&self) -> Vec<u8> {
        self.keys.0.clone()
    }

    fn life(&self) -> f64 {
        self.keys.1
    }
}
