//! MiMC, Legendre symbols and public exponentiation, against a party that cheats at each step.

use std::collections::HashSet;

use algebra::{CurveOrder, Field, P256, Symbol, legendre};
use cotally_spdz::exponentiation::*;
use cotally_spdz::opening::{MACS_MATCH, STATISTICAL, UNIFORM};
use cotally_spdz::*;
use net::testing::{Message, Run, World};
use net::{Abort, COMMITMENT, Step};

use crate::dealer::dealt;

const CHEATER: usize = 1;

fn numbers<F: Field>(range: std::ops::Range<u64>) -> Vec<F> {
    range.map(F::from_u64).collect()
}

fn run<F: ShareField>(
    world: World,
    secrets: &[F],
    task: impl Fn(&Online<F>, &[Share<F>]) -> Result<Vec<F>, Abort> + Sync,
) -> Run<Vec<F>> {
    world.run(|mesh| dealt(mesh, secrets, |party, stock, x| task(&Online::new(party, stock), &x)))
}

fn shown(online: &Online<P256>, shares: Vec<Share<P256>>) -> Result<Vec<P256>, Abort> {
    Ok(online.output(&[(&shares, None)])?.remove(0).unwrap())
}

/// Three rounds, of 0, 0, 1 and 2 under the key 7.
fn mimc(world: World) -> Run<Vec<P256>> {
    run(world, &[7, 0, 0, 1, 2].map(P256::from_u64), |online, x| {
        shown(online, online.run_alone(online.mimc(&x[..1], &x[1..], &numbers(0..3)))?)
    })
}

fn symbols(world: World) -> Run<Vec<P256>> {
    run(world, &numbers(0..40), |online, x| shown(online, online.run_alone(online.legendre(x))?))
}

/// Shifts an element in that message of the step.
fn shifting(step: Step, number: usize) -> World {
    World::new(3).tamper(CHEATER, step, move |mut message: Message| {
        if message.number == number {
            message.shift(1, P256::ONE);
        }
    })
}

fn count(run: &Run<Vec<impl Field>>, step: Step) -> usize {
    run.sent_by(0).into_iter().filter(|&sent| sent == step).count() / 2
}

#[test]
fn mimc_cubes_under_masks_that_never_repeat() {
    let world = World::new(2);
    let heard = [0, 1].map(|party| world.overhear(party, 1 - party, UNIFORM));
    let key = P256::from_u64(7);
    let plain =
        |x| numbers(0..3).into_iter().fold(x, |x: P256, c: P256| (x + key + c).pow(&[3])) + key;
    assert_eq!(mimc(world).values()[0], [0, 0, 1, 2].map(P256::from_u64).map(plain));
    let [ours, theirs] = heard.map(|messages| {
        bytemuck::pod_collect_to_vec::<u8, P256>(&Vec::from_iter(messages.try_iter().flatten()))
    });
    let opened = Vec::from_iter(ours.iter().zip(theirs).map(|(&a, b)| a + b));
    assert_eq!(opened.iter().map(Field::words).collect::<HashSet<_>>().len(), 3 * 4 * (3 + 1));
}

#[test]
fn a_false_cube_is_caught_before_it_masks_anything() {
    for number in [0, 1] {
        let run = mimc(shifting(UNIFORM, number));
        run.assert_caught(MACS_MATCH);
        assert_eq!(count(&run, UNIFORM), 2);
    }
}

#[test]
fn a_false_round_of_mimc_gives_no_output() {
    mimc(shifting(UNIFORM, 2)).assert_caught(MACS_MATCH);
}

#[test]
fn a_symbol_is_one_for_squares_but_zero() {
    let bit = |x| P256::from_u64((legendre::<P256>(x) == Symbol::Square).into());
    assert_eq!(
        symbols(World::new(3)).values()[2],
        Vec::from_iter(numbers(0..40).into_iter().map(bit))
    );
}

#[test]
fn a_false_product_is_caught_before_its_symbol_is_seen() {
    let run = symbols(shifting(UNIFORM, 2));
    run.assert_caught(MACS_MATCH);
    assert_eq!(count(&run, STATISTICAL), 0);
}

