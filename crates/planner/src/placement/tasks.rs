//! The masks that a placement's instructions use, and what each sends in which round.

use algebra::PrimeField;
use ir::{Node, Op, Refusal, in_field, invalid, product};
use spdz::compare::Masking;
use spdz::cost::{Round, Script};
use spdz::{Tile, lookup, prf};

use super::PlacedOp::{self, Listed};
use super::graph::Selects;
use super::reuse::shared_factors;
use super::{BitOp, Entrance, Instruction, Placement};
use crate::Code;
use crate::mask_budget::budgeted;
use crate::stored::Shapes;
use crate::tiling::Tiling;

/// Multiplications and random bits in one program: months of preprocessing.
const MOST_WORK: usize = 1 << 38;
/// In units of weight. A slice of the field stays in the cache, and one of bits fills the hash's
/// lanes.
const FIELD_SLICE: usize = 1 << 13;
const BOOLEAN_SLICE: usize = 1 << 17;

/// It takes one cube at a time. More elements under way would save rounds, but leave the cache.
const MIMC_WEIGHT: usize = 16;
/// Fewer are cheaper as triples than in a batch of their own.
const FEWEST_DIRECT_CUBES: usize = 1 << 14;

/// Interactive work: `count` elements that each follow the script, and then the ticks.
#[derive(Default)]
pub struct Task {
    pub count: usize,
    pub script: Script,
    pub ticks: Vec<Tick>,
    /// One element's share of memory, in units of about one triple.
    pub weight: usize,
}

/// A round in the Boolean domain.
#[derive(Clone, Copy)]
pub enum Tick {
    Open,
    /// Beyond two parties, the masked values are compared first.
    Labels,
    /// Those of inputs have been compared already.
    InputLabels,
}

impl Task {
    pub fn elements_in_a_slice(&self) -> usize {
        if self.ticks.is_empty() { FIELD_SLICE } else { BOOLEAN_SLICE }.div_ceil(self.weight)
    }

    fn in_field(count: usize, script: Script) -> Self {
        Self { count, weight: script.bits.max(1), script, ticks: Vec::new() }
    }

    /// One that is not cut into slices.
    fn whole(ticks: Vec<Tick>) -> Self {
        Self { count: 1, weight: 1, ticks, ..Self::default() }
    }
}

impl Code {
    pub fn gains_by_tiles(&self) -> bool {
        let shares_factors = || !shared_factors(&self.nodes, &Selects::new(), |_| true).is_empty();
        self.nodes.iter().any(|node| self.takes_tiles(node))
            || self.gains_by_direct_cubes()
            || shares_factors()
    }

    /// They go with tiles: only LowGear makes them.
    fn gains_by_direct_cubes(&self) -> bool {
        let cubes = self.nodes.iter().filter_map(|node| match node.op {
            Op::Mimc { constants, .. } => {
                Some(product(&[node.len, self.integers(constants)?.len()]))
            }
            _ => None,
        });
        !self.curve && cubes.fold(0, usize::saturating_add) >= FEWEST_DIRECT_CUBES
    }

    fn takes_tiles(&self, node: &Node) -> bool {
        match node.op {
            Op::Mul { a, b } => self.broadcast([Some(a), Some(b)], node.len).is_some(),
            Op::Matmul { a, b, .. } => {
                !self.nodes[a].public && !self.nodes[b].public && self.tiling(&node.op).is_some()
            }
            _ => false,
        }
    }

    /// For a matrix product that gains by tiles.
    pub fn tiling(&self, op: &Op) -> Option<Tiling> {
        self.tiling_from(op, Shapes::NONE)
    }

    /// The same, with a tile that is in stock if one fits.
    pub(crate) fn tiling_from(&self, op: &Op, stocked: Shapes) -> Option<Tiling> {
        let Op::Matmul { batch, rows, inner, columns, .. } = *op else { return None };
        if self.curve || product(&[batch, rows, inner, columns]) > MOST_WORK {
            return None;
        }
        let (whole, parties) = (Tile { rows, inner, columns }, self.parties.len());
        let tile = in_field!(self.field_bits, F => lowgear::tile_for::<F>(self.security, parties, batch, whole, stocked.tiles()));
        Some(Tiling { whole, tile: tile? })
    }
}

impl Placement {
    pub(super) fn choose_masks<F: PrimeField>(&mut self, code: &Code) -> Result<(), Refusal> {
        let secret = |each: &&mut Instruction| !each.public;
        let openings: usize = self
            .instructions
            .iter_mut()
            .filter(secret)
            .map(|each| each.op.masked_openings(each.len))
            .sum();
        for instruction in self.instructions.iter_mut().filter(secret) {
            let Some((bits, low)) = instruction.op.masked_bits() else { continue };
            let masking = match &instruction.op {
                PlacedOp::Boolean(op) if op.masked().is_some_and(|masked| masked.wraps) => {
                    Masking::wrapping::<F>(bits, low, code.parties.len())
                }
                _ => Masking::new::<F>(
                    bits,
                    low,
                    code.security,
                    code.parties.len(),
                    budgeted(openings),
                ),
            };
            let no_room =
                || invalid(format!("a {}-bit field cannot mask {low} of {bits} bits", F::BITS));
            instruction.masking = Some(masking.ok_or_else(no_room)?);
        }
        Ok(())
    }

