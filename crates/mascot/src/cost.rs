//! What MASCOT takes to meet a demand.

use algebra::gadget::GadgetField;
use ot::extension::{CHECK_BYTES, COLUMN_BYTES};
use spdz::Demand;
use spdz::cost::Cost;

use crate::multiply::{extension_batch, tau};
use crate::{CODES, MASK_BATCH, TRIPLE_BATCH, VALUES, vole};

/// With each peer: the TLS handshake and base OTs, and then each thread's seed trees.
pub(crate) const SET_UP_BYTES: usize = 14_000;
pub(crate) const THREAD_BYTES: usize = 9_000;
pub(crate) const SET_UP_SECONDS: f64 = 0.04;
/// Making, sending and using one correction for each AES block of its pad, in both directions.
pub(crate) const SECONDS_A_BLOCK: f64 = 56e-9;
/// The same for one VOLE, over the square of an element's blocks.
pub(crate) const SECONDS_A_VOLE: f64 = 200e-9;

/// With its MAC check, between two parties. More parties take up to two further rounds.
const OPENING_ROUNDS: usize = 3;
/// A MAC check that covers unopened values needs a coin.
const ZERO_CHECK_ROUNDS: usize = 3;
/// An OT extension, and the corrections that use it.
const EXTENSION_ROUNDS: usize = 4;
/// A coin and the combination, which hold owners to their values.
const BINDING_ROUNDS: usize = 2 + ZERO_CHECK_ROUNDS;
const SACRIFICE_ROUNDS: usize = 2 + ZERO_CHECK_ROUNDS;
/// From triples to squares, and from those to bits.
const BIT_ROUNDS: usize = 2 * OPENING_ROUNDS;
/// Base OTs and seed trees; then two masks from each party, and the opening of a sum of them.
const SET_UP_ROUNDS: usize = 2 + EXTENSION_ROUNDS + BINDING_ROUNDS + OPENING_ROUNDS;

pub fn cost<F: GadgetField>(demand: &Demand, threads: usize, allows_lpn: bool) -> Cost {
    let peers = demand.masks.len() - 1;
    let (triples, most_masks) =
        (demand.triples + demand.bits, demand.masks.iter().copied().max().unwrap_or(0));
    let batches = |count: usize, batch: usize| count.div_ceil(batch * threads);
    let extensions = batches(demand.triples, extension_batch(peers))
        + batches(demand.bits, extension_batch(peers));
    let triple_batches = batches(demand.triples, TRIPLE_BATCH) + batches(demand.bits, TRIPLE_BATCH);
    let mask_batches = batches(most_masks, MASK_BATCH);

    let product = F::BITS * F::BYTES;
    let (mut set_up, mut each_value) =
        (SET_UP_BYTES + threads * THREAD_BYTES + 3 * product, product);
    let (mut voles, mut authenticating) = (0, triple_batches + mask_batches);
    if allows_lpn && CODES.pay::<F>(demand) {
        let (calls, leaves) = (triple_batches + mask_batches, CODES.main.leaves());
        // Each call wastes most of a tree on its dummy.
        let each = (VALUES * triples + most_masks).div_ceil(threads * leaves) + calls;
        let branches = ((threads - 1) * CODES.base_len()).div_ceil(leaves);
        let trees =
            CODES.trees_with_bases(each + branches) + (threads - 1) * CODES.trees_with_bases(each);
        (voles, each_value) = (CODES.base_len() + trees * leaves, F::BYTES);
        set_up += CODES.bytes::<F>(trees, threads * calls);
        let stretches = 1 + usize::from(threads > 1);
        authenticating =
            vole::COPE_ROUNDS + stretches * vole::STRETCH_ROUNDS + calls * vole::ROUNDS;
    }
    let triple =
        tau::<F>() * (product + F::BITS * COLUMN_BYTES / 128) + VALUES * each_value + F::BYTES;
    let dummies = threads * (triple_batches + mask_batches) * each_value;
    let common = set_up
        + dummies
        + threads * extensions * CHECK_BYTES
        + triples * triple
        + demand.bits * 2 * F::BYTES;
    let bytes: Vec<u64> =
        demand.masks.iter().map(|masks| (common + masks * each_value) as u64).collect();

    let rounds = SET_UP_ROUNDS
        + usize::from(threads > 1)
        + authenticating
        + EXTENSION_ROUNDS * extensions
        + (1 + BINDING_ROUNDS + SACRIFICE_ROUNDS) * triple_batches
        + BIT_ROUNDS * batches(demand.bits, TRIPLE_BATCH)
        + BINDING_ROUNDS * mask_batches;
    let mean_bytes = bytes.iter().sum::<u64>() as f64 / bytes.len() as f64;
    let blocks = mean_bytes / F::BYTES.min(16) as f64;
    let stretching = (voles * (F::BYTES / 16).pow(2)) as f64 * SECONDS_A_VOLE;
    Cost {
        bytes,
        rounds: rounds as u64,
        seconds: peers as f64 * (SET_UP_SECONDS + blocks * SECONDS_A_BLOCK + stretching),
    }
}

/// About the most bytes that a party holds for batches. The factor is fitted to real runs.
pub fn memory<F: GadgetField>(demand: &Demand, threads: usize, allows_lpn: bool) -> usize {
    let (parties, triples) = (demand.masks.len(), demand.triples + demand.bits);
    let transfers =
        triples.min(threads * extension_batch(parties - 1)) * tau::<F>() * F::BITS * (parties - 1);
    let masks: usize = demand.masks.iter().map(|&count| count.min(threads * MASK_BATCH)).sum();
    let shares = triples.min(threads * TRIPLE_BATCH) * VALUES * parties + masks;
    let voles = if allows_lpn && CODES.pay::<F>(demand) {
        // Each thread's base, and the outputs that its next one is taken from.
        threads * 2 * 3 * CODES.base_len() * (parties - 1)
    } else {
        0
    };
    (32 * transfers + (2 * shares + voles) * F::BYTES) * 7 / 4
}
