use std::collections::HashSet;

use net::Abort;
use net::testing::World;
use spdz::Security;
use symmetric::Prg;

use super::{SCHEMES, SECURITY, every_gate, in_clear, random_bits, random_circuit, run, set_up};
use crate::tinyot::leaky::CROSS_TERMS;
use crate::tinyot::merge::{Buckets, Rotation};
use crate::tinyot::places::Places;
use crate::tinyot::sizing::{Batch, Sizing};
use crate::{Bits, Circuit, Demand, Engine, Link, MacScheme, Plain, Shape, TinyOt, Triples};

#[test]
fn engines_agree_with_the_clear_evaluator_in_the_promised_rounds() {
    let no_gates = Circuit::parse("0 2\n1 2\n1 1").unwrap();
    for (circuit, instances) in [(every_gate(), 40), (random_circuit(1, 300), 3), (no_gates, 1)] {
        let inputs = random_bits(2, circuit.input_bits() * instances);
        let depth = circuit.and_depth() as u64;
        let after_check = depth + u64::from(depth > 0);
        let settings = [
            (Engine::TinyOt, 2, after_check + 2),
            (Engine::TinyOt, 4, after_check + 3),
            (Engine::Garbled, 2, 3),
            (Engine::Garbled, 3, 4),
            (Engine::TinyTable(SCHEMES[0]), 2, after_check + 2),
            (Engine::TinyTable(SCHEMES[1]), 2, after_check + 2),
            (Engine::TinyTable(MacScheme::MiniMac), 2, after_check + 2 + u64::from(depth > 0)),
        ];
        for (engine, parties, rounds) in settings {
            let results = World::new(parties).run(|mesh| run(mesh, engine, &circuit, &inputs));
            let expected = (in_clear(&circuit, &inputs, instances), rounds);
            assert_eq!(results.values(), vec![expected; parties], "{engine:?}");
        }
    }
}

#[test]
fn triples_of_any_shape_are_random_and_right_across_batches() {
    let settings = [
        (2, Shape::AND, 9000),
        (2, Shape { left: 15, right: 15 }, 700),
        (3, Shape { left: 2, right: 32 }, 2500),
    ];
    for (parties, shape, count) in settings {
        let run = World::new(parties).run(|mesh| {
            let mut party = set_up(mesh)?;
            party.triples(mesh, shape, 10)?;
            let planes = party.triples(mesh, shape, count)?.into_planes().concat();
            planes.iter().map(|plane| party.reveal(mesh, plane)).collect::<Result<Vec<_>, _>>()
        });
        let planes = &run.values()[0];
        let (factors, products) = planes.split_at(shape.left + shape.right);
        for (at, product) in products.iter().enumerate() {
            assert_eq!(
                *product,
                &factors[at / shape.right] & &factors[shape.left + at % shape.right]
            );
        }
        let ones = |plane: &Plain| plane.iter().filter(|&bit| bit).count();
        assert!(factors.iter().all(|plane| ones(plane).abs_diff(count / 2) < 4 * count.isqrt()));
    }
}

#[test]
fn batches_have_enough_rows_for_their_length() {
    let size = |security, link, wanted| {
        let demand = Demand { random: 0, triples: [(Shape::AND, wanted)].into() };
        let Batch { rows, len } = Sizing::new(security, 1, link, &demand).batch(Shape::AND, wanted);
        (rows, len)
    };
    let far = [1, 3000, 4096, 200_000, 370_000].map(|wanted| size(SECURITY, Link::Far, wanted));
    assert_eq!(far, [(5, 448), (5, 3008), (4, 4096), (4, 200_000), (3, 370_752)]);
    let near = [1, 320_000, 1 << 20, 1 << 24].map(|wanted| size(SECURITY, Link::Near, wanted));
    assert_eq!(near, [(5, 448), (4, 32_000), (3, 1 << 19), (3, 600_000)]);
    assert_eq!(size(Security::new(64).unwrap(), Link::Near, 1).0, 8);
}

#[test]
fn no_batch_is_shorter_than_its_rows_allow() {
    let shapes = [Shape::AND, Shape { left: 15, right: 15 }, Shape { left: 64, right: 32 }];
    for (security, link) in [40, 64]
        .into_iter()
        .flat_map(|bits| Link::ALL.map(|link| (Security::new(bits).unwrap(), link)))
    {
        for (peers, shape) in
            [1, 2, 63].into_iter().flat_map(|peers| shapes.map(|shape| (peers, shape)))
        {
            for wanted in (0..40).map(|power| 1.5_f64.powi(power) as usize) {
                let demand = Demand { random: 0, triples: [(shape, wanted)].into() };
                let Batch { rows, len } =
                    Sizing::new(security, peers, link, &demand).batch(shape, wanted);
                let level = rows as f64 + (rows - 1) as f64 * (len as f64).log2();
                assert!(level >= security.bits() as f64 && len.is_multiple_of(64));
            }
        }
    }
}

