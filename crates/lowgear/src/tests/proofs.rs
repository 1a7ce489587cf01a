//! Provers who cheat. The second party does, and the first is its victim.

use std::collections::HashSet;

use algebra::P128;
use bgv::{BigInt, BigUint, Integers, characteristic};
use bytemuck::{cast_slice, pod_collect_to_vec};
use net::{COIN, Mesh, SAME_BROADCASTS, Step};
use symmetric::{Digest, Prg};

use super::*;
use crate::encrypted::{CIPHERTEXT, MASK_DIGESTS};
use crate::parameters::{MOST_ATTEMPTS, Relation};
use crate::proof::{ANSWERS, ANSWERS_HEARD, PROOF_ENDS, PROOF_HOLDS, Proof, RESPONSE};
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

/// On all of the mesh's channels. So many attempts go unanswered.
fn swap_and_prove(
    mesh: &mut Mesh,
    scheme: &Scheme,
    relation: &Relation,
    witnesses: Vec<Witness>,
    refusals: usize,
) -> Result<(), Abort> {
    let mut proof = Proof::new(mesh, scheme, relation, mesh.channel_count());
    proof.refusals = refusals;
    let unproven = proof.swap(mesh, witnesses, 0..relation.rows)?;
    proof.run(mesh, unproven, &[]).map(drop)
}

/// Three parties prove. `cheat` alters the cheater's last witness and its idea of the relation.
fn prove(world: World, of: Of, cheat: impl Fn(&mut Witness, &mut Relation) + Sync) -> Run<()> {
    restarting(0, world, of, cheat)
}

