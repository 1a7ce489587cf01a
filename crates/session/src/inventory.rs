//! What all parties have in stock, and what a job would take of it.

use std::collections::BTreeSet;
use std::ops::Range;

use bytemuck::cast;
use highgear::HighGear;
use lowgear::LowGear;
use net::Step;
use planner::stored::{Kind, Shapes};
use planner::workload::Workload;
use planner::{Code, ProgramField, Protocol};
use store::{Entry, Kit, Stockroom};
use symmetric::Hash;

use super::{Session, kits};
use crate::Error;

pub const INVENTORY: Step = Step::new("inventory");

/// No honest position comes near. A key beyond it is replaced, so that sums cannot overflow.
const LAST_POSITION: u64 = 1 << 60;

/// A kind of material, and some of its items.
type Items = (String, Range<u64>);

/// A key that every party has. Items before those listed are spent at some party.
pub struct Common {
    entry: Entry,
    field: Vec<(Kind, Items)>,
    /// By workload.
    kits: Vec<Option<Items>>,
    /// The least fraction of the keys' life that any party has left.
    pub life: f64,
}

/// A key, and the items that a job takes: of each kind in the field, and then perhaps a kit.
pub struct Held {
    pub entry: Entry,
    pub taken: Vec<Items>,
    /// Of those in the field.
    pub kinds: Vec<Kind>,
}

pub enum Whose {
    Own,
    Everyones,
}

impl Held {
    pub fn kit(&self) -> Option<&Kit> {
        self.entry.shelves.get(&self.taken.last()?.0)?.kit.as_ref()
    }

    pub fn amount(&self, kind: Kind) -> usize {
        let taken = self.kinds.iter().zip(&self.taken).find(|(each, _)| **each == kind);
        taken.map_or(0, |(_, (_, items))| (items.end - items.start) as usize)
    }

    pub fn has_kit(&self) -> bool {
        self.kit().is_some()
    }
}

impl Common {
    /// For a run of the workload with that number. A preparation takes nothing.
    pub fn take(&self, code: &Code, run: Option<(usize, &Workload)>) -> Held {
        let kit = run.and_then(|(number, _)| self.kits[number].as_ref());
        let demand = run.map_or_else(
            || spdz::Demand::none(code.parties.len()),
            |(_, workload)| workload.field_demand(kit.is_some()),
        );
        // A shelf of tiles or cubes comes with its first items.
        let has_shelf = |(kind, (_, items)): &&(Kind, Items)| {
            items.end > 0 || !matches!(kind, Kind::Tiles(_) | Kind::Cubes)
        };
        let field = self.field.iter().filter(has_shelf);
        let wanted = field.clone().map(|(kind, items)| (items, kind.amount(&demand)));
        let wanted = wanted.chain(kit.map(|kit| (kit, 1)));
        let first = |((kind, items), amount): (&Items, usize)| {
            (kind.clone(), items.start..items.end.min(items.start + amount as u64))
        };
        let kinds = field.map(|(kind, _)| *kind).collect();
        Held { entry: self.entry.clone(), taken: wanted.map(first).collect(), kinds }
    }
}

impl Session {
    /// Those of the tiles in stock, if all parties have the same.
    pub(super) fn compare_shapes(&mut self, code: &Code) -> Result<Shapes, Error> {
        let label = self.label(code, Protocol::LowGear);
        let entry = self.keeping.as_ref().map_or(Ok(None), |keeping| keeping.room.find(&label))?;
        let shelves = entry.iter().flat_map(|entry| entry.shelves.values());
        let in_stock = shelves.filter(|shelf| !shelf.unspent().is_empty());
        let own = Shapes::new(in_stock.filter_map(|shelf| shelf.tile));
        let all = self.mesh.broadcast(INVENTORY, own.0)?;
        Ok(if all.iter().all(|theirs| *theirs == own.0) { own } else { Shapes::NONE })
    }

