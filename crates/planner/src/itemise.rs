//! What each instruction of the listing takes, and its part of the bytes that the run sends.
//!
//! Material is made in batches. The bytes of each kind, with what rounding up to whole batches adds,
//! are shared among the instructions by how much of it they use.

use std::collections::BTreeMap;

use ir::Refusal;
use spdz::cost::Round;
use spdz::{Demand, Tile};

use crate::rounds::{BYTES_A_ROUND, Rounds};
use crate::usage::Usage;
use crate::workload::Workload;
use crate::{Code, Options, Price, ProgramField};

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

/// What the busiest party sends to each peer: for each domain's material, and in the online phase.
#[derive(Clone, Copy)]
pub(crate) struct Traffic {
    pub party: usize,
    pub with_keys: bool,
    pub field: u64,
    pub boolean: u64,
    pub online: u64,
}

/// What bytes are sent for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Triples,
    Bits,
    Masks,
    Tiles(Tile),
    DirectCubes,
    BooleanBits,
    DaBits,
    Online,
}

impl Code {
    pub(crate) fn itemise<F: ProgramField>(
        &self,
        price: &Price,
        workload: &Workload,
        options: &Options,
    ) -> Result<Vec<InstructionCost>, Refusal> {
        let (parties, placement) = (self.parties.len(), self.placement(workload.strategy)?);
        let busiest = price.traffic.party;
        let masks_a_dabit = workload.boolean.as_ref().map_or(0.0, |work| {
            work.demand.masks[busiest] as f64
                / work.usage.material.number_bits(F::BITS).max(1) as f64
        });

        let mut costs = vec![InstructionCost::default(); self.nodes.len()];
        let mut users = BTreeMap::<Kind, Vec<(usize, f64)>>::new();
        let mut takes = |origin: usize, kind: Kind, amount: f64| {
            users.entry(kind).or_default().extend((amount > 0.0).then_some((origin, amount)));
        };
        let mut inputs = self.inputs::<F>();
        for (number, instruction) in placement.instructions.iter().enumerate() {
            let (mut alone, mut all) = (Rounds::new::<F>(parties), Round::default());
            let request = placement.inputs.binary_search(&number).ok().and_then(|_| inputs.next());
            if let Some((_, request, _)) = request.filter(|_| instruction.enters_the_field()) {
                alone.field.input(&[request]);
            }
            alone.alone::<F>(self, placement, number);
            alone.prove_claims();
            let mut rounds = 0;
            if let Some(task) = instruction.task.as_ref().filter(|task| task.count > 0) {
                alone.field.start(&task.script, task.count);
                task.script.rounds.iter().for_each(|&round| all.join(round, task.count));
                rounds = (task.script.rounds.len() + task.ticks.len()) as u64;
            }
            let Usage { material, binary, mut bytes, .. } =
                Usage::of(instruction, &placement.instructions, parties);
            if !binary.is_empty() {
                let making = |needs: binary::Needs| needs.cost(parties, false).bytes[busiest];
                bytes += making(binary) - making(Default::default());
            }
            let Demand { triples, bits, masks, tiles, direct_cubes, paddings, cubes, blinds } =
                alone.field.demand;
            let triples =
                triples + 2 * (cubes + blinds) + all.products + (parties - 1) * material.complete;
            let (bits, dabits) = (bits + blinds, material.number_bits(F::BITS));
            let for_paddings = paddings.values().sum::<usize>() as f64 * workload.masks_a_padding;
            // Every party inputs as much for a padding or a daBit.
            let own_masks = for_paddings / parties as f64;
            let online = alone.field.bytes[busiest]
                + bytes
                + (all.openings() * F::BYTES) as u64
                + rounds * BYTES_A_ROUND;

            let origin = instruction.origin;
            takes(origin, Kind::Triples, triples as f64);
            takes(origin, Kind::Bits, bits as f64);
            takes(
                origin,
                Kind::Masks,
                masks[busiest] as f64 + own_masks + dabits as f64 * masks_a_dabit,
            );
            tiles.iter().for_each(|(&tile, &count)| takes(origin, Kind::Tiles(tile), count as f64));
            takes(origin, Kind::DirectCubes, direct_cubes as f64);
            takes(origin, Kind::BooleanBits, material.tinyot.bits() as f64);
            takes(origin, Kind::DaBits, dabits as f64);
            takes(origin, Kind::Online, online as f64 + own_masks * F::BYTES as f64);

            let gates = material
                .tinyot
                .triples
                .iter()
                .map(|(shape, count)| shape.left * shape.right * count);
            let cost = &mut costs[origin];
            cost.triples +=
                triples + tiles.iter().map(|(tile, count)| tile.products() * count).sum::<usize>();
            cost.triples += 2 * direct_cubes + binary.triples;
            cost.bits += bits + dabits;
            cost.inputs += alone.field.inputs + for_paddings.round() as usize;
            cost.gates += gates.sum::<usize>();
        }
        for output in &placement.outputs {
            let instruction = &placement.instructions[output.value];
            let (origin, len) = (instruction.origin, instruction.len as f64);
            let bits = output.bit_width.map_or(F::BITS, |bit_width| bit_width.total());
            takes(origin, Kind::Online, len * bits as f64 / 8.0);
            if output.to == Some(busiest) && output.bit_width.is_none() {
                takes(origin, Kind::Masks, len);
            }
        }

        let mut sent = vec![0.0; self.nodes.len()];
        for (kind, bytes) in self.bytes_by_kind::<F>(price, workload, options) {
            let users = users.remove(&kind).unwrap_or_default();
            let all: f64 = users.iter().map(|(_, amount)| amount).sum();
            users.into_iter().for_each(|(origin, amount)| sent[origin] += bytes * amount / all);
        }
        for (cost, to_each_peer) in costs.iter_mut().zip(sent) {
            cost.bytes_sent = (to_each_peer * (parties - 1) as f64) as u64;
        }
        Ok(costs)
    }

