//! What the ledger knows of one MAC key.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Parcel;

/// What a MAC key is for. A folder holds at most one key for each label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// In the program's order.
    pub parties: Vec<String>,
    /// Their cards' fingerprints; none where all parties run on one machine.
    pub fingerprints: Vec<String>,
    pub me: usize,
    pub protocol: String,
    pub field_bits: usize,
    pub security: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub label: Label,
    /// The same at every party.
    pub id: [u64; 2],
    /// Set before the key is used, and cleared when a run ends well.
    pub in_use: bool,
    /// The fraction of the keys' lifetime that is left.
    pub life: f64,
    /// The MAC key's share, and the protocol's own keys.
    pub keys: Parcel,
    /// By kind of material.
    pub shelves: BTreeMap<String, Shelf>,
    /// How often it has been recorded. The stockroom counts this, and keeps it as the key's mark.
    #[serde(default)]
    pub changes: u64,
    /// Whether a survey found it to be copied or restored.
    #[serde(skip)]
    pub is_copy: bool,
}

/// One kind of material, numbered from the key's first item on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shelf {
    /// Items below this number must never be used again.
    pub spent: u64,
    /// Consecutive runs of items.
    pub parcels: Vec<(Range<u64>, Parcel)>,
    /// What each item holds, if the items are kits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kit: Option<Kit>,
    /// The rows, inner size and columns of each item, if the items are matrix triples.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tile: Option<[usize; 3]>,
}

/// The amounts of Boolean material in one kit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kit {
    /// Random bits.
    pub random: usize,
    /// daBits, with the parties' terms kept apart and with them combined.
    pub private: usize,
    pub complete: usize,
    /// edaBits, of a byte and of a field element.
    pub bytes: usize,
    pub elements: usize,
    /// By the widths of their two factors.
    pub triples: Vec<([usize; 2], usize)>,
}

impl Entry {
    pub fn parcels(&self) -> impl Iterator<Item = &Parcel> {
        let material = self.shelves.values().flat_map(|shelf| &shelf.parcels);
        material.map(|(_, parcel)| parcel).chain([&self.keys])
    }
}

impl Shelf {
    pub fn unspent(&self) -> Range<u64> {
        self.spent..self.parcels.last().map_or(0, |(items, _)| items.end).max(self.spent)
    }

    pub fn add(&mut self, count: u64, parcel: Parcel) {
        let first = self.unspent().end;
        self.parcels.push((first..first + count, parcel));
    }

    /// Forgets the parcels that hold nothing unspent.
    pub fn clear_spent(&mut self) {
        self.parcels.retain(|(items, _)| items.end > self.spent);
    }
}
