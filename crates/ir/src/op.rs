//! The instructions. An operand is the number of an earlier one.

use serde::Deserialize;

use crate::{BinaryOp, OwnerOp, Reason, Refusal, invalid};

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
        reason: Reason,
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
    /// For each of the ranks `a`, the key that a sort would put there, and if `next` the one after.
    Select {
        key: usize,
        a: usize,
        batch: usize,
        rows: usize,
        bits: usize,
        next: bool,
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
        reason: Reason,
    },
    /// So many uniform elements, and then for each the bit that says whether it is a square.
    Blinds {
        len: usize,
    },
    /// The second half of `legendre`: `a` has been multiplied by blinds, whose bits are `b`.
    Symbols {
        a: usize,
        b: usize,
        checks_first: bool,
        reason: Reason,
    },
    Exponentiate {
        a: usize,
        reason: Reason,
    },
    Disclose {
        a: usize,
        b: usize,
        width: usize,
        function: Function,
        context: usize,
        reason: Reason,
    },
    Reveal {
        a: usize,
        /// Whether the result is a public array, and not shares of one.
        #[serde(default)]
        public: bool,
        reason: Reason,
    },
    /// `a` if the flag is 0. Otherwise it is skipped, and so is whatever uses it.
    Unless {
        flag: usize,
        a: usize,
        reason: Reason,
    },
    /// The last part that was not skipped. It is skipped only with its first part.
    Last {
        parts: Vec<usize>,
    },
    Owner(OwnerOp),
    Binary(BinaryOp),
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
    pub fn parse_all(text: &str) -> Result<Vec<Self>, Refusal> {
        serde_json::from_str(text).map_err(invalid)
    }

    pub fn operands(&self) -> Vec<usize> {
        self.clone().operands_mut().into_iter().map(|operand| *operand).collect()
    }

    pub fn operands_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Self::Input { .. }
            | Self::Public { .. }
            | Self::Random { .. }
            | Self::Blinds { .. } => vec![],
            Self::Binary(op) => op.operands_mut(),
            Self::Owner(op) => op.operands_mut(),
            Self::Add { a, b }
            | Self::Sub { a, b }
            | Self::Mul { a, b }
            | Self::Matmul { a, b, .. }
            | Self::Bitwise { a, b, .. }
            | Self::Disclose { a, b, .. }
            | Self::Symbols { a, b, .. }
            | Self::Mimc { key: a, a: b, .. }
            | Self::Cipher { key: a, a: b, .. }
            | Self::Permute { key: a, a: b, .. }
            | Self::Sort { key: a, a: b, .. }
            | Self::Select { key: a, a: b, .. }
            | Self::Unless { flag: a, a: b, .. }
            | Self::Require { flag: a, a: b, .. } => vec![a, b],
            Self::View { a, .. }
            | Self::Take { a, .. }
            | Self::Sum { a, .. }
            | Self::Cumsum { a, .. }
            | Self::LessThanZero { a, .. }
            | Self::IsZero { a, .. }
            | Self::Lookup { a, .. }
            | Self::Legendre { a, .. }
            | Self::Exponentiate { a, .. }
            | Self::Decompose { a, .. }
            | Self::Reveal { a, .. }
            | Self::ShiftRight { a, .. } => vec![a],
            Self::Concat { parts, .. } | Self::Circuit { parts, .. } | Self::Last { parts } => {
                parts.iter_mut().collect()
            }
        }
    }
}
