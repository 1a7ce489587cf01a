//! What one workload costs under one protocol, on this machine and its links.

use boolean::Link;
use spdz::Demand;
use spdz::cost::Cost;

use crate::calibrate::slowness;
use crate::itemise::Traffic;
use crate::placement::Strategy;
use crate::workload::{Workload, amounts};
use crate::{Code, Options, ProgramField, Protocol};

/// A round over loopback, and the online phase's computing for each byte that it sends.
const SECONDS_A_ROUND: f64 = 20e-6;
const SECONDS_AN_ONLINE_BYTE: f64 = 4e-9;
/// A thread pays for its connections and set-up with this much work.
const SECONDS_FOR_A_THREAD: f64 = 0.1;
/// About what a new TCP connection carries with no wait. Each doubling of that takes a round trip.
const FIRST_WINDOW_BYTES: f64 = 65_536.0;
/// Each holds 220 MB, and fills over 1 Gbit/s. Few far links carry what three send, or near ones eight.
const MOST_HELPERS: [usize; 2] = [8, 3];
/// In triples: about those of one large batch.
const BITS_FOR_A_HELPER: usize = 3 << 19;

#[derive(Clone, Copy)]
pub struct Price {
    pub protocol: Protocol,
    pub strategy: Strategy,
    /// By the busiest party, set-up included.
    pub bytes_sent: u64,
    /// Of set-up and preprocessing, as far as they follow one another.
    pub preprocessing_rounds: u64,
    pub seconds: f64,
    /// As many as there is work for.
    pub threads: usize,
    /// Threads that make Boolean material while a run uses it.
    pub helpers: usize,
    /// Whether TinyOT begins on a channel of its own, beside the field's first batches.
    pub overlaps: bool,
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
    pub fn price<F: ProgramField>(
        &self,
        workload: &Workload,
        protocol: Protocol,
        part: &Part,
        options: &Options,
    ) -> Price {
        let parties = self.parties.len();
        let cost = |threads| match amounts(&part.to_make).max() {
            Some(0) => Cost { bytes: vec![0; parties], rounds: 0, seconds: 0.0 },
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
            let demand = &work.usage.material.tinyot;
            let most = MOST_HELPERS[usize::from(options.link() != Link::Near)];
            ((demand.bits() - demand.random) / BITS_FOR_A_HELPER).min(options.threads - 1).min(most)
        });

        let overlaps =
            options.is_link_far() && part.online && kit.is_some() && rounds > 0 && helpers == 0;
        if overlaps {
            let beginning = boolean::Demand::default().cost(self.security, parties, options.link());
            rounds = rounds.saturating_sub(beginning.rounds);
        }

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
            let round_trip = network.round_trip.as_secs_f64();
            let window = (to_each_peer as f64).min(network.bits_per_second / 8.0 * round_trip);
            let doublings = (window / FIRST_WINDOW_BYTES).log2().max(0.0);
            both + serial + (rounds as f64 / 2.0 + doublings) * round_trip
        });
        Price {
            protocol,
            strategy: workload.strategy,
            bytes_sent: to_each_peer * (parties as u64 - 1),
            preprocessing_rounds: rounds - u64::from(part.online) * workload.online_rounds,
            seconds,
            threads,
            helpers,
            overlaps,
            rank: seconds,
            traffic,
        }
    }
}
