//! The ways to make preprocessing material.

use algebra::PrimeField;
use highgear::HighGear;
use lowgear::LowGear;
use mascot::{Mascot, MascotField};
use net::Abort;
use spdz::cost::Cost;
use spdz::{Demand, Party, Preprocessing, Security};

use crate::crew::Crew;
use crate::{Error, RuledOut};

/// A field in which programs run.
pub(crate) trait ProgramField: PrimeField + MascotField {
    /// The curve's order lacks the roots of unity. No lattice code is compiled for it.
    const SUITS_LATTICES: bool = Self::MODULUS[0] % (1 << 17) == 1;
}
impl<F: PrimeField + MascotField> ProgramField for F {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Mascot,
    LowGear,
    HighGear,
}

impl Protocol {
    pub(crate) const ALL: [Self; 3] = [Self::Mascot, Self::LowGear, Self::HighGear];

    /// `None` for `auto`.
    pub fn parse(name: &str) -> Result<Option<Self>, Error> {
        let known = Self::ALL.into_iter().find(|protocol| protocol.name() == name);
        if known.is_none() && name != "auto" {
            return Err(Error::Program(format!(
                "protocol must be auto, mascot, lowgear or highgear, not {name}"
            )));
        }
        Ok(known)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Mascot => "mascot",
            Self::LowGear => "lowgear",
            Self::HighGear => "highgear",
        }
    }

    pub(crate) fn supports<F: ProgramField>(
        self,
        security: Security,
        parties: usize,
    ) -> Result<(), Error> {
        match self {
            Self::Mascot => Ok(()),
            _ if !F::SUITS_LATTICES => Err(Error::Program(format!(
                "a program with Naor-Reingold needs the protocol mascot, not {}",
                self.name()
            ))),
            Self::LowGear => Ok(()),
            Self::HighGear => highgear::supports::<F>(security, parties).map_err(Error::Program),
        }
    }

    /// `with_keys` counts making the keys that can be kept.
    pub(crate) fn cost<F: ProgramField>(
        self,
        demand: &Demand,
        security: Security,
        threads: usize,
        with_keys: bool,
        ruled_out: RuledOut,
    ) -> Cost {
        match self {
            Self::Mascot => mascot::cost::<F>(demand, threads, !ruled_out.lpn),
            _ if !F::SUITS_LATTICES => unreachable!("it is not supported"),
            Self::LowGear => lowgear::cost::<F>(demand, security, threads, with_keys),
            Self::HighGear => highgear::cost::<F>(demand, security, threads, with_keys),
        }
    }

    /// Sets the protocol up under the party's MAC key, from its `saved` keys if there are any.
    pub(crate) fn set_up<F: ProgramField>(
        self,
        party: &mut Party<F>,
        saved: &[u8],
    ) -> Result<Box<dyn Maker<F>>, Abort> {
        Ok(match (self, saved) {
            (Self::Mascot, []) => Box::new(Mascot::set_up(party)?),
            (Self::Mascot, _) => Box::new(Mascot::restore(party, saved)?),
            _ if !F::SUITS_LATTICES => unreachable!("it is not supported"),
            (Self::LowGear, []) => Box::new(LowGear::set_up(party)?),
            (Self::LowGear, _) => Box::new(LowGear::restore(party, saved)?),
            (Self::HighGear, []) => Box::new(HighGear::set_up(party)?),
            (Self::HighGear, _) => Box::new(HighGear::restore(party, saved)?),
        })
    }
}

/// A protocol that has been set up.
pub(crate) trait Maker<F: ProgramField>: Preprocessing<F> {
    fn save(&self) -> Vec<u8>;

    /// After its last batch, and before it is saved.
    fn finish(&mut self, _: &mut Party<F>) -> Result<(), Abort> {
        Ok(())
    }

    /// If workers run the protocol.
    fn crew(&mut self) -> Option<&mut Crew<F>> {
        None
    }

    /// The fraction of the keys' life that is left.
    fn life(&self) -> f64 {
        1.0
    }

    /// To the peers, on lanes other than the mesh's.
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
