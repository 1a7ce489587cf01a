//! The instructions by which an owner computes in the clear, and proves its results.
//!
//! Besides public and secret arrays there are *private* ones, which one party holds in the clear.
//! Only `hint` and `publish` let anything of those reach another party.

use serde::Deserialize;

use crate::program::{BlockFunctions, are_bounds, product};
use crate::{Blob, Node, Op, Program, in_field};

#[derive(Clone, Deserialize)]
#[serde(tag = "does", rename_all = "snake_case", deny_unknown_fields)]
pub enum OwnerOp {
    /// The owner's private copy of an input.
    Own { a: usize },
    /// An instruction that one party works out in the clear, or else each party.
    Clear { holder: Option<usize>, of: Box<Op> },
    /// Shares a private array, with no proof.
    Hint { a: usize },
    /// Broadcasts a private array that is uniform to all others.
    Publish { a: usize },
    /// The holder of `b` claims that the secret `a`, of which that is a copy, is within the bounds.
    /// The result of a claim is empty.
    Ranged { a: usize, b: usize, bounds: Blob },
    /// The parts are the secrets z, x and y, and private copies of x and y. The holder claims that
    /// each element of z is a sum of so many adjacent products x·y.
    Products { parts: [usize; 5], terms: usize },
    /// Public random elements, drawn once the parts are there.
    Coin { parts: Vec<usize>, len: usize },
    /// The first part, once the others are there too.
    After { parts: Vec<usize> },

    // The rest can only be worked out in the clear.
    /// 0 for 0.
    Inverse { a: usize },
    /// Of the representative from 0 to p − 1, rounded down.
    Quotient { a: usize, by: u64 },
    /// For each of the groups, the sum of `b` where `a` is its number.
    SumBy { a: usize, b: usize, groups: usize },
    /// From each of the columns that lie one after another in `a`, the elements at `b`.
    Gather { a: usize, b: usize, columns: usize },
    /// For each element, how many equal ones come before it.
    Occurrence { a: usize },
    /// For each column of `b`, a store with segments of this length under the hashes `a`.
    Encode { a: usize, b: usize, segment: usize },
}

/// Who has an array in the clear.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Nobody,
    Party(usize),
    Everyone,
}

impl OwnerOp {
    pub(crate) fn operands_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Self::Clear { of, .. } => of.operands_mut(),
            Self::Products { parts, .. } => parts.iter_mut().collect(),
            Self::Coin { parts, .. } | Self::After { parts } => parts.iter_mut().collect(),
            Self::Own { a }
            | Self::Hint { a }
            | Self::Publish { a }
            | Self::Inverse { a }
            | Self::Quotient { a, .. }
            | Self::Occurrence { a } => vec![a],
            Self::Ranged { a, b, .. }
            | Self::SumBy { a, b, .. }
            | Self::Gather { a, b, .. }
            | Self::Encode { a, b, .. } => vec![a, b],
        }
    }
}

impl Program {
    /// The length of the result and who holds it; `None` if the operands do not fit.
    pub(crate) fn owners_result(
        &self,
        op: &OwnerOp,
        operands: &[&Node],
        blocks: &impl BlockFunctions,
    ) -> Option<(usize, Holder)> {
        let is_private = |node: &Node| matches!(node.holder, Holder::Party(_));
        let is_secret = |node: &Node| node.holder == Holder::Nobody;
        let copies = |secret: &Node, private: &Node| {
            is_secret(secret) && is_private(private) && secret.len == private.len
        };
        match (op, operands) {
            (OwnerOp::Own { .. }, [input]) => match input.op {
                Op::Input { len, owner, .. } => Some((len, Holder::Party(owner))),
                _ => None,
            },
            (OwnerOp::Clear { holder: party, of }, _) => {
                let holder = party.map_or(Holder::Everyone, Holder::Party);
                let can_read = |node: &&Node| [holder, Holder::Everyone].contains(&node.holder);
                let fits = party.is_none_or(|party| party < self.parties.len());
                let len = self.length_in_clear(of, operands, party.is_some(), blocks)?;
                (fits && operands.iter().all(can_read)).then_some((len, holder))
            }
            (OwnerOp::Hint { .. }, [a]) => is_private(a).then_some((a.len, Holder::Nobody)),
            (OwnerOp::Publish { .. }, [a]) => is_private(a).then_some((a.len, Holder::Everyone)),
            (OwnerOp::Ranged { bounds, .. }, [a, b]) => {
                let bounds = self.integers(*bounds)?;
                let fits = copies(a, b) && in_field!(of self, F => are_bounds::<F>(&bounds));
                fits.then_some((0, Holder::Nobody))
            }
            (&OwnerOp::Products { terms, .. }, [z, x, y, own_x, own_y]) => {
                let lengths = terms > 0 && [x.len, y.len] == [product(&[z.len, terms]); 2];
                let held = copies(x, own_x) && copies(y, own_y) && own_x.holder == own_y.holder;
                (lengths && held && is_secret(z)).then_some((0, Holder::Nobody))
            }
            (OwnerOp::Coin { len, .. }, _) => Some((*len, Holder::Everyone)),
            (OwnerOp::After { .. }, [first, ..]) => Some((first.len, first.holder)),
            _ => None,
        }
    }

    fn length_in_clear(
        &self,
        op: &Op,
        operands: &[&Node],
        is_private: bool,
        blocks: &impl BlockFunctions,
    ) -> Option<usize> {
        let lens = Vec::from_iter(operands.iter().map(|operand| operand.len));
        match *op {
            Op::Owner(OwnerOp::Inverse { .. } | OwnerOp::Occurrence { .. }) => Some(lens[0]),
            Op::Owner(OwnerOp::Quotient { by, .. }) => (by > 0).then_some(lens[0]),
            Op::Owner(OwnerOp::SumBy { groups, .. }) => {
                (groups > 0 && [1, lens[0]].contains(&lens[1])).then_some(groups)
            }
            Op::Owner(OwnerOp::Gather { columns, .. }) => {
                let fits = lens[0] > 0 && lens[0].is_multiple_of(columns);
                fits.then_some(product(&[columns, lens[1]]))
            }
            Op::Owner(OwnerOp::Encode { segment, .. }) => {
                let columns = lens[1].checked_div(lens[0])?;
                let fits = lens[1] == columns * lens[0] && segment == okvs::segment_len(lens[0]);
                (fits && is_private).then_some(product(&[columns, okvs::store_len(lens[0])]))
            }
            Op::Random { len } => is_private.then_some(len),
            Op::LessThanZero { bits, .. }
            | Op::ShiftRight { bits, .. }
            | Op::Decompose { bits, .. }
                if bits + 2 > self.field_bits =>
            {
                None
            }
            Op::Add { .. }
            | Op::Sub { .. }
            | Op::Mul { .. }
            | Op::Matmul { .. }
            | Op::View { .. }
            | Op::Take { .. }
            | Op::Concat { .. }
            | Op::Sum { .. }
            | Op::Cumsum { .. }
            | Op::LessThanZero { .. }
            | Op::IsZero { .. }
            | Op::ShiftRight { .. }
            | Op::Decompose { .. }
            | Op::Bitwise { .. }
            | Op::Lookup { .. }
            | Op::Sort { .. }
            | Op::Permute { .. }
            | Op::Mimc { .. } => Some(self.joint_result(op, &lens, [true; 2], blocks)?.0),
            _ => None,
        }
    }
}
