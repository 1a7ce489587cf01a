//! The listing as placement sees it: with choices recognised, and with what each bit operation reads.

use crate::code::Node;
use crate::listing::{Op, Span};
use crate::{Code, Integers};

pub struct Graph {
    pub nodes: Vec<Node>,
    /// Of each node that an input, a check or an output needs. `None` for the others.
    pub users: Vec<Option<Vec<usize>>>,
    /// The value of each public array whose elements are known to be all the same.
    pub constants: Vec<Option<Integers>>,
    /// The widest operand of a mask that the field was chosen for.
    pub widest_masked: usize,
    pub wrap_from: Option<usize>,
    pub parties: usize,
}

pub fn is_nonlinear(op: &Op) -> bool {
    claimed_bits(op).is_some() || matches!(op, Op::Sort { .. })
}

/// What the compiler promises of every secret operand.
fn claimed_bits(op: &Op) -> Option<usize> {
    match *op {
        Op::LessThanZero { bits, .. }
        | Op::IsZero { bits, .. }
        | Op::ShiftRight { bits, .. }
        | Op::Bitwise { bits, .. }
        | Op::Circuit { bits, .. }
        | Op::Cipher { bits, .. } => Some(bits),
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
            let signed = !matches!(op, Op::Circuit { .. } | Op::Cipher { .. });
            op.operands()
                .into_iter()
                .for_each(|operand| narrow(&mut nodes[operand], Span { bits, signed }));
            match op {
                Op::LessThanZero { .. } | Op::IsZero { .. } => {
                    narrow(&mut nodes[number], Span::BIT)
                }
                Op::ShiftRight { by, .. } => {
                    narrow(&mut nodes[number], Span { bits: bits - by, signed })
                }
                Op::Circuit { text, in_bytes: false, .. } => {
                    let widest = code.circuits[&text].output_widths().iter().max();
                    narrow(
                        &mut nodes[number],
                        Span::unsigned(*widest.expect("the code was checked")),
                    );
                }
                Op::Circuit { .. } | Op::Cipher { .. } => {
                    narrow(&mut nodes[number], Span::unsigned(8))
                }
                _ => narrow(&mut nodes[number], Span { bits, signed }),
            }
        }
        let masked = nodes.iter().filter_map(|node| {
            claimed_bits(&node.op).or(node.op.masked_bits().map(|(bits, _)| bits))
        });
        let widest_masked = masked.max().unwrap_or(0);

        let users = users_of(code, &nodes);
        for number in 0..nodes.len() {
            if let Some(select) = as_select(&nodes, &users, number) {
                nodes[number].op = select;
            }
        }
        Self {
            users: users_of(code, &nodes),
            nodes,
            constants,
            widest_masked,
            wrap_from: code.wrap_from,
            parties: code.parties.len(),
        }
    }

    /// For a node that has a span.
    pub fn width(&self, number: usize) -> usize {
        self.nodes[number].span.map_or(0, Span::width)
    }

    /// Whether the Boolean world can compute it.
    pub fn has_circuit(&self, number: usize) -> bool {
        let Node { op, len, public, span } = &self.nodes[number];
        let known = match *op {
            Op::Input { bounds, .. } => bounds.is_some(),
            Op::Mul { a, b } => self.as_scaling(a, b).is_some(),
            Op::Add { .. } | Op::Sub { .. } | Op::Select { .. } => true,
            Op::View { .. } | Op::Take { .. } | Op::Concat { .. } => true,
            _ => claimed_bits(op).is_some(),
        };
        let operands_fit =
            || op.operands().iter().all(|&operand| self.nodes[operand].span.is_some());
        known && *len > 0 && !public && span.is_some() && operands_fit()
    }

    /// The one kind of product that is cheap in bits.
    pub fn as_scaling(&self, a: usize, b: usize) -> Option<(usize, Factor)> {
        let power_of_two = |factor: usize| {
            let (value, span) = (self.constants[factor].as_ref()?, self.nodes[factor].span?);
            let ones = Vec::from_iter((0..=span.bits).filter(|&position| value.bit(0, position)));
            (ones.len() == 1 && ones[0] < span.bits).then(|| Factor::PowerOfTwo(ones[0]))
        };
        let bit = |factor: usize| {
            (self.nodes[factor].span == Some(Span::BIT)).then_some(Factor::Bit(factor))
        };
        let either =
            |read: &dyn Fn(usize) -> Option<Factor>| Some(a).zip(read(b)).or(Some(b).zip(read(a)));
        either(&power_of_two).or_else(|| either(&bit))
    }

    /// How many of the operand's lowest bits the circuit for `user` reads.
    pub fn bits_read(&self, user: usize, operand: usize) -> usize {
        self.width(operand).min(match self.nodes[user].op {
            Op::Add { .. } | Op::Sub { .. } | Op::Mul { .. } => self.width(user),
            Op::Select { .. } | Op::Bitwise { .. } => self.width(user),
            _ => usize::MAX,
        })
    }
}

pub enum Factor {
    PowerOfTwo(usize),
    Bit(usize),
}

fn narrow(node: &mut Node, claim: Span) {
    let old = node.span.unwrap_or(claim);
    node.span = Some(Span { bits: old.bits.min(claim.bits), signed: old.signed && claim.signed });
}

fn users_of(code: &Code, nodes: &[Node]) -> Vec<Option<Vec<usize>>> {
    let is_root =
        |node: &Node| matches!(node.op, Op::Input { .. } | Op::Require { .. }).then(Vec::new);
    let mut users: Vec<Option<Vec<usize>>> = nodes.iter().map(is_root).collect();
    code.outputs.iter().for_each(|output| users[output.value] = Some(Vec::new()));
    for (number, node) in nodes.iter().enumerate().rev() {
        if users[number].is_some() {
            node.op
                .operands()
                .into_iter()
                .for_each(|operand| users[operand].get_or_insert_default().push(number));
        }
    }
    users
}

/// y + c·(x − y) for a secret bit c, whose product nothing else uses.
fn as_select(nodes: &[Node], users: &[Option<Vec<usize>>], number: usize) -> Option<Op> {
    let Op::Add { a, b } = nodes[number].op else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(if_zero, product)| {
        let Op::Mul { a, b } = nodes[product].op else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(condition, difference)| {
            let Op::Sub { a: if_one, b } = nodes[difference].op else { return None };
            let is_bit = nodes[condition].span == Some(Span::BIT) && !nodes[condition].public;
            let alone = users[product].as_ref().is_some_and(|users| users.len() == 1);
            (b == if_zero && is_bit && alone).then_some(Op::Select { condition, if_one, if_zero })
        })
    })
}
