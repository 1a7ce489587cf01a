//! The listing as placement sees it: with choices recognised, and with what each bit operation reads.

use std::collections::HashMap;

use ir::{BitWidth, Integers, Node, Op, OwnerOp};

use super::placed_op::masked_bits;
use crate::Code;

pub struct Graph {
    pub nodes: Vec<Node>,
    /// The sums that are choices. Those read the operands given here, and not their own.
    pub selects: Selects,
    /// Of each node that an input, a check or an output needs. `None` for the others.
    pub users: Vec<Option<Vec<usize>>>,
    /// The value of each public array whose elements are known to be all the same.
    pub constants: Vec<Option<Integers>>,
    /// The widest operand of a mask that the field was chosen for.
    pub widest_masked: usize,
    pub wrap_from: Option<usize>,
    pub parties: usize,
}

/// `if_zero` + `condition`·(`if_one` − `if_zero`), for a secret bit.
#[derive(Clone, Copy)]
pub struct Select {
    pub condition: usize,
    pub if_one: usize,
    pub if_zero: usize,
}

/// By node.
pub type Selects = HashMap<usize, Select>;

fn operands(nodes: &[Node], selects: &Selects, number: usize) -> Vec<usize> {
    match selects.get(&number) {
        Some(select) => vec![select.condition, select.if_one, select.if_zero],
        // It reads what the owner gave, and no shares.
        None if matches!(nodes[number].op, Op::Owner(OwnerOp::Own { .. })) => Vec::new(),
        None => nodes[number].op.operands(),
    }
}

pub fn is_nonlinear(op: &Op) -> bool {
    claimed_bits(op).is_some() || matches!(op, Op::Sort { .. } | Op::Select { .. })
}

/// Whether the prime field cannot compute it.
pub fn needs_bits(op: &Op) -> bool {
    matches!(op, Op::Circuit { .. } | Op::Cipher { .. } | Op::Binary(_))
}

/// What the compiler promises of every secret operand.
pub fn claimed_bits(op: &Op) -> Option<usize> {
    match *op {
        Op::LessThanZero { bits, .. }
        | Op::IsZero { bits, .. }
        | Op::ShiftRight { bits, .. }
        | Op::Bitwise { bits, .. }
        | Op::Circuit { bits, .. }
        | Op::Cipher { bits, .. } => Some(bits),
        // Its arrays pass for bytes, so that none is ever placed in the prime field.
        Op::Binary(_) => Some(8),
        _ => None,
    }
}

impl Graph {
    pub fn new(code: &Code) -> Self {
        let mut nodes = code.nodes.clone();
        let mut constants: Vec<Option<Integers>> = Vec::new();
        for number in 0..nodes.len() {
            let op = nodes[number].op.clone();
            constants.push(match op {
                Op::Public { values } if nodes[number].len == 1 => code.integers(values),
                Op::View { a, .. } | Op::Take { a, .. } => constants[a].clone(),
                _ => None,
            });
            let Some(bits) = claimed_bits(&op) else { continue };
            let signed = !needs_bits(&op);
            op.operands()
                .into_iter()
                .for_each(|operand| narrow(&mut nodes[operand], BitWidth { bits, signed }));
            match op {
                Op::LessThanZero { .. } | Op::IsZero { .. } => {
                    narrow(&mut nodes[number], BitWidth::BIT)
                }
                Op::ShiftRight { by, .. } => {
                    narrow(&mut nodes[number], BitWidth { bits: bits - by, signed })
                }
                Op::Circuit { text, in_bytes: false, .. } => {
                    let widest = code.blocks.circuits[&text].output_widths().iter().max();
                    narrow(
                        &mut nodes[number],
                        BitWidth::unsigned(*widest.expect("the code was checked")),
                    );
                }
                _ if !signed => narrow(&mut nodes[number], BitWidth::unsigned(8)),
                _ => narrow(&mut nodes[number], BitWidth { bits, signed }),
            }
        }
        let masked = nodes.iter().filter_map(|node| {
            claimed_bits(&node.op).or(masked_bits(&node.op).map(|(bits, _)| bits))
        });
        let widest_masked = masked.max().unwrap_or(0);

        let users = users_of(code, &nodes, &Selects::new());
        keep_private(code, &mut nodes, &users);
        let select = |number| Some((number, as_select(&nodes, &users, number)?));
        let selects = (0..nodes.len()).filter_map(select).collect();
        Self {
            users: users_of(code, &nodes, &selects),
            selects,
            nodes,
            constants,
            widest_masked,
            wrap_from: code.wrap_from,
            parties: code.parties.len(),
        }
    }

