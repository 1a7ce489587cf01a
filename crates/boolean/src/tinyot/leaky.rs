//! Products of a batch's rows, on whose x a cheater can place bets.
//!
//! The bits y of a triple are packed into one block, as the coefficients of a polynomial (after
//! Rotaru's thesis, section 5.6.3), together with y·Δ for 64 bits of the sum Δ of all offsets. One
//! OT multiplies that block by a bit x, which gives both z and the means to test x·(y·Δ) = z·Δ.

use std::ops::Range;

use algebra::blocks;
use algebra::kernels::Cpu;
use bytemuck::pod_read_unaligned;
use net::{Abort, Mesh, Step, Turn};
use symmetric::OtHash;

use super::places::{PART, Places, parts};
use super::{Shape, TinyOt};
use crate::Bits;

pub const CROSS_TERMS: Step = Step::new("TinyOT: cross terms of products");

/// How much of a block is sent.
pub(super) fn packed_bytes(shape: Shape) -> usize {
    (63 + 2 * shape.right).div_ceil(8)
}

fn read_blocks(bytes: &[u8], width: usize, blocks: &mut [u128]) {
    for (block, bytes) in blocks.iter_mut().zip(bytes.windows(16).step_by(width)) {
        *block = pod_read_unaligned(bytes);
    }
}

/// Whole blocks are quicker, so each but the last overlaps the next.
fn write_low_bytes(blocks: &[u128], width: usize, bytes: &mut [u8]) {
    let (last, others) = blocks.split_last().expect("a piece is not empty");
    for (block, at) in others.iter().zip((0..).step_by(width)) {
        bytes[at..at + 16].copy_from_slice(&block.to_le_bytes());
    }
    bytes[others.len() * width..].copy_from_slice(&last.to_le_bytes()[..width]);
}

impl TinyOt {
    /// Fills `products` with shares of each x times its packed y. The hashes of a key and of
    /// key ⊕ Δ are the two pads of an OT that the peer's share of x has chosen.
    pub(super) fn multiply_rows(
        &mut self,
        mesh: &mut Mesh,
        places: Places,
        bits: &Bits,
        products: &mut [u128],
    ) -> Result<(), Abort> {
        let (shape, pieces, width) = (places.shape, places.pieces(), packed_bytes(places.shape));
        let longest = pieces[0].1.len();
        let mut buffers = [(); 2].map(|()| vec![0; longest.min(PART)]);
        // Only further peers need the packed y of a part again.
        let mut factors = vec![0; if self.peers() == 1 { longest.min(PART) } else { longest }];
        // Whole blocks are read, each overlapping the next.
        let mut message = vec![0; shape.left * longest * width + 16];
        for turn in mesh.pipeline(pieces.len(), self.peers() * message.len()) {
            let (Turn::Send(number) | Turn::Receive(number)) = turn;
            let (row, piece) = pieces[number].clone();
            let length = shape.left * piece.len() * width;
            // The places of a part's x, of its products, and of its cross terms in the message.
            let place = |i: usize, part: &Range<usize>| {
                let bytes = ((part.start - piece.start) * shape.left + i * part.len()) * width;
                let at = |plane: usize| plane + part.start..plane + part.end;
                (at(places.x(row, i)), at(places.product(row, i)), bytes)
            };
            let shares = |x: &Range<usize>| &bits.plain.words()[x.start / 64..];

            for (peer, party) in mesh.peers().enumerate() {
                if let Turn::Receive(_) = turn {
                    mesh.receive(party, CROSS_TERMS, &mut message[..length])?;
                    for part in parts(piece.clone()) {
                        let [pads, terms] = buffers.each_mut().map(|all| &mut all[..part.len()]);
                        for (x, product, bytes) in (0..shape.left).map(|i| place(i, &part)) {
                            read_blocks(&message[bytes..], width, terms);
                            self.pads[peer]
                                .of_macs
                                .apply(&bits.macs(peer)[x.clone()], [(0, &mut *pads)]);
                            blocks::add_where(pads, terms, shares(&x));
                            blocks::add(&mut products[product.clone()], pads);
                            blocks::keep(&mut products[product], u128::MAX >> (128 - 8 * width));
                        }
                    }
                    continue;
                }
                mesh.compose(party, CROSS_TERMS, length, |message| {
                    for part in parts(piece.clone()) {
                        let [pads, terms] = buffers.each_mut().map(|all| &mut all[..part.len()]);
                        let first = (part.start - piece.start) % factors.len();
                        let factors = &mut factors[first..][..part.len()];
                        if peer == 0 {
                            factors.fill(0);
                            let planes = (0..shape.right).map(|j| places.y(row, j) + part.start);
                            self.add_packed(factors, shape, bits, planes);
                        }
                        for (x, product, bytes) in (0..shape.left).map(|i| place(i, &part)) {
                            let product = &mut products[product];
                            // The first peer's pads replace what the last batch left there.
                            let own = if peer == 0 { &mut *product } else { &mut *pads };
                            let outputs = [(0, &mut *own), (self.offset, &mut *terms)];
                            self.pads[peer].of_keys.apply(&bits.keys(peer)[x.clone()], outputs);
                            blocks::add(terms, own);
                            blocks::add(terms, factors);
                            write_low_bytes(
                                terms,
                                width,
                                &mut message[bytes..][..part.len() * width],
                            );
                            match peer {
                                0 => blocks::add_where(product, factors, shares(&x)),
                                _ => blocks::add(product, pads),
                            }
                        }
                    }
                });
            }
        }
        Ok(())
    }

    /// Adds shares of Σ Xʲ·(bitⱼ + Xʳ·bitⱼ·Δ), where bitⱼ is from the plane at the j-th of `planes`.
    pub(super) fn add_packed(
        &self,
        sums: &mut [u128],
        Shape { right, .. }: Shape,
        bits: &Bits,
        planes: impl IntoIterator<Item = usize>,
    ) {
        for (j, first) in planes.into_iter().enumerate() {
            let own = (1 | u128::from(self.offset as u64) << right) << j;
            blocks::add_one_where(sums, own, &bits.plain.words()[first / 64..]);
            for column in &bits.columns {
                Cpu::best().add_low_halves(sums, &column[first..], right + j);
            }
        }
    }
}

/// The hashes for both directions with one peer.
pub struct Pads {
    pub of_keys: OtHash,
    pub of_macs: OtHash,
}

impl Pads {
    /// `label` sets these apart from the hashes of any other key or purpose in the run.
    pub fn new(mesh: &Mesh, label: u128, peer: usize) -> Self {
        let hash = |verifier: usize, holder: usize| {
            let hash = mesh.hash("pads from MACs").with(&label.to_le_bytes());
            OtHash::new(hash.with_number(verifier).with_number(holder).block())
        };
        Self { of_keys: hash(mesh.me(), peer), of_macs: hash(peer, mesh.me()) }
    }
}
