//! What a run will cost under each protocol, worked out without data.

use boolean::Shape;
use ir::{Refusal, in_field};
use spdz::Demand;
use spdz::cost::Cost;

use crate::calibrate::slowness;
use crate::itemise::{InstructionCost, Traffic};
use crate::job::Job;
use crate::placement::Strategy;
use crate::workload::{Workload, amounts};
use crate::{Code, Nonlinear, Options, ProgramField, Protocol};

/// A round over loopback, and the online phase's computing for each byte that it sends.
const SECONDS_A_ROUND: f64 = 20e-6;
const SECONDS_AN_ONLINE_BYTE: f64 = 4e-9;
/// A thread pays for its connections and set-up with this much work.
const SECONDS_FOR_A_THREAD: f64 = 0.1;
/// Each holds a batch of 200 MB.
const MOST_HELPERS: usize = 3;
const AND_TRIPLES_FOR_A_HELPER: usize = 1 << 19;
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

#[derive(Clone, Copy)]
pub struct Price {
    pub protocol: Protocol,
    pub nonlinear: Nonlinear,
    pub tiled: bool,
    /// By the busiest party, set-up included.
    pub bytes_sent: u64,
    pub seconds: f64,
    /// As many as there is work for.
    pub threads: usize,
    /// Threads that make AND triples while a run uses them.
    pub helpers: usize,
    /// The seconds that decide. For a preparation they include the runs that it is for.
    pub rank: f64,
    pub(crate) traffic: Traffic,
}

/// The part of a workload that a job does.
pub struct Part {
    pub to_make: Demand,
    pub with_keys: bool,
    /// How often the Boolean material is made.
    pub kits: usize,
    pub online: bool,
    /// Whether the Boolean material is made by workers too.
    pub by_workers: bool,
}

