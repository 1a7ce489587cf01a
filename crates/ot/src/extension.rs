//! SoftSpokenOT (Roy, ePrint 2022/192), with its consistency check.
//!
//! A *column* is one block of 128 choice bits, and a *tile* is some columns that are worked on
//! together. For each column the receiver gets a 128 × 128 matrix V and the sender W = V ⊕ Δ·choices,
//! a row for each bit of Δ. Transposed, row i of a tile holds the OTs for bit i of its columns.

use std::ops::Range;

use algebra::Gf128;
use algebra::kernels::{Aes, Cpu, prefetch};
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use net::{Abort, Check, Mesh, Step, Turn};
use symmetric::{OtHash, Prg};

use crate::seed_tree::{self, DEPTH, LEAVES, SEED_TREES, TREES, TREES_ARE_WHOLE};
use crate::streams::{Row, Streams};
use crate::{RandomOts, mask, pair_hash};

pub const CORRECTIONS: Step = Step::new("OT extension: corrections");
pub const CHALLENGE: Step = Step::new("OT extension: challenge");
pub const RESPONSE: Step = Step::new("OT extension: response");
pub const SAME_CHOICES: Check = Check("its choices in oblivious transfer are inconsistent");

/// The most columns in a tile.
pub const TILE: usize = 64;
/// Bytes that the receiver sends for each column, and besides them for each call of [`extend`].
pub const COLUMN_BYTES: usize = 16 * TREES;
pub const CHECK_BYTES: usize = PADDING * COLUMN_BYTES + 16 * 130;

/// Each message takes a system call, which costs as much as several kilobytes.
const TILES_A_MESSAGE: usize = 4;
/// Columns of random choices, the first of which hides the others in the check.
const PADDING: usize = 2;

/// Both directions with one peer.
pub struct Extension {
    pub peer: usize,
    /// A cheater can bet on its bits, so it is independent of every key that outlives a failure.
    pub(crate) delta: u128,
    sender: Side,
    receiver: Side,
}

struct Side {
    leaves: Vec<Aes>,
    /// The PRG's position, which never goes back.
    counter: u64,
    hash: OtHash,
    /// W or V.
    matrix: Vec<u128>,
}

/// The checked OTs of one call of [`extend`], with one peer. Both ends must ask for the same rows
/// in the same order.
pub struct Extended<'a> {
    extension: &'a mut Extension,
}

/// The widest tiles that cover an even number of columns.
pub fn tiles(columns: usize) -> Vec<Range<usize>> {
    (0..columns).step_by(TILE).map(|start| start..columns.min(start + TILE)).collect()
}

/// Turns base OTs into extensions.
pub fn set_up(mesh: &mut Mesh, base: Vec<RandomOts>) -> Result<Vec<Extension>, Abort> {
    let (me, mut prg) = (mesh.me(), Prg::from_entropy());
    let tree_hash = |mesh: &Mesh, sender, receiver, tree| {
        pair_hash(mesh, "seed tree", sender, receiver).with_number(tree)
    };
    let mut receivers = Vec::new();
    for ots in &base {
        let build =
            |(tree, pads)| seed_tree::build(&tree_hash(mesh, ots.peer, me, tree), pads, &mut prg);
        let (seeds, messages): (Vec<_>, Vec<_>) =
            ots.sent.chunks(DEPTH).enumerate().map(build).unzip();
        mesh.send(ots.peer, SEED_TREES, &messages);
        receivers.push(Side::new(mesh, ots.peer, me, &seeds.concat()));
    }
    let finish = |(ots, receiver): (RandomOts, Side)| {
        let (peer, delta, mut messages) =
            (ots.peer, !ots.choices, [seed_tree::Message::zeroed(); TREES]);
        mesh.receive(peer, SEED_TREES, &mut messages)?;
        let (mut seeds, mut all_whole) = (Vec::new(), true);
        for (tree, (pads, message)) in ots.received.chunks(DEPTH).zip(&messages).enumerate() {
            let (leaves, whole) = seed_tree::rebuild(
                &tree_hash(mesh, me, peer, tree),
                pads,
                delta >> (DEPTH * tree),
                message,
            );
            seeds.extend(leaves);
            all_whole &= whole;
        }
        mesh.require_of(peer, TREES_ARE_WHOLE, all_whole)?;
        Ok(Extension { peer, delta, sender: Side::new(mesh, me, peer, &seeds), receiver })
    };
    base.into_iter().zip(receivers).map(finish).collect()
}

