//! Every method on the real protocols, with honest parties and with one that cheats.

use boolean::Demand;
use net::Step;
use net::sweep::sweep;
use net::testing::{Message, Run, World};
use spdz::Security;
use spdz::opening::{MACS_MATCH, REVEALED, UNIFORM};

use super::dabits::{COMBINED_MACS, MASKED_SHARES, SAME_BITS};
use super::*;

const X: [Gf128; 3] = [Gf128(2), Gf128(u128::MAX), Gf128(0x53)];
const Y: [Gf128; 3] = [Gf128(1 << 127), Gf128(0x1234_5678_9abc_def0 << 40), Gf128(1)];

/// The elements enter as bits, and `work`'s results leave so.
fn run(
    world: World,
    secrets: &[Gf128],
    work: impl Fn(&mut BinaryParty, &[Element]) -> Result<Vec<Element>, Abort> + Sync,
) -> Run<Vec<Gf128>> {
    world.run(|mesh| {
        let demand = Demand { random: 4096, ..Demand::default() };
        let tinyot = &mut TinyOt::set_up(mesh, Security::DEFAULT, demand)?;
        let bits = tinyot.constants(&unpacked(secrets));
        let mut field = BinaryField::set_up(mesh, tinyot, &Needs::default())?;
        let party = &mut field.party(mesh, tinyot);
        let x = party.pack(bits, Gf128::BITS)?;
        let results = work(party, &x)?;
        let bits = party.unpack(&results)?;
        Ok(packed(&tinyot.reveal(mesh, &bits)?, Gf128::BITS))
    })
}

fn products(world: World) -> Run<Vec<Gf128>> {
    run(world, &[X, Y].concat(), |party, x| party.multiply(&x[..3], &x[3..]))
}

fn inverses(world: World) -> Run<Vec<Gf128>> {
    run(world, &X, |party, x| party.invert(x))
}

/// Two columns, whose entries all differ.
fn table(bits: usize) -> Vec<Gf128> {
    (0..2 << bits).map(|at| Gf128(at) * Y[1]).collect()
}

fn rows(world: World, indices: &[u128], bits: usize) -> Run<Vec<Gf128>> {
    let indices = Vec::from_iter(indices.iter().copied().map(Gf128));
    run(world, &indices, |party, x| party.look_up(x, &table(bits), bits))
}

/// Party 1 adds 1 to an element in the last message of that step that an honest run has.
fn shifting_last(step: Step, protocol: impl Fn(World) -> Run<Vec<Gf128>>) -> Run<Vec<Gf128>> {
    let last = count(&protocol(World::new(2)), step) - 1;
    protocol(World::new(2).tamper(1, step, move |mut message: Message| {
        message.shift(0, Gf128((message.number == last).into()))
    }))
}

fn count(run: &Run<Vec<Gf128>>, step: Step) -> usize {
    run.sent_by(0).into_iter().filter(|&sent| sent == step).count()
}

#[test]
fn products_and_inverses_are_the_fields() {
    let expected = vec![Gf128(0x87), X[1] * Y[1], X[2]];
    assert_eq!(products(World::new(3)).values(), vec![expected; 3]);
    assert_eq!(inverses(World::new(2)).values(), [X.map(Gf128::inverse); 2]);
}

#[test]
fn tables_of_less_than_a_word_and_of_several_give_their_rows() {
    for (bits, indices) in [(1, [0, 1, 1]), (3, [7, 0, 5]), (9, [511, 128, 300])] {
        let row = |index: u128| table(bits)[2 * index as usize..][..2].to_vec();
        assert_eq!(rows(World::new(2), &indices, bits).values()[0], indices.map(row).concat());
    }
}

#[test]
fn a_lookup_hides_the_upper_bits_of_an_index_that_a_cheater_has_inflated() {
    let (world, index) = (World::new(2), Y[1].0 | 3);
    let heard = [0, 1].map(|party| world.overhear(party, 1 - party, UNIFORM));
    assert_eq!(rows(world, &[index], 2).values()[0], table(2)[6..]);
    let [a, b] = heard.map(|heard| heard.try_iter().last().unwrap().try_into().unwrap());
    assert_ne!((u128::from_le_bytes(a) ^ u128::from_le_bytes(b)) >> 2, index >> 2);
}

#[test]
fn other_bits_in_the_field_than_under_tinyot_are_caught() {
    for parties in [2, 3] {
        let alter = |mut message: Message| message.shift(0, Gf128(1 << 100));
        products(World::new(parties).tamper(1, MASKED_SHARES, alter)).assert_caught(SAME_BITS);
    }
    let alter = |mut message: Message| message.shift(0, Gf128::ONE);
    products(World::new(2).tamper_towards(1, 0, COMBINED_MACS, alter)).assert_caught(SAME_BITS);
}

#[test]
fn a_false_opening_is_caught_before_anything_leaves_the_field() {
    let lookup = |world| rows(world, &[2], 2);
    // An inverse keeps back its blinded elements too, and then no daBits are made for the way out.
    for (protocol, kept_back) in
        [(&products as &dyn Fn(World) -> _, 1), (&inverses, 3), (&lookup, 1)]
    {
        let honest = count(&protocol(World::new(2)), REVEALED);
        let cheated = shifting_last(UNIFORM, protocol);
        cheated.assert_caught(MACS_MATCH);
        assert_eq!(count(&cheated, REVEALED), honest - kept_back);
    }
    shifting_last(REVEALED, products).assert_caught(MACS_MATCH);
}

#[test]
fn sweep_of_all_methods() {
    let protocol = |world| {
        run(world, &[X[0], Gf128(3)], |party, x| {
            let (inverse, row) = (party.invert(&x[..1])?, party.look_up(&x[1..], &table(2), 2)?);
            party.multiply(&inverse, &row[..1])
        })
    };
    let is_right = |_, _, got: &Vec<Gf128>| *got == [X[0].inverse() * table(2)[6]];
    sweep("SPDZ over GF(2^128)", &[2, 3], 3, protocol, is_right);
}
