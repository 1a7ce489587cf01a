//! A cipher on masked wires: section 5.6.1 of the thesis, and TinyTable's 2.3.
//!
//! The cipher runs twice. First on secret masks, with a fresh one for each S-box's output, which
//! gives the tables. Then on the public masked values, opening an entry for each S-box.

use boolean::{Bits, Pads, Plain, TinyOt};
use net::{Abort, Mesh, Step};
use symmetric::Digest;

use super::demux::Demux;
use super::entries::{Entries, Masks, table_bytes};
use super::opening::{Openings, PIECE};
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
    // Now, while they are in the cache.
    let [keys, blocks] = [keys, blocks].map(|planes| Tagged::pack(planes, party.peers()));
    let mut run =
        party.making(mesh, |party, mesh| Run::new(mesh, party, design, scheme, chunks))?;
    let mut masked = vec![Vec::new(); blocks.len()];
    for &chunk in chunks {
        party.making(mesh, |party, mesh| {
            run.prepare(mesh, party, chunk)?;
            // No input meets a false table, and the online phase does not wait for slower makers.
            party.check(mesh)
        })?;
        add_inputs(&mut run.round, chunk, &keys, &blocks);
        let outputs = run.evaluate(mesh, party, chunk)?;
        masked.iter_mut().zip(outputs).for_each(|(all, part)| all.extend(part));
    }
    // Giving the tables' memory back is part of their cost.
    let mut results = party.making(mesh, move |_, _| Ok(run.finish()))?;
    let masked = masked.iter().flat_map(|bytes| planes::from_bytes(bytes, 8));
    results.iter_mut().zip(masked).for_each(|(mask, x)| party.add_public(mask, x.plain()));
    Ok(results)
}

struct Run {
    design: Design,
    scheme: TagScheme,
    demux: Demux,
    /// For the present chunk, S-box by S-box, and for each in the order of use.
    entries: Entries,
    /// What the next round opens: the inputs under their masks, and then each layer's entries.
    round: Tagged,
    openings: Openings,
    /// The two parts of the key schedule.
    key_masks: Vec<Bits>,
    masked_keys: Vec<Vec<u8>>,
    /// Plane by plane, and for each chunk so far.
    output_masks: Vec<Vec<Bits>>,
}

impl Run {
    fn new(
        mesh: &mut Mesh,
        party: &TinyOt,
        design: Design,
        scheme: TagScheme,
        chunks: &[Chunk],
    ) -> Result<Self, Abort> {
        let (of_macs, of_keys) = match scheme {
            TagScheme::Linear => (None, None),
            TagScheme::StoredTags => {
                assert_eq!(mesh.parties(), 2);
                let coin = mesh.toss_coin()?.random();
                let pads = Pads::new(mesh, coin, 1 - mesh.me());
                (Some(pads.of_macs), Some(pads.of_keys))
            }
        };
        let (sboxes, peers) = (design.sboxes(), party.peers());
        let longest =
            design.layers(chunks[0]).into_iter().fold(input_bytes(design, chunks[0]), usize::max);
        let room = || Tagged::zeros(8, peers, longest.next_multiple_of(PIECE));
        Ok(Self {
            design,
            scheme,
            demux: demux(design, chunks, mesh.parties()),
            entries: Entries::new(sboxes, of_macs, peers, tables(design, chunks[0]))?,
            round: room(),
            openings: Openings::new(party, of_keys, room()),
            key_masks: Vec::new(),
            masked_keys: Vec::new(),
            output_masks: vec![Vec::new(); 8 * design.block_bytes()],
        })
    }