    pub(super) fn assign_tasks(&mut self, code: &Code) -> Result<(), Refusal> {
        let mut work = 0_usize;
        let has_direct_cubes = self.strategy.tiled && code.gains_by_direct_cubes();
        for number in 0..self.instructions.len() {
            let task = self.task(&self.instructions[number], code, has_direct_cubes);
            let Instruction { op, len, masking, .. } = &self.instructions[number];
            work = work.saturating_add(match &task {
                Some(task) => product(&[task.count, task.weight]),
                None => product(&[op.masked_openings(*len), masking.map_or(0, Masking::bits)]),
            });
            self.instructions[number].task = task;
        }
        if work > MOST_WORK {
            return Err(Refusal("the program needs more than 2**38 multiplications".into()));
        }
        Ok(())
    }

    fn task(&self, instruction: &Instruction, code: &Code, has_direct_cubes: bool) -> Option<Task> {
        let parties = code.parties.len();
        let Instruction { ref op, len, masking, garbled, .. } = *instruction;
        let one_round = |round: Round| Script { rounds: vec![round], ..Script::default() };
        let all_secret = op.operands().iter().all(|&operand| !self.instructions[operand].public);
        Some(match (op, masking) {
            _ if instruction.runs_alone() || op.tables().is_some() => return None,
            (Listed(Op::Mul { .. }), _) if all_secret => {
                Task::in_field(len, one_round(Round::products(1)))
            }
            (Listed(op @ Op::Matmul { batch, .. }), _)
                if all_secret
                    && self.strategy.tiled
                    && let Some(tiling) = code.tiling_from(op, self.strategy.stocked) =>
            {
                let (tile, count) = (tiling.tile, batch * tiling.count());
                Task { weight: tile.shares().div_ceil(3), ..Task::in_field(count, tile.script()) }
            }
            (&Listed(Op::Matmul { inner, .. }), _) if all_secret => {
                Task::in_field(product(&[len, inner]), one_round(Round::products(1)))
            }
            (&PlacedOp::Multiples { count, .. }, _) => {
                let tile = Some(Tile::shared_left(count));
                let script = Script { tile, ..one_round(Round { others: 1, ..Round::default() }) };
                Task { weight: count, ..Task::in_field(len / (2 * count), script) }
            }
            (&PlacedOp::TimesBlinded { shape, .. }, _) => {
                let [_, others, result] = shape.sizes();
                let script = one_round(Round { others, ..Round::default() });
                Task { weight: others, ..Task::in_field(len / result, script) }
            }
            (&Listed(Op::Require { flag, .. } | Op::Unless { flag, .. }), _) => {
                Task::in_field(1, one_round(Round::revealing(self.instructions[flag].len)))
            }
            (Listed(Op::Reveal { .. }), _) => Task::in_field(len, one_round(Round::revealing(1))),
            (&Listed(Op::Disclose { a, width, .. }), _) => {
                let rows = self.instructions[a].len / width;
                Task { weight: width, ..Task::in_field(rows, one_round(Round::revealing(width))) }
            }
            (&Listed(Op::Mimc { constants, .. }), _) => {
                let script = prf::mimc_script(code.integers(constants)?.len(), has_direct_cubes);
                Task { weight: MIMC_WEIGHT, ..Task::in_field(len, script) }
            }
            (Listed(Op::Legendre { .. }), _) => {
                Task { weight: 4, ..Task::in_field(len, prf::legendre_script()) }
            }
            (&Listed(Op::Symbols { checks_first, .. }), _) => {
                Task::in_field(len, one_round(prf::symbols_round(checks_first)))
            }
            (&Listed(Op::Lookup { columns, .. }), Some(masking)) => {
                let script = lookup::script(masking, columns);
                let weight =
                    script.rounds.iter().map(|round| round.products).sum::<usize>() + columns;
                Task { weight, ..Task::in_field(len / columns, script) }
            }
            (Listed(Op::IsZero { .. }), Some(masking)) => {
                Task::in_field(len, masking.zero_script())
            }
            (&Listed(Op::Decompose { low, .. }), Some(masking)) => {
                Task::in_field(len / low, masking.decomposing_script())
            }
            (PlacedOp::Boolean(BitOp::Gates { circuit, .. }), _)
                if masking.is_some() || !garbled && circuit.and_gates() > 0 =>
            {
                let widest = circuit.and_layers().max().unwrap_or(0);
                let bits = circuit.live_wires()
                    + 5 * widest
                    + masking.map_or(0, |masking| 2 * parties * masking.low())
                    + masking.filter(|masking| masking.wraps()).map_or(0, |_| code.field_bits);
                Task {
                    count: len,
                    script: masking.map(Masking::opening_script).unwrap_or_default(),
                    ticks: vec![Tick::Open; circuit.and_depth()],
                    weight: (bits * (parties - 1)).div_ceil(6),
                }
            }
            (&PlacedOp::Boolean(BitOp::ToField { width, .. }), _) => {
                Task { count: len, weight: width, ..Task::whole(vec![Tick::Open]) }
            }
            (PlacedOp::Boolean(BitOp::Garble { entrance, .. }), _) => Task::whole(match entrance {
                Entrance::Opened => vec![Tick::Open, Tick::Labels],
                Entrance::Input => vec![Tick::InputLabels],
                Entrance::Mask => vec![Tick::Labels],
            }),
            (_, Some(masking)) => Task::in_field(len, masking.shift_script()),
            _ => return None,
        })
    }
}
