//! A cipher on masked wires: section 5.6.1 of the thesis, and TinyTable's 2.3.
//!
//! The cipher runs twice. First on secret masks, with a fresh one for each S-box's output, which
//! gives the tables. Then on the public masked values, opening an entry for each S-box.

use boolean::{Bits, Pads, Plain, TinyOt};
use net::{Abort, Mesh, Step};
use symmetric::Digest;

use super::demux::Demux;
use super::entries::{Entries, Masks, table_bytes};
use super::tags::{TagScheme, Tagged};
use crate::design::{Chunk, Design};
use crate::sboxes::Sboxes;
use crate::{Needs, planes};

pub const MASKED_INPUTS: Step = Step::new("S-box tables: masked keys and blocks");
pub const ENTRIES: Step = Step::new("S-box tables: entries");

/// Monomials that are held at a time, times peers.
const MOST_MONOMIALS: usize = 1 << 20;

pub fn encrypt(
    mesh: &mut Mesh,
    party: &mut TinyOt,
    design: Design,
    scheme: TagScheme,
    chunks: &[Chunk],
    keys: &[Bits],
    blocks: &[Bits],
) -> Result<Vec<Bits>, Abort> {
    let mut run = party.making(mesh, |_, mesh| Run::new(mesh, design, scheme, chunks))?;
    let mut masked = vec![Plain::default(); blocks.len()];
    for &chunk in chunks {
        let input_masks = party.making(mesh, |party, mesh| run.prepare(mesh, party, chunk))?;
        let inputs = run.enter(mesh, party, chunk, input_masks, keys, blocks)?;
        let outputs = run.evaluate(mesh, party, chunk, inputs)?;
        masked.iter_mut().zip(&outputs).for_each(|(all, part)| all.append(part.plain()));
    }
    // Giving the tables' memory back is part of their cost.
    let mut results = party.making(mesh, move |_, _| Ok({ run }.output_masks))?;
    results.iter_mut().zip(&masked).for_each(|(mask, masked)| party.add_public(mask, masked));
    Ok(results)
}

struct Run {
    design: Design,
    demux: Demux,
    /// For the present chunk, S-box by S-box, and for each in the order of use.
    entries: Entries,
    /// The two parts of the key schedule.
    key_masks: Vec<Bits>,
    masked_keys: Vec<Bits>,
    /// Of all blocks so far.
    output_masks: Vec<Bits>,
}

impl Run {
    fn new(
        mesh: &mut Mesh,
        design: Design,
        scheme: TagScheme,
        chunks: &[Chunk],
    ) -> Result<Self, Abort> {
        let pads = match scheme {
            TagScheme::Linear => None,
            TagScheme::StoredTags => {
                assert_eq!(mesh.parties(), 2);
                let coin = mesh.toss_coin()?.random();
                Some(Pads::new(mesh, coin, 1 - mesh.me()))
            }
        };
        let peers = mesh.parties() - 1;
        Ok(Self {
            design,
            demux: demux(design, chunks, mesh.parties()),
            entries: Entries::new(design.sboxes(), pads, peers, tables(design, chunks[0]))?,
            key_masks: Vec::new(),
            masked_keys: Vec::new(),
            output_masks: vec![Bits::default(); 8 * design.block_bytes()],
        })
    }

    /// Makes the chunk's tables, and gives the masks for its blocks and then its keys.
    fn prepare(
        &mut self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        chunk: Chunk,
    ) -> Result<Tagged, Abort> {
        let (design, sboxes, peers) = (self.design, self.design.sboxes(), party.peers());
        let mut input_masks =
            Tagged::zeros(TagScheme::Linear, 8, peers, input_bytes(design, chunk));
        let zero = party.constants(&Plain::filled(false, chunk.keys));
        let mut random = |planes: usize, len: usize| {
            party.random(mesh, planes * len).map(|bits| bits.split(vec![len; planes]))
        };
        let block_masks = random(8 * design.block_bytes(), chunk.blocks)?;
        input_masks.add(0, &block_masks, 0..chunk.blocks);
        if chunk.keys > 0 {
            self.key_masks = random(8 * design.key_bytes, chunk.keys)?;
            input_masks.add(design.block_bytes() * chunk.blocks, &self.key_masks, 0..chunk.keys);
        }

        let width = sboxes.index_bits + sboxes.entry_bits;
        let mut by_sbox = vec![vec![Bits::default(); width]; sboxes.tables.len()];
        let results = design.encrypt(&mut self.key_masks, &zero, block_masks, &mut |indices| {
            let outputs = random(sboxes.entry_bits, indices[0].len())?;
            let each = indices[0].len() / by_sbox.len();
            for (sbox, planes) in by_sbox.iter_mut().enumerate() {
                for (all, plane) in planes.iter_mut().zip(indices.iter().chain(&outputs)) {
                    all.extend(plane, sbox * each..(sbox + 1) * each);
                }
            }
            Ok(outputs)
        })?;
        for (all, part) in self.output_masks.iter_mut().zip(&results) {
            all.extend(part, 0..part.len());
        }
        let masks = (0..width).map(|plane| {
            Bits::concat(&Vec::from_iter(
                by_sbox.iter_mut().map(|all| std::mem::take(&mut all[plane])),
            ))
        });
        self.make_tables(mesh, party, &Vec::from_iter(masks))?;
        // No input meets a false table, and the online phase does not wait for slower makers.
        party.check(mesh)?;
        Ok(input_masks)
    }

