//! A circuit on each engine, under the cheating sweep.

use net::testing::World;

use super::*;

fn sweep_engine(name: &str, engine: Engine, parties: &[usize]) {
    let (circuit, inputs) = (every_gate(), [true, true, false]);
    let protocol = |world: World| {
        world.run(|mesh| Ok((mesh.parties(), run(mesh, engine, &circuit, &inputs)?.0)))
    };
    let is_right = |cheater, _, (parties, outputs): &(usize, Vec<bool>)| {
        let with = |flips: usize| {
            let wire = |at: usize| inputs[at] ^ (at % parties == cheater && flips >> at & 1 == 1);
            in_clear(&circuit, &[0, 1, 2].map(wire), 1)
        };
        (0..8).any(|flips| with(flips) == *outputs)
    };
    net::sweep::sweep(name, parties, 8, protocol, is_right);
}

#[test]
fn sweep() {
    sweep_engine("a circuit on TinyOT", Engine::TinyOt, &[2, 3, 5]);
    sweep_engine("a garbled circuit", Engine::Garbled, &[2, 3]);
    for scheme in SCHEMES.into_iter().chain([MacScheme::MiniMac]) {
        sweep_engine(&format!("TinyTable, {scheme:?}"), Engine::TinyTable(scheme), &[2]);
    }
}
