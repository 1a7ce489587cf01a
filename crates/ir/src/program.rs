//! A listing that has been checked, so that the executor need not.

use algebra::PrimeField;
use symmetric::{Digest, Hash};

use crate::condition::Condition;
use crate::indexing::{pieces, positions};
use crate::listing::{BitWidth, Listing, Output};
use crate::op::{Blob, Op};
use crate::{Holder, Integers, Refusal, check_field_bits, check_parties, in_field, invalid};

const LONGEST_ARRAY: usize = 1 << 35;

#[non_exhaustive]
pub struct Program {
    pub field_bits: usize,
    pub curve: bool,
    pub wrap_from: Option<usize>,
    pub parties: Vec<String>,
    pub nodes: Vec<Node>,
    pub outputs: Vec<Output>,
    pub blobs: Vec<Vec<u8>>,
}

/// An instruction of the listing, before it is placed in the field or the Boolean domain.
#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub len: usize,
    /// Whether it is held in the clear: by everyone, or by its holder alone.
    pub public: bool,
    pub holder: Holder,
    pub bit_width: Option<BitWidth>,
    pub condition: Condition,
}

/// The sizes of a listing's circuits and ciphers, from those who have read them.
pub trait BlockFunctions {
    /// The bits of each input and each output of the circuit in that blob.
    fn circuit_widths(&self, text: usize) -> [&[usize]; 2];

    fn block_bytes(&self, cipher: &Op) -> usize;
}

/// What parties compare to know that they run the same listing.
pub fn digest(text: &str, blobs: &[Vec<u8>]) -> Digest {
    blobs
        .iter()
        .fold(Hash::new("code").with(text.as_bytes()), |hash, blob| hash.with(blob))
        .digest()
}

/// Two integers of the field, in order.
pub(crate) fn are_bounds<F: PrimeField>(both: &Integers) -> bool {
    let half = (-F::ONE).shift_right(1);
    let in_order = |low: F, high: F| !(high + half).is_below(low + half);
    both.fit::<F>() && matches!(both.residues()[..], [low, high] if in_order(low, high))
}

pub fn product(factors: &[usize]) -> usize {
    factors.iter().fold(1, |product, &factor| product.saturating_mul(factor))
}

impl Program {
    pub fn new(
        listing: Listing,
        blobs: Vec<Vec<u8>>,
        blocks: &impl BlockFunctions,
    ) -> Result<Self, Refusal> {
        let Listing {
            field_bits,
            curve,
            wrap_from,
            parties,
            instructions,
            bit_widths,
            outputs,
            ..
        } = listing;
        check_field_bits(field_bits)?;
        check_parties(parties.len())?;
        let (curve, nodes) = (curve && field_bits == 256, Vec::new());
        let mut program = Self { field_bits, curve, wrap_from, parties, nodes, outputs, blobs };
        for (number, op) in instructions.into_iter().enumerate() {
            if !op.has_fitting_reason() {
                return Err(invalid(format!(
                    "instruction {number} has no reason for what it opens"
                )));
            }
            let (len, holder) = program
                .result_of(&op, blocks)
                .ok_or_else(|| invalid(format!("instruction {number}")))?;
            if len > LONGEST_ARRAY {
                return Err(Refusal(format!(
                    "an array has {len} elements, and the limit is 2**35"
                )));
            }
            program.nodes.push(Node {
                condition: Condition::of(&op, &program.nodes),
                op,
                len,
                public: holder != Holder::Nobody,
                holder,
                bit_width: bit_widths.get(number).copied().flatten(),
            });
        }
        let is_sound = |output: &Output| {
            let fits = |value: &Node| {
                !value.public && !value.is_binary() && value.condition == Condition::Always
            };
            program.nodes.get(output.value).is_some_and(fits)
                && output.to.is_none_or(|party| party < program.parties.len())
        };
        if !program.outputs.iter().all(is_sound) {
            return Err(invalid("an output"));
        }
        Ok(program)
    }

