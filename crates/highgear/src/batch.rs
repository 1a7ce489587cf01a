//! How much one batch makes, and on which channels. A block is one polynomial's worth of material.

use crate::parameters::{MOST_PROVEN, Parameters};
use crate::products::Kind;

/// What all channels together may hold.
const MEMORY_BYTES: usize = 400 << 20;

/// How many of `channels` fit in memory at once.
pub fn usable_channels(parameters: &Parameters, channels: usize) -> usize {
    let ciphertext = 2 * 8 * parameters.primes.len() * parameters.degree;
    // With its witness, and the shares that are made from it.
    let proven = ciphertext + parameters.degree * (24 + parameters.field_bits / 2);
    let in_transit = 2 * parameters.parties + 4;
    let channel = (MOST_PROVEN + parameters.repetitions()) * proven + in_transit * ciphertext;
    channels.min(MEMORY_BYTES / channel).clamp(1, MOST_PROVEN)
}

/// How many blocks each channel makes.
pub fn product_blocks(
    parameters: &Parameters,
    channels: usize,
    kind: Kind,
    wanted: usize,
) -> Vec<usize> {
    let channels = usable_channels(parameters, channels);
    let most = channels * (MOST_PROVEN / kind.ciphertexts());
    let blocks = wanted.div_ceil(parameters.degree).clamp(1, most);
    (0..channels.min(blocks)).map(|channel| (blocks - channel).div_ceil(channels)).collect()
}

/// For each channel, the owner of each block. An owner loses one mask of the batch to the check.
pub fn mask_blocks(parameters: &Parameters, channels: usize, wanted: &[usize]) -> Vec<Vec<usize>> {
    let channels = usable_channels(parameters, channels);
    let wanting = || wanted.iter().enumerate().filter(|(_, count)| **count > 0);
    let most = channels * (MOST_PROVEN / wanting().count().max(1)).max(1);
    let blocks = |count: usize| (count / parameters.degree + 1).min(most);
    let owners: Vec<usize> =
        wanting().flat_map(|(owner, &count)| std::iter::repeat_n(owner, blocks(count))).collect();
    owners.chunks(owners.len().div_ceil(channels).max(1)).map(<[usize]>::to_vec).collect()
}
