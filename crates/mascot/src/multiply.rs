//! Protocol 4, "Multiply" and "Combine": unauthenticated shares of two triples with a common b.

use std::ops::Range;

use algebra::gadget::{GadgetField, GadgetSums};
use algebra::{Field, dot};
use bytemuck::{cast_slice, pod_read_unaligned};
use net::{Abort, Mesh, Step, Turn};
use ot::extension::{Extended, Extension, extend};
use symmetric::Prg;

use crate::{LANES, MOST_PAD_BLOCKS};

pub const PRODUCT_CORRECTIONS: Step = Step::new("corrections for products");

/// Triples whose OTs are held at once, over all peers. Each takes some 12 kB.
const TRIPLES_IN_MEMORY: usize = 512;

/// A cheater can bet on bits of a, so τ products are combined into one. Three give half the
/// field's bits of security, and four all of them (Theorem 3 and Corollary 1).
pub const fn tau<F: Field>() -> usize {
    if F::BITS >= 128 { 3 } else { 4 }
}

/// How many triples one OT extension serves.
pub(crate) fn extension_batch(peers: usize) -> usize {
    (TRIPLES_IN_MEMORY / peers).next_multiple_of(LANES).max(LANES)
}

/// Gives a, b, c, â, ĉ for each of at least `count` triples.
pub(crate) fn combined_products<F: GadgetField>(
    mesh: &mut Mesh,
    extensions: &mut [Extension],
    count: usize,
) -> Result<Vec<F>, Abort> {
    let (tau, count, mut prg) = (tau::<F>(), count.next_multiple_of(2), Prg::from_entropy());
    let (a, b): (Vec<F>, Vec<F>) = (prg.elements(tau * count), prg.elements(count));
    let mut c: Vec<F> = a.iter().enumerate().map(|(i, &a)| a * b[i / tau]).collect();
    let batch = extension_batch(extensions.len());
    for ((a, b), c) in a.chunks(tau * batch).zip(b.chunks(batch)).zip(c.chunks_mut(tau * batch)) {
        add_cross_products(mesh, extensions, a, b, c)?;
    }

    let mut coin = mesh.toss_coin()?;
    let mut values = Vec::with_capacity(5 * count);
    for ((a, &b), c) in a.chunks(tau).zip(&b).zip(c.chunks(tau)) {
        let [r, r_hat]: [[F; 4]; 2] = [(); 2].map(|()| [(); 4].map(|()| coin.element()));
        let combine = |r: [F; 4], parts: &[F]| dot(r.into_iter().zip(parts.iter().copied()));
        values.extend([combine(r, a), b, combine(r, c), combine(r_hat, a), combine(r_hat, c)]);
    }
    Ok(values)
}

/// Step 2, with every peer and in both roles. `a` and `c` hold τ entries for each of `b`.
fn add_cross_products<F: GadgetField>(
    mesh: &mut Mesh,
    extensions: &mut [Extension],
    a: &[F],
    b: &[F],
    c: &mut [F],
) -> Result<(), Abort> {
    // A triple's a is a string of `depth` blocks. A group of triples has a tile for each.
    let (tau, depth) = (tau::<F>(), tau::<F>() * F::BITS / 128);
    let (mut choices, mut tiles) = (Vec::new(), Vec::new());
    for group in a.chunks(tau * LANES) {
        for block in 0..depth {
            let start = choices.len();
            choices.extend(
                group
                    .chunks(tau)
                    .map(|a| pod_read_unaligned::<u128>(&cast_slice(a)[16 * block..][..16])),
            );
            tiles.push(start..choices.len());
        }
    }
    let mut peers = extend(mesh, extensions, &tiles, |_| &choices)?;

    let words_each = F::BITS * F::BYTES / 8;
    let mut corrections = vec![0; LANES * words_each];
    for turn in mesh.pipeline(b.len().div_ceil(LANES) * tau, peers.len() * 8 * corrections.len()) {
        let (Turn::Send(piece) | Turn::Receive(piece)) = turn;
        let (group, part) = (piece / tau, piece % tau);
        let product = Product { tiles: &tiles[group * depth..], first_bit: part * F::BITS };
        let b = &b[group * LANES..][..product.tiles[0].len()];
        let corrections = &mut corrections[..b.len() * words_each];
        for ots in &mut peers {
            let mut c = c[tau * group * LANES + part..].iter_mut().step_by(tau);
            if let Turn::Send(_) = turn {
                mesh.compose(ots.peer(), PRODUCT_CORRECTIONS, corrections.len(), |corrections| {
                    let mut sums = product.send(ots, b, corrections);
                    c.by_ref().zip(sums.take()).for_each(|(c, q)| *c -= q);
                });
            } else {
                mesh.receive(ots.peer(), PRODUCT_CORRECTIONS, corrections)?;
                c.zip(product.receive::<F>(ots, &choices, corrections).take())
                    .for_each(|(c, t)| *c += t);
            }
        }
    }
    Ok(())
}

/// One of the τ products, for each triple of a group.
struct Product<'a> {
    tiles: &'a [Range<usize>],
    first_bit: usize,
}

impl Product<'_> {
    /// The tile and row of each bit of the factor a, from the top.
    fn planes<F: Field>(&self) -> impl Iterator<Item = (&Range<usize>, usize)> {
        (self.first_bit..self.first_bit + F::BITS)
            .rev()
            .map(|bit| (&self.tiles[bit / 128], bit % 128))
    }

    fn send<F: GadgetField>(
        &self,
        ots: &mut Extended,
        b: &[F],
        corrections: &mut [u64],
    ) -> GadgetSums<F> {
        let (blocks, mut sums) = (b.len() * F::PAD_BLOCKS, GadgetSums::new(b.len()));
        let (t0, t1) = (&mut [0; MOST_PAD_BLOCKS][..blocks], &mut [0; MOST_PAD_BLOCKS][..blocks]);
        for ((tile, row), plane) in
            self.planes::<F>().zip(corrections.chunks_exact_mut(b.len() * F::BYTES / 8))
        {
            ots.sent(tile, row, t0, t1);
            sums.send_plane(t0, t1, b, plane);
        }
        sums
    }

    fn receive<F: GadgetField>(
        &self,
        ots: &mut Extended,
        choices: &[u128],
        corrections: &[u64],
    ) -> GadgetSums<F> {
        let channels = self.tiles[0].len();
        let (t, mut sums) =
            (&mut [0; MOST_PAD_BLOCKS][..channels * F::PAD_BLOCKS], GadgetSums::new(channels));
        let mut bits = vec![0; channels * F::BYTES / 8];
        for ((tile, row), plane) in self.planes::<F>().zip(corrections.chunks_exact(bits.len())) {
            ots.received(tile, row, t);
            if row % 64 == 63 {
                let columns: &[[u64; 2]] = cast_slice(&choices[tile.clone()]);
                for (lane, words) in bits.chunks_exact_mut(F::BYTES / 8).zip(columns) {
                    lane.fill(words[row / 64]);
                }
            }
            sums.receive_plane(t, &bits, row % 64, plane);
        }
        sums
    }
}
