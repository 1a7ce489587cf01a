//! What tasks queue in the Boolean domain, and the exchanges that serve them all.

use std::mem::take;

use algebra::PrimeField;
use boolean::{Bits, Plain};
use net::Abort;
use spdz::opening::Exposure;
use spdz::{ShareField, a_round};

use super::Secure;
use super::garbling::Entering;

#[derive(Default)]
pub struct Queues {
    openings: Queue<Bits, Plain>,
    labels: Queue<Entering, Bits>,
}

struct Queue<Request, Answer> {
    requests: Vec<Request>,
    /// To the requests of the last round.
    answers: Vec<Answer>,
}

impl<Request, Answer> Default for Queue<Request, Answer> {
    fn default() -> Self {
        Self { requests: Vec::new(), answers: Vec::new() }
    }
}

impl<Request, Answer> Queue<Request, Answer> {
    fn serve(
        &mut self,
        exchange: impl FnOnce(Vec<Request>) -> Result<Vec<Answer>, Abort>,
    ) -> Result<(), Abort> {
        if !self.requests.is_empty() {
            self.answers = exchange(take(&mut self.requests))?;
        }
        Ok(())
    }
}

impl<F: ShareField + PrimeField> Secure<'_, F> {
    /// Only for bits under a fresh uniform mask.
    pub(super) async fn open(&self, lists: Vec<Bits>) -> Vec<Plain> {
        self.ask(|queues| &mut queues.openings, lists).await
    }

    pub(super) async fn enter(&self, wires: Entering) -> Bits {
        self.ask(|queues| &mut queues.labels, vec![wires]).await.remove(0)
    }

    async fn ask<Request, Answer: Default>(
        &self,
        queue: fn(&mut Queues) -> &mut Queue<Request, Answer>,
        mut requests: Vec<Request>,
    ) -> Vec<Answer> {
        let first = queue(&mut self.queues.borrow_mut()).requests.len();
        let mine = first..first + requests.len();
        queue(&mut self.queues.borrow_mut()).requests.append(&mut requests);
        a_round().await;
        queue(&mut self.queues.borrow_mut()).answers[mine].iter_mut().map(take).collect()
    }

    /// One exchange for each kind of request that is waiting. `Workload` counts the same.
    pub(super) fn exchange(&self) -> Result<(), Abort> {
        if let Some(exposure) = self.online.exposure() {
            if exposure > Exposure::Uniform {
                self.check_both()?;
            }
            self.online.run_round()?;
        }
        let Queues { openings, labels } = &mut *self.queues.borrow_mut();
        openings
            .serve(|lists| self.with_tinyot(|tinyot, mesh| tinyot.open_unchecked(mesh, &lists)))?;
        labels.serve(|inputs| {
            // Labels are often the last messages before a check.
            self.online.begin_check()?;
            self.with_tinyot(|_, mesh| self.garbling.borrow().enter(mesh, inputs))
        })
    }
}
