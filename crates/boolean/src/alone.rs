//! One circuit by itself, under a key of its own, from clear inputs to outputs that all learn.

use std::mem::take;

use net::{Abort, Effort, Mesh};
use spdz::Security;

use crate::tinyot::inputs::Announced;
use crate::{
    Bits, Circuit, Demand, Garbled, Garbler, InputLabels, InputMasks, MacScheme, Plain, Shape,
    TinyOt, TinyTable,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    TinyOt,
    TinyTable(MacScheme),
    Garbled,
}

/// All that can be done before the inputs are known. Evaluating consumes it.
pub struct Prepared<'c> {
    circuit: &'c Circuit,
    instances: usize,
    party: TinyOt,
    masks: InputMasks,
    gates: Gates<'c>,
}

/// With the masks of the output wires.
enum Gates<'c> {
    Shared,
    Tables(TinyTable<'c>, Vec<Bits>),
    Garbled(Garbled, Vec<InputLabels>, Vec<Bits>),
}

impl<'c> Prepared<'c> {
    /// `owners` names a party for each input wire.
    pub fn new(
        mesh: &mut Mesh,
        security: Security,
        engine: Engine,
        circuit: &'c Circuit,
        instances: usize,
        owners: &[usize],
    ) -> Result<Self, Abort> {
        let ands = circuit.and_gates() * instances;
        let random = owners.len() * instances + if engine == Engine::TinyOt { 0 } else { ands };
        let mut demand = Demand { random, ..Demand::default() };
        demand.add_triples(Shape::AND, ands);
        let mut party = TinyOt::set_up(mesh, security, demand)?;
        let wires = Vec::from_iter(owners.iter().map(|&owner| (owner, instances)));
        let masks = party.input_masks(mesh, &wires)?;

        let inputs = masks.lists().to_vec();
        let gates = match engine {
            Engine::TinyOt => Gates::Shared,
            Engine::TinyTable(scheme) => {
                let (tables, outputs) =
                    TinyTable::prepare(mesh, &mut party, scheme, circuit, instances, inputs)?;
                Gates::Tables(tables, outputs)
            }
            Engine::Garbled => party.making(mesh, |party, mesh| {
                let (mut garbler, inputs) =
                    (Garbler::default(), Vec::from_iter(inputs.into_iter().map(Garbler::wires)));
                let outputs = garbler.add(mesh, party, circuit, instances, inputs.clone())?;
                let labels =
                    inputs.into_iter().map(|wire| Garbler::masks_and_labels(wire).1).collect();
                let outputs =
                    outputs.into_iter().map(|wire| Garbler::masks_and_labels(wire).0).collect();
                Ok(Gates::Garbled(garbler.finish(mesh, party)?, labels, outputs))
            })?,
        };
        Ok(Self { circuit, instances, party, masks, gates })
    }

    /// What this party holds for TinyTable's gates, if that is the engine.
    pub fn table_bytes(&self) -> Option<usize> {
        if let Gates::Tables(tables, _) = &self.gates { Some(tables.stored_bytes()) } else { None }
    }

    /// `mine` holds this party's input wires, end to end. Gives the output wires likewise, and the
    /// time and rounds of the online phase.
    pub fn evaluate(self, mesh: &mut Mesh, mine: &Plain) -> Result<(Plain, Effort), Abort> {
        let Self { circuit, instances, mut party, masks, gates } = self;
        let (start, spent) = (mesh.effort(), party.spent());
        let Announced { masks, masked } = masks.announce(mesh, mine)?;
        let unmask = |party: &TinyOt, mut wires: Vec<Bits>, masked: Vec<Plain>| {
            wires.iter_mut().zip(&masked).for_each(|(wire, masked)| party.add_public(wire, masked));
            wires
        };
        let mut outputs = match gates {
            Gates::Shared => {
                let mut inputs = unmask(&party, masks, masked);
                party.evaluate(mesh, circuit, instances, |wire| take(&mut inputs[wire]))?
            }
            Gates::Tables(tables, masks) => {
                let masked = tables.evaluate(mesh, &mut party, masked)?;
                unmask(&party, masks, masked)
            }
            Gates::Garbled(mut garbled, labels, masks) => {
                let inputs = garbled.enter(mesh, labels.into_iter().zip(masked).collect())?;
                let outputs = garbled.evaluate(0, circuit, instances, inputs)?;
                unmask(&party, masks, outputs.into_iter().map(|wire| wire.plain).collect())
            }
        };
        outputs.push(party.constants(&Plain::default()));
        let outputs = party.reveal(mesh, &Bits::concat(&outputs))?;
        Ok((outputs, mesh.effort() - start - (party.spent() - spent)))
    }
}
