//! Writes a placement's instructions: here those of the field, and in `words` the Boolean ones.

use std::collections::HashMap;

use ir::{BitWidth, Holder, Op, Operator, OwnerOp};

use super::PlacedOp::{self, Listed};
use super::choose::Choice;
use super::graph::{Graph, Select};
use super::reuse::{Reuse, shared_factors};
use super::words::Word;
use super::{BitOp, Instruction, Output, Placement, Strategy};
use crate::Code;

pub struct Lowering<'a> {
    pub code: &'a Code,
    pub graph: &'a Graph,
    pub choice: &'a Choice,
    pub strategy: Strategy,
    pub instructions: Vec<Instruction>,
    pub inputs: Vec<usize>,
    /// By node: its result in each domain, once that is needed.
    pub cells: Vec<Option<usize>>,
    pub words: Vec<Option<Word>>,
    /// For planes that are shares, the same as garbled wires, and the other way round.
    pub other_forms: HashMap<usize, usize>,
    pub reuse: Reuse,
    /// The node that is being lowered.
    pub origin: usize,
}

pub fn lower(code: &Code, graph: &Graph, strategy: Strategy, choice: &Choice) -> Placement {
    let (count, (instructions, inputs, other_forms)) = (graph.nodes.len(), Default::default());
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
        other_forms,
        reuse: Reuse::of(shared_factors(&graph.nodes, &graph.selects, may_take_tiles)),
        origin: 0,
    };
    for number in (0..count).filter(|&number| graph.users[number].is_some()) {
        lowering.origin = number;
        if choice.in_bits[number] {
            lowering.words[number] = Some(lowering.in_bits(number));
        } else {
            let cells = lowering.in_field(number);
            (lowering.cells[number], lowering.instructions[cells].bit_width) =
                (Some(cells), graph.nodes[number].bit_width);
            if graph.nodes[number].public {
                let instruction = &mut lowering.instructions[cells];
                (instruction.public, instruction.holder) = (true, graph.nodes[number].holder);
            }
        }
    }
    let output = |&ir::Output { value, to }| match lowering.words[value] {
        Some(Word { array, bit_width }) if choice.in_bits[value] => {
            Output { value: lowering.as_shares(array), to, bit_width: Some(bit_width) }
        }
        _ => Output { value: lowering.cells_of(value), to, bit_width: None },
    };
    let outputs = code.outputs.iter().map(output).collect();
    Placement { strategy, instructions: lowering.instructions, inputs: lowering.inputs, outputs }
}

impl Lowering<'_> {
    pub fn emit(
        &mut self,
        op: impl Into<PlacedOp>,
        len: usize,
        planes: usize,
        garbled: bool,
    ) -> usize {
        let op = op.into();
        let keeps_public =
            matches!(op, Listed(Op::View { .. } | Op::Take { .. } | Op::Decompose { .. }));
        let public = matches!(op, Listed(Op::Public { .. }) | PlacedOp::Weights(_))
            || keeps_public && self.instructions[op.operands()[0]].public;
        self.inputs
            .extend(matches!(op, Listed(Op::Input { .. })).then_some(self.instructions.len()));
        let (origin, masking, task) = (self.origin, None, None);
        self.instructions.push(Instruction {
            op,
            len,
            public,
            holder: if public { Holder::Everyone } else { Holder::Nobody },
            planes,
            garbled,
            origin,
            bit_width: None,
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

    pub fn word_to_field(&mut self, Word { array, bit_width }: Word) -> usize {
        let op = BitOp::ToField {
            a: self.as_shares(array),
            width: bit_width.total(),
            signed: bit_width.signed,
        };
        self.emit(op, self.instructions[array].len, 0, false)
    }

    fn in_field(&mut self, number: usize) -> usize {
        if let Some(&select) = self.graph.selects.get(&number) {
            return self.select_in_field(select);
        }
        let (mut op, len) = (self.graph.nodes[number].op.clone(), self.graph.nodes[number].len);
        if let Op::Owner(OwnerOp::Own { a }) = op {
            let input = self.inputs.iter().position(|&at| self.instructions[at].origin == a);
            return self.emit(PlacedOp::Own(input.expect("it comes first")), len, 0, false);
        }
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
                self.emit(sort, len, 0, false)
            }
            Op::Select { .. } => self.selection(&op),
            _ => self.emit(op, len, 0, false),
        }
    }

    fn select_in_field(&mut self, Select { condition, if_one, if_zero }: Select) -> usize {
        let [bit, if_one, if_zero] = [condition, if_one, if_zero].map(|node| self.cells_of(node));
        let difference = self.elementwise(Op::Sub { a: if_one, b: if_zero });
        let change = self.product([bit, difference], [Some(condition), None]);
        self.elementwise(Op::Add { a: if_zero, b: change })
    }

    pub fn elementwise(&mut self, op: Op) -> usize {
        let lens = op.operands().into_iter().map(|operand| self.instructions[operand].len);
        let len = lens.reduce(|a, b| if a == 1 { b } else { a }).expect("it has operands");
        self.emit(op, len, 0, false)
    }

    /// The products of the operands' bits, weighted.
    fn and_in_field(&mut self, number: usize, operands: [usize; 2]) -> usize {
        let (node, graph) = (&self.graph.nodes[number], self.graph);
        let bit_widths = node
            .op
            .operands()
            .into_iter()
            .map(|operand| graph.nodes[operand].bit_width.expect("it was claimed"));
        let bit_widths = Vec::from_iter(bit_widths);
        let unsigned = bit_widths
            .iter()
            .filter(|bit_width| !bit_width.signed)
            .min_by_key(|bit_width| bit_width.bits);
        let bit_width = unsigned
            .copied()
            .unwrap_or(BitWidth { bits: bit_widths[0].bits.max(bit_widths[1].bits), signed: true });
        let (rows, inner) = (node.len, bit_width.total());
        let [a, b] = [0, 1].map(|side| {
            let (len, bits) =
                (self.instructions[operands[side]].len, bit_widths[side].bits.max(inner - 1));
            let a = self.emit(
                Op::Decompose { a: operands[side], bits, low: inner },
                len * inner,
                0,
                false,
            );
            let spread = Op::View { a, offset: 0, shape: vec![rows, inner], strides: vec![0, 1] };
            if len == rows { a } else { self.emit(spread, rows * inner, 0, false) }
        });
        let (a, b) = (
            self.elementwise(Op::Mul { a, b }),
            self.emit(PlacedOp::Weights(bit_width), inner, 0, false),
        );
        self.emit(Op::Matmul { a, b, batch: 1, rows, inner, columns: 1 }, rows, 0, false)
    }
}