/// Makes and checks OTs with every peer, in both directions. `tiles` cut the columns into
/// consecutive ranges of even width. `choices` gives this party's columns for its i-th peer.
pub fn extend<'a, 'c>(
    mesh: &mut Mesh,
    extensions: &'a mut [Extension],
    tiles: &[Range<usize>],
    choices: impl Fn(usize) -> &'c [u128],
) -> Result<Vec<Extended<'a>>, Abort> {
    let (columns, mut prg) = (tiles.last().map_or(0, |tile| tile.end), Prg::from_entropy());
    let padding: Vec<[u128; PADDING]> = extensions.iter().map(|_| prg.random()).collect();
    let tile = |number: usize| tiles.get(number).cloned().unwrap_or(columns..columns + PADDING);
    for extension in extensions.iter_mut() {
        extension.matrices().into_iter().for_each(|matrix| resize(matrix, columns + PADDING));
    }

    // The check hashes each row over GF(2¹²⁸), under a key that stays secret until the corrections
    // are fixed. So the sender can hash a tile while it is in the cache.
    let challenges: Vec<u128> = extensions.iter().map(|_| prg.random()).collect();
    let my_weights = Vec::from_iter(challenges.iter().map(|&key| weights(key, columns)));
    let mut my_hashes = vec![[0; 128]; extensions.len()];
    let (all, mut total) = (Vec::from_iter((0..=tiles.len()).map(tile)), Row::new());
    let messages = Vec::from_iter(all.chunks(TILES_A_MESSAGE));
    let mut received = vec![0; TREES * (columns + PADDING).min(TILES_A_MESSAGE * TILE)];
    for turn in mesh.pipeline(messages.len(), extensions.len() * size_of_val(&received[..])) {
        let (Turn::Send(number) | Turn::Receive(number)) = turn;
        let (tiles, first) = (messages[number], messages[number][0].start);
        let part = |tile: &Range<usize>| TREES * (tile.start - first)..TREES * (tile.end - first);
        let length = part(&tiles[tiles.len() - 1]).end;
        for (i, extension) in extensions.iter_mut().enumerate() {
            if let Turn::Send(_) = turn {
                mesh.compose(extension.peer, CORRECTIONS, length, |message| {
                    for tile in tiles {
                        let choices = if tile.start < columns {
                            &choices(i)[tile.clone()]
                        } else {
                            &padding[i]
                        };
                        extension.expand_as_receiver(
                            tile.clone(),
                            choices,
                            &mut message[part(tile)],
                            &mut total,
                        );
                    }
                });
                continue;
            }
            mesh.receive(extension.peer, CORRECTIONS, &mut received[..length])?;
            for tile in tiles {
                extension.expand_as_sender(tile.clone(), &received[part(tile)], &mut total);
                extension.sender.hash_and_transpose(
                    tile.clone(),
                    &my_weights[i],
                    &mut my_hashes[i],
                );
            }
        }
    }

    for (extension, &challenge) in extensions.iter().zip(&challenges) {
        mesh.send(extension.peer, CHALLENGE, &[challenge]);
    }
    for (i, extension) in extensions.iter_mut().enumerate() {
        let mut challenge = [0];
        mesh.receive(extension.peer, CHALLENGE, &mut challenge)?;
        let weights = weights(challenge[0], columns);
        let mut response = [0; 129];
        for tile in &all {
            extension.receiver.hash_and_transpose(tile.clone(), &weights, &mut response);
        }
        response[128] = Gf128::dot(&weights[..columns], choices(i)).0 ^ padding[i][0];
        mesh.send(extension.peer, RESPONSE, &response);
    }
    for (extension, mine) in extensions.iter().zip(my_hashes) {
        let mut theirs = [0_u128; 129];
        mesh.receive(extension.peer, RESPONSE, &mut theirs)?;
        let error = |row: usize| mine[row] ^ theirs[row] ^ theirs[128] & mask(extension.delta, row);
        mesh.require_of(
            extension.peer,
            SAME_CHOICES,
            (0..128).fold(0, |any, row| any | error(row)) == 0,
        )?;
    }
    Ok(extensions.iter_mut().map(|extension| Extended { extension }).collect())
}

/// One for each column, and then for the padding, of which the first column counts once.
fn weights(challenge: u128, columns: usize) -> Vec<u128> {
    let mut weights = vec![0; columns + PADDING];
    Aes::new(challenge).counter(0, &mut weights[..columns]);
    weights[columns] = 1;
    weights
}

/// Growing in place would copy and clear what is about to be overwritten.
pub(crate) fn resize(matrix: &mut Vec<u128>, columns: usize) {
    if matrix.capacity() < 128 * columns {
        *matrix = vec![0; 128 * columns];
    }
    matrix.resize(128 * columns, 0);
}

impl Extension {
    /// W and V, unhashed.
    pub(crate) fn matrices(&mut self) -> [&mut Vec<u128>; 2] {
        [&mut self.sender.matrix, &mut self.receiver.matrix]
    }

    /// With leaves r_x: u = ⊕ r_x and v_b = ⊕ of those with bit b of x set. Sends u ⊕ choices.
    fn expand_as_receiver(
        &mut self,
        tile: Range<usize>,
        choices: &[u128],
        corrections: &mut [u128],
        total: &mut Row,
    ) {
        let (width, total) = (tile.len(), &mut total.0[..tile.len()]);
        self.receiver.expand(
            tile,
            #[inline(always)]
            |tree, streams| {
                streams.rows.fill(0);
                total.copy_from_slice(choices);
                streams.sum_by_bit(0, total);
                corrections[tree * width..][..width].copy_from_slice(total);
            },
        );
    }

