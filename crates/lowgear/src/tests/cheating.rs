//! Parties who cheat in a batch. The second party does, and the first is its victim.

use std::collections::HashSet;

use algebra::{Field, P128};
use bgv::{BigInt, Coefficients, Integers, Poly, Ring, characteristic};
use bytemuck::{cast_slice, pod_collect_to_vec};
use net::Step;
use net::testing::Message;
use spdz::opening::{MACS_MATCH, UNIFORM};
use spdz::{Preprocessing, Tile};

use super::*;
use crate::encrypted::{CIPHERTEXT, MASK_DIGESTS};
use crate::masks::SHARE_SEED;
use crate::proof::{PROOF_HOLDS, RESPONSE};
use crate::reply::Context;
use crate::worker::{Column, HEAD, MAC_BODY, PRODUCT_BODY};

type Batch = fn(&mut LowGear<P128>, &mut Party<P128>) -> Result<(), Abort>;

const TRIPLES: Batch = |source, party| source.triples(party, 100).map(drop);
const TILES: Batch =
    |source, party| source.tiles(party, Tile { rows: 2, inner: 3, columns: 2 }, 50).map(drop);
const CUBES: Batch = |source, party| source.cubes(party, 100).map(drop);
const MASKS: Batch = |source, party| source.masks(party, &[0, 100, 5]).map(drop);

fn attack(world: World, batch: Batch) -> Run<()> {
    run(world, 40, 1, |party| batch(&mut small(party)?, party))
}

/// Alters the message of this `number` among those of a step that go to the victim.
fn altering(step: Step, number: usize, alter: fn(&mut Vec<u8>)) -> World {
    World::new(3).tamper_towards(1, 0, step, move |message| {
        if message.number == number {
            alter(message.bytes);
        }
    })
}

fn flipping(step: Step, number: usize) -> World {
    altering(step, number, |bytes| bytes[0] ^= 1)
}

/// These replies give the MACs of A, then the products, and then the products' MACs.
#[test]
fn an_altered_reply_to_any_factor_is_caught() {
    for (batch, replies) in [(TRIPLES, 6), (TILES, 14), (CUBES, 10)] {
        for number in 0..replies {
            attack(flipping(PRODUCT_BODY, number), batch).assert_caught(MACS_MATCH);
        }
    }
}

#[test]
fn an_altered_reply_to_the_mac_key_is_caught_by_the_first_check() {
    for (batch, replies) in [(TRIPLES, 2), (TILES, 6), (MASKS, 2), (CUBES, 1)] {
        for (step, number) in (0..replies).map(|number| (MAC_BODY, number)).chain([(HEAD, 1)]) {
            let run = attack(flipping(step, number), batch);
            run.assert_caught(MACS_MATCH);
            assert_eq!(times_sent(&run, 0, UNIFORM), 2);
        }
    }
}

/// The cheater replies with another key than it encrypted, but is true to that one throughout. Of a
/// batch of cubes, only the masks show that.
#[test]
fn another_mac_key_for_a_whole_batch_is_caught() {
    for batch in [TRIPLES, CUBES] {
        let run = run::<P128, _>(World::new(2).cheater(1), 40, 1, |party| {
            let mut source = small(party)?;
            source.worker.key += P128::from_u64(party.mesh.me() as u64);
            let key = &mut MacKey::from_share(source.worker.key, level(40));
            batch(&mut source, &mut Party { mesh: party.mesh, key })
        });
        run.assert_caught(MACS_MATCH);
    }
}

/// Its proof holds, and it has the right key in all slots but one, be that the dummy.
#[test]
fn a_mac_key_that_differs_by_slot_is_caught_by_the_first_check() {
    const VICTIMS_MASKS: Batch = |source, party| source.masks(party, &[1, 0]).map(drop);
    for (batch, slot) in [(VICTIMS_MASKS, 0), (TRIPLES, 5), (TRIPLES, 63), (TILES, 0), (CUBES, 0)] {
        let run = run::<P128, _>(World::new(2).cheater(1), 40, 1, |party| {
            let (mut plaintext, parameters) =
                (vec![party.key.share(); 64], small_parameters(party));
            plaintext[slot] += P128::from_u64(party.mesh.me() as u64);
            bgv::Slots::new(64).encode(&mut plaintext);
            batch(&mut LowGear::encrypting(party, parameters, &plaintext)?, party)
        });
        run.assert_caught(MACS_MATCH);
    }
}

