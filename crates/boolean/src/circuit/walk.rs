//! Evaluates a circuit on any kind of bits. A wire is a list with one bit for each instance.
//!
//! A wire exists only from its first use to its last, so the same memory serves while it is in the
//! cache.

use std::borrow::Cow;
use std::convert::Infallible;
use std::iter::repeat_n;
use std::mem::take;

use super::{CONSTANTS, Circuit, Layer, ONE, ZERO};
use crate::{Bits, Plain};

/// An evaluation that does the XOR gates itself, and pauses at each layer of AND gates.
pub struct Walk<'c> {
    circuit: &'c Circuit,
    layers: &'c [Layer],
    last_uses: &'c [bool],
    input: Box<dyn FnMut(usize) -> Bits + 'c>,
    slots: Vec<Option<Bits>>,
    /// No bits, of the wires' kind.
    empty: Bits,
    instances: usize,
}

impl Circuit {
    /// `input` is asked for a wire at its first use, and never again. `one` is the constant wire 1.
    pub fn walk<'c>(&'c self, input: impl FnMut(usize) -> Bits + 'c, one: Bits) -> Walk<'c> {
        let mut walk = Walk {
            circuit: self,
            layers: &self.layers,
            last_uses: &self.last_uses,
            input: Box::new(input),
            slots: vec![None; self.slots],
            empty: one.zeros(0),
            instances: one.len(),
        };
        walk.slots[ONE as usize] = Some(one);
        walk.resume(Bits::default());
        walk
    }

    /// `and` gets the left and the right operands of a whole layer.
    pub fn evaluate<E>(
        &self,
        mut inputs: Vec<Bits>,
        one: Bits,
        and: impl FnMut(Bits, Bits) -> Result<Bits, E>,
    ) -> Result<Vec<Bits>, E> {
        assert_eq!(inputs.len(), self.input_bits(), "not the circuit's inputs");
        self.walk(move |wire| take(&mut inputs[wire]), one).finish(and)
    }

    pub fn evaluate_in_clear(&self, inputs: Vec<Bits>, instances: usize) -> Vec<Bits> {
        let and =
            |left: Bits, right: Bits| Ok::<_, Infallible>(Bits::clear(&left.plain & &right.plain));
        let Ok(outputs) = self.evaluate(inputs, Bits::clear(Plain::filled(true, instances)), and);
        outputs
    }
}

impl Walk<'_> {
    /// Takes the next layer's left and right operands, gate by gate; `None` at the end.
    pub fn operands(&mut self) -> Option<[Bits; 2]> {
        let (ands, len) = (&self.layers.first()?.ands, self.instances);
        if let &[[x, y, _]] = &ands[..] {
            return Some([x, y].map(|slot| self.read(slot).into_owned()));
        }
        let mut sides = [self.empty.clone(), self.empty.clone()];
        sides.iter_mut().for_each(|side| side.reserve(ands.len() * len));
        for gate in ands {
            sides.iter_mut().zip(gate).for_each(|(side, &at)| side.extend(&self.read(at), 0..len));
        }
        Some(sides)
    }

    pub fn resume(&mut self, products: Bits) {
        let layer = self.layers.split_off_first().expect("a layer is waiting");
        let products = match layer.ands.len() {
            1 => vec![products],
            gates => { products }.split(repeat_n(self.instances, gates)),
        };
        // A slot is the result of only one gate in a layer.
        for (&[.., z], product) in layer.ands.iter().zip(products) {
            self.slots[z as usize] = Some(product);
        }
        for &[x, y, z] in &layer.xors {
            let mut sum = self.read(x).into_owned();
            sum ^= &self.read(y);
            self.slots[z as usize] = Some(sum);
        }
    }

    pub fn outputs(mut self) -> Vec<Bits> {
        self.circuit.outputs.iter().map(|&slot| self.read(slot).into_owned()).collect()
    }

    /// Goes through all layers, and gives the outputs.
    pub(crate) fn finish<E>(
        mut self,
        mut and: impl FnMut(Bits, Bits) -> Result<Bits, E>,
    ) -> Result<Vec<Bits>, E> {
        while let Some([left, right]) = self.operands() {
            self.resume(and(left, right)?);
        }
        Ok(self.outputs())
    }

    fn read(&mut self, slot: u32) -> Cow<'_, Bits> {
        let wire = self.slots[slot as usize].get_or_insert_with(|| match slot {
            ZERO => self.empty.zeros(self.instances),
            _ => (self.input)(slot as usize - CONSTANTS),
        });
        match self.last_uses.split_off_first().expect("the layout lists every use") {
            true => Cow::Owned(take(wire)),
            false => Cow::Borrowed(wire),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::{Adder, Netlist, Wire};

    #[test]
    fn a_rippling_sum_asks_for_each_bit_once_and_holds_only_a_few_besides_its_results() {
        let mut netlist = Netlist::default();
        let [a, b] =
            [0, 1].map(|word| Vec::from_iter((0..20).map(|bit| netlist.input([word, bit]))));
        let sum = netlist.sum(Adder::Ripple, &a, &b, Wire::ZERO);
        let (circuit, asked) = (netlist.compile(&sum).0, RefCell::new(Vec::new()));
        let ones = || Bits::clear(Plain::filled(true, 3));
        let input = |wire| {
            asked.borrow_mut().push(wire);
            ones()
        };
        let (mut walk, mut layers) = (circuit.walk(input, ones()), 0);
        while let Some([left, right]) = walk.operands() {
            layers += 1;
            let held = walk.slots.iter().flatten().filter(|wire| !wire.is_empty()).count();
            assert!(asked.borrow().len() == 2 * layers && held <= layers + 2);
            walk.resume(Bits::clear(&left.plain & &right.plain));
        }
        let bits = walk.outputs().into_iter().map(|wire| wire.plain.get(2));
        assert!(bits.eq((0..20).map(|bit| bit > 0)));
        asked.borrow_mut().sort_unstable();
        assert_eq!(asked.into_inner(), Vec::from_iter(0..40));
    }
}
