//! The instructions that run: those of the listing, and those that only placement writes.

use ir::{BitWidth, Op};
use spdz::shuffle::Tables;
use spdz::sort::quicksort::expected_comparisons;
use spdz::{Tile, lookup, sort};

use super::BitOp;

/// An operand is the number of an earlier instruction of the placement.
#[derive(Clone)]
pub enum PlacedOp {
    Listed(Op),
    /// `a`, once `b` is there too.
    After {
        a: usize,
        b: usize,
    },
    /// See [`spdz::Online::multiples`].
    Multiples {
        a: usize,
        count: usize,
    },
    /// Matrix products whose right factors are under fresh uniform masks, and are opened.
    TimesBlinded {
        a: usize,
        b: usize,
        shape: Tile,
    },
    /// The owner's private copy of the input with this place among the inputs.
    Own(usize),
    /// The value of each bit of a word.
    Weights(BitWidth),
    Boolean(BitOp),
}

impl From<Op> for PlacedOp {
    fn from(op: Op) -> Self {
        Self::Listed(op)
    }
}

impl From<BitOp> for PlacedOp {
    fn from(op: BitOp) -> Self {
        Self::Boolean(op)
    }
}

impl PlacedOp {
    pub fn operands(&self) -> Vec<usize> {
        match *self {
            Self::Listed(ref op) => op.operands(),
            Self::After { a, b } | Self::TimesBlinded { a, b, .. } => vec![a, b],
            Self::Multiples { a, .. } => vec![a],
            Self::Own(_) | Self::Weights(_) => vec![],
            Self::Boolean(ref op) => op.operands(),
        }
    }

    /// As [`masked_bits`].
    pub(crate) fn masked_bits(&self) -> Option<(usize, usize)> {
        match self {
            Self::Listed(op) => masked_bits(op),
            Self::Boolean(op) => op.masked().map(|masked| (masked.bits, masked.low)),
            _ => None,
        }
    }

    /// How many values it opens under such a mask, on average, if its result has this length.
    pub(crate) fn masked_openings(&self, len: usize) -> usize {
        match *self {
            Self::Listed(Op::Sort { batch, rows, .. }) if len > 0 => {
                expected_comparisons(batch, rows) as usize
            }
            Self::Listed(Op::Lookup { columns: each, .. } | Op::Decompose { low: each, .. }) => {
                len / each
            }
            Self::Boolean(BitOp::Sort(ref sort)) => sort.tables.batch * sort.tables.rows,
            _ => self.masked_bits().map_or(0, |_| len),
        }
    }

    /// As [`tables`], for one that stays in the field.
    pub(crate) fn tables(&self) -> Option<Tables> {
        if let Self::Listed(op) = self { tables(op) } else { None }
    }
}

/// For an instruction that opens its operand under a statistical mask: the operand's bits, and how
/// many bits of the mask are shared one by one.
pub fn masked_bits(op: &Op) -> Option<(usize, usize)> {
    match *op {
        Op::LessThanZero { bits, .. } | Op::IsZero { bits, .. } => Some((bits, bits)),
        Op::ShiftRight { bits, by: low, .. } | Op::Decompose { bits, low, .. } => Some((bits, low)),
        Op::Sort { bits, rows, .. } => {
            Some([bits.saturating_add(sort::index_bits(rows)); 2].into())
        }
        Op::Select { bits, rows, .. } => Some([bits.max(sort::index_bits(rows)); 2].into()),
        Op::Lookup { entries, .. } => Some([lookup::index_bits(entries); 2].into()),
        _ => None,
    }
}

/// The shape of what a `sort` or `permute` moves.
pub fn tables(op: &Op) -> Option<Tables> {
    let (Op::Sort { batch, rows, columns, .. } | Op::Permute { batch, rows, columns, .. }) = *op
    else {
        return None;
    };
    Some(Tables { batch, columns, rows })
}
