//! [Parallel instances](super::instances) on other threads, which work off orders in turn. They make
//! the triples, one batch ahead of their use, and whatever else needs nothing but TinyOT.

use std::collections::{BTreeMap, VecDeque};
use std::mem::take;
use std::sync::mpsc::{self, Receiver};

use net::{Abort, Hatch, Mesh};
use spdz::Security;
use symmetric::Prg;

use super::places::Places;
use super::sizing::{Batch, Sizing};
use super::{Demand, Link, Shape, TinyOt, Triples};
use crate::Bits;

/// Fewer random bits are not worth a wait for the helpers' present batches.
pub(crate) const FEWEST_SHARED_OUT: usize = 1 << 20;

/// For an instance and its channel. All parties must give the same orders.
pub(crate) trait Work<T>:
    FnOnce(&mut TinyOt, &mut Mesh) -> Result<T, Abort> + Send + 'static
{
}
impl<T, W: FnOnce(&mut TinyOt, &mut Mesh) -> Result<T, Abort> + Send + 'static> Work<T> for W {}

/// The result of an order, which may still be on its way.
pub(crate) struct Pending<T> {
    /// The helper, and how many orders it will have done by then.
    turn: Option<(usize, usize)>,
    result: Receiver<T>,
}

#[derive(Default)]
pub(super) struct Helpers {
    all: Vec<Helper>,
    supplies: BTreeMap<Shape, Supply>,
    /// Counts the turns that have been dealt out.
    next: usize,
}

/// The batches of one shape. They are those that a single thread would make, as the plan assumes.
#[derive(Default)]
struct Supply {
    not_ordered: VecDeque<Batch>,
    /// Each with its helper.
    ordered: VecDeque<(usize, Pending<Triples>)>,
    /// The memory of one that has been used up.
    spare: Option<Triples>,
}

struct Helper {
    hatch: Hatch<Box<dyn Work<()>>, ()>,
    ordered: usize,
    done: usize,
}

/// How many of so many helpers take [delegated](TinyOt::delegate) work. A single one has more to
/// do than the party's own thread already.
pub(crate) fn delegates(helpers: usize) -> usize {
    if helpers < 2 { 0 } else { helpers }
}

impl Helpers {
    fn order<T: Send + 'static>(&mut self, number: usize, work: impl Work<T>) -> Pending<T> {
        let (helper, (sender, result)) = (&mut self.all[number], mpsc::channel());
        helper.hatch.put(Box::new(move |instance: &mut TinyOt, channel: &mut Mesh| {
            work(instance, channel).map(|made| drop(sender.send(made)))
        }));
        helper.ordered += 1;
        Pending { turn: Some((number, helper.ordered)), result }
    }

    fn collect<T>(&mut self, mesh: &mut Mesh, pending: Pending<T>) -> Result<T, Abort> {
        if let Some((number, turn)) = pending.turn {
            let helper = &mut self.all[number];
            mesh.flush()?;
            while helper.done < turn {
                helper.hatch.take()?;
                helper.done += 1;
            }
        }
        Ok(pending.result.try_recv().expect("the order has been done"))
    }

    fn next_in_turn(&mut self) -> usize {
        self.next += 1;
        (self.next - 1) % self.all.len()
    }

    fn supply(&mut self, shape: Shape) -> &mut Supply {
        self.supplies.entry(shape).or_default()
    }

    /// The next of that shape, if any is left.
    fn order_batch(&mut self, number: usize, shape: Shape) {
        let memory = self.supply(shape).spare.take();
        if let Some(batch) = self.supply(shape).not_ordered.pop_front() {
            let pending = self.order(number, move |instance: &mut TinyOt, channel: &mut Mesh| {
                instance.whole_batch(channel, Places { shape, batch }, memory)
            });
            self.supply(shape).ordered.push_back((number, pending));
        }
    }

    /// `None` once all that were wanted have been given.
    pub fn next_batch(&mut self, mesh: &mut Mesh, shape: Shape) -> Result<Option<Triples>, Abort> {
        let Some((number, batch)) = self.supply(shape).ordered.pop_front() else { return Ok(None) };
        let triples = self.collect(mesh, batch)?;
        self.order_batch(number, shape);
        if self.supply(shape).not_ordered.is_empty() {
            self.order(number, |instance: &mut TinyOt, _: &mut Mesh| {
                instance.stock.free_memory();
                Ok(())
            });
        }
        Ok(Some(triples))
    }

    /// Keeps the memory of a batch that has been used up, if another can have it.
    pub fn take_back(&mut self, used: Triples) {
        let supply = self.supply(used.shape());
        supply.spare = (!supply.not_ordered.is_empty()).then_some(used);
    }
}

