//! Provers who cheat. The second party does, and the first is its victim.

use std::collections::HashSet;

use algebra::{Field, P128};
use bgv::{BigInt, BigUint, Integers, characteristic};
use bytemuck::{cast_slice, pod_collect_to_vec};
use net::{COIN, Mesh, SAME_BROADCASTS, Step};
use symmetric::{Digest, Prg};

use super::*;
use crate::encrypted::{CIPHERTEXT, Unproven};
use crate::parameters::{MOST_ATTEMPTS, Relation};
use crate::proof::{ANSWERS, MASK_DIGESTS, PROOF_ENDS, PROOF_HOLDS, RESPONSE};
use crate::reply::Context;
use crate::scheme::{Scheme, Witness};

#[derive(Clone, Copy, PartialEq)]
enum Of {
    Key,
    Factors,
}

fn scheme() -> Scheme {
    Scheme::new(Parameters::insecure::<P128>(level(40), 3), characteristic::<P128>(), 1)
}

/// Three parties prove. `cheat` alters the cheater's last witness and its idea of the relation.
fn prove(world: World, of: Of, cheat: impl Fn(&mut Witness, &mut Relation) + Sync) -> Run<()> {
    let scheme = scheme();
    run::<P128, _>(world.cheater(1), 40, 2, |party| {
        let random = |count| Context::<P128>::plaintext(&Prg::from_entropy().elements(count));
        let (mut witnesses, mut relation) = match of {
            Of::Key => (vec![scheme.key_witness(random(1))], scheme.parameters.key_proof.clone()),
            Of::Factors => (
                (0..5).map(|_| scheme.witness(&random(64))).collect(),
                scheme.parameters.topgear.clone(),
            ),
        };
        if party.mesh.me() == 1 {
            cheat(witnesses.last_mut().unwrap(), &mut relation);
        }
        Unproven::swap(party.mesh, &scheme, witnesses)?
            .prove(party.mesh, &scheme, &relation, 2)
            .map(drop)
    })
}

/// Adds a polynomial to the plaintext of each ciphertext that goes to the victim.
fn shifting_plaintexts(world: World, power: usize) -> World {
    let scheme = scheme();
    world.tamper_towards(1, 0, CIPHERTEXT, move |message| {
        let mut ciphertext = scheme.ring.unpack(&pod_collect_to_vec(message.bytes)).unwrap();
        scheme.ring.add(&mut ciphertext, &scheme.ring.monomial(power));
        *message.bytes = cast_slice(&scheme.pack(&ciphertext)).to_vec();
    })
}

fn restarting(times: usize) -> World {
    World::new(3)
        .tamper(1, ANSWERS, move |message| message.bytes[0] &= u8::from(message.number >= times))
}

#[track_caller]
fn assert_victim_objects(run: &Run<()>) {
    assert_eq!(run.results[0], Err(Abort::Culprit { peer: "party1".into(), check: PROOF_HOLDS }));
}

#[test]
fn one_oversized_coefficient_of_any_part_is_caught() {
    for (of, parts) in [(Of::Key, 3), (Of::Factors, 2)] {
        for part in 0..parts {
            let cheat = |witness: &mut Witness, relation: &mut Relation| {
                let mut values = witness[part].to_public();
                values[0] = BigInt::from(2) << relation.parts[part].exponent;
                witness[part] = Integers::from_public(&values);
                // It answers whatever its responses are.
                relation.parts.iter_mut().for_each(|part| part.bound = BigUint::ZERO);
            };
            prove(World::new(3), of, cheat).assert_caught(PROOF_HOLDS);
        }
    }
}

#[test]
fn an_oversized_response_is_refused() {
    assert_malformed(
        &prove(World::new(3), Of::Factors, |_, relation| relation.parts[1].exponent += 1),
        1,
    );
}

#[test]
fn a_mac_key_that_differs_by_slot_is_caught() {
    assert_victim_objects(&prove(shifting_plaintexts(World::new(3), 1), Of::Key, |_, _| ()));
}

#[test]
fn a_restart_does_not_let_a_prover_change_its_ciphertexts() {
    assert_victim_objects(&prove(shifting_plaintexts(restarting(1), 0), Of::Factors, |_, _| ()));
}

#[test]
fn a_prover_may_restart_but_gets_no_ninth_attempt() {
    for of in [Of::Key, Of::Factors] {
        assert_eq!(prove(restarting(3), of, |_, _| ()).values().len(), 3);
        let run = prove(restarting(8), of, |_, _| ());
        let blamed = Abort::Culprit { peer: "party1".into(), check: PROOF_ENDS };
        assert!(run.honest_aborts().contains(&blamed));
        assert_eq!(times_sent(&run, 0, ANSWERS), 2 * MOST_ATTEMPTS);
    }
}

#[test]
fn a_response_near_the_edge_is_never_sent() {
    let run = prove(World::new(3), Of::Key, |_, relation| {
        relation.parts[1].bound = BigUint::from(1_u8) << (relation.parts[1].exponent - 1);
    });
    assert!(run.results.iter().all(Result::is_err));
    assert_eq!(times_sent(&run, 1, RESPONSE), 0);
}

