//! The preprocessing protocols behind one interface.

use highgear::HighGear;
use lowgear::LowGear;
use mascot::Mascot;
use net::Abort;
use planner::{ProgramField, Protocol};
use spdz::{Party, Preprocessing};

use crate::pool::WorkerPool;

/// Sets a protocol up under the party's MAC key, from its `saved` keys if there are any.
pub(crate) fn set_up<F: ProgramField>(
    protocol: Protocol,
    party: &mut Party<F>,
    saved: &[u8],
) -> Result<Box<dyn Maker<F>>, Abort> {
    Ok(match (protocol, saved) {
        (Protocol::Mascot, []) => Box::new(Mascot::set_up(party)?),
        (Protocol::Mascot, _) => Box::new(Mascot::restore(party, saved)?),
        _ if !F::SUITS_LATTICES => unreachable!("it is not supported"),
        (Protocol::LowGear, []) => Box::new(LowGear::set_up(party)?),
        (Protocol::LowGear, _) => Box::new(LowGear::restore(party, saved)?),
        (Protocol::HighGear, []) => Box::new(HighGear::set_up(party)?),
        (Protocol::HighGear, _) => Box::new(HighGear::restore(party, saved)?),
    })
}

/// A protocol that has been set up.
pub(crate) trait Maker<F: ProgramField>: Preprocessing<F> {
    fn save(&self) -> Vec<u8>;

    /// After its last batch, and before it is saved.
    fn finish(&mut self, _: &mut Party<F>) -> Result<(), Abort> {
        Ok(())
    }

    /// If workers run the protocol.
    fn pool(&mut self) -> Option<&mut WorkerPool<F>> {
        None
    }

    /// The fraction of the keys' life that is left.
    fn life(&self) -> f64 {
        1.0
    }

    /// To the peers, on channels other than the mesh's.
    fn bytes_sent(&self) -> u64 {
        0
    }

    /// Counts that fraction as used elsewhere.
    fn wear(&mut self, _fraction: f64) {}
}

impl<F: ProgramField> Maker<F> for Mascot<F> {
    fn save(&self) -> Vec<u8> {
        self.save()
    }
}

macro_rules! wears_out {
    ($($protocol:ident),*) => {$(
        impl<F: ProgramField> Maker<F> for $protocol<F> {
            fn save(&self) -> Vec<u8> {
                self.save()
            }

            fn life(&self) -> f64 {
                self.remaining_life()
            }

            fn wear(&mut self, fraction: f64) {
                self.wear(fraction);
            }
        }
    )*};
}
wears_out!(LowGear, HighGear);