    /// Of its longest array, in the clear.
    pub fn largest_bytes(&self) -> usize {
        self.nodes.iter().map(|node| node.len).max().unwrap_or(0) * self.field_bits / 8
    }

    /// Whether a value of so many bits is compared under a mask that wraps.
    pub fn wraps(&self, bits: usize) -> bool {
        self.wrap_from.is_some_and(|least| bits >= least)
    }

    pub fn integers(&self, blob: Blob) -> Option<Integers> {
        Integers::from_bytes(self.blobs.get(blob.blob)?, blob.words)
    }

    /// A lower and an upper bound that have been checked.
    pub fn bounds<F: PrimeField>(&self, blob: Blob) -> [F; 2] {
        let both = self.integers(blob).and_then(|both| both.residues().try_into().ok());
        both.expect("the code was checked")
    }

    /// The length of the result and who holds it; `None` if the operands do not fit.
    fn result_of(&self, op: &Op, blocks: &impl BlockFunctions) -> Option<(usize, Holder)> {
        let operands = op.operands().into_iter().map(|operand| self.nodes.get(operand));
        let operands: Vec<&Node> = operands.collect::<Option<_>>()?;
        if operands.iter().any(|operand| operand.is_binary() != op.reads_binary()) {
            return None;
        }
        if let Op::Owner(op) = op {
            return self.owners_result(op, &operands, blocks);
        }
        if operands.iter().any(|operand| matches!(operand.holder, Holder::Party(_))) {
            return None;
        }
        let lens: Vec<usize> = operands.iter().map(|operand| operand.len).collect();
        let some_secret = operands.iter().any(|operand| !operand.public);
        let all_secret = operands.iter().all(|operand| !operand.public);
        let (len, public) = self.joint_result(op, &lens, [some_secret, all_secret], blocks)?;
        Some((len, if public { Holder::Everyone } else { Holder::Nobody }))
    }

