//! MASCOT's material in every field, and a party that cheats at each check.

use std::collections::HashSet;

use algebra::{Field, Gf128, P64, P128, P256};
use cotally_mascot::authenticate::COMBINATION;
use cotally_mascot::cope::COPE_CORRECTIONS;
use cotally_mascot::multiply::PRODUCT_CORRECTIONS;
use cotally_mascot::{Mascot, MascotField, cost};
use net::testing::{Message, Run, World};
use net::{Abort, COIN, Mesh};
use spdz::opening::{MACS_MATCH, Openings, UNIFORM};
use spdz::{Demand, MacKey, Party, Preprocessing, Security, Share, Stock};

fn with_mascot<F: MascotField, T: Send>(
    world: World,
    threads: usize,
    work: impl Fn(&mut Party<F>, Mascot<F>) -> Result<T, Abort> + Sync,
) -> Run<T> {
    world.run_with_channels(|mesh: &mut Mesh, channels| {
        mesh.agree(&[])?;
        (1..threads).try_for_each(|_| mesh.add_channel(channels.open()?))?;
        let party = &mut Party { mesh, key: &mut MacKey::generate(Security::DEFAULT) };
        let mascot = Mascot::set_up(party)?;
        work(party, mascot)
    })
}

fn material_is_right<F: MascotField>(parties: usize, threads: usize, count: usize) {
    // In a large job, several threads take their roots.
    let bits = if count < 5_000 { 70 } else { 2_100 };
    let masks: Vec<usize> = (0..parties).map(|owner| owner * 101).collect();
    let demand = Demand { triples: count, bits, masks: masks.clone(), ..Demand::none(parties) };
    let run = with_mascot::<F, _>(World::new(parties), threads, |party, mascot| {
        let mut stock = Stock::new(Box::new(mascot), demand.clone());
        let (triples, bits, masks) =
            (stock.triples(party, count)?, stock.bits(party, bits)?, stock.masks(party, &masks)?);
        let (bytes, own) = (party.mesh.bytes_sent(), masks.shares[party.mesh.me()].len());
        let no_share_is_zero = masks.shares.iter().flatten().all(|share| share.value != F::ZERO);
        let mut reveal = |shares: Vec<Share<F>>| party.reveal(&mut Openings::default(), shares);
        let triples =
            reveal(triples.iter().flat_map(|triple| [triple.a, triple.b, triple.c]).collect())?;
        let (bits, all_masks) = (reveal(bits)?, reveal(masks.shares.concat())?);
        assert!(no_share_is_zero && own == masks.mine.len());
        Ok((triples, bits, all_masks, masks.mine, bytes))
    });
    let views = run.values();
    let (triples, bits, masks, ..) = &views[0];
    assert!(triples.chunks(3).all(|triple| triple[0] * triple[1] == triple[2]));
    assert_eq!(
        bits.iter().map(Field::words).collect::<HashSet<_>>(),
        [F::ZERO.words(), F::ONE.words()].into()
    );
    assert_eq!(*masks, views.iter().flat_map(|view| view.3.clone()).collect::<Vec<F>>());
    let distinct: HashSet<&[u64]> = triples.iter().chain(masks).map(Field::words).collect();
    assert_eq!(distinct.len(), 3 * count + masks.len());

    // The cost model takes bits for squares, which binary fields do without.
    if F::ONE + F::ONE != F::ZERO {
        let predicted = cost::<F>(&demand, threads, true).bytes[parties - 1] * (parties as u64 - 1);
        assert!((0.97..1.03).contains(&(predicted as f64 / views[parties - 1].4 as f64)));
    }
}

#[test]
fn material_is_right_in_every_field() {
    material_is_right::<P64>(4, 1, 401);
    material_is_right::<P128>(2, 1, 1100);
    material_is_right::<P128>(3, 3, 333);
    material_is_right::<P256>(2, 2, 130);
    material_is_right::<Gf128>(3, 1, 131);
}

#[test]
fn a_large_job_takes_voles_and_costs_what_is_predicted() {
    material_is_right::<P128>(2, 2, 5_000);
}