/// Were each rounded alone, whether they cancel would depend on the victim's plaintext.
#[test]
fn what_two_cheaters_add_to_their_replies_is_rounded_as_one() {
    let adding = |sign: i32| {
        let small =
            Context::<P128>::new(Parameters::insecure::<P128>(level(40), 3), 1).scheme.small;
        let shift = bgv::sample::uniform(&mut symmetric::Prg::from_seed(1), &small);
        move |message: Message| {
            let mut body: Poly<Coefficients> =
                small.unpack(&pod_collect_to_vec(message.bytes)).unwrap();
            small.add_scaled(&mut body, &shift, &small.scalar(sign));
            let mut words = Vec::new();
            small.pack(&body, &mut words);
            *message.bytes = cast_slice(&words).to_vec();
        }
    };
    let world = World::new(3).tamper_towards(1, 0, PRODUCT_BODY, adding(1));
    let run = attack(world.tamper_towards(2, 0, PRODUCT_BODY, adding(-1)), TRIPLES);
    assert_eq!(run.values().len(), 3);
}

/// What adds −q times `values` to the share that a reply decrypts to.
fn as_in_a_body(small: &Ring, values: &[P128]) -> Poly<Coefficients> {
    let (q, p) = (BigInt::from(small.modulus()), BigInt::from(characteristic::<P128>()));
    let scaled = Vec::from_iter(Integers::centred(values).to_public().iter().map(|x| x * &q / &p));
    small.lift(&Integers::from_public(&scaled))
}

/// With a key share of 0, the cheater reads the victim's F in its reply, and sends the same F back.
/// The victim's share of the MAC is a multiplier later on, so it must stay random without F.
#[test]
fn a_peer_that_replies_last_cancels_the_drowning_but_not_the_victims_own_term() {
    let run = World::new(2).cheater(1).run(|mesh| {
        let (cheats, mut prg) = (mesh.me() == 1, symmetric::Prg::from_entropy());
        let key = if cheats { P128::ZERO } else { prg.element() };
        let source = small(&mut Party { mesh, key: &mut MacKey::from_share(key, level(40)) })?;
        let (worker, context) = (&source.worker, &source.worker.context);
        let b = if cheats { vec![P128::ZERO; 64] } else { prg.elements(64) };
        let mut columns = [Column::new(vec![b.clone()], &[]).with_macs(key)];
        if cheats {
            worker.receive(mesh, &[0], &mut columns[0])?;
            let (small, mac) = (&context.scheme.small, &mut columns[0].macs[0]);
            let (multiplier, head) = context.multiplier(&b);
            let mut body = context.body(&[(&multiplier, &worker.encrypted_keys.theirs[0])], mac);
            let primes = context.scheme.ring.moduli().map(|prime| P128::from_u64(prime.value()));
            let over_minus_q = primes.fold(-P128::ONE, |q, prime| q * prime).inverse();
            let difference = Vec::from_iter(mac.iter().map(|&share| share * over_minus_q));
            small.add(&mut body, &as_in_a_body(small, &difference));
            mesh.compose(0, HEAD, small.packed_words(), |words| small.pack_into(&head, words));
            mesh.compose(0, MAC_BODY, small.packed_words(), |words| small.pack_into(&body, words));
        } else {
            worker.exchange(mesh, &mut columns)?;
        }
        Ok((Vec::from_iter(b.iter().map(|&b| b * key)), columns[0].macs.remove(0)))
    });
    let (own_term, mac) = &run.values()[0];
    assert_eq!(mac, own_term);
    assert_eq!(mac.iter().map(P128::words).collect::<HashSet<_>>().len(), 64);
}

