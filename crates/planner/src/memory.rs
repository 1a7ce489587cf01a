//! How much memory the engine takes for one party at the height of a run.
//!
//! The sizes are exact, but the factors on them are fitted to the peaks of real runs. They stand for
//! copies and for what the allocator keeps, and for the fact that not all parts peak together.

use ir::{Holder, Op};
use spdz::cost::Tally;
use spdz::shuffle::{MOST_AT_ONCE, Tables};
use spdz::sort::index_bits;

use crate::placement::PlacedOp::{self, Listed};
use crate::placement::{BitOp, Instruction, Placement, Task};
use crate::schedule::{Action, Slice};
use crate::workload::Workload;
use crate::{Code, Options, Price, ProgramField, Protocol};

/// A secret bit has a MAC and a key for each peer.
const BYTES_A_BIT: usize = 32;
/// In elements: a triple, its two openings as they are sent and received, and the product.
const ELEMENTS_A_PRODUCT: usize = 12;
/// An owner's product or limb as shares and in the clear, with its weights in the proof.
const ELEMENTS_A_CLAIM: usize = 14;

/// In bytes, whichever protocol makes the material.
#[derive(Clone, Copy, Default)]
pub struct Memory {
    /// The most that the program's own arrays take at once.
    pub arrays: usize,
    /// With all else that the online phase holds.
    online: usize,
}

/// Follows a schedule.
pub struct Gauge<'a> {
    placement: &'a Placement,
    element: usize,
    peers: usize,
    arrays: usize,
    /// By party, the arrays that it alone holds.
    private: Vec<usize>,
    under_way: usize,
    most_arrays: usize,
    /// With what the instructions under way hold.
    most_working: usize,
}

impl<'a> Gauge<'a> {
    pub fn new(placement: &'a Placement, element: usize, parties: usize) -> Self {
        Self {
            placement,
            element,
            peers: parties - 1,
            arrays: 0,
            private: vec![0; parties],
            under_way: 0,
            most_arrays: 0,
            most_working: 0,
        }
    }

    pub fn follow(&mut self, action: &Action) {
        let mut scratch = 0;
        match *action {
            Action::Free(number) => *self.held_with(number) -= self.array(number),
            Action::Local(number) => *self.held_with(number) += self.array(number),
            Action::Alone(number) => {
                self.arrays += self.array(number);
                scratch = self.scratch(&self.placement.instructions[number]);
            }
            Action::Start(ref slice) => {
                self.arrays +=
                    if slice.elements.start == 0 { self.array(slice.instruction) } else { 0 };
                self.under_way += self.held(slice);
            }
        }
        let arrays = self.arrays + self.private.iter().max().unwrap_or(&0);
        self.most_arrays = self.most_arrays.max(arrays);
        self.most_working = self.most_working.max(arrays + self.under_way + scratch);
    }

    fn held_with(&mut self, number: usize) -> &mut usize {
        match self.placement.instructions[number].holder {
            Holder::Party(owner) => &mut self.private[owner],
            _ => &mut self.arrays,
        }
    }

    pub fn end(&mut self, slice: &Slice) {
        self.under_way -= self.held(slice);
    }

    /// `making` counts the paddings. Garbled gates are held from the start to the end.
    pub fn finish(self, online: &Tally, making: &Tally, garbled: usize) -> Memory {
        let (share, arrays) = (2 * self.element, self.most_arrays + garbled);
        let working = (self.most_working - self.most_arrays) * 4 / 3;
        // A batch of inputs comes with its masks, and with the proof of its ranges.
        let inputs = 4 * online.most_input.max(making.most_input) * share;
        let inputs = inputs.max(ELEMENTS_A_CLAIM * online.most_claims * self.element);
        // They are gathered, queued, sent, received and converted.
        let outputs: usize =
            self.placement.outputs.iter().map(|output| 3 * self.array(output.value)).sum();
        Memory {
            arrays,
            online: arrays + working + online.most_unchecked * self.element + inputs + outputs,
        }
    }