#[test]
fn rounds_are_what_is_predicted() {
    for (triples, masks, bits) in [(0, 0, 0), (0, 100, 0), (600, 0, 0), (0, 0, 10), (0, 16_000, 0)]
    {
        let demand = Demand { triples, bits, masks: vec![masks; 2], ..Demand::none(2) };
        let run = World::new(2).run(|mesh| {
            let before = mesh.rounds_in_sequence();
            let party = &mut Party { mesh, key: &mut MacKey::<P128>::generate(Security::DEFAULT) };
            let mut stock = Stock::new(Box::new(Mascot::set_up(party)?), demand.clone());
            stock.triples(party, triples)?;
            stock.masks(party, &demand.masks)?;
            stock.bits(party, bits)?;
            Ok(party.mesh.rounds_in_sequence() - before)
        });
        assert_eq!(run.values()[0], cost::<P128>(&demand, 1, true).rounds);
    }
}

/// Changes the first two lanes' corrections in each of these planes, so that in GF(2¹²⁸) the
/// errors would cancel in a plain sum. It spares the set-up's message, which has three lanes.
fn in_planes<F: Field>(planes: std::ops::Range<usize>) -> impl FnMut(Message) + Send {
    move |message| {
        let plane = message.bytes.len() / F::BITS;
        for number in planes.clone().filter(|_| plane > 3 * F::BYTES) {
            [0, F::BYTES]
                .into_iter()
                .for_each(|channel| message.bytes[number * plane + channel] ^= 1);
        }
    }
}

fn cheating_is_caught<F: MascotField>(threads: usize) {
    let masks = |world| {
        with_mascot::<F, _>(world, threads, |party, mut mascot| {
            mascot.masks(party, &vec![200; party.mesh.parties()]).map(drop)
        })
    };
    let triples = |world| {
        with_mascot::<F, _>(world, threads, |party, mut mascot| {
            mascot.triples(party, 130).map(drop)
        })
    };
    // Another value at most bit positions; then another value towards one of two peers.
    masks(World::new(2).tamper_towards(0, 1, COPE_CORRECTIONS, in_planes::<F>(4..F::BITS)))
        .assert_caught(MACS_MATCH);
    masks(World::new(3).tamper_towards(2, 0, COPE_CORRECTIONS, in_planes::<F>(0..F::BITS)))
        .assert_caught(MACS_MATCH);
    masks(World::new(2).tamper(1, COMBINATION, |mut message| message.shift(0, F::ONE)))
        .assert_caught(MACS_MATCH);
    // The victim authenticates a wrong c, so its MAC is valid.
    triples(World::new(2).tamper_towards(1, 0, PRODUCT_CORRECTIONS, in_planes::<F>(0..F::BITS)))
        .assert_caught(MACS_MATCH);
    triples(World::new(2).tamper(0, UNIFORM, |mut message| message.shift(5, F::ONE)))
        .assert_caught(MACS_MATCH);

    let run =
        triples(World::new(2).tamper_towards(1, 0, COPE_CORRECTIONS, in_planes::<F>(0..F::BITS)));
    run.assert_caught(MACS_MATCH);
    assert!(!run.sent_by(0).contains(&UNIFORM), "the sacrifice began on unchecked values");
}

#[test]
fn cheating_in_authentication_and_multiplication_is_caught() {
    cheating_is_caught::<P64>(2);
    cheating_is_caught::<P128>(1);
    cheating_is_caught::<Gf128>(1);
}

#[test]
fn an_altered_opening_for_a_square_is_caught() {
    let alter = |mut message: Message| {
        if message.number == 1 {
            message.shift(0, P64::ONE);
        }
    };
    with_mascot::<P64, _>(World::new(2).tamper(0, UNIFORM, alter), 1, |party, mut mascot| {
        mascot.squares(party, 4).map(drop)
    })
    .assert_caught(MACS_MATCH);
}

#[test]
fn a_combination_is_hidden_by_its_dummy() {
    let world = World::new(2);
    let heard = world.overhear(0, 1, COMBINATION);
    with_mascot::<P64, _>(world, 1, |party, mut mascot| mascot.masks(party, &[0, 5]).map(drop))
        .values();
    assert_ne!(heard.try_iter().last().unwrap(), [0; 8]);
}

#[test]
fn coins_come_after_the_products_and_after_authentication() {
    let run = with_mascot::<P64, _>(World::new(2), 1, |party, mut mascot| {
        mascot.triples(party, 2).map(drop)
    });
    let order =
        [PRODUCT_CORRECTIONS, COIN, COPE_CORRECTIONS, COIN, COMBINATION, COIN, UNIFORM, COIN];
    let mut steps = run.sent_by(0);
    steps.retain(|step| order.contains(step));
    steps.dedup();
    assert!(steps.ends_with(&order));
}