    /// The busiest party's bytes to each peer, without those of setting up.
    fn bytes_by_kind<F: ProgramField>(
        &self,
        price: &Price,
        workload: &Workload,
        options: &Options,
    ) -> Vec<(Kind, f64)> {
        let (parties, Traffic { party, with_keys, field, boolean, online }) =
            (self.parties.len(), price.traffic);
        let making = |demand: &Demand, with_keys| {
            let cost = price.protocol.cost::<F>(
                demand,
                self.security,
                price.threads,
                with_keys,
                options.ruled_out,
            );
            cost.bytes[party]
        };
        let (none, Demand { triples, bits, masks, tiles, direct_cubes, .. }) =
            (|| Demand::none(parties), workload.field_demand(false));
        let tiles = tiles.into_iter().map(|(tile, count)| {
            (Kind::Tiles(tile), Demand { tiles: [(tile, count)].into(), ..none() })
        });
        let kinds = [
            (Kind::Triples, Demand { triples, ..none() }),
            (Kind::Bits, Demand { bits, ..none() }),
            (Kind::Masks, Demand { masks, ..none() }),
            (Kind::DirectCubes, Demand { direct_cubes, ..none() }),
        ];
        let idle = making(&none(), false);
        let apart = kinds
            .into_iter()
            .chain(tiles)
            .map(|(kind, demand)| (kind, making(&demand, false).saturating_sub(idle)));
        let mut bytes =
            in_proportion(field.saturating_sub(making(&none(), with_keys)), apart.collect());

        if let Some(work) = &workload.boolean {
            let link = options.link();
            let making =
                |demand: &boolean::Demand| demand.cost(self.security, parties, link).bytes[party];
            let (set_up, with_bits) =
                (making(&Default::default()), making(&work.usage.material.tinyot));
            let all = work.making(link).bytes[party];
            let apart = [
                (Kind::BooleanBits, with_bits.saturating_sub(set_up)),
                (Kind::DaBits, all.saturating_sub(with_bits)),
            ];
            bytes.extend(in_proportion(boolean.saturating_sub(set_up), apart.into()));
        }
        bytes.push((Kind::Online, online as f64));
        bytes
    }
}

fn in_proportion(total: u64, parts: Vec<(Kind, u64)>) -> Vec<(Kind, f64)> {
    let scale = total as f64 / parts.iter().map(|(_, part)| part).sum::<u64>().max(1) as f64;
    parts.into_iter().map(|(kind, part)| (kind, part as f64 * scale)).collect()
}
