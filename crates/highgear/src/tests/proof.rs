//! A party cheats in the global proof.

use algebra::{Field, P128};
use bgv::{BigInt, Integers};
use net::testing::{Run, World};
use net::{Abort, COMMITMENT_OPENS, Mesh};
use spdz::{Preprocessing, Security};
use symmetric::Prg;

use super::cheating::{masks, triples};
use super::{DEGREE, run, run_on, small_scheme};
use crate::chunked_commitment::{CHUNKED_COMMITMENT, ChunkedCommitment, SALT};
use crate::decrypt::DECRYPTION;
use crate::parameters::MOST_ATTEMPTS;
use crate::proof::{
    CIPHERTEXTS, ENCRYPTED_MASKS, FEW_ATTEMPTS, PROOF_HOLDS, Proof, RESPONSES, RESTART,
    SMALL_RESPONSES, Source,
};
use crate::scheme::Witness;

type Witnesses = Vec<Option<Witness>>;
type Cheat<'a> = &'a (dyn Fn(&Proof, &mut Mesh, Witnesses) -> Result<(), Abort> + Sync);

/// Three parties prove two ciphertexts, of which party 1 alone makes the second, and cheats.
fn prove_with(cheat: Cheat) -> Run<()> {
    run(World::new(3).cheater(1), &|party, gear| {
        let (scheme, me) = (&gear.engine.scheme, party.mesh.me());
        let sources = &[Source::Everyone, Source::Only(1)];
        let proof = Proof { scheme, public_key: gear.engine.keys.public_key(), sources };
        let witness = || scheme.witness(&[P128::ONE; DEGREE], &mut Prg::from_entropy());
        let witnesses = sources.iter().map(|source| source.includes(me).then(witness)).collect();
        if me == 1 {
            cheat(&proof, party.mesh, witnesses)
        } else {
            proof.run(party.mesh, witnesses).map(drop)
        }
    })
}

/// Proves `witnesses` for `ciphertexts`. `alter` may change a response, and says whether to send it.
fn press_on(
    proof: &Proof,
    mesh: &mut Mesh,
    ciphertexts: ChunkedCommitment,
    witnesses: &Witnesses,
    alter: impl Fn(&mut Witness) -> bool,
) -> Result<(), Abort> {
    loop {
        let (masks, challenge, mut responses) = proof.attempt(mesh, witnesses)?;
        let content = responses.iter_mut().flatten().all(&alter);
        if mesh.broadcast(RESTART, u8::from(!content))? == [0; 3] {
            return proof.verify(mesh, ciphertexts, masks, &challenge, responses).map(drop);
        }
    }
}

fn all_equal(value: BigInt) -> Integers {
    Integers::from_public(&vec![value; DEGREE])
}

#[test]
fn oversized_noise_is_caught_in_each_part_of_a_witness() {
    for part in 0..3 {
        // Its true responses would not fit in a message, so it sends small ones.
        prove_with(&|proof, mesh, mut witnesses| {
            let bits = proof.scheme.parameters.mask_bits()[part];
            witnesses[1].as_mut().unwrap()[part] = all_equal(BigInt::from(1) << (bits + 5));
            let ciphertexts =
                ChunkedCommitment::commit(mesh, CIPHERTEXTS, proof.encrypt(&witnesses))?;
            press_on(proof, mesh, ciphertexts, &witnesses, |response| {
                response[part] = all_equal(BigInt::ZERO);
                proof.is_small(response)
            })
        })
        .assert_caught(PROOF_HOLDS);
    }
}

#[test]
fn a_proof_that_is_false_in_any_one_row_is_caught() {
    for row in 0..small_scheme::<P128>(Security::DEFAULT, 3).parameters.repetitions() {
        prove_with(&|proof, mesh, witnesses| {
            let ciphertexts =
                ChunkedCommitment::commit(mesh, CIPHERTEXTS, proof.encrypt(&witnesses))?;
            loop {
                let (masks, challenge, mut responses) = proof.attempt(mesh, &witnesses)?;
                // x shows only in the first half of an encryption, and e₁ only in the second.
                responses[row].as_mut().unwrap()[row % 3] = all_equal(BigInt::ZERO);
                let content = responses.iter().flatten().all(|response| proof.is_small(response));
                if mesh.broadcast(RESTART, u8::from(!content))? == [0; 3] {
                    return proof.verify(mesh, ciphertexts, masks, &challenge, responses).map(drop);
                }
            }
        })
        .assert_caught(PROOF_HOLDS);
    }
}

#[test]
fn an_oversized_response_is_caught_in_each_part() {
    for part in 0..3 {
        prove_with(&|proof, mesh, witnesses| {
            let largest = (BigInt::from(1) << proof.scheme.parameters.mask_bits()[part]) - 1_u8;
            let ciphertexts =
                ChunkedCommitment::commit(mesh, CIPHERTEXTS, proof.encrypt(&witnesses))?;
            press_on(proof, mesh, ciphertexts, &witnesses, |response| {
                response[part] = all_equal(largest.clone());
                true
            })
        })
        .assert_caught(SMALL_RESPONSES);
    }
}

