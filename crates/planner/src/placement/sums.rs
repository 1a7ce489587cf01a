//! A long sum of words is halved in the Boolean domain, since gates are cheaper than conversions.

use boolean::{Netlist, Wire};
use ir::{BitWidth, Op};

use super::lower::Lowering;
use super::words::Word;

/// Converting so few bits costs less than the rounds of another level.
const FEW_BITS: usize = 512;

impl Lowering<'_> {
    /// Along the middle axis. The result is in the field.
    pub fn sum_of_words(&mut self, mut word: Word, [outer, mut axis, inner]: [usize; 3]) -> usize {
        let mut odd_ones = Vec::new();
        while axis >= 4 && outer * axis * inner * word.bit_width.total() > FEW_BITS {
            let (half, bit_width) =
                (axis / 2, BitWidth { bits: word.bit_width.bits + 1, ..word.bit_width });
            let mut part = |start: usize, count: usize| {
                let (shape, strides) =
                    (vec![outer, count, inner], vec![(axis * inner) as _, inner as _, 1]);
                let view = Op::View { a: word.array, offset: start * inner, shape, strides };
                Word {
                    array: self.rearrange(view, outer * count * inner, word.bit_width.total()),
                    ..word
                }
            };
            odd_ones.extend((axis % 2 == 1).then(|| part(axis - 1, 1)));
            let (netlist, len) = (&mut Netlist::default(), outer * half * inner);
            let [x, y] = [0, half].map(|start| part(start, half).wires(netlist, bit_width.total()));
            let wires = netlist.sum(self.adder(len), &x, &y, Wire::ZERO);
            (word, axis) = (Word { array: self.compile(netlist, &wires, len), bit_width }, half);
        }
        let a = self.word_to_field(word);
        let sum = self.emit(Op::Sum { a, outer, axis, inner }, outer * inner, 0, false);
        odd_ones.into_iter().fold(sum, |a, odd| {
            let b = self.word_to_field(odd);
            self.emit(Op::Add { a, b }, outer * inner, 0, false)
        })
    }
}