#[test]
fn a_single_triple_still_comes_from_a_whole_batch() {
    let world = World::new(2);
    let heard = world.overhear(0, 1, CROSS_TERMS);
    let shape = Shape { left: 1, right: 4 };
    let run = world.run(|mesh| Ok(set_up(mesh)?.triples(mesh, shape, 1)?.len()));
    assert_eq!(run.values(), [1, 1]);
    assert_eq!(heard.try_iter().flatten().count(), 2 * 9 * 5 * 448);
}

#[test]
fn the_coin_rotates_each_later_row() {
    // A bucket sums the x of its members, so each row's marked plane shows how far it moved.
    let places = Places { shape: Shape { left: 5, right: 1 }, batch: Batch { rows: 5, len: 448 } };
    let is_marked = |at: usize| (0..5).any(|row| at == places.x(row, row));
    let marks = |seed| {
        let rotation = Rotation::new(places, &mut Prg::from_seed(seed));
        let bits = Bits::clear((0..places.bits()).map(is_marked).collect());
        let mut made =
            Triples::from_planes(places.shape, &mut std::iter::repeat_with(Bits::default));
        Buckets::new(rotation, bits, Plain::filled(false, 4 * 448)).move_to(&mut made, 448);
        made.x.into_iter().map(|x| x.plain.iter().position(|bit| bit).unwrap())
    };
    assert!((0..3).flat_map(marks).collect::<HashSet<_>>().len() > 10);
}

#[test]
fn no_two_set_ups_share_an_offset() {
    let run = World::new(2).run(|mesh| Ok([set_up(mesh)?.offset(), set_up(mesh)?.offset()]));
    assert_eq!(run.values().concat().into_iter().collect::<HashSet<_>>().len(), 4);
}

#[test]
fn secret_bits_pass_between_circuits_and_reach_one_recipient() {
    let (circuit, inputs) = (every_gate(), [true, true, false]);
    let run = World::new(3).run(|mesh| {
        let mut party = TinyOt::set_up(mesh, Security::new(64).unwrap(), Demand::default())?;
        let wires = party.constants(&Plain::from_iter(inputs)).split([1; 3]);
        let first = party.evaluate(mesh, &circuit, 1, |wire| wires[wire].clone())?;
        let second = Bits::concat(&party.evaluate(mesh, &circuit, 1, |wire| first[wire].clone())?);
        let mine =
            party.reveal_each(mesh, &[&second.slice(5..7), &second.zeros(0), &second.slice(0..5)]);
        Ok(Vec::from_iter(mine?.iter()))
    });
    let expected = in_clear(&circuit, &in_clear(&circuit, &inputs, 1)[..3], 1);
    assert_eq!(run.values(), [&expected[5..], &[], &expected[..5]]);
}

#[test]
fn settings_beyond_an_engine_are_refused() {
    let strongest = Security::new(128).unwrap();
    let too_strong =
        World::new(2).run(|mesh| TinyOt::set_up(mesh, strongest, Demand::default()).map(drop));
    let engine = Engine::TinyTable(SCHEMES[0]);
    let too_many = World::new(3).run(|mesh| run(mesh, engine, &every_gate(), &[true; 3]));
    for abort in too_strong.honest_aborts().into_iter().chain(too_many.honest_aborts()) {
        assert!(matches!(abort, Abort::Local(_)));
    }
}

#[test]
fn the_memory_estimate_covers_inputs_gates_and_parties() {
    let wide = Circuit::parse("0 65536\n1 65536\n1 1").unwrap();
    assert!(wide.memory_estimate(16) > 65536 * 31 * 16);
    assert!(wide.memory_estimate(16) > 10 * wide.memory_estimate(2));
    let [xor, and] = one_gate_circuits().map(|circuit| circuit.memory_estimate(2));
    assert!(xor < and && and < 10_000);
}

#[test]
fn the_digest_tells_circuits_apart() {
    let [xor, and] = one_gate_circuits().map(|circuit| circuit.digest());
    assert_ne!(xor, and);
    assert_eq!(every_gate().digest(), every_gate().digest());
}

fn one_gate_circuits() -> [Circuit; 2] {
    ["XOR", "AND"].map(|gate| Circuit::parse(&format!("1 3\n1 2\n1 1\n2 1 0 1 2 {gate}")).unwrap())
}
