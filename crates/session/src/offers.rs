//! Each way to do a job that the stock and the keys' life allow, with this party's price for it.

use planner::job::Job;
use planner::stored::with_amounts;
use planner::workload::{Workload, repeated};
use planner::{Code, Options, Part, Price, ProgramField, Protocol};
use spdz::Demand;

use crate::inventory::{Common, Held};

/// With all that it draws from the field's stock, and what it takes from disk.
pub type Offer = (Price, Demand, Option<Held>);

/// `stocks` is by protocol.
pub fn offers<F: ProgramField>(
    (code, job): (&Code, Job),
    workloads: &[Workload],
    (protocols, stocks): (&[Protocol], &[Option<Common>]),
    workers: Option<usize>,
    options: &Options,
) -> Vec<Offer> {
    let runs = if let Job::Prepare { runs } = job { runs } else { 1 };
    let mut offers = Vec::new();
    for (&protocol, stock) in protocols.iter().zip(stocks) {
        let is_offered = |(_, each): &(_, &Workload)| {
            // Workers make no tiles.
            each.suits(protocol) && (workers.is_none() || !each.strategy.tiled)
        };
        for (number, workload) in workloads.iter().enumerate().filter(is_offered) {
            let mut held = stock
                .as_ref()
                .map(|stock| stock.take(code, (job == Job::Run).then_some((number, workload))));
            let demand = |held: &Option<Held>| match job {
                Job::Run => workload.field_demand(held.as_ref().is_some_and(Held::has_kit)),
                Job::Prepare { runs } => repeated(&workload.field_demand(false), runs),
            };
            let shortfall = |held: &Option<Held>| {
                let taken = |kind| held.as_ref().map_or(0, |held| held.amount(kind));
                with_amounts(&demand(held), |kind, amount| amount - taken(kind))
            };
            let life_needed = |held: &Option<Held>| {
                code.life_needed::<F>(protocol, workload, &shortfall(held), job, workers)
            };
            if stock.as_ref().is_some_and(|stock| life_needed(&held) > stock.life) {
                held = None;
            }
            if life_needed(&held) > 1.0 {
                continue;
            }
            let kits = if held.as_ref().is_some_and(Held::has_kit) { 0 } else { runs };
            let part = Part {
                to_make: shortfall(&held),
                with_keys: held.is_none(),
                kits,
                online: job == Job::Run,
                by_workers: workers.is_some(),
            };
            let mut price = code.price::<F>(workload, protocol, &part, options);
            if job != Job::Run {
                let later = Part {
                    to_make: Demand::none(code.parties.len()),
                    with_keys: false,
                    kits: 0,
                    online: true,
                    by_workers: false,
                };
                price.rank +=
                    runs as f64 * code.price::<F>(workload, protocol, &later, options).seconds;
            }
            // Workers draw on stocks of their own for the kits.
            let demand = workers.map_or(demand(&held), |_| repeated(&workload.demand, runs));
            offers.push((price, demand, held));
        }
    }
    offers
}
