//! The instructions on *binary arrays*, whose elements are secrets of GF(2¹²⁸).
//!
//! No other instruction may read such an array, and none is an output.

use serde::Deserialize;

use crate::program::product;
use crate::{Node, Op, Program, positions};

/// In a blob, an element is so many bytes, little-endian.
const ELEMENT_BYTES: usize = 16;
const MOST_INDEX_BITS: usize = 16;

#[derive(Clone, Deserialize)]
#[serde(tag = "does", rename_all = "snake_case", deny_unknown_fields)]
pub enum BinaryOp {
    /// An element for each so many bytes, the lowest first.
    FromBytes {
        a: usize,
        bytes: usize,
    },
    /// The 16 bytes of each element.
    ToBytes {
        a: usize,
    },
    /// Sums of so many terms. A term is its weight times what its index finds in the parts, which
    /// lie end to end and are followed by a 1.
    Linear {
        parts: Vec<usize>,
        indices: usize,
        weights: usize,
        terms: usize,
    },
    Mul {
        a: usize,
        b: usize,
    },
    /// The compiler promises that no element is 0.
    Inverse {
        a: usize,
    },
    /// For each element, that row of a table with 2^`bits` rows.
    Lookup {
        a: usize,
        table: usize,
        bits: usize,
    },
}

impl BinaryOp {
    pub fn operands(&self) -> Vec<usize> {
        self.clone().operands_mut().into_iter().map(|operand| *operand).collect()
    }

    pub fn operands_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Self::FromBytes { a, .. }
            | Self::ToBytes { a }
            | Self::Inverse { a }
            | Self::Lookup { a, .. } => vec![a],
            Self::Mul { a, b } => vec![a, b],
            Self::Linear { parts, .. } => parts.iter_mut().collect(),
        }
    }
}

impl Node {
    pub(crate) fn is_binary(&self) -> bool {
        matches!(&self.op, Op::Binary(op) if !matches!(op, BinaryOp::ToBytes { .. }))
    }
}

impl Op {
    pub(crate) fn reads_binary(&self) -> bool {
        matches!(self, Self::Binary(op) if !matches!(op, BinaryOp::FromBytes { .. }))
    }
}

impl Program {
    /// The length of the result, which is not 0; `None` if the operands do not fit.
    pub(crate) fn binary_length(&self, op: &BinaryOp, lens: &[usize]) -> Option<usize> {
        let quotient = |all: usize, each: usize| all.checked_div(each).filter(|n| n * each == all);
        let elements = |blob: usize| quotient(self.blobs.get(blob)?.len(), ELEMENT_BYTES);
        let len = match *op {
            BinaryOp::FromBytes { bytes, .. } if bytes <= ELEMENT_BYTES => quotient(lens[0], bytes),
            BinaryOp::ToBytes { .. } => Some(product(&[lens[0], ELEMENT_BYTES])),
            BinaryOp::Linear { indices, weights, terms, .. } => {
                let (indices, count) = (self.blobs.get(indices)?, elements(weights)?);
                let last = lens.iter().sum();
                let fits = indices.len() == 8 * count && positions(indices).all(|at| at <= last);
                quotient(count, terms).filter(|_| fits)
            }
            BinaryOp::Mul { .. } if lens[0] == lens[1] => Some(lens[0]),
            BinaryOp::Inverse { .. } => Some(lens[0]),
            BinaryOp::Lookup { table, bits: bits @ 1..=MOST_INDEX_BITS, .. } => {
                Some(product(&[lens[0], quotient(elements(table)?, 1 << bits)?]))
            }
            _ => None,
        };
        len.filter(|&len| len > 0)
    }
}
