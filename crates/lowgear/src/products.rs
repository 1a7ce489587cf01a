//! Triples and matrix triples without a sacrifice, after LowGear 2.0 (ePrint 2023/462).
//!
//! Each party encrypts its share of A. The others reply with their shares of Δ, of B and of B's MAC,
//! which gives the MAC of A, the product, and its MAC. A *set* holds one block for each element of a
//! tile, and so a tile in each slot. The last slot's is a dummy.

use std::iter::{once, repeat, repeat_n};

use algebra::PrimeField;
use net::{Abort, Mesh};
use spdz::{Party, Share, Tile};
use symmetric::Prg;

use crate::batch::{Sizes, divide};
use crate::binding::bind;
use crate::encrypted::{Encrypted, Unproven};
use crate::proof::Proof;
use crate::reply::Context;
use crate::worker::{Column, Worker};

/// The blocks of A, B and C, each matrix row by row. All is by slot.
pub type Set<F> = Vec<Vec<Share<F>>>;

/// Gives sets with at least `count` tiles besides the dummies.
pub fn make<F: PrimeField>(
    party: &mut Party<F>,
    worker: &Worker<F>,
    sizes: &Sizes,
    tile: Tile,
    count: usize,
) -> Result<Vec<Set<F>>, Abort> {
    let sets = unchecked(party.mesh, worker, sizes, tile, count, |mesh, a, factors| {
        multiply(mesh, worker, tile, a, factors)
    })?;
    bind(party, sets.iter().flatten().map(Vec::as_slice))?;
    Ok(sets)
}

/// Encrypts and proves a uniform A. Then each channel `replies`, given this party's shares of its
/// blocks, by coefficient, and everyone's ciphertexts of them.
pub fn unchecked<F: PrimeField>(
    mesh: &mut Mesh,
    worker: &Worker<F>,
    sizes: &Sizes,
    tile: Tile,
    count: usize,
    replies: impl Fn(&mut Mesh, Vec<Vec<F>>, &[Encrypted]) -> Result<Vec<Set<F>>, Abort> + Sync,
) -> Result<Vec<Set<F>>, Abort> {
    let (scheme, [in_a, ..]) = (&worker.context.scheme, tile.sizes());
    let shares =
        divide(sizes.blocks(count), sizes.channels).map(|sets| sets.start * in_a..sets.end * in_a);
    let proof = Proof::new(mesh, scheme, &scheme.parameters.topgear, sizes.channels);
    let rows = divide(proof.relation.rows, shares.clone().count()).chain(repeat(0..0));
    let sent = mesh.on_channels(shares.clone().zip(rows), |mesh, (blocks, rows)| {
        let a = random_blocks(worker, blocks.len());
        let witnesses = a.iter().map(|a| scheme.witness(&Context::plaintext(a))).collect();
        Ok((a, proof.swap(mesh, witnesses, rows)?))
    })?;
    let (a, unproven): (Vec<_>, Vec<_>) = sent.into_iter().unzip();
    let unproven = unproven.into_iter().reduce(Unproven::join).expect("a batch has a set");
    let factors = proof.run(mesh, unproven, &[])?;

    let sets =
        mesh.on_channels(shares.zip(a), |mesh, (blocks, a)| replies(mesh, a, &factors[blocks]))?;
    // With the keys gone, no later reply can ask anything about these ciphertexts.
    drop(factors);
    Ok(sets.into_iter().flatten().collect())
}

/// The first `count` tiles that are no dummies, each as its set and its slot.
pub fn useful<F>(sets: &[Set<F>], count: usize) -> impl Iterator<Item = (&Set<F>, usize)> {
    sets.iter().flat_map(|set| (0..set[0].len() - 1).map(move |slot| (set, slot))).take(count)
}

fn random_blocks<F: PrimeField>(worker: &Worker<F>, count: usize) -> Vec<Vec<F>> {
    let mut prg = Prg::from_entropy();
    (0..count).map(|_| prg.elements(worker.degree())).collect()
}

