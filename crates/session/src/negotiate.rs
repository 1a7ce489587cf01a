//! What the parties negotiate before they begin: the code, their position in the stock, and the
//! protocol. No key is touched here.

use bytemuck::cast_slice;
use net::{Abort, Step, Term};
use planner::job::Job;
use planner::workload::{Workload, amounts, demand_of, repeated};
use planner::{Code, Estimate, Nonlinear, Part, Price, ProgramField, Protocol};
use spdz::Demand;
use store::Label;
use symmetric::{Digest, Hash};

use super::Session;
use super::inventory::Held;
use crate::Error;
use crate::pool::MOST_STAND_INS;

const WORKERS: Step = Step::new("how many workers a party has");
const RULED_OUT: Step = Step::new("assumptions that a party rules out");
pub const PRICES: Step = Step::new("prices");

const MOST_PREPARED: usize = 1 << 40;

pub struct Negotiated {
    pub job: Job,
    pub code: Digest,
    pub estimate: Estimate,
    pub workload: Workload,
    /// All that the job draws from the field's stock.
    pub demand: Demand,
    pub held: Option<Held>,
    /// The most that a party may use, if any party has workers.
    pub workers: Option<usize>,
    /// Of all that was decided. Peers that were told different things differ in it.
    pub digest: Digest,
}

impl Session {
    pub(crate) fn negotiate_in<F: ProgramField>(
        &mut self,
        code: &Code,
        job: Job,
    ) -> Result<Negotiated, Error> {
        let workloads = code.workloads::<F>(&self.options)?;
        // This party's own settings fail before its peers are asked anything.
        code.protocols::<F>(&self.options)?;
        let runs = if let Job::Prepare { runs } = job { runs } else { 1 };
        let is_absurd = |each: &Workload| {
            amounts(&repeated(&each.field_demand(false), runs)).any(|amount| amount > MOST_PREPARED)
        };
        if runs > MOST_PREPARED || workloads.iter().all(is_absurd) {
            return Err(Error::Program("that is more than 2**40 items of material".into()));
        }
        self.agree(code, job)?;
        self.compare_assumptions()?;
        let protocols = code.protocols::<F>(&self.options)?;

        let workers = if job == Job::Run { None } else { self.compare_workers()? };
        let stocks = self.compare_stock::<F>(code, &protocols, &workloads)?;
        let mut offers = Vec::new();
        for (&protocol, stock) in protocols.iter().zip(&stocks) {
            let is_offered = |(_, each): &(_, &Workload)| {
                each.suits(protocol) && (job == Job::Run || !each.strategy.tiled)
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
                    let taken = held
                        .iter()
                        .flat_map(|held| &held.taken)
                        .map(|(_, items)| (items.end - items.start) as usize);
                    let all = demand(held);
                    let pairs = amounts(&all).zip(taken.chain(std::iter::repeat(0)));
                    let rest = demand_of(pairs.map(|(amount, taken)| amount - taken));
                    Demand { tiles: all.tiles, direct_cubes: all.direct_cubes, ..rest }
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
                let mut price = code.price::<F>(workload, protocol, &part, &self.options);
                if job != Job::Run {
                    let later = Part {
                        to_make: Demand::none(code.parties.len()),
                        with_keys: false,
                        kits: 0,
                        online: true,
                        by_workers: false,
                    };
                    price.rank += runs as f64
                        * code.price::<F>(workload, protocol, &later, &self.options).seconds;
                }
                // Workers draw on stocks of their own for the kits.
                let demand = workers.map_or(demand(&held), |_| repeated(&workload.demand, runs));
                offers.push((price, demand, held));
            }
        }
        let prices = self.compare_prices(offers.iter().map(|offer| offer.0).collect())?;
        let (estimate, workload) = code.choose::<F>(&workloads, prices, &self.options)?;

        let Price { protocol, nonlinear, tiled, threads, helpers, .. } = estimate.chosen;
        let chosen = offers.into_iter().find(|(price, ..)| {
            (price.protocol, price.nonlinear, price.tiled) == (protocol, nonlinear, tiled)
        });
        let (_, demand, held) = chosen.expect("it was offered");
        let mut digest = self
            .mesh
            .hash("decision")
            .with(protocol.name().as_bytes())
            .with(nonlinear.name().as_bytes())
            .with_number(tiled.into())
            .with_number(self.mesh.is_link_slow.into())
            .with(&[self.options.ruled_out.to_byte()])
            .with_number(threads)
            .with_number(helpers)
            .with_number(workers.unwrap_or(0));
        if let Some(held) = &held {
            digest.add(cast_slice(&held.entry.id));
            for (kind, items) in &held.taken {
                digest.add(kind.as_bytes()).add(cast_slice(&[items.start, items.end]));
            }
        }
        Ok(Negotiated {
            job,
            code: code.digest,
            estimate,
            workload: workload.clone(),
            demand,
            held,
            workers,
            digest: digest.digest(),
        })
    }