/// Adds one multiple of `errors` to the shares that the victim gets from the reply of that number.
fn shifting(step: Step, number: usize, errors: &[(usize, P128)], in_slots: bool) -> World {
    let context = Context::<P128>::new(Parameters::insecure::<P128>(level(40), 3), 1);
    let mut values = vec![P128::ZERO; 64];
    errors.iter().for_each(|&(slot, error)| values[slot] = error);
    if in_slots {
        context.slots.encode(&mut values);
    }
    let small = context.scheme.small;
    let shift = as_in_a_body(&small, &values);
    World::new(3).tamper_towards(1, 0, step, move |message| {
        if message.number == number {
            let mut body: Poly<Coefficients> =
                small.unpack(&pod_collect_to_vec(message.bytes)).unwrap();
            small.add(&mut body, &shift);
            let mut words = Vec::new();
            small.pack(&body, &mut words);
            *message.bytes = cast_slice(&words).to_vec();
        }
    })
}

#[test]
fn errors_that_cancel_in_a_plain_sum_or_touch_only_a_dummy_are_caught() {
    for errors in [&[(0, P128::ONE), (1, -P128::ONE)][..], &[(63, P128::ONE)]] {
        for (batch, in_slots) in [(MASKS, false), (TRIPLES, true)] {
            let run = attack(shifting(MAC_BODY, 0, errors, in_slots), batch);
            run.assert_caught(MACS_MATCH);
            assert_eq!(times_sent(&run, 0, UNIFORM), 2);
        }
    }
}

/// Later replies carry the error on, so a false square has the cube that fits it.
#[test]
fn one_false_slot_of_any_power_or_of_its_mac_is_caught() {
    for number in (0..10).step_by(2) {
        for errors in [&[(5, P128::ONE)][..], &[(0, P128::ONE), (1, -P128::ONE)]] {
            attack(shifting(PRODUCT_BODY, number, errors, true), CUBES).assert_caught(MACS_MATCH);
        }
    }
}

/// The victim gets a well-formed reply, but for the values of the block before.
#[test]
fn other_values_for_one_peer_are_caught() {
    let repeat_first = || {
        let mut first = None;
        move |message: Message| message.bytes.clone_from(first.get_or_insert(message.bytes.clone()))
    };
    for batch in [MASKS, TRIPLES] {
        let world = World::new(3).tamper_towards(1, 0, HEAD, repeat_first());
        attack(world.tamper_towards(1, 0, MAC_BODY, repeat_first()), batch)
            .assert_caught(MACS_MATCH);
    }
}

#[test]
fn shares_that_do_not_add_up_to_the_masks_are_caught() {
    attack(flipping(SHARE_SEED, 1), MASKS).assert_caught(MACS_MATCH);
}

#[test]
fn nobody_replies_to_a_ciphertext_whose_proof_is_false() {
    // The first ciphertext is the MAC key's, which all must be given alike.
    for (number, batch) in [(0, TRIPLES), (1, TRIPLES), (2, TRIPLES), (2, CUBES)] {
        let step = if number == 0 { RESPONSE } else { CIPHERTEXT };
        let run = attack(flipping(step, number), batch);
        run.assert_caught(PROOF_HOLDS);
        assert_eq!(times_sent(&run, 0, HEAD), 0);
    }
}

#[test]
fn residues_out_of_range_and_wrong_lengths_are_refused() {
    for step in [CIPHERTEXT, HEAD, MAC_BODY, PRODUCT_BODY] {
        assert_malformed(&attack(altering(step, 1, |bytes| bytes[..7].fill(0xff)), TRIPLES), 1);
    }
    for step in [CIPHERTEXT, MASK_DIGESTS, RESPONSE, HEAD, MAC_BODY, PRODUCT_BODY] {
        assert_malformed(&attack(altering(step, 0, |bytes| bytes.extend([0; 8])), TRIPLES), 1);
    }
}

#[test]
fn after_a_failure_the_keys_decrypt_nothing_more() {
    let refusals = run(altering(HEAD, 0, Vec::clear), 40, 1, |party| {
        let mut source = small(party)?;
        let cause = TRIPLES(&mut source, party).unwrap_err();
        party.mesh.abandon(&cause);
        assert_eq!(source.remaining_life(), 0.0);
        let restored = LowGear::restore_with(party, small_parameters(party), &source.save());
        let [masks, triples, cubes] =
            [MASKS, TRIPLES, CUBES].map(|batch| batch(&mut source, party));
        Ok([masks, triples, cubes, restored.map(drop)])
    });
    for refusal in refusals.values().concat() {
        assert!(matches!(refusal, Err(Abort::Local(why)) if why.contains("retired")));
    }
}