#[test]
fn a_ciphertext_cannot_change_on_a_restart() {
    prove_with(&|proof, mesh, mut witnesses| {
        let mut ciphertexts =
            ChunkedCommitment::commit(mesh, CIPHERTEXTS, proof.encrypt(&witnesses))?;
        proof.attempt(mesh, &witnesses)?;
        mesh.broadcast(RESTART, 1_u8)?;
        witnesses.swap(0, 1);
        ciphertexts.replace(proof.encrypt(&witnesses));
        press_on(proof, mesh, ciphertexts, &witnesses, |response| proof.is_small(response))
    })
    .assert_caught(COMMITMENT_OPENS);
}

#[test]
fn a_response_that_could_show_the_witness_is_never_sent() {
    let run = prove_with(&|proof, mesh, mut witnesses| {
        let bits = proof.scheme.parameters.mask_bits()[1];
        witnesses[1].as_mut().unwrap()[1] = all_equal(BigInt::from(1) << bits);
        proof.run(mesh, witnesses).map(drop)
    });
    run.assert_caught(FEW_ATTEMPTS);
    assert!(!run.sent_by(1).contains(&RESPONSES));
}

#[test]
fn there_is_no_ninth_attempt_and_restarts_open_nothing() {
    let restarts = |count| {
        World::new(2).tamper(1, RESTART, move |message| {
            message.bytes[0] |= u8::from(message.number < count);
        })
    };
    run(restarts(2), &triples).values();
    let run = run(restarts(MOST_ATTEMPTS), &triples);
    run.assert_caught(FEW_ATTEMPTS);
    assert!(!run.sent_by(0).iter().any(|step| [CIPHERTEXTS, ENCRYPTED_MASKS].contains(step)));
}

#[test]
fn a_message_that_differs_from_its_commitment_is_caught() {
    for step in [CIPHERTEXTS, ENCRYPTED_MASKS, RESPONSES, SALT] {
        let world = || World::new(3).tamper_towards(1, 2, step, |message| message.bytes[0] ^= 1);
        run(world(), &triples).assert_caught(COMMITMENT_OPENS);
        run(world(), &masks).assert_caught(COMMITMENT_OPENS);
    }
}

#[test]
fn no_channel_decrypts_until_the_proofs_of_all_have_passed() {
    let world = World::new(2).tamper_towards(0, 1, RESPONSES, |message| {
        message.bytes[0] ^= u8::from(message.number == 0);
    });
    let run = run_on::<P128, _>(world, 40, 2, &|party, mut gear| gear.triples(party, 2 * DEGREE));
    run.assert_caught(COMMITMENT_OPENS);
    assert!(!run.sent_by(1).contains(&DECRYPTION));
}

#[test]
fn a_commitment_is_bound_to_its_sender_and_its_round() {
    for copied in [true, false] {
        let run = World::new(2).cheater(1).run(|mesh| {
            if mesh.me() == 0 {
                for _ in 0..2 {
                    let commitment = ChunkedCommitment::commit(mesh, CIPHERTEXTS, vec![vec![7]])?;
                    commitment.open(mesh, 1, |_, _| true, |_, _| Ok(()))?;
                }
                return Ok(());
            }
            // The cheater echoes its peer, or opens one commitment of its own in two rounds.
            let own = crate::chunked_commitment::begin_hash(mesh, mesh.rounds(), 1, &[0; 32]);
            let (mut digest, mut salt) = (own.with(&7_u64.to_le_bytes()).digest(), [0_u8; 32]);
            for _ in 0..2 {
                let (mut their_digest, mut their_salt) = ([0_u8; 32], [0_u8; 32]);
                mesh.receive(0, CHUNKED_COMMITMENT, &mut their_digest)?;
                digest = if copied { their_digest } else { digest };
                mesh.send(0, CHUNKED_COMMITMENT, &digest);
                mesh.receive(0, SALT, &mut their_salt)?;
                salt = if copied { their_salt } else { salt };
                mesh.send(0, SALT, &salt);
                mesh.receive(0, CIPHERTEXTS, &mut [0_u64])?;
                mesh.send(0, CIPHERTEXTS, &[7_u64]);
            }
            Ok(())
        });
        run.assert_caught(COMMITMENT_OPENS);
        let openings = run.sent_by(0).into_iter().filter(|&step| step == SALT).count();
        assert_eq!(openings, if copied { 1 } else { 2 });
    }
}

#[test]
fn a_residue_out_of_range_or_a_wrong_length_is_malformed() {
    let malformed = [Abort::Malformed { peer: "party1".into() }];
    for step in [CIPHERTEXTS, ENCRYPTED_MASKS] {
        let world =
            World::new(2).tamper_towards(1, 0, step, |message| message.bytes[..8].fill(255));
        assert_eq!(run(world, &triples).honest_aborts(), malformed);
    }
    let world = World::new(2).tamper_towards(1, 0, RESPONSES, |message| message.bytes.push(0));
    assert_eq!(run(world, &triples).honest_aborts(), malformed);
}

#[test]
fn a_party_that_wants_no_masks_proves_nothing() {
    let run = run(World::new(2), &|party, mut gear| gear.masks(party, &[1, 0]).map(drop));
    assert!(run.sent_by(0).contains(&RESPONSES) && !run.sent_by(1).contains(&RESPONSES));
    run.values();
}
