//! LowGear over GF(2¹²⁸). The second party cheats, and the first is its victim.

use std::collections::HashSet;

use algebra::{Field, Gf128};
use bgv::{Coefficients, Evaluations, Poly};
use bytemuck::{cast_slice, pod_collect_to_vec};
use net::{COIN, Step};
use spdz::Preprocessing;
use spdz::opening::{MACS_MATCH, Openings, UNIFORM};
use spdz::testing::is_sound;

use super::*;
use crate::binary::points::Points;
use crate::binary::replies::Replies;
use crate::binary::{BinaryLowGear, Block, sizes};
use crate::encrypted::CIPHERTEXT;
use crate::proof::{PROOF_HOLDS, Proof};
use crate::worker::{MAC_BODY, PRODUCT_BODY};

const SMALL: usize = 1024;
/// The words of a factor in that ring.
const WORDS: usize = SMALL / 256;

fn with_keys<T: Send>(
    world: World,
    degree: usize,
    work: impl Fn(&mut Party<Gf128>, &mut BinaryLowGear) -> Result<T, Abort> + Sync,
) -> Run<T> {
    world.run(|mesh| {
        let party = &mut Party { mesh, key: &mut MacKey::generate(sizes::SECURITY) };
        let keys = &mut BinaryLowGear::set_up_with(party, degree)?;
        work(party, keys)
    })
}

fn triples(world: World) -> Run<()> {
    with_keys(world, SMALL, |party, keys| keys.triples(party, 3).map(drop))
}

/// Adds `amount`·X^`power` to the victim's message of this `number`.
fn adding(step: Step, number: usize, power: usize, amount: u64) -> World {
    let scheme = Replies::new(sizes::parameters(SMALL), 0).scheme;
    World::new(3).tamper_towards(1, 0, step, move |message| {
        if message.number != number {
            return;
        }
        let (words, mut altered) = (pod_collect_to_vec(message.bytes), Vec::new());
        if step == CIPHERTEXT {
            let mut ciphertext: Poly<Evaluations> = scheme.ring.unpack(&words).unwrap();
            let (term, amount) = (scheme.ring.monomial(power), scheme.ring.scalar(amount));
            scheme.ring.add_scaled(&mut ciphertext, &term, &amount);
            scheme.ring.pack(&ciphertext, &mut altered);
        } else {
            let mut body: Poly<Coefficients> = scheme.small.unpack(&words).unwrap();
            let term = scheme.small.inverse(scheme.small.monomial(power));
            scheme.small.add_scaled(&mut body, &term, &scheme.small.scalar(amount));
            scheme.small.pack(&body, &mut altered);
        }
        *message.bytes = cast_slice(&altered).to_vec();
    })
}

/// Flips one bit of what the victim decrypts.
fn flipping(step: Step, number: usize, power: usize) -> World {
    adding(step, number, power, sizes::parameters(SMALL).primes[0] / 2)
}

/// The opened a, b and c of the triples from one block, which `block` gives for each party.
fn opened(world: World, block: fn(usize) -> Block) -> Run<Vec<Gf128>> {
    with_keys(world, SMALL, |party, keys| {
        let mine = keys.products(party.mesh, &[block(party.mesh.me())])?;
        let triples = keys.checked(party, mine)?;
        let shares = triples.iter().flat_map(|triple| [triple.a, triple.b, triple.c]);
        party.reveal(&mut Openings::default(), shares)
    })
}

#[test]
fn material_is_right_in_the_real_ring() {
    let run = with_keys(World::new(2), sizes::DEGREE, |party, keys| is_sound(party, keys));
    assert_eq!(run.values(), [true; 2]);
}

#[test]
fn no_value_or_share_repeats() {
    let run = with_keys(World::new(3), SMALL, |party, keys| {
        let mut shares = keys.masks(party, &[9, 0, 4])?.shares.concat();
        for _ in 0..2 {
            shares.extend(keys.triples(party, 9)?.iter().flat_map(|it| [it.a, it.b, it.c]));
        }
        let values = party.reveal(&mut Openings::default(), shares.clone())?;
        Ok(Vec::from_iter(shares.iter().map(|share| share.value).chain(values).map(|x| x.0)))
    });
    for all in run.values() {
        assert_eq!(HashSet::<_>::from_iter(&all).len(), 2 * (27 + 54));
    }
}

#[test]
fn evaluation_is_that_of_a_polynomial() {
    let points = Points::new(&mut symmetric::Prg::from_seed(1), 3);
    let expected = |x: Gf128| Gf128::ONE + x.pow(&[127]) + x.pow(&[258]);
    let at_the_points = Vec::from_iter(points.evaluate(&[2]).into_iter().map(expected));
    assert_eq!(points.evaluate(&[1 | 1 << 127, 0, 4]), at_the_points);
}

