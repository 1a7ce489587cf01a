//! A run or a preparation, and how much of the lattice keys' life it takes, worked out before any key
//! is used.
//!
//! Every party must reach the same figures, so they depend on nothing of its own, such as threads.

use boolean::Material;
use ir::Op;
use spdz::Demand;

use crate::workload::{Workload, amounts, repeated};
use crate::{Code, Price, ProgramField, Protocol};

/// Items times the bytes of an element. It bounds the driver's memory.
pub const MOST_IN_AN_ORDER: usize = 1 << 24;
/// A smaller part of a kit would have short batches, which waste more.
const BITS_FOR_A_WORKER: usize = 1 << 20;
/// For masks that a check uses up, and batches that are made ahead.
const SLACK: f64 = 1.01;
/// A sort's comparisons vary by chance, and all but never exceed their mean by more than this part.
const UNLUCKY_SORT: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Run,
    Prepare { runs: usize },
}

impl Job {
    /// The channels of the threads that make the field's material while a run uses it.
    pub fn channels_ahead(self, price: Price) -> usize {
        if self == Self::Run && price.threads > 1 { price.threads } else { 0 }
    }
}

/// How many workers share the making of one such kit.
pub fn kit_parts(material: &Material, field_bits: usize, workers: usize) -> usize {
    (material.bits(field_bits) / BITS_FOR_A_WORKER).clamp(1, workers)
}

impl Code {
    /// The fraction of new keys' life that a job can take, if its stock leaves `to_make` unmet.
    pub fn life_needed<F: ProgramField>(
        &self,
        protocol: Protocol,
        workload: &Workload,
        to_make: &Demand,
        job: Job,
        workers: Option<usize>,
    ) -> f64 {
        let wear = |demand: &Demand| match protocol {
            Protocol::Mascot => 0.0,
            _ if !F::SUITS_LATTICES => unreachable!("it is not supported"),
            Protocol::LowGear => SLACK * lowgear::life_needed::<F>(demand, self.security),
            Protocol::HighGear => SLACK * highgear::life_needed::<F>(demand, self.security),
        };
        let sorts = || self.nodes.iter().any(|node| matches!(node.op, Op::Sort { .. }));
        match (job, workers) {
            (Job::Run, _) if sorts() => wear(to_make) + UNLUCKY_SORT * wear(&workload.demand),
            (Job::Run, _) | (_, None) => wear(to_make),
            // Each worker has an equal part of the life, and rounds each order up to whole blocks.
            (Job::Prepare { runs }, Some(workers)) => {
                let masks = vec![1; self.parties.len()];
                let rounding = wear(&Demand { triples: 1, bits: 1, masks, ..Demand::default() });
                let field = repeated(&workload.demand, runs);
                let orders = amounts(&field).max().unwrap_or(0) / (MOST_IN_AN_ORDER / F::BYTES) + 1;
                let kits = workload.boolean.as_ref().map_or(0.0, |work| {
                    let parts = kit_parts(&work.usage.kit(), F::BITS, workers);
                    let each = wear(&work.demand) / parts as f64 + rounding;
                    runs.div_ceil(workers / parts) as f64 * each
                });
                wear(&field) + workers as f64 * (orders as f64 * rounding + kits)
            }
        }
    }
}
