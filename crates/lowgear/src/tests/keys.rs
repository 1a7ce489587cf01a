//! Keys that are kept between runs, and their life.

use algebra::{Field, P128};
use net::Fault;
use spdz::{Demand, Preprocessing, Tile};

use super::*;
use crate::cost::life_under;
use crate::keys::SAVED_KEYS;
use crate::parameters::PRODUCT_WEIGHT;

/// Each party's MAC key and saved keys.
type Saved = Vec<(P128, Vec<u8>)>;

fn saved() -> Saved {
    run(World::new(3), 40, 2, |party| Ok((party.key.share(), small(party)?.save()))).values()
}

fn resume<T: Send>(
    saved: &Saved,
    channels: usize,
    protocol: impl Fn(LowGear<P128>, &mut Party<P128>) -> Result<T, Abort> + Sync,
) -> Run<T> {
    run(World::new(3), 40, channels, |party| {
        let (key, bytes) = &saved[party.mesh.me()];
        *party.key = MacKey::from_share(*key, level(40));
        protocol(LowGear::restore_with(party, small_parameters(party), bytes)?, party)
    })
}

#[test]
fn saved_keys_make_new_material_on_any_number_of_channels() {
    let saved = saved();
    let [first, second] = [1, 3].map(|channels| {
        let made = resume(&saved, channels, |mut source, party| {
            let triples = source.triples(party, 200)?;
            let masks = source.masks(party, &[70, 1, 1])?.shares.concat();
            Ok((
                party.key.share(),
                triples.iter().flat_map(|t| [t.a, t.b, t.c]).chain(masks).collect(),
            ))
        });
        let made: Vec<(P128, Vec<Share<P128>>)> = made.values();
        assert!(secrets(&made)[..600].chunks(3).all(|t| t[0] * t[1] == t[2]));
        made.iter()
            .flat_map(|(_, shares)| shares)
            .flat_map(|share| [share.value, share.mac])
            .collect::<Vec<_>>()
    });
    assert!(first.iter().all(|element| !second.contains(element)));
}

#[test]
fn unusable_keys_are_refused_with_the_cause() {
    type Damage = fn(&mut (P128, Vec<u8>));
    let damages: [(Damage, &str); 7] = [
        (|(key, _)| *key += P128::ONE, "another MAC key"),
        (|(_, bytes)| bytes[0] += 1, "another version"),
        (|(_, bytes)| bytes.clear(), "damaged"),
        (|(_, bytes)| bytes.truncate(20), "damaged"),
        (|(_, bytes)| bytes[15] = 0x7f, "damaged"),
        (|(_, bytes)| bytes.push(0), "damaged"),
        (|(_, bytes)| bytes[200..].fill(0xff), "damaged"),
    ];
    let good = saved();
    for (damage, cause) in damages {
        let mut saved = good.clone();
        damage(&mut saved[0]);
        let result = resume(&saved, 1, |_, _| Ok(())).results.remove(0);
        assert!(matches!(&result, Err(Abort::Local(why)) if why.contains(cause)), "{result:?}");
    }
}

#[test]
fn keys_from_another_set_up_are_noticed() {
    let mut mixed = saved();
    mixed[2] = saved().remove(2);
    let fault = Fault::Disagrees("has other LowGear keys");
    assert_eq!(
        resume(&mixed, 1, |_, _| Ok(())).results[0],
        Err(Abort::Peer { peer: "party2".into(), fault })
    );
}

#[test]
fn replies_are_counted_across_runs_and_refused_beyond_the_life() {
    let fresh = saved();
    let worn = resume(&fresh, 1, |mut source, party| {
        assert_eq!(source.remaining_life(), 1.0);
        source.masks(party, &[1, 0, 64])?;
        source.triples(party, 64)?;
        assert_eq!(source.replies, 2 + 2 * (3 * PRODUCT_WEIGHT + 1));
        source.replies = source.parameters().life - 4 * PRODUCT_WEIGHT;
        Ok((party.key.share(), source.save()))
    });
    let mut worn = worn.values();
    // One party is behind.
    worn[1] = fresh[1].clone();
    let ended = resume(&worn, 1, |mut source, party| {
        source.squares(party, 63)?;
        assert!(source.remaining_life() > 0.0 && source.remaining_life() < 1e-6);
        Ok(source.triples(party, 1).map(drop))
    });
    for refusal in ended.values() {
        assert!(matches!(refusal, Err(Abort::Local(why)) if why.contains("end of their life")));
    }
}

#[test]
fn a_peers_count_beyond_the_life_is_malformed() {
    let life = Parameters::insecure::<P128>(level(40), 3).life;
    let claiming = |count: u64| {
        let world = World::new(3).tamper(1, SAVED_KEYS, move |message| {
            message.bytes[..8].copy_from_slice(&count.to_le_bytes());
        });
        run::<P128, _>(world, 40, 1, |party| {
            let bytes = small(party)?.save();
            LowGear::restore_with(party, small_parameters(party), &bytes).map(drop)
        })
    };
    assert_eq!(claiming(life).values().len(), 3);
    assert_malformed(&claiming(life + 1), 1);
    assert_malformed(&claiming(u64::MAX), 1);
}

#[test]
fn keys_in_use_refuse_another_mac_key() {
    let refusals = run::<P128, _>(World::new(2), 40, 1, |party| {
        let mut source = small(party)?;
        party.mesh.flush()?;
        *party.key = MacKey::generate(level(40));
        Ok([source.masks(party, &[1, 1]).map(drop), source.triples(party, 1).map(drop)])
    });
    for refusal in refusals.values().concat() {
        assert!(matches!(refusal, Err(Abort::Local(why)) if why.contains("another MAC key")));
    }
}

#[test]
fn the_life_that_a_demand_takes_is_known_ahead() {
    let tile = Tile { rows: 2, inner: 3, columns: 2 };
    let tiles = [(tile, 70)].into();
    let demand = Demand { triples: 1100, bits: 64, tiles, masks: vec![0, 70], ..Demand::default() };
    let run = run::<P128, _>(World::new(2), 40, 2, |party| {
        let (mut source, mut left) = (small(party)?, demand.triples);
        while left > 0 {
            left -= source.triples(party, left)?.len();
        }
        assert_eq!(source.squares(party, demand.bits)?.len(), demand.bits);
        assert_eq!(source.tiles(party, tile, 70)?.len(), 70 * tile.shares());
        source.masks(party, &demand.masks)?;
        let parameters = source.parameters();
        let used = source.replies as f64 / parameters.life as f64;
        Ok((used, life_under(parameters, &demand, P128::BYTES)))
    });
    let (used, foreseen) = run.values()[0];
    assert_eq!(used, foreseen);
}
