//! Small circuits, and one way to run them on each engine.

mod bets;
mod bristol;
mod cheating;
mod dabits;
mod dealer;
mod edabits;
mod honest;
mod instances;
mod later_batches;
mod minimac;
mod stock;
mod sweep;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use net::testing::{Message, Run};
use net::{Abort, Mesh, Step};
use spdz::Security;
use symmetric::Prg;

use crate::{Bits, Circuit, Demand, Engine, MacScheme, Plain, Prepared, TinyOt};

const SECURITY: Security = Security::DEFAULT;
const SCHEMES: [MacScheme; 2] = [MacScheme::StoredTags, MacScheme::Linear];
/// In the masked products of the shortest batch, the byte that follows four rows of differences.
const FIRST_SUM: usize = 4 * 448 / 8;

/// From a, b and c: a·b, b·c, ¬(a·b·b·c) ⊕ 1·a, c·c, 0, 1 and b.
const EVERY_GATE: &str = "\
12 16
2 2 1
2 3 4

4 2 0 1 1 2 3 4 MAND
2 1 3 4 5 AND
1 1 5 6 INV
1 1 1 7 EQ
2 1 7 0 8 AND
1 1 3 9 EQW
1 1 4 10 EQW
2 1 6 8 11 XOR
2 1 2 2 12 AND
1 1 0 13 EQ
1 1 13 14 INV
1 1 1 15 EQW
";

fn every_gate() -> Circuit {
    Circuit::parse(EVERY_GATE).unwrap()
}

/// `gates` gates, each on wires picked from those before it.
fn random_circuit(seed: u128, gates: usize) -> Circuit {
    let mut prg = Prg::from_seed(seed);
    let mut text = format!("{gates} {}\n2 5 4\n1 20\n", gates + 9);
    for wire in 9..gates + 9 {
        let [x, y] = prg.random::<[usize; 2]>().map(|word| word % wire);
        text += &match prg.random::<u8>() % 5 {
            0 => format!("1 1 {x} {wire} INV\n"),
            1 | 2 => format!("2 1 {x} {y} {wire} AND\n"),
            _ => format!("2 1 {x} {y} {wire} XOR\n"),
        };
    }
    Circuit::parse(&text).unwrap()
}

fn random_bits(seed: u128, count: usize) -> Vec<bool> {
    let mut prg = Prg::from_seed(seed);
    (0..count).map(|_| prg.random::<u8>() & 1 == 1).collect()
}

fn in_clear(circuit: &Circuit, inputs: &[bool], instances: usize) -> Vec<bool> {
    let wires = inputs.chunks(instances).map(|wire| Bits::clear(Plain::of(wire, |&bit| bit)));
    Bits::concat(&circuit.evaluate_in_clear(wires.collect(), instances)).plain().iter().collect()
}

/// The parties own the input wires in turn. Gives the outputs and the online rounds.
fn run(
    mesh: &mut Mesh,
    engine: Engine,
    circuit: &Circuit,
    inputs: &[bool],
) -> Result<(Vec<bool>, u64), Abort> {
    let instances = inputs.len() / circuit.input_bits();
    let owners: Vec<usize> = (0..circuit.input_bits()).map(|wire| wire % mesh.parties()).collect();
    let bit_owners: Vec<usize> = (0..inputs.len()).map(|bit| owners[bit / instances]).collect();
    let mine = (0..inputs.len()).filter(|&bit| bit_owners[bit] == mesh.me());
    let mine: Plain = mine.map(|bit| inputs[bit]).collect();
    let prepared = Prepared::new(mesh, SECURITY, engine, circuit, instances, &owners)?;
    let (outputs, net::Effort { rounds, .. }) = prepared.evaluate(mesh, &mine)?;
    Ok((outputs.iter().collect(), rounds))
}

fn set_up(mesh: &mut Mesh) -> Result<TinyOt, Abort> {
    TinyOt::set_up(mesh, SECURITY, Demand::default())
}

/// Flips those bits in the first byte of that message.
fn flip(number: usize, bits: u8) -> impl FnMut(Message) + Send {
    move |message| {
        if message.number == number {
            message.bytes[0] ^= bits;
        }
    }
}

/// Alters the last column's z in that message of masked products.
fn wrong_product(number: usize) -> impl FnMut(Message) + Send {
    move |message| {
        let at = message.bytes.len() - 17;
        message.bytes[at] ^= u8::from(message.number == number) << 7;
    }
}

/// By party 0, which is honest.
fn times_sent<T>(run: &Run<T>, step: Step) -> usize {
    run.sent_by(0).into_iter().filter(|&sent| sent == step).count()
}

/// Keeps party 1 honest up to some point of a test.
#[derive(Default)]
struct Switch(Arc<AtomicBool>);

impl Switch {
    fn turn_on(&self, mesh: &Mesh) {
        self.0.fetch_or(mesh.me() == 1, Ordering::SeqCst);
    }

    /// Messages are numbered from that point.
    fn then<A: FnMut(Message) + Send>(&self, mut alter: A) -> impl FnMut(Message) + Send + use<A> {
        let (on, mut first) = (Arc::clone(&self.0), None);
        move |Message { number, bytes, value_bytes }| {
            if on.load(Ordering::SeqCst) {
                alter(Message {
                    number: number - *first.get_or_insert(number),
                    bytes,
                    value_bytes,
                });
            }
        }
    }
}