/// The replies with the shares of Δ.
pub fn by_key<'a, F: PrimeField>(worker: &Worker<F>, factors: &'a [Encrypted]) -> Column<'a, F> {
    let mut key = vec![F::ZERO; worker.degree()];
    key[0] = worker.key;
    Column::new(vec![key], factors)
}

/// The blocks of A by slot, with their MACs, once those replies have been exchanged.
pub fn authenticated<'a, F: PrimeField>(
    worker: &'a Worker<F>,
    a: Vec<Vec<F>>,
    by_key: Column<F>,
) -> impl Iterator<Item = Vec<Share<F>>> + use<'a, F> {
    a.into_iter().zip(by_key.sums).map(|blocks| {
        let mut a = shares(worker, blocks);
        a.iter_mut().for_each(|a| a.mac += a.value * worker.key);
        a
    })
}

fn multiply<F: PrimeField>(
    mesh: &mut Mesh,
    worker: &Worker<F>,
    tile: Tile,
    a: Vec<Vec<F>>,
    factors: &[Encrypted],
) -> Result<Vec<Set<F>>, Abort> {
    let in_a = tile.sizes()[0];
    let column =
        |factors| Column::new(random_blocks(worker, tile.inner), factors).with_macs(worker.key);
    let matrices = factors.chunks(in_a).flat_map(|matrix| repeat_n(matrix, tile.columns));
    // Steps 2 and 3 share a round.
    let mut by_b = Vec::from_iter(once(by_key(worker, factors)).chain(matrices.map(column)));
    worker.exchange(mesh, &mut by_b)?;
    let mut a = authenticated(worker, a, by_b.remove(0));
    let mut by_macs = Vec::from_iter(
        by_b.iter_mut().map(|b| Column::new(std::mem::take(&mut b.macs), b.factors)),
    );
    worker.exchange(mesh, &mut by_macs)?;

    let mut columns = by_b.into_iter().zip(by_macs);
    let set = |_| assemble(worker, tile, a.by_ref().take(in_a).collect(), columns.by_ref());
    Ok(factors.chunks(in_a).map(set).collect())
}

/// Takes the next columns of B, each with that of its MACs, and adds this party's own terms to C.
fn assemble<'a, F: PrimeField>(
    worker: &Worker<F>,
    tile: Tile,
    mut set: Set<F>,
    columns: impl Iterator<Item = (Column<'a, F>, Column<'a, F>)>,
) -> Set<F> {
    let [in_a, in_b, _] = tile.sizes();
    set.resize(tile.shares(), Vec::new());
    for (column, (values, macs)) in columns.take(tile.columns).enumerate() {
        let b = values.multipliers.into_iter().zip(macs.multipliers);
        // B's rows are followed by C's, which are as long.
        let places = set[in_a + column..].iter_mut().step_by(tile.columns);
        for (place, blocks) in places.zip(b.chain(values.sums.into_iter().zip(macs.sums))) {
            *place = shares(worker, blocks);
        }
    }
    let (factors, c) = set.split_at_mut(in_a + in_b);
    for (element, c) in c.iter_mut().enumerate() {
        let terms = Vec::from_iter(tile.terms(element).map(|(a, b)| (&factors[a], &factors[b])));
        for (slot, c) in c.iter_mut().enumerate() {
            *c += Share::weighted_sum(terms.iter().map(|(a, b)| (a[slot].value, b[slot])));
        }
    }
    set
}

/// From values and MACs by coefficient.
fn shares<F: PrimeField>(worker: &Worker<F>, (values, macs): (Vec<F>, Vec<F>)) -> Vec<Share<F>> {
    let pairs = worker.decoded(values).into_iter().zip(worker.decoded(macs));
    pairs.map(|(value, mac)| Share { value, mac }).collect()
}