fn restarting(
    times: usize,
    world: World,
    of: Of,
    cheat: impl Fn(&mut Witness, &mut Relation) + Sync,
) -> Run<()> {
    let scheme = scheme();
    run::<P128, _>(world.cheater(1), 40, 2, |party| {
        let random = || Context::<P128>::plaintext(&Prg::from_entropy().elements(64));
        let (mut witnesses, mut relation) = match of {
            Of::Key => (vec![scheme.key_witness(&random())], scheme.parameters.key_proof.clone()),
            Of::Factors => (
                (0..5).map(|_| scheme.witness(&random())).collect(),
                scheme.parameters.topgear.clone(),
            ),
        };
        let cheats = party.mesh.me() == 1;
        if cheats {
            cheat(witnesses.last_mut().unwrap(), &mut relation);
        }
        swap_and_prove(party.mesh, &scheme, &relation, witnesses, if cheats { times } else { 0 })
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

#[track_caller]
fn assert_victim_objects(run: &Run<()>) {
    assert_eq!(run.results[0], Err(Abort::Culprit { peer: "party1".into(), check: PROOF_HOLDS }));
}

#[test]
fn one_oversized_coefficient_of_any_part_is_caught() {
    for of in [Of::Key, Of::Factors] {
        for part in 0..2 {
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
fn another_ciphertext_than_the_proven_one_is_caught() {
    assert_victim_objects(&prove(shifting_plaintexts(World::new(3), 1), Of::Key, |_, _| ()));
}

#[test]
fn a_restart_does_not_let_a_prover_change_its_ciphertexts() {
    assert_victim_objects(&restarting(
        1,
        shifting_plaintexts(World::new(3), 0),
        Of::Factors,
        |_, _| (),
    ));
}

#[test]
fn a_prover_may_restart_but_gets_no_ninth_attempt() {
    for of in [Of::Key, Of::Factors] {
        assert_eq!(restarting(3, World::new(3), of, |_, _| ()).values().len(), 3);
        let run = restarting(8, World::new(3), of, |_, _| ());
        let blamed = Abort::Culprit { peer: "party1".into(), check: PROOF_ENDS };
        assert!(run.honest_aborts().contains(&blamed));
        assert_eq!(times_sent(&run, 0, MASK_DIGESTS), 2 * MOST_ATTEMPTS);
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
    let world = World::new(3).tamper_towards(1, 0, ANSWERS, |message| message.bytes[0] = 2);
    assert_malformed(&prove(world, Of::Key, |_, _| ()), 1);
}

/// The third party's proof needs more attempts, in which the cheater has no masks.
#[test]
fn a_prover_that_is_done_may_not_answer_again() {
    let scheme = scheme();
    let mut relation = scheme.parameters.key_proof.clone();
    relation.parts.iter_mut().for_each(|part| part.bound = BigUint::ZERO);
    let world = World::new(3).tamper_towards(1, 0, ANSWERS, |message| message.bytes[0] = 1);
    let run = run::<P128, _>(world, 40, 1, |party| {
        let (zero, refusals) = (vec![Integers::zero(64, 2); 2], usize::from(party.mesh.me() == 2));
        swap_and_prove(party.mesh, &scheme, &relation, vec![zero], refusals)
    });
    assert_malformed(&run, 1);
}

/// The parties compare the keys before they judge any response, so it is no matter if that holds.
#[test]
fn another_mac_key_for_each_peer_is_caught() {
    let run = run::<P128, _>(shifting_plaintexts(World::new(3), 0), 40, 1, small);
    run.assert_caught(SAME_BROADCASTS);
}

/// The rows of the channel on which it says no would go unverified.
#[test]
fn a_prover_that_answers_on_one_channel_only_is_refused() {
    let scheme = scheme();
    let mut relation = scheme.parameters.key_proof.clone();
    // One row falls to the second channel, which leaves the first with just the flag.
    relation.rows = 1;
    relation.parts.iter_mut().for_each(|part| part.bound = BigUint::ZERO);
    let world = World::new(2).tamper_towards(1, 0, ANSWERS, move |message| {
        let is_first_channel = std::thread::current().id() == *CHEATER.get().unwrap();
        message.bytes[0] &= u8::from(is_first_channel);
    });
    static CHEATER: std::sync::OnceLock<std::thread::ThreadId> = std::sync::OnceLock::new();
    let run = run::<P128, _>(world, 40, 2, |party| {
        if party.mesh.me() == 1 {
            CHEATER.get_or_init(|| std::thread::current().id());
        }
        swap_and_prove(party.mesh, &scheme, &relation, vec![vec![Integers::zero(64, 2); 2]], 0)
    });
    assert_malformed(&run, 1);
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
            swap_and_prove(mesh, &scheme, relation, witnesses, 0)?;
        } else {
            for _ in 0..count {
                echo(mesh, CIPHERTEXT, 8 * scheme.ring.packed_words())?;
            }
            loop {
                echo(mesh, MASK_DIGESTS, relation.rows * size_of::<Digest>())?;
                mesh.toss_coin()?;
                if echo(mesh, ANSWERS, 1 + size_of::<Digest>())?[0] == 1 {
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
    let mut steps = restarting(2, World::new(3), Of::Factors, |_, _| ()).sent_by(0);
    steps.retain(|step| [MASK_DIGESTS, COIN, ANSWERS].contains(step));
    steps.dedup();
    assert!(steps.len() >= 9);
    assert!(steps.chunks(3).all(|attempt| attempt == [MASK_DIGESTS, COIN, ANSWERS]));

    let world = World::new(3).tamper_towards(1, 0, MASK_DIGESTS, |message| message.bytes.clear());
    let run = prove(world, Of::Factors, |_, _| ());
    assert_malformed(&run, 1);
    assert_eq!(times_sent(&run, 0, COIN), 0);
}

/// The same witness is proven twice. With challenges 0 and 1, a response is a seed just if its own is 0.
#[test]
fn every_proof_has_new_challenges_and_every_row_a_new_mask() {
    let scheme = scheme();
    let relation = &Relation { rows: 44, powers: 1, ..scheme.parameters.topgear.clone() };
    let witness = scheme.key_witness(&Integers::zero(64, 128));
    let [first, second] = [(); 2].map(|()| {
        let world = World::new(2);
        let responses = world.overhear(0, 1, RESPONSE);
        let run = run::<P128, _>(world, 40, 1, |party| {
            swap_and_prove(party.mesh, &scheme, relation, vec![witness.clone()], 0)
        });
        run.values();
        responses.try_iter().collect::<Vec<_>>()
    });
    assert!(first.iter().map(Vec::len).ne(second.iter().map(Vec::len)));
    assert_eq!(first.iter().chain(&second).collect::<HashSet<_>>().len(), 2 * relation.rows);
}

#[test]
fn challenges_are_all_the_evenly_spaced_powers_and_zero() {
    let (relation, mut coin) = (scheme().parameters.key_proof, Prg::from_seed(1));
    let drawn = HashSet::<_>::from_iter((0..2000).map(|_| relation.challenge(&mut coin)));
    assert_eq!(relation.powers, 64);
    assert_eq!(drawn, (0..128).step_by(2).map(Some).chain([None]).collect());
}

#[test]
fn a_broadcast_that_differs_by_peer_gets_no_honest_party_named() {
    // That is in the digest of the coin, or what the cheater says of itself.
    for step in [ANSWERS, ANSWERS_HEARD] {
        let world = World::new(3).tamper_towards(1, 0, step, |message| message.bytes[1] ^= 1);
        let run = restarting(1, world, Of::Factors, |_, _| ());
        run.assert_caught(SAME_BROADCASTS);
    }
}

/// It answers the third party, and tells the victim that it does not.
#[test]
fn a_prover_that_answers_only_some_gets_no_honest_party_named() {
    let world = World::new(3).tamper_towards(1, 0, ANSWERS, |message| message.bytes[0] = 0);
    let run = prove(world, Of::Factors, |_, _| ());
    assert!(run.results[0].is_err());
    for abort in run.results.into_iter().step_by(2).filter_map(Result::err) {
        if let Abort::Malformed { peer } | Abort::Culprit { peer, .. } = abort {
            assert_eq!(peer, "party1");
        }
    }
}
