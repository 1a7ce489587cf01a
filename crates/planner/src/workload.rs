//! What a job consumes and sends, whichever protocol makes its material.

use boolean::Link;
use spdz::Demand;
use spdz::cost::{Cost, Round};

use crate::memory::{Gauge, Memory};
use crate::placement::{Placement, Strategy};
use crate::protocol::ProgramField;
use crate::rounds::{Queued, Rounds};
use crate::schedule::{Action, Schedule, Slice};
use crate::stored::{Kind, with_amounts};
use crate::usage::Usage;
use crate::{Code, Protocol};

#[derive(Clone)]
pub struct Workload {
    pub strategy: Strategy,
    /// Without what making the Boolean material takes.
    pub demand: Demand,
    pub boolean: Option<BooleanWork>,
    pub online_rounds: u64,
    /// Of the online phase and of making paddings, cubes and blinds. The bytes are by party, to
    /// each peer.
    pub rounds: u64,
    pub bytes: Vec<u64>,
    /// The mean number of input masks that one padding takes.
    pub masks_a_padding: f64,
    pub(crate) memory: Memory,
}

#[derive(Clone)]
pub struct BooleanWork {
    pub usage: Usage,
    /// What making its material takes of the field's, and costs besides.
    pub demand: Demand,
    by_link: [Cost; 3],
}

impl Workload {
    /// Follows the schedule as the executor will.
    pub(crate) fn of_run<F: ProgramField>(code: &Code, placement: &Placement) -> Self {
        let (parties, instructions) = (code.parties.len(), &placement.instructions);
        let mut online = Rounds::new::<F>(parties);
        let inputs = code.inputs::<F>().zip(&placement.inputs);
        let in_field = Vec::from_iter(
            inputs
                .filter(|(_, number)| instructions[**number].enters_the_field())
                .map(|(input, _)| input.1),
        );
        online.input(placement, &in_field);
        if placement.inputs.iter().any(|&number| instructions[number].planes > 0) {
            online.compared_broadcast();
        }

        let (mut schedule, mut gauge) =
            (Schedule::new(placement), Gauge::new(placement, F::BYTES, parties));
        let mut running: Vec<(Slice, usize)> = Vec::new();
        let task =
            |slice: &Slice| instructions[slice.instruction].task.as_ref().expect("it started");
        loop {
            while let Some(action) = schedule.next_action() {
                gauge.follow(&action);
                match action {
                    Action::Free(_) => {}
                    Action::Local(number) => online.alone::<F>(code, placement, number),
                    Action::Alone(number) => {
                        online.prove_claims();
                        online.alone::<F>(code, placement, number);
                    }
                    Action::Start(slice) => {
                        online.prove_claims();
                        online.field.start(&task(&slice).script, slice.elements.len());
                        running.push((slice, 0));
                    }
                }
            }
            if running.is_empty() {
                break;
            }
            let mut queued = Queued::default();
            running.retain_mut(|(slice, step)| {
                let goes_on = queued.join(task(slice), *step, slice.elements.len());
                *step += 1;
                if !goes_on {
                    schedule.end(slice);
                    gauge.end(slice);
                }
                goes_on
            });
            online.exchange(queued);
        }

        online.prove_claims();
        let (in_bits, in_field): (Vec<&crate::placement::Output>, _) =
            placement.outputs.iter().partition(|output| output.bit_width.is_some());
        for output in &in_field {
            output.to.inspect(|&owner| {
                online.field.demand.masks[owner] += instructions[output.value].len
            });
        }
        if in_bits.is_empty() || !in_field.is_empty() {
            online.open(Round::revealing(
                in_field.iter().map(|output| instructions[output.value].len).sum(),
            ));
        }
        if !in_bits.is_empty() {
            online.check_both();
            online.reveal_bits();
        }

        let Rounds { field: mut online, .. } = online;
        let making = online.provide_for_making::<F>();
        let boolean =
            placement.uses_boolean_domain().then(|| BooleanWork::of::<F>(code, placement));
        Self {
            strategy: placement.strategy,
            online_rounds: online.rounds,
            rounds: online.rounds + making.rounds,
            bytes: online.bytes.iter().zip(&making.bytes).map(|(a, b)| a + b).collect(),
            masks_a_padding: making.inputs as f64
                / online.demand.paddings.values().sum::<usize>().max(1) as f64,
            memory: gauge.finish(
                &online,
                &making,
                boolean.as_ref().map_or(0, |work| work.usage.garbled_bytes as usize),
            ),
            demand: online.demand,
            boolean,
        }
    }

    pub fn suits(&self, protocol: Protocol) -> bool {
        !self.strategy.tiled || protocol == Protocol::LowGear
    }

    /// What one run takes in the field, with or without a kit of Boolean material.
    pub fn field_demand(&self, has_kit: bool) -> Demand {
        let mut demand = self.demand.clone();
        self.boolean.iter().filter(|_| !has_kit).for_each(|work| demand.add(&work.demand));
        demand
    }
}

impl BooleanWork {
    fn of<F: ProgramField>(code: &Code, placement: &Placement) -> Self {
        let (parties, mut usage) = (code.parties.len(), Usage::default());
        for instruction in placement.instructions.iter().filter(|each| each.is_boolean()) {
            usage.add(&Usage::of(instruction, &placement.instructions, parties));
        }
        usage.making_rounds += if usage.garbled_bytes > 0 { 4 } else { 1 };
        let [(demand, near), (_, far), (_, slow)] =
            Link::ALL.map(|link| usage.material.making::<F>(code.security, parties, link));
        Self { usage, demand, by_link: [near, far, slow] }
    }

    pub fn making(&self, link: Link) -> &Cost {
        &self.by_link[link as usize]
    }
}

/// Of the kinds that can be stored.
pub fn repeated(demand: &Demand, runs: usize) -> Demand {
    with_amounts(demand, |_, amount| amount.saturating_mul(runs))
}

/// By kind.
pub fn amounts(demand: &Demand) -> impl Iterator<Item = usize> {
    Kind::all(demand).map(|kind| kind.amount(demand))
}
