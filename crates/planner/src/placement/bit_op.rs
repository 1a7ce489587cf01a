//! The instructions of the Boolean domain, besides `input`, `view`, `take` and `concat`.

use std::sync::Arc;

use boolean::Circuit;
use ciphers::Cipher;
use ir::BinaryOp;
use spdz::shuffle::Tables;

/// An instruction, and one of its planes.
pub type Plane = [usize; 2];

/// Stands for the instruction's own [`Masked`] operand. Its planes are some bits of the opened value,
/// and then the same of each party's mask.
pub const MASK: usize = usize::MAX;

/// An array of the field, from −2^`bits` and below 2^`bits`, opened under a number of each party.
#[derive(Clone, Copy)]
pub struct Masked {
    pub a: usize,
    pub bits: usize,
    /// How many of its lowest bits are wanted.
    pub low: usize,
    /// Whether those numbers are whole elements. Otherwise they have `low` bits, under a padding.
    pub wraps: bool,
}

/// How shares get their masked values as garbled wires.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entrance {
    /// They are opened under fresh masks.
    Opened,
    /// They are an input, whose own masks serve.
    Input,
    /// They are the planes of a [`MASK`]. The opened value's wires need no masks, and the parties'
    /// numbers are their own wires' masks.
    Mask,
}

#[derive(Clone)]
pub enum BitOp {
    /// The planes of a public array.
    Public {
        a: usize,
    },
    /// Element by element, where a plane of length 1 serves all. With a padded operand the result
    /// has cells too: its upper part, without the carry from below.
    Gates {
        circuit: Arc<Circuit>,
        inputs: Vec<Plane>,
        masked: Option<Masked>,
    },
    /// The same by TinyTable.
    Tables {
        circuit: Arc<Circuit>,
        inputs: Vec<Plane>,
    },
    Cipher {
        cipher: Cipher,
        keys: Vec<Plane>,
        blocks: Vec<Plane>,
    },
    Sort(Arc<BitSort>),
    /// Its bytes, in or out, are eight planes.
    Binary(BinaryOp),
    ToField {
        a: usize,
        width: usize,
        signed: bool,
    },
    /// `a`. The next check reveals `flags`, and `owner` has cheated unless they are all 0.
    Enforce {
        flags: usize,
        a: usize,
        owner: usize,
    },
    Garble {
        a: usize,
        entrance: Entrance,
    },
    Ungarble {
        a: usize,
    },
}

/// A `sort` that compares in the Boolean domain. Its cells stay in the field.
pub struct BitSort {
    pub keys: Masked,
    pub a: usize,
    pub tables: Tables,
    /// From the planes of the mask to those of a key.
    pub unmask: (Circuit, Vec<Plane>),
    /// From the planes of keys 0 and 1 to whether the first is less.
    pub less: (Circuit, Vec<Plane>),
}

impl BitSort {
    /// How many keys are converted, or pairs compared, at once. It bounds memory.
    pub fn portion(&self) -> usize {
        (1 << 20) / self.keys.low
    }
}

impl BitOp {
    pub fn operands(&self) -> Vec<usize> {
        let mut operands = match self {
            Self::Public { a }
            | Self::ToField { a, .. }
            | Self::Garble { a, .. }
            | Self::Ungarble { a } => vec![*a],
            Self::Enforce { flags, a, .. } => vec![*flags, *a],
            Self::Sort(sort) => vec![sort.a],
            Self::Binary(op) => op.operands(),
            Self::Gates { inputs, .. } | Self::Tables { inputs, .. } => {
                inputs.iter().map(|plane| plane[0]).collect()
            }
            Self::Cipher { keys, blocks, .. } => {
                keys.iter().chain(blocks).map(|plane| plane[0]).collect()
            }
        };
        operands.retain(|&operand| operand != MASK);
        operands.extend(self.masked().map(|masked| masked.a));
        operands.sort_unstable();
        operands.dedup();
        operands
    }

    pub fn masked(&self) -> Option<Masked> {
        match self {
            Self::Gates { masked, .. } => *masked,
            Self::Sort(sort) => Some(sort.keys),
            _ => None,
        }
    }
}
