//! Products, comparisons and outputs, and the order of their MAC checks.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use algebra::{Field, P64, P128, P256, PrimeField};
use cotally_spdz::compare::{Masking, widest};
use cotally_spdz::opening::{Exposure, MACS_MATCH, Openings, REVEALED, STATISTICAL, UNIFORM};
use cotally_spdz::*;
use net::testing::World;
use net::{Abort, COMMITMENT, Mesh, OPENING};

use crate::dealer::{Dealer, dealt, signed};

fn to_all<F: ShareField>(online: &Online<F>, shares: &[Share<F>]) -> Result<Vec<F>, Abort> {
    Ok(online.output(&[(shares, None)])?.remove(0).unwrap())
}

fn comparisons_are_exact<F: ShareField + PrimeField>(parties: usize) {
    let widest = widest(F::BITS, Security::DEFAULT, parties).min(126);
    let small = (1..=5).flat_map(|bits| (1..=bits).map(move |low| (bits, low)));
    for (bits, low) in small.chain([(widest, 1), (widest, widest - 1), (widest, widest)]) {
        let edge = 1_i128 << bits;
        let near = |centre: i128| (-33..33).map(move |step| centre + step);
        let x: Vec<i128> = [-edge, 0, edge / 3, edge]
            .into_iter()
            .flat_map(near)
            .filter(|x| (-edge..edge).contains(x))
            .collect();
        let masking = Masking::new::<F>(bits, low, Security::DEFAULT, parties, 1 << 20).unwrap();
        let run = World::new(parties).run(|mesh| {
            dealt(mesh, &x.iter().map(|&x| signed(x)).collect::<Vec<F>>(), |party, stock, x| {
                let online = Online::new(party, stock);
                let shifted = online.run_alone(online.shift_right(&x, masking))?;
                let zeros = online.run_alone(online.is_zero(&x, masking))?;
                Ok((to_all(&online, &shifted)?, to_all(&online, &zeros)?))
            })
        });
        let shifted: Vec<F> = x.iter().map(|x| signed(x >> low)).collect();
        let zeros: Vec<F> = x.iter().map(|x| signed((x % (1 << low) == 0).into())).collect();
        assert_eq!(run.values()[0], (shifted, zeros), "{bits} bits, by {low}");
    }
}

#[test]
fn comparisons_are_exact_at_the_ends_of_their_ranges() {
    comparisons_are_exact::<P64>(4);
    comparisons_are_exact::<P128>(3);
    comparisons_are_exact::<P256>(2);
}

#[test]
fn a_private_output_is_opened_only_under_its_recipients_mask() {
    let secrets = [5, 6, 7].map(P128::from_u64);
    let world = World::new(3);
    let heard: Vec<_> =
        (0..3).map(|party| world.overhear(party, (party + 1) % 3, REVEALED)).collect();
    let run = world.run(|mesh| {
        dealt(mesh, &secrets, |party, stock, x| {
            Online::new(party, stock).output(&[
                (&x[..1], Some(2)),
                (&x[1..2], None),
                (&x[2..], Some(0)),
            ])
        })
    });
    let [five, six, seven] = secrets.map(|secret| Some(vec![secret]));
    assert_eq!(
        run.values(),
        [[None, six.clone(), seven], [None, six.clone(), None], [five, six, None]]
    );
    let opened = sum_of(&heard);
    assert!(opened[0] != secrets[0] && opened[1] == secrets[1] && opened[2] != secrets[2]);
}

/// What an eavesdropper makes of every party's first message.
fn sum_of(heard: &[Receiver<Vec<u8>>]) -> Vec<P128> {
    let shares = heard
        .iter()
        .map(|messages| bytemuck::pod_collect_to_vec::<u8, P128>(&messages.recv().unwrap()));
    shares
        .reduce(|sums, shares| {
            sums.into_iter().zip(shares).map(|(sum, share)| sum + share).collect()
        })
        .unwrap()
}

#[test]
fn every_bit_of_a_statistically_masked_value_varies() {
    let masking = Masking::new::<P128>(10, 4, Security::DEFAULT, 2, 400).unwrap();
    let world = World::new(2);
    let heard = [world.overhear(0, 1, STATISTICAL), world.overhear(1, 0, STATISTICAL)];
    let shift = |party: &mut Party<P128>, stock: &mut Stock<P128>, x: Vec<Share<P128>>| {
        let online = Online::new(party, stock);
        online.run_alone(online.shift_right(&x, masking)).map(drop)
    };
    world.run(|mesh| dealt(mesh, &[P128::ONE; 400], shift)).values();
    let opened = &sum_of(&heard)[..400];
    for bit in 0..11 + 40 + 9 {
        assert!(
            (130..270).contains(&opened.iter().filter(|value| value.bit(bit)).count()),
            "bit {bit}"
        );
    }
}

#[test]
fn inputs_that_differ_by_peer_are_caught_before_the_next_output() {
    let request = [input::Request { owner: 0, count: 1, maximum: None }];
    let run = World::new(3)
        .tamper_towards(0, 1, input::MASKED_INPUT, |mut message| message.shift(0, P128::ONE))
        .run(|mesh| {
            dealt(mesh, &[P128::ONE], |party, stock, x| {
                let online = Online::new(party, stock);
                to_all(&online, &x)?;
                to_all(&online, &online.input(&request, &[vec![P128::ONE]])?[0])
            })
        });
    run.assert_caught(net::SAME_BROADCASTS);
    assert_eq!(run.sent_by(1).iter().filter(|&&step| step == REVEALED).count(), 2);
}

