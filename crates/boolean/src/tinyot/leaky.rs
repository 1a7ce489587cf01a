//! Triples that are correct, but on whose x a cheater may have won a bet.
//!
//! The bits y of a triple are packed into one block, as the coefficients of a polynomial (after
//! Rotaru's thesis, section 5.6.3), together with y·Δ for 64 bits of the sum Δ of all offsets. One
//! OT multiplies that block by a bit x, which gives both z and the means to test x·(y·Δ) = z·Δ.

use std::mem::take;

use algebra::blocks;
use algebra::kernels::Cpu;
use algebra::{Field, Gf128};
use bytemuck::{cast_slice_mut, pod_read_unaligned};
use net::{Abort, Mesh, Step, Turn};
use symmetric::{OtHash, Prg};

use super::places::{Leaky, Places};
use super::{Shape, TinyOt};
use crate::bits::key;
use crate::{Bits, Plain, exchange};

pub const CROSS_TERMS: Step = Step::new("TinyOT: cross terms of products");
pub const PRODUCTS: Step = Step::new("TinyOT: masked products");

/// How much of a block is sent.
pub(super) fn packed_bytes(shape: Shape) -> usize {
    (63 + 2 * shape.right).div_ceil(8)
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
    /// Fills `leaky`, and gives this party's share of what is zero only if all triples are right.
    pub(super) fn leaky_triples(
        &mut self,
        mesh: &mut Mesh,
        places: Places,
        leaky: &mut Leaky,
    ) -> Result<Gf128, Abort> {
        let Places { shape, batch } = places;
        let shares = Plain::random(&mut Prg::from_entropy(), places.x(batch.rows, 0));
        leaky.bits = self.commit_over(mesh, shares, take(&mut leaky.bits))?;
        leaky.products.resize(places.product(batch.rows, 0), 0);
        let masked = self.packed_products(mesh, places, leaky)?;
        let corrections = exchange::sum(exchange::broadcast(mesh, PRODUCTS, &masked)?);

        let (mut coin, mut residue) = (mesh.toss_coin()?, Gf128::ZERO);
        let pieces = places.pieces();
        let mut weights = vec![0; pieces[0].1.len()];
        for (row, part) in pieces {
            for i in 0..shape.left {
                // The random z becomes the product.
                for j in 0..shape.right {
                    let words =
                        &corrections.words()[(places.correction(row, i, j) + part.start) / 64..];
                    let (first, words) =
                        (places.z(row, i, j) + part.start, &words[..part.len() / 64]);
                    match self.me {
                        0 => leaky.bits.plain.add_words(first / 64, words),
                        _ => {
                            let keys = &mut leaky.bits.columns[key(0)][first..][..part.len()];
                            blocks::add_one_where(keys, self.offset, words);
                        }
                    }
                }
                let errors = &mut leaky.products[places.product(row, i)..][part.clone()];
                self.add_packed(errors, places, &leaky.bits, places.z(row, i, 0) + part.start);
                coin.fill_bytes(cast_slice_mut(&mut weights[..part.len()]));
                residue += Gf128::dot(&weights, errors);
            }
        }
        Ok(residue)
    }

    /// Fills the products, and gives their low bits under the shares of z. The hashes of a key and
    /// of key ⊕ Δ are the two pads of an OT that the peer's share of x has chosen.
    fn packed_products(
        &mut self,
        mesh: &mut Mesh,
        places: Places,
        Leaky { bits, products }: &mut Leaky,
    ) -> Result<Plain, Abort> {
        let (shape, pieces, width) = (places.shape, places.pieces(), packed_bytes(places.shape));
        let (longest, sent_part) = (pieces[0].1.len(), u128::MAX >> (128 - 8 * width));
        let mut masked = vec![0; products.len() * shape.right / 64];
        let mut buffers = [(); 3].map(|()| vec![0; longest]);
        // Whole blocks are read, each overlapping the next.
        let mut message = vec![0; shape.left * longest * width + 16];
        for turn in mesh.pipeline(pieces.len(), self.peers() * message.len()) {
            let (Turn::Send(number) | Turn::Receive(number)) = turn;
            let (row, part) = pieces[number].clone();
            let [factors, pads, terms] = buffers.each_mut().map(|buffer| &mut buffer[..part.len()]);
            let x = |i: usize| places.x(row, i) + part.start..places.x(row, i) + part.end;
            let shares = |i: usize| &bits.plain.words()[x(i).start / 64..];
            let product =
                |i: usize| places.product(row, i) + part.start..places.product(row, i) + part.end;
            let plane_bytes = part.len() * width;

            if let Turn::Send(_) = turn {
                factors.fill(0);
                self.add_packed(factors, places, bits, places.y(row, 0) + part.start);
                for i in 0..shape.left {
                    products[product(i)].fill(0);
                    blocks::add_where(&mut products[product(i)], factors, shares(i));
                }
                for (peer, party) in mesh.peers().enumerate() {
                    mesh.compose(party, CROSS_TERMS, shape.left * plane_bytes, |message| {
                        for (i, plane) in message.chunks_mut(plane_bytes).enumerate() {
                            let outputs = [(0, &mut *pads), (self.offset, &mut *terms)];
                            self.pads[peer].of_keys.apply(&bits.keys(peer)[x(i)], outputs);
                            blocks::add(&mut products[product(i)], pads);
                            blocks::add(terms, pads);
                            blocks::add(terms, factors);
                            write_low_bytes(terms, width, plane);
                        }
                    });
                }
                continue;
            }

            for (peer, party) in mesh.peers().enumerate() {
                mesh.receive(party, CROSS_TERMS, &mut message[..shape.left * plane_bytes])?;
                for i in 0..shape.left {
                    for (term, at) in terms.iter_mut().zip((i * plane_bytes..).step_by(width)) {
                        *term = pod_read_unaligned(&message[at..at + 16]);
                    }
                    self.pads[peer].of_macs.apply(&bits.macs(peer)[x(i)], [(0, &mut *pads)]);
                    blocks::add_where(pads, terms, shares(i));
                    blocks::add(&mut products[product(i)], pads);
                }
            }
            for i in 0..shape.left {
                let product = &mut products[product(i)];
                blocks::keep(product, sent_part);
                for j in 0..shape.right {
                    let words = &mut masked[(places.correction(row, i, j) + part.start) / 64..];
                    let z = &bits.plain.words()[(places.z(row, i, j) + part.start) / 64..];
                    words[..part.len() / 64].copy_from_slice(&z[..part.len() / 64]);
                    blocks::add_bit_of(words, product, j);
                }
            }
        }
        Ok(Plain::from_words(masked, products.len() * shape.right))
    }

    /// Adds shares of Σ Xʲ·(bitⱼ + Xⁿ·bitⱼ·Δ), for the n = `right` planes from `first`.
    fn add_packed(&self, sums: &mut [u128], places: Places, bits: &Bits, first: usize) {
        let n = places.shape.right;
        for (j, first) in (first..).step_by(places.batch.len).take(n).enumerate() {
            let own = (1 | u128::from(self.offset as u64) << n) << j;
            blocks::add_one_where(sums, own, &bits.plain.words()[first / 64..]);
            for column in &bits.columns {
                Cpu::best().add_low_halves(sums, &column[first..], n + j);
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
    /// `coin` sets these apart from the hashes of any other key or purpose in the run.
    pub fn new(mesh: &Mesh, coin: u128, peer: usize) -> Self {
        let hash = |verifier: usize, holder: usize| {
            let hash = mesh.hash("pads from MACs").with(&coin.to_le_bytes());
            OtHash::new(hash.with_number(verifier).with_number(holder).block())
        };
        Self { of_keys: hash(mesh.me(), peer), of_macs: hash(peer, mesh.me()) }
    }
}
