//! Writes a placement's instructions: here those of the field, and in `words` the Boolean ones.

use std::collections::HashMap;

use super::choose::Choice;
use super::graph::Graph;
use super::reuse::{Reuse, shared_factors};
use super::words::Word;
use super::{BitOp, Instruction, Output, Placement, Strategy};
use crate::Code;
use crate::listing::{Op, Operator, Span};

pub struct Lowering<'a> {
    pub code: &'a Code,
    pub graph: &'a Graph,
    pub choice: &'a Choice,
    pub strategy: Strategy,
    pub instructions: Vec<Instruction>,
    pub inputs: Vec<usize>,
    /// By node: its result in each world, once that is needed.
    pub cells: Vec<Option<usize>>,
    pub words: Vec<Option<Word>>,
    /// For planes that are shares, the same as garbled wires, and the other way round.
    pub twins: HashMap<usize, usize>,
    pub reuse: Reuse,
    /// The node that is being lowered.
    pub origin: usize,
}

pub fn lower(code: &Code, graph: &Graph, strategy: Strategy, choice: &Choice) -> Placement {
    let (count, (instructions, inputs, twins)) = (graph.nodes.len(), Default::default());
    let (cells, words) = (vec![None; count], vec![None; count]);
    let may_take_tiles =
        |number: usize| strategy.tiled && graph.users[number].is_some() && !choice.in_bits[number];
    let mut lowering = Lowering {
        code,
        graph,
        choice,
        strategy,
        instructions,
        inputs,
        cells,
        words,
        twins,
        reuse: Reuse::of(shared_factors(&graph.nodes, may_take_tiles)),
        origin: 0,
    };
    for number in (0..count).filter(|&number| graph.users[number].is_some()) {
        lowering.origin = number;
        if choice.in_bits[number] {
            lowering.words[number] = Some(lowering.in_bits(number));
        } else {
            let cells = lowering.in_field(number);
            (lowering.cells[number], lowering.instructions[cells].span) =
                (Some(cells), graph.nodes[number].span);
        }
    }
    let output = |&crate::listing::Output { value, to }| match lowering.words[value] {
        Some(Word { array, span }) if choice.in_bits[value] => {
            Output { value: lowering.as_shares(array), to, span: Some(span) }
        }
        _ => Output { value: lowering.cells_of(value), to, span: None },
    };
    let outputs = code.outputs.iter().map(output).collect();
    Placement { strategy, instructions: lowering.instructions, inputs: lowering.inputs, outputs }
}

impl Lowering<'_> {
    pub fn emit(&mut self, op: Op, len: usize, planes: usize, garbled: bool) -> usize {
        let keeps_public = matches!(op, Op::View { .. } | Op::Take { .. } | Op::Decompose { .. });
        let public = matches!(op, Op::Public { .. } | Op::Weights(_))
            || keeps_public && self.instructions[op.operands()[0]].public;
        self.inputs.extend(matches!(op, Op::Input { .. }).then_some(self.instructions.len()));
        let (origin, masking, task) = (self.origin, None, None);
        self.instructions.push(Instruction {
            op,
            len,
            public,
            planes,
            garbled,
            origin,
            span: None,
            masking,
            task,
        });
        self.instructions.len() - 1
    }

    pub fn cells_of(&mut self, number: usize) -> usize {
        if self.cells[number].is_none() {
            self.cells[number] =
                Some(self.word_to_field(self.words[number].expect("operands come first")));
        }
        self.cells[number].expect("it has just been set")
    }

    pub fn word_to_field(&mut self, Word { array, span }: Word) -> usize {
        let op =
            BitOp::ToField { a: self.as_shares(array), width: span.width(), signed: span.signed };
        self.emit(Op::Boolean(op), self.instructions[array].len, 0, false)
    }

    fn in_field(&mut self, number: usize) -> usize {
        let (mut op, len) = (self.graph.nodes[number].op.clone(), self.graph.nodes[number].len);
        if let Op::Sum { a, outer, axis, inner } = op
            && let Some(word) = self.words[a].filter(|_| self.choice.in_bits[a])
            && self.graph.users[a]
                .iter()
                .flatten()
                .all(|&user| user == number || self.choice.in_bits[user])
        {
            return self.sum_of_words(word, [outer, axis, inner]);
        }
        let nodes = op.operands();
        op.operands_mut().into_iter().for_each(|operand| *operand = self.cells_of(*operand));
        match op {
            Op::Mul { a, b } => self.product([a, b], [Some(nodes[0]), Some(nodes[1])]),
            Op::Matmul { a, b, .. } if let Some(product) = self.with_shared_factor([a, b]) => {
                product
            }
            Op::Select { condition, if_one, if_zero } => {
                let difference = self.elementwise(Op::Sub { a: if_one, b: if_zero });
                let change = self.product([condition, difference], [Some(nodes[0]), None]);
                self.elementwise(Op::Add { a: if_zero, b: change })
            }
            Op::Bitwise { a, b, operator, .. } => {
                let both = self.and_in_field(number, [a, b]);
                let (mut result, subtractions) = match operator {
                    Operator::And => return both,
                    Operator::Or => (self.elementwise(Op::Add { a, b }), 1),
                    Operator::Xor => (self.elementwise(Op::Add { a, b }), 2),
                };
                (0..subtractions)
                    .for_each(|_| result = self.elementwise(Op::Sub { a: result, b: both }));
                result
            }
            Op::ShiftRight { a, bits, by } if self.choice.compares_in_bits[number] => {
                let (upper, carry) = self.upper_and_carry(a, bits, by);
                let carry = self.word_to_field(carry);
                self.elementwise(Op::Add { a: upper, b: carry })
            }
            Op::Sort { .. } if self.choice.compares_in_bits[number] => {
                let sort = BitOp::Sort(self.bit_sort(&op).into());
                self.emit(Op::Boolean(sort), len, 0, false)
            }
            _ => self.emit(op, len, 0, false),
        }
    }

    pub fn elementwise(&mut self, op: Op) -> usize {
        let lens = op.operands().into_iter().map(|operand| self.instructions[operand].len);
        let len = lens.reduce(|a, b| if a == 1 { b } else { a }).expect("it has operands");
        self.emit(op, len, 0, false)
    }

    /// The products of the operands' bits, weighted.
    fn and_in_field(&mut self, number: usize, operands: [usize; 2]) -> usize {
        let (node, graph) = (&self.graph.nodes[number], self.graph);
        let spans = node
            .op
            .operands()
            .into_iter()
            .map(|operand| graph.nodes[operand].span.expect("it was claimed"));
        let spans = Vec::from_iter(spans);
        let unsigned = spans.iter().filter(|span| !span.signed).min_by_key(|span| span.bits);
        let span = unsigned
            .copied()
            .unwrap_or(Span { bits: spans[0].bits.max(spans[1].bits), signed: true });
        let (rows, inner) = (node.len, span.width());
        let [a, b] = [0, 1].map(|side| {
            let (len, bits) =
                (self.instructions[operands[side]].len, spans[side].bits.max(inner - 1));
            let a = self.emit(
                Op::Decompose { a: operands[side], bits, low: inner },
                len * inner,
                0,
                false,
            );
            let spread = Op::View { a, offset: 0, shape: vec![rows, inner], strides: vec![0, 1] };
            if len == rows { a } else { self.emit(spread, rows * inner, 0, false) }
        });
        let (a, b) =
            (self.elementwise(Op::Mul { a, b }), self.emit(Op::Weights(span), inner, 0, false));
        self.emit(Op::Matmul { a, b, batch: 1, rows, inner, columns: 1 }, rows, 0, false)
    }
}
