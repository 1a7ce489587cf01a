//! What each instruction of the listing costs, at the prices of a large job.

use ir::Refusal;
use spdz::Demand;
use spdz::cost::Round;

use crate::protocol::ProgramField;
use crate::rounds::Rounds;
use crate::usage::Usage;
use crate::workload::Workload;
use crate::{Code, Options, Protocol};

const MANY: usize = 1 << 24;

#[derive(Clone, Copy, Default)]
pub struct InstructionCost {
    pub triples: usize,
    /// Random bits of the field, and daBits.
    pub bits: usize,
    /// Input masks, of all owners together.
    pub inputs: usize,
    /// Products of two secret bits.
    pub gates: usize,
    pub bytes_sent: u64,
}

impl Code {
    pub fn itemise<F: ProgramField>(
        &self,
        protocol: Protocol,
        workload: &Workload,
        options: &Options,
    ) -> Result<Vec<InstructionCost>, Refusal> {
        let (parties, placement) = (self.parties.len(), self.placement(workload.strategy)?);
        let is_link_slow = options.is_link_slow();
        let price = |demand: Demand| {
            let cost = protocol.cost::<F>(&demand, self.security, 1, false, options.ruled_out);
            cost.bytes[0] as f64 / MANY as f64
        };
        let triple = price(Demand { triples: MANY, ..Demand::none(parties) });
        let bit = price(Demand { bits: MANY, ..Demand::none(parties) });
        let mask =
            price(Demand { masks: vec![MANY; parties], ..Demand::none(parties) }) + F::BYTES as f64;
        let [boolean_bit, dabit] = workload.boolean.as_ref().map_or([0.0; 2], |work| {
            let material = &work.usage.material;
            let gates = material.tinyot.cost(self.security, parties, is_link_slow).bytes[0] as f64;
            let masks = work.demand.masks[0] as f64 * (mask - F::BYTES as f64);
            let numbers = work.making[usize::from(is_link_slow)].bytes[0] as f64 - gates + masks;
            [(gates, material.tinyot.bits()), (numbers, material.number_bits(F::BITS))]
                .map(|(bytes, count)| bytes / count.max(1) as f64)
        });

        let (mut costs, mut inputs) =
            (vec![InstructionCost::default(); self.nodes.len()], self.inputs::<F>());
        for (number, instruction) in placement.instructions.iter().enumerate() {
            let (mut alone, mut all) = (Rounds::new::<F>(parties), Round::default());
            let request = placement.inputs.binary_search(&number).ok().and_then(|_| inputs.next());
            if let Some((_, request, _)) = request.filter(|_| instruction.planes == 0) {
                alone.field.input(&[request]);
                alone.field.bytes.fill(0);
            }
            alone.alone::<F>(instruction, &placement.instructions);
            if let Some(task) = &instruction.task {
                alone.field.start(&task.script, task.count);
                task.script.rounds.iter().for_each(|&round| all.join(round, task.count));
            }
            let Usage { material, bytes, .. } =
                Usage::of(instruction, &placement.instructions, parties);
            let Demand { triples, bits, tiles, paddings, cubes, blinds, .. } = alone.field.demand;
            let (triples, bits) = (triples + 2 * (cubes + blinds), bits + blinds);

            let triples = triples + all.products + (parties - 1) * material.complete;
            let dabits = material.number_bits(F::BITS);
            let masks = alone.field.inputs as f64
                + paddings.values().sum::<usize>() as f64 * workload.masks_a_padding;
            // An input's masks are all one owner's, and the others are spread over the parties.
            let own_masks = if request.is_some() { masks } else { masks / parties as f64 };
            let in_tiles: usize = tiles.iter().map(|(tile, count)| tile.products() * count).sum();
            let tiles = (in_tiles > 0).then(|| price(Demand { tiles, ..Demand::none(parties) }));
            let making = tiles.map_or(0.0, |price| price * MANY as f64)
                + triples as f64 * triple
                + bits as f64 * bit
                + own_masks * mask
                + material.tinyot.bits() as f64 * boolean_bit
                + dabits as f64 * dabit;
            let online = alone.field.bytes[0] + bytes + (all.openings() * F::BYTES) as u64;

            let cost = &mut costs[instruction.origin];
            cost.triples += triples + in_tiles;
            cost.bits += bits + dabits;
            cost.inputs += masks.round() as usize;
            cost.gates += material
                .tinyot
                .triples
                .iter()
                .map(|(shape, count)| shape.left * shape.right * count)
                .sum::<usize>();
            cost.bytes_sent += (making as u64 + online) * (parties as u64 - 1);
        }
        Ok(costs)
    }
}