#[test]
fn an_answer_that_is_neither_yes_nor_no_is_refused() {
    let world = World::new(3).tamper(1, ANSWERS, |message| message.bytes[0] = 2);
    assert_malformed(&prove(world, Of::Key, |_, _| ()), 1);
}

#[test]
fn another_mac_key_for_each_peer_is_caught_although_both_proofs_hold() {
    let words = Integers::packed_words(1, scheme().parameters.key_proof.parts[2].exponent + 1);
    let world =
        shifting_plaintexts(World::new(3), 0).tamper_towards(1, 0, RESPONSE, move |mut message| {
            if message.bytes.len() > 32 {
                let last_part = message.bytes.len() / 8 - words;
                message.shift(last_part, algebra::P64::ONE);
            }
        });
    run::<P128, _>(world, 40, 1, small).assert_caught(SAME_BROADCASTS);
}

/// Sends the victim's next message back to it.
fn echo(mesh: &mut Mesh, step: Step, length: usize) -> Result<Vec<u8>, Abort> {
    let mut bytes = vec![0; length];
    mesh.receive(0, step, &mut bytes)?;
    mesh.send(0, step, &bytes);
    Ok(bytes)
}

#[test]
fn a_copy_of_the_victims_ciphertexts_and_proof_is_caught() {
    // With so many ciphertexts no row is zero, so all responses have one length.
    let (scheme, count) = (scheme(), 8);
    let relation = &scheme.parameters.topgear;
    let run = run::<P128, _>(World::new(2).cheater(1), 40, 1, |party| {
        let mesh = &mut *party.mesh;
        if mesh.me() == 0 {
            let witnesses = (0..count).map(|_| scheme.witness(&Integers::zero(64, 128))).collect();
            Unproven::swap(mesh, &scheme, witnesses)?.prove(mesh, &scheme, relation, 1)?;
        } else {
            for _ in 0..count {
                echo(mesh, CIPHERTEXT, 8 * scheme.ring.packed_words())?;
            }
            loop {
                echo(mesh, MASK_DIGESTS, relation.rows * size_of::<Digest>())?;
                mesh.toss_coin()?;
                if echo(mesh, ANSWERS, 1)? == [1] {
                    break;
                }
            }
            for _ in 0..relation.rows {
                echo(mesh, RESPONSE, 8 * relation.response_words())?;
            }
        }
        // The cheater stays until the victim has judged.
        mesh.toss_coin().map(drop)
    });
    assert_victim_objects(&run);
}

#[test]
fn each_attempts_coin_is_tossed_after_all_digests_have_arrived() {
    let mut steps = prove(restarting(2), Of::Factors, |_, _| ()).sent_by(0);
    steps.retain(|step| [MASK_DIGESTS, COIN, ANSWERS].contains(step));
    steps.dedup();
    assert!(steps.len() >= 9);
    assert!(steps.chunks(3).all(|attempt| attempt == [MASK_DIGESTS, COIN, ANSWERS]));

    let world = World::new(3).tamper_towards(1, 0, MASK_DIGESTS, |message| message.bytes.clear());
    let run = prove(world, Of::Factors, |_, _| ());
    assert_malformed(&run, 1);
    assert_eq!(times_sent(&run, 0, COIN), 0);
}

/// The same witness is proven twice. A row's response is a seed just if its challenge is zero.
#[test]
fn every_proof_has_new_challenges_and_every_row_a_new_mask() {
    let scheme = scheme();
    let (relation, witness) =
        (&scheme.parameters.key_proof, scheme.key_witness(Integers::zero(1, 128)));
    let [first, second] = [(); 2].map(|()| {
        let world = World::new(2);
        let responses = world.overhear(0, 1, RESPONSE);
        let run = run::<P128, _>(world, 40, 1, |party| {
            let unproven = Unproven::swap(party.mesh, &scheme, vec![witness.clone()])?;
            unproven.prove(party.mesh, &scheme, relation, 1).map(drop)
        });
        run.values();
        responses.try_iter().collect::<Vec<_>>()
    });
    assert!(first.iter().map(Vec::len).ne(second.iter().map(Vec::len)));
    assert_eq!(first.iter().chain(&second).collect::<HashSet<_>>().len(), 2 * relation.rows);
}

#[test]
fn a_broadcast_that_differs_by_peer_gets_no_honest_party_named() {
    // A coin's message ends with the commitment to the next coin.
    for step in [ANSWERS, COIN] {
        let world = World::new(3)
            .tamper_towards(1, 0, step, |message| *message.bytes.last_mut().unwrap() ^= 1);
        let run = prove(world, Of::Factors, |_, _| ());
        run.assert_caught(SAME_BROADCASTS);
        assert_eq!(times_sent(&run, 0, RESPONSE) + times_sent(&run, 2, RESPONSE), 0);
    }
}
