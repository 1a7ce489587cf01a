//! AES (FIPS 197).

use std::sync::LazyLock;

use net::Abort;

use crate::bytes::Bytes;
use crate::gf256;
use crate::sboxes::{Sboxes, Substitute};

/// In bytes.
const WORD: usize = 4;
const BLOCK: usize = 16;

pub const AFFINE_CONSTANT: u8 = 0x63;

pub static SBOX: LazyLock<Sboxes> = LazyLock::new(|| {
    let table = (0..=255).map(|x| mix_bits(gf256::inverse(x)) ^ AFFINE_CONSTANT).collect();
    Sboxes { index_bits: 8, entry_bits: 8, tables: vec![table] }
});

/// The linear part of the S-box.
pub fn mix_bits(byte: u8) -> u8 {
    (0..5).fold(0, |sum, by| sum ^ byte.rotate_left(by))
}

pub fn rounds(key_bytes: usize) -> usize {
    key_bytes / 4 + 6
}

/// The words of the schedule that take four S-boxes.
pub fn substituted_words(key_bytes: usize) -> usize {
    let key_words = key_bytes / 4;
    (key_words..4 * (rounds(key_bytes) + 1)).filter(|&at| is_substituted(key_words, at)).count()
}

fn is_substituted(key_words: usize, at: usize) -> bool {
    at.is_multiple_of(if key_words == 6 { 6 } else { 4 })
}

/// `schedule` grows from the key to all round keys, by S-boxes that go with those of the blocks.
pub fn encrypt<B: Bytes>(
    key_bytes: usize,
    schedule: &mut Vec<B>,
    one: &B,
    mut state: Vec<B>,
    substitute: &mut Substitute<B>,
) -> Result<Vec<B>, Abort> {
    let (key_words, rounds) = (key_bytes / 4, rounds(key_bytes));
    let full = BLOCK * (rounds + 1);
    add(&mut state, schedule);
    for round in 1..=rounds {
        // ShiftRows, ahead of SubBytes.
        let mut bytes = Vec::from_iter((0..BLOCK).map(|byte| &state[5 * byte % BLOCK]));
        if schedule.len() < full {
            bytes.extend(&schedule[schedule.len() - WORD..]);
        }
        let (entries, mut end) = (substitute(B::join(&bytes))?, 0);
        state = Vec::from_iter(bytes.iter().map(|byte| {
            end += byte.count();
            entries.part(end - byte.count()..end)
        }));
        if schedule.len() < full {
            extend(schedule, key_words, one, state.split_off(BLOCK));
            schedule.truncate(full);
        }
        if round < rounds {
            state.chunks_mut(WORD).for_each(mix_column);
        }
        add(&mut state, &schedule[BLOCK * round..]);
    }
    Ok(state)
}

fn add<B: Bytes>(sums: &mut [B], terms: &[B]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| sum.add(term));
}

/// Given SubWord of the last word, goes on until the next is needed.
fn extend<B: Bytes>(schedule: &mut Vec<B>, key_words: usize, one: &B, mut word: Vec<B>) {
    let at = schedule.len() / WORD;
    if at.is_multiple_of(key_words) {
        let mut constant = one.clone();
        (1..at / key_words).for_each(|_| constant.double());
        word.rotate_left(1);
        word[0].add(&constant);
    }
    loop {
        add(&mut word, &schedule[schedule.len() - WORD * key_words..]);
        schedule.extend_from_slice(&word);
        if is_substituted(key_words, schedule.len() / WORD) {
            return;
        }
    }
}

/// Each byte gains the sum of all four, and x times its sum with the next.
fn mix_column<B: Bytes>(column: &mut [B]) {
    let mut pairs = column.to_vec();
    pairs.rotate_left(1);
    add(&mut pairs, column);
    let mut all = pairs[0].clone();
    all.add(&pairs[2]);
    for (byte, pair) in column.iter_mut().zip(&mut pairs) {
        pair.double();
        byte.add(pair);
        byte.add(&all);
    }
}