/// With a multiplier of zero, only F can spread the phase.
#[test]
fn every_coefficient_of_a_reply_is_drowned() {
    let run =
        with_keys(World::new(2), SMALL, |party, BinaryLowGear { replies, encrypted_keys, .. }| {
            let (peer, mut share) = (1 - party.mesh.me(), vec![0; 2 * WORDS]);
            replies.send(party.mesh, MAC_BODY, &[], encrypted_keys, &mut share);
            Ok(replies.phase(party.mesh, peer, MAC_BODY, encrypted_keys)?.words().to_vec())
        });
    let q = sizes::parameters(SMALL).primes[0];
    for piece in run.values()[0].chunks(128) {
        let ones = piece.iter().filter(|&&w| (q / 4..3 * q / 4).contains(&w)).count();
        let widest = piece.iter().map(|w| w % (q / 2)).map(|w| w.min(q / 2 - w)).max().unwrap();
        assert!((20..108).contains(&ones) && (q / 14..q / 8).contains(&widest));
    }
}

#[test]
fn a_plaintext_that_is_one_coefficient_too_long_is_caught() {
    let run = triples(adding(CIPHERTEXT, 1, SMALL / 2, 1));
    run.assert_caught(PROOF_HOLDS);
    assert_eq!(times_sent(&run, 0, PRODUCT_BODY), 0);

    // The key's proof by itself, since in a set-up the parties first find that their keys differ.
    let replies = Replies::new(sizes::parameters(SMALL), 0);
    let run = adding(CIPHERTEXT, 0, 128, 1).run(|mesh| {
        let proof = Proof::new(mesh, &replies.scheme, &replies.scheme.parameters.key_proof, 1);
        let unproven = proof.swap(mesh, vec![replies.witness(&[1])], 0..proof.relation.rows)?;
        proof.run(mesh, unproven, &[])?;
        // The third party stays until the victim has judged.
        mesh.toss_coin().map(drop)
    });
    run.assert_caught(PROOF_HOLDS);
}

#[test]
fn an_altered_product_is_caught_by_the_sacrifice() {
    for (number, power) in [(0, 0), (1, SMALL - 1)] {
        triples(flipping(PRODUCT_BODY, number, power)).assert_caught(MACS_MATCH);
    }
}

/// The last reply ends with the dummy.
#[test]
fn an_altered_mac_is_caught_by_the_first_check() {
    for (number, power) in [(0, 0), (1, 255), (3, SMALL - 2)] {
        let run = triples(flipping(MAC_BODY, number, power));
        run.assert_caught(MACS_MATCH);
        assert_eq!(times_sent(&run, 0, UNIFORM), 2);
    }
}

/// The cheater's a is one coefficient too long, so it bets that the top bit of b is 0.
#[test]
fn a_bet_on_a_factor_is_lost_or_gives_right_triples() {
    fn block<const TOP: u32>(me: usize) -> Block {
        let short = vec![u128::MAX >> (1 - TOP); WORDS];
        let a = if me == 1 { [vec![0; WORDS], vec![2]].concat() } else { short.clone() };
        [a, short.clone(), short]
    }
    opened(World::new(2).cheater(1), block::<1>).assert_caught(MACS_MATCH);
    let won = opened(World::new(2), block::<0>).values();
    assert!(won[0].chunks(3).all(|triple| triple[0] * triple[1] == triple[2]));
}

/// The cheater corrects its own terms of c and ĉ, but cannot correct the victim's.
#[test]
fn another_factor_than_was_encrypted_is_caught() {
    let run = with_keys(World::new(2).cheater(1), SMALL, |party, keys| {
        let mut prg = symmetric::Prg::from_seed(party.mesh.me() as u128);
        let block = [(); 3].map(|()| prg.random::<[u128; WORDS]>().to_vec());
        let mut mine = keys.products(party.mesh, &[block])?;
        if let (1, [a, b, c, a_hat, c_hat, ..]) = (party.mesh.me(), &mut mine[..]) {
            (*b, *c, *c_hat) = (*b + Gf128::ONE, *c + *a, *c_hat + *a_hat);
        }
        keys.checked(party, mine).map(drop)
    });
    run.assert_caught(MACS_MATCH);
}

/// So a bit of a polynomial says nothing about its values.
#[test]
fn the_points_come_from_a_coin_after_the_replies() {
    let block = |me| [(); 3].map(|()| vec![2 + me as u128; WORDS]);
    let [first, second] = [(); 2].map(|()| opened(World::new(2), block));
    let steps = first.sent_by(0);
    let last_reply = steps.iter().rposition(|&step| step == PRODUCT_BODY).unwrap();
    assert!(steps[last_reply + 1] == COIN);
    assert!(first.values()[0].iter().zip(&second.values()[0]).all(|(x, y)| x != y));
}

#[test]
fn keys_refuse_work_beyond_their_life_or_after_a_failure() {
    let is_refused = |result: Result<(), Abort>| matches!(result, Err(Abort::Local(why)) if why.contains("would not last"));
    let run = with_keys(flipping(PRODUCT_BODY, 0, 0), SMALL, |party, keys| {
        let too_many = keys.triples(party, 1 << 32).map(drop);
        assert!(keys.triples(party, 3).is_err_and(|abort| abort.is_cheating()));
        Ok(is_refused(too_many) && is_refused(keys.masks(party, &[1; 3]).map(drop)))
    });
    assert_eq!(run.values(), [true; 3]);
}

#[test]
fn sweep() {
    let protocol = |world| with_keys(world, SMALL, |party, keys| is_sound(party, keys));
    net::sweep::sweep("LowGear in GF(2^128)", &[2, 3], 6, protocol, |_, _, &is_sound| is_sound);
}