    fn agree(&mut self, code: &Code, job: Job) -> Result<(), Abort> {
        let term = |value: &str, otherwise| Term {
            digest: Hash::new("term").with(value.as_bytes()).digest(),
            otherwise,
        };
        let (other_job, other_code) = match job {
            Job::Run => ("wants to prepare, not to run", "runs another program"),
            Job::Prepare { .. } => (
                "does not prepare for this number of runs",
                "prepares for another program, or for other sizes or parameters",
            ),
        };
        self.mesh.agree(&[
            term(env!("CARGO_PKG_VERSION"), "runs another version of cotally"),
            term(&format!("{job:?}"), other_job),
            term(&code.security.bits().to_string(), "asks for another security level"),
            term(self.options.protocol.map_or("auto", Protocol::name), "asks for another protocol"),
            term(
                self.options.nonlinear.map_or("auto", Nonlinear::name),
                "asks for another setting of nonlinear",
            ),
            // Last, since the code can depend on the options.
            Term { digest: code.digest, otherwise: other_code },
        ])
    }

    /// What any party rules out, all do without.
    pub(crate) fn compare_assumptions(&mut self) -> Result<(), Abort> {
        let own = self.options.ruled_out;
        self.options.ruled_out = own.with_peers(&self.mesh.broadcast(RULED_OUT, own.to_byte())?);
        self.mesh.allows_lpn = !self.options.ruled_out.lpn;
        Ok(())
    }

    /// If any party has workers, all work that way. Threads stand in for those that have none.
    fn compare_workers(&mut self) -> Result<Option<usize>, Abort> {
        let counts = self.mesh.broadcast(WORKERS, self.workers.len() as u64)?;
        let each = counts.iter().map(|&count| count as usize);
        let fewest = each.map(|count| if count == 0 { MOST_STAND_INS } else { count }).min();
        Ok(fewest.filter(|_| counts.iter().any(|&count| count != 0)))
    }

    pub(super) fn label(&self, code: &Code, protocol: Protocol) -> Label {
        let curve = if code.curve { " on P-256" } else { "" };
        // Other stock may rest on LPN.
        let lpn = if self.options.ruled_out.lpn { " without LPN" } else { "" };
        Label {
            parties: code.parties.clone(),
            fingerprints: self
                .keeping
                .as_ref()
                .map_or_else(Vec::new, |keeping| keeping.fingerprints.clone()),
            me: self.mesh.me(),
            protocol: [protocol.name(), curve, lpn].concat(),
            field_bits: code.field_bits,
            security: code.security.bits(),
        }
    }

    /// A run is as slow as its slowest party and link, and has as many threads as its poorest.
    fn compare_prices(&mut self, mut prices: Vec<Price>) -> Result<Vec<Price>, Abort> {
        let is_link_slow = u64::from(self.options.is_link_slow());
        let figures = |price: &Price| {
            [
                (price.seconds * 1e6) as u64,
                (price.rank * 1e6) as u64,
                price.threads as u64,
                is_link_slow,
                price.helpers as u64,
            ]
        };
        let all = self.mesh.broadcast_many(PRICES, prices.iter().map(figures).collect())?;
        self.mesh.is_link_slow = all.iter().flatten().any(|theirs| theirs[3] != 0);
        for (number, price) in prices.iter_mut().enumerate() {
            let figure = |at: usize| all.iter().map(move |theirs| theirs[number][at]);
            [price.seconds, price.rank] =
                [0, 1].map(|at| figure(at).max().unwrap_or(0) as f64 / 1e6);
            price.threads = figure(2).min().unwrap_or(1).max(1) as usize;
            price.helpers = figure(4).min().unwrap_or(0) as usize;
        }
        Ok(prices)
    }
}
