//! Lowers ciphers and Bristol circuits, whose operands are bytes or whole integers, to planes.

use std::sync::Arc;

use boolean::{Engine, Netlist, Wire};
use ir::{Op, pieces};

use super::lower::Lowering;
use super::{BitOp, Nonlinear, Plane};
use crate::parse_engine_for;

impl Lowering<'_> {
    pub fn block_function(&mut self, number: usize) -> usize {
        let node = &self.graph.nodes[number];
        let (array, instances, results) = match node.op {
            Op::Cipher { key, a, key_bytes, .. } => {
                let cipher = self.code.blocks.cipher(&node.op);
                let [keys, blocks] =
                    [(key, key_bytes), (a, cipher.block_bytes())].map(|(operand, bytes)| {
                        let planes = self.separate(operand, bytes, 8).concat();
                        self.shared(planes)
                    });
                let (instances, planes) = (node.len / cipher.block_bytes(), blocks.len());
                let array =
                    self.emit(BitOp::Cipher { cipher, keys, blocks }, instances, planes, false);
                (array, instances, (0..planes).step_by(8).map(|first| first..first + 8).collect())
            }
            Op::Circuit { ref parts, text, instances, in_bytes, ref engine, .. } => {
                let (circuit, mut inputs) =
                    (Arc::clone(&self.code.blocks.circuits[&text]), Vec::new());
                for (&part, &width) in parts.iter().zip(circuit.input_widths()) {
                    let pieces = self.separate(
                        part,
                        pieces(width, in_bytes),
                        if in_bytes { 8 } else { width },
                    );
                    inputs.extend(pieces.into_iter().rev().flatten().take(width));
                }
                let (mut results, mut planes) = (Vec::new(), 0);
                for &width in circuit.output_widths() {
                    let (step, end) = (if in_bytes { 8 } else { width }, planes + width);
                    results.extend(
                        (planes..end).step_by(step).rev().map(|first| first..end.min(first + step)),
                    );
                    planes = end;
                }
                let engine = engine
                    .as_ref()
                    .map(|name| parse_engine_for(name, self.graph.parties).expect("checked"));
                let array = match engine {
                    Some(Engine::TinyTable(_)) => {
                        let op = BitOp::Tables { circuit, inputs: self.shared(inputs) };
                        self.emit(op, instances, planes, false)
                    }
                    Some(engine) => {
                        self.gates(circuit, inputs, instances, engine == Engine::Garbled)
                    }
                    None => self.gates(
                        circuit,
                        inputs,
                        instances,
                        self.strategy.domain == Nonlinear::Garbled,
                    ),
                };
                (array, instances, results)
            }
            _ => unreachable!("it is a cipher or a circuit"),
        };

        // Each instance's results lie side by side.
        let width = self.graph.width(number);
        let part = |planes: std::ops::Range<usize>| {
            let netlist = &mut Netlist::default();
            let mut wires = Vec::from_iter(planes.map(|plane| netlist.input([array, plane])));
            wires.resize(width, Wire::ZERO);
            self.compile(netlist, &wires, instances)
        };
        let parts = results.into_iter().map(part).collect();
        self.rearrange(Op::Concat { parts, outer: instances }, node.len, width)
    }

    /// The planes of each of the `pieces` elements that an instance has in this node.
    fn separate(&mut self, number: usize, pieces: usize, width: usize) -> Vec<Vec<Plane>> {
        let (a, instances) = (self.planes_of(number, width), self.graph.nodes[number].len / pieces);
        let piece = |offset: usize| {
            let view =
                Op::View { a, offset, shape: vec![instances], strides: vec![pieces as isize] };
            let array = if pieces == 1 { a } else { self.rearrange(view, instances, width) };
            (0..width).map(|plane| [array, plane]).collect()
        };
        (0..pieces).map(piece).collect()
    }

    fn shared(&mut self, planes: Vec<Plane>) -> Vec<Plane> {
        planes.into_iter().map(|[array, plane]| [self.as_shares(array), plane]).collect()
    }
}