    /// The length of the result and whether it is public, for operands of these lengths.
    pub(crate) fn joint_result(
        &self,
        op: &Op,
        lens: &[usize],
        [some_secret, all_secret]: [bool; 2],
        blocks: &impl BlockFunctions,
    ) -> Option<(usize, bool)> {
        let secret = |len: usize, fits: bool| (fits && some_secret).then_some((len, false));
        match *op {
            Op::Input { len, owner, bounds, .. } => {
                let sound = |both: Integers| in_field!(of self, F => are_bounds::<F>(&both));
                let two_bounds = bounds.is_none_or(|blob| self.integers(blob).is_some_and(sound));
                (owner < self.parties.len() && two_bounds).then_some((len, false))
            }
            Op::Public { values } => Some((self.integers(values)?.len(), true)),
            Op::Add { .. } | Op::Sub { .. } | Op::Mul { .. } | Op::Bitwise { .. } => secret(
                if lens[0] == 1 { lens[1] } else { lens[0] },
                lens[0] == lens[1] || lens.contains(&1),
            ),
            Op::Matmul { batch, rows, inner, columns, .. } => {
                let fits =
                    lens == [product(&[batch, rows, inner]), product(&[batch, inner, columns])];
                secret(product(&[batch, rows, columns]), fits)
            }
            Op::View { offset, ref shape, ref strides, .. } => {
                let reaches = || {
                    shape
                        .iter()
                        .zip(strides)
                        .map(|(&size, &stride)| (size as i128 - 1) * stride as i128)
                };
                let first =
                    reaches().fold(offset as i128, |at, reach| at.saturating_add(reach.min(0)));
                let last =
                    reaches().fold(offset as i128, |at, reach| at.saturating_add(reach.max(0)));
                let inside = product(shape) == 0 || (first >= 0 && last < lens[0] as i128);
                (inside && shape.len() == strides.len()).then_some((product(shape), !some_secret))
            }
            Op::Take { indices, .. } => {
                let blob = self.blobs.get(indices)?;
                positions(blob)
                    .all(|position| position < lens[0])
                    .then_some((blob.len() / 8, !some_secret))
            }
            Op::Concat { outer, .. } => lens
                .iter()
                .all(|len| len.is_multiple_of(outer))
                .then_some((lens.iter().sum(), false)),
            Op::Sum { outer, axis, inner, .. } => {
                secret(product(&[outer, inner]), lens[0] == product(&[outer, axis, inner]))
            }
            Op::Cumsum { outer, axis, inner, .. } => {
                secret(lens[0], lens[0] == product(&[outer, axis, inner]))
            }
            Op::LessThanZero { .. } | Op::IsZero { .. } => secret(lens[0], true),
            Op::ShiftRight { bits, by, .. } => secret(lens[0], by <= bits),
            Op::Circuit { text, instances, in_bytes, .. } => {
                let [inputs, outputs] = blocks.circuit_widths(text);
                let length = |&width: &usize| product(&[instances, pieces(width, in_bytes)]);
                let fits = inputs.iter().map(length).eq(lens.iter().copied());
                let len = outputs.iter().map(length).fold(0, usize::saturating_add);
                secret(len, fits && len > 0)
            }
            Op::Cipher { key_bytes, .. } => {
                let block_bytes = blocks.block_bytes(op);
                let keys = [1, lens[1] / block_bytes].map(|keys| keys * key_bytes);
                secret(
                    lens[1],
                    lens[1] > 0 && lens[1].is_multiple_of(block_bytes) && keys.contains(&lens[0]),
                )
            }
            Op::Sort { batch, rows, columns, .. } | Op::Permute { batch, rows, columns, .. } => {
                let fits = lens == [product(&[batch, rows]), product(&[batch, columns, rows])];
                secret(lens[1], fits && all_secret)
            }
            Op::Select { batch, rows, bits, next, .. } => {
                let fits = lens[0] == product(&[batch, rows]) && lens[1].is_multiple_of(batch);
                let has_work = !lens.contains(&0) && (1..self.field_bits).contains(&bits);
                secret(product(&[lens[1], 1 + usize::from(next)]), fits && has_work && all_secret)
            }
            Op::Lookup { table, entries, columns, .. } => {
                let size = self.integers(table)?.len();
                secret(
                    product(&[lens[0], columns]),
                    size > 0 && size == product(&[columns, entries]),
                )
            }
            Op::Require { .. } => secret(lens[1], lens[0] > 0 && all_secret),
            Op::Reveal { public, .. } => all_secret.then_some((lens[0], public)),
            Op::Owner(_) => None,
            Op::Binary(ref op) => secret(self.binary_length(op, lens)?, all_secret),
            Op::Unless { .. } => secret(lens[1], lens[0] == 1 && lens[1] > 0 && all_secret),
            Op::Last { .. } => {
                let len = *lens.first()?;
                secret(len, len > 0 && lens.iter().all(|&each| each == len) && all_secret)
            }
            Op::Decompose { bits, low, .. } => secret(product(&[lens[0], low]), low <= bits),
            Op::Random { len } => Some((len, false)),
            Op::Mimc { constants, .. } => {
                let fits = !self.integers(constants)?.is_empty() && [1, lens[1]].contains(&lens[0]);
                secret(lens[1], fits && all_secret && self.field_bits > 64 && !self.curve)
            }
            Op::Legendre { .. } => secret(lens[0], self.field_bits == 256 && !self.curve),
            Op::Blinds { len } => {
                (self.field_bits == 256 && !self.curve).then_some((product(&[2, len]), false))
            }
            Op::Symbols { .. } => secret(lens[0], lens[0] == lens[1] && all_secret),
            Op::Exponentiate { .. } => secret(lens[0], self.curve),
            Op::Disclose { width, context, .. } => {
                let rows = lens[0].checked_div(width)?;
                let len = if lens[1] == 1 { rows } else { lens[1] };
                let fits = lens[0] == rows * width && len >= rows && len.is_multiple_of(rows);
                secret(len, fits && all_secret && context < self.blobs.len())
            }
        }
    }
}
