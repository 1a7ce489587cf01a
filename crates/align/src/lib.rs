//! Two owners learn which keys their tables share, and all parties learn how many.
//! `docs/spec/align.md` has the protocol and its arguments.

mod cost;
mod intersection;
#[cfg(test)]
mod tests;

use std::time::Instant;

use net::{Abort, Check, Mesh, SAME_BROADCASTS};
use spdz::Security;
use symmetric::Digest;

pub use self::cost::Cost;

pub const SAME_COUNT: Check = Check("the owners announced different numbers of common keys");

/// A store of so many keys fails with a chance below 2⁻⁷³.
const LEAST_KEYS_AT_64_BITS: usize = 10_000;
/// A store's cells are numbered in 32 bits.
const MOST_ROWS: usize = 1 << 31;

#[derive(Clone, Copy, Debug)]
pub struct Table {
    pub owner: usize,
    /// What everyone knows. The table may have fewer keys.
    pub rows: usize,
}

/// What the parties approve.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// The smaller table.
    receiver: Table,
    sender: Table,
    /// How many keys the receiver's store is made for.
    capacity: usize,
}

/// A party's distinct keys, of `width` bytes each. Equal keys of two owners have equal bytes.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    pub bytes: &'a [u8],
    pub width: usize,
}

pub struct Common {
    pub count: usize,
    /// For an owner, the places of the common keys among its own, ascending.
    pub places: Vec<u32>,
    /// Since all had approved.
    pub seconds: f64,
}

impl Terms {
    /// The error says why there can be no such alignment.
    pub fn new(mut tables: [Table; 2], security: Security) -> Result<Self, &'static str> {
        tables.sort_by_key(|table| table.rows);
        let [receiver, sender] = tables;
        let least = match security.bits() {
            _ if receiver.owner == sender.owner => return Err("mpc.Align needs two owners"),
            _ if sender.rows > MOST_ROWS => return Err("mpc.Align takes at most 2**31 rows"),
            ..=40 => okvs::LEAST_KEYS,
            41..=64 => LEAST_KEYS_AT_64_BITS,
            _ => return Err("mpc.Align reaches security 40 or 64, and no more"),
        };
        Ok(Self { receiver, sender, capacity: receiver.rows.max(least) })
    }

    /// The party's rows, which are none unless it is an owner.
    pub fn rows_of(&self, party: usize) -> usize {
        let owned = [self.receiver, self.sender].into_iter().find(|table| table.owner == party);
        owned.map_or(0, |table| table.rows)
    }

    /// Each owner, and how many guessed keys it can test by cheating. The receiver can fit a few
    /// more than this by a long search.
    pub fn guesses(&self) -> [(usize, usize); 2] {
        [(self.receiver.owner, self.cells()), (self.sender.owner, self.sender.rows)]
    }

    fn cells(&self) -> usize {
        okvs::store_len(self.capacity)
    }
}

/// Every party calls this once it has approved, with a digest of the job that it approved. Nothing
/// more is sent until all have.
pub fn align(mesh: &mut Mesh, terms: &Terms, job: Digest, keys: Keys) -> Result<Common, Abort> {
    let Terms { receiver, sender, capacity } = *terms;
    let numbers = [receiver.owner, receiver.rows, sender.owner, sender.rows, capacity];
    let approval = mesh.hash("approval of an alignment").with(&job);
    let approval = numbers.into_iter().fold(approval, |hash, n| hash.with_number(n)).digest();
    SAME_BROADCASTS.require(mesh.swap_handshakes(&approval)?.iter().all(|all| *all == approval))?;
    let start = Instant::now();

    let places = if mesh.me() == receiver.owner {
        mesh.with_peer(sender.owner, |pair| intersection::as_receiver(pair, terms, keys))?
    } else if mesh.me() == sender.owner {
        mesh.with_peer(receiver.owner, |pair| intersection::as_sender(pair, terms, keys))?
    } else {
        Vec::new()
    };

    // Other parties wait for this as patiently as for a person. All later compare the code that
    // they compile for the count.
    let told = mesh.swap_handshakes(&(places.len() as u64).to_le_bytes())?;
    let count = |owner: usize| {
        let count = told[owner][..].try_into().map(u64::from_le_bytes).ok();
        count.filter(|&count| count <= receiver.rows as u64).ok_or_else(|| mesh.malformed(owner))
    };
    let counts = [count(receiver.owner)?, count(sender.owner)?];
    SAME_COUNT.require(counts[0] == counts[1])?;
    Ok(Common { count: counts[0] as usize, places, seconds: start.elapsed().as_secs_f64() })
}
