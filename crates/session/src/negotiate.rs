//! What the parties negotiate before they begin: the code, their position in the stock, and the
//! protocol. No key is touched here.

use boolean::Link;
use bytemuck::cast_slice;
use net::{Abort, Step};
use planner::job::Job;
use planner::workload::{Workload, amounts, repeated};
use planner::{Code, Estimate, Price, ProgramField, Protocol};
use spdz::Demand;
use store::Label;
use symmetric::Digest;

use super::Session;
use super::inventory::{Held, Whose};
use crate::Error;
use crate::offers::offers;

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
        let mut workloads = code.workloads::<F>(&self.options)?;
        // This party's own settings fail before its peers are asked anything.
        code.protocols::<F>(&self.options)?;
        let runs = if let Job::Prepare { runs } = job { runs } else { 1 };
        let is_absurd = |each: &Workload| {
            amounts(&repeated(&each.field_demand(false), runs)).any(|amount| amount > MOST_PREPARED)
        };
        if runs > MOST_PREPARED || workloads.iter().all(is_absurd) {
            return Err(Error::Program("that is more than 2**40 items of material".into()));
        }
        let measure = self.wish_to_measure::<F>(code, job, &workloads)?;
        let company = self.introduce(&self.terms(code, job), measure)?;
        let protocols = code.protocols::<F>(&self.options)?;

        let workers = company.workers.filter(|_| job != Job::Run);
        let takes_tiles = workloads.iter().any(|each| !each.demand.tiles.is_empty());
        if company.all_keep_stock && job == Job::Run && takes_tiles {
            workloads.extend(code.adapted::<F>(&workloads, self.compare_shapes(code)?)?);
        }
        let stocks = match company.all_keep_stock {
            true => self.compare_stock::<F>(code, &protocols, &workloads, Whose::Everyones)?,
            false => protocols.iter().map(|_| None).collect(),
        };
        let offers =
            offers::<F>((code, job), &workloads, (&protocols, &stocks), workers, &self.options);
        let prices = self.compare_prices(offers.iter().map(|offer| offer.0).collect())?;
        let (estimate, workload) =
            code.choose::<F>(&workloads, prices, &self.options, Link::of(&self.mesh))?;

        let Price { protocol, strategy, threads, helpers, overlaps, .. } = estimate.chosen;
        let chosen = offers
            .into_iter()
            .find(|(price, ..)| (price.protocol, price.strategy) == (protocol, strategy));
        let (_, demand, held) = chosen.expect("it was offered");
        let mut digest = self
            .mesh
            .hash("decision")
            .with(protocol.name().as_bytes())
            .with(format!("{strategy:?}").as_bytes())
            .with_number(overlaps.into())
            .with_number(self.mesh.is_link_far.into())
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
        let link = [self.options.is_link_slow(), self.options.is_link_far()].map(u64::from);
        let figures = |price: &Price| {
            [
                (price.seconds * 1e6) as u64,
                (price.rank * 1e6) as u64,
                price.threads as u64,
                link[0],
                price.helpers as u64,
                link[1],
                price.overlaps.into(),
            ]
        };
        let all = self.mesh.broadcast_many(PRICES, prices.iter().map(figures).collect());
        let all = all.map_err(|cause| self.without_blame(cause))?;
        let any_says = |at: usize| all.iter().flatten().any(|theirs| theirs[at] != 0);
        self.mesh.is_link_slow = any_says(3) && self.mesh.allows_lpn;
        self.mesh.is_link_far = any_says(5);
        for (number, price) in prices.iter_mut().enumerate() {
            let figure = |at: usize| all.iter().map(move |theirs| theirs[number][at]);
            [price.seconds, price.rank] =
                [0, 1].map(|at| figure(at).max().unwrap_or(0) as f64 / 1e6);
            price.threads = figure(2).min().unwrap_or(1).max(1) as usize;
            price.helpers = figure(4).min().unwrap_or(0) as usize;
            price.overlaps = figure(6).all(|overlaps| overlaps != 0);
        }
        Ok(prices)
    }
}
