//! What a run will cost under each protocol, worked out without data.

use ir::{Refusal, in_field};

use crate::itemise::InstructionCost;
use crate::job::Job;
use crate::placement::Strategy;
use crate::workload::Workload;
use crate::{Code, Options, Part, Price, ProgramField, Protocol};

/// All garbled gates are held at once, so `auto` does not garble more than this.
const MOST_GARBLED_BYTES: u64 = 2 << 30;

#[derive(Clone)]
pub struct Estimate {
    pub chosen: Price,
    /// The best that each of the other protocols can do.
    pub alternatives: Vec<Price>,
    pub online_rounds: u64,
    /// The most that a party's arrays take at once.
    pub array_bytes: u64,
    pub assumptions: Vec<&'static str>,
    /// By instruction of the listing.
    pub instructions: Vec<InstructionCost>,
    /// What no instruction causes, such as keys. With the instructions' bytes it is the price's.
    pub set_up_bytes: u64,
    /// The most that the engine holds at once for one party.
    pub peak_bytes: u64,
}

impl Code {
    /// For parties that have nothing in stock.
    pub fn estimate(&self, options: &Options) -> Result<Estimate, Refusal> {
        in_field!(of self, F => {
            let workloads = self.workloads::<F>(options)?;
            let prices = self.prices::<F>(&workloads, options)?;
            Ok(self.choose::<F>(&workloads, prices, options, options.link())?.0)
        })
    }

    /// With nothing in stock.
    fn prices<F: ProgramField>(
        &self,
        workloads: &[Workload],
        options: &Options,
    ) -> Result<Vec<Price>, Refusal> {
        let mut prices = Vec::new();
        for protocol in self.protocols::<F>(options)? {
            for workload in workloads.iter().filter(|each| each.suits(protocol)) {
                let to_make = workload.field_demand(false);
                if self.life_needed::<F>(protocol, workload, &to_make, Job::Run, None) <= 1.0 {
                    let all =
                        Part { to_make, with_keys: true, kits: 1, online: true, by_workers: false };
                    prices.push(self.price::<F>(workload, protocol, &all, options));
                }
            }
        }
        Ok(prices)
    }

    /// One for each placement that the options allow.
    pub fn workloads<F: ProgramField>(&self, options: &Options) -> Result<Vec<Workload>, Refusal> {
        let mut placements = self.placements(options)?;
        if self.gains_by_tiles() {
            for plain in placements.clone() {
                placements.push(self.placement(Strategy { tiled: true, ..plain.strategy })?);
            }
        }
        let mut workloads =
            Vec::from_iter(placements.into_iter().map(|each| Workload::of_run::<F>(self, each)));
        let is_huge = |workload: &Workload| {
            workload
                .boolean
                .as_ref()
                .is_some_and(|work| work.usage.garbled_bytes > MOST_GARBLED_BYTES)
        };
        workloads.retain(|workload| workload.strategy.forced || !is_huge(workload));
        Ok(workloads)
    }

    /// Those that can run this code. It is an error if the one asked for cannot.
    pub fn protocols<F: ProgramField>(&self, options: &Options) -> Result<Vec<Protocol>, Refusal> {
        let supports = |protocol: Protocol| {
            options.ruled_out.allows(protocol)?;
            protocol.supports::<F>(self.security, self.parties.len())
        };
        options.protocol.map(supports).transpose()?;
        Ok(Protocol::ALL.into_iter().filter(|&protocol| supports(protocol).is_ok()).collect())
    }

    /// Takes the fastest with the protocol asked for. Gives its workload too. `link` is what all
    /// parties take the links to be, which sizes the batches.
    pub fn choose<'w, F: ProgramField>(
        &self,
        workloads: &'w [Workload],
        mut prices: Vec<Price>,
        options: &Options,
        link: boolean::Link,
    ) -> Result<(Estimate, &'w Workload), Refusal> {
        prices.sort_by(|a, b| a.rank.total_cmp(&b.rank));
        let mut seen = Vec::new();
        prices.retain(|price| {
            !seen.contains(&price.protocol) && {
                seen.push(price.protocol);
                true
            }
        });
        let chosen = prices.iter().position(|price| options.may_choose(price.protocol)).ok_or_else(|| {
            Refusal(format!(
                "at these sizes the job would outlast one set of {} keys; split it into smaller \
                 ones, or use the protocol auto or mascot",
                options.protocol.map_or("lattice", Protocol::name)
            ))
        })?;
        let chosen = prices.remove(chosen);
        let workload =
            workloads.iter().find(|each| each.strategy == chosen.strategy).expect("it was priced");
        let instructions = self.itemise::<F>(&chosen, workload, options)?;
        let itemised: u64 = instructions.iter().map(|cost| cost.bytes_sent).sum();
        let estimate = Estimate {
            chosen,
            alternatives: prices,
            online_rounds: workload.online_rounds,
            array_bytes: workload.memory.arrays as u64,
            assumptions: options.ruled_out.assumptions(chosen.protocol, workload.boolean.is_some()),
            instructions,
            set_up_bytes: chosen.bytes_sent.saturating_sub(itemised),
            peak_bytes: self.peak_bytes::<F>(&chosen, workload, options, link),
        };
        Ok((estimate, workload))
    }
}
