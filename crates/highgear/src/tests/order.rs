//! No coin is tossed before what it tests is fixed.

use net::COIN;
use net::testing::World;
use spdz::input::MASKED_INPUT;
use spdz::opening::REVEALED;

use super::cheating::triples;
use super::run;
use crate::chunked_commitment::{CHUNKED_COMMITMENT, SALT};
use crate::keygen::KEY_SHARES;
use crate::proof::RESTART;

#[test]
fn each_challenge_follows_its_masks_and_nothing_opens_before_the_responses_are_committed() {
    let world = World::new(2).tamper(1, RESTART, |message| {
        message.bytes[0] |= u8::from(message.number < 2);
    });
    let sent = run(world, &triples).sent_by(0);
    let first = |step| sent.iter().position(|&other| other == step).unwrap();
    let attempts = sent.iter().filter(|&&step| step == RESTART).count();
    assert!(attempts > 2);
    let expected = [
        vec![CHUNKED_COMMITMENT],
        [CHUNKED_COMMITMENT, COIN, RESTART].repeat(attempts),
        vec![CHUNKED_COMMITMENT],
    ]
    .concat();
    assert_eq!(sent[first(CHUNKED_COMMITMENT)..first(SALT)], expected);
}

#[test]
fn the_coin_of_the_check_across_the_primes_follows_the_samples_and_the_pads() {
    let sent = run(World::new(2), &|_, _| Ok(())).sent_by(0);
    let last = |step| sent.iter().rposition(|&other| other == step).unwrap();
    let expected = [KEY_SHARES, MASKED_INPUT, COIN];
    assert_eq!(sent[last(KEY_SHARES)..last(REVEALED)], expected);
}
