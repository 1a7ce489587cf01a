//! What LowGear takes to meet a demand.

use algebra::PrimeField;
use spdz::cost::Cost;
use spdz::{Demand, Security, Tile};

use crate::batch::Sizes;
use crate::parameters::Parameters;
use crate::tiling::effort;
use crate::{cubes, replies_for};

/// The coins, commitments and frames of one batch, with one peer.
const BATCH_BYTES: f64 = 2000.0;
const CHECK_ROUNDS: usize = 2;
/// A coin, an opening and its check.
const BINDING_ROUNDS: usize = 2 + CHECK_ROUNDS;
/// TLS adds 22 bytes to each record of 16 KiB.
const TRANSPORT_OVERHEAD: f64 = 1.0 + 22.0 / 16384.0;

/// What making the keys and one batch leaves with the allocator, in any field.
const LEAST_MEMORY: usize = 40_000_000;

/// Seconds for each residue of a polynomial: a part for the party itself and a part for each peer.
type Rate = [f64; 2];
const TABLES: Rate = [130e-9, 26e-9];
const PROOF_ROW: Rate = [36e-9, 19e-9];
const TRIPLES: Rate = [192e-9, 108e-9];
const CUBES: Rate = [328e-9, 144e-9];
const MASKS: Rate = [53e-9, 30e-9];
/// Seconds for the root behind a random bit, over the cube of the field's words.
const ROOT: f64 = 200e-9;

/// `threads` is the number of channels. The seconds are for one thread of a 3 GHz core with AVX2.
pub fn cost<F: PrimeField>(
    demand: &Demand,
    security: Security,
    threads: usize,
    with_set_up: bool,
) -> Cost {
    let parties = demand.masks.len();
    let parameters = Parameters::new::<F>(security, parties);
    estimate(
        demand,
        &parameters,
        &Sizes::new(&parameters, F::BYTES, parties, threads.max(1)),
        F::BYTES,
        with_set_up,
    )
}

/// About the most bytes that a party holds for keys and batches. The factors are fitted to real runs.
pub fn memory<F: PrimeField>(demand: &Demand, security: Security, threads: usize) -> usize {
    let (parties, share) = (demand.masks.len(), 2 * F::BYTES);
    let parameters = Parameters::new::<F>(security, parties);
    let sizes = Sizes::new(&parameters, F::BYTES, parties, threads.max(1));
    let batch = |(tile, count): (Tile, usize)| {
        sizes.blocks(count.min(sizes.most_tiles(tile))) * parameters.degree * tile.shares() * share
    };
    let masks: usize = demand.masks.iter().map(|&count| count.min(sizes.most_masks) * share).sum();
    let batches = products(demand).chain([(cubes::LIKE, demand.direct_cubes)]).map(batch);
    LEAST_MEMORY + sizes.lasting / 2 + masks + batches.sum::<usize>() * 5 / 2
}

/// The fraction of new keys' life that it takes, on any number of channels.
pub fn life_needed<F: PrimeField>(demand: &Demand, security: Security) -> f64 {
    let parameters = Parameters::new::<F>(security, demand.masks.len());
    life_under(&parameters, demand, F::BYTES)
}

pub(crate) fn life_under(parameters: &Parameters, demand: &Demand, element: usize) -> f64 {
    let sizes = Sizes::new(parameters, element, demand.masks.len(), 1);
    let blocks = |count: usize| sizes.blocks(count) as f64;
    let products = products(demand).map(|(tile, count)| blocks(count) * replies_for(tile) as f64);
    let masks = demand.masks.iter().copied().map(blocks);
    let cubes = blocks(demand.direct_cubes) * cubes::REPLIES as f64;
    (products.chain(masks).sum::<f64>() + cubes) / parameters.life as f64
}

/// A random bit takes a triple.
fn products(demand: &Demand) -> impl Iterator<Item = (Tile, usize)> {
    let plain = [demand.triples, demand.bits].map(|count| (Tile::TRIPLE, count));
    demand.tiles.iter().map(|(&tile, &count)| (tile, count)).chain(plain)
}

