//! Garbles all of a placement's garbled instructions at once, before any input is used.

use std::collections::HashMap;
use std::rc::Rc;

use algebra::PrimeField;
use boolean::{Bits, Circuit, Garbled, Garbler, InputLabels, Plain, TinyOt};
use net::{Abort, Mesh};
use planner::Code;
use planner::placement::{BitOp, PlacedOp, Placement};
use spdz::ShareField;

use super::Secure;
use crate::planes::{rearrange, select};

/// All by the number of the instruction, which takes its part away.
#[derive(Default)]
pub struct Garbling {
    gates: Option<Garbled>,
    first_gates: HashMap<usize, usize>,
    /// The masks and labels of the wires that shares turn into.
    entrances: HashMap<usize, (Bits, InputLabels)>,
    /// The masks of the wires that turn into shares.
    exits: HashMap<usize, Vec<Bits>>,
}

const ONCE: &str = "the instruction was garbled, and runs once";

impl<F: ShareField + PrimeField> Secure<'_, F> {
    pub fn garble_ahead(&self, code: &Code, placement: &Placement) -> Result<(), Abort> {
        if placement.instructions.iter().any(|instruction| instruction.garbled) {
            let garble =
                |tinyot: &mut TinyOt, mesh: &mut Mesh| Garbling::new(mesh, tinyot, code, placement);
            self.garbling.replace(self.with_tinyot(|tinyot, mesh| tinyot.making(mesh, garble))?);
        }
        Ok(())
    }
}

impl Garbling {
    fn new(
        mesh: &mut Mesh,
        tinyot: &mut TinyOt,
        code: &Code,
        placement: &Placement,
    ) -> Result<Self, Abort> {
        let (mut this, mut garbler) = (Self::default(), Garbler::default());
        let mut wires: Vec<Rc<Vec<Bits>>> = Vec::new();
        for (number, instruction) in placement.instructions.iter().enumerate() {
            let (len, planes) = (instruction.len, instruction.planes);
            wires.push(Rc::new(match instruction.op {
                PlacedOp::Boolean(BitOp::Ungarble { a }) => {
                    let masks =
                        wires[a].iter().map(|wire| Garbler::masks_and_labels(wire.clone()).0);
                    this.exits.insert(number, masks.collect());
                    Vec::new()
                }
                _ if !instruction.garbled => Vec::new(),
                PlacedOp::Boolean(BitOp::Garble { .. }) => {
                    let fresh = Garbler::wires(tinyot.random(mesh, len * planes)?);
                    let planes = fresh.split(std::iter::repeat_n(len, planes));
                    this.entrances.insert(number, Garbler::masks_and_labels(fresh));
                    planes
                }
                PlacedOp::Boolean(BitOp::Gates { ref circuit, ref inputs, .. }) => {
                    this.first_gates.insert(number, garbler.gates());
                    garbler.add(mesh, tinyot, circuit, len, select(&wires, inputs, 0..len))?
                }
                _ => rearrange(code, instruction, &wires),
            }));
        }
        drop(wires);
        Ok(Self { gates: Some(garbler.finish(mesh, tinyot)?), ..this })
    }

    pub fn entrance(&mut self, number: usize) -> (Bits, InputLabels) {
        self.entrances.remove(&number).expect(ONCE)
    }

    pub fn exit(&mut self, number: usize) -> Vec<Bits> {
        self.exits.remove(&number).expect(ONCE)
    }

    pub fn enter(
        &self,
        mesh: &mut Mesh,
        inputs: Vec<(InputLabels, Plain)>,
    ) -> Result<Vec<Bits>, Abort> {
        mesh.compare_broadcasts()?;
        self.gates.as_ref().expect(ONCE).enter(mesh, inputs)
    }

    pub fn evaluate(
        &mut self,
        number: usize,
        circuit: &Circuit,
        count: usize,
        inputs: Vec<Bits>,
    ) -> Result<Vec<Bits>, Abort> {
        let first_gate = self.first_gates.remove(&number).expect(ONCE);
        self.gates.as_mut().expect(ONCE).evaluate(first_gate, circuit, count, inputs)
    }
}
