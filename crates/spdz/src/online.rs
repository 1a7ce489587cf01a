//! The online phase, as tasks that share rounds.
//!
//! A protocol is an `async` function that queues openings and then awaits the next round. There
//! is no async runtime: the caller polls every task once, calls [`Online::run_round`], and repeats.
//! All parties do so in the same order.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use algebra::PrimeField;
use net::Abort;

use crate::input::{self, Request, Waiting};
use crate::opening::{Exposure, Opened, Openings};
use crate::preprocessing::Products;
use crate::{Party, Share, ShareField, Stock};

pub struct Online<'a, F> {
    state: RefCell<State<'a, F>>,
    one: Share<F>,
}

pub(crate) struct State<'a, F> {
    pub party: Party<'a, F>,
    pub stock: &'a mut Stock<F>,
    pub log: Openings<F>,
    pub waiting: Waiting<F>,
    last_round: Rc<Opened<F>>,
}

impl<F: ShareField> State<'_, F> {
    pub fn begin_products(
        &mut self,
        count: usize,
        pair: impl FnMut(usize) -> (Share<F>, Share<F>),
    ) -> Result<Products<F>, Abort> {
        let triples = self.stock.triples(&mut self.party, count)?;
        Ok(Products::begin(&mut self.log, triples, pair))
    }
}

impl<'a, F: ShareField> Online<'a, F> {
    pub fn new(party: &'a mut Party<F>, stock: &'a mut Stock<F>) -> Self {
        let party = Party { mesh: party.mesh, key: party.key };
        let (one, last_round) = (party.one(), Rc::new(Opened::NONE));
        let (log, waiting) = (Openings::default(), Waiting::none(party.mesh.parties()));
        Self { state: RefCell::new(State { party, stock, log, waiting, last_round }), one }
    }

    /// A sharing of 1.
    pub fn one(&self) -> Share<F> {
        self.one
    }

    /// Opens what all tasks have queued.
    pub fn run_round(&self) -> Result<(), Abort> {
        let state = &mut *self.state.borrow_mut();
        state.last_round = Rc::new(state.party.open(&mut state.log)?);
        Ok(())
    }

    /// Of all that tasks have queued for the next round, if anything.
    pub fn exposure(&self) -> Option<Exposure> {
        self.state.borrow().log.exposure()
    }

    /// Checks all that has been opened, for those who are about to reveal something by other means.
    pub fn check(&self) -> Result<(), Abort> {
        self.with(|state| state.party.check(&mut state.log))
    }

    /// See [`Party::begin_check`].
    pub fn begin_check(&self) -> Result<(), Abort> {
        self.with(|state| state.party.begin_check(&mut state.log))
    }

    /// Lends the mesh and the stock to another protocol, between rounds.
    pub fn lend<T>(&self, work: impl FnOnce(&mut Party<F>, &mut Stock<F>) -> T) -> T {
        self.with(|state| work(&mut state.party, state.stock))
    }

    /// Runs a task that has the rounds to itself.
    pub fn run_alone<T>(&self, task: impl Future<Output = Result<T, Abort>>) -> Result<T, Abort> {
        let mut task = std::pin::pin!(task);
        loop {
            match task.as_mut().poll(&mut std::task::Context::from_waker(std::task::Waker::noop()))
            {
                Poll::Ready(result) => return result,
                Poll::Pending => self.run_round()?,
            }
        }
    }

    /// Runs tasks that have the rounds to themselves, and share them.
    pub(crate) fn run_together<T>(
        &self,
        tasks: impl Iterator<Item = impl Future<Output = Result<T, Abort>>>,
    ) -> Result<Vec<T>, Abort> {
        let mut tasks: Vec<_> = tasks.map(|task| (Box::pin(task), None)).collect();
        self.run_alone(poll_fn(|context| {
            for (task, result) in tasks.iter_mut().filter(|(_, result)| result.is_none()) {
                if let Poll::Ready(done) = task.as_mut().poll(context)? {
                    *result = Some(done);
                }
            }
            if tasks.iter().any(|(_, result)| result.is_none()) {
                return Poll::Pending;
            }
            Poll::Ready(Ok(tasks.drain(..).filter_map(|(_, result)| result).collect()))
        }))
    }

    /// The products of `count` pairs.
    pub async fn multiply(
        &self,
        count: usize,
        pair: impl FnMut(usize) -> (Share<F>, Share<F>),
    ) -> Result<Vec<Share<F>>, Abort> {
        let products = self.with(|state| state.begin_products(count, pair))?;
        Ok(products.finish(&*self.next_round().await))
    }

    /// Values for all to see and branch on.
    pub async fn reveal(&self, shares: &[Share<F>]) -> Vec<F> {
        let first = self.with(|state| state.log.queue(Exposure::Revealed, shares.iter().copied()));
        self.next_round().await.released()[first..][..shares.len()].to_vec()
    }

    /// Releases each array to the party beside it, or to all. Gives those that this party learns.
    /// A private output is opened under a mask that its recipient owns.
    pub fn output(
        &self,
        outputs: &[(&[Share<F>], Option<usize>)],
    ) -> Result<Vec<Option<Vec<F>>>, Abort> {
        let State { party, stock, log, .. } = &mut *self.state.borrow_mut();
        let (mut shares, mut unmasking) = (Vec::new(), Vec::new());
        for &(array, recipient) in outputs {
            let count_for = |owner| if recipient == Some(owner) { array.len() } else { 0 };
            let masks = stock
                .masks(party, &(0..party.mesh.parties()).map(count_for).collect::<Vec<_>>())?;
            match recipient {
                Some(owner) => {
                    shares.extend(array.iter().zip(&masks.shares[owner]).map(|(&x, &r)| x - r))
                }
                None => shares.extend(array),
            }
            unmasking.push(masks.mine);
        }
        let mut opened = party.reveal(log, shares)?.into_iter();
        let results = outputs.iter().zip(unmasking).map(|(&(array, recipient), masks)| {
            let mut values: Vec<F> = opened.by_ref().take(array.len()).collect();
            values.iter_mut().zip(masks).for_each(|(value, r)| *value += r);
            recipient.is_none_or(|owner| owner == party.mesh.me()).then_some(values)
        });
        Ok(results.collect())
    }

    pub(crate) fn with<T>(&self, work: impl FnOnce(&mut State<'a, F>) -> T) -> T {
        work(&mut self.state.borrow_mut())
    }

    pub(crate) async fn next_round(&self) -> Rc<Opened<F>> {
        a_round().await;
        Rc::clone(&self.state.borrow().last_round)
    }
}

/// Waits until the task is polled again, which is after the next round.
pub async fn a_round() {
    let mut waited = false;
    poll_fn(|_| if std::mem::replace(&mut waited, true) { Poll::Ready(()) } else { Poll::Pending })
        .await;
}

impl<F: ShareField + PrimeField> Online<'_, F> {
    /// See [`input::share`].
    pub fn input(
        &self,
        requests: &[Request<F>],
        mine: &[Vec<F>],
    ) -> Result<Vec<Vec<Share<F>>>, Abort> {
        self.with(|state| {
            state.log.note_broadcast();
            input::share(&mut state.party, state.stock, requests, mine)
        })
    }

    /// The next check, which comes before anything is exposed, tells whether the ranges hold.
    pub fn input_unchecked(
        &self,
        requests: &[Request<F>],
        mine: &[Vec<F>],
    ) -> Result<Vec<Vec<Share<F>>>, Abort> {
        self.with(|State { party, stock, log, .. }| {
            input::share_unchecked(party, stock, log, requests, mine)
        })
    }
}
