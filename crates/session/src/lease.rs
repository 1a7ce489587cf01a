//! The use of a MAC key and its material for one job, and the ledger's part in that.
//!
//! Material is marked spent before any of it is read into a protocol. The key is marked in use
//! before its first message, and only a job that ends well clears the mark.

use std::time::Instant;

use boolean::Material;
use bytemuck::{bytes_of, cast, pod_read_unaligned};
use ir::Integers;
use net::{Abort, Effort, Mesh, SAME_BROADCASTS, Step};
use planner::job::Job;
use planner::{Code, ProgramField, Protocol};
use spdz::{MacKey, Party, Stock};
use store::{Entry, Label, Parcel, Shelf, Stockroom};

use super::inventory::Held;
use super::negotiate::Negotiated;
use super::source::{SharedSource, Source};
use super::supply::{Reader, Supply};
use super::{Outcome, Session, kits};
use crate::Error;
use crate::maker::Maker;

pub const MARKED_SPENT: Step = Step::new("material is marked spent");
const STORED: Step = Step::new("material is stored");

/// A new parcel of material.
pub struct Made {
    pub kind: String,
    pub count: u64,
    pub parcel: Parcel,
    pub kit: Option<store::Kit>,
    pub tile: Option<[usize; 3]>,
}

/// A kit of Boolean material that has been marked spent.
pub type Kit = (Material, Vec<u8>);
/// The outputs, and what the online phase took.
type Worked = (Vec<Option<Integers>>, Effort);

impl Session {
    /// Waits for everyone's approval, and does `work` with a key and a stock.
    pub(super) fn with_material<F: ProgramField>(
        &mut self,
        code: &Code,
        negotiated: Negotiated,
        work: impl FnOnce(
            &mut Party<F>,
            &mut Stock<F>,
            Option<Kit>,
            &SharedSource<F>,
            &mut Vec<Made>,
        ) -> Result<Worked, Error>,
    ) -> Result<Outcome, Error> {
        let Negotiated { job, estimate, demand, held, digest, workers, .. } = negotiated;
        let (protocol, label) =
            (estimate.chosen.protocol, self.label(code, estimate.chosen.protocol));
        SAME_BROADCASTS
            .require(self.mesh.swap_handshakes(&digest)?.iter().all(|theirs| *theirs == digest))?;
        let (start, first_round) = (Instant::now(), self.mesh.rounds_in_sequence());
        let briefed = self.add_help(code, job, estimate.chosen, workers)?;

        let room = self.keeping.as_ref().map(|keeping| &keeping.room);
        let kit = held.as_ref().and_then(Held::kit).map(kits::material);
        let kinds = held.as_ref().map_or_else(Vec::new, |held| held.kinds.clone());
        let (mut lease, mut readers) = match room.zip(held) {
            Some((room, held)) => Lease::take(room, &mut self.mesh, code, held)?,
            None => (Lease::<F>::fresh(code), Vec::new()),
        };
        let kit = kit.and_then(|material| Some((material, readers.pop()?)));
        let source = Source::new(protocol, lease.saved.clone(), briefed);
        let supply = Box::new(Supply::new(&source, kinds.into_iter().zip(readers).collect()));
        let (mut stock, mut made) = (Stock::new(supply, demand), Vec::new());
        let party = &mut Party { mesh: &mut self.mesh, key: &mut lease.key };
        if let channels @ 1.. = job.channels_ahead(estimate.chosen) {
            source.borrow_mut().work_ahead(party, channels);
        }
        let kit = kit
            .map(|(material, mut reader)| Ok::<_, Error>((material, reader.next_parcel()?.1)))
            .transpose();
        let mut result = kit.and_then(|kit| work(party, &mut stock, kit, &source, &mut made));
        let mut maker = source.borrow_mut().maker.take();
        let has_ended_well = |result: &_| matches!(result, Ok(_) | Err(Error::Requirement(..)));
        if has_ended_well(&result) {
            result = wind_down(party, maker.as_deref_mut()).map_err(Error::from).and(result);
        }
        let ended_well = has_ended_well(&result);
        let relayed = maker.as_ref().map_or(0, |maker| maker.bytes_sent());
        let keys = maker.filter(|_| ended_well).map(|maker| (maker.save(), maker.life()));
        match room {
            None => {}
            // Should this fail, the mark retires the key when the folder is next opened.
            Some(room) if !ended_well => drop(lease.retire(room)),
            // Alone, a new MASCOT key saves the next run nothing.
            Some(_) if lease.entry.is_none() && made.is_empty() && protocol == Protocol::Mascot => {
            }
            Some(room) => {
                let id = cast(self.mesh.hash("key identifier").block());
                let entry = lease.release(room, label, id, keys);
                let kept = entry.and_then(|entry| room.record(&shelve(entry, made)));
                // A run's result stands regardless: the next run retires a key that is still marked.
                if job != Job::Run {
                    kept?;
                    self.mesh.broadcast(STORED, 0_u8)?;
                }
            }
        }
        let (outputs, online) = result?;
        let (seconds, bytes_sent) =
            (start.elapsed().as_secs_f64(), self.mesh.bytes_sent() + relayed);
        let nonlinear = estimate.chosen.strategy.domain;
        let rounds = self.mesh.rounds_in_sequence() - first_round;
        let preprocessing_rounds = rounds.saturating_sub(online.rounds);
        Ok(Outcome {
            outputs,
            protocol,
            nonlinear,
            seconds,
            preprocessing_rounds,
            online,
            bytes_sent,
        })
    }
}