    /// With leaves kept at x ⊕ δ the same sums give v_b ⊕ δ_b·u, and never need the missing leaf.
    fn expand_as_sender(&mut self, tile: Range<usize>, corrections: &[u128], total: &mut Row) {
        let (width, total, delta) = (tile.len(), &mut total.0[..tile.len()], self.delta);
        self.sender.expand(
            tile,
            #[inline(always)]
            |tree, streams| {
                let correction: &[u64] = cast_slice(&corrections[tree * width..][..width]);
                for (bit, row) in streams.rows.chunks_exact_mut(width).enumerate() {
                    let (row, mask) =
                        (cast_slice_mut::<_, u64>(row), mask(delta, DEPTH * tree + bit));
                    row.iter_mut().zip(correction).for_each(|(word, c)| *word = c & mask as u64);
                }
                total.fill(0);
                streams.sum_by_bit(1, total);
            },
        );
    }
}

impl Side {
    fn new(mesh: &Mesh, sender: usize, receiver: usize, seeds: &[u128]) -> Self {
        let hash = OtHash::new(pair_hash(mesh, "OT hash key", sender, receiver).block());
        // The sender lacks one leaf of each tree, so a tree's streams can share their nonce.
        let nonces = pair_hash(mesh, "nonces of leaves", sender, receiver);
        let leaves = seeds.chunks(LEAVES).enumerate().flat_map(|(tree, seeds)| {
            let nonce = nonces.clone().with_number(tree).block();
            seeds.iter().map(move |&seed| Aes::new(seed).with_nonce(nonce))
        });
        Self { leaves: leaves.collect(), counter: 0, hash, matrix: Vec::new() }
    }

    /// `each` gets a tree's number and the streams of its leaves, and fills its rows of the tile.
    #[inline(always)]
    fn expand(&mut self, tile: Range<usize>, mut each: impl FnMut(usize, Streams)) {
        let (blocks, counter) = (DEPTH * tile.len(), self.counter);
        self.counter += tile.len() as u64;
        let (trees, matrix) = (self.leaves.as_chunks().0, &mut self.matrix[128 * tile.start..]);
        Cpu::best().vectorized(
            #[inline(always)]
            || {
                for (tree, leaves) in trees.iter().enumerate() {
                    let (rows, rest) = matrix[tree * blocks..].split_at_mut(blocks);
                    each(
                        tree,
                        Streams { leaves, counter, rows, next: &rest[..blocks.min(rest.len())] },
                    );
                }
            },
        );
    }

    /// Adds a tile's part to the hash of each row.
    fn hash_and_transpose(&mut self, tile: Range<usize>, weights: &[u128], hashes: &mut [u128]) {
        let rows = &mut self.matrix[128 * tile.start..128 * tile.end];
        Cpu::best().add_row_products(rows, &weights[tile.clone()], &mut hashes[..128]);
        Cpu::best().transpose(rows);
    }

    /// Hashes one row into `outputs`, which may hold several blocks for each OT.
    #[inline]
    fn pads<const N: usize>(
        &mut self,
        tile: &Range<usize>,
        bit: usize,
        outputs: [(u128, &mut [u128]); N],
    ) {
        let (earlier, row) = self.matrix.split_at(128 * tile.start + bit * tile.len());
        // Products go through a factor's bits from the top.
        prefetch(&earlier[earlier.len().saturating_sub(tile.len())..]);
        let row = &row[..tile.len()];
        match outputs[0].1.len() / row.len() {
            1 => self.hash.apply(row, outputs),
            blocks => {
                let repeated: Vec<u128> =
                    row.iter().flat_map(|&block| std::iter::repeat_n(block, blocks)).collect();
                self.hash.apply(&repeated, outputs);
            }
        }
    }
}

impl Extended<'_> {
    pub fn peer(&self) -> usize {
        self.extension.peer
    }

    /// The sender's two pads for that bit of each column in `tile`.
    pub fn sent(&mut self, tile: &Range<usize>, bit: usize, t0: &mut [u128], t1: &mut [u128]) {
        self.extension.sender.pads(tile, bit, [(0, t0), (self.extension.delta, t1)]);
    }

    /// The pad that the receiver chose with that bit of each column in `tile`.
    pub fn received(&mut self, tile: &Range<usize>, bit: usize, t: &mut [u128]) {
        self.extension.receiver.pads(tile, bit, [(0, t)]);
    }

    /// All of a tile's OTs, by column. `choices` are those columns.
    pub fn by_column(&mut self, tile: &Range<usize>, choices: &[u128]) -> Vec<RandomOts> {
        let (peer, mut pads) = (self.peer(), [(); 3].map(|()| vec![0; tile.len()]));
        let empty = |&choices| RandomOts { peer, sent: Vec::new(), choices, received: Vec::new() };
        let mut columns: Vec<RandomOts> = choices.iter().map(empty).collect();
        let [t0, t1, t] = &mut pads;
        for bit in 0..128 {
            self.sent(tile, bit, t0, t1);
            self.received(tile, bit, t);
            for (i, column) in columns.iter_mut().enumerate() {
                column.sent.push([t0[i], t1[i]]);
                column.received.push(t[i]);
            }
        }
        columns
    }
}
