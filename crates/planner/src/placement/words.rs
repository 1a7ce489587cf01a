//! Lowers integer instructions to circuits on planes of bits.

use boolean::{Adder, Netlist, Wire};
use ir::{BitWidth, Op, Operator};

use super::graph::{Factor, Select};
use super::lower::Lowering;
use super::{BitOp, Nonlinear};

/// Integers in two's complement: the first planes of an instruction's result.
#[derive(Clone, Copy)]
pub struct Word {
    pub array: usize,
    pub bit_width: BitWidth,
}

/// For so few elements, the rounds of a rippling carry cost more than the gates that save them.
pub fn is_few(len: usize) -> bool {
    len <= 128
}

pub fn extended(mut wires: Vec<Wire>, signed: bool, width: usize) -> Vec<Wire> {
    wires.resize(width, if signed { wires[wires.len() - 1] } else { Wire::ZERO });
    wires
}

impl Word {
    pub fn wires(self, netlist: &mut Netlist, width: usize) -> Vec<Wire> {
        let wires = (0..self.bit_width.total()).map(|plane| netlist.input([self.array, plane]));
        extended(wires.collect(), self.bit_width.signed, width)
    }
}

impl Lowering<'_> {
    pub fn in_bits(&mut self, number: usize) -> Word {
        let node = &self.graph.nodes[number];
        let (len, bit_width) = (node.len, node.bit_width.expect("it has a circuit"));
        let (width, adder, netlist) = (bit_width.total(), self.adder(len), &mut Netlist::default());
        let wires = match node.op {
            Op::Input { .. } => return self.input(number),
            Op::View { .. } | Op::Take { .. } | Op::Concat { .. } => {
                let mut op = node.op.clone();
                op.operands_mut()
                    .into_iter()
                    .for_each(|operand| *operand = self.planes_of(*operand, width));
                return Word { array: self.rearrange(op, len, width), bit_width };
            }
            Op::Circuit { .. } | Op::Cipher { .. } => {
                return Word { array: self.block_function(number), bit_width };
            }
            Op::Binary(ref op) => return Word { array: self.binary(op.clone(), len), bit_width },
            Op::Sum { a, outer, inner, .. } => {
                let word = self.word_of(a);
                return self.sum_in_bits(word, [outer, inner], bit_width);
            }
            Op::LessThanZero { a, .. } => {
                let signed =
                    self.graph.nodes[a].bit_width.is_some_and(|bit_width| bit_width.signed);
                return self.predicate(
                    a,
                    |_, wires| if signed { wires[wires.len() - 1] } else { Wire::ZERO },
                );
            }
            Op::IsZero { a, .. } => {
                return self.predicate(a, |netlist, wires| !netlist.any(&wires));
            }
            Op::ShiftRight { a, by, .. } => self.wires_of(netlist, a, by + width).split_off(by),
            Op::Add { .. }
                if let Some(&Select { condition, if_one, if_zero }) =
                    self.graph.selects.get(&number) =>
            {
                let [c, x, y] = [condition, if_one, if_zero]
                    .map(|operand| self.wires_of(netlist, operand, width));
                x.into_iter().zip(y).map(|(x, y)| netlist.select(c[0], x, y)).collect()
            }
            Op::Add { a, b } => {
                let [a, b] = [a, b].map(|operand| self.wires_of(netlist, operand, width));
                netlist.sum(adder, &a, &b, Wire::ZERO)
            }
            Op::Sub { a, b } => {
                let [a, b] = [a, b].map(|operand| self.wires_of(netlist, operand, width));
                if self.is_read_only_by(number, |op| matches!(op, Op::IsZero { .. })) {
                    // It is zero just when the difference is, and takes no gate.
                    a.into_iter().zip(b).map(|(a, b)| netlist.xor(a, b)).collect()
                } else {
                    netlist.difference(adder, &a, &b)
                }
            }
            Op::Mul { a, b } => {
                let (a, factor) = self.graph.as_scaling(a, b).expect("it has a circuit");
                let wires = self.wires_of(netlist, a, width).into_iter();
                match factor {
                    Factor::PowerOfTwo(by) => {
                        std::iter::repeat_n(Wire::ZERO, by).chain(wires).take(width).collect()
                    }
                    Factor::Bit(bit) => {
                        let bit = self.wires_of(netlist, bit, 1)[0];
                        wires.map(|wire| netlist.and(bit, wire)).collect()
                    }
                }
            }
            Op::Bitwise { a, b, operator, .. } => {
                let [a, b] = [a, b].map(|operand| self.wires_of(netlist, operand, width));
                let gate = match operator {
                    Operator::And => Netlist::and,
                    Operator::Or => Netlist::or,
                    Operator::Xor => Netlist::xor,
                };
                a.into_iter().zip(b).map(|(a, b)| gate(netlist, a, b)).collect()
            }
            _ => unreachable!("it has a circuit"),
        };
        let reads_sign = |op: &Op| matches!(op, Op::LessThanZero { .. });
        if bit_width.signed && self.is_read_only_by(number, reads_sign) {
            let sign = self.compile(netlist, &wires[width - 1..], len);
            return Word { array: sign, bit_width: BitWidth { bits: 0, signed: true } };
        }
        Word { array: self.compile(netlist, &wires, len), bit_width }
    }

    /// Whether the node's only use is in circuits for instructions of that kind.
    fn is_read_only_by(&self, number: usize, kind: impl Fn(&Op) -> bool) -> bool {
        let is_such = |&user: &usize| self.choice.in_bits[user] && kind(&self.graph.nodes[user].op);
        self.graph.users[number].iter().flatten().all(is_such)
            && self.code.outputs.iter().all(|output| output.value != number)
    }

    /// The owner gives its distance from the lower bound, which bits keep in range by themselves
    /// unless the range ends before they do.
    fn input(&mut self, number: usize) -> Word {
        let node = &self.graph.nodes[number];
        let Op::Input { len, owner, bounds: Some(bounds), enforce } = node.op else {
            unreachable!("it has a circuit")
        };
        let (bounds, bit_width) = (
            self.code.integers(bounds).expect("checked"),
            node.bit_width.expect("it has a circuit"),
        );
        let (adder, netlist) = (self.adder(len), &mut Netlist::default());
        let [low, high] = [0, 1].map(|end| {
            Vec::from_iter(
                (0..=self.code.field_bits).map(|bit| Wire::constant(bounds.bit(end, bit))),
            )
        });
        let reach = netlist.difference(Adder::Ripple, &high, &low);
        let bits = reach.iter().rposition(|&bit| bit == Wire::ONE).unwrap_or(0) + 1;

        let mut offsets = Word {
            array: self.emit(node.op.clone(), len, bits, false),
            bit_width: BitWidth::unsigned(bits),
        };
        let wires = offsets.wires(netlist, bits + 1);
        let beyond = netlist.difference(adder, &reach[..=bits], &wires)[bits];
        if enforce && beyond != Wire::ZERO {
            let flags = self.compile(netlist, &[beyond], len);
            let garbled = self.instructions[flags].garbled;
            let (flags, a) = (self.as_shares(flags), self.in_form(offsets.array, garbled));
            offsets.array = self.emit(BitOp::Enforce { flags, a, owner }, len, bits, garbled);
        }
        if !low.contains(&Wire::ONE) && bits >= bit_width.total() {
            return Word { array: offsets.array, bit_width };
        }
        let wires = offsets.wires(netlist, bit_width.total());
        let values = netlist.sum(adder, &wires, &low[..bit_width.total()], Wire::ZERO);
        Word { array: self.compile(netlist, &values, len), bit_width }
    }

    pub fn readers(&self, number: usize) -> impl Iterator<Item = usize> {
        self.graph.users[number].iter().flatten().copied().filter(|&user| self.choice.in_bits[user])
    }

    /// From the field, it has only the planes that its users read.
    fn word_of(&mut self, number: usize) -> Word {
        if let Some(word) = self.words[number] {
            return word;
        }
        let (node, read) = (
            &self.graph.nodes[number],
            self.readers(number).map(|user| self.graph.bits_read(user, number)).max(),
        );
        let (mut bit_width, width) =
            (node.bit_width.expect("its user has a circuit"), read.expect("it has that user"));
        if width < bit_width.total() {
            bit_width = BitWidth::unsigned(width);
        }
        let array = if node.public {
            let a = self.cells_of(number);
            self.emit(BitOp::Public { a }, node.len, width, false)
        } else {
            self.unmask_node(number, width, |_, wires| wires)
        };
        *self.words[number].insert(Word { array, bit_width })
    }

    pub fn wires_of(&mut self, netlist: &mut Netlist, number: usize, width: usize) -> Vec<Wire> {
        match &self.graph.constants[number] {
            Some(value) => (0..width).map(|bit| Wire::constant(value.bit(0, bit))).collect(),
            None => self.word_of(number).wires(netlist, width),
        }
    }

    /// An instruction whose first planes are the node's lowest `width` bits.
    pub fn planes_of(&mut self, number: usize, width: usize) -> usize {
        let (netlist, len) = (&mut Netlist::default(), self.graph.nodes[number].len);
        if self.graph.constants[number].is_none() && self.word_of(number).bit_width.total() >= width
        {
            return self.word_of(number).array;
        }
        let wires = self.wires_of(netlist, number, width);
        self.compile(netlist, &wires, len)
    }

    pub fn adder(&self, len: usize) -> Adder {
        if self.strategy.domain != Nonlinear::Garbled && is_few(len) {
            Adder::Prefix
        } else {
            Adder::Ripple
        }
    }
}
