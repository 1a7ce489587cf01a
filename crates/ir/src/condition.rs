//! Which instructions an `unless` can skip.

use crate::{Node, Op};

/// When an instruction runs. Two with the same condition run or are skipped together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Condition {
    Always,
    /// When this instruction runs and gives 0.
    Unless(usize),
    /// When this instruction runs, whose operands have different conditions.
    With(usize),
}

impl Condition {
    /// For the instruction that follows `nodes`.
    pub(crate) fn of(op: &Op, nodes: &[Node]) -> Self {
        let both = |a: Self, b: Self| match (a, b) {
            (Self::Always, only) | (only, Self::Always) => only,
            _ if a == b => a,
            _ => Self::With(nodes.len()),
        };
        let operands = op.operands().into_iter().map(|operand| nodes[operand].condition);
        let all = operands.fold(Self::Always, both);
        match *op {
            Op::Last { ref parts } => nodes[parts[0]].condition,
            Op::Unless { flag, .. } if all == nodes[flag].condition => Self::Unless(flag),
            Op::Unless { .. } => Self::With(nodes.len()),
            _ => all,
        }
    }
}
