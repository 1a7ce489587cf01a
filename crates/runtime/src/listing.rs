//! The IR as the compiler writes it. An operand is the number of an earlier instruction.

use serde::Deserialize;
use spdz::shuffle::Tables;
use spdz::sort::quicksort::expected_comparisons;
use spdz::{Tile, lookup, sort};

use crate::placement::BitOp;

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
    pub spans: Vec<Option<Span>>,
    pub outputs: Vec<Output>,
}

/// Values below 2^`bits`, and at least −2^`bits` if `signed`, else at least 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Span {
    pub bits: usize,
    pub signed: bool,
}

impl Span {
    pub const BIT: Self = Self::unsigned(1);

    pub const fn unsigned(bits: usize) -> Self {
        Self { bits, signed: false }
    }

    /// In two's complement.
    pub fn width(self) -> usize {
        (self.bits + usize::from(self.signed)).max(1)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    pub value: usize,
    pub to: Option<usize>,
}

/// Integers in a blob.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Blob {
    pub blob: usize,
    pub words: usize,
}

#[derive(Clone, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Op {
    Input {
        len: usize,
        owner: usize,
        bounds: Option<Blob>,
        enforce: bool,
    },
    Public {
        values: Blob,
    },
    Add {
        a: usize,
        b: usize,
    },
    Sub {
        a: usize,
        b: usize,
    },
    Mul {
        a: usize,
        b: usize,
    },
    Matmul {
        a: usize,
        b: usize,
        batch: usize,
        rows: usize,
        inner: usize,
        columns: usize,
    },
    View {
        a: usize,
        offset: usize,
        shape: Vec<usize>,
        strides: Vec<isize>,
    },
    Take {
        a: usize,
        indices: usize,
    },
    Concat {
        parts: Vec<usize>,
        outer: usize,
    },
    Sum {
        a: usize,
        outer: usize,
        axis: usize,
        inner: usize,
    },
    Cumsum {
        a: usize,
        outer: usize,
        axis: usize,
        inner: usize,
    },
    LessThanZero {
        a: usize,
        bits: usize,
    },
    IsZero {
        a: usize,
        bits: usize,
    },
    ShiftRight {
        a: usize,
        bits: usize,
        by: usize,
    },
    Require {
        flag: usize,
        a: usize,
    },
    Sort {
        key: usize,
        a: usize,
        batch: usize,
        rows: usize,
        columns: usize,
        bits: usize,
    },
    Permute {
        key: usize,
        a: usize,
        batch: usize,
        rows: usize,
        columns: usize,
    },
    Lookup {
        a: usize,
        table: Blob,
        entries: usize,
        columns: usize,
    },
    Bitwise {
        a: usize,
        b: usize,
        bits: usize,
        operator: Operator,
    },
    Circuit {
        parts: Vec<usize>,
        text: usize,
        instances: usize,
        in_bytes: bool,
        bits: usize,
        engine: Option<String>,
    },
    Cipher {
        key: usize,
        a: usize,
        name: String,
        method: String,
        key_bytes: usize,
        bits: usize,
    },
    /// The `low` lowest bits of each element in turn.
    Decompose {
        a: usize,
        bits: usize,
        low: usize,
    },
    Random {
        len: usize,
    },
    Mimc {
        key: usize,
        a: usize,
        constants: Blob,
    },
    Legendre {
        a: usize,
    },
    Exponentiate {
        a: usize,
    },
    Disclose {
        a: usize,
        b: usize,
        width: usize,
        function: Function,
        context: usize,
    },
    /// The rest come from placement alone.
    #[serde(skip)]
    Select {
        condition: usize,
        if_one: usize,
        if_zero: usize,
    },
    /// `a`, once `b` is there too.
    #[serde(skip)]
    After {
        a: usize,
        b: usize,
    },
    /// See [`spdz::Online::multiples`].
    #[serde(skip)]
    Multiples {
        a: usize,
        count: usize,
    },
    /// Matrix products whose right factors are under fresh uniform masks, and are opened.
    #[serde(skip)]
    TimesBlinded {
        a: usize,
        b: usize,
        shape: Tile,
    },
    /// The value of each bit of a word.
    #[serde(skip)]
    Weights(Span),
    #[serde(skip)]
    Boolean(BitOp),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    And,
    Or,
    Xor,
}