#[test]
fn a_false_blinded_value_gives_no_output() {
    symbols(shifting(STATISTICAL, 0)).assert_caught(MACS_MATCH);
}

/// The same in its two halves.
fn blinded_symbols(world: World, checks_first: bool) -> Run<Vec<P256>> {
    run(world, &numbers(0..40), |online, x| {
        let blinds = online.blinds(x.len())?;
        let blinded = online.run_alone(online.multiply(x.len(), |i| (x[i], blinds[i])))?;
        let bits = online.symbols(&blinded, &blinds[x.len()..], checks_first);
        shown(online, online.run_alone(async { Ok(bits.await) })?)
    })
}

#[test]
fn symbols_without_a_check_first_are_checked_before_any_output() {
    let honest = blinded_symbols(World::new(3), false);
    let (openings, revealed) = (count(&honest, UNIFORM), count(&honest, opening::REVEALED));
    assert_eq!(honest.values(), symbols(World::new(3)).values());
    for false_one in [openings - 2, openings - 1] {
        let cheated = blinded_symbols(shifting(UNIFORM, false_one), false);
        cheated.assert_caught(MACS_MATCH);
        assert_eq!(count(&cheated, opening::REVEALED), revealed - 1);
    }
    let cheated = blinded_symbols(shifting(UNIFORM, openings - 2), true);
    cheated.assert_caught(MACS_MATCH);
    assert_eq!(count(&cheated, STATISTICAL), 0);
}

/// The generator to the squares of 0, 1 and 2.
fn powers(world: World) -> Run<Vec<CurveOrder>> {
    run(world, &numbers(0..3), |online, x| {
        online.exponentiate(&online.run_alone(online.multiply(3, |i| (x[i], x[i])))?)
    })
}

#[test]
fn powers_are_those_in_the_clear() {
    let expected = [0, 1, 4].map(CurveOrder::from_u64).map(hashed_power);
    assert_eq!(powers(World::new(3)).values(), [expected; 3]);
}

#[test]
fn a_false_exponent_is_caught_before_any_power_is_sent() {
    let alter = |mut message: Message| message.shift(0, CurveOrder::ONE);
    let run = powers(World::new(3).tamper(CHEATER, UNIFORM, alter));
    run.assert_caught(MACS_MATCH);
    assert_eq!(count(&run, POWERS), 0);
}

#[test]
fn false_powers_are_caught_even_if_their_errors_cancel() {
    let negate = |message: Message| message.bytes[0] ^= 1;
    powers(World::new(3).tamper(CHEATER, POWERS, negate)).assert_caught(POWERS_MATCH);
    let swap = |message: Message| message.bytes.rotate_left(33);
    powers(World::new(3).tamper(CHEATER, POWERS, swap)).assert_caught(POWERS_MATCH);
}

#[test]
fn the_check_in_the_exponent_is_committed_to() {
    let run = powers(World::new(3).tamper(CHEATER, RESIDUE, |message| message.bytes[0] ^= 1));
    run.assert_caught(RESIDUE_OPENS);
    assert_eq!(count(&run, COMMITMENT), 2);
}

#[test]
fn what_is_no_point_is_refused() {
    let run =
        powers(World::new(2).tamper(CHEATER, POWERS, |message| message.bytes[1..33].fill(255)));
    assert_eq!(run.honest_aborts(), [Abort::Malformed { peer: "party1".into() }]);
}

#[test]
fn sweep() {
    let all = |world: World| {
        run(world, &numbers(5..8), |online, x| {
            let mixed = online.run_alone(online.mimc(&x[..1], &x[1..], &numbers(0..2)))?;
            shown(online, [online.run_alone(online.legendre(&mixed))?, mixed].concat())
        })
    };
    let expected = all(World::new(2)).values().remove(0);
    net::sweep::sweep("MiMC and Legendre", &[2, 3, 5], 20, all, |_, _, got| *got == expected);
    let expected = [0, 1, 4].map(CurveOrder::from_u64).map(hashed_power);
    net::sweep::sweep("exponentiation", &[2, 3], 20, powers, |_, _, got| *got == expected);
}
