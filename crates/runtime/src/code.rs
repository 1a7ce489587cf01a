//! A listing that has been checked, so that the executor need not.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use algebra::{CurveOrder, PrimeField};
use boolean::Circuit;
use ciphers::Cipher;
use spdz::Security;
use spdz::compare::widest;
use spdz::input::Request;
use symmetric::{Digest, Hash};

use crate::circuit::parse_engine_for;
use crate::listing::{Blob, Listing, Op, Output, Span, positions};
use crate::placement::{Placement, Strategy};
use crate::{Error, Integers, in_field};

const MOST_PARTIES: usize = 1000;
const LONGEST_ARRAY: usize = 1 << 35;

pub struct Code {
    pub(crate) field_bits: usize,
    pub(crate) curve: bool,
    pub(crate) security: Security,
    pub(crate) wrap_from: Option<usize>,
    pub(crate) parties: Vec<String>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) outputs: Vec<Output>,
    pub(crate) blobs: Vec<Vec<u8>>,
    /// By the blob that holds their text.
    pub(crate) circuits: HashMap<usize, Arc<Circuit>>,
    pub digest: Digest,
    /// By strategy, each made when it is first needed.
    pub(crate) placements: [[OnceLock<Result<Placement, Error>>; 2]; Strategy::ALL.len()],
}

/// An instruction of the listing, before it is placed in the field or the Boolean world.
#[derive(Clone)]
pub(crate) struct Node {
    pub op: Op,
    pub len: usize,
    pub public: bool,
    pub span: Option<Span>,
}

pub fn security_level(bits: usize) -> Result<Security, Error> {
    Security::new(bits)
        .ok_or_else(|| Error::Program(format!("security must be 40, 64 or 128, not {bits}")))
}

pub(crate) fn check_field(field_bits: usize, security: Security) -> Result<(), Error> {
    let (level, smallest) = (security.bits(), security.smallest_field());
    match field_bits {
        64 | 128 | 256 if field_bits >= smallest => Ok(()),
        64 | 128 | 256 => Err(Error::Program(format!(
            "security {level} needs a field of at least {smallest} bits, not {field_bits}"
        ))),
        _ => Err(Error::Program(format!("field must be 64, 128 or 256, not {field_bits}"))),
    }
}

pub(crate) fn check_parties(count: usize) -> Result<(), Error> {
    if (2..=MOST_PARTIES).contains(&count) {
        return Ok(());
    }
    Err(Error::Program(format!("there must be 2 to {MOST_PARTIES} parties, not {count}")))
}

/// The prime, as little-endian words.
pub fn modulus(field_bits: usize) -> Result<&'static [u64], Error> {
    check_field(field_bits, Security::DEFAULT)?;
    Ok(in_field!(field_bits, F => F::MODULUS))
}

pub fn curve_order() -> &'static [u64] {
    CurveOrder::MODULUS
}

pub fn widest_masked(field_bits: usize, security: usize, parties: usize) -> Result<usize, Error> {
    Ok(widest(field_bits, security_level(security)?, parties))
}

pub(crate) fn invalid(what: impl std::fmt::Display) -> Error {
    Error::Program(format!("the compiled program is invalid, which is a bug in cotally: {what}"))
}

/// Two integers of the field, in order.
fn are_bounds<F: PrimeField>(both: &Integers) -> bool {
    let half = (-F::ONE).shift_right(1);
    let in_order = |low: F, high: F| !(high + half).is_below(low + half);
    both.fit::<F>() && matches!(both.residues()[..], [low, high] if in_order(low, high))
}

pub(crate) fn product(factors: &[usize]) -> usize {
    factors.iter().fold(1, |product, &factor| product.saturating_mul(factor))
}

impl Code {
    pub fn parties(&self) -> &[String] {
        &self.parties
    }

    /// Of its longest array, in the clear.
    pub fn largest_bytes(&self) -> usize {
        self.nodes.iter().map(|node| node.len).max().unwrap_or(0) * self.field_bits / 8
    }

    pub fn new(text: &str, blobs: Vec<Vec<u8>>) -> Result<Self, Error> {
        let listing: Listing = serde_json::from_str(text).map_err(invalid)?;
        let Listing {
            field_bits,
            curve,
            security,
            wrap_from,
            parties,
            instructions,
            spans,
            outputs,
        } = listing;
        let security = security_level(security)?;
        check_field(field_bits, security)?;
        check_parties(parties.len())?;
        let digest = blobs
            .iter()
            .fold(Hash::new("code").with(text.as_bytes()), |hash, blob| hash.with(blob))
            .digest();
        let mut code = Self {
            field_bits,
            curve: curve && field_bits == 256,
            security,
            wrap_from,
            parties,
            nodes: Vec::new(),
            circuits: HashMap::new(),
            placements: Default::default(),
            outputs,
            blobs,
            digest,
        };

        for (number, op) in instructions.into_iter().enumerate() {
            code.check_boolean(&op)?;
            let (len, public) =
                code.result_of(&op).ok_or_else(|| invalid(format!("instruction {number}")))?;
            if len > LONGEST_ARRAY {
                return Err(Error::Program(format!(
                    "an array has {len} elements, and the limit is 2**35"
                )));
            }
            code.nodes.push(Node { op, len, public, span: spans.get(number).copied().flatten() });
        }
        let is_sound = |output: &Output| {
            let secret = code.nodes.get(output.value).is_some_and(|value| !value.public);
            secret && output.to.is_none_or(|party| party < code.parties.len())
        };
        if !code.outputs.iter().all(is_sound) {
            return Err(invalid("an output"));
        }
        code.placement(code.plainest_strategy())?;
        Ok(code)
    }

