//! The protocol that makes what is not on disk. It is set up only if it is needed.

use std::cell::RefCell;
use std::rc::Rc;

use net::Abort;
use planner::{ProgramField, Protocol};
use spdz::{Demand, Party};

use super::ahead::Ahead;
use crate::maker::{Maker, set_up};
use crate::pool::{BriefedWorkers, WorkerPool};

/// Its keys are saved after the stock has done with it.
pub type SharedSource<F> = Rc<RefCell<Source<F>>>;

pub struct Source<F: ProgramField> {
    protocol: Protocol,
    saved_keys: Vec<u8>,
    pub maker: Option<Box<dyn Maker<F>>>,
    /// What the job wants beyond the stored items.
    pub shortfall: Demand,
    /// Until the protocol is set up, if workers are to run it.
    briefed: Option<BriefedWorkers>,
}

impl<F: ProgramField> Source<F> {
    pub fn new(
        protocol: Protocol,
        saved_keys: Vec<u8>,
        briefed: Option<BriefedWorkers>,
    ) -> SharedSource<F> {
        let (maker, shortfall) = Default::default();
        RefCell::new(Self { protocol, saved_keys, maker, shortfall, briefed }).into()
    }

    /// Hands the protocol to other threads, with that many of the mesh's last channels.
    pub fn work_ahead(&mut self, party: &mut Party<F>, channels: usize) {
        let (keys, demand) = (self.saved_keys.clone(), self.shortfall.clone());
        self.maker = Some(Box::new(Ahead::start(party, channels, self.protocol, keys, demand)));
    }

    pub fn maker(&mut self, party: &mut Party<F>) -> Result<&mut dyn Maker<F>, Abort> {
        let mut maker =
            self.maker.take().map_or_else(|| set_up(self.protocol, party, &self.saved_keys), Ok)?;
        if let Some(briefed) = self.briefed.take() {
            party.mesh.flush()?;
            maker = Box::new(WorkerPool::new(party, maker, briefed)?);
        }
        maker.expect(&self.shortfall);
        Ok(&mut **self.maker.insert(maker))
    }
}