    fn array(&self, number: usize) -> usize {
        let Instruction { len, planes, public, masking, .. } = self.placement.instructions[number];
        // What comes into bits under a padding leaves its upper part in the field.
        let upper = masking.filter(|masking| !masking.wraps()).map_or(0, |_| 2 * self.element);
        len * match planes {
            0 if public => self.element,
            0 => 2 * self.element,
            _ => planes * BYTES_A_BIT * self.peers + upper,
        }
    }

    /// While it is under way.
    fn held(&self, slice: &Slice) -> usize {
        let task = self.placement.instructions[slice.instruction].task.as_ref();
        let Task { script, ticks, weight, .. } = task.expect("it has started");
        let widest = script
            .rounds
            .iter()
            .map(|round| ELEMENTS_A_PRODUCT * round.products + 4 * round.others);
        let elements = 2 * (script.bits + script.tile.map_or(0, |tile| tile.shares()))
            + widest.max().unwrap_or(0);
        // A unit of weight is six bits, as a triple is six elements.
        let bits = if ticks.is_empty() { 0 } else { 6 * weight };
        slice.elements.len() * (elements * self.element + bits * BYTES_A_BIT)
    }

    /// What an instruction holds that has the rounds to itself.
    fn scratch(&self, instruction: &Instruction) -> usize {
        let bit = BYTES_A_BIT * self.peers;
        let shuffle = |Tables { batch, columns, rows }| {
            let cells = batch * rows * (columns + 1);
            let switches = (batch * rows * index_bits(rows)).min(MOST_AT_ONCE);
            (2 * cells + 2 * switches + ELEMENTS_A_PRODUCT * (cells / 2).min(MOST_AT_ONCE))
                * self.element
        };
        match (&instruction.op, instruction.sorting(), instruction.masking) {
            (PlacedOp::Boolean(BitOp::Sort(sort)), ..) => {
                let keys = sort.tables.batch * sort.tables.rows;
                let in_circuits = keys.min(sort.portion()) * sort.unmask.0.live_wires();
                shuffle(sort.tables).max((keys * sort.keys.low + in_circuits) * bit)
            }
            (Listed(Op::Sort { .. }), Some(tables), Some(masking)) => {
                let bits =
                    (tables.batch * tables.rows * masking.bits()).min(spdz::sort::MOST_UNDER_WAY);
                shuffle(tables).max(ELEMENTS_A_PRODUCT * bits * self.element)
            }
            (_, Some(tables), _) => shuffle(tables),
            _ if let Some((work, count)) =
                instruction.binary_work(&self.placement.instructions) =>
            {
                work.needs(count).memory(self.peers + 1)
            }
            _ => 0,
        }
    }
}

impl Code {
    pub(crate) fn peak_bytes<F: ProgramField>(
        &self,
        price: &Price,
        workload: &Workload,
        options: &Options,
        link: boolean::Link,
    ) -> u64 {
        let (parties, demand) = (self.parties.len(), workload.field_demand(false));
        let mut own = vec![0; parties];
        self.inputs::<F>()
            .for_each(|(_, request, _)| own[request.owner] += request.count * F::BYTES);
        let field = match price.protocol {
            _ if workload.strategy.only_bits => 0,
            Protocol::Mascot => mascot::memory::<F>(&demand, price.threads, !options.ruled_out.lpn),
            _ if !F::SUITS_LATTICES => unreachable!("it is not supported"),
            Protocol::LowGear => lowgear::memory::<F>(&demand, self.security, price.threads),
            Protocol::HighGear => highgear::memory::<F>(&demand, self.security, price.threads),
        };
        let boolean = workload.boolean.as_ref().map(|work| {
            work.usage.material.memory::<F>(self.security, parties, link, price.helpers)
                + work.usage.binary.batch_memory(parties, !options.ruled_out.lpn)
        });
        // A party holds its own inputs as integers, and as elements.
        let inputs = 2 * own.into_iter().max().unwrap_or(0);
        (workload.memory.online + inputs + field + boolean.unwrap_or(0)) as u64
    }
}