    pub(crate) fn wraps(&self, bits: usize) -> bool {
        self.wrap_from.is_some_and(|least| bits >= least)
    }

    pub(crate) fn integers(&self, blob: Blob) -> Option<Integers> {
        Integers::from_bytes(self.blobs.get(blob.blob)?, blob.words)
    }

    /// Each `input` instruction's number and request, and its bounds if it has any.
    pub(crate) fn inputs<F: PrimeField>(
        &self,
    ) -> impl Iterator<Item = (usize, Request<F>, Option<[F; 2]>)> {
        self.nodes.iter().enumerate().filter_map(|(number, node)| {
            let Op::Input { len, owner, bounds, enforce } = node.op else { return None };
            let bounds = bounds.and_then(|blob| self.integers(blob)?.residues().try_into().ok());
            let span = bounds.filter(|_| enforce).map(|[low, high]: [F; 2]| high - low);
            // A range of the whole field leaves nothing to enforce.
            let span = span.filter(|&span| span != -F::ONE);
            Some((number, Request { owner, count: len, span }, bounds))
        })
    }

    /// The length of the result and whether it is public; `None` if the operands do not fit.
    fn result_of(&self, op: &Op) -> Option<(usize, bool)> {
        let operands = op.operands().into_iter().map(|operand| self.nodes.get(operand));
        let operands: Vec<&Node> = operands.collect::<Option<_>>()?;
        let lens: Vec<usize> = operands.iter().map(|operand| operand.len).collect();
        let some_secret = operands.iter().any(|operand| !operand.public);
        let all_secret = operands.iter().all(|operand| !operand.public);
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
                let circuit = &self.circuits[&text];
                let length = |&width: &usize| product(&[instances, pieces(width, in_bytes)]);
                let fits = circuit.input_widths().iter().map(length).eq(lens);
                let len = circuit.output_widths().iter().map(length).fold(0, usize::saturating_add);
                secret(len, fits && len > 0)
            }
            Op::Cipher { key_bytes, .. } => {
                let block_bytes = self.cipher(op).ok()?.block_bytes();
                let keys = [1, lens[1] / block_bytes].map(|keys| keys * key_bytes);
                secret(
                    lens[1],
                    lens[1] > 0 && lens[1].is_multiple_of(block_bytes) && keys.contains(&lens[0]),
                )
            }
            Op::Select { .. } | Op::Weights(_) | Op::Boolean(_) => None,
            Op::After { .. } | Op::Multiples { .. } | Op::TimesBlinded { .. } => None,
            Op::Sort { batch, rows, columns, .. } | Op::Permute { batch, rows, columns, .. } => {
                let fits = lens == [product(&[batch, rows]), product(&[batch, columns, rows])];
                secret(lens[1], fits && all_secret)
            }
            Op::Lookup { table, entries, columns, .. } => {
                let size = self.integers(table)?.len();
                secret(
                    product(&[lens[0], columns]),
                    size > 0 && size == product(&[columns, entries]),
                )
            }
            Op::Require { .. } => secret(lens[1], lens[0] > 0 && all_secret),
            Op::Decompose { bits, low, .. } => secret(product(&[lens[0], low]), low <= bits),
            Op::Random { len } => Some((len, false)),
            Op::Mimc { constants, .. } => {
                let fits = self.integers(constants)?.len() > 0 && [1, lens[1]].contains(&lens[0]);
                secret(lens[1], fits && all_secret && self.field_bits > 64 && !self.curve)
            }
            Op::Legendre { .. } => secret(lens[0], self.field_bits == 256 && !self.curve),
            Op::Exponentiate { .. } => secret(lens[0], self.curve),
            Op::Disclose { width, context, .. } => {
                let rows = lens[0].checked_div(width)?;
                let fits = lens[0] == rows * width && [1, rows].contains(&lens[1]);
                secret(rows, fits && all_secret && context < self.blobs.len())
            }
        }
    }

    /// Reads a circuit, and refuses Boolean work that cannot be done in this setting.
    fn check_boolean(&mut self, op: &Op) -> Result<(), Error> {
        match op {
            Op::Cipher { .. } => drop(self.cipher(op)?),
            Op::Circuit { text, engine, .. } => {
                engine
                    .as_ref()
                    .map(|name| parse_engine_for(name, self.parties.len()))
                    .transpose()?;
                if !self.circuits.contains_key(text) {
                    let bytes = self.blobs.get(*text).ok_or_else(|| invalid("a circuit"))?;
                    let circuit = Circuit::parse(str::from_utf8(bytes).map_err(invalid)?);
                    self.circuits.insert(*text, circuit.map_err(invalid)?.into());
                }
            }
            _ => return Ok(()),
        }
        self.allow_boolean("a cipher or circuit")
    }

    pub(crate) fn allow_boolean(&self, what: &str) -> Result<(), Error> {
        if self.security.smallest_field() > 128 {
            return Err(Error::Program(format!(
                "{what} needs security 40 or 64; 128 is for the prime field only"
            )));
        }
        Ok(())
    }

    pub(crate) fn cipher(&self, op: &Op) -> Result<Cipher, Error> {
        let Op::Cipher { name, method, key_bytes, .. } = op else { unreachable!("it is a cipher") };
        Cipher::new(name, method, *key_bytes, self.parties.len()).map_err(Error::Program)
    }
}

/// The elements that stand for one input or output of a circuit.
pub(crate) fn pieces(width: usize, in_bytes: bool) -> usize {
    if in_bytes { width.div_ceil(8) } else { 1 }
}
