//! A program as the compiler writes it.

use serde::Deserialize;

use crate::{Op, Refusal, invalid};

#[derive(Deserialize)]
pub struct Listing {
    pub field_bits: usize,
    /// Whether the 256-bit prime is the order of P-256.
    #[serde(default)]
    pub curve: bool,
    pub security: usize,
    /// Values of so many bits or more are compared under masks that wrap, so never in the field.
    #[serde(default)]
    pub wrap_from: Option<usize>,
    pub parties: Vec<String>,
    pub instructions: Vec<Op>,
    /// By instruction. One that has none stays in the field.
    #[serde(default)]
    pub bit_widths: Vec<Option<BitWidth>>,
    pub outputs: Vec<Output>,
}

impl Listing {
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        serde_json::from_str(text).map_err(invalid)
    }
}

/// Values below 2^`bits`, and at least −2^`bits` if `signed`, else at least 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct BitWidth {
    pub bits: usize,
    pub signed: bool,
}

impl BitWidth {
    pub const BIT: Self = Self::unsigned(1);

    pub const fn unsigned(bits: usize) -> Self {
        Self { bits, signed: false }
    }

    /// With the sign, in two's complement.
    pub fn total(self) -> usize {
        (self.bits + usize::from(self.signed)).max(1)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    pub value: usize,
    pub to: Option<usize>,
}
