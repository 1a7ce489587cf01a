//! Comparisons under masks that wrap round the prime.

use bytemuck::pod_collect_to_vec;
use net::Step;
use spdz::compare::widest_wrapping;
use spdz::opening::UNIFORM;

use super::*;
use crate::Outcome;

const RELEASED_BITS: Step = Step::new("TinyOT: released shares");
const BATCH_RESIDUE: Step = Step::new("TinyOT: masked residue");

/// The signs of x·y, where they are 0, and their bits under those of y.
fn program(parties: usize, len: usize, bits: usize) -> Result<Code, Error> {
    let input = |owner| json!({"op": "input", "len": len, "owner": owner, "bounds": {"blob": 0, "words": 1}, "enforce": false});
    let instructions = json!([
        input(0),
        input(1),
        {"op": "mul", "a": 0, "b": 1},
        {"op": "less_than_zero", "a": 2, "bits": bits},
        {"op": "is_zero", "a": 2, "bits": bits},
        {"op": "bitwise", "operator": "xor", "a": 2, "b": 1, "bits": bits},
    ]);
    let names = Vec::from_iter((0..parties).map(|party| format!("party{party}")));
    let (bit_widths, outputs) =
        (vec![json!({"bits": bits, "signed": true}); 6], [3, 4, 5].map(|at| json!({"value": at})));
    let listing = json!({"field_bits": 64, "security": 40, "wrap_from": 0, "parties": names, "instructions": instructions, "bit_widths": bit_widths, "outputs": outputs});
    Ok(Code::new(&listing.to_string(), vec![blob(&[-1 << bits, (1 << bits) - 1])])?)
}

fn edges(bits: usize, len: usize) -> ([Integers; 2], Vec<Vec<i64>>) {
    let x = Vec::from_iter([-1 << bits, -1, 0, 1, (1 << bits) - 1].into_iter().cycle().take(len));
    let results: [fn(&i64) -> i64; 3] = [|&x| (x < 0).into(), |&x| (x == 0).into(), |x| x ^ 1];
    let expected = results.map(|result| x.iter().map(result).collect()).into();
    ([integers(&x), integers(&vec![1; len])], expected)
}

#[test]
fn the_circuit_is_right_at_the_ends_of_the_widest_range_and_a_wider_one_is_refused() {
    for parties in [2, 3, 6, 7] {
        let bits = widest_wrapping(64, parties);
        assert!(program(parties, 1, bits + 1).is_err());
        for (bits, len) in [(bits, 20_000), (bits, 100), (3, 5000)] {
            let (code, (inputs, expected)) =
                (program(parties, len, bits).unwrap(), edges(bits, len));
            let clear = code.simulate(&inputs, &Options::default()).unwrap();
            assert!(clear.iter().map(lowest_words).eq(expected), "{parties} parties, {bits} bits");
        }
    }
}

fn take_part(world: World, nonlinear: Nonlinear) -> (Run<Outcome>, u64) {
    let options = Options { nonlinear: Some(nonlinear), ..MASCOT };
    let code = program(world.parties(), 40, 60).unwrap();
    let run = world.run_owning(|mesh, channels| {
        let mine = Vec::from_iter(edges(60, 40).0.into_iter().nth(mesh.me()));
        split(Session::on(mesh, channels, options, None).run(&code, &mine)).map(Result::unwrap)
    });
    (run, code.estimate(&options).unwrap().online_rounds)
}

#[test]
fn what_is_opened_is_uniform_and_needs_no_check_before() {
    for (parties, nonlinear) in
        [(2, Nonlinear::TinyOt), (2, Nonlinear::Garbled), (3, Nonlinear::TinyOt)]
    {
        let world = World::new(parties);
        let heard = Vec::from_iter(
            (0..parties).map(|from| world.overhear(from, usize::from(from == 0), UNIFORM)),
        );
        let (run, rounds) = take_part(world, nonlinear);
        assert!(!run.sent_by(0).contains(&STATISTICAL));
        let outcome = run.values().remove(0);
        assert!(outcome.outputs.iter().flatten().map(lowest_words).eq(edges(60, 40).1));
        assert_eq!(outcome.online.rounds, rounds);

        let last = heard.iter().map(|heard| pod_collect_to_vec(&heard.try_iter().last().unwrap()));
        let add = |x: Vec<P64>, y: Vec<P64>| x.into_iter().zip(y).map(|(x, y)| x + y).collect();
        let opened = last.reduce(add).unwrap();
        let ones = |bit: usize| opened.iter().filter(|x| x.bit(bit)).count();
        assert!(
            opened.len() >= 40 && (0..P64::BITS).all(|bit| (1..opened.len()).contains(&ones(bit)))
        );
    }
}

#[test]
fn a_false_product_or_opening_is_caught_before_any_bit_is_shown() {
    for nonlinear in [Nonlinear::TinyOt, Nonlinear::Garbled] {
        let honest = take_part(World::new(2), nonlinear).0.sent_by(1);
        let openings = honest.iter().filter(|&&sent| sent == UNIFORM).count();
        // The product's opening has two elements for each, and the last opening is a conversion's.
        for is_product in [true, false] {
            let mut is_done = false;
            let alter = move |mut message: Message| {
                let is_due = match is_product {
                    true => message.bytes.len() == 8 * 2 * 40,
                    false => message.number == openings - 1,
                };
                if is_due && !std::mem::replace(&mut is_done, true) {
                    message.shift(0, P64::ONE);
                }
            };
            let (run, _) = take_part(World::new(2).tamper(1, UNIFORM, alter), nonlinear);
            run.assert_caught(MACS_MATCH);
            let after = run.sent_by(0).into_iter().rev().take_while(|&sent| sent != UNIFORM);
            let count = |step| after.clone().filter(|&sent| sent == step).count();
            // A later batch of triples releases its test's verdict, and nothing else is released.
            assert_eq!(count(RELEASED_BITS), count(BATCH_RESIDUE));
        }
    }
}
