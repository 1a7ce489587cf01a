//! A sum that stays in the Boolean domain is added up column by column, from the lowest.
//!
//! Three bits of a column become one, and a carry into the next. Only the carry takes a gate, so a
//! column takes one round however tall it is, and the sum takes about one gate for each bit.

use boolean::{Netlist, Wire};
use ir::{BitWidth, Op};

use super::Nonlinear;
use super::lower::Lowering;
use super::words::Word;

/// The lengths of the axes before and after the one that is summed.
type Around = [usize; 2];

impl Lowering<'_> {
    pub fn sum_in_bits(&mut self, mut word: Word, around: Around, bit_width: BitWidth) -> Word {
        word.array = self.in_form(word.array, self.strategy.domain == Nonlinear::Garbled);
        let (len, width) = (self.instructions[word.array].len, bit_width.total());
        let (result, mut carries) = (&mut Netlist::default(), Vec::new());
        let mut digits = Vec::with_capacity(width);
        for column in 0..width {
            let (mut parts, netlist) = (std::mem::take(&mut carries), &mut Netlist::default());
            let own = word.wires(netlist, column + 1)[column];
            parts.extend((own != Wire::ZERO).then(|| self.compile(netlist, &[own], len)));
            let carries = (column + 1 < width).then_some(&mut carries);
            digits.push(match parts[..] {
                [] => Wire::ZERO,
                _ => result.input([self.add_column(parts, around, carries), 0]),
            });
        }
        Word { array: self.compile(result, &digits, around[0] * around[1]), bit_width }
    }

    /// Gives the parity of all `parts`, and adds to the `carries` if those are wanted.
    fn add_column(
        &mut self,
        mut parts: Vec<usize>,
        [outer, inner]: Around,
        mut carries: Option<&mut Vec<usize>>,
    ) -> usize {
        loop {
            let len: usize = parts.iter().map(|&part| self.instructions[part].len).sum();
            let a = match parts[..] {
                [only] => only,
                _ => self.rearrange(Op::Concat { parts, outer }, len, 1),
            };
            let height = len / (outer * inner);
            if height == 1 {
                return a;
            }
            let mut rows = |start: usize, count: usize| {
                let shape = vec![outer, count, inner];
                let strides = vec![(height * inner) as _, inner as _, 1];
                let view = Op::View { a, offset: start * inner, shape, strides };
                self.rearrange(view, outer * count * inner, 1)
            };
            let (terms, netlist) = (height.min(3), &mut Netlist::default());
            let (each, left) = (height / terms, height % terms);
            let mut bits = [Wire::ZERO; 3];
            (0..terms).for_each(|at| bits[at] = netlist.input([rows(at * each, each), 0]));
            parts = Vec::from_iter((left > 0).then(|| rows(height - left, left)));
            let [x, y] = [0, 1].map(|at| [bits[at], Wire::ZERO]);
            let sum = netlist.sum(boolean::Adder::Ripple, &x, &y, bits[2]);
            parts.push(self.compile(netlist, &sum[..1], outer * each * inner));
            if let Some(carries) = &mut carries {
                carries.push(self.compile(netlist, &sum[1..], outer * each * inner));
            }
        }
    }
}