/// Ends the work of other threads.
fn wind_down<F: ProgramField>(
    party: &mut Party<F>,
    maker: Option<&mut (dyn Maker<F> + 'static)>,
) -> Result<(), Abort> {
    maker.map_or(Ok(()), |maker| maker.finish(party))?;
    // Peers should not wait for our disk. One that leaves now takes nothing from the result.
    drop(party.mesh.flush());
    party.mesh.recall_helpers()
}

/// A MAC key in use, with its protocol's saved keys, and its entry if the ledger has one.
struct Lease<F> {
    key: MacKey<F>,
    saved: Vec<u8>,
    entry: Option<Entry>,
}

impl<F: ProgramField> Lease<F> {
    fn fresh(code: &Code) -> Self {
        Self { key: MacKey::generate(code.security), saved: Vec::new(), entry: None }
    }

    fn take(
        room: &Stockroom,
        mesh: &mut Mesh,
        code: &Code,
        held: Held,
    ) -> Result<(Self, Vec<Reader>), Error> {
        let (entry, mut keys, readers) = claim(room, held)?;
        // A peer that cannot go on says so here, which costs the material but not the key.
        mesh.broadcast(MARKED_SPENT, 0_u8)?;
        let entry = Entry { in_use: true, ..entry };
        room.record(&entry)?;
        let saved = keys.split_off(F::BYTES);
        let key = MacKey::from_share(pod_read_unaligned(&keys), code.security);
        Ok((Self { key, saved, entry: Some(entry) }, readers))
    }

    fn retire(self, room: &Stockroom) -> Result<(), store::Error> {
        self.entry.map_or_else(|| room.sweep(), |entry| room.retire(&entry.label))
    }

    /// Writes the keys, and gives their entry unmarked. `keys` is what the protocol saved, with its
    /// life, if it ran. `label` and `id` are for a key that has no entry yet.
    fn release(
        self,
        room: &Stockroom,
        label: Label,
        id: [u64; 2],
        keys: Option<(Vec<u8>, f64)>,
    ) -> Result<Entry, store::Error> {
        let (id, life, shelves) = match self.entry {
            Some(entry) => (entry.id, entry.life, entry.shelves),
            None => (id, 1.0, Default::default()),
        };
        let (saved, life) = keys.unwrap_or((self.saved, life));
        let keys = Parcel::write(room.folder(), &[bytes_of(&self.key.share()), &saved].concat())?;
        Ok(Entry { label, id, in_use: false, life, keys, shelves, changes: 0, is_copy: false })
    }
}

/// Checks the files that the job will read, and marks its material spent. Gives the new entry, the
/// keys, and a reader for each kind. What is damaged is given up, so that the next job works.
fn claim(room: &Stockroom, held: Held) -> Result<(Entry, Vec<u8>, Vec<Reader>), Error> {
    let Held { mut entry, taken, .. } = held;
    let keys = entry.keys.read(room.folder());
    if let Err(store::Error::DamagedParcel(_)) = keys {
        room.retire(&entry.label)?;
    }
    let (keys, mut readers, mut damage) = (keys?, Vec::new(), None);
    let mut after = entry.clone();
    for (kind, taken) in taken {
        after.shelves.entry(kind.clone()).or_default().spent = taken.end;
        let shelf = entry.shelves.entry(kind).or_default();
        let needed = shelf
            .parcels
            .iter()
            .filter(|(items, _)| items.start.max(taken.start) < items.end.min(taken.end));
        let needed: Vec<_> = needed.cloned().collect();
        for (items, parcel) in &needed {
            match parcel.read(room.folder()) {
                Err(error @ store::Error::DamagedParcel(_)) => {
                    (shelf.spent, damage) = (items.end, Some(error))
                }
                other => drop(other?),
            }
        }
        readers.push(Reader::new(room.folder(), needed, taken));
    }
    if let Some(error) = damage {
        room.record(&shelve(entry, Vec::new()))?;
        return Err(error.into());
    }
    room.record(&after)?;
    Ok((after, keys, readers))
}

/// Puts new parcels on the shelves, and clears spent ones off.
fn shelve(mut entry: Entry, made: Vec<Made>) -> Entry {
    for Made { kind, count, parcel, kit, tile } in made {
        let shelf = entry.shelves.entry(kind).or_insert(Shelf { kit, ..Shelf::default() });
        // A party that lacked these tiles has been given a bare shelf, to skip them.
        shelf.tile = tile;
        shelf.add(count, parcel);
    }
    entry.shelves.values_mut().for_each(Shelf::clear_spent);
    entry
}