fn estimate(
    demand: &Demand,
    parameters: &Parameters,
    sizes: &Sizes,
    element: usize,
    with_set_up: bool,
) -> Cost {
    let Parameters { key_proof, topgear, .. } = parameters;
    let peers = (demand.masks.len() - 1) as f64;
    let residues = (parameters.degree * parameters.primes.len()) as f64;
    let time = |count: usize, [own, each]: Rate| count as f64 * residues * (own + peers * each);
    let ciphertext = 8.0 * parameters.packed_words(parameters.primes.len()) as f64;
    let reply_part = 8.0 * parameters.packed_words(parameters.kept) as f64;

    // Among three or more parties, each proof takes a round to compare who answered.
    let proof_rounds = 3 + usize::from(demand.masks.len() > 2);
    // A coin gives A, or the saved keys are compared.
    let (mut common, mut rounds, mut seconds) = (BATCH_BYTES, 1, time(1, TABLES));
    if with_set_up {
        common += ciphertext + (8 * key_proof.rows * key_proof.response_words()) as f64;
        rounds += proof_rounds;
        seconds += time(key_proof.rows + 1, PROOF_ROW);
    }
    // The rates are those of the 128-bit field, and material also takes arithmetic modulo p.
    let time = |count, rate| time(count, rate) * (element as f64 / 16.0).powf(0.4);
    // With the heads and bodies of a set, its time, and the rounds of a batch's replies and coins.
    let tiles = products(demand).map(|(tile, count)| {
        let [in_a, in_b, in_c] = tile.sizes();
        (tile, count, in_a + 3 * in_b + 2 * in_c, TRIPLES, 2)
    });
    let cubes = (cubes::LIKE, demand.direct_cubes, 9, CUBES, 10);
    for (tile, count, reply_parts, rate, batch_rounds) in tiles.chain([cubes]) {
        let (batches, sets) = (count.div_ceil(sizes.most_tiles(tile)), sizes.blocks(count));
        let (channels, [in_a, ..]) =
            (sizes.channels.min(sizes.most_sets(tile).max(1)), tile.sizes());
        let key_heads = sets.min(batches * channels) as f64 * reply_part;
        common += batches as f64
            * (BATCH_BYTES + (8 * topgear.rows * topgear.response_words()) as f64)
            + sets as f64 * (in_a as f64 * ciphertext + reply_parts as f64 * reply_part)
            + key_heads;
        rounds += batches * (proof_rounds + batch_rounds + BINDING_ROUNDS);
        // Threads that have no set to work on save nothing.
        let blocks =
            (effort(tile) * sizes.channels) as f64 / (effort(Tile::TRIPLE) * channels) as f64;
        seconds += time(batches * topgear.rows, PROOF_ROW) + time(sets, rate) * blocks;
    }
    // A batch of cubes has a block of each party's masks.
    let cube_batches = demand.direct_cubes.div_ceil(sizes.most_tiles(cubes::LIKE));
    common += cube_batches as f64 * 2.0 * reply_part;
    seconds += time(cube_batches, MASKS);
    // A bit is a triple with two openings, each checked.
    common += (2 * demand.bits * element) as f64;
    rounds += (2 + 3 * CHECK_ROUNDS) * demand.bits.div_ceil(sizes.most_tiles(Tile::TRIPLE));
    seconds += demand.bits as f64 * ROOT * (element / 8).pow(3) as f64;

    let most_masks = demand.masks.iter().copied().max().unwrap_or(0);
    let mask_batches = most_masks.div_ceil(sizes.most_masks);
    common += mask_batches as f64 * BATCH_BYTES / 2.0;
    rounds += (1 + BINDING_ROUNDS) * mask_batches;
    seconds += time(sizes.blocks(most_masks), MASKS);

    let sent = |&masks: &usize| common + 2.0 * reply_part * sizes.blocks(masks) as f64;
    let bytes = demand.masks.iter().map(|masks| (sent(masks) * TRANSPORT_OVERHEAD) as u64);
    Cost { bytes: bytes.collect(), rounds: rounds as u64, seconds }
}