    pub fn operands(&self, number: usize) -> Vec<usize> {
        operands(&self.nodes, &self.selects, number)
    }

    /// For a node that has a bit width.
    pub fn width(&self, number: usize) -> usize {
        self.nodes[number].bit_width.map_or(0, BitWidth::total)
    }

    /// Whether the Boolean domain can compute it.
    pub fn has_circuit(&self, number: usize) -> bool {
        let Node { op, len, public, bit_width, .. } = &self.nodes[number];
        let known = match *op {
            Op::Input { bounds, .. } => bounds.is_some(),
            Op::Mul { a, b } => self.as_scaling(a, b).is_some(),
            Op::Add { .. } | Op::Sub { .. } => true,
            Op::View { .. } | Op::Take { .. } | Op::Concat { .. } => true,
            _ => claimed_bits(op).is_some(),
        };
        let operands_fit =
            || self.operands(number).iter().all(|&operand| self.nodes[operand].bit_width.is_some());
        known && *len > 0 && !public && bit_width.is_some() && operands_fit()
    }

    /// The one kind of product that is cheap in bits.
    pub fn as_scaling(&self, a: usize, b: usize) -> Option<(usize, Factor)> {
        let power_of_two = |factor: usize| {
            let (value, bit_width) =
                (self.constants[factor].as_ref()?, self.nodes[factor].bit_width?);
            let ones =
                Vec::from_iter((0..=bit_width.bits).filter(|&position| value.bit(0, position)));
            (ones.len() == 1 && ones[0] < bit_width.bits).then(|| Factor::PowerOfTwo(ones[0]))
        };
        let bit = |factor: usize| {
            (self.nodes[factor].bit_width == Some(BitWidth::BIT)).then_some(Factor::Bit(factor))
        };
        let either =
            |read: &dyn Fn(usize) -> Option<Factor>| Some(a).zip(read(b)).or(Some(b).zip(read(a)));
        either(&power_of_two).or_else(|| either(&bit))
    }

    /// How many of the operand's lowest bits the circuit for `user` reads.
    pub fn bits_read(&self, user: usize, operand: usize) -> usize {
        self.width(operand).min(match self.nodes[user].op {
            Op::Add { .. } | Op::Sub { .. } | Op::Mul { .. } => self.width(user),
            Op::Bitwise { .. } => self.width(user),
            _ => usize::MAX,
        })
    }
}

pub enum Factor {
    PowerOfTwo(usize),
    Bit(usize),
}

fn narrow(node: &mut Node, claim: BitWidth) {
    let old = node.bit_width.unwrap_or(claim);
    node.bit_width =
        Some(BitWidth { bits: old.bits.min(claim.bits), signed: old.signed && claim.signed });
}

/// An input that only its owner reads is never shared.
fn keep_private(code: &Code, nodes: &mut [Node], users: &[Option<Vec<usize>>]) {
    for node in &code.nodes {
        if let Op::Owner(OwnerOp::Own { a }) = node.op
            && users[a].as_ref().is_some_and(Vec::is_empty)
            && code.outputs.iter().all(|output| output.value != a)
        {
            (nodes[a].public, nodes[a].holder) = (true, node.holder);
        }
    }
}

fn users_of(code: &Code, nodes: &[Node], selects: &Selects) -> Vec<Option<Vec<usize>>> {
    let is_root =
        |node: &Node| matches!(node.op, Op::Input { .. } | Op::Require { .. }).then(Vec::new);
    let mut users: Vec<Option<Vec<usize>>> = nodes.iter().map(is_root).collect();
    code.outputs.iter().for_each(|output| users[output.value] = Some(Vec::new()));
    for number in (0..nodes.len()).rev() {
        if users[number].is_some() {
            operands(nodes, selects, number)
                .into_iter()
                .for_each(|operand| users[operand].get_or_insert_default().push(number));
        }
    }
    users
}

/// y + c·(x − y) for a secret bit c, whose product nothing else uses.
fn as_select(nodes: &[Node], users: &[Option<Vec<usize>>], number: usize) -> Option<Select> {
    let Op::Add { a, b } = nodes[number].op else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(if_zero, product)| {
        let Op::Mul { a, b } = nodes[product].op else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(condition, difference)| {
            let Op::Sub { a: if_one, b } = nodes[difference].op else { return None };
            let is_bit =
                nodes[condition].bit_width == Some(BitWidth::BIT) && !nodes[condition].public;
            let alone = users[product].as_ref().is_some_and(|users| users.len() == 1);
            (b == if_zero && is_bit && alone).then_some(Select { condition, if_one, if_zero })
        })
    })
}
