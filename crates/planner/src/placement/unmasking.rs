//! Lowers the way from the field into bits: a masked opening, and the circuit that removes the mask.

use algebra::PrimeField;
use boolean::{Adder, Netlist, Wire};
use ir::{BitWidth, Op, in_field};
use spdz::compare::wrap_bits;

use super::lower::Lowering;
use super::placed_op::{masked_bits, tables};
use super::words::{Word, extended, is_few};
use super::{BitOp, BitSort, Entrance, MASK, Masked, Nonlinear};

/// For each value of a word, that many times `factor`, modulo 2 to the power of its length.
fn times_constant(netlist: &mut Netlist, word: &[Wire], factor: &[Wire]) -> Vec<Wire> {
    let mut table = vec![vec![Wire::ZERO; factor.len()]];
    for last in 0..(1 << word.len()) - 1 {
        table.push(netlist.sum(Adder::Ripple, &table[last], factor, Wire::ZERO));
    }
    for &bit in word {
        let choose = |[even, odd]: &[Vec<Wire>; 2]| {
            odd.iter().zip(even).map(|(&odd, &even)| netlist.select(bit, odd, even)).collect()
        };
        table = table.as_chunks().0.iter().map(choose).collect();
    }
    table.remove(0)
}

impl Lowering<'_> {
    /// Of each term of a mask.
    fn mask_planes(&self, masked: Masked) -> usize {
        masked.low + if masked.wraps { wrap_bits(self.graph.parties) } else { 0 }
    }

    /// c + Σ rⱼ, from the planes of a mask in `array`. If it wraps, that is x + q·p; and as x is
    /// small, the terms' top bits give q.
    fn unmasked(
        &self,
        (netlist, adder): (&mut Netlist, Adder),
        array: usize,
        masked: Masked,
        width: usize,
    ) -> Vec<Wire> {
        let (planes, mut terms, mut tops) = (self.mask_planes(masked), Vec::new(), Vec::new());
        let top = planes - masked.low;
        for first in (0..=self.graph.parties).map(|term| term * planes) {
            let mut wires =
                Vec::from_iter((0..planes).map(|bit| netlist.input([array, first + bit])));
            tops.push([wires.split_off(masked.low), vec![Wire::ZERO; top]].concat());
            terms.push(extended(wires, false, width));
        }
        if masked.wraps {
            // The bits that are left out make the sum up to parties + 1 short, so it is rounded up.
            tops.push([vec![Wire::ONE; top], vec![Wire::ZERO; top]].concat());
            let wraps = netlist.sum_of_all(adder, tops).split_off(top);
            let prime = in_field!(of self.code, F => F::MODULUS);
            let bit = |at: usize| Wire::constant(prime[at / 64] >> (at % 64) & 1 == 1);
            let (zero, prime) = (vec![Wire::ZERO; width], Vec::from_iter((0..width).map(bit)));
            let minus_prime = netlist.difference(Adder::Ripple, &zero, &prime);
            terms.push(times_constant(netlist, &wraps, &minus_prime));
        }
        netlist.sum_of_all(adder, terms)
    }

    /// One bit of each element. If nothing else needs the operand's bits, they are never kept.
    pub fn predicate(&mut self, a: usize, test: impl Fn(&mut Netlist, Vec<Wire>) -> Wire) -> Word {
        let (width, netlist) = (self.graph.width(a), &mut Netlist::default());
        let array = if self.words[a].is_none() && self.readers(a).count() == 1 {
            self.unmask_node(a, width, |netlist, wires| vec![test(netlist, wires)])
        } else {
            let wires = self.wires_of(netlist, a, width);
            let result = test(netlist, wires);
            self.compile(netlist, &[result], self.graph.nodes[a].len)
        };
        Word { array, bit_width: BitWidth::BIT }
    }

    /// The cells and the bits whose sum is ⌊a / 2^low⌋.
    pub fn upper_and_carry(&mut self, a: usize, bits: usize, low: usize) -> (usize, Word) {
        let bit_width = BitWidth::unsigned(self.graph.parties.ilog2() as usize + 1);
        let masked = Masked { a, bits, low, wraps: false };
        let (upper, array) =
            self.unmask(masked, low + bit_width.bits, |_, mut sum| sum.split_off(low));
        (upper, Word { array, bit_width })
    }

    pub fn bit_sort(&self, op: &Op) -> BitSort {
        let (&Op::Sort { key, a, .. }, Some(tables), Some((bits, low))) =
            (op, tables(op), masked_bits(op))
        else {
            unreachable!("it is a sort")
        };
        // Which keys meet depends on the run, so these gates cannot be garbled ahead.
        let saves_rounds =
            self.strategy.domain == Nonlinear::Garbled || is_few(tables.batch * tables.rows);
        let (adder, netlist) =
            (if saves_rounds { Adder::Prefix } else { Adder::Ripple }, &mut Netlist::default());
        let keys = Masked { a: key, bits, low, wraps: self.code.wraps(bits) };
        let key_bits = self.unmasked((netlist, adder), MASK, keys, low);
        let [x, y] = [0, 1].map(|array| {
            Word { array, bit_width: BitWidth::unsigned(low) }.wires(netlist, low + 1)
        });
        let less = netlist.difference(adder, &x, &y)[low];
        BitSort {
            keys,
            a,
            tables,
            unmask: netlist.compile(&key_bits),
            less: netlist.compile(&[less]),
        }
    }

    /// All the bits of an array of the field that has no sign. They are not garbled.
    pub fn unmask_as_shares(&mut self, a: usize, bits: usize) -> usize {
        let (len, netlist) = (self.instructions[a].len, &mut Netlist::default());
        let masked = Masked { a, bits, low: bits, wraps: self.code.wraps(bits) };
        let wires = self.unmasked((netlist, self.adder(len)), MASK, masked, bits);
        let (circuit, inputs) = netlist.compile(&wires);
        let op = BitOp::Gates { circuit: circuit.into(), inputs, masked: Some(masked) };
        self.emit(op, len, bits, false)
    }

    pub fn unmask_node(
        &mut self,
        number: usize,
        low: usize,
        then: impl FnOnce(&mut Netlist, Vec<Wire>) -> Vec<Wire>,
    ) -> usize {
        let bits = self.graph.nodes[number].bit_width.expect("its user has a circuit").bits;
        let a = self.cells_of(number);
        self.unmask(Masked { a, bits, low, wraps: self.code.wraps(bits) }, low, then).1
    }

    /// Opens an array under a mask, and adds that to its low bits in `width` wires. Gives the
    /// instruction that holds its upper part, and the one for what `then` makes of the sum.
    fn unmask(
        &mut self,
        masked: Masked,
        width: usize,
        then: impl FnOnce(&mut Netlist, Vec<Wire>) -> Vec<Wire>,
    ) -> (usize, usize) {
        let (len, parties) = (self.instructions[masked.a].len, self.graph.parties);
        let (adder, netlist) = (self.adder(len), &mut Netlist::default());
        let opening = |this: &mut Self, netlist: &Netlist, wires: &[Wire]| {
            let (circuit, inputs) = netlist.compile(wires);
            let op = BitOp::Gates { circuit: circuit.into(), inputs, masked: Some(masked) };
            this.emit(op, len, wires.len(), false)
        };
        let terms = (self.strategy.domain == Nonlinear::Garbled).then(|| {
            let planes = 0..(parties + 1) * self.mask_planes(masked);
            let wires = Vec::from_iter(planes.map(|plane| netlist.input([MASK, plane])));
            opening(self, netlist, &wires)
        });
        let sum = self.unmasked((netlist, adder), terms.unwrap_or(MASK), masked, width);
        let wires = then(netlist, sum);
        match terms {
            Some(a) => {
                let result = self.compile(netlist, &wires, len);
                if let Some(&wires) = self.other_forms.get(&a) {
                    self.instructions[wires].op =
                        BitOp::Garble { a, entrance: Entrance::Mask }.into();
                }
                (a, result)
            }
            None => [opening(self, netlist, &wires); 2].into(),
        }
    }
}