    /// Makes the chunk's tables, and puts the masks for its blocks and keys into `round`.
    fn prepare(&mut self, mesh: &mut Mesh, party: &mut TinyOt, chunk: Chunk) -> Result<(), Abort> {
        let (design, sboxes, peers) = (self.design, self.design.sboxes(), party.peers());
        let zero = party.constants(&Plain::filled(false, chunk.keys));
        let mut random = |planes: usize, len: usize| {
            party.random(mesh, planes * len).map(|bits| bits.split(vec![len; planes]))
        };
        let block_masks = random(8 * design.block_bytes(), chunk.blocks)?;
        let packed = Tagged::pack(&block_masks, peers);
        if chunk.keys > 0 {
            self.key_masks = random(8 * design.key_bytes, chunk.keys)?;
        }
        let packed_keys = Tagged::pack(&self.key_masks[..8 * design.key_bytes], peers);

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
        self.output_masks.iter_mut().zip(results).for_each(|(all, part)| all.push(part));
        let masks = (0..width).map(|plane| {
            Bits::concat(&Vec::from_iter(
                by_sbox.iter_mut().map(|all| std::mem::take(&mut all[plane])),
            ))
        });
        self.make_tables(mesh, party, &Vec::from_iter(masks))?;
        // Last, so that they are in the cache.
        self.round.resize(8, 0);
        self.round.resize(8, input_bytes(design, chunk));
        add_inputs(&mut self.round, Chunk { first: 0, ..chunk }, &packed_keys, &packed);
        Ok(())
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
                self.entries.fill(
                    sbox,
                    first,
                    Masks { monomials, outputs, range },
                    party.threads(),
                );
            }
        }
        Ok(())
    }

    /// Opens the blocks and any new keys under their masks, and gives the masked results.
    fn evaluate(
        &mut self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        chunk: Chunk,
    ) -> Result<Vec<Vec<u8>>, Abort> {
        let Self { entries, round, openings, .. } = self;
        let inputs = openings.open(mesh, party, MASKED_INPUTS, TagScheme::Linear, round)?;
        let (blocks, keys) = inputs.split_at(self.design.block_bytes() * chunk.blocks);
        if chunk.keys > 0 {
            self.masked_keys = keys.chunks(chunk.keys).map(Vec::from).collect();
        }
        let blocks = blocks.chunks(chunk.blocks).map(Vec::from).collect();
        let count = self.design.sboxes().tables.len();
        let (each, mut used) = (tables(self.design, chunk) / count, 0);
        let results =
            self.design.encrypt_public(&mut self.masked_keys, blocks, &mut |indices| {
                let firsts = (0..count).map(|sbox| sbox * each + used);
                entries.look_up(firsts, &indices, round, || openings.catch_up());
                used += indices.len() / count;
                openings.open(mesh, party, ENTRIES, self.scheme, round)
            })?;
        openings.finish(party);
        Ok(results)
    }

    /// Wipes the tables, and gives the masks of all results.
    fn finish(self) -> Vec<Bits> {
        drop(self.entries);
        self.output_masks.into_iter().map(|parts| Bits::concat(&parts)).collect()
    }
}

/// Adds the chunk's blocks and then its keys, byte by byte.
fn add_inputs(sums: &mut Tagged, chunk: Chunk, keys: &[Tagged], blocks: &[Tagged]) {
    sums.add(0, blocks, chunk.first..chunk.first + chunk.blocks);
    if chunk.keys > 0 {
        sums.add(blocks.len() * chunk.blocks, keys, chunk.first..chunk.first + chunk.keys);
    }
}

pub fn needs(design: Design, scheme: TagScheme, chunks: &[Chunk], parties: usize) -> Needs {
    let (sboxes, demux, peers) = (design.sboxes(), demux(design, chunks, parties), parties - 1);
    let (mut needs, most) = (Needs::default(), tables_at_once(sboxes, peers));
    // For each entry and peer, on the machine that `benchmarks/README.md` describes.
    let (coin_rounds, seconds) = match scheme {
        TagScheme::Linear => (0, 50e-9),
        TagScheme::StoredTags => (1, 60e-9),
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
pub fn memory(sboxes: &Sboxes, peers: usize) -> usize {
    table_bytes(sboxes, peers) + 32 * peers * (sboxes.index_bits + sboxes.entry_bits)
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
