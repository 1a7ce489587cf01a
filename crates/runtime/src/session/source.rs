//! The protocol that makes what is not on disk. It is set up only if it is needed.

use std::cell::RefCell;
use std::rc::Rc;

use net::Abort;
use spdz::{Demand, Party};

use super::ahead::Ahead;
use crate::Protocol;
use crate::crew::{Crew, Hands};
use crate::protocol::{Maker, ProgramField};

/// Its keys are saved after the stock has done with it.
pub type SharedSource<F> = Rc<RefCell<Source<F>>>;

pub struct Source<F: ProgramField> {
    protocol: Protocol,
    saved_keys: Vec<u8>,
    pub maker: Option<Box<dyn Maker<F>>>,
    /// What the job wants beyond the stored items.
    pub shortfall: Demand,
    /// Until the protocol is set up, if workers are to run it.
    hands: Option<Hands>,
}

impl<F: ProgramField> Source<F> {
    pub fn new(protocol: Protocol, saved_keys: Vec<u8>, hands: Option<Hands>) -> SharedSource<F> {
        let (maker, shortfall) = Default::default();
        RefCell::new(Self { protocol, saved_keys, maker, shortfall, hands }).into()
    }

    /// Hands the protocol to other threads, with that many of the mesh's last lanes.
    pub fn work_ahead(&mut self, party: &mut Party<F>, lanes: usize) {
        let (keys, demand) = (self.saved_keys.clone(), self.shortfall.clone());
        self.maker = Some(Box::new(Ahead::start(party, lanes, self.protocol, keys, demand)));
    }

    pub fn maker(&mut self, party: &mut Party<F>) -> Result<&mut dyn Maker<F>, Abort> {
        let mut maker =
            self.maker.take().map_or_else(|| self.protocol.set_up(party, &self.saved_keys), Ok)?;
        if let Some(hands) = self.hands.take() {
            party.mesh.flush()?;
            maker = Box::new(Crew::new(party, maker, hands)?);
        }
        maker.expect(&self.shortfall);
        Ok(&mut **self.maker.insert(maker))
    }
}
