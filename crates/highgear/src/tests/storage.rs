//! Keys between runs, and the end of their life.

use algebra::{Field, P64, P128, PrimeField};
use net::testing::World;
use net::{Abort, Fault};
use spdz::{Demand, MacKey, Party, Preprocessing, Security};

use super::material::check_material;
use super::{DEGREE, run, run_on, set_up, small_scheme};
use crate::HighGear;
use crate::cost::life_under;
use crate::stored::KEYS_HELD;

fn restore(party: &mut Party<P128>, bytes: &[u8]) -> Result<HighGear<P128>, Abort> {
    HighGear::restore_in(party, small_scheme::<P128>(party.security(), party.mesh.parties()), bytes)
}

#[test]
fn restored_keys_work_on_other_channels_and_repeat_nothing() {
    let kept = run_on(World::new(3), 40, 1, &|party, mut gear: HighGear<P128>| {
        gear.triples(party, 1)?;
        Ok((party.key.share(), gear.save(), gear.done))
    })
    .values();
    let run = World::new(3).run_with_channels(|mesh, channels| {
        mesh.agree(&[])?;
        mesh.add_channel(channels.open()?)?;
        let (share, bytes, done) = &kept[mesh.me()];
        let party = &mut Party { mesh, key: &mut MacKey::from_share(*share, Security::DEFAULT) };
        let (mut first, mut second) = (restore(party, bytes)?, restore(party, bytes)?);
        assert_eq!((first.done, done.macs), (*done, 5));
        assert_ne!(first.triples(party, 1)?[0].a.value, second.triples(party, 1)?[0].a.value);
        assert_ne!(first.masks(party, &[1; 3])?.mine, second.masks(party, &[1; 3])?.mine);
        check_material(party, first)
    });
    run.values();
}

#[test]
fn keys_that_are_damaged_or_do_not_belong_are_refused_with_the_reason() {
    run(World::new(2), &|party, mut gear| {
        let saved = gear.save();
        let refused = |party: &mut Party<P128>, bytes: &[u8], expected: &str| {
            let refusal = restore(party, bytes).err();
            assert!(matches!(refusal, Some(Abort::Local(reason)) if reason.contains(expected)));
        };
        let altered = |at: usize| [&saved[..at], &[255; 8], &saved[at + 8..]].concat();
        for length in [0, 7, 64, saved.len() - 8, saved.len() - 1] {
            refused(party, &saved[..length], "damaged");
        }
        refused(party, &[&saved[..], &[0]].concat(), "damaged");
        refused(party, &altered(0), "damaged");
        refused(party, &altered(8), "format");
        refused(party, &altered(64), "damaged");
        let key = &mut MacKey::from_share(party.key.share() + P128::ONE, Security::DEFAULT);
        refused(&mut Party { mesh: party.mesh, key }, &saved, "another MAC key");
        let refusal = gear.triples(&mut Party { mesh: party.mesh, key }, 1).err();
        assert!(
            matches!(refusal, Some(Abort::Local(reason)) if reason.contains("another MAC key"))
        );
        Ok(())
    })
    .values();
}

#[test]
fn parties_that_hold_different_keys_stop() {
    let run = run(World::new(2).cheater(1), &|party, first| {
        let second = set_up(party)?;
        restore(party, &[first, second][party.mesh.me()].save()).map(drop)
    });
    let fault = Fault::Disagrees("holds other HighGear keys");
    assert_eq!(run.honest_aborts(), [Abort::Peer { peer: "party1".into(), fault }]);
}

#[test]
fn the_highest_wear_counts_and_a_key_is_refused_at_the_end_of_its_life() {
    run(World::new(2), &|party, mut gear| {
        assert_eq!(gear.remaining_life(), 1.0);
        let blocks = gear.parameters().life_in_triples() / DEGREE as f64;
        let worn = |part: f64| crate::products::Kind::Triples.decryptions((blocks * part) as usize);
        gear.done = worn(0.75);
        assert!((gear.remaining_life() - 0.25).abs() < 1e-3);
        gear.triples(party, 1)?;

        gear.done = worn([0.75, 0.0][party.mesh.me()]);
        assert_eq!(restore(party, &gear.save())?.done, worn(0.75));

        gear.done = worn(1.001);
        let mut gear = restore(party, &gear.save())?;
        assert_eq!(gear.remaining_life(), 0.0);
        for refusal in [gear.triples(party, 1).err(), gear.masks(party, &[1, 1]).err()] {
            assert!(matches!(refusal, Some(Abort::Local(reason)) if reason.contains("its life")));
        }
        Ok(())
    })
    .values();
}

#[test]
fn a_peer_whose_count_alone_ends_the_key_is_named() {
    // The count of products, and then both counts, as a retired key has them.
    for counts in [32..40, 32..48] {
        let world = World::new(2).tamper_towards(1, 0, KEYS_HELD, move |message| {
            message.bytes[counts.clone()].fill(255);
        });
        let aborts = run(world, &|_, _| Ok(())).honest_aborts();
        assert_eq!(aborts, [Abort::Malformed { peer: "party1".into() }]);
    }
}

/// A share of the MAC key, and then the keys, as the first release saved them.
fn sample<F: Field>(name: &str) -> (F, Vec<u8>) {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/stored/1/highgear");
    let mut share = std::fs::read(format!("{folder}/{name}")).unwrap();
    let keys = share.split_off(F::BYTES);
    (bytemuck::pod_read_unaligned(&share), keys)
}

#[test]
fn the_first_releases_keys_make_material() {
    let run = World::new(2).run(|mesh| {
        mesh.agree(&[])?;
        let (share, bytes) = sample(&format!("small-{}.keys", mesh.me()));
        let party = &mut Party { mesh, key: &mut MacKey::from_share(share, Security::DEFAULT) };
        let gear = restore(party, &bytes)?;
        assert_eq!(gear.done.products, 2);
        check_material(party, gear)
    });
    run.values();
}

/// Keys in a secure ring take 8 MB or more, so only their headers are stored. These bind the ring.
#[test]
fn the_first_releases_rings_are_still_those_of_today() {
    fn check<F: PrimeField>(length: usize) {
        let (share, mut bytes) = sample::<F>(&format!("{}.head", F::BITS));
        bytes.resize(length, 0);
        assert!(HighGear::can_restore(Security::DEFAULT, 2, 0, share, &bytes));
        assert!(!HighGear::can_restore(Security::DEFAULT, 3, 0, share, &bytes));
        bytes[8] += 1;
        assert!(!HighGear::can_restore(Security::DEFAULT, 2, 0, share, &bytes));
    }
    check::<P64>(8_253_504);
    check::<P128>(9687104);
}

#[test]
fn the_life_that_a_demand_takes_is_known_ahead() {
    let run = run_on(World::new(2), 40, 2, &|party, mut gear: HighGear<P128>| {
        let demand = Demand { triples: 1000, bits: 130, masks: vec![0; 2], ..Demand::default() };
        let mut left = demand.triples;
        while left > 0 {
            left = left.saturating_sub(gear.triples(party, left)?.len());
        }
        assert!(gear.squares(party, demand.bits)?.len() >= demand.bits);
        Ok(gear.parameters().wear(gear.done) / life_under(gear.parameters(), &demand))
    });
    assert!((run.values()[0] - 1.0).abs() < 1e-9);
}