/// Multiplies, shifts the products if asked to, and outputs them.
fn products(mesh: &mut Mesh, shift: bool) -> Result<Vec<P128>, Abort> {
    let masking = Masking::new::<P128>(8, 2, Security::DEFAULT, mesh.parties(), 2).unwrap();
    dealt(mesh, &[3, 5, 7].map(P128::from_u64), |party, stock, x| {
        let online = Online::new(party, stock);
        let mut z = online.run_alone(online.multiply(2, |i| (x[i], x[i + 1])))?;
        if shift {
            z = online.run_alone(online.shift_right(&z, masking))?;
        }
        to_all(&online, &z)
    })
}

#[test]
fn honest_products_are_right() {
    assert_eq!(
        World::new(3).run(|mesh| products(mesh, false)).values()[2],
        [15, 35].map(P128::from_u64)
    );
}

#[test]
fn an_altered_beaver_opening_stops_the_run_before_anything_exposed_is_sent() {
    for (cheater, shift) in (0..3).flat_map(|cheater| [(cheater, false), (cheater, true)]) {
        let alter = |mut message: net::testing::Message| {
            if message.number == 0 {
                message.shift(1, P128::power_of_two(100));
            }
        };
        let run = World::new(3).tamper(cheater, UNIFORM, alter).run(|mesh| products(mesh, shift));
        run.assert_caught(MACS_MATCH);
        // Making random bits and paddings reveals some values of its own first.
        let sent = run.sent_by((cheater + 1) % 3);
        assert!(!sent.contains(&STATISTICAL) && (shift || !sent.contains(&REVEALED)));
    }
}

#[test]
fn an_altered_masked_value_or_output_is_caught() {
    let alter = |mut message: net::testing::Message| message.shift(0, P128::ONE);
    World::new(2)
        .tamper(0, STATISTICAL, alter)
        .run(|mesh| products(mesh, true))
        .assert_caught(MACS_MATCH);
    World::new(2)
        .tamper(1, REVEALED, alter)
        .run(|mesh| products(mesh, false))
        .assert_caught(MACS_MATCH);
}

#[test]
fn a_different_share_for_each_peer_is_caught() {
    World::new(3)
        .tamper_towards(0, 2, REVEALED, |mut message| message.shift(0, P128::ONE))
        .run(|mesh| products(mesh, false))
        .assert_caught(net::SAME_BROADCASTS);
}

/// Tries to go on under the same key after a first attempt to reveal. Gives both errors.
fn reveal_twice(mesh: &mut Mesh) -> Result<[Option<Abort>; 3], Abort> {
    dealt(mesh, &[P128::ONE], |party, _, x| {
        let first = party.reveal(&mut Openings::default(), x.clone()).err();
        let mut log = Openings::default();
        log.queue(Exposure::Uniform, x);
        Ok([first, party.check(&mut log).err(), party.open(&mut log).err()])
    })
}

#[test]
fn a_failed_check_retires_the_key() {
    let run = World::new(2)
        .tamper(0, REVEALED, |mut message| message.shift(0, P128::ONE))
        .run(reveal_twice);
    assert_eq!(run.sent_by(1).iter().filter(|&&step| step == OPENING).count(), 1);
    assert!(matches!(
        run.values()[1],
        [Some(Abort::Cheating(MACS_MATCH)), Some(Abort::Local(_)), Some(Abort::Local(_))]
    ));
}

#[test]
fn after_a_stalled_check_no_second_one_begins() {
    let limit = Duration::from_millis(200);
    let run = World::new(2).timeout(limit).run(|mesh| {
        if mesh.me() == 0 {
            mesh.sum(REVEALED, vec![P128::ZERO])?;
            std::thread::sleep(4 * limit);
            return Ok([None, None, None]);
        }
        reveal_twice(mesh)
    });
    assert_eq!(run.sent_by(1).iter().filter(|&&step| step == COMMITMENT).count(), 1);
    assert!(matches!(
        run.values()[1],
        [Some(Abort::Peer { .. }), Some(Abort::Local(_)), Some(Abort::Local(_))]
    ));
}

#[test]
fn a_wrong_product_with_a_valid_mac_fails_the_sacrifice() {
    let run = |errors: [u64; 2]| {
        World::new(3).cheater(0).run(|mesh| {
            let (mut dealer, mut key) = Dealer::<P64>::new(mesh);
            let candidate = |i: u64| {
                let (a, b, a_hat) = (dealer.random(), dealer.random(), dealer.random());
                let [error, error_hat] =
                    errors.map(|error| P64::from_u64(error * u64::from(i == 3)));
                let values = [a, b, a * b + error, a_hat, a_hat * b + error_hat];
                let [a, b, c, a_hat, c_hat] = values.map(|value| dealer.share(value));
                Candidate { a, b, c, a_hat, c_hat }
            };
            let candidates = (0..5).map(candidate).collect();
            sacrifice(&mut Party { mesh, key: &mut key }, candidates).map(|triples| triples.len())
        })
    };
    assert_eq!(run([0, 0]).values(), [5; 3]);
    run([1, 0]).assert_caught(MACS_MATCH);
    run([1, 1]).assert_caught(MACS_MATCH);
}

/// As if the cheater had authenticated 5 towards the first party, and 6 towards the last.
#[test]
fn a_value_that_differs_by_party_is_caught_though_each_mac_fits() {
    let world =
        World::new(3).tamper_towards(1, 2, REVEALED, |mut message| message.shift(0, P128::ONE));
    let run = world.run(|mesh| {
        dealt(mesh, &[P128::from_u64(5)], |party, _, mut x| {
            x[0].mac += party.key.share() * P128::from_u64((party.mesh.me() == 2).into());
            party.reveal(&mut Openings::default(), x)
        })
    });
    run.assert_caught(net::SAME_BROADCASTS);
}