    /// `masks` has the planes for all indices, and then for all entries.
    fn make_tables(
        &mut self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        masks: &[Bits],
    ) -> Result<(), Abort> {
        let (sboxes, total) = (self.design.sboxes(), masks[0].len());
        let (each, most) = (total / sboxes.tables.len(), tables_at_once(sboxes, party.peers()));
        for start in (0..total).step_by(most) {
            let end = total.min(start + most);
            let part = Vec::from_iter(masks.iter().map(|plane| plane.slice(start..end)));
            let (indices, outputs) = part.split_at(sboxes.index_bits);
            let monomials = &self.demux.monomials(mesh, party, indices)?;
            for sbox in start / each..end.div_ceil(each) {
                let first = start.max(sbox * each);
                let range = first - start..end.min((sbox + 1) * each) - start;
                self.entries.fill(party, sbox, first, Masks { monomials, outputs, range });
            }
        }
        Ok(())
    }

    /// Opens the blocks and any new keys under their masks. Gives the former.
    fn enter(
        &mut self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        chunk: Chunk,
        mut masks: Tagged,
        keys: &[Bits],
        blocks: &[Bits],
    ) -> Result<Vec<Bits>, Abort> {
        let first_key = self.design.block_bytes() * chunk.blocks;
        masks.add(0, blocks, chunk.first..chunk.first + chunk.blocks);
        if chunk.keys > 0 {
            masks.add(first_key, keys, chunk.first..chunk.first + chunk.keys);
        }
        let masked = masks.open(mesh, party, MASKED_INPUTS)?;
        let to_planes = |bytes: &[u8], len| {
            bytes.chunks(len).flat_map(|bytes| planes::from_bytes(bytes, 8)).collect()
        };
        if chunk.keys > 0 {
            self.masked_keys = to_planes(&masked[first_key..], chunk.keys);
        }
        Ok(to_planes(&masked[..first_key], chunk.blocks))
    }

    fn evaluate(
        &mut self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        chunk: Chunk,
        blocks: Vec<Bits>,
    ) -> Result<Vec<Bits>, Abort> {
        let (sboxes, one) = (self.design.sboxes(), Bits::clear(Plain::filled(true, chunk.keys)));
        let count = sboxes.tables.len();
        let (each, mut used) = (tables(self.design, chunk) / count, 0);
        self.design.encrypt(&mut self.masked_keys, &one, blocks, &mut |indices| {
            let indices = planes::to_bytes(indices.iter().map(Bits::plain));
            let found = self.entries.look_up((0..count).map(|sbox| sbox * each + used), &indices);
            used += indices.len() / count;
            Ok(planes::from_bytes(&found.open(mesh, party, ENTRIES)?, sboxes.entry_bits))
        })
    }
}

pub fn needs(design: Design, scheme: TagScheme, chunks: &[Chunk], parties: usize) -> Needs {
    let (sboxes, demux, peers) = (design.sboxes(), demux(design, chunks, parties), parties - 1);
    let (mut needs, most) = (Needs::default(), tables_at_once(sboxes, peers));
    // For each entry and peer, on the machine that `benchmarks/README.md` describes.
    let (coin_rounds, seconds) = match scheme {
        TagScheme::Linear => (0, 50e-9),
        TagScheme::StoredTags => (1, 250e-9),
    };
    needs.making_rounds = coin_rounds;
    for &chunk in chunks {
        let tables = tables(design, chunk);
        let opened = 8 * input_bytes(design, chunk) + tables * sboxes.entry_bits;
        needs.demand.random += opened;
        needs.making_rounds += 1;
        needs.bytes += (opened / 8 + size_of::<Digest>()) as u64;
        needs.online_rounds += 1 + design.layers(chunk).len() as u64;
        needs.seconds += ((tables * peers) << sboxes.index_bits) as f64 * seconds;
        (0..tables).step_by(most).for_each(|done| demux.count(most.min(tables - done), &mut needs));
    }
    needs
}

/// For one table, with its masks.
pub fn memory(sboxes: &Sboxes, scheme: TagScheme, peers: usize) -> usize {
    table_bytes(sboxes, scheme, peers) + 32 * peers * (sboxes.index_bits + sboxes.entry_bits)
}

fn tables(design: Design, chunk: Chunk) -> usize {
    design.layers(chunk).iter().sum()
}

fn tables_at_once(sboxes: &Sboxes, peers: usize) -> usize {
    (MOST_MONOMIALS >> sboxes.index_bits).div_ceil(peers)
}

fn input_bytes(design: Design, chunk: Chunk) -> usize {
    design.block_bytes() * chunk.blocks + design.key_bytes * chunk.keys
}

fn demux(design: Design, chunks: &[Chunk], parties: usize) -> Demux {
    let total = chunks.iter().map(|&chunk| tables(design, chunk)).sum();
    Demux::cheapest(design.sboxes().index_bits, total, parties)
}
