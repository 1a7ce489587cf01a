//! Material from disk first, and then from a protocol.
//!
//! A parcel holds field elements. A share is its value and its MAC, a triple or a cube tuple is
//! three shares, a tile is those of its three matrices, and a mask of one's own is its share and then
//! its value.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use algebra::Field;
use bytemuck::{cast_slice, pod_collect_to_vec};
use net::Abort;
use planner::stored::{Kind, with_amounts};
use planner::{ProgramField, Protocol};
use spdz::{Cube, Demand, Masks, Party, Preprocessing, Share, Square, Stock, Tile, Triple};
use store::Parcel;

use super::lease::Made;
use super::source::{SharedSource, Source};
use crate::Error;

const PARCEL_ITEMS: usize = 1 << 16;

/// The stored items of one kind that a job has claimed.
pub struct Reader {
    folder: PathBuf,
    parcels: VecDeque<(Range<u64>, Parcel)>,
    taken: Range<u64>,
}

impl Reader {
    pub fn new(folder: &Path, parcels: Vec<(Range<u64>, Parcel)>, taken: Range<u64>) -> Self {
        Self { folder: folder.into(), parcels: parcels.into(), taken }
    }

    /// Its items and its contents; neither after the last.
    pub fn next_parcel(&mut self) -> Result<(Range<u64>, Vec<u8>), Abort> {
        let Some((items, parcel)) = self.parcels.pop_front() else { return Ok((0..0, Vec::new())) };
        Ok((items, parcel.read(&self.folder).map_err(|error| Abort::Local(error.to_string()))?))
    }

    /// The claimed part of the next parcel, of items of `width` elements; nothing after the last.
    fn next<F: Field>(&mut self, width: usize) -> Result<Vec<F>, Abort> {
        let (items, bytes) = self.next_parcel()?;
        let offset = |item: u64| {
            (item.clamp(items.start, items.end) - items.start) as usize * width * F::BYTES
        };
        Ok(pod_collect_to_vec(&bytes[offset(self.taken.start)..offset(self.taken.end)]))
    }
}

pub struct Supply<F: ProgramField> {
    readers: Vec<(Kind, Reader)>,
    source: SharedSource<F>,
}

impl<F: ProgramField> Supply<F> {
    pub fn new(source: &SharedSource<F>, readers: Vec<(Kind, Reader)>) -> Self {
        Self { readers, source: Rc::clone(source) }
    }

    fn stored(&mut self, kind: Kind, width: usize) -> Result<Vec<F>, Abort> {
        let reader = self.readers.iter_mut().find(|(each, _)| *each == kind);
        reader.map_or(Ok(Vec::new()), |(_, reader)| reader.next(width))
    }
}

/// For `bench`. It is not generic, so that the protocols are compiled in this crate alone.
pub trait FreshSupply: ProgramField {
    /// Sets the protocol up with new keys, and nothing in stock.
    fn fresh_supply(
        protocol: Protocol,
        party: &mut Party<Self>,
    ) -> Result<Box<dyn Preprocessing<Self>>, Abort>;
}

macro_rules! has_fresh_supply {
    ($($field:ident),*) => {$(
        impl FreshSupply for algebra::$field {
            fn fresh_supply(
                protocol: Protocol,
                party: &mut Party<Self>,
            ) -> Result<Box<dyn Preprocessing<Self>>, Abort> {
                let source = Source::new(protocol, Vec::new(), None);
                source.borrow_mut().maker(party)?;
                Ok(Box::new(Supply::new(&source, Vec::new())))
            }
        }
    )*};
}
has_fresh_supply!(P64);
// As in `in_field`.
#[cfg(not(test))]
has_fresh_supply!(P128, P256);

pub fn share<F: Copy>(elements: &[F]) -> Share<F> {
    Share { value: elements[0], mac: elements[1] }
}

pub fn elements<F>(share: Share<F>) -> [F; 2] {
    [share.value, share.mac]
}

pub fn triple_elements<F>(triples: Vec<Triple<F>>) -> Vec<F> {
    triples.into_iter().flat_map(|Triple { a, b, c }| [a, b, c]).flat_map(elements).collect()
}

pub fn triples_from<F: Copy>(elements: &[F]) -> impl Iterator<Item = Triple<F>> {
    let triple = |item: &[F]| Triple { a: share(item), b: share(&item[2..]), c: share(&item[4..]) };
    elements.chunks_exact(6).map(triple)
}

fn mask_width(owner: usize, me: usize) -> usize {
    2 + usize::from(owner == me)
}

pub fn mask_elements<F: Copy>(masks: &Masks<F>, owner: usize, me: usize) -> Vec<F> {
    let item = |(i, &share): (usize, &Share<F>)| {
        elements(share).into_iter().chain((owner == me).then(|| masks.mine[i]))
    };
    masks.shares[owner].iter().enumerate().flat_map(item).collect()
}

/// Adds that owner's to `masks`.
pub fn masks_from<F: Copy>(elements: &[F], owner: usize, me: usize, masks: &mut Masks<F>) {
    for item in elements.chunks_exact(mask_width(owner, me)) {
        masks.shares[owner].push(share(item));
        masks.mine.extend(item.get(2));
    }
}