    /// By protocol.
    pub(super) fn compare_stock<F: ProgramField>(
        &mut self,
        code: &Code,
        protocols: &[Protocol],
        workloads: &[Workload],
        whose: Whose,
    ) -> Result<Vec<Option<Common>>, Error> {
        let find = |&protocol| {
            self.keeping
                .as_ref()
                .map_or(Ok(None), |keeping| keeping.room.find(&self.label(code, protocol)))
        };
        let entries: Vec<Option<Entry>> = protocols.iter().map(find).collect::<Result<_, _>>()?;
        let kinds = BTreeSet::from_iter(workloads.iter().flat_map(|each| Kind::all(&each.demand)));
        let shelves = |entry: &Entry| -> Vec<String> {
            let kit = |workload: &Workload| {
                kits::covering(entry, &workload.boolean.as_ref()?.usage.kit())
            };
            kinds
                .iter()
                .map(|kind| kind.name(&code.parties))
                .chain(workloads.iter().map(|each| kit(each).unwrap_or_default()))
                .collect()
        };
        // Pairs: the key's identifier; whether there is one, and its life; then for each shelf
        // its items, and after all those its name's hash.
        let (field_kinds, count) = (kinds.len(), kinds.len() + workloads.len());
        let inventory = |(entry, &protocol): (&Option<Entry>, &Protocol)| {
            let Some((entry, keeping)) = entry.as_ref().zip(self.keeping.as_ref()) else {
                return vec![[0, 0]; 2 + 2 * count];
            };
            let life = life_left::<F>(code, protocol, &keeping.room, entry);
            let (shelves, head) = (shelves(entry), [entry.id, [1, life.to_bits()]]);
            let unspent = shelves
                .iter()
                .map(|kind| entry.shelves.get(kind).map_or(0..0, |shelf| shelf.unspent()));
            let names =
                shelves.iter().map(|kind| cast(Hash::new("shelf").with(kind.as_bytes()).block()));
            head.into_iter()
                .chain(unspent.map(|items| [items.start, items.end]))
                .chain(names)
                .collect()
        };
        let own = entries.iter().zip(protocols).flat_map(inventory).collect();
        let all = match whose {
            Whose::Own => vec![own],
            Whose::Everyones => self
                .mesh
                .broadcast_many(INVENTORY, own)
                .map_err(|cause| self.without_blame(cause))?,
        };

        let common = |(number, entry): (usize, Option<Entry>)| {
            let views = Vec::from_iter(
                all.iter().map(|pairs| &pairs[number * (2 + 2 * count)..][..2 + 2 * count]),
            );
            let has_the_key = |view: &[[u64; 2]], entry: &Entry| {
                let sound = view[2..2 + count]
                    .iter()
                    .all(|&[start, end]| start <= end && end <= LAST_POSITION);
                view[0] == entry.id && view[1][0] == 1 && sound
            };
            let entry = entry.filter(|entry| views.iter().all(|view| has_the_key(view, entry)))?;
            let items = |(kind, at): (String, usize)| {
                let most = |side: usize| views.iter().map(|view| view[at][side]).max().unwrap_or(0);
                // If some party lacks the last items, they and all before them are given up.
                let complete = views.iter().all(|view| view[at][1] == most(1));
                (kind, most(if complete { 0 } else { 1 })..most(1))
            };
            let mut field = Vec::from_iter(shelves(&entry).into_iter().zip(2..).map(items));
            let agreed = |(kit, at): (Items, usize)| {
                (!kit.1.is_empty() && views.iter().all(|view| view[at] == views[0][at]))
                    .then_some(kit)
            };
            let kits = field
                .split_off(field_kinds)
                .into_iter()
                .zip(2 + count + field_kinds..)
                .map(agreed)
                .collect();
            // Numbers from 0 to 1 are in the order of their bits, and any other's bits are above.
            let life = f64::from_bits(views.iter().map(|view| view[1][1]).min().unwrap_or(0));
            Some(Common { entry, field: kinds.iter().copied().zip(field).collect(), kits, life })
        };
        Ok(entries.into_iter().enumerate().map(common).collect())
    }
}

/// None is left of keys that this version cannot read. Their material can still be spent.
fn life_left<F: ProgramField>(
    code: &Code,
    protocol: Protocol,
    room: &Stockroom,
    entry: &Entry,
) -> f64 {
    // A damaged file is named, and given up, when a job claims it.
    let Ok(keys) = entry.keys.read(room.folder()) else { return entry.life };
    let ((share, saved), parties) = (keys.split_at(F::BYTES), code.parties.len());
    let can_restore = match protocol {
        _ if saved.is_empty() => true,
        Protocol::Mascot => true,
        _ if !F::SUITS_LATTICES => unreachable!("it is not supported"),
        Protocol::LowGear => LowGear::<F>::can_restore(code.security, parties, saved),
        Protocol::HighGear => {
            let share = bytemuck::pod_read_unaligned(share);
            HighGear::<F>::can_restore(code.security, parties, entry.label.me, share, saved)
        }
    };
    if can_restore { entry.life } else { 0.0 }
}
