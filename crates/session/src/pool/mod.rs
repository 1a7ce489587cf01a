//! Preprocessing by workers, which may be on other machines of the party's own.
//!
//! Worker k runs the whole protocol with worker k of each peer, under the party's one MAC key. The
//! *driver* relays their bytes on a channel of its own, so peers see no difference. It also grants
//! each MAC check its turn, and grants none after a failure. Nothing is ever tried again.

mod driver;
mod link;
mod turns;
mod worker;

use std::panic::resume_unwind;
use std::thread;

use boolean::{Bridge, Material};
use bytemuck::{bytes_of, cast_slice, pod_collect_to_vec};
use net::{Abort, Channels, Mesh, PartyList};
use planner::job::{MOST_IN_AN_ORDER, kit_parts};
use planner::{Code, ProgramField, Protocol};
use spdz::{Masks, Party, Preprocessing, Square, Triple};
use symmetric::Prg;

use self::driver::Worker;
pub use self::link::link_party_list;
use self::link::{Briefing, Order};
use self::turns::Rota;
#[cfg(test)]
pub(crate) use self::worker::on_a_thread;
pub use self::worker::serve;
use crate::kits;
use crate::maker::Maker;
use crate::supply::{masks_from, share, triples_from};

/// Threads that stand in for workers. Each takes a whole batch's memory.
pub const MOST_STAND_INS: usize = 3;

/// Workers that have been told all but the keys.
pub struct BriefedWorkers(Vec<Worker>, PartyList);

impl BriefedWorkers {
    /// Takes `count` of the `workers`. If there are none, threads stand in for them.
    pub fn brief(
        mesh: &Mesh,
        channels: &mut dyn Channels,
        mut workers: Vec<Mesh>,
        count: usize,
        code: &Code,
        protocol: Protocol,
    ) -> Result<Self, Abort> {
        let worker = |number: usize| {
            let link = workers.pop().map_or_else(|| worker::on_a_thread(mesh.party_list()), Ok)?;
            let briefing = Briefing {
                names: code.parties.clone(),
                me: mesh.me(),
                timeout: mesh.party_list().timeout,
                job: mesh.hash("worker").with_number(number).digest(),
                workers: count,
                field_bits: code.field_bits,
                curve: code.curve,
                security: code.security.bits(),
                protocol: protocol.name().into(),
                is_link_slow: mesh.is_link_slow,
                is_link_far: mesh.is_link_far,
                allows_lpn: mesh.allows_lpn,
            };
            Ok(Worker::new(link, channels.open()?, &briefing))
        };
        (0..count)
            .map(worker)
            .collect::<Result<_, _>>()
            .map(|briefed| Self(briefed, mesh.party_list().clone()))
    }

    /// For as many workers as there are `details`. Gives each one's material, and the part of the
    /// keys' life that it took.
    fn order(&mut self, order: &Order, details: &[&[u8]]) -> Result<Vec<(Vec<u8>, f64)>, Abort> {
        let rota = &Rota::new(details.len());
        let results = side_by_side(self.0.iter_mut().zip(details).enumerate(), |(number, job)| {
            job.0.carry_out(order, job.1, rota.place(number))
        });
        // On every channel, since each peer stops at the first that it finds ended.
        Abort::gather(results).inspect_err(|cause| {
            side_by_side(self.0.drain(..), |worker| worker.abandon(&self.1, cause));
        })
    }
}