impl Code {
    /// For parties that have nothing in stock.
    pub fn estimate(&self, options: &Options) -> Result<Estimate, Refusal> {
        in_field!(of self, F => {
            let (workloads, mut prices) = (self.workloads::<F>(options)?, Vec::new());
            for protocol in self.protocols::<F>(options)? {
                let all = |workload: &Workload| Part { to_make: workload.field_demand(false), with_keys: true, kits: 1, online: true, by_workers: false };
                let lasts = |each: &Workload| self.life_needed::<F>(protocol, each, &each.field_demand(false), Job::Run, None) <= 1.0;
                prices.extend(workloads.iter().filter(|each| each.suits(protocol) && lasts(each)).map(|each| self.price::<F>(each, protocol, &all(each), options)));
            }
            Ok(self.choose::<F>(&workloads, prices, options)?.0)
        })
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

    pub fn price<F: ProgramField>(
        &self,
        workload: &Workload,
        protocol: Protocol,
        part: &Part,
        options: &Options,
    ) -> Price {
        let parties = self.parties.len();
        let cost = |threads| match amounts(&part.to_make).max() {
            Some(0) if part.to_make.tiles.is_empty() && part.to_make.direct_cubes == 0 => {
                Cost { bytes: vec![0; parties], rounds: 0, seconds: 0.0 }
            }
            _ => protocol.cost::<F>(
                &part.to_make,
                self.security,
                threads,
                part.with_keys,
                options.ruled_out,
            ),
        };
        let kit = workload.boolean.as_ref().filter(|_| part.kits > 0);
        let kit = kit.map(|work| (work, work.making(options.link())));
        let spread = kit.filter(|_| part.by_workers);
        let spread = spread.map_or(0.0, |(_, making)| making.seconds * part.kits as f64);
        let work = (cost(1).seconds + spread) / SECONDS_FOR_A_THREAD;
        let threads = options.threads.min(work as usize).max(1);
        let Cost { mut bytes, mut rounds, seconds: making } = cost(threads);
        let for_field = bytes.clone();
        let making = slowness(protocol) * (making + spread) / options.cores.min(threads as f64);
        let helpers = kit.filter(|_| part.online).map_or(0, |(work, _)| {
            let ands = work.usage.material.tinyot.triples.get(&Shape::AND).unwrap_or(&0);
            (ands / AND_TRIPLES_FOR_A_HELPER).min(options.threads - 1).min(MOST_HELPERS)
        });

        // The rest runs on one thread.
        let mut serial = 0.0;
        let mut add = |more_bytes: &[u64], more_rounds: u64, seconds: f64, times: usize| {
            bytes
                .iter_mut()
                .zip(more_bytes)
                .for_each(|(bytes, more)| *bytes += more * times as u64);
            rounds += more_rounds * times as u64;
            serial += seconds * times as f64;
        };
        let online = (workload.bytes[0] * (parties as u64 - 1)) as f64 * SECONDS_AN_ONLINE_BYTE;
        add(&workload.bytes, workload.rounds, online, part.online.into());
        if let Some((_, making)) = kit {
            let seconds = making.seconds / options.cores.clamp(1.0, 1.0 + helpers as f64);
            add(
                &making.bytes,
                making.rounds,
                if part.by_workers { 0.0 } else { seconds },
                part.kits,
            );
        }
        if let Some(work) = &workload.boolean {
            add(
                &vec![work.usage.bytes; parties],
                work.usage.making_rounds,
                work.usage.seconds,
                part.online.into(),
            );
            if !work.usage.binary.is_empty() {
                let making = work.usage.binary.cost(parties, !options.ruled_out.lpn);
                add(&making.bytes, making.rounds, making.seconds, part.online.into());
            }
        }
        serial += (rounds * (parties as u64 - 1)) as f64 * SECONDS_A_ROUND;
        // This work is the same under every protocol, so MASCOT wins a job that needs none.
        let serial = slowness(Protocol::Mascot) * serial / options.cores.min(1.0);

        let party = (0..parties).max_by_key(|&party| bytes[party]).expect("there are parties");
        let (to_each_peer, field) = (bytes[party], for_field[party]);
        let boolean = kit.map_or(0, |(_, making)| making.bytes[party] * part.kits as u64);
        let online = to_each_peer - field - boolean;
        let traffic = Traffic { party, with_keys: part.with_keys, field, boolean, online };
        let seconds = options.network.map_or(making + serial, |network| {
            let sending = 8.0 * to_each_peer as f64 / network.bits_per_second;
            // MASCOT streams, and the others take turns to compute and to send.
            let both =
                if protocol == Protocol::Mascot { making.max(sending) } else { making + sending };
            both + serial + rounds as f64 * network.round_trip.as_secs_f64() / 2.0
        });
        let (nonlinear, bytes_sent) =
            (workload.strategy.domain, to_each_peer * (parties as u64 - 1));
        let tiled = workload.strategy.tiled;
        Price {
            protocol,
            nonlinear,
            tiled,
            bytes_sent,
            seconds,
            threads,
            helpers,
            rank: seconds,
            traffic,
        }
    }

    /// Takes the fastest with the protocol asked for. Gives its workload too. HighGear assumes the
    /// most, so it must be asked for: a peer's prices could otherwise force it on this party.
    pub fn choose<'w, F: ProgramField>(
        &self,
        workloads: &'w [Workload],
        mut prices: Vec<Price>,
        options: &Options,
    ) -> Result<(Estimate, &'w Workload), Refusal> {
        prices.sort_by(|a, b| a.rank.total_cmp(&b.rank));
        let mut seen = Vec::new();
        prices.retain(|price| {
            !seen.contains(&price.protocol) && {
                seen.push(price.protocol);
                true
            }
        });
        let is_wanted = |price: &Price| {
            options.protocol.map_or(price.protocol != Protocol::HighGear, |it| it == price.protocol)
        };
        let chosen = prices.iter().position(is_wanted).ok_or_else(|| {
            Refusal(format!(
                "at these sizes the job would outlast one set of {} keys; split it into smaller \
                 ones, or use the protocol auto or mascot",
                options.protocol.map_or("lattice", Protocol::name)
            ))
        })?;
        let chosen = prices.remove(chosen);
        let workload = workloads
            .iter()
            .find(|each| {
                (each.strategy.domain, each.strategy.tiled) == (chosen.nonlinear, chosen.tiled)
            })
            .expect("it was priced");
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
            peak_bytes: self.peak_bytes::<F>(&chosen, workload, options),
        };
        Ok((estimate, workload))
    }
}