impl<F: ProgramField> Preprocessing<F> for Supply<F> {
    fn expect(&mut self, demand: &Demand) {
        let stored = |kind| {
            let reader = self.readers.iter().find(|(each, _)| *each == kind);
            reader.map_or(0, |(_, reader)| (reader.taken.end - reader.taken.start) as usize)
        };
        self.source.borrow_mut().shortfall =
            with_amounts(demand, |kind, all| all.saturating_sub(stored(kind)));
    }

    fn triples(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Triple<F>>, Abort> {
        let stored = self.stored(Kind::Triples, 6)?;
        if stored.is_empty() {
            return self.source.borrow_mut().maker(party)?.triples(party, wanted);
        }
        Ok(triples_from(&stored).collect())
    }

    fn masks(&mut self, party: &mut Party<F>, wanted: &[usize]) -> Result<Masks<F>, Abort> {
        let mut masks = Masks { shares: vec![Vec::new(); wanted.len()], mine: Vec::new() };
        let me = party.mesh.me();
        for owner in (0..wanted.len()).filter(|&owner| wanted[owner] > 0) {
            masks_from(
                &self.stored(Kind::Masks(owner), mask_width(owner, me))?,
                owner,
                me,
                &mut masks,
            );
        }
        if masks.shares.iter().all(Vec::is_empty) {
            return self.source.borrow_mut().maker(party)?.masks(party, wanted);
        }
        Ok(masks)
    }

    fn squares(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Square<F>>, Abort> {
        self.source.borrow_mut().maker(party)?.squares(party, wanted)
    }

    fn tiles(
        &mut self,
        party: &mut Party<F>,
        tile: Tile,
        wanted: usize,
    ) -> Result<Vec<Share<F>>, Abort> {
        let stored = self.stored(Kind::Tiles(tile), 2 * tile.shares())?;
        if stored.is_empty() {
            return self.source.borrow_mut().maker(party)?.tiles(party, tile, wanted);
        }
        Ok(stored.chunks_exact(2).map(share).collect())
    }

    fn cubes(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Cube<F>>, Abort> {
        let stored = self.stored(Kind::Cubes, 6)?;
        if stored.is_empty() {
            return self.source.borrow_mut().maker(party)?.cubes(party, wanted);
        }
        let cube = |Triple { a, b, c }| Cube { root: a, thrice_square: b, cube: c };
        Ok(triples_from(&stored).map(cube).collect())
    }

    fn stored_bits(&mut self) -> Result<Vec<Share<F>>, Abort> {
        Ok(self.stored(Kind::Bits, 2)?.chunks_exact(2).map(share).collect())
    }
}

/// Draws all of `demand` from the stock, and writes it to files that the ledger does not name yet.
pub fn make_parcels<F: ProgramField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    demand: &Demand,
    folder: &Path,
    made: &mut Vec<Made>,
) -> Result<(), Error> {
    let parties = party.mesh.party_list().names.clone();
    let mut write = |kind: Kind, count: usize, contents: Vec<F>| -> Result<(), Error> {
        let parcel = Parcel::write(folder, cast_slice(&contents))?;
        let tile = match kind {
            Kind::Tiles(Tile { rows, inner, columns }) => Some([rows, inner, columns]),
            _ => None,
        };
        made.push(Made { kind: kind.name(&parties), count: count as u64, parcel, kit: None, tile });
        Ok(())
    };
    let part = |total: usize, done: usize| total.saturating_sub(done).min(PARCEL_ITEMS);
    let parts = |total: usize| (0..total).step_by(PARCEL_ITEMS).map(move |done| part(total, done));
    for count in parts(demand.triples) {
        write(Kind::Triples, count, triple_elements(stock.triples(party, count)?))?;
    }
    for count in parts(demand.bits) {
        write(
            Kind::Bits,
            count,
            stock.bits(party, count)?.into_iter().flat_map(elements).collect(),
        )?;
    }
    for (&tile, &total) in &demand.tiles {
        // As many shares as a parcel of triples has.
        let most = (3 * PARCEL_ITEMS).div_ceil(tile.shares());
        for count in (0..total).step_by(most).map(|done| most.min(total - done)) {
            let shares = stock.tiles(party, tile, count)?;
            write(Kind::Tiles(tile), count, shares.into_iter().flat_map(elements).collect())?;
        }
    }
    for count in parts(demand.direct_cubes) {
        let shares = |Cube { root, thrice_square, cube }| [root, thrice_square, cube];
        let shares = stock.cubes(party, count)?.into_iter().flat_map(shares);
        write(Kind::Cubes, count, shares.flat_map(elements).collect())?;
    }
    for done in (0..demand.masks.iter().copied().max().unwrap_or(0)).step_by(PARCEL_ITEMS) {
        let counts: Vec<usize> = demand.masks.iter().map(|&total| part(total, done)).collect();
        let masks = stock.masks(party, &counts)?;
        for owner in (0..counts.len()).filter(|&owner| counts[owner] > 0) {
            write(
                Kind::Masks(owner),
                counts[owner],
                mask_elements(&masks, owner, party.mesh.me()),
            )?;
        }
    }
    Ok(())
}