/// Of a row that has been revealed.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Function {
    Product,
    InverseProduct,
    Hash,
}

impl Op {
    pub fn operands(&self) -> Vec<usize> {
        match self {
            Self::Boolean(op) => op.operands(),
            _ => self.clone().operands_mut().into_iter().map(|operand| *operand).collect(),
        }
    }

    /// Not those of a Boolean instruction, which is never renumbered.
    pub fn operands_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Self::Input { .. }
            | Self::Public { .. }
            | Self::Random { .. }
            | Self::Weights(_)
            | Self::Boolean(_) => {
                vec![]
            }
            Self::Add { a, b }
            | Self::Sub { a, b }
            | Self::Mul { a, b }
            | Self::Matmul { a, b, .. }
            | Self::After { a, b }
            | Self::TimesBlinded { a, b, .. }
            | Self::Bitwise { a, b, .. }
            | Self::Disclose { a, b, .. }
            | Self::Mimc { key: a, a: b, .. }
            | Self::Cipher { key: a, a: b, .. }
            | Self::Permute { key: a, a: b, .. }
            | Self::Sort { key: a, a: b, .. }
            | Self::Require { flag: a, a: b } => vec![a, b],
            Self::View { a, .. }
            | Self::Take { a, .. }
            | Self::Sum { a, .. }
            | Self::Cumsum { a, .. }
            | Self::LessThanZero { a, .. }
            | Self::IsZero { a, .. }
            | Self::Lookup { a, .. }
            | Self::Multiples { a, .. }
            | Self::Legendre { a }
            | Self::Exponentiate { a }
            | Self::Decompose { a, .. }
            | Self::ShiftRight { a, .. } => vec![a],
            Self::Concat { parts, .. } | Self::Circuit { parts, .. } => parts.iter_mut().collect(),
            Self::Select { condition, if_one, if_zero } => vec![condition, if_one, if_zero],
        }
    }

    /// For an instruction that opens its operand under a statistical mask: the operand's bits, and
    /// how many bits of the mask are shared one by one.
    pub fn masked_bits(&self) -> Option<(usize, usize)> {
        match *self {
            Self::LessThanZero { bits, .. } | Self::IsZero { bits, .. } => Some((bits, bits)),
            Self::ShiftRight { bits, by: low, .. } | Self::Decompose { bits, low, .. } => {
                Some((bits, low))
            }
            Self::Boolean(ref op) => op.masked().map(|masked| (masked.bits, masked.low)),
            Self::Sort { bits, rows, .. } => {
                Some([bits.saturating_add(sort::index_bits(rows)); 2].into())
            }
            Self::Lookup { entries, .. } => Some([lookup::index_bits(entries); 2].into()),
            _ => None,
        }
    }

    /// How many values it opens under such a mask, on average, if its result has this length.
    pub fn masked_openings(&self, len: usize) -> usize {
        match *self {
            Self::Sort { batch, rows, .. } if len > 0 => expected_comparisons(batch, rows) as usize,
            Self::Lookup { columns: each, .. } | Self::Decompose { low: each, .. } => len / each,
            Self::Boolean(BitOp::Sort(ref sort)) => sort.tables.batch * sort.tables.rows,
            _ => self.masked_bits().map_or(0, |_| len),
        }
    }

    /// The shape of what a `sort` or `permute` moves.
    pub fn tables(&self) -> Option<Tables> {
        let (Self::Sort { batch, rows, columns, .. } | Self::Permute { batch, rows, columns, .. }) =
            *self
        else {
            return None;
        };
        Some(Tables { batch, columns, rows })
    }
}

/// The positions that a `take` reads.
pub fn positions(blob: &[u8]) -> impl Iterator<Item = usize> {
    blob.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word) as usize)
}

/// Where the factors of a matrix product's `term`-th multiplication lie. Terms of one sum are adjacent.
#[inline]
pub fn matmul_factors(term: usize, [rows, inner, columns]: [usize; 3]) -> (usize, usize) {
    let (cell, k) = (term / inner, term % inner);
    let (row, column) = (cell / columns, cell % columns);
    (row * inner + k, (row / rows * inner + k) * columns + column)
}
