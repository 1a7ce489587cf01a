//! Emits gates and rearrangements, and brings their planes into the same form: shares or garbled.

use std::sync::Arc;

use boolean::{Circuit, Netlist, Wire};
use ir::Op;

use super::lower::Lowering;
use super::{BitOp, Entrance, Nonlinear, PlacedOp, Plane};

impl Lowering<'_> {
    pub fn compile(&mut self, netlist: &Netlist, outputs: &[Wire], len: usize) -> usize {
        let (circuit, inputs) = netlist.compile(outputs);
        let garbled = match circuit.and_gates() {
            0 => inputs.iter().any(|&[array, _]| self.instructions[array].garbled),
            _ => self.strategy.domain == Nonlinear::Garbled,
        };
        self.gates(circuit.into(), inputs, len, garbled)
    }

    pub fn gates(
        &mut self,
        circuit: Arc<Circuit>,
        mut inputs: Vec<Plane>,
        len: usize,
        garbled: bool,
    ) -> usize {
        inputs.iter_mut().for_each(|[array, _]| *array = self.in_form(*array, garbled));
        let planes = circuit.output_widths().iter().sum();
        self.emit(BitOp::Gates { circuit, inputs, masked: None }, len, planes, garbled)
    }

    /// A `view`, `take` or `concat` of instructions' planes.
    pub fn rearrange(&mut self, mut op: Op, len: usize, planes: usize) -> usize {
        let garbled = op.operands().into_iter().any(|array| self.instructions[array].garbled);
        op.operands_mut().into_iter().for_each(|array| *array = self.in_form(*array, garbled));
        self.emit(op, len, planes, garbled)
    }

    pub fn as_shares(&mut self, array: usize) -> usize {
        self.in_form(array, false)
    }

    pub fn in_form(&mut self, a: usize, garbled: bool) -> usize {
        let (len, planes) = (self.instructions[a].len, self.instructions[a].planes);
        if self.instructions[a].garbled == garbled {
            return a;
        }
        if !self.other_forms.contains_key(&a) {
            let entrance = match self.instructions[a].op {
                PlacedOp::Listed(Op::Input { .. }) => Entrance::Input,
                _ => Entrance::Opened,
            };
            let op = if garbled { BitOp::Garble { a, entrance } } else { BitOp::Ungarble { a } };
            let other = self.emit(op, len, planes, garbled);
            self.other_forms.extend([(a, other), (other, a)]);
        }
        self.other_forms[&a]
    }
}
