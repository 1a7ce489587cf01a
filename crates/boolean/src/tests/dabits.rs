use std::sync::Arc;

use algebra::{Field, P64, P128, PrimeField};
use bytemuck::pod_collect_to_vec;
use net::testing::{Run, World};
use net::{Abort, Mesh};
use spdz::cost::Tally;
use spdz::input::PRODUCTS_HOLD;
use spdz::opening::{Openings, REVEALED};
use spdz::{Party, Security, ShareField, Stock};
use symmetric::Prg;

use super::dealer::Dealer;
use super::{SECURITY, Switch, flip};
use crate::bridge::dabits::{self, SAME_PARITY};
use crate::tinyot::opening::{MACS_MATCH, SHARES};
use crate::{Demand, Plain, TinyOt};

/// Gives the result, and the field's material that went into it.
pub fn in_both_domains<F: ShareField, T>(
    mesh: &mut Mesh,
    security: Security,
    protocol: impl FnOnce(&mut Party<F>, &mut Stock<F>, &mut TinyOt) -> Result<T, Abort>,
) -> Result<(T, spdz::Demand), Abort> {
    let mut tinyot = TinyOt::set_up(mesh, security, Demand::default())?;
    let (dealer, mut key) = Dealer::new(mesh, security);
    let dealt = Arc::clone(&dealer.dealt);
    let mut stock = Stock::new(Box::new(dealer), spdz::Demand::none(mesh.parties()));
    let result = protocol(&mut Party { mesh, key: &mut key }, &mut stock, &mut tinyot)?;
    Ok((result, dealt.lock().unwrap().clone()))
}

fn random(count: usize) -> Plain {
    Plain::random(&mut Prg::from_entropy(), count)
}

fn both_domains_hold_the_same_bits<F: ShareField + PrimeField>(parties: usize, security: usize) {
    const COUNT: usize = 200;
    let run = World::new(parties).run(|mesh| {
        in_both_domains::<F, _>(mesh, Security::new(security).unwrap(), |party, stock, tinyot| {
            let mut all = dabits::make(party, stock, tinyot, &random(COUNT - 3))?;
            all.append(dabits::make(party, stock, tinyot, &random(10))?);
            let dabits = all.take(COUNT);
            let mut sum = Plain::filled(false, COUNT);
            for (owner, shares) in dabits.field.iter().enumerate() {
                let bits =
                    tinyot.reveal(party.mesh, &tinyot.shares_of(owner, &dabits.planes[0]))?;
                let elements = party.reveal(&mut Openings::default(), shares.iter().copied())?;
                assert!(bits.iter().map(|bit| F::from_u64(bit.into())).eq(elements));
                assert!(bits.iter().filter(|&bit| bit).count().abs_diff(COUNT / 2) < 55);
                sum ^= &bits;
            }
            Ok(sum == tinyot.reveal(party.mesh, &dabits.planes[0])?)
        })
    });
    assert!(run.values().into_iter().all(|(same, _)| same));
}

#[test]
fn dabits_are_random_and_the_same_in_both_domains() {
    both_domains_hold_the_same_bits::<P64>(3, 40);
    both_domains_hold_the_same_bits::<P128>(2, 64);
}

#[test]
fn the_tally_is_exact_and_the_opened_sums_are_masked() {
    const COUNT: usize = 1000;
    /// A coin, the parities and their check.
    const BOOLEAN_ROUNDS: u64 = 3;
    let world = World::new(2);
    let heard = [0, 1].map(|from| world.overhear(from, 1 - from, REVEALED));
    let run = world.run(|mesh| {
        in_both_domains::<P64, _>(mesh, SECURITY, |party, stock, tinyot| {
            let before = party.mesh.rounds();
            dabits::make(party, stock, tinyot, &random(COUNT))?;
            Ok(party.mesh.rounds() - before - stock.spent().rounds)
        })
    });
    let mut tally = Tally::new(2, P64::BYTES);
    dabits::tally::<P64>(&mut tally, SECURITY, COUNT);
    assert_eq!(run.values(), vec![(tally.rounds + BOOLEAN_ROUNDS, tally.demand); 2]);

    let [a, b] =
        heard.map(|heard| pod_collect_to_vec::<u8, P64>(&heard.try_iter().last().unwrap()));
    let widths = Vec::from_iter(a.into_iter().zip(b).map(|(a, b)| (a + b).bit_length()));
    assert_eq!(widths.len(), 2 * dabits::tests(SECURITY));
    assert!(widths.contains(&62) && widths.iter().all(|&width| width > 20));
}

/// Everyone's bits and spares are zeros, but party 1 starts with `field` in the field, and has
/// `spare` for all its spares there.
fn cheat(world: World, switch: &Switch, field: &[u64], spare: P64) -> Run<()> {
    world.cheater(1).run(|mesh| {
        let made = in_both_domains(mesh, SECURITY, |party, stock, tinyot| {
            let mut inputs = [vec![P64::ZERO; 20], vec![P64::ZERO; dabits::tests(SECURITY)]];
            if party.mesh.me() == 1 {
                inputs[0].iter_mut().zip(field).for_each(|(bit, &x)| *bit = P64::from_u64(x));
                inputs[1].fill(spare);
            }
            switch.turn_on(party.mesh);
            let shares = Plain::filled(false, 20 + dabits::tests(SECURITY));
            let binary = tinyot.commit(party.mesh, &shares)?;
            dabits::match_in_field(party, stock, tinyot, &inputs, binary)?;
            tinyot.random(party.mesh, 1)
        });
        made.map(drop)
    })
}

#[test]
fn bits_that_differ_between_the_domains() {
    // An odd spare makes up for a wrong bit only in the subsets that hold it.
    for (parties, field, spare) in [(3, &[1][..], 0), (2, &[1, 1], 0), (2, &[1], 1)] {
        cheat(World::new(parties), &Switch::default(), field, P64::from_u64(spare))
            .assert_caught(SAME_PARITY);
    }
}

#[test]
fn a_non_bit_of_the_right_parity() {
    cheat(World::new(2), &Switch::default(), &[2], P64::ZERO).assert_caught(PRODUCTS_HOLD);
}

#[test]
fn a_spare_that_wraps_just_when_the_wrong_bit_is_added() {
    // Every sum is then p − 1 or 0, and both are even.
    cheat(World::new(2), &Switch::default(), &[1], -P64::ONE).assert_caught(SAME_PARITY);
}

#[test]
fn a_wrong_share_of_a_parity() {
    let switch = Switch::default();
    let world = World::new(2).tamper(1, SHARES, switch.then(flip(0, 1)));
    cheat(world, &switch, &[], P64::ZERO).assert_caught(MACS_MATCH);
}
