//! The ways to make preprocessing material.

use algebra::PrimeField;
use ir::Refusal;
use mascot::MascotField;
use spdz::cost::Cost;
use spdz::{Demand, Security};

use crate::RuledOut;

/// A field in which programs run.
pub trait ProgramField: PrimeField + MascotField {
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
    pub const ALL: [Self; 3] = [Self::Mascot, Self::LowGear, Self::HighGear];

    /// `None` for `auto`.
    pub fn parse(name: &str) -> Result<Option<Self>, Refusal> {
        let known = Self::ALL.into_iter().find(|protocol| protocol.name() == name);
        if known.is_none() && name != "auto" {
            return Err(Refusal(format!(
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

    pub fn supports<F: ProgramField>(
        self,
        security: Security,
        parties: usize,
    ) -> Result<(), Refusal> {
        match self {
            Self::Mascot => Ok(()),
            _ if !F::SUITS_LATTICES => Err(Refusal(format!(
                "a program with Naor-Reingold needs the protocol mascot, not {}",
                self.name()
            ))),
            Self::LowGear => Ok(()),
            Self::HighGear => highgear::supports::<F>(security, parties).map_err(Refusal),
        }
    }

    /// `with_keys` counts making the keys that can be kept.
    pub fn cost<F: ProgramField>(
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
}