impl TinyOt {
    /// As [`TinyOt::set_up`], with so many helpers. Each takes one of the mesh's last channels.
    pub fn set_up_with_helpers(
        mesh: &mut Mesh,
        security: Security,
        mut demand: Demand,
        count: usize,
    ) -> Result<Self, Abort> {
        let offset = Prg::from_entropy().random();
        if count == 0 {
            return Self::set_up_with(mesh, security, demand, |_| offset);
        }
        let sizing = Sizing::new(security, mesh.parties() - 1, Link::of(mesh), &demand);
        let (mut helpers, mut ordered) = (Helpers::default(), Vec::new());
        for number in 0..count {
            let hatch =
                mesh.start_helper(1, move |channel, hatch| help(channel, hatch, sizing, offset));
            helpers.all.push(Helper { hatch, ordered: 0, done: 0 });
            ordered.push(helpers.order(number, Self::probe));
        }
        let triples = Demand { random: 0, triples: take(&mut demand.triples) };
        for Places { shape, batch } in triples.clone().with_tests(sizing).batches(sizing) {
            helpers.supply(shape).not_ordered.push_back(batch);
            if helpers.supply(shape).ordered.len() < count {
                let number = helpers.next_in_turn();
                helpers.order_batch(number, shape);
            }
        }
        let mut party = Self::set_up_with(mesh, security, demand, |_| offset)?;
        // Each has passed its one open test by then, so no such test runs while there are secrets.
        party.making(mesh, |party, mesh| {
            let probes = ordered.into_iter().map(|probe| helpers.collect(mesh, probe));
            let mut probes = probes.collect::<Result<Vec<_>, Abort>>()?;
            probes.push(party.probe(mesh)?);
            party.check_instances(mesh, probes)
        })?;
        party.stock.wanted.add(&triples);
        (party.sizing, party.stock.helpers) = (sizing, helpers);
        Ok(party)
    }

    /// This party's own, and its helpers.
    pub fn threads(&self) -> usize {
        1 + self.stock.helpers.all.len()
    }

    /// How much [delegated](TinyOt::delegate) work can go on at once.
    pub(crate) fn delegates(&self) -> usize {
        delegates(self.stock.helpers.all.len())
    }

    /// Has the next helper do that work, or else does it now. Its secret bits are under this key.
    pub(crate) fn delegate<T: Send + 'static>(
        &mut self,
        mesh: &mut Mesh,
        work: impl Work<T>,
    ) -> Result<Pending<T>, Abort> {
        if self.delegates() > 0 {
            // A peer's helper begins only when the peer has heard all that came before.
            mesh.flush()?;
            let number = self.stock.helpers.next_in_turn();
            return Ok(self.stock.helpers.order(number, work));
        }
        let (sender, result) = mpsc::channel();
        drop(sender.send(work(self, mesh)?));
        Ok(Pending { turn: None, result })
    }

    pub(crate) fn collect<T>(&mut self, mesh: &mut Mesh, pending: Pending<T>) -> Result<T, Abort> {
        self.stock.helpers.collect(mesh, pending)
    }

    /// Uniform bits that no party knows, in lists of those lengths. This thread makes the first
    /// ones, and each helper about as many bits.
    pub(crate) fn random_lists(
        &mut self,
        mesh: &mut Mesh,
        lengths: &[usize],
    ) -> Result<Vec<Bits>, Abort> {
        let (held, mut end) = (self.stock.random.len(), 0);
        let missing = lengths.iter().sum::<usize>().saturating_sub(held);
        let helpers = if missing < FEWEST_SHARED_OUT { 0 } else { self.stock.helpers.all.len() };
        let mut parts = vec![Vec::new(); 1 + helpers];
        for &len in lengths {
            parts[usize::saturating_sub(end, held) * (1 + helpers) / (missing + 1)].push(len);
            end += len;
        }
        let (own, mut ordered) = (parts.remove(0), Vec::new());
        for (number, lengths) in parts.into_iter().enumerate() {
            let wanted = &mut self.stock.wanted.random;
            *wanted = wanted.saturating_sub(lengths.iter().sum());
            let work = |instance: &mut Self, channel: &mut Mesh| instance.lists(channel, lengths);
            ordered.push(self.stock.helpers.order(number, work));
        }
        let mut lists = self.lists(mesh, own)?;
        for more in ordered {
            lists.append(&mut self.collect(mesh, more)?);
        }
        Ok(lists)
    }

    fn lists(&mut self, mesh: &mut Mesh, lengths: Vec<usize>) -> Result<Vec<Bits>, Abort> {
        let missing = lengths.iter().sum::<usize>().saturating_sub(self.stock.random.len());
        self.stock.wanted.random = self.stock.wanted.random.max(missing);
        lengths.into_iter().map(|len| self.random(mesh, len)).collect()
    }
}

fn help(
    channel: &mut Mesh,
    hatch: &Hatch<(), Box<dyn Work<()>>>,
    sizing: Sizing,
    offset: u128,
) -> Result<(), Abort> {
    let mut instance =
        TinyOt::set_up_with(channel, sizing.security, Demand::default(), |_| offset)?;
    (instance.sizing, instance.stock.wanted) = (sizing, Demand::default());
    loop {
        hatch.take()?(&mut instance, channel)?;
        channel.flush()?;
        hatch.put(());
    }
}