fn side_by_side<J: Send, T: Send>(
    jobs: impl Iterator<Item = J>,
    work: impl Fn(J) -> T + Sync,
) -> Vec<T> {
    thread::scope(|scope| {
        let threads = Vec::from_iter(jobs.map(|job| scope.spawn(|| work(job)))).into_iter();
        threads.map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}

pub struct WorkerPool<F: ProgramField> {
    /// It only holds the keys and counts their wear.
    keys: Box<dyn Maker<F>>,
    briefed: BriefedWorkers,
}

impl<F: ProgramField> WorkerPool<F> {
    pub fn new(
        party: &Party<F>,
        keys: Box<dyn Maker<F>>,
        mut briefed: BriefedWorkers,
    ) -> Result<Self, Abort> {
        let saved = [bytes_of(&party.key.share()), &keys.save()].concat();
        briefed.order(&Order::TakeKeys, &vec![&saved[..]; briefed.0.len()])?;
        Ok(Self { keys, briefed })
    }

    /// At least one kit, and at most `wanted`. A large one is made in parts, under one offset.
    pub fn kits(
        &mut self,
        party: &mut Party<F>,
        material: &Material,
        wanted: usize,
    ) -> Result<Vec<Vec<u8>>, Abort> {
        let (workers, mut prg) = (self.briefed.0.len(), Prg::from_entropy());
        let parts = kit_parts(material, F::BITS, workers);
        let offsets =
            Vec::from_iter((0..wanted.min(workers / parts)).map(|_| prg.random::<u128>()));
        let details = Vec::from_iter(offsets.iter().flat_map(|it| vec![bytes_of(it); parts]));
        party.mesh.flush()?;
        let order = Order::Kit(kits::describe(&material.part(parts)));
        let (mut made, security) = (self.order(&order, &details)?.into_iter(), party.security());
        let join = |_| {
            Bridge::<F>::join_kits(
                party.mesh,
                security,
                material,
                made.by_ref().take(parts).collect(),
            )
        };
        offsets.iter().map(join).collect()
    }

    /// By worker.
    fn make(&mut self, order: Order, wanted: &[usize]) -> Result<Vec<Vec<F>>, Abort> {
        let (workers, most) = (self.briefed.0.len(), MOST_IN_AN_ORDER / (F::BYTES * wanted.len()));
        let each = Vec::from_iter(wanted.iter().map(|&all| all.min(most).div_ceil(workers) as u64));
        let batches = self.order(&order, &vec![cast_slice(&each); workers])?;
        Ok(batches.into_iter().map(|bytes| pod_collect_to_vec(&bytes)).collect())
    }

    fn order(&mut self, order: &Order, details: &[&[u8]]) -> Result<Vec<Vec<u8>>, Abort> {
        let batches = self.briefed.order(order, details)?;
        batches.iter().for_each(|&(_, wear)| self.keys.wear(wear));
        Ok(batches.into_iter().map(|(bytes, _)| bytes).collect())
    }
}

impl<F: ProgramField> Preprocessing<F> for WorkerPool<F> {
    fn triples(&mut self, _: &mut Party<F>, wanted: usize) -> Result<Vec<Triple<F>>, Abort> {
        Ok(self.make(Order::Triples, &[wanted])?.iter().flat_map(|it| triples_from(it)).collect())
    }

    fn squares(&mut self, _: &mut Party<F>, wanted: usize) -> Result<Vec<Square<F>>, Abort> {
        let square = |item: &[F]| Square { root: share(item), square: share(&item[2..]) };
        Ok(self.make(Order::Squares, &[wanted])?.concat().chunks(4).map(square).collect())
    }

    fn masks(&mut self, party: &mut Party<F>, wanted: &[usize]) -> Result<Masks<F>, Abort> {
        let mut masks = Masks { shares: vec![Vec::new(); wanted.len()], mine: Vec::new() };
        for batch in self.make(Order::Masks, wanted)? {
            let mut rest = &batch[..];
            for owner in 0..wanted.len() {
                let (items, others) = rest[1..].split_at(rest[0].words()[0] as usize);
                masks_from(items, owner, party.mesh.me(), &mut masks);
                rest = others;
            }
        }
        Ok(masks)
    }
}

impl<F: ProgramField> Maker<F> for WorkerPool<F> {
    fn save(&self) -> Vec<u8> {
        self.keys.save()
    }

    fn pool(&mut self) -> Option<&mut Self> {
        Some(self)
    }

    fn life(&self) -> f64 {
        self.keys.life()
    }

    fn bytes_sent(&self) -> u64 {
        self.briefed.0.iter().map(Worker::bytes_sent).sum()
    }

    fn wear(&mut self, fraction: f64) {
        self.keys.wear(fraction);
    }
}
