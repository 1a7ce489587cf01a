//! Garbles all of a placement's garbled instructions at once, before any input is used.

use std::collections::HashMap;
use std::rc::Rc;

use algebra::PrimeField;
use boolean::{Bits, Circuit, Garbled, Garbler, InputLabels, Plain, TinyOt};
use net::{Abort, Mesh};
use planner::Code;
use planner::placement::{BitOp, Entrance, PlacedOp, Placement};
use spdz::ShareField;

use super::Secure;
use crate::planes::{rearrange, select};

/// All by the number of the instruction, which takes its part away.
#[derive(Default)]
pub struct Garbling {
    gates: Option<Garbled>,
    first_gates: HashMap<usize, usize>,
    entrances: HashMap<usize, Wires>,
    /// The masks of the wires that turn into shares.
    exits: HashMap<usize, Vec<Bits>>,
}

/// The wires that an instruction's shares turn into, but for those that are fixed already.
struct Wires {
    source: usize,
    entrance: Entrance,
    masks: Bits,
    labels: InputLabels,
}

/// Such wires, once their masked values are known.
pub struct Entering {
    entrance: Entrance,
    labels: InputLabels,
    masked: Plain,
}

const ONCE: &str = "the instruction was garbled, and runs once";

impl<F: ShareField + PrimeField> Secure<'_, F> {
    pub fn garble_ahead(&self, code: &Code, placement: &Placement) -> Result<(), Abort> {
        if placement.instructions.iter().any(|instruction| instruction.garbled) {
            let reserved = self.reserve(placement)?;
            let garble = |tinyot: &mut TinyOt, mesh: &mut Mesh| {
                Garbling::new(mesh, tinyot, code, placement, reserved)
            };
            self.garbling.replace(self.with_tinyot(|tinyot, mesh| tinyot.making(mesh, garble))?);
        }
        Ok(())
    }

    pub(super) async fn enter_wires(&self, number: usize, mut bits: Bits) -> Bits {
        let Wires { source, entrance, masks, labels } =
            self.garbling.borrow_mut().entrances.remove(&number).expect(ONCE);
        let fixed = bits.len() - masks.len();
        let masked = if entrance == Entrance::Opened {
            bits ^= &masks;
            self.open(vec![bits]).await.remove(0)
        } else {
            self.reserved.borrow_mut().take_masked(source)
        };
        let mut wires = self.enter(Entering { entrance, labels, masked }).await;
        wires.extend(&wires.zeros(fixed), 0..fixed);
        wires
    }
}

impl Garbling {
    fn new(
        mesh: &mut Mesh,
        tinyot: &mut TinyOt,
        code: &Code,
        placement: &Placement,
        mut reserved: HashMap<usize, Bits>,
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
                PlacedOp::Boolean(BitOp::Enforce { a, .. }) => wires[a].to_vec(),
                PlacedOp::Boolean(BitOp::Garble { a, entrance }) => {
                    let (masks, fixed) = match (entrance, reserved.remove(&a)) {
                        (Entrance::Input, Some(masks)) => (masks, None),
                        (Entrance::Mask, Some(numbers)) => {
                            let zeros = numbers.zeros(len * planes - numbers.len());
                            (zeros, Some(Garbler::fixed_wires(numbers)))
                        }
                        _ => (tinyot.random(mesh, len * planes)?, None),
                    };
                    let fresh = Garbler::wires(masks);
                    let all = Bits::concat([&fresh].into_iter().chain(&fixed));
                    let (masks, labels) = Garbler::masks_and_labels(fresh);
                    this.entrances.insert(number, Wires { source: a, entrance, masks, labels });
                    all.split(std::iter::repeat_n(len, planes))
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

    pub fn exit(&mut self, number: usize) -> Vec<Bits> {
        self.exits.remove(&number).expect(ONCE)
    }

    pub fn enter(&self, mesh: &mut Mesh, inputs: Vec<Entering>) -> Result<Vec<Bits>, Abort> {
        if inputs.iter().any(|wires| wires.entrance != Entrance::Input) {
            mesh.compare_broadcasts()?;
        }
        let inputs = inputs.into_iter().map(|wires| (wires.labels, wires.masked));
        self.gates.as_ref().expect(ONCE).enter(mesh, inputs.collect())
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
