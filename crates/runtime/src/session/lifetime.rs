//! How much of the lattice keys' life a job takes, worked out before any key is used.
//!
//! Every party must reach the same figures, so they depend on nothing of its own, such as threads.

use highgear::HighGear;
use lowgear::LowGear;
use spdz::Demand;
use store::{Entry, Stockroom};

use super::settle::Job;
use crate::crew::{MOST_IN_AN_ORDER, kit_parts};
use crate::listing::Op;
use crate::protocol::ProgramField;
use crate::workload::{Workload, amounts, repeated};
use crate::{Code, Protocol};

/// For masks that a check uses up, and batches that are made ahead.
const SLACK: f64 = 1.01;
/// A sort's comparisons vary by chance, and all but never exceed their mean by more than this part.
const UNLUCKY_SORT: f64 = 0.5;

impl Code {
    /// The fraction of new keys' life that a job can take, if its stock leaves `to_make` unmet.
    pub(crate) fn life_needed<F: ProgramField>(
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

    /// None is left of keys that this version cannot read. Their material can still be spent.
    pub(super) fn life_left<F: ProgramField>(
        &self,
        protocol: Protocol,
        room: &Stockroom,
        entry: &Entry,
    ) -> f64 {
        // A damaged file is named, and given up, when a job claims it.
        let Ok(keys) = entry.keys.read(room.folder()) else { return entry.life };
        let ((share, saved), parties) = (keys.split_at(F::BYTES), self.parties.len());
        let can_restore = match protocol {
            _ if saved.is_empty() => true,
            Protocol::Mascot => true,
            _ if !F::SUITS_LATTICES => unreachable!("it is not supported"),
            Protocol::LowGear => LowGear::<F>::can_restore(self.security, parties, saved),
            Protocol::HighGear => {
                let share = bytemuck::pod_read_unaligned(share);
                HighGear::<F>::can_restore(self.security, parties, entry.label.me, share, saved)
            }
        };
        if can_restore { entry.life } else { 0.0 }
    }
}
